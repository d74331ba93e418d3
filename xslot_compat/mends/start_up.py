"""Finding components without importing all of them."""

import difflib
import importlib
import sys
from typing import Any

from xslot_compat.hooks import plugin_names
from xslot_compat.mends.table import mends
from xslot_compat.registry import Names


@mends("common.plugins")
def register_plugin(plugins: Any) -> None:
    """Installing xslot is enough to register it. Stock components load on demand instead."""
    others = [name for name in plugins.DEFAULT_PLUGINS if name != "allennlp_models"]
    plugins.DEFAULT_PLUGINS = (*others, *plugin_names())
    import_all = plugins.import_module_and_submodules

    def import_plugin(name: str, exclude: set[str] | None = None) -> None:
        if name in plugin_names():  # It imports those of its modules that register something.
            importlib.import_module(name)
        elif name != "allennlp":
            import_all(name, exclude)

    plugins.import_module_and_submodules = import_plugin


@mends("common.registrable")
def resolve_names_on_demand(registrable: Any) -> None:
    """Stock names such as `crf_tagger` resolve though start-up no longer imports them."""
    base = registrable.Registrable
    list_available = base.list_available.__func__
    resolve = base.resolve_class_name.__func__

    def resolve_class_name(cls: Any, name: str) -> Any:
        if name not in base._registry[cls]:
            cls.list_available().__contains__(name)
        return resolve(cls, name)

    base.list_available = classmethod(lambda cls: Names(lambda: list_available(cls)))
    base.resolve_class_name = classmethod(resolve_class_name)


@mends("common.registrable")
def build_only_expected_classes(registrable: Any) -> None:
    """A config could name any function as a type, such as `subprocess.run`, and so call it."""
    base = registrable.Registrable
    resolve = base.resolve_class_name.__func__

    def resolve_class_name(cls: Any, name: str) -> Any:
        if name in base._registry[cls] or "." not in name:
            return resolve(cls, name)
        if not _runs_when_imported(name.rpartition(".")[0]):
            found, constructor = resolve(cls, name)
            if _is_kind_of(found, cls):
                return found, constructor
        error = registrable.ConfigurationError(f'The "type" {name} is not a {cls.__name__} class.')
        error.is_user_error = True
        raise error

    base.resolve_class_name = classmethod(resolve_class_name)


def _runs_when_imported(module: str) -> bool:
    """Whether it may be a program. No component lives in one, or in the standard library."""
    parts = module.split(".")
    is_suspect = "__main__" in parts or parts[0] in sys.stdlib_module_names
    return is_suspect and module not in sys.modules


def _is_kind_of(found: Any, base: type) -> bool:
    if not isinstance(found, type):
        return False
    # The stock activations are torch's own classes.
    is_activation = found.__module__ == "torch.nn.modules.activation"
    return issubclass(found, base) or (is_activation and base.__name__ == "Activation")


@mends("common.registrable")
def suggest_without_nltk(registrable: Any) -> None:
    """The message for a misspelt name needs nltk."""
    registrable._get_suggestion = lambda name, available: next(
        iter(difflib.get_close_matches(name, available)), None
    )
