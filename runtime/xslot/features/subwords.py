"""Splits words into the pieces of a Hugging Face tokenizer."""

from functools import cached_property

from tokenizers import Tokenizer

from xslot.text.tokens import is_unspaced


class PieceSplitter:
    """Splits a word into subword pieces.

    With `natural_spacing`, a word of a script such as Thai is split as in running text.
    """

    def __init__(self, tokenizer_json: bytes, max_pieces: int, natural_spacing: bool) -> None:
        self._tokenizer_json = tokenizer_json
        self._max_pieces, self._natural_spacing = max_pieces, natural_spacing

    def ids(self, word: str) -> list[int]:
        """Gives the ids of the first pieces, each raised by one, and zeros up to `max_pieces`."""
        pieces = self._pieces(word)[: self._max_pieces]
        return [piece + 1 for piece in pieces] + [0] * (self._max_pieces - len(pieces))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """Builds it on first use: that is slow, and an archive has a reader that is never used."""
        tokenizer = Tokenizer.from_buffer(self._tokenizer_json)
        tokenizer.encode_special_tokens = True  # A user's "<s>" is text.
        return tokenizer

    def _pieces(self, word: str) -> list[int]:
        if self._natural_spacing and is_unspaced(word):
            # Tokenizers put a space before any text, so a mark goes first to take it.
            joined = self._tokenizer.encode(f"?{word}", add_special_tokens=False)
            spans = zip(joined.ids, joined.offsets, strict=True)
            return [piece for piece, (_, end) in spans if end > 1]
        # Byte-level tokenizers know the start of a word by the space before it.
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
