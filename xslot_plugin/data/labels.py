"""Which label fields each task gives a model, and how labels are indexed."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from allennlp.data import Field, Vocabulary

from xslot_plugin.data.errors import UserError
from xslot_plugin.data.spans import OUTSIDE, strict_bio
from xslot_plugin.data.utterance import Utterance

TAGS = "labels"  # Where stock models look for their labels.
INTENTS = "intent_labels"
IGNORED = -1  # A label that the row lacks, or that training never saw.
# Stock models need a real index for every gold label, and must count an unseen one as a miss.
UNSEEN = "@@UNSEEN@@"


@dataclass(frozen=True)
class Labels:
    """One argument of a model's `forward`."""

    name: str
    namespace: str
    per_token: bool
    for_stock_model: bool = False

    def of(self, utterance: Utterance) -> Sequence[str] | None:
        if self.per_token:
            return None if utterance.tags is None else strict_bio(utterance.tags)
        return None if utterance.intent is None else (utterance.intent,)

    @property
    def always_known(self) -> list[str]:
        unseen = [f"B-{UNSEEN}", f"I-{UNSEEN}"] if self.per_token else [UNSEEN]
        return [OUTSIDE] * self.per_token + unseen * self.for_stock_model

    def indices(self, utterance: Utterance, vocab: Vocabulary) -> list[int]:
        labels = self.of(utterance)
        if labels is None:
            return [IGNORED] * (len(utterance.tokens) if self.per_token else 1)
        known = vocab.get_token_to_index_vocabulary(self.namespace)
        return [known[label] if label in known else self._unseen(label, known) for label in labels]

    def _unseen(self, label: str, known: dict[str, int]) -> int:
        return known.get(label[:2] + UNSEEN if self.per_token else UNSEEN, IGNORED)


TASKS = {
    "slots": (Labels("tags", TAGS, per_token=True, for_stock_model=True),),
    "intent": (Labels("label", TAGS, per_token=False, for_stock_model=True),),
    "joint": (Labels("tags", TAGS, per_token=True), Labels("intent", INTENTS, per_token=False)),
}


class LabelsField(Field[torch.Tensor]):
    """Unlike stock label fields, it takes absent labels and those that training never saw."""

    __slots__ = ("_indices", "_kind", "_utterance")

    def __init__(self, kind: Labels, utterance: Utterance) -> None:
        self._kind, self._utterance = kind, utterance
        self._indices: list[int] = []

    def count_vocab_items(self, counter: dict[str, dict[str, int]]) -> None:
        if labels := self._kind.of(self._utterance):
            counts = counter[self._kind.namespace]
            for label in labels:
                counts[label] += 1
            for label in self._kind.always_known:
                counts.setdefault(label, 1)

    def index(self, vocab: Vocabulary) -> None:
        self._indices = self._kind.indices(self._utterance, vocab)

    def get_padding_lengths(self) -> dict[str, int]:
        return {"num_tokens": len(self)} if self._kind.per_token else {}

    def as_tensor(self, padding_lengths: dict[str, int]) -> torch.Tensor:
        if not self._kind.per_token:
            return torch.tensor(self._indices[0])
        return torch.tensor(self._indices + [0] * (padding_lengths["num_tokens"] - len(self)))

    def human_readable_repr(self) -> list[str]:
        return list(self._kind.of(self._utterance) or ())

    def __str__(self) -> str:
        return f"{self._kind.name}: {self.human_readable_repr()}"

    def __len__(self) -> int:
        return len(self._utterance.tokens) if self._kind.per_token else 1


def label_names(vocab: Vocabulary, namespace: str) -> list[str]:
    """The labels that a head of ours can predict, in the order of their indices."""
    by_index = vocab.get_index_to_token_vocabulary(namespace)
    names = [by_index[index] for index in range(len(by_index))]
    if not names:
        kind, head = ("slot tags", "slot_head") if namespace == TAGS else ("intents", "intent_head")
        raise UserError(
            f'The model has "{head}", but was given no {kind} to train on. Check the data, and '
            f'that the reader has "task": "joint"; or set "{head}": null.'
        )
    return names
