"""Cross-lingual slot tagging and intent classification. Importing it registers its components."""

import importlib
import importlib.util
import pkgutil

import xslot_compat  # noqa: F401  (Usually active already, through its .pth file.)

if importlib.util.find_spec("allennlp") is None:
    raise ImportError(
        "xslot needs AllenNLP, installed without its outdated pins. Run:\n"
        "  pip install --no-deps allennlp==2.10.1 allennlp-models==2.10.1"
    )

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    if not _module.name.startswith(
        f"{__name__}.export."
    ):  # It registers nothing, and ONNX is slow.
        importlib.import_module(_module.name)
