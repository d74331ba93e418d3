"""CSV and TSV with a header: MultiATIS++, and users' own spreadsheets."""

import re
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from xslot.errors import RowError, UserError
from xslot.formats.cells import DELIMITERS, cell_rows, split_cells, split_words
from xslot.formats.conll import is_token_line
from xslot.formats.data_file import HEAD_LINES, DataFile
from xslot.formats.markup import add_rasa
from xslot.text.languages import LANGUAGE_CODE, normalize_language
from xslot.text.utterance import Utterance

_COLUMN_NAMES = {
    "text": ("text", "utterance", "sentence", "example", "query", "tokens"),
    "tags": ("tags", "slotlabels", "slottags", "slots"),
    "intent": ("intent", "label", "intentlabel", "intentname"),
    "language": ("language", "lang", "locale"),
    "split": ("split", "partition"),
}
_ROLES = {name: role for role, names in _COLUMN_NAMES.items() for name in names}


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    @property
    def roles(self) -> list[str | None]:
        return [_ROLES.get(re.sub(r"[\W_]", "", name.lower())) for name in self.names]


def matches(file: DataFile) -> bool:
    return _find_header(file) is not None


def parse(file: DataFile) -> None:
    header = _find_header(file)
    assert header is not None
    roles = header.roles
    for number, line in takewhile(lambda each: each[0] < header.line, file.filled_lines()):
        with file.row(number):
            if "](" in line:
                raise RowError("an utterance stands above the header")
            file.note("ignored a title")
    for name, role in zip(header.names, roles, strict=True):
        if role is not None and roles.count(role) > 1:
            raise UserError(
                f"{file.path}:{header.line}: several columns could hold the {role}, "
                f"{name.strip()!r} among them. Rename all but one."
            )
        if role is None and name.strip():
            file.notes[f"ignored the column {name.strip()!r}"].append(header.line)
    for number, cells in cell_rows(file, header.delimiter, after=header.line):
        with file.row(number):
            if cells == header.names:
                file.note("ignored a repeated header")
            else:
                _parse_row(file, _by_role(cells, roles))


def _find_header(file: DataFile) -> _Header | None:
    """Finds the line that names a text column, and the most other columns."""
    candidates = []
    for number, line in islice(file.filled_lines(), HEAD_LINES):
        for delimiter in DELIMITERS if not is_token_line(line) else ():
            with suppress(RowError):
                header = _Header(number, delimiter, split_cells([line], delimiter)[0])
                if "text" in header.roles:
                    candidates.append(header)
    return max(candidates, key=lambda each: sum(map(bool, each.roles)), default=None)


def _by_role(cells: list[str], roles: list[str | None]) -> dict[str, str]:
    needed = max(index for index, role in enumerate(roles) if role) + 1
    if len(cells) < needed or any(cell.strip() for cell in cells[len(roles) :]):
        raise RowError(f"expected {len(roles)} columns, found {len(cells)}")
    return {role: cell for role, cell in zip(roles, cells, strict=False) if role}


def _parse_row(file: DataFile, row: dict[str, str]) -> None:
    intent = row.get("intent", "").strip() or None
    if "intent" in row and intent is None:
        file.note("a row has no intent")
    code = row.get("language", "").strip()
    if code and not re.fullmatch(LANGUAGE_CODE, code):
        raise RowError(f"{code!r} is not a language code, such as de or pt-BR")
    language = normalize_language(code)
    file.start_split(row.get("split"))
    if "tags" in row:
        tokens, tags = split_words(row["text"]), split_words(row["tags"])
        file.add(Utterance.from_tokens(tokens, tags, intent=intent, language=language))
    else:
        add_rasa(file, row["text"], intent, language)
