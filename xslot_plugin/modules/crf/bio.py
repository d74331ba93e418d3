"""Which BIO tags may follow which, and reading a chain's best path as slots."""

import math
from collections.abc import Sequence
from itertools import repeat

import torch
from torch import Tensor, nn

from xslot.inference.decoding import Tagging
from xslot_plugin.modules.crf.chain import FORBIDDEN, LinearChain

_MAX_SCORES = 1 << 23


class BioScheme(nn.Module):
    """Holds the scores that rule out invalid BIO, and names the tags of a chain's paths."""

    transition_penalty: Tensor
    start_penalty: Tensor
    continuation: Tensor

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        self.tags = list(tags)
        index = {tag: position for position, tag in enumerate(tags)}
        # For each tag, the I- tag that would continue its span, or -1.
        continuation = torch.tensor([index.get(f"I-{tag[2:]}", -1) for tag in tags])
        inside = torch.tensor([tag.startswith("I-") for tag in tags])
        forbidden = inside & (continuation[:, None] != torch.arange(len(tags)))
        self.register_buffer("continuation", continuation, persistent=False)
        self.register_buffer("transition_penalty", forbidden * FORBIDDEN, persistent=False)
        self.register_buffer("start_penalty", inside * FORBIDDEN, persistent=False)

    def row_blocks(self, rows: int, n_best: int = 1) -> list[slice]:
        """Cuts a batch into blocks to decode in turn. A row takes the square of the tag count."""
        size = max(_MAX_SCORES // (len(self.tags) ** 2 * n_best), 1)
        return [slice(start, start + size) for start in range(0, rows, size)]

    def decode(
        self, chain: LinearChain, n_best: int = 1, paths: Tensor | None = None
    ) -> list[Tagging]:
        """Gives each row's best tags, or those of `paths`, and their spans' probabilities."""
        paths = chain.argmax() if paths is None else paths
        openings, closings = chain.span_log_probs(paths, self.continuation)
        rankings = self._rankings(chain, n_best) if n_best > 1 else repeat(())
        tags = self._names(paths, chain.mask)
        return list(map(Tagging, tags, openings.tolist(), closings.tolist(), rankings))

    def _rankings(self, chain: LinearChain, count: int) -> list[list[tuple[list[str], float]]]:
        """Gives each row's likeliest tag sequences, with their probabilities."""
        found: list[dict[tuple[str, ...], float]] = [{} for _ in chain.mask]
        for paths in chain.topk(count).unbind(dim=1):
            rows = zip(self._names(paths, chain.mask), chain.log_prob(paths).tolist(), strict=True)
            for own, (tags, log_prob) in zip(found, rows, strict=True):
                if log_prob > FORBIDDEN / 100:
                    own.setdefault(tuple(tags), math.exp(min(log_prob, 0)))
        return [[(list(tags), chance) for tags, chance in own.items()] for own in found]

    def _names(self, paths: Tensor, mask: Tensor) -> list[list[str]]:
        rows = zip(paths.tolist(), mask.sum(dim=1).tolist(), strict=True)
        return [[self.tags[tag] for tag in path[:length]] for path, length in rows]
