"""Data paths, which may carry a language, a split and an encoding: `es=all.csv#train@cp1252`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from xslot.errors import UserError
from xslot.text.languages import LANGUAGE_CODE, normalize_language, primary_language

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "eval", "val", "valid", "validation"), "dev"),
    "test": "test",
}
_SPLIT_NAMES = "|".join(SPLITS)
_SPLIT_IN_NAME = re.compile(rf"(?<![a-z])({_SPLIT_NAMES})(?![a-z])")
_PREFIXED = re.compile(rf"({LANGUAGE_CODE})=(.+)", re.DOTALL)
_OPTIONS = re.compile(rf"(.+?)(?:#({_SPLIT_NAMES}))?(?:@([\w-]+))?(?:#({_SPLIT_NAMES}))?", re.S)
_SHORT_CODE = r"([a-z]{2}(?:[-_][a-z]{2})?)"
_STANDARD_NAMES = [
    re.compile(rf"(?i)(?:{_SPLIT_NAMES})[-_.]{_SHORT_CODE}(?:\..*)?"),  # train-es.conllu
    re.compile(rf"(?i){_SHORT_CODE}\.(?:{_SPLIT_NAMES})\..*"),  # de.test.conll
    re.compile(r"([a-z]{2}[-_][A-Z]{2})\..*"),  # de-DE.jsonl
    re.compile(r"nlu\.([a-z]{2})\.(?:md|json|ya?ml)"),  # nlu.fr.md
    re.compile(r"wiki\.(?:multi\.)?([a-z]{2,3})\..*"),  # wiki.multi.es.vec
]


class DataPath(NamedTuple):
    path: Path
    language: str | None = None
    split: str | None = None
    encoding: str | None = None

    def __str__(self) -> str:
        return f"{self.language}={self.path}" if self.language else str(self.path)


DataPaths = str | Path | DataPath | Sequence["DataPaths"] | Mapping[str, "DataPaths"]


def data_paths(paths: DataPaths, language: str | None = None) -> Iterator[DataPath]:
    """Takes a path, a list of them, or a mapping from language to either."""
    if isinstance(paths, DataPath):
        yield paths
    elif isinstance(paths, Mapping):
        for code, own in paths.items():
            if not re.fullmatch(LANGUAGE_CODE, code):
                raise UserError(f"{code!r} is not a language code, such as es or pt-BR.")
            yield from data_paths(own, normalize_language(code))
    elif isinstance(paths, str | Path):
        yield _parse(str(paths), language)
    else:
        for listed in paths:
            yield from data_paths(listed, language)


def _parse(written: str, language: str | None) -> DataPath:
    """Takes a path's prefix and suffixes off it, unless it exists as it is written."""
    prefixed = _PREFIXED.fullmatch(written)
    if prefixed and not Path(written).exists():
        language, written = normalize_language(prefixed[1]), prefixed[2]
    options = _OPTIONS.fullmatch(written)
    if options is None or Path(written).expanduser().exists():
        return DataPath(Path(written).expanduser(), language)
    path, split, encoding, later_split = options.groups()
    if encoding and not split and Path(f"{path}@{encoding}").exists():
        path, encoding = f"{path}@{encoding}", None
    return DataPath(Path(path).expanduser(), language, SPLITS.get(split or later_split), encoding)


def split_in_name(path: Path, within: Path) -> str | None:
    """Folders above `within`, the path that the user gave, do not count."""
    found = _SPLIT_IN_NAME.findall(str(path.relative_to(within.parent)).lower())
    return SPLITS[found[-1]] if found else None


def language_in_name(path: Path) -> str | None:
    for pattern in _STANDARD_NAMES:
        if match := pattern.fullmatch(path.name):
            return primary_language(match[1])
    return None
