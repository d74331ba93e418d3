"""From token features to emissions, and from those to a loss."""

import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.labels import IGNORED, TAGS, label_names
from xslot_plugin.modules.crf import Crf
from xslot_plugin.modules.crf.bio import BioScheme
from xslot_plugin.modules.heads.feedforward import hidden_layers


class TagFactors(nn.Module):
    """Weights that tags share, by slot type and by prefix, so a rare tag learns from others."""

    factors: Tensor

    def __init__(self, tags: list[str], dim: int) -> None:
        super().__init__()
        pairs = [(tag[0], f"type {tag[2:]}") for tag in tags]
        self.names = sorted({name for pair in pairs for name in pair})
        self.weight = nn.Parameter(torch.zeros(len(self.names), dim))
        factors = torch.tensor([list(map(self.names.index, pair)) for pair in pairs])
        self.register_buffer("factors", factors, persistent=False)

    def forward(self) -> Tensor:
        """Shape: (tags, dim)"""
        return functional.embedding(self.factors, self.weight).sum(dim=1)


class SlotHead(nn.Module, Registrable):
    """Scores the tags of each token. With `per_language`, each route has its own output layer."""

    default_implementation = "xslot_crf"

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        hidden_sizes: list[int] | None = None,
        dropout: float = 0.0,
        per_language: bool = False,
        factored: bool = False,
    ) -> None:
        super().__init__()
        self.tags = label_names(vocab, TAGS)
        self.per_language = per_language
        self.routes = ["shared", *(known_languages(vocab) if per_language else ())]
        self.feedforward, dim = hidden_layers(input_dim, hidden_sizes or [], dropout)
        shape = len(self.routes), len(self.tags)
        self.weight = nn.Parameter(torch.empty(*shape, dim).uniform_(-(dim**-0.5), dim**-0.5))
        self.bias = nn.Parameter(torch.zeros(shape))
        self.factors = TagFactors(self.tags, dim) if factored else None

    def forward(self, features: Tensor, routes: Tensor | None) -> Tensor:
        """Gives the emissions. Shape: (batch, tokens, tags)"""
        hidden = self.feedforward(features)
        weight = self.weight if self.factors is None else self.weight + self.factors()
        if not self.per_language:
            return functional.linear(hidden, weight[0], self.bias[0]).float()
        return (hidden @ weight[routes].mT + self.bias[routes][:, None]).float()

    def loss(self, emissions: Tensor, mask: Tensor, routes: Tensor | None, tags: Tensor) -> Tensor:
        """Gives the mean over tokens. Rows that lack tags, or have an unseen one, are left out."""
        counted = mask & (tags != IGNORED).all(dim=1, keepdim=True)
        losses = self._row_losses(emissions, mask, routes, tags.clamp(min=0))
        return (losses * counted[:, 0]).sum() / counted.sum().clamp(min=1)

    def chain_weights(self) -> tuple[Tensor, Tensor, Tensor]:
        """Gives the transitions, start and end for decoding, each with a first axis of copies."""
        raise NotImplementedError

    def _row_losses(
        self, emissions: Tensor, mask: Tensor, routes: Tensor | None, tags: Tensor
    ) -> Tensor:
        raise NotImplementedError


@SlotHead.register("xslot_crf")
class CrfHead(SlotHead):
    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        hidden_sizes: list[int] | None = None,
        dropout: float = 0.0,
        per_language: bool = False,
        factored: bool = False,
    ) -> None:
        super().__init__(vocab, input_dim, hidden_sizes, dropout, per_language, factored)
        self.crf = Crf(self.tags, copies=len(self.routes))

    def chain_weights(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.crf.constrained(slice(None))

    def _row_losses(
        self, emissions: Tensor, mask: Tensor, routes: Tensor | None, tags: Tensor
    ) -> Tensor:
        return -self.crf(emissions, mask, routes if self.per_language else None).log_prob(tags)


@SlotHead.register("xslot_softmax")
class SoftmaxHead(SlotHead):
    """Trains each token on its own, and decodes the likeliest valid sequence."""

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        hidden_sizes: list[int] | None = None,
        dropout: float = 0.0,
        per_language: bool = False,
        label_smoothing: float = 0.0,
        factored: bool = False,
    ) -> None:
        super().__init__(vocab, input_dim, hidden_sizes, dropout, per_language, factored)
        self.scheme = BioScheme(self.tags)
        self._label_smoothing = label_smoothing

    def chain_weights(self) -> tuple[Tensor, Tensor, Tensor]:
        start = self.scheme.start_penalty[None]
        return self.scheme.transition_penalty[None], start, torch.zeros_like(start)

    def _row_losses(
        self, emissions: Tensor, mask: Tensor, routes: Tensor | None, tags: Tensor
    ) -> Tensor:
        losses = functional.cross_entropy(
            emissions.flatten(0, 1),
            tags.flatten(),
            reduction="none",
            label_smoothing=self._label_smoothing,
        )
        return (losses.view_as(mask) * mask).sum(dim=1)
