import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot.errors import UserError
from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, mask_or_all

_MAX_DISTANCE = 8


class AttentionLayer(nn.Module):
    """Self-attention and a feed-forward network, each on a residual branch.

    Unlike torch's layer, each head learns a bias for the distance between two tokens. Without
    it, a few thousand utterances do not teach attention which word is the one before.
    """

    def __init__(self, dim: int, num_heads: int, dropout: float, residual_dropout: float) -> None:
        super().__init__()
        self.queries_keys_values = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 3 * dim))
        self.output = nn.Linear(dim, dim)
        self.feedforward = nn.Sequential(
            nn.LayerNorm(dim),
            nn.Linear(dim, 2 * dim),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(2 * dim, dim),
        )
        # Heads start out looking at near tokens: the even ones back, the odd ones ahead.
        offsets = torch.arange(-_MAX_DISTANCE, _MAX_DISTANCE + 1)
        sides = torch.arange(num_heads)[:, None] % 2 * 2 - 1
        self.distance_bias = nn.Parameter(-0.5 * offsets.abs() - 3.0 * (offsets * sides <= 0))
        self.residual_dropout = nn.Dropout(residual_dropout)
        self._num_heads, self._dropout = num_heads, dropout

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        # Shape: (3, batch, heads, tokens, dim / heads)
        projected = self.queries_keys_values(inputs).unflatten(-1, (3, self._num_heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        positions = torch.arange(inputs.size(1), device=inputs.device)
        attended = []
        for rows in positions.split(512):  # Bounds the memory that a very long row takes.
            distances = (positions - rows[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE)
            bias = self.distance_bias[:, distances + _MAX_DISTANCE].to(queries.dtype)
            bias = torch.where(mask[:, None, None], bias, -torch.inf)
            dropout = self._dropout if self.training else 0.0
            attended.append(
                functional.scaled_dot_product_attention(
                    queries.index_select(2, rows), keys, values, bias, dropout
                )
            )
        merged = torch.cat(attended, dim=2).transpose(1, 2).flatten(2)
        inputs = inputs + self.residual_dropout(self.output(merged))
        return inputs + self.residual_dropout(self.feedforward(inputs))


@Seq2SeqEncoder.register("xslot_multi_head")
class MultiHeadEncoder(BidirectionalEncoder):
    """Multi-head self-attention (Vaswani et al. 2017) on a projection of the input."""

    def __init__(
        self,
        input_dim: int,
        hidden_size: int,
        num_layers: int = 1,
        num_heads: int = 2,
        dropout: float = 0.1,
        residual_dropout: float = 0.2,
    ) -> None:
        super().__init__(input_dim, hidden_size)
        if hidden_size % num_heads:
            raise UserError(f'"hidden_size" {hidden_size} is no multiple of {num_heads} heads.')
        self.projection = nn.Linear(input_dim, hidden_size)
        self.layers = nn.ModuleList(
            AttentionLayer(hidden_size, num_heads, dropout, residual_dropout)
            for _ in range(num_layers)
        )
        self.norm = nn.LayerNorm(hidden_size)

    def is_bidirectional(self) -> bool:
        return False  # AllenNLP means by it that the output has two halves.

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        states = self.projection(inputs).float()
        for layer in self.layers:
            states = layer(states, mask)
        return self.norm(states) * mask[..., None]
