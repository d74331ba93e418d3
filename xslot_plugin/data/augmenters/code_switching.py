from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

from xslot.errors import UserError
from xslot.files.atomic import write_once
from xslot.files.licences import copy_licence
from xslot.files.store import open_store
from xslot.formats.dictionary import FILLERS, read_dictionary
from xslot.formats.paths import data_paths
from xslot.text.languages import primary_language
from xslot.text.rewording import anchored_slots, cut_tokens, reordered, reworded, unchanged_tokens
from xslot.text.tokens import joined_offsets, normalize_word
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.augmenter import Augmenter


@Augmenter.register("xslot_code_switch")
class CodeSwitch(Augmenter):
    """Translates a share `word_rate` of an utterance's words into one language of `dictionaries`.

    Only utterances in `source`, the language of the dictionaries' first column, are changed. The
    result is in no one language, so it takes, and trains, the shared route.
    """

    def __init__(
        self,
        dictionaries: Any,
        source: str | None = "en",
        rate: float = 0.7,
        word_rate: float = 0.7,
        reorder_rate: float = 0.0,
        filler_rate: float = 0.0,
        serialization_dir: str | None = None,
    ) -> None:
        super().__init__(rate)
        self._source, self._word_rate = primary_language(source), word_rate
        self._reorder_rate, self._filler_rate = reorder_rate, filler_rate
        sources = list(data_paths(dictionaries))
        if not sources:
            raise UserError('"xslot_code_switch" needs one or more "dictionaries".')
        self._dictionaries = [
            {word: (list(each), list(accumulate(each.values()))) for word, each in entries.items()}
            for entries in (read_dictionary(each.path, each.encoding) for each in sources)
        ]

        def record_licences(folder: Path) -> None:
            for path, *_ in sources:
                copy_licence(path, folder / path.name)

        if serialization_dir is not None:
            write_once(open_store(serialization_dir) / "dictionaries", record_licences)

    def __call__(self, utterance: Utterance, random: Random) -> Utterance:
        return self.translate(utterance, random, self._word_rate, self._reorder_rate)

    def translate(
        self, utterance: Utterance, random: Random, word_rate: float, reorder_rate: float
    ) -> Utterance:
        if primary_language(utterance.language) not in (self._source, None):
            return utterance
        dictionary = random.choice(self._dictionaries)
        slots = anchored_slots(utterance)
        replacements, cut = unchanged_tokens(utterance, slots), cut_tokens(slots)
        for place, token in enumerate(utterance.tokens):
            entry = dictionary.get(normalize_word(token))
            if entry and random.random() < word_rate and place not in cut:
                replacements[place] = _tokens(random.choices(entry[0], cum_weights=entry[1])[0])
        switched = reworded(utterance, slots, replacements, language=None)
        if self._filler_rate and FILLERS in dictionary:
            switched = _with_fillers(switched, *dictionary[FILLERS], self._filler_rate, random)
        if reorder_rate and random.random() < reorder_rate:
            switched = _shuffled(switched, random)
        return switched


def _with_fillers(
    utterance: Utterance, fillers: list[str], weights: list[float], rate: float, random: Random
) -> Utterance:
    """Adds words such as particles, outside the slots. They follow a slot twice as often."""
    slots = anchored_slots(utterance)
    inner = {token for each in slots for token in range(each.first, each.last)}
    lasts = {each.last for each in slots}
    size, order = len(utterance.tokens), []
    added: list[str] = []
    for token in range(size):
        order.append(token)
        if token not in inner and random.random() < rate * (1 + (token in lasts)):
            order.append(size + len(added))
            added += random.choices(fillers, cum_weights=weights)
    if not added:
        return utterance
    start = len(utterance.text) + 1
    offsets = [(start + first, start + last) for first, last in joined_offsets(added)]
    longer = replace(utterance, text=" ".join([utterance.text, *added]))
    return reordered(longer.with_offsets((*utterance.offsets, *offsets)), order)


def _shuffled(utterance: Utterance, random: Random) -> Utterance:
    """Shuffles the slots, and runs of the other words, as languages differ in their order."""
    slots = anchored_slots(utterance)
    continues = {token for each in slots for token in range(each.first + 1, each.last + 1)}
    edges = {token for each in slots for token in (each.first, each.last + 1)}
    runs: list[list[int]] = []
    for token in range(len(utterance.tokens)):
        if not runs or (token not in continues and (token in edges or random.random() < 0.5)):
            runs.append([])
        runs[-1].append(token)
    random.shuffle(runs)
    return reordered(utterance, [token for run in runs for token in run])


@lru_cache(maxsize=1 << 16)
def _tokens(translation: str) -> tuple[str, ...]:
    return Utterance.from_text(translation).tokens
