import threading
from typing import Any
from weakref import WeakKeyDictionary

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all
from xslot_plugin.modules.encoders.packed_lstm import Direction, Layer, TrainedLayer, run_layer
from xslot_plugin.modules.encoders.steps import Packing
from xslot_plugin.modules.quick_layers import Dropout
from xslot_plugin.modules.write_watch import are_unwritten, watch

# Kept outside the encoders, as prepared weights can be neither copied nor pickled.
_PREPARED: WeakKeyDictionary[nn.Module, Any] = WeakKeyDictionary()
_PREPARING = threading.Lock()


@Seq2SeqEncoder.register("xslot_lstm")
class LstmEncoder(BidirectionalEncoder):
    """The function of the stock bidirectional `lstm`."""

    def __init__(
        self, input_dim: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__(input_dim, 2 * hidden_size)
        sizes = [input_dim] + [2 * hidden_size] * (num_layers - 1)
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
            for _ in range(2)
        )
        self.dropout = Dropout(dropout)
        self.predicts_in_bfloat16 = False  # On a CPU. The model that holds it decides.

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        if torch.is_autocast_enabled(inputs.device.type):
            inputs = inputs.to(torch.get_autocast_dtype(inputs.device.type))
        return self._packed(inputs, mask) if inputs.is_cpu else self._padded(inputs, mask)

    def train(self, mode: bool = True) -> "LstmEncoder":
        _PREPARED.pop(self, None)
        return super().train(mode)

    def _packed(self, inputs: Tensor, mask: Tensor) -> Tensor:
        packing = Packing(mask.bool())
        dtype = torch.bfloat16 if self.predicts_in_bfloat16 and not self.training else inputs.dtype
        states = packing.pack(inputs).to(dtype)
        layers = self._prepared(dtype) if torch.is_inference_mode_enabled() else self._layers(dtype)
        for depth, layer in enumerate(layers):
            states = self.dropout(states) if depth and self.training else states
            if torch.is_grad_enabled():
                states = TrainedLayer.apply(states, packing, *layer.ahead, *layer.back)
            else:
                states = run_layer(states, packing, layer, is_first=not depth)
        return packing.unpack(states).to(inputs.dtype)

    def _padded(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """cuDNN's kernels, without the wait for the host that packing needs."""
        reverse = Reversal(mask)
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            inputs = self.dropout(inputs) if depth else inputs
            inputs = torch.cat([ahead(inputs)[0], reverse(back(reverse(inputs))[0])], dim=-1)
        return inputs * mask[..., None]

    def _layers(self, dtype: torch.dtype) -> list[Layer]:
        def direction(lstm: Any) -> Direction:
            weights = lstm.weight_ih_l0, lstm.weight_hh_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0
            return Direction(*(each.to(dtype) for each in weights))

        return [
            Layer(direction(ahead), direction(back))
            for ahead, back in zip(self.forwards, self.backwards, strict=True)
        ]

    def _prepared(self, dtype: torch.dtype) -> list[Layer]:
        """Kept until the weights change or the mode is set."""
        lstms: Any = (*self.forwards, *self.backwards)
        weights = [each for lstm in lstms for each in lstm._parameters.values()]
        key = dtype, list(map(id, weights))
        with _PREPARING:
            known, layers = _PREPARED.get(self, (None, None))
            if known != key or not are_unwritten(weights):
                layers = [layer.prepared() for layer in self._layers(dtype)]
                _PREPARED[self] = key, layers
                watch(weights)
        return layers
