"""The private names of torch that we use. Each is None in a release that lacks it."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import torch


def _find(name: str) -> Callable[..., Any] | None:
    try:
        found: Any = reduce(getattr, name.split("."), torch)
    except AttributeError, RuntimeError:
        return None
    return found


onednn_linear = _find("ops.mkldnn._linear_pointwise.default")
onednn_reorder = _find("ops.mkldnn._reorder_linear_weight")
onednn_has_bfloat16 = _find("ops.mkldnn._is_mkldnn_bf16_supported")
cpu_has_bfloat16 = _find("cpu._is_avx512_bf16_supported")
lazy_clone = _find("_lazy_clone")
is_copy_on_write = _find("_C._is_cow_tensor")
