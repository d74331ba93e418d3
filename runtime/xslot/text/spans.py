"""Slots as character spans, and BIO tags as one encoding of them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from xslot.errors import RowError
from xslot.text.tokens import BLANKS, Offsets

OUTSIDE = "O"
_OUTSIDE_NAMES = (OUTSIDE, "NOLABEL")
_PREFIXES = ("B-", "I-", "M-", "E-", "L-", "S-", "U-")
ROLE_SEPARATOR = "\x1f"  # No label can hold it, as it cannot be printed.


class Slot(NamedTuple):
    """A labelled stretch of a text's characters. The end is exclusive."""

    label: str
    start: int
    end: int
    role: str | None = None

    @property
    def kind(self) -> str:
        """Gives the label and role as one name, which tags carry."""
        return self.label if self.role is None else f"{self.label}{ROLE_SEPARATOR}{self.role}"

    def to_json(self) -> dict[str, str | int]:
        role = {} if self.role is None else {"role": self.role}
        return {"label": self.label, "start": self.start, "end": self.end, **role}


class Span(NamedTuple):
    """A stretch of tokens that tags mark with one `Slot.kind`. The end is exclusive."""

    kind: str
    start: int
    end: int

    def to_slot(self, offsets: Offsets) -> Slot:
        label, _, role = self.kind.partition(ROLE_SEPARATOR)
        return Slot(label, offsets[self.start][0], offsets[self.end - 1][1], role or None)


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
    for kind, start, end in spans:
        tags[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return tuple(tags)


@lru_cache(maxsize=1 << 16)
def strict_bio(tags: tuple[str, ...]) -> tuple[str, ...]:
    """Gives the same spans, each starting with `B-`."""
    return spans_to_tags(tags_to_spans(tags), len(tags))


def is_tag(written: str) -> bool:
    """Tells whether `parse_tags` would take it."""
    has_label = written[:2].upper() in _PREFIXES and len(written) > 2
    return (has_label and ROLE_SEPARATOR not in written) or written.upper() in _OUTSIDE_NAMES


@lru_cache(maxsize=1 << 16)  # Also lets the many rows with equal tags share one tuple.
def parse_tags(written: tuple[str, ...], num_tokens: int) -> tuple[str, ...]:
    """Checks tags in IOB1, BIO, BIOES, BMES or BIOUL, and gives them as BIO."""
    if len(written) != num_tokens:
        raise RowError(f"{num_tokens} tokens but {len(written)} tags")
    tags = []
    span_ended = False
    for tag in written:
        prefix, label = tag[:2].upper(), tag[2:]
        if tag.upper() in _OUTSIDE_NAMES:
            tags.append(OUTSIDE)
        elif is_tag(tag):
            begins = span_ended or prefix in ("B-", "S-", "U-")
            tags.append(f"B-{label}" if begins else f"I-{label}")
        else:
            raise RowError(f"{tag!r} is not a tag: expected O, B-label or I-label")
        span_ended = prefix in ("E-", "L-", "S-", "U-")
    return tuple(tags)


def tags_to_slots(tags: Sequence[str], offsets: Offsets) -> tuple[Slot, ...]:
    """Reads the tags of the tokens at `offsets` as slots."""
    return tuple([span.to_slot(offsets) for span in tags_to_spans(tags)])


def slots_to_tags(slots: Iterable[Slot], offsets: Offsets) -> tuple[str, ...]:
    """Tags each token that a slot overlaps. Of two slots in one token, the first takes it."""
    tags = [OUTSIDE] * len(offsets)
    token = 0
    for slot in slots:
        prefix, kind = "B-", slot.kind
        while token < len(offsets):
            start, end = offsets[token]
            if start >= slot.end and end > slot.end:
                break
            if end > slot.start or start >= slot.start:  # The second holds for an empty token.
                tags[token], prefix = prefix + kind, "I-"
            token += 1
    return tuple(tags)


def without_roles(tags: Sequence[str]) -> list[str]:
    """Gives the tags as users see them."""
    if ROLE_SEPARATOR not in "".join(tags):
        return list(tags)
    return [tag.partition(ROLE_SEPARATOR)[0] for tag in tags]


def checked_slots(text: str, slots: Iterable[Slot]) -> tuple[Slot, ...]:
    """Puts marked slots in order, without the blanks at their ends, and refuses impossible ones."""
    checked, previous_end = [], None
    for label, start, end, role in sorted(slots, key=lambda slot: slot[1:3]):
        marked = text[max(start, 0) : end]
        value = marked.strip(BLANKS)
        if not 0 < end <= len(text) or not value:
            raise RowError(f"slot {label} at {start}:{end} is blank or outside the text")
        if previous_end is not None and start < previous_end:
            raise RowError(f"slot {label} at {start}:{end} overlaps the slot before it")
        first, previous_end = end - len(marked.lstrip(BLANKS)), end
        checked.append(Slot(label, first, first + len(value), role))
    return tuple(checked)
