"""The folder of our own files in a run or an archive, and the version of their format."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from xslot_plugin.data.errors import UserError

FOLDER = "xslot"
FORMAT_VERSION = 1
_WEIGHTS_FOLLOW = ".continued"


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
    serialization_dir: str | None, kind: str, settings: Any, write: Callable[[Path], None]
) -> Iterator[Path]:
    """The folder that `write` fills on first use. Read it at once: an archive's is soon deleted.

    It is named for `settings`, so that an archive finds it with the source files gone.
    """
    name = (
        f"{kind}-{hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]}"
    )
    if serialization_dir is not None:
        yield write_once(open_store(serialization_dir) / name, write)
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield write_once(Path(scratch) / name, write)


def bring_store(archive_folder: Path, run: Path) -> None:
    """For a run that takes its weights from that archive, and so needs none of its sources."""
    store = open_store(str(run))
    for part in (archive_folder / FOLDER).glob("*/"):
        write_once(store / part.name, partial(shutil.copytree, part, dirs_exist_ok=True))
    (run / _WEIGHTS_FOLLOW).touch()


def weights_follow(serialization_dir: str | None) -> bool:
    """Whether the model that is being built will be given an archive's weights."""
    marks = ("weights.th", _WEIGHTS_FOLLOW)
    return serialization_dir is not None and any(
        Path(serialization_dir, mark).exists() for mark in marks
    )


def write_once(folder: Path, write: Callable[[Path], object]) -> Path:
    """The folder appears whole or not at all, even when processes race or are killed."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=folder.parent))
        try:
            write(draft)
            draft.chmod(0o755)
            draft.rename(folder)
        except OSError:
            if not folder.exists():
                raise
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return folder


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise UserError(f"{path}: could not be written ({error}).") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, text: str) -> None:
    with written_whole(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
