"""Fits the temperatures that make confidences match how often the model is right on dev."""

import logging
from pathlib import Path
from typing import Any

import torch
from allennlp.nn.util import dist_reduce_sum
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor

from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.models.joint import JointModel
from xslot_plugin.modules.routes import SHARED
from xslot_plugin.training.checkpointer import save_state

logger = logging.getLogger(__name__)

TEMPERATURES = 2 ** torch.linspace(-1.5, 2, 22)
_PULL_TO_ONE = 2.0  # Keeps a small dev set, which may hold no error, from making the model sure.
_MAX_BATCHES = 100


@TrainerCallback.register("xslot_calibration")
class Calibration(TrainerCallback):
    """Fits a temperature for each head and language. It changes only confidences."""

    @torch.no_grad()
    def on_end(
        self,
        trainer: GradientDescentTrainer,
        metrics: dict[str, Any] | None = None,
        epoch: int | None = None,
        is_primary: bool = True,
    ) -> None:
        model, loader = trainer.model, trainer._validation_data_loader
        if metrics is None or loader is None or trainer.get_best_weights_path() is None:
            return
        model.eval()
        # Shape: (slots and intents, routes, temperatures)
        losses = torch.zeros(*model.temperatures.shape, len(TEMPERATURES))
        stride = len(loader) // _MAX_BATCHES + 1 if hasattr(loader, "utterances") else 1
        for number, batch in enumerate(loader):
            if number % stride == 0:
                _add_losses(model, batch, losses)
        # The shared route also serves languages that dev lacks, unless the data names none.
        serves_others = bool(model.languages or getattr(trainer, "targets", None))
        best = best_temperatures(dist_reduce_sum(losses).cpu(), shared_serves_others=serves_others)
        model.temperatures.copy_(best)
        logger.info("Temperatures of slots and intents, by route: %s", model.temperatures.tolist())
        if is_primary:
            save_state(model.state_dict(), Path(trainer.get_best_weights_path()))


def best_temperatures(losses: Tensor, *, shared_serves_others: bool = True) -> Tensor:
    """Chooses temperatures. A route with no dev data takes the others' highest, and at least 1."""
    best = TEMPERATURES[(losses + _PULL_TO_ONE * TEMPERATURES.log().square()).argmin(dim=-1)]
    measured = losses.any(dim=-1)
    cautious = (best * measured).amax(dim=1, keepdim=True).clamp(min=1)
    best = torch.where(measured, best, cautious)
    if shared_serves_others:
        best[:, SHARED].clamp_(min=1)
    return best


def _add_losses(model: JointModel, batch: dict[str, Any], losses: Tensor) -> None:
    """Adds the log loss of "this prediction is right", which is what users set thresholds on."""
    run = model.run_network(batch["tokens"], batch["metadata"])
    routes = run.output.routes.tolist()
    for column, temperature in enumerate(TEMPERATURES.tolist()):
        outcomes = map(Outcome, model.decode(run, temperature=temperature))
        rows = list(zip(routes, outcomes, strict=True))
        slots = [(route, *guess) for route, each in rows for guess in each.slot_guesses()]
        intents = [(route, *guess) for route, each in rows for guess in each.intent_guesses()]
        for head, guesses in enumerate((slots, intents)):
            if guesses:
                route, confidence, right = map(torch.tensor, zip(*guesses, strict=True))
                chance = torch.where(right, confidence, 1 - confidence).clamp(1e-4, 1 - 1e-4)
                losses[head, :, column].index_add_(0, route, -chance.log())
