"""Holds dev data out of the training data."""

from collections import Counter
from collections.abc import Iterator

from xslot.text.utterance import Utterance
from xslot.text.wording import wording_digest

ONE_IN = 10
MIN_ROWS = 40  # With fewer, the best epoch on dev is a matter of luck.
MIN_LANGUAGE_ROWS = 50  # A smaller language needs its rows, and a few would sway the dev score.


def hold_out(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Splits rows into train and dev by a hash of their wording, so other data does not move them.

    A wording stays in train where a label of a language would lose over half of its rows. Dev is
    empty if it would be too small.
    """
    digests = [wording_digest(row.text) for row in utterances]
    drawn = [
        (row, digest)
        for row, digest in zip(utterances, digests, strict=True)
        if not digest % ONE_IN
    ]
    languages = Counter(row.language for row in utterances)
    totals = Counter(label for row in utterances for label in _labels(row))
    losses = Counter(label for row, _ in drawn for label in _labels(row))
    needed = {
        digest
        for row, digest in drawn
        if languages[row.language] < MIN_LANGUAGE_ROWS
        or any(2 * losses[label] > totals[label] for label in _labels(row))
    }
    held = {digest for _, digest in drawn} - needed
    dev = [row for row, digest in drawn if digest in held]
    if len(dev) < MIN_ROWS:
        return utterances, []
    return [row for row, digest in zip(utterances, digests, strict=True) if digest not in held], dev


def _labels(row: Utterance) -> Iterator[tuple[str | None, str, str | None]]:
    yield row.language, "intent", row.intent
    for label in {slot.kind for slot in row.slots or ()}:
        yield row.language, "slot", label
