"""Finds the files behind a data path, and the format of each."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.formats import atis, conll, facebook, json_lines, rasa, tables
from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.paths import DataPath, data_paths, language_in_name, split_in_name
from xslot_plugin.data.text_files import read_lines


class Format(NamedTuple):
    matches: Callable[[DataFile], bool]
    parse: Callable[[DataFile], None]


# Tried in order: the more particular first.
FORMATS = {
    "ATIS folder": Format(atis.matches_folder, atis.parse_folder),
    "Rasa YAML": Format(rasa.matches, rasa.parse),
    "JSON lines": Format(json_lines.matches, json_lines.parse),
    "Schuster TSV": Format(facebook.SCHUSTER.matches, facebook.SCHUSTER.parse),
    "MTOP": Format(facebook.MTOP.matches, facebook.MTOP.parse),
    "ATIS lines": Format(atis.matches_lines, atis.parse_lines),
    "table": Format(tables.matches, tables.parse),
    "CoNLL": Format(conll.matches, conll.parse),
}
_NOT_DATA = re.compile(r"(?i)\..*|(readme|licen[cs]e).*")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_files(
    paths: Any,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
    *,
    any_splits: bool = False,
) -> Iterator[DataFile]:
    """Unless `any_splits`, one path must not hold both training and test data."""
    for source in data_paths(paths):
        files = [
            part for each in find_files(source) for part in read_parts(each, formats, encoding)
        ]
        yield from settle(source, files, any_splits=any_splits)


def find_files(source: DataPath) -> list[DataPath]:
    path = source.path
    if not path.is_dir():
        return [source]
    if (path / atis.WORDS_FILE).exists():
        return [source._replace(path=path / atis.WORDS_FILE)]
    if rasa.is_project(path):
        language = source.language or rasa.project_language(path)
        return find_files(source._replace(path=path / "data", language=language))
    children = [child for child in sorted(path.iterdir()) if not _NOT_DATA.fullmatch(child.name)]
    if not children:
        raise UserError(f"{path}: the folder holds no data files.")
    filled = [child for child in children if not child.is_dir() or any(child.iterdir())]
    return [file for child in filled for file in find_files(source._replace(path=child))]


def read_parts(
    source: DataPath, formats: Collection[str] = FORMATS, encoding: str | None = None
) -> list[DataFile]:
    """One part for each split that the file's rows name, or for the one that the path names."""
    parts = read_file(source.path, source.language, formats, encoding).by_split()
    return parts if source.split is None else keep_splits(parts, {source.split})


def keep_splits(parts: list[DataFile], splits: set[str]) -> list[DataFile]:
    """Bad rows and notes belong to no split, so they stay whichever parts are kept."""
    kept = [part for part in parts if (part.split or "train") in splits]
    if not kept:
        raise UserError(f"{parts[0].path}: no row belongs to {' or '.join(sorted(splits))}.")
    kept[0].bad_rows, kept[0].notes = parts[0].bad_rows, parts[0].notes
    return kept


def read_file(
    path: Path,
    language: str | None = None,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
) -> DataFile:
    file = unparsed_file(path, encoding)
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


def unparsed_file(path: Path, encoding: str | None) -> DataFile:
    if path.suffix.lower() in _WORKBOOKS:
        raise UserError(f'{path}: a workbook cannot be read. Save the sheet as "CSV UTF-8".')
    file = DataFile(path, read_lines(path, encoding), encoding)
    if not file.head:
        raise UserError(f"{path}: the file is empty.")
    if file.head[0].count("\0") > 2:
        raise UserError(f"{path}: not a text file, or UTF-16 with no byte order mark. Use UTF-8.")
    return file


def settle(source: DataPath, files: list[DataFile], *, any_splits: bool) -> list[DataFile]:
    """Decides what depends on all the files of one path."""
    # Text without marks has no slots only if slots are marked somewhere. Else they are unknown.
    if not any(file.marks_slots for file in files):
        for file in files:
            for utterance in file.utterances if file.marks_slots is False else ():
                utterance.tags = None
    for file in files:
        file.split = file.split or split_in_name(file.path, source.path)
    # Beside a file named for dev or test, one named for no split is training data.
    splits = sorted({file.split or "train" for file in files if file.utterances})
    if len(splits) > 1 and not any_splits:
        way_out = (
            "Name the files of one." if source.path.is_dir() else f"Write {source}#{splits[-1]}"
        )
        raise UserError(
            f"{source.path}: it holds the splits {', '.join(splits)}, which must not be read as "
            f"one. {way_out}"
        )
    return files
