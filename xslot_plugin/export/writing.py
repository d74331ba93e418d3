"""Writes one model's folder."""

import json
from pathlib import Path

import numpy as np
from allennlp.models import Model

from xslot.errors import UserError
from xslot.features.inputs import Inputs
from xslot.inference.exported import DECODER, FORMAT_VERSION, INTENTS_FOLDER, NETWORK, SETTINGS
from xslot.text.utterance import Utterance
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.export import weights
from xslot_plugin.export.inputs import write_input
from xslot_plugin.export.network import prepare_tables, trace, unexportable_parts
from xslot_plugin.models.combined import CombinedModel
from xslot_plugin.models.config_parts import package_of
from xslot_plugin.models.joint import JointModel
from xslot_plugin.modules.cpu.accelerate import decelerate
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder

_EXAMPLES = ("a b c", "one of the longer examples", "x")


def refuse_unexportable(model: Model, reader: UtteranceReader) -> None:
    """Puts the plain layers back, and names whatever cannot be exported."""
    if type(model) is CombinedModel:
        refuse_unexportable(model.slots, reader)
        refuse_unexportable(model.intents, model.intents_reader)
        return
    parts = [f"the model {type(model).__name__}"]
    if type(model) is JointModel:
        decelerate(model)
        indexers = map(type, reader.token_indexers.values())
        parts = [
            f"the indexer {cls.__name__}" for cls in indexers if package_of(cls) != "xslot_plugin"
        ]
        parts += unexportable_parts(model)
    if parts:
        raise UserError(
            f"This archive cannot be exported, as it has {', '.join(parts)}. The recipes of `init` "
            "can be. `allennlp xslot serve` serves any archive."
        )


def write_model(
    model: Model, reader: UtteranceReader, folder: Path, scripts: set[str] | None, *, quantize: bool
) -> None:
    """Writes all but the synonyms. It changes the model's tables, so that is of no use after."""
    is_combined = isinstance(model, CombinedModel)
    if is_combined:
        second = folder / INTENTS_FOLDER
        write_model(model.intents, model.intents_reader, second, scripts, quantize=quantize)
        model = model.slots
    inputs = []
    for number, (key, indexer) in enumerate(reader.token_indexers.items()):
        own, kept = write_input(indexer, model.vocab, folder / "inputs" / str(number), scripts)
        embedder = getattr(model.text_field_embedder, f"token_embedder_{key}")
        prepare_tables(embedder, kept, quantize=quantize)
        inputs.append(
            own | {"frame": embedder.frame} if isinstance(embedder, TransformerEmbedder) else own
        )
    decoder = model.decoder()
    settings = {
        "format": FORMAT_VERSION,
        "is_combined": is_combined,
        "languages": model.languages,
        "intents": decoder.intents,
        "tags": decoder.tag_decoder.tags,
        "lowercase": reader.lowercase,
        "cut_rules": sorted(model.cutter.rules) if model.cutter else [],
        "inputs": inputs,
    }
    (folder / SETTINGS).write_text(json.dumps(settings, indent=1))
    np.savez(folder / DECODER, decoder.temperatures, *decoder.chain)
    example, _ = Inputs(folder / "inputs", settings)(list(map(Utterance.from_text, _EXAMPLES)))
    graph = trace(model, list(reader.token_indexers), example)
    if quantize:
        weights.quantize(graph, example)
    weights.save(graph, folder / NETWORK)
