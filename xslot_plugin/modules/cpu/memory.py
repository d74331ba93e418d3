"""Makes many steps on the CPU cheaper in memory and time, and then puts the settings back."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

# By default, two caches each keep a thousand of oneDNN's kernels, which takes up to 500 MB.
_KERNEL_CACHES = {"LRU_CACHE_CAPACITY": "1", "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "300"}
_LARGE_BLOCK = 31 << 20


@contextmanager
def tuned_memory() -> Iterator[None]:
    # glibc hands large tensors back to the system, which must clear them for the next step. Once
    # it has freed a block of this size, it keeps smaller ones, with no setting changed.
    np.empty(_LARGE_BLOCK, np.uint8)
    added = _KERNEL_CACHES.keys() - os.environ.keys()
    os.environ.update({name: _KERNEL_CACHES[name] for name in added})
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # A batch makes many objects, and they hold no cycles.
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        for name in added:
            os.environ.pop(name, None)
