"""Which BIO tags may follow which, and reading a chain's best path as slots."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from xslot_plugin.data.spans import tags_to_spans
from xslot_plugin.modules.chain import FORBIDDEN, LinearChain


class Slot(NamedTuple):
    label: str
    start: int
    end: int
    confidence: float | None


class BioScheme(nn.Module):
    """Scores to add to a chain, so that only valid BIO sequences have any probability."""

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

    def names(self, paths: Tensor, mask: Tensor) -> list[list[str]]:
        rows = zip(paths.tolist(), mask.sum(dim=1).tolist(), strict=True)
        return [[self.tags[tag] for tag in path[:length]] for path, length in rows]

    def slots(self, chain: LinearChain, paths: Tensor, tags: list[list[str]]) -> list[list[Slot]]:
        """The spans of `paths`, whose names are `tags`, with their probabilities under `chain`."""
        openings, closings = chain.span_log_probs(paths, self.continuation)
        return [
            [
                Slot(label, start, end, math.exp(min(opening[start] + closing[end - 1], 0)))
                for label, start, end in tags_to_spans(row)
            ]
            for row, opening, closing in zip(
                tags, openings.tolist(), closings.tolist(), strict=True
            )
        ]
