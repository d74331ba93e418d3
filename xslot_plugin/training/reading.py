"""Runs a model that is being trained over a loader's rows, outside the training steps."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, zip_longest
from random import Random

import torch
from allennlp.data import DataLoader

from xslot.text.utterance import Utterance
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.models.joint import JointModel, NetworkRun
from xslot_plugin.modules.cpu.precision import quick_precision

_STOCK_BATCHES = 100


def utterances_of(loader: DataLoader) -> list[Utterance]:
    if isinstance(loader, UtteranceLoader):
        return loader.utterances
    metadata = (each.fields.get("metadata", {}) for each in loader.iter_instances())
    return [each["utterance"] for each in metadata if "utterance" in each]


def balanced_sample(rows: list[Utterance], count: int) -> list[Utterance]:
    """Draws rows in turn from each intent and language, and from every one at least once."""
    groups = defaultdict(list)
    for row in Random(0).sample(rows, len(rows)):
        groups[row.intent, row.language].append(row)
    in_turn = (row for turn in zip_longest(*groups.values()) for row in turn if row is not None)
    return list(islice(in_turn, max(count, len(groups))))


@torch.no_grad()
def network_runs(
    model: JointModel, loader: DataLoader, rows: list[Utterance]
) -> Iterator[NetworkRun]:
    """Runs the network on `rows`. A stock loader can give only its own batches, which stand in."""
    model.eval()
    device = model.temperatures.device
    is_ours = isinstance(loader, UtteranceLoader)
    for batch in loader.inputs(rows) if is_ours else islice(loader, _STOCK_BATCHES):
        with quick_precision(device):
            run = model.run_network(batch["tokens"], batch["metadata"])
        yield run
