"""Writes archives: atomically, only for a finished run, and without the paths of its machine."""

import gzip
import io
import json
import logging
import re
import tarfile
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from allennlp.common import Params

from xslot.files.atomic import atomic_write
from xslot.files.store import (
    FOLDER,
    LOADING,
    SETTINGS_FOLDER,
    open_store,
    stored_name,
    stored_settings,
)
from xslot.formats.paths import data_paths
from xslot_compat.hooks import hook
from xslot_plugin.models.config_parts import Place, package_of, parts_of, strings_in
from xslot_plugin.terminal import speak_up

logger = logging.getLogger(__name__)

ARCHIVE, UNFINISHED = "model.tar.gz", "unfinished.tar.gz"
_LOADED_SECTIONS = {"model", "dataset_reader", "validation_dataset_reader"}
_UNUSED_IN_LOADING = {"initializer", "pretrained_file", "synonyms"}
_WORTH_PACKING = 1 << 26  # Bytes of weights, at most
_STORED_NAME = re.compile(r"\w+-[0-9a-f]{12}")


@hook("archive_model")
def archive_run(stock: Callable[..., str], serialization_dir: str | Path, **options: Any) -> None:
    run = Path(serialization_dir)
    if not (run / SETTINGS_FOLDER).is_dir():  # Another project's run.
        with atomic_write(run / ARCHIVE) as draft:
            stock(serialization_dir, archive_path=draft, **options)
    elif "weights" in options:  # AllenNLP names them only when it is interrupted.
        write_archive(run, Path(options["weights"]).resolve(), run / UNFINISHED)
        logger.warning("The run is not finished. Its best model so far is %s.", run / UNFINISHED)
    else:
        write_archive(run, run / "best.th", run / ARCHIVE)
        (run / UNFINISHED).unlink(missing_ok=True)


@hook("load_dataset_readers")
def check_format_first(stock: Callable[..., Any], config: Params, serialization_dir: str) -> Any:
    """Refuses a newer archive before its unknown parts give an error that hides the cause."""
    if Path(serialization_dir, FOLDER, "format.json").exists():
        open_store(serialization_dir)
    else:
        speak_up()
    return stock(config, serialization_dir)


@hook("load_model")
def load_without_sources(stock: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Lets a run's folder load as an archive does, with no need of the pretrained encoder."""
    with LOADING.set(True):
        return stock(*args, **options)


def write_archive(folder: Path, weights: Path, target: Path) -> None:
    """Packs a run's folder, or an unpacked archive, in AllenNLP's layout."""
    config = json.loads((folder / "config.json").read_bytes())
    is_run = (folder / SETTINGS_FOLDER).is_dir()
    stand_ins = _stand_ins(config) if is_run else {}
    # Stored folders are named for their settings, and so for the paths among them.
    renamed = {
        stored_name(kind, settings): stored_name(kind, _replaced(settings, stand_ins))
        for kind, settings in stored_settings(folder)
    }
    members = {"weights.th": weights}
    for pattern in ("vocabulary", "meta.json", *config.get("include_in_archive", ())):
        members |= {str(path.relative_to(folder)): path for path in folder.glob(pattern)}
    members.pop(FOLDER, None)
    for path in sorted((folder / FOLDER).glob("[!.]*")):
        if not is_run or path.name in renamed or not _STORED_NAME.fullmatch(path.name):
            members[f"{FOLDER}/{renamed.get(path.name, path.name)}"] = path
    text = json.dumps(_replaced(config, stand_ins), indent=4).encode()
    # Weights barely shrink, and large ones would take seconds to pack and to load.
    level = int(weights.stat().st_size < _WORTH_PACKING)
    logger.info("Archiving the model to %s", target)
    with (
        atomic_write(target) as draft,
        draft.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=level, fileobj=file) as packed,
        tarfile.open(fileobj=packed, mode="w") as archive,
    ):
        header = tarfile.TarInfo("config.json")
        header.size = len(text)
        archive.addfile(header, io.BytesIO(text))
        for name, path in members.items():
            archive.add(path, name, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _stand_ins(config: dict[str, Any]) -> dict[str, str]:
    """Gives a name to put in place of each path that no part will open again."""
    packages = {part.place: package_of(part.cls) for part in parts_of(config)}

    def is_needed(place: Place) -> bool:
        holders = (place[:length] for length in range(len(place), 0, -1))
        owner = next(filter(None, map(packages.get, holders)), "xslot_plugin")
        if place[0] == "include_in_archive":
            return True
        if owner == "xslot_plugin" or not _UNUSED_IN_LOADING.isdisjoint(place):
            return False
        return owner != "allennlp" or place[0] in _LOADED_SECTIONS

    strings = list(strings_in(config))
    taken = {text for _, text in strings}
    needed = {text for place, text in strings if is_needed(place)}
    paths = dict.fromkeys(text for _, text in strings if text not in needed and _is_path(text))
    names = (name for number in count(1) if (name := f"(path {number})") not in taken)
    return dict(zip(paths, names, strict=False))


def _is_path(text: str) -> bool:
    """Tells whether it says where something lies.

    A bare file name, or a name on a hub, does not.
    """
    with suppress(OSError, RuntimeError, ValueError):
        path = next(data_paths(text)).path
        is_absolute = path.is_absolute() or PureWindowsPath(path).is_absolute()
        return "://" in text or (len(path.parts) > 1 and (is_absolute or path.exists()))
    return False


def _replaced(value: Any, stand_ins: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(each, stand_ins) for key, each in value.items()}
    if isinstance(value, list):
        return [_replaced(each, stand_ins) for each in value]
    return stand_ins.get(value, value) if isinstance(value, str) else value
