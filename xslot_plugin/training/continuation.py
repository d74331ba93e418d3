"""`continue_from`: a run that goes on from a finished model, with new words or labels."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.data import DataLoader
from allennlp.models import Model
from allennlp.models.archival import extracted_archive

from xslot.errors import UserError
from xslot.files.atomic import write_once
from xslot.files.store import bring_store, open_store
from xslot.formats import json_lines
from xslot.formats.reading import read_files
from xslot_plugin.data.indexers.word_indexer import training_words
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.data.readers import stored_synonyms
from xslot_plugin.models.config_parts import is_a
from xslot_plugin.models.joint import JointModel
from xslot_plugin.predictors.predictor import load_predictor
from xslot_plugin.training.rehearsal import rehearsal

logger = logging.getLogger(__name__)

CONTINUE_FROM = "continue_from"
EARLIER = "earlier"  # The folder of a run that holds what it took from the archive.

_INHERITED = (
    *("dataset_reader", "validation_dataset_reader", "data_loader", "validation_data_loader"),
    *("model", "trainer", "random_seed", "numpy_seed", "pytorch_seed"),
)
# These belong to the earlier run's files or machine.
_NOT_INHERITED = {
    *("synonyms", "max_instances", "encoding", "on_bad_row", "exclude_intents"),
    *(
        "unlabelled",
        "taught",
        "unlabelled_share",
        "extra_rows",
        "translations",
        "translated_rows",
        "sample",
        "seed",
        "initializer",
        "cuda_device",
    ),
    *("xslot_code_switch", "xslot_self_training", "xslot_teacher", "xslot_projection"),
}
_MAX_REHEARSED = 16.0  # Made-up rows in an epoch, for each real one.
Json = dict[str, Any]


@contextmanager
def continuing(config: Json, run: Path) -> Iterator[Callable[[], object]]:
    """Rewrites `config` in stock terms, and gives what fills the run's folder once it is made."""
    archive = config.pop(CONTINUE_FROM, None)
    if archive is None:
        yield lambda: None
        return
    if not isinstance(archive, str) or not Path(archive).is_file():
        raise UserError(f'"{CONTINUE_FROM}" is {archive!r}; it must name a model.tar.gz.')
    if not config.get("train_data_path") or "vocabulary" in config:
        raise UserError(f'"{CONTINUE_FROM}" needs a "train_data_path", and takes no "vocabulary".')
    with extracted_archive(archive) as source:
        open_store(source)
        earlier = Params.from_file(Path(source, "config.json")).as_dict(quiet=True)
        if not is_a(earlier["model"], Model, JointModel):
            raise UserError(f'{archive} is not an "xslot" model, so it cannot be continued.')
        keeps_inputs = "text_field_embedder" not in config.get("model", {})
        _inherit(config, earlier)
        reader, data = config["dataset_reader"], config["train_data_path"]
        predictor, kept = load_predictor(source, _device(config)), run.resolve() / EARLIER
        files = read_files(data, encoding=reader.get("encoding"))
        real = [row for file in files for row in file.utterances]
        rehearsed = rehearsal(predictor.backend, training_words(predictor.model.vocab), real)
        logger.info("Rehearsing %d made-up rows, for labels that the data lacks.", len(rehearsed))
        if rehearsed and real:
            _teach(config["data_loader"], kept / "rehearsal.jsonl", len(rehearsed) / len(real))
        reader["synonyms"] = reader.get("synonyms") or data
        config["model"]["initializer"] = {"transfer": {"archive": archive}}
        config["vocabulary"] = {"type": "extend", "directory": str(kept / "vocabulary")}

        def fill(folder: Path) -> None:
            shutil.copytree(Path(source, "vocabulary"), folder / "vocabulary")
            json_lines.write(folder / "rehearsal.jsonl", rehearsed)
            known = predictor.reader.synonyms
            stored_synonyms(reader["synonyms"], reader.get("encoding"), str(run), earlier=known)
            bring_store(Path(source), run, with_weights=keeps_inputs)

        yield lambda: write_once(kept, fill)


def _device(config: Json) -> int | None:
    """Gives the run's first device, or None where AllenNLP is left to choose."""
    devices = (config.get("distributed") or {}).get("cuda_devices")
    return devices[0] if devices else config["trainer"].get("cuda_device")


def _teach(loader: Json, path: Path, ratio: float) -> None:
    """Has each epoch draw a quarter of the made-up rows, but not so many as to drown the real."""
    if not is_a(loader, DataLoader, UtteranceLoader):
        raise UserError(f'"{CONTINUE_FROM}" needs the "xslot" data loader, or the old data too.')
    loader["taught"] = list(filter(None, [loader.get("taught"), str(path)]))
    loader.setdefault("unlabelled_share", min(ratio / 4, _MAX_REHEARSED))


def _inherit(config: Json, earlier: Json) -> None:
    """Fills in the earlier run's options wherever the config leaves them out."""
    for name in _INHERITED:
        section, given = earlier.get(name), config.get(name, {})
        if isinstance(section, dict) and isinstance(given, dict):
            config[name] = _portable(section) | given
        elif name in earlier:
            config.setdefault(name, section)


def _portable(section: Json) -> Json:
    def is_kept(part: Any) -> bool:
        name = part.get("type") if isinstance(part, dict) else part
        return not (isinstance(name, str) and name in _NOT_INHERITED)

    return {
        key: list(filter(is_kept, value)) if isinstance(value, list) else value
        for key, value in section.items()
        if is_kept(key)
    }
