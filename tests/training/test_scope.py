"""Rejection, and the parts of the default recipe that start from the data."""

import json
import re
from random import Random

import pytest
import torch
from allennlp.data import Vocabulary
from allennlp.predictors import Predictor
from sklearn.metrics import roc_auc_score

from tests.helpers import FIXTURES, allennlp, allennlp_here, demo_config, read, train_here, written
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.vary_values import VaryValues
from xslot_plugin.data.labels import INTENTS
from xslot_plugin.modules.heads.prototypes import PrototypeHead
from xslot_plugin.modules.heads.slot_prior import SlotPrior
from xslot_plugin.reports.scope import auroc
from xslot_plugin.scaffold.encoders import WIDER_ENCODER, encoder_for

OFF_TOPIC = ["who won the cup", "how tall is a giraffe", "sing me a song", "what is a quark"]


def rejected_share(predictor, split):
    rows = read(FIXTURES / f"{split}-en.conllu")
    return sum(predictor.predict(row.text, "en")["rejected"] for row in rows) / len(rows)


def test_gibberish_is_rejected_and_most_of_dev_is_not(demo_archive):
    predictor = Predictor.from_path(demo_archive)
    result = predictor.predict("asdfghjkl", "en")
    assert result["rejected"] and result["intent"] is not None
    assert rejected_share(predictor, "dev") <= 0.1
    assert not Predictor.from_path(demo_archive, reject_below=0).predict("asdfghjkl")["rejected"]


def test_with_no_dev_an_off_topic_intent_is_rejected_too(tmp_path):
    rows = "".join(f"{text} {end},out_of_scope\n" for text in OFF_TOPIC for end in "?!.abc")
    config = demo_config(epochs=6)
    del config["validation_data_path"]
    own = written(tmp_path, "en.csv", f"text,intent\n{rows}")
    config["train_data_path"] = [str(FIXTURES / "train-en.conllu"), f"en={own}"]
    train_here(config, tmp_path / "run")
    predictor = Predictor.from_path(tmp_path / "run/model.tar.gz")
    assert all(predictor.predict(text, "en")["rejected"] for text in OFF_TOPIC)
    assert rejected_share(predictor, "test") < 0.25


def test_auroc_is_scikit_learns():
    random = Random(0)
    inside, outside = ([random.randrange(top) for _ in range(50)] for top in (9, 6))
    assert auroc(inside, outside) == pytest.approx(
        roc_auc_score([1] * 50 + [0] * 50, inside + outside)
    )


def test_prototypes_classify_before_any_step_and_anchors_pull_only_their_rows():
    vocab = Vocabulary()
    vocab.add_tokens_to_namespace(["a", "b", "c"], INTENTS)
    head, centres, intents = PrototypeHead(vocab, 8), torch.randn(3, 8), torch.arange(30) % 3
    vectors = 5 + centres[intents] + 0.1 * torch.randn(30, 8)
    head.start(vectors, intents, 5 + centres)
    assert (head(vectors[:, None], torch.ones(30, 1, dtype=torch.bool)).argmax(1) == intents).all()
    head.anchors = {"kept": vectors[0], "moved": 2 * head.centre - vectors[1]}
    anchors = head.anchors_of(["kept", "moved", "unknown", None])
    assert head.anchor_loss(vectors[:4], anchors).item() == pytest.approx(2 / 4, abs=1e-4)


def test_the_prior_marks_down_only_slots_that_the_intent_never_had():
    prior = SlotPrior(["order", "weather"], ["O", "B-dish", "B-city"])
    prior.count([Utterance.from_tokens(["a"], ["B-dish"], intent="order")] * 20)
    outside, dish, city = prior(torch.tensor([[30.0, 0.0]]))[0, 0].tolist()
    assert (outside, dish) == (0, 0) and city == pytest.approx(-3.3, abs=0.1)


@pytest.mark.parametrize(
    ("value", "shape"),
    [("bo@uni.de", r"[\w.+-]+@[\w.-]+"), ("AB-12345", r"[A-Z]{2}-\d{5}"), ("250", r"2\d\d")],
)
def test_made_up_values_keep_their_shape(value, shape):
    row = Utterance.from_text(f"use {value} now").with_slots((Slot("x", 4, 4 + len(value)),))
    vary, random = VaryValues(), Random(0)
    vary.study([row])
    varied = [vary(row, random) for _ in range(20)]
    values = {each.text[each.slots[0].start : each.slots[0].end] for each in varied}
    assert len(values) > 10 and all(re.fullmatch(shape, each) for each in values)


def test_a_language_that_the_default_encoder_lacks_brings_a_wider_one():
    assert encoder_for({"en", "sw-KE"}) == (WIDER_ENCODER, ["sw"])
    assert encoder_for({"en", "de", None})[0] != WIDER_ENCODER


def test_the_default_is_the_transformer_and_it_teaches_fast_in_one_run(
    tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr("xslot_plugin.commands.init._TAUGHT_SIZES", range(9999))
    options = "--encoder", tiny_encoder, "--train", FIXTURES / "train-en.conllu"
    assert "will take about" in allennlp_here("xslot", "init", tmp_path / "a", *options).stdout
    assert ").accurate {" in (tmp_path / "a/experiment.jsonnet").read_text()
    allennlp_here("xslot", "init", tmp_path / "f", *options, "--recipe", "fast")
    teacher = tmp_path / "f/teacher.jsonnet"
    teacher.write_text(teacher.read_text() + "+ { trainer+: { num_epochs: 1 } }")
    changes = {
        "trainer.num_epochs": 1,
        "data_loader.extra_rows": 50,
        "trainer.callbacks.0.rows": 80,
    }
    config = tmp_path / "f/experiment.jsonnet"
    done = allennlp("train", config, "-s", tmp_path / "run", "-o", json.dumps(changes))
    assert done.stdout.count("The model is") == 1
    taught = read(tmp_path / "run/taught.jsonl")
    guesses = Predictor.from_path(tmp_path / "run/teacher/model.tar.gz").backend.predict(taught)
    same = [row.intent == each.intent.value for row, each in zip(taught, guesses, strict=True)]
    assert len(same) > 40 and sum(same) > 0.8 * len(same)
