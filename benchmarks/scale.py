"""Times our parts through the `allennlp` program, at a usual size and at ten times that.

    python benchmarks/scale.py [PART ...] [--archive model.tar.gz]

All input is generated; `million` starts from the data under data/. Each figure is for the whole
process, with its peak memory.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from processes import ALLENNLP, ROOT, run, write_lines

from xslot.formats.reading import read_files
from xslot_plugin.data.pretrained import DEFAULT_ENCODER

WORDS = ["alarma", "mañana", "pon", "una", "para", "las", "el", "tiempo", "en", "hoy", "7", "?"]


def timed(name, folder, *arguments):
    seconds, memory = run(folder, ALLENNLP, *arguments)
    print(f"{name:58}{seconds:7.1f} s{memory:7.0f} MB", flush=True)


def sentences(count):
    """One word in each is new, which keeps caches from hiding any cost."""
    generator = random.Random(0)
    for number in range(count):
        yield " ".join([*generator.choices(WORDS, k=generator.randint(3, 9)), f"w{number}"])


def labelled_rows(folder, count):
    rows = (
        f"{text} [Lima](city),weather,{('en', 'es')[n % 2]}"
        for n, text in enumerate(sentences(count))
    )
    return write_lines(folder / "data.csv", ["text,intent,language", *rows])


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
        timed(f"check, {count:,} rows", folder, "xslot", "check", labelled_rows(folder, count))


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


def time_models(folder):
    """Each model trains for an epoch and is archived, then scores the same rows."""

    def library(name):
        return f"(import {json.dumps(str(ROOT / f'xslot_plugin/jsonnet/{name}.libsonnet'))})"

    paper = library("weight_transfer")
    models = {"adversarial model": f"{library('adversarial')}.full"}
    for name in ("highway", "gru", "multi_head", "bi_block"):
        models[name] = f"{paper}.joint {{ model+: {{ encoder: {paper}.encoders.{name} }} }}"
    models["transformer"] = f"{library('recipes')}.accurate"
    files = {code: str(ROOT / f"fixtures/vectors.{code}.vec") for code in ("en", "es")}
    for name, model in models.items():
        for count in (300, 3000) if name == "transformer" else (1000, 10_000):
            data = labelled_rows(folder, count)
            change = f"""{{
                train_data_path: {json.dumps(str(data))}, vectors:: {json.dumps({"files": files})},
                encoder_name:: {json.dumps(DEFAULT_ENCODER)},
                data_loader+: {{ batch_size: 32 }}, trainer+: {{ num_epochs: 1 }} }}"""
            config = write_lines(folder / "config.jsonnet", [f"{model} + {change}"])
            timed(
                f"{name}, train {count:,} rows", folder, "train", config, "-s", folder / "run", "-f"
            )
            timed("  evaluate on them", folder, "evaluate", folder / "run/model.tar.gz", data)


def time_million(folder):
    """An epoch of `fast` on Schuster's English, with one word in each row changed."""
    (file,) = read_files(str(ROOT / "data/schuster/en/train-en.conllu"))
    generator = random.Random(0)

    def varied(row):
        tokens = list(row.tokens)
        tokens[generator.randrange(len(tokens))] = f"w{generator.randrange(100_000)}"
        return json.dumps({"tokens": tokens, "tags": row.tags, "intent": row.intent})

    rows = map(varied, generator.choices(file.utterances, k=1_000_000))
    data, project = write_lines(folder / "data.jsonl", rows), folder / "project"
    timed(
        "init, 1,000,000 rows",
        folder,
        "xslot",
        "init",
        project,
        "--recipe",
        "fast",
        "--train",
        f"en={data}",
    )
    options = ["-s", project / "run", "-o", '{"trainer.num_epochs": 1}']
    timed("  train on them for an epoch", folder, "train", project / "experiment.jsonnet", *options)


PARTS = {
    "reading": time_reading,
    "vectors": time_vectors,
    "gazetteers": time_gazetteers,
    "models": time_models,
    "million": time_million,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--archive", type=Path, help="time prediction with this one too")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.archive:
            time_prediction(Path(scratch), args.archive.resolve())
        for part in args.parts or PARTS:
            PARTS[part](Path(scratch))
