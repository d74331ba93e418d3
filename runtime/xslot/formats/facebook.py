"""Schuster's and MTOP's headerless TSV: slots as character spans, and tokens in a JSON cell."""

import json
import re
from bisect import bisect_left
from typing import NamedTuple

from xslot.errors import RowError
from xslot.formats.cells import DELIMITERS, split_cells
from xslot.formats.data_file import DataFile
from xslot.text.languages import primary_language
from xslot.text.spans import OUTSIDE, Slot, checked_slots
from xslot.text.utterance import Utterance

_SLOT = re.compile(r"(-?\d{1,9}):(\d{1,9}):(.+)")  # One Spanish slot starts at -2.


class Layout(NamedTuple):
    columns: tuple[str, ...]
    tokens_key: str

    def matches(self, file: DataFile) -> bool:
        return self._delimiter(file) is not None

    def parse(self, file: DataFile) -> None:
        delimiter = self._delimiter(file) or "\t"
        for number, line in file.filled_lines():
            with file.row(number):
                cells = _cells(line, delimiter)
                if len(cells) == 1 and not file.utterances and "{" not in line:
                    file.note("ignored a title")
                elif len(cells) != len(self.columns):
                    raise RowError(f"expected {len(self.columns)} columns, found {len(cells)}")
                else:
                    _parse_row(file, dict(zip(self.columns, cells, strict=True)))

    def _delimiter(self, file: DataFile) -> str | None:
        cell = re.compile(rf'([{DELIMITERS}]) *"?\{{\s*"+{self.tokens_key}"')
        return next((found[1] for line in file.head if (found := cell.search(line))), None)


SCHUSTER = Layout(("intent", "slots", "text", "locale", "tokens"), "tokenizations")
MTOP = Layout(("id", "intent", "slots", "text", "domain", "locale", "tree", "tokens"), "tokens")


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.rstrip(f" {delimiter}")
    # The originals quote nothing. A spreadsheet that saves them again quotes the JSON.
    return split_cells([line], delimiter)[0] if line.endswith('"') else line.split(delimiter)


def _parse_row(file: DataFile, row: dict[str, str]) -> None:
    try:
        parsed = json.loads(row["tokens"])
        tokens = parsed.get("tokenizations", [parsed])[0]["tokens"]
        valid = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
    except ValueError, LookupError, AttributeError, TypeError, RecursionError:
        valid = False
    if not valid:
        raise RowError("the last column is not JSON with a list of tokens")
    slots = []
    for written in filter(None, map(str.strip, row["slots"].split(","))):
        if not (slot := _SLOT.fullmatch(written)):
            raise RowError(f"{written!r} is not a slot: expected start:end:label")
        slots.append(Slot(slot[3], int(slot[1]), int(slot[2])))
    # `tokenSpans` is not used: in some Spanish rows it indexes another normal form of the text.
    utterance = Utterance.from_tokens(
        tokens,
        text=row["text"],
        intent=row["intent"].strip() or None,
        language=primary_language(row["locale"]),
    )
    if utterance.text != row["text"]:
        raise RowError("its tokens are not found in its text")
    if "tree" in row:
        file.note("ignored the id, domain and nested parse")
    file.add(utterance.with_tags(_tags(file, utterance, slots)))


def _tags(file: DataFile, utterance: Utterance, slots: list[Slot]) -> list[str]:
    """Tags the tokens as the published gold standard does, by which these data sets are scored.

    A token belongs to the slot that covers its first character. One that straddles two slots of
    one type joins them.
    """
    text, offsets = utterance.text, utterance.offsets
    checked_slots(text, slots)
    starts = [start for start, _ in offsets]
    tags = [OUTSIDE] * len(offsets)
    for label, start, end, _ in sorted(slots, key=lambda slot: slot[1:3]):
        first, stop = bisect_left(starts, start), bisect_left(starts, end)
        if first == stop:
            file.note("a slot holds no token's first character, and is left out")
            continue
        if text[starts[first] : offsets[stop - 1][1]] != text[max(start, 0) : end].strip():
            file.note("a slot starts or ends inside a token, and is moved to its end")
        tags[first:stop] = [f"I-{label}"] * (stop - first)
        # The gold has I- where a slot starts before its first token. The span is the same.
        follows_its_like = first and tags[first - 1][2:] == label and offsets[first - 1][1] <= start
        if starts[first] == start or follows_its_like:
            tags[first] = f"B-{label}"
    return tags
