"""Finding components without importing all of them."""

import difflib
from typing import Any

from xslot_compat.mends.table import mends
from xslot_compat.registry import Names


@mends("common.plugins")
def register_plugin(plugins: Any) -> None:
    """Installing xslot is enough to register it. Stock components load on demand instead."""
    others = [name for name in plugins.DEFAULT_PLUGINS if name != "allennlp_models"]
    plugins.DEFAULT_PLUGINS = (*others, "xslot_plugin")
    import_all = plugins.import_module_and_submodules

    def import_plugin(name: str, exclude: set[str] | None = None) -> None:
        if name != "allennlp":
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
def suggest_without_nltk(registrable: Any) -> None:
    """The message for a misspelt name needs nltk."""
    registrable._get_suggestion = lambda name, available: next(
        iter(difflib.get_close_matches(name, available)), None
    )
