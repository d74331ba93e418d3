from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xslot_plugin.modules.crf.bio import BioScheme
from xslot_plugin.modules.crf.chain import LinearChain


class Crf(nn.Module):
    """A conditional random field over valid BIO sequences (He et al. 2020, eq. 5-6).

    With several `copies`, each utterance's route picks its own transitions.
    """

    def __init__(self, tags: Sequence[str], *, copies: int = 1) -> None:
        super().__init__()
        self.scheme = BioScheme(tags)
        self.transitions = nn.Parameter(torch.zeros(copies, len(tags), len(tags)))
        self.start = nn.Parameter(torch.zeros(copies, len(tags)))
        self.end = nn.Parameter(torch.zeros(copies, len(tags)))

    def forward(self, emissions: Tensor, mask: Tensor, routes: Tensor | None = None) -> LinearChain:
        return LinearChain(emissions, mask, *self.constrained(0 if routes is None else routes))

    def constrained(self, copy: int | slice | Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Gives the transitions, start and end of some copies, with invalid BIO ruled out."""
        return (
            self.transitions[copy] + self.scheme.transition_penalty,
            self.start[copy] + self.scheme.start_penalty,
            self.end[copy],
        )
