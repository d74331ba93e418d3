"""Slots that a file gives by their offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from xslot.errors import RowError
from xslot.formats.data_file import DataFile
from xslot.formats.records import fields_of, role_field, string_field
from xslot.text.counting import CODE_POINTS, COUNTINGS, Counting
from xslot.text.spans import Slot

_STARTS, _ENDS = ("start", "start_offset", "startoffset"), ("end", "end_offset", "endoffset")
_KEYS = {"label", "labels", "entity", "value", "canonical", "role", "text", *_STARTS, *_ENDS}
_BOOKKEEPING = {"id", "token_start", "token_end", "confidence", "answer"}


class Mark(NamedTuple):
    """A slot as a file gives it."""

    slot: Slot
    text: str | None = None  # What the offsets must cover
    value: str | None = None  # Either that, or its canonical form
    canonical: str | None = None


def read_marks(file: DataFile, written: Any) -> list[Mark]:
    """Reads a list of spans as Rasa, doccano, Label Studio, Prodigy or xslot writes them."""
    if not isinstance(written, list):
        raise RowError("expected a list of slots")
    return [mark for each in written for mark in _marks(file, each)]


def whole_number(written: Any) -> int:
    digits = str(written).removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        raise RowError(f"a slot's offsets must be whole numbers, and one is {digits[:20]}")
    return int(digits)


def placed(
    file: DataFile, text: str, marks: Sequence[Mark], counting: Counting = CODE_POINTS
) -> list[Slot]:
    """Gives the flat slots of `marks`, and records their canonical values."""
    slots = []
    for mark in marks:
        start, end = _bounds(file, text, mark, file.counting or counting)
        slots.append(mark.slot._replace(start=start, end=end))
        canonical = mark.canonical or (mark.value if mark.value != text[start:end] else None)
        if canonical is not None and 0 <= start < end <= len(text):
            file.add_synonym(mark.slot.label, text[start:end], canonical)
    return innermost(file, slots)


def innermost(file: DataFile, slots: list[Slot]) -> list[Slot]:
    """Leaves out each slot that holds another. Of several on the same text, the first stays."""
    kept: list[Slot] = []
    for slot in sorted(slots, key=lambda each: (each.end, -each.start)):
        if kept and slot.start <= kept[-1].start:
            file.note_not_flat("a slot around another")
        else:
            kept.append(slot)
    return kept


def shown_counting(file: DataFile) -> Counting | None:
    """Gives the counting that the spans' own text shows, if it is not the one that was tried."""
    votes = file.counting_votes  # The one that was tried comes first, and so wins a tie.
    best = max(votes, key=votes.__getitem__, default=None)
    return None if best == next(iter(votes), None) else best


def _bounds(file: DataFile, text: str, mark: Mark, counting: Counting) -> tuple[int, int]:
    _, written_start, written_end, _ = mark.slot
    start, end = counting.bounds(text, written_start, written_end)
    own = mark.value if mark.text is None else mark.text
    if own is None:
        return start, end
    readings = {each: each.bounds(text, written_start, written_end) for each in COUNTINGS}
    fitting = [
        each
        for each, (first, last) in readings.items()
        if last <= len(text) and text[first:last].casefold() == own.casefold()
    ]
    file.counting_votes[counting] += 0
    file.counting_votes.update(fitting)
    if counting in fitting:
        return start, end
    if fitting:
        file.note(f"a slot's text shows that its offsets count {fitting[0]}")
        return readings[fitting[0]]
    covered = text[start:end]
    nearby = text[max(start - len(own) + 1, 0) : end + len(own) - 1]
    is_shifted = len(own) == len(covered) and own in nearby
    if own.strip() != covered.strip() and (mark.text is not None or is_shifted):
        raise RowError(
            f"the slot's text is {own[:60]!r}, but {written_start}:{written_end} holds "
            f"{covered[:60]!r}"
        )
    return start, end


def _marks(file: DataFile, written: Any) -> list[Mark]:
    if isinstance(written, list) and len(written) == 3:
        written = dict(zip(("start", "end", "label"), written, strict=True))
    span = fields_of(written) if isinstance(written, dict) else {}
    labels = span.get("labels") or [string_field(span, "label", "entity")]
    if not isinstance(labels, list) or not all(isinstance(e, str) and e.strip() for e in labels):
        raise RowError('a slot needs a "label", and whole numbers "start" and "end"')
    if span.get("answer", "accept") != "accept":
        file.note("left out a span that was not accepted")
        return []
    start, end = (
        whole_number(next((span[key] for key in keys if key in span), None))
        for keys in (_STARTS, _ENDS)
    )
    note_other_keys(file, span, _KEYS | _BOOKKEEPING)
    text, value, canonical = (
        None if span.get(key) is None else str(span[key]) for key in ("text", "value", "canonical")
    )
    if "entity" not in span and text is None:  # Only in Rasa's form may "value" be canonical.
        text, value = value, None
    slots = (Slot(label.strip(), start, end, role_field(span)) for label in labels)
    return [Mark(slot, text, value, canonical) for slot in slots]


def note_other_keys(file: DataFile, span: dict[str, Any], known: set[str]) -> None:
    for key in sorted(span.keys() - known):
        if key == "group":
            file.note_not_flat("a slot's group")
        else:
            file.note(f"ignored a slot's {key!r}")
