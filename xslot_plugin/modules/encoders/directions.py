import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor


class BidirectionalEncoder(Seq2SeqEncoder):
    """An encoder whose output is the forward half and then the backward half."""

    def __init__(self, input_dim: int, output_dim: int) -> None:
        super().__init__()
        self._input_dim, self._output_dim = input_dim, output_dim

    def get_input_dim(self) -> int:
        return self._input_dim

    def get_output_dim(self) -> int:
        return self._output_dim

    def is_bidirectional(self) -> bool:
        return True


def mask_or_all(inputs: Tensor, mask: Tensor | None) -> Tensor:
    return inputs.new_ones(inputs.shape[:2], dtype=torch.bool) if mask is None else mask


class Reversal:
    """Reverses the tokens of each row and leaves its padding at the end.

    A one-way layer then reads backwards without packing, which would rule out the fast kernels.
    """

    def __init__(self, mask: Tensor) -> None:
        batch, length = mask.shape
        positions = torch.arange(length, device=mask.device)
        within_row = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - positions, positions)
        row_starts = torch.arange(batch, device=mask.device)[:, None] * length
        self._order = (row_starts + within_row).flatten()

    def __call__(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self._order).view(values.shape)
