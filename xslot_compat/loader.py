"""Loads an AllenNLP module with its imports redirected, then applies its mend."""

import builtins
import os
from collections.abc import Iterable
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

from xslot_compat.imports import redirected_import
from xslot_compat.mends import MENDS


class MendingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ == "allennlp" and "OMP_WAIT_POLICY" not in os.environ:
            # torch reads this as it loads. By default an idle thread spins for so long that one
            # busy process beside it makes training four times slower.
            os.environ.setdefault("GOMP_SPINCOUNT", "300")
        # With builtins of its own, only this module sees the stand-ins: sys.modules has none.
        own_builtins = {**vars(builtins), "__import__": redirected_import}
        vars(module)["__builtins__"] = own_builtins
        super().exec_module(module)
        own_builtins["__import__"] = builtins.__import__
        for mend in MENDS.get(module.__name__, ()):
            mend(module)


def mended_spec(finders: Iterable[Any], name: str, path: object) -> ModuleSpec | None:
    for finder in finders:
        spec = finder.find_spec(name, path)
        if spec is not None:
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = MendingLoader(name, spec.origin)
            return spec
    return None
