"""Runs a torch model on utterances: for the predictor, and for whatever labels a pool of text."""

from collections.abc import Sequence

import torch
from allennlp.models import Model

from xslot.inference.prediction import Prediction
from xslot.text.utterance import Utterance
from xslot_plugin.data.batching import Batcher
from xslot_plugin.data.indexers.word_indexer import known_languages
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.models.joint import JointModel
from xslot_plugin.models.scored import ScoredModel
from xslot_plugin.modules.devices import to_device
from xslot_plugin.predictors.stock import StockModel

_BATCH_SIZE = 512


class TorchBackend:
    """The model, ours or a stock one, must be in evaluation mode."""

    def __init__(self, model: Model, reader: UtteranceReader) -> None:
        self.languages = known_languages(model.vocab)
        self._batcher = Batcher(reader, model.vocab)
        self._model = model if isinstance(model, ScoredModel) else StockModel(model)
        self._weight = next(model.parameters())

    @property
    def _device(self) -> torch.device:
        """Our model plans a batch on the host, and moves it itself."""
        return torch.device("cpu") if type(self._model) is JointModel else self._weight.device

    @torch.inference_mode()
    def predict(self, utterances: Sequence[Utterance], n_best: int = 1) -> list[Prediction]:
        """Predicts in batches of like length. An utterance with no tokens gets no guesses."""
        predictions = [Prediction(utterance) for utterance in utterances]
        for rows, batch in self._batcher.by_length(utterances, _BATCH_SIZE // n_best):
            tokens = to_device(batch["tokens"], self._device)
            found = self._model.predict(tokens, batch["metadata"], n_best)
            for row, prediction in zip(rows, found, strict=True):
                predictions[row] = prediction
        return predictions
