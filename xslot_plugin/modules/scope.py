"""Tells text like the training data from off-topic text."""

import torch
from torch import Tensor, nn

from xslot.text.off_topic import is_off_topic
from xslot_plugin.modules.heads.prototypes import cosines

NUM_CLUSTERS = 32  # The centroids of a model that has no intents
NUM_NEGATIVES = 8
_NEGATIVE_WEIGHT = 2.0
_FAR = -1e4


class Scope(nn.Module):
    """Scores a sentence by its nearest centroid of training rows, and by its intents' energy.

    It scores lower if it lies nearer to a negative: a centroid of gibberish, or of the rows of an
    off-topic intent. `training/scope.py` fits the buffers when training ends.
    """

    centre: Tensor
    centroids: Tensor
    negatives: Tensor
    weights: Tensor  # Of the two kinds of evidence
    thresholds: Tensor  # For each route
    off_topic: Tensor

    def __init__(self, dim: int, intents: list[str], num_routes: int) -> None:
        super().__init__()
        off_topic = [is_off_topic(intent) for intent in intents]
        self.has_off_topic = any(off_topic) and not all(off_topic)
        mask = torch.tensor(off_topic, dtype=torch.bool) & self.has_off_topic
        self.register_buffer("off_topic", mask, persistent=False)
        self.register_buffer("centre", torch.zeros(dim))
        self.register_buffer("centroids", torch.zeros(max(len(intents), NUM_CLUSTERS), dim))
        self.register_buffer("negatives", torch.zeros(2 * NUM_NEGATIVES, dim))
        self.register_buffer("weights", torch.zeros(2))
        self.register_buffer("thresholds", torch.zeros(num_routes))

    def evidence(self, vectors: Tensor, logits: Tensor | None) -> Tensor:
        """Shape: from (batch, dim) and (batch, intents) to (batch, 2)"""
        nearest, negative = (
            cosines(vectors - self.centre, each).amax(dim=1)
            for each in (self.centroids, self.negatives)
        )
        nearness = nearest - _NEGATIVE_WEIGHT * (negative - nearest).relu()
        if logits is None:
            return torch.stack([nearness, torch.zeros_like(nearness)], dim=1)
        return torch.stack([nearness, (logits + _FAR * self.off_topic).logsumexp(dim=1)], dim=1)

    def forward(self, vectors: Tensor, logits: Tensor | None, routes: Tensor) -> Tensor:
        """Gives `in_scope`, which is a half at the route's threshold. Shape: (batch,)"""
        margin = (self.evidence(vectors, logits) * self.weights).sum(1) - self.thresholds[routes]
        if logits is not None and self.has_off_topic:
            best, best_off_topic = (
                (logits + _FAR * hidden).amax(dim=1) for hidden in (self.off_topic, ~self.off_topic)
            )
            margin = margin.minimum(best - best_off_topic)
        return margin.sigmoid()
