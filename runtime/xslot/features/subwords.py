"""Splits words into the pieces of a Hugging Face tokenizer."""

import threading
from functools import cached_property

from tokenizers import Tokenizer

from xslot.features.unigram import PieceTable
from xslot.text.tokens import is_unspaced

_NARROWING = threading.Lock()


class PieceSplitter:
    """Splits a word into subword pieces.

    With `natural_spacing`, a word of a script such as Thai is split as in running text. With
    `restore_case`, a word is capitalised if that gives fewer pieces, as for names and German nouns.
    With a `table`, the tokenizer takes its pieces from that.
    """

    def __init__(
        self,
        tokenizer_json: bytes,
        max_pieces: int,
        natural_spacing: bool,
        restore_case: bool = False,
        table: PieceTable | None = None,
    ) -> None:
        self.tokenizer_json, self._table = tokenizer_json, table
        self.max_pieces = max_pieces
        self.natural_spacing, self.restore_case = natural_spacing, restore_case

    def ids(self, word: str) -> list[int]:
        """Gives the ids of the first pieces, each raised by one, and zeros up to `max_pieces`."""
        pieces = self._pieces(word)[: self.max_pieces]
        return [piece + 1 for piece in pieces] + [0] * (self.max_pieces - len(pieces))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """Builds it on first use: that is slow, and an archive has a reader that is never used."""
        tokenizer = Tokenizer.from_buffer(self.tokenizer_json)
        tokenizer.encode_special_tokens = True  # A user's "<s>" is text.
        return tokenizer

    def _pieces(self, word: str) -> list[int]:
        if self.natural_spacing and is_unspaced(word):
            # Tokenizers put a space before any text, so a mark goes first to take it.
            return [piece for piece, (_, end) in self._encode(f"?{word}") if end > 1]
        # Byte-level tokenizers know the start of a word by the space before it.
        own = self._encode(f" {word}")
        if self.restore_case and len(own) > 1 and (other := capitalised(word)) != word:
            own = min(own, self._encode(f" {other}"), key=len)
        return [piece for piece, _ in own]

    def _encode(self, text: str) -> list[tuple[int, tuple[int, int]]]:
        """Gives each piece's id, start and end."""
        if self._table is None:
            found = self._tokenizer.encode(text, add_special_tokens=False)
            return list(zip(found.ids, found.offsets, strict=True))
        with _NARROWING:
            true_ids = self._table.narrow(self._tokenizer, text)
            found = self._tokenizer.encode(text, add_special_tokens=False)
        return [(true_ids[each], span) for each, span in zip(found.ids, found.offsets, strict=True)]


def capitalised(word: str) -> str:
    return word[:1].title() + word[1:]
