"""Counts the test slots that a model could return exactly, given the marks of its training data.

    python benchmarks/slot_edges.py

A slot can be returned if it starts and ends where the model may put a tag boundary.
"""

from pathlib import Path

from xslot.features.word_parts import WordCutter, rules_shown_by
from xslot.formats.reading import read_files


def rows_of(path):
    return [row for file in read_files(path) for row in file.utterances]


def share_returned(rows):
    returned = total = 0
    for row in rows:
        starts, ends = map(set, zip(*row.offsets, strict=True))
        returned += sum(slot.start in starts and slot.end in ends for slot in row.slots)
        total += len(row.slots)
    return 100 * returned / total


if __name__ == "__main__":
    pairs = {"klue": ("data/klue/train.jsonl", "data/klue/test.jsonl")}
    for path in sorted(Path("data/massive").glob("*.jsonl")):
        pairs[f"massive {path.stem}"] = f"{path}#train", f"{path}#test"
    print(f"{'':16}whole words  with cuts  rules")
    for name, paths in pairs.items():
        train, test = map(rows_of, paths)
        rules = {rule for row in train for rule in rules_shown_by(row)}
        parts = WordCutter(rules).cut(test)
        shares = share_returned(test), share_returned(parts.utterances if parts else test)
        print(f"{name:16}{shares[0]:11.2f}{shares[1]:11.2f}{len(rules):7}")
