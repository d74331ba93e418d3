"""Keeps digests of the training rows in the archive, so that a report can tell them from others."""

from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

from xslot.files.store import open_store
from xslot.text.wording import RowDigests
from xslot_plugin.data.loader import UtteranceLoader


@TrainerCallback.register("xslot_training_rows")
class RecordTrainingRows(TrainerCallback):
    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        if not is_primary:
            return
        loader = trainer.data_loader
        if isinstance(loader, UtteranceLoader):
            rows = loader.utterances
        else:
            metadata = (each.fields.get("metadata", {}) for each in loader.iter_instances())
            rows = [each["utterance"] for each in metadata if "utterance" in each]
        RowDigests.of(row.text for row in rows).add_to(open_store(self.serialization_dir))
