"""How much a model keeps when it goes on from its archive with rows of a new domain alone.

    python benchmarks/continuing.py runs/continuing [--recipe accurate] [--split eval]

It trains on Schuster's Spanish without weather, and then continues on weather.
"""

import argparse
import json
from pathlib import Path

from processes import ALLENNLP, run

from xslot.formats import json_lines
from xslot.formats.reading import read_files


def write_domains(folder, split):
    (file,) = read_files(f"es=data/schuster/es/{split}-es.conllu")
    for name, is_new in (("old", False), ("new", True)):
        rows = [row for row in file.utterances if row.intent.startswith("weather") == is_new]
        json_lines.write(folder / f"{split}-{name}.jsonl", rows)


def train(folder, name, config):
    (folder / f"{name}.json").write_text(json.dumps(config))
    run(folder, ALLENNLP, "train", folder / f"{name}.json", "-s", folder / name, "--force")


def report(folder, name, split):
    cells = []
    for domain in ("old", "new"):
        data, output = folder / f"{split}-{domain}.jsonl", folder / "scores.json"
        archive = folder / name / "model.tar.gz"
        run(folder, ALLENNLP, "evaluate", archive, data, "--output-file", output)
        scores = json.loads(output.read_text())
        cells.append(
            f"{domain} {100 * scores['slot_f1']:.1f} / {100 * scores['intent_accuracy']:.1f}"
        )
    print(f"{name:10}{'    '.join(cells)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--recipe", default="fast")
    parser.add_argument("--split", default="test", choices=("eval", "test"))
    args = parser.parse_args()
    folder = args.folder.resolve()
    for split in ("train", args.split):
        write_domains(folder, split)
    old, new, first = folder / "train-old.jsonl", folder / "train-new.jsonl", folder / "first"
    if not (first / "model.tar.gz").exists():
        options = ["--recipe", args.recipe, "--train", old, "--force"]
        run(folder, ALLENNLP, "xslot", "init", folder / "project", *options)
        run(folder, ALLENNLP, "train", folder / "project/experiment.jsonnet", "-s", first, "-f")
    report(folder, "first", args.split)
    for name, data in (("new", str(new)), ("both", [str(old), str(new)])):
        train(folder, name, {"continue_from": str(first / "model.tar.gz"), "train_data_path": data})
        report(folder, name, args.split)
