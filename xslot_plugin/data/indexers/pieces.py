from pathlib import Path

from allennlp.data import TokenIndexer, Vocabulary

from xslot.features.subwords import PieceSplitter
from xslot.files.store import stored
from xslot_plugin.data.indexers.word_indexer import WordIndexer
from xslot_plugin.data.pretrained import load_pretrained, save_tokenizer
from xslot_plugin.data.subwords import SubwordTable


class PiecesIndexer(WordIndexer):
    """Gives the first `max_pieces` of each word under a Hugging Face tokenizer."""

    def __init__(self, splitter: PieceSplitter) -> None:
        super().__init__()
        self.width, self.splitter = splitter.max_pieces, splitter

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        return self.splitter.ids(word)


@TokenIndexer.register("xslot_subwords")
class SubwordsIndexer(PiecesIndexer):
    embeds_distinct_words = True

    def __init__(
        self, table: SubwordTable, max_pieces: int = 8, natural_spacing: bool = False
    ) -> None:
        super().__init__(PieceSplitter(table.tokenizer_json, max_pieces, natural_spacing))


@TokenIndexer.register("xslot_transformer")
class TransformerIndexer(PiecesIndexer):
    def __init__(
        self,
        model_name: str,
        max_pieces: int = 12,
        natural_spacing: bool = False,
        restore_case: bool = False,
        serialization_dir: str | None = None,
    ) -> None:
        def write(folder: Path) -> None:
            save_tokenizer(load_pretrained("AutoTokenizer", model_name), folder)

        with stored(serialization_dir, "tokenizer", model_name, write) as folder:
            written = (folder / "tokenizer.json").read_bytes()
        super().__init__(PieceSplitter(written, max_pieces, natural_spacing, restore_case))
