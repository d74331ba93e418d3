"""Measures the recipes, from the configs that `init` writes, on the data under data/.

    python benchmarks/accuracy.py runs/accuracy es-zero/fast th-all/accurate --seeds 1 2 3

Finished runs are kept, so the table grows over several calls. With no job it is only printed.
A job `es-zero/distilled` is `fast`, taught by seed 1 of `es-zero/accurate`.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean, stdev

from filelock import FileLock

from xslot.formats.reading import read_files
from xslot.text.wording import wording


def schuster(split, code):
    return f"{code}=data/schuster/{code}/{split}-{code}.conllu"


def labelled(*codes):
    options = (("--train", "train"), ("--dev", "eval"))
    return [
        each for code in codes for name, split in options for each in (name, schuster(split, code))
    ]


def dictionary(code):
    return ["--dictionary", f"{code}=data/dictionaries/en-{code}.txt"]


def unlabelled(code, folder):
    """The text of the training set, less every row that dev or test has too."""
    texts = {
        split: [row.text for file in read_files(schuster(split, code)) for row in file.utterances]
        for split in ("train", "eval", "test")
    }
    held = set(map(wording, texts["eval"] + texts["test"]))
    path = folder / f"{code}.txt"
    lines = (f"{text}\n" for text in texts["train"] if wording(text) not in held)
    path.write_text("".join(lines), encoding="utf-8")
    return ["--unlabelled", f"{code}={path}"]


def xsid_english(folder):
    """Its training set calls one intent by two names, of which dev and test use one."""
    text = Path("data/xsid/en.train.conll").read_text(encoding="utf-8")
    path = folder / "en.train.conll"
    path.write_text(text.replace("GetWeather", "weather/find"), encoding="utf-8")
    return ["--train", path, "--dev", "data/xsid/en.valid.conll"]


def spanish_sample():
    return ["--train", "es=data/schuster/es/train-es.3per.tsv"]


ES, TH = schuster("test", "es"), schuster("test", "th")
DE, ATIS = "data/xsid/de.test.conll", "en=data/atis/test"
# The test set, and the options of `init` given a folder for files.
SETTINGS = {
    "es-zero": (ES, lambda at: [*labelled("en"), *dictionary("es"), *unlabelled("es", at)]),
    "th-zero": (TH, lambda at: [*labelled("en"), *dictionary("th"), *unlabelled("th", at)]),
    "de-zero": (DE, lambda at: [*xsid_english(at), *dictionary("de")]),
    "es-text": (ES, lambda at: [*labelled("en"), *unlabelled("es", at)]),
    "es-dictionary": (ES, lambda at: [*labelled("en"), *dictionary("es")]),
    "th-dictionary": (TH, lambda at: [*labelled("en"), *dictionary("th")]),
    "es-nothing": (ES, lambda at: [*labelled("en"), "--target", "es"]),
    "es-109": (ES, lambda at: [*labelled("en"), *spanish_sample()]),
    "es-109-all": (
        ES,
        lambda at: [*labelled("en"), *spanish_sample(), *dictionary("es"), *unlabelled("es", at)],
    ),
    "es-all": (ES, lambda at: labelled("en", "es")),
    "th-all": (TH, lambda at: labelled("en", "th")),
    "atis": (ATIS, lambda at: ["--train", "en=data/atis/train", "--dev", "en=data/atis/valid"]),
}


def allennlp(*arguments):
    subprocess.run([sys.executable, "-m", "allennlp", *map(str, arguments)], check=True)


def measure(root, job, seed):
    setting, recipe = job.split("/")
    test, options = SETTINGS[setting]
    project = root / setting / recipe
    project.mkdir(parents=True, exist_ok=True)
    with FileLock(project / "lock"):
        if not (project / "experiment.jsonnet").exists():
            teacher = ["--teacher", root / setting / "accurate/1/model.tar.gz"]
            chosen = teacher if recipe == "distilled" else ["--recipe", recipe]
            allennlp("xslot", "init", project, "--force", *chosen, *options(project))
    run, config = project / str(seed), project / f"{seed}.jsonnet"
    if not (run / "test.json").exists():
        config.write_text(f"(import 'experiment.jsonnet') + {{ seed:: {seed} }}")
        allennlp("train", config, "-s", run, "--force", "--file-friendly-logging")
        allennlp("evaluate", run / "model.tar.gz", test, "--output-file", run / "test.json")


def print_table(root):
    for project in sorted(root.glob("*/*/")):
        runs = [json.loads(path.read_text()) for path in project.glob("*/test.json")]
        cells = []
        for metric in ("slot_f1", "intent_accuracy") if runs else ():
            scores = [100 * run[metric] for run in runs]
            cells.append(f"{fmean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if runs[1:] else ""))
        print(f"{project.relative_to(root)!s:26}{' / '.join(cells):32}{len(runs)} seeds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("jobs", nargs="*", metavar="SETTING/RECIPE", help=", ".join(SETTINGS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    args = parser.parse_args()
    for job in args.jobs:
        for seed in args.seeds:
            measure(args.folder, job, seed)
    print_table(args.folder)
