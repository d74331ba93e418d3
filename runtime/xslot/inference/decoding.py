"""From a network's scores to predictions, for every backend."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from xslot.inference.chain import Chain, Transitions
from xslot.inference.prediction import Guess, Prediction
from xslot.text.spans import tags_to_slots, tags_to_spans
from xslot.text.tokens import Offsets
from xslot.text.utterance import Utterance

_MAX_SCORES = 1 << 22  # In one block of rows
_IMPOSSIBLE = -600.0  # The log probability of a path that is only there to fill up a ranking


class Scores(NamedTuple):
    """What a network gives for a batch."""

    routes: np.ndarray  # Shape: (batch,)
    emissions: np.ndarray | None = None  # Shape: (batch, units, tags)
    copies: np.ndarray | None = None  # Shape: (batch,). Whose transitions, where there are several.
    intent_logits: np.ndarray | None = None  # Shape: (batch, intents)
    in_scope: np.ndarray | None = None  # Shape: (batch,)


class Tagging(NamedTuple):
    """One utterance's best tags.

    `opening[i] + closing[j]` is the log probability of the span that they put on tokens i to j.
    """

    tags: Sequence[str]
    opening: Sequence[float] | None = None
    closing: Sequence[float] | None = None
    ranking: Sequence[tuple[Sequence[str], float]] = ()  # The best sequences, with probabilities.

    def confidence(self, start: int, end: int) -> float | None:
        if self.opening is None or self.closing is None:
            return None
        return math.exp(min(self.opening[start] + self.closing[end - 1], 0))


class TagDecoder:
    """Names the BIO tags of a chain's paths."""

    def __init__(self, tags: Sequence[str]) -> None:
        self.tags = list(tags)
        index = {tag: position for position, tag in enumerate(tags)}
        # For each tag, the I- tag that would continue its span, or -1.
        self.continuation = np.array([index.get(f"I-{tag[2:]}", -1) for tag in tags], int)

    def decode(
        self,
        emissions: np.ndarray,
        lengths: np.ndarray,
        transitions: Transitions,
        n_best: int = 1,
        paths: np.ndarray | None = None,
    ) -> list[Tagging]:
        """Gives each row's best tags, or those of `paths`, and their spans' probabilities."""
        taggings: list[Tagging] = []
        size = max(_MAX_SCORES // (len(self.tags) * n_best) ** 2, 1)
        for rows in (slice(start, start + size) for start in range(0, len(lengths), size)):
            chain, own = Chain(emissions[rows], lengths[rows], transitions), lengths[rows].tolist()
            if paths is None:
                best, opening, closing, _ = chain.best_with_spans(self.continuation)
            else:
                best = paths[rows]
                opening, closing, _ = chain.span_log_probs(best, self.continuation)
            rankings = self._rankings(chain, own, n_best) if n_best > 1 else repeat(())
            tags = self._names(best, own)
            taggings += map(
                Tagging, tags, opening.tolist(), closing.tolist(), rankings, strict=False
            )
        return taggings

    def _rankings(
        self, chain: Chain, lengths: list[int], count: int
    ) -> list[list[tuple[list[str], float]]]:
        """Gives each row's likeliest tag sequences, with their probabilities."""
        found: list[dict[tuple[str, ...], float]] = [{} for _ in lengths]
        for paths in chain.topk(count).transpose(1, 0, 2):
            log_probs = chain.span_log_probs(paths, self.continuation)[2].tolist()
            for own, tags, log_prob in zip(
                found, self._names(paths, lengths), log_probs, strict=True
            ):
                if log_prob > _IMPOSSIBLE or not own:
                    own.setdefault(tuple(tags), math.exp(min(log_prob, 0)))
        return [[(list(tags), chance) for tags, chance in own.items()] for own in found]

    def _names(self, paths: np.ndarray, lengths: list[int]) -> list[list[str]]:
        rows = zip(paths.tolist(), lengths, strict=True)
        return [[self.tags[tag] for tag in path[:length]] for path, length in rows]


class Decoder:
    """Holds a model's labels, its temperatures for slots and intents by route, and its chain.

    `chain` is the steps, start and end of `Transitions`, each with a first axis of copies.
    """

    def __init__(
        self,
        tags: list[str],
        intents: list[str],
        temperatures: np.ndarray,
        chain: Sequence[np.ndarray],
    ) -> None:
        self.tag_decoder, self.intents = TagDecoder(tags), intents
        self.temperatures, self.chain = temperatures, chain
        self._transitions: dict[tuple[int, float], Transitions] = {}

    def decode(
        self,
        scores: Scores,
        utterances: Sequence[Utterance],
        units: Sequence[Utterance],
        n_best: int = 1,
    ) -> list[Prediction]:
        """`units` are the utterances, split into what the emissions are for."""
        taggings = repeat(None) if scores.emissions is None else self._tags(scores, units, n_best)
        scopes = repeat(None) if scores.in_scope is None else scores.in_scope.tolist()
        offsets = [each.offsets for each in units]
        predictions = list(map(predicted, utterances, taggings, offsets, repeat(None), scopes))
        if scores.intent_logits is not None:
            logits = scores.intent_logits / self.temperatures[1, scores.routes, None]
            chances = np.exp(logits - logits.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            bests = zip(chances.argmax(axis=1).tolist(), chances.max(axis=1).tolist(), strict=True)
            for prediction, own, (best, chance) in zip(predictions, chances, bests, strict=True):
                prediction.intents = [Guess(self.intents[best], chance)]
                prediction.intent_chances = self.intents, own
                if n_best > 1:
                    prediction.intents = prediction.likeliest_intents(n_best)
        return predictions

    def transitions(self, copy: int, temperature: float) -> Transitions:
        if (copy, temperature) not in self._transitions:
            own = (each[copy] / temperature for each in self.chain)
            self._transitions[copy, temperature] = Transitions(*own)
        return self._transitions[copy, temperature]

    def _tags(self, scores: Scores, units: Sequence[Utterance], n_best: int) -> list[Tagging]:
        assert scores.emissions is not None
        lengths = np.array([len(each.tokens) for each in units])
        copies = repeat(0) if scores.copies is None else scores.copies.tolist()
        groups = defaultdict(list)
        for row, key in enumerate(
            zip(copies, self.temperatures[0, scores.routes].tolist(), strict=False)
        ):
            groups[key].append(row)
        found: dict[int, Tagging] = {}
        for (copy, temperature), rows in groups.items():
            inputs = scores.emissions[rows] / temperature, lengths[rows]
            own = self.tag_decoder.decode(*inputs, self.transitions(copy, temperature), n_best)
            found.update(zip(rows, own, strict=True))
        return [found[row] for row in range(len(units))]


def predicted(
    utterance: Utterance,
    tagging: Tagging | None,
    offsets: Offsets,
    intents: list[Guess[str]] | None,
    in_scope: float | None = None,
) -> Prediction:
    """Makes a prediction. `offsets` are those of what was tagged: tokens, or parts of them."""
    if tagging is None:
        return Prediction(utterance, None, intents, in_scope=in_scope)
    slots = [
        Guess(span.to_slot(offsets), tagging.confidence(span.start, span.end))
        for span in tags_to_spans(tagging.tags)
    ]
    ranking = [Guess(tags_to_slots(tags, offsets), chance) for tags, chance in tagging.ranking]
    return Prediction(utterance, slots, intents, ranking, in_scope)
