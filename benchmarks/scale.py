"""Times our parts through the `allennlp` program, at a usual size and at ten times that.

    python benchmarks/scale.py model.tar.gz

All input is generated. Each figure is for the whole process, with its peak memory.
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

ROOT = Path(__file__).resolve().parent.parent
WORDS = ["alarma", "mañana", "pon", "una", "para", "las", "el", "tiempo", "en", "hoy", "7", "?"]


def timed(name, folder, *arguments):
    command = [str(Path(sys.executable).with_name("allennlp")), *map(str, arguments)]
    environment = os.environ | {"ALLENNLP_CACHE_ROOT": str(folder / "cache")}
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text()[-2000:])
    seconds = time.perf_counter() - start
    print(f"{name:58}{seconds:7.1f} s{usage.ru_maxrss / 1024:7.0f} MB", flush=True)


def write_lines(path, lines):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def sentences(count):
    """One word in each is new, which keeps caches from hiding any cost."""
    generator = random.Random(0)
    for number in range(count):
        yield " ".join([*generator.choices(WORDS, k=generator.randint(3, 9)), f"w{number}"])


def train_demo(name, folder, change):
    demo = json.dumps(str(ROOT / "training_configs/demo.jsonnet"))
    config = f"(import {demo}) + {{ trainer+: {{ num_epochs: 1 }} }} + {change}"
    path = write_lines(folder / "config.jsonnet", [config])
    timed(name, folder, "train", path, "-s", folder / "run", "--force")


def predict(name, folder, archive, lines):
    path = write_lines(folder / "in.jsonl", lines)
    timed(name, folder, "predict", archive, path, "--silent", "--output-file", folder / "out")


def time_prediction(folder, archive):
    for count in (1, 100_000, 1_000_000):
        lines = (json.dumps({"text": text, "language": "es"}) for text in sentences(count))
        predict(f"predict, {count:,} lines", folder, archive, lines)
    lines = [json.dumps({"text": text}) for text in [*sentences(255), "?" * 10_000, "a" * 10_000]]
    predict("predict, 255 lines beside two of 10,000 characters", folder, archive, lines)


def time_reading(folder):
    for count in (30_000, 300_000):
        rows = (f"{text} [Lima](city),weather" for text in sentences(count))
        path = write_lines(folder / "data.csv", ["text,intent", *rows])
        timed(f"check, {count:,} rows", folder, "xslot", "check", path)


def time_vectors(folder):
    generator = random.Random(0)
    numbers = [f"{generator.gauss(0, 0.06):.6f}" for _ in range(100_000)]
    for count in (20_000, 200_000):
        files = {}
        for code in ("en", "es"):
            rows = (" ".join(generator.choices(numbers, k=300)) for _ in range(count))
            lines = (f"{code}{number} {row}" for number, row in enumerate(rows))
            files[code] = str(write_lines(folder / f"{code}.vec", lines))
        for attempt in ("first read", "again"):
            name = f"train the demo, two files of {count:,} vectors, {attempt}"
            train_demo(name, folder, f"{{ vectors:: {json.dumps({'files': files})} }}")
        predict(
            "  predict one line with it", folder, folder / "run/model.tar.gz", ['{"text": "a"}']
        )


def time_gazetteers(folder):
    for count in (100_000, 1_000_000):
        lists = json.dumps({"names": str(write_lines(folder / "names", sentences(count)))})
        change = f"""{{ inputs+: {{ names: $.gazetteer({{ lists: {lists} }}) }},
                       model+: {{ text_field_embedder+: {{ shared+: ['names'] }} }} }}"""
        train_demo(f"train the demo, {count:,} gazetteer names", folder, change)
        lines = (json.dumps({"text": text}) for text in sentences(20_000))
        predict("  predict 20,000 lines with it", folder, folder / "run/model.tar.gz", lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("archive", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        time_prediction(Path(scratch), parser.parse_args().archive.resolve())
        for benchmark in (time_reading, time_vectors, time_gazetteers):
            benchmark(Path(scratch))
