"""The language discriminator of He et al. 2020 (eq. 7-8), trained through reversed gradients."""

from typing import Any

import torch
from allennlp.common import FromParams
from allennlp.data import Vocabulary
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.data.indexers.word_indexer import seen_languages
from xslot_plugin.modules.routes import SHARED
from xslot_plugin.modules.windows import WindowPooling


class _ReverseGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(weight)
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return -context.saved_tensors[0] * gradient, None


class LanguageDiscriminator(nn.Module, FromParams):
    """Learns to tell languages apart, and pushes the features it reads to hide them.

    The push rises from 0 to `weight` over `ramp_steps` training steps (Ganin & Lempitsky's
    schedule). The discriminator itself always learns at full strength.
    """

    steps: Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        widths: list[int] | None = None,
        num_filters: int = 50,
        weight: float = 0.01,
        ramp_steps: int = 1000,
    ) -> None:
        super().__init__()
        self.languages = seen_languages(vocab)
        self.pooling = WindowPooling(input_dim, widths or [1, 3, 5], num_filters)
        self.output = nn.Linear(self.pooling.output_dim, max(len(self.languages), 1))
        self._weight, self._ramp_steps = weight, max(ramp_steps, 1)
        self.register_buffer("steps", torch.tensor(0))  # Saved, so that --recover resumes the ramp.

    @property
    def reversal_weight(self) -> Tensor:
        return self._weight * torch.tanh(5 * self.steps / self._ramp_steps)

    def forward(self, features: Tensor, mask: Tensor, routes: Tensor) -> tuple[Tensor, Tensor]:
        """Gives the loss, and the counts of right and of all guesses.

        Unknown languages are left out.

        `routes` count on past the model's languages, into those of unlabelled text.
        """
        if self.training:
            self.steps += 1
        features = _ReverseGradient.apply(features, self.reversal_weight)
        logits = self.output(self.pooling(features, mask)).float()
        known = (routes != SHARED).sum()
        loss = functional.cross_entropy(logits, routes - 1, ignore_index=-1, reduction="sum")
        right = (logits.argmax(dim=-1) == routes - 1).sum()
        return loss / known.clamp(min=1), torch.stack([right, known])
