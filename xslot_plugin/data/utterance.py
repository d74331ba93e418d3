"""The one record between parsers, models, the predictor and reports."""

import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from xslot_plugin.data.errors import EncodingError, RowError
from xslot_plugin.data.spans import parse_tags
from xslot_plugin.data.tokenizer import Offsets, break_words, joined_offsets, locate_tokens

MAX_CHARACTERS = 10_000


@dataclass(slots=True)
class Utterance:
    """`tags` and `intent` are None where the data does not label them."""

    text: str
    tokens: tuple[str, ...]
    offsets: Offsets
    tags: tuple[str, ...] | None = None
    intent: str | None = None
    language: str | None = None

    @classmethod
    def from_text(
        cls, text: str, language: str | None = None, intent: str | None = None
    ) -> "Utterance":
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
    ) -> "Utterance":
        """The text is the tokens joined by spaces, unless one is given that holds them."""
        joined = " ".join(tokens)
        check_text(joined)
        offsets = None
        if text is not None and text != joined:
            check_text(text)
            offsets = locate_tokens(text, tokens)
        if text is None or offsets is None:
            text, offsets = joined, joined_offsets(tokens)
        parsed = None if tags is None else parse_tags(tuple(tags), len(tokens))
        return cls(text, tuple(map(sys.intern, tokens)), offsets, parsed, intent, language)

    def composed(self) -> "Utterance":
        """The same utterance in NFC, so that a file saved with decomposed accents reads alike."""
        labels = [self.intent or "", *(self.tags or ())]
        if unicodedata.is_normalized("NFC", " ".join([self.text, *self.tokens, *labels])):
            return self
        text = compose(self.text)
        tokens = tuple(map(compose, self.tokens))
        tags = self.tags and tuple(map(compose, self.tags))
        located = Utterance.from_tokens(tokens, tags, text=text, language=self.language)
        return replace(located, intent=self.intent and compose(self.intent))

    def to_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "language": self.language,
            "tokens": list(self.tokens),
            "tags": None if self.tags is None else list(self.tags),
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
