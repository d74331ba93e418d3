"""The files that a config names, and a run's record of what they held."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import _jsonnet
from allennlp.common import Params
from allennlp.common.params import _environment_variables

from xslot.files.atomic import write_text
from xslot.files.overwriting import file_digest, files_in
from xslot.files.store import FORMAT_VERSION
from xslot.formats.folders import data_inputs
from xslot_plugin.models.config_parts import strings_in

RECORD = "inputs.json"
_PATH_OPTION = re.compile(
    r"(.*_)?(path|files?|folder|dir|directory|archive|data)|model_name|source_config"
    r"|continue_from|synonyms|unlabelled|taught|dictionaries|lists|fallback"
)


def named_paths(config: dict[str, Any]) -> Iterator[Path]:
    """Yields the existing paths that a config names, and those of a model that it trains first.

    Users' own components have options that we do not know, so any string that looks like a path
    counts. A bare word, such as `train`, counts only under an option that takes paths.
    """
    for place, text in strings_in(config):
        keys = [str(key) for key in place]
        takes_path = any(map(_PATH_OPTION.fullmatch, keys))
        looks_like_path = re.search(r"[./\\]", text) and text.strip("./~ ")
        if text and (takes_path or looks_like_path) and "cache" not in keys[-1]:
            with suppress(OSError, RuntimeError, ValueError):
                yield from filter(Path.exists, data_inputs(text))
    for source in _trained_first(config):
        yield from config_files(source)
        own = Params.from_file(source).as_dict(quiet=True)
        if source not in _trained_first(own):
            yield from named_paths(own)


def _trained_first(config: dict[str, Any]) -> list[str]:
    """Lists the configs of a transfer's source and of a teacher."""
    named = (text for place, text in strings_in(config) if place[-1] == "source_config")
    return [text for text in named if Path(text).is_file()]


def config_files(config: str) -> list[Path]:
    """Gives a jsonnet file, and all that it imports."""
    files = [Path(config)]

    def record_import(folder: str, name: str) -> tuple[str, bytes]:
        files.append(Path(folder, name))
        return str(files[-1]), files[-1].read_bytes()

    if files[0].is_file():
        with suppress(RuntimeError):  # AllenNLP reports it when it reads the config.
            variables = _environment_variables()
            _jsonnet.evaluate_file(config, ext_vars=variables, import_callback=record_import)
    return files


class InputRecord:
    """A digest of each file that a run learns from."""

    def __init__(self, config: dict[str, Any], run: Path) -> None:
        self._file = run / RECORD
        # Test data teaches nothing, and what a trainer names is what its callbacks write.
        used = {key: config[key] for key in config.keys() - {"test_data_path", "trainer"}}
        used["trainer"] = [{"source_config": each} for each in _trained_first(config)]
        self._digests = {
            str(file): file_digest(file)
            for path in named_paths(used)
            for file in files_in(path)
            if not file.resolve().is_relative_to(run.resolve())
            and not any(name.startswith(".") for name in file.relative_to(path).parts)
        }

    def save(self) -> None:
        record = {"format": FORMAT_VERSION, "files": self._digests}
        write_text(self._file, json.dumps(record, indent=1, sort_keys=True))

    def changes(self) -> list[str]:
        """Says how the files differ from those of the saved record."""
        saved = json.loads(self._file.read_bytes()) if self._file.exists() else {}
        if saved.get("format") != FORMAT_VERSION:
            return ["another release of xslot began it"]
        before, now = saved["files"], self._digests
        return [
            *(f"{name} has changed" for name in now if before.get(name, now[name]) != now[name]),
            *(f"{name} is new" for name in now if name not in before),
            *(f"{name} is gone" for name in before if name not in now),
        ]
