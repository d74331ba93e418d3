"""The last words of a training run: its scores, what they leave open, and what to do next."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from xslot.formats.paths import data_paths
from xslot.text.languages import closest_language
from xslot_plugin.metrics.scores import summary
from xslot_plugin.terminal import NESTED
from xslot_plugin.training.archiving import ARCHIVE
from xslot_plugin.training.projection import ESTIMATED, PROJECTED
from xslot_plugin.training.trainer import TARGETS

Json = dict[str, Any]
_BEST, _TEST = "best_validation_", "test_"
_SHOWN_LANGUAGES = 12


def closing_lines(run: Path) -> Iterator[str]:
    if not (run / ARCHIVE).exists():  # A dry run
        return
    metrics, config = (json.loads((run / f"{e}.json").read_bytes()) for e in ("metrics", "config"))
    epoch = (metrics.get("best_epoch") or 0) + 1
    yield from _scores(metrics, _BEST, f"Dev scores of the best epoch, {epoch}")
    yield from _scores(metrics, _TEST, "Test scores")
    flattered = "Estimates from translated dev rows, whose slots the model placed itself"
    yield from _scores(metrics, ESTIMATED, flattered)
    if NESTED in os.environ:
        return
    yield from _unmeasured(metrics, config)
    if (run / PROJECTED).exists():
        yield f"The translations are marked in {run / PROJECTED}, the least sure first."
    yield f"The model is {run / ARCHIVE}, and the log is beside it. Next:"
    archive = shlex.quote(str(run / ARCHIVE))
    yield f"""  echo '{{"text": "your sentence"}}' | allennlp predict {archive} -"""


def _languages(metrics: Json, prefix: str) -> list[str]:
    start = f"{prefix}exact_match_"
    return [key.removeprefix(start) for key in metrics if key.startswith(start)]


def _scores(metrics: Json, prefix: str, title: str) -> Iterator[str]:
    languages = _languages(metrics, prefix)
    if not languages:
        stock = {
            key.removeprefix(prefix): metrics[key] for key in metrics if key.startswith(prefix)
        }
        others = ", ".join(
            f"{key} {each:.3f}" for key, each in stock.items() if type(each) is float
        )
        if line := summary(metrics, prefix=prefix) or others:
            yield f"{title}: {line}"
        return
    yield f"{title}:"
    for code in languages[:_SHOWN_LANGUAGES]:
        yield f"  {code}: {summary(metrics, f'_{code}', prefix)}"
    if more := len(languages[_SHOWN_LANGUAGES:]):
        yield f"  and {more} more, in metrics.json"


def _unmeasured(metrics: Json, config: Json) -> Iterator[str]:
    """Names the step that helps most, of those that the user has not taken."""
    measured = _languages(metrics, _BEST) + _languages(metrics, _TEST)
    unmeasured = [code for code in metrics.get(TARGETS, ()) if not closest_language(code, measured)]
    loader = config.get("data_loader", {})
    translated = {each.language for each in data_paths(loader.get("translations") or [])}
    if lacking := [code for code in unmeasured if code not in translated]:
        yield (
            f"Not measured: {', '.join(lacking)}, for lack of labelled dev rows. Translations of "
            "your data help most, and give an estimate: see `allennlp xslot translate --help`."
        )
    if having := [code for code in unmeasured if code in translated]:
        text = "your unlabelled text" if loader.get("unlabelled") else "real users' text"
        yield (
            f"Not measured on real labels: {', '.join(having)}. Next, label 200 rows of {text}, "
            "and keep some as dev: see `allennlp xslot suggest --help`."
        )
