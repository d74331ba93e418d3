"""Runs a Hugging Face encoder on short sequences laid end to end, so that none is padded."""

import heapq
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from xslot_plugin.modules.embedders.transformer import (
    TAKES_PAIR_MASKS,
    TransformerEmbedder,
    attention_bias,
)

if TYPE_CHECKING:  # It is slow to import.
    from transformers import PreTrainedModel

_ROW_LENGTH = 16  # Attention costs the square of this.


class PackedTransformerEmbedder(TransformerEmbedder):
    def _hidden_states(self, ids: Tensor, mask: Tensor) -> Tensor:
        config = self.model.config
        if config.model_type not in TAKES_PAIR_MASKS or not ids.is_cpu:
            return super()._hidden_states(ids, mask)
        # In bfloat16, torch's fused attention takes as long as all the rest of a step.
        attention = "eager" if torch.is_autocast_enabled("cpu") else "sdpa"
        if config._attn_implementation != attention:
            self.model.set_attn_implementation(attention)
        if len(ids) == 1:
            return super()._hidden_states(ids, mask)
        return encode_packed(self.model, ids, mask)


def encode_packed(model: PreTrainedModel, ids: Tensor, mask: Tensor) -> Tensor:
    """Equals the model's last hidden state wherever `mask`, true on a prefix of each row, is."""
    offsets_positions = TAKES_PAIR_MASKS[model.config.model_type]
    rows, starts, shape = _places(mask.sum(dim=1).tolist())
    real = mask.bool()
    positions = torch.arange(ids.size(1)).expand_as(ids)
    places = ((rows * shape[1] + starts)[:, None] + positions) * real

    def packed(values: Tensor, filler: int) -> Tensor:
        flat = torch.full((shape[0] * shape[1],), filler)
        return flat.index_put((places[real],), values[real]).view(shape)

    owners = packed(torch.arange(len(ids))[:, None].expand_as(ids), -1)
    apart = owners[:, None, :, None] != owners[:, None, None]
    states = model(
        input_ids=packed(ids, 0),
        position_ids=packed(positions, 0)
        + (model.config.pad_token_id + 1 if offsets_positions else 0),
        token_type_ids=torch.zeros(shape, dtype=torch.long),
        attention_mask=attention_bias(apart),
    ).last_hidden_state
    return torch.nn.functional.embedding(places, states.flatten(0, 1))


def _places(lengths: list[int]) -> tuple[Tensor, Tensor, tuple[int, int]]:
    """Gives each sequence's row and start, and the shape that holds all. The longest go first."""
    count = max(sum(lengths) // max(_ROW_LENGTH, *lengths), 1)
    filled = [(0, row) for row in range(count)]
    rows, starts = [0] * len(lengths), [0] * len(lengths)
    for index in sorted(range(len(lengths)), key=lambda each: -lengths[each]):
        starts[index], rows[index] = filled[0]
        heapq.heapreplace(filled, (starts[index] + lengths[index], rows[index]))
    return torch.tensor(rows), torch.tensor(starts), (count, max(filled)[0])
