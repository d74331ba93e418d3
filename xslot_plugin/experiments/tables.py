"""Results as Markdown, CSV and plots. Users' names stay text in each."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import astuple, fields
from pathlib import Path

from xslot.files.atomic import atomic_write, write_text
from xslot_plugin.experiments.results import Result

MARKDOWN, CSV = "results.md", "results.csv"


def write_tables(folder: Path, results: list[Result], failures: dict[str, str]) -> str:
    """Gives the Markdown."""
    by_metric = defaultdict(list)
    for result in results:
        by_metric[result.metric].append(result)
    lines = []
    for metric, own in by_metric.items():
        lines += [f"## {_escaped(metric)}", "", *_markdown(own), ""]
        if any(each.rows is not None for each in own):
            name = re.sub(r"[^\w-]", "", metric) + ".png"
            _plot(folder / name, metric, own)
            lines += [f"![Learning curves]({name})", ""]
    if failures:
        listed = (f"- {_escaped(name)}: {_escaped(cause)}" for name, cause in failures.items())
        lines += ["## Failed runs", "", *listed, ""]
    write_text(folder / MARKDOWN, "\n".join(lines))
    write_text(folder / CSV, _csv(results))
    return "\n".join(lines)


def _markdown(results: list[Result]) -> list[str]:
    def shown(value: object, form: str = "") -> str:
        return "" if value is None else format(value, form)

    def p_value(value: float | None) -> str:
        return "below 0.0001" if value is not None and value < 0.0001 else shown(value, ".4f")

    columns = {
        "Variant": [_escaped(each.variant) for each in results],
        "Rows": [shown(each.rows) for each in results],
        "Mean": [shown(each.mean, ".2f") for each in results],
        "Deviation": [shown(each.deviation, ".2f") for each in results],
        "Seeds": [shown(each.seeds) for each in results],
        "Published": [_escaped(shown(each.published)) for each in results],
        "Baseline": [_escaped(each.baseline or "") for each in results],
        "Gain": [shown(each.gain, "+.2f") for each in results],
        "p, seeds": [p_value(each.p_seeds) for each in results],
        "p, rows": [p_value(each.p_rows) for each in results],
    }
    filled = [[name, "---", *cells] for name, cells in columns.items() if any(cells)]
    return [f"| {' | '.join(cells)} |" for cells in zip(*filled, strict=True)]


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(text.split()))


def _csv(results: list[Result]) -> str:
    def cell(value: object) -> object:
        # A spreadsheet would run these as formulas.
        is_formula = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if is_formula else round(value, 4) if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(each.name for each in fields(Result))
    writer.writerows(map(cell, astuple(each)) for each in results)
    return text.getvalue()


def _plot(path: Path, metric: str, results: list[Result]) -> None:
    import matplotlib  # Slow to import.
    from matplotlib.figure import Figure

    curves = defaultdict(list)
    for each in results:
        if each.rows is not None:
            curves[each.variant].append((each.rows, each.mean, each.deviation or 0))
    sizes = sorted({point[0] for points in curves.values() for point in points})
    with matplotlib.rc_context({"text.parse_math": False}), atomic_write(path) as draft:
        figure = Figure(figsize=(6.4, 4), layout="constrained")
        axes = figure.subplots()
        drawn = []
        for points in curves.values():
            rows, means, deviations = zip(*sorted(points), strict=True)
            drawn.append(axes.errorbar(rows, means, deviations, marker="o", capsize=3))
        axes.set_xscale("symlog", linthresh=min(filter(None, sizes), default=1))
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set(xlabel="training rows", ylabel=metric)
        axes.grid(alpha=0.3)
        axes.legend(drawn, list(curves))
        figure.savefig(draft, format="png", dpi=110)
