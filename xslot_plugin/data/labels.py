"""Which label fields each task gives a model, and how labels are indexed."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from allennlp.data import Field, Vocabulary

from xslot.errors import UserError
from xslot.features.word_parts import rules_shown_by
from xslot.text.spans import OUTSIDE, strict_bio
from xslot.text.utterance import Utterance

TAGS = "labels"  # Where stock models look for their labels.
INTENTS = "intent_labels"
CUT_RULES = "word_cuts"  # Where slots may start or end inside a word.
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
            tags = utterance.tags
            return None if tags is None else strict_bio(tags)
        return None if utterance.intent is None else (utterance.intent,)

    @property
    def always_known(self) -> list[str]:
        if not self.for_stock_model:
            return [OUTSIDE] if self.per_token else []
        return [OUTSIDE, f"B-{UNSEEN}", f"I-{UNSEEN}"] if self.per_token else [UNSEEN]

    def indices(self, utterance: Utterance, vocab: Vocabulary) -> list[int]:
        labels = self.of(utterance)
        if labels is None:
            return [IGNORED] * (len(utterance.tokens) if self.per_token else 1)
        known = vocab.get_token_to_index_vocabulary(self.namespace)
        return [known[label] if label in known else self._unseen(label, known) for label in labels]

    def _unseen(self, label: str, known: dict[str, int]) -> int:
        return known.get(label[:2] + UNSEEN if self.per_token else UNSEEN, IGNORED)


SLOT_TAGS = Labels("tags", TAGS, per_token=True)
TASKS = {
    "slots": (Labels("tags", TAGS, per_token=True, for_stock_model=True),),
    "intent": (Labels("label", TAGS, per_token=False, for_stock_model=True),),
    "joint": (SLOT_TAGS, Labels("intent", INTENTS, per_token=False)),
}


class LabelsField(Field[torch.Tensor]):
    """A field of labels that, unlike the stock ones, may be absent or unseen in training."""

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
        if self._kind.per_token and not self._kind.for_stock_model:
            for rule in rules_shown_by(self._utterance):
                counter[CUT_RULES][rule] += 1
            for slot in self._utterance.slots or ():  # The second slot of a word has no tag yet.
                counter[TAGS].setdefault(f"B-{slot.kind}", 1)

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
    """Gives the labels that a head of ours can predict, in the order of their indices."""
    by_index = vocab.get_index_to_token_vocabulary(namespace)
    names = [by_index[index] for index in range(len(by_index))]
    if not names:
        kind, head = ("slot tags", "slot_head") if namespace == TAGS else ("intents", "intent_head")
        raise UserError(
            f'The model has "{head}", but was given no {kind} to train on. Check the data, and '
            f'that the reader has "task": "joint"; or set "{head}": null.'
        )
    return names
