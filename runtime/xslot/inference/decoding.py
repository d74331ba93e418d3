"""Reads decoded tags, and their probabilities, as slots of the text."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xslot.inference.prediction import Guess, Prediction
from xslot.text.spans import tags_to_slots, tags_to_spans
from xslot.text.tokens import Offsets
from xslot.text.utterance import Utterance


class Tagging(NamedTuple):
    """One utterance's best tags.

    `opening[i] + closing[j]` is the log probability of the span that they put on tokens i to j.
    """

    tags: Sequence[str]
    opening: Sequence[float] | None = None
    closing: Sequence[float] | None = None
    ranking: Sequence[tuple[Sequence[str], float]] = ()  # The best sequences, with probabilities.

    def confidence(self, start: int, end: int) -> float | None:
        if self.opening is None or self.closing is None:
            return None
        return math.exp(min(self.opening[start] + self.closing[end - 1], 0))


def predicted(
    utterance: Utterance,
    tagging: Tagging | None,
    offsets: Offsets,
    intents: list[Guess[str]] | None,
    in_scope: float | None = None,
) -> Prediction:
    """Makes a prediction. `offsets` are those of what was tagged: tokens, or parts of them."""
    if tagging is None:
        return Prediction(utterance, None, intents, in_scope=in_scope)
    slots = [
        Guess(span.to_slot(offsets), tagging.confidence(span.start, span.end))
        for span in tags_to_spans(tagging.tags)
    ]
    ranking = [Guess(tags_to_slots(tags, offsets), chance) for tags, chance in tagging.ranking]
    return Prediction(utterance, slots, intents, ranking, in_scope)
