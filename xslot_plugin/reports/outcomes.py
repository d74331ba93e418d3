"""A labelled utterance beside what a model made of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xslot_plugin.data.spans import Span, tags_to_spans
from xslot_plugin.data.utterance import Utterance
from xslot_plugin.metrics.scores import ratios, row_counts

SPAN_ERRORS = ("missed", "spurious", "boundary", "label")


@dataclass
class Outcome:
    """`tags` and `intent` are None unless both the data and the model have them."""

    gold: Utterance
    tags: Sequence[str] | None
    intent: str | None
    slot_confidences: list[float | None]
    intent_confidence: float | None

    @classmethod
    def of(cls, gold: Utterance, prediction: dict[str, Any], *, tags_slots: bool) -> "Outcome":
        intent = gold.intent is not None and prediction["intent"]
        is_tagged = tags_slots and gold.tags is not None
        return cls(
            gold,
            prediction["tags"] if is_tagged else None,
            intent["label"] if intent else None,
            [slot["confidence"] for slot in prediction["slots"] if is_tagged],
            intent["confidence"] if intent else None,
        )

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(row_counts(self.gold, self.tags, self.intent))

    @cached_property
    def wanted(self) -> list[Span]:
        return tags_to_spans(self.gold.tags or ()) if self.tags is not None else []

    @cached_property
    def found(self) -> list[Span]:
        return tags_to_spans(self.tags or ())

    @property
    def is_wrong(self) -> bool:
        return self.counts["rows"] > self.counts["right_rows"]

    def slot_guesses(self) -> Iterator[tuple[float, bool]]:
        """Each predicted slot's confidence, and whether it is right."""
        wanted = set(self.wanted)
        for span, confidence in zip(self.found, self.slot_confidences, strict=True):
            if confidence is not None:
                yield confidence, span in wanted

    def intent_guesses(self) -> Iterator[tuple[float, bool]]:
        if self.intent_confidence is not None:
            yield self.intent_confidence, self.intent == self.gold.intent

    def span_errors(self) -> Iterator[tuple[str, str]]:
        """The kind and slot type of each gold span not found, and of each span found in no slot."""
        wanted, found = set(self.wanted), set(self.found)
        found_at = {
            token: span.label for span in self.found for token in range(span.start, span.end)
        }
        for span in self.wanted:
            if span not in found:
                over = {found_at.get(token) for token in range(span.start, span.end)} - {None}
                yield (
                    "boundary" if span.label in over else "label" if over else "missed",
                    span.label,
                )
        covered = {token for span in wanted for token in range(span.start, span.end)}
        for span in self.found:
            if covered.isdisjoint(range(span.start, span.end)):
                yield "spurious", span.label


def scores_of(outcomes: Iterable[Outcome]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for outcome in outcomes:
        total.update(outcome.counts)
    return {"rows": total["rows"], **ratios(total)}
