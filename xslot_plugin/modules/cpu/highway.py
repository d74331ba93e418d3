"""The highway LSTM's loop with its gradient written out."""

from typing import Any

import torch
from torch import Tensor

from xslot_plugin.modules.encoders.highway_lstm import HighwayLayer


class QuickHighwayLayer(HighwayLayer):
    def _recur(self, projected: Tensor, weight: Tensor, dropout_mask: Tensor) -> Tensor:
        return Recurrence.apply(projected, weight, dropout_mask)


class Recurrence(torch.autograd.Function):
    """Loops over the tokens, for both directions at once.

    Autograd would form the state weights' gradient at every step. Written out, it takes one
    product at the end, and each step backwards is a handful of operations.
    """

    @staticmethod
    def forward(context: Any, projected: Tensor, weight: Tensor, dropout_mask: Tensor) -> Tensor:
        """Takes and gives the shapes of `HighwayLayer._recur`."""
        size = weight.size(1)
        gates = projected.transpose(0, 1).clone(memory_format=torch.contiguous_format)
        candidate, input_gate, forget_gate, output_gate, highway_gate, carried = gates.chunk(
            6, dim=-1
        )
        outputs = gates.new_empty(candidate.shape)
        precise = torch.promote_types(gates.dtype, torch.float)
        cells = gates.new_zeros(len(gates) + 1, *dropout_mask.shape, dtype=precise)
        for step, summed in enumerate(gates[..., : 5 * size]):
            if step:
                summed += torch.bmm(outputs[step - 1] * dropout_mask, weight)
            summed[..., size:].sigmoid_()
            cell_input = input_gate[step] * candidate[step].tanh_()
            cell = torch.addcmul(cell_input, forget_gate[step], cells[step], out=cells[step + 1])
            hidden = output_gate[step] * cell.tanh().to(gates.dtype)
            torch.lerp(carried[step], hidden, highway_gate[step], out=outputs[step])
        context.save_for_backward(gates, cells, outputs, weight, dropout_mask)
        return outputs

    @staticmethod
    def backward(context: Any, grad_outputs: Tensor) -> tuple[Tensor, Tensor, None]:
        gates, cells, outputs, weight, dropout_mask = context.saved_tensors
        candidate, input_gate, forget_gate, output_gate, highway_gate, carried = gates.chunk(
            6, dim=-1
        )
        cell_tanh = cells[1:].tanh().to(gates.dtype)
        sigmoid_backward, tanh_backward = (
            torch.ops.aten.sigmoid_backward,
            torch.ops.aten.tanh_backward,
        )
        # The cell's derivatives by the first three sums, then the output's by the other three.
        derivatives = [
            tanh_backward(input_gate, candidate),
            sigmoid_backward(candidate, input_gate),
            sigmoid_backward(cells[:-1].to(gates.dtype), forget_gate),
            sigmoid_backward(highway_gate * cell_tanh, output_gate),
            sigmoid_backward(output_gate * cell_tanh - carried, highway_gate),
            1 - highway_gate,
        ]
        grad_sums = torch.stack(derivatives, dim=-2)
        cell_to_output = tanh_backward(highway_gate * output_gate, cell_tanh)
        recurrent = grad_sums[..., :5, :].flatten(-2)
        transposed = weight.mT.contiguous()
        grad_cell = torch.zeros_like(cells[0])
        for step in reversed(range(len(gates))):
            grad_output = grad_outputs[step]
            if step + 1 < len(gates):
                grad_output = grad_output.addcmul(
                    torch.bmm(recurrent[step + 1], transposed), dropout_mask
                )
                grad_cell *= forget_gate[step + 1]
            grad_cell.addcmul_(grad_output, cell_to_output[step])
            grad_sums[step, ..., :3, :] *= grad_cell.to(gates.dtype).unsqueeze(-2)
            grad_sums[step, ..., 3:, :] *= grad_output.unsqueeze(-2)
        grad_sums = grad_sums.flatten(-2).transpose(0, 1).contiguous()
        grad_weight = [
            (outputs[:-1, side] * dropout_mask[side]).flatten(0, 1).T
            @ grad_sums[side, 1:, :, : weight.size(2)].flatten(0, 1)
            for side in range(2)
        ]
        return grad_sums, torch.stack(grad_weight), None
