from typing import Any, NamedTuple, Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import RegularizerApplicator
from allennlp.nn.util import dist_reduce_sum, get_text_field_mask
from torch import Tensor, nn

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.indexers.word_indexer import language_ids, seen_languages
from xslot_plugin.data.languages import closest_language
from xslot_plugin.models.scored import ScoredModel
from xslot_plugin.models.transfer import TransferInitializer
from xslot_plugin.modules.building import build
from xslot_plugin.modules.discriminator import LanguageDiscriminator
from xslot_plugin.modules.embedders.columns import ColumnsEmbedder
from xslot_plugin.modules.encoders.adapter_fused import AdapterFusedEncoder, Encoded
from xslot_plugin.modules.heads.intents import IntentHead
from xslot_plugin.modules.heads.slots import SlotHead
from xslot_plugin.modules.precision import choose_prediction_precision
from xslot_plugin.modules.quick_layers import use_quick_layers
from xslot_plugin.modules.routes import routes_of


class Reading(NamedTuple):
    mask: Tensor
    routes: Tensor  # Of each utterance's language
    taken: Tensor | None  # The routes taken through the columns, which in training differ
    shared: Tensor
    emissions: Any
    logits: Any


@Model.register("xslot")
class JointModel(ScoredModel):
    """Embedders and an encoder under a slot head, an intent head and a discriminator.

    Any of the three may be absent. Each part is told its input size.
    """

    temperatures: Tensor  # Shape: (slots and intents, routes)

    def __init__(
        self,
        vocab: Vocabulary,
        text_field_embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        slot_head: Optional[Lazy[SlotHead]] = None,
        intent_head: Optional[Lazy[IntentHead]] = None,
        discriminator: Optional[Lazy[LanguageDiscriminator]] = None,
        slot_weight: float = 1.0,
        intent_weight: float = 1.0,
        dropout: float = 0.0,
        precision: str = "auto",
        initializer: Optional[TransferInitializer] = None,
        regularizer: Optional[RegularizerApplicator] = None,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__(vocab, regularizer, serialization_dir)
        if slot_head is None and intent_head is None:
            raise UserError('The model needs "slot_head", "intent_head" or both.')
        self.text_field_embedder = text_field_embedder
        self.encoder = _build_encoder(encoder, text_field_embedder)
        has_columns = isinstance(self.encoder, AdapterFusedEncoder)
        dim = self.encoder.get_output_dim()
        self.slot_head = None if slot_head is None else build(slot_head, dim)
        self.intent_head = None if intent_head is None else build(intent_head, dim)
        if self.slot_head is not None and self.slot_head.per_language and not has_columns:
            raise UserError('A slot head "per_language" needs the "xslot_adapter_fused" encoder.')
        self.discriminator = None
        if discriminator is not None and len(seen_languages(vocab)) > 1:
            shared_dim = self.encoder.get_shared_dim() if has_columns else dim
            self.discriminator = build(discriminator, shared_dim)
        self.dropout = nn.Dropout(dropout)
        self._slot_weight, self._intent_weight = slot_weight, intent_weight
        self.register_buffer("temperatures", torch.ones(2, 1 + len(self.languages)))
        self.language_guesses = torch.zeros(2, dtype=torch.long)  # Right ones, and all
        use_quick_layers(self)
        choose_prediction_precision(self, precision)
        if initializer is not None:
            initializer(self)

    def forward(
        self,
        tokens: TextFieldTensors,
        tags: Tensor | None = None,
        intent: Tensor | None = None,
        metadata: list[dict[str, Any]] | None = None,
        n_best: int = 1,
    ) -> dict[str, Any]:
        """Gives `loss` if there are labels. Only in evaluation mode does it decode and score."""
        reading = self.read(tokens)
        losses: list[Tensor] = []
        if self.slot_head is not None and tags is not None:
            loss = self.slot_head.loss(reading.emissions, reading.mask, reading.taken, tags)
            losses.append(self._slot_weight * loss)
        if self.intent_head is not None and intent is not None:
            losses.append(self._intent_weight * self.intent_head.loss(reading.logits, intent))
        output: dict[str, Any] = {}
        if losses:
            output["loss"] = sum(losses) + self._adversarial_loss(reading, metadata)
        if not self.training:
            slots, intents = self.temperatures[:, reading.routes]
            # One temperature for all lets the rows share one matrix of transitions.
            slots = slots[0].item() if (slots == slots[0]).all() else slots
            output |= self.decode(reading, slots, intents[:, None], n_best)
            self.score(output, metadata)
        return output

    def read(self, tokens: TextFieldTensors) -> Reading:
        mask = get_text_field_mask(tokens)
        languages = language_ids(tokens)
        routes = routes_of(mask[:, 0].long() if languages is None else languages[:, 0])
        encoded = self._encode(tokens, mask)
        features = self.dropout(encoded.features)
        emissions = self.slot_head and self.slot_head(features, encoded.routes)
        logits = self.intent_head and self.intent_head(features, mask)
        return Reading(mask, routes, encoded.routes, encoded.shared, emissions, logits)

    def decode(
        self,
        reading: Reading,
        slot_temperature: Tensor | float,
        intent_temperature: Tensor | float,
        n_best: int = 1,
    ) -> dict[str, Any]:
        output: dict[str, Any] = {}
        if self.slot_head is not None:
            for rows in self.slot_head.scheme.row_blocks(len(reading.mask), n_best):
                taken = None if reading.taken is None else reading.taken[rows]
                chain = self.slot_head.distribution(
                    reading.emissions[rows], reading.mask[rows], taken
                )
                own = slot_temperature[rows] if isinstance(slot_temperature, Tensor) else None
                chain = chain.tempered(slot_temperature if own is None else own)
                for key, values in self.slot_head.scheme.decode(chain, n_best).items():
                    output.setdefault(key, []).extend(values)
        if self.intent_head is not None:
            output["intents"] = self.intent_head.ranked(reading.logits / intent_temperature, n_best)
        return output

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        if self.discriminator is not None:
            right, guesses = (
                dist_reduce_sum(self.language_guesses) if reset else self.language_guesses
            ).tolist()
            if guesses:
                metrics["discriminator_accuracy"] = right / guesses
            if reset:
                self.language_guesses = torch.zeros_like(self.language_guesses)
        return metrics

    def _encode(self, tokens: TextFieldTensors, mask: Tensor) -> Encoded:
        embedded = self.dropout(self.text_field_embedder(tokens))
        if isinstance(self.encoder, AdapterFusedEncoder):
            return self.encoder.encode(embedded, mask)
        features = self.encoder(embedded, mask)
        return Encoded(features, shared=features, routes=None)

    def _adversarial_loss(
        self, reading: Reading, metadata: list[dict[str, Any]] | None
    ) -> Tensor | float:
        if self.discriminator is None:
            return 0.0
        routes, seen = reading.routes, self.discriminator.languages
        if metadata and len(seen) > len(self.languages):  # Tokens carry only the known languages.
            codes = (closest_language(each["utterance"].language, seen) for each in metadata)
            routes = routes.new_tensor([[None, *seen].index(code) for code in codes])
        loss, guesses = self.discriminator(reading.shared, reading.mask, routes)
        self.language_guesses = self.language_guesses.to(guesses.device) + guesses
        return loss


def _build_encoder(encoder: Lazy[Seq2SeqEncoder], embedder: TextFieldEmbedder) -> Seq2SeqEncoder:
    columns = {}
    if isinstance(embedder, ColumnsEmbedder):
        columns = {"shared_dim": embedder.shared_dim, "specific_dim": embedder.specific_dim}
    built = build(encoder, embedder.get_output_dim(), **columns)
    check_dimensions_match(
        embedder.get_output_dim(), built.get_input_dim(), "embedding size", "encoder input size"
    )
    return built
