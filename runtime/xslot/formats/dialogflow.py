"""A Dialogflow ES agent: a folder with `agent.json`, `intents/` and `entities/`."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from xslot.errors import UserError
from xslot.formats import json_document
from xslot.formats.data_file import DataFile
from xslot.formats.json_document import Fields, read_each
from xslot.formats.opening import unparsed_file
from xslot.formats.paths import DataPath
from xslot.formats.records import (
    fields_of,
    list_field,
    required_string,
    string_field,
    strings_field,
)
from xslot.text.languages import LANGUAGE_CODE, normalize_language
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance

FORMAT = "Dialogflow ES"
_OF_LANGUAGE = re.compile(rf"(.*)_(?:usersays|entries)_({LANGUAGE_CODE})")


def is_agent(folder: Path) -> bool:
    return (folder / "agent.json").is_file() and (folder / "intents").is_dir()


def read_agent(source: DataPath, encoding: str | None) -> list[DataFile]:
    return _Agent(source, encoding).files


class _Agent:
    """Each intent and entity has a file of settings, and its rows in that or in one a language."""

    def __init__(self, source: DataPath, encoding: str | None) -> None:
        self._source, self._encoding = source, encoding
        self.files: list[DataFile] = []
        self._labels: dict[str, set[str]] = defaultdict(set)  # The parameters of each entity
        settings = self._settings(self._open(source.path / "agent.json"))
        if "defaultLanguageCode" in settings:
            raise UserError(f"{source.path}: it is a Dialogflow CX agent, and only ES is read.")
        self._language = str(settings.get("language") or "")
        self._read("intents", "userSays", self._add_phrase)
        self._read("entities", "entries", self._add_entry)

    def _read(self, folder: str, key: str, add: Any) -> None:
        paths = sorted((self._source.path / folder).glob("[!.]*.json"))
        files = {path.stem: self._open(path) for path in paths}
        for stem, file in files.items():
            named = _OF_LANGUAGE.fullmatch(stem)
            if named and isinstance(file.document, list):
                owner, language, rows = named[1], named[2], file.document
            else:
                owner, language, rows = stem, self._language, self._settings(file).get(key) or []
                if _has_responses(file.document):
                    file.relied_on.append("responses")
            settings = {"name": owner} | (self._settings(files[owner]) if owner in files else {})
            with file.row(1):
                own = list_field({key: rows}, key)
                read_each(file, own, partial(add, file, settings, normalize_language(language)))

    def _add_phrase(
        self, file: DataFile, intent: Fields, language: str | None, phrase: Fields
    ) -> None:
        if phrase.get("istemplate"):
            file.note_not_flat("a pattern")
            return
        text, slots = "", []
        for part in map(fields_of, list_field(phrase, "data")):
            start, text = len(text), text + (string_field(part, "text") or "")
            entity = (string_field(part, "meta") or "").removeprefix("@")
            label = (string_field(part, "alias") or entity).strip()
            if label and entity != "sys.ignore":
                slots.append(Slot(label, start, len(text)))
                self._labels[entity].add(label)
                if entity.startswith("sys."):
                    file.relied_on.append(f"the prebuilt entity {entity}")
        name = required_string(intent, "name").strip()
        file.add_markable(Utterance.from_text(text, language, name), slots)

    def _add_entry(
        self, file: DataFile, entity: Fields, language: str | None, entry: Fields
    ) -> None:
        name, value = required_string(entity, "name"), required_string(entry, "value")
        if entity.get("isRegexp"):
            file.add_pattern(name, value)
        elif re.search(r"(^|\s)@\w", value):
            file.note_not_flat("a pattern")
        else:
            for label in sorted(self._labels[name] or {name}):
                file.add_list_entry(label, value, strings_field(entry, "synonyms") or [])

    def _open(self, path: Path) -> DataFile:
        file = unparsed_file(self._source._replace(path=path), self._encoding)
        file.format, file.project = FORMAT, self._source.path
        file.document = json_document.load(file)
        self.files.append(file)
        return file

    @staticmethod
    def _settings(file: DataFile) -> Fields:
        if not isinstance(file.document, dict):
            raise UserError(f"{file.path}: expected a JSON object, as Dialogflow exports it.")
        return file.document


def _has_responses(value: Any) -> bool:
    if isinstance(value, dict):
        return bool(value.get("speech")) or any(map(_has_responses, value.values()))
    return isinstance(value, list) and any(map(_has_responses, value))
