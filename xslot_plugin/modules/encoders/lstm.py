import torch
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from xslot_plugin.modules.encoders.directions import BidirectionalEncoder, Reversal, mask_or_all


@Seq2SeqEncoder.register("xslot_lstm")
class LstmEncoder(BidirectionalEncoder):
    """Computes what the stock bidirectional `lstm` does, without packing, which stalls a GPU."""

    def __init__(
        self, input_dim: int, hidden_size: int, num_layers: int = 1, dropout: float = 0.0
    ) -> None:
        super().__init__(input_dim, 2 * hidden_size)
        sizes = [input_dim] + [2 * hidden_size] * (num_layers - 1)
        self.forwards, self.backwards = (
            nn.ModuleList(nn.LSTM(size, hidden_size, batch_first=True) for size in sizes)
            for _ in range(2)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: Tensor, mask: Tensor | None = None) -> Tensor:
        """Shape: from (batch, tokens, input_dim) to (batch, tokens, 2 * hidden_size)"""
        mask = mask_or_all(inputs, mask)
        if inputs.is_cuda:
            # torch 2.16 gives cuDNN autocast's type, but an older one may force float16, whose
            # small gradients would be lost unscaled.
            with torch.autocast("cuda", enabled=False):
                return self._encode(inputs.float(), mask)
        if torch.is_autocast_enabled("cpu"):
            inputs = inputs.to(torch.get_autocast_dtype("cpu"))
        return self._encode(inputs, mask)

    def _encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        reverse = Reversal(mask)
        for depth, (ahead, back) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            inputs = self.dropout(inputs) if depth else inputs
            inputs = torch.cat([ahead(inputs)[0], reverse(back(reverse(inputs))[0])], dim=-1)
        return inputs * mask[..., None]
