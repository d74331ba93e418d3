from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from allennlp.data import DatasetReader, Instance
from allennlp.models import Model
from allennlp.predictors import Predictor

from xslot.errors import UserError
from xslot.formats.records import fields_of, unlabelled_utterance
from xslot.inference.json_lines import dump_line
from xslot.inference.pipeline import Pipeline
from xslot.inference.prediction import REJECT_BELOW, Json
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.predictors.backend import TorchBackend
from xslot_plugin.predictors.manager import PredictManager


@Predictor.register("xslot")
class UtterancePredictor(Predictor):
    """Gives the JSON of docs/prediction.md, for our models and for stock ones."""

    def __init__(
        self,
        model: Model,
        dataset_reader: DatasetReader,
        frozen: bool = True,
        n_best: int = 1,
        reject_below: float = REJECT_BELOW,
        **unknown: Any,
    ) -> None:
        super().__init__(model, dataset_reader, frozen)
        if unknown:
            raise UserError(
                f'The predictor takes "n_best" and "reject_below", and not {", ".join(unknown)}.'
            )
        if not isinstance(dataset_reader, UtteranceReader):
            raise UserError('The "xslot" predictor needs one of the "xslot" dataset readers.')
        self.model, self.reader = model, dataset_reader
        self.backend = TorchBackend(model, dataset_reader)
        self.pipeline = Pipeline(self.backend, dataset_reader.synonyms, n_best, reject_below)
        # Stock recurrent encoders may keep state between calls.
        self.is_thread_safe = not any(getattr(each, "stateful", False) for each in model.modules())

    def predict(self, text: str, language: str | None = None) -> Json:
        return self.predict_json({"text": text, "language": language})

    def predict_json(self, inputs: Json) -> Json:
        return self.predict_batch_json([inputs])[0]

    def predict_batch_json(self, inputs: Sequence[object]) -> list[Json]:
        return self.pipeline.predict_batch_json(inputs)

    def predict_instance(self, instance: Instance) -> Json:
        return self.predict_batch_instance([instance])[0]

    def predict_batch_instance(self, instances: list[Instance]) -> list[Json]:
        return self.pipeline.answer([each["metadata"]["utterance"] for each in instances])

    def dump_line(self, outputs: Json) -> str:
        return dump_line(outputs)

    def predict_manager(self, *args: Any, **kwargs: Any) -> PredictManager:
        """Makes what `allennlp predict` hands the files to, rather than read them itself."""
        return PredictManager(self, *args, **kwargs)

    def _json_to_instance(self, json_dict: Json) -> Instance:
        return self.reader.text_to_instance(unlabelled_utterance(fields_of(json_dict)))


def load_predictor(archive: str | Path, cuda_device: int | None = None) -> UtterancePredictor:
    """Loads an archive onto a device: by default a GPU, if there is one."""
    if cuda_device is None:
        cuda_device = 0 if torch.cuda.is_available() else -1
    return Predictor.from_path(archive, "xslot", cuda_device=cuda_device)
