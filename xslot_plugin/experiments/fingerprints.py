"""A digest of all that a run's result depends on: its config, the files it names, and the code."""

import hashlib
import importlib.util
import json
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from xslot.files.overwriting import file_digest, files_in
from xslot_plugin.training.inputs import named_paths

_LIBRARIES = ("allennlp", "allennlp-models", "torch", "transformers", "tokenizers", "icu4py")
_PLUGIN = Path(__file__).parent.parent
_NOT_IN_TRAINING = ("commands", "experiments", "crosslingual", "reports", "scaffold")
_file_digest = cache(file_digest)


def code_digest(packages: Iterable[str]) -> str:
    roots = [each for each in sorted(_PLUGIN.iterdir()) if each.name not in _NOT_IN_TRAINING]
    for name in ("xslot", "xslot_compat", *packages):
        # All of the top package, as a module may use its neighbours.
        spec = importlib.util.find_spec(name.partition(".")[0])
        if spec is not None:
            roots += map(Path, spec.submodule_search_locations or [spec.origin or ""])
    sources = [file for root in roots for file in files_in(root) if file.suffix == ".py"]
    return _digest([list(map(version, _LIBRARIES)), list(map(_file_digest, sources))])


def config_digest(config: dict[str, Any], own_folder: Path, *others: str) -> str:
    """Files under `own_folder`, the experiment's, are results and do not count."""
    inputs = [
        (file.name, _file_digest(file))
        for path in sorted(set(named_paths(config)))
        for file in files_in(path)
        if not file.resolve().is_relative_to(own_folder.resolve())
    ]
    return _digest([config, inputs, others])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
