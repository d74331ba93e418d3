"""Times the `xslot` commands as whole processes, at a usual size and at ten times that.

    python benchmarks/commands.py ARCHIVE [init] [readers] [translate] [suggest] [export]

The archive is a default model, such as that of `accuracy.py FOLDER massive-10/default`. It needs
MASSIVE under data/.
"""

import argparse
import json
import os
import random
import tempfile
from pathlib import Path

from accuracy import ELEVEN, TEN_SHOT, massive, massive_english
from processes import ROOT, write_lines
from scale import sentences, timed

from xslot.formats.reading import read_files
from xslot.formats.sheets import write_sheet


def traffic(folder, code, count):
    """Writes MASSIVE's rows, each with one more word, so that hardly any two are alike."""
    (file,) = read_files(massive("train", code))
    generator = random.Random(0)
    rows = zip(*(generator.choices(file.utterances, k=count) for _ in range(2)), strict=True)
    lines = (f"{row.text} {generator.choice(other.tokens)}" for row, other in rows)
    return write_lines(folder / f"{code}.txt", lines)


def time_init(folder, archive):
    for name, train in (("594", TEN_SHOT), ("11,514", massive("train", "en"))):
        for targets in (ELEVEN[:1], ELEVEN):
            options = [folder / "project", "--force", *massive_english(train, targets)]
            timed(f"init, {name} rows, {len(targets)} targets", folder, "xslot", "init", *options)


def written_forms(folder, count):
    """Yields the same rows in each format, with the slot first so that its offsets are fixed."""
    texts = list(sentences(count))

    def document(name, content):
        return write_lines(folder / name, [json.dumps(content)])

    def rows(**fields):
        return [{"text": f"Lima {text}", "intent": "weather", **fields} for text in texts]

    marked = [{"text": f"[Lima](city) {text}", "intent": "weather"} for text in texts]
    write_sheet(folder / "rows.xlsx", marked)
    yield "workbook", folder / "rows.xlsx"
    lines = ["## intent:weather", *(f"- {row['text']}" for row in marked)]
    yield "Rasa Markdown", write_lines(folder / "nlu.md", lines)
    examples = rows(entities=[{"start": 0, "end": 4, "entity": "city", "value": "Lima"}])
    yield "Rasa JSON", document("rasa.json", {"rasa_nlu_data": {"common_examples": examples}})
    examples = rows(entities=[{"startPos": 0, "endPos": 3, "entity": "city"}])
    luis = {"luis_schema_version": "7.0.0", "culture": "es-es", "utterances": examples}
    yield "LUIS", document("luis.json", luis)
    lines = ["# weather", *(f"- {{@city=Lima}} {text}" for text in texts)]
    yield "LUIS .lu", write_lines(folder / "app.lu", lines)
    result = [{"type": "labels", "value": {"start": 0, "end": 4, "labels": ["city"]}}]
    tasks = [{"data": {"text": e["text"]}, "annotations": [{"result": result}]} for e in rows()]
    yield "Label Studio", document("tasks.json", tasks)


def time_readers(folder, archive):
    for count in (10_000, 100_000):
        for name, path in written_forms(folder, count):
            timed(f"check, {count:,} rows of {name}", folder, "xslot", "check", f"es={path}")


def time_translate(folder, archive):
    kinds = {
        "an empty workbook": ("xlsx", (10_000, 100_000), []),
        "with t5-small": ("csv", (300, 3000), ["--model", "google-t5/t5-small"]),
    }
    for name, (suffix, counts, options) in kinds.items():
        for count in counts:
            texts = traffic(folder, "en", count).read_text(encoding="utf-8").splitlines()
            write_sheet(data := folder / "en.csv", [{"text": e, "intent": "any"} for e in texts])
            output = ["--target", "de", "--output", folder / f"{count}.{suffix}", *options]
            timed(f"translate {count:,} rows, {name}", folder, "xslot", "translate", data, *output)


def time_suggest(folder, archive):
    for count in (2000, 20_000):
        options = [f"de={traffic(folder, 'de', count)}", "--output", folder / "de.csv", "--force"]
        timed(f"suggest, from {count:,} lines", folder, "xslot", "suggest", archive, *options)


def time_export(folder, archive):
    for count in (2000, 20_000):
        options = [folder / "export", "--data", f"de={traffic(folder, 'de', count)}", "--force"]
        timed(f"export, given {count:,} lines", folder, "xslot", "export", archive, *options)


PARTS = {
    "init": time_init,
    "readers": time_readers,
    "translate": time_translate,
    "suggest": time_suggest,
    "export": time_export,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("archive", type=lambda path: Path(path).resolve())
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    args = parser.parse_args()
    os.chdir(ROOT)
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts or PARTS:
            PARTS[part](Path(scratch), args.archive)
