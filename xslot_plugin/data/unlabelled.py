"""Text with no labels: one utterance a line, or any data format, whose labels are ignored."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.formats.reading import find_files, read_files, unparsed_file
from xslot_plugin.data.paths import DataPath, data_paths, language_in_name
from xslot_plugin.data.utterance import Utterance

_DATA_SUFFIXES = {".jsonl", ".json", ".csv", ".tsv", ".conll", ".conllu", ".iob", ".yml", ".yaml"}


def read_unlabelled(paths: Any, encoding: str | None = None) -> Iterator[DataFile]:
    for source in data_paths(paths):
        for each in find_files(source):
            if _DATA_SUFFIXES.isdisjoint(suffix.lower() for suffix in each.path.suffixes):
                yield _read_plain(each, encoding)
                continue
            for file in read_files(each, encoding=encoding):
                file.utterances = [replace(row, tags=None, intent=None) for row in file.utterances]
                yield file


def _read_plain(source: DataPath, encoding: str | None) -> DataFile:
    file = unparsed_file(source.path, encoding)
    file.format = "plain text"
    language = source.language or language_in_name(source.path)
    for number, line in file.filled_lines():
        with file.row(number):
            file.add(Utterance.from_text(line.strip(), language))
    return file
