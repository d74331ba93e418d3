"""Turns utterances into a model's input, without building an Instance for each."""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from allennlp.data import Batch, Instance, TextFieldTensors, Vocabulary
from allennlp.data.fields import TextField
from torch import Tensor

from xslot.text.utterance import Utterance
from xslot_plugin.data.indexers.word_indexer import WordIndexer, language_id, language_tensors
from xslot_plugin.data.readers import UtteranceReader, metadata

MAX_BATCH_TOKENS = 16_384  # Padding included, so that one long utterance cannot inflate a batch.
_MAX_CACHED_WORDS = 100_000
_MAX_CACHED_LENGTH = 64


class Batcher:
    """Gives the tensors that the reader's Instances would, but indexes each word only once."""

    def __init__(self, reader: UtteranceReader, vocab: Vocabulary) -> None:
        self._reader, self._vocab = reader, vocab
        indexers = reader.token_indexers.items()
        self._by_word = {key: each for key, each in indexers if isinstance(each, WordIndexer)}
        self._in_context = {key: each for key, each in indexers if key not in self._by_word}
        self._widths = [1, *(indexer.width for indexer in self._by_word.values())]
        self._rows: dict[tuple[str, str | None], bytes] = {}

    def inputs(self, utterances: Sequence[Utterance]) -> dict[str, Any]:
        tokens = self._word_tensors(utterances) | self._context_tensors(utterances)
        return {"tokens": tokens, "metadata": list(map(metadata, utterances))}

    def by_length(
        self, utterances: Sequence[Utterance], size: int = 256
    ) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """Yields inputs of like length, with their rows' places. Empty utterances are left out."""
        lengths = [len(utterance.tokens) for utterance in utterances]
        order = sorted(
            (row for row, length in enumerate(lengths) if length), key=lengths.__getitem__
        )
        for rows in group_by_size(order, lengths, size):
            yield rows, self.inputs([utterances[row] for row in rows])

    def labelled(self, utterances: Sequence[Utterance]) -> dict[str, Any]:
        batch = self.inputs(utterances)
        for kind in self._reader.labels:
            indices = padded([kind.indices(each, self._vocab) for each in utterances])
            batch[kind.name] = indices if kind.per_token else indices[:, 0]
        return batch

    def _word_tensors(self, utterances: Sequence[Utterance]) -> TextFieldTensors:
        seen: dict[tuple[str, str | None], int] = {}
        positions = padded(
            [
                [seen.setdefault((token, each.language), len(seen) + 1) for token in each.tokens]
                for each in utterances
            ]
        )
        rows = [bytes(8 * sum(self._widths))]
        rows += [self._rows.get(word) or self._index(*word) for word in seen]
        rows += rows[:1] * (common_size(len(rows)) - len(rows))
        # Shape: (padding and distinct words, language and each indexer's ids)
        table = torch.frombuffer(bytearray().join(rows), dtype=torch.long).view(len(rows), -1)
        languages, *ids = table.split(self._widths, dim=1)
        shared = language_tensors(languages[:, 0][positions])
        return {
            key: shared | indexer.batch_ids(distinct, positions)
            for (key, indexer), distinct in zip(self._by_word.items(), ids, strict=True)
        }

    def _index(self, token: str, language: str | None) -> bytes:
        ids = array("q", [language_id(self._vocab, language)])
        word = self._reader.word(token)
        for indexer in self._by_word.values():
            ids.extend(indexer.index_word(word, language, self._vocab))
        if len(self._rows) >= _MAX_CACHED_WORDS:
            self._rows.clear()
        if len(token) <= _MAX_CACHED_LENGTH:
            self._rows[token, language] = ids.tobytes()
        return ids.tobytes()

    def _context_tensors(self, utterances: Sequence[Utterance]) -> TextFieldTensors:
        if not self._in_context:
            return {}
        fields = [TextField(self._reader.tokens(each), self._in_context) for each in utterances]
        batch = Batch([Instance({"tokens": field}) for field in fields])
        batch.index_instances(self._vocab)
        return batch.as_tensor_dict()["tokens"]


def group_by_size(order: Sequence[int], lengths: Sequence[int], size: int) -> Iterator[list[int]]:
    """Cuts `order` into batches of at most `size` rows and MAX_BATCH_TOKENS padded tokens."""
    batch: list[int] = []
    longest = 0
    for index in order:
        longest = max(longest, lengths[index])
        if batch and (len(batch) == size or longest * (len(batch) + 1) > MAX_BATCH_TOKENS):
            yield batch
            batch, longest = [], lengths[index]
        batch.append(index)
    if batch:
        yield batch


def common_size(size: int) -> int:
    """Rounds a size up a little, as oneDNN compiles and keeps a kernel for each shape."""
    step = max(16, 1 << max(size.bit_length() - 5, 0))
    return size if size < 2 * step else size + -size % step


def padded(rows: list[list[int]]) -> Tensor:
    """Shape: (rows, the longest row), filled up with zeros."""
    length = max(map(len, rows))
    return torch.from_numpy(np.array([row + [0] * (length - len(row)) for row in rows], np.int64))
