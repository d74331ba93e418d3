"""Bi-directional block multi-dimensional attention (Shen et al. 2018, Bi-BloSAN)."""

import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all
from xslot_plugin.modules.encoders.multi_dim_attention import MultiDimAttention, attend

_SCORE_LIMIT = 5.0
_MAX_SCORES = 1 << 23  # Held at once. Features attend independently, so they can take turns.


class MaskedSelfAttention(nn.Module):
    """Each position attends to those before it, with a separate softmax for each feature."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.query = nn.Linear(dim, dim)
        self.key = nn.Linear(dim, dim, bias=False)
        # How fast each feature's attention fades with distance. Scores alone are blind to order.
        self.fading = nn.Parameter(torch.linspace(0, 3, dim))

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """Shape: (sequences, positions, dim)"""
        sequences, length, _ = inputs.shape
        positions = torch.arange(length, device=inputs.device)
        distances = positions[:, None] - positions
        visible = mask[:, None] & (distances > 0)
        share = max(_MAX_SCORES // (sequences * length * length), 1)
        parts = (self.query(inputs), self.key(inputs), inputs, self.fading)
        outputs = []
        for query, key, value, fading in zip(
            *(each.split(share, -1) for each in parts), strict=True
        ):
            scores = _SCORE_LIMIT * torch.tanh((query[:, :, None] + key[:, None]) / _SCORE_LIMIT)
            scores = scores - (distances[..., None] * fading).to(scores.dtype)
            outputs.append(attend(scores, value[:, None], visible))
        return torch.cat(outputs, dim=-1)


class BlockLayer(nn.Module):
    """One direction: attention within blocks, then between them, then a gated fusion."""

    def __init__(self, input_dim: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.projection = nn.Linear(input_dim, dim)
        self.within = MaskedSelfAttention(dim)
        self.summary = MultiDimAttention(dim)
        self.between = MaskedSelfAttention(dim)
        self.block_gate = nn.Linear(2 * dim, dim)
        self.fusion = nn.Linear(3 * dim, 2 * dim)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, blocks: Blocks) -> Tensor:
        tokens = functional.elu(self.projection(inputs))
        split = blocks.split(tokens)
        local = self.within(split, blocks.token_mask)
        # A block's last token is in no token's past, so the summary reads the tokens as well.
        summaries = self.summary(local + split, blocks.token_mask).unflatten(0, blocks.mask.shape)
        context = self.between(summaries, blocks.mask)
        gate = self.block_gate(torch.cat([context, summaries], dim=-1)).sigmoid()
        context = gate * context + (1 - gate) * summaries
        features = torch.cat([tokens, blocks.join(local), blocks.spread(context)], dim=-1)
        candidate, gate = self.fusion(self.dropout(features)).chunk(2, dim=-1)
        gate = gate.sigmoid()
        return gate * functional.elu(candidate) + (1 - gate) * tokens


class Blocks:
    """Cuts each row by its own length, so that its blocks do not depend on the padding."""

    def __init__(self, mask: Tensor, num_blocks: int, max_block_size: int) -> None:
        lengths = mask.sum(dim=1, keepdim=True)
        sizes = (-(-lengths // num_blocks)).clamp(1, max_block_size)
        width = min(-(-mask.size(1) // num_blocks), max_block_size)
        count = max(num_blocks, -(-mask.size(1) // max_block_size))
        positions = torch.arange(mask.size(1), device=mask.device) * mask
        first_block = torch.arange(len(mask), device=mask.device)[:, None] * count
        self._block = first_block + positions // sizes
        self._slot = self._block * width + positions % sizes
        within = torch.arange(width, device=mask.device)
        # Shape: (batch, blocks, width), the token in each slot.
        token = torch.arange(count, device=mask.device)[:, None] * sizes[..., None] + within
        filled = (within < sizes[..., None]) & (token < lengths[..., None])
        row_starts = torch.arange(len(mask), device=mask.device)[:, None, None] * mask.size(1)
        self._token = (row_starts + token * filled).flatten(0, 1)
        self.token_mask = filled.flatten(0, 1)
        self.mask = filled.any(dim=-1)

    def split(self, tokens: Tensor) -> Tensor:
        """Cuts (batch, tokens, dim) into (batch * blocks, width, dim)."""
        return functional.embedding(self._token, tokens.flatten(0, 1))

    def join(self, blocks: Tensor) -> Tensor:
        return functional.embedding(self._slot, blocks.flatten(0, 1))

    def spread(self, per_block: Tensor) -> Tensor:
        """Gives each token its block's vector."""
        return functional.embedding(self._block, per_block.flatten(0, 1))


@Seq2SeqEncoder.register("xslot_bi_block")
class BiBlockEncoder(BidirectionalEncoder):
    """An utterance is cut into `num_blocks` blocks, or more if they would pass `max_block_size`."""

    def __init__(
        self,
        input_dim: int,
        hidden_size: int,
        num_layers: int = 1,
        num_blocks: int = 3,
        max_block_size: int = 32,
        dropout: float = 0.1,
    ) -> None:
        super().__init__(input_dim, 2 * hidden_size)
        sizes = [input_dim] + [2 * hidden_size] * (num_layers - 1)
        self.forwards, self.backwards = (
            nn.ModuleList(BlockLayer(size, hidden_size, dropout) for size in sizes)
            for _ in range(2)
        )
        self._num_blocks, self._max_block_size = num_blocks, max_block_size

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_all(inputs, mask)
        reverse = Reversal(mask)
        blocks = Blocks(mask, self._num_blocks, self._max_block_size)
        for ahead, back in zip(self.forwards, self.backwards, strict=True):
            inputs = torch.cat([ahead(inputs, blocks), reverse(back(reverse(inputs), blocks))], -1)
        return inputs * mask[..., None]
