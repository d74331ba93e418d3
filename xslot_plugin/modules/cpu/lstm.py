"""The LSTM encoder on a CPU: without padding, and with weights prepared for prediction."""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from xslot_plugin.modules.cpu.lstm_layer import Direction, Layer, TrainedLayer, run_layer
from xslot_plugin.modules.cpu.lstm_steps import Packing
from xslot_plugin.modules.cpu.write_watch import are_unwritten, watch
from xslot_plugin.modules.encoders.lstm import LstmEncoder


class _Prepared(NamedTuple):
    dtype: torch.dtype
    weight_ids: list[int]
    layers: list[Layer]


# Kept outside the encoders, as prepared weights can be neither copied nor pickled.
_PREPARED: WeakKeyDictionary[nn.Module, _Prepared] = WeakKeyDictionary()
_PREPARING = threading.Lock()


class PackedLstmEncoder(LstmEncoder):
    predicts_in_bfloat16 = False

    def train(self, mode: bool = True) -> PackedLstmEncoder:
        _PREPARED.pop(self, None)
        return super().train(mode)

    def _encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if not inputs.is_cpu:
            return super()._encode(inputs, mask)
        packing = Packing(mask.bool())
        dtype = torch.bfloat16 if self.predicts_in_bfloat16 and not self.training else inputs.dtype
        states = packing.pack(inputs).to(dtype)  # Shape: (tokens, dim)
        layers = self._prepared(dtype) if torch.is_inference_mode_enabled() else self._layers(dtype)
        for depth, layer in enumerate(layers):
            states = self.dropout(states) if depth and self.training else states
            if torch.is_grad_enabled():
                states = TrainedLayer.apply(states, packing, *layer.ahead, *layer.back)
            else:
                states = run_layer(states, packing, layer, is_first=not depth)
        return packing.unpack(states).to(inputs.dtype)

    def _layers(self, dtype: torch.dtype) -> list[Layer]:
        def direction(lstm: nn.Module) -> Direction:
            weight_ih, weight_hh, bias_ih, bias_hh = _weights(lstm)
            return Direction(
                *(each.to(dtype) for each in (weight_ih, weight_hh, bias_ih + bias_hh))
            )

        return [
            Layer(direction(ahead), direction(back))
            for ahead, back in zip(self.forwards, self.backwards, strict=True)
        ]

    def _prepared(self, dtype: torch.dtype) -> list[Layer]:
        """Gives layers that are kept until the weights change or the mode is set."""
        weights = [each for lstm in (*self.forwards, *self.backwards) for each in _weights(lstm)]
        key = dtype, list(map(id, weights))
        with _PREPARING:
            kept = _PREPARED.get(self)
            if kept is None or kept[:2] != key or not are_unwritten(weights):
                layers = [layer.prepared() for layer in self._layers(dtype)]
                kept = _PREPARED[self] = _Prepared(*key, layers)
                watch(weights)
        return kept.layers


def _weights(lstm: nn.Module) -> list[Tensor]:
    names = "weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0"
    return [getattr(lstm, name) for name in names]
