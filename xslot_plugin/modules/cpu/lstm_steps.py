"""A batch's tokens laid out step by step, for a recurrence that skips padding."""

import numpy as np
import torch
from torch import Tensor

from xslot.features.batching import common_size


class Packing:
    """Lays a batch's tokens out step by step.

    The longest rows come first, so a step's rows are the first of the step before.

    A little padding is kept, in each step and after the last, so that few shapes occur.
    """

    def __init__(self, mask: Tensor) -> None:
        batch, width = self._shape = mask.shape
        lengths, sizes = mask.numpy().sum(axis=1), mask.numpy().sum(axis=0)
        order = (-lengths).argsort(kind="stable")
        sizes = np.minimum(sizes + -sizes % max(8, batch // 8), batch)
        steps, ranks = (np.arange(batch) < sizes[:, None]).nonzero()
        self.sizes: list[int] = sizes[sizes > 0].tolist() or [0]
        self._used, total = len(steps), common_size(len(steps))
        self._parts = [*self.sizes, total - self._used]
        (real,) = (steps < lengths[order[ranks]]).nonzero()
        steps, ranks, rows = steps[real], ranks[real], order[ranks[real]]
        # Padding is read from the first token, and written to a row that is then cut off.
        sources, targets = np.zeros(total, np.int64), np.full(total, batch * width)
        sources[real] = targets[real] = rows * width + steps
        reversal = np.arange(total)
        reversal[real] = (sizes.cumsum() - sizes)[lengths[rows] - 1 - steps] + ranks
        self._sources, self._targets, self.reversal = map(
            torch.from_numpy, (sources, targets, reversal)
        )

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._sources)

    def unpack(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(self._shape.numel() + 1, packed.size(1))
        return padded.index_copy_(0, self._targets, packed)[:-1].view(*self._shape, -1)

    def cleared(self, tensor: Tensor) -> Tensor:
        """Zeroes what lies after the last step. Shape: (directions, tokens, size)"""
        tensor[:, self._used :].zero_()
        return tensor

    def steps(self, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
        parts = (each.split_with_sizes(self._parts, 1)[:-1] for each in tensors)
        return list(zip(*parts, strict=True))

    def earlier(self, tensor: Tensor) -> Tensor:
        """Gives each token after the first step its row's value of a step before."""
        *steps, rest = tensor.split_with_sizes(self._parts, 1)
        cut = (each[:, :size] for each, size in zip(steps, self.sizes[1:], strict=False))
        return torch.cat([*cut, rest], dim=1)

    def joined(self, outputs: Tensor) -> Tensor:
        """Puts both directions' outputs side by side, in reading order."""
        return torch.cat([outputs[0], outputs[1].index_select(0, self.reversal)], dim=1)
