"""A distribution over tag sequences. Everything is batched, and loops only over positions."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from xslot.inference.chain import FORBIDDEN, Chain, Transitions

# In float64, exp() stays exact for scores that lie this close, even summed over a few steps.
_SAFE_SPREAD = 100.0


class LinearChain:
    """A distribution over tag sequences, from transitions and (batch, tokens, tags) emissions.

    `transitions[..., i, j]` scores tag j after tag i. Like `start` and `end`, it may have a batch
    dimension. `mask` is true on a prefix of each row, of one token or more.
    """

    def __init__(
        self, emissions: Tensor, mask: Tensor, transitions: Tensor, start: Tensor, end: Tensor
    ) -> None:
        batch, length, _ = emissions.shape
        positions = torch.arange(length, device=mask.device)
        self.mask = mask
        self._last = mask.sum(dim=1) - 1
        self._is_last = positions == self._last[:, None]
        self._rows = torch.arange(batch, device=mask.device)
        self._transitions = transitions.float()
        # With start and end folded in, every position is scored alike.
        self._scores = (
            emissions.float().masked_fill(~mask[..., None], 0)
            + (positions == 0)[:, None] * start.float().unsqueeze(-2)
            + self._is_last[..., None] * end.float().unsqueeze(-2)
        )

    def log_prob(self, tags: Tensor) -> Tensor:
        """Shape: (batch,)"""
        return (self._score(tags) - self.log_partition).float()

    @cached_property
    def log_partition(self) -> Tensor:
        return self._scan().logsumexp(dim=-1)

    def argmax(self) -> Tensor:
        """Gives the Viterbi path. Shape: (batch, tokens)"""
        return self._decoded(Chain.argmax)

    def topk(self, count: int) -> Tensor:
        """Gives the best paths, best first. Shape: (batch, count, tokens)"""
        return self._decoded(lambda chain: chain.topk(count))

    def _decoded(self, decode: Callable[[Chain], np.ndarray]) -> Tensor:
        """Decodes with the code that an exported model uses too."""
        scores, lengths, steps = map(as_array, (self._scores, self._last + 1, self._transitions))
        ends = np.zeros((2, scores.shape[-1]))  # They are in the scores already.
        if steps.ndim == 2:
            paths = decode(Chain(scores, lengths, Transitions(steps, *ends)))
        else:
            rows = zip(scores[:, None], lengths[:, None], steps, strict=True)
            paths = np.concatenate(
                [decode(Chain(row, size, Transitions(own, *ends))) for row, size, own in rows]
            )
        return torch.from_numpy(paths).to(self.mask.device)

    def _score(self, tags: Tensor) -> Tensor:
        if self._transitions.dim() == 2:  # Expanding would make the gradient batch times larger.
            steps = self._transitions[tags[:, :-1], tags[:, 1:]]
        else:
            steps = self._transitions[self._rows[:, None], tags[:, :-1], tags[:, 1:]]
        return (_pick(self._scores, tags) * self.mask).sum(1) + (steps * self.mask[:, 1:]).sum(1)

    def _scan(self) -> Tensor:
        """Sums, in log space, the scores of the paths that end in each tag. Shape: (batch, tags)"""
        scores, transitions = self._scores.transpose(0, 1), self._transitions
        ends = self._last, self._rows
        if not scores.is_cpu:  # Most cards are very slow in float64, and logsumexp needs none.
            return _log_products(scores, transitions)[ends]
        scores, transitions = scores.double(), transitions.double()
        if not self._safe_steps:
            return _log_products(scores, transitions)[ends]
        products, log_scales = _rescaled_products(scores, transitions, self._safe_steps)
        return products[ends].clamp(min=1e-300).log() + log_scales[ends]

    @cached_property
    def _safe_steps(self) -> int:
        """Counts the steps whose exponentials can be multiplied before they must be rescaled."""
        reach = math.log(self._scores.size(-1)) + 1
        for each in (self._scores.detach(), self._transitions.detach()):
            low, high = functional.threshold(each, FORBIDDEN / 100, 0).aminmax()
            reach += max(-low.item(), high.item())
        return int(_SAFE_SPREAD / reach) if reach < _SAFE_SPREAD else 0


def as_array(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True)


def _log_products(scores: Tensor, transitions: Tensor) -> Tensor:
    """Runs the forward recursion with logsumexp. Shape of `scores`: (tokens, batch, tags)"""
    first, *others = scores.unbind()
    totals = [first]
    for score in others:
        totals.append((totals[-1][..., None] + transitions).logsumexp(dim=-2) + score)
    return torch.stack(totals)


def _rescaled_products(
    scores: Tensor, transitions: Tensor, safe_steps: int
) -> tuple[Tensor, Tensor]:
    """Gives the exponentials of `_log_products`, scaled down, and the logs of the scales."""
    factors = transitions.exp()
    first, *others = scores.contiguous().exp().unbind()
    totals, scales = [first], first.new_ones(len(scores), len(first), 1)
    for position, weights in enumerate(others, start=1):
        total = totals[-1]
        total = total @ factors if factors.dim() == 2 else (total[:, None] @ factors).squeeze(1)
        total = total * weights
        if position % safe_steps == 0:
            scale = total.detach().amax(dim=-1, keepdim=True)
            total, scales[position] = total / scale, scale
        totals.append(total)
    return torch.stack(totals), scales.log().cumsum(dim=0)


def _pick(values: Tensor, tags: Tensor) -> Tensor:
    return values.gather(-1, tags[..., None]).squeeze(-1)
