"""A distribution over tag sequences. Everything is batched, and loops only over positions."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional

FORBIDDEN = -1e9  # Finite, as -inf would give NaN gradients.
# In float64, exp() stays exact for scores that lie this close, even summed over a few steps.
_SAFE_SPREAD = 100.0


class LinearChain:
    """Sequences scored by `emissions`, shaped (batch, tokens, tags), and by their transitions.

    `transitions[..., i, j]` scores tag j after tag i. Like `start` and `end`, it may have a batch
    dimension. `mask` is true on a prefix of each row, of one token or more.
    """

    def __init__(
        self, emissions: Tensor, mask: Tensor, transitions: Tensor, start: Tensor, end: Tensor
    ) -> None:
        batch, length, tags = emissions.shape
        positions = torch.arange(length, device=mask.device)
        self.mask = mask
        self._last = mask.sum(dim=1) - 1
        self._is_last = positions == self._last[:, None]
        self._reversal = torch.where(mask, self._last[:, None] - positions, positions)
        self._rows = torch.arange(batch, device=mask.device)
        self._transitions = transitions.float()
        self._each_transitions = self._transitions.expand(batch, tags, tags)
        # With start and end folded in, every position is scored alike.
        self._scores = (
            emissions.float().masked_fill(~mask[..., None], 0)
            + (positions == 0)[:, None] * start.float().unsqueeze(-2)
            + self._is_last[..., None] * end.float().unsqueeze(-2)
        )

    def tempered(self, temperature: Tensor | float) -> "LinearChain":
        """The chain with its scores divided by one temperature, or by one for each row."""
        if isinstance(temperature, Tensor):
            temperature = temperature[:, None, None]
        zeros = self._scores.new_zeros(self._scores.size(-1))
        scores, transitions = self._scores / temperature, self._transitions / temperature
        return LinearChain(scores, self.mask, transitions, zeros, zeros)

    def log_prob(self, tags: Tensor) -> Tensor:
        """Shape: (batch,)"""
        return (self._score(tags).double() - self.log_partition).float()

    @cached_property
    def log_partition(self) -> Tensor:
        return self._forward[self._rows, self._last].logsumexp(dim=-1)

    @torch.no_grad()
    def argmax(self) -> Tensor:
        """The Viterbi path. Shape: (batch, tokens)"""
        into = self._transitions.mT.contiguous()
        scores = self._scores.unbind(dim=1)
        best = [scores[0]]
        for score in scores[1:]:
            previous = best[-1] - best[-1].amax(dim=-1, keepdim=True)  # Keeps long rows precise.
            best.append((previous[:, None] + into).amax(dim=-1) + score)
        # Finding the best predecessor of one tag again is cheaper than storing it for all.
        into = into.expand_as(self._each_transitions)
        path = [best[-1].argmax(dim=-1)]
        for position in range(len(best) - 2, -1, -1):
            onward = into[self._rows, path[-1]] * self.mask[:, position + 1, None]
            path.append((best[position] + onward).argmax(dim=-1))
        return torch.stack(path[::-1], dim=1) * self.mask

    @torch.no_grad()
    def topk(self, count: int) -> Tensor:
        """The best paths, best first. Shape: (batch, count, tokens)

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
        """Two tensors, each (batch, tokens), that give the exact probability of `path`'s spans.

        `opening[i] + closing[j]` is the log probability that tokens i to j have their tags in
        `path`, and that the span ends at j: the next tag is not `continuation[path[j]]`.
        """
        backward = self._reverse(self._scan(self._reverse(self._scores), self._transitions.mT))
        marginals = (self._forward + backward - self._scores).log_softmax(dim=-1)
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

    @cached_property
    def _forward(self) -> Tensor:
        return self._scan(self._scores, self._transitions)

    def _scan(self, scores: Tensor, transitions: Tensor) -> Tensor:
        """At each position and tag, the log of the summed scores of the paths that lead there."""
        advance = self._log_product_with(transitions.double())
        first, *others = scores.double().unbind(dim=1)
        totals = [first]
        for score in others:
            totals.append(advance(totals[-1]) + score)
        return torch.stack(totals, dim=1)

    def _log_product_with(self, transitions: Tensor) -> Callable[[Tensor], Tensor]:
        if not self._is_safe_to_exponentiate:
            return lambda totals: (totals[..., None] + transitions).logsumexp(dim=-2)
        factors = transitions.exp()

        def rescaled_product(totals: Tensor) -> Tensor:
            peak = totals.detach().amax(dim=-1, keepdim=True)
            product = ((totals - peak).exp()[:, None] @ factors).squeeze(1)
            return product.clamp(min=1e-300).log() + peak

        return rescaled_product

    @cached_property
    def _is_safe_to_exponentiate(self) -> bool:
        # Looking at the values would stall a GPU, where logsumexp is as quick anyway.
        if not self._scores.is_cpu:
            return False
        scores = [self._scores.detach(), self._transitions.detach()]
        reach = sum(each.masked_fill(each < FORBIDDEN / 100, 0).abs().max() for each in scores)
        return bool(reach < _SAFE_SPREAD)

    def _reverse(self, values: Tensor) -> Tensor:
        return values[self._rows[:, None], self._reversal]


def _pick(values: Tensor, tags: Tensor) -> Tensor:
    return values.gather(-1, tags[..., None]).squeeze(-1)
