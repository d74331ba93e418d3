import io
import json
import subprocess
import sys
import tarfile

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.models import Model, load_archive
from allennlp.training.optimizers import Optimizer

from tests.helpers import ROOT, allennlp, metrics_of, python, train_here, write_config
from xslot_compat.imports import StandIn


def stock_project(folder, **trainer):
    """A config with nothing of ours in it."""
    (folder / "tagged.txt").write_text(
        "a###B-x\tb###I-x\tc###O\nc###O\ta###B-x\n" * 3 + "a###B-x\n"
    )
    embedding = {"type": "embedding", "embedding_dim": 4}
    return {
        "dataset_reader": {"type": "sequence_tagging", "token_delimiter": "\t"},
        "train_data_path": str(folder / "tagged.txt"),
        "validation_data_path": str(folder / "tagged.txt"),
        "model": {
            "type": "crf_tagger",
            "label_encoding": "BIO",
            "text_field_embedder": {"token_embedders": {"tokens": embedding}},
            "encoder": {"type": "lstm", "input_size": 4, "hidden_size": 4},
        },
        "data_loader": {"batch_size": 4},
        "trainer": {"optimizer": "adam", "num_epochs": 2, "cuda_device": -1, **trainer},
    }


def test_other_programs_pay_nothing():
    ours = ("xslot", "torch", "allennlp")
    code = f"import sys; print([name for name in sys.modules if name.startswith({ours})])"
    assert python(code).stdout.strip() == "['xslot_compat']"


def test_start_up_is_offline_lean_and_leaves_no_fake_module():
    python("""
import importlib.util, sys
def offline(event, args):
    assert event not in ("socket.connect", "socket.getaddrinfo"), args
sys.addaudithook(offline)
from allennlp.common.plugins import import_plugins
import allennlp.commands
import_plugins()
assert "xslot_plugin" in sys.modules
assert not {"transformers", "allennlp_models", "sklearn"} & sys.modules.keys()
from allennlp.models import Model
assert Model.by_name("crf_tagger") and Model.by_name("bidaf")
from allennlp.common.util import import_module_and_submodules
import_module_and_submodules("allennlp_models")
assert "allennlp_models.rc.tools.narrativeqa" in sys.modules
for name in ("spacy", "torchvision", "fairscale", "lmdb", "nltk"):
    assert name not in sys.modules or sys.modules[name].__file__
import huggingface_hub, transformers
assert not hasattr(transformers, "AdamW") and not hasattr(huggingface_hub, "HfFolder")
""")


def test_installed_libraries_that_crash_or_download_do_not_stop_start_up(tmp_path):
    (tmp_path / "torchvision.py").write_text("raise RuntimeError('no operator')")
    (tmp_path / "nltk.py").write_text("""
class Tree: pass
class data:
    def find(corpus): raise LookupError
def download(corpus): raise SystemExit(corpus)
""")
    python(f"""
import sys; sys.path.insert(0, {str(tmp_path)!r})
import allennlp.commands, allennlp_models.rc.tools.narrativeqa
""")


def test_an_absent_library_is_named_on_use():
    absent = StandIn("absent_library").module

    class Derived(absent.Base):
        pass

    assert not isinstance(1, absent.Token)
    for use in (absent.load, Derived):
        with pytest.raises(ImportError, match="Install a version of absent_library"):
            use()
    assert StandIn("json").dumps([]) == "[]"


def test_without_allennlp_the_plugin_names_the_command():
    code = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import xslot_plugin"
    done = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, text=True)
    assert "pip install --no-deps allennlp==2.10.1" in done.stderr


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(ConfigurationError, match="did you mean 'crf_tagger'"):
        Model.by_name("crf_tager")


def test_huggingface_optimizers():
    def stepped(name, **options):
        weight = torch.nn.Parameter(torch.ones(3))
        optimizer = Optimizer.from_params(
            Params({"type": name, **options}), model_parameters=[("w", weight)]
        )
        for _ in range(5):
            weight.grad = weight.detach() * torch.tensor([1.0, -2, 3])
            optimizer.step()
        return weight.detach()

    options = {"lr": 0.01, "weight_decay": 0.1}
    expected = stepped("adamw", **options)
    torch.testing.assert_close(stepped("huggingface_adamw", **options), expected, atol=1e-4, rtol=0)
    assert stepped("huggingface_adamw", correct_bias=False, **options)[0] < expected[0]
    assert stepped("huggingface_adafactor")[0] < 1


@pytest.mark.parametrize(
    "scheduler", [{"type": "reduce_on_plateau"}, {"type": "cosine", "t_initial": 2}]
)
def test_schedulers_train_and_recover(scheduler, tmp_path):
    config = stock_project(tmp_path, learning_rate_scheduler=scheduler)
    train_here(config, tmp_path / "run")
    for path in tmp_path.glob("run/*_e2_b0.th"):
        path.unlink()
    train_here(config, tmp_path / "run", recover=True)
    assert metrics_of(tmp_path / "run")["epoch"] == 1
    assert json.loads((tmp_path / "run/config.json").read_text()) == config


@pytest.mark.parametrize("option", ["grad_norm", "grad_clipping"])
def test_sparse_gradients_are_clipped(option, tmp_path):
    def change(limit):
        optimizer = {"type": "sgd", "lr": 1}
        config = stock_project(tmp_path, optimizer=optimizer, num_epochs=1, **{option: limit})
        config["model"]["text_field_embedder"]["token_embedders"]["tokens"]["sparse"] = True
        return train_here(
            config, tmp_path / str(limit)
        ).text_field_embedder.token_embedder_tokens.weight

    assert 0 < (change(1e-3) - change(1e-9)).abs().max() < 2.1e-3


def test_span_f1_is_summed_over_processes(tmp_path):
    config = stock_project(tmp_path, num_epochs=1) | {"distributed": {"cuda_devices": [-1, -1]}}
    del config["trainer"]["cuda_device"]
    allennlp("train", write_config(config, tmp_path), "-s", tmp_path / "run", env={})
    output = tmp_path / "scores.json"
    allennlp(
        "evaluate", tmp_path / "run/model.tar.gz", tmp_path / "tagged.txt", "--output-file", output
    )
    expected = json.loads(output.read_text())["f1-measure-overall"]
    assert metrics_of(tmp_path / "run")["validation_f1-measure-overall"] == expected


def test_an_archive_cannot_write_outside_its_folder(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../stray"), io.BytesIO())
    with pytest.raises(tarfile.FilterError):
        load_archive(tmp_path / "model.tar.gz")
    assert not (tmp_path / "temp/stray").exists()


def test_an_absent_or_damaged_archive_is_named(demo_archive, tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes(demo_archive.read_bytes()[:5000])
    for name in ("cut.tar.gz", "absent.tar.gz"):
        done = allennlp("predict", tmp_path / name, "-", stdin="", fails=True)
        assert f"{name} is absent, damaged or not a model archive" in done.stderr


@pytest.mark.parametrize(("given", "expected"), [({}, "300"), ({"GOMP_SPINCOUNT": "9"}, "9")])
def test_idle_threads_spin_briefly_unless_the_user_says_otherwise(given, expected, monkeypatch):
    for name in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY"):
        monkeypatch.delenv(name, raising=False)
    done = python(
        f"import os; os.environ |= {given}; import allennlp; print(os.environ['GOMP_SPINCOUNT'])"
    )
    assert done.stdout.strip() == expected
