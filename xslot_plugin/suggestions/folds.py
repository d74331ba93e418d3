"""Predicts each labelled row with a model that was trained on the others."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from xslot.errors import UserError
from xslot.formats import json_lines
from xslot.inference.prediction import Prediction
from xslot.text.utterance import Utterance
from xslot.text.wording import wording_digest
from xslot_plugin.predictors.predictor import load_predictor
from xslot_plugin.scaffold.project import Project
from xslot_plugin.scaffold.recipes import Stage
from xslot_plugin.scaffold.schedule import schedule

FOLDS = 3
MIN_ROWS = 30
_SHARE_OF_EPOCHS = 0.5  # Of the usual ones, which leaves less time to learn wrong labels


def cross_predicted(
    rows: list[Utterance], recipe: str, encoder: str, n_best: int
) -> Iterator[Prediction]:
    # Rows that are worded alike stay together, or one would vouch for the other.
    folds = [wording_digest(row.text) // 10 % FOLDS for row in rows]
    if len(rows) < MIN_ROWS or len(set(folds)) < FOLDS:
        raise UserError(f"Checking rows that the model trained on needs {MIN_ROWS} different ones.")
    epochs = max(int(_SHARE_OF_EPOCHS * schedule(recipe, rows).epochs), 2)
    with tempfile.TemporaryDirectory() as scratch:
        folder, stage = Path(scratch), Stage("experiment", rows, [])
        Project(folder, recipe, [stage], encoder).write()
        for fold in range(FOLDS):
            print(f"Training model {fold + 1} of {FOLDS}, without a third of the rows.", flush=True)
            parts: tuple[list[Utterance], ...] = [], []
            for row, own in zip(rows, folds, strict=True):
                parts[own == fold].append(row)
            json_lines.write(folder / stage.data_file("train"), parts[False])
            _train(folder, epochs)
            yield from load_predictor(folder / "run").backend.predict(parts[True], n_best)


def _train(folder: Path, epochs: int) -> None:
    changes = json.dumps({"trainer.num_epochs": epochs, "model.scope": False})
    command = ["train", "experiment.jsonnet", "-s", "run", "--force", "--overrides", changes]
    done = subprocess.run(
        [sys.executable, "-m", "allennlp", *command], cwd=folder, capture_output=True, check=False
    )
    if done.returncode:
        raise UserError(f"Training failed: {done.stderr.decode(errors='replace')[-1000:]}")
