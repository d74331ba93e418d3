"""Finds translations for the training words, beyond those of the user's dictionary."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from xslot.formats.dictionary import FILLERS, Dictionary
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.alignment import align
from xslot_plugin.crosslingual.spaces import Space, centred, nearest

Words = tuple[str, ...]

_MAX_SOURCE_ROWS, _MAX_TARGET_ROWS = 20_000, 10_000
_MIN_TARGET_ROWS = 50  # Aligning fewer gives chance pairs, which are worse than none.
_MAX_WORDS = 40  # Of a sentence to align, which costs the square of this.
_NEAR_SENTENCES = 3
_LONGEST_PHRASE = 4
_LEFT_OUT = 0.5  # Of a sighting: a word may go unaligned only because the pair is rough.
_UNSEEN = 0.1  # Of a sighting, for a given translation that the target text lacks.
_MIN_SHARE = 0.02
_NEAR_WORDS = 3
_FILLED_WORDS = 2500
_ENCODED_WORDS = 3000
_BACKWARD_WEIGHT = 0.15
_FILLERS = 30


class Inducer:
    """Translates from the `language` of the `source` rows."""

    def __init__(self, space: Space, language: str | None, source: Sequence[Utterance]) -> None:
        self._space, self._language = space, language
        self._sentences = _sentences(source, _MAX_SOURCE_ROWS)
        self._vectors: np.ndarray | None = None
        self._counts = Counter(word for each in source for word in map(normalize_word, each.tokens))
        self._common = [w for w, _ in self._counts.most_common() if _is_word(w)][:_FILLED_WORDS]

    def __call__(self, language: str, text: Sequence[Utterance], given: Dictionary) -> Dictionary:
        """Adds to `given` what the target `text` shows, and fills the gaps from the space."""
        sentences = _sentences(text, _MAX_TARGET_ROWS)
        found = given
        if len(sentences) >= _MIN_TARGET_ROWS and self._sentences:
            seen = {word for words in sentences for word in words}
            found = _merged(self._sightings(language, sentences, given), given, seen)
        return self.neighbours(language) | found

    def _sightings(self, language: str, target: dict[Words, str], given: Dictionary) -> Dictionary:
        """Users ask for the same things in every language, so a target sentence's nearest source
        sentences are roughly its translations. Aligning their words gives phrases and counts.
        """
        if self._vectors is None:
            self._vectors = self._space.texts(list(self._sentences.values()), self._language)
        vectors = self._space.texts(list(target.values()), language)
        source = list(self._sentences)
        near = nearest(vectors, self._vectors, _NEAR_SENTENCES)
        pairs = [
            (source[row], words) for words, rows in zip(target, near, strict=True) for row in rows
        ]
        counts: Dictionary = defaultdict(lambda: defaultdict(float))
        for (words, other), origins in zip(pairs, self._align(language, pairs, given), strict=True):
            for position, word in enumerate(words):
                (places,) = (origins == position).nonzero()
                if not len(places):
                    counts[word][""] += _LEFT_OUT / _NEAR_SENTENCES
                elif places[-1] - places[0] + 1 == len(places) <= _LONGEST_PHRASE:
                    counts[word][" ".join(other[places[0] : places[-1] + 1])] += 1 / _NEAR_SENTENCES
        return counts

    def _align(
        self, language: str, pairs: list[tuple[Words, Words]], given: Dictionary
    ) -> list[np.ndarray]:
        ours, theirs = (sorted({word for pair in pairs for word in pair[side]}) for side in (0, 1))
        our_vectors = self._space.texts(ours, self._language)
        their_vectors = self._space.texts(theirs, language)

        def likeness(one: int, other: int) -> float:
            is_given = theirs[other] in given.get(ours[one], ())
            return 1.0 if is_given else our_vectors[one] @ their_vectors[other]

        our_ids, their_ids = ({word: n for n, word in enumerate(each)} for each in (ours, theirs))
        numbered = [([our_ids[w] for w in one], [their_ids[w] for w in two]) for one, two in pairs]
        return align(numbered, np.vectorize(likeness))

    def neighbours(self, language: str, count: int = _NEAR_WORDS, decay: float = 0.5) -> Dictionary:
        """Finds each common word's nearest words in the language, preferring its common ones."""
        listed = list(filter(_is_word, self._space.vocabulary(language)))
        words = [word for word in listed if word not in self._counts]
        if not words or not self._common:
            return {}
        rough, own = self._space.words(words, language), self._common_vectors
        # Encoding takes long, so a rarer word must first show that it may be near.
        likely = nearest(own[0], rough, _NEAR_WORDS, (self._ranks, np.arange(len(words)))).ravel()
        rows = np.union1d(np.arange(min(len(words), _ENCODED_WORDS)), likely)
        words = [words[row] for row in rows]
        theirs = rough[rows], self._space.texts(words, language)
        sources, targets = (np.hstack(list(map(centred, each))) for each in (own, theirs))
        near = nearest(sources, targets, count, (self._ranks, rows))
        found = {
            word: {words[row]: round(decay**rank, 2) for rank, row in enumerate(places)}
            for word, vector, places in zip(self._common, own[0], near, strict=True)
            if vector.any()
        }
        # So that training sees each of the language's commonest words somewhere.
        for word, (place,) in zip(
            words, nearest(targets[:_ENCODED_WORDS], sources, 1), strict=False
        ):
            found.get(self._common[place], {}).setdefault(word, _BACKWARD_WEIGHT)
        fillers = {word: round(8 / (8 + rank), 2) for rank, word in enumerate(listed[:_FILLERS])}
        return found | {FILLERS: fillers}

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Gives each common word's rank in its language at large."""
        listed = self._space.vocabulary(self._language or "en")
        ranks = {word: rank for rank, word in enumerate(listed)}
        return np.array([ranks.get(word, len(listed) or math.inf) for word in self._common])

    @cached_property
    def _common_vectors(self) -> tuple[np.ndarray, np.ndarray]:
        words, language = self._common, self._language
        return self._space.words(words, language), self._space.texts(words, language)


def _is_word(word: str) -> bool:
    return any(map(str.isalpha, word)) and not any(map(str.isdigit, word))


def _sentences(rows: Sequence[Utterance], limit: int) -> dict[Words, str]:
    """Samples distinct sentences, and maps their words to their text."""
    found = {tuple(map(normalize_word, each.tokens)): normalize_word(each.text) for each in rows}
    short = [each for each in found.items() if len(each[0]) <= _MAX_WORDS]
    return dict(random.Random(0).sample(short, min(limit, len(short))))


def _merged(sightings: Dictionary, given: Dictionary, seen: set[str]) -> Dictionary:
    merged = {}
    for word in sorted(sightings.keys() | given.keys()):
        weights = dict(sightings.get(word, {}))
        for phrase, weight in given.get(word, {}).items():
            share = weight / max(given[word].values())
            is_seen = seen.issuperset(Utterance.from_text(phrase).tokens)
            weights[phrase] = weights.get(phrase, 0) + share * (1 if is_seen else _UNSEEN)
        # A word that was only ever left out has no translation yet, and a blank token needs none.
        if any(weights) and word.strip():
            least = max(_MIN_SHARE * max(weights.values()), 0.01)
            merged[word] = {phrase: round(w, 2) for phrase, w in weights.items() if w > least}
    return merged
