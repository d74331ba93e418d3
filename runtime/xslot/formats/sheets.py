"""Tables for people to fill in or correct: CSV, TSV, workbooks and JSON lines."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xslot.errors import RowError, UserError
from xslot.files.atomic import atomic_write
from xslot.formats.cells import as_text, cell_rows, unguarded
from xslot.formats.data_file import DataFile
from xslot.formats.markup import with_marks
from xslot.formats.opening import unparsed_file
from xslot.formats.paths import DataPath
from xslot.formats.records import fields_of, parse_json, string_field
from xslot.formats.table_headers import ColumnNames, Header, find_header
from xslot.formats.workbooks import SUFFIXES, filled_sheets, write_workbook
from xslot.text.utterance import Utterance

WRITTEN_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl")
Row = dict[str, str]


class Sheet(NamedTuple):
    file: DataFile  # Holds the bad rows.
    rows: list[tuple[int, Row]]  # By line. A column with a role is named for it.


def check_sheet_name(path: Path) -> None:
    if path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise UserError(f"{path}: the table's name must end in {', '.join(WRITTEN_SUFFIXES)}.")


def write_sheet(path: Path, rows: Sequence[Mapping[str, str]], names: Iterable[str] = ()) -> None:
    """Writes the kind of table that the suffix names. The columns `names` come first."""
    columns = list(dict.fromkeys([*names, *(name for row in rows for name in row)]))
    cells = [columns, *([row.get(name, "") for name in columns] for row in rows)]
    suffix = path.suffix.lower()
    with atomic_write(path) as draft:
        if suffix == ".xlsx":
            write_workbook(draft, cells)
        elif suffix == ".jsonl":
            lines = (f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
            draft.write_text("".join(lines), encoding="utf-8")
        else:  # Excel reads UTF-8 only after a byte order mark, and may split at a semicolon.
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                delimiter = "\t" if suffix == ".tsv" else ","
                writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL)
                writer.writerows(map(as_text, row) for row in cells)


def write_utterances(path: Path, rows: Sequence[tuple[Utterance, Row]]) -> None:
    """Writes a table that `init` reads, with further columns for each utterance."""
    if path.suffix.lower() == ".jsonl":
        write_sheet(path, [utterance.to_json() | others for utterance, others in rows])
        return
    marked = [with_marks(utterance) for utterance, _ in rows]
    uses_spans, table = None in marked, []
    for (utterance, others), text in zip(rows, marked, strict=True):
        row = {"text": text or ""}
        if uses_spans:
            spans = [slot.to_json() for slot in utterance.slots or ()]
            row = {"text": utterance.text, "spans": json.dumps(spans, ensure_ascii=False)}
        named = {"intent": utterance.intent, "language": utterance.language}
        table.append(row | {name: each for name, each in named.items() if each} | others)
    write_sheet(path, table, ["text"])


def read_sheets(source: DataPath, names: ColumnNames, encoding: str | None) -> list[Sheet]:
    """Reads a table, or each sheet of a workbook, that has a column for each role of `names`."""
    if source.path.suffix.lower() in SUFFIXES:
        files = filled_sheets(source.path)
    else:
        files = [unparsed_file(source, encoding)]
        if files[0].head[0].lstrip().startswith("{"):
            return [_json_rows(files[0], names)]
    headers = [(file, find_header(file, names)) for file in files]
    sheets = [
        _table_rows(file, header, names)
        for file, header in headers
        if header is not None and header.columns(names).keys() == names.keys()
    ]
    if not sheets:
        raise UserError(
            f"{source.path}: expected a header with the columns {' and '.join(names)}, or a JSON "
            "object with those keys on each line."
        )
    return sheets


def _table_rows(file: DataFile, header: Header, names: ColumnNames) -> Sheet:
    columns, rows = list(header.names), []
    for role, place in header.roles(file, names).items():
        columns[place] = role
    for line, cells in cell_rows(file, header.delimiter, after=header.line):
        with file.row(line):
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise RowError(f"expected {len(columns)} columns, found {len(cells)}")
            if cells != header.names:
                rows.append((line, dict(zip(columns, map(unguarded, cells), strict=False))))
    return Sheet(file, rows)


def _json_rows(file: DataFile, names: ColumnNames) -> Sheet:
    rows = []
    for line, written in file.filled_lines():
        with file.row(line):
            fields = fields_of(parse_json(written))
            if missing := [role for role in names if role not in fields]:
                raise RowError(f'expected "{missing[0]}"')
            rows.append((line, fields | {role: string_field(fields, role) or "" for role in names}))
    return Sheet(file, rows)
