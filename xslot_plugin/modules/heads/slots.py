"""From token features to a loss, or to a distribution over valid tag sequences."""

from typing import Optional

import torch
from allennlp.common import Registrable
from allennlp.data import Vocabulary
from torch import Tensor, nn
from torch.nn import functional

from xslot.inference.decoding import Tagging
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.labels import IGNORED, TAGS, label_names
from xslot_plugin.modules.crf import Crf
from xslot_plugin.modules.crf.bio import BioScheme
from xslot_plugin.modules.crf.chain import LinearChain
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
    scheme: BioScheme

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        hidden_sizes: Optional[list[int]] = None,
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

    def decode(
        self,
        emissions: Tensor,
        mask: Tensor,
        routes: Tensor | None,
        temperatures: Tensor,
        n_best: int,
    ) -> list[Tagging]:
        """Finds each row's best tags. `temperatures` has one number for each row."""
        # One temperature for all lets the rows share one matrix of transitions.
        common = temperatures[0].item() if (temperatures == temperatures[0]).all() else None
        taggings = []
        for rows in self.scheme.row_blocks(len(mask), n_best):
            own_routes = None if routes is None else routes[rows]
            chain = self.distribution(emissions[rows], mask[rows], own_routes)
            taggings += self.scheme.decode(chain.tempered(common or temperatures[rows]), n_best)
        return taggings

    def distribution(self, emissions: Tensor, mask: Tensor, routes: Tensor | None) -> LinearChain:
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
        hidden_sizes: Optional[list[int]] = None,
        dropout: float = 0.0,
        per_language: bool = False,
        factored: bool = False,
    ) -> None:
        super().__init__(vocab, input_dim, hidden_sizes, dropout, per_language, factored)
        self.crf = Crf(self.tags, copies=len(self.routes))
        self.scheme = self.crf.scheme

    def distribution(self, emissions: Tensor, mask: Tensor, routes: Tensor | None) -> LinearChain:
        return self.crf(emissions, mask, routes if self.per_language else None)

    def _row_losses(
        self, emissions: Tensor, mask: Tensor, routes: Tensor | None, tags: Tensor
    ) -> Tensor:
        return -self.distribution(emissions, mask, routes).log_prob(tags)


@SlotHead.register("xslot_softmax")
class SoftmaxHead(SlotHead):
    """Trains each token on its own, and decodes the likeliest valid sequence."""

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        hidden_sizes: Optional[list[int]] = None,
        dropout: float = 0.0,
        per_language: bool = False,
        label_smoothing: float = 0.0,
        factored: bool = False,
    ) -> None:
        super().__init__(vocab, input_dim, hidden_sizes, dropout, per_language, factored)
        self.scheme = BioScheme(self.tags)
        self._label_smoothing = label_smoothing

    def distribution(self, emissions: Tensor, mask: Tensor, routes: Tensor | None) -> LinearChain:
        transitions, start = self.scheme.transition_penalty, self.scheme.start_penalty
        return LinearChain(emissions, mask, transitions, start, torch.zeros_like(start))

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
