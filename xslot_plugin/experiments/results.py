"""Each row's scores over its seeds, and their significance against its baseline."""

from dataclasses import dataclass
from statistics import fmean, stdev

from xslot.errors import UserError
from xslot_plugin.experiments.jobs import Job
from xslot_plugin.experiments.plan import Plan, Row, Run
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import scores_of
from xslot_plugin.reports.significance import paired_bootstrap, t_test

_SCORES = ("slot_f1", "slot_precision", "slot_recall", "intent_accuracy", "exact_match")


@dataclass
class Result:
    """One line of the results table, with scores times 100."""

    variant: str
    rows: int | None
    metric: str
    seeds: int
    mean: float
    deviation: float | None
    published: float | None
    baseline: str | None = None
    gain: float | None = None
    p_seeds: float | None = None
    p_rows: float | None = None


def check_metrics(metrics: list[str] | None) -> None:
    for metric in metrics or ():
        if _parts(metric)[0] not in _SCORES:
            raise UserError(
                f"{metric!r} is none of {', '.join(_SCORES)}, with or without a language."
            )


def results_of(plan: Plan, jobs: dict[Run, Job]) -> list[Result]:
    def finished(row: Row | None) -> list[list[Outcome]]:
        return [jobs[run].outcomes() for run in (row.runs if row else ()) if jobs[run].is_done]

    results = []
    for row in plan.rows:
        ours, theirs = finished(row), finished(plan.baseline_of(row))
        for metric in plan.metrics or _usual_metrics(ours):
            if result := _result(row, metric, ours, theirs):
                results.append(result)
    return results


def _usual_metrics(runs: list[list[Outcome]]) -> list[str]:
    languages = {each.gold.language for run in runs[:1] for each in run}
    endings = sorted(f"_{code}" if code else "" for code in languages)
    return [score + ending for ending in endings for score in ("slot_f1", "intent_accuracy")]


def _result(
    row: Row, metric: str, ours: list[list[Outcome]], theirs: list[list[Outcome]]
) -> Result | None:
    score, language = _parts(metric)
    ours, theirs = (
        [[each for each in run if language in (None, each.gold.language)] for run in side]
        for side in (ours, theirs)
    )
    own, other = (
        [100 * found[score] for found in map(scores_of, side) if score in found]
        for side in (ours, theirs)
    )
    if not own:
        return None
    deviation = stdev(own) if len(own) > 1 else None
    result = Result(
        row.name, row.size, metric, len(own), fmean(own), deviation, row.published.get(metric)
    )
    if other:
        result.baseline, result.gain = row.baseline, fmean(own) - fmean(other)
        result.p_seeds = t_test(own, other)
        if [each.gold for each in ours[0]] == [each.gold for each in theirs[0]]:
            result.p_rows = paired_bootstrap(ours, theirs, score).p
    return result


def _parts(metric: str) -> tuple[str, str | None]:
    score, _, language = metric.rpartition("_")
    return (metric, None) if metric in _SCORES else (score, language)
