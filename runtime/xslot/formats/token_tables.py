"""Tables with one token a row. A column of sentence numbers, or empty rows, part the utterances."""

from collections.abc import Callable, Iterator

from xslot.errors import UserError
from xslot.formats.data_file import DataFile
from xslot.formats.table_headers import Header, by_role
from xslot.text.spans import parse_tags
from xslot.text.utterance import Utterance

Rows = list[tuple[int, list[str]]]  # Each row's line and cells
_NAMES = {
    "text": ("word words token", "text tokens"),
    "sentence": ("sentence sentenceid sentenceidx sentid sent utteranceid utterance", "docid id"),
}


def layout(header: Header, rows: Rows, tag_column: int | None) -> dict[str, int]:
    """Gives the columns of tokens and of sentences if each row is one token, or else nothing."""
    columns = {role: places[0] for role, places in header.columns(_NAMES).items()}
    if tag_column is None or "text" not in columns or len(rows) < 2:
        return {}
    if any(len(cells[tag_column].split()) > 1 for _, cells in rows if tag_column < len(cells)):
        return {}
    if "sentence" in columns:
        place = columns["sentence"]
        numbers = ["".join(cells[place : place + 1]) for _, cells in rows]
        if len(set(numbers)) == len(numbers) and all(numbers):  # It counts rows, not sentences.
            del columns["sentence"]
    return columns


def parse(
    file: DataFile,
    header: Header,
    rows: Rows,
    roles: dict[str, int],
    new_row: Callable[[DataFile, dict[str, str]], tuple[str | None, str | None]],
) -> None:
    sentences = list(_sentences(rows, roles.get("sentence")))
    if len(sentences) == 1 and "sentence" not in roles:
        raise UserError(
            f"{file.path}:{header.line}: the table has one token a row, but nothing shows where an "
            "utterance ends. Add a column named sentence, or an empty row after each utterance."
        )
    for sentence in sentences:
        with file.row(sentence[0][0]):
            tokens = []
            for number, cells in sentence:
                file.move_to(number)
                tokens.append(by_role(cells, header, roles))
                parse_tags((tokens[-1]["tags"].strip(),), 1)
            file.move_to(sentence[0][0])
            intent, language = new_row(file, tokens[0])
            words, tags = ([each[role].strip() for each in tokens] for role in ("text", "tags"))
            file.add(Utterance.from_tokens(words, tags, intent=intent, language=language))


def _sentences(rows: Rows, column: int | None) -> Iterator[Rows]:
    sentence: Rows = []
    name = ""
    for number, cells in rows:
        if column is None:
            starts = bool(sentence) and number > sentence[-1][0] + 1
        else:  # Some tables name a sentence on its first row alone.
            own = "".join(cells[column : column + 1]).strip() or name
            starts, name = bool(sentence) and own != name, own
        if starts:
            yield sentence
            sentence = []
        sentence.append((number, cells))
    yield sentence
