"""Trains every recipe on a GPU and on the CPU, and compares their speed, scores and answers.

    python benchmarks/gpu.py

It needs Schuster's data under data/. It fails if the two devices disagree.
"""

import json
import os
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch
from accuracy import schuster
from processes import ALLENNLP, ROOT, run

from xslot.files.cores import usable_cores
from xslot.formats import json_lines
from xslot.formats.reading import read_files
from xslot_plugin.predictors.predictor import load_predictor
from xslot_plugin.scaffold.recipes import RECIPES

ROWS = {"train": {"en": 3000, "es": 500}, "eval": {"en": 300, "es": 300}}
EPOCHS = 4
MAX_SCORE_GAP, MIN_AGREEMENT = 0.04, 0.99


def sample(split):
    for code, count in ROWS[split].items():
        (file,) = read_files(schuster(split, code))
        yield from random.Random(0).sample(file.utterances, count)


def train(project, device):
    """Gives the last epoch's seconds, and the dev score."""
    for config in project.glob("*.jsonnet"):
        change = {"cuda_device": device, "cuda_graphs": True, "num_epochs": EPOCHS}
        config.write_text(f"{config.read_text()} + {{ trainer+: {json.dumps(change)} }}")
    folder = project / f"run{device}"
    run(project, ALLENNLP, "train", project / "experiment.jsonnet", "-s", folder)
    ends = [(folder / f"metrics_epoch_{EPOCHS - n}.json").stat().st_mtime for n in (2, 1)]
    metrics = json.loads((folder / "metrics.json").read_text())
    return ends[1] - ends[0], metrics["best_validation_task_score"]


def train_both(folder, recipe):
    project, data = (
        folder / recipe,
        ["--train", folder / "train.jsonl", "--dev", folder / "eval.jsonl"],
    )
    project.mkdir()
    run(project, ALLENNLP, "xslot", "init", project, "--recipe", recipe, *data)
    return train(project, 0), train(project, -1)


def agreement(archive):
    """Gives the share of dev rows that one model labels alike on both devices."""
    rows = list(sample("eval"))
    both = [load_predictor(archive, device).backend.predict(rows) for device in (0, -1)]
    return sum(one.labelled() == other.labelled() for one, other in zip(*both, strict=True)) / len(
        rows
    )


def main(folder):
    for split in ROWS:
        json_lines.write(folder / f"{split}.jsonl", sample(split))
    workers = min(max(usable_cores() // 4, 1), len(RECIPES))
    os.environ["OMP_NUM_THREADS"] = str(threads := usable_cores() // workers)
    with ThreadPoolExecutor(workers) as pool:
        results = list(pool.map(lambda recipe: train_both(folder, recipe), RECIPES))
    print(
        f"{torch.cuda.get_device_name()}, shared by {workers} runs, against {threads} CPU threads"
    )
    failed = False
    for recipe, ((quick, on_gpu), (slow, on_cpu)) in zip(RECIPES, results, strict=True):
        same = agreement(folder / recipe / "run0/model.tar.gz")
        failed |= on_gpu < on_cpu - MAX_SCORE_GAP or same < MIN_AGREEMENT
        print(
            f"{recipe:16} epoch {quick:5.2f} s against {slow:5.2f} s ({slow / quick:4.1f}x), "
            f"dev score {on_gpu:.3f} against {on_cpu:.3f}, same answers {same:.1%}"
        )
    sys.exit("The devices disagree." if failed else 0)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU.")
    os.chdir(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
