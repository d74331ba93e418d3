"""The guard that keeps a command from writing over, or deleting, one of its own inputs."""

import hashlib
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from xslot.errors import UserError

_Identity = tuple[int, int]  # Device and inode, which all links to a file share.


def protect_inputs(
    inputs: Iterable[Path | str | None], outputs: Iterable[Path | str | None]
) -> None:
    """Refuses if a file is both an input and an output. A folder stands for all that it holds."""
    written = {
        identity: file
        for output in filter(None, outputs)
        for identity, file in _identified_files(Path(output))
    }
    for source in filter(None, inputs) if written else ():
        for identity, file in _identified_files(Path(source).expanduser()):
            if identity in written:
                same = "" if file == written[identity] else f" (as {file})"
                raise UserError(
                    f"{written[identity]} is an input of this command{same}, and would be lost. "
                    "Write to another place."
                )


def refuse_output_within(data: Iterable[Path], output: Path) -> None:
    """Refuses to write into a folder of data, where the output would be read as more of it."""
    for folder in data:
        if folder.is_dir() and output.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{output} lies in the input folder {folder}. Write to another place.")


def archive_inputs(archive: Path | str | None) -> list[Path]:
    """Gives the archive or, of a run's folder, the parts that loading it reads."""
    path = Path(archive or "").expanduser()
    if not archive or not path.is_dir():
        return [path] if archive else []
    return [*path.glob("*.th"), *(path / name for name in ("config.json", "vocabulary", "xslot"))]


def files_in(path: Path) -> list[Path]:
    """Gives the regular files at or under `path`, through links too, in a fixed order."""
    return [file for _, file in _identified_files(path)]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _identified_files(path: Path) -> Iterator[tuple[_Identity, Path]]:
    waiting, folders = [path], set()
    while waiting:
        path = waiting.pop()
        with suppress(OSError, ValueError):  # What cannot be reached is neither read nor written.
            status = path.stat()
            identity = status.st_dev, status.st_ino
            if stat.S_ISREG(status.st_mode):
                yield identity, path
            elif stat.S_ISDIR(status.st_mode) and identity not in folders:
                folders.add(identity)
                waiting += sorted(path.iterdir(), reverse=True)
