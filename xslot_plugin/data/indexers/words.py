from allennlp.data import TokenIndexer, Vocabulary

from xslot.features.words import WordLookup
from xslot_plugin.data.indexers.word_indexer import (
    WORDS,
    Counter,
    WordIndexer,
    known_languages,
)
from xslot_plugin.data.vectors import WordVectors


@TokenIndexer.register("xslot_muse")
class AlignedIndexer(WordIndexer):
    """A word's row in aligned vector files, whether or not the training data has the word."""

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__()
        self.vectors = vectors

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        return [self.vectors.row(word, language, borrow=True)]


@TokenIndexer.register("xslot_words")
class WordsIndexer(WordIndexer):
    """A word's id in the vocabulary, and its row in `vectors` if there are any.

    With `per_language`, English "no" and Spanish "no" are two words, and a language that the
    model does not know has none.
    """

    width = 2

    def __init__(
        self,
        vectors: WordVectors | None = None,
        per_language: bool = False,
        namespace: str = WORDS,
    ) -> None:
        super().__init__()
        self.vectors = vectors
        self.per_language = per_language
        self.namespace = namespace

    def count_word(self, word: str, language: str | None, counter: Counter) -> None:
        if not self.per_language:
            counter[self.namespace][word] += 1
        elif language is not None:
            counter[self.namespace][f"{language} {word}"] += 1

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        return self.lookup(vocab)(word, language)

    def lookup(self, vocab: Vocabulary) -> WordLookup:
        languages = known_languages(vocab) if self.per_language else None
        known = vocab.get_token_to_index_vocabulary(self.namespace)
        return WordLookup(known, self.vectors, languages)
