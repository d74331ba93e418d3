"""A project of Azure's conversational language understanding (CLU)."""

from functools import partial

from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields, has_key, read_each, read_section
from xslot.formats.records import (
    fields_of,
    list_field,
    required_string,
    string_field,
    strings_field,
)
from xslot.formats.spans import Mark, placed, whole_number
from xslot.text.counting import Counting
from xslot.text.languages import primary_language
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance


def matches(file: DataFile) -> bool:
    assets = file.document["assets"] if has_key(file, "assets") else None
    return isinstance(assets, dict) and "utterances" in assets


def parse(file: DataFile) -> None:
    read_each(file, [file.document], partial(_read_project, file))


def _read_project(file: DataFile, project: Fields) -> None:
    language = string_field(fields_of(project.get("metadata") or {}), "language")
    counting = Counting(utf16=project.get("stringindextype") != "UnicodeCodePoint")

    def add_utterance(row: Fields) -> None:
        text = required_string(row, "text")
        file.start_split(string_field(row, "dataset") or "train")
        marks = [_mark(fields_of(each)) for each in list_field(row, "entities")]
        own = primary_language(string_field(row, "language") or language)
        intent = (string_field(row, "intent") or "").strip() or None
        file.add_markable(
            Utterance.from_text(text, own, intent), placed(file, text, marks, counting)
        )

    assets = fields_of(project["assets"])
    read_section(file, assets, "utterances", add_utterance)
    read_section(file, assets, "entities", partial(_read_entity, file))


def _mark(entity: Fields) -> Mark:
    start, length = (whole_number(entity.get(key)) for key in ("offset", "length"))
    return Mark(Slot(required_string(entity, "category").strip(), start, start + length))


def _read_entity(file: DataFile, entity: Fields) -> None:
    label = required_string(entity, "category").strip()
    for entry in map(fields_of, list_field(fields_of(entity.get("list") or {}), "sublists")):
        by_language = map(fields_of, list_field(entry, "synonyms"))
        texts = [text for each in by_language for text in strings_field(each, "values") or ()]
        file.add_list_entry(label, required_string(entry, "listkey"), texts)
    for each in map(fields_of, list_field(fields_of(entity.get("regex") or {}), "expressions")):
        file.add_pattern(label, required_string(each, "regexpattern"))
    for each in map(fields_of, list_field(entity, "prebuilts")):
        file.relied_on.append(f"the prebuilt entity {required_string(each, 'category')}")
