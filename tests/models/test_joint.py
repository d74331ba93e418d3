from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from tests.helpers import FIXTURES, ROOT, build, demo_config, jsonnet_config, read, with_gradients
from xslot.errors import UserError
from xslot_plugin.data.batching import Batcher

SPANISH = read(FIXTURES / "dev-es.conllu")
NOTHING_SHARED = "{ share:: { chars: false, aligned: false, encoder: false, crf: false } }"
VARIANTS = [
    "{}",
    "{ model+: { slot_head: { type: 'xslot_softmax' } } }",
    "{ model+: { encoder+: { adapter: 'xslot_concat' } } }",
    NOTHING_SHARED,
    *(
        f"{NOTHING_SHARED} + {{ share+: {{ {level}: true }} }}"
        for level in ("chars", "aligned", "encoder", "crf")
    ),
    """{ model+: { encoder+: {
        layers: [{ type: 'xslot_multi_head', hidden_size: 8 }, { type: 'gru', hidden_size: 12 }],
        language_layers: { ES: [{ type: 'xslot_bi_block', hidden_size: 5 },
                                { type: 'xslot_highway_lstm', hidden_size: 6 }] } } } }""",
]


def batch_of(model, loader, utterances):
    return Batcher(loader.reader, model.vocab).labelled(utterances)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("language", ["es", "es-MX", "fr", None])
def test_a_language_touches_only_its_own_and_shared_weights(variant, language):
    model, loader = build(demo_config(variant))
    batch = batch_of(model, loader, [replace(each, language=language) for each in SPANISH])
    model(**batch)["loss"].backward()
    touched = with_gradients(model)
    assert not any("for_en" in name for name in touched)
    assert any("for_es" in name for name in touched) == (language in ("es", "es-MX"))
    assert any(name.startswith("encoder.shared") for name in touched)
    if model.slot_head.per_language:
        assert not model.slot_head.weight.grad[model.slot_head.routes.index("en")].any()


def test_the_gradient_into_the_shared_encoder_is_reversed():
    model, loader = build(demo_config("{ model+: { discriminator+: { weight: 0.5 } } }"))
    model.eval().discriminator.steps.fill_(10**6)
    output = model.network(next(iter(loader))["tokens"])
    discriminator = model.discriminator
    logits = discriminator.output(discriminator.pooling(output.shared, output.word_mask))
    plain = torch.nn.functional.cross_entropy(logits, output.routes - 1)
    adversarial, _ = discriminator(output.shared, output.word_mask, output.routes)
    weights = [next(model.encoder.shared.parameters()), discriminator.output.weight]
    straight, turned = (
        torch.autograd.grad(x, weights, retain_graph=True) for x in (plain, adversarial)
    )
    assert straight[0].any()
    assert_close(turned[0], -0.5 * straight[0], atol=1e-8, rtol=1e-3)
    assert_close(turned[1], straight[1])


def test_the_reversal_ramps_up():
    model, loader = build(
        demo_config("{ model+: { discriminator: { weight: 2, ramp_steps: 6 } } }")
    )
    weights = [model.discriminator.reversal_weight.item()]
    for batch in loader:
        model(**batch)
        weights.append(model.discriminator.reversal_weight.item())
    assert weights == sorted(weights) and (weights[0], weights[-1]) == (0, pytest.approx(2, 1e-3))


def test_the_discriminators_accuracy_counts_rows_of_known_languages():
    model, loader = build(demo_config())
    languages = ["es", "es", "es", "en", "fr"]
    batch = batch_of(model, loader, [replace(SPANISH[0], language=code) for code in languages])
    for favoured, accuracy in (("es", 0.75), ("en", 0.25)):
        model.discriminator.output.bias.data = 1e3 * torch.tensor(
            [code == favoured for code in model.languages]
        )
        model(**batch)
        assert model.get_metrics(reset=True)["discriminator_accuracy"] == accuracy


def test_many_tags_are_decoded_in_blocks_with_the_same_result(monkeypatch):
    model, loader = build(demo_config(NOTHING_SHARED))
    batch = batch_of(model, loader, [*SPANISH[:4], *read(FIXTURES / "dev-en.conllu")[:3]])
    model.eval().temperatures.uniform_(1, 2)
    whole = model.predict(batch["tokens"], batch["metadata"], n_best=2)
    monkeypatch.setattr("xslot.inference.decoding._MAX_SCORES", 8 * len(model.slot_head.tags) ** 2)
    blocks = model.predict(batch["tokens"], batch["metadata"], n_best=2)
    for one, other in zip(blocks, whole, strict=True):
        assert one.slots == [
            (slot, pytest.approx(chance, abs=1e-5)) for slot, chance in other.slots
        ]


def test_training_steps_do_not_decode(monkeypatch):
    model, loader = build(demo_config())
    monkeypatch.delattr("xslot.inference.decoding.Decoder.decode")
    assert set(model(**next(iter(loader)))) == {"loss"}


def test_an_unseen_label_is_a_miss():
    model, loader = build(demo_config())
    odd = replace(SPANISH[0], intent="new").with_tags(["B-new"] * len(SPANISH[0].tokens))
    assert model.eval()(**batch_of(model, loader, [odd]))["loss"].isfinite()
    metrics = model.get_metrics()
    assert (metrics["slot_recall_es"], metrics["intent_accuracy_es"]) == (0, 0)


def test_the_loss_is_the_weighted_sum_of_what_is_labelled():
    mixin = "{ model+: { discriminator: null, slot_weight: 0.8, intent_weight: 0.2 } }"
    model, loader = build(demo_config(mixin))

    def loss(rows):
        return model.eval()(**batch_of(model, loader, rows))["loss"]

    slots, intents = (
        [replace(each, **{gone: None}) for each in SPANISH] for gone in ("intent", "slots")
    )
    assert_close(loss(SPANISH), loss(slots) + loss(intents))
    assert_close(loss(SPANISH), loss(slots + intents))
    batch = batch_of(model, loader, SPANISH)
    plain = torch.nn.functional.cross_entropy(
        model.network(batch["tokens"]).intent_logits, batch["intent"]
    )
    assert_close(loss(intents), 0.2 * plain)


def test_a_head_without_labels_is_an_error():
    with pytest.raises(UserError, match='"task": "joint"'):
        build(demo_config("{ dataset_reader+: { task: 'slots' } }"))


SHIPPED = sorted(
    str(path.relative_to(ROOT / "training_configs").with_suffix(""))
    for path in (ROOT / "training_configs").rglob("*.jsonnet")
    if path.parent.name != "examples"
)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_config_builds_and_learns(name):
    mixin = """{
        train_data_path: ['fixtures/dev-en.conllu', 'fixtures/dev-es.conllu'],
        vectors:: { files: { en: 'fixtures/vectors.en.vec', es: 'fixtures/vectors.es.vec' } },
        hidden_size:: 8,
        names:: if 'names' in super && super.names != null
            then { data: 'fixtures/dev-en.conllu', slots: { city: ['city'] } },
        model+: { initializer: null },
    }"""
    config = jsonnet_config(name, mixin)
    if "hidden_size" in config["model"]["encoder"]:
        config["model"]["encoder"]["hidden_size"] = 8
    model, loader = build(config)
    model(**next(iter(loader)))["loss"].backward()
    assert any(name.startswith("encoder") for name in with_gradients(model))


def test_a_transformer_as_the_shared_column(tiny_encoder):
    change = f"""{{ inputs+: {{ aligned: $.transformer('{tiny_encoder}') }},
                   model+: {{ text_field_embedder+: {{ shared: ['aligned'] }} }} }}"""
    model, loader = build(demo_config(change))
    model(**next(iter(loader)))["loss"].backward()
    assert model.text_field_embedder.shared_dim == 24
    assert any("aligned.model.encoder" in name for name in with_gradients(model))
