"""Whether a config is ours goes by the classes that it builds."""

import json

import pytest
from allennlp.models import Model

from tests.helpers import demo_config, metrics_of, train_here, written
from xslot_plugin.models.config_parts import is_ours, parts_of
from xslot_plugin.models.joint import JointModel


@Model.register("my_tagger")
class MyTagger(JointModel):
    pass


def stock_config(encoder):
    embedding = {"type": "embedding", "embedding_dim": 4}
    return {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": "xslot_rows.tsv",
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {"token_embedders": {"tokens": embedding}},
            "encoder": {"type": encoder, "input_dim": 4},
            "label_namespace": "labels",
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"optimizer": "adam", "num_epochs": 1, "cuda_device": -1},
    }


def test_a_stock_config_is_left_alone_whatever_its_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "xslot_rows.tsv", "b###O a###O\n")
    train_here(stock_config("pass_through"), tmp_path / "run")
    assert json.loads((tmp_path / "run/config.json").read_text()) == stock_config("pass_through")
    assert (tmp_path / "run/vocabulary/tokens.txt").read_text().split()[1:] == ["b", "a"]


def test_a_stock_part_that_is_built_as_its_own_class_still_trains(tmp_path, monkeypatch):
    """`character_encoding` holds an `Embedding`, under which no name is registered."""
    monkeypatch.chdir(tmp_path)
    written(tmp_path, "xslot_rows.tsv", "b###O a###O\n")
    config = stock_config("pass_through")
    config["dataset_reader"]["token_indexers"] = {"tokens": {"type": "characters"}}
    config["model"]["text_field_embedder"]["token_embedders"]["tokens"] = {
        "type": "character_encoding",
        "embedding": {"embedding_dim": 4, "vocab_namespace": "token_characters"},
        "encoder": {"type": "boe", "embedding_dim": 4},
    }
    train_here(config, tmp_path / "run")
    assert (tmp_path / "run/model.tar.gz").exists()


@pytest.mark.parametrize(
    ("encoder", "expected"),
    [
        ("gru", False),
        ("xslot_lstm", True),
        ("xslot_plugin.modules.encoders.lstm.LstmEncoder", True),
    ],
)
def test_one_part_of_ours_makes_a_config_ours(encoder, expected):
    config = stock_config(encoder) | {"train_data_path": "xslot"}
    assert any(is_ours(part.cls) for part in parts_of(config)) == expected


def test_a_subclass_is_calibrated_and_can_be_continued(tmp_path):
    config = demo_config("{ hidden_size:: 8 }", epochs=1)
    config["model"]["type"] = "my_tagger"
    del config["trainer"]["validation_metric"]
    assert (train_here(config, tmp_path / "run").temperatures != 1).any()
    more = {"continue_from": str(tmp_path / "run/model.tar.gz")}
    more["train_data_path"] = config["train_data_path"]
    assert type(train_here(more, tmp_path / "more")) is MyTagger
    assert metrics_of(tmp_path / "more")["epoch"] == 0
