"""A LUIS app, exported as JSON."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields, has_key, read_each, read_section
from xslot.formats.records import (
    fields_of,
    list_field,
    required_string,
    role_field,
    string_field,
    strings_field,
)
from xslot.formats.spans import Mark, placed, whole_number
from xslot.text.counting import Counting
from xslot.text.languages import primary_language
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance

_COUNTING = Counting(utf16=True, inclusive=True)


def matches(file: DataFile) -> bool:
    return has_key(file, "luis_schema_version")


def parse(file: DataFile) -> None:
    read_each(file, [file.document], partial(_read_app, file))


def _read_app(file: DataFile, app: Fields) -> None:
    language = primary_language(string_field(app, "culture"))
    declared = list(_declared([*list_field(app, "entities"), *list_field(app, "hierarchicals")]))
    depths = dict(declared)
    counts = Counter(name for name, _ in declared)

    def marks(holder: Fields, key: str) -> Iterator[Mark]:
        for entity in map(fields_of, list_field(holder, key)):
            yield from marks(entity, "children")
            label = required_string(entity, "entity").strip()
            child = label.rpartition("::")[2]  # Older apps write Parent::Child.
            start, end = (whole_number(entity.get(key)) for key in ("startpos", "endpos"))
            slot = Slot(child if counts[child] == 1 else label, start, end, role_field(entity))
            yield Mark(slot, value=string_field(entity, "value"))

    def add_utterance(row: Fields) -> None:
        text = required_string(row, "text")
        inner_first = sorted(marks(row, "entities"), key=lambda m: -depths.get(m.slot.label, 0))
        intent = (string_field(row, "intent") or "").strip() or None
        slots = placed(file, text, inner_first, _COUNTING)
        file.add_markable(Utterance.from_text(text, language, intent), slots)

    read_section(file, app, "utterances", add_utterance)
    _read_resources(file, app)


def _read_resources(file: DataFile, app: Fields) -> None:
    def add_list(entity: Fields) -> None:
        for entry in map(fields_of, list_field(entity, "sublists")):
            canonical, texts = required_string(entry, "canonicalform"), strings_field(entry, "list")
            file.add_list_entry(required_string(entity, "name"), canonical, texts or [])

    def add_phrases(feature: Fields) -> None:
        phrases = map(str.strip, (string_field(feature, "words") or "").split(","))
        if listed := list(filter(None, phrases)):
            file.lookups[required_string(feature, "name")] += listed

    def add_regex(entity: Fields) -> None:
        pattern = required_string(entity, "regexpattern", "pattern")
        file.add_pattern(required_string(entity, "name"), pattern)

    read_section(file, app, "closedlists", add_list)
    read_section(file, app, "patterns", lambda _: file.note_not_flat("a pattern"))
    for name in ("phraselists", "model_features"):
        read_section(file, app, name, add_phrases)
    for name in ("regex_entities", "regex_features"):
        read_section(file, app, name, add_regex)
    for entity in (*list_field(app, "prebuiltentities"), *list_field(app, "bing_entities")):
        file.relied_on.append(f"the prebuilt entity {_name(entity)}")


def _declared(entities: list[Any], depth: int = 0) -> Iterator[tuple[str, int]]:
    """Yields each entity's name, and how deep it lies in the others."""
    for entity in entities:
        yield _name(entity), depth
        if isinstance(entity, dict):
            yield from _declared(list_field(entity, "children"), depth + 1)


def _name(entity: Any) -> str:
    return entity if isinstance(entity, str) else required_string(fields_of(entity), "name")
