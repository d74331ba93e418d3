"""Marks the loader's translations with their sources' slots, afresh as the model improves."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from allennlp.training import TrainerCallback
from more_itertools import chunked
from torch.nn import functional

from xslot.errors import UserError
from xslot.formats.sheets import write_utterances
from xslot.formats.translations import Translation, as_source
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.projection import Emissions, Projected, Projector
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.metrics.outcomes import Outcome
from xslot_plugin.metrics.scores import Scores
from xslot_plugin.models.joint import JointModel, NetworkRun
from xslot_plugin.modules.crf.chain import as_array
from xslot_plugin.training.reading import network_runs
from xslot_plugin.training.trainer import FastTrainer

PROJECTED = "projected.csv"
ESTIMATED = "estimated_"  # Starts the names of scores on the translations of dev rows.
_MAX_DEV_ROWS = 3000
_ROWS_AT_ONCE = 10_000


@TrainerCallback.register("xslot_projection")
class Projection(TrainerCallback):
    """Projects the rows of each epoch, once a share `start` of the epochs is done.

    Until then, and below `min_confidence`, a row teaches only its intent. `dev` has translations of
    the dev rows, which give an estimate of the scores.
    """

    def __init__(
        self,
        serialization_dir: str,
        dev: Any = None,
        start: float = 0.2,
        alignment_weight: float = 2.0,
        min_confidence: float = 0.5,
    ) -> None:
        super().__init__(serialization_dir)
        self._dev_paths, self._start = dev, start
        self._weight, self._min_confidence = alignment_weight, min_confidence
        self._marked: dict[int, Utterance] = {}  # The next epoch's, by their places

    def on_start(self, trainer: FastTrainer, is_primary: bool = True, **kwargs: Any) -> None:
        model, loader, dev = trainer.model, trainer.data_loader, trainer._validation_data_loader
        if not isinstance(model, JointModel) or not getattr(loader, "translations", None):
            raise UserError('Projection needs the "xslot" model, and "translations" in its loader.')
        self._pairs: list[Translation] = list(loader.translations)
        if self._dev_paths and isinstance(dev, UtteranceLoader):
            held_out = loader.reader.translations(self._dev_paths, dev.utterances)
            self._pairs += Random(0).sample(held_out, min(len(held_out), _MAX_DEV_ROWS))
        self._projector = None
        if model.slot_head is not None:
            self._projector = Projector(self._pairs, model.slot_head.tags, self._weight)
        loader.use_marked(self._marked)

    def on_epoch(
        self,
        trainer: FastTrainer,
        metrics: dict[str, Any],
        epoch: int,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if not self._start * trainer._num_epochs <= epoch + 1 < trainer._num_epochs:
            return
        with trainer.averaged_weights():
            found = self._project(trainer, trainer.data_loader.drawn_translations(epoch + 1))
        self._marked = {
            place: row for place, (row, chance) in found.items() if chance >= self._min_confidence
        }
        trainer.data_loader.use_marked(self._marked)

    def on_end(
        self,
        trainer: FastTrainer,
        metrics: dict[str, Any] | None = None,
        epoch: int | None = None,
        is_primary: bool = True,
        **kwargs: Any,
    ) -> None:
        if metrics is None or not is_primary:
            return
        loader, size = trainer.data_loader, len(trainer.data_loader.translations)
        found = self._project(trainer, range(len(self._pairs)))
        rows = [found.get(place, Projected(own, 1.0)) for place, (_, own) in enumerate(self._pairs)]
        _write(Path(self.serialization_dir, PROJECTED), rows[:size], loader.translations)
        loader.held_out_translations = [row for row, _ in rows[size:]]
        metrics |= _estimates(trainer.model, loader)

    def state_dict(self) -> dict[str, Any]:
        return {"marked": self._marked}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._marked = state_dict["marked"]

    def _project(self, trainer: FastTrainer, places: Iterable[int]) -> dict[int, Projected]:
        if self._projector is None:
            return {}
        pairs = self._pairs
        projected: dict[int, Projected] = {}
        needed = sorted(
            filter(self._projector.is_needed, places), key=lambda n: pairs[n].source.text
        )
        for chunk in chunked(needed, _ROWS_AT_ONCE):
            for found in _emissions(
                trainer.model, trainer.data_loader, {n: pairs[n] for n in chunk}
            ):
                projected.update(self._projector(found))
        return projected


def _emissions(
    model: JointModel, loader: UtteranceLoader, pairs: dict[int, Translation]
) -> Iterator[dict[int, Emissions]]:
    """Runs the model on the sources, and then on batches of their translations."""
    sources = list({id(source): source for source, _ in pairs.values()}.values())
    vectors = {
        id(row): own
        for run in network_runs(model, loader, sources)
        for row, own in zip(run.utterances, _word_vectors(run), strict=True)
    }
    places, decoder = {id(own): place for place, (_, own) in pairs.items()}, model.decoder()
    for run in network_runs(model, loader, [own for _, own in pairs.values()]):
        scores = {name: as_array(each) for name, each in model.scores(run.output).items()}
        found = {}
        for row, (units, own) in enumerate(zip(run.units, _word_vectors(run), strict=True)):
            place = places[id(run.utterances[row])]
            chain = decoder.transitions(int(scores["copies"][row]) if "copies" in scores else 0, 1)
            likeness = own @ vectors[id(pairs[place].source)].T
            found[place] = Emissions(
                units, scores["emissions"][row, : len(units.tokens)], chain, likeness
            )
        yield found


def _word_vectors(run: NetworkRun) -> list[np.ndarray]:
    vectors = as_array(functional.normalize(run.output.shared.float(), dim=-1))
    return [own[: len(row.tokens)] for row, own in zip(run.utterances, vectors, strict=True)]


def _write(path: Path, rows: list[Projected], translations: list[Translation]) -> None:
    """Writes the least sure rows first, as those are the ones to correct."""
    pairs = sorted(zip(rows, translations, strict=True), key=lambda pair: pair[0].confidence)
    write_utterances(
        path,
        [
            (row, {"confidence": f"{chance:.3f}", "source": as_source(source)})
            for (row, chance), (source, _) in pairs
        ],
    )


def _estimates(model: JointModel, loader: UtteranceLoader) -> dict[str, float]:
    scores = Scores()
    for run in network_runs(model, loader, loader.held_out_translations):
        for prediction in model.decode(run):
            scores.add(Outcome(prediction), prediction.utterance.language)
    languages = tuple(f"_{code}" for code in scores.counts)
    return {
        ESTIMATED + key: each for key, each in scores.metrics().items() if key.endswith(languages)
    }
