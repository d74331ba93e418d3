import pytest
import torch
from allennlp.common import Params
from allennlp.modules import Seq2SeqEncoder
from allennlp.modules.seq2seq_encoders import (
    LstmSeq2SeqEncoder,
    StackedBidirectionalLstmSeq2SeqEncoder,
)
from torch.nn import functional
from torch.testing import assert_close

from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.cpu.highway import Recurrence
from xslot_plugin.modules.encoders import bi_block
from xslot_plugin.modules.encoders.adapters import GatedAdapter
from xslot_plugin.modules.encoders.highway_lstm import HighwayLstmEncoder
from xslot_plugin.modules.encoders.lstm import LstmEncoder
from xslot_plugin.modules.encoders.multi_dim_attention import MultiDimAttention
from xslot_plugin.modules.encoders.multi_head import AttentionLayer
from xslot_plugin.modules.windows import WindowPooling

LENGTHS = [11, 1, 2, 7, 4]
MASK = torch.arange(12) < torch.tensor(LENGTHS)[:, None]
ENCODERS = [
    {"type": "xslot_lstm"},
    {"type": "xslot_highway_lstm"},
    {"type": "xslot_multi_head"},
    {"type": "xslot_bi_block"},
    {"type": "xslot_bi_block", "max_block_size": 3},
    {"type": "gru", "bidirectional": True},
]


@pytest.fixture(params=["plain", "accelerated"])
def encoder(request):
    def build(options):
        options = Params({"hidden_size": 4, "num_layers": 2, **options})
        built = Seq2SeqEncoder.from_params(options, input_dim=6, input_size=6)
        if request.param == "accelerated":
            accelerate(built)
        return built

    return build


@pytest.mark.parametrize("options", ENCODERS, ids=str)
def test_padding_changes_nothing(options, encoder):
    encode, inputs = encoder(options).eval(), torch.randn(5, 12, 6)
    together = encode(inputs, MASK)
    assert together.shape == (5, 12, encode.get_output_dim())
    for row, size in enumerate(LENGTHS):
        alone = encode(inputs[row : row + 1, :size], MASK[row : row + 1, :size])
        assert_close(together[row, :size], alone[0])


@pytest.mark.parametrize("options", ENCODERS, ids=str)
def test_all_weights_learn_under_autocast(options, encoder):
    encode = encoder(options)
    with torch.autocast("cpu", torch.bfloat16):
        output = encode(torch.randn(5, 12, 6), MASK)
    (output.float() * torch.randn(output.shape)).sum().backward()
    idle = [name for name, each in encode.named_parameters() if not each.grad.any()]
    assert not idle and all(each.grad.isfinite().all() for each in encode.parameters())


def test_lstm_is_the_stock_one():
    ours, stock = LstmEncoder(6, 4, 2), LstmSeq2SeqEncoder(6, 4, 2, bidirectional=True)
    for name, parameter in stock._module.named_parameters():
        kind, _, depth = name.removesuffix("_reverse").rpartition("_l")
        layers = ours.backwards if name.endswith("_reverse") else ours.forwards
        getattr(layers[int(depth)], f"{kind}_l0").data = parameter.data
    inputs = torch.randn(5, 12, 6)
    assert_close(ours(inputs, MASK), stock(inputs, MASK))


def test_highway_lstm_is_the_stock_one():
    ours, stock = (
        HighwayLstmEncoder(6, 4, 2).eval(),
        StackedBidirectionalLstmSeq2SeqEncoder(6, 4, 2),
    )

    def candidate_first(weight):
        blocks = weight.data.split(4)
        return torch.cat([blocks[2], *blocks[:2], *blocks[3:]])

    for layer, directions in zip(ours.layers, stock._module.lstm_layers, strict=True):
        for side, linear in enumerate((layer.ahead, layer.back)):
            cell = directions[side].cell
            bias = functional.pad(cell.state_linearity.bias, (0, 4))
            linear.weight.data = candidate_first(cell.input_linearity.weight)
            linear.bias.data = candidate_first(bias)
            layer.state_weight.data[side] = candidate_first(cell.state_linearity.weight).T
    inputs = torch.randn(5, 12, 6)
    assert_close(ours(inputs, MASK), stock(inputs, MASK))


@pytest.mark.parametrize("length", [1, 4])
def test_highway_gradients_against_finite_differences(length):
    projected = torch.randn(2, length, 3, 12, dtype=torch.double, requires_grad=True)
    weight = torch.randn(2, 2, 10, dtype=torch.double, requires_grad=True)
    kept = functional.dropout(torch.ones(2, 3, 2, dtype=torch.double), 0.3)
    assert torch.autograd.gradcheck(Recurrence.apply, (projected, weight, kept))


def test_attention_without_its_bias_is_torchs():
    ours = AttentionLayer(6, 2, 0.0, 0.0)
    reference = torch.nn.TransformerEncoderLayer(6, 2, 12, 0.0, batch_first=True, norm_first=True)
    ours.distance_bias.data.zero_()
    projection, attention = ours.queries_keys_values[1], reference.self_attn
    attention.in_proj_weight, attention.in_proj_bias = projection.weight, projection.bias
    attention.out_proj = ours.output
    reference.linear1, reference.linear2 = ours.feedforward[1], ours.feedforward[4]
    inputs = torch.randn(5, 12, 6)
    assert_close(ours(inputs, MASK)[MASK], reference(inputs, src_key_padding_mask=~MASK)[MASK])


def test_masked_self_attention_against_loops(monkeypatch):
    monkeypatch.setattr(bi_block, "_MAX_SCORES", 20)
    attention, inputs = bi_block.MaskedSelfAttention(3), torch.randn(4, 3)
    expected = [torch.zeros(3)]
    for here in range(1, 4):
        scores = [
            5 * torch.tanh((attention.query(inputs[here]) + attention.key(inputs[there])) / 5)
            - (here - there) * attention.fading
            for there in range(here)
        ]
        expected.append((torch.stack(scores).softmax(dim=0) * inputs[:here]).sum(dim=0))
    assert_close(attention(inputs[None], MASK[:1, :4])[0], torch.stack(expected))


def test_multi_dim_attention_against_loops():
    pool, inputs = MultiDimAttention(6), torch.randn(5, 12, 6)
    rows = [inputs[row, :size] for row, size in enumerate(LENGTHS)]
    expected = [(pool.scorer(row).softmax(dim=0) * row).sum(dim=0) for row in rows]
    assert_close(pool(inputs, MASK), torch.stack(expected))


def test_window_pooling_is_a_convolution_even_on_one_letter():
    pool, inputs = WindowPooling(6, [3, 4, 5], 7), torch.randn(5, 12, 6)
    pooled = pool(inputs, MASK)
    for row, size in enumerate(LENGTHS):
        expected = []
        for width, linear in zip([3, 4, 5], pool.filters, strict=True):
            kernel = linear.weight.view(7, width, 6).mT
            maps = functional.conv1d(inputs[row, :size].T, kernel, linear.bias, padding=width // 2)
            expected.append(maps[:, :size].relu().amax(dim=1))
        assert_close(pooled[row], torch.cat(expected))
        assert pooled[row].any()


def test_the_gate_follows_the_papers_equations():
    adapter, (specific, shared) = GatedAdapter(3, 3), torch.randn(2, 4, 3)
    gate = torch.sigmoid(
        torch.cat([specific, shared], -1) @ adapter.gate.weight.T + adapter.gate.bias
    )
    assert_close(adapter(specific, shared), gate * specific + (1 - gate) * shared)
