"""Traces a model's network into ONNX."""

import io
import warnings
from collections.abc import Iterator

import numpy as np
import onnx
import torch
from allennlp.modules import Seq2SeqEncoder, Seq2VecEncoder, TextFieldEmbedder, TokenEmbedder
from allennlp.modules.seq2seq_encoders import PassThroughEncoder
from allennlp.modules.text_field_embedders import BasicTextFieldEmbedder
from torch import Tensor, nn

from xslot.errors import UserError
from xslot.features.batching import Arrays
from xslot_plugin.data.indexers.word_indexer import language_tensors
from xslot_plugin.models.joint import JointModel
from xslot_plugin.modules.embedders.chars import CharsEmbedder
from xslot_plugin.modules.embedders.columns import ColumnsEmbedder
from xslot_plugin.modules.embedders.gazetteer import GazetteerEmbedder
from xslot_plugin.modules.embedders.subwords import SubwordsEmbedder
from xslot_plugin.modules.embedders.table import FrozenEmbedding, FrozenTable
from xslot_plugin.modules.embedders.transformer import (
    TAKES_PAIR_MASKS,
    TransformerEmbedder,
    attention_bias,
)
from xslot_plugin.modules.embedders.words import AlignedEmbedder, WordsEmbedder
from xslot_plugin.modules.encoders.adapter_fused import AdapterFusedEncoder
from xslot_plugin.modules.encoders.highway_lstm import HighwayLstmEncoder
from xslot_plugin.modules.encoders.lstm import LstmEncoder
from xslot_plugin.modules.encoders.multi_dim_attention import MultiDimAttention

_KINDS_OF_PART = (Seq2SeqEncoder, Seq2VecEncoder, TextFieldEmbedder, TokenEmbedder)
_EXPORTABLE = {
    *(BasicTextFieldEmbedder, ColumnsEmbedder, CharsEmbedder, GazetteerEmbedder, SubwordsEmbedder),
    *(TransformerEmbedder, AlignedEmbedder, WordsEmbedder, PassThroughEncoder, LstmEncoder),
    *(HighwayLstmEncoder, AdapterFusedEncoder, MultiDimAttention),
}


def unexportable_parts(model: JointModel) -> Iterator[str]:
    """Names the parts of a model of plain layers that a trace would not capture."""
    for path, module in model.named_modules():
        if isinstance(module, _KINDS_OF_PART) and type(module) not in _EXPORTABLE:
            kind = next(each for each in _KINDS_OF_PART if isinstance(module, each))
            names = (name for name, (cls, _) in kind._registry[kind].items() if cls is type(module))
            yield f"{next(names, type(module).__name__)} (as {path})"
        if (
            type(module) is TransformerEmbedder
            and module.model.config.model_type not in TAKES_PAIR_MASKS
        ):
            yield f"a {module.model.config.model_type} transformer"


class _TraceableTransformer(TransformerEmbedder):
    def _hidden_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Runs the layers directly, as the model's own making of masks cannot be traced."""
        pairs = attention_bias(mask[:, None, None] == 0)
        embedded = self.model.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids))
        return self.model.encoder(embedded, attention_mask=pairs)[0]


class _Network(nn.Module):
    """Takes and gives flat tuples, with the names of `xslot.features.inputs` and `Scores`."""

    def __init__(self, model: JointModel, keys: list[str], names: list[str]) -> None:
        super().__init__()
        self.model, self._keys, self._names = model, keys, names

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.scores(*tensors).values())

    def scores(self, *tensors: Tensor) -> dict[str, Tensor]:
        named = dict(zip(self._names, tensors, strict=True))
        shared, tokens = language_tensors(named["language"]), {}
        for number, key in enumerate(self._keys):
            own = {n.split(".")[1]: each for n, each in named.items() if n.startswith(f"{number}.")}
            tokens[key] = (
                {"token_ids": shared["token_ids"]} if "features" in own else shared
            ) | own
        parts = named.get("part_words"), named.get("part_features")
        return self.model.scores(self.model.network(tokens, *parts))


def prepare_tables(embedder: nn.Module, kept: list[int] | None, *, quantize: bool) -> None:
    """Cuts an embedder's frozen tables to the `kept` pieces, and brings them to 8 bits."""
    if isinstance(embedder, TransformerEmbedder):
        embedder.__class__ = _TraceableTransformer
        embedder.model.set_attn_implementation("eager")
        embeddings = embedder.model.get_input_embeddings()
        if not isinstance(embeddings, FrozenEmbedding):
            embedder.model.set_input_embeddings(
                FrozenEmbedding(embeddings.weight.numpy(force=True))
            )
        special = [*embedder.frame.before, *embedder.frame.after, embedder.frame.padding]
        if kept is not None and kept[max(special)] != max(special):
            raise UserError("--trim-vocabulary cannot keep this encoder's special tokens in place.")
    elif kept is not None:  # A subword table's first row is for padding.
        kept = [0, *(piece + 1 for piece in kept)]
    for module in embedder.modules():
        for table in (each for each in vars(module).values() if isinstance(each, FrozenTable)):
            table.shrink(kept, quantize=quantize)


@torch.no_grad()
def trace(model: JointModel, keys: list[str], example: Arrays) -> onnx.ModelProto:
    """Gives a graph in which every axis of every input may vary."""
    network = _Network(model, keys, list(example)).eval()
    tensors = tuple(torch.from_numpy(np.array(each)) for each in example.values())
    outputs = network.scores(*tensors)
    named = [*zip(example, tensors, strict=True), *outputs.items()]
    axes = {name: {axis: f"{name}.{axis}" for axis in range(each.ndim)} for name, each in named}
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The result is checked against the archive.
        torch.onnx.export(
            network,
            tensors,
            file,  # type: ignore[arg-type]
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,  # The newer exporter unrolls an LSTM for one length.
        )
    return onnx.load_from_string(file.getvalue())
