"""One run's folder, and the `allennlp` commands that fill it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from allennlp.models import Model

from xslot.files.atomic import write_text
from xslot.inference.prediction import Prediction
from xslot.text.utterance import Utterance
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.experiments.fingerprints import code_digest, config_digest
from xslot_plugin.experiments.plan import Run
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.models.config_parts import is_a
from xslot_plugin.models.joint import JointModel
from xslot_plugin.models.train_command import train_command

_READING_OPTIONS = ("on_bad_row", "exclude_intents", "encoding", "max_instances", "task")


@dataclass(eq=False)
class Job:
    """One run, in a folder named for all that it depends on: a changed run finds no old result."""

    run: Run
    folder: Path
    source: Job | None
    failure: str | None = None

    @property
    def archive(self) -> Path:
        return self.folder / "run" / "model.tar.gz"

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def is_done(self) -> bool:
        return (self.folder / "predictions.jsonl").exists()

    def commands(self, gpu: bool) -> Iterator[list[object]]:
        """Yields the commands that are left. Each must succeed before the next is asked for."""
        run, trained = self.archive.parent, self.folder / "trained"
        if not trained.exists():
            config = self.folder / "config.json"
            write_text(config, json.dumps(self._config(), indent=2))
            yield [*train_command(config, run), "--file-friendly-logging"]
            trained.touch()
            for checkpoint in run.glob("*.th"):
                checkpoint.unlink()
        requests, draft = self.folder / "test.jsonl", self.folder / "predictions.draft"
        write_text(requests, "".join(f"{json.dumps(each.to_json())}\n" for each in self._test_rows))
        options = ["--predictor", "xslot", "--silent", "--cuda-device", 0 if gpu else -1]
        yield ["predict", self.archive, requests, "--output-file", draft, *options]
        draft.replace(draft.with_suffix(".jsonl"))

    def outcomes(self) -> list[Outcome]:
        with (self.folder / "predictions.jsonl").open(encoding="utf-8") as lines:
            predictions = list(map(json.loads, lines))
        tags_slots = self._tags_slots()
        pairs = zip(self._test_rows, predictions, strict=True)
        return [Outcome(Prediction.from_json(*pair, has_slots=tags_slots)) for pair in pairs]

    def _tags_slots(self) -> bool:
        model, task = self.run.config["model"], self.run.config["dataset_reader"].get("task")
        return task != "intent" and (
            not is_a(model, Model, JointModel) or model.get("slot_head") is not None
        )

    @cached_property
    def _test_rows(self) -> list[Utterance]:
        config = self.run.config
        reader = config.get("validation_dataset_reader") or config["dataset_reader"]
        options = {key: reader[key] for key in _READING_OPTIONS if key in reader}
        return UtteranceReader(**options).utterances(config["test_data_path"])

    def _config(self) -> dict[str, Any]:
        config = json.loads(json.dumps(self.run.config)) | {"evaluate_on_test": False}
        if self.source is not None:
            initializer = config["model"]["initializer"] = config["model"].get("initializer") or {}
            transfer = initializer.setdefault("transfer", {})
            transfer |= {"archive": str(self.source.archive), "source_config": None}
        return config


def jobs_of(runs: list[Run], folder: Path, packages: list[str]) -> dict[Run, Job]:
    """Runs that are alike share a job, whatever their names."""
    code = code_digest(packages)
    jobs: dict[Run, Job] = {}
    by_digest: dict[str, Job] = {}
    for run in runs:
        source = jobs[run.source] if run.source else None
        digest = config_digest(
            run.config, folder, code, source.folder.name[-12:] if source else ""
        )[:12]
        name = re.sub(r"\W+", "-", run.name)[:60].strip("-")
        own = next((folder / "runs").glob(f"*-{digest}"), folder / "runs" / f"{name}-{digest}")
        jobs[run] = by_digest.setdefault(digest, Job(run, own, source))
    return jobs
