"""Marks a translation with its source's slots, by a model's scores and by word alignment."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from xslot.formats.translations import Translation
from xslot.inference.chain import Transitions
from xslot.text.spans import OUTSIDE, tags_to_slots
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.alignment import link_chances
from xslot_plugin.crosslingual.constrained import best_with_counts, count_states
from xslot_plugin.crosslingual.edges import EdgeCosts, edge_scores

_MAX_STATES = 1024  # As many as ten slots of different types have
_MAX_LINKS = 10_000  # In one pair. A longer one is projected without alignment.
_MAX_SCORES = 1 << 21  # In one block of rows
_DIAGONAL = 0.0  # Word order differs too much between languages.
_FLOOR = 0.05  # Keeps a missing link from ruling a tag out.
_LEAST_PREFIX = 3
_SHARPNESS = 10.0  # Of the links that come from a model's vectors


class Projected(NamedTuple):
    utterance: Utterance  # With no slots if none could be placed
    confidence: float


class Emissions(NamedTuple):
    """A model's scores for one translation, split into the `units` that the model tags."""

    units: Utterance
    scores: np.ndarray  # Shape: (units, tags)
    transitions: Transitions
    likeness: np.ndarray  # Shape: (words, the source's words). The cosines of their vectors.


class Projector:
    """Decodes exactly under the slot types of each source.

    Words are linked twice: by the model's vectors, and by counts over all pairs, times `weight`.
    """

    def __init__(self, translations: Sequence[Translation], tags: list[str], weight: float) -> None:
        self._translations, self._tags = translations, tags
        self._places = {tag: place for place, tag in enumerate(tags)}
        self._evidence: dict[int, np.ndarray] = {}
        by_language = defaultdict(list)
        for place, (source, own) in enumerate(translations):
            if len(source.tokens) * len(own.tokens) <= _MAX_LINKS:
                by_language[own.language].append(place)
        self._edges = {
            language: EdgeCosts(translations[place].utterance for place in places)
            for language, places in by_language.items()
        }
        for places in by_language.values():
            pairs = [translations[place] for place in places]
            for place, pair, links in zip(places, pairs, _links(pairs), strict=True):
                if self.is_needed(place):
                    self._evidence[place] = weight * _evidence(pair.source, *links)

    def is_needed(self, place: int) -> bool:
        source, own = self._translations[place]
        return own.slots is None and bool(source.slots)

    def __call__(self, found: dict[int, Emissions]) -> dict[int, Projected]:
        """Projects the translations at some places."""
        projected = {place: Projected(self._translations[place].utterance, 0.0) for place in found}
        groups = defaultdict(list)
        for place, emissions in found.items():
            kinds = _kinds(self._translations[place].source)
            names = [OUTSIDE, *(f"{prefix}-{kind}" for kind in kinds for prefix in "BI")]
            if count_states(list(kinds.values())) <= _MAX_STATES and self._places.keys() >= {
                *names
            }:
                groups[len(emissions.scores), *kinds.values()].append((place, names))
        for (length, *counts), rows in groups.items():
            size = max(_MAX_SCORES // (count_states(counts) * length * len(rows[0][1]) ** 2), 1)
            for block in (rows[start : start + size] for start in range(0, len(rows), size)):
                own = [self._scores(place, found[place], names) for place, names in block]
                scores, steps = map(np.stack, zip(*own, strict=True))
                decoded = zip(block, *best_with_counts(scores, steps, counts), strict=True)
                for (place, names), path, chance in decoded:
                    if chance > 0:
                        slots = tags_to_slots([names[n] for n in path], found[place].units.offsets)
                        marked = projected[place].utterance.with_slots(slots)
                        projected[place] = Projected(marked, min(float(chance), 1.0))
        return projected

    def _scores(self, place: int, found: Emissions, names: list[str]) -> tuple[np.ndarray, ...]:
        """Gives the scores and steps of the source's own tags."""
        tags, chain = [self._places[name] for name in names], found.transitions
        scores = found.scores[:, tags].astype(float)
        scores[0] += chain.start[tags]
        scores[-1] += chain.end[tags]
        source, own = self._translations[place]
        weights = np.exp(_SHARPNESS * found.likeness)
        links = (each / each.sum(axis=1, keepdims=True) for each in (weights, weights.T))
        evidence = _evidence(source, *links) + self._evidence.get(place, 0)
        starts = [start for start, _ in own.offsets]
        words = [bisect_right(starts, start) - 1 for start, _ in found.units.offsets]
        scores += evidence[words].repeat(2, axis=1)[:, 1:]
        if own.language in self._edges:
            scores += edge_scores(self._edges[own.language](found.units), len(names) // 2)
        return scores, chain.steps[np.ix_(tags, tags)]


def _kinds(source: Utterance) -> dict[str, int]:
    return dict(Counter(slot.kind for slot in source.slots or ()).most_common())


def _evidence(source: Utterance, forwards: np.ndarray, backwards: np.ndarray) -> np.ndarray:
    """Scores each translated word as outside, and as each slot type. Shape: (words, 1 + types)"""
    own = np.array([tag[2:] for tag in source.tags or ()])
    members = own[:, None] == np.array(["", *_kinds(source)])
    return np.log(_FLOOR + forwards @ members) + np.log(_FLOOR + (backwards.T @ members).clip(0, 1))


def _links(pairs: list[Translation]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Aligns in both directions. A word that is copied, or nearly so, draws its link."""
    ids: dict[str, int] = {}
    sentences = [
        [[ids.setdefault(normalize_word(word), len(ids)) for word in row.tokens] for row in pair]
        for pair in pairs
    ]
    words = list(ids)
    starts = np.unique([word[:_LEAST_PREFIX] for word in words], return_inverse=True)[1]

    def likeness(these: np.ndarray, those: np.ndarray) -> np.ndarray:
        found = np.zeros(len(these))
        for place in np.flatnonzero(starts[these] == starts[those]):
            both = [words[these[place]], words[those[place]]]
            found[place] = 2 * len(commonprefix(both)) / max(sum(map(len, both)), 1)  # noqa: RUF071
        return found

    forwards = link_chances([(one, other) for one, other in sentences], likeness, _DIAGONAL)
    backwards = link_chances([(other, one) for one, other in sentences], likeness, _DIAGONAL)
    return list(zip(forwards, backwards, strict=True))
