"""Bilingual dictionaries: a word and its translation on each line, as MUSE has them."""

import csv
import re
from collections import defaultdict
from pathlib import Path

from xslot.errors import RowError, UserError
from xslot.files.atomic import atomic_write
from xslot.files.text import read_lines
from xslot.formats.cells import split_cells
from xslot.text.tokens import normalize_word
from xslot.text.utterance import check_text

_WEIGHT = re.compile(r"\d{1,12}([.,]\d+)?(e[-+]?\d{1,2})?")

FILLERS = "<none>"  # In place of a word: the commonest words, which often translate none.
Dictionary = dict[str, dict[str, float]]  # Each word's translations, and their weights.


def read_dictionary(
    path: Path, encoding: str | None = None, legacy: str | None = None
) -> Dictionary:
    """Reads word pairs, with any weights. Without weights, a word paired with itself is left out.

    In MUSE's lists such pairs are half of all. A weighted translation may be empty.
    """
    lines = [
        (n, line)
        for n, line in enumerate(read_lines(path, encoding, legacy), 1)
        if line.strip(" \t;,")
    ]
    head = [line for _, line in lines[:100]]
    delimiter = next(
        (each for each in "\t;," if 2 * sum(each in x for x in head) > len(head)), None
    )
    dictionary: Dictionary = defaultdict(dict)
    for number, line in lines:
        try:
            check_text(line)
            cells = split_cells([line], delimiter)[0] if delimiter else line.split(maxsplit=1)
            filled = [normalize_word(cell.strip()) for cell in cells if cell.strip()]
            word, translation, weight = _entry(
                filled, lacks_a_cell=len(cells) > 2 and not cells[1].strip()
            )
        except RowError as error:
            raise UserError(f"{path}:{number}: {error}.") from None
        if weight or word != translation:
            dictionary[word].setdefault(translation, weight or 1.0)
    if not dictionary:
        raise UserError(f"{path}: holds no translations.")
    return dict(dictionary)


def _entry(cells: list[str], *, lacks_a_cell: bool) -> tuple[str, str, float | None]:
    """Reads a word, its translation and any weight from the cells that are filled."""
    is_number = bool(cells and _WEIGHT.fullmatch(cells[-1]))
    weight = float(cells[-1].replace(",", ".")) if is_number else 0
    match cells:
        case [word, translation, _] if weight:
            return word, translation, weight
        case [word, _] if weight and lacks_a_cell:
            return word, "", weight
        case [word, translation]:
            return word, translation, None
    raise RowError("expected a word and its translation, and perhaps a weight above 0")


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    with atomic_write(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(
            (word, translation, weight)
            for word, weights in dictionary.items()
            for translation, weight in sorted(weights.items(), key=lambda each: -each[1])
        )
