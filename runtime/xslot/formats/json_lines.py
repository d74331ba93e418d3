"""Rows as JSON objects: one a line, or in a list."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from xslot.files.atomic import atomic_write
from xslot.formats.data_file import DataFile
from xslot.formats.json_document import read_each
from xslot.formats.json_rows import add_row, is_row
from xslot.formats.paths import SPLITS
from xslot.formats.records import fields_of, parse_json
from xslot.text.utterance import Utterance


def matches(file: DataFile) -> bool:
    if file.document is not None:
        return len(file.head) == 1 and is_row(file.document)
    return any(line.lstrip().startswith("{") for line in file.head[:2])


def parse(file: DataFile) -> None:
    for number, line in file.filled_lines():
        with file.row(number):
            add_row(file, fields_of(parse_json(line)))


def matches_list(file: DataFile) -> bool:
    return bool(_lists(file.document))


def parse_list(file: DataFile) -> None:
    for name, rows in _lists(file.document).items():
        read_each(file, rows, partial(add_row, file, split=SPLITS.get(name.lower())))


def write(path: Path, utterances: Iterable[Utterance]) -> None:
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{dumps(utterance)}\n" for utterance in utterances)


def dumps(utterance: Utterance) -> str:
    return json.dumps(utterance.to_json(), ensure_ascii=False)


def _lists(document: Any) -> dict[str, list[Any]]:
    """Finds the rows: the document itself, its one list of them, or a list for each split."""
    if is_row(document):
        return {"": [document]}
    named = document if isinstance(document, dict) else {"": document}
    lists = {
        name: rows
        for name, rows in named.items()
        if isinstance(rows, list) and any(map(is_row, rows))
    }
    return lists if len(lists) == 1 or all(name.lower() in SPLITS for name in lists) else {}
