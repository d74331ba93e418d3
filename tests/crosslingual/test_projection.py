import csv
from collections import Counter
from itertools import product

import numpy as np
import pytest

from tests.helpers import FIXTURES, allennlp, allennlp_here, json_lines, metrics_of, read, written
from xslot.errors import UserError
from xslot.formats.row_policy import RowPolicy
from xslot.formats.sheets import write_sheet
from xslot.formats.translations import Translation, as_source, read_translations
from xslot.inference.chain import FORBIDDEN, Transitions
from xslot.text.utterance import Utterance
from xslot.text.wording import wording
from xslot_plugin.crosslingual.constrained import best_with_counts
from xslot_plugin.crosslingual.projection import Emissions, Projector

TAGS = ["O", "B-dish", "I-dish", "B-city", "I-city"]
SOURCE = Utterance.from_tokens(
    ["order", "soup", "in", "Lima"], ["O", "B-dish", "O", "B-city"], intent="order", language="en"
)


def bio_steps(generator=None):
    steps = np.zeros((5, 5)) if generator is None else generator.normal(size=(5, 5))
    steps[[0, 3, 4], 2] = steps[[0, 1, 2], 4] = FORBIDDEN
    return steps


@pytest.mark.parametrize("counts", [(1, 1), (2, 1), (3, 2), (4, 2)])
def test_the_best_path_and_its_probability_are_those_of_brute_force(counts):
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(3, 5, 5))
    scores[:, 0, [2, 4]] = FORBIDDEN
    steps = np.stack([bio_steps(generator) for _ in scores])
    for row, (path, chance) in enumerate(
        zip(*best_with_counts(scores, steps, counts), strict=True)
    ):
        totals = {
            tags: scores[row, range(5), tags].sum() + steps[row, tags[:-1], tags[1:]].sum()
            for tags in product(range(5), repeat=5)
            if (tags.count(1), tags.count(3)) == counts
        }
        if not totals:
            assert chance == 0
            continue
        assert tuple(path) == max(totals, key=totals.get)
        assert chance == pytest.approx(
            np.exp(max(totals.values())) / np.exp([*totals.values()]).sum()
        )


def test_alignment_and_copies_place_slots_where_the_model_knows_nothing():
    dishes = {"soup": "sopa", "rice": "arroz", "cake": "tarta", "fish": "pescado"}
    pairs = [
        Translation(
            Utterance.from_tokens(["order", dish, "in", city], SOURCE.tags),
            Utterance.from_tokens(["en", city, dishes[dish], "pide"]),
        )
        for dish in dishes
        for city in ("Lima", "Oslo", "Quito", "Paris")
    ]
    chain = Transitions(bio_steps(), np.array([0, 0, FORBIDDEN, 0, FORBIDDEN]), np.zeros(5))
    blank = {
        n: Emissions(own, np.zeros((4, 5)), chain, np.zeros((4, 4)))
        for n, (_, own) in enumerate(pairs)
    }
    found = Projector(pairs, TAGS, 1.0)(blank)
    assert {row.tags for row, _ in found.values()} == {("O", "B-city", "B-dish", "O")}


def translations(tmp_path, name, content, told=None):
    policy = RowPolicy(False, (), "skip", tell=(told if told is not None else []).append)
    return read_translations(f"es={written(tmp_path, name, content)}", [SOURCE], policy)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "source,translation\norder soup in Lima,pide [sopa](dish) en [Lima](city)\n"),
        (
            "a.csv",
            "My sheet\r\n\r\nTranslation;Source\r\n"
            "pide [sopa] (dish) en [Lima](city);Order [soup](dish) in [Lima](city).\r\n".encode(
                "utf-16"
            ),
        ),
        (
            "a.jsonl",
            '{"Source": "order soup in lima", "translation": "pide [sopa](dish) en [Lima](city)"}',
        ),
    ],
)
def test_a_table_as_people_save_it(name, content, tmp_path):
    ((source, row),) = translations(tmp_path, name, content)
    assert source is SOURCE and (row.intent, row.language) == ("order", "es")
    assert as_source(row) == "pide [sopa](dish) en [Lima](city)"


def test_what_is_left_out_is_counted_and_other_marks_are_set_aside(tmp_path):
    own = ["pide [sopa](dish) en Lima", "", "Order soup in Lima!"]
    rows = ["source,translation", *(f"{SOURCE.text},{each}" for each in own), "other,otro"]
    told = []
    ((_, row),) = translations(tmp_path, "a.csv", "\n".join(rows), told)
    assert (row.text, row.slots) == ("pide sopa en Lima", None)
    for note in ("the source (line 2)", "empty translation (line 3)", "not translated (line 4)"):
        assert note in told[0]
    assert "no labelled row (line 5), such as 'other'" in told[0]


def test_bad_tables_name_the_cause(tmp_path):
    with pytest.raises(UserError, match="columns source and translation"):
        translations(tmp_path, "a.csv", "en,es\na,b")
    with pytest.raises(UserError, match=r"a.csv:2: a slot's brackets"):
        translations(tmp_path, "a.csv", f"source,translation\n{SOURCE.text},pide [sopa](dish en")


def test_one_init_and_one_train_learn_a_language_from_unmarked_translations(tiny_encoder, tmp_path):
    def translated(row):  # Another script, in the opposite order
        return " ".join(word.lower().translate(greek) for word in reversed(row.tokens))

    greek = {ord("a") + n: ord("α") + n for n in range(26)}
    train, dev = (read(FIXTURES / f"{split}-en.conllu") for split in ("train", "dev"))
    table = [{"source": row.text, "translation": translated(row)} for row in train + dev]
    write_sheet(tmp_path / "el.xlsx", table)
    data = "--train", FIXTURES / "train-en.conllu", "--dev", FIXTURES / "dev-en.conllu"
    options = "--recipe", "adversarial", "--encoder", tiny_encoder, "--translations", "el=el.xlsx"
    allennlp_here("xslot", "init", "m", *data, *options, cwd=tmp_path)
    kept = json_lines((tmp_path / "m/data/translations-train-el.jsonl").read_text(encoding="utf-8"))
    held = {wording(translated(row)) for row in dev}
    assert kept and held.isdisjoint(wording(each["translation"]) for each in kept)
    config = tmp_path / "m/experiment.jsonnet"
    config.write_text(
        config.read_text()
        + "+ { hidden_size:: 32, trainer+: { num_epochs: 10, optimizer+: { lr: 0.01 } } }"
    )
    done = allennlp("train", config, "-s", "run", cwd=tmp_path)
    assert "Estimates from translated dev rows" in done.stdout and "xslot suggest" in done.stdout
    assert metrics_of(tmp_path / "run")["estimated_intent_accuracy_el"] > 0.9
    gold = {translated(row): row for row in train}

    def values(row, change=str):
        return Counter(
            (s.label, *sorted(change(row.text[s.start : s.end]).split())) for s in row.slots
        )

    projected = read(tmp_path / "run/projected.csv")
    right = [
        values(row) == values(gold[row.text], lambda e: e.lower().translate(greek))
        for row in projected
    ]
    assert len(right) == len(kept) and np.mean(right) > 0.85
    with (tmp_path / "run/projected.csv").open(encoding="utf-8-sig") as file:
        confidences = [float(row["confidence"]) for row in csv.DictReader(file)]
    assert confidences == sorted(confidences)
