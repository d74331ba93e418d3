"""Runs an exported model on ONNX Runtime."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xslot.errors import UserError
from xslot.features.batching import by_length
from xslot.features.inputs import Inputs
from xslot.files.cores import usable_cores
from xslot.formats.synonyms import Synonyms
from xslot.inference.decoding import Decoder, Scores
from xslot.inference.pipeline import Pipeline
from xslot.inference.prediction import REJECT_BELOW, Prediction
from xslot.text.utterance import Utterance

FORMAT_VERSION = 1
SETTINGS, NETWORK, DECODER = "export.json", "network.onnx", "decoder.npz"
INTENTS_FOLDER = "intents"  # Of a combined model: the export that gives its intents
_MAX_THREADS = 4  # Utterances are too short to gain from more.


def load(
    folder: str | Path,
    *,
    n_best: int = 1,
    reject_below: float = REJECT_BELOW,
    threads: int | None = None,
) -> Pipeline:
    """Loads what `allennlp xslot export` wrote. The result is safe to call from threads."""
    folder = Path(folder)
    if not (folder / SETTINGS).is_file():
        raise UserError(
            f"{folder}: not an exported model. Write one with `allennlp xslot export ARCHIVE DIR`."
        )
    try:
        return Pipeline(OnnxBackend(folder, threads), Synonyms.load(folder), n_best, reject_below)
    except UserError:
        raise
    except Exception as error:  # ONNX Runtime's errors have no other common base.
        raise UserError(f"{folder}: the export is damaged or incomplete ({error}).") from error


class OnnxBackend:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        settings = json.loads((folder / SETTINGS).read_bytes())
        if settings["format"] > FORMAT_VERSION:
            raise UserError(
                f"{folder}: this export has format version {settings['format']}, and this xslot "
                f"reads up to {FORMAT_VERSION}. Upgrade xslot-runtime."
            )
        self.languages: list[str] = settings["languages"]
        self._inputs = Inputs(folder / "inputs", settings)
        with np.load(folder / DECODER) as saved:
            temperatures, *chain = saved.values()
        self._decoder = Decoder(settings["tags"], settings["intents"], temperatures, chain)
        self._session = open_session(folder / NETWORK, threads)
        self._input_names = [each.name for each in self._session.get_inputs()]
        self._output_names = [each.name for each in self._session.get_outputs()]
        has_second = settings.get("is_combined", False)
        self._intents = OnnxBackend(folder / INTENTS_FOLDER, threads) if has_second else None

    def predict(self, utterances: Sequence[Utterance], n_best: int = 1) -> list[Prediction]:
        predictions = [Prediction(utterance) for utterance in utterances]
        for rows in by_length(utterances, 16 if self._inputs.has_transformer else 64):
            batch = [utterances[row] for row in rows]
            arrays, units = self._inputs(batch)
            outputs = self._session.run(None, {name: arrays[name] for name in self._input_names})
            scores = Scores(**dict(zip(self._output_names, outputs, strict=True)))
            for row, found in zip(
                rows, self._decoder.decode(scores, batch, units, n_best), strict=True
            ):
                predictions[row] = found
        if self._intents is not None:
            for own, other in zip(
                predictions, self._intents.predict(utterances, n_best), strict=True
            ):
                own.take_intents(other)
        return predictions


def open_session(network: Path | bytes, threads: int | None = None) -> Any:
    # Otherwise importing it stores a device id in the home folder, and starts to send usage events.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    default = int(wanted) if wanted.isdecimal() else min(usable_cores(), _MAX_THREADS)
    options.intra_op_num_threads = threads or default
    options.enable_mem_pattern = False  # It would keep a plan for every shape.
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
