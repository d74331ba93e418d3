"""torch's layers, with the same weights and function, made quicker on a CPU."""

import torch
from torch import Tensor, nn

from xslot_plugin.modules.products import product

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """torch draws a random number for each element. This draws one for four."""

    def forward(self, inputs: Tensor) -> Tensor:
        dropped = round(self.p * _LEVELS)
        if not (self.training and inputs.is_cpu and 0 < dropped < _LEVELS):
            return super().forward(inputs)
        count = inputs.numel()
        bits = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(1 << 63), None)
        kept = bits.view(torch.int16)[:count].view(inputs.shape) >= dropped - _LEVELS // 2
        # The scale stays out of the mask, where bfloat16 would round it.
        return inputs * kept.to(inputs.dtype) * (_LEVELS / (_LEVELS - dropped))


class Linear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or inputs.dim() < 2:
        return nn.functional.linear(inputs, weight, bias)
    return product(inputs.flatten(0, -2), weight, bias).unflatten(0, inputs.shape[:-1])


def use_quick_layers(model: nn.Module) -> None:
    quick = {nn.Dropout: Dropout, nn.Linear: Linear}
    for module in model.modules():
        if type(module) in quick:
            module.__class__ = quick[type(module)]
