import torch
from allennlp.modules import Seq2VecEncoder
from torch import Tensor, nn

from xslot_plugin.modules.encoders.directions import mask_or_all


@Seq2VecEncoder.register("xslot_multi_dim_attention")
class MultiDimAttention(Seq2VecEncoder):
    """Pools tokens with a separate softmax for each feature (Shen et al. 2018, source2token)."""

    def __init__(self, input_dim: int, hidden_size: int = 0) -> None:
        super().__init__()
        self._dim = input_dim
        hidden_size = hidden_size or input_dim
        self.scorer = nn.Sequential(
            nn.Linear(input_dim, hidden_size), nn.ELU(), nn.Linear(hidden_size, input_dim)
        )

    def get_input_dim(self) -> int:
        return self._dim

    def get_output_dim(self) -> int:
        return self._dim

    def forward(self, tokens: Tensor, mask: Tensor | None = None) -> Tensor:
        return attend(self.scorer(tokens), tokens, mask_or_all(tokens, mask))


def attend(scores: Tensor, values: Tensor, mask: Tensor) -> Tensor:
    """Averages over the last dimension but one, feature by feature. Zeros if all is masked."""
    hidden = ~mask[..., None]
    weights = scores.masked_fill(hidden, torch.finfo(scores.dtype).min).softmax(dim=-2)
    return (weights * values).sum(dim=-2) * mask.any(dim=-1, keepdim=True)
