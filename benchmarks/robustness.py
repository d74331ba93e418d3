"""Scores an archive on text as users type it, and measures how well its confidences hold.

    python benchmarks/robustness.py model.tar.gz es=data/schuster/es/test-es.conllu

Slots are compared by their characters, so that differently split text can be scored.
"""

import argparse
import unicodedata

import numpy as np
from allennlp.predictors import Predictor

from xslot.formats.reading import read_files
from xslot_plugin.reports.analysis import calibration

REQUESTS = {
    "given tokens": lambda row: {"text": row.text, "tokens": list(row.tokens)},
    "raw text": lambda row: {"text": row.text},
    "upper case": lambda row: {"text": row.text.upper()},
    "lower case": lambda row: {"text": row.text.lower()},
    "final ?": lambda row: {"text": row.text.rstrip() + "?"},
    "final .": lambda row: {"text": row.text.rstrip() + "."},
    "final !": lambda row: {"text": row.text.rstrip() + "!"},
    "NFKC": lambda row: {"text": unicodedata.normalize("NFKC", row.text)},
}


def slot_key(label, text, start, end):
    """Positions are counted in a form that none of the changes above can shift."""
    before, through = (unicodedata.normalize("NFKD", text[:at]).casefold() for at in (start, end))
    return label, len(before), len(through)


def gold_slots(row):
    return {slot_key(slot.label, row.text, slot.start, slot.end) for slot in row.slots}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("archive")
    parser.add_argument("data")
    args = parser.parse_args()
    predictor = Predictor.from_path(args.archive)
    rows = [row for file in read_files(args.data) for row in file.utterances]
    golds = [gold_slots(row) for row in rows]
    print(f"{'':14}slot F1  intents  slot ECE  intent ECE")
    for name, request in REQUESTS.items():
        requests = [request(row) | {"language": row.language} for row in rows]
        slots, intents = [], []
        results = predictor.predict_batch_json(requests)
        for row, gold, result in zip(rows, golds, results, strict=True):
            intent = result["intent"] or {"confidence": 1.0, "label": None}
            intents.append((intent["confidence"], intent["label"] == row.intent))
            for slot in result["slots"]:
                key = slot_key(slot["label"], result["text"], slot["start"], slot["end"])
                slots.append((slot["confidence"], key in gold))
        f1 = 2 * sum(right for _, right in slots) / (len(slots) + sum(map(len, golds)))
        accuracy = np.mean([right for _, right in intents])
        slot_error, intent_error = (
            calibration(each)["error"] if each else np.nan for each in (slots, intents)
        )
        errors = f"{slot_error:10.3f}{intent_error:12.3f}"
        print(f"{name:14}{100 * f1:7.2f}{100 * accuracy:9.2f}{errors}")


if __name__ == "__main__":
    main()
