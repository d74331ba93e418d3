"""Each recipe is trained once, in two processes, and its sources are then deleted."""

import json
import shutil

import pytest
from allennlp.predictors import Predictor

import xslot
from tests.helpers import (
    FIXTURES,
    allennlp,
    allennlp_here,
    json_lines,
    labels,
    metrics_of,
    read,
    train_here,
)
from xslot_plugin.scaffold.recipes import RECIPES

# Three batches of dev for two processes. So few Spanish rows leave most batches without any.
CHANGES = """ + {
  hidden_size:: 8,
  test_data_path: self.validation_data_path,
  evaluate_on_test: true,
  validation_data_loader+: { batch_size: 30 },
  data_loader+: { batch_size: 16, upsample: 0, max_rows: 100 },
  trainer+: { num_epochs: 2 },
  distributed: { cuda_devices: [-1, -1] },
}"""
NEW_ROWS = "text,intent\nplay [zydeco](genre),play\nspiel [Polka](genre),play\n"


@pytest.fixture(scope="module", params=RECIPES)
def run(request, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    sources = shutil.copytree(tiny_encoder, folder / "sources")
    (sources / "es.csv").write_text("text,intent\npide [sopa](dish),order_food\n")
    (sources / "fr.txt").write_text("commande une soupe\nla météo à Lyon\n", encoding="utf-8")
    (sources / "pairs.txt").write_text("order commande\nsoup soupe\n")
    (sources / "en.yml").write_text(
        "nlu:\n- lookup: city\n  examples: |\n    - Oslo\n"
        "- synonym: NYC\n  examples: |\n    - big apple\n"
    )
    options = [
        *("--train", FIXTURES / "train-en.conllu", "--train", "en=en.yml", "--train", "es=es.csv"),
        *("--dev", FIXTURES / "dev-en.conllu", "--dev", FIXTURES / "dev-es.conllu"),
        *("--unlabelled", "fr=fr.txt", "--dictionary", "fr=pairs.txt", "--encoder", sources),
    ]
    allennlp("xslot", "init", "project", "--recipe", request.param, *options, cwd=sources)
    for config in sources.glob("project/*.jsonnet"):
        config.write_text(config.read_text() + CHANGES)
    config = sources / "project/experiment.jsonnet"
    allennlp("train", config, "-s", folder / "run")
    shutil.rmtree(sources)
    shutil.rmtree(folder / "run/source", ignore_errors=True)
    return folder / "run"


def test_two_processes_score_as_one_does(run):
    metrics = metrics_of(run)
    for name in ("slot_precision", "slot_recall_es", "intent_accuracy", "exact_match"):
        assert metrics[f"test_{name}"] == metrics[f"best_validation_{name}"]


def test_the_archive_predicts_offline_and_leaves_no_file(run, tmp_path):
    shutil.copy(run / "model.tar.gz", tmp_path)
    places = ("HOME", "TMPDIR", "HF_HOME", "HF_HUB_CACHE", "ALLENNLP_CACHE_ROOT")
    env = dict.fromkeys(places, str(tmp_path)) | {"HF_HUB_OFFLINE": "1"}
    request = json.dumps({"text": "pide sopa", "language": "es"})
    done = allennlp("predict", "model.tar.gz", "-", stdin=request, cwd=tmp_path, env=env)
    (result,) = json_lines(done.stdout)
    assert result["route"] == "es" and result["intent"] is not None
    assert [each.name for each in tmp_path.rglob("*") if each.is_file()] == ["model.tar.gz"]


def test_the_archive_is_enough_to_go_on_from(run, tmp_path, monkeypatch):
    monkeypatch.setattr("xslot_plugin.training.rehearsal._DRAWN", 20)
    (tmp_path / "new.csv").write_text(NEW_ROWS)
    config = {
        "continue_from": str(run / "model.tar.gz"),
        "train_data_path": f"de={tmp_path / 'new.csv'}",
        "trainer": {"num_epochs": 1},
    }
    train_here(config, tmp_path / "run")
    predictor = Predictor.from_path(tmp_path / "run/model.tar.gz")
    assert {"play", "order_food"} <= set(predictor._model.intent_head.intents)
    assert [predictor.predict("a", code)["route"] for code in ("de", "es")] == ["de", "es"]
    assert predictor._dataset_reader.synonyms.canonical("city", "Big Apple") == "NYC"


@pytest.mark.parametrize("options", [["--float32"], []], ids=str)
def test_its_export_answers_as_the_archive_does(run, options, tmp_path):
    done = allennlp_here("xslot", "export", run / "model.tar.gz", tmp_path / "out", *options)
    assert "Agreement with the archive" in done.stdout
    texts = [row.text for row in read(FIXTURES / "test-es.conllu")] + ["", "x", "in Oslo " * 40]
    requests = [{"text": text, "language": code} for text in texts for code in ("es", "en", None)]
    exported = xslot.load(tmp_path / "out")
    results = exported.predict_batch_json(requests)
    assert list(map(labels, results)) == [labels(exported.predict(**each)) for each in requests]
    if options == ["--float32"]:
        plain = {"overrides": {"model.precision": "float32"}}
        expected = Predictor.from_path(run / "model.tar.gz", **plain).predict_batch_json(requests)
        assert list(map(labels, results)) == list(map(labels, expected))
        for key in (
            lambda each: each["in_scope"],
            lambda each: (each["intent"] or {}).get("confidence"),
        ):
            assert list(map(key, results)) == pytest.approx(list(map(key, expected)), abs=2e-3)
    assert exported.predict("สั่งซุป")["intent"] is not None
    assert not [each for each in (tmp_path / "out").rglob("*") if each.suffix in (".th", ".pkl")]
