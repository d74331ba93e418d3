import torch
from allennlp.data import Vocabulary
from allennlp.modules import TokenEmbedder
from torch import Tensor

from xslot.errors import UserError
from xslot_plugin.data.indexers.words import WORDS
from xslot_plugin.data.vectors import WordVectors
from xslot_plugin.modules.embedders.table import FrozenTable, KnownEmbedding


@TokenEmbedder.register("xslot_muse")
class AlignedEmbedder(TokenEmbedder):
    """Gives frozen vectors, times `scale`. Any `embedding_dim` is checked against the files."""

    def __init__(
        self, vectors: WordVectors, scale: float = 1.0, embedding_dim: int | None = None
    ) -> None:
        super().__init__()
        self._dim = _checked_dim(vectors, embedding_dim)
        self._table = FrozenTable(vectors.table)
        self._scale = scale

    def get_output_dim(self) -> int:
        return self._dim

    def forward(self, token_ids: Tensor, language: Tensor, ids: Tensor) -> Tensor:
        return self._table(ids[..., 0]) * self._scale


@TokenEmbedder.register("xslot_words")
class WordsEmbedder(TokenEmbedder):
    """Trainable word embeddings.

    With `vectors`, it learns only each training word's change from its pretrained vector, so
    that all other words of the file keep theirs. `word_dropout` hides the learnt part of a
    word at random, which prepares the model for words that have none.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int | None = None,
        vectors: WordVectors | None = None,
        scale: float = 1.0,
        word_dropout: float = 0.1,
        namespace: str = WORDS,
    ) -> None:
        super().__init__()
        self.pretrained = vectors and AlignedEmbedder(vectors, scale, embedding_dim)
        dim = vectors.dim if vectors else embedding_dim
        if dim is None:
            raise UserError('"xslot_words" needs "embedding_dim" or "vectors".')
        self.embedding = KnownEmbedding(vocab, namespace, dim, std=0 if vectors else 0.1)
        self._word_dropout = word_dropout

    def get_output_dim(self) -> int:
        return self.embedding.embedding_dim

    def forward(self, token_ids: Tensor, language: Tensor, ids: Tensor) -> Tensor:
        words = ids[..., 0]
        if self.training and self._word_dropout:
            words = words * (torch.rand(words.shape, device=words.device) >= self._word_dropout)
        learnt = self.embedding(words)
        if self.pretrained is None:
            return learnt
        return learnt + self.pretrained(token_ids, language, ids[..., 1:])


def _checked_dim(vectors: WordVectors, expected: int | None) -> int:
    if expected not in (None, vectors.dim):
        raise UserError(
            f'"embedding_dim" is {expected}, but the vector files have {vectors.dim} dimensions. '
            "Remove the option, or name other files."
        )
    return vectors.dim
