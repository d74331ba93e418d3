"""A highway LSTM with recurrent dropout (Zhang et al. 2016; L. He et al. 2017)."""

from typing import Any

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all
from xslot_plugin.modules.quick_layers import Dropout


class Recurrence(torch.autograd.Function):
    """The loop over tokens, for both directions at once.

    Autograd would form the state weights' gradient at every step. Written out, it takes one
    product at the end, and each step backwards is a handful of operations.
    """

    @staticmethod
    def forward(context: Any, projected: Tensor, weight: Tensor, kept: Tensor) -> Tensor:
        """`projected` is (directions, tokens, batch, 6 * size), and `kept` the dropout mask."""
        size = weight.size(1)
        gates = projected.transpose(0, 1).clone(memory_format=torch.contiguous_format)
        candidate, admit, keep, emit, highway, carried = gates.chunk(6, dim=-1)
        outputs = gates.new_empty(candidate.shape)
        precise = torch.promote_types(gates.dtype, torch.float)
        cells = gates.new_zeros(len(gates) + 1, *kept.shape, dtype=precise)
        for step, summed in enumerate(gates[..., : 5 * size]):
            if step:
                summed += torch.bmm(outputs[step - 1] * kept, weight)
            summed[..., size:].sigmoid_()
            fresh = admit[step] * candidate[step].tanh_()
            cell = torch.addcmul(fresh, keep[step], cells[step], out=cells[step + 1])
            shown = emit[step] * cell.tanh().to(gates.dtype)
            torch.lerp(carried[step], shown, highway[step], out=outputs[step])
        context.save_for_backward(gates, cells, outputs, weight, kept)
        return outputs

    @staticmethod
    def backward(context: Any, output_gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, cells, outputs, weight, kept = context.saved_tensors
        candidate, admit, keep, emit, highway, carried = gates.chunk(6, dim=-1)
        squashed = cells[1:].tanh().to(gates.dtype)
        through_sigmoid, through_tanh = (
            torch.ops.aten.sigmoid_backward,
            torch.ops.aten.tanh_backward,
        )
        # The cell's derivatives by the first three sums, then the output's by the other three.
        derivatives = [
            through_tanh(admit, candidate),
            through_sigmoid(candidate, admit),
            through_sigmoid(cells[:-1].to(gates.dtype), keep),
            through_sigmoid(highway * squashed, emit),
            through_sigmoid(emit * squashed - carried, highway),
            1 - highway,
        ]
        gradients = torch.stack(derivatives, dim=-2)
        output_by_cell = through_tanh(highway * emit, squashed)
        recurrent = gradients[..., :5, :].flatten(-2)
        transposed = weight.mT.contiguous()
        by_cell = torch.zeros_like(cells[0])
        for step in reversed(range(len(gates))):
            by_output = output_gradients[step]
            if step + 1 < len(gates):
                by_output = by_output.addcmul(torch.bmm(recurrent[step + 1], transposed), kept)
                by_cell *= keep[step + 1]
            by_cell.addcmul_(by_output, output_by_cell[step])
            gradients[step, ..., :3, :] *= by_cell.to(gates.dtype).unsqueeze(-2)
            gradients[step, ..., 3:, :] *= by_output.unsqueeze(-2)
        gradients = gradients.flatten(-2).transpose(0, 1).contiguous()
        by_weight = [
            (outputs[:-1, side] * kept[side]).flatten(0, 1).T
            @ gradients[side, 1:, :, : weight.size(2)].flatten(0, 1)
            for side in range(2)
        ]
        return gradients, torch.stack(by_weight), None


class HighwayLayer(nn.Module):
    """Weights are stacked as the cell's candidate; the input, forget, output and highway gates;
    and, for the input alone, what the highway carries.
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
        ones = projected.new_ones(2, len(inputs), self.state_weight.size(1))
        kept = functional.dropout(ones, self._recurrent_dropout, self.training)
        outputs = Recurrence.apply(projected, self.state_weight.to(projected.dtype), kept)
        ahead, back = outputs.permute(1, 2, 0, 3)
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
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        reverse = Reversal(mask)
        for depth, layer in enumerate(self.layers):
            inputs = layer(self.dropout(inputs) if depth else inputs, reverse)
        return inputs * mask[..., None]
