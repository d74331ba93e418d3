"""Replaces words of an utterance, and moves its slots with them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from xslot.text.spans import Slot
from xslot.text.tokens import joined_offsets
from xslot.text.utterance import MAX_CHARACTERS, Utterance


class Anchored(NamedTuple):
    """A slot, and the tokens that it overlaps."""

    slot: Slot
    first: int
    last: int
    prefix: str  # What the first token holds before the slot
    suffix: str  # What the last one holds after it


def anchored_slots(utterance: Utterance) -> list[Anchored]:
    if not utterance.slots:
        return []
    text, (starts, ends) = utterance.text, zip(*utterance.offsets, strict=True)
    anchored = []
    for slot in utterance.slots:
        first = min(bisect_right(ends, slot.start), len(ends) - 1)
        last = max(bisect_left(starts, slot.end) - 1, first)
        prefix, suffix = text[starts[first] : slot.start], text[slot.end : ends[last]]
        anchored.append(Anchored(slot, first, last, prefix, suffix))
    return anchored


def reworded(
    utterance: Utterance,
    slots: Sequence[Anchored],
    replacements: Sequence[tuple[str, ...]],
    language: str | None,
) -> Utterance:
    """Puts words in place of each token. They must keep the prefix and suffix of each of `slots`.

    The utterance is given back unchanged if it would lose a slot, or be too long.
    """
    tokens = tuple([word for words in replacements for word in words])
    text, offsets = " ".join(tokens), joined_offsets(tokens)
    if not 0 < len(text) <= MAX_CHARACTERS:
        return utterance
    places = list(accumulate(map(len, replacements), initial=0))
    moved = []
    for slot, first, last, prefix, suffix in slots:
        if places[first] == places[last + 1]:
            return utterance
        start, end = offsets[places[first]][0], offsets[places[last + 1] - 1][1]
        moved.append(Slot(slot.label, start + len(prefix), end - len(suffix), slot.role))
    known = None if utterance.slots is None else tuple(moved)
    return Utterance(text, tokens, offsets, known, utterance.intent, language)


def unchanged_tokens(utterance: Utterance, slots: Sequence[Anchored]) -> list[tuple[str, ...]]:
    """Gives replacements that change nothing. A token that a slot cuts is spelt as in the text."""
    replacements: list[tuple[str, ...]] = [(token,) for token in utterance.tokens]
    for token in cut_tokens(slots):
        replacements[token] = (utterance.text[slice(*utterance.offsets[token])],)
    return replacements


def cut_tokens(slots: Sequence[Anchored]) -> list[int]:
    """Lists a token once for each slot edge that lies inside it."""
    return [each.first for each in slots if each.prefix] + [
        each.last for each in slots if each.suffix
    ]


def reordered(utterance: Utterance, order: Sequence[int]) -> Utterance:
    """Puts the tokens in another order, which must keep those of each slot together."""
    tokens = tuple([utterance.text[slice(*utterance.offsets[token])] for token in order])
    offsets = joined_offsets(tokens)
    places = dict(zip(order, offsets, strict=True))
    moved = [
        slot._replace(start=places[first][0] + len(prefix), end=places[last][1] - len(suffix))
        for slot, first, last, prefix, suffix in anchored_slots(utterance)
    ]
    slots = None if utterance.slots is None else tuple(sorted(moved, key=lambda slot: slot.start))
    return Utterance(" ".join(tokens), tokens, offsets, slots, utterance.intent, utterance.language)


def with_values(utterance: Utterance, values: Sequence[str]) -> Utterance:
    """Puts a text in place of each slot's, and splits the result as prediction would."""
    text, slots, position = "", [], 0
    for slot, value in zip(utterance.slots or (), values, strict=True):
        text += utterance.text[position : slot.start]
        slots.append(slot._replace(start=len(text), end=len(text) + len(value)))
        text, position = text + value, slot.end
    text += utterance.text[position:]
    if len(text) > MAX_CHARACTERS:
        return utterance
    return Utterance.from_text(text, utterance.language, utterance.intent).with_slots(tuple(slots))
