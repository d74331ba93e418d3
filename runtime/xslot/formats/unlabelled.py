"""Text with no labels: one utterance a line, or any data format, whose labels are ignored."""

from collections.abc import Iterator
from dataclasses import replace

from xslot.formats.data_file import DataFile
from xslot.formats.folders import find_files, is_named_like_data
from xslot.formats.opening import unparsed_file
from xslot.formats.paths import DataPath, DataPaths, data_paths, language_in_name
from xslot.formats.reading import read_files
from xslot.text.utterance import Utterance


def read_unlabelled(paths: DataPaths, encoding: str | None = None) -> Iterator[DataFile]:
    for file in read_text_or_data(paths, encoding):
        file.utterances = [replace(row, slots=None, intent=None) for row in file.utterances]
        yield file


def read_text_or_data(paths: DataPaths, encoding: str | None = None) -> Iterator[DataFile]:
    """Reads plain text too, and keeps the labels of files that have some."""
    for source in data_paths(paths):
        found, left_out = find_files(source)
        files = [file for each in found for file in _read(each, encoding)]
        files[0].left_out = left_out
        yield from files


def _read(source: DataPath, encoding: str | None) -> list[DataFile]:
    if not is_named_like_data(source.path) and not source.path.is_dir():
        return [_read_plain(source, encoding)]
    return list(read_files(source, encoding=encoding))


def _read_plain(source: DataPath, encoding: str | None) -> DataFile:
    file = unparsed_file(source, encoding)
    file.format = "plain text"
    language = source.language or language_in_name(source.path)
    for number, line in file.filled_lines():
        with file.row(number):
            file.add(Utterance.from_text(line.strip(), language))
    return file
