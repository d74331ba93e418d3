"""Reads requests, and writes results, as JSON lines: one line out for each line in."""

import json
import re
from collections.abc import Iterator
from typing import IO

from xslot.errors import RowError
from xslot.files.text import MAX_LINE, encoding_advice, has_undecoded_bytes
from xslot.formats.paths import DataPath
from xslot.formats.records import parse_json
from xslot.inference.prediction import Json

_CHUNK_CHARACTERS = 1 << 21
_UNICODE_LINE_ENDS = re.compile("[\x85\u2028\u2029]")  # Some readers would split a line at these.
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def dump_line(result: Json) -> str:
    return _UNICODE_LINE_ENDS.sub(lambda found: f"\\u{ord(found[0]):04x}", _to_json(result)) + "\n"


def _lines(text: IO[str]) -> Iterator[str | None]:
    """Yields each line, or None for one too long to hold."""
    while line := text.readline(MAX_LINE):
        too_long = False
        while len(line) == MAX_LINE and not line.endswith("\n"):
            line, too_long = text.readline(MAX_LINE), True
        yield None if too_long else line


def line_chunks(text: IO[str], size: int) -> Iterator[list[str | None]]:
    """Yields up to `size` lines at a time, and fewer if they are long."""
    chunk, characters = [], 0
    for line in _lines(text):
        chunk.append(line)
        characters += len(line or "")
        if len(chunk) == size or characters > _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def parse_request(line: str | None, source: DataPath) -> object:
    """Gives the parsed line, or the error to report in its place."""
    if line is None:
        return RowError(f"the line has over {MAX_LINE:,} characters")
    if has_undecoded_bytes(line):
        return RowError(encoding_advice(source.path, source.encoding, [line], has_option=False))
    try:
        request = parse_json(line) if line.strip() else {"text": ""}
    except RowError as error:
        return error
    return with_language(request, source.language)


def with_language(request: object, language: str | None) -> object:
    """Gives the language to a request that names none."""
    if language is not None and isinstance(request, dict) and not request.get("language"):
        request["language"] = language
    return request
