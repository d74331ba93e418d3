"""A table of translations that is being filled, and that loses no reply to a crash."""

import json
from collections.abc import Iterable
from pathlib import Path

from xslot.errors import RowError
from xslot.formats.paths import DataPath
from xslot.formats.records import parse_json
from xslot.formats.row_policy import RowPolicy
from xslot.formats.sheets import Row, read_sheets, write_sheet
from xslot.formats.translations import COLUMNS, Sources, as_source
from xslot.text.utterance import Utterance


class TranslationTable:
    """Has a row for each wording of the data, after all that the table on disk has already.

    Each reply is added to a journal at once, and the table is rewritten only at the end.
    """

    def __init__(self, path: Path, data: list[Utterance], encoding: str | None) -> None:
        self._path, self._journal = path, journal_of(path)
        self.rows: list[Row] = []
        for file, rows in read_sheets(DataPath(path), COLUMNS, encoding) if path.exists() else ():
            file.require_text()
            RowPolicy(False, (), "write to another file").usable([file])
            self.rows += [row for _, row in rows]
        sources = Sources(data)
        self._entries: dict[str, tuple[Utterance, Row]] = {}
        for row in self.rows:
            source = sources.find(row.get("source", ""))
            if source is not None and not self._is_filled(as_source(source)):
                self._entries[as_source(source)] = source, row
        for source in data:
            if (key := as_source(source)) not in self._entries and sources.is_first(source):
                self.rows.append({"source": key, "translation": ""})
                self._entries[key] = source, self.rows[-1]
        self._replay()

    def unfilled(self) -> list[Utterance]:
        return [source for key, (source, _) in self._entries.items() if not self._is_filled(key)]

    def fill(self, replies: Iterable[tuple[Utterance, str]]) -> None:
        self._journal.parent.mkdir(parents=True, exist_ok=True)
        with self._journal.open("a", encoding="utf-8") as journal:
            for source, translation in replies:
                self._entries[as_source(source)][1]["translation"] = translation
                journal.write(f"\n{json.dumps([as_source(source), translation])}")

    def save(self) -> None:
        write_sheet(self._path, self.rows, COLUMNS)
        self._journal.unlink(missing_ok=True)

    def _is_filled(self, key: str) -> bool:
        return key in self._entries and bool(self._entries[key][1].get("translation", "").strip())

    def _replay(self) -> None:
        text = self._journal.read_text(encoding="utf-8") if self._journal.exists() else ""
        for line in text.splitlines():
            try:
                key, translation = parse_json(line)
            except RowError:  # A kill cut it short, so its row is asked for again.
                continue
            if key in self._entries and not self._is_filled(key):
                self._entries[key][1]["translation"] = translation


def journal_of(table: Path) -> Path:
    return table.with_name(f".{table.name}.replies")
