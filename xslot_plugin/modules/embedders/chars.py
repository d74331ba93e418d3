import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from torch import Tensor, nn

from xslot_plugin.data.indexers.chars import CHARACTERS
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.modules.embedders.table import KnownEmbedding
from xslot_plugin.modules.routes import routes_of, to_channels
from xslot_plugin.modules.windows import WindowPooling


class CharacterCnn(nn.Module):
    def __init__(self, embedding: KnownEmbedding, widths: list[int], num_filters: int) -> None:
        super().__init__()
        self.embedding = embedding
        self.pooling = WindowPooling(embedding.embedding_dim, widths, num_filters)

    def forward(self, ids: Tensor, positions: Tensor | None) -> Tensor:
        """Embeds each word. With `positions`, `ids` holds each distinct word of the batch once."""
        characters = ids.flatten(0, 1)
        words = self.pooling(self.embedding(characters), characters != 0)
        if positions is None:
            return words.unflatten(0, ids.shape[:2])
        return nn.functional.embedding(positions, words)


@TokenEmbedder.register("xslot_chars")
class CharsEmbedder(TokenEmbedder):
    """A character CNN for all languages or, with `per_language`, one for each."""

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int = 16,
        widths: list[int] | None = None,
        num_filters: int = 50,
        per_language: bool = False,
        namespace: str = CHARACTERS,
    ) -> None:
        super().__init__()
        widths = widths or [3, 4, 5]
        self._output_dim = len(widths) * num_filters
        self._languages = known_languages(vocab) if per_language else []
        self.cnns = nn.ModuleDict()
        for language in self._languages or ["all"]:
            embedding = KnownEmbedding(vocab, namespace, embedding_dim, std=0.5)
            self.cnns[f"for_{language}"] = CharacterCnn(embedding, widths, num_filters)

    def get_output_dim(self) -> int:
        return self._output_dim

    def forward(
        self, token_ids: Tensor, language: Tensor, ids: Tensor, positions: Tensor | None = None
    ) -> Tensor:
        features = [cnn(ids, positions) for cnn in self.cnns.values()]
        if not self._languages:
            return features[0]
        own = to_channels(routes_of(language), len(self._languages))
        return (torch.stack(features, dim=-1) * own.unsqueeze(-2)).sum(dim=-1)
