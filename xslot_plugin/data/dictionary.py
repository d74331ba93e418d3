"""Bilingual dictionaries: a word and its translation on each line, as MUSE has them."""

import csv
from collections import defaultdict
from pathlib import Path

from xslot_plugin.data.errors import RowError, UserError
from xslot_plugin.data.formats.cells import split_cells
from xslot_plugin.data.store import written_whole
from xslot_plugin.data.text_files import read_lines
from xslot_plugin.data.tokenizer import normalize_word
from xslot_plugin.data.utterance import check_text

Dictionary = dict[str, list[str]]


def read_dictionary(path: Path, encoding: str | None = None) -> Dictionary:
    """Pairs that map a word to itself are left out. In MUSE's lists they are half of all."""
    lines = [
        (n, line) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip(" \t;,")
    ]
    head = [line for _, line in lines[:100]]
    delimiter = next(
        (each for each in "\t;," if 2 * sum(each in x for x in head) > len(head)), None
    )
    dictionary: Dictionary = defaultdict(list)
    for number, line in lines:
        try:
            check_text(line)
            cells = split_cells([line], delimiter)[0] if delimiter else line.split(maxsplit=1)
            pair = [normalize_word(cell.strip()) for cell in cells if cell.strip()]
            if len(pair) != 2:
                raise RowError("expected a word and its translation")
        except RowError as error:
            raise UserError(f"{path}:{number}: {error}.") from None
        if pair[0] != pair[1] and pair[1] not in dictionary[pair[0]]:
            dictionary[pair[0]].append(pair[1])
    if not dictionary:
        raise UserError(f"{path}: holds no translations.")
    return dict(dictionary)


def write_dictionary(path: Path, dictionary: Dictionary) -> None:
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        pairs = ((word, each) for word, translations in dictionary.items() for each in translations)
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(pairs)
