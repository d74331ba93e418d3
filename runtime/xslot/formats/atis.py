"""ATIS as three files in a folder, or as `BOS … EOS` lines."""

from pathlib import Path

from xslot.errors import RowError, UserError
from xslot.files.text import read_lines
from xslot.formats.cells import split_words
from xslot.formats.data_file import DataFile
from xslot.text.utterance import Utterance

FILES = WORDS_FILE, TAGS_FILE, INTENTS_FILE = "seq.in", "seq.out", "label"


def matches_folder(file: DataFile) -> bool:
    return file.path.name == WORDS_FILE


def parse_folder(file: DataFile) -> None:
    size = len(_trimmed(file.lines))
    tags = _parallel_lines(file, file.path.with_name(TAGS_FILE), size)
    intents = _parallel_lines(file, file.path.with_name(INTENTS_FILE), size)
    if tags is None and intents is None:
        raise UserError(f"{file.path}: neither {TAGS_FILE} nor {INTENTS_FILE} lies beside it.")
    for index in range(size):
        tokens = split_words(file.lines[index])
        row_tags = None if tags is None else split_words(tags[index])
        intent = None if intents is None else intents[index].strip()
        with file.row(index + 1):
            if tokens and intent == "":
                raise RowError(f"this line of {INTENTS_FILE} is empty")
            if tokens or row_tags or intent:
                try:
                    file.add(Utterance.from_tokens(tokens, row_tags, intent=intent))
                except RowError as error:
                    raise RowError(f"{error} (see the same line of {TAGS_FILE})") from None


def _trimmed(lines: list[str]) -> list[str]:
    filled = (number for number in range(len(lines), 0, -1) if lines[number - 1].strip())
    return lines[: next(filled, 0)]


def _parallel_lines(file: DataFile, path: Path, size: int) -> list[str] | None:
    if not path.exists():
        return None
    lines = _trimmed(read_lines(path, *file.encodings))
    if len(lines) != size:
        raise UserError(
            f"{path}:{min(len(lines), size) + 1}: it has {len(lines)} lines but {file.path} has "
            f"{size}. The files must match line for line."
        )
    return lines


def matches_lines(file: DataFile) -> bool:
    return any(line.lstrip().startswith("BOS ") and " EOS" in line for line in file.head)


def parse_lines(file: DataFile) -> None:
    for number, line in file.filled_lines():
        with file.row(number):
            fields = split_words(line)
            if fields[0] == "BOS" and "EOS" in fields:
                _parse_line(file, fields)
            elif file.utterances or "\t" in line.strip() or {"BOS", "EOS"} & set(fields):
                raise RowError("expected BOS, the words, EOS, a tab and the tags")
            else:
                file.note("ignored a title")


def _parse_line(file: DataFile, fields: list[str]) -> None:
    end = len(fields) - fields[::-1].index("EOS")
    words, tags = fields[:end], fields[end:]
    if len(words) != len(tags):
        raise RowError(f"{len(words)} tokens but {len(tags)} tags, counting BOS and EOS")
    intent = None if tags[-1] == "O" else tags[-1]
    file.add(Utterance.from_tokens(words[1:-1], tags[1:-1], intent=intent))
