"""Whether a difference in scores could be luck, in the seeds or in the choice of test rows."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import fractions

SAMPLES = 5000
_BLOCK = 1 << 22  # Weights held at once.


class Difference(NamedTuple):
    gain: float
    low: float  # Of a 95% interval
    high: float
    p: float


def t_test(ours: Sequence[float], theirs: Sequence[float]) -> float | None:
    """Gives Welch's two-sided p over seeds, or None if there are too few or they do not vary."""
    from scipy import stats  # Slow to import.

    if min(len(ours), len(theirs)) < 2 or len(set(ours)) == len(set(theirs)) == 1:
        return None
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        p = float(stats.ttest_ind(ours, theirs, equal_var=False).pvalue)
    return p if math.isfinite(p) else None


def paired_bootstrap(
    ours: Sequence[Sequence[Outcome]], theirs: Sequence[Sequence[Outcome]], metric: str
) -> Difference:
    """Tests a difference by resampling rows. Each side's score is the mean of its runs."""
    # Shape: (rows, runs, numerator and denominator)
    terms = np.array(
        [
            [fractions(Counter(each.counts)).get(metric, (0, 0)) for each in run]
            for run in (*ours, *theirs)
        ],
        float,
    ).swapaxes(0, 1)
    # Rows with equal terms are drawn together, so the cost does not grow with the rows.
    kinds, sizes = np.unique(terms.reshape(len(terms), -1), axis=0, return_counts=True)

    def gains(weights: np.ndarray) -> np.ndarray:
        sums = weights @ kinds
        scores = sums[:, ::2] / sums[:, 1::2].clip(min=1)
        return scores[:, : len(ours)].mean(axis=1) - scores[:, len(ours) :].mean(axis=1)

    generator, step = np.random.default_rng(0), max(_BLOCK // len(kinds), 1)
    drawn = np.concatenate(
        [
            gains(generator.multinomial(len(terms), sizes / len(terms), min(step, SAMPLES - done)))
            for done in range(0, SAMPLES, step)
        ]
    )
    against = min((drawn <= 1e-12).sum(), (drawn >= -1e-12).sum())
    low, high = np.quantile(drawn, [0.025, 0.975]).tolist()
    return Difference(
        gains(sizes[None]).item(), low, high, min(2 * (int(against) + 1) / (SAMPLES + 1), 1)
    )
