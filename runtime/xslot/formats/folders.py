"""Finds the data files behind a path."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from xslot.errors import UserError
from xslot.files import licences
from xslot.formats import atis, dialogflow, rasa_project
from xslot.formats.paths import DataPath, DataPaths, data_paths

# The usual names of a folder's documents. `license_renewal.yml` and `readme.csv` are data.
_DOCUMENT = re.compile(
    r"(?i:(readme|licen[cs]es?)(\.txt|([-_.].*)?\.(md|markdown|rst|html|pdf))?)"
    r"|(README|LICEN[CS]E)[-_.][-A-Z\d.]+(\.txt)?"
)
_DATA_SUFFIXES = {
    *(".jsonl", ".json", ".csv", ".tsv", ".conll", ".conllu", ".iob", ".yml", ".yaml"),
    *(".lu", ".xlsx", ".zip"),
}


class Listing(NamedTuple):
    files: list[DataPath]
    left_out: list[Path]  # Hidden files and documents


def find_files(source: DataPath) -> Listing:
    listing = _listing(source)
    if not listing.files:
        raise UserError(f"{source.path}: the folder holds no data files.")
    return listing


def _listing(source: DataPath) -> Listing:
    path = source.path
    if not path.is_dir() or dialogflow.is_agent(path):
        return Listing([source], [])
    if (path / atis.WORDS_FILE).exists():
        return Listing([source._replace(path=path / atis.WORDS_FILE)], [])
    if rasa_project.is_project(path):
        language = source.language or rasa_project.project_language(path)
        return _listing(source._replace(path=path / "data", language=language))
    files, left_out = [], []
    for child in sorted(path.iterdir()):
        is_hidden = child.name.startswith((".", "~$"))  # The second is Excel's lock on a workbook.
        # In a Rasa project, only the content tells what is data.
        if is_hidden or (_is_document(child) and not rasa_project.project_of(child)):
            left_out.append(child)
        else:
            inner = _listing(source._replace(path=child))
            files += inner.files
            left_out += inner.left_out
    return Listing(files, left_out)


def is_named_like_data(path: Path) -> bool:
    return not _DATA_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes)


def _is_document(path: Path) -> bool:
    is_ours = path.name == licences.FILE_NAME
    return path.is_file() and (
        is_ours or (bool(_DOCUMENT.fullmatch(path.name)) and not is_named_like_data(path))
    )


def data_inputs(paths: DataPaths) -> Iterator[Path]:
    """Yields the files and folders that reading these data paths opens."""
    for path, *_ in data_paths(paths):
        folder = path.parent if path.name == atis.WORDS_FILE else path
        if (folder / atis.WORDS_FILE).exists():
            yield from (folder / name for name in atis.FILES)
        elif rasa_project.is_project(path):
            yield from (path / "data", *rasa_project.settings_files(path))
        else:
            yield path
