from allennlp.modules import TokenEmbedder
from torch import Tensor
from torch.nn import functional

from xslot_plugin.data.subwords import SubwordTable
from xslot_plugin.modules.embedders.table import FrozenTable


@TokenEmbedder.register("xslot_subwords")
class SubwordsEmbedder(TokenEmbedder):
    """A word's frozen vector is the weighted sum of its pieces, brought to the length `scale`."""

    def __init__(self, table: SubwordTable, scale: float = 1.0) -> None:
        super().__init__()
        self._dim = table.codes.shape[1]
        self._codes, self._scales = FrozenTable(table.codes), FrozenTable(table.scales)
        self._scale = scale

    def get_output_dim(self) -> int:
        return self._dim

    def forward(
        self, token_ids: Tensor, language: Tensor, ids: Tensor, positions: Tensor | None = None
    ) -> Tensor:
        summed = (self._codes(ids).float() * self._scales(ids)).sum(dim=-2)
        vectors = self._scale * functional.normalize(summed, dim=-1)
        return vectors if positions is None else functional.embedding(positions, vectors[0])
