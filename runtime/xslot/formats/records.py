"""Utterances as JSON objects, in prediction input and in data files alike."""

import json
import math
import re
from itertools import accumulate
from typing import Any

from xslot.errors import RowError
from xslot.text.languages import normalize_language
from xslot.text.utterance import Utterance

MAX_DEPTH = 100
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[][{}]')
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


def _finite(written: str) -> float:
    """Reads a number that can be written back as JSON, as an `id` is."""
    if not math.isfinite(number := float(written)):
        raise RowError(f"{written} is not a number that JSON can hold")
    return number


_DECODER = json.JSONDecoder(parse_constant=_finite, parse_float=_finite)


def parse_json(line: str) -> Any:
    if is_too_deep(line):
        raise RowError(f"the line is nested over {MAX_DEPTH} deep")
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise RowError(f"the line is not valid JSON: {error.msg} at column {error.colno}") from None
    except ValueError as error:
        raise RowError(f"the line is not valid JSON: {error}") from None


def is_too_deep(text: str) -> bool:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    steps = (_NESTING.get(found[0], 0) for found in _STRING_OR_BRACKET.finditer(text))
    return any(depth > MAX_DEPTH for depth in accumulate(steps))


def fields_of(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise RowError('expected a JSON object, such as {"text": "…"}')
    fields = {key.strip().lower(): value for key, value in record.items()}
    if len(fields) < len(record):
        raise RowError("two keys differ only in letter case or spaces")
    return fields


def string_field(fields: dict[str, Any], *names: str) -> str | None:
    """Gives the first of `names` that is there and not null."""
    for name in names:
        if (value := fields.get(name)) is not None:
            if not isinstance(value, str):
                raise RowError(f'"{name}" must be a string')
            return value
    return None


def role_field(fields: dict[str, Any]) -> str | None:
    return (string_field(fields, "role") or "").strip() or None


def strings_field(fields: dict[str, Any], name: str) -> list[str] | None:
    value = fields.get(name)
    if value is None or (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        return value
    raise RowError(f'"{name}" must be a list of strings')


def required_string(fields: dict[str, Any], *names: str) -> str:
    if not (value := string_field(fields, *names) or "").strip():
        raise RowError(f'expected "{names[0]}"')
    return value


def list_field(fields: dict[str, Any], name: str) -> list[Any]:
    """Gives a list, which is empty if the key is absent or null."""
    if not isinstance(value := fields.get(name) or [], list):
        raise RowError(f'"{name}" must be a list')
    return value


def unlabelled_utterance(fields: dict[str, Any]) -> Utterance:
    text = string_field(fields, "text", "sentence")
    tokens = strings_field(fields, "tokens")
    language = normalize_language(string_field(fields, "language"))
    if text is not None and not tokens:
        return Utterance.from_text(text, language)
    if tokens is None:
        raise RowError('expected "text" or "tokens"')
    utterance = Utterance.from_tokens(tokens, text=text, language=language)
    if text is not None and utterance.text != text:
        raise RowError('the "tokens" are not found, in order, in the "text"')
    return utterance
