import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval

from tests.helpers import DATA, needs_data, outcome
from xslot.inference.prediction import Guess, Prediction
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import Scores

TAGS = st.sampled_from(["O", "B-a", "I-a", "B-b", "I-b"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=6), min_size=1, max_size=5))
def test_scores_are_seqevals(rows):
    wanted, found = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    scores = Scores()
    for tags, guess in zip(wanted, found, strict=True):
        scores.add(outcome(tags, guess), None)
    for name in ("f1", "precision", "recall"):
        expected = getattr(seqeval, f"{name}_score")(wanted, found, zero_division=0)
        assert scores.metrics()[f"slot_{name}"] == pytest.approx(expected)


@needs_data
def test_conllevals_example():
    scores = Scores()
    for block in (DATA / "conlleval/output.txt").read_text().strip().split("\n\n"):
        *_, wanted, found = zip(*map(str.split, block.splitlines()), strict=True)
        scores.add(outcome(wanted, found), None)
    assert [scores.counts[None][key] for key in ("gold", "found", "correct")] == [459, 539, 371]
    assert round(100 * scores.metrics()["slot_f1"], 2) == 74.35


def test_languages_count_equally_in_the_task_score():
    scores = Scores()
    for _ in range(9):
        scores.add(outcome(["B-a"], ["B-a"], "xx"), "en")
    scores.add(outcome(["B-a"], ["B-a"], ("x#y", "x")), "es")
    metrics = scores.metrics()
    assert (metrics["intent_accuracy"], metrics["exact_match_es"]) == (0.9, 0)
    assert metrics["task_score"] == (1 + 0.5) / 2


@pytest.mark.parametrize(
    ("found", "errors"),
    [
        (Slot("city", 2, 6, "to"), []),
        (Slot("city", 0, 6, "to"), [("boundary", "city")]),
        (Slot("city", 2, 6, "from"), [("label", "city")]),
    ],
)
def test_a_slot_is_judged_by_its_characters_and_role(found, errors):
    row = Utterance.from_text("d'Oslo").with_slots((Slot("city", 2, 6, "to"),))
    judged = Outcome(Prediction(row, [Guess(found, 0.5)]))
    assert list(judged.span_errors()) == errors and judged.counts["correct"] == (not errors)
