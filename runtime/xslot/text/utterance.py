"""The one record between parsers, models, the predictor and reports."""

import sys
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from xslot.errors import EncodingError, RowError
from xslot.text.spans import Slot, parse_tags, slots_to_tags, tags_to_slots, without_roles
from xslot.text.tokens import Offsets, break_words, joined_offsets, locate_tokens

MAX_CHARACTERS = 10_000


@dataclass(slots=True)
class Utterance:
    """A text, its tokens and its labels. `slots` and `intent` are None where they are not known."""

    text: str
    tokens: tuple[str, ...]
    offsets: Offsets
    slots: tuple[Slot, ...] | None = None  # In order. They need not end where tokens do.
    intent: str | None = None
    language: str | None = None
    _tags: tuple[str, ...] | None = field(default=None, init=False, repr=False, compare=False)

    @classmethod
    def from_text(
        cls, text: str, language: str | None = None, intent: str | None = None
    ) -> Utterance:
        check_text(text)
        offsets = break_words(text)
        tokens = tuple([text[start:end] for start, end in offsets])
        return cls(text, tokens, offsets, None, intent, language)

    @classmethod
    def from_tokens(
        cls,
        tokens: Sequence[str],
        tags: Sequence[str] | None = None,
        *,
        text: str | None = None,
        intent: str | None = None,
        language: str | None = None,
    ) -> Utterance:
        """Takes ready tokens. The text joins them with spaces, unless a given one holds them."""
        joined = " ".join(tokens)
        check_text(joined)
        offsets = None
        if text is not None and text != joined:
            check_text(text)
            offsets = locate_tokens(text, tokens)
        if text is None or offsets is None:
            text, offsets = joined, joined_offsets(tokens)
        utterance = cls(text, tuple(map(sys.intern, tokens)), offsets, None, intent, language)
        return utterance if tags is None else utterance.with_tags(tags)

    @property
    def tags(self) -> tuple[str, ...] | None:
        """Gives the slots as a BIO tag for each token, which cannot show an edge inside a token."""
        if self.slots is None:
            return None
        if self._tags is None:
            self._tags = slots_to_tags(self.slots, self.offsets)
        return self._tags

    @property
    def joined(self) -> list[bool]:
        """Tells for each token whether it follows the one before it with no space."""
        pairs = pairwise([(-1, -1), *self.offsets])
        return [start == previous_end for (_, previous_end), (start, _) in pairs]

    def with_tags(self, written: Sequence[str]) -> Utterance:
        """Gives a copy whose slots are those of the tags, in any usual scheme."""
        tags = parse_tags(tuple(written), len(self.tokens))
        tagged = self.with_slots(tags_to_slots(tags, self.offsets))
        tagged._tags = tags
        return tagged

    def with_slots(self, slots: tuple[Slot, ...] | None) -> Utterance:
        return Utterance(self.text, self.tokens, self.offsets, slots, self.intent, self.language)

    def with_offsets(self, offsets: Offsets) -> Utterance:
        """Gives the same text and labels, split into other tokens."""
        if offsets == self.offsets:
            return self
        tokens = tuple([self.text[start:end] for start, end in offsets])
        return Utterance(self.text, tokens, offsets, self.slots, self.intent, self.language)

    def composed(self) -> Utterance:
        """Brings it to NFC, so that a file saved with decomposed accents reads alike."""
        labels = [self.intent or "", *(slot.kind for slot in self.slots or ())]
        if unicodedata.is_normalized("NFC", " ".join([self.text, *self.tokens, *labels])):
            return self
        located = Utterance.from_tokens(
            tuple(map(compose, self.tokens)),
            text=compose(self.text),
            intent=self.intent and compose(self.intent),
            language=self.language,
        )

        def moved(place: int, token: int) -> int:
            (start, end), (new_start, new_end) = self.offsets[token], located.offsets[token]
            inside = new_start + len(compose(self.text[start:place]))
            return new_end if place >= end else min(inside, new_end)

        starts, ends = zip(*self.offsets, strict=True)
        slots = [
            Slot(
                compose(label),
                moved(start, min(bisect_right(ends, start), len(ends) - 1)),
                moved(end, max(bisect_left(starts, end) - 1, 0)),
                role and compose(role),
            )
            for label, start, end, role in self.slots or ()
        ]
        composed = located.with_slots(None if self.slots is None else tuple(slots))
        composed._tags = self._tags and tuple(map(compose, self._tags))
        return composed

    def to_json(self) -> dict[str, Any]:
        tags = self.tags
        return {
            "text": self.text,
            "language": self.language,
            "tokens": list(self.tokens),
            "tags": None if tags is None else without_roles(tags),
            "slots": None if self.slots is None else [slot.to_json() for slot in self.slots],
            "intent": self.intent,
        }


def compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def check_text(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise RowError(f"the text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise EncodingError(
            f"character {error.start + 1} is not valid UTF-8: check the encoding"
        ) from None
