"""What AllenNLP's top-level import statements get in place of absent or changed libraries."""

import pkgutil
import sys
from typing import Any

# Imported eagerly by AllenNLP, though tagging needs none. Used as they are when they load.
OPTIONAL = {
    *("spacy", "torchvision", "fairscale", "lmdb", "nltk"),
    *("conllu", "ftfy", "regex", "rouge", "word2number"),
}
# Slow to import, and AllenNLP only ever calls into them, so they load on that call.
DEFERRED = {"h5py", "scipy", "sklearn", "tensorboardX", "transformers"}


class StandIn:
    """A name from a library that is not imported yet. Calling it imports it, or says why not."""

    def __init__(self, name: str) -> None:
        self.__name = name
        self.__package = name.partition(".")[0]

    def __resolve(self) -> Any:
        try:
            return pkgutil.resolve_name(self.__name)
        except Exception as error:
            raise ImportError(
                f"This part of AllenNLP needs {self.__name}, which did not load ({error}). "
                f"Install a version of {self.__package} that has it."
            ) from error

    def __getattr__(self, attribute: str) -> StandIn:
        # FromParams asks every annotation whether it has `from_params`.
        if attribute.startswith("_") or attribute == "from_params":
            raise AttributeError(attribute)
        return StandIn(f"{self.__name}.{attribute}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__resolve()(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self.__resolve()[key]

    def __instancecheck__(self, instance: object) -> bool:
        return self.__package in sys.modules and isinstance(instance, self.__resolve())

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        return (type("Unavailable", (), {"__init__": self}),)


class View:
    """A module with some names added or replaced, for one importer's eyes only."""

    def __init__(self, module: Any, **names: Any) -> None:
        self.__module = module
        vars(self).update(names)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self.__module, attribute)


def redirected_import(
    name: str,
    globals: dict[str, Any] | None = None,
    locals: dict[str, Any] | None = None,
    fromlist: tuple[str, ...] = (),
    level: int = 0,
) -> Any:
    package = name.partition(".")[0] if level == 0 else ""
    module: Any = StandIn(name if fromlist else package)
    if package not in DEFERRED:
        try:
            module = __import__(name, globals, locals, fromlist, level)
        except Exception:  # Not ImportError alone: a mismatched torchvision raises RuntimeError.
            if package not in OPTIONAL:
                raise
    return _restore_names(module, name, importer=(globals or {}).get("__name__"))


def _restore_names(module: Any, name: str, importer: str | None) -> Any:
    match importer, name:
        case "allennlp.common.push_to_hf", "huggingface_hub":
            gone = {old: StandIn(f"{name}.{old}") for old in ("HfFolder", "Repository")}
            return View(module, **gone)
        case "allennlp.training.optimizers", "transformers":
            from xslot_compat.optimizers import Adafactor, AdamW

            return View(module, Adafactor=Adafactor, AdamW=AdamW)
        case "allennlp_models.rc.tools.narrativeqa", "nltk":
            # It downloads corpora when imported. On use, nltk itself says which one is missing.
            return View(module, data=View(module.data, find=lambda corpus: None))
        case "allennlp_models.rc.tools.narrativeqa", "rouge" if isinstance(module, StandIn):
            # It builds a scorer when imported. The error waits until that is used.
            return View(module, Rouge=lambda **options: module.Rouge)
    return module
