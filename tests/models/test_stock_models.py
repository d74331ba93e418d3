"""Our parts inside AllenNLP's own models."""

import json
import shutil

import pytest
import torch
from _jsonnet import evaluate_file
from allennlp.predictors import Predictor

from tests.helpers import (
    FIXTURES,
    ROOT,
    allennlp,
    build,
    json_lines,
    jsonnet_config,
    metrics_of,
    train_here,
    with_gradients,
)

CRF_TAGGER = ROOT / "training_configs/examples/crf_tagger.jsonnet"


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("simple_tagger", "f1-measure-overall"),
        ("basic_classifier", "accuracy"),
        ("stock_encoders", "exact_match"),
    ],
)
def test_the_examples_learn(name, metric, tmp_path):
    train_here(jsonnet_config(f"examples/{name}"), tmp_path)
    assert metrics_of(tmp_path)[f"best_validation_{metric}"] > 0.8


def test_the_crf_and_discriminator_in_a_model_of_ones_own(tmp_path):
    package = ["--include-package", "training_configs.examples.own_model"]
    allennlp("train", CRF_TAGGER.with_name("own_model.jsonnet"), "-s", tmp_path, *package)
    assert metrics_of(tmp_path)["best_validation_accuracy"] > 0.7
    assert torch.load(tmp_path / "best.th")["discriminator.steps"] > 0


def test_crf_tagger_trains_and_is_served(tmp_path):
    allennlp("train", CRF_TAGGER, "-s", tmp_path)
    assert metrics_of(tmp_path)["best_validation_f1-measure-overall"] > 0.8
    done = allennlp(
        "predict", tmp_path / "model.tar.gz", FIXTURES / "requests.jsonl", "--predictor", "xslot"
    )
    (slot,) = json_lines(done.stdout)[0]["slots"]
    assert (slot["label"], slot["value"]) == ("time", "el viernes") and 0.5 < slot[
        "confidence"
    ] <= 1


def test_in_crf_tagger_spanish_trains_the_spanish_and_shared_columns():
    config = json.loads(evaluate_file(str(CRF_TAGGER)))
    model, both = build(config)
    spanish = build(config, "fixtures/train-es.conllu")[1]
    spanish.index_with(model.vocab)
    model(**next(iter(spanish)))["loss"].backward()
    columns = {
        ".".join(name.split(".")[1:3]) for name in with_gradients(model) if "encoder" in name
    }
    assert columns == {"shared.0", "columns.for_es"}
    assert len(both.utterances) > len(spanish.utterances)


def stock_config(model, task, indexer, embedder, dev):
    return {
        "dataset_reader": {"type": "xslot", "task": task, "token_indexers": {"a": indexer}},
        "train_data_path": "fixtures/train-en.conllu",
        "validation_data_path": str(dev),
        "model": {**model, "text_field_embedder": {"token_embedders": {"a": embedder}}},
        "data_loader": {"batch_size": 50},
        "trainer": {"optimizer": "adam", "num_epochs": 1, "cuda_device": -1},
    }


@pytest.fixture
def unseen_labels(tmp_path):
    (tmp_path / "dev.csv").write_text("text,intent\n[wake](new) [me up](other),unheard\n")
    return tmp_path / "dev.csv"


@pytest.mark.parametrize("name", ["chars", "muse", "gazetteer", "transformer"])
@pytest.mark.parametrize("kind", ["simple_tagger", "basic_classifier"])
def test_each_embedder_in_a_self_contained_stock_model(
    name, kind, tiny_encoder, unseen_labels, tmp_path
):
    sources = tmp_path / "sources"
    shutil.copytree(tiny_encoder, sources)
    shutil.copy(FIXTURES / "vectors.en.vec", sources)
    (sources / "cities").write_text("Oslo\n")
    options, dim = {
        "chars": ({}, 150),
        "muse": ({"vectors": {"files": str(sources / "vectors.en.vec")}}, 16),
        "gazetteer": ({"gazetteer": {"lists": {"city": str(sources / "cities")}}}, 50),
        "transformer": ({"model_name": str(sources)}, 24),
    }[name]
    part = {"type": f"xslot_{name}", **options}
    if kind == "simple_tagger":
        encoder = {"type": "xslot_highway_lstm", "input_dim": dim, "hidden_size": 4}
        model, task = (
            {"encoder": encoder, "calculate_span_f1": True, "label_encoding": "BIO"},
            "slots",
        )
    else:
        pooling = {"type": "xslot_multi_dim_attention", "input_dim": dim}
        model, task = {"seq2vec_encoder": pooling}, "intent"
    train_here(
        stock_config({"type": kind, **model}, task, part, part, unseen_labels), tmp_path / "run"
    )
    shutil.rmtree(sources)
    assert "unheard" not in (tmp_path / "run/vocabulary/labels.txt").read_text()
    archive = tmp_path / "run/model.tar.gz"
    result = Predictor.from_path(archive, "xslot").predict("in Oslo", "en")
    assert len(result["tags"]) == 2 and (result["intent"] is None) == (task == "slots")
    assert Predictor.from_path(archive, "xslot").predict("")["slots"] == []
