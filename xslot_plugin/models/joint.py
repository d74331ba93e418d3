from typing import Any, NamedTuple

import numpy as np
import torch
from allennlp.common import Lazy
from allennlp.common.checks import check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import RegularizerApplicator
from allennlp.nn.util import dist_reduce_sum, get_text_field_mask
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.features.batching import padded
from xslot.features.word_parts import WordCutter
from xslot.inference.decoding import Decoder, Scores
from xslot.inference.prediction import Prediction
from xslot.text.languages import closest_language
from xslot.text.utterance import Utterance
from xslot_plugin.data.indexers.word_indexer import language_ids, seen_languages
from xslot_plugin.data.labels import CUT_RULES, SLOT_TAGS
from xslot_plugin.data.readers import Metadata
from xslot_plugin.models.scored import ScoredModel
from xslot_plugin.models.transfer import TransferInitializer
from xslot_plugin.modules.building import build
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.crf.chain import as_array
from xslot_plugin.modules.devices import to_device
from xslot_plugin.modules.discriminator import LanguageDiscriminator
from xslot_plugin.modules.embedders.columns import ColumnsEmbedder
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder
from xslot_plugin.modules.encoders.adapter_fused import AdapterFusedEncoder, Encoded
from xslot_plugin.modules.heads.intents import IntentHead
from xslot_plugin.modules.heads.prototypes import PrototypeHead, sentence_vectors
from xslot_plugin.modules.heads.slot_prior import SlotPrior
from xslot_plugin.modules.heads.slots import CrfHead, SlotHead
from xslot_plugin.modules.heads.word_parts import WordPartLayer
from xslot_plugin.modules.routes import routes_of
from xslot_plugin.modules.scope import Scope


class NetworkOutput(NamedTuple):
    """The slot head tags words or, in a batch with a cut word, their parts: both are "units"."""

    word_mask: Tensor  # Shape: (batch, words)
    unit_mask: Tensor  # Shape: (batch, units)
    routes: Tensor  # Shape: (batch,). Of each utterance's language.
    column_routes: Tensor | None  # Those taken through the columns, which can differ.
    shared: Tensor  # Shape: (batch, words, dim). What the discriminator reads.
    emissions: Tensor | None  # Shape: (batch, units, tags)
    intent_logits: Tensor | None  # Shape: (batch, intents)
    sentences: Tensor  # Shape: (batch, dim). The mean of the words' features.
    in_scope: Tensor | None  # Shape: (batch,)


class NetworkRun(NamedTuple):
    """The network's output for some utterances."""

    output: NetworkOutput
    utterances: list[Utterance]  # As they were given
    units: list[Utterance]  # The same, split into what the slot head tagged


class Plan(NamedTuple):
    """All that the host works out for a batch, so that the device never has to be asked."""

    inputs: dict[str, Any]  # The arguments of `network`
    utterances: list[Utterance]
    units: list[Utterance]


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
        slot_head: Lazy[SlotHead] | None = None,
        intent_head: Lazy[IntentHead] | None = None,
        discriminator: Lazy[LanguageDiscriminator] | None = None,
        slot_weight: float = 1.0,
        intent_weight: float = 1.0,
        dropout: float = 0.0,
        slot_prior: bool = False,
        scope: bool = False,
        precision: str = "auto",
        plain_layers: bool = False,
        initializer: TransferInitializer | None = None,
        regularizer: RegularizerApplicator | None = None,
        serialization_dir: str | None = None,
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
        self.cutter = self.word_parts = None
        if self.slot_head is not None and CUT_RULES in vocab.get_namespaces():
            self.cutter = WordCutter(vocab.get_token_to_index_vocabulary(CUT_RULES))
            self.word_parts = WordPartLayer(dim)
        intents = [] if self.intent_head is None else self.intent_head.intents
        self.slot_prior = None
        if slot_prior and intents and self.slot_head is not None:
            self.slot_prior = SlotPrior(intents, self.slot_head.tags)
        self.scope = Scope(dim, intents, 1 + len(self.languages)) if scope else None
        if not plain_layers:
            accelerate(self, precision)
        if initializer is not None:
            initializer(self)

    def network(
        self,
        tokens: TextFieldTensors,
        part_words: Tensor | None = None,
        part_features: Tensor | None = None,
    ) -> NetworkOutput:
        """Runs every layer, from tensors to tensors. The last two are those of `WordParts`."""
        mask = unit_mask = get_text_field_mask(tokens)
        languages = language_ids(tokens)
        routes = routes_of(mask[:, 0].long() if languages is None else languages[:, 0])
        encoded = self._encode(tokens, mask)
        features = units = self.dropout(encoded.features)
        if self.word_parts is not None and part_words is not None:
            units, unit_mask = self.word_parts(features, part_words, part_features), part_words >= 0
        emissions = None if self.slot_head is None else self.slot_head(units, encoded.routes)
        logits = None if self.intent_head is None else self.intent_head(features, mask)
        sentences, in_scope = sentence_vectors(encoded.features, mask), None
        if self.slot_prior is not None and not self.training:
            emissions = emissions + self.slot_prior(logits)
        if self.scope is not None and not self.training:
            in_scope = self.scope(sentences, logits, routes)
        return NetworkOutput(
            mask,
            unit_mask,
            routes,
            encoded.routes,
            encoded.shared,
            emissions,
            logits,
            sentences,
            in_scope,
        )

    def forward(
        self,
        tokens: TextFieldTensors,
        metadata: list[Metadata],
        tags: Tensor | None = None,
        intent: Tensor | None = None,
    ) -> dict[str, Any]:
        """Gives `loss` if there are labels and, in evaluation mode, scored `predictions`."""
        plan = self.plan(tokens, metadata)
        run = self._run(plan)
        result: dict[str, Any] = {}
        if targets := self.targets(plan, metadata, tags, intent):
            result["loss"] = self.loss(run.output, **to_device(targets, self.temperatures.device))
        if not self.training:
            result["predictions"] = self.decode(run)
            self.score(result["predictions"])
        return result

    def predict(
        self, tokens: TextFieldTensors, metadata: list[Metadata], n_best: int = 1
    ) -> list[Prediction]:
        return self.decode(self.run_network(tokens, metadata), n_best)

    def run_network(self, tokens: TextFieldTensors, metadata: list[Metadata]) -> NetworkRun:
        return self._run(self.plan(tokens, metadata))

    def plan(self, tokens: TextFieldTensors, metadata: list[Metadata]) -> Plan:
        """Lays out a transformer's windows, and cuts the words that a slot may start or end in."""
        if "utterance" not in metadata[0]:
            raise UserError('An "xslot" model needs one of the "xslot" dataset readers.')
        given = [each["utterance"] for each in metadata]
        for key, embedder in getattr(self.text_field_embedder, "_token_embedders", {}).items():
            if isinstance(embedder, TransformerEmbedder):
                tokens = tokens | {key: tokens[key] | embedder.plan(tokens[key]["ids"])}
        parts = None if self.cutter is None else self.cutter.cut(given)
        if parts is None:
            return Plan({"tokens": tokens}, given, given)
        words, features = torch.from_numpy(parts.words), torch.from_numpy(parts.features)
        inputs = {"tokens": tokens, "part_words": words, "part_features": features}
        return Plan(inputs, given, parts.utterances)

    def targets(
        self, plan: Plan, metadata: list[Metadata], tags: Tensor | None, intent: Tensor | None
    ) -> dict[str, Tensor]:
        """Gives the arguments of `loss`, or none if the batch has no labels for this model."""
        targets = {}
        if self.slot_head is not None and tags is not None:
            if "part_words" in plan.inputs:
                indices = [SLOT_TAGS.indices(row, self.vocab) for row in plan.units]
                tags = torch.from_numpy(padded(indices))
            targets["tags"] = tags
        if self.intent_head is not None and intent is not None:
            targets["intent"] = intent
        if targets and self.training and isinstance(self.intent_head, PrototypeHead):
            texts = [each.get("unaugmented") for each in metadata]
            targets["anchors"] = self.intent_head.anchors_of(texts)
        seen = [] if self.discriminator is None else self.discriminator.languages
        if targets and len(seen) > len(self.languages):  # Tokens carry only the known languages.
            codes = (closest_language(each.language, seen) for each in plan.utterances)
            targets["seen_routes"] = torch.tensor([[None, *seen].index(code) for code in codes])
        return targets

    def loss(
        self,
        output: NetworkOutput,
        tags: Tensor | None = None,
        intent: Tensor | None = None,
        anchors: Tensor | None = None,
        seen_routes: Tensor | None = None,
    ) -> Tensor:
        losses = []
        if self.slot_head is not None and tags is not None:
            inputs = output.emissions, output.unit_mask, output.column_routes
            losses.append(self._slot_weight * self.slot_head.loss(*inputs, tags))
        if self.intent_head is not None and intent is not None:
            losses.append(self._intent_weight * self.intent_head.loss(output.intent_logits, intent))
        if isinstance(self.intent_head, PrototypeHead) and anchors is not None:
            distance = self.intent_head.anchor_loss(output.sentences, anchors)
            losses.append(self._intent_weight * distance)
        if self.discriminator is not None:
            routes = output.routes if seen_routes is None else seen_routes
            loss, guesses = self.discriminator(output.shared, output.word_mask, routes)
            # In place, as a CUDA graph repeats only what is done to the same tensors.
            self.language_guesses = self.language_guesses.to(guesses.device).add_(guesses)
            losses.append(loss)
        return sum(losses[1:], losses[0])

    def decode(
        self, run: NetworkRun, n_best: int = 1, temperature: float | None = None
    ) -> list[Prediction]:
        """Turns scores into predictions, at each route's own temperature unless one is given."""
        arrays = {name: as_array(each) for name, each in self.scores(run.output).items()}
        return self.decoder(temperature).decode(Scores(**arrays), run.utterances, run.units, n_best)

    def scores(self, output: NetworkOutput) -> dict[str, Tensor]:
        """Picks the fields of `Scores` that this model has."""
        has_copies = isinstance(self.slot_head, CrfHead) and self.slot_head.per_language
        fields = {
            "routes": output.routes,
            "emissions": output.emissions,
            "copies": output.column_routes if has_copies else None,
            "intent_logits": output.intent_logits,
            "in_scope": output.in_scope,
        }
        return {name: each for name, each in fields.items() if each is not None}

    def decoder(self, temperature: float | None = None) -> Decoder:
        slots, intents, temperatures = self.slot_head, self.intent_head, as_array(self.temperatures)
        return Decoder(
            [] if slots is None else slots.tags,
            [] if intents is None else intents.intents,
            temperatures if temperature is None else np.full_like(temperatures, temperature),
            [] if slots is None else list(map(as_array, slots.chain_weights())),
        )

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        metrics = super().get_metrics(reset)
        if self.discriminator is not None:
            right, guesses = (
                dist_reduce_sum(self.language_guesses) if reset else self.language_guesses
            ).tolist()
            if guesses:
                metrics["discriminator_accuracy"] = right / guesses
            if reset:
                self.language_guesses.zero_()
        return metrics

    def _encode(self, tokens: TextFieldTensors, mask: Tensor) -> Encoded:
        embedded = self.dropout(self.text_field_embedder(tokens))
        if isinstance(self.encoder, AdapterFusedEncoder):
            return self.encoder.encode(embedded, mask)
        features = self.encoder(embedded, mask)
        return Encoded(features, shared=features, routes=None)

    def _run(self, plan: Plan) -> NetworkRun:
        output = self.network(**to_device(plan.inputs, self.temperatures.device))
        return NetworkRun(output, plan.utterances, plan.units)


def _build_encoder(encoder: Lazy[Seq2SeqEncoder], embedder: TextFieldEmbedder) -> Seq2SeqEncoder:
    columns = {}
    if isinstance(embedder, ColumnsEmbedder):
        columns = {"shared_dim": embedder.shared_dim, "specific_dim": embedder.specific_dim}
    built = build(encoder, embedder.get_output_dim(), **columns)
    check_dimensions_match(
        embedder.get_output_dim(), built.get_input_dim(), "embedding size", "encoder input size"
    )
    return built
