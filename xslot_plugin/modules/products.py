"""Matrix products for code that writes its own gradients."""

import torch
from torch import Tensor

_WORTH_ONEDNN = 1 << 22  # Multiplications. Below this, setting it up costs more than it saves.


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`. In float32, torch's default takes twice as long on AMD CPUs."""
    is_large = left.numel() * right.size(1) >= _WORTH_ONEDNN
    if is_large and left.is_cpu and left.dtype == torch.float32 and _HAS_ONEDNN:
        return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")
    return left @ right if bias is None else torch.addmm(bias, left, right)


_HAS_ONEDNN = hasattr(torch.ops.mkldnn, "_linear_pointwise")
