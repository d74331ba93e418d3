from allennlp.data import TokenIndexer, Vocabulary

from xslot.features.characters import character_ids
from xslot_plugin.data.indexers.word_indexer import UNKNOWN, Counter, WordIndexer

CHARACTERS = "token_characters"


@TokenIndexer.register("xslot_chars")
class CharsIndexer(WordIndexer):
    """A word's characters. Of one longer than `max_length`, its start and its end."""

    embeds_distinct_words = True

    def __init__(self, max_length: int = 24, namespace: str = CHARACTERS) -> None:
        super().__init__()
        self.width = max_length
        self.namespace = namespace

    def count_word(self, word: str, language: str | None, counter: Counter) -> None:
        counts = counter[self.namespace]
        for character in word:
            counts[character] += 1

    def index_word(self, word: str, language: str | None, vocab: Vocabulary) -> list[int]:
        known = vocab.get_token_to_index_vocabulary(self.namespace)
        return character_ids(word, known, UNKNOWN, self.width)
