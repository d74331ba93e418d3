from collections.abc import Iterable

import torch
from torch import Tensor, nn

from xslot.text.spans import OUTSIDE
from xslot.text.utterance import Utterance

_SMOOTHING = 0.1
_FREE = 2.0  # A slot type that e^-2 of an intent's rows have is not marked down.


class SlotPrior(nn.Module):
    """Marks down the slot types that the likely intents seldom had in training."""

    def __init__(self, intents: list[str], tags: list[str]) -> None:
        super().__init__()
        self.intents, self.tags = intents, tags
        # The rows with each intent and slot type. "O" counts all. A transfer copies no buffer.
        self.counts = nn.Parameter(torch.zeros(len(intents), len(tags)), requires_grad=False)
        self._outside = tags.index(OUTSIDE)

    def count(self, rows: Iterable[Utterance]) -> None:
        intents, tags = ({name: n for n, name in enumerate(e)} for e in (self.intents, self.tags))
        counts = [[0] * len(tags) for _ in intents]
        for row in rows:
            if row.slots is not None and row.intent in intents:
                own = {f"{prefix}-{slot.kind}" for slot in row.slots for prefix in "BI"}
                for tag in tags.keys() & {OUTSIDE, *own}:
                    counts[intents[row.intent]][tags[tag]] += 1
        self.counts.add_(self.counts.new_tensor(counts))

    def forward(self, intent_logits: Tensor) -> Tensor:
        """Gives what to add to each word's emissions. Shape: (batch, 1, tags)"""
        smoothed = self.counts + _SMOOTHING
        shares = intent_logits.softmax(dim=-1) @ (smoothed / smoothed[:, self._outside, None])
        return (shares.float().log() + _FREE).clamp(max=0)[:, None]
