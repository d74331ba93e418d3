from random import Random

import numpy as np
import pytest
from seqeval.metrics import classification_report

from tests import helpers
from xslot_plugin.metrics.scores import scores_of
from xslot_plugin.reports.analysis import analyse, calibration, compare
from xslot_plugin.reports.significance import paired_bootstrap, t_test


def outcome(gold, found, intents="aa", confidence=0.5):
    return helpers.outcome(gold.split(), found.split(), intents, confidence)


def random_run(noise, seed):
    golds, random, tags = Random(0), Random(seed), ["O", "O", "B-x", "I-x", "B-y"]
    rows = [golds.choices(tags, k=4) for _ in range(80)]
    return [
        outcome(
            " ".join(row),
            " ".join(random.choice(tags) if random.random() < noise else tag for tag in row),
        )
        for row in rows
    ]


@pytest.mark.parametrize(
    ("gold", "found", "errors"),
    [
        ("B-x I-x O", "B-x I-x O", []),
        ("B-x I-x O", "O O B-y", [("missed", "x"), ("spurious", "y")]),
        ("B-x I-x O", "B-x B-y O", [("boundary", "x")]),
        ("B-x B-y O", "B-y I-y O", [("label", "x"), ("boundary", "y")]),
    ],
)
def test_kinds_of_span_error(gold, found, errors):
    assert list(outcome(gold, found).span_errors()) == errors


def test_slot_scores_are_seqevals():
    run = random_run(0.3, 1)
    tags = (
        [list(each.gold.tags) for each in run],
        [list(each.gold.with_slots(each.found).tags) for each in run],
    )
    expected = classification_report(*tags, output_dict=True)
    found = {row["name"]: (row["f1"], row["gold"]) for row in analyse(run, None)["slots"]}
    assert found == {
        name: pytest.approx((expected[name]["f1-score"], expected[name]["support"]))
        for name in "xy"
    }


def test_errors_come_most_confident_first_and_are_compared():
    ours = [
        outcome("B-x", "O"),
        outcome("O", "O", "ab", 0.6),
        outcome("O", "B-x", "aa", 0.9),
        outcome("O", "O"),
    ]
    report = analyse(ours, trained={0, 1, 2, 3})
    assert [(row["kinds"], row["confidence"]) for row in report["errors"]] == [
        (["spurious"], 0.9),
        (["intent"], 0.6),
        (["missed"], None),
    ]
    assert report["unseen_scores"] == [{"language": "all", "rows": 0, "rejected": None}]
    changes = compare(ours, [outcome("B-x", "B-x"), *ours[1:3], outcome("O", "B-y")], set())
    assert [[row["kinds"] for row in changes[key]] for key in ("fixed", "broken")] == [
        [["spurious"]],
        [["missed"]],
    ]


def test_calibration_error():
    assert calibration([(0.95, True), (0.95, False), (0.2, False), (1.0, True)])[
        "error"
    ] == pytest.approx(1.1 / 4)


def test_the_bootstrap_against_resampling_row_by_row():
    ours, theirs = [random_run(0.2, 1), random_run(0.2, 2)], [random_run(0.26, 3)]

    def gain(rows):
        first, second, third = (
            scores_of(run[row] for row in rows)["slot_f1"] for run in ours + theirs
        )
        return (first + second) / 2 - third

    gains = np.array(
        [gain(rows) for rows in np.random.default_rng(1).integers(80, size=(1500, 80))]
    )
    found = paired_bootstrap(ours, theirs, "slot_f1")
    assert found.gain == pytest.approx(gain(range(80)))
    assert [found.low, found.high] == pytest.approx(np.quantile(gains, [0.025, 0.975]), abs=0.01)
    assert found.p == pytest.approx(2 * min((gains < 0).mean(), (gains > 0).mean()), abs=0.05)
    assert paired_bootstrap(theirs, theirs, "slot_f1") == (0, 0, 0, 1)


def test_the_t_test_needs_seeds_that_vary():
    # With two seeds a side and equal variance, p is 1 - t / sqrt(2 + t^2), and here t^2 is 8.
    assert t_test([1, 3], [5, 7]) == pytest.approx(1 - 0.8**0.5)
    assert t_test([1], [2, 3]) is t_test([1, 1], [2, 2]) is None
