"""Lists of names, and where they occur in an utterance (Do & Gaspers 2019, section 2)."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

from allennlp.common import FromParams

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.formats.reading import read_files
from xslot_plugin.data.paths import data_paths
from xslot_plugin.data.spans import Span, tags_to_spans
from xslot_plugin.data.store import stored
from xslot_plugin.data.text_files import read_lines
from xslot_plugin.data.tokenizer import normalize_word


class Gazetteer(FromParams):
    """`lists` maps each type to a file with one name a line.

    More types come from `data`, which must be training data: its Rasa lookup tables, and the
    values of the labels that `slots` lists for a type. `city_name` stands for
    `fromloc.city_name` too.
    """

    def __init__(
        self,
        lists: Optional[dict[str, str]] = None,
        data: Any = None,
        slots: Optional[dict[str, list[str]]] = None,
        serialization_dir: Optional[str] = None,
    ) -> None:
        if slots and data is None:
            raise UserError('A gazetteer\'s "slots" need "data" to take the names from.')
        self._lists, self._data, self._slots = lists or {}, data, slots or {}
        with stored(serialization_dir, "gazetteer", [lists, data, slots], self._write) as folder:
            self.types: list[str] = json.loads((folder / "types.json").read_bytes())
            self._names_json = (folder / "names.json").read_bytes()

    def features(self, words: Sequence[str]) -> list[int]:
        """2i - 1 on the first word of a name of type i, 2i on its others, and 0 elsewhere."""
        features = [0] * len(words)
        matches = self._matches([_key(word) for word in words])
        for start, end, number in sorted(matches, key=lambda match: match[0] - match[1]):
            if not any(features[start:end]):
                features[start:end] = [2 * number - 1] + [2 * number] * (end - start - 1)
        return features

    def _matches(self, keys: list[str]) -> Iterator[tuple[int, int, int]]:
        names, numbers = self._sorted_names
        for start in (position for position, key in enumerate(keys) if key):
            phrase, index = "", 0
            for end in range(start, len(keys)):
                phrase += keys[end]
                index = bisect_left(names, phrase, index)
                if index == len(names) or not names[index].startswith(phrase):
                    break
                if keys[end] and names[index] == phrase:
                    yield start, end + 1, numbers[index]

    @cached_property
    def _sorted_names(self) -> tuple[list[str], list[int]]:
        return json.loads(self._names_json)

    def _write(self, folder: Path) -> None:
        sources = {kind: next(data_paths(path)) for kind, path in self._lists.items()}
        names = {kind: read_lines(each.path, each.encoding) for kind, each in sources.items()}
        for kind, name in self._names_in_data():
            names.setdefault(kind, []).append(name)
        types = sorted({*names, *self._slots})
        if not types:
            raise UserError('A gazetteer needs "lists", "slots", or "data" with lookup tables.')
        numbers: dict[str, int] = {}
        for number, kind in enumerate(types, start=1):
            keys = [key for key in map(_key, names.get(kind, ())) if key]
            if not keys:
                source = self._lists.get(kind, self._data)
                raise UserError(f"{source}: no names for the gazetteer type {kind!r}.")
            for key in keys:
                numbers.setdefault(key, number)
        ordered = sorted(numbers)
        (folder / "types.json").write_text(json.dumps(types))
        (folder / "names.json").write_text(json.dumps([ordered, [numbers[key] for key in ordered]]))

    def _names_in_data(self) -> Iterator[tuple[str, str]]:
        kinds = {label: kind for kind, labels in self._slots.items() for label in labels}

        def kind_of(span: Span) -> str | None:
            return kinds.get(span.label) or kinds.get(span.label.rpartition(".")[2])

        for file in read_files(self._data or []):
            file.require_text()
            yield from ((kind, name) for kind, names in file.lookups.items() for name in names)
            for utterance in file.utterances:
                for span in tags_to_spans(utterance.tags or ()):
                    if kind := kind_of(span):
                        yield kind, "".join(utterance.tokens[span.start : span.end])


def _key(name: str) -> str:
    """Without spaces, a name matches however a text was split into tokens."""
    return "".join(normalize_word(name).split())
