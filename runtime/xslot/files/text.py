"""Opens users' text files, whatever their line ends and compression. No encoding is guessed."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from xslot.errors import UserError

COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_LINE = 1 << 20  # Characters. The longest text allowed, escaped and with tokens, is far less.
_MAX_JSON_LINE = 1 << 26  # Some tools export a whole project as one line.
MAX_EXPANSION, ANY_EXPANSION_UP_TO = 200, 16 << 20  # Real data packs to a 30th at best.
_SAMPLE_BYTES = 1 << 16
# Bytes that did not decode, and the escapes of ISO 2022, which are valid ASCII but not text.
_UNDECODED = re.compile("[\udc80-\udcff]|\x1b[$(]")


class Text(NamedTuple):
    lines: list[str]
    bad_lines: dict[int, str]  # By line number, why its bytes are not text.


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Opens a file for `decode`. A failure to read it, at any point, becomes a UserError."""
    try:
        with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as binary:
            yield decode(binary, encoding)
    except FileNotFoundError:
        hint = " A language prefix must be a code, such as de=." if "=" in str(path) else ""
        raise UserError(f"{path}: no such file.{hint}") from None
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        raise UserError(f"{path}: {error}.") from error


def decode(binary: io.BufferedReader, encoding: str | None = None) -> IO[str]:
    """Reads a buffered stream in `encoding`, or else in the Unicode encoding that it starts in.

    Undecodable bytes become lone surrogates, so that only their own row fails.
    """
    if encoding is None or check_encoding(encoding) == "utf-8":
        encoding = json.detect_encoding(binary.peek(4)[:4])
    return io.TextIOWrapper(binary, encoding, "surrogateescape")


def check_encoding(name: str) -> str:
    """Gives Python's own name for a text encoding."""
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except LookupError, ValueError:
        raise UserError(f"{name!r} is not the name of an encoding.") from None


def read_text(path: Path, encoding: str | None = None, legacy: str | None = None) -> Text:
    """Reads a file in its own `encoding`, or in Unicode.

    `legacy` is an encoding that was given for many files. It serves those that are not Unicode.
    """
    if legacy is not None:
        check_encoding(legacy)
        if encoding is None and not _is_unicode(path):
            encoding = legacy
    lines = _all_lines(path, encoding)
    undecoded = _undecoded(lines)
    if not undecoded:
        return Text(lines, {})
    if encoding is None and not is_mostly_undecoded(lines, len(undecoded)):
        cause = "a byte is not valid UTF-8, as the rest of the file is: type that character again"
    else:
        cause = encoding_advice(path, encoding, [lines[number - 1] for number in undecoded])
        if len(undecoded) > 1 and encoding is None:  # The lines that decoded may have by chance.
            raise UserError(f"{path}:{undecoded[0]}: {cause}.")
    return Text(lines, dict.fromkeys(undecoded, cause))


def read_lines(path: Path, encoding: str | None = None, legacy: str | None = None) -> list[str]:
    """Reads as `read_text` does, but refuses a file with any line that did not decode."""
    lines, bad_lines = read_text(path, encoding, legacy)
    for number, cause in bad_lines.items():
        raise UserError(f"{path}:{number}: {cause}.")
    return lines


def line_blocks(path: Path, text: IO[str]) -> Iterator[list[str]]:
    """Yields the lines, many at a time, and refuses a file that is past a limit."""
    rest, count, size = "", 0, 0
    limit = _MAX_JSON_LINE if ".json" in map(str.lower, path.suffixes) else MAX_LINE
    while block := text.read(max(MAX_LINE, len(rest) // 2)):
        lines = (rest + block).split("\n")
        if len(lines[0]) > limit:
            raise UserError(f"{path}:{count + 1}: the line has over {limit:,} characters.")
        rest = lines.pop()
        count, size = count + len(lines), size + len(block)
        is_large = size > ANY_EXPANSION_UP_TO and path.is_file()
        if is_large and size > MAX_EXPANSION * os.lseek(text.fileno(), 0, os.SEEK_CUR):
            raise UserError(
                f"{path}: it unpacks to over {MAX_EXPANSION} times its size. If it is real data, "
                "unpack it first."
            )
        yield lines
    if rest:
        yield [rest]


def has_undecoded_bytes(line: str) -> bool:
    return (not line.isascii() or "\x1b" in line) and bool(_UNDECODED.search(line))


def is_mostly_undecoded(lines: list[str], count: int) -> bool:
    """Tells whether `count` bad lines show another encoding, and not just damage."""
    return 2 * count > sum(not line.isascii() for line in lines)


def _all_lines(path: Path, encoding: str | None) -> list[str]:
    with open_text(path, encoding) as text:
        return [line for block in line_blocks(path, text) for line in block]


def _undecoded(lines: list[str]) -> list[int]:
    return [number for number, line in enumerate(lines, start=1) if has_undecoded_bytes(line)]


def _is_unicode(path: Path) -> bool:
    if not path.is_file():  # A pipe cannot be read twice.
        return False
    lines = _all_lines(path, None)
    return not is_mostly_undecoded(lines, len(_undecoded(lines)))


def encoding_advice(
    path: Path, encoding: str | None, lines: list[str], *, has_option: bool = True
) -> str:
    """Says what to do about `lines` of a file that did not decode."""
    import chardet  # Slow to import.

    if encoding is not None:
        return f"the line is not valid {encoding}: check the encoding"
    sample = "\n".join(lines).encode(errors="surrogateescape")[:_SAMPLE_BYTES]
    likely = (chardet.detect(sample)["encoding"] or "NAME").lower()
    option = f', or give --encoding {likely} (in a reader, "encoding")' if has_option else ""
    return (
        f"the line is not valid UTF-8. If its encoding is {likely}, as it seems, write the path "
        f"as {path}@{likely}{option}"
    )
