"""Cuts words wherever a slot might start or end, as the marks of the training data show.

Cutting decides nothing: a model still reads whole words, and then tags each part of a cut one.
So the rules can be generous. Each is a string, and a model's are kept in its vocabulary:

    suffix 'ya              before this ending
    prefix d'               after this beginning
    between DIGIT LATIN     between characters of these scripts
    between HANGUL HANGUL   the same, within a script whose characters are syllables or words
"""

import unicodedata
import zlib
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xslot.text.tokens import UNSPACED_SCRIPTS, normalize_word
from xslot.text.utterance import Utterance, compose

NUM_FEATURES = 11
NUM_BUCKETS = 1 << 17
_CUT_ANYWHERE = {"HANGUL", *UNSPACED_SCRIPTS}
_MAX_WORD_LENGTH = 100  # A word's features take the square of its length.
_Parts = tuple[list[tuple[int, int]], np.ndarray]  # Each part's start and end, and its features


class WordParts(NamedTuple):
    """A batch of utterances whose tokens are the parts of their words."""

    utterances: list[Utterance]
    words: np.ndarray  # Shape: (batch, parts). The word that each part lies in; -1 for padding.
    features: np.ndarray  # Shape: (batch, parts, NUM_FEATURES). Zeros for a word that is not cut.


def rules_shown_by(utterance: Utterance) -> Iterator[str]:
    """Yields the rules that would cut words where this utterance's slots start and end."""
    starts = [start for start, _ in utterance.offsets]
    for slot in utterance.slots or ():
        for edge, is_start in ((slot.start, True), (slot.end, False)):
            start, end = utterance.offsets[max(bisect_right(starts, edge) - 1, 0)]
            if start < edge < end:
                prefix, suffix, between = _rules_at(utterance.text[start:end], edge - start)
                yield between or (prefix if is_start else suffix)


class WordCutter:
    def __init__(self, rules: Collection[str]) -> None:
        self.rules = frozenset(rules)

    def cut(self, utterances: Sequence[Utterance]) -> WordParts | None:
        """Gives None if no word of the batch is cut."""
        parts = self.parts(utterances)
        return parts if parts.features.any() else None

    def parts(self, utterances: Sequence[Utterance]) -> WordParts:
        rows = [
            [self._parts(row.text[start:end]) for start, end in row.offsets] for row in utterances
        ]
        lengths = np.array([sum(len(spans) for spans, _ in row) for row in rows])
        real = np.arange(lengths.max()) < lengths[:, None]
        words = np.full(real.shape, -1)
        words[real] = [word for row in rows for word, (spans, _) in enumerate(row) for _ in spans]
        features = np.zeros((*real.shape, NUM_FEATURES), np.int64)
        features[real] = np.concatenate([own for row in rows for _, own in row])
        cut = []
        for utterance, row in zip(utterances, rows, strict=True):
            placed = zip(utterance.offsets, row, strict=True)
            offsets = [
                (at + start, at + end) for (at, _), (spans, _) in placed for start, end in spans
            ]
            cut.append(utterance.with_offsets(tuple(offsets)))
        return WordParts(cut, words, features)

    def _parts(self, word: str) -> _Parts:
        return _parts(word, self.rules) if len(word) <= _MAX_WORD_LENGTH else _uncut(word)


@lru_cache(maxsize=1 << 16)
def _parts(word: str, rules: frozenset[str]) -> _Parts:
    cuts = [
        place
        for place in range(1, len(word))
        # Text with decomposed accents is cut only where its composed form could be.
        if compose(word[:place]) + compose(word[place:]) == compose(word)
        and not rules.isdisjoint(_rules_at(word, place))
    ]
    if not cuts:
        return _uncut(word)
    spans = list(pairwise([0, *cuts, len(word)]))
    return spans, np.array([_features(word, *span) for span in spans], np.int32)


def _uncut(word: str) -> _Parts:
    return [(0, len(word))], np.zeros((1, NUM_FEATURES), np.int32)


def _rules_at(word: str, place: int) -> tuple[str, str, str | None]:
    before, after = _spelling(word[:place]), _spelling(word[place:])
    left, right = _script(before[-1]), _script(after[0])
    is_general = left != right or left in _CUT_ANYWHERE
    return f"prefix {before}", f"suffix {after}", f"between {left} {right}" if is_general else None


def _features(word: str, start: int, end: int) -> list[int]:
    """Hashes a part and the text on each side of it. Each feature is from 1 to NUM_BUCKETS - 1."""
    before, part, after = map(_spelling, (word[:start], word[start:end], word[end:]))
    features = (
        *(part, before + part, part + after, before, after),
        *(before[-1:], after[:1], after[:2], before[-1:] + part, part + after[:1]),
        f"{min(len(before), 4)} {min(len(after), 4)}",
    )
    hashes = (zlib.crc32(f"{kind} {text}".encode()) for kind, text in enumerate(features))
    return [1 + value % (NUM_BUCKETS - 1) for value in hashes]


def _spelling(text: str) -> str:
    return normalize_word(text).replace("’", "'")


def _script(character: str) -> str:
    if character.isdigit():
        return "DIGIT"
    if unicodedata.category(character)[0] not in "LM":
        return "SYMBOL"
    return unicodedata.name(character, "").partition(" ")[0].partition("-")[0]
