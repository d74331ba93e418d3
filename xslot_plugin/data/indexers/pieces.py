from pathlib import Path
from typing import Optional

from allennlp.data import TokenIndexer, Vocabulary

from xslot_plugin.data.indexers.word_indexer import WordIndexer
from xslot_plugin.data.pretrained import load_pretrained
from xslot_plugin.data.store import stored


@TokenIndexer.register("xslot_transformer")
class PiecesIndexer(WordIndexer):
    """The first `max_pieces` of a word under a Hugging Face tokenizer, each id raised by one."""

    def __init__(
        self, model_name: str, max_pieces: int = 12, serialization_dir: Optional[str] = None
    ) -> None:
        from tokenizers import Tokenizer

        super().__init__()
        self.width = max_pieces

        def write(folder: Path) -> None:
            tokenizer = load_pretrained("AutoTokenizer", model_name).backend_tokenizer
            tokenizer.no_padding()
            tokenizer.no_truncation()
            tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

        with stored(serialization_dir, "tokenizer", model_name, write) as folder:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # A user's "<s>" is text.

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        # Byte-level tokenizers know the start of a word by the space before it.
        pieces = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids[: self.width]
        return [piece + 1 for piece in pieces] + [0] * (self.width - len(pieces))
