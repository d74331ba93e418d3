"""Keeps digests of the training rows in the archive, so that a report can tell them from others."""

from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from xslot.files.store import open_store
from xslot.text.wording import RowDigests
from xslot_plugin.training.reading import utterances_of


@TrainerCallback.register("xslot_training_rows")
class RecordTrainingRows(TrainerCallback):
    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        if not is_primary:
            return
        rows = utterances_of(trainer.data_loader)
        rows = rows + [each.utterance for each in getattr(trainer.data_loader, "translations", ())]
        RowDigests.of(row.text for row in rows).add_to(open_store(self.serialization_dir))
