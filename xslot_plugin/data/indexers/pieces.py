from functools import cached_property
from pathlib import Path
from typing import Optional

from allennlp.data import TokenIndexer, Vocabulary
from tokenizers import Tokenizer

from xslot_plugin.data.indexers.word_indexer import WordIndexer
from xslot_plugin.data.pretrained import load_pretrained, save_tokenizer
from xslot_plugin.data.store import stored
from xslot_plugin.data.subwords import SubwordTable
from xslot_plugin.data.tokenizer import is_unspaced


class PiecesIndexer(WordIndexer):
    """The first `max_pieces` of a word under a Hugging Face tokenizer, each id raised by one.

    With `natural_spacing`, a word that is written with no space before it, as in Thai or Chinese,
    is split as it would be in running text.
    """

    def __init__(self, tokenizer_json: bytes, max_pieces: int, natural_spacing: bool) -> None:
        super().__init__()
        self.width = max_pieces
        self._tokenizer_json, self._natural_spacing = tokenizer_json, natural_spacing

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """Built on first use: it is slow, and an archive has two readers of which one is used."""
        tokenizer = Tokenizer.from_buffer(self._tokenizer_json)
        tokenizer.encode_special_tokens = True  # A user's "<s>" is text.
        return tokenizer

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        pieces = self._pieces(word)[: self.width]
        return [piece + 1 for piece in pieces] + [0] * (self.width - len(pieces))

    def _pieces(self, word: str) -> list[int]:
        if self._natural_spacing and is_unspaced(word):
            # Tokenizers put a space before any text, so a mark goes first to take it.
            joined = self._tokenizer.encode(f"?{word}", add_special_tokens=False)
            spans = zip(joined.ids, joined.offsets, strict=True)
            return [piece for piece, (_, end) in spans if end > 1]
        # Byte-level tokenizers know the start of a word by the space before it.
        return self._tokenizer.encode(f" {word}", add_special_tokens=False).ids


@TokenIndexer.register("xslot_subwords")
class SubwordsIndexer(PiecesIndexer):
    embeds_distinct_words = True

    def __init__(
        self, table: SubwordTable, max_pieces: int = 8, natural_spacing: bool = False
    ) -> None:
        super().__init__(table.tokenizer_json, max_pieces, natural_spacing)


@TokenIndexer.register("xslot_transformer")
class TransformerIndexer(PiecesIndexer):
    def __init__(
        self,
        model_name: str,
        max_pieces: int = 12,
        natural_spacing: bool = False,
        serialization_dir: Optional[str] = None,
    ) -> None:
        def write(folder: Path) -> None:
            save_tokenizer(load_pretrained("AutoTokenizer", model_name), folder)

        with stored(serialization_dir, "tokenizer", model_name, write) as folder:
            super().__init__((folder / "tokenizer.json").read_bytes(), max_pieces, natural_spacing)
