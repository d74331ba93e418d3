from allennlp.data import Token, TokenIndexer, Vocabulary

from xslot_plugin.data.gazetteer import Gazetteer
from xslot_plugin.data.indexers.word_indexer import UNKNOWN, Counter


@TokenIndexer.register("xslot_gazetteer")
class GazetteerIndexer(TokenIndexer):
    def __init__(self, gazetteer: Gazetteer) -> None:
        super().__init__()
        self.gazetteer = gazetteer

    def count_vocab_items(self, token: Token, counter: Counter) -> None:
        """Counts nothing: the types come from the gazetteer, not from the data."""

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> dict[str, list]:
        joined = [getattr(token, "is_joined", False) for token in tokens]
        features = self.gazetteer.features([token.text for token in tokens], joined)
        # Stock models take their mask from `token_ids`, and a feature of 0 is no padding.
        return {"token_ids": [UNKNOWN] * len(tokens), "features": features}

    def get_empty_token_list(self) -> dict[str, list]:
        return {"token_ids": [], "features": []}
