"""Tables of `source` and `translation`, and the labelled rows that they translate."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from xslot.errors import RowError, UserError
from xslot.formats.data_file import DataFile, excerpt, where
from xslot.formats.markup import parse_lenient_marks, parse_marks, with_marks
from xslot.formats.paths import DataPaths, data_paths, language_in_name
from xslot.formats.row_policy import RowPolicy
from xslot.formats.sheets import Row, read_sheets, write_sheet
from xslot.text.spans import checked_slots
from xslot.text.utterance import Utterance, check_text, compose
from xslot.text.wording import wording

COLUMNS = {
    "source": ("source", "sourcetext original english"),
    "translation": ("translation", "translated translatedtext target targettext"),
}
_SPACED_MARK = re.compile(r"\]\s+\(\s*([\w-]+)\s*\)")
_UNMATCHED = "left out a source that matches no labelled row"


class Translation(NamedTuple):
    source: Utterance
    utterance: Utterance  # It has the source's intent, and slots only if they are known.


class Sources:
    """Finds labelled rows by their text, with or without marks, or else by their wording."""

    def __init__(self, rows: Iterable[Utterance]) -> None:
        self._rows: dict[str, list[Utterance]] = defaultdict(list)
        for row in rows:
            self._rows[wording(row.text) or row.text].append(row)

    def is_first(self, row: Utterance) -> bool:
        """Tells whether no earlier row has its wording."""
        return self._rows[wording(row.text) or row.text][0] is row

    def find(self, written: str) -> Utterance | None:
        written = compose(written).strip()
        texts = [written]
        if "]" in written:
            texts.append(parse_lenient_marks(DataFile(Path(), []), written).text)
        for text in texts:
            if rows := self._rows.get(wording(text) or text):
                same = [row for row in rows if row.text == text] or rows
                return max(same, key=lambda row: len(same) > 1 and as_source(row) == written)
        return None


def as_source(row: Utterance) -> str:
    """Gives the text to translate, with its marks."""
    return (row.slots and with_marks(row)) or row.text


def read_translations(
    paths: DataPaths, rows: list[Utterance], policy: RowPolicy, encoding: str | None = None
) -> list[Translation]:
    """Matches translations with `rows`, and tells the policy's listener what is left out."""
    sources, translations = Sources(rows), []
    for path in data_paths(paths):
        language = path.language or language_in_name(path.path)
        if language is None:
            raise UserError(f"{path.path}: name the translations' language, as de={path.path}.")
        for file, table in read_sheets(path, COLUMNS, encoding):
            own, unmatched = [], []
            for line, cells in table:
                with file.row(line):
                    check_text(written := cells.get("source", ""))
                    if (source := sources.find(written)) is None:
                        file.note(_UNMATCHED)
                        unmatched.append(written)
                    elif translated := _translated(file, source, cells, language):
                        own.append(Translation(source, translated))
            policy.usable([file])  # It has no utterances, but may have bad rows.
            policy.tell("\n".join(_described(file, own, unmatched)))
            translations += own
    return translations


def write_translations(path: Path, translations: Iterable[Translation]) -> None:
    rows = [
        {"source": as_source(source), "translation": as_source(own)} for source, own in translations
    ]
    write_sheet(path, rows)


def unmarked(marked: str, source: Utterance, language: str | None) -> Utterance:
    """Reads a translation. It keeps its slots if their types are those of the source."""
    labels = {slot.label for slot in source.slots or ()}
    text, slots = parse_marks(DataFile(Path(), []), _closed_up(marked, labels), labels)
    row = Utterance.from_text(text, language, source.intent)
    row = row.with_slots(checked_slots(text, slots)).composed()
    if source.slots is None or _kinds(row) != _kinds(source):
        return row.with_slots(() if source.slots == () else None)
    return row


def _kinds(row: Utterance) -> Counter[str]:
    return Counter(slot.kind for slot in row.slots or ())


def _closed_up(marked: str, labels: Collection[str]) -> str:
    """Takes out the spaces that translation services put into marks."""
    return _SPACED_MARK.sub(lambda m: f"]({m[1]})" if m[1] in labels else m[0], marked)


def _translated(file: DataFile, source: Utterance, cells: Row, language: str) -> Utterance | None:
    marked = cells.get("translation", "").strip()
    row = unmarked(marked, source, language)
    if not row.tokens:
        file.note("left out an empty translation")
    elif wording(row.text) == wording(source.text):
        file.note("left out a row that is not translated")
    elif source.language == language:
        raise RowError(f"its source is in {language} already")
    else:
        if not row.slots and row.text != compose(marked):
            file.note("set aside marks that are not those of the source")
        return row
    return None


def _described(file: DataFile, found: list[Translation], unmatched: list[str]) -> Iterator[str]:
    marked = sum(bool(each.utterance.slots) for each in found)
    yield f"{file.path}: {len(found):,} translations, of which {marked:,} have usable marks."
    for what, lines in file.notes.items():
        example = f", such as {excerpt(unmatched[0])}" if what == _UNMATCHED else ""
        yield f"  {what} ({where(lines)}){example}"
