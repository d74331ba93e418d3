"""The folder of our own files in a run or an archive, and the version of their format."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from xslot.errors import UserError
from xslot.files.atomic import write_once

FOLDER = "xslot"
FORMAT_VERSION = 2
SETTINGS_FOLDER = ".stored"  # In a run: the settings that each stored folder is named for.
_WEIGHTS_FOLLOW = ".continued"
LOADING = ContextVar("LOADING", default=False)  # A model, from an archive or a run's folder


def open_store(serialization_dir: str) -> Path:
    """Stamps a new run with the format version, and refuses an archive of a newer one."""
    store = Path(serialization_dir) / FOLDER

    def stamp(folder: Path) -> None:
        (folder / "format.json").write_text(json.dumps({"version": FORMAT_VERSION}))

    version = json.loads((write_once(store, stamp) / "format.json").read_text())["version"]
    if version > FORMAT_VERSION:
        raise UserError(
            f"This archive has format version {version}, and this xslot reads up to "
            f"{FORMAT_VERSION}. Upgrade xslot-plugin."
        )
    return store


@contextmanager
def stored(
    serialization_dir: str | None, kind: str, settings: object, write: Callable[[Path], None]
) -> Iterator[Path]:
    """Yields the folder that `write` fills on first use.

    Read it at once: an archive's is soon deleted.

    It is named for `settings`, so that an archive finds it with the source files gone.
    """
    name = stored_name(kind, settings)
    if serialization_dir is not None:
        record = Path(serialization_dir, SETTINGS_FOLDER, name)
        if record.parent.is_dir():
            text = json.dumps([kind, settings])
            write_once(record, lambda folder: (folder / "settings.json").write_text(text))
        yield write_once(open_store(serialization_dir) / name, write)
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield write_once(Path(scratch) / name, write)


def stored_name(kind: str, settings: object) -> str:
    return (
        f"{kind}-{hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]}"
    )


def stored_settings(run: Path) -> list[tuple[str, Any]]:
    """Gives the kind and settings of each stored folder that a run has opened."""
    files = run.glob(f"{SETTINGS_FOLDER}/[!.]*/settings.json")
    return [tuple(json.loads(file.read_bytes())) for file in files]


def bring_store(archive_folder: Path, run: Path, *, with_weights: bool) -> None:
    """Copies an archive's stored files into a run, which then needs none of their sources."""
    store = open_store(str(run))
    for part in (archive_folder / FOLDER).glob("*/"):
        write_once(store / part.name, partial(shutil.copytree, part, dirs_exist_ok=True))
    if with_weights:
        (run / _WEIGHTS_FOLLOW).touch()


def weights_follow(serialization_dir: str | None) -> bool:
    """Tells whether the model that is being built will be given an archive's weights."""
    marks = ("weights.th", _WEIGHTS_FOLLOW)
    return serialization_dir is not None and (
        LOADING.get() or any(Path(serialization_dir, mark).exists() for mark in marks)
    )
