"""Defaults that every config with a part of ours needs, and that AllenNLP's would get wrong."""

from typing import Any

from allennlp.data import DataLoader, DatasetReader
from allennlp.models import Model
from allennlp.training import GradientDescentTrainer, Trainer, TrainerCallback

from xslot.files.store import FOLDER
from xslot_plugin.data.loader import TRAINING_OPTIONS, UtteranceLoader
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.metrics.scores import TASK_SCORE
from xslot_plugin.models.config_parts import class_of, is_a
from xslot_plugin.models.joint import JointModel
from xslot_plugin.training.calibration import Calibration
from xslot_plugin.training.progress import Progress
from xslot_plugin.training.trainer import FastTrainer
from xslot_plugin.training.training_rows import RecordTrainingRows
from xslot_plugin.training.warm_start import WarmStart


def complete_config(config: dict[str, Any]) -> None:
    """Fills in our defaults, before `allennlp train` saves the config."""
    if config.get("datasets_for_vocab_creation") is None:
        config["datasets_for_vocab_creation"] = ["train"]
    included = config.get("include_in_archive") or []
    config["include_in_archive"] = included if FOLDER in included else [*included, FOLDER]
    has_our_loader = is_a(config.get("data_loader"), DataLoader, UtteranceLoader)
    if has_our_loader:
        config["data_loader"] = {
            "shuffle": True,
            "upsample": 1.0,
            **_section(config, "data_loader"),
        }
        if config.get("validation_data_loader") is None:
            config["validation_data_loader"] = config["data_loader"]
    if is_a(config.get("validation_data_loader"), DataLoader, UtteranceLoader):
        options = _section(config, "validation_data_loader").items()
        kept = {key: value for key, value in options if key not in TRAINING_OPTIONS}
        config["validation_data_loader"] = kept
    for key in ("dataset_reader", "validation_dataset_reader"):
        if is_a(config.get(key), DatasetReader, UtteranceReader):
            _section(config, key).setdefault("synonyms", config.get("train_data_path"))
    trainer = _section(config, "trainer")
    if is_a(trainer, Trainer, FastTrainer):
        trainer.setdefault("checkpointer", {})
        if trainer["checkpointer"] is not None:
            _section(trainer, "checkpointer").setdefault("type", "xslot")
        trainer.setdefault("run_confidence_checks", False)
    takes_callbacks = is_a(trainer, Trainer, GradientDescentTrainer)
    if takes_callbacks and is_a(config.get("dataset_reader"), DatasetReader, UtteranceReader):
        _add_callback(trainer, "xslot_training_rows", RecordTrainingRows)
    if takes_callbacks:
        _add_callback(trainer, "xslot_progress", Progress)
    if takes_callbacks and is_a(config.get("model"), Model, JointModel):
        trainer.setdefault("validation_metric", f"+{TASK_SCORE}")
        if class_of(config["model"], Model) is JointModel:  # A subclass may lack the option.
            _section(config, "model").setdefault("scope", True)
        _add_callback(trainer, "xslot_warm_start", WarmStart)
        _add_callback(trainer, "xslot_calibration", Calibration)
    if config.get("distributed"):  # A batch that lacks a language leaves its column unused.
        accelerator = {"type": "torch", "find_unused_parameters": True}
        config["distributed"].setdefault("ddp_accelerator", accelerator)
        if has_our_loader:  # AllenNLP makes the vocabulary before it seeds.
            config["data_loader"].setdefault("seed", config.get("pytorch_seed") or 0)


def _section(config: dict[str, Any], key: str) -> dict[str, Any]:
    """Gives a section as an object. AllenNLP takes a bare name for `{"type": name}`."""
    if isinstance(config.get(key), str):
        config[key] = {"type": config[key]}
    return config.get(key, {})


def _add_callback(trainer: dict[str, Any], name: str, kind: type) -> None:
    callbacks = trainer.get("callbacks") or []
    if not any(is_a(each, TrainerCallback, kind) for each in callbacks):
        trainer["callbacks"] = [*callbacks, {"type": name}]
