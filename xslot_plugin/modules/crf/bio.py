from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xslot.inference.chain import FORBIDDEN
from xslot.inference.decoding import TagDecoder


class BioScheme(nn.Module):
    """Holds the scores that rule out invalid BIO."""

    transition_penalty: Tensor
    start_penalty: Tensor

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        continuation = torch.from_numpy(TagDecoder(tags).continuation)
        inside = torch.tensor([tag.startswith("I-") for tag in tags])
        forbidden = inside & (continuation[:, None] != torch.arange(len(tags)))
        self.register_buffer("transition_penalty", forbidden * FORBIDDEN, persistent=False)
        self.register_buffer("start_penalty", inside * FORBIDDEN, persistent=False)
