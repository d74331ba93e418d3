"""A distribution over tag sequences. Everything is batched, and loops only over positions."""

import math
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

FORBIDDEN = -1e9  # Finite, as -inf would give NaN gradients.
# In float64, exp() stays exact for scores that lie this close, even summed over a few steps.
_SAFE_SPREAD = 100.0
_COLUMNS = 32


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

    def tempered(self, temperature: Tensor | float) -> "LinearChain":
        """Gives the chain with its scores divided by one temperature, or by one for each row."""
        if isinstance(temperature, Tensor):
            temperature = temperature[:, None, None]
        chain = object.__new__(LinearChain)
        # What was cached belongs to this temperature.
        vars(chain).update(item for item in vars(self).items() if not hasattr(LinearChain, item[0]))
        chain._scores = self._scores / temperature
        chain._transitions = self._transitions / temperature
        return chain

    @property
    def _each_transitions(self) -> Tensor:
        return self._transitions.expand(len(self.mask), -1, -1)

    @cached_property
    def _reversal(self) -> Tensor:
        positions = torch.arange(self.mask.size(1), device=self.mask.device)
        return torch.where(self.mask, self._last[:, None] - positions, positions)

    def log_prob(self, tags: Tensor) -> Tensor:
        """Shape: (batch,)"""
        return (self._score(tags).double() - self.log_partition).float()

    @cached_property
    def log_partition(self) -> Tensor:
        return self._scan(self._scores, self._transitions, only_last=True).logsumexp(dim=-1)

    @torch.no_grad()
    def argmax(self) -> Tensor:
        """Gives the Viterbi path. Shape: (batch, tokens)"""
        batch, length, tags = self._scores.shape
        # torch finds maxima four times as quickly down columns that fill its vector registers.
        steps = functional.pad(self._transitions, (0, -tags % _COLUMNS))
        sums = steps.new_empty(batch, *steps.shape[-2:])
        best = self._scores.transpose(0, 1).clone(memory_format=torch.contiguous_format).unbind()
        for position in range(1, length):
            previous = best[position - 1]
            if position % 8 == 0:  # Keeps long rows precise.
                previous -= previous.amax(dim=-1, keepdim=True)
            torch.add(previous.unsqueeze(-1), steps, out=sums)
            best[position].add_(sums.amax(dim=1)[:, :tags])
        # Finding the best predecessor of one tag again is cheaper than storing it for all.
        into = self._transitions.mT.reshape(-1, tags).contiguous()
        first_rows = self._rows * (tags if len(into) > tags else 0)
        real = self.mask.T[..., None].float().unbind()
        path = [best[-1].max(dim=-1).indices]
        for position in range(len(best) - 2, -1, -1):
            onward = into.index_select(0, first_rows + path[-1]).mul_(real[position + 1])
            path.append(onward.add_(best[position]).max(dim=-1).indices)
        return torch.stack(path[::-1], dim=1) * self.mask

    @torch.no_grad()
    def topk(self, count: int) -> Tensor:
        """Gives the best paths, best first. Shape: (batch, count, tokens)

        A row that has fewer paths is filled up with repeats, or with forbidden ones.
        """
        batch, length, tags = self._scores.shape
        into = self._transitions.mT.repeat_interleave(count, dim=-1)
        # Shape: (batch, tags * count), the best paths that end in each tag.
        best = functional.pad(
            self._scores[:, 0, :, None], (0, count - 1), value=-torch.inf
        ).flatten(1)
        stay = torch.arange(tags * count, device=best.device).expand(batch, -1)
        pointers = []
        for position in range(1, length):
            values, previous = (best[:, None] + into).topk(count)
            values = (values + self._scores[:, position, :, None]).flatten(1)
            real = self.mask[:, position, None]
            best = torch.where(real, values - values.amax(dim=1, keepdim=True), best)
            pointers.append(torch.where(real, previous.flatten(1), stay))
        states = [best.topk(count).indices]
        for previous in reversed(pointers):
            states.append(previous.gather(1, states[-1]))
        return torch.stack(states[::-1], dim=-1) // count * self.mask[:, None]

    @torch.no_grad()
    def span_log_probs(self, path: Tensor, continuation: Tensor) -> tuple[Tensor, Tensor]:
        """Gives two tensors, each (batch, tokens), with the exact probabilities of `path`'s spans.

        `opening[i] + closing[j]` is the log probability that tokens i to j have their tags in
        `path`, and that the span ends at j: the next tag is not `continuation[path[j]]`.
        """
        forward = self._scan(self._scores, self._transitions)
        backward = self._reverse(self._scan(self._reverse(self._scores), self._transitions.mT))
        # A forbidden tag's score is in both scans, but only as the smallest number there is.
        own = functional.threshold(self._scores, FORBIDDEN / 100, 0)
        marginals = (forward + backward - own).log_softmax(dim=-1)
        # Shape: (batch, tokens, tags), the next tag's distribution given this one.
        following = self._each_transitions[self._rows[:, None], path] + backward.roll(-1, dims=1)
        following = following.log_softmax(dim=-1)
        steps = _pick(following, path.roll(-1, dims=1)).masked_fill(~self.mask, 0)
        so_far = steps.cumsum(dim=1) - steps
        continues = torch.arange(following.size(-1), device=path.device) == continuation[path, None]
        ends = following.masked_fill(continues, FORBIDDEN).logsumexp(dim=-1)
        return _pick(marginals, path) - so_far, so_far + ends.masked_fill(self._is_last, 0)

    def _score(self, tags: Tensor) -> Tensor:
        if self._transitions.dim() == 2:  # Expanding would make the gradient batch times larger.
            steps = self._transitions[tags[:, :-1], tags[:, 1:]]
        else:
            steps = self._transitions[self._rows[:, None], tags[:, :-1], tags[:, 1:]]
        return (_pick(self._scores, tags) * self.mask).sum(1) + (steps * self.mask[:, 1:]).sum(1)

    def _scan(self, scores: Tensor, transitions: Tensor, *, only_last: bool = False) -> Tensor:
        """Sums, in log space, the scores of the paths that lead to each position and tag."""
        scores, transitions = scores.transpose(0, 1).double(), transitions.double()
        wanted = (self._last, self._rows) if only_last else ...
        if self._safe_steps:
            products, log_scales = _rescaled_products(scores, transitions, self._safe_steps)
            totals = products[wanted].clamp(min=1e-300).log() + log_scales[wanted]
        else:
            totals = _log_products(scores, transitions)[wanted]
        return totals if only_last else totals.transpose(0, 1)

    @cached_property
    def _safe_steps(self) -> int:
        """Counts the steps whose exponentials can be multiplied before they must be rescaled."""
        # Looking at the values would stall a GPU, where logsumexp is as quick anyway.
        if not self._scores.is_cpu:
            return 0
        reach = math.log(self._scores.size(-1)) + 1
        for each in (self._scores.detach(), self._transitions.detach()):
            low, high = functional.threshold(each, FORBIDDEN / 100, 0).aminmax()
            reach += max(-low.item(), high.item())
        return int(_SAFE_SPREAD / reach) if reach < _SAFE_SPREAD else 0

    def _reverse(self, values: Tensor) -> Tensor:
        return values[self._rows[:, None], self._reversal]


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
