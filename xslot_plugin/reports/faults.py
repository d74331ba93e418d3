"""Faults in data that reading alone does not refuse, and how faults are shown."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xslot.formats.data_file import DataFile, excerpt
from xslot.text.utterance import Utterance
from xslot.text.wording import wording

SCREEN = 20  # Lines of one kind
_SLOT_NAME = re.compile(r"(?i)entit|slot|span|annotations?\b|(?<![a-z])(ner|bio|iob)(?![a-z])")
_INTENT_NAME = re.compile(r"(?i)intent|categor|class|topic|label")
_NO_LABEL_NAME = re.compile(
    r"(?i)(.*[_ ])?(id|index|no|hash|meta|source|comments?|notes?|date|time|author|annotator)|_.*|#"
)
_DETAILS = re.compile(r"""\d+|'.*'|".*\"""")


class _Row(NamedTuple):
    place: str
    utterance: Utterance


def a_screen_of(lines: Iterable[str]) -> list[str]:
    found = list(lines)
    more = [f"… and {len(found) - SCREEN:,} more like these."] if len(found) > SCREEN else []
    return found[:SCREEN] + more


def bad_rows(files: list[DataFile]) -> list[str]:
    """Describes the bad rows, with at most a screen for each kind of cause."""
    kinds = defaultdict(list)
    for file in files:
        for row in file.bad_rows:
            kinds[_DETAILS.sub("", row.cause)[:30]].append(file.describe(row))
    return [line for lines in kinds.values() for line in a_screen_of(lines)]


def unread_labels(files: list[DataFile]) -> Iterator[str]:
    """Names each ignored column or key that seems to hold labels of a kind that the rows lack."""
    for file in files:
        has_slots = any(row.slots for row in file.utterances)
        has_intents = any(row.intent for row in file.utterances)
        for name, line in file.unread.items():
            if _SLOT_NAME.search(name) and not _NO_LABEL_NAME.fullmatch(name):
                is_lost = not has_slots or "annotation" in name
            elif has_slots and not _INTENT_NAME.search(name):
                is_lost = False
            else:
                is_lost = not has_intents and not _NO_LABEL_NAME.fullmatch(name)
            if is_lost:
                yield (
                    f"{file.path}:{line}: {name!r} seems to hold labels, and is not read. Name it "
                    'or write it as the page on formats shows, such as "intent", or remove it.'
                )


def conflicts(files: list[DataFile]) -> tuple[list[str], list[str]]:
    """Finds each text that has two intents, and each that is both marked and unmarked."""
    groups: dict[tuple[str | None, str], list[_Row]] = defaultdict(list)
    for file in files:
        for line, row in zip(file.line_numbers, file.utterances, strict=True):
            groups[row.language, wording(row.text) or row.text].append(
                _Row(f"{file.path}:{line}", row)
            )
    intents, marks = [], []
    for rows in (each for each in groups.values() if len(each) > 1):
        text = excerpt(rows[0].utterance.text)
        places = {row.intent: place for place, row in reversed(rows) if row.intent}
        if len(places) > 1:
            listed = [f"{name} at {place}" for name, place in sorted(places.items())]
            intents.append(f"{text} is {' and '.join(listed[:5])}")
        marked = {bool(row.slots): at for at, row in reversed(rows) if row.slots is not None}
        if len(marked) > 1:
            marks.append(f"{text} has slots at {marked[True]} and none at {marked[False]}")
    return intents, marks
