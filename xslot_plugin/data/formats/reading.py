"""Finds the files behind a data path, and the format of each."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.formats import atis, conll, facebook, json_lines, tables
from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.paths import SPLIT_NAMES, data_paths, language_in_name
from xslot_plugin.data.text_files import read_lines


class Format(NamedTuple):
    matches: Callable[[DataFile], bool]
    parse: Callable[[DataFile], None]


# Tried in order: the more particular first.
FORMATS = {
    "ATIS folder": Format(atis.matches_folder, atis.parse_folder),
    "JSON lines": Format(json_lines.matches, json_lines.parse),
    "Schuster TSV": Format(facebook.SCHUSTER.matches, facebook.SCHUSTER.parse),
    "ATIS lines": Format(atis.matches_lines, atis.parse_lines),
    "table": Format(tables.matches, tables.parse),
    "CoNLL": Format(conll.matches, conll.parse),
}
_NOT_DATA = re.compile(rf"(?i)\..*|(readme|licen[cs]e).*|{atis.TAGS_FILE}|{atis.INTENTS_FILE}")
_SPLIT = re.compile(rf"(?i)(?<![a-z])({SPLIT_NAMES})(?![a-z])")


def read_files(
    paths: Any,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
    *,
    any_splits: bool = False,
) -> Iterator[DataFile]:
    """Unless `any_splits`, one path must not hold both training and test data."""
    for path, language in data_paths(paths):
        files = _files_under(path)
        if not files:
            raise UserError(f"{path}: the folder holds no data files.")
        if not any_splits:
            _refuse_mixed_splits(path, files)
        for file in files:
            yield read_file(file, language, formats, encoding)


def read_file(
    path: Path,
    language: str | None = None,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
) -> DataFile:
    file = DataFile(path, read_lines(path, encoding), encoding)
    if not file.head:
        raise UserError(f"{path}: the file is empty.")
    file.format = next((name for name in formats if FORMATS[name].matches(file)), "")
    if not file.format:
        line, text = next(file.filled_lines())
        raise UserError(
            f"{path}:{line}: {text[:60]!r} starts none of the formats {', '.join(formats)}. "
            "A table needs a header with a column named text."
        )
    FORMATS[file.format].parse(file)
    file.lines = []
    named = language_in_name(path)
    for utterance in file.utterances:
        utterance.language = language or utterance.language or named
    return file


def _files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / atis.WORDS_FILE).exists():
        return [path / atis.WORDS_FILE]
    children = [child for child in sorted(path.iterdir()) if not _NOT_DATA.fullmatch(child.name)]
    return [file for child in children for file in _files_under(child)]


def _refuse_mixed_splits(folder: Path, files: list[Path]) -> None:
    names = [str(file.relative_to(folder)) for file in files]
    splits = {found[1].lower() for name in names if (found := _SPLIT.search(name))}
    if len(splits) > 1:
        raise UserError(
            f"{folder}: the folder holds several splits ({', '.join(sorted(splits))}), which "
            "must not be read as one. Name the files of one split."
        )
