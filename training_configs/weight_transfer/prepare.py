"""Writes the splits of a transfer experiment into data/transfer/NAME/.

    python training_configs/weight_transfer/prepare.py schuster_es | xsid_de | multiatis_de

The samples are seeded, so every run writes the same files.
"""

import argparse
import random
from pathlib import Path

from xslot.files.text import read_lines
from xslot.formats import json_lines
from xslot.formats.reading import read_file
from xslot.text.wording import wording

TRAIN_SIZE, DEV_SIZE = 463, 144  # Those of the paper's German ATIS.
DATA = Path("data")


def read(path):
    file = read_file(DATA / path)
    for problem in file.describe_bad_rows():
        print("Left out", problem)
    return file


def sample(rows, size):
    return random.Random(0).sample(rows, size)


def schuster_es():
    return {
        "source": read("schuster/en/train-en.conllu").utterances,
        "train": sample(read("schuster/es/train-es.conllu").utterances, TRAIN_SIZE),
        "dev": sample(read("schuster/es/eval-es.conllu").utterances, DEV_SIZE),
        "test": read("schuster/es/test-es.conllu").utterances,
    }


def xsid_de():
    """The German rows are translations of the English validation and test rows."""

    english = [read(f"xsid/en.{split}.conll").utterances for split in ("valid", "test")]
    parallel = {wording(each.text) for split in english for each in split}
    german = sample(read("xsid/de.valid.conll").utterances, 300)
    train_size = len(german) * TRAIN_SIZE // (TRAIN_SIZE + DEV_SIZE)
    source = read("xsid/en.train.conll").utterances
    return {
        "source": [each for each in source if wording(each.text) not in parallel],
        "train": german[:train_size],
        "dev": german[train_size:],
        "test": read("xsid/de.test.conll").utterances,
    }


def multiatis_de():
    """Rows with the same id, in the first column, are translations of each other."""

    def with_ids(path):
        file, lines = read(path), read_lines(DATA / path)
        ids = [lines[number - 1].partition("\t")[0] for number in file.line_numbers]
        return list(zip(ids, file.utterances, strict=True))

    train = sample(with_ids("multiatis/train_DE.tsv"), TRAIN_SIZE)
    parallel = {row for row, _ in train}
    return {
        "source": [each for row, each in with_ids("multiatis/train_EN.tsv") if row not in parallel],
        "train": [each for _, each in train],
        "dev": sample(read("multiatis/dev_DE.tsv").utterances, DEV_SIZE),
        "test": read("multiatis/test_DE.tsv").utterances,
    }


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (schuster_es, xsid_de, multiatis_de)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=experiments)
    name = parser.parse_args().name
    for split, utterances in experiments[name]().items():
        path = DATA / "transfer" / name / f"{split}.jsonl"
        json_lines.write(path, utterances)
        print(f"{path}: {len(utterances):,} utterances")
