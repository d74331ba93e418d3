"""Runs xslot and its peer in turn, through what users call, and prints the ratios.

    python benchmarks/speed.py [train] [predict] [transformer] [--rounds 3]

It needs the data under data/, and a quiet machine. It uses a GPU if there is one.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import peer  # noqa: F401
import torch
from allennlp.predictors import Predictor
from processes import ALLENNLP, ROOT, run, write_lines
from torchcrf import CRF

from xslot.formats.reading import read_files
from xslot_plugin.metrics.scores import summary
from xslot_plugin.modules.crf import Crf

DEVICE = 0 if torch.cuda.is_available() else -1
TEST = [f"data/schuster/{code}/test-{code}.conllu" for code in ("en", "es")]
FLOAT32 = "{ trainer+: { precision: 'float32' } }"


def report(name, theirs, ours, unit="s"):
    ratios = [one / other for one, other in zip(theirs, ours, strict=True)]
    spread = f"{median(ratios):5.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
    print(f"{name:46}{median(theirs):9.2f}{median(ours):9.2f} {unit:3}{spread}", flush=True)


def train(folder, name, side, *changes):
    """Seconds for an epoch with its validation, seconds in all, and peak megabytes."""
    parts = [f"(import {json.dumps(str(ROOT / 'benchmarks' / f'{side}.jsonnet'))})", *changes]
    config = write_lines(folder / "config.jsonnet", [" + ".join(parts)])
    seconds, memory = run(folder, ALLENNLP, "train", config, "-s", folder / name, "--force")
    metrics = json.loads((folder / name / "metrics.json").read_text())
    hours, minutes, rest = map(float, metrics["training_duration"].split(":"))
    return (3600 * hours + 60 * minutes + rest) / (metrics["epoch"] + 1), seconds, memory


def time_training(folder, rounds):
    atis = f"(import {json.dumps(str(ROOT / 'benchmarks/common.libsonnet'))}).atis"
    for data, change in (("ATIS", atis), ("Schuster", "{}")):
        sides = {"stock": ["stock"], "xslot": ["xslot"], "float32": ["xslot", FLOAT32]}
        if DEVICE >= 0:  # A GPU runs this model in float32 anyway.
            del sides["float32"]
        runs = [
            {name: train(folder, name, *side, change) for name, side in sides.items()}
            for _ in range(rounds)
        ]
        for name, label in zip(list(sides)[1:], ("default", "float32"), strict=False):
            for column, what in enumerate(("epoch", "whole process", "peak memory")):
                figures = ([each[side][column] for each in runs] for side in ("stock", name))
                report(f"train {data}, {label}: {what}", *figures, "MB" if column == 2 else "s")
    for name in sides:
        rows = [row.to_json() for file in read_files(TEST) for row in file.utterances]
        data = write_lines(folder / "test.jsonl", map(json.dumps, rows))
        scores = folder / "scores.json"
        run(
            folder,
            ALLENNLP,
            "evaluate",
            folder / name / "model.tar.gz",
            data,
            "--output-file",
            scores,
        )
        found = json.loads(scores.read_text())
        print(f"test F1, {name}: {100 * found.get('slot_f1', found.get('f1-measure-overall')):.2f}")


def requests(count):
    """Test utterances, each with one word changed, so that hardly any two are alike."""
    rows = [row for file in read_files(TEST) for row in file.utterances]
    generator = random.Random(0)
    for row in generator.choices(rows, k=count):
        tokens = list(row.tokens)
        tokens[generator.randrange(len(tokens))] = generator.choice(generator.choice(rows).tokens)
        yield {"text": " ".join(tokens), "language": row.language}


def time_prediction(folder, rounds):
    archives = {side: folder / side / "model.tar.gz" for side in ("stock", "xslot")}
    for side, archive in archives.items():
        if not archive.exists():
            train(folder, side, side)
    lines = write_lines(folder / "in.jsonl", map(json.dumps, requests(100_000)))
    common = [lines, "--batch-size", 64, "--silent", "--output-file", folder / "out"]
    common += ["--cuda-device", DEVICE]
    options = {
        "stock": ["--include-package", "benchmarks.peer", "--predictor", "peer"],
        "xslot": [],
    }
    runs = [
        [
            run(folder, ALLENNLP, "predict", archives[side], *common, *options[side])[0]
            for side in archives
        ]
        for _ in range(rounds)
    ]
    report("predict 100,000 lines: whole process", *zip(*runs, strict=True))
    predictors = [
        Predictor.from_path(archives[side], name, cuda_device=DEVICE)
        for side, name in (("stock", "peer"), ("xslot", "xslot"))
    ]
    singles = list(requests(500))
    calls = [lambda each=each: [each.predict_json(one) for one in singles] for each in predictors]
    report("one utterance in Python", *in_turn(calls, 2 * rounds, 1000 / len(singles)), "ms")


def time_transformer(folder, rounds):
    project, test, epochs, batch_size = folder / "accurate", "en=data/atis/test", 2, 32
    data = "--train", "en=data/atis/train", "--dev", "en=data/atis/valid"
    run(folder, ALLENNLP, "xslot", "init", project, *data, "--force")
    changes = {"test_data_path": test, "evaluate_on_test": True, "data_loader.augment": []}
    changes |= {"trainer.num_epochs": epochs, "data_loader.batch_size": batch_size}
    script, ours, theirs = (
        [sys.executable, "benchmarks/transformer_peer.py"],
        project / "run",
        folder / "hf",
    )
    lines = write_lines(
        folder / "in.jsonl", map(json.dumps, requests(200_000 if DEVICE >= 0 else 3000))
    )
    steps = {
        "train the transformer on ATIS: whole process": (
            [*script, "train", project, theirs, epochs, batch_size, test],
            [
                ALLENNLP,
                "train",
                project / "experiment.jsonnet",
                "-s",
                ours,
                "-f",
                "-o",
                json.dumps(changes),
            ],
        ),
        "predict with it: whole process": (
            [*script, "predict", theirs, lines],
            [ALLENNLP, "predict", ours / "model.tar.gz", lines, "--cuda-device", DEVICE],
        ),
    }
    for name, commands in steps.items():
        runs = [[run(folder, *command)[0] for command in commands] for _ in range(rounds)]
        report(name, *zip(*runs, strict=True))
    for side in (theirs, ours):
        scores = json.loads((side / "metrics.json").read_text())
        print(f"test scores, {side.name}: {summary(scores, prefix='test_')}")


def time_contention(folder, rounds):
    """Gives the ratio of an epoch beside a busy process to one on a quiet machine."""
    atis, times = f"(import {json.dumps(str(ROOT / 'benchmarks/common.libsonnet'))}).atis", ([], [])
    for _ in range(rounds):
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                times[0].append(train(folder, "busy", "xslot", atis)[0])
            finally:
                busy.kill()
        times[1].append(train(folder, "quiet", "xslot", atis)[0])
    report("ATIS epoch beside a busy process, and alone", *times)


def time_start(folder, rounds):
    run(folder, ALLENNLP, "xslot", "init", folder / "fast", "--recipe", "fast", "--force")
    run(
        folder,
        ALLENNLP,
        "train",
        folder / "fast/experiment.jsonnet",
        "-s",
        folder / "fast/run",
        "-f",
    )
    line = write_lines(folder / "one.jsonl", ['{"text": "wake me at six"}'])
    commands = [
        [ALLENNLP, "predict", folder / "fast/run/model.tar.gz", line],
        [sys.executable, "-c", "import torch"],
    ]
    runs = [[run(folder, *command)[0] for command in commands] for _ in range(2 * rounds)]
    report("first prediction of `fast`, over `import torch`", *zip(*runs, strict=True))


def in_turn(calls, rounds, scale):
    times = [[] for _ in calls]
    for _ in range(rounds + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            if DEVICE >= 0:
                torch.cuda.synchronize()
            own.append(scale * (time.perf_counter() - start))
    return [own[1:] for own in times]


def time_crf(folder, rounds):
    device = "cuda" if DEVICE >= 0 else "cpu"
    for batch, length, count in ((32, 20, 120), (256, 12, 28)):
        names = ["O", *(f"{'BI'[n % 2]}-{n // 2}" for n in range(count - 1))]
        ours, theirs = Crf(names).to(device), CRF(count, batch_first=True).to(device)
        emissions = torch.randn(batch, length, count, device=device, requires_grad=True)
        lengths = torch.randint(3 * length // 4, length + 1, (batch, 1))
        mask = (torch.arange(length) < lengths).to(device)
        tags = ours(emissions, mask).argmax()
        for what, calls in crf_calls(ours, theirs, emissions, mask, tags).items():
            times = in_turn(calls, 30 * rounds, 1000)
            # Single calls are too brief to compare one by one.
            medians = ([median(own[n::rounds]) for n in range(rounds)] for own in times)
            report(f"CRF {what}, {batch} x {length} x {count}", *medians, "ms")


def crf_calls(ours, theirs, emissions, mask, tags):
    return {
        "loss and backward": [
            lambda: theirs(emissions, tags, mask).backward(),
            lambda: ours(emissions, mask).log_prob(tags).sum().backward(),
        ],
        "decoding": [
            torch.no_grad()(lambda: theirs.decode(emissions, mask)),
            torch.no_grad()(lambda: ours(emissions, mask).argmax().tolist()),
        ],
    }


PARTS = {
    "crf": time_crf,
    "train": time_training,
    "predict": time_prediction,
    "transformer": time_transformer,
    "busy": time_contention,
    "start": time_start,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the models here, for later calls")
    args = parser.parse_args()
    os.chdir(ROOT)
    print(f"{'':46}{'peer':>9}{'xslot':>9}    ratio (range)")
    with tempfile.TemporaryDirectory() as scratch:
        kept = (args.folder or Path(scratch)).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        for part in args.parts or PARTS:
            PARTS[part](kept, args.rounds)
