"""Lists of names, gathered from users' files and kept in the archive."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.common import FromParams

from xslot.errors import UserError
from xslot.features.gazetteer import NameMatcher, name_key, write_names
from xslot.files.store import stored
from xslot.files.text import read_lines
from xslot.formats.data_file import DataFile
from xslot.formats.paths import data_paths
from xslot.formats.reading import read_files


class Gazetteer(NameMatcher, FromParams):
    """Gathers names by type. `lists` maps each type to a file with one name a line.

    More types come from `data`, which must be training data: its lookup tables and regexes, and
    the values of the labels that `slots` lists for a type. `city_name` stands for
    `fromloc.city_name` too.
    """

    def __init__(
        self,
        lists: dict[str, str] | None = None,
        data: Any = None,
        slots: dict[str, list[str]] | None = None,
        serialization_dir: str | None = None,
    ) -> None:
        if slots and data is None:
            raise UserError('A gazetteer\'s "slots" need "data" to take the names from.')
        self._lists, self._data, self._slots = lists or {}, data, slots or {}
        with stored(serialization_dir, "gazetteer", [lists, data, slots], self._write) as folder:
            super().__init__(folder)

    def _write(self, folder: Path) -> None:
        sources = {kind: next(data_paths(path)) for kind, path in self._lists.items()}
        names = {kind: read_lines(each.path, each.encoding) for kind, each in sources.items()}
        files = list(read_files(self._data or []))
        patterns: dict[str, list[str]] = {}
        for file in files:
            for kind, own in file.patterns.items():
                patterns[kind] = list(dict.fromkeys([*patterns.get(kind, ()), *own]))
        for kind, name in self._names_in(files):
            names.setdefault(kind, []).append(name)
        keys = {
            kind: [key for key in map(name_key, names.get(kind, ())) if key]
            for kind in sorted({*names, *self._slots})
        }
        if not keys and not patterns:
            raise UserError('A gazetteer needs "lists", "slots", or "data" with lookup tables.')
        for kind in keys:
            if not keys[kind]:
                source = self._lists.get(kind, self._data)
                raise UserError(f"{source}: no names for the gazetteer type {kind!r}.")
        write_names(folder, keys, patterns)

    def _names_in(self, files: list[DataFile]) -> Iterator[tuple[str, str]]:
        kinds = {label: kind for kind, labels in self._slots.items() for label in labels}
        for file in files:
            file.require_text()
            yield from ((kind, name) for kind, names in file.lookups.items() for name in names)
            for utterance in file.utterances:
                for label, start, end, _ in utterance.slots or ():
                    if kind := kinds.get(label) or kinds.get(label.rpartition(".")[2]):
                        yield kind, utterance.text[start:end]
