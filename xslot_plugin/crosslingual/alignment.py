"""Word alignment of sentence pairs that are only roughly translations of each other."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

Sentence = Sequence[int]
Likeness = Callable[[np.ndarray, np.ndarray], np.ndarray]  # Of words, given by their ids.

_ITERATIONS = 6
_SHARPNESS = 4.0  # How much likelier a link is for the likeness of its two words.
_DIAGONAL = 1.5
_SMOOTHING = 5.0  # Keeps a rare word from collecting every word beside it.


def align(pairs: Sequence[tuple[Sentence, Sentence]], likeness: Likeness) -> list[np.ndarray]:
    """Finds, for each pair, the word of its first sentence that each of its second comes from."""
    return [chances.argmax(axis=1) for chances in link_chances(pairs, likeness)]


def link_chances(
    pairs: Sequence[tuple[Sentence, Sentence]], likeness: Likeness, diagonal: float = _DIAGONAL
) -> list[np.ndarray]:
    """Gives each pair's probabilities of a link, shaped (second sentence, first sentence).

    This is IBM model 1, with priors for links near the diagonal and between like words.
    """
    sources = np.concatenate([np.tile(source, len(target)) for source, target in pairs])
    targets = np.concatenate([np.repeat(target, len(source)) for source, target in pairs])
    sizes = np.array([len(source) for source, target in pairs for _ in target])
    token = np.repeat(np.arange(len(sizes)), sizes)
    distance = np.concatenate([_distances(len(source), len(target)) for source, target in pairs])
    stride = targets.max() + 1
    codes, link = np.unique(sources * stride + targets, return_inverse=True)
    source_of, target_of = np.divmod(codes, stride)
    prior = np.exp(_SHARPNESS * likeness(source_of, target_of)[link] - diagonal * distance)
    chances = np.ones(len(codes))
    for _ in range(_ITERATIONS):
        weights = chances[link] * prior
        weights /= np.bincount(token, weights)[token]
        counts = np.bincount(link, weights)
        chances = counts / (np.bincount(source_of, counts)[source_of] + _SMOOTHING)
    ends = np.cumsum([len(source) * len(target) for source, target in pairs])
    return [
        block.reshape(len(target), -1)
        for block, (_, target) in zip(np.split(weights, ends[:-1]), pairs, strict=True)
    ]


@lru_cache(maxsize=1024)
def _distances(sources: int, targets: int) -> np.ndarray:
    places = [(np.arange(size) + 0.5) / size for size in (targets, sources)]
    return np.abs(np.subtract.outer(*places)).ravel()
