"""Vector spaces in which a text lies near its translations: an encoder's, or vector files'."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Protocol

import numpy as np
import torch
from torch.nn import functional

from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.word_encoder import WordEncoder
from xslot_plugin.crosslingual.word_lists import common_words, in_own_script
from xslot_plugin.data.vectors import WordVectors
from xslot_plugin.modules.cpu.precision import quick_precision
from xslot_plugin.modules.cpu.products import product

ANY_LANGUAGES = "mul"  # ISO 639's code for several languages
_HUB_NEIGHBOURS = 10
_RARITY_COST, _GAP_COST = 0.02, 0.1  # Of a cosine, for each factor of e in a rank
_SCORES_AT_ONCE = 1 << 20
_COMMON_WORDS = 50_000


class Space(Protocol):
    def texts(self, texts: Sequence[str], language: str | None) -> np.ndarray:
        """Gives a vector of length 1, or 0, for each word or sentence."""

    def words(self, words: Sequence[str], language: str | None) -> np.ndarray:
        """Gives rougher vectors, which are quick to get for a whole vocabulary."""

    def vocabulary(self, language: str) -> list[str]:
        """Lists the language's words, the commonest first, or none if they are not known."""


class EncoderSpace:
    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _encoder(self) -> WordEncoder:
        return WordEncoder(self._name)

    def texts(self, texts: Sequence[str], language: str | None) -> np.ndarray:
        with quick_precision(torch.device("cpu")):
            return self._encoder(self._encoder.recased(texts))

    def words(self, words: Sequence[str], language: str | None) -> np.ndarray:
        return self._encoder.without_context(words)

    def vocabulary(self, language: str) -> list[str]:
        if language == ANY_LANGUAGES:
            return self._encoder.whole_words()
        return common_words(language) or self._encoder.whole_words(partial(in_own_script, language))


class FileSpace:
    def __init__(self, vectors: WordVectors) -> None:
        self._vectors = vectors

    def texts(self, texts: Sequence[str], language: str | None) -> np.ndarray:
        sums = [self.words(Utterance.from_text(text).tokens, language).sum(0) for text in texts]
        return functional.normalize(torch.from_numpy(np.stack(sums))).numpy()

    def words(self, words: Sequence[str], language: str | None) -> np.ndarray:
        rows = [self._vectors.row(word, language, borrow=False) for word in words]
        return self._vectors.table[rows].astype(np.float32)

    def vocabulary(self, language: str) -> list[str]:
        return self._vectors.words(language)[:_COMMON_WORDS]


def centred(vectors: np.ndarray) -> np.ndarray:
    """Takes away what marks their language, and gives length 1. One vector has no such centre."""
    moved = vectors - vectors.mean(axis=0) * (len(vectors) > 1)
    return functional.normalize(torch.from_numpy(moved)).numpy()


def nearest(
    queries: np.ndarray,
    keys: np.ndarray,
    count: int,
    ranks: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Gives each query's nearest keys by CSLS (Conneau et al. 2018), which discounts hubs.

    With each side's `ranks` by frequency, it prefers common keys, and most for common queries.
    """
    these, those = (torch.from_numpy(centred(each)) for each in (queries, keys))
    near = min(_HUB_NEIGHBOURS, len(these))
    best, places = torch.empty(len(these), 0), torch.empty(len(these), 0, dtype=torch.long)
    step = max(_SCORES_AT_ONCE // len(these), 1)
    for start in range(0, len(those), step):
        scores = product(those[start : start + step], these)  # Shape: (keys, queries)
        scores -= scores.topk(near, sorted=False).values.mean(1, keepdim=True) / 2
        if ranks is not None:
            own, theirs = (torch.from_numpy(each + 10.0).float().log() for each in ranks)
            rarity = theirs[start : start + step, None]
            scores -= _RARITY_COST * rarity
            scores.sub_((rarity - 1 - own).relu_(), alpha=_GAP_COST)
        top = scores.T.contiguous().topk(min(count, len(scores)))
        best, kept = torch.cat([best, top.values], 1).topk(min(count, start + len(scores)))
        places = torch.cat([places, start + top.indices], 1).gather(1, kept)
    return places.numpy()
