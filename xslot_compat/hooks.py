"""The places where a plugin may step into AllenNLP. This layer knows no plugin by name."""

import functools
import importlib
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, Literal

Place = Literal[
    "parse_args",
    "train_model",
    "create_serialization_dir",
    "archive_model",
    "load_dataset_readers",
    "load_model",
    "extend_vocabulary",
    "prepare_global_logging",
    "tqdm",
]
_HOOKS: dict[Place, Callable[..., Any]] = {}


@functools.cache
def plugin_names() -> list[str]:
    """The installed packages that have an `xslot_compat.plugins` entry point."""
    return sorted({each.module for each in entry_points(group="xslot_compat.plugins")})


def hook[Function: Callable[..., Any]](place: Place) -> Callable[[Function], Function]:
    """Registers a function to run in place of a stock one, which it gets as its first argument."""

    def register(function: Function) -> Function:
        _HOOKS[place] = function
        return function

    return register


def hookable(place: Place, stock: Callable[..., Any], *, loads_plugins: bool = True) -> Any:
    """Wraps a stock function. Without `loads_plugins`, only plugins already imported step in."""

    @functools.wraps(stock)
    def call(*args: Any, **kwargs: Any) -> Any:
        for name in plugin_names() if loads_plugins else ():
            importlib.import_module(name)
        own = _HOOKS.get(place)
        return stock(*args, **kwargs) if own is None else own(stock, *args, **kwargs)

    return call
