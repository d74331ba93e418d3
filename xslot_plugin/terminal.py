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
    """Lets through warnings, as plain lines, and the messages that start with `shown`."""

    def __init__(self, formatter: logging.Formatter | None, shown: tuple[str, ...]) -> None:
        super().__init__()
        self.formatter, self._shown = formatter, shown

    def filter(self, record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING or str(record.msg).startswith(self._shown)


def calm_down(*shown: str) -> None:
    """Leaves the log file as it is."""
    if not any(map(os.environ.get, _LEVEL_VARIABLES)) and not is_calm():
        for handler in _consoles():
            handler.addFilter(_Calm(handler.formatter, shown))
            handler.setFormatter(logging.Formatter())


def speak_up() -> None:
    for handler in _consoles():
        for calm in [each for each in handler.filters if isinstance(each, _Calm)]:
            handler.removeFilter(calm)
            handler.setFormatter(calm.formatter)


def is_calm() -> bool:
    return any(isinstance(each, _Calm) for handler in _consoles() for each in handler.filters)


def _consoles() -> list[logging.Handler]:
    return [each for each in logging.getLogger().handlers if type(each) is logging.StreamHandler]


@hook("prepare_global_logging")
def log_to_the_file(stock: Callable[..., None], folder: str | Path, **options: Any) -> None:
    stock(folder, **options)
    if Path(folder, SETTINGS_FOLDER).is_dir():
        calm_down()


@hook("tqdm")
def hide_progress_bars(stock: Callable[..., Any], *args: Any, **options: Any) -> Any:
    return stock(*args, **options | {"disable": True} if is_calm() else options)
