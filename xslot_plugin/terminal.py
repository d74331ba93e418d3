"""Keeps AllenNLP's detail off the terminal, unless the user has set its log level."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from xslot.files.store import SETTINGS_FOLDER
from xslot_compat.hooks import hook

NESTED = "XSLOT_NESTED_RUN"  # Set for a run that another one starts, such as a teacher's.
_LEVEL_VARIABLES = ("ALLENNLP_LOG_LEVEL", "ALLENNLP_DEBUG")


class _Calm(logging.Filter):
    """Lets through warnings, as plain lines, and the scores of `evaluate`."""

    def __init__(self, formatter: logging.Formatter | None, is_training: bool) -> None:
        super().__init__()
        self.formatter, self.is_training = formatter, is_training

    def filter(self, record: logging.LogRecord) -> bool:
        is_result = not self.is_training and str(record.msg).startswith("Metrics")
        return record.levelno >= logging.WARNING or is_result


def calm_down(*, is_training: bool = False) -> None:
    """Leaves the log file as it is."""
    if not any(map(os.environ.get, _LEVEL_VARIABLES)) and not is_calm():
        for handler in _consoles():
            handler.addFilter(_Calm(handler.formatter, is_training))
            handler.setFormatter(logging.Formatter())


def speak_up() -> None:
    for handler in _consoles():
        for calm in [each for each in handler.filters if isinstance(each, _Calm)]:
            handler.removeFilter(calm)
            handler.setFormatter(calm.formatter)


def is_calm() -> bool:
    return bool(_filters())


def _filters() -> list[_Calm]:
    return [each for handler in _consoles() for each in handler.filters if isinstance(each, _Calm)]


def _consoles() -> list[logging.Handler]:
    return [each for each in logging.getLogger().handlers if type(each) is logging.StreamHandler]


@hook("prepare_global_logging")
def log_to_the_file(stock: Callable[..., None], folder: str | Path, **options: Any) -> None:
    stock(folder, **options)
    if Path(folder, SETTINGS_FOLDER).is_dir():
        calm_down(is_training=True)


@hook("tqdm")
def hide_progress_bars(stock: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if any(each.is_training for each in _filters()):
        options["disable"] = True
    return stock(*args, **options)
