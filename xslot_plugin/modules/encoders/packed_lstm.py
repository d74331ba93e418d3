"""One bidirectional LSTM layer for the CPU: large products, no padding, its own gradient.

Tokens are laid out step by step, longest rows first, so a step's rows are the first of the step
before. Both directions take their steps together, the second on reversed rows.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xslot_plugin.modules.products import product

_WORTH_COMPARING = 128
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input


class Direction(NamedTuple):
    """Gates are stacked as in torch: input, forget, candidate, output."""

    of_input: Tensor
    of_state: Tensor
    bias: Tensor


class Packing:
    def __init__(self, mask: Tensor) -> None:
        self._shape = mask.shape
        lengths, rows = mask.numpy().sum(axis=1), mask.numpy()
        order = (-lengths).argsort(kind="stable")
        steps, ranks = rows[order].T.nonzero()
        sizes = rows.sum(axis=0)
        self._places = torch.from_numpy(order[ranks] * mask.size(1) + steps)
        starts = sizes.cumsum() - sizes
        self.reversal = torch.from_numpy(starts[lengths[order[ranks]] - 1 - steps] + ranks)
        self.sizes: list[int] = sizes[sizes > 0].tolist() or [0]

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)

    def unpack(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(self._shape.numel(), packed.size(1))
        return padded.index_copy_(0, self._places, packed).view(*self._shape, -1)

    def steps(self, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
        """Splits tensors of shape (directions, tokens, …) by step."""
        return list(zip(*(each.split_with_sizes(self.sizes, 1) for each in tensors), strict=True))

    def joined(self, outputs: Tensor) -> Tensor:
        return torch.cat([outputs[0], outputs[1].index_select(0, self.reversal)], dim=1)


def run_layer(
    inputs: Tensor, packing: Packing, directions: Sequence[Direction], *, is_first: bool
) -> Tensor:
    """With no gradient. Shape: (tokens, 2 * hidden size)"""
    compares = is_first and len(inputs) >= _WORTH_COMPARING
    rows, places = _distinct(inputs) if compares else (inputs, torch.arange(len(inputs)))
    gates = inputs.new_empty(2, len(inputs), len(directions[0].bias))
    orders = places, places[packing.reversal]
    for own, order, (of_input, _, bias) in zip(gates, orders, directions, strict=True):
        torch.index_select(product(rows, of_input, bias), 0, order, out=own)
    return packing.joined(_recur(gates, packing, [each.of_state for each in directions])[0])


class TrainedLayer(torch.autograd.Function):
    """`run_layer` with a gradient. It takes the tensors of both directions one by one."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, packing: Packing, *weights: Tensor) -> Tensor:
        sides = inputs, inputs.index_select(0, packing.reversal)
        gates = torch.stack(
            [product(*each) for each in zip(sides, weights[::3], weights[2::3], strict=True)]
        )
        outputs, cells = _recur(gates, packing, weights[1::3])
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
        steps = outputs.split_with_sizes(packing.sizes, 1)
        earlier = torch.cat(
            [each[:, :size] for each, size in zip(steps, [*packing.sizes[1:], 0], strict=True)], 1
        )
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


def _recur(gates: Tensor, packing: Packing, of_states: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The outputs and cells. `gates` comes with the input's part, and leaves activated."""
    size = gates.size(2) // 4
    outputs = gates.new_empty(2, gates.size(1), size)
    cells = torch.empty_like(outputs, dtype=torch.promote_types(gates.dtype, torch.float))
    steps = packing.steps(gates, gates[..., : 2 * size], *gates.chunk(4, dim=2), cells, outputs)
    add_products, last_cell, last_output = _product_adder(of_states), None, None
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
    by_sums = torch.empty_like(gates)
    steps = packing.steps(gates, cells.to(gates.dtype), by_outputs, by_sums)
    add_products, by_next_cell = _product_adder([each.T for each in of_states]), by_outputs[:, :0]
    for number in reversed(range(len(steps))):
        activated, cell, by_output, by_sum = steps[number]
        admit, keep, candidate, emit = activated.chunk(4, dim=2)
        by_admit, by_keep, by_candidate, by_emit = by_sum.chunk(4, dim=2)
        squashed = cell.tanh()
        _through_sigmoid(by_output * squashed, emit, grad_input=by_emit)
        by_cell = _through_tanh(by_output.mul_(emit), squashed, grad_input=by_output)
        by_cell[:, : by_next_cell.size(1)].add_(by_next_cell)
        _through_sigmoid(by_cell * candidate, admit, grad_input=by_admit)
        _through_tanh(by_cell * admit, candidate, grad_input=by_candidate)
        if not number:
            by_keep.zero_()
            break
        _, last_cell, by_last_output, _ = steps[number - 1]
        rows = cell.size(1)
        _through_sigmoid(by_cell * last_cell[:, :rows], keep, grad_input=by_keep)
        by_next_cell = by_cell.mul_(keep)
        add_products(by_last_output[:, :rows], by_sum)
    return by_sums


def _product_adder(weights: Sequence[Tensor]) -> Callable[[Tensor, Tensor], object]:
    """Adds each direction's inputs, times its weights, to its sums."""
    if weights[0].dtype == torch.bfloat16 and not weights[0].is_mkldnn:
        both = torch.stack([each.T for each in weights])  # A core can take a direction.
        return lambda sums, inputs: sums.add_(torch.bmm(inputs.contiguous(), both))
    return lambda sums, inputs: [sums[n].add_(product(inputs[n], weights[n])) for n in (0, 1)]


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Without dropout, a word's input is the same wherever it stands, and needs one product."""
    every = torch.arange(len(rows))
    keys, places = (rows[:, ::7].float().sum(dim=1)).unique(return_inverse=True)
    if 2 * len(keys) > len(rows):
        return rows, every
    chosen = torch.empty(len(keys), dtype=torch.long).scatter_(0, places, every)
    (clashes,) = (rows[chosen[places]] != rows).any(dim=1).nonzero(as_tuple=True)
    places[clashes] = len(keys) + torch.arange(len(clashes))
    return rows[torch.cat([chosen, clashes])], places
