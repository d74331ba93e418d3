"""One bidirectional LSTM layer for the CPU: large products, no padding, its own gradient.

Tokens are laid out step by step, longest rows first, so each step's rows start its neighbour's.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from xslot_plugin.modules.products import product

_WORTH_COMPARING = 128
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input
_through_tanh = torch.ops.aten.tanh_backward.grad_input


class Packing:
    def __init__(self, mask: Tensor) -> None:
        self._shape = mask.shape
        rows = mask.sum(dim=1).argsort(descending=True, stable=True)
        steps, ranks = mask[rows].T.nonzero(as_tuple=True)
        self._places = rows[ranks] * mask.size(1) + steps
        self.sizes: list[int] = [size for size in mask.sum(dim=0).tolist() if size]

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)

    def unpack(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(self._shape.numel(), packed.size(1))
        return padded.index_copy_(0, self._places, packed).unflatten(0, self._shape)


def _steps(sizes: Sequence[int], *, backwards: bool) -> Iterator[tuple[slice, slice]]:
    """Each step's tokens, and the tokens before the first of them that have any."""
    start, steps = 0, []
    for size in sizes:
        steps.append(slice(start, start + size))
        start += size
    before = slice(0, 0)
    for step in reversed(steps) if backwards else steps:
        shared = min(step.stop - step.start, before.stop - before.start)
        yield step, slice(before.start, before.start + shared)
        before = step


def recur(
    gates: Tensor, weight: Tensor, sizes: Sequence[int], outputs: Tensor, *, backwards: bool
) -> Tensor:
    """Fills `outputs` and gives the cells. `gates` holds the input's part, and is overwritten."""
    size = weight.size(1)
    cells = torch.empty(outputs.shape, dtype=torch.promote_types(gates.dtype, torch.float))
    for step, before in _steps(sizes, backwards=backwards):
        summed, cell, going_on = gates[step], cells[step], before.stop - before.start
        if going_on:
            summed[:going_on].add_(product(outputs[before], weight.T))
        admit, keep, candidate, emit = summed.split(size, dim=1)
        summed[:, : 2 * size].sigmoid_()
        torch.mul(admit, candidate.tanh_(), out=cell)
        if going_on:
            cell[:going_on].addcmul_(keep[:going_on], cells[before])
        torch.mul(emit.sigmoid_(), cell.to(gates.dtype).tanh(), out=outputs[step])
    return cells


def _recur_back(
    gates: Tensor,
    cells: Tensor,
    outputs: Tensor,
    weight: Tensor,
    sizes: Sequence[int],
    by_outputs: Tensor,
    *,
    backwards: bool,
) -> tuple[Tensor, Tensor]:
    """The gradients of the gates' sums and of `weight`."""
    size = weight.size(1)
    by_sums = torch.empty_like(gates)
    earlier = torch.zeros_like(outputs, memory_format=torch.contiguous_format)
    by_output_after = by_cell_after = gates.new_empty(0, size)
    for step, before in reversed(list(_steps(sizes, backwards=backwards))):
        going_on, carried = before.stop - before.start, len(by_cell_after)
        admit, keep, candidate, emit = gates[step].split(size, dim=1)
        by_admit, by_keep, by_candidate, by_emit = by_sums[step].split(size, dim=1)
        squashed = cells[step].to(gates.dtype).tanh()
        by_output = by_outputs[step].clone(memory_format=torch.contiguous_format)
        by_output[:carried].add_(by_output_after)
        _through_sigmoid(by_output * squashed, emit, grad_input=by_emit)
        by_cell = _through_tanh(by_output.mul_(emit), squashed, grad_input=by_output)
        by_cell[:carried].add_(by_cell_after)
        _through_sigmoid(by_cell * candidate, admit, grad_input=by_admit)
        _through_tanh(by_cell * admit, candidate, grad_input=by_candidate)
        by_keep[going_on:].zero_()
        by_cell, keep = by_cell[:going_on], keep[:going_on]
        _through_sigmoid(
            by_cell * cells[before].to(gates.dtype), keep, grad_input=by_keep[:going_on]
        )
        by_cell_after = by_cell * keep
        by_output_after = product(by_sums[step][:going_on], weight)
        earlier[step][:going_on] = outputs[before]
    return by_sums, product(by_sums.T, earlier)


def _distinct(rows: Tensor) -> tuple[Tensor, Tensor | None]:
    """Without dropout, a word's input is the same wherever it stands, and needs one product."""
    if len(rows) < _WORTH_COMPARING:
        return rows, None
    keys, places = (rows[:, ::7].float().sum(dim=1)).unique(return_inverse=True)
    if 2 * len(keys) > len(rows):
        return rows, None
    chosen = torch.empty(len(keys), dtype=torch.long).scatter_(0, places, torch.arange(len(rows)))
    (clashes,) = (rows[chosen[places]] != rows).any(dim=1).nonzero(as_tuple=True)
    places[clashes] = len(keys) + torch.arange(len(clashes))
    return rows[torch.cat([chosen, clashes])], places


class PackedLayer(torch.autograd.Function):
    """`weights` are, for each direction in turn, those of the input and the state, and the bias."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, sizes: list[int], *weights: Tensor) -> Tensor:
        outputs = inputs.new_empty(len(inputs), 2 * weights[1].size(1))
        saved = []
        distinct, places = (inputs, None) if any(context.needs_input_grad) else _distinct(inputs)
        for side, half in enumerate(outputs.chunk(2, dim=1)):
            of_input, of_state, bias = weights[3 * side : 3 * side + 3]
            gates = product(distinct, of_input.T, bias)
            gates = gates if places is None else gates.index_select(0, places)
            cells = recur(gates, of_state, sizes, half, backwards=bool(side))
            saved += [of_input, of_state, gates, cells]
        context.sizes = sizes
        context.save_for_backward(inputs, outputs, *saved)
        return outputs

    @staticmethod
    def backward(context: Any, by_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, outputs, *saved = context.saved_tensors
        by_inputs, by_weights = [], []
        for side, (half, by_half) in enumerate(
            zip(outputs.chunk(2, 1), by_outputs.chunk(2, 1), strict=True)
        ):
            of_input, of_state, gates, cells = saved[4 * side : 4 * side + 4]
            by_sums, by_state = _recur_back(
                gates, cells, half, of_state, context.sizes, by_half, backwards=bool(side)
            )
            by_weights += [product(by_sums.T, inputs), by_state, by_sums.sum(dim=0)]
            if context.needs_input_grad[0]:
                by_inputs.append(product(by_sums, of_input))
        return by_inputs[0].add_(by_inputs[1]) if by_inputs else None, None, *by_weights
