"""Reads model archives with the checks that AllenNLP leaves out."""

import json
import pickle
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

_DAMAGE = (EOFError, BadGzipFile, tarfile.TarError, zlib.error, pickle.UnpicklingError)
_PARTS = ("config.json", "*.th", "vocabulary")


class CheckedArchive(tarfile.TarFile):
    def extractall(self, path: Any = ".", *args: Any, **kwargs: Any) -> None:
        """`path` is a new temporary folder, which AllenNLP would leave behind after an error."""
        try:
            super().extractall(path, filter="data")
            # Only at its end does gzip compare the checksum, and tar stops short of that.
            while self.fileobj and self.fileobj.read(1 << 20):
                pass
            if lacking := [part for part in _PARTS if not any(Path(path).glob(part))]:
                raise tarfile.ReadError(f"it lacks {' and '.join(lacking)}")
            for config in (Path(path, "config.json"), *Path(path).glob("xslot/**/config.json")):
                _require_json(config)
        except BaseException:
            shutil.rmtree(path, ignore_errors=True)
            raise


def _require_json(config: Path) -> None:
    """AllenNLP reads it as jsonnet, which could import any file or environment variable."""
    try:
        json.loads(config.read_bytes())
    except ValueError, RecursionError:
        raise tarfile.ReadError("its config is not JSON") from None


@contextmanager
def naming_damage(archive: Any) -> Iterator[None]:
    """Keeps the type of the error, which other programs may catch."""
    try:
        yield
    except Exception as error:
        is_absent = isinstance(error, FileNotFoundError) and not Path(archive).exists()
        is_damaged = isinstance(error, _DAMAGE) or str(error).startswith("PytorchStreamReader")
        if isinstance(error, pickle.UnpicklingError):  # torch's message says to unpickle anyway.
            error.args = ("the weights hold something other than tensors",)
        if (is_absent or is_damaged) and not hasattr(error, "is_user_error"):
            error.add_note(f"{archive} is absent, damaged or not a model archive.")
            vars(error)["is_user_error"] = True
        raise
