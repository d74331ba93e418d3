"""Makes a run's folder ready, whatever state a killed run left it in, and keeps others out."""

import json
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived
from allennlp.models import Model
from allennlp.training.util import create_serialization_dir, make_vocab_from_params
from filelock import FileLock, Timeout

from xslot.errors import UserError
from xslot.files.atomic import write_text
from xslot.files.overwriting import protect_inputs, refuse_output_within
from xslot.files.store import FOLDER, SETTINGS_FOLDER
from xslot_compat.hooks import hook
from xslot_plugin.models.config_parts import is_ours, parts_of
from xslot_plugin.training.closing import closing_lines
from xslot_plugin.training.config import complete_config
from xslot_plugin.training.continuation import CONTINUE_FROM, EARLIER, continuing
from xslot_plugin.training.inputs import InputRecord, named_paths

logger = logging.getLogger(__name__)

_LOCK = ".lock"
_SHOWN_CHANGES = 5


@hook("train_model")
def train_model(
    stock: Callable[..., Model | None],
    params: Params,
    serialization_dir: str | Path,
    recover: bool = False,
    force: bool = False,
    *args: Any,
    **kwargs: Any,
) -> Model | None:
    """Trains in a prepared folder, with a completed config. Other projects' runs are as stock."""
    folder, config = Path(serialization_dir), params.params
    uses_xslot = _uses_xslot(config)
    if force or uses_xslot:
        own = (folder / EARLIER).resolve()  # A continued run's saved config names its own files.
        inputs = [
            path
            for path in named_paths({**config, "trainer": None})
            if force or not path.resolve().is_relative_to(own)
        ]
        protect_inputs(inputs, [folder])
    if not uses_xslot:
        return stock(params, serialization_dir, recover, force, *args, **kwargs)
    logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
    _check_folder(config, folder, recover=recover, force=force)
    with _locked(folder):
        _prepare(params, folder, recover=recover, force=force)
        try:
            model = stock(params, serialization_dir, recover, force, *args, **kwargs)
        except (KeyboardInterrupt, SigTermReceived) as stop:
            stop.add_note(f"The run in {folder} was stopped. Add --recover to go on.")
            raise
    print(*closing_lines(folder), sep="\n", flush=True)
    return model


@hook("create_serialization_dir")
def keep_prepared_folder(stock: Callable[..., None], params: Params, *args: Any) -> None:
    if not _uses_xslot(params.params):
        stock(params, *args)


def _uses_xslot(config: dict[str, Any]) -> bool:
    return CONTINUE_FROM in config or any(is_ours(part.cls) for part in parts_of(config))


def _check_folder(config: dict[str, Any], folder: Path, *, recover: bool, force: bool) -> None:
    if recover and force:
        raise UserError("--recover and --force cannot be given together.")
    for key in ("train_data_path", "validation_data_path", "test_data_path"):
        refuse_output_within(named_paths({key: config.get(key)}), folder)
    if not force and _holds_files(folder) and not (folder / "config.json").exists():
        raise UserError(f"{folder} holds files but no config.json, so it is no run. Change -s.")


def _holds_files(folder: Path) -> bool:
    return any(folder.glob("[!.]*"))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise UserError(f"{folder}: another run is using it. Wait for it, or change -s.") from None
    with lock:
        yield


def _prepare(params: Params, folder: Path, *, recover: bool, force: bool) -> None:
    config, saved = params.params, folder / "config.json"
    if _holds_files(folder) and not (recover or force):
        raise UserError(
            f"{folder} already exists and is not empty. Add --recover to go on with its run, or "
            "--force to delete it."
        )
    record = InputRecord(config, folder)
    with continuing(config, folder) as bring_earlier_model:
        complete_config(config)
        text = json.dumps(params.as_ordered_dict(), indent=4)
        if force:
            _remove([path for path in folder.iterdir() if path.name != _LOCK])
        elif _holds_files(folder):
            _check_recovery(params, text, folder, record)
        elif recover:
            logger.warning("%s holds nothing to recover, so training starts afresh.", folder)
        write_text(saved, text)
        record.save()
        _remove(list(folder.glob(f"{FOLDER}/.draft-*")))  # They would be archived.
        (folder / SETTINGS_FOLDER).mkdir(exist_ok=True)
        bring_earlier_model()
    if recover and config.get("distributed"):  # AllenNLP trusts the files, which may be cut short.
        _remove([folder / "vocabulary"])
        make_vocab_from_params(params.duplicate(), folder)


def _check_recovery(params: Params, text: str, folder: Path, record: InputRecord) -> None:
    """Refuses to go on from weights that were learnt from other files, or with another config."""
    changes = record.changes()
    if changes and any(any(folder.rglob(pattern)) for pattern in ("*.th", "*.tar.gz")):
        more = ["and more"] if len(changes) > _SHOWN_CHANGES else []
        raise UserError(
            f"{folder} cannot be recovered: {', '.join(changes[:_SHOWN_CHANGES] + more)}. Train "
            "into another folder, or start again with --force."
        )
    # A run can be killed while AllenNLP writes its config anew.
    if not text.encode().startswith((folder / "config.json").read_bytes()):
        try:
            create_serialization_dir(params, folder, recover=True, force=False)
        except ConfigurationError as error:
            raise UserError(f"{folder}: {error}") from None
    if changes:  # Nothing was learnt yet, but these were made from the old files.
        _remove([folder / name for name in (FOLDER, EARLIER, "vocabulary")])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
