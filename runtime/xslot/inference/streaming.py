"""Streams predictions from a file of JSON lines: one line out for each line in."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from xslot.errors import UserError
from xslot.files.text import decode, open_text
from xslot.formats.paths import DataPath
from xslot.inference.json_lines import dump_line, line_chunks
from xslot.inference.prediction import Json

logger = logging.getLogger(__name__)

CHUNK_LINES = 4096  # Lines from a file are sorted by length in chunks, whatever the batch size.


def read_chunks(source: DataPath, batch_size: int, stack: ExitStack) -> Iterator[list[str | None]]:
    """Opens a file, or standard input for `-`, and gives its lines in chunks."""
    if str(source.path) == "-":
        text = decode(cast(BufferedReader, sys.stdin.buffer), source.encoding)
    else:
        text = stack.enter_context(open_text(source.path, source.encoding))
    # Whoever writes to a pipe may be waiting for the answer.
    return line_chunks(text, max(batch_size, CHUNK_LINES if source.path.is_file() else 1))


def open_output(path: str | Path, stack: ExitStack) -> IO[bytes]:
    try:
        return stack.enter_context(Path(path).open("wb"))
    except OSError as error:
        raise UserError(f"{path}: could not be written ({error.strerror}).") from error


def write_results(
    chunks: Iterable[list[Json]],
    input_name: str,
    outputs: list[IO[bytes]],
    dump: Callable[[Json], str] = dump_line,
) -> None:
    """Writes UTF-8, whatever the locale, and warns of each line that could not be used."""
    number = 0
    for chunk in chunks:
        for number, result in enumerate(chunk, start=number + 1):  # noqa: B020
            if "error" in result:
                logger.warning("%s:%d: %s.", input_name, number, result["error"])
        # A lone surrogate, as in a copied id, is written as its JSON escape.
        encoded = "".join(map(dump, chunk)).encode(errors="backslashreplace")
        sys.stdout.flush()
        for output in outputs:
            output.write(encoded)
            output.flush()
