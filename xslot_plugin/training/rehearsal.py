"""Made-up rows, labelled by an earlier model, that keep it from unlearning what new data lacks.

An archive holds no utterances, so they are random strings of its words. Those that it labels most
surely are then crossed with each other, which gathers the words that matter to each label.
"""

from collections import Counter
from itertools import accumulate
from random import Random
from statistics import fmean

from more_itertools import split_when

from xslot.inference.pipeline import Backend
from xslot.text.utterance import Utterance

_ROUNDS = 3
_DRAWN = 5000  # For each language and round.
_ROWS_PER_LABEL = 600
_ENOUGH_REAL_ROWS = 5
_MAX_WORD_LENGTH = 50


def rehearsal(
    backend: Backend, words: dict[str | None, list[str]], real: list[Utterance]
) -> list[Utterance]:
    """Makes up rows for the labels that `real` lacks, from each language's `words`."""
    counts = Counter((row.language, label) for row in real for label in _labels(row))
    random, rows = Random(0), []
    for language, own in words.items():
        own = [word for word in own if 0 < len(word) <= _MAX_WORD_LENGTH]
        zipf = list(accumulate(_frequencies(own)))
        kept: list[Utterance] = []
        for _ in range(_ROUNDS if own else 0):
            drawn = {each.tokens: each for each in kept}
            for _ in range(_DRAWN):
                tokens = random.choices(own, cum_weights=zipf, k=random.randint(2, 10))
                if kept:
                    tokens = _crossed(random.choice(kept), random.choice(kept), tokens[0], random)
                drawn[tuple(tokens)] = Utterance.from_tokens(tokens, language=language)
            kept = _surest(backend, list(drawn.values()))
        rows += [
            row
            for row in kept
            if any(counts[language, label] < _ENOUGH_REAL_ROWS for label in _labels(row))
        ]
    return rows


def _frequencies(words: list[str]) -> list[float]:
    """Estimates by Zipf's law. Words in spelling order are about as common as each other."""
    bands = split_when(range(len(words)), lambda rank, following: words[following] < words[rank])
    means = ((fmean(1 / (rank + 10) for rank in band), len(band)) for band in bands)
    return [mean for mean, size in means for _ in range(size)]


def _crossed(first: Utterance, second: Utterance, word: str, random: Random) -> list[str]:
    start = first.tokens[: random.randint(1, len(first.tokens))]
    tokens = [*start, *second.tokens[random.randrange(len(second.tokens)) :]][:12]
    tokens[random.randrange(len(tokens))] = word
    return tokens


def _surest(backend: Backend, rows: list[Utterance]) -> list[Utterance]:
    """Labels the rows, and keeps the surest ones of each label."""
    scored = []
    for prediction in backend.predict(rows):
        guesses = [*(prediction.intents or ()), *(prediction.slots or ())]
        sureness = fmean([guess.confidence or 0 for guess in guesses] or [0])
        scored.append((sureness, prediction.labelled()))
    counts: Counter[str] = Counter()
    kept = []
    for _, row in sorted(scored, key=lambda pair: -pair[0]):
        if any(counts[label] < _ROWS_PER_LABEL for label in _labels(row)):
            counts.update(_labels(row))
            kept.append(row)
    return kept


def _labels(row: Utterance) -> set[str]:
    slots = {f"slot {slot.kind}" for slot in row.slots or ()}
    return slots | ({f"intent {row.intent}"} if row.intent else set())
