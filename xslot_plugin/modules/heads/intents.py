from allennlp.common import Lazy, Params, Registrable
from allennlp.data import Vocabulary
from allennlp.modules import Seq2VecEncoder
from torch import Tensor, nn
from torch.nn import functional

from xslot_plugin.data.labels import IGNORED, INTENTS, label_names
from xslot_plugin.modules.building import build
from xslot_plugin.modules.heads.feedforward import hidden_layers

_ATTENTION = Lazy(Seq2VecEncoder, Params({"type": "xslot_multi_dim_attention"}))


class IntentHead(nn.Module, Registrable):
    """Gives the logits of the intents, shaped (batch, intents), from token features."""

    default_implementation = "xslot_softmax"

    def __init__(self, vocab: Vocabulary, label_smoothing: float = 0.0) -> None:
        super().__init__()
        self.intents = label_names(vocab, INTENTS)
        self._label_smoothing = label_smoothing

    def loss(self, logits: Tensor, intents: Tensor) -> Tensor:
        """Gives the mean over the utterances that have a known intent."""
        total = functional.cross_entropy(
            logits,
            intents,
            ignore_index=IGNORED,
            reduction="sum",
            label_smoothing=self._label_smoothing,
        )
        return total / (intents != IGNORED).sum().clamp(min=1)


@IntentHead.register("xslot_softmax")
class SoftmaxIntentHead(IntentHead):
    """Pooling, a feed-forward network and a softmax (Do & Gaspers 2019, figure 5)."""

    def __init__(
        self,
        vocab: Vocabulary,
        input_dim: int,
        pooling: Lazy[Seq2VecEncoder] = _ATTENTION,
        hidden_sizes: list[int] | None = None,
        dropout: float = 0.0,
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__(vocab, label_smoothing)
        self.pooling = build(pooling, input_dim)
        pooled_dim = self.pooling.get_output_dim()
        self.feedforward, dim = hidden_layers(pooled_dim, hidden_sizes or [], dropout)
        self.output = nn.Linear(dim, len(self.intents))

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        return self.output(self.feedforward(self.pooling(features, mask))).float()
