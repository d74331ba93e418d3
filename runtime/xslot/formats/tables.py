"""CSV and TSV with a header: MultiATIS++, annotation tools' and users' own spreadsheets."""

import re
from collections.abc import Collection
from itertools import takewhile

from xslot.errors import RowError
from xslot.formats import token_tables
from xslot.formats.cells import cell_rows, split_words, unguarded
from xslot.formats.data_file import DataFile
from xslot.formats.markup import marked_labels, parse_marks
from xslot.formats.records import parse_json
from xslot.formats.spans import placed, read_marks
from xslot.formats.table_headers import by_role, find_header
from xslot.formats.token_tables import Rows
from xslot.text.languages import LANGUAGE_CODE, normalize_language
from xslot.text.spans import OUTSIDE, is_tag
from xslot.text.utterance import Utterance

_NAMES = {
    "text": (
        "text utterance sentence example query tokens",
        "utterancetext utterances phrase trainingphrase trainingphrases examples word words token",
        "question message input userinput request content",
    ),
    "tags": ("tags slotlabels slottags slots",),
    "intent": (
        "intent label intentlabel intentname",
        "intents intentid labeltext labels category class",
    ),
    "language": ("language lang locale",),
    "split": ("split partition",),
}
_SPANS = re.compile(r"\s*\[\s*[{\[\]]")


def matches(file: DataFile) -> bool:
    return find_header(file, _NAMES) is not None


def parse(file: DataFile) -> None:
    header = find_header(file, _NAMES)
    assert header is not None
    for number, line in takewhile(lambda each: each[0] < header.line, file.filled_lines()):
        with file.row(number):
            if "](" in line:
                raise RowError("an utterance stands above the header")
            file.note("ignored a title")
    rows = []
    for number, cells in cell_rows(file, header.delimiter, after=header.line):
        if cells == header.names:
            file.notes["ignored a repeated header"].append(number)
        else:
            rows.append((number, cells))
    shown = _roles_shown(rows, len(header.names), header.columns(_NAMES)["text"])
    layout = token_tables.layout(header, rows, shown.get("tags"))
    roles = header.roles(file, _NAMES, shown | layout)
    file.move_to(header.line)
    for place, name in enumerate(header.names):
        if place not in roles.values() and name.strip():
            file.ignore_field("column", name.strip(), is_filled=bool(_column(rows, place)))
    if layout:
        token_tables.parse(file, header, rows, roles, _new_row)
    else:
        labels = marked_labels(_column(rows, roles["text"]))
        for number, cells in rows:
            with file.row(number):
                _parse_row(file, by_role(cells, header, roles), labels)
    file.bad_rows.sort()


def _column(rows: Rows, place: int) -> list[str]:
    return [cells[place] for _, cells in rows if place < len(cells) and cells[place].strip()]


def _roles_shown(rows: Rows, width: int, text_columns: list[int]) -> dict[str, int]:
    """Finds the columns of tags and of JSON spans by what they hold, whatever their names."""
    roles: dict[str, int] = {}
    for place in (each for each in range(width) if each not in text_columns):
        cells = _column(rows, place)
        if 2 * sum(bool(_SPANS.match(cell)) for cell in cells) > len(cells):
            roles.setdefault("spans", place)
            continue
        tagged = [tags for tags in map(str.split, cells) if all(map(is_tag, tags))]
        # Intents such as "e-mail" look like tags, but "O" and "B-" stand beside real ones.
        is_plain = any(tag == OUTSIDE or tag[:2] == "B-" for tags in tagged for tag in tags)
        if is_plain and 2 * len(tagged) > len(cells):
            roles.setdefault("tags", place)
    return roles


def _new_row(file: DataFile, row: dict[str, str]) -> tuple[str | None, str | None]:
    """Starts a row in its split, and gives its intent and language."""
    intent = row.get("intent", "").strip() or None
    if "intent" in row and intent is None:
        file.note("a row has no intent")
    code = row.get("language", "").strip()
    if code and not re.fullmatch(LANGUAGE_CODE, code):
        raise RowError(f"{code!r} is not a language code, such as de or pt-BR")
    file.start_split(row.get("split"))
    return intent, normalize_language(code)


def _parse_row(file: DataFile, row: dict[str, str], labels: Collection[str]) -> None:
    if "tags" not in row:
        row = {role: unguarded(cell) for role, cell in row.items()}
    (intent, language), text = _new_row(file, row), row["text"]
    if "spans" in row:
        marks = read_marks(file, parse_json(row["spans"].strip() or "[]"))
        file.add(Utterance.from_text(text, language, intent), placed(file, text, marks))
    elif "tags" in row:
        tokens, tags = split_words(text), split_words(row["tags"])
        file.add(Utterance.from_tokens(tokens, tags, intent=intent, language=language))
    else:
        text, slots = parse_marks(file, text, labels)
        file.add_markable(Utterance.from_text(text, language, intent), slots)
