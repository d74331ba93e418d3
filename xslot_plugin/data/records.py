"""Utterances as JSON objects, in prediction input and in data files alike."""

import json
from typing import Any

from xslot_plugin.data.errors import RowError
from xslot_plugin.data.languages import normalize_language
from xslot_plugin.data.utterance import Utterance


def parse_json(line: str) -> Any:
    def refuse(constant: str) -> None:
        raise RowError(f"{constant} is not valid JSON")

    try:
        return json.loads(line, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise RowError(f"the line is not valid JSON: {error}") from None


def fields_of(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise RowError('expected a JSON object, such as {"text": "…"}')
    fields = {key.strip().lower(): value for key, value in record.items()}
    if len(fields) < len(record):
        raise RowError("two keys differ only in letter case or spaces")
    return fields


def string_field(fields: dict[str, Any], *names: str) -> str | None:
    """The first of `names` that is there and not null."""
    for name in names:
        if (value := fields.get(name)) is not None:
            if not isinstance(value, str):
                raise RowError(f'"{name}" must be a string')
            return value
    return None


def strings_field(fields: dict[str, Any], name: str) -> list[str] | None:
    value = fields.get(name)
    if value is None or (isinstance(value, list) and all(isinstance(each, str) for each in value)):
        return value
    raise RowError(f'"{name}" must be a list of strings')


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
