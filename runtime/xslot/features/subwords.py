"""Splits words into the pieces of a Hugging Face tokenizer."""

from functools import cached_property

from tokenizers import Tokenizer

from xslot.text.tokens import is_unspaced


class PieceSplitter:
    """Splits a word into subword pieces.

    With `natural_spacing`, a word of a script such as Thai is split as in running text. With
    `restore_case`, a word is capitalised if that gives fewer pieces, as for names and German nouns.
    """

    def __init__(
        self,
        tokenizer_json: bytes,
        max_pieces: int,
        natural_spacing: bool,
        restore_case: bool = False,
    ) -> None:
        self.restore_case = restore_case
        self.tokenizer_json = tokenizer_json
        self.max_pieces, self.natural_spacing = max_pieces, natural_spacing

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
            joined = self._tokenizer.encode(f"?{word}", add_special_tokens=False)
            spans = zip(joined.ids, joined.offsets, strict=True)
            return [piece for piece, (_, end) in spans if end > 1]
        # Byte-level tokenizers know the start of a word by the space before it.
        forms = spellings(word) if self.restore_case else [word]
        encode = self._tokenizer.encode
        return min((encode(f" {form}", add_special_tokens=False).ids for form in forms), key=len)


def spellings(word: str) -> list[str]:
    """Gives the word, and its capitalised form if that differs."""
    return list(dict.fromkeys([word, word[:1].title() + word[1:]]))
