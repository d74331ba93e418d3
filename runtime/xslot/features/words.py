"""Looks words up in a vocabulary and in vector files."""

from collections.abc import Mapping
from dataclasses import dataclass

from xslot.features.batching import UNKNOWN
from xslot.features.vectors import VectorRows
from xslot.text.languages import closest_language


@dataclass
class WordLookup:
    """Gives a word's id, and its row in `vectors`. With `languages`, each has words of its own."""

    known: Mapping[str, int]
    vectors: VectorRows | None
    languages: list[str] | None

    def __call__(self, word: str, language: str | None) -> list[int]:
        row = self.vectors.row(word, language, borrow=self.languages is None) if self.vectors else 0
        if self.languages is not None:
            word = f"{closest_language(language, self.languages)} {word}"
        return [self.known.get(word, UNKNOWN), row]
