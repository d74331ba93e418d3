"""A highway LSTM with recurrent dropout (Zhang et al. 2016; L. He et al. 2017)."""

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all


class HighwayLayer(nn.Module):
    """Runs one layer in both directions.

    Weights are stacked as the cell's candidate; the input, forget, output and highway gates; and,
    for the input alone, what the highway carries.
    """

    def __init__(self, input_dim: int, hidden_size: int, recurrent_dropout: float) -> None:
        super().__init__()
        self._recurrent_dropout = recurrent_dropout
        self.ahead = nn.Linear(input_dim, 6 * hidden_size)
        self.back = nn.Linear(input_dim, 6 * hidden_size)
        self.state_weight = nn.Parameter(torch.empty(2, hidden_size, 5 * hidden_size))
        with torch.no_grad():
            for weight in (self.ahead.weight, self.back.weight, *self.state_weight.mT):
                for block in weight.split(hidden_size):
                    block.copy_(nn.init.orthogonal_(torch.empty(block.shape)))
            for bias in (self.ahead.bias, self.back.bias):
                bias.zero_()[2 * hidden_size : 3 * hidden_size] = 1

    def forward(self, inputs: Tensor, reverse: Reversal) -> Tensor:
        projected = torch.stack([self.ahead(inputs), self.back(reverse(inputs))]).transpose(1, 2)
        # One mask for all steps (Gal & Ghahramani 2016).
        ones = projected.new_ones(2, inputs.size(0), self.state_weight.size(1))
        dropout_mask = functional.dropout(ones, self._recurrent_dropout, self.training)
        outputs = self._recur(projected, self.state_weight.to(projected.dtype), dropout_mask)
        ahead, back = outputs.permute(1, 2, 0, 3)
        return torch.cat([ahead, reverse(back)], dim=-1)

    def _recur(self, projected: Tensor, weight: Tensor, dropout_mask: Tensor) -> Tensor:
        """Shape: from (2, tokens, batch, 6 * size) to (tokens, 2, batch, size)"""
        return _highway_steps(projected, weight, dropout_mask)


@torch.jit.script_if_tracing  # A trace would unroll the loop for one length.
def _highway_steps(projected: Tensor, weight: Tensor, dropout_mask: Tensor) -> Tensor:
    size = weight.size(1)
    output, cell = torch.zeros_like(dropout_mask), torch.zeros_like(dropout_mask)
    outputs = []
    for position in range(projected.size(1)):
        step = projected[:, position]
        sums = step[:, :, : 5 * size] + (output * dropout_mask) @ weight
        gates = sums[:, :, size:].sigmoid().reshape(2, -1, 4, size).permute(2, 0, 1, 3)
        input_gate, forget_gate, output_gate, highway_gate = gates[0], gates[1], gates[2], gates[3]
        cell = input_gate * sums[:, :, :size].tanh() + forget_gate * cell
        carried = step[:, :, 5 * size :]
        output = carried + highway_gate * (output_gate * cell.tanh() - carried)
        outputs.append(output)
    return torch.stack(outputs)


@Seq2SeqEncoder.register("xslot_highway_lstm")
class HighwayLstmEncoder(BidirectionalEncoder):
    """Computes what the stock `stacked_bidirectional_lstm` does, in far fewer operations."""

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
