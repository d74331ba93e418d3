from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any, Optional

from xslot.errors import UserError
from xslot.files.atomic import write_once
from xslot.files.licences import copy_licence
from xslot.files.store import open_store
from xslot.formats.dictionary import read_dictionary
from xslot.formats.paths import data_paths
from xslot.text.languages import primary_language
from xslot.text.rewording import anchored_slots, cut_tokens, reworded, unchanged_tokens
from xslot.text.tokens import normalize_word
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
        source: Optional[str] = "en",
        rate: float = 0.7,
        word_rate: float = 0.7,
        serialization_dir: Optional[str] = None,
    ) -> None:
        super().__init__(rate)
        self._source, self._word_rate = primary_language(source), word_rate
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
        if primary_language(utterance.language) not in (self._source, None):
            return utterance
        dictionary = random.choice(self._dictionaries)
        slots = anchored_slots(utterance)
        replacements, cut = unchanged_tokens(utterance, slots), cut_tokens(slots)
        for place, token in enumerate(utterance.tokens):
            entry = dictionary.get(normalize_word(token))
            if entry and random.random() < self._word_rate and place not in cut:
                replacements[place] = _tokens(random.choices(entry[0], cum_weights=entry[1])[0])
        return reworded(utterance, slots, replacements, language=None)


@lru_cache(maxsize=1 << 16)
def _tokens(translation: str) -> tuple[str, ...]:
    return Utterance.from_text(translation).tokens
