"""Judges a prediction against its utterance's labels, for scores, calibration and reports."""

from collections.abc import Iterator

from xslot.inference.prediction import Prediction
from xslot.text.spans import Slot

SPAN_ERRORS = ("missed", "spurious", "boundary", "label")


class Outcome:
    """A task counts only if the data has labels for it and the model predicts it.

    A slot is right if its label, role, first character and last character all are.
    """

    def __init__(self, prediction: Prediction) -> None:
        self.gold = gold = prediction.utterance
        self.scope = prediction.scope
        self._is_tagged = gold.slots is not None and prediction.slots is not None
        self._slots = (prediction.slots or []) if self._is_tagged else []
        self._intent = None if gold.intent is None else prediction.intent
        self.wanted = list(gold.slots or ()) if self._is_tagged else []
        self.found = [guess.value for guess in self._slots]
        self.correct = set(self.wanted).intersection(self.found)
        self.intent = None if self._intent is None else self._intent.value

    @property
    def has_right_intent(self) -> bool:
        return self.intent is not None and self.intent == self.gold.intent

    @property
    def is_wrong(self) -> bool:
        has_right_slots = len(self.correct) == len(self.wanted) == len(self.found)
        return not has_right_slots or (self.intent is not None and not self.has_right_intent)

    @property
    def counts(self) -> dict[str, int]:
        """Gives what the row adds to each count that scores are made of."""
        counts: dict[str, int] = {}
        if self._is_tagged:
            sizes = len(self.wanted), len(self.found), len(self.correct)
            counts.update(zip(("gold", "found", "correct"), sizes, strict=True), tagged=1)
        if self.intent is not None:
            counts.update(classified=1, right_intents=self.has_right_intent)
        if counts:
            counts.update(rows=1, right_rows=not self.is_wrong)
        return counts

    def slot_guesses(self) -> Iterator[tuple[float, bool]]:
        """Yields each predicted slot's confidence, and whether it is right."""
        for slot, confidence in self._slots:
            if confidence is not None:
                yield confidence, slot in self.correct

    def intent_guesses(self) -> Iterator[tuple[float, bool]]:
        if self._intent is not None and self._intent.confidence is not None:
            yield self._intent.confidence, self.has_right_intent

    def span_errors(self) -> Iterator[tuple[str, str]]:
        """Yields the kind and label of each gold slot not found, and of each found in none."""
        for slot in self.wanted:
            if slot not in self.correct:
                kinds = {other.kind for other in self.found if _overlap(slot, other)}
                yield (
                    "boundary" if slot.kind in kinds else "label" if kinds else "missed",
                    slot.label,
                )
        for slot in self.found:
            if not any(_overlap(slot, other) for other in self.wanted):
                yield "spurious", slot.label


def _overlap(one: Slot, other: Slot) -> bool:
    return one == other or (one.start < other.end and other.start < one.end)
