"""Matrix products where no gradient is recorded."""

import torch
from torch import Tensor
from torch.nn import functional

_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
_WORTH_ONEDNN = 1 << 22  # Multiplications. Below this, setting it up costs more than it saves.


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias`. In float32, torch's default takes twice as long on AMD CPUs."""
    if weight.is_mkldnn or (
        _HAS_ONEDNN
        and inputs.is_cpu
        and inputs.dtype == torch.float32
        and len(inputs) * weight.numel() >= _WORTH_ONEDNN
    ):
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


def prepared(weight: Tensor) -> Tensor:
    """A copy for many calls of `product`, in the layout that each would otherwise make."""
    is_large = weight.numel() >= 1 << 16
    if _HAS_ONEDNN and is_large and weight.dtype in (torch.float32, torch.bfloat16):
        return torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 64)
    return weight.clone()
