"""Labels the unlabelled text with the model's own guesses, afresh after each epoch."""

import random
from dataclasses import replace
from typing import Any

import torch
from allennlp.training import TrainerCallback

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.utterance import Utterance

_Guess = tuple[int, tuple[str, ...] | None, str | None]  # Row, tags, intent


@TrainerCallback.register("xslot_self_training")
class SelfTraining(TrainerCallback):
    """Begins once a share `start` of the epochs is done."""

    def __init__(self, serialization_dir: str, start: float = 0.3) -> None:
        super().__init__(serialization_dir)
        self._start = start
        self._guesses: list[_Guess] = []

    def on_start(self, trainer: Any, is_primary: bool = True, **kwargs: Any) -> None:
        if not getattr(trainer.data_loader, "unlabelled", None):
            raise UserError('Self-training needs "unlabelled" text in the "xslot" data loader.')
        self._hand_over(trainer)

    def on_epoch(
        self, trainer: Any, metrics: Any, epoch: int, is_primary: bool = True, **kwargs: Any
    ) -> None:
        if not self._start * trainer._num_epochs <= epoch + 1 < trainer._num_epochs:
            return
        loader = trainer.data_loader
        rows = range(len(loader.unlabelled))
        drawn = random.Random(epoch).sample(rows, min(len(rows), loader.extra_rows))
        trainer.model.eval()
        with trainer.averaged_weights(), torch.no_grad():
            self._guesses = _guess(trainer.model, loader, drawn)
        self._hand_over(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"guesses": self._guesses}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._guesses = state_dict["guesses"]

    def _hand_over(self, trainer: Any) -> None:
        loader = trainer.data_loader
        extra: dict[int, Utterance] = {}
        if trainer.model.discriminator is not None:  # It learns from rows with no labels too.
            extra = dict(enumerate(loader.unlabelled))
        for row, tags, intent in self._guesses:
            extra[row] = replace(loader.unlabelled[row], tags=tags, intent=intent)
        loader.use_extra(list(extra.values()))


def _guess(model: Any, loader: Any, drawn: list[int]) -> list[_Guess]:
    guesses = []
    for places, tokens in loader.inputs([loader.unlabelled[row] for row in drawn]):
        output = model(tokens)
        for at, place in enumerate(places):
            tags = tuple(output["tags"][at]) if "tags" in output else None
            intent = output["intents"][at][0][0] if "intents" in output else None
            guesses.append((drawn[place], tags, intent))
    return guesses
