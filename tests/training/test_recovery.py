import resource
import shutil
import signal
import tempfile
import time
from contextlib import contextmanager

import pytest
import torch
from allennlp.models import load_archive
from allennlp.training import TrainerCallback

from tests.forked import Forked
from tests.helpers import (
    ALLENNLP,
    FIXTURES,
    allennlp,
    allennlp_here,
    contents,
    demo_config,
    jsonnet_config,
    metrics_of,
    train_here,
    weights,
    write_config,
    written,
)
from xslot.errors import UserError


class Crash(Exception):
    pass


@TrainerCallback.register("crash")
class CrashCallback(TrainerCallback):
    at = None

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, batch_number, is_training, **_):
        assert "loss" in metrics
        if is_training and (epoch, batch_number) == self.at:
            raise Crash


@pytest.mark.parametrize("damage", ["none", "truncated checkpoint", "missing best"])
def test_a_recovered_run_equals_an_unbroken_one(damage, tmp_path, monkeypatch):
    config = demo_config("{ hidden_size:: 8 }", epochs=3)
    config["data_loader"] |= {"batch_size": 40, "augment": ["xslot_punctuation"]}
    config["trainer"] |= {
        "callbacks": [{"type": "crash"}],
        "checkpointer": {"save_every_num_batches": 4},
        "learning_rate_scheduler": {"type": "cosine", "t_initial": 3},
        "moving_average": {"type": "exponential", "decay": 0.9},
    }
    train_here(config, tmp_path / "unbroken")
    broken = tmp_path / "broken"
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(CrashCallback, "at", (1, 7))
        train_here(config, broken)
    if damage == "truncated checkpoint":
        latest = broken / "model_state_e1_b4.th"
        latest.write_bytes(latest.read_bytes()[:999])
    if damage != "none":
        (broken / "best.th").unlink()
    train_here(config, broken, recover=True)
    torch.testing.assert_close(weights(broken), weights(tmp_path / "unbroken"), atol=0, rtol=0)


def test_an_earlier_best_epoch_is_recovered_from_the_checkpoint(tmp_path):
    config = demo_config("{ hidden_size:: 8 }", epochs=3)
    config["trainer"]["validation_metric"] = "+loss"
    train_here(config, tmp_path)
    assert metrics_of(tmp_path)["best_epoch"] == 0
    best = weights(tmp_path)
    (tmp_path / "best.th").unlink()
    train_here(config, tmp_path, recover=True)
    torch.testing.assert_close(weights(tmp_path), best, atol=0, rtol=0)


def scores(folder):
    unsteady = ("duration", "memory", "start_epoch", "training_epochs")
    found = metrics_of(folder).items()
    return {key: value for key, value in found if not any(word in key for word in unsteady)}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """A config with every source of chance, and its run."""
    folder = tmp_path_factory.mktemp("unbroken")
    (folder / "pairs.txt").write_text("order pide\nsoup sopa\n")
    config = demo_config("{ hidden_size:: 8 }", epochs=4)
    switching = {"type": "xslot_code_switch", "dictionaries": str(folder / "pairs.txt")}
    config["data_loader"] |= {
        "batch_size": 40,
        "augment": ["xslot_swap_values", switching],
        "unlabelled": "fr=fixtures/test-es.conllu",
    }
    config["trainer"] |= {
        "callbacks": [{"type": "xslot_self_training"}],
        "checkpointer": {"save_every_num_batches": 5},
    }
    path = write_config(config, folder)
    allennlp("train", path, "-s", folder / "run")
    return path, folder / "run"


@contextmanager
def train_until(config, run, pattern):
    """Gives the process of a run that has just written a file, and what it writes to stderr."""
    with tempfile.NamedTemporaryFile("w+") as errors:
        process = Forked([ALLENNLP, "train", config, "-s", run, "--recover"], None, None, errors)
        try:
            while not any(run.glob(pattern)):
                assert process.poll() is None, errors.read()
                time.sleep(0.005)
            yield process, errors
        finally:
            process.kill()
            process.wait()


def assert_recovers(config, run, unbroken_run):
    allennlp("train", config, "-s", run, "--recover")
    assert scores(run) == scores(unbroken_run)
    torch.testing.assert_close(weights(run), weights(unbroken_run), atol=0, rtol=0)


def test_kills_at_the_start_in_an_epoch_and_after_the_last(unbroken, tmp_path):
    config, whole = unbroken
    for moment in ("config.json", "model_state_e2_b5.th", "model_state_e4_b0.th"):
        with train_until(config, tmp_path, moment) as (process, _):
            process.kill()
    assert_recovers(config, tmp_path, whole)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_is_named_and_leaves_the_last_checkpoint(unbroken, tmp_path):
    config, whole = unbroken
    with train_until(config, tmp_path, "model_state_e0_b5.th") as (process, stderr):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, 20_000))
        status, errors = process.wait(), stderr.read()
    assert status == 1 and "The disk is full" in errors and "Traceback" not in errors
    assert [torch.load(each) for each in tmp_path.glob("model_state_*")]
    assert_recovers(config, tmp_path, whole)


def test_an_unwritable_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = allennlp(
        "train", "training_configs/demo.jsonnet", "-s", tmp_path / "file/run", fails=True
    )
    assert "file/run" in done.stderr


def test_a_config_that_was_cut_short_is_written_again(tmp_path):
    config = demo_config("{ hidden_size:: 8 }", epochs=1)
    train_here(config, tmp_path)
    whole = (tmp_path / "config.json").read_text()
    (tmp_path / "config.json").write_text(whole[:100])
    train_here(config, tmp_path, recover=True)
    assert (tmp_path / "config.json").read_text() == whole


def test_a_folder_of_other_files_is_not_taken_for_a_run(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(Exception, match=r"config\.json"):
        train_here(jsonnet_config("demo"), tmp_path, recover=True)
    assert [each.name for each in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize("name", ["train-es.conllu", "dev-en.conllu", "vectors.en.vec"])
def test_a_run_whose_files_changed_is_not_recovered(name, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES, tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    config = demo_config("{ hidden_size:: 8 }", epochs=1)
    train_here(config, tmp_path / "run")
    before, changed = contents(tmp_path / "run"), tmp_path / "fixtures" / name
    changed.write_text(changed.read_text().replace("alarm", "alert").replace("the ", "a "))
    with pytest.raises(UserError, match=f"fixtures/{name} has changed"):
        train_here(config, tmp_path / "run", recover=True)
    assert contents(tmp_path / "run") == before


def test_a_run_that_learnt_nothing_starts_again_on_mended_data(tmp_path):
    rows = written(tmp_path, "a.csv", "text,intent\n[Wien](city:Old),go\n[broken](,go\n")
    config = demo_config("{ hidden_size:: 8, validation_data_path: null }", epochs=1)
    config["train_data_path"] = f"en={rows}"
    with pytest.raises(UserError, match="brackets"):
        train_here(config, tmp_path / "run", recover=True)
    rows.write_text("text,intent\n[Wien](city:Vienna),go\n")
    train_here(config, tmp_path / "run", recover=True)
    reader = load_archive(tmp_path / "run/model.tar.gz").dataset_reader
    assert reader.synonyms.canonical("city", "Wien") == "Vienna"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_run_has_its_folder_alone_and_leaves_no_archive_if_stopped(stop, unbroken, tmp_path):
    config, _ = unbroken
    with train_until(config, tmp_path, "model_state_e1_b5.th") as (process, stderr):
        process.send_signal(signal.SIGSTOP)
        for option in ("--force", "--recover"):
            done = allennlp_here("train", config, "-s", tmp_path, option, fails=True)
            assert "another run is using it" in done.stderr
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        status, errors = process.wait(), stderr.read()
    assert status and "--recover" in errors and "Traceback" not in errors
    assert [each.name for each in tmp_path.glob("*.tar.gz")] == ["unfinished.tar.gz"]
