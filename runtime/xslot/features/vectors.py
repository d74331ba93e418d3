"""Looks words up in a table of frozen vectors."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from xslot.text.languages import closest_language
from xslot.text.tokens import normalize_word

ANY_LANGUAGE = ""


class VectorRows:
    """Knows each word's row, in what `write_table` saved. Row 0 is for absent words."""

    def __init__(self, folder: Path) -> None:
        self.words_json = (folder / "words.json").read_bytes()

    def row(self, word: str, language: str | None, *, borrow: bool) -> int:
        """Finds a word. With `borrow`, one that its language lacks is taken from another."""
        word = normalize_word(word)
        own = closest_language(language, self._rows) or ANY_LANGUAGE
        if row := self._rows.get(own, {}).get(word, 0):
            return row
        if not borrow:
            return 0
        found = [
            (rows[word] - next(iter(rows.values())), rows[word])
            for rows in self._rows.values()
            if word in rows
        ]
        return min(found)[1] if found else 0

    def words(self, language: str) -> list[str]:
        """Lists a language's words, the commonest first."""
        return list(self._rows.get(closest_language(language, self._rows) or ANY_LANGUAGE, ()))

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        return json.loads(self.words_json)


class VectorTable(VectorRows):
    """The vectors of several languages."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # Shape: (1 + words, dim)
        self.table: np.ndarray = np.load(folder / "vectors.npy", mmap_mode="c")

    @property
    def dim(self) -> int:
        return self.table.shape[1]


def write_table(folder: Path, rows: dict[str, dict[str, int]], table: np.ndarray) -> None:
    """Saves a table, and each language's words with their rows in it."""
    (folder / "words.json").write_text(json.dumps(rows))
    np.save(folder / "vectors.npy", table)
