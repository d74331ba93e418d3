import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, DatasetReader, Instance, TensorDict, Vocabulary
from allennlp.nn.util import move_to_device

from xslot.errors import UserError
from xslot.features.batching import group_by_size
from xslot.text.languages import closest_language, normalize_language
from xslot.text.spans import Span
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter
from xslot_plugin.data.batching import Batcher
from xslot_plugin.data.readers import UtteranceReader

logger = logging.getLogger(__name__)

TRAINING_OPTIONS = (
    "shuffle",
    "upsample",
    "sample",
    "length_noise",
    "augment",
    "max_rows",
    "unlabelled",
    "taught",
    "unlabelled_share",
    "extra_rows",
    "translations",
    "translated_rows",
)
_MAX_REPEATS = 4  # Of an unlabelled row in one epoch.


@DataLoader.register("xslot")
class UtteranceLoader(DataLoader):
    """Batches utterances of like length, in an order that depends on seed and epoch alone.

    Its options are described in docs/components.md.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        batch_size: int = 64,
        shuffle: bool = False,
        upsample: float = 0.0,
        sample: dict[str, int] | None = None,
        length_noise: float = 0.1,
        augment: list[Augmenter] | None = None,
        max_rows: int | None = None,
        unlabelled: Any = None,
        taught: Any = None,
        unlabelled_share: float = 0.3,
        extra_rows: int | None = None,
        translations: Any = None,
        translated_rows: int | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(reader, UtteranceReader):
            raise UserError('The "xslot" data loader needs one of the "xslot" dataset readers.')
        if batch_size < 1:
            raise UserError(f'"batch_size" is {batch_size}; it must be 1 or more.')
        self.reader = reader
        self._batch_size = batch_size
        self._shuffle = shuffle
        self._upsample, self._max_rows = upsample, max_rows
        self._length_noise = length_noise
        self.augmenters = augment or []
        self._seed = torch.initial_seed() if seed is None else seed
        self.utterances = _subsample(reader.utterances(data_path), sample or {}, self._seed)
        self.unlabelled = reader.unlabelled(unlabelled) if unlabelled else []
        self.unlabelled += reader.utterances(taught) if taught else []
        self.translations = (
            reader.translations(translations, self.utterances) if translations else []
        )
        if translations and not self.translations:
            raise UserError(f"{translations}: no translation has a source in the training data.")
        self._translated_rows = min(translated_rows or math.inf, len(self.translations))
        self._marked: dict[int, Utterance] = {}
        self.held_out_translations: list[Utterance] = []  # Of dev rows, once training ends
        for augmenter in self.augmenters:
            augmenter.study(self.utterances)
        self._rows = _rows_by_language(self.utterances)
        counts = (f"{len(rows):,} in {code or 'no language'}" for code, rows in self._rows.items())
        logger.info("Read utterances: %s", ", ".join(counts))
        labelled = len(self._upsampled(np.random.default_rng(0)))
        self.extra_rows = extra_rows or min(
            round(unlabelled_share * labelled), _MAX_REPEATS * len(self.unlabelled)
        )
        self.use_extra(self.unlabelled)
        self._batcher: Batcher | None = None
        self._device = torch.device("cpu")
        self.epoch = 0

    def use_extra(self, utterances: list[Utterance]) -> None:
        """Sets the rows to train on for the unlabelled ones. With none, labelled rows stand in."""
        self._extra = utterances
        self.use_marked(self._marked)

    def use_marked(self, marked: dict[int, Utterance]) -> None:
        """Sets the rows to train on for the translations at some places."""
        self._marked = marked
        translated = [marked.get(n, each.utterance) for n, each in enumerate(self.translations)]
        self._pool = self.utterances + translated + self._extra
        self._lengths = [len(utterance.tokens) for utterance in self._pool]

    def drawn_translations(self, epoch: int) -> list[int]:
        """Gives the places of an epoch's translations. All are read before any is read again."""
        order = np.random.default_rng(self._seed).permutation(len(self.translations))
        count = int(self._translated_rows)
        return np.roll(order, -epoch * count)[:count].tolist()

    def iter_instances(self) -> Iterator[Instance]:
        """Yields instances for the vocabulary: augmented ones too, as they bring words."""
        generator = random.Random(self._seed)
        changed = (self._augmented(each, generator) for each in self.utterances)
        longer = _longer_slots(each.source for each in self.translations)
        for utterance in chain(self.utterances, changed if self.augmenters else (), longer):
            instance = self.reader.text_to_instance(utterance)
            self.reader.apply_token_indexers(instance)
            yield instance
        for utterance in chain(self.unlabelled, (each.utterance for each in self.translations)):
            yield self.reader.unlabelled_instance(utterance)

    def index_with(self, vocab: Vocabulary) -> None:
        self._batcher = Batcher(self.reader, vocab)

    def set_target_device(self, device: torch.device) -> None:
        self._device = device

    def __len__(self) -> int:
        return len(self._plan(self.epoch))

    def __iter__(self) -> Iterator[TensorDict]:
        epoch, self.epoch = self.epoch, self.epoch + 1
        generator = random.Random(
            f"{self._seed} {epoch} {dist.get_rank() if is_distributed() else 0}"
        )
        return (self._tensors(rows, generator) for rows in self._plan(epoch))

    def inputs(self, utterances: list[Utterance]) -> Iterator[TensorDict]:
        """Batches any utterances as they are, in order of length, and with no labels."""
        assert self._batcher is not None, "Call index_with first."
        for _, batch in self._batcher.by_length(utterances):
            yield batch | {"tokens": move_to_device(batch["tokens"], self._device)}

    def _tensors(self, rows: list[int], generator: random.Random) -> TensorDict:
        assert self._batcher is not None, "Call index_with first."
        utterances = [self._augmented(self._pool[row], generator) for row in rows]
        batch = self._batcher.labelled(utterances)
        metadata = batch.pop("metadata")  # Holds no tensors, and is slow to walk.
        for each, row, changed in zip(metadata, rows, utterances, strict=True):
            if changed.intent == self._pool[row].intent:  # Otherwise it means something else now.
                each["unaugmented"] = self._pool[row].text
        return {**move_to_device(batch, self._device), "metadata": metadata}

    def _augmented(self, utterance: Utterance, generator: random.Random) -> Utterance:
        for augment in self.augmenters:
            if augment.rate and generator.random() < augment.rate:
                utterance = augment(utterance, generator)
        return utterance

    def _plan(self, epoch: int) -> list[list[int]]:
        """Plans this process's batches. Every process plans them all, and takes its share."""
        generator = np.random.default_rng([self._seed, epoch])
        rows = self._upsampled(generator)
        if self.extra_rows:
            extra = np.arange(len(self._pool) - len(self._extra), len(self._pool))
            drawn = generator.permutation(extra if len(extra) else rows)
            rows = np.concatenate([rows, np.resize(drawn, self.extra_rows)])
        translated = np.array(self.drawn_translations(epoch), int)
        rows = np.concatenate([rows, len(self.utterances) + translated])
        keys = np.array(self._lengths, float)[rows]
        if self._shuffle:
            keys *= generator.uniform(1 - self._length_noise, 1 + self._length_noise, len(rows))
            keys += generator.uniform(0, 0.01, len(rows))
        order = rows[keys.argsort(kind="stable")].tolist()
        batches = list(group_by_size(order, self._lengths, self._batch_size))
        if self._shuffle:
            generator.shuffle(batches)
        if not is_distributed():
            return batches
        workers = dist.get_world_size()
        if self._shuffle:  # Training steps are taken together, so all need as many.
            batches += (batches * workers)[: -len(batches) % workers]
        return batches[dist.get_rank() :: workers]

    def _upsampled(self, generator: np.random.Generator) -> np.ndarray:
        groups = [
            generator.permutation(rows)[: self._max_rows] if self._max_rows else rows
            for rows in self._rows.values()
        ]
        wanted = round(self._upsample * max(map(len, groups)))
        parts = [
            np.resize(generator.permutation(rows), wanted) if len(rows) < wanted else rows
            for rows in groups
        ]
        return np.concatenate(parts)


def _longer_slots(sources: Iterable[Utterance]) -> Iterator[Utterance]:
    """Makes a slot of two words for each type, as one word can become several in a translation."""
    rows = {slot.kind: row for row in sources for slot in row.slots or ()}
    for kind, row in rows.items():
        doubled = Utterance.from_tokens(row.tokens[:1] * 2, language=row.language)
        yield doubled.with_slots((Span(kind, 0, 2).to_slot(doubled.offsets),))


def _rows_by_language(utterances: list[Utterance]) -> dict[str | None, list[int]]:
    rows = defaultdict(list)
    for row, utterance in enumerate(utterances):
        rows[utterance.language].append(row)
    return dict(rows)


def _subsample(utterances: list[Utterance], sizes: dict[str, int], seed: int) -> list[Utterance]:
    """Keeps so many rows of each language. With one seed, a smaller sample lies in a larger."""
    rows = _rows_by_language(utterances)
    for code, size in sizes.items():
        language = closest_language(normalize_language(code), [each for each in rows if each])
        if language is None:
            raise UserError(f'"sample" names {code}, which the training data does not have.')
        if not 0 <= size <= len(rows[language]):
            raise UserError(f'"sample" asks for {size} of the {len(rows[language])} {code} rows.')
        random.Random(f"{seed} {language}").shuffle(rows[language])
        del rows[language][size:]
    kept = [utterances[row] for row in sorted(row for each in rows.values() for row in each)]
    if not kept:
        raise UserError('"sample" leaves no training data.')
    return kept
