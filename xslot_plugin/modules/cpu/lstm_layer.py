"""One bidirectional LSTM layer for the CPU, in large products and with its own gradient.

Both directions take their steps together, the second on reversed rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xslot.features.batching import common_size
from xslot_plugin.modules.cpu.lstm_steps import Packing
from xslot_plugin.modules.cpu.products import prepared, product

_Adder = Callable[[Tensor, Tensor], object]
_WORTH_COMPARING = 128
_sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input
_tanh_backward = torch.ops.aten.tanh_backward.grad_input


class Direction(NamedTuple):
    """One direction's weights. Gates are stacked as in torch: input, forget, candidate, output."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias: Tensor


class Layer(NamedTuple):
    ahead: Direction
    back: Direction
    stacked_weight_hh: Tensor | None = None  # Both directions' `weight_hh`, one above the other.

    def prepared(self) -> Layer:
        """Copies the weights into the layout that is quickest for many calls of `run_layer`."""
        pair = self.ahead, self.back
        ahead, back = (Direction(prepared(one), prepared(other), bias) for one, other, bias in pair)
        return Layer(ahead, back, prepared(torch.cat([each.weight_hh for each in pair])))


def run_layer(inputs: Tensor, packing: Packing, layer: Layer, *, is_first: bool) -> Tensor:
    """Runs a layer with no gradient. Shape: from (tokens, dim) to (tokens, 2 * hidden size)"""
    compares = is_first and len(inputs) >= _WORTH_COMPARING
    rows, places = _distinct(inputs) if compares else (inputs, torch.arange(len(inputs)))
    gates = inputs.new_empty(2, len(inputs), len(layer.ahead.bias))
    orders = places, places[packing.reversal]
    for own, order, (weight_ih, _, bias) in zip(gates, orders, layer[:2], strict=True):
        torch.index_select(product(rows, weight_ih, bias), 0, order, out=own)
    if packing.sizes[0] == 1 and layer.stacked_weight_hh is not None:
        add_products: _Adder = partial(_add_one_rows_products, layer.stacked_weight_hh)
    else:
        add_products = _product_adder([layer.ahead.weight_hh, layer.back.weight_hh])
    return packing.joined(_recur(gates, packing, add_products)[0])


class TrainedLayer(torch.autograd.Function):
    """Runs a layer with a gradient. It takes the tensors of both directions one by one."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, packing: Packing, *weights: Tensor) -> Tensor:
        sides = inputs, inputs.index_select(0, packing.reversal)
        gates = torch.stack(
            [product(*each) for each in zip(sides, weights[::3], weights[2::3], strict=True)]
        )
        outputs, cells = _recur(gates, packing, _product_adder(weights[1::3]))
        context.packing = packing
        context.save_for_backward(gates, cells, outputs, *sides, *weights)
        return packing.joined(outputs)

    @staticmethod
    def backward(context: Any, grad_joined: Tensor) -> tuple[Tensor | None, ...]:
        gates, cells, outputs, ahead, back, *weights = context.saved_tensors
        packing = context.packing
        grad_ahead, grad_back = grad_joined.chunk(2, dim=1)
        grad_outputs = torch.stack([grad_ahead, grad_back.index_select(0, packing.reversal)])
        grad_sums = _recur_backward(gates, cells, grad_outputs, packing, weights[1::3])
        earlier = packing.earlier(outputs)
        grad_weights = []
        for own, inputs, states in zip(grad_sums, (ahead, back), earlier, strict=True):
            later = own[packing.sizes[0] :]
            grad_weights += [product(own.T, inputs.T), product(later.T, states.T), own.sum(dim=0)]
        grad_inputs = None
        if context.needs_input_grad[0]:
            first, second = (
                product(own, each.T) for own, each in zip(grad_sums, weights[::3], strict=True)
            )
            grad_inputs = first.add_(second.index_select(0, packing.reversal))
        return grad_inputs, None, *grad_weights


def _recur(gates: Tensor, packing: Packing, add_products: _Adder) -> tuple[Tensor, Tensor]:
    """Gives the outputs and cells, each (2, tokens, size).

    `gates`, shaped (2, tokens, 4 * size), comes with the input's part and is left activated.
    """
    size = gates.size(2) // 4
    outputs = packing.cleared(gates.new_empty(2, gates.size(1), size))
    cells = torch.empty_like(outputs, dtype=torch.promote_types(gates.dtype, torch.float))
    steps = packing.steps(gates, gates[..., : 2 * size], *gates.chunk(4, dim=2), cells, outputs)
    last_cell = last_output = None
    for summed, first_gates, input_gate, forget_gate, candidate, output_gate, cell, output in steps:
        if last_cell is not None and last_output is not None:
            if (rows := cell.size(1)) < last_cell.size(1):
                last_cell, last_output = last_cell[:, :rows], last_output[:, :rows]
            add_products(summed, last_output)
        first_gates.sigmoid_()
        torch.mul(input_gate, candidate.tanh_(), out=cell)
        if last_cell is not None:
            cell.addcmul_(forget_gate, last_cell)
        output.copy_(cell).tanh_().mul_(output_gate.sigmoid_())
        last_cell, last_output = cell, output
    return outputs, cells


def _recur_backward(
    gates: Tensor,
    cells: Tensor,
    grad_outputs: Tensor,
    packing: Packing,
    weights_hh: Sequence[Tensor],
) -> Tensor:
    """Gives the gradient of the gates' sums. `grad_outputs` is overwritten."""
    input_gate, forget_gate, candidate, output_gate = gates.chunk(4, dim=2)
    cells, first = cells.to(gates.dtype), packing.sizes[0]
    cell_tanh = cells.tanh()
    # First the cell's derivatives by three of the sums, and the output's by the last, at once.
    grad_sums = torch.empty_like(gates)
    grad_input_gate, grad_forget_gate, grad_candidate, grad_output_gate = grad_sums.chunk(4, dim=2)
    _sigmoid_backward(candidate, input_gate, grad_input=grad_input_gate)
    grad_forget_gate[:, :first].zero_()
    _sigmoid_backward(
        packing.earlier(cells), forget_gate[:, first:], grad_input=grad_forget_gate[:, first:]
    )
    _tanh_backward(input_gate, candidate, grad_input=grad_candidate)
    _sigmoid_backward(cell_tanh, output_gate, grad_input=grad_output_gate)
    grad_cells = _tanh_backward(output_gate, cell_tanh, grad_input=cell_tanh)
    grad_cell_gates = grad_sums.unflatten(2, (4, -1))[:, :, :3]
    steps = packing.steps(
        grad_outputs, grad_cells, grad_sums, grad_cell_gates, grad_output_gate, forget_gate
    )
    add_products, later = _product_adder([each.T for each in weights_hh]), None
    for grad_output, grad_cell, grad_sum, first_three, last_one, forget in reversed(steps):
        rows = 0 if later is None else later[0].size(1)
        if later is not None:
            add_products(grad_output[:, :rows], later[0])
        grad_cell.mul_(grad_output)
        if later is not None:
            grad_cell[:, :rows].addcmul_(*later[1:])
        first_three.mul_(grad_cell.unsqueeze(2))  # These gates act through the cell.
        last_one.mul_(grad_output)
        later = grad_sum, grad_cell, forget
    return packing.cleared(grad_sums)


def _product_adder(weights: Sequence[Tensor]) -> _Adder:
    """Adds each direction's inputs, times its weights, to its sums."""
    if weights[0].dtype == torch.bfloat16 and not weights[0].is_mkldnn:
        # In one product, each core can take a direction. Stacking must not transpose: it is slow.
        is_plain = weights[0].is_contiguous()
        both = (
            torch.stack(list(weights)).mT if is_plain else torch.stack([each.T for each in weights])
        )
        return lambda sums, inputs: sums.add_(torch.bmm(inputs.contiguous(), both))
    return lambda sums, inputs: [sums[n].add_(product(inputs[n], weights[n])) for n in (0, 1)]


def _add_one_rows_products(both: Tensor, sums: Tensor, inputs: Tensor) -> None:
    """Adds both directions' products in one call, which for one row costs more than the work."""
    sums.add_(product(inputs, both).view(4, 1, -1)[::3])


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Finds the distinct rows, and each row's place among them."""
    every = torch.arange(len(rows))
    keys, places = (rows[:, ::7].float().sum(dim=1)).unique(return_inverse=True)
    if 2 * len(keys) > len(rows):
        return rows, every
    chosen = torch.empty(len(keys), dtype=torch.long).scatter_(0, places, every)
    (clashes,) = (rows[chosen[places]] != rows).any(dim=1).nonzero(as_tuple=True)
    places[clashes] = len(keys) + torch.arange(len(clashes))
    count = len(keys) + len(clashes)
    return rows[torch.cat([chosen, clashes, every.new_zeros(common_size(count) - count)])], places
