"""An experiment's file, and the runs that it asks for."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import with_overrides

from xslot.errors import UserError

Json = dict[str, Any]

_KEYS = {"variants", "seeds", "sizes", "baseline", "metrics"}
_VARIANT_KEYS = {"name", "config", "seeds", "sizes", "baseline", "starts_from", "published"}


@dataclass(eq=False)
class Run:
    name: str
    seed: int
    config: Json
    source: Run | None = None


@dataclass
class Row:
    """A variant at one size, over its seeds."""

    name: str
    size: int | None
    runs: list[Run]
    baseline: str | None
    published: dict[str, float] = field(default_factory=dict)


@dataclass
class Plan:
    rows: list[Row]
    metrics: list[str] | None

    @property
    def runs(self) -> list[Run]:
        """Lists every run. A source comes before the runs that start from it."""
        return [run for row in self.rows for run in row.runs]

    def baseline_of(self, row: Row) -> Row | None:
        own = (each for each in self.rows if each.name == row.baseline and each is not row)
        return next((each for each in own if each.size == row.size), None)


def read_plan(path: Path, seeds: list[int] | None = None) -> Plan:
    """Reads an experiment's file. `seeds` replace its own."""
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    try:
        return _plan(Params.from_file(path).as_dict(quiet=True), seeds)
    except (RuntimeError, ValueError, ConfigurationError, UserError) as error:
        raise UserError(f"{path}: {error}") from error


def _plan(whole: Any, seeds: list[int] | None) -> Plan:
    _check_keys("the file", whole, _KEYS, {"variants"})
    if not isinstance(whole["variants"], list) or not whole["variants"]:
        raise UserError('"variants" must be a list of one or more objects.')
    shared = {"seeds": [1], "sizes": None, "baseline": None} | whole
    rows: list[Row] = []
    for variant in whole["variants"]:
        _check_keys("a variant", variant, _VARIANT_KEYS, {"name", "config"})
        rows += _rows(shared | variant | ({"seeds": seeds} if seeds else {}), rows)
    if unknown := {row.baseline for row in rows} - {None, *(row.name for row in rows)}:
        raise UserError(f"the baseline {unknown.pop()!r} is no variant's name.")
    return Plan(rows, whole.get("metrics"))


def _rows(variant: Json, earlier: list[Row]) -> list[Row]:
    name, seeds = str(variant["name"]), variant["seeds"]
    if any(row.name == name for row in earlier):
        raise UserError(f"two variants are named {name!r}.")
    if not isinstance(variant["config"], dict) or not variant["config"].get("test_data_path"):
        raise UserError(f'{name!r} needs a "config" with a "test_data_path".')
    if not _are_numbers(seeds):
        raise UserError(f'"seeds" is {seeds}; it must list different whole numbers.')
    source = None
    if (origin := variant.get("starts_from")) is not None:
        sources = [row for row in earlier if row.name == origin]
        if len(sources) != 1:
            raise UserError(
                f"{name!r} starts from {origin!r}, which must come before it, at one size."
            )
        source = sources[0].runs
    rows = []
    for size, config in _sized(variant["config"], variant["sizes"]):
        runs = [
            Run(
                f"{name}{'' if size is None else f', {size} rows'}, seed {seed}",
                seed,
                config | dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed),
                next((each for each in source if each.seed == seed), source[0]) if source else None,
            )
            for seed in seeds
        ]
        rows.append(Row(name, size, runs, variant["baseline"], variant.get("published", {})))
    return rows


def _sized(config: Json, sizes: Any) -> list[tuple[int | None, Json]]:
    if sizes is None:
        return [(None, config)]
    _check_keys('"sizes"', sizes, {"language", "rows", "overrides"}, {"language", "rows"})
    if not _are_numbers(sizes["rows"]):
        raise UserError(f'"rows" is {sizes["rows"]}; it must list different whole numbers.')
    sized: list[tuple[int | None, Json]] = []
    for size in sizes["rows"]:
        own = json.loads(
            json.dumps(with_overrides(config, sizes.get("overrides", {}).get(str(size), {})))
        )
        loader = own.setdefault("data_loader", {})
        loader["sample"] = (loader.get("sample") or {}) | {sizes["language"]: size}
        sized.append((size, own))
    return sized


def _are_numbers(values: Any) -> bool:
    is_whole = isinstance(values, list) and all(type(each) is int and each >= 0 for each in values)
    return is_whole and 0 < len(values) == len(set(values))


def _check_keys(what: str, value: Any, known: set[str], needed: set[str]) -> None:
    if not isinstance(value, dict) or not needed <= value.keys():
        raise UserError(f"{what} must be an object with {' and '.join(sorted(needed))}.")
    if unknown := sorted(value.keys() - known):
        raise UserError(f"{what} has {', '.join(unknown)}; it takes {', '.join(sorted(known))}.")
