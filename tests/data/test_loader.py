import logging
from collections import Counter
from random import Random

import pytest
import torch
from allennlp.data import Batch, Vocabulary

from tests.helpers import FIXTURES, build, demo_config, read
from xslot.errors import UserError
from xslot.features.batching import MAX_BATCH_TOKENS, group_by_size
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.typing_habits import FinalPunctuation, Retokenize
from xslot_plugin.data.loader import UtteranceLoader
from xslot_plugin.data.readers import AtisReader, UtteranceReader

TRAIN = [FIXTURES / "train-en.conllu", FIXTURES / "train-es.conllu"]


def loader(**options):
    made = UtteranceLoader(UtteranceReader(), TRAIN, batch_size=16, **options)
    made.index_with(Vocabulary.from_instances(made.iter_instances()))
    return made


def epoch(made):
    return [each["utterance"] for batch in made for each in batch["metadata"]]


def test_by_default_each_row_comes_once():
    assert Counter(each.text for each in epoch(loader())) == Counter(u.text for u in read(TRAIN))


def test_small_languages_are_upsampled_evenly():
    made = loader(shuffle=True, upsample=1.0)
    rows = epoch(made)
    assert Counter(each.language for each in rows) == {"en": 200, "es": 200}
    assert set(Counter(id(each) for each in rows if each.language == "es").values()) == {3, 4}
    assert len(made) == 25


def test_order_depends_on_seed_and_epoch_alone():
    first, second = loader(shuffle=True, seed=1), loader(shuffle=True, seed=1)
    zero, one = epoch(first), epoch(first)
    second.epoch = 1
    assert zero != one == epoch(second)


def test_samples_are_seeded_and_nested():
    def spanish(size, seed):
        rows = loader(sample={"ES": size}, seed=seed).utterances
        assert len(rows) == 200 + size
        return Counter(each.text for each in rows if each.language == "es")

    assert spanish(10, 1) == spanish(10, 1) <= spanish(30, 1)
    assert spanish(10, 1) != spanish(10, 2)
    with pytest.raises(UserError, match="61 of the 60"):
        spanish(61, 1)


def test_a_long_row_does_not_inflate_its_batch():
    lengths = [5] * 100 + [MAX_BATCH_TOKENS]
    assert list(map(len, group_by_size(range(101), lengths, 64))) == [64, 36, 1]


def test_batches_give_the_output_of_stock_instances():
    mixin = """{ inputs+: { names: $.gazetteer({ data: 'fixtures/train-en.conllu',
        slots: { city: ['city'] } }) },
        model+: { text_field_embedder+: { shared+: ['names'] } } }"""
    model, made = build(demo_config(mixin))
    ours = next(iter(made))
    instances = [made.reader.text_to_instance(each["utterance"]) for each in ours["metadata"]]
    for instance in instances:
        made.reader.apply_token_indexers(instance)
    stock = Batch(instances)
    stock.index_instances(model.vocab)
    outputs = [model.eval()(**batch) for batch in (ours, stock.as_tensor_dict())]
    torch.testing.assert_close(outputs[0]["loss"], outputs[1]["loss"])
    assert (
        len({tuple(each.labelled().slots for each in output["predictions"]) for output in outputs})
        == 1
    )


def test_bad_and_excluded_rows_are_reported(tmp_path, caplog):
    path = tmp_path / "a.tsv"
    path.write_text("text\ttags\tintent\na a\tO O\tx\na b\tO\tx\nc c\tO O\ty\n")
    with pytest.raises(UserError, match=r'a.tsv:3: 2 tokens but 1 tags. .*"on_bad_row": "skip"'):
        AtisReader().utterances(path)
    with caplog.at_level(logging.WARNING):
        assert len(AtisReader(on_bad_row="skip", exclude_intents=["y"]).utterances(path)) == 1
    assert "skipped 1 bad rows" in caplog.text and "excluded intent (line 4)" in caplog.text


def test_retokenizing_keeps_the_slots():
    given = Utterance.from_tokens(["to", "st.", "louis"], ["O", "B-city", "I-city"])
    split = Retokenize()(given, Random(0))
    assert split.tokens == ("to", "st", ".", "louis")
    assert split.tags == ("O", "B-city", "I-city", "I-city")


def test_final_punctuation_comes_and_goes():
    given = Utterance.from_tokens(["in", "rome", "?"], ["O", "B-city", "O"])
    changed = [FinalPunctuation()(given, Random(seed)) for seed in range(30)]
    assert {each.tags for each in changed} == {("O", "B-city", *"O" * n) for n in range(3)}
    for each in changed:
        assert tuple(each.text[start:end] for start, end in each.offsets) == each.tokens


def test_each_epoch_draws_its_own_rows_of_a_large_language():
    made = loader(shuffle=True, max_rows=80)
    first, second = epoch(made), epoch(made)
    assert Counter(each.language for each in first) == {"en": 80, "es": 60}
    assert set(map(id, first)) != set(map(id, second))
