"""Shows a whole run as one progress bar or, where there is no terminal, as a line an epoch."""

import math
import sys
import time
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback
from tqdm import tqdm

from xslot_plugin.metrics.scores import summary
from xslot_plugin.terminal import is_calm
from xslot_plugin.training.trainer import FastTrainer

_MAX_LINES = 25  # Of epochs that are quicker than the next figure
_WORTH_A_LINE = 10  # Seconds
_LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left{postfix}"


@TrainerCallback.register("xslot_progress")
class Progress(TrainerCallback):
    _bar: tqdm | None = None

    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        self._is_shown = is_primary and is_calm()
        self._first, self._epochs = trainer._start_after_epochs_completed, trainer._num_epochs
        self._started = self._last_line = time.monotonic()
        if self._is_shown and sys.stderr.isatty():
            options = {"initial": self._first, "smoothing": 0, "leave": False}
            bar = self._bar = tqdm(
                desc="Training", total=self._epochs, bar_format=_LAYOUT, **options
            )
            if isinstance(trainer, FastTrainer):
                trainer.show_progress = lambda epochs: bar.update(min(epochs, bar.total) - bar.n)

    def on_epoch(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        dev = summary(metrics, prefix="validation_")
        state = f"dev {dev}" if dev else f"loss {metrics['training_loss']:.3f}"
        done, now = epoch + 1, time.monotonic()
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
            self._bar.set_postfix_str(state)
        elif self._is_shown and (
            not done % math.ceil(self._epochs / _MAX_LINES) or now > self._last_line + _WORTH_A_LINE
        ):
            left = (now - self._started) / (done - self._first) * (self._epochs - done)
            line = f"Epoch {done} of {self._epochs}: {state}; {tqdm.format_interval(left)} left"
            print(line, flush=True)
            self._last_line = now

    def on_end(self, *args: Any, **kwargs: Any) -> None:
        if self._bar is not None:
            self._bar.close()
