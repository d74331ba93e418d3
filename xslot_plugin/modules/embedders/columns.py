import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.modules import TextFieldEmbedder, TokenEmbedder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from torch import Tensor

from xslot.errors import UserError
from xslot_plugin.data.indexers.word_indexer import known_languages, language_ids
from xslot_plugin.modules.routes import routes_of, to_channels


@TextFieldEmbedder.register("xslot_columns")
class ColumnsEmbedder(BasicTextFieldEmbedder):
    """Lays out the input of `xslot_adapter_fused`: [shared | specific | language channels].

    `shared` and `specific` list the token embedders that each column reads. One may be in both.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        token_embedders: dict[str, TokenEmbedder],
        shared: list[str],
        specific: list[str],
    ) -> None:
        super().__init__(token_embedders)
        if not shared or not specific or {*shared, *specific} != token_embedders.keys():
            raise UserError(
                f'"shared" is {shared} and "specific" is {specific}. Each needs one or more of '
                f"{list(token_embedders)}, and every one of these must be used."
            )
        dims = {key: token_embedders[key].get_output_dim() for key in self._ordered_embedder_keys}
        self._dims = list(dims.values())
        self._layout = [list(dims).index(key) for key in (*shared, *specific)]
        self._num_languages = len(known_languages(vocab))
        self.shared_dim = sum(dims[key] for key in shared)
        self.specific_dim = sum(dims[key] for key in specific)

    def get_output_dim(self) -> int:
        return self.shared_dim + self.specific_dim + self._num_languages

    def forward(self, text_field_input: TextFieldTensors, num_wrapping_dims: int = 0) -> Tensor:
        languages = language_ids(text_field_input)
        if languages is None:
            raise UserError('"xslot_columns" needs an indexer of ours, such as "xslot_chars".')
        parts = super().forward(text_field_input, num_wrapping_dims).split(self._dims, dim=-1)
        channels = to_channels(routes_of(languages), self._num_languages).to(parts[0].dtype)
        return torch.cat([*(parts[index] for index in self._layout), channels], dim=-1)
