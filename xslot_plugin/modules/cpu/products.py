"""Matrix products where no gradient is recorded."""

import torch
from torch import Tensor
from torch.nn import functional

from xslot_plugin.modules.cpu import private

_WORTH_ONEDNN = 1 << 22  # Multiplications. Below this, setting it up costs more than it saves.


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Gives `inputs @ weight.T + bias`. In float32, torch's default is half as quick on AMD."""
    if private.onednn_linear is not None and (
        weight.is_mkldnn
        or (
            inputs.is_cpu
            and inputs.dtype == torch.float32
            and len(inputs) * weight.numel() >= _WORTH_ONEDNN
        )
    ):
        return private.onednn_linear(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


def prepared(weight: Tensor) -> Tensor:
    """Copies a weight for many calls of `product`, into the layout that each would make."""
    is_worth_it = weight.numel() >= 1 << 16 and weight.dtype in (torch.float32, torch.bfloat16)
    if is_worth_it and private.onednn_linear is not None and private.onednn_reorder is not None:
        return private.onednn_reorder(weight.contiguous(), 64)
    return weight.clone()
