import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from allennlp import commands
from allennlp.commands import train
from allennlp.common import Params
from allennlp.data import DataLoader, DatasetReader, Vocabulary
from allennlp.models import Model, load_archive

import xslot_plugin  # noqa: F401
from tests.forked import run_forked
from xslot.formats.reading import read_files
from xslot.inference.prediction import Guess, Prediction
from xslot.text.utterance import Utterance
from xslot_plugin.metrics.outcomes import Outcome

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
SAMPLES = ROOT / "tests" / "samples"
DATA = ROOT / "data"
ALLENNLP = str(Path(sys.executable).with_name("allennlp"))
BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
EXPORT = ROOT / "tests/exports/format-1"
VECTORS = {"files": {code: str(FIXTURES / f"vectors.{code}.vec") for code in ("en", "es")}}

needs_data = pytest.mark.skipif(not (DATA / "schuster").exists(), reason="data/ is absent")


def allennlp(*arguments, fails=False, cwd=ROOT, stdin=None, env=None):
    """Runs the real program. A failure must be a message, not a traceback.

    With an `env`, even an empty one, it starts cold, as libraries read theirs when they load,
    and so do its distributed workers.
    """
    command = [ALLENNLP, *map(str, arguments)]
    if env is None:
        done = run_forked(command, cwd, stdin)
    else:
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 600}
        done = subprocess.run(command, cwd=cwd, input=stdin, env=os.environ | env, **options)
    assert bool(done.returncode) == fails, done.stdout[-2000:] + done.stderr[-4000:]
    assert "Traceback" not in done.stderr, done.stderr[-4000:]
    return done


def allennlp_here(*arguments, fails=False, cwd=ROOT):
    """The same command in this process, which saves seconds where only a message is checked."""
    output, message = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), ""
    with (
        chdir(cwd),
        redirect_stdout(output),
        patch.object(sys, "argv", ["allennlp", *map(str, arguments)]),
    ):
        try:
            commands.main("allennlp")
        except SystemExit as stop:
            message = str(stop.code or "")
    assert bool(message) == fails, message
    return SimpleNamespace(stdout=output.buffer.getvalue().decode(), stderr=message)


def outcome(gold, found, intents=(None, None), confidence=0.5):
    """A judged row, from its gold and predicted tags, and its gold and predicted intent."""
    row = Utterance.from_tokens(["w"] * len(gold), gold, intent=intents[0])
    slots = [Guess(slot, confidence) for slot in row.with_tags(found).slots]
    return Outcome(Prediction(row, slots, intents[1] and [Guess(intents[1], confidence)]))


def labels(result):
    """A prediction's JSON, without what rounding may change."""
    slots = [(each["label"], each["start"], each["end"]) for each in result["slots"]]
    return result["intent"] and result["intent"]["label"], slots, result["route"]


def written(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def contents(folder):
    """Every file under a folder, to show that none was changed."""
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def read(paths):
    files = list(read_files(paths))
    assert [row for file in files for row in file.bad_rows] == []
    return [utterance for file in files for utterance in file.utterances]


def jsonnet_config(name, mixin="{}"):
    """A shipped config with a change, as a plain dict."""
    from _jsonnet import evaluate_snippet

    path = json.dumps(str(ROOT / "training_configs" / f"{name}.jsonnet"))
    return json.loads(evaluate_snippet("test", f"(import {path}) + {mixin}"))


def demo_config(mixin="{}", epochs=2):
    config = jsonnet_config("demo", mixin)
    config["trainer"] |= {"num_epochs": epochs, "cuda_device": -1}
    return config


def write_config(config, folder):
    path = folder / "config.json"
    path.write_text(json.dumps(config))
    return path


def train_here(config, folder, **options):
    """Trains in this process, which is quicker than the program."""
    return train.train_model(Params(json.loads(json.dumps(config))), folder, **options)


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())


def weights(folder):
    return load_archive(folder / "model.tar.gz").model.state_dict()


def build(config, paths=None):
    """An untrained model, and a loader of its training data."""
    config = Params(json.loads(json.dumps(config)))
    reader = DatasetReader.from_params(config["dataset_reader"])
    options = Params({"type": "xslot", "batch_size": 32})
    loader = DataLoader.from_params(
        options, reader=reader, data_path=paths or config["train_data_path"]
    )
    vocab = Vocabulary.from_instances(loader.iter_instances())
    loader.index_with(vocab)
    return Model.from_params(config["model"], vocab=vocab), loader


def with_gradients(model):
    named = model.named_parameters()
    return {name for name, each in named if each.grad is not None and each.grad.any()}
