"""Ways to join a language's own features with the shared ones."""

import torch
from allennlp.common import Registrable
from allennlp.common.checks import check_dimensions_match
from torch import Tensor, nn


class Adapter(nn.Module, Registrable):
    """Joins a column's features with the shared ones, as `forward(specific, shared)`."""

    default_implementation = "xslot_gate"

    def __init__(self, specific_dim: int, shared_dim: int) -> None:
        super().__init__()
        self.specific_dim, self.shared_dim = specific_dim, shared_dim
        self.output_dim = specific_dim

    def without_specific(self, shared: Tensor) -> Tensor:
        """Stands in for `forward` on the shared route. It must use no weights."""
        check_dimensions_match(
            self.specific_dim, self.shared_dim, "a column's output", "the shared column's output"
        )
        return shared


@Adapter.register("xslot_gate")
class GatedAdapter(Adapter):
    """Mixes the two with a learned gate (He et al. 2020, eq. 3-4)."""

    def __init__(self, specific_dim: int, shared_dim: int) -> None:
        super().__init__(specific_dim, shared_dim)
        same_size = specific_dim == shared_dim
        self.resize = nn.Identity() if same_size else nn.Linear(shared_dim, specific_dim)
        self.gate = nn.Linear(2 * specific_dim, specific_dim)

    def forward(self, specific: Tensor, shared: Tensor) -> Tensor:
        shared = self.resize(shared)
        gate = self.gate(torch.cat([specific, shared], dim=-1)).sigmoid()
        return torch.lerp(shared.to(gate.dtype), specific.to(gate.dtype), gate)


@Adapter.register("xslot_concat")
class ConcatAdapter(Adapter):
    """The paper's ablation "without neural adapters"."""

    def __init__(self, specific_dim: int, shared_dim: int) -> None:
        super().__init__(specific_dim, shared_dim)
        self.output_dim = specific_dim + shared_dim

    def forward(self, specific: Tensor, shared: Tensor) -> Tensor:
        return torch.cat([specific, shared], dim=-1)

    def without_specific(self, shared: Tensor) -> Tensor:
        return nn.functional.pad(shared, (self.specific_dim, 0))


@Adapter.register("xslot_separate")
class SeparateAdapter(Adapter):
    """Joins nothing: languages share no encoder, and the shared column serves only the rest."""

    def forward(self, specific: Tensor, shared: Tensor) -> Tensor:
        return specific
