"""The stock predictor for the peer. `sentence_tagger` needs spaCy, so words are split by ICU."""

from allennlp.data import Token
from allennlp.predictors import Predictor

from xslot.text.utterance import Utterance


@Predictor.register("peer")
class PeerPredictor(Predictor):
    def _json_to_instance(self, json_dict):
        tokens = Utterance.from_text(json_dict["text"]).tokens
        return self._dataset_reader.text_to_instance(list(map(Token, tokens)))

    def dump_line(self, outputs):
        """Writing out every logit would be needless work."""
        return super().dump_line({"words": outputs["words"], "tags": outputs["tags"]})
