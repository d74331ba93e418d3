"""Opens zip files, within limits on their size and on where they may write."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from xslot.errors import UserError
from xslot.files.text import ANY_EXPANSION_UP_TO, MAX_EXPANSION

_MAX_MEMBERS = 20_000
_MAX_BYTES = 1 << 29
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def check_zip(path: Path) -> None:
    """Goes by the sizes that the file declares, as `zipfile` never reads past them."""
    with _opened(path) as archive:
        members = archive.infolist()
    size = sum(member.file_size for member in members)
    limit = min(max(MAX_EXPANSION * path.stat().st_size, ANY_EXPANSION_UP_TO), _MAX_BYTES)
    if size > limit or len(members) > _MAX_MEMBERS:
        raise UserError(
            f"{path}: it unpacks to over {limit:,} bytes or {_MAX_MEMBERS:,} files. If it is real "
            "data, unpack it first, or save it as CSV."
        )
    for member in members:
        name = PureWindowsPath(member.filename)  # It splits at both kinds of slash.
        if name.anchor or ".." in name.parts:
            raise UserError(f"{path}: its file {member.filename!r} would lie outside its folder.")


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """Yields a temporary folder with the files. Errors name them as lying in the zip."""
    check_zip(path)
    with tempfile.TemporaryDirectory() as folder:
        with _opened(path) as archive:
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
            archive.extractall(folder, names)
        try:
            yield Path(folder)
        except UserError as error:
            raise type(error)(str(error).replace(folder, str(path))) from None


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except FileNotFoundError:
        raise UserError(f"{path}: no such file.") from None
    except _DAMAGE as error:
        raise UserError(f"{path}: it could not be unpacked ({error}).") from error
