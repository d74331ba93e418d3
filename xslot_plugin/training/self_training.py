"""Labels the unlabelled text with the model's own guesses, afresh after each epoch."""

import random
from typing import Any

from allennlp.training import TrainerCallback

from xslot.errors import UserError
from xslot.text.utterance import Utterance
from xslot_plugin.predictors.backend import TorchBackend
from xslot_plugin.training.trainer import FastTrainer


@TrainerCallback.register("xslot_self_training")
class SelfTraining(TrainerCallback):
    """Labels and trains on the text once a share `start` of the epochs is done."""

    def __init__(self, serialization_dir: str, start: float = 0.3) -> None:
        super().__init__(serialization_dir)
        self._start = start
        self._guesses: dict[int, Utterance] = {}  # By their places in the unlabelled text

    def on_start(self, trainer: FastTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        if not getattr(trainer.data_loader, "unlabelled", None):
            raise UserError('Self-training needs "unlabelled" text in the "xslot" data loader.')
        self._hand_over(trainer)

    def on_epoch(
        self,
        trainer: FastTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if not self._start * trainer._num_epochs <= epoch + 1 < trainer._num_epochs:
            return
        loader = trainer.data_loader
        rows = range(len(loader.unlabelled))
        drawn = random.Random(epoch).sample(rows, min(len(rows), loader.extra_rows))
        trainer.model.eval()
        with trainer.averaged_weights():
            backend = TorchBackend(trainer.model, loader.reader)
            predictions = backend.predict([loader.unlabelled[row] for row in drawn])
        self._guesses = {row: each.labelled() for row, each in zip(drawn, predictions, strict=True)}
        self._hand_over(trainer)

    def state_dict(self) -> dict[str, Any]:
        return {"guesses": self._guesses}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._guesses = state_dict["guesses"]

    def _hand_over(self, trainer: FastTrainer) -> None:
        loader = trainer.data_loader
        extra: dict[int, Utterance] = {}
        if trainer.model.discriminator is not None:  # It learns from rows with no labels too.
            extra = dict(enumerate(loader.unlabelled))
        loader.use_extra(list((extra | self._guesses).values()))
