"""How long each recipe trains, so that small and large data both get enough steps."""

import math
import time
from collections import Counter
from typing import NamedTuple

import torch

from xslot.text.utterance import Utterance
from xslot_plugin.modules.cpu.precision import use_bfloat16

_MAX_ROWS = 12_000  # Of one language in one epoch of fine-tuning
_MAX_TRANSLATED = 36_000  # In one epoch
_TAUGHT_ROWS = 5000  # In one epoch
_SHARE_OF_PEAK = 0.4  # Of the speed of a large matrix product, that a training step reaches
_SECONDS_TO_START = 15


class Schedule(NamedTuple):
    epochs: int
    rows: int  # In an epoch
    loader_options: dict[str, int]


def schedule(
    recipe: str, train: list[Utterance], translations: int = 0, *, has_teacher: bool = False
) -> Schedule:
    counts = list(Counter(each.language for each in train).values())
    translated = min(translations, _MAX_TRANSLATED)
    options = {"translated_rows": translated} if translated < translations else {}
    passes = 1 + math.ceil(translations / _MAX_TRANSLATED) if translations else 0
    if recipe == "accurate":
        rows = _upsampled([min(count, _MAX_ROWS) for count in counts], 0.5) + translated
        epochs = min(max(round(15 * (600 / rows) ** (1 / 3)), 3), 30)
        if max(counts) > _MAX_ROWS:  # Large data is not left half read.
            options["max_rows"], passes = _MAX_ROWS, max(passes, math.ceil(max(counts) / _MAX_ROWS))
    elif has_teacher:
        epochs, rows = 12, _upsampled(counts, 0.25) + translated + _TAUGHT_ROWS
        options["extra_rows"] = _TAUGHT_ROWS
    else:
        rows = _upsampled(counts, 0.25) + translated
        epochs = min(max(math.ceil(2500 * _batch_size(rows) / rows), 6), 60)
    return Schedule(max(epochs, passes), rows, {"batch_size": _batch_size(rows), **options})


def training_time(plan: Schedule, train: list[Utterance], layer_weights: int) -> str:
    """Estimates how long fine-tuning takes on this CPU, from the speed of one matrix product."""
    pieces = 2 + 1.4 * sum(len(row.tokens) for row in train) / len(train)
    operations = 4.7 * layer_weights * pieces * plan.rows * plan.epochs
    seconds = _SECONDS_TO_START + operations / (_SHARE_OF_PEAK * _operations_a_second())
    minutes = max(round(seconds / 60), 1)
    if minutes >= 120:
        return f"{round(minutes / 60)} hours"
    return "a minute" if minutes == 1 else f"{minutes} minutes"


def _batch_size(rows: int) -> int:
    return 16 if rows < 1000 else 32 if rows < 10_000 else 64


def _upsampled(counts: list[int], share: float) -> int:
    """Counts an epoch's rows, with the recipe's `upsample`."""
    return round(sum(max(count, share * max(counts)) for count in counts))


def _operations_a_second(size: int = 768) -> float:
    dtype = torch.bfloat16 if use_bfloat16("auto", torch.device("cpu")) else torch.float32
    matrix, times = torch.ones(size, size, dtype=dtype), []
    for _ in range(10):
        start = time.perf_counter()
        torch.mm(matrix, matrix)
        times.append(time.perf_counter() - start)
    return 2 * size**3 / sorted(times)[len(times) // 2]
