from typing import Any

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all
from xslot_plugin.modules.encoders.packed_lstm import PackedLayer, Packing
from xslot_plugin.modules.quick_layers import Dropout


@Seq2SeqEncoder.register("xslot_lstm")
class LstmEncoder(BidirectionalEncoder):
    """The function of the stock bidirectional `lstm`, computed on padded batches."""

    def __init__(
        self, input_dim: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__(input_dim, 2 * hidden_size)
        sizes = [input_dim] + [2 * hidden_size] * (num_layers - 1)
        self.forwards: Any
        self.backwards: Any
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
            for _ in range(2)
        )
        self.dropout = Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        if torch.is_autocast_enabled(inputs.device.type):
            inputs = inputs.to(torch.get_autocast_dtype(inputs.device.type))
        return self._packed(inputs, mask) if inputs.is_cpu else self._padded(inputs, mask)

    def _packed(self, inputs: Tensor, mask: Tensor) -> Tensor:
        packing = Packing(mask)
        states = packing.pack(inputs)
        for depth, directions in enumerate(zip(self.forwards, self.backwards, strict=True)):
            weights = [
                weight.to(states.dtype)
                if torch.is_grad_enabled()
                else weight.detach().to(states.dtype)
                for lstm in directions
                for weight in (
                    lstm.weight_ih_l0,
                    lstm.weight_hh_l0,
                    lstm.bias_ih_l0 + lstm.bias_hh_l0,
                )
            ]
            states = self.dropout(states) if depth else states
            states = PackedLayer.apply(states, packing.sizes, *weights)
        return packing.unpack(states)

    def _padded(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """cuDNN's kernels, without the wait for the host that packing needs."""
        reverse = Reversal(mask)
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            inputs = self.dropout(inputs) if depth else inputs
            inputs = torch.cat([ahead(inputs)[0], reverse(back(reverse(inputs))[0])], dim=-1)
        return inputs * mask[..., None]
