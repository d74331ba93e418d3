"""What a model makes of an utterance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from xslot.formats.synonyms import Synonyms
from xslot.text.spans import Slot, slots_to_tags, tags_to_slots, without_roles
from xslot.text.utterance import Utterance

Json = dict[str, Any]
REJECT_BELOW = 0.5  # Training scales `in_scope` so that this is the threshold.
_DIGITS = 4  # Of a confidence. Further digits would vary with the batch.


class Guess[Value](NamedTuple):
    value: Value
    confidence: float | None  # None from a stock model that gives no scores.


@dataclass(slots=True)
class Prediction:
    """A model's guesses for one utterance. `slots` and `intents` are None if it makes none."""

    utterance: Utterance  # As it was given, with any gold labels.
    slots: list[Guess[Slot]] | None = None
    intents: list[Guess[str]] | None = None  # The likeliest first.
    slot_ranking: Sequence[Guess[tuple[Slot, ...]]] = ()  # The likeliest sets of slots, if asked.
    in_scope: float | None = None  # From 0 to 1: how like the training data the text is.
    # Every intent and its probability, which are ranked only on demand.
    intent_chances: tuple[list[str], np.ndarray] | None = field(default=None, compare=False)

    @property
    def intent(self) -> Guess[str] | None:
        return self.intents[0] if self.intents else None

    @property
    def scope(self) -> float | None:
        """Gives `in_scope` or, from a model that has none, the confidence of its intent."""
        if not self.utterance.tokens:
            return 0.0
        if self.in_scope is None and self.intent is not None:
            return self.intent.confidence
        return self.in_scope

    def likeliest_intents(self, count: int) -> list[Guess[str]]:
        if self.intent_chances is None:
            return (self.intents or [])[:count]
        names, chances = self.intent_chances
        order = (-chances).argsort(kind="stable")[:count]
        return list(
            map(Guess, [names[each] for each in order], chances[order].tolist(), strict=True)
        )

    def take_intents(self, other: Prediction) -> None:
        """Takes what another model says of the whole utterance."""
        self.intents, self.intent_chances = other.intents, other.intent_chances
        self.in_scope = other.in_scope

    def labelled(self) -> Utterance:
        """Gives the utterance with the best guesses as its labels."""
        slots = None if self.slots is None else tuple(guess.value for guess in self.slots)
        labelled = self.utterance.with_slots(slots)
        labelled.intent = self.intents[0].value if self.intents else None
        return labelled

    def to_json(
        self,
        route: str | None = None,
        synonyms: Synonyms | None = None,
        reject_below: float = REJECT_BELOW,
        *,
        ranked: bool = False,
    ) -> Json:
        """Gives the JSON of docs/prediction.md. `ranked` adds `n_best`."""
        utterance, slots = self.utterance, self.slots or ()
        intents = [
            {"label": label, "confidence": _rounded(confidence)}
            for label, confidence in self.intents or ()
        ]
        in_scope = _rounded(self.scope)
        result: Json = {
            "text": utterance.text,
            "language": utterance.language,
            "route": route,
            "intent": intents[0] if intents else None,
            "in_scope": in_scope,
            "rejected": in_scope is not None and in_scope < reject_below,
            "slots": [self._slot_json(guess, synonyms) for guess in slots],
            "tokens": list(utterance.tokens),
            "tags": without_roles(slots_to_tags([slot for slot, _ in slots], utterance.offsets)),
        }
        if ranked:
            sequences = list(map(self._sequence_json, self.slot_ranking))
            result["n_best"] = {"intents": intents, "tags": sequences}
        return result

    @classmethod
    def from_json(cls, utterance: Utterance, result: Json, *, has_slots: bool) -> Prediction:
        """Reads the best guesses back. The JSON does not say whether the model predicts slots."""
        slots = [
            Guess(
                Slot(each["label"], each["start"], each["end"], each.get("role")),
                each["confidence"],
            )
            for each in result["slots"]
        ]
        intent = result["intent"]
        intents = intent and [Guess(intent["label"], intent["confidence"])]
        return cls(
            utterance, slots if has_slots else None, intents, in_scope=result.get("in_scope")
        )

    def _slot_json(self, guess: Guess[Slot], synonyms: Synonyms | None) -> Json:
        label, start, end, role = guess.value
        value = self.utterance.text[start:end]
        result = {
            "label": label,
            "value": value,
            "start": start,
            "end": end,
            "confidence": _rounded(guess.confidence),
        }
        if role is not None:
            result["role"] = role
        if synonyms is not None and (canonical := synonyms.canonical(label, value)) is not None:
            result["canonical"] = canonical
        return result

    def _sequence_json(self, guess: Guess[tuple[Slot, ...]]) -> Json:
        offsets = self.utterance.offsets
        tags = without_roles(slots_to_tags(guess.value, offsets))
        result: Json = {"tags": tags, "confidence": _rounded(guess.confidence)}
        if tags_to_slots(tags, offsets) != guess.value:
            result["slots"] = [slot.to_json() for slot in guess.value]
        return result


def _rounded(confidence: float | None) -> float | None:
    return confidence and round(confidence, _DIGITS)
