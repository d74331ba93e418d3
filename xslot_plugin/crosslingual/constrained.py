"""Finds the best tag sequence that has exactly so many slots of each type."""

import math
from collections.abc import Sequence

import numpy as np

from xslot.inference.chain import FORBIDDEN


def count_states(counts: Sequence[int]) -> int:
    return math.prod(count + 1 for count in counts)


def best_with_counts(
    scores: np.ndarray, steps: np.ndarray, counts: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Gives each row's best path, and its probability among those with the right `counts`.

    The tags are O, and then B- and I- of each type. `scores` is (rows, tokens, tags), with start
    and end in it, and `steps` is (rows, tags, tags). A state is a tag, and how many slots of each
    type have begun. The probability is 0 where no such path exists.
    """
    rows, length, tags = scores.shape
    came_from, columns = _earlier_states(counts), np.arange(tags)
    barred = np.where(came_from < 0, FORBIDDEN, 0.0)
    # Shape: (rows, counts so far, tags)
    best = total = np.where(came_from == 0, scores[:, :1], FORBIDDEN)
    pointers = []
    for position in range(1, length):
        here = scores[:, position, None] + barred
        sums = best[..., None] + steps[:, None]
        pointers.append(sums.argmax(axis=2)[:, came_from, columns])
        best = sums.max(axis=2)[:, came_from, columns] + here
        total = _log_sum(total[..., None] + steps[:, None], 2)[:, came_from, columns] + here
    state, path = np.full(rows, len(came_from) - 1), [best[:, -1].argmax(axis=1)]
    for previous in reversed(pointers):
        tag = previous[np.arange(rows), state, path[-1]]
        state = came_from[state, path[-1]]
        path.append(tag)
    top = best[:, -1].max(axis=1)
    chances = np.exp(top - _log_sum(total[:, -1], 1)) * (top > FORBIDDEN / 100)
    return np.stack(path[::-1], axis=1), chances


def _earlier_states(counts: Sequence[int]) -> np.ndarray:
    """Gives the counts before each tag, from those after it, or -1. Shape: (states, tags)"""
    states = np.arange(count_states(counts))
    earlier, stride = states[:, None].repeat(1 + 2 * len(counts), axis=1), 1
    for kind, count in enumerate(counts):
        earlier[:, 1 + 2 * kind] = np.where(states // stride % (count + 1), states - stride, -1)
        stride *= count + 1
    return earlier


def _log_sum(values: np.ndarray, axis: int) -> np.ndarray:
    top = values.max(axis=axis, keepdims=True)
    return (top + np.log(np.exp(values - top).sum(axis=axis, keepdims=True))).squeeze(axis)
