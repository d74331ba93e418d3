"""Slots marked inside the text, as Rasa and MASSIVE write them."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.records import parse_json, role_field
from xslot.formats.spans import note_other_keys
from xslot.text.spans import Slot, checked_slots
from xslot.text.utterance import MAX_CHARACTERS, Utterance, check_text

_AS_JSON = r"\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]"
_LINK = r"\s*(?:\w+://|mailto:|tel:[+\d]|www\.|\.{0,2}/|#|[\w./-]+\.(?:html?|md|pdf|png|jpe?g)\b)"
# Outside Rasa's own files, brackets may be full-width, and a Markdown link is text.
_MARK = re.compile(rf"[\[［]([^\[\]［］]*)[\]］]([(（](?!{_LINK})[^()（）\[\]]*[)）]|{_AS_JSON})")
_RASA_MARK = re.compile(rf"\[([^\]]++)\](\([^:)]++(?::[^)]++)?\)|{_AS_JSON})")
_BROKEN = re.compile(rf"[\]］](?:[(（](?!{_LINK})|\s*\{{\s*[\"“])|\[[^\[\]]*\([\w/.:-]+\)[^\]]*$")
_SPACED = re.compile(r"[\]］]\s+[(（]([\w/.-]+)[:)）]")
_MASSIVE = re.compile(r"\[([^\[\]]*?) : ([^\[\]]*)\]")
_MASSIVE_BROKEN = re.compile(r"\[\w+ ?:")


class _Mark(NamedTuple):
    label: str
    value: str
    role: str | None = None


class Unmarked(NamedTuple):
    text: str
    slots: list[Slot]


def parse_marks(file: DataFile, marked: str, labels: Collection[str] = ()) -> Unmarked:
    """Reads `[value](label)`, `[value](label:canonical)` and `[value]{"entity": …}`.

    `[value] (label)` is plain text, unless the label is one of `labels`, which shows a slip.
    """

    def check(between: str) -> None:
        _refuse(_BROKEN.search(between))
        for found in _SPACED.finditer(between):
            _refuse(found if found[1] in labels else None)
            file.note("read brackets with a space between them as text")

    return _unmarked(marked, _MARK, check, lambda found: _mark(file, found))


def parse_lenient_marks(file: DataFile, marked: str, *, as_rasa: bool = False) -> Unmarked:
    """Reads marks, and takes other brackets for text. `as_rasa` keeps to Rasa's own grammar."""

    def check(between: str) -> None:
        if _BROKEN.search(between) or _SPACED.search(between):
            file.note("read brackets that are not a whole mark as text")

    pattern = _RASA_MARK if as_rasa else _MARK
    return _unmarked(marked, pattern, check, lambda found: _mark(file, found))


def add_rasa_example(file: DataFile, marked: str, intent: str) -> None:
    text, slots = parse_lenient_marks(file, marked, as_rasa=True)
    file.add_markable(Utterance.from_text(text, None, intent), slots)


def with_marks(utterance: Utterance) -> str | None:
    """Writes the slots into the text. Gives None where its own brackets would be misread."""
    text, slots = utterance.text, list(utterance.slots or ())
    for label, start, end, role in reversed(slots):
        mark = f"({label})"
        if role is not None or not re.fullmatch(r"[\w-]+", label):
            entity = {"entity": label} | ({} if role is None else {"role": role})
            mark = json.dumps(entity, ensure_ascii=False)
        text = f"{text[:start]}[{text[start:end]}]{mark}{text[end:]}"
    try:
        read = parse_marks(DataFile(Path(), []), text, {slot.label for slot in slots})
    except RowError:
        return None
    return text if read == (utterance.text, slots) else None


def marked_labels(texts: Iterable[str]) -> set[str]:
    """Finds the labels of the marks that have round brackets."""
    marks = (found[2] for text in texts for found in _MARK.finditer(text[:MAX_CHARACTERS]))
    return {mark[1:-1].partition(":")[0].strip() for mark in marks}


def parse_massive(marked: str, text: str | None) -> Unmarked:
    """Finds `[label : value]` slots in `text`, which lacks the spaces that marking them added."""
    spaced, slots = _unmarked(
        marked,
        _MASSIVE,
        lambda between: _refuse(_MASSIVE_BROKEN.search(between)),
        lambda found: _Mark(*found.groups()),
    )
    if text is None or text == spaced:
        return Unmarked(spaced, slots)
    check_text(text)
    if "".join(text.split()) != "".join(spaced.split()):
        raise RowError('"annot_utt" is not "utt" with marks')
    old, new = (
        [n for n, letter in enumerate(each) if not letter.isspace()] for each in (spaced, text)
    )
    places = dict(zip(old, new, strict=True))
    moved = [
        Slot(slot.label, places[slot.start], places[slot.end - 1] + 1)
        for slot in checked_slots(spaced, slots)
    ]
    return Unmarked(text, moved)


def _refuse(broken: re.Match[str] | None) -> None:
    if broken:
        raise RowError(f"a slot's brackets are incomplete near {broken[0][:40]!r}")


def _unmarked(
    marked: str,
    pattern: re.Pattern[str],
    check_between: Callable[[str], None],
    read_mark: Callable[[re.Match[str]], _Mark],
) -> Unmarked:
    check_text(marked)
    marked, text, slots, position = marked.strip(), "", [], 0
    for match in pattern.finditer(marked):
        check_between(marked[position : match.start()])
        text += marked[position : match.start()]
        label, value, role = read_mark(match)
        if not label.strip():
            raise RowError(f"the slot {match[0]!r} has no label")
        slots.append(Slot(label.strip(), len(text), len(text) + len(value), role))
        text, position = text + value, match.end()
    check_between(marked[position:])
    return Unmarked(text + marked[position:], slots)


def _mark(file: DataFile, match: re.Match[str]) -> _Mark:
    value, annotation = match.groups()
    if annotation[0] in "(（":
        label, canonical = [*re.split("[:：]", annotation[1:-1], maxsplit=1), ""][:2]
        role = None
    else:
        label, canonical, role = _entity(file, annotation)
    if canonical.strip():
        file.add_synonym(label, value, canonical.strip())
    return _Mark(label, value, role)


def _entity(file: DataFile, annotation: str) -> tuple[str, str, str | None]:
    """Reads the label, canonical value and role of an entity that is written as JSON."""
    try:
        entity: Any = parse_json(annotation)
    except RowError as error:
        cause = str(error).removeprefix("the line ")
        raise RowError(f"{annotation[:60]!r} {cause}") from None
    if isinstance(entity, list):
        for _ in entity[1:]:
            file.note_not_flat("a slot around another")
        entity = entity[0]
    if not isinstance(entity.get("entity"), str):
        raise RowError(f'{annotation[:60]!r} names no "entity"')
    note_other_keys(file, entity, {"entity", "value", "role"})
    value = entity.get("value")
    return entity["entity"], "" if value is None else str(value), role_field(entity)
