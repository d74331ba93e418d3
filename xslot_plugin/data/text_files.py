"""Opens users' text files, whatever their encoding, line ends and compression."""

import bz2
import codecs
import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from xslot_plugin.data.errors import UserError

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Short utterances cannot tell one legacy code page from another, so only the commonest competes.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 1 << 20


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Undecodable bytes become lone surrogates, so that only their own row fails.

    What is in no encoding that we detect is read as UTF-8.
    """
    try:
        codecs.lookup(encoding or "utf_8")
    except LookupError:
        raise UserError(f"{encoding!r} is not the name of an encoding.") from None
    opener = COMPRESSIONS.get(path.suffix.lower(), open)
    try:
        # A pipe cannot be read twice.
        if encoding is None and path.is_file():
            with opener(path, "rb") as binary:
                encoding = _detect_encoding(_sample(binary))
        if codecs.lookup(encoding or "utf_8").name == "utf-8":
            encoding = "utf_8_sig"
        with opener(path, "rt", encoding=encoding, errors="surrogateescape") as text:
            yield text
    except FileNotFoundError:
        hint = " A language prefix must be a code, such as de=." if "=" in str(path) else ""
        raise UserError(f"{path}: no such file.{hint}") from None
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{path}: {error}.") from error


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    with open_text(path, encoding) as text:
        return [line.removesuffix("\n") for line in text]


def _sample(binary: IO[bytes]) -> bytes:
    """The first block that says something about the encoding, cut between characters."""
    while block := binary.read(_SAMPLE_BYTES):
        if b"\0" in block:
            return block
        block += binary.readline()
        if not block.isascii():
            return b"\n".join(line for line in block.splitlines() if not line.isascii())
    return b""


def _detect_encoding(sample: bytes) -> str | None:
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS).best()
    return None if match is None else match.encoding
