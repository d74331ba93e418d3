"""Rasa's JSON."""

from functools import partial

from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields, has_key, read_each, read_section
from xslot.formats.json_rows import add_row
from xslot.formats.rasa_project import add_lookup_file
from xslot.formats.records import required_string, strings_field

_KEY = "rasa_nlu_data"


def matches(file: DataFile) -> bool:
    return has_key(file, _KEY)


def parse(file: DataFile) -> None:
    read_each(file, [file.document[_KEY]], partial(_read_data, file))


def _read_data(file: DataFile, data: Fields) -> None:
    def add_synonyms(entry: Fields) -> None:
        for text in strings_field(entry, "synonyms") or ():
            file.add_synonym(None, text, required_string(entry, "value"))

    def add_lookup(table: Fields) -> None:
        name = required_string(table, "name")
        if isinstance(table.get("elements"), str):
            add_lookup_file(file, name, table["elements"])
        elif names := strings_field(table, "elements"):
            file.lookups[name] += names

    def add_regex(feature: Fields) -> None:
        file.add_pattern(required_string(feature, "name"), required_string(feature, "pattern"))

    for name in ("common_examples", "entity_examples"):  # Rasa leaves out an empty "entities".
        read_section(file, data, name, lambda row: add_row(file, {"entities": []} | row))
    for row in file.utterances:
        file.markable[row.language].append(row)
    read_section(file, data, "intent_examples", partial(add_row, file))
    read_section(file, data, "entity_synonyms", add_synonyms)
    read_section(file, data, "lookup_tables", add_lookup)
    read_section(file, data, "regex_features", add_regex)
