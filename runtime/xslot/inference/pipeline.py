"""Answers requests with any backend that predicts."""

from collections.abc import Sequence
from typing import Protocol

from xslot.errors import RowError, UserError
from xslot.formats.records import fields_of, unlabelled_utterance
from xslot.formats.synonyms import Synonyms
from xslot.inference.prediction import REJECT_BELOW, Json, Prediction
from xslot.text.languages import closest_language
from xslot.text.utterance import Utterance

MAX_N_BEST = 20


class Backend(Protocol):
    languages: list[str]  # Those that the model was trained on.

    def predict(self, utterances: Sequence[Utterance], n_best: int = 1) -> list[Prediction]:
        """Gives one prediction for each utterance, in order."""


class Pipeline:
    """Turns requests into utterances, and the backend's predictions into JSON."""

    def __init__(
        self,
        backend: Backend,
        synonyms: Synonyms | None = None,
        n_best: int = 1,
        reject_below: float = REJECT_BELOW,
    ) -> None:
        if type(reject_below) not in (int, float) or not 0 <= reject_below <= 1:
            raise UserError(f'"reject_below" is {reject_below!r}; it must be from 0 to 1.')
        if type(n_best) is not int or not 1 <= n_best <= MAX_N_BEST:
            raise UserError(f'"n_best" is {n_best!r}; it must be from 1 to {MAX_N_BEST}.')
        self.backend, self._synonyms = backend, synonyms
        self._n_best, self._reject_below = n_best, reject_below

    def predict(self, text: str, language: str | None = None) -> Json:
        return self.predict_batch_json([{"text": text, "language": language}])[0]

    def predict_batch_json(self, requests: Sequence[object]) -> list[Json]:
        """Answers each request. One that is unusable, or is a RowError, gives `error` alone."""
        return [result for result, _ in self.results_and_predictions(requests)]

    def results_and_predictions(
        self, requests: Sequence[object]
    ) -> list[tuple[Json, Prediction | None]]:
        results: list[Json] = [{} for _ in requests]
        utterances = {}
        for place, (request, result) in enumerate(zip(requests, results, strict=True)):
            try:
                if isinstance(request, RowError):
                    raise request
                fields = fields_of(request)
                if "id" in fields:
                    result["id"] = fields["id"]
                utterances[place] = unlabelled_utterance(fields)
            except RowError as error:
                result["error"] = str(error)
        found = self.backend.predict(list(utterances.values()), self._n_best)
        predictions = dict(zip(utterances, found, strict=True))
        for place, prediction in predictions.items():
            results[place].update(self._to_json(prediction))
        return [(result, predictions.get(place)) for place, result in enumerate(results)]

    def answer(self, utterances: Sequence[Utterance]) -> list[Json]:
        """Predicts utterances that are already read, and gives their JSON."""
        return list(map(self._to_json, self.backend.predict(utterances, self._n_best)))

    def _to_json(self, prediction: Prediction) -> Json:
        route = closest_language(prediction.utterance.language, self.backend.languages)
        return prediction.to_json(
            route or "shared", self._synonyms, self._reject_below, ranked=self._n_best > 1
        )
