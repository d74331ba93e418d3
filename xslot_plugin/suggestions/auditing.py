"""Ranks labelled rows by how surely a model that never saw them disagrees."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from xslot.inference.prediction import Prediction

_SLOT_WEIGHT = 0.5  # Where a slot ends is more often a matter of taste than an intent is.
_LEAST = 1e-9


class Doubt(NamedTuple):
    score: float  # The log of how much likelier the guess is than the label
    problem: str
    prediction: Prediction


def doubts(predictions: Iterable[Prediction]) -> list[Doubt]:
    """Gives the rows whose labels differ from the guesses, the likeliest to be wrong first."""
    found = (
        max(_doubts(each), key=lambda doubt: doubt.score, default=None) for each in predictions
    )
    return sorted(filter(None, found), key=lambda doubt: -doubt.score)


def _doubts(prediction: Prediction) -> Iterable[Doubt]:
    row, intent = prediction.utterance, prediction.intent
    if intent is not None and intent.value != row.intent:
        best = intent.confidence or 0.5
        given = 1 - best
        if prediction.intent_chances is not None and row.intent in prediction.intent_chances[0]:
            names, chances = prediction.intent_chances
            given = float(chances[names.index(row.intent)])
        problem = "the intent may be wrong" if row.intent else "the intent is missing"
        yield Doubt(_log_ratio(best, given), problem, prediction)
    ranking = {slots: chance or 0.5 for slots, chance in prediction.slot_ranking}
    if ranking and row.slots is not None and (guess := next(iter(ranking))) != row.slots:
        given = ranking.get(row.slots, min(1 - sum(ranking.values()), *ranking.values()))
        problem = "a slot may be " + ("missing" if set(guess) > set(row.slots) else "wrong")
        yield Doubt(_SLOT_WEIGHT * _log_ratio(ranking[guess], given), problem, prediction)


def _log_ratio(best: float, given: float) -> float:
    return math.log(max(best, _LEAST) / max(given, _LEAST))
