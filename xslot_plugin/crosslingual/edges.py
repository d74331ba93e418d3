"""Where a slot is unlikely to start or end, in a script that has no spaces between its words.

The word breaker cuts compounds, such as Thai's "day" + "Friday", and alignment links only one part.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from xslot.text.tokens import is_unspaced
from xslot.text.utterance import Utterance

_NO_SPACE = 4.0
_BOUND = 12.0  # For two words, of which one is never seen without the other
_SMOOTHING = 2


class EdgeCosts:
    """Learns which words are bound to each other, from the text of one language."""

    def __init__(self, rows: Iterable[Utterance]) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        for row in rows:
            self._words.update(row.tokens)
            self._pairs.update(pairwise(row.tokens))

    def __call__(self, row: Utterance) -> np.ndarray:
        """Gives the cost of an edge before each token, and after the last."""
        costs = np.zeros(len(row.tokens) + 1)
        for place, pair in enumerate(pairwise(row.tokens), start=1):
            if row.offsets[place - 1][1] == row.offsets[place][0] and all(map(is_unspaced, pair)):
                rarer = min(self._words[word] for word in pair)
                costs[place] = _NO_SPACE + _BOUND * self._pairs[pair] / (rarer + _SMOOTHING)
        return costs


def edge_scores(costs: np.ndarray, types: int) -> np.ndarray:
    """Scores O, and each type's B and I, so that a sequence pays once for each edge of each slot.

    Every token of a slot pays for an edge after it. An I gives back what the token before it paid.
    """
    before, after = costs[:-1], costs[1:]
    return np.column_stack([np.zeros(len(after)), *[-before - after, before - after] * types])
