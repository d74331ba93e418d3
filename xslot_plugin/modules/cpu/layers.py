"""torch's layers, with the same weights and function, made quicker on a CPU."""

import torch
from torch import Tensor, nn

from xslot_plugin.modules.cpu.products import product
from xslot_plugin.modules.windows import WindowPooling

_LEVELS = 1 << 16


class QuickDropout(nn.Dropout):
    """Draws one random number for four elements, where torch draws one for each."""

    def forward(self, inputs: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and inputs.is_cpu and 0 < dropped < _LEVELS):
            return super().forward(inputs)
        count = inputs.numel()
        bits = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(1 << 63), None)
        kept = bits.view(torch.int16)[:count].view(inputs.shape) >= dropped - _LEVELS // 2
        # The scale stays out of the mask, where bfloat16 would round it.
        return inputs * kept.to(inputs.dtype) * (_LEVELS / (_LEVELS - dropped))


class QuickLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or inputs.dim() < 2:
        return nn.functional.linear(inputs, weight, bias)
    return product(inputs.flatten(0, -2), weight, bias).unflatten(0, inputs.shape[:-1])


class QuickWindowPooling(WindowPooling):
    def _linear(self, windows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return linear(windows, weight, bias)
