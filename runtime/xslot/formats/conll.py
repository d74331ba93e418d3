"""One token a line, with a blank line between utterances: Schuster, xSID and plain CoNLL."""

import re
from collections import Counter
from collections.abc import Iterator

from xslot.errors import RowError
from xslot.formats.cells import split_words
from xslot.formats.data_file import DataFile
from xslot.text.languages import normalize_language
from xslot.text.spans import parse_tags
from xslot.text.utterance import Utterance

_TOKEN_LINE = re.compile(r"(?i)\S.*[\t ](O|NoLabel|[BIELSU]-\S+)\s*")
_COMMENT = re.compile(r"#\s*([\w-]+)\s*[:=] ?(.*)")
_Block = list[tuple[int, str]]


def matches(file: DataFile) -> bool:
    head = file.head
    body = [line for line in head if not line.startswith("#")]
    return 2 * sum(bool(_TOKEN_LINE.fullmatch(line)) for line in body) >= max(len(body), 1)


def parse(file: DataFile) -> None:
    widths = Counter(len(_columns(line)) for line in file.head if is_token_line(line))
    width = max(widths, key=widths.__getitem__, default=2)
    for position, block in enumerate(_blocks(file)):
        with file.row(block[0][0]):
            first = block[0][1]
            if first.startswith("-DOCSTART-"):
                file.note("ignored a document marker")
            elif position == 0 and _is_title(block):
                file.note("ignored a title")
            else:
                _parse_block(file, block, width)


def _columns(line: str) -> list[str]:
    if "\t" in line:
        return [column.strip(" ") for column in line.rstrip("\t ").split("\t")]
    return split_words(line)


def is_token_line(line: str) -> bool:
    return not _COMMENT.fullmatch(line) and bool(_TOKEN_LINE.fullmatch(line))


def _is_title(block: _Block) -> bool:
    return len(block) == 1 and not is_token_line(block[0][1]) and "\t" not in block[0][1].strip()


def _blocks(file: DataFile) -> Iterator[_Block]:
    block: _Block = []
    has_body = False
    for number, line in enumerate(file.lines, start=1):
        # Comments open an utterance, so they also end one whose blank line is missing.
        is_comment = bool(_COMMENT.fullmatch(line))
        if has_body and (is_comment or not line.strip()):
            yield block
            block, has_body = [], False
        if line.strip():
            block.append((number, line))
            has_body |= not is_comment
    if block:
        yield block


def _parse_block(file: DataFile, block: _Block, width: int) -> None:
    comments: dict[str, str] = {}
    rows = []
    for number, line in block:
        file.move_to(number)
        columns = _columns(line)
        if comment := _COMMENT.fullmatch(line):
            key = comment[1].lower()
            if key in comments and key in ("text", "intent"):
                raise RowError(f"a second '# {key}' comment: the utterance above has no tokens")
            comments[key] = comment[2].strip()
            if key not in ("text", "intent", "language", "slots"):
                file.note(f"ignored the comment '# {key}'")
        elif line.startswith("#") and not (len(columns) == width and is_token_line(line)):
            file.note("ignored a comment")
        elif len(columns) != width:
            raise RowError(f"expected {width} columns, found {len(columns)}")
        else:
            parse_tags((columns[-1],), 1)
            rows.append(columns)
    file.move_to(block[0][0])
    if not rows and not comments:
        return
    # Numbered lines are index, token, intent, tag. Otherwise the token comes first.
    numbered = width > 2 and all(row[0].isdecimal() for row in rows)
    numbered = numbered and all(row[0] in ("0", "1") for row in rows[:1])
    intent = comments.get("intent") or (rows[0][2] if rows and numbered and width == 4 else "")
    if width > (4 if numbered else 2):
        file.note("ignored the columns between token and tag")
    tokens = [row[numbered] for row in rows]
    if not all(tokens):
        file.note("a token is empty")
    utterance = Utterance.from_tokens(
        tokens,
        [row[-1] for row in rows],
        text=comments.get("text"),
        intent=intent or None,
        language=normalize_language(comments.get("language")),
    )
    file.add(utterance)
