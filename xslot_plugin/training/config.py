"""Defaults that every config with a part of ours needs, and that AllenNLP's would get wrong."""

from typing import Any

from xslot_plugin.data.loader import TRAINING_OPTIONS
from xslot_plugin.data.store import FOLDER
from xslot_plugin.metrics.scores import TASK_SCORE

_CALIBRATION = {"type": "xslot_calibration"}


def complete_config(config: dict[str, Any]) -> None:
    """Called by `allennlp train` before it saves the config."""
    if config.get("datasets_for_vocab_creation") is None:
        config["datasets_for_vocab_creation"] = ["train"]
    included = config.get("include_in_archive") or []
    config["include_in_archive"] = included if FOLDER in included else [*included, FOLDER]
    if _is_ours(config.get("data_loader")):
        config["data_loader"] = {
            "shuffle": True,
            "upsample": 1.0,
            **_section(config, "data_loader"),
        }
        if config.get("validation_data_loader") is None:
            config["validation_data_loader"] = config["data_loader"]
    if _is_ours(config.get("validation_data_loader")):
        options = _section(config, "validation_data_loader").items()
        kept = {key: value for key, value in options if key not in TRAINING_OPTIONS}
        config["validation_data_loader"] = kept
    for key in ("dataset_reader", "validation_dataset_reader"):
        if _is_ours(config.get(key)):
            _section(config, key).setdefault("synonyms", config.get("train_data_path"))
    trainer = _section(config, "trainer")
    if _is_ours(trainer):
        trainer.setdefault("checkpointer", {})
        if trainer["checkpointer"] is not None:
            _section(trainer, "checkpointer").setdefault("type", "xslot")
        trainer.setdefault("run_confidence_checks", False)
    if _is_ours(config.get("model")):
        trainer.setdefault("validation_metric", f"+{TASK_SCORE}")
        callbacks = trainer.get("callbacks") or []
        if _CALIBRATION not in callbacks:
            trainer["callbacks"] = [*callbacks, dict(_CALIBRATION)]
    if config.get("distributed"):  # A batch that lacks a language leaves its column unused.
        accelerator = {"type": "torch", "find_unused_parameters": True}
        config["distributed"].setdefault("ddp_accelerator", accelerator)
        if _is_ours(config.get("data_loader")):  # AllenNLP makes the vocabulary before it seeds.
            config["data_loader"].setdefault("seed", config.get("pytorch_seed") or 0)


def transfer_option(config: Any, name: str) -> Any:
    """None if the config has no transfer, or no such option in it."""
    for key in ("model", "initializer", "transfer", name):
        config = config.get(key) if isinstance(config, dict) else None
    return config


def _section(config: dict[str, Any], key: str) -> dict[str, Any]:
    """AllenNLP takes a bare name for `{"type": name}`."""
    if isinstance(config.get(key), str):
        config[key] = {"type": config[key]}
    return config.get(key, {})


def _is_ours(part: Any) -> bool:
    name = part.get("type") if isinstance(part, dict) else part
    return isinstance(name, str) and name.partition("_")[0] == "xslot"


def mentions_ours(config: Any) -> bool:
    if isinstance(config, dict):
        return _is_ours(config) or any(map(mentions_ours, config.values()))
    return _is_ours(config) or (isinstance(config, list) and any(map(mentions_ours, config)))
