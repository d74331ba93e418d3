"""Slots from one trained model and intents from another (Do & Gaspers 2019, section 3.3)."""

from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.params import remove_keys_from_params
from allennlp.data import DatasetReader, TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from torch import Tensor

from xslot.files.store import FOLDER
from xslot.inference.prediction import Prediction
from xslot_plugin.data.batching import Batcher
from xslot_plugin.data.readers import Metadata
from xslot_plugin.models.scored import ScoredModel

INTENTS_FOLDER = Path(FOLDER, "intents")


@Model.register("xslot_combined")
class CombinedModel(ScoredModel):
    """Joins the two models of an archive that `allennlp xslot combine` wrote.

    The archive is the slot model's. The intent model keeps its own config, vocabulary and files
    in a folder inside it, so the two need have nothing in common.
    """

    def __init__(self, vocab: Vocabulary, slots: Model, serialization_dir: str) -> None:
        super().__init__(vocab, None, serialization_dir)
        self.slots = slots
        folder = Path(serialization_dir) / INTENTS_FOLDER
        config = Params.from_file(folder / "config.json")
        remove_keys_from_params(config)
        own_vocab = Vocabulary.from_files(folder / "vocabulary")
        self.intents = Model.from_params(
            config["model"], vocab=own_vocab, serialization_dir=str(folder)
        )
        reader_config = config.get("validation_dataset_reader", None) or config["dataset_reader"]
        reader = DatasetReader.from_params(reader_config, serialization_dir=str(folder))
        self.intents_reader, self._batcher = reader, Batcher(reader, own_vocab)

    def forward(
        self,
        tokens: TextFieldTensors,
        metadata: list[Metadata],
        tags: Tensor | None = None,
        intent: Tensor | None = None,
    ) -> dict[str, Any]:
        predictions = self.predict(tokens, metadata)
        self.score(predictions)
        return {"predictions": predictions}

    def predict(
        self, tokens: TextFieldTensors, metadata: list[Metadata], n_best: int = 1
    ) -> list[Prediction]:
        predictions = self.slots.predict(tokens, metadata, n_best)
        own = self._batcher.inputs([each["utterance"] for each in metadata])
        own_tokens = move_to_device(own["tokens"], next(self.parameters()).device)
        others = self.intents.predict(own_tokens, own["metadata"], n_best)
        for prediction, other in zip(predictions, others, strict=True):
            prediction.take_intents(other)
        return predictions
