import numpy as np
import pytest
import torch
from allennlp.data import Vocabulary
from tokenizers import Tokenizer
from tokenizers.models import Unigram
from tokenizers.pre_tokenizers import Metaspace
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

from tests.helpers import VECTORS, build, demo_config
from xslot.features.subwords import PieceSplitter
from xslot.text.utterance import Utterance
from xslot_plugin.data.batching import Batcher
from xslot_plugin.data.indexers.pieces import SubwordsIndexer, TransformerIndexer
from xslot_plugin.data.readers import UtteranceReader
from xslot_plugin.data.subwords import SubwordTable, write_subword_table
from xslot_plugin.data.vectors import WordVectors
from xslot_plugin.modules.embedders.subwords import SubwordsEmbedder
from xslot_plugin.modules.embedders.transformer import TransformerEmbedder


def embed(indexer, embedder, *texts):
    batcher = Batcher(UtteranceReader({"a": indexer}), Vocabulary())
    batch = batcher.inputs([Utterance.from_text(text) for text in texts])
    return embedder.eval()(**batch["tokens"]["a"])


@pytest.mark.parametrize("name", ["aligned", "words"])
def test_a_word_that_training_lacks_keeps_its_vector(name):
    model, loader = build(demo_config())
    assert "es sábado" not in model.vocab.get_token_to_index_vocabulary("tokens")
    torch.nn.init.normal_(model.text_field_embedder.token_embedder_words.embedding.weight[1:])
    batch = Batcher(loader.reader, model.vocab).inputs([Utterance.from_text("Sábado", "es")])
    embedder = getattr(model.eval().text_field_embedder, f"token_embedder_{name}")
    vectors = WordVectors(**VECTORS)
    expected = 4 * vectors.table[vectors.row("sábado", "es", borrow=False)]
    assert expected.any()
    np.testing.assert_allclose(embedder(**batch["tokens"][name])[0, 0].detach(), expected)


def test_transformer_words_are_means_of_their_pieces(tiny_encoder):
    name = str(tiny_encoder)
    ours = embed(TransformerIndexer(name), TransformerEmbedder(name), "wake me up", "a b c d e f g")
    encoded = AutoTokenizer.from_pretrained(name)("wake me up", return_tensors="pt")
    states = AutoModel.from_pretrained(name)(**encoded).last_hidden_state[0]
    assert_close(ours[0, :3], torch.stack([states[1], states[2:4].mean(0), states[4:6].mean(0)]))


def test_long_input_is_read_in_overlapping_windows(tiny_encoder):
    indexer, embedder = (
        TransformerIndexer(str(tiny_encoder)),
        TransformerEmbedder(str(tiny_encoder), 4),
    )
    whole = embed(indexer, embedder, "x", "a b c d e f g")[1]
    first, second, third = embed(indexer, embedder, "a b c d", "c d e f", "e f g")
    assert_close(whole, torch.cat([first[:3], second[1:3], third[1:3]]))


def test_subword_vectors_keep_the_encoders_geometry(tiny_encoder, tmp_path):
    write_subword_table(str(tiny_encoder), tmp_path)
    table = SubwordTable(str(tmp_path))
    ours = embed(SubwordsIndexer(table), SubwordsEmbedder(table), "wake alarm alarms")[0]
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    rows = AutoModel.from_pretrained(tiny_encoder).get_input_embeddings().weight.detach()
    wake, alarm, ending = (rows - rows.mean(0))[
        tokenizer.convert_tokens_to_ids(["wake", "alarm", "##s"])
    ]
    expected = torch.nn.functional.normalize(torch.stack([wake, alarm, 5 * alarm + ending]))
    assert_close(ours @ ours.T, expected @ expected.T, atol=0.02, rtol=0)


@pytest.mark.parametrize(
    ("share", "trained"), [(None, {"embeddings", "encoder"}), (0, {"encoder"}), (1, set())]
)
def test_the_bottom_of_a_transformer_can_be_frozen(share, trained, tiny_encoder):
    named = TransformerEmbedder(str(tiny_encoder), freeze=share).model.named_parameters()
    assert {name.split(".")[0] for name, each in named if each.requires_grad} == {
        "pooler",
        *trained,
    }


def test_words_of_unspaced_scripts_are_split_as_in_running_text():
    pieces = ["<unk>", "▁", "?", "▁ว", "ัน", "วัน", "▁day", "day"]
    tokenizer = Tokenizer(Unigram([(piece, -1.0 - n / 10) for n, piece in enumerate(pieces)], 0))
    tokenizer.pre_tokenizer = Metaspace()

    def split(word, natural):
        ids = PieceSplitter(tokenizer.to_str().encode(), 3, natural).ids(word)
        return [pieces[each - 1] for each in ids if each]

    assert split("วัน", False)[0].startswith("▁")
    assert (split("วัน", True), split("day", True)) == (["วัน"], ["▁day"])
