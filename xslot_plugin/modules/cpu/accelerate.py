"""The one step that puts the quicker twins in place of a network's plain layers."""

import torch
from torch import nn

from xslot_plugin.modules.cpu.highway import QuickHighwayLayer
from xslot_plugin.modules.cpu.layers import QuickDropout, QuickLinear, QuickWindowPooling
from xslot_plugin.modules.cpu.lstm import PackedLstmEncoder
from xslot_plugin.modules.cpu.precision import use_bfloat16
from xslot_plugin.modules.cpu.transformer import PackedTransformerEmbedder
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder
from xslot_plugin.modules.encoders.highway_lstm import HighwayLayer
from xslot_plugin.modules.encoders.lstm import LstmEncoder
from xslot_plugin.modules.windows import WindowPooling

_TWINS: dict[type, type[nn.Module]] = {
    nn.Dropout: QuickDropout,
    nn.Linear: QuickLinear,
    HighwayLayer: QuickHighwayLayer,
    LstmEncoder: PackedLstmEncoder,
    TransformerEmbedder: PackedTransformerEmbedder,
    WindowPooling: QuickWindowPooling,
}
_WORTH_BFLOAT16 = 512  # An LSTM with a smaller output gains too little for the rounding.


def accelerate(network: nn.Module, precision: str = "float32") -> None:
    """Swaps layers in place. Each twin has the same weights, and computes the same function.

    `precision` is that of the LSTMs outside training.
    """
    has_bfloat16 = use_bfloat16(precision, torch.device("cpu"))
    for module in network.modules():
        module.__class__ = _TWINS.get(type(module), type(module))
        if isinstance(module, PackedLstmEncoder):
            is_wanted = precision != "auto" or module.get_output_dim() >= _WORTH_BFLOAT16
            module.predicts_in_bfloat16 = has_bfloat16 and is_wanted


def decelerate(network: nn.Module) -> None:
    """Puts the plain layers back."""
    plain = {twin: layer for layer, twin in _TWINS.items()}
    for module in network.modules():
        module.__class__ = plain.get(type(module), type(module))
