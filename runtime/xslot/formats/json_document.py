"""Reads a file that is JSON as a whole, and keeps the line of each object for messages."""

import json
import json.scanner
import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import Any

from xslot.errors import RowError, UserError
from xslot.formats.data_file import DataFile
from xslot.formats.records import MAX_DEPTH, fields_of, is_too_deep, list_field, parse_json

Fields = dict[str, Any]
_LIST_START = re.compile(r'\s*\[\s*([{\["\]]|$)')
_SPACE = re.compile(r"\s*")


class _Object(dict[str, Any]):
    __slots__ = ("line",)
    line: int


def is_document(file: DataFile) -> bool:
    """Tells JSON that is a list, is indented or is one object from JSON lines."""
    first, *others = (line.strip() for line in file.head[:2])
    if not first.startswith("{"):
        return bool(_LIST_START.match(first))
    if others:
        return not first.endswith("}") and not others[0].startswith("{")
    with suppress(RowError):
        return parse_json(first) is not None and not file.undecoded
    return False


def load(file: DataFile) -> Any:
    """Parses the file. Several values, one after another, give a list."""
    file.require_text()
    source = "\n".join(file.lines)
    if is_too_deep(source):
        raise UserError(f"{file.path}: its JSON is nested over {MAX_DEPTH} deep.")
    decoder = _locating_decoder(list(accumulate((len(line) + 1 for line in file.lines), initial=0)))
    values, position = [], len(source) - len(source.lstrip())
    try:
        while position < len(source):
            value, position = decoder.raw_decode(source, position)
            values.append(value)
            position = _SPACE.match(source, position).end()  # type: ignore[union-attr]
    except json.JSONDecodeError as error:
        raise UserError(
            f"{file.path}:{error.lineno}: not valid JSON: {error.msg} at column {error.colno}."
        ) from None
    except ValueError as error:
        raise UserError(f"{file.path}: not valid JSON: {error}.") from None
    return values[0] if len(values) == 1 else values


def has_key(file: DataFile, *names: str) -> bool:
    return isinstance(file.document, dict) and any(name in file.document for name in names)


def read_each(file: DataFile, items: list[Any], read: Callable[[Fields], object]) -> None:
    """Reads each object as a row, with its keys in lower case."""
    for item in items:
        text = item.get("text") if isinstance(item, dict) else None
        with file.row(getattr(item, "line", 1), text if isinstance(text, str) else None):
            read(fields_of(item))


def read_section(
    file: DataFile, fields: Fields, name: str, read: Callable[[Fields], object]
) -> None:
    read_each(file, list_field(fields, name), read)


def _locating_decoder(line_starts: list[int]) -> json.JSONDecoder:
    decoder: Any = json.JSONDecoder()
    parse_object = decoder.parse_object

    def located(place: tuple[str, int], *arguments: Any) -> tuple[_Object, int]:
        pairs, end = parse_object(place, *arguments)
        found = _Object(pairs)
        found.line = bisect_right(line_starts, place[1] - 1)
        return found, end

    decoder.parse_object = located
    # The C scanner takes no hook.
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder
