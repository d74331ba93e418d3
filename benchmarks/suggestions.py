"""Measures `allennlp xslot suggest` on MASSIVE, after `accuracy.py FOLDER massive/default`.

    python benchmarks/suggestions.py FOLDER suggested random swapped --seeds 1 2 3

`suggested` and `random` add 200 rows with their gold labels to each of three languages, and train
again. With `--english massive-10`, they start from the 10-shot rows and that setting's model.
`swapped` gives 5% of the English rows another intent, and counts those listed first.
"""

import argparse
import csv
import json
import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import accuracy
from accuracy import allennlp, massive
from processes import write_lines

from xslot.formats import json_lines
from xslot.formats.reading import read_files

ROWS, SWAPPED = 200, 0.05
LANGUAGES = {"massive": ("de", "tr", "ja"), "massive-10": ("de", "fr", "th")}
ENGLISH = {"massive": massive("train", "en"), "massive-10": accuracy.TEN_SHOT}


def training_rows(code):
    return [row for file in read_files(massive("train", code)) for row in file.utterances]


def suggest(archive, data, count, output):
    allennlp("xslot", "suggest", archive, data, "--count", count, "--output", output, "--force")
    with output.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def labelled_options(folder, english, archive, method, seed):
    options = accuracy.massive_english(ENGLISH[english], LANGUAGES[english])
    for code in LANGUAGES[english]:
        pool = training_rows(code)
        chosen = random.Random(seed).sample(pool, ROWS)
        if method == "suggested":
            text = write_lines(folder / f"{code}.txt", (row.text for row in pool))
            suggest(archive, f"{code}={text}", ROWS, folder / f"{code}.csv")
            gold = {row.text.strip(): row for row in pool}
            (table,) = read_files(folder / f"{code}.csv")
            chosen = [gold[row.text] for row in table.utterances]
        json_lines.write(folder / f"{code}.jsonl", chosen)
        options += ["--train", folder / f"{code}.jsonl"]
    return options


def print_gain(before, after, codes):
    """Compares two runs' exact match on test, in the mean of the languages that got labels."""
    means = []
    for run in (before, after):
        scores = accuracy.figures(json.loads((run / "test.json").read_text()))
        means.append(100 * fmean(scores[code]["exact_match"] for code in codes))
    print(f"{after}: exact match {means[1]:.2f}, a gain of {means[1] - means[0]:.2f}.")


def find_swapped(folder, archive, seed):
    generator, rows = random.Random(seed), training_rows("en")
    intents = sorted({row.intent for row in rows})
    swapped = set(generator.sample(range(len(rows)), round(SWAPPED * len(rows))))
    for place in sorted(swapped):
        others = [each for each in intents if each != rows[place].intent]
        rows[place] = replace(rows[place], intent=generator.choice(others))
    json_lines.write(data := folder / f"swapped-{seed}.jsonl", rows)
    listed = suggest(archive, data, len(swapped), folder / f"swapped-{seed}.csv")
    found = swapped & {int(row["place"].rpartition(":")[2]) - 1 for row in listed}
    print(f"Seed {seed}: {len(found) / len(swapped):.1%} of the swapped rows are listed first.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="+", choices=["suggested", "random", "swapped"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--english", choices=ENGLISH, default="massive")
    args = parser.parse_args()
    tests = [massive("test", code) for code in LANGUAGES[args.english]]
    for part in args.parts:
        for seed in args.seeds:
            model = args.folder / f"{args.english}/default/{seed}/model.tar.gz"
            if part == "swapped":
                find_swapped(args.folder, model, seed)
                continue
            setting = f"{args.english}-{part}-{seed}"
            accuracy.SETTINGS[setting] = (
                tests,
                partial(
                    labelled_options, english=args.english, archive=model, method=part, seed=seed
                ),
            )
            accuracy.measure(args.folder, f"{setting}/default", seed)
            run = args.folder / f"{setting}/default/{seed}"
            print_gain(model.parent, run, LANGUAGES[args.english])
    accuracy.print_table(args.folder)
