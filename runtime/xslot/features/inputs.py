"""Makes an exported network's input from utterances, as the export's settings say."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from xslot.features.batching import UNKNOWN, Arrays, WordBatcher, WordInput, padded
from xslot.features.characters import character_ids
from xslot.features.gazetteer import NameMatcher
from xslot.features.subwords import PieceSplitter
from xslot.features.unigram import PieceTable
from xslot.features.vectors import VectorRows
from xslot.features.windows import Frame, plan_windows
from xslot.features.word_parts import WordCutter
from xslot.features.words import WordLookup
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance

Settings = dict[str, Any]


class Inputs:
    """Each input has a folder named for its number. Its arrays are named like `0.ids`."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._lowercase, languages = settings["lowercase"], settings["languages"]
        self._cutter = WordCutter(settings["cut_rules"])
        self._frames: dict[str, Frame] = {}
        self._gazetteers: dict[str, NameMatcher] = {}
        by_word = {}
        for key, own in ((str(n), each) for n, each in enumerate(settings["inputs"])):
            if own["kind"] == "gazetteer":
                self._gazetteers[key] = NameMatcher(folder / key)
            else:
                by_word[key] = _word_input(folder / key, own, languages)
            if "frame" in own:
                self._frames[key] = Frame(*own["frame"])
        self._words = WordBatcher(by_word, languages, lowercase=self._lowercase)
        self.has_transformer = bool(self._frames)

    def __call__(self, utterances: Sequence[Utterance]) -> tuple[Arrays, Sequence[Utterance]]:
        """Gives the arrays, and the utterances split into what the slot head will tag."""
        language, groups = self._words(utterances)
        for key, frame in self._frames.items():
            groups[key] |= plan_windows(groups[key]["ids"], frame)._asdict()
        for key, names in self._gazetteers.items():
            features = [names.features(self._normal(row), row.joined) for row in utterances]
            groups[key] = {"features": padded(features)}
        arrays = {
            f"{key}.{name}": each for key, own in groups.items() for name, each in own.items()
        }
        arrays["language"] = language
        if not self._cutter.rules:
            return arrays, utterances
        parts = self._cutter.parts(utterances)
        return arrays | {
            "part_words": parts.words,
            "part_features": parts.features,
        }, parts.utterances

    def _normal(self, utterance: Utterance) -> list[str]:
        return [normalize_word(token, lowercase=self._lowercase) for token in utterance.tokens]


def _word_input(folder: Path, settings: Settings, languages: list[str]) -> WordInput:
    kind, width, is_distinct = settings["kind"], settings["width"], settings["distinct"]
    if kind == "pieces":
        table = PieceTable(folder) if (folder / "unigram.json").exists() else None
        options = settings["natural_spacing"], settings["restore_case"]
        splitter = PieceSplitter((folder / "tokenizer.json").read_bytes(), width, *options, table)
        return WordInput(lambda word, _: splitter.ids(word), width, is_distinct)
    if kind == "vectors":
        rows = VectorRows(folder)
        return WordInput(lambda *word: [rows.row(*word, borrow=True)], width, is_distinct)
    known = json.loads((folder / "known.json").read_bytes())
    if kind == "characters":
        return WordInput(
            lambda word, _: character_ids(word, known, UNKNOWN, width), width, is_distinct
        )
    vectors = VectorRows(folder) if (folder / "words.json").exists() else None
    lookup = WordLookup(known, vectors, languages if settings["per_language"] else None)
    return WordInput(lookup, width, is_distinct)
