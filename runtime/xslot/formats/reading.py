"""Reads the files behind a data path, each in the format that its content shows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from xslot.errors import UserError
from xslot.files.text import read_text
from xslot.formats import atis, conll, facebook, json_lines, rasa, tables
from xslot.formats.data_file import DataFile
from xslot.formats.folders import find_files
from xslot.formats.paths import DataPath, DataPaths, data_paths, language_in_name, split_in_name
from xslot.text.utterance import Utterance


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
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_files(
    paths: DataPaths,
    formats: Collection[str] = FORMATS,
    encoding: str | None = None,
    *,
    any_splits: bool = False,
) -> Iterator[DataFile]:
    """Reads the files of data paths. Unless `any_splits`, a path must hold only one split."""
    for source in data_paths(paths):
        found, left_out = find_files(source)
        files = [part for each in found for part in read_parts(each, formats, encoding)]
        yield from settle(source, files, left_out, any_splits=any_splits)


def read_parts(
    source: DataPath, formats: Collection[str] = FORMATS, encoding: str | None = None
) -> list[DataFile]:
    """Reads a part for each split that the file's rows name, or for the one that the path names."""
    parts = read_file(source, formats, encoding).by_split()
    return parts if source.split is None else keep_splits(parts, {source.split})


def keep_splits(parts: list[DataFile], splits: set[str]) -> list[DataFile]:
    """Keeps the parts of some splits, with all the bad rows and notes, which belong to none."""
    kept = [part for part in parts if (part.split or "train") in splits]
    if not kept:
        raise UserError(f"{parts[0].path}: no row belongs to {' or '.join(sorted(splits))}.")
    kept[0].bad_rows, kept[0].notes = parts[0].bad_rows, parts[0].notes
    return kept


def read_file(
    source: DataPath | Path, formats: Collection[str] = FORMATS, encoding: str | None = None
) -> DataFile:
    source = source if isinstance(source, DataPath) else DataPath(source)
    path, file = source.path, unparsed_file(source, encoding)
    file.format = next((name for name in formats if FORMATS[name].matches(file)), "")
    if not file.format:
        file.require_text()
        line, text = next(file.filled_lines())
        raise UserError(
            f"{path}:{line}: {text[:60]!r} starts none of the formats {', '.join(formats)}. "
            "A table needs a header with a column named text."
        )
    FORMATS[file.format].parse(file)
    file.lines = []
    named = language_in_name(path)
    for utterance in file.utterances:
        utterance.language = source.language or utterance.language or named
    return file


def unparsed_file(source: DataPath, encoding: str | None) -> DataFile:
    path, encodings = source.path, (source.encoding, encoding)
    if path.suffix.lower() in _WORKBOOKS:
        raise UserError(f'{path}: a workbook cannot be read. Save the sheet as "CSV UTF-8".')
    lines, undecoded = read_text(path, *encodings)
    file = DataFile(path, lines, encodings, undecoded)
    if not file.head:
        raise UserError(f"{path}: the file is empty.")
    if file.head[0].count("\0") > 2:
        raise UserError(f"{path}: not a text file, or UTF-16 with no byte order mark. Use UTF-8.")
    return file


def settle(
    source: DataPath, files: list[DataFile], left_out: list[Path], *, any_splits: bool
) -> list[DataFile]:
    """Decides what depends on all the files of one path."""
    _forget_unmarked_slots(files)
    for file in files[:1]:
        file.left_out = left_out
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


def _forget_unmarked_slots(files: list[DataFile]) -> None:
    """Leaves a language's slots unknown where its file, or its Rasa project, marks none."""
    groups: dict[tuple[Path, str | None, str | None], list[Utterance]] = defaultdict(list)
    for file in files:
        whole = rasa.project_of(file.path) or file.path
        for language, rows in file.markable.items():
            groups[whole, language, language_in_name(file.path)] += rows
    for rows in groups.values():
        if not any(row.slots for row in rows):
            for row in rows:
                row.slots = None
