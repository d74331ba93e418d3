"""Turns utterances into a model's input, without building an Instance for each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from allennlp.data import Batch, Instance, TextFieldTensors, Vocabulary
from allennlp.data.fields import TextField

from xslot.features.batching import WordBatcher, WordInput, by_length, padded
from xslot.text.utterance import Utterance
from xslot_plugin.data.indexers.word_indexer import WordIndexer, known_languages, language_tensors
from xslot_plugin.data.readers import UtteranceReader, metadata


class Batcher:
    """Gives the tensors that the reader's Instances would, but indexes each word only once."""

    def __init__(self, reader: UtteranceReader, vocab: Vocabulary) -> None:
        self._reader, self._vocab = reader, vocab
        indexers = reader.token_indexers.items()
        by_word = {
            key: WordInput(
                partial(each.index_word, vocab=vocab), each.width, each.embeds_distinct_words
            )
            for key, each in indexers
            if isinstance(each, WordIndexer)
        }
        self._in_context = {key: each for key, each in indexers if key not in by_word}
        self._words = WordBatcher(by_word, known_languages(vocab), lowercase=reader.lowercase)

    def inputs(self, utterances: Sequence[Utterance]) -> dict[str, Any]:
        tokens = self._word_tensors(utterances) | self._context_tensors(utterances)
        return {"tokens": tokens, "metadata": list(map(metadata, utterances))}

    def by_length(
        self, utterances: Sequence[Utterance], size: int = 256
    ) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """Yields inputs of like length, with their rows' places. Empty utterances are left out."""
        for rows in by_length(utterances, size):
            yield rows, self.inputs([utterances[row] for row in rows])

    def labelled(self, utterances: Sequence[Utterance]) -> dict[str, Any]:
        batch = self.inputs(utterances)
        for kind in self._reader.labels:
            indices = torch.from_numpy(padded([kind.indices(e, self._vocab) for e in utterances]))
            batch[kind.name] = indices if kind.per_token else indices[:, 0]
        return batch

    def _word_tensors(self, utterances: Sequence[Utterance]) -> TextFieldTensors:
        languages, arrays = self._words(utterances)
        shared = language_tensors(torch.from_numpy(languages))
        return {
            key: shared | {name: torch.from_numpy(each) for name, each in own.items()}
            for key, own in arrays.items()
        }

    def _context_tensors(self, utterances: Sequence[Utterance]) -> TextFieldTensors:
        if not self._in_context:
            return {}
        fields = [TextField(self._reader.tokens(each), self._in_context) for each in utterances]
        batch = Batch([Instance({"tokens": field}) for field in fields])
        batch.index_instances(self._vocab)
        return batch.as_tensor_dict()["tokens"]
