"""Tells whether tensors were written to. Their version counter misses writes through `.data`."""

from collections.abc import Sequence
from contextlib import suppress

from torch import Tensor

from xslot_plugin.modules.cpu import private


def watch(tensors: Sequence[Tensor]) -> None:
    """Marks their memory as copy-on-write. No copy is kept, so a write only clears the mark."""
    for tensor in tensors:
        if private.lazy_clone is not None and not tensor.is_shared():
            with suppress(RuntimeError):  # Memory that torch does not own cannot be marked.
                private.lazy_clone(tensor.detach())


def are_unwritten(tensors: Sequence[Tensor]) -> bool:
    """Tells whether all are watched, and none has been written to since."""
    return private.is_copy_on_write is not None and all(map(private.is_copy_on_write, tensors))
