"""The JSON of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from xslot.text.spans import Slot
from xslot_plugin.metrics.outcomes import SPAN_ERRORS, Outcome
from xslot_plugin.metrics.scores import ratios, scores_of
from xslot_plugin.reports.scope import rejected_share
from xslot_plugin.reports.significance import paired_bootstrap

Json = dict[str, Any]

_BINS = 10
_COMPARED = ("slot_f1", "intent_accuracy", "exact_match")


def analyse(outcomes: list[Outcome], trained: set[int] | None) -> Json:
    """Makes a model's report. `trained` has the places of its training rows, if they are known."""
    unseen = _without(outcomes, trained or set())
    errors = [_row(each) for each in outcomes if each.is_wrong]
    intents = Counter((each.gold.intent, each.intent) for each in outcomes if each.intent)
    return {
        "scores": _by_language(outcomes),
        "training_rows": None if trained is None else len(trained),
        "unseen_scores": None if trained is None else _by_language(unseen),
        "slots": _slots(outcomes),
        "intents": _label_scores(
            ([each.gold.intent], [each.intent], [each.intent] if each.has_right_intent else [])
            for each in outcomes
            if each.intent
        ),
        "confusion": [
            {"gold": gold, "predicted": predicted, "rows": rows}
            for (gold, predicted), rows in intents.most_common()
        ],
        "span_errors": dict.fromkeys(SPAN_ERRORS, 0)
        | Counter(kind for each in outcomes for kind, _ in each.span_errors()),
        "calibration": _calibrations(outcomes),
        "errors": sorted(errors, key=lambda row: -(row["confidence"] or 0)),
    }


def compare(ours: list[Outcome], theirs: list[Outcome], trained: set[int]) -> Json:
    """Finds what the first model fixes and breaks, among the rows that neither trained on."""
    ours, theirs = _without(ours, trained), _without(theirs, trained)
    pairs = list(zip(ours, theirs, strict=True))
    own, other = scores_of(ours), scores_of(theirs)
    return {
        "training_rows": len(trained),
        "differences": [
            {"metric": metric, "score": own[metric], "other": other[metric]}
            | paired_bootstrap([ours], [theirs], metric)._asdict()
            for metric in _COMPARED
            if metric in own and metric in other
        ],
        "fixed": [_row(new, old) for new, old in pairs if old.is_wrong and not new.is_wrong],
        "broken": [_row(new, old) for new, old in pairs if new.is_wrong and not old.is_wrong],
    }


def calibration(guesses: list[tuple[float, bool]]) -> Json | None:
    """Finds how often guesses of each confidence are right, and the expected calibration error."""
    bins = defaultdict(list)
    for confidence, right in guesses:
        bins[min(int(confidence * _BINS), _BINS - 1)].append((confidence, right))
    points = [
        {
            "count": len(own),
            "confidence": sum(confidence for confidence, _ in own) / len(own),
            "accuracy": sum(right for _, right in own) / len(own),
        }
        for _, own in sorted(bins.items())
    ]
    gaps = sum(each["count"] * abs(each["confidence"] - each["accuracy"]) for each in points)
    return {"error": gaps / len(guesses), "bins": points} if guesses else None


def _by_language(outcomes: list[Outcome]) -> list[Json]:
    groups = defaultdict(list)
    for each in outcomes:
        groups[each.gold.language or "no language"].append(each)
    whole = [("all", outcomes)] if len(groups) != 1 else []
    return [{"language": name, **_scores(own)} for name, own in (*whole, *sorted(groups.items()))]


def _scores(outcomes: list[Outcome]) -> Json:
    errors = {
        f"{kind[:-1]}_ece": found["error"]
        for kind, found in _calibrations(outcomes).items()
        if found
    }
    return {**scores_of(outcomes), **errors, "rejected": rejected_share(outcomes)}


def _calibrations(outcomes: list[Outcome]) -> Json:
    return {
        "slots": calibration([one for each in outcomes for one in each.slot_guesses()]),
        "intents": calibration([one for each in outcomes for one in each.intent_guesses()]),
    }


def _without(outcomes: list[Outcome], places: set[int]) -> list[Outcome]:
    return [each for place, each in enumerate(outcomes) if place not in places]


def _slots(outcomes: list[Outcome]) -> list[Json]:
    kinds = Counter(error for each in outcomes for error in each.span_errors())
    rows = _label_scores(
        tuple([span.label for span in spans] for spans in (each.wanted, each.found, each.correct))
        for each in outcomes
    )
    return [row | {kind: kinds[kind, row["name"]] for kind in SPAN_ERRORS} for row in rows]


def _label_scores(rows: Iterable[tuple[list[Any], ...]]) -> list[Json]:
    """Scores each label, the commonest first, from each row's gold, found and correct ones."""
    counts: dict[str, Counter[str]] = defaultdict(lambda: Counter(tagged=1))
    for row in rows:
        for key, labels in zip(("gold", "found", "correct"), row, strict=True):
            for label in labels:
                counts[label][key] += 1
    return [
        {"name": label, "gold": own["gold"], "found": own["found"]}
        | {name.removeprefix("slot_"): value for name, value in ratios(own).items()}
        for label, own in sorted(counts.items(), key=lambda item: (-item[1]["gold"], item[0]))
    ]


def _row(outcome: Outcome, other: Outcome | None = None) -> Json:
    gold, wrong = outcome.gold, other if other and other.is_wrong else outcome
    kinds = sorted({kind for kind, _ in wrong.span_errors()})
    if wrong.intent is not None and not wrong.has_right_intent:
        kinds.append("intent")
    guesses = (*outcome.slot_guesses(), *outcome.intent_guesses())
    return {
        "text": gold.text,
        "language": gold.language,
        "kinds": kinds,
        # Of the surest wrong guess. A row whose only error is a missed slot has none.
        "confidence": max((sureness for sureness, right in guesses if not right), default=None),
        "gold": _labels(gold.intent, outcome.wanted),
        "predicted": _labels(outcome.intent, outcome.found),
        **({"other": _labels(other.intent, other.found)} if other else {}),
    }


def _labels(intent: str | None, slots: list[Slot]) -> Json:
    return {"intent": intent, "slots": [slot.to_json() for slot in slots]}
