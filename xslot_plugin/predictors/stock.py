"""Reads the output of stock taggers and classifiers as predictions."""

import numpy as np
import torch
from allennlp.data import TextFieldTensors
from allennlp.models import Model

from xslot.errors import UserError
from xslot.inference.chain import Transitions
from xslot.inference.decoding import TagDecoder, Tagging, predicted
from xslot.inference.prediction import Guess, Prediction
from xslot.text.spans import OUTSIDE
from xslot_plugin.data.labels import TAGS, UNSEEN, label_names
from xslot_plugin.data.readers import Metadata
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.crf.chain import as_array


class StockModel:
    def __init__(self, model: Model) -> None:
        accelerate(model)
        self._model = model
        self._labels = label_names(model.vocab, getattr(model, "label_namespace", TAGS))
        self._decoder = TagDecoder(self._labels)

    def predict(
        self, tokens: TextFieldTensors, metadata: list[Metadata], n_best: int = 1
    ) -> list[Prediction]:
        output = self._model(tokens=tokens, metadata=metadata)
        if "probs" in output:
            return [
                Prediction(each["utterance"], intents=self._ranked(row)[:n_best])
                for each, row in zip(metadata, output["probs"].tolist(), strict=True)
            ]
        output = self._model.make_output_human_readable(output)
        if "tags" not in output:
            raise UserError('The "xslot" predictor needs a model that outputs "tags" or "probs".')
        tags = [
            [OUTSIDE if tag.endswith(UNSEEN) else tag for tag in row[: len(each["words"])]]
            for row, each in zip(output["tags"], metadata, strict=True)
        ]
        taggings = list(map(Tagging, tags))
        if "logits" in output:
            taggings = self._with_confidences(as_array(output["logits"].float()), tags, n_best)
        return [
            predicted(each["utterance"], tagging, each["utterance"].offsets, None)
            for each, tagging in zip(metadata, taggings, strict=True)
        ]

    def _ranked(self, probabilities: list[float]) -> list[Guess[str]]:
        pairs = sorted(zip(self._labels, probabilities, strict=True), key=lambda pair: -pair[1])
        return [Guess(label, probability) for label, probability in pairs if label != UNSEEN]

    def _with_confidences(
        self, logits: np.ndarray, tags: list[list[str]], n_best: int
    ) -> list[Tagging]:
        """Scores the model's own tags. Shape of `logits`: (batch, tokens, tags)"""
        _, length, size = logits.shape
        index = {label: position for position, label in enumerate(self._labels)}
        paths = np.array([[index[tag] for tag in row] + [0] * (length - len(row)) for row in tags])
        crf, zeros = getattr(self._model, "crf", None), torch.zeros(size, size)
        transitions = Transitions(
            as_array(getattr(crf, "transitions", zeros)),
            as_array(getattr(crf, "start_transitions", zeros[0])),
            as_array(getattr(crf, "end_transitions", zeros[0])),
        )
        lengths = np.array(list(map(len, tags)))
        return self._decoder.decode(logits, lengths, transitions, n_best, paths)
