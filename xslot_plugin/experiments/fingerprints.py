"""A digest of all that a run's result depends on: its config, the files it names, and the code."""

import hashlib
import importlib.util
import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from allennlp.common import Params

from xslot_plugin.data.paths import data_paths
from xslot_plugin.training.config import transfer_option

_LIBRARIES = ("allennlp", "allennlp-models", "torch", "transformers", "tokenizers", "icu4py")
_PLUGIN = Path(__file__).parent.parent
_NOT_IN_TRAINING = ("commands", "experiments", "project", "reports")


def code_digest(packages: Iterable[str]) -> str:
    roots = [each for each in sorted(_PLUGIN.iterdir()) if each.name not in _NOT_IN_TRAINING]
    for name in ("xslot_compat", *packages):
        # All of the top package, as a module may use its neighbours.
        spec = importlib.util.find_spec(name.partition(".")[0])
        if spec is not None:
            roots += map(Path, spec.submodule_search_locations or [spec.origin or ""])
    sources = [file for root in roots for file in _files(root) if file.suffix == ".py"]
    return _digest([list(map(version, _LIBRARIES)), list(map(_file_digest, sources))])


def config_digest(config: Any, own_folder: Path, *others: str) -> str:
    """Files under `own_folder`, the experiment's, are results and do not count."""
    files = (file for path in _named_paths(config) for file in _files(path))
    inputs = [
        config_digest(Params.from_file(file).as_dict(quiet=True), own_folder)
        if file.suffix == ".jsonnet" and str(file) == _source_config(config)
        else (file.name, _file_digest(file))
        for file in files
        if not file.resolve().is_relative_to(own_folder.resolve())
    ]
    return _digest([config, inputs, others])


def _source_config(config: Any) -> str | None:
    """Its imports and its data matter too."""
    path = transfer_option(config, "source_config")
    return path and str(Path(path))


def _named_paths(value: Any) -> Iterator[Path]:
    """Any string may be a path, as users' own components have options that we do not know."""
    if isinstance(value, dict):
        for key in sorted(value.keys() - {"type", "include_in_archive"}):
            yield from _named_paths(value[key])
    elif isinstance(value, list):
        for each in value:
            yield from _named_paths(each)
    elif isinstance(value, str) and value.strip("./~ "):
        try:
            path = next(data_paths(value)).path
            # The words of an ATIS folder bring their labels with them.
            yield from [path.parent if path.name == "seq.in" else path] * path.exists()
        except (OSError, RuntimeError, ValueError):
            return


def _files(path: Path) -> list[Path]:
    return [each for each in (path, *sorted(path.rglob("*"))) if each.is_file()]


@cache
def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
