"""Writes files and folders that appear complete or not at all."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xslot.errors import UserError


def write_once(folder: Path, write: Callable[[Path], object]) -> Path:
    """Fills a folder unless it exists. It appears complete or not at all, even in a race."""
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
def atomic_write(path: Path) -> Iterator[Path]:
    """Yields a file to write, which takes the place of `path` only once it is complete."""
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


def write_text(path: Path, text: str) -> None:
    """Writes atomically, and in UTF-8 whatever the locale."""
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
