"""Slots marked inside the text, as Rasa and MASSIVE write them."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.records import parse_json, role_field
from xslot.text.spans import Slot, checked_slots
from xslot.text.utterance import Utterance, check_text

_RASA = re.compile(r"\[([^\[\]]*)\](\([^()\[\]]*\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\])")
_RASA_BROKEN = re.compile(r"\][({]|\]\s+\([\w/.:-]+\)|\]\s+\{|\[[^\[\]]*\([\w/.:-]+\)[^\]]*$")
_MASSIVE = re.compile(r"\[([^\[\]]*?) : ([^\[\]]*)\]")
_MASSIVE_BROKEN = re.compile(r"\[\w+ ?:")


class _Mark(NamedTuple):
    label: str
    value: str
    role: str | None = None


def add_rasa(file: DataFile, marked: str, intent: str | None, language: str | None) -> None:
    """Adds a row with `[value](label)`, `[value](label:canonical)` or `[value]{"entity": …}`."""

    def slot(match: re.Match[str]) -> _Mark:
        value, annotation = match.groups()
        if annotation.startswith("("):
            label, _, canonical = annotation[1:-1].partition(":")
            role = None
        else:
            label, canonical, role = _entity(file, annotation)
        if canonical.strip():
            file.add_synonym(label, value, canonical.strip())
        return _Mark(label, value, role)

    text, slots = _unmarked(marked, _RASA, _RASA_BROKEN, slot)
    file.add_markable(Utterance.from_text(text, language, intent), slots)


def parse_massive(marked: str, text: str | None) -> tuple[str, list[Slot]]:
    """Finds `[label : value]` slots in `text`, which lacks the spaces that marking them added."""
    spaced, slots = _unmarked(
        marked, _MASSIVE, _MASSIVE_BROKEN, lambda found: _Mark(*found.groups())
    )
    if text is None or text == spaced:
        return spaced, slots
    check_text(text)
    if "".join(text.split()) != "".join(spaced.split()):
        raise RowError('"annot_utt" is not "utt" with marks')
    old, new = (
        [n for n, letter in enumerate(each) if not letter.isspace()] for each in (spaced, text)
    )
    places = dict(zip(old, new, strict=True))
    return text, [
        Slot(slot.label, places[slot.start], places[slot.end - 1] + 1)
        for slot in checked_slots(spaced, slots)
    ]


def _unmarked(
    marked: str,
    pattern: re.Pattern[str],
    broken: re.Pattern[str],
    slot: Callable[[re.Match[str]], _Mark],
) -> tuple[str, list[Slot]]:
    check_text(marked)
    text, slots = "", []
    for between, match in _pieces(marked.strip(), pattern):
        if found := broken.search(between):
            raise RowError(f"a slot's brackets are incomplete near {found[0][:40]!r}")
        text += between
        if match is not None:
            label, value, role = slot(match)
            if not label.strip():
                raise RowError(f"the slot {match[0]!r} has no label")
            slots.append(Slot(label.strip(), len(text), len(text) + len(value), role))
            text += value
    return text, slots


def _pieces(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str] | None]]:
    position = 0
    for match in pattern.finditer(text):
        yield text[position : match.start()], match
        position = match.end()
    yield text[position:], None


def _entity(file: DataFile, annotation: str) -> tuple[str, str, str | None]:
    """Reads the label, canonical value and role of an entity that is written as JSON."""
    try:
        entity: Any = parse_json(annotation)
    except RowError as error:
        cause = str(error).removeprefix("the line ")
        raise RowError(f"{annotation[:60]!r} {cause}") from None
    if isinstance(entity, list):
        if len(entity) > 1:
            file.note("ignored all entities but the first on one value")
        entity = entity[0]
    if not isinstance(entity.get("entity"), str):
        raise RowError(f'{annotation[:60]!r} names no "entity"')
    for key in sorted(entity.keys() - {"entity", "value", "role"}):
        file.note(f"ignored an entity's {key!r}")
    value = entity.get("value")
    return entity["entity"], "" if value is None else str(value), role_field(entity)
