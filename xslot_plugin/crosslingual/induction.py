"""Finds translations for the training words, beyond those of the user's dictionary."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from xslot.formats.dictionary import Dictionary
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.alignment import align
from xslot_plugin.crosslingual.spaces import Space, nearest

Words = tuple[str, ...]

_MAX_SOURCE_ROWS, _MAX_TARGET_ROWS = 20_000, 10_000
_MIN_TARGET_ROWS = 50  # Aligning fewer gives chance pairs, which are worse than none.
_MAX_WORDS = 40  # Of a sentence to align, which costs the square of this.
_NEAR_SENTENCES = 3
_LONGEST_PHRASE = 4
_LEFT_OUT = 0.5  # Of a sighting: a word may go unaligned only because the pair is rough.
_UNSEEN = 0.1  # Of a sighting, for a given translation that the target text lacks.
_MIN_SHARE = 0.02
_NEAR_WORDS = 15
# Neighbours are poor translations, so beside better ones they serve only the commonest words.
_FILLED_WORDS, _FILLED_WORDS_ALONE = 300, 3000


class Inducer:
    """Translates from the `language` of the `source` rows."""

    def __init__(self, space: Space, language: str | None, source: Sequence[Utterance]) -> None:
        self._space, self._language = space, language
        self._sentences = _sentences(source, _MAX_SOURCE_ROWS)
        self._vectors: np.ndarray | None = None
        self._counts = Counter(word for each in source for word in map(normalize_word, each.tokens))

    def __call__(self, language: str, text: Sequence[Utterance], given: Dictionary) -> Dictionary:
        """Adds to `given` what the target `text` shows, and fills the gaps from the space."""
        sentences = _sentences(text, _MAX_TARGET_ROWS)
        found = given
        if len(sentences) >= _MIN_TARGET_ROWS and self._sentences:
            seen = {word for words in sentences for word in words}
            found = _merged(self._sightings(language, sentences, given), given, seen)
        return self._neighbours(language, found) | found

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

    def _neighbours(self, language: str, found: Dictionary) -> Dictionary:
        common = [word for word, _ in self._counts.most_common() if _is_word(word)]
        common = common[: _FILLED_WORDS if found else _FILLED_WORDS_ALONE]
        letters = {letter for each in found.values() for phrase in each for letter in phrase}
        candidates = [
            word
            for word in self._space.vocabulary(language)
            if _is_word(word)
            and word not in self._counts
            and (not found or letters.issuperset(word))
        ]
        if not candidates or not common:
            return {}
        vectors = self._space.words(common, self._language)
        near = nearest(vectors, self._space.words(candidates, language), _NEAR_WORDS)
        return {
            word: {candidates[row]: round(1 / (1 + rank / 4), 2) for rank, row in enumerate(rows)}
            for word, vector, rows in zip(common, vectors, near, strict=True)
            if vector.any()
        }


def _is_word(word: str) -> bool:
    return any(map(str.isalpha, word))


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
