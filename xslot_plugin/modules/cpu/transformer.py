"""Runs a Hugging Face encoder on short sequences laid end to end, so that none is padded."""

import math
from bisect import bisect_left, insort
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

from xslot_plugin.modules.embedders.transformer import (
    TAKES_PAIR_MASKS,
    TransformerEmbedder,
    attention_bias,
)

if TYPE_CHECKING:  # It is slow to import.
    from transformers import PreTrainedModel

_STEP = 16  # Attention is twice as quick on rows that fill the CPU's vector registers.
_LIKE_THE_REST = 400  # The row length at which attention costs as much as the rest of a layer
_PIECES_AT_ONCE = 512  # In prediction, so that a layer's results stay in the CPU's cache


class Layout(NamedTuple):
    starts: list[int]  # Of each sequence, in the rows laid end to end
    shape: tuple[int, int]


class PackedTransformerEmbedder(TransformerEmbedder):
    def _hidden_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        if len(ids) > 1 and can_pack(self.model, ids):
            return encode_packed(self.model, ids, mask)
        return super()._hidden_states(ids, mask)


def can_pack(model: PreTrainedModel, ids: Tensor) -> bool:
    return ids.is_cpu and model.config.model_type in TAKES_PAIR_MASKS


def encode_packed(model: PreTrainedModel, ids: Tensor, mask: Tensor) -> Tensor:
    """Equals the model's last hidden state wherever `mask`, true on a prefix of each row, is."""
    # In bfloat16, torch's fused attention takes as long as all the rest of a step.
    attention = "eager" if torch.is_autocast_enabled("cpu") else "sdpa"
    if model.config._attn_implementation != attention:
        model.set_attn_implementation(attention)
    offsets_positions = TAKES_PAIR_MASKS[model.config.model_type]
    starts, shape = _layout(mask.sum(dim=1).tolist())
    real = mask.bool()
    positions = torch.arange(ids.size(1)).expand_as(ids)
    places = (torch.tensor(starts)[:, None] + positions) * real

    def packed(values: Tensor, filler: int) -> Tensor:
        flat = torch.full((shape[0] * shape[1],), filler)
        return flat.index_put((places[real],), values[real]).view(shape)

    owners = packed(torch.arange(len(ids))[:, None].expand_as(ids), -1)
    bias = attention_bias(owners[:, None, :, None] != owners[:, None, None])
    embedded = model.embeddings(
        input_ids=packed(ids, 0),
        position_ids=packed(positions, 0)
        + (model.config.pad_token_id + 1 if offsets_positions else 0),
        token_type_ids=torch.zeros(shape, dtype=torch.long),
    ).to(bias.dtype)  # Under autocast, this spares every layer its casts to and from float32.
    rows = shape[0] if torch.is_grad_enabled() else max(_PIECES_AT_ONCE // shape[1], 1)
    blocks = zip(embedded.split(rows), bias.split(rows), strict=True)
    states = torch.cat([model.encoder(*block).last_hidden_state for block in blocks])
    return torch.nn.functional.embedding(places, states.flatten(0, 1)).float()


def _layout(lengths: list[int]) -> Layout:
    """Tries a few row lengths. Longer rows leave fewer gaps, but their attention costs more."""
    least = max(math.ceil(max(lengths) / _STEP), 2) * _STEP
    tried = (_best_fit(lengths, least + extra * _STEP) for extra in range(3))
    return min(tried, key=lambda each: math.prod(each.shape) * (_LIKE_THE_REST + each.shape[1]))


def _best_fit(lengths: list[int], row_length: int) -> Layout:
    """Puts each sequence, the longest first, into the smallest gap that holds it."""
    starts, rows = [0] * len(lengths), 0
    gaps: list[tuple[int, int]] = []  # Each one's size and start, in order
    for index in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        length = lengths[index]
        if (place := bisect_left(gaps, (length, 0))) == len(gaps):
            gaps.append((row_length, rows * row_length))
            rows += 1
        size, starts[index] = gaps.pop(place)
        insort(gaps, (size - length, starts[index] + length))
    return Layout(starts, (rows, row_length))
