from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any, Optional

from xslot_plugin.data.atomic import write_once
from xslot_plugin.data.augmentation import Augmenter, reworded
from xslot_plugin.data.dictionary import read_dictionary
from xslot_plugin.data.errors import UserError
from xslot_plugin.data.languages import primary_language
from xslot_plugin.data.licences import copy_licence
from xslot_plugin.data.paths import data_paths
from xslot_plugin.data.store import open_store
from xslot_plugin.data.tokenizer import normalize_word
from xslot_plugin.data.utterance import Utterance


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
        parts = []
        for token in utterance.tokens:
            entry = dictionary.get(normalize_word(token))
            if entry and random.random() < self._word_rate:
                parts.append(_tokens(random.choices(entry[0], cum_weights=entry[1])[0]))
            else:
                parts.append((token,))
        return reworded(utterance, parts, language=None)


@lru_cache(maxsize=1 << 16)
def _tokens(translation: str) -> tuple[str, ...]:
    return Utterance.from_text(translation).tokens
