"""Slot and intent scores, overall and for each language, from counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from xslot_plugin.data.spans import tags_to_spans
from xslot_plugin.data.utterance import Utterance

TASK_SCORE = "task_score"


class Scores:
    """Compares label names, so a label that the model lacks is simply a miss."""

    def __init__(self) -> None:
        self.counts: dict[str | None, Counter[str]] = defaultdict(Counter)

    def add(
        self, gold: Utterance, tags: Sequence[str] | None, intent: str | None, language: str | None
    ) -> None:
        """`tags` and `intent` are predictions, or None from a model that makes none."""
        if counts := row_counts(gold, tags, intent):
            self.counts[language].update(counts)

    def merge(self, other: "Scores") -> None:
        for language, counts in other.counts.items():
            self.counts[language].update(counts)

    def metrics(self) -> dict[str, float]:
        """`task_score` is the mean over languages of their mean of slot F1 and intent accuracy."""
        if not self.counts:
            return {}
        metrics = ratios(sum(self.counts.values(), Counter()))
        task_scores = []
        for language in sorted(self.counts, key=str):
            own = ratios(self.counts[language])
            task_scores.append(
                fmean(own[key] for key in own.keys() & {"slot_f1", "intent_accuracy"})
            )
            if language is not None:
                metrics |= {f"{name}_{language}": value for name, value in own.items()}
        return metrics | {TASK_SCORE: fmean(task_scores)}


def row_counts(gold: Utterance, tags: Sequence[str] | None, intent: str | None) -> dict[str, int]:
    counts, right = {}, []
    if gold.tags is not None and tags is not None:
        wanted, found = set(tags_to_spans(gold.tags)), set(tags_to_spans(tags))
        counts = {
            "tagged": 1,
            "gold": len(wanted),
            "found": len(found),
            "correct": len(wanted & found),
        }
        right.append(wanted == found)
    if gold.intent is not None and intent is not None:
        counts |= {"classified": 1, "right_intents": gold.intent == intent}
        right.append(gold.intent == intent)
    return counts | ({"rows": 1, "right_rows": all(right)} if right else {})


def fractions(counts: Counter[str]) -> dict[str, tuple[int, int]]:
    """Each score's numerator and denominator, both of which add up over rows."""
    terms = {}
    if counts["tagged"]:
        terms["slot_f1"] = 2 * counts["correct"], counts["gold"] + counts["found"]
        terms["slot_precision"] = counts["correct"], counts["found"]
        terms["slot_recall"] = counts["correct"], counts["gold"]
    if counts["classified"]:
        terms["intent_accuracy"] = counts["right_intents"], counts["classified"]
    if counts["rows"]:
        terms["exact_match"] = counts["right_rows"], counts["rows"]
    return terms


def ratios(counts: Counter[str]) -> dict[str, float]:
    return {name: part / max(whole, 1) for name, (part, whole) in fractions(counts).items()}
