"""A model of your own, with our CRF and language discriminator."""

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn.util import get_text_field_mask
from allennlp.training.metrics import BooleanAccuracy

from xslot_plugin.data.indexers.word_indexer import language_ids
from xslot_plugin.modules.crf import Crf
from xslot_plugin.modules.discriminator import LanguageDiscriminator
from xslot_plugin.modules.routes import routes_of


@Model.register("own_tagger")
class OwnTagger(Model):
    def __init__(
        self, vocab: Vocabulary, text_field_embedder: TextFieldEmbedder, encoder: Seq2SeqEncoder
    ):
        super().__init__(vocab)
        self.embedder, self.encoder = text_field_embedder, encoder
        self.tags = list(vocab.get_index_to_token_vocabulary("labels").values())
        self.emit = torch.nn.Linear(encoder.get_output_dim(), len(self.tags))
        self.crf = Crf(self.tags)
        self.discriminator = LanguageDiscriminator(vocab, encoder.get_output_dim())
        self.accuracy = BooleanAccuracy()

    def forward(self, tokens, tags=None, metadata=None):
        mask = get_text_field_mask(tokens)
        features = self.encoder(self.embedder(tokens), mask)
        chain = self.crf(self.emit(features), mask)
        output = {"path": chain.argmax()}
        if tags is not None:
            routes = routes_of(language_ids(tokens)[:, 0])
            language_loss, _ = self.discriminator(features, mask, routes)
            output["loss"] = language_loss - chain.log_prob(tags).mean()
            self.accuracy(output["path"], tags, mask)
        return output

    def get_metrics(self, reset=False):
        return {"accuracy": self.accuracy.get_metric(reset)}
