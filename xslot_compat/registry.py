"""Imports the rest of AllenNLP only when a config names something that is not registered yet.

Stock start-up imports every module of `allennlp` and `allennlp_models`, which is slow and fails
whole if any one of them fails.
"""

import importlib
import importlib.util
import logging
import pkgutil
from collections.abc import Callable, Iterator

from xslot_compat.hooks import plugin_names

logger = logging.getLogger(__name__)

# Likeliest first: the search stops at the first package that registers the name.
_unsearched = [*plugin_names(), "allennlp_models.tagging", "allennlp", "allennlp_models"]
_SCRIPTS_AND_ALIASES = ("_", "test", "tools", "sanity_checks", "task_checklists")


class Names(list[str]):
    """The names registered for a class. Asking for another one imports more modules first."""

    def __init__(self, registered: Callable[[], list[str]]) -> None:
        super().__init__(registered())
        self._registered = registered

    def __contains__(self, name: object) -> bool:
        # A dotted name is a path to a class, which AllenNLP imports itself.
        while not super().__contains__(name) and "." not in str(name) and _unsearched:
            for module, error in _import_tree(_unsearched.pop(0)):
                logger.warning("%s did not load, so its names are missing: %s", module, error)
            self[:] = self._registered()
        return super().__contains__(name)


def _import_tree(name: str) -> Iterator[tuple[str, Exception]]:
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        return
    try:
        module = importlib.import_module(name)
    except Exception as error:
        yield name, error
        return
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith(_SCRIPTS_AND_ALIASES):
            yield from _import_tree(f"{name}.{child.name}")
