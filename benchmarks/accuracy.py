"""Measures the recipes, from the configs that `init` writes, on the data under data/.

    python benchmarks/accuracy.py runs/accuracy es-zero/fast th-all/accurate --seeds 1 2 3

Finished runs are kept, so the table grows over several calls. With no job it is only printed.
A job `es-zero/distilled` is `fast`, taught by seed 1 of `es-zero/accurate`.
The recipe `default` is what `init` writes with no `--recipe`.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, stdev

from filelock import FileLock

from xslot.formats.reading import read_files
from xslot.formats.sheets import write_sheet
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


def massive(split, code):
    return f"{code}=data/massive/{LOCALES[code]}.jsonl#{split}"


def massive_english(train, targets=()):
    options = ["--train", train, "--dev", massive("dev", "en")]
    return options + [each for code in targets for each in ("--target", code)]


def human_translations(folder, codes, english):
    """Pairs English rows, and those of dev, with MASSIVE's own translations, less their marks."""

    def records(path):
        return {row["id"]: row for row in map(json.loads, Path(path).read_bytes().splitlines())}

    sources = {n: row for n, row in records(english).items() if row["partition"] == "train"}
    sources |= {
        n: e for n, e in records("data/massive/en-US.jsonl").items() if e["partition"] == "dev"
    }
    options = []
    for code in codes:
        own = records(f"data/massive/{LOCALES[code]}.jsonl")
        rows = [{"source": row["utt"], "translation": own[n]["utt"]} for n, row in sources.items()]
        write_sheet(folder / f"{code}.jsonl", rows)
        options += ["--translations", f"{code}={folder / f'{code}.jsonl'}"]
    return options


def machine_translations(folder, english):
    table, model = folder / "de.csv", ["--model", "google-t5/t5-small"]
    allennlp("xslot", "translate", english, "--target", "de", "--output", table, *model)
    return ["--translations", f"de={table}"]


def massive_labelled():
    splits = [(split, code) for code in LOCALES for split in ("train", "dev")]
    return [each for split, code in splits for each in (f"--{split}", massive(split, code))]


def clinc(name):
    return ["--train", f"en=data/clinc150/{name}.jsonl", "--dev", "en=data/clinc150/dev.jsonl"]


LOCALES = {
    each[:2]: each for each in ("en-US", "de-DE", "fr-FR", "tr-TR", "ar-SA", "ja-JP", "th-TH")
}
SIX = list(LOCALES)[1:]
ELEVEN = [*SIX, "es", "ru", "zh", "hi", "ko"]
MASSIVE, TEN_SHOT = (
    [massive("test", code) for code in LOCALES],
    "en=data/massive/10-shot/en-US.jsonl",
)
CLINC = ["en=data/clinc150/test.jsonl", "--off-topic", "en=data/clinc150/oos-test.jsonl"]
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
    "klue": (
        "ko=data/klue/test.jsonl",
        lambda at: ["--train", "ko=data/klue/train.jsonl", "--dev", "ko=data/klue/dev.jsonl"],
    ),
    "massive": (MASSIVE, lambda at: massive_english(massive("train", "en"), ELEVEN)),
    "massive-10": (
        [massive("test", code) for code in ("en", "de", "fr", "th")],
        lambda at: massive_english(TEN_SHOT, ["de", "fr", "th"]),
    ),
    "massive-translated": (
        MASSIVE,
        lambda at: (
            massive_english(massive("train", "en"))
            + human_translations(at, SIX, "data/massive/en-US.jsonl")
        ),
    ),
    "massive-10-translated": (
        [massive("test", code) for code in ("en", "de", "fr", "th")],
        lambda at: (
            massive_english(TEN_SHOT)
            + human_translations(at, ["de", "fr", "th"], TEN_SHOT.removeprefix("en="))
        ),
    ),
    "massive-de": (MASSIVE[:2], lambda at: massive_english(massive("train", "en"), ["de"])),
    "massive-de-machine": (
        MASSIVE[:2],
        lambda at: (
            massive_english(massive("train", "en"))
            + machine_translations(at, massive("train", "en"))
        ),
    ),
    "massive-10-machine": (
        MASSIVE[:2],
        lambda at: massive_english(TEN_SHOT) + machine_translations(at, TEN_SHOT),
    ),
    "massive-all": (MASSIVE, lambda at: massive_labelled()),
    "massive-10-en": (MASSIVE[0], lambda at: massive_english(TEN_SHOT)),
    "clinc-10": (CLINC, lambda at: clinc("train-10-shot")),
    "clinc": (CLINC, lambda at: clinc("train")),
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
            chosen = {"distilled": teacher, "default": []}.get(recipe, ["--recipe", recipe])
            allennlp("xslot", "init", project, "--force", *chosen, *options(project))
    run, config = project / str(seed), project / f"{seed}.jsonnet"
    if not (run / "test.json").exists():
        config.write_text(f"(import 'experiment.jsonnet') + {{ seed:: {seed} }}")
        if not (run / "model.tar.gz").exists():
            start = time.perf_counter()
            allennlp("train", config, "-s", run, "--force", "--file-friendly-logging")
            (run / "seconds").write_text(f"{time.perf_counter() - start:.0f}")
        data = [test] if isinstance(test, str) else test
        allennlp(
            "xslot", "report", run / "model.tar.gz", *data, "--output", run / "test.html", "--force"
        )


def figures(report):
    """Gives each language's scores, and the mean of the languages other than English."""
    names = ("slot_f1", "intent_accuracy", "exact_match", "slot_ece", "intent_ece", "rejected")
    rows = {
        row["language"]: {name: row[name] for name in names if row.get(name) is not None}
        for row in report["scores"]
        if row["language"] != "all"
    }
    others = [scores for code, scores in rows.items() if code != "en"]
    if len(others) > 1:
        rows["mean"] = {name: fmean(each[name] for each in others) for name in others[0]}
    if off_topic := report["scope"]["off_topic"]:
        rows["off-topic"] = {name: off_topic[name] for name in ("auroc", "recall")}
    return rows


def print_table(root):
    for project in sorted(root.glob("*/*/")):
        paths = sorted(project.glob("*/test.json"))
        runs = [figures(json.loads(path.read_text())) for path in paths]
        seconds = ", ".join(path.read_text() for path in project.glob("*/seconds"))
        print(f"{project.relative_to(root)}: {len(runs)} seeds, trained in {seconds} s")
        for row, names in runs[0].items() if runs else ():
            cells = []
            for name in names:
                scores = [100 * run[row][name] for run in runs]
                spread = f" ± {stdev(scores):.2f}" if runs[1:] else ""
                cells.append(f"{name} {fmean(scores):.2f}{spread}")
            print(f"  {row:10}{', '.join(cells)}")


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
