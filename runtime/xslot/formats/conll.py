"""One token a line, with a blank line between utterances: Schuster, xSID and plain CoNLL."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from xslot.errors import RowError
from xslot.formats.cells import split_words
from xslot.formats.data_file import DataFile
from xslot.text.languages import normalize_language
from xslot.text.spans import OUTSIDE, is_tag, parse_tags
from xslot.text.utterance import Utterance

_COMMENT = re.compile(r"#\s*([\w-]+)\s*[:=] ?(.*)")
_KEYS = ("text", "intent", "language", "slots")
_NO_LABEL = "_"
_CHUNK_TAGS = {"B-NP", "I-NP", "B-VP", "B-NC", "I-NC"}
_LONG_UTTERANCE = 50  # Tokens. If it is a file's only one, blank lines may be missing.
_Block = list[tuple[int, str]]


class _Layout(NamedTuple):
    """What holds for every line of a file."""

    width: int
    token: int  # This and the next two are columns.
    tag: int
    intent: int | None
    has_tags: bool
    ends_in_intent: bool  # An utterance's last line is its intent alone.

    def is_comment(self, line: str) -> bool:
        if not line.startswith("#"):
            return False
        columns, named = _columns(line), _COMMENT.fullmatch(line)
        is_token = len(columns) == self.width and _is_label(columns[self.tag])
        is_named = bool(named and named[1].lower() in _KEYS and line[1] == " ")
        return not is_token or self.token > 0 or " " in columns[0] or is_named


def matches(file: DataFile) -> bool:
    body = [line for line in file.head if not line.startswith("#") or is_token_line(line)]
    ends = sum(len(_columns(line)) == 1 for line in body)  # These may be intents.
    tokens = sum(map(is_token_line, body))
    return tokens > 0 and tokens >= ends - 1 and 2 * tokens >= len(body) - ends


def parse(file: DataFile) -> None:
    layout = _layout(file)
    for position, block in enumerate(_blocks(file, layout)):
        with file.row(block[0][0]):
            if position == 0 and _is_title(block):
                file.note("ignored a title")
            else:
                _parse_block(file, block, layout)
    if len(file.utterances) == 1 and len(file.utterances[0].tokens) > _LONG_UTTERANCE:
        file.note("warning: the whole file is one utterance. Put a blank line after each")


def is_token_line(line: str) -> bool:
    return any(map(_is_label, _columns(line)[1:]))


def _is_label(column: str) -> bool:
    return column == _NO_LABEL or (is_tag(column) and " " not in column)


def _columns(line: str) -> list[str]:
    if "\t" in line:
        return [column.strip(" ") for column in line.rstrip("\t ").split("\t")]
    return split_words(line)


def _layout(file: DataFile) -> _Layout:
    blocks: list[list[list[str]]] = [[]]
    for line in file.lines:
        if not line.strip():
            blocks.append([])
        elif not line.startswith(("#", "-DOCSTART-")):
            blocks[-1].append(_columns(line))
    if not any(len(row) > 1 for block in blocks for row in block):  # Every token starts with "#".
        blocks = [[_columns(line) for line in file.head if is_token_line(line)]]
    blocks = [block for block in blocks if any(len(row) > 1 for row in block)]
    ((width, _),) = Counter(len(r) for block in blocks for r in block if len(r) > 1).most_common(1)
    ends_in_intent = 2 * sum(map(_is_intent_line, (block[-1] for block in blocks))) > len(blocks)
    blocks = [[row for row in block if len(row) == width] for block in blocks]
    columns = [Counter(row[n] for block in blocks for row in block) for n in range(width)]
    counting = sum(_counts_up([row[0] for row in block]) * len(block) for block in blocks)
    token = int(width > 2 and 2 * counting > columns[0].total())
    tagged = [
        place
        for place, values in enumerate(columns)
        if place > token and 2 * sum(n for v, n in values.items() if _is_label(v)) >= values.total()
    ]
    tag = min(tagged, key=lambda place: _tag_rank(columns[place]), default=width - 1)
    varying = sum(len({row[2] for row in block}) > 1 for block in blocks) if width == 4 else 0
    has_intents = token and width == 4 and 2 not in tagged and 10 * varying <= len(blocks)
    has_tags = columns[tag].keys() != {_NO_LABEL} or any(
        line.startswith("#") and is_tag(_columns(line)[-1]) for line in file.lines
    )
    return _Layout(width, token, tag, 2 if has_intents else None, has_tags, ends_in_intent)


def _tag_rank(values: Counter[str]) -> int:
    """Of several tag columns, the first with slots is read. Syntactic chunks come after that."""
    if values.keys() == {_NO_LABEL}:
        return 2
    return int(not _CHUNK_TAGS.isdisjoint(values))


def _counts_up(column: list[str]) -> bool:
    starts_low = column[:1] in (["0"], ["1"])
    return starts_low and all(each.replace("-", "").isdecimal() for each in column)


def _is_intent_line(columns: list[str]) -> bool:
    return len(columns) == 1 or columns[0] == "<=>"


def _is_title(block: _Block) -> bool:
    return len(block) == 1 and not is_token_line(block[0][1]) and "\t" not in block[0][1].strip()


def _blocks(file: DataFile, layout: _Layout) -> Iterator[_Block]:
    block: _Block = []
    has_body = False
    for number, line in enumerate(file.lines, start=1):
        if line.startswith("-DOCSTART-"):
            file.notes["ignored a document marker"].append(number)
            line = ""
        # Comments open an utterance, so they also end one whose blank line is missing.
        is_comment = bool(_COMMENT.fullmatch(line)) and layout.is_comment(line)
        if has_body and (is_comment or not line.strip()):
            yield block
            block, has_body = [], False
        if line.strip():
            block.append((number, line))
            has_body |= not is_comment
    if block:
        yield block


def _parse_block(file: DataFile, block: _Block, layout: _Layout) -> None:
    comments: dict[str, str] = {}
    rows = []
    for number, line in block:
        file.move_to(number)
        columns = _columns(line)
        if layout.is_comment(line):
            _read_comment(file, line, comments)
        elif layout.ends_in_intent and number == block[-1][0] and _is_intent_line(columns):
            comments["intent"] = columns[-1]
        elif len(columns) != layout.width:
            raise RowError(f"expected {layout.width} columns, found {len(columns)}")
        else:
            if columns[layout.tag] == _NO_LABEL:
                columns[layout.tag] = OUTSIDE
            parse_tags((columns[layout.tag],), 1)
            rows.append(columns)
    file.move_to(block[0][0])
    if not rows and not comments:
        return
    intent = comments.get("intent") or (rows[0][layout.intent] if rows and layout.intent else "")
    if layout.width > 2 + layout.token + bool(layout.intent):
        file.note(f"took the tags from column {layout.tag + 1}, and ignored other columns")
    tokens = [row[layout.token] for row in rows]
    if not all(tokens):
        file.note("a token is empty")
    utterance = Utterance.from_tokens(
        tokens,
        [row[layout.tag] for row in rows] if layout.has_tags else None,
        text=comments.get("text"),
        intent=intent or None,
        language=normalize_language(comments.get("language")),
    )
    file.add(utterance)


def _read_comment(file: DataFile, line: str, comments: dict[str, str]) -> None:
    if not (comment := _COMMENT.fullmatch(line)):
        file.note("ignored a comment")
        return
    key = comment[1].lower()
    if key in comments and key in ("text", "intent"):
        raise RowError(f"a second '# {key}' comment: the utterance above has no tokens")
    comments[key] = comment[2].strip()
    if key not in _KEYS:
        file.ignore_field("comment", f"# {key}", is_filled=bool(comments[key]))
