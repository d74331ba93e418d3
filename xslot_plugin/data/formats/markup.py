"""Slots marked inside the text, as Rasa and MASSIVE write them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from xslot_plugin.data.errors import RowError
from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.records import parse_json
from xslot_plugin.data.spans import Span
from xslot_plugin.data.utterance import Utterance, check_text

_RASA = re.compile(r"\[([^\[\]]*)\](\([^()\[\]]*\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\])")
_RASA_BROKEN = re.compile(r"\][({]|\]\s+\([\w/.:-]+\)|\]\s+\{|\[[^\[\]]*\([\w/.:-]+\)[^\]]*$")
_MASSIVE = re.compile(r"\[([^\[\]]*?) : ([^\[\]]*)\]")
_MASSIVE_BROKEN = re.compile(r"\[\w+ ?:")


def add_rasa(file: DataFile, marked: str, intent: str | None, language: str | None) -> None:
    """`[value](label)`, `[value](label:canonical)` or `[value]{"entity": "label", …}`."""

    def slot(match: re.Match[str]) -> tuple[str, str]:
        value, annotation = match.groups()
        if annotation.startswith("("):
            label, _, canonical = annotation[1:-1].partition(":")
        else:
            label, canonical = _entity(file, annotation)
        if canonical.strip():
            file.add_synonym(label, value, canonical.strip())
        return label, value

    text, slots = _unmarked(marked, _RASA, _RASA_BROKEN, slot)
    file.add_markable(Utterance.from_text(text, language, intent), slots)


def parse_massive(marked: str) -> tuple[str, list[Span]]:
    """`[label : value]`"""
    return _unmarked(marked, _MASSIVE, _MASSIVE_BROKEN, lambda match: (match[1], match[2]))


def _unmarked(
    marked: str,
    pattern: re.Pattern[str],
    broken: re.Pattern[str],
    slot: Callable[[re.Match[str]], tuple[str, str]],
) -> tuple[str, list[Span]]:
    check_text(marked)
    text, slots = "", []
    for between, match in _pieces(marked.strip(), pattern):
        if found := broken.search(between):
            raise RowError(f"a slot's brackets are incomplete near {found[0][:40]!r}")
        text += between
        if match is not None:
            label, value = slot(match)
            if not label.strip():
                raise RowError(f"the slot {match[0]!r} has no label")
            slots.append(Span(label.strip(), len(text), len(text) + len(value)))
            text += value
    return text, slots


def _pieces(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, re.Match[str] | None]]:
    position = 0
    for match in pattern.finditer(text):
        yield text[position : match.start()], match
        position = match.end()
    yield text[position:], None


def _entity(file: DataFile, annotation: str) -> tuple[str, str]:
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
    for key in sorted(entity.keys() - {"entity", "value"}):
        file.note(f"ignored an entity's {key!r}")
    value = entity.get("value")
    return entity["entity"], "" if value is None else str(value)
