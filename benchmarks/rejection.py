"""Counts how much in-scope text an archive rejects, when it is written less tidily.

python benchmarks/rejection.py model.tar.gz en=data/clinc150/dev.jsonl
"""

import argparse
from random import Random
from statistics import fmean

from allennlp.predictors import Predictor

from xslot.formats.reading import read_files
from xslot_plugin.data.augmenters.typing_habits import Typos

ROWS = 600
COMMON = frozenset(
    [
        "a",
        "an",
        "the",
        "i",
        "me",
        "my",
        "you",
        "to",
        "of",
        "for",
        "is",
        "are",
        "do",
        "can",
        "could",
        "would",
        "please",
        "what",
        "how",
    ]
)
RANDOM = Random(0)
CHANGES = {
    "as it is": lambda row: row.text,
    "typos in a fifth of the long words": lambda row: Typos()(row, RANDOM).text,
    "longer": lambda row: f"hi there, sorry to bother you, but {row.text}, thanks a lot",
    "shorter": lambda row: " ".join(w for w in row.tokens if w.lower() not in COMMON) or row.text,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("archive")
    parser.add_argument("data", help="English rows with intents")
    args = parser.parse_args()
    predictor = Predictor.from_path(args.archive)
    rows = [row for file in read_files(args.data) for row in file.utterances]
    rows = RANDOM.sample(rows, min(len(rows), ROWS))
    for name, change in CHANGES.items():
        requests = [{"text": change(row), "language": row.language} for row in rows]
        results = list(zip(rows, predictor.predict_batch_json(requests), strict=True))
        right = fmean(result["intent"]["label"] == row.intent for row, result in results)
        print(
            f"{name:36}rejected {fmean(e['rejected'] for _, e in results):.1%}, intents {right:.1%}"
        )
