import json

import pytest
import torch
from allennlp.predictors import Predictor
from allennlp.training import TrainerCallback

from tests.helpers import FIXTURES, demo_config, metrics_of, read, train_here
from xslot.errors import UserError
from xslot_plugin.data.readers import UtteranceReader

SPANISH = FIXTURES / "train-es.conllu"


@pytest.fixture
def config(tmp_path):
    """The adversarial demo with English labels, and Spanish only as text."""
    (tmp_path / "es.txt").write_text("".join(f"{each.text}\n" for each in read(SPANISH)))
    config = demo_config(epochs=4)
    config["train_data_path"] = str(FIXTURES / "train-en.conllu")
    config["validation_data_path"] = str(FIXTURES / "dev-en.conllu")
    config["evaluate_on_test"] = False
    config["data_loader"]["unlabelled"] = f"es={tmp_path / 'es.txt'}"
    config["trainer"] |= {"targets": ["ES", "en"], "callbacks": [{"type": "xslot_self_training"}]}
    return config


@TrainerCallback.register("spanish_rows", exist_ok=True)
class SpanishRows(TrainerCallback):
    labelled = None

    def on_batch(self, trainer, batch_inputs, *_, **options):
        rows = [each["utterance"] for each in batch_inputs[0]["metadata"]]
        if options["is_training"]:
            own = self.labelled.setdefault(trainer._epochs_completed, set())
            own.update(row.tags is not None for row in rows if row.language == "es")


def test_text_feeds_the_discriminator_then_gets_labels_and_no_column(config, tmp_path):
    SpanishRows.labelled = {}
    config["trainer"]["callbacks"].append({"type": "spanish_rows"})
    model = train_here(config, tmp_path / "run")
    assert [SpanishRows.labelled[epoch] for epoch in (0, 1)] == [{False}, {False}]
    assert True in SpanishRows.labelled[2]
    assert (model.languages, model.discriminator.languages) == (["en"], ["en", "es"])
    assert model.discriminator.output.weight.grad[1].any()
    assert metrics_of(tmp_path / "run")["target_languages"] == ["es", "en"]
    (tmp_path / "es.txt").unlink()
    result = Predictor.from_path(tmp_path / "run/model.tar.gz").predict("pide sopa", "es")
    assert result["route"] == "shared"


@TrainerCallback.register("stops_late", exist_ok=True)
class StopsLate(TrainerCallback):
    armed = False

    def on_batch(self, trainer, *_, **options):
        if self.armed and (trainer._epochs_completed, trainer._batches_in_epoch_completed) == (
            3,
            3,
        ):
            raise KeyboardInterrupt


def test_a_recovered_run_goes_on_with_the_same_guesses(config, tmp_path):
    config["trainer"]["callbacks"].append({"type": "stops_late"})
    config["trainer"]["checkpointer"] = {"save_every_num_batches": 2}
    whole = train_here(config, tmp_path / "whole").state_dict()
    StopsLate.armed = True
    with pytest.raises(KeyboardInterrupt):
        train_here(config, tmp_path / "run")
    StopsLate.armed = False
    torch.testing.assert_close(
        train_here(config, tmp_path / "run", recover=True).state_dict(), whole
    )


def test_self_training_without_text(config, tmp_path):
    del config["data_loader"]["unlabelled"]
    with pytest.raises(UserError, match='needs "unlabelled"'):
        train_here(config, tmp_path / "run")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "hola, señor\nqué [tal]\n".encode()),
        ("a", "\r\n hola, señor\r\n\r\nqué [tal]".encode("utf-16")),
        (
            "a.jsonl",
            "\n".join(
                json.dumps({"text": each, "intent": "x"}) for each in ("hola, señor", "qué [tal]")
            ).encode(),
        ),
    ],
)
def test_unlabelled_files(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    rows = UtteranceReader().unlabelled(f"es={tmp_path / name}")
    assert [(each.text, each.tags, each.intent, each.language) for each in rows] == [
        ("hola, señor", None, None, "es"),
        ("qué [tal]", None, None, "es"),
    ]


def test_a_bad_line_of_text_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("fine\n" + "a" * 10_001)
    with pytest.raises(UserError, match=r"a.txt:2: the text has 10,001"):
        UtteranceReader().unlabelled(tmp_path / "a.txt")
