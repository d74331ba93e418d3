"""Lookup tables: trainable ones over a vocabulary, and frozen ones over vector files."""

import numpy as np
import torch
from allennlp.data import Vocabulary
from torch import Tensor, nn

_UNKNOWN_ID = 1


class KnownEmbedding(nn.Embedding):
    """Gives zeros for what training never saw, rather than an untrained row."""

    def __init__(self, vocab: Vocabulary, namespace: str, dim: int, *, std: float) -> None:
        super().__init__(vocab.get_vocab_size(namespace), dim, padding_idx=0)
        self.namespace = namespace
        with torch.no_grad():
            self.weight *= std

    def forward(self, ids: Tensor) -> Tensor:
        return super().forward(ids * (ids != _UNKNOWN_ID))


class FrozenTable:
    """A lookup table. It is no buffer, which checkpoints would rewrite and DDP would broadcast."""

    def __init__(self, table: np.ndarray) -> None:
        self._table = torch.from_numpy(table)
        self._scales: Tensor | None = None

    def shrink(self, kept: list[int] | None, *, quantize: bool) -> None:
        """Keeps some rows, and brings a table of vectors to 8 bits with a scale for each."""
        if kept is not None:
            self._table = self._table[kept]
        if quantize and self._table.is_floating_point() and self._table.size(1) > 1:
            table = self._table.float()
            self._scales = table.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            self._table = (table / self._scales).round().to(torch.int8)

    def __call__(self, rows: Tensor) -> Tensor:
        if self._table.device != rows.device:
            self._table = self._table.to(rows.device)
        found = nn.functional.embedding(rows, self._table)
        if self._scales is None:
            return found
        return found.float() * nn.functional.embedding(rows, self._scales)


class FrozenEmbedding(nn.Module):
    """Stands in for an `nn.Embedding` that is not trained."""

    def __init__(self, table: np.ndarray) -> None:
        super().__init__()
        self.table = FrozenTable(table)

    def forward(self, ids: Tensor) -> Tensor:
        return self.table(ids).float()
