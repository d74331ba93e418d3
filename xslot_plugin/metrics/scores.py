"""Slot and intent scores, overall and for each language, from counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean

from xslot_plugin.metrics.outcomes import Outcome

TASK_SCORE = "task_score"


class Scores:
    """Sums outcomes for each language. A label that the model lacks is simply a miss."""

    def __init__(self) -> None:
        self.counts: dict[str | None, Counter[str]] = defaultdict(Counter)

    def add(self, outcome: Outcome, language: str | None) -> None:
        if counts := outcome.counts:
            self.counts[language].update(counts)

    def merge(self, other: Scores) -> None:
        for language, counts in other.counts.items():
            self.counts[language].update(counts)

    def metrics(self) -> dict[str, float]:
        """Gives each score, overall and for each language.

        `task_score` is the mean over languages of their mean of slot F1 and intent accuracy.
        """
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


def scores_of(outcomes: Iterable[Outcome]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for outcome in outcomes:
        total.update(outcome.counts)
    return {"rows": total["rows"], **ratios(total)}


def fractions(counts: Counter[str]) -> dict[str, tuple[int, int]]:
    """Gives each score's numerator and denominator, both of which add up over rows."""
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


def summary(scores: Mapping[str, float], suffix: str = "", prefix: str = "") -> str:
    """Words the main scores for a terminal. `suffix` picks a language's, as `_de` does."""
    names = {"slot_f1": "slot F1", "intent_accuracy": "intents", "exact_match": "exact match"}
    keys = {name: prefix + key + suffix for key, name in names.items()}
    found = {name: scores[key] for name, key in keys.items() if key in scores}
    return ", ".join(f"{name} {100 * score:.1f}" for name, score in found.items())
