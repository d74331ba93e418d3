"""Turns utterances into arrays of ids, and looks each word up only once."""

from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from xslot.text.languages import closest_language
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance

MAX_BATCH_TOKENS = 16_384  # Padding included, so that one long utterance cannot inflate a batch.
UNKNOWN = 1  # The id of an unknown word or language. Padding is 0.
FIRST_KNOWN = 2
_MAX_CACHED_WORDS = 50_000
_MAX_CACHED_LENGTH = 64

Arrays = dict[str, np.ndarray]


class WordInput(NamedTuple):
    """Gives a word `width` ids that depend on nothing but the word and its language."""

    ids: Callable[[str, str | None], Sequence[int]]
    width: int
    # If true, a batch holds each distinct word once, and `positions` says where it stands.
    embeds_distinct_words: bool


class WordBatcher:
    def __init__(
        self, inputs: Mapping[str, WordInput], languages: list[str], *, lowercase: bool
    ) -> None:
        self._inputs, self._languages, self._lowercase = inputs, languages, lowercase
        self._rows: dict[tuple[str, str | None], bytes] = {}
        self._padding = bytes(8 * (1 + sum(each.width for each in inputs.values())))

    def __call__(self, utterances: Sequence[Utterance]) -> tuple[np.ndarray, dict[str, Arrays]]:
        """Gives each token's language id, shaped (batch, tokens), and each input's arrays."""
        seen: dict[tuple[str, str | None], int] = {}
        positions = padded(
            [
                [seen.setdefault((token, each.language), len(seen) + 1) for token in each.tokens]
                for each in utterances
            ]
        )
        rows = [self._padding, *(self._rows.get(word) or self._look_up(*word) for word in seen)]
        rows += rows[:1] * (common_size(len(rows)) - len(rows))
        # Shape: (padding and distinct words, language and each input's ids)
        table = np.frombuffer(bytearray().join(rows), np.int64).reshape(len(rows), -1)
        arrays, start = {}, 1
        for key, (_, width, embeds_distinct_words) in self._inputs.items():
            ids, start = table[:, start : start + width], start + width
            if embeds_distinct_words:
                longest = max(np.count_nonzero(ids.any(axis=0)), 1)
                arrays[key] = {"ids": ids[None, :, :longest].copy(), "positions": positions}
            else:
                arrays[key] = {"ids": ids[positions]}
        return table[positions, 0], arrays

    def _look_up(self, token: str, language: str | None) -> bytes:
        ids = array("q", [language_id(language, self._languages)])
        word = normalize_word(token, lowercase=self._lowercase)
        for each in self._inputs.values():
            ids.extend(each.ids(word, language))
        if len(self._rows) >= _MAX_CACHED_WORDS:
            self._rows.clear()
        if len(token) + len(language or "") <= _MAX_CACHED_LENGTH:
            self._rows[token, language] = ids.tobytes()
        return ids.tobytes()


def language_id(language: str | None, known: list[str]) -> int:
    closest = closest_language(language, known)
    return UNKNOWN if closest is None else FIRST_KNOWN + known.index(closest)


def by_length(utterances: Sequence[Utterance], size: int) -> Iterator[list[int]]:
    """Yields the places of utterances of like length. Empty ones are left out."""
    lengths = [len(utterance.tokens) for utterance in utterances]
    order = sorted((row for row, length in enumerate(lengths) if length), key=lengths.__getitem__)
    return group_by_size(order, lengths, size)


def group_by_size(order: Sequence[int], lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """Cuts `order` into batches of at most `size` rows and MAX_BATCH_TOKENS padded tokens."""
    batch: list[int] = []
    longest = 0
    for index in order:
        longest = max(longest, lengths[index])
        if batch and (len(batch) == size or longest * (len(batch) + 1) > MAX_BATCH_TOKENS):
            yield batch
            batch, longest = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch


def common_size(size: int) -> int:
    """Rounds a size up a little, as oneDNN compiles and keeps a kernel for each shape."""
    step = max(16, 1 << max(size.bit_length() - 5, 0))
    return size if size < 2 * step else size + -size % step


def padded(rows: list[list[int]]) -> np.ndarray:
    """Shape: (rows, the longest row), filled up with zeros."""
    length = max(map(len, rows))
    return np.array([row + [0] * (length - len(row)) for row in rows], np.int64)
