"""Code that exists for speed, against the plain code whose function it must have."""

from copy import deepcopy

import pytest
import torch
import transformers
from torch.testing import assert_close

from tests.helpers import build, demo_config
from xslot_plugin.modules.encoders.lstm import LstmEncoder
from xslot_plugin.modules.encoders.packed_lstm import _distinct
from xslot_plugin.modules.packing import encode_packed
from xslot_plugin.modules.precision import use_bfloat16
from xslot_plugin.modules.products import product
from xslot_plugin.modules.quick_layers import Dropout


def prefixes(rows, longest, width):
    return torch.arange(width) < torch.randint(1, longest + 1, (rows, 1))


@pytest.mark.parametrize(("rows", "longest"), [(1, 1), (1, 5), (9, 6), (43, 7)])
def test_the_packed_lstm_has_torchs_gradients(rows, longest):
    encoder, mask = LstmEncoder(5, 4, 2).double(), prefixes(rows, longest, 7)
    inputs, weights = torch.randn(rows, 7, 5).double().requires_grad_(), torch.randn(rows, 7, 8)

    def results(encode):
        output = encode(inputs, mask)
        return output, torch.autograd.grad(
            (output * weights).sum(), [inputs, *encoder.parameters()]
        )

    assert_close(results(encoder._packed), results(encoder._padded))


@torch.no_grad()
def test_repeated_words_are_projected_once():
    words = torch.randn(20, 9)
    words[1] = words[0]
    words[1, 1] += 1  # Its key is that of the first word.
    inputs, mask = words[torch.randint(20, (80, 7))], prefixes(80, 7, 7)
    distinct, places = _distinct(inputs.flatten(0, 1))
    assert len(distinct) < 100 and torch.equal(distinct[places], inputs.flatten(0, 1))
    encoder = LstmEncoder(9, 4, 2).eval()
    assert_close(encoder(inputs, mask), encoder._padded(inputs, mask))


def test_large_products_of_views():
    left, right, bias = torch.randn(300, 400)[:, :200].T, torch.randn(300, 200), torch.randn(200)
    assert_close(product(left, right.T, bias), left @ right + bias, atol=1e-3, rtol=0)


def test_dropout_keeps_its_share_and_the_mean():
    dropout, ones = Dropout(0.3), torch.ones(999, 101)
    dropped = dropout(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7], abs=1e-4)
    for lane in range(4):
        assert dropped.flatten()[lane::4].mean() == pytest.approx(1, abs=0.02)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert", "electra"])
@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_packed_sequences_do_not_see_each_other(kind, attention):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=30, num_hidden_layers=2, initializer_range=0.5, **sizes
    )
    model = transformers.AutoModel.from_config(config, attn_implementation=attention).eval()
    ids, mask = torch.randint(3, 30, (20, 15)), prefixes(20, 15, 15)
    expected = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
    assert_close(encode_packed(model, ids, mask.long())[mask], expected[mask], atol=1e-4, rtol=0)


@pytest.mark.parametrize("rows", [1, 3])
def test_prepared_weights_follow_the_encoders(rows):
    encoder, inputs, mask = (
        LstmEncoder(200, 130).eval(),
        torch.randn(rows, 4, 200),
        prefixes(rows, 4, 4),
    )
    mask[0] = True
    lstm = encoder.forwards[0]
    changes = [
        lambda: encoder.load_state_dict(LstmEncoder(200, 130).state_dict()),
        lambda: lstm.weight_ih_l0.data.copy_(lstm.weight_ih_l0.data.flip(0)),
        lambda: lstm.bias_hh_l0.data[7:8].fill_(3),
        lambda: setattr(lstm.weight_hh_l0, "data", lstm.weight_hh_l0.data * 2),
    ]
    for change in changes:
        change()
        with torch.inference_mode():
            output, prepared = encoder(inputs, mask), encoder._prepared(torch.float)
            assert encoder._prepared(torch.float) is prepared
        assert_close(output, deepcopy(encoder)._padded(inputs, mask))
    assert_close(deepcopy(encoder)(inputs, mask), encoder(inputs, mask))


@pytest.mark.skipif(not use_bfloat16("auto", torch.device("cpu")), reason="no bfloat16 here")
@pytest.mark.parametrize(
    ("size", "precision", "rounds"),
    [(256, "auto", True), (256, "float32", False), (64, "auto", False)],
)
def test_only_a_large_lstm_predicts_in_bfloat16(size, precision, rounds):
    layers = f"[{{ type: 'xslot_lstm', hidden_size: {size} }}]"
    change = f"{{ model+: {{ precision: '{precision}', encoder+: {{ layers: {layers} }} }} }}"
    model, _ = build(demo_config(change))
    encoder = next(each for each in model.eval().modules() if isinstance(each, LstmEncoder))
    inputs, mask = torch.randn(9, 7, encoder.get_input_dim()), prefixes(9, 7, 7)
    with torch.inference_mode():
        gap = (encoder(inputs, mask) - encoder._padded(inputs, mask)).abs().max()
    assert gap < 0.02 and (gap > 1e-4) == rounds
