"""Lists the words of a vocabulary in an order that does not retell their sentences."""

from collections.abc import Callable
from typing import Any

from allennlp.data import Vocabulary
from allennlp.data.fields import MetadataField

from xslot_compat.hooks import hook
from xslot_plugin.data.indexers.word_indexer import LANGUAGES, Counter

_FROM_OUR_READER = "xslot"


class UtteranceField(MetadataField):
    """Metadata that also marks the vocabulary's counts as coming from our reader."""

    def count_vocab_items(self, counter: Counter) -> None:
        counter.setdefault(_FROM_OUR_READER, {})


@hook("extend_vocabulary")
def extend_in_spelling_order(
    stock: Callable[..., None],
    vocab: Vocabulary,
    counter: Counter | None = None,
    *args: Any,
    **options: Any,
) -> None:
    """Sorts new words by spelling. Only those counted a hundred times or more come sooner."""
    if counter is None or counter.pop(_FROM_OUR_READER, None) is None:
        return stock(vocab, counter, *args, **options)
    known = {
        name: set(vocab.get_token_to_index_vocabulary(name)) for name in vocab.get_namespaces()
    }
    stock(vocab, counter, *args, **options)
    for namespace, counts in counter.items():
        if namespace == LANGUAGES or not vocab.is_padded(namespace):  # Labels are not text.
            continue
        indices = vocab.get_token_to_index_vocabulary(namespace)
        words = (counts.keys() & indices.keys()) - known.get(namespace, set())
        words -= {vocab._padding_token, vocab._oov_token}
        ordered = sorted(words, key=lambda word: (-max(len(str(counts[word])), 2), word))
        for index, word in zip(sorted(indices[word] for word in words), ordered, strict=True):
            indices[word] = index
            vocab.get_index_to_token_vocabulary(namespace)[index] = word
