import logging
import shutil
from dataclasses import replace

import pytest
import torch
from allennlp.models import load_archive
from allennlp.predictors import Predictor

from tests.helpers import FIXTURES, allennlp, build, demo_config, json_lines, read, train_here
from xslot.errors import UserError
from xslot.formats import json_lines as writer


@pytest.fixture(scope="module")
def target_data(tmp_path_factory):
    """Spanish alone, with other words, one label more and one fewer, and so in another order."""
    rows = [each for each in read(FIXTURES / "train-es.conllu") if each.intent != "set_alarm"]
    rows += [replace(rows[0], intent="chat").with_tags(["B-mood"] * len(rows[0].tokens))] * 90
    path = tmp_path_factory.mktemp("target") / "rows.jsonl"
    writer.write(path, rows)
    return str(path)


def transferred(archive, data, **options):
    config = demo_config()
    config["model"]["initializer"] = {"transfer": {"archive": str(archive), **options}}
    return build(config, data)[0]


def test_each_label_word_and_character_keeps_its_weights(demo_archive, target_data, caplog):
    source = load_archive(demo_archive).model
    with caplog.at_level(logging.INFO):
        target = transferred(demo_archive, target_data)
    embedder = "text_field_embedder.token_embedder"
    for path, axes, namespace in [
        ("slot_head.weight", [1], "labels"),
        ("slot_head.bias", [1], "labels"),
        ("slot_head.crf.transitions", [1, 2], "labels"),
        ("slot_head.crf.start", [1], "labels"),
        ("intent_head.output.weight", [0], "intent_labels"),
        (f"{embedder}_words.embedding.weight", [0], "tokens"),
        (f"{embedder}_chars.cnns.for_all.embedding.weight", [0], "token_characters"),
    ]:
        old, new = (
            each.vocab.get_token_to_index_vocabulary(namespace) for each in (source, target)
        )
        common = sorted(old.keys() & new.keys())
        assert [old[name] for name in common] != [new[name] for name in common]
        picked = []
        for model, index in ((source, old), (target, new)):
            picked.append(model.get_parameter(path))
            for axis in axes:
                picked[-1] = picked[-1].index_select(axis, torch.tensor([index[n] for n in common]))
        assert torch.equal(*picked), path
    assert "copied intent_head.output.weight (2 by name, 1 new, 1 left)" in caplog.text
    assert "left encoder.columns.for_en" in caplog.text


@pytest.mark.parametrize(
    ("options", "copied"),
    [
        ({}, [True, True]),
        ({"exclude": ["intent_head.pooling"]}, [True, False]),
        ({"parts": ["intent_head"]}, [False, True]),
    ],
)
def test_any_choice_of_parts(demo_archive, target_data, options, copied):
    models = load_archive(demo_archive).model, transferred(demo_archive, target_data, **options)
    paths = ["encoder.shared.0.forwards.0.weight_ih_l0", "intent_head.pooling.scorer.0.weight"]
    assert [torch.equal(*(m.get_parameter(path) for m in models)) for path in paths] == copied


@pytest.mark.parametrize(
    ("options", "message"),
    [({"parts": []}, "copy nothing"), ({"exclude": ["encodr"]}, "no part 'encodr'")],
)
def test_mistaken_parts(demo_archive, target_data, options, message):
    with pytest.raises(UserError, match=message):
        transferred(demo_archive, target_data, **options)


def test_other_sizes_are_an_error(demo_archive):
    config = demo_config("{ hidden_size:: 8 }")
    config["model"]["initializer"] = {"transfer": {"archive": str(demo_archive)}}
    with pytest.raises(UserError, match="has the shape"):
        build(config)


def test_recombination_needs_neither_source(demo_archive, target_data, tmp_path):
    source = shutil.copy(demo_archive, tmp_path)
    config = demo_config() | {"train_data_path": target_data}
    config["model"]["initializer"] = {"transfer": {"archive": source}}
    train_here(config, tmp_path / "run")
    intents, combined = tmp_path / "run/model.tar.gz", tmp_path / "both.tar.gz"
    allennlp("xslot", "combine", "--slots", source, "--intents", intents, "--output", combined)
    (tmp_path / "model.tar.gz").unlink()
    requests = json_lines((FIXTURES / "requests.jsonl").read_text(encoding="utf-8"))
    by_slots, by_intents = (
        Predictor.from_path(each).predict_batch_json(requests) for each in (demo_archive, intents)
    )
    shutil.rmtree(tmp_path / "run")
    expected = [
        one | {key: other[key] for key in ("intent", "in_scope", "rejected")}
        for one, other in zip(by_slots, by_intents, strict=True)
    ]
    assert expected != by_slots
    assert json_lines(allennlp("predict", combined, FIXTURES / "requests.jsonl").stdout) == expected
    assert "exact_match_es" in allennlp("evaluate", combined, FIXTURES / "dev-es.conllu").stderr
