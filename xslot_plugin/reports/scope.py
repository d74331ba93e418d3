"""How well a model's `in_scope` tells what it should answer from what it should not."""

from itertools import accumulate
from typing import Any

import numpy as np

from xslot.inference.prediction import REJECT_BELOW, Prediction
from xslot.text.off_topic import is_off_topic
from xslot_plugin.metrics.outcomes import Outcome

_POINTS = 50


def scope_report(outcomes: list[Outcome], off_topic: list[Prediction]) -> dict[str, Any]:
    """Rows whose gold intent is an off-topic one join those of `off_topic`."""
    scored = [each for each in outcomes if each.scope is not None]
    inside = [
        (each.scope or 0.0, each.has_right_intent if each.intent else not each.is_wrong)
        for each in scored
        if not is_off_topic(each.gold.intent)
    ]
    outside = [each.scope or 0.0 for each in scored if is_off_topic(each.gold.intent)]
    outside += [each.scope for each in off_topic if each.scope is not None]
    summary = None
    if inside and outside:
        summary = {
            "rows": len(outside),
            "auroc": auroc([score for score, _ in inside], outside),
            "recall": sum(score < REJECT_BELOW for score in outside) / len(outside),
        }
    return {"off_topic": summary, "coverage": _coverage(inside + [(e, False) for e in outside])}


def rejected_share(outcomes: list[Outcome]) -> float | None:
    """Gives the share of the in-scope rows that the model rejects."""
    scores = [e.scope for e in outcomes if e.scope is not None and not is_off_topic(e.gold.intent)]
    return sum(score < REJECT_BELOW for score in scores) / len(scores) if scores else None


def auroc(inside: list[float], outside: list[float]) -> float:
    """Gives the chance that an in-scope row scores above an off-topic one. A tie counts half."""
    ordered = np.sort(outside)
    below = ordered.searchsorted(inside, "left") + ordered.searchsorted(inside, "right")
    return float(below.mean() / (2 * len(outside)))


def _coverage(rows: list[tuple[float, bool]]) -> list[dict[str, float]]:
    """Gives the share of rows that are answered, and of those that are right, at each threshold."""
    ranked = sorted(rows, key=lambda row: -row[0])
    rights = list(accumulate(right for _, right in ranked))
    answered = {score: count for count, (score, _) in enumerate(ranked, start=1)}
    chosen = [score for score, _ in ranked[::-1][:: max(len(ranked) // _POINTS, 1)]]
    return [
        {
            "reject_below": score,
            "coverage": answered[score] / len(ranked),
            "accuracy": rights[answered[score] - 1] / answered[score],
        }
        for score in dict.fromkeys(chosen)
    ]
