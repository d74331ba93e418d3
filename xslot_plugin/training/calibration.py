"""Makes confidences match how often the model is right on dev, and sets what it rejects."""

import logging
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

import torch
from allennlp.data import DataLoader
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor

from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.code_switching import CodeSwitch
from xslot_plugin.data.augmenters.typing_habits import Typos
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.models.joint import JointModel, NetworkRun
from xslot_plugin.modules.routes import SHARED
from xslot_plugin.training.checkpointer import save_state
from xslot_plugin.training.reading import balanced_sample, network_runs, utterances_of
from xslot_plugin.training.scope import fit_centroids, fit_thresholds

logger = logging.getLogger(__name__)

TEMPERATURES = 2 ** torch.linspace(-1.5, 2, 15)
_PULL_TO_ONE = 2.0  # Keeps a small dev set, which may hold no error, from making the model sure.
_MAX_ROWS = 3000
_STAND_IN_ROWS = 600


@TrainerCallback.register("xslot_calibration")
class Calibration(TrainerCallback):
    """Fits a temperature for each head and language, and the scope. It changes no prediction."""

    @torch.no_grad()
    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any] | None = None,
        epoch: int | None = None,
        is_primary: bool = True,
    ) -> None:
        path = trainer.get_best_weights_path()
        if metrics is None or path is None or not is_primary:
            return
        model, train, dev = trainer.model, trainer.data_loader, trainer._validation_data_loader
        calibrate(model, train, dev, getattr(trainer, "targets", []))
        logger.info("Temperatures of slots and intents, by route: %s", model.temperatures.tolist())
        save_state(model.state_dict(), Path(path))


def calibrate(
    model: JointModel, train: DataLoader, dev: DataLoader | None, targets: list[str]
) -> None:
    random = Random(0)
    if dev is None:  # Training rows stand in for new ones, once they are spoilt a little.
        typos = Typos(word_rate=0.2)
        sample = balanced_sample(utterances_of(train), _STAND_IN_ROWS)
        rows = [typos(row, random) for row in sample]
    else:
        rows = utterances_of(dev)
        rows = random.sample(rows, min(len(rows), _MAX_ROWS))
    held_out = list(network_runs(model, train if dev is None else dev, rows))
    translated = getattr(train, "held_out_translations", [])
    stand_ins = random.sample(translated, min(len(translated), _MAX_ROWS))
    if not translated or set(targets) - {row.language for row in translated}:
        stand_ins = stand_ins[:_STAND_IN_ROWS] + _foreign(rows, train, random)
    foreign = list(network_runs(model, train, stand_ins)) if stand_ins else []
    if dev is not None:
        losses = _losses(model, held_out)
        # The shared route also serves languages that dev lacks, unless the data names none.
        best = best_temperatures(losses, shared_serves_others=bool(model.languages or targets))
        model.temperatures.copy_(best)
    if foreign:
        shared = model.temperatures[:, SHARED]
        shared.copy_(shared.cpu().maximum(best_temperatures(_losses(model, foreign))[:, SHARED]))
    if model.scope is not None:
        fit_centroids(model, model.scope, train)
        fit_thresholds(model.scope, held_out, foreign)


def _foreign(rows: list[Utterance], train: DataLoader, random: Random) -> list[Utterance]:
    """Makes rows as hard as those of a language with no labels: rough, misspelt translations."""
    switches = [each for each in getattr(train, "augmenters", ()) if isinstance(each, CodeSwitch)]
    typos = Typos(word_rate=0.3)
    drawn = random.choices(rows, k=min(_STAND_IN_ROWS, 4 * len(rows))) if switches else []
    switched = (random.choice(switches).translate(row, random, 1, 0.5) for row in drawn)
    return [typos(row, random) for row in switched if row.language is None]


def best_temperatures(losses: Tensor, *, shared_serves_others: bool = True) -> Tensor:
    """Chooses temperatures. A route with no dev data takes the others' highest, and at least 1."""
    best = TEMPERATURES[(losses + _PULL_TO_ONE * TEMPERATURES.log().square()).argmin(dim=-1)]
    measured = losses.any(dim=-1)
    cautious = (best * measured).amax(dim=1, keepdim=True).clamp(min=1)
    best = torch.where(measured, best, cautious)
    if shared_serves_others:
        best[:, SHARED].clamp_(min=1)
    return best


def _losses(model: JointModel, runs: list[NetworkRun]) -> Tensor:
    """Sums the log loss of "this prediction is right", which is what users set thresholds on.

    Shape: (slots and intents, routes, temperatures)
    """
    losses = torch.zeros(*model.temperatures.shape, len(TEMPERATURES))
    for run, (column, temperature) in product(runs, enumerate(TEMPERATURES.tolist())):
        outcomes = map(Outcome, model.decode(run, temperature=temperature))
        rows = list(zip(run.output.routes.tolist(), outcomes, strict=True))
        slots = [(route, *guess) for route, each in rows for guess in each.slot_guesses()]
        intents = [(route, *guess) for route, each in rows for guess in each.intent_guesses()]
        for head, guesses in enumerate((slots, intents)):
            if guesses:
                route, confidence, right = map(torch.tensor, zip(*guesses, strict=True))
                chance = torch.where(right, confidence, 1 - confidence).clamp(1e-4, 1 - 1e-4)
                losses[head, :, column].index_add_(0, route, -chance.log())
    return losses
