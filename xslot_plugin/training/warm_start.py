"""Starts the parts of a model that are set from the training data, before the first step."""

import re
from typing import Any

import torch
from allennlp.data import DataLoader
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor

from xslot.errors import UserError
from xslot.text.utterance import Utterance
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.models.joint import JointModel
from xslot_plugin.modules.heads.prototypes import PrototypeHead
from xslot_plugin.training.reading import balanced_sample, network_runs, utterances_of

_ANCHORED_ROWS = 2000  # So the anchors matter less as the data grows.


@TrainerCallback.register("xslot_warm_start")
class WarmStart(TrainerCallback):
    """Places a prototype head's prototypes and anchors, and counts for the slot prior."""

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._anchors: dict[str, Tensor] | None = None  # A recovered run has them already.

    def on_start(
        self, trainer: GradientDescentTrainer, is_primary: bool = True, **kwargs: Any
    ) -> None:
        model, loader = trainer.model, trainer.data_loader
        head = model.intent_head if isinstance(model.intent_head, PrototypeHead) else None
        if self._anchors is None:
            self._anchors = {} if head is None else _start_prototypes(model, head, loader)
            if model.slot_prior is not None:
                model.slot_prior.count(utterances_of(loader))
        if head is not None:
            head.anchors = self._anchors

    def state_dict(self) -> dict[str, Any]:
        return {"anchors": self._anchors}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._anchors = state_dict["anchors"]


def _start_prototypes(
    model: JointModel, head: PrototypeHead, loader: DataLoader
) -> dict[str, Tensor]:
    if not isinstance(loader, UtteranceLoader):
        raise UserError('The "xslot_prototypes" intent head needs the "xslot" data loader.')
    places = {intent: place for place, intent in enumerate(head.intents)}
    rows = balanced_sample([e for e in loader.utterances if e.intent in places], _ANCHORED_ROWS)
    names = [Utterance.from_text(_as_words(intent)) for intent in head.intents]
    vectors = {
        row.text: vector
        for run in network_runs(model, loader, rows + names)
        for row, vector in zip(run.utterances, run.output.sentences, strict=True)
    }
    own = torch.stack([vectors[row.text] for row in rows + names])
    intents = torch.tensor([places[row.intent or ""] for row in rows], dtype=torch.long)
    head.start(own[: len(rows)], intents.to(own.device), own[len(rows) :])
    return dict(zip((row.text for row in rows), own.cpu(), strict=False))


def _as_words(intent: str) -> str:
    """Gives "set alarm" for `set_alarm` or `SetAlarm`."""
    return re.sub(r"[_/.:#-]+|(?<=[a-z])(?=[A-Z])", " ", intent[:200]).strip() or "?"
