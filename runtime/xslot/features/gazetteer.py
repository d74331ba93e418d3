"""Finds listed names (Do & Gaspers 2019, section 2) and matches of regexes in an utterance."""

import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from xslot.features.patterns import PatternMatcher
from xslot.text.tokens import normalize_word


class NameMatcher:
    """Reads the folder that `write_names` filled."""

    def __init__(self, folder: Path) -> None:
        self.files = {file.name: file.read_bytes() for file in folder.glob("*.json")}
        self.types: list[str] = json.loads(self.files["types.json"])
        self._patterns = PatternMatcher(json.loads(self.files.get("patterns.json", "[]")))

    def features(self, words: Sequence[str], joined: Sequence[bool] = ()) -> list[int]:
        """Gives 2i - 1 on the first word of a name of type i, 2i on its others, and 0 elsewhere.

        `joined` tells for each word whether it follows the one before it with no space.
        """
        features = [0] * len(words)
        matches = [
            *self._matches([name_key(word) for word in words]),
            *self._patterns.matches(words, joined),
        ]
        for start, end, number in sorted(matches, key=lambda match: match[0] - match[1]):
            if not any(features[start:end]):
                features[start:end] = [2 * number - 1] + [2 * number] * (end - start - 1)
        return features

    def _matches(self, keys: list[str]) -> Iterator[tuple[int, int, int]]:
        names, numbers = self._sorted_names
        for start in (position for position, key in enumerate(keys) if key):
            phrase, index = "", 0
            for end in range(start, len(keys)):
                phrase += keys[end]
                index = bisect_left(names, phrase, index)
                if index == len(names) or not names[index].startswith(phrase):
                    break
                if keys[end] and names[index] == phrase:
                    yield start, end + 1, numbers[index]

    @cached_property
    def _sorted_names(self) -> tuple[list[str], list[int]]:
        return json.loads(self.files["names.json"])


def write_names(folder: Path, keys: dict[str, list[str]], patterns: dict[str, list[str]]) -> None:
    """Saves each type's `name_key`s and regexes. A name of two types goes to the first by name."""
    types = sorted({*keys, *patterns})
    numbers: dict[str, int] = {}
    for number, kind in enumerate(types, start=1):
        for key in keys.get(kind, ()):
            numbers.setdefault(key, number)
    ordered = sorted(numbers)
    numbered = [(each, types.index(kind) + 1) for kind, own in patterns.items() for each in own]
    (folder / "patterns.json").write_text(json.dumps(numbered))
    (folder / "types.json").write_text(json.dumps(types))
    (folder / "names.json").write_text(json.dumps([ordered, [numbers[key] for key in ordered]]))


def name_key(name: str) -> str:
    """Drops case and spaces, so that a name matches however a text was split into tokens."""
    return "".join(normalize_word(name).split())
