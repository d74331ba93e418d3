"""Finds the likeliest tag sequences of a linear chain, and the probabilities of their spans."""

from functools import cached_property

import numpy as np

FORBIDDEN = -1e9  # Finite, as -inf would give NaN gradients.
_IS_ALLOWED = FORBIDDEN / 100
_SAFE_DEPTH = 300.0  # In float64, products stay exact while their logs fall by no more than this.
_TINY = 1e-300


class Transitions:
    """`steps[i, j]` scores tag j after tag i. `start` and `end` score the first and last tag."""

    def __init__(self, steps: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
        self.steps, self.start, self.end = (each.astype(float) for each in (steps, start, end))
        allowed = self.steps > _IS_ALLOWED
        self.spread = float(np.ptp(self.steps[allowed]))
        self.can_start = self.start > _IS_ALLOWED
        # Some tags, as I- ones do, can follow only a few others.
        self.restricted = np.flatnonzero(~allowed.all(axis=0))
        self._allowed = allowed[:, self.restricted].T

    @cached_property
    def factors(self) -> np.ndarray:
        """Gives the exponentials, for going forwards and backwards. Shape: (2, tags, tags)"""
        forwards = np.exp(self.steps - self.steps.max())
        return np.stack([forwards, forwards.T])

    @cached_property
    def predecessors(self) -> tuple[np.ndarray, np.ndarray]:
        """Gives what each restricted tag can follow, and at what score. Shape: (few, restricted)"""
        most = self._allowed.sum(axis=1).max(initial=1)
        tags = (~self._allowed).argsort(axis=1, kind="stable")[:, :most].T
        return tags, self.steps[tags, self.restricted]


class Chain:
    """A distribution over tag sequences, from emissions of the shape (batch, tokens, tags)."""

    def __init__(
        self, emissions: np.ndarray, lengths: np.ndarray, transitions: Transitions
    ) -> None:
        self._emissions, self._lengths, self._transitions = emissions, lengths, transitions
        self._rows, self._last = np.arange(len(lengths)), lengths - 1
        self._mask = np.arange(emissions.shape[1]) < lengths[:, None]
        # With start and end folded in, every position is scored alike.
        self._scores = np.where(self._mask[..., None], emissions, np.float64(0))
        self._scores[:, 0] += transitions.start
        self._scores[self._rows, self._last] += transitions.end

    def argmax(self) -> np.ndarray:
        """Gives the Viterbi path. Shape: (batch, tokens)"""
        best = self._scores.transpose(1, 0, 2).copy()
        for position in range(1, len(best)):
            best[position] += self._best_steps(best[position - 1])
        # Finding the best predecessor of one tag again is cheaper than storing it for all.
        into, path = self._transitions.steps.T, [best[-1].argmax(axis=1)]
        for position in range(len(best) - 2, -1, -1):
            onward = into[path[-1]] * self._mask[:, position + 1, None]
            path.append((best[position] + onward).argmax(axis=1))
        return np.stack(path[::-1], axis=1) * self._mask

    def topk(self, count: int) -> np.ndarray:
        """Gives the best paths, best first. Shape: (batch, count, tokens)

        A row that has fewer paths is filled up with repeats, or with forbidden ones.
        """
        batch, length, tags = self._scores.shape
        into = self._transitions.steps.T.repeat(count, axis=1)
        best = np.full((batch, tags * count), -np.inf)  # The best paths that end in each tag
        best[:, ::count] = self._scores[:, 0]
        pointers = []
        for position in range(1, length):
            sums = best[:, None] + into
            previous = sums.argpartition(-count, axis=2)[..., -count:]
            values = np.take_along_axis(sums, previous, 2) + self._scores[:, position, :, None]
            real = self._mask[:, position, None]
            best = np.where(real, values.reshape(batch, -1), best)
            pointers.append(np.where(real, previous.reshape(batch, -1), np.arange(tags * count)))
        states = [(-best).argsort(axis=1, kind="stable")[:, :count]]
        for previous in reversed(pointers):
            states.append(np.take_along_axis(previous, states[-1], 1))
        return np.stack(states[::-1], axis=2) // count * self._mask[:, None]

    def best_with_spans(self, continuation: np.ndarray) -> tuple[np.ndarray, ...]:
        """Gives `argmax` and what `span_log_probs` gives for it, mostly without Viterbi."""
        marginals, _, is_exact = self._posteriors
        paths = marginals.argmax(axis=2)
        opening, closing, totals = self.span_log_probs(paths, continuation)
        unsure = (totals <= np.log(0.5)) | (not is_exact)  # A likelier path must be the best.
        if unsure.any():
            own = Chain(self._emissions[unsure], self._lengths[unsure], self._transitions)
            paths[unsure] = own.argmax()
            opening, closing, totals = self.span_log_probs(paths, continuation)
        return paths, opening, closing, totals

    def span_log_probs(self, paths: np.ndarray, continuation: np.ndarray) -> tuple[np.ndarray, ...]:
        """Gives `opening` and `closing`, each (batch, tokens), and each path's log probability.

        `opening[i] + closing[j]` is the log probability that tokens i to j have their tags in the
        path, and that the span ends at j: the next tag is not `continuation[path[j]]`.
        """
        marginals, backward, _ = self._posteriors
        rows, positions = self._rows[:, None], np.arange(paths.shape[1])
        here, onward, has_next = paths[:, :-1], paths[:, 1:], self._mask[:, 1:]
        factors, later = self._transitions.factors[0], positions[1:]
        totals = np.einsum("btk,btk->bt", factors[here], backward[:, 1:]) + _TINY
        inner = continuation[here]
        step, goes_on = (
            factors[here, tag] * backward[rows, later, tag] / totals for tag in (onward, inner)
        )
        so_far, ends = np.zeros((2, *paths.shape))
        so_far[:, 1:] = (np.log(step + _TINY) * has_next).cumsum(axis=1)
        ends[:, :-1] = np.log(np.maximum(1 - goes_on * (inner >= 0), _TINY)) * has_next
        own = np.log(marginals[rows, positions, paths] / (marginals.sum(axis=2) + _TINY) + _TINY)
        return own - so_far, so_far + ends, own[:, 0] + so_far[:, -1]

    def _best_steps(self, previous: np.ndarray) -> np.ndarray:
        """Gives the best score with which each tag can be reached. Shape: (batch, tags)"""
        transitions = self._transitions
        # Only a tag near the best one can lead best to an unrestricted tag.
        is_near = previous >= previous.max(axis=1, keepdims=True) - transitions.spread
        rows, tags = is_near.nonzero()
        sums = transitions.steps[tags] + previous[rows, tags, None]
        if len(rows) > len(previous):
            sums = np.maximum.reduceat(sums, rows.searchsorted(self._rows))
        tags, scores = transitions.predecessors
        sums[:, transitions.restricted] = (previous[:, tags] + scores).max(axis=1)
        return sums

    @cached_property
    def _posteriors(self) -> tuple[np.ndarray, np.ndarray, bool]:
        """Runs forward-backward, as rescaled products. The arrays are (batch, tokens, tags).

        They are the marginals, and the weight of all that follows from each tag on, each up to a
        factor for the position. They are exact unless the scores lie hundreds apart.
        """
        transitions, (batch, length, tags) = self._transitions, self._scores.shape
        logs = self._scores - self._scores.max(axis=2, keepdims=True)
        logs[:, 0] *= transitions.can_start
        depth = transitions.spread + np.log(tags) - logs.min()
        weights = np.exp(np.maximum(logs, -_SAFE_DEPTH, out=logs), out=logs)
        weights[:, 0] *= transitions.can_start
        positions = np.arange(length)
        reversal = (
            self._rows[:, None],
            np.where(self._mask, self._last[:, None] - positions, positions),
        )
        # Shape: (tokens, forwards and backwards, batch, tags)
        both = np.stack([weights, weights[reversal]]).transpose(2, 0, 1, 3)
        arriving = np.ones((length, 2, batch, tags))
        safe_steps = max(int(_SAFE_DEPTH / max(depth, 1)), 1)
        for position in range(1, length):
            total = arriving[position]
            np.matmul(arriving[position - 1] * both[position - 1], transitions.factors, out=total)
            if position % safe_steps == 0:
                total /= total.max(axis=2, keepdims=True) + _TINY
        forward, backward = arriving.transpose(1, 2, 0, 3)
        backward = backward[reversal] * weights
        return forward * backward, backward, bool(depth < _SAFE_DEPTH)
