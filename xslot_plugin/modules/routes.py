"""An utterance's route: 0 for the shared path, or 1 + the position of its language."""

import torch
from torch import Tensor

from xslot_plugin.data.indexers.word_indexer import UNKNOWN

SHARED = 0


def routes_of(language_ids: Tensor) -> Tensor:
    """Turns language ids into routes. Padding takes the shared one."""
    return (language_ids - UNKNOWN).clamp(min=SHARED)


def to_channels(routes: Tensor, num_languages: int) -> Tensor:
    """Turns routes into a channel for each language, all zero on the shared route."""
    return routes[..., None] == torch.arange(1, num_languages + 1, device=routes.device)


def from_channels(channels: Tensor) -> Tensor:
    """Turns channels, shaped (batch, tokens, languages), back into routes, shaped (batch,).

    A stock model's dropout can erase an utterance's channel. That sends it down the shared
    route, never down another language's.
    """
    numbers = torch.arange(1, channels.size(-1) + 1, device=channels.device)
    return ((channels != 0).any(dim=1) * numbers).sum(dim=-1)
