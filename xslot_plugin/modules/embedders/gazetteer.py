import torch
from allennlp.modules import TokenEmbedder
from torch import Tensor, nn

from xslot_plugin.data.gazetteer import Gazetteer


@TokenEmbedder.register("xslot_gazetteer")
class GazetteerEmbedder(TokenEmbedder):
    """Embeds each word's gazetteer feature.

    `dropout` hides an utterance's matches, as new text has names that the lists lack.
    """

    def __init__(self, gazetteer: Gazetteer, embedding_dim: int = 50, dropout: float = 0.5) -> None:
        super().__init__()
        self.feature_names = ["O", *(f"{end}-{kind}" for kind in gazetteer.types for end in "BI")]
        self.embedding = nn.Embedding(len(self.feature_names), embedding_dim, padding_idx=0)
        with torch.no_grad():
            self.embedding.weight *= 0.3
        self._dropout = dropout

    def get_output_dim(self) -> int:
        return self.embedding.embedding_dim

    def forward(self, token_ids: Tensor, features: Tensor) -> Tensor:
        if self.training:
            kept = torch.rand(len(features), 1, device=features.device) >= self._dropout
            features = features * kept
        return self.embedding(features)
