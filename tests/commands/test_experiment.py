import csv
import json
import shutil
import signal
import sys
import time
from types import SimpleNamespace

import pytest

from tests.forked import Forked
from tests.helpers import ALLENNLP, FIXTURES, ROOT, allennlp, allennlp_here, demo_config
from xslot.errors import UserError
from xslot_plugin.experiments import fingerprints, scheduler
from xslot_plugin.experiments.jobs import jobs_of
from xslot_plugin.experiments.plan import read_plan
from xslot_plugin.experiments.results import Result
from xslot_plugin.experiments.tables import write_tables

NAME = "=more | <b>$"


def write_plan(folder, variants, **options):
    (folder / "plan.jsonnet").write_text(json.dumps({"variants": variants, **options}))
    return folder / "plan.jsonnet"


def small(**changes):
    config = demo_config(epochs=1) | {"test_data_path": str(FIXTURES / "test-es.conllu")}
    return config | changes


def test_an_interrupted_experiment_with_a_failing_run(tmp_path, monkeypatch):
    variants = [
        {"name": "source", "config": small(), "seeds": [1], "sizes": None},
        {"name": "alone", "config": small()},
        {"name": NAME, "config": small(), "starts_from": "source", "baseline": "alone"},
        {"name": "broken", "config": small(train_data_path="absent.csv"), "seeds": [1]},
        {"name": "orphan", "config": small(), "starts_from": "broken"},
    ]
    plan = write_plan(tmp_path, variants, seeds=[1, 2], sizes={"language": "es", "rows": [10]})
    command = ["xslot", "experiment", plan, "-s", tmp_path / "out", "--cores", 2]
    process = Forked([ALLENNLP, *command], None, None, None)
    while process.poll() is None and not list(tmp_path.glob("out/runs/*/predictions.jsonl")):
        time.sleep(0.1)
    process.send_signal(signal.SIGTERM)
    process.wait()
    finished = {
        path: path.stat().st_mtime for path in tmp_path.glob("out/runs/*/predictions.jsonl")
    }
    monkeypatch.setattr(scheduler, "subprocess", SimpleNamespace(Popen=Forked, DEVNULL=None))
    assert "3 of 8 runs failed" in allennlp_here(*command, fails=True).stderr
    assert finished and all(path.stat().st_mtime == when for path, when in finished.items())

    with (tmp_path / "out/results.csv").open() as file:
        rows = {
            row["variant"]: row for row in csv.DictReader(file) if row["metric"] == "slot_f1_es"
        }
    source, alone, more = rows["source"], rows["alone"], rows[f"'{NAME}"]
    assert (len(rows), source["seeds"], alone["seeds"], more["rows"]) == (3, "1", "2", "10")
    assert float(more["gain"]) == pytest.approx(
        float(more["mean"]) - float(alone["mean"]), abs=1e-3
    )
    assert 0 < float(more["p_seeds"]) <= 1 and 0 < float(more["p_rows"]) <= 1
    (archive,) = tmp_path.glob("out/runs/source-*/run/model.tar.gz")
    allennlp("evaluate", archive, FIXTURES / "test-es.conllu", "--output-file", tmp_path / "scores")
    assert float(source["mean"]) == pytest.approx(
        100 * json.loads((tmp_path / "scores").read_text())["slot_f1"], abs=1e-3
    )
    table = (tmp_path / "out/results.md").read_text()
    assert r"| =more \| \<b\>\$ |" in table and "absent.csv: no such file" in table
    assert (tmp_path / "out/slot_f1_es.png").read_bytes().startswith(b"\x89PNG")


def test_a_config_that_names_no_part_of_ours(tmp_path):
    (tmp_path / "own_reader.py").write_text(
        "from allennlp.data import DatasetReader\n"
        "from xslot_plugin.data.readers import UtteranceReader\n"
        "@DatasetReader.register('own')\n"
        "class OwnReader(UtteranceReader): ...\n"
    )
    config = {
        "dataset_reader": {"type": "own", "token_indexers": {"tokens": {"type": "single_id"}}},
        "train_data_path": str(FIXTURES / "train-es.conllu"),
        "test_data_path": str(FIXTURES / "test-es.conllu"),
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 16}}},
            "encoder": {"type": "pass_through", "input_dim": 16},
        },
        "data_loader": {"batch_size": 8},
        "trainer": {"optimizer": {"type": "adam", "lr": 0.1}, "num_epochs": 2, "cuda_device": -1},
    }
    plan = write_plan(tmp_path, [{"name": "stock", "config": config}])
    allennlp("xslot", "experiment", plan, "-s", "out", "--include-package=own_reader", cwd=tmp_path)
    with (tmp_path / "out/results.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert row["metric"] == "slot_f1_es" and float(row["mean"]) > 20


def test_a_tiny_p_is_not_shown_as_zero(tmp_path):
    result = Result("b", None, "slot_f1", 3, 73.0, 0.4, None, "a", 10.9, p_seeds=4e-6, p_rows=4e-4)
    assert "| +10.90 | below 0.0001 | 0.0004 |" in write_tables(tmp_path, [result], {})


def test_a_run_is_known_by_its_config_data_and_code(tmp_path, monkeypatch):
    data, code = tmp_path / "train-es.conllu", tmp_path / "own_parts.py"
    shutil.copy(FIXTURES / data.name, data)
    code.write_text("SIZE = 1\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    def folders(**changes):
        fingerprints._file_digest.cache_clear()
        variants = [
            {"name": "a", "config": small(train_data_path=f"es={data}", **changes)},
            {"name": "b", "config": small(), "starts_from": "a"},
        ]
        runs = read_plan(write_plan(tmp_path, variants)).runs
        return [job.folder for job in jobs_of(runs, tmp_path / "out", ["own_parts"]).values()]

    seen = folders() + folders(validation_data_path=None)
    assert folders() == seen[:2]
    for path in (data, code):
        path.write_text(path.read_text() + "\n")
        seen += folders()
    assert len(set(seen)) == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": [1]}, "the file has seed; it takes"),
        ({"seeds": [1, 1]}, "different whole numbers"),
        ({"baseline": "b"}, "'b' is no variant's name"),
        ({"sizes": [10]}, "must be an object with language and rows"),
    ],
)
def test_mistakes_in_the_file(options, message, tmp_path):
    with pytest.raises(UserError, match=f"plan.jsonnet: .*{message}"):
        read_plan(write_plan(tmp_path, [{"name": "a", "config": small()}], **options))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("experiments/*/*.jsonnet")), ids=lambda path: path.stem
)
def test_shipped_experiments_can_be_planned(path):
    configs = [
        json.dumps(run.config, sort_keys=True) + str(id(run.source)) for run in read_plan(path).runs
    ]
    assert len(set(configs)) == len(configs) > 1
