"""Picks the unlabelled rows that are most worth labelling."""

import heapq
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from xslot.inference.prediction import Prediction
from xslot.text.tokens import normalize_word

_DECAY = 0.3  # What a feature is still worth, each time a chosen row has it
_LENGTH_COST = 0.25  # The power of a row's length, as long rows take longer to label
_DOUBT_POWER = 0.5


def confidence(prediction: Prediction) -> float:
    """Gives the chance that the intent and all the slots are right. It needs an n-best list."""
    guesses = (prediction.intent, *prediction.slot_ranking[:1])
    chance = 1.0
    for guess in guesses:
        chance *= 1.0 if guess is None or guess.confidence is None else guess.confidence
    return chance


def choose(predictions: Sequence[Prediction], count: int) -> list[Prediction]:
    """Picks uncertain rows that share much with other uncertain rows, and little with each other.

    A word, pair of words or label is worth the doubt of all the rows that have it, and loses most
    of its worth once a chosen row has it. Rows are taken greedily, by what theirs are worth.
    """
    doubts = [1 - confidence(each) for each in predictions]
    features = list(map(_features, predictions))
    totals: Counter[Hashable] = Counter()
    for own, doubt in zip(features, doubts, strict=True):
        totals.update(dict.fromkeys(own, doubt))
    worth = {feature: total**0.5 for feature, total in totals.items()}

    def gain(row: int) -> float:
        length = len(predictions[row].utterance.tokens)
        own = sum(map(worth.__getitem__, features[row]))
        return own * doubts[row] ** _DOUBT_POWER / length**_LENGTH_COST

    queue = sorted((-gain(row), row) for row in range(len(predictions)))
    chosen: list[Prediction] = []
    while queue and len(chosen) < count:
        _, row = heapq.heappop(queue)
        if queue and (entry := (-gain(row), row)) > queue[0]:  # Gains only ever fall.
            heapq.heappush(queue, entry)
            continue
        chosen.append(predictions[row])
        for feature in features[row]:
            worth[feature] *= _DECAY
    return chosen


def _features(prediction: Prediction) -> list[Hashable]:
    row, intent = prediction.utterance, prediction.intent
    words = list(map(normalize_word, row.tokens))
    labels = [("slot", guess.value.kind) for guess in prediction.slots or ()]
    found = [*words, *pairwise(words), *labels, ("intent", intent and intent.value)]
    return [(row.language, feature) for feature in dict.fromkeys(found)]
