"""Code that exists for speed, against the plain code whose function it must have."""

import gc
import os
from copy import deepcopy
from unittest.mock import Mock

import pytest
import torch
import transformers
from allennlp.predictors import Predictor
from torch.testing import assert_close

from tests.helpers import FIXTURES, build, demo_config, read
from xslot_plugin.modules.cpu import private
from xslot_plugin.modules.cpu.accelerate import accelerate
from xslot_plugin.modules.cpu.layers import QuickDropout
from xslot_plugin.modules.cpu.lstm_layer import _distinct
from xslot_plugin.modules.cpu.memory import tuned_memory
from xslot_plugin.modules.cpu.precision import use_bfloat16
from xslot_plugin.modules.cpu.products import product
from xslot_plugin.modules.cpu.transformer import encode_packed
from xslot_plugin.modules.encoders.highway_lstm import HighwayLstmEncoder
from xslot_plugin.modules.encoders.lstm import LstmEncoder


def prefixes(rows, longest, width):
    return torch.arange(width) < torch.randint(1, longest + 1, (rows, 1))


def accelerated(module):
    accelerate(module)
    return module


def plain(encoder, inputs, mask):
    return LstmEncoder._encode(encoder, inputs, mask)


def with_gradients(module, inputs, mask):
    output = module(inputs, mask)
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    return output, *torch.autograd.grad((output * weights).sum(), [inputs, *module.parameters()])


@pytest.mark.parametrize("kind", [LstmEncoder, HighwayLstmEncoder])
@pytest.mark.parametrize(("rows", "longest"), [(1, 1), (1, 5), (9, 6), (43, 7)])
def test_quick_lstms_have_the_plain_gradients(kind, rows, longest):
    encoder, mask = kind(5, 4, 2).double().eval(), prefixes(rows, longest, 7)
    inputs = torch.randn(rows, 7, 5).double().requires_grad_()
    expected = with_gradients(encoder, inputs, mask)
    assert_close(with_gradients(accelerated(encoder), inputs, mask), expected)


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-4), (True, 0.03)])
def test_a_large_lstms_gradients_through_onednn_and_in_bfloat16(bfloat16, tolerance, monkeypatch):
    if bfloat16 and not use_bfloat16("bfloat16", torch.device("cpu")):
        pytest.skip("this CPU cannot run bfloat16")
    encoder, mask = LstmEncoder(100, 128, 2), prefixes(96, 7, 7)
    inputs = torch.randn(96, 7, 100).requires_grad_()
    expected = with_gradients(encoder, inputs, mask)
    spy = Mock(wraps=private.onednn_linear)
    monkeypatch.setattr(private, "onednn_linear", spy)
    with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
        found = with_gradients(accelerated(encoder), inputs, mask)
    assert found[0].dtype == torch.bfloat16 if bfloat16 else spy.call_count > 10
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() < tolerance * theirs.norm()


def test_a_model_predicts_alike_with_plain_layers_and_with_no_private_name(
    demo_archive, monkeypatch
):
    requests = [{"text": each.text, "language": "es"} for each in read(FIXTURES / "test-es.conllu")]

    def predict(overrides):
        predictor = Predictor.from_path(demo_archive, overrides=overrides)
        results = predictor.predict_batch_json(requests)
        is_plain = not any(".cpu." in type(each).__module__ for each in predictor.model.modules())
        confidences = [each["intent"]["confidence"] for each in results]
        return is_plain, [each["tags"] for each in results], pytest.approx(confidences, abs=2e-4)

    _, tags, confidences = predict({})
    assert predict({"model.plain_layers": True}) == (True, tags, confidences.expected)
    for name, value in vars(private).items():
        if name[0] != "_" and name not in ("Any", "Callable", "reduce", "torch"):
            assert value is not None
            monkeypatch.setattr(private, name, None)
    assert predict({"model.precision": "bfloat16"}) == (False, tags, confidences.expected)


def test_tuning_leaves_the_process_as_it_was():
    before = gc.get_threshold(), gc.get_freeze_count(), dict(os.environ)
    with tuned_memory():
        assert gc.get_threshold() != before[0]
    assert (gc.get_threshold(), gc.get_freeze_count(), dict(os.environ)) == before


@torch.no_grad()
def test_repeated_words_are_projected_once():
    words = torch.randn(20, 9)
    words[1] = words[0]
    words[1, 1] += 1  # Its key is that of the first word.
    inputs, mask = words[torch.randint(20, (80, 7))], prefixes(80, 7, 7)
    distinct, places = _distinct(inputs.flatten(0, 1))
    assert len(distinct) < 100 and torch.equal(distinct[places], inputs.flatten(0, 1))
    encoder = accelerated(LstmEncoder(9, 4, 2).eval())
    assert_close(encoder(inputs, mask), plain(encoder, inputs, mask))


def test_large_products_of_views():
    left, right, bias = torch.randn(300, 400)[:, :200].T, torch.randn(300, 200), torch.randn(200)
    assert_close(product(left, right.T, bias), left @ right + bias, atol=1e-3, rtol=0)


def test_dropout_keeps_its_share_and_the_mean():
    dropout, ones = QuickDropout(0.3), torch.ones(999, 101)
    dropped = dropout(ones)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7], abs=1e-4)
    for lane in range(4):
        assert dropped.flatten()[lane::4].mean() == pytest.approx(1, abs=0.02)
    assert not torch.equal(dropout(ones), dropped)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert"])
@pytest.mark.parametrize("has_gradients", [False, True])
def test_packed_sequences_do_not_see_each_other(kind, has_gradients):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=30, num_hidden_layers=2, initializer_range=0.5, **sizes
    )
    model = transformers.AutoModel.from_config(config).eval()
    ids, mask = torch.randint(3, 30, (60, 40)), prefixes(60, 40, 40)
    expected = model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
    with torch.set_grad_enabled(has_gradients):
        found = encode_packed(model, ids, mask.long())
    assert_close(found[mask], expected[mask], atol=1e-4, rtol=0)


@pytest.mark.skipif(not use_bfloat16("bfloat16", torch.device("cpu")), reason="no bfloat16 here")
def test_packed_sequences_have_the_plain_gradients_in_bfloat16():
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(vocab_size=30, num_hidden_layers=2, **sizes)
    model = transformers.BertModel(config).eval()
    ids, mask = torch.randint(3, 30, (20, 15)), prefixes(20, 15, 15)
    weights = torch.randn(20, 15, 32) * mask[..., None]

    def gradients(states):
        found = torch.autograd.grad((states * weights).sum(), list(model.encoder.parameters()))
        return torch.cat([each.flatten() for each in found])

    expected = gradients(model(input_ids=ids, attention_mask=mask.long()).last_hidden_state)
    with torch.autocast("cpu", torch.bfloat16):
        states = encode_packed(model, ids, mask.long())
    assert (gradients(states) - expected).norm() < 0.03 * expected.norm()


@pytest.mark.parametrize("rows", [1, 3])
def test_prepared_weights_follow_the_encoders(rows):
    encoder, inputs, mask = (
        accelerated(LstmEncoder(200, 130).eval()),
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
        assert_close(output, plain(deepcopy(encoder), inputs, mask))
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
        gap = (encoder(inputs, mask) - plain(encoder, inputs, mask)).abs().max()
    assert gap < 0.02 and (gap > 1e-4) == rounds
