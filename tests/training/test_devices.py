"""What a GPU needs of a training step. Only the last tests need one."""

import copy
import json

import pytest
import torch
from _jsonnet import evaluate_file

from tests.helpers import (
    FIXTURES,
    allennlp_here,
    build,
    demo_config,
    jsonnet_config,
    train_here,
    weights,
)
from xslot_plugin.modules.devices import to_device
from xslot_plugin.modules.encoders.lstm import LstmEncoder
from xslot_plugin.scaffold.recipes import RECIPES
from xslot_plugin.training.continuation import _device
from xslot_plugin.training.cuda_graphs import GraphedSteps, can_replay, step_loss, step_tensors

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
INSIDE_WORDS = "text,intent\n" + "".join(f"[{n}](amount)kg de sopa,order_food\n" for n in range(9))


@pytest.fixture(scope="module", params=RECIPES)
def built(request, tiny_encoder, tmp_path_factory):
    """Each recipe's untrained model, and batches with and without a cut word."""
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "es.csv").write_text(INSIDE_WORDS)
    data = [FIXTURES / "train-en.conllu", FIXTURES / "train-es.conllu", f"es={folder}/es.csv"]
    options = ["--recipe", request.param, "--encoder", tiny_encoder]
    allennlp_here("xslot", "init", folder / "p", *options, *(f"--train={each}" for each in data))
    config = json.loads(evaluate_file(str(folder / "p/experiment.jsonnet")))
    config["model"].pop("initializer", None)
    config["model"]["encoder"].pop("shared_languages", None)
    model, loader = build(config)
    for weight in model.parameters():
        weight.data += 0.02 * torch.randn_like(weight)  # Some start at zero.
    return model, list(loader)


def test_a_step_never_asks_the_device_for_a_value(built):
    """A meta tensor has no values, so any wait for one would raise."""
    model, batches = built
    assert can_replay(model)
    steps = [step_tensors(model.train(), batch) for batch in batches]
    assert any("part_words" in step["inputs"] for step in steps)
    hollow = copy.deepcopy(model).to("meta")
    for step in steps[:: len(steps) - 1] + [e for e in steps if "part_words" in e["inputs"]][:1]:
        step_loss(hollow, to_device(step, torch.device("meta"))).backward()
    assert hollow.slot_head.weight.grad.is_meta


def test_padding_to_few_shapes_changes_no_loss(built):
    model, batches = built
    for batch in batches:
        padded = step_loss(model.eval(), step_tensors(model, batch))
        assert padded.item() == pytest.approx(model(**batch)["loss"].item(), rel=2e-3)


def test_a_stock_encoder_is_not_replayed():
    model, _ = build(jsonnet_config("examples/stock_encoders"))
    assert not can_replay(model)


def test_a_continued_run_loads_the_earlier_model_onto_its_own_device():
    assert _device({"trainer": {"cuda_device": -1}}) == -1
    assert _device({"trainer": {}, "distributed": {"cuda_devices": [-1, -1]}}) == -1


@needs_gpu
def test_a_replayed_step_gives_the_gradients_of_a_plain_one(built):
    model, batches = copy.deepcopy(built[0]).cuda().train(), built[1]
    steps = GraphedSteps(model, bfloat16=False)

    def gradients(batch):
        if model.discriminator is not None:
            model.discriminator.steps.fill_(500)
        torch.cuda.manual_seed(0)
        loss = steps(batch)
        found = [each.grad.flatten() for each in model.parameters() if each.grad is not None]
        return torch.cat([loss[None], *found])

    plain = []
    for batch in batches:
        steps._seen.clear()
        plain.append(gradients(batch))
    for batch, expected in [*zip(batches, plain, strict=True)] * 2:
        assert (gradients(batch) - expected).norm() < 1e-3 * expected.norm()
    assert steps._graphs


@needs_gpu
def test_autocast_leaves_the_lstm_in_float32():
    with torch.autocast("cuda", torch.bfloat16):
        assert LstmEncoder(4, 4).cuda()(torch.ones(1, 3, 4).cuda()).dtype == torch.float32


@needs_gpu
def test_a_model_from_a_gpu_opens_on_the_cpu(tmp_path):
    config = demo_config()
    config["trainer"]["cuda_device"] = 0
    train_here(config, tmp_path / "run")
    assert all(each.is_cpu and each.isfinite().all() for each in weights(tmp_path / "run").values())
