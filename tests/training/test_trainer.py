import json
import shutil

import pytest
import torch
from allennlp.data import Vocabulary
from allennlp.models import load_archive

from tests.helpers import FIXTURES, allennlp, demo_config, metrics_of, train_here, weights
from xslot.errors import UserError
from xslot_plugin.training import calibration
from xslot_plugin.training.config import complete_config


def test_the_demo_learns_both_languages(demo_run):
    metrics = metrics_of(demo_run)
    for name in ("slot_f1_en", "slot_f1_es", "intent_accuracy_en", "intent_accuracy_es"):
        assert metrics[f"best_validation_{name}"] > 0.9
    assert "training_discriminator_accuracy" in metrics


def test_evaluate_repeats_validation_at_any_batch_size(demo_run, tmp_path):
    dev = json.dumps([str(FIXTURES / "dev-en.conllu"), f"ES={FIXTURES / 'dev-es.conllu'}"])
    output = tmp_path / "scores.json"
    allennlp("evaluate", demo_run / "model.tar.gz", dev, "--batch-size", 3, "--output-file", output)
    scores, best = json.loads(output.read_text()), metrics_of(demo_run)
    for name in ("slot_f1", "slot_precision", "slot_recall", "intent_accuracy", "exact_match"):
        for key in (name, f"{name}_en", f"{name}_es"):
            assert scores[key] == best[f"best_validation_{key}"]


def test_zero_shot(tmp_path):
    config = demo_config("{ share+: { chars: false } }", epochs=15) | {
        "train_data_path": "fixtures/train-en.conllu"
    }
    model = train_here(config, tmp_path)
    assert model.languages == ["en"] and "ñ" not in model.vocab.get_token_to_index_vocabulary(
        "token_characters"
    )
    assert metrics_of(tmp_path)["validation_slot_f1_es"] > 0.4


def test_every_vocabulary_survives_and_vectors_stay_out_of_checkpoints(demo_run, tmp_path):
    vocab = load_archive(demo_run / "model.tar.gz").model.vocab
    awkward = ["a\r", "\r", "\n", "\r\n", "", " ", "\u2028", "\x85"]
    vocab.add_tokens_to_namespace(awkward, "tokens")
    vocab.add_tokens_to_namespace(awkward, "labels")
    vocab.save_to_files(tmp_path)
    again = Vocabulary.from_files(tmp_path)
    for namespace in vocab.get_namespaces():
        assert again.get_index_to_token_vocabulary(
            namespace
        ) == vocab.get_index_to_token_vocabulary(namespace)
    assert not any(
        "aligned" in name or "pretrained" in name for name in torch.load(demo_run / "best.th")
    )
    assert len(list(demo_run.glob("xslot/vectors-*"))) == 1


def test_the_model_trains_under_the_stock_trainer_and_loader(tmp_path):
    config = demo_config("{ hidden_size:: 16 }", epochs=4)
    config["trainer"] |= {"type": "gradient_descent", "checkpointer": {}}
    config["data_loader"] = config["validation_data_loader"] = {"batch_size": 8, "shuffle": True}
    train_here(config, tmp_path)
    assert metrics_of(tmp_path)["best_validation_slot_f1"] > 0.7


def test_a_bare_config_gets_safe_defaults():
    loader = {
        "type": "xslot",
        "batch_size": 4,
        "sample": {"es": 1},
        "augment": ["xslot_punctuation"],
    }
    config = {"model": {"type": "xslot"}, "data_loader": loader, "trainer": {"type": "xslot"}}
    complete_config(config)
    assert config["validation_data_loader"] == {"type": "xslot", "batch_size": 4}
    assert (config["datasets_for_vocab_creation"], config["include_in_archive"]) == (
        ["train"],
        ["xslot"],
    )
    assert config["trainer"]["validation_metric"] == "+task_score"


def test_a_misspelt_trainer_option_is_refused(tmp_path):
    with pytest.raises(UserError, match="no option num_epoch"):
        train_here(demo_config("{ trainer+: { num_epoch: 1 } }"), tmp_path)


def test_calibration_follows_dev_and_is_cautious_without_it():
    grid = calibration.TEMPERATURES
    losses = torch.zeros(2, 3, len(grid))
    losses[0, 1], losses[0, 2] = 1000 * (grid - grid[12]).abs(), 1000 * (grid - grid[5]).abs()
    best = calibration.best_temperatures(losses)
    assert best[0].tolist() == grid[[12, 12, 5]].tolist()
    assert best[1].tolist() == pytest.approx([1, 1, 1])


def test_a_language_with_no_dev_data_is_never_made_surer():
    grid = calibration.TEMPERATURES
    losses = torch.zeros(2, 3, len(grid))
    losses[0, 1] = losses[1, 0] = 1000 * (grid - grid[3]).abs()
    sharp = grid[3].item()
    assert calibration.best_temperatures(losses).tolist() == [[1, sharp, 1], [1, 1, 1]]
    assert calibration.best_temperatures(losses, shared_serves_others=False)[1, 0] == sharp < 1


def test_noisy_dev_labels_lower_the_confidence(tmp_path):
    noisy = tmp_path / "dev-en.conllu"
    shutil.copy(FIXTURES / "dev-en.conllu", noisy)
    noisy.write_text(
        noisy.read_text().replace("weather\n", "order_food\n").replace("-city", "-dish")
    )
    train_here(demo_config(epochs=5) | {"validation_data_path": str(noisy)}, tmp_path / "run")
    assert (weights(tmp_path / "run")["temperatures"] > 1).all()
