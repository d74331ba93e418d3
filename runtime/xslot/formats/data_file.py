"""What a parser reads from, and what it leaves behind."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from xslot.errors import EncodingError, RowError, UserError
from xslot.formats.paths import SPLITS
from xslot.text.counting import Counting
from xslot.text.patterns import compile_pattern
from xslot.text.spans import Slot, checked_slots
from xslot.text.utterance import Utterance, check_text, compose

HEAD_LINES = 30  # How far down a file its format must show.
SynonymTable = dict[tuple[str | None, str], str]  # From slot type and text to canonical value


_SHOWN_CHARACTERS = 80
NOT_FLAT = "left out what cannot be flat slots"


class BadRow(NamedTuple):
    line: int
    cause: str
    text: str


@dataclass
class DataFile:
    path: Path
    lines: list[str]
    encodings: tuple[str | None, str | None] = (None, None)  # As `read_text` takes them.
    undecoded: dict[int, str] = field(default_factory=dict)  # By line, why it is not text.
    format: str = ""
    utterances: list[Utterance] = field(default_factory=list)
    line_numbers: list[int] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    # What was ignored or adjusted, and on which lines.
    notes: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    synonyms: SynonymTable = field(default_factory=dict)
    lookups: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    patterns: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Regexes
    # Columns and keys that were ignored though they hold something, and the first line of each.
    unread: dict[str, int] = field(default_factory=dict)
    relied_on: list[str] = field(default_factory=list)  # What its tool did, and xslot does not.
    project: Path | None = None  # The Rasa project or Dialogflow agent that it is a part of
    given_as: Path | None = None  # The path that the user gave for it
    document: Any = None  # All of it, if it is JSON but not JSON lines.
    counting: Counting | None = None  # Of its offsets, where that is not as its format says.
    counting_votes: Counter[Counting] = field(default_factory=Counter)
    # Rows of a format that marks slots in the text, by the language that the file gives them.
    markable: dict[str | None, list[Utterance]] = field(default_factory=lambda: defaultdict(list))
    left_out: list[Path] = field(default_factory=list)  # Files of its folder that are not data.
    split: str | None = None
    _row_splits: list[str | None] = field(default_factory=list)
    _line: int = 0

    @property
    def head(self) -> list[str]:
        return [line for _, line in islice(self.filled_lines(), HEAD_LINES)]

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Yields the numbered lines, except blank ones and a spreadsheet's empty rows."""
        for number, line in enumerate(self.lines, start=1):
            if line.strip(' \t,;|"'):
                yield number, line

    @contextmanager
    def row(self, line: int, text: str | None = None) -> Iterator[None]:
        """Parses one row: a RowError raised inside is recorded, and reading goes on.

        The message shows `text` or, without that, the line.
        """
        self._line = line
        try:
            yield
        except RowError as error:
            if isinstance(error, EncodingError):  # A row of several lines has it further down.
                self._line = min((n for n in self.undecoded if n >= line), default=self._line)
            text = text or "".join(self.lines[self._line - 1 : self._line])
            self.add_bad_row(self._line, self.undecoded.get(self._line, str(error)), text)

    def add_bad_row(self, line: int, cause: str, text: str) -> None:
        self.bad_rows.append(BadRow(line, cause, excerpt(text)))

    def move_to(self, line: int) -> None:
        """Sets the line, in a row of several, that the next error or note is about."""
        self._line = line

    def start_split(self, name: str | None) -> None:
        """Sets the split of the rows that follow, where one file holds several."""
        name = (name or "").strip().lower()
        self.split = SPLITS.get(name, name) or None

    def by_split(self) -> list[DataFile]:
        """Gives a file for each split. Bad rows and notes belong to none, and go with the first."""
        parts: dict[str | None, DataFile] = {}
        rows = zip(self._row_splits, self.line_numbers, self.utterances, strict=True)
        for split, line, utterance in rows:
            if split not in parts:
                parts[split] = replace(self, split=split, utterances=[], line_numbers=[])
                if len(parts) > 1:
                    parts[split].bad_rows, parts[split].notes = [], defaultdict(list)
            parts[split].utterances.append(utterance)
            parts[split].line_numbers.append(line)
        return list(parts.values()) or [self]

    def add_synonym(self, label: str | None, text: str, canonical: str) -> None:
        """Records a canonical value. With no `label`, it holds for slots of every type."""
        check_text(text + canonical)
        text, canonical = compose(text.strip()), compose(canonical)
        key = label and compose(label.strip()), text
        if self.synonyms.get(key, canonical) != canonical:
            self.note("a text has two canonical values, and the later one holds")
        self.synonyms[key] = canonical

    def add_list_entry(self, label: str, canonical: str, synonyms: list[str]) -> None:
        """Records one value of a list entity, and the other ways to say it."""
        for text in dict.fromkeys(filter(str.strip, [canonical, *synonyms])):
            self.add_synonym(label, text, canonical)
            self.lookups[label].append(text.strip())

    def add_pattern(self, name: str, pattern: str) -> None:
        try:
            compile_pattern(pattern)
        except RowError as error:  # Other tools have other dialects, and no label is lost.
            self.note(f"ignored a regex, as {error}")
        else:
            self.patterns[name].append(pattern)

    def note(self, what: str) -> None:
        self.notes[what].append(self._line)

    def note_not_flat(self, what: str) -> None:
        self.note(f"{NOT_FLAT}: {what}")

    def ignore_field(self, kind: str, name: str, *, is_filled: bool) -> None:
        """Notes a column or key that is not read, which `check` may take for labels."""
        self.note(f"ignored the {kind} {name!r}")
        if is_filled:
            self.unread.setdefault(name, self._line)

    def add(self, utterance: Utterance, slots: list[Slot] | None = None) -> None:
        """Checks a row and keeps it. `slots` are its marks, in a format that has no tags."""
        if self._line in self.undecoded:
            raise EncodingError
        if not any(utterance.tokens):
            raise RowError("the text is empty")
        if slots is not None:
            utterance = utterance.with_slots(checked_slots(utterance.text, slots))
        names = [name for slot in utterance.slots or () for name in (slot.label, slot.role)]
        for label in {utterance.intent, utterance.language, *names}:
            if label and not label.replace("\xa0", " ").isprintable():
                check_text(label)
                raise RowError(f"the label {label!r} holds a character that cannot be printed")
        self.utterances.append(utterance.composed())
        self.line_numbers.append(self._line)
        self._row_splits.append(self.split)

    def add_markable(self, utterance: Utterance, slots: list[Slot]) -> None:
        """Adds a row whose lack of marks may mean that it has no slots, or that none are known."""
        self.add(utterance, slots)
        self.markable[utterance.language].append(self.utterances[-1])

    def require_text(self) -> None:
        """Refuses a file with a line that did not decode, where no row can be left out."""
        for line, cause in self.undecoded.items():
            raise UserError(f"{self.path}:{line}: {cause}.")

    def describe(self, bad_row: BadRow, advice: str = "") -> str:
        line, cause, text = bad_row
        shown = f" The row: {text}" if text else ""
        return f"{self.path}:{line}: {cause}.{advice}{shown}"

    def describe_bad_rows(self) -> list[str]:
        return list(map(self.describe, self.bad_rows))

    def describe_notes(self, *, with_path: bool = True) -> list[str]:
        start = f"{self.path}: " if with_path else ""
        notes = [f"{start}{what} ({where(lines)})" for what, lines in self.notes.items()]
        return notes + [f"left out {path}, which is not data" for path in self.left_out]


def excerpt(text: str) -> str:
    """Quotes the start of a user's text, with nothing that a terminal would act on."""
    text = text.strip()
    return text and repr(text[:_SHOWN_CHARACTERS]) + ("…" if text[_SHOWN_CHARACTERS:] else "")


def where(lines: list[int], shown: int = 5) -> str:
    if len(lines) == 1:
        return f"line {lines[0]}"
    more = ", …" if len(lines) > shown else ""
    return f"{len(lines):,} times: lines {', '.join(map(str, lines[:shown]))}{more}"
