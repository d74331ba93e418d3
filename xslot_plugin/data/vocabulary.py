"""Finishes a vocabulary: with every tag that is needed, and no order that retells a sentence."""

from collections.abc import Callable
from typing import Any

from allennlp.data import Vocabulary
from allennlp.data.fields import MetadataField

from xslot_compat.hooks import hook
from xslot_plugin.data.indexers.word_indexer import FIRST_KNOWN, LANGUAGES, Counter
from xslot_plugin.data.labels import CUT_RULES, TAGS

_FROM_OUR_READER = "xslot"


class UtteranceField(MetadataField):
    """Metadata that also marks the vocabulary's counts as coming from our reader."""

    def count_vocab_items(self, counter: Counter) -> None:
        counter.setdefault(_FROM_OUR_READER, {})


@hook("extend_vocabulary")
def extend(
    stock: Callable[..., None],
    vocab: Vocabulary,
    counter: Counter | None = None,
    *args: Any,
    **options: Any,
) -> None:
    is_ours = counter is not None and counter.pop(_FROM_OUR_READER, None) is not None
    sizes = {name: vocab.get_vocab_size(name) for name in vocab.get_namespaces()}
    stock(vocab, counter, *args, **options)
    if is_ours and counter:
        _sort_new_words(vocab, counter, sizes)
    if is_ours and CUT_RULES in vocab.get_namespaces():  # Any word of a slot may be cut in parts.
        begins = [tag for tag in vocab.get_token_to_index_vocabulary(TAGS) if tag.startswith("B-")]
        vocab.add_tokens_to_namespace([f"I-{tag[2:]}" for tag in begins], TAGS)


def _sort_new_words(vocab: Vocabulary, counter: Counter, earlier_sizes: dict[str, int]) -> None:
    """Sorts them by spelling. Only those counted a hundred times or more come sooner."""
    for namespace, counts in counter.items():
        if namespace == LANGUAGES or not vocab.is_padded(namespace):  # Labels are not text.
            continue
        indices = vocab.get_token_to_index_vocabulary(namespace)
        first_new = earlier_sizes.get(namespace, FIRST_KNOWN)
        words = [word for word in counts if indices.get(word, 0) >= first_new]
        ordered = sorted(words, key=lambda word: (-max(len(str(counts[word])), 2), word))
        for index, word in zip(sorted(indices[word] for word in words), ordered, strict=True):
            indices[word] = index
            vocab.get_index_to_token_vocabulary(namespace)[index] = word
