"""Kills runs at random moments, and checks that each recovers to the unbroken run's model.

python benchmarks/kills.py [--kills 10] [--config training_configs/demo.jsonnet]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from allennlp.models import load_archive
from processes import ALLENNLP, ROOT, run

import xslot_plugin  # noqa: F401

# So that many kills fall inside a write.
OFTEN = json.dumps({"trainer.checkpointer.save_every_num_batches": 2})


def outcome(folder):
    metrics = json.loads((folder / "metrics.json").read_text())
    weights = load_archive(folder / "model.tar.gz").model.state_dict()
    return {key: value for key, value in metrics.items() if "validation" in key}, weights


def is_same(one, other):
    return one[0] == other[0] and all(torch.equal(one[1][key], other[1][key]) for key in one[1])


def kill_after(seconds, command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=ROOT, **quiet) as process:
        time.sleep(seconds)
        was_running = process.poll() is None
        process.kill()
    return was_running


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--config", type=Path, default=ROOT / "training_configs/demo.jsonnet")
    parser.add_argument("--kills", type=int, default=10)
    args = parser.parse_args()
    command = [ALLENNLP, "train", args.config.resolve(), "-o", OFTEN, "-s"]
    results = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        whole, _ = run(scratch, *command, scratch / "unbroken")
        wanted = outcome(scratch / "unbroken")
        while len(results) < args.kills:
            folder, moment = Path(tempfile.mkdtemp(dir=scratch)), random.uniform(0, whole)
            if kill_after(moment, [*command, folder]):
                run(scratch, *command, folder, "--recover")
                results.append(is_same(wanted, outcome(folder)))
                verdict = "the same" if results[-1] else "DIFFERENT"
                print(f"killed at {moment:5.1f} of {whole:.1f} s: {verdict}", flush=True)
    sys.exit(not all(results))
