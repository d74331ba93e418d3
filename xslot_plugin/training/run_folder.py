"""Makes a run's folder ready, whatever state a killed run left it in."""

import json
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from allennlp.common import Params
from allennlp.training.util import make_vocab_from_params

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.store import FOLDER, write_whole
from xslot_plugin.training.config import complete_config, mentions_ours, transfer_option
from xslot_plugin.training.continuation import CONTINUE_FROM, continuing

logger = logging.getLogger(__name__)

Create = Callable[[Params, str, bool, bool], None]


def open_run_folder(create: Create, params: Params, path: str, recover: bool, force: bool) -> None:
    """Completes the config, around AllenNLP's `create`. Other projects' runs are left alone."""
    config, folder = params.params, Path(path)
    if CONTINUE_FROM not in config and not mentions_ours(config):
        return create(params, path, recover, force)
    logging.raiseExceptions = False  # On a full disk, each log line would print a traceback.
    with continuing(config, folder) as bring_earlier_model:
        complete_config(config)
        text = json.dumps(params.as_ordered_dict(), indent=4)
        if force:
            _refuse_to_delete_source(config, folder)
        elif recover and _lost_its_config(folder, text):
            write_whole(folder / "config.json", text)
        create(params, path, recover, force)
        write_whole(folder / "config.json", text)
        for draft in folder.glob(f"{FOLDER}/.draft-*"):  # They would be archived.
            shutil.rmtree(draft)
        bring_earlier_model()
    if recover and config.get("distributed"):  # AllenNLP trusts the files, which may be cut short.
        shutil.rmtree(folder / "vocabulary", ignore_errors=True)
        make_vocab_from_params(params.duplicate(), folder)


def _lost_its_config(folder: Path, text: str) -> bool:
    """A run can be killed before it writes the file, or while AllenNLP writes it anew."""
    if not any(folder.glob("[!.]*")):
        logger.warning("%s holds nothing to recover, so training starts afresh.", folder)
        return True
    file = folder / "config.json"
    return file.is_file() and text.encode().startswith(file.read_bytes())


def _refuse_to_delete_source(config: dict, folder: Path) -> None:
    source = transfer_option(config, "archive")
    if isinstance(source, str) and Path(source).resolve().is_relative_to(folder.resolve()):
        raise UserError(f"--force would delete {source}, which this run starts from. Change -s.")
