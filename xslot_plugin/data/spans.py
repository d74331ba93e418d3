"""Conversions between tags, token spans and character spans."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xslot_plugin.data.errors import RowError
from xslot_plugin.data.tokenizer import Offsets

OUTSIDE = "O"


class Span(NamedTuple):
    """A labelled stretch of tokens or characters. The end is exclusive."""

    label: str
    start: int
    end: int


def tags_to_spans(tags: Sequence[str]) -> list[Span]:
    """Reads BIO as conlleval does: an `I-` that continues nothing starts a span."""
    spans = []
    label, start = "", 0
    for position, tag in enumerate((*tags, OUTSIDE)):
        if tag[0] != "I" or tag[2:] != label:
            if label:
                spans.append(Span(label, start, position))
            label, start = tag[2:], position
    return spans


def spans_to_tags(spans: Iterable[Span], length: int) -> tuple[str, ...]:
    tags = [OUTSIDE] * length
    for label, start, end in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tuple(tags)


@lru_cache(maxsize=1 << 16)
def strict_bio(tags: tuple[str, ...]) -> tuple[str, ...]:
    """The same spans, each starting with `B-`."""
    return spans_to_tags(tags_to_spans(tags), len(tags))


@lru_cache(maxsize=1 << 16)  # Also lets the many rows with equal tags share one tuple.
def parse_tags(written: tuple[str, ...], num_tokens: int) -> tuple[str, ...]:
    """Checks tags in IOB1, BIO, BIOES or BIOUL, and returns them with `B-` and `I-` alone."""
    if len(written) != num_tokens:
        raise RowError(f"{num_tokens} tokens but {len(written)} tags")
    tags = []
    span_ended = False
    for tag in written:
        prefix, label = tag[:2].upper(), tag[2:]
        if tag.upper() in (OUTSIDE, "NOLABEL"):
            tags.append(OUTSIDE)
        elif prefix in ("B-", "I-", "E-", "L-", "S-", "U-") and label:
            begins = span_ended or prefix in ("B-", "S-", "U-")
            tags.append(f"B-{label}" if begins else f"I-{label}")
        else:
            raise RowError(f"{tag!r} is not a tag: expected O, B-label or I-label")
        span_ended = prefix in ("E-", "L-", "S-", "U-")
    return tuple(tags)


def tag_tokens(
    text: str, offsets: Offsets, slots: Iterable[Span]
) -> tuple[tuple[str, ...], list[str]]:
    """Tags tokens from character spans, and says what became of each slot that did not fit.

    A token belongs to the slot that covers its first character. One that straddles two slots
    of one type joins them.
    """
    starts = [start for start, _ in offsets]
    tags = [OUTSIDE] * len(offsets)
    misfits = []
    previous_end = None
    for label, start, end in sorted(slots, key=lambda slot: slot[1:]):
        value = text[max(start, 0) : end].strip()
        if not 0 < end <= len(text) or not value:
            raise RowError(f"slot {label} at {start}:{end} is blank or outside the text")
        if previous_end is not None and start < previous_end:
            raise RowError(f"slot {label} at {start}:{end} overlaps the slot before it")
        previous_end = end
        first, stop = bisect_left(starts, start), bisect_left(starts, end)
        if first == stop:
            misfits.append("a slot holds no token's first character, and is left out")
            continue
        if text[starts[first] : offsets[stop - 1][1]] != value:
            misfits.append("a slot starts or ends inside a token, and is moved to its end")
        tags[first:stop] = [f"I-{label}"] * (stop - first)
        # Schuster's gold has I- where a slot starts before its first token. The span is the same.
        follows_its_like = first and tags[first - 1][2:] == label and offsets[first - 1][1] <= start
        if starts[first] == start or follows_its_like:
            tags[first] = f"B-{label}"
    return parse_tags(tuple(tags), len(tags)), misfits
