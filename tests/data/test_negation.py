import re
from random import Random

import pytest

from tests.helpers import build, demo_config
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.negation import Negation


def row(text, intent, language="en"):
    return Utterance.from_text(text, language, intent).with_slots(())


def changes(utterance, *intents):
    negate = Negation()
    negate.study([row("a", intent) for intent in intents])
    made = [negate(utterance, Random(seed)) for seed in range(200)] if negate.rate else []
    return {each.text: each.intent for each in made if each != utterance}


@pytest.mark.parametrize(
    ("yes", "no"), [("affirm", "deny"), ("AMAZON.YesIntent", "AMAZON.NoIntent"), ("Yes", "No")]
)
def test_each_made_up_row_has_the_intent_that_it_means(yes, no):
    made = changes(row("correct", yes), yes, no, "greet")
    assert made["that isn't correct"] == no and made["that is correct"] == yes
    assert [made.pop(idiom) for idiom in ("no problem", "why not", "not bad")] == [yes] * 3
    refusal = re.compile("no|n't|wrong|incorrect|false")
    assert all((intent == no) == bool(refusal.search(text)) for text, intent in made.items())


@pytest.mark.parametrize(
    "kept",
    [
        row("why not", "affirm"),
        row("I don\u2019t mind", "affirm"),
        row("richtig", "affirm", "de"),
        row("yes send it to her right now", "affirm"),
        row("hello", "greet"),
    ],
)
def test_other_rows_are_left_alone(kept):
    assert not changes(kept, "affirm", "deny", "greet")


@pytest.mark.parametrize("others", [["notify"], ["deny", "decline"], ["deny_claim"]])
def test_nothing_is_made_without_one_intent_for_no(others):
    assert not changes(row("correct", "affirm"), "affirm", *others)


def test_a_negated_row_is_not_anchored_to_its_source(tmp_path):
    (tmp_path / "en.csv").write_text(
        "text,intent\n" + "correct,affirm\n" * 30 + "not [now](time),deny\n"
    )
    config = demo_config() | {"train_data_path": f"en={tmp_path}/en.csv"}
    _, loader = build(config)
    loader.augmenters = [negate := Negation(rate=1)]
    negate.study(loader.utterances)
    rows = [each for batch in loader for each in batch["metadata"]]
    found = {(each["utterance"].intent, each.get("unaugmented")) for each in rows}
    assert found == {("affirm", "correct"), ("deny", "not now"), ("deny", None)}
