"""The layout of a Rasa project, and its settings."""

import re
from collections.abc import Iterator
from pathlib import Path

from xslot.files.text import read_lines, read_text
from xslot.formats.data_file import DataFile
from xslot.text.languages import LANGUAGE_CODE, normalize_language

_LANGUAGE_SETTING = re.compile(rf"""language:\s*["']?({LANGUAGE_CODE})\b""")
_COMPONENTS = {
    r"[^#]*\b(Duckling\w*Extractor|ner_duckling)": "Duckling's entities",
    r"[^#]*\b(SpacyEntityExtractor|ner_spacy)": "spaCy's entities",
    r"[^#]*\bResponseSelector|(responses|templates):": "responses",
}


def is_project(folder: Path) -> bool:
    return (folder / "data").is_dir() and bool(settings_files(folder))


def settings_files(folder: Path) -> list[Path]:
    """Lists the project's configs and domains."""
    patterns = ("config.y*ml", "domain.y*ml", "config/config*.y*ml", "domain/*.y*ml")
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def project_of(path: Path) -> Path | None:
    """Gives the project whose data folder holds this file."""
    above = (folder.parent for folder in path.absolute().parents if folder.name == "data")
    return next(filter(is_project, above), None)


def project_language(folder: Path) -> str | None:
    """Gives the language, if the project's configs name only one."""
    named = {found[1] for line in _settings(folder) if (found := _LANGUAGE_SETTING.match(line))}
    return normalize_language(named.pop()) if len(named) == 1 else None


def relied_on(folder: Path) -> list[str]:
    """Names the parts of the project that an xslot model does not replace."""
    lines = list(_settings(folder))
    return [
        name
        for pattern, name in _COMPONENTS.items()
        if any(re.match(pattern, line) for line in lines)
    ]


def add_lookup_file(file: DataFile, name: str, written: str) -> None:
    """Reads a lookup table that Rasa 1 names by its path. It must lie within the project."""
    root = (project_of(file.path) or file.path.parent).resolve()
    try:
        path = (root / written).resolve()
        is_found = path.is_relative_to(root) and path.is_file()
    except OSError, ValueError:
        is_found = False
    if not is_found:
        file.note(f"ignored the lookup table {written!r}, which is not a file of the project")
    elif names := list(filter(None, map(str.strip, read_lines(path, *file.encodings)))):
        file.lookups[name] += names


def _settings(folder: Path) -> Iterator[str]:
    return (line for path in settings_files(folder) for line in read_text(path).lines)
