"""One bidirectional LSTM layer for the CPU, in large products and with its own gradient.

Both directions take their steps together, the second on reversed rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xslot_plugin.data.batching import common_size
from xslot_plugin.modules.encoders.steps import Packing
from xslot_plugin.modules.products import prepared, product

_Adder = Callable[[Tensor, Tensor], object]
_WORTH_COMPARING = 128
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input


class Direction(NamedTuple):
    """Gates are stacked as in torch: input, forget, candidate, output."""

    of_input: Tensor
    of_state: Tensor
    bias: Tensor


class Layer(NamedTuple):
    ahead: Direction
    back: Direction
    of_both_states: Tensor | None = None  # Both directions' `of_state`, one above the other.

    def prepared(self) -> "Layer":
        """For many calls of `run_layer`."""
        pair = self.ahead, self.back
        ahead, back = (Direction(prepared(one), prepared(other), bias) for one, other, bias in pair)
        return Layer(ahead, back, prepared(torch.cat([each.of_state for each in pair])))


def run_layer(inputs: Tensor, packing: Packing, layer: Layer, *, is_first: bool) -> Tensor:
    """With no gradient. Shape: (tokens, 2 * hidden size)"""
    compares = is_first and len(inputs) >= _WORTH_COMPARING
    rows, places = _distinct(inputs) if compares else (inputs, torch.arange(len(inputs)))
    gates = inputs.new_empty(2, len(inputs), len(layer.ahead.bias))
    orders = places, places[packing.reversal]
    for own, order, (of_input, _, bias) in zip(gates, orders, layer[:2], strict=True):
        torch.index_select(product(rows, of_input, bias), 0, order, out=own)
    if packing.sizes[0] == 1 and layer.of_both_states is not None:
        add_products: _Adder = partial(_add_one_rows_products, layer.of_both_states)
    else:
        add_products = _product_adder([layer.ahead.of_state, layer.back.of_state])
    return packing.joined(_recur(gates, packing, add_products)[0])


class TrainedLayer(torch.autograd.Function):
    """`run_layer` with a gradient. It takes the tensors of both directions one by one."""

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
    def backward(context: Any, by_joined: Tensor) -> tuple[Tensor | None, ...]:
        gates, cells, outputs, ahead, back, *weights = context.saved_tensors
        packing = context.packing
        by_ahead, by_back = by_joined.chunk(2, dim=1)
        by_outputs = torch.stack([by_ahead, by_back.index_select(0, packing.reversal)])
        by_sums = _recur_back(gates, cells, by_outputs, packing, weights[1::3])
        earlier = packing.earlier(outputs)
        by_weights = []
        for own, inputs, states in zip(by_sums, (ahead, back), earlier, strict=True):
            later = own[packing.sizes[0] :]
            by_weights += [product(own.T, inputs.T), product(later.T, states.T), own.sum(dim=0)]
        by_inputs = None
        if context.needs_input_grad[0]:
            first, second = (
                product(own, each.T) for own, each in zip(by_sums, weights[::3], strict=True)
            )
            by_inputs = first.add_(second.index_select(0, packing.reversal))
        return by_inputs, None, *by_weights


def _recur(gates: Tensor, packing: Packing, add_products: _Adder) -> tuple[Tensor, Tensor]:
    """The outputs and cells. `gates` comes with the input's part, and leaves activated."""
    size = gates.size(2) // 4
    outputs = packing.cleared(gates.new_empty(2, gates.size(1), size))
    cells = torch.empty_like(outputs, dtype=torch.promote_types(gates.dtype, torch.float))
    steps = packing.steps(gates, gates[..., : 2 * size], *gates.chunk(4, dim=2), cells, outputs)
    last_cell = last_output = None
    for summed, both, admit, keep, candidate, emit, cell, output in steps:
        if last_cell is not None and last_output is not None:
            if (rows := cell.size(1)) < last_cell.size(1):
                last_cell, last_output = last_cell[:, :rows], last_output[:, :rows]
            add_products(summed, last_output)
        both.sigmoid_()
        torch.mul(admit, candidate.tanh_(), out=cell)
        if last_cell is not None:
            cell.addcmul_(keep, last_cell)
        output.copy_(cell).tanh_().mul_(emit.sigmoid_())
        last_cell, last_output = cell, output
    return outputs, cells


def _recur_back(
    gates: Tensor, cells: Tensor, by_outputs: Tensor, packing: Packing, of_states: Sequence[Tensor]
) -> Tensor:
    """The gradient of the gates' sums. `by_outputs` is overwritten."""
    admit, keep, candidate, emit = gates.chunk(4, dim=2)
    cells, first = cells.to(gates.dtype), packing.sizes[0]
    squashed = cells.tanh()
    # First the cell's derivatives by three of the sums, and the output's by the last, at once.
    by_sums = torch.empty_like(gates)
    by_admit, by_keep, by_candidate, by_emit = by_sums.chunk(4, dim=2)
    _through_sigmoid(candidate, admit, grad_input=by_admit)
    by_keep[:, :first].zero_()
    _through_sigmoid(packing.earlier(cells), keep[:, first:], grad_input=by_keep[:, first:])
    _through_tanh(admit, candidate, grad_input=by_candidate)
    _through_sigmoid(squashed, emit, grad_input=by_emit)
    by_cells = _through_tanh(emit, squashed, grad_input=squashed)
    of_cell = by_sums.unflatten(2, (4, -1))[:, :, :3]
    steps = packing.steps(by_outputs, by_cells, by_sums, of_cell, by_emit, keep)
    add_products, later = _product_adder([each.T for each in of_states]), None
    for by_output, by_cell, by_sum, by_cell_sums, by_emit_sum, kept in reversed(steps):
        rows = 0 if later is None else later[0].size(1)
        if later is not None:
            add_products(by_output[:, :rows], later[0])
        by_cell.mul_(by_output)
        if later is not None:
            by_cell[:, :rows].addcmul_(*later[1:])
        by_cell_sums.mul_(by_cell.unsqueeze(2))
        by_emit_sum.mul_(by_output)
        later = by_sum, by_cell, kept
    return packing.cleared(by_sums)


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
    """For one row, a call costs more than computing two products that are not wanted."""
    sums.add_(product(inputs, both).view(4, 1, -1)[::3])


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Without dropout, a word's input is the same wherever it stands, and needs one product."""
    every = torch.arange(len(rows))
    keys, places = (rows[:, ::7].float().sum(dim=1)).unique(return_inverse=True)
    if 2 * len(keys) > len(rows):
        return rows, every
    chosen = torch.empty(len(keys), dtype=torch.long).scatter_(0, places, every)
    (clashes,) = (rows[chosen[places]] != rows).any(dim=1).nonzero(as_tuple=True)
    places[clashes] = len(keys) + torch.arange(len(clashes))
    count = len(keys) + len(clashes)
    return rows[torch.cat([chosen, clashes, every.new_zeros(common_size(count) - count)])], places
