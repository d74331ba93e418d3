import torch
from torch import Tensor, nn

from xslot.features.word_parts import NUM_BUCKETS, NUM_FEATURES

_FEATURE_DIM = 16
_HIDDEN_SIZE = 256
_FEATURE_DROPOUT = 0.2  # New words lack the features that spell out a whole word.


class WordPartLayer(nn.Module):
    """Gives each part of a cut word a vector, from its word's vector and its own spelling.

    A word that is not cut keeps its vector, so a batch with none can skip this layer.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(NUM_BUCKETS, _FEATURE_DIM, padding_idx=0)
        self.from_word = nn.Linear(dim, _HIDDEN_SIZE)
        self.from_spelling = nn.Linear(NUM_FEATURES * _FEATURE_DIM, _HIDDEN_SIZE, bias=False)
        self.output = nn.Linear(_HIDDEN_SIZE, dim)
        nn.init.zeros_(self.embedding.weight)  # A feature that training never saw says nothing.
        nn.init.normal_(self.from_spelling.weight, std=0.5)

    def forward(self, vectors: Tensor, words: Tensor, features: Tensor) -> Tensor:
        """Shape: from (batch, words, dim) to (batch, parts, dim). The others are in `WordParts`."""
        is_cut = features[..., :1] != 0
        if self.training:
            features = features * (
                torch.rand(features.shape, device=features.device) >= _FEATURE_DROPOUT
            )
        first_words = torch.arange(words.size(0), device=words.device)[:, None] * vectors.size(1)
        places = first_words + words.clamp(min=0)
        own, projected = (
            nn.functional.embedding(places, each.flatten(0, 1))
            for each in (vectors, self.from_word(vectors))
        )
        hidden = projected + self.from_spelling(self.embedding(features).flatten(-2))
        return own + self.output(hidden.relu()) * is_cut
