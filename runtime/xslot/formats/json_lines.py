"""One JSON object a line: tokens and tags, text and character spans, or MASSIVE."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xslot.errors import RowError
from xslot.files.atomic import atomic_write
from xslot.formats.data_file import DataFile
from xslot.formats.markup import parse_massive
from xslot.formats.records import (
    fields_of,
    parse_json,
    role_field,
    string_field,
    strings_field,
    unlabelled_utterance,
)
from xslot.text.languages import primary_language
from xslot.text.spans import Slot, checked_slots, slots_to_tags, strict_bio, without_roles
from xslot.text.utterance import Utterance

_SPAN_KEYS = ("slots", "entities", "spans")
_KEYS = {"text", "sentence", "tokens", "tags", "intent", "language", "locale", *_SPAN_KEYS}
_SLOT_KEYS = {"label", "entity", "start", "end", "value", "canonical", "role"}
_MASSIVE_KEYS = {"utt", "annot_utt", "intent", "locale"}


def matches(file: DataFile) -> bool:
    return any(line.lstrip().startswith("{") for line in file.head[:2])


def parse(file: DataFile) -> None:
    for number, line in file.filled_lines():
        with file.row(number):
            fields = fields_of(parse_json(line))
            massive = "annot_utt" in fields
            file.start_split(string_field(fields, "partition", "split"))
            for key in fields.keys() - (_MASSIVE_KEYS if massive else _KEYS):
                if key not in ("partition", "split"):
                    file.note(f"ignored the key {key!r}")
            (_parse_massive if massive else _parse_record)(file, fields)


def write(path: Path, utterances: Iterable[Utterance]) -> None:
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{dumps(utterance)}\n" for utterance in utterances)


def dumps(utterance: Utterance) -> str:
    return json.dumps(utterance.to_json(), ensure_ascii=False)


def _parse_massive(file: DataFile, fields: dict[str, Any]) -> None:
    text, slots = parse_massive(
        string_field(fields, "annot_utt") or "", string_field(fields, "utt")
    )
    language = primary_language(string_field(fields, "locale"))
    file.add_markable(Utterance.from_text(text, language, _intent(fields)), slots)


def _parse_record(file: DataFile, fields: dict[str, Any]) -> None:
    if "error" in fields:
        raise RowError(f"it records a failed prediction ({fields['error']})")
    utterance = unlabelled_utterance(fields)
    utterance.intent = _intent(fields)
    utterance.language = utterance.language or primary_language(string_field(fields, "locale"))
    if not utterance.tokens and "route" in fields:
        file.note("ignored the prediction for a blank line")
        return
    slots = _slots(file, fields, utterance.text)
    tags = strings_field(fields, "tags")
    if tags is None:
        file.add(utterance, slots)
        return
    tagged = utterance.with_tags(tags)
    if slots is None or tuple(slots) == tagged.slots:
        file.add(tagged)
        return
    encoded = slots_to_tags(checked_slots(utterance.text, slots), utterance.offsets)
    if without_roles(encoded) != list(strict_bio(tagged.tags)):
        raise RowError('its "tags" and its slots disagree: remove the outdated one')
    file.add(utterance, slots)


def _intent(fields: dict[str, Any]) -> str | None:
    intent = fields.get("intent")
    if isinstance(intent, dict):  # As in our predictions and Rasa's.
        label = string_field(fields_of(intent), "label", "name")
        if label is None:
            raise RowError('"intent" has no "label"')
        return label.strip() or None
    return (string_field(fields, "intent") or "").strip() or None


def _slots(file: DataFile, fields: dict[str, Any], text: str) -> list[Slot] | None:
    given = [fields[key] for key in _SPAN_KEYS if fields.get(key) is not None]
    if not given:
        return None
    if len(given) > 1 or not isinstance(given[0], list):
        raise RowError('expected one list, named "slots", "entities" or "spans"')
    return [_slot(file, each, text) for each in given[0]]


def _slot(file: DataFile, written: Any, text: str) -> Slot:
    if isinstance(written, list) and len(written) == 3:
        written = dict(zip(("start", "end", "label"), written, strict=True))
    slot = fields_of(written) if isinstance(written, dict) else {}
    label = (string_field(slot, "label", "entity") or "").strip()
    bounds = [str(slot.get(key)).removesuffix(".0") for key in ("start", "end")]
    if not label or not all(bound.isdecimal() and len(bound) < 10 for bound in bounds):
        raise RowError('a slot needs a "label", and whole numbers "start" and "end"')
    start, end = map(int, bounds)
    value, covered = slot.get("value"), text[start:end]
    # Under "entity", as Rasa writes it, "value" is the canonical form.
    canonical = slot.get("canonical", value if "entity" in slot and value != covered else None)
    if "entity" not in slot and value not in (None, covered):
        raise RowError(f"the slot's value is {value!r}, but {start}:{end} holds {covered!r}")
    if canonical is not None:
        file.add_synonym(label, covered, str(canonical))
    for key in sorted(slot.keys() - _SLOT_KEYS):
        file.note(f"ignored a slot's {key!r}")
    return Slot(label, start, end, role_field(slot))
