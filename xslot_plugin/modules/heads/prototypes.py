"""An intent head that keeps what a sentence encoder knew, when it is tuned on few rows."""

from collections.abc import Sequence

import torch
from allennlp.data import Vocabulary
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.modules.heads.intents import IntentHead


def sentence_vectors(features: Tensor, mask: Tensor) -> Tensor:
    """Averages the words. Shape: from (batch, words, dim) to (batch, dim)"""
    weights = mask[..., None].float()
    return (features.float() * weights).sum(dim=1) / weights.sum(dim=1)


def cosines(vectors: Tensor, others: Tensor) -> Tensor:
    """Shape: from (batch, dim) and (others, dim) to (batch, others)"""
    with torch.autocast("cpu" if vectors.is_meta else vectors.device.type, enabled=False):
        return functional.normalize(vectors) @ functional.normalize(others).T


@IntentHead.register("xslot_prototypes")
class PrototypeHead(IntentHead):
    """Scores an intent by `scale` times the cosine of the sentence vector and its prototype.

    A prototype starts as the mean of its intent's rows and name, under the untuned encoder.
    `anchor_weight` keeps each row's vector, however it is augmented, near where it started.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        scale: float = 16.0,
        anchor_weight: float = 1.0,
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(vocab, label_smoothing)
        self.prototypes = nn.Parameter(torch.zeros(len(self.intents), input_dim))
        # No buffer, so that a transfer copies it.
        self.centre = nn.Parameter(torch.zeros(input_dim), requires_grad=False)
        self.anchors: dict[str, Tensor] = {}  # By a row's text. Only training has them.
        self._scale, self._anchor_weight = scale, anchor_weight

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        centred = sentence_vectors(features, mask) - self.centre
        return self._scale * cosines(centred, self.prototypes)

    @torch.no_grad()
    def start(self, vectors: Tensor, intents: Tensor, names: Tensor) -> None:
        """Places the prototypes that are new, from the vectors of rows and of intents' names."""
        if not self.centre.any() and len(intents.unique()) > 1:
            self.centre.copy_(vectors.mean(dim=0))
        sums = functional.normalize(names - self.centre).index_add(
            0, intents, functional.normalize(vectors - self.centre)
        )
        is_new = ~self.prototypes.any(dim=1)
        self.prototypes[is_new] = functional.normalize(sums)[is_new]

    def anchors_of(self, texts: Sequence[str | None]) -> Tensor:
        """Gives each row's anchor, or zeros if it has none. Shape: (batch, dim)"""
        zeros = torch.zeros(self.centre.shape)
        return torch.stack([self.anchors.get(text or "", zeros) for text in texts])

    def anchor_loss(self, vectors: Tensor, anchors: Tensor) -> Tensor:
        """Gives the mean cosine distance from the anchors. A row that has none adds nothing."""
        own = functional.cosine_similarity(vectors - self.centre, anchors - self.centre)
        return self._anchor_weight * ((1 - own) * anchors.any(dim=1)).mean()
