"""One JSON object a line: tokens and tags, or text and character spans."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xslot_plugin.data.errors import RowError
from xslot_plugin.data.formats.data_file import DataFile
from xslot_plugin.data.records import (
    fields_of,
    parse_json,
    string_field,
    strings_field,
    unlabelled_utterance,
)
from xslot_plugin.data.spans import Span, parse_tags
from xslot_plugin.data.store import written_whole
from xslot_plugin.data.utterance import Utterance


def matches(file: DataFile) -> bool:
    return any(line.lstrip().startswith("{") for line in file.head[:2])


def parse(file: DataFile) -> None:
    for number, line in file.filled_lines():
        with file.row(number):
            fields = fields_of(parse_json(line))
            utterance = unlabelled_utterance(fields)
            utterance.intent = string_field(fields, "intent")
            if (tags := strings_field(fields, "tags")) is not None:
                utterance.tags = parse_tags(tuple(tags))
            file.add(utterance)


def write(path: Path, utterances: Iterable[Utterance]) -> None:
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(
            json.dumps(each.to_json(), ensure_ascii=False) + "\n" for each in utterances
        )
