"""A highway LSTM with recurrent dropout (Zhang et al. 2016; L. He et al. 2017)."""

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all


class HighwayLayer(nn.Module):
    """Both directions of one layer, stepped together.

    Weights are stacked as the input, forget, output and highway gates, the cell's candidate, and
    (for the input alone) what the highway carries.
    """

    def __init__(self, input_dim: int, hidden_size: int, recurrent_dropout: float) -> None:
        super().__init__()
        self._recurrent_dropout = recurrent_dropout
        self.input_weight = nn.Parameter(torch.empty(2, input_dim, 6 * hidden_size))
        self.state_weight = nn.Parameter(torch.empty(2, hidden_size, 5 * hidden_size))
        self.bias = nn.Parameter(torch.zeros(2, 1, 6 * hidden_size))
        with torch.no_grad():
            for direction in (*self.input_weight, *self.state_weight):
                for block in direction.split(hidden_size, dim=1):
                    block.copy_(nn.init.orthogonal_(torch.empty(block.shape)))
            self.bias[..., hidden_size : 2 * hidden_size] = 1

    def forward(self, inputs: Tensor, reverse: Reversal) -> Tensor:
        batch, length, _ = inputs.shape
        size = self.state_weight.size(1)
        # Shape: (directions, tokens * batch, input_dim)
        both = torch.stack([inputs.transpose(0, 1), reverse(inputs).transpose(0, 1)]).flatten(1, 2)
        projected = torch.baddbmm(self.bias, both, self.input_weight).unflatten(1, (length, batch))
        state_weight = self.state_weight.to(projected.dtype)
        # One mask for all steps (Gal & Ghahramani 2016).
        ones = projected.new_ones(2, batch, size)
        kept = functional.dropout(ones, self._recurrent_dropout, self.training)
        cell = torch.zeros_like(ones, dtype=torch.float)
        outputs: list[Tensor] = []
        for step in projected.unbind(dim=1):
            summed, carried = step.split([5 * size, size], dim=-1)
            if outputs:
                summed = torch.baddbmm(summed, outputs[-1] * kept, state_weight)
            gates, candidate = summed.split([4 * size, size], dim=-1)
            admit, keep, emit, highway = gates.sigmoid().chunk(4, dim=-1)
            cell = torch.addcmul(keep * cell, admit, candidate.tanh())
            outputs.append(torch.lerp(carried, emit * cell.tanh().to(emit.dtype), highway))
        ahead, back = torch.stack(outputs, dim=2)
        return torch.cat([ahead, reverse(back)], dim=-1)


@Seq2SeqEncoder.register("xslot_highway_lstm")
class HighwayLstmEncoder(BidirectionalEncoder):
    """The function of the stock `stacked_bidirectional_lstm`, in far fewer operations."""

    def __init__(
        self,
        input_dim: int,
        hidden_size: int,
        num_layers: int = 1,
        recurrent_dropout: float = 0.1,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(input_dim, 2 * hidden_size)
        sizes = [input_dim] + [2 * hidden_size] * (num_layers - 1)
        self.layers = nn.ModuleList(
            HighwayLayer(size, hidden_size, recurrent_dropout) for size in sizes
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        reverse = Reversal(mask)
        for depth, layer in enumerate(self.layers):
            inputs = layer(self.dropout(inputs) if depth else inputs, reverse)
        return inputs * mask[..., None]
