"""Tells whether tensors were written to. Their version counter misses writes through `.data`."""

from collections.abc import Sequence
from contextlib import suppress

import torch
from torch import Tensor

_IS_POSSIBLE = hasattr(torch, "_lazy_clone") and hasattr(torch._C, "_is_cow_tensor")


def watch(tensors: Sequence[Tensor]) -> None:
    """Marks their memory as copy-on-write. No copy is kept, so a write only clears the mark."""
    for tensor in tensors if _IS_POSSIBLE else ():
        if not tensor.is_shared():
            with suppress(RuntimeError):  # Memory that torch does not own cannot be marked.
                torch._lazy_clone(tensor.detach())


def are_unwritten(tensors: Sequence[Tensor]) -> bool:
    """True only if all are watched, and none has been written to since."""
    return _IS_POSSIBLE and all(map(torch._C._is_cow_tensor, tensors))  # type: ignore[attr-defined]
