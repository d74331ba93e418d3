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
        self._backend, self._synonyms, self._n_best = backend, synonyms, n_best
        self._reject_below = reject_below

    def predict_batch_json(self, requests: Sequence[object]) -> list[Json]:
        """Answers each request. One that is unusable, or is a RowError, gives `error` alone."""
        results: list[Json] = [{} for _ in requests]
        usable, utterances = [], []
        for request, result in zip(requests, results, strict=True):
            try:
                if isinstance(request, RowError):
                    raise request
                fields = fields_of(request)
                if "id" in fields:
                    result["id"] = fields["id"]
                utterances.append(unlabelled_utterance(fields))
                usable.append(result)
            except RowError as error:
                result["error"] = str(error)
        for result, answer in zip(usable, self.answer(utterances), strict=True):
            result.update(answer)
        return results

    def answer(self, utterances: Sequence[Utterance]) -> list[Json]:
        """Predicts utterances that are already read, and gives their JSON."""
        known, ranked = self._backend.languages, self._n_best > 1
        return [
            prediction.to_json(
                closest_language(prediction.utterance.language, known) or "shared",
                self._synonyms,
                self._reject_below,
                ranked=ranked,
            )
            for prediction in self._backend.predict(utterances, self._n_best)
        ]
