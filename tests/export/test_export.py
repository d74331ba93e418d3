import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from allennlp.common import Params
from allennlp.predictors import Predictor
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import xslot
from tests.helpers import (
    EXPORT,
    FIXTURES,
    ROOT,
    allennlp_here,
    json_lines,
    jsonnet_config,
    labels,
    python,
    read,
    train_here,
)
from xslot.errors import UserError
from xslot.inference.exported import open_session
from xslot_plugin.export.weights import quantize

REQUESTS = [{"text": row.text, "language": "es"} for row in read(FIXTURES / "test-es.conllu")]


@pytest.mark.parametrize("folder", sorted(EXPORT.parent.glob("format-*")), ids=lambda e: e.name)
def test_exports_of_released_formats_predict_as_they_did_with_no_torch(folder, tmp_path):
    recorded = folder / "predictions.jsonl"
    done = python(f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
os.environ.update(dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], {str(tmp_path)!r}))
sys.modules.update(dict.fromkeys(["torch", "allennlp", "transformers", "xslot_plugin", "fastapi"]))
sys.argv[1:] = ["predict", {str(folder)!r}, {str(recorded)!r}]
from xslot.__main__ import main
main()
""")
    assert not any(tmp_path.iterdir())
    expected = json_lines(recorded.read_text(encoding="utf-8"))
    for result, wanted in zip(json_lines(done.stdout), expected, strict=True):
        assert labels(result) == labels(wanted)
        assert result["in_scope"] == pytest.approx(wanted["in_scope"], abs=1e-3)


def test_threads_get_the_answers_of_one():
    model = xslot.load(EXPORT)
    requests = [each | {"text": f"{each['text']} w{n}"} for n, each in enumerate(REQUESTS * 10)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda each: model.predict(**each), requests))
    assert list(map(labels, results)) == list(
        map(labels, xslot.load(EXPORT).predict_batch_json(requests))
    )


def test_a_newer_or_damaged_export_is_refused(tmp_path):
    copy = shutil.copytree(EXPORT, tmp_path / "copy")
    (copy / "network.onnx").write_bytes(b"cut short")
    with pytest.raises(UserError, match="damaged or incomplete"):
        xslot.load(copy)
    (copy / "export.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="format version 99"):
        xslot.load(copy)
    with pytest.raises(UserError, match="not an exported model"):
        xslot.load(tmp_path)


def test_a_combined_archive(demo_archive, tmp_path):
    old, both = ROOT / "tests/archives/format-2/model.tar.gz", tmp_path / "both.tar.gz"
    allennlp_here("xslot", "combine", "--slots", demo_archive, "--intents", old, "--output", both)
    allennlp_here("xslot", "export", both, tmp_path / "out", "--float32")
    expected = Predictor.from_path(both).predict_batch_json(REQUESTS)
    found = xslot.load(tmp_path / "out").predict_batch_json(REQUESTS)
    assert list(map(labels, found)) == list(map(labels, expected))


def test_other_parts_are_refused_by_name(tmp_path):
    config = jsonnet_config("examples/stock_encoders")
    config["trainer"] |= {"num_epochs": 1, "cuda_device": -1}
    train_here(config, tmp_path / "run")
    archive = tmp_path / "run/model.tar.gz"
    refusal = allennlp_here("xslot", "export", archive, tmp_path / "out", fails=True).stderr
    assert "cannot be exported, as it has" in refusal and "(as encoder" in refusal
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_never_replaced(demo_archive, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = allennlp_here("xslot", "export", demo_archive, tmp_path, "--force", fails=True)
    assert "is no export" in done.stderr and (tmp_path / "notes.txt").read_text() == "mine"


def test_a_rounded_product_is_near_the_exact_one_whatever_else_is_in_the_batch():
    generator = np.random.default_rng(0)
    matrix = generator.normal(size=(384, 384)).astype(np.float32)
    rows = (generator.normal(size=(3, 384)) * [[1], [1000], [0]]).astype(np.float32)
    given, found = (helper.make_tensor_value_info(e, TensorProto.FLOAT, [None, 384]) for e in "xy")
    product = helper.make_node("MatMul", ["x", "w"], ["y"])
    graph = helper.make_graph(
        [product], "g", [given], [found], [numpy_helper.from_array(matrix, "w")]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    quantize(model, {"x": rows})
    assert "MatMul" not in {node.op_type for node in model.graph.node}
    session = open_session(model.SerializeToString())
    (together,), (alone,) = (session.run(None, {"x": each}) for each in (rows, rows[:1]))
    assert (together[:1] == alone).all()
    exact = rows @ matrix
    assert (np.linalg.norm(together - exact, axis=1) <= 0.02 * np.linalg.norm(exact, axis=1)).all()


def test_a_trimmed_vocabulary_keeps_the_answers_and_still_takes_other_scripts(
    tiny_encoder, tmp_path
):
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    letters = [*"▁αβγδ語abcdefghijklmnopqrstuvwxyz"]
    pieces = [
        (piece, -1.0) for piece in ("<pad>", "<unk>", "<s>", "</s>", *letters, "▁order", "▁αβγ")
    ]
    tokenizer = Tokenizer(models.Unigram(pieces, 1, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.BertProcessing(("</s>", 3), ("<s>", 2))
    special = {"pad_token": "<pad>", "unk_token": "<unk>", "cls_token": "<s>", "sep_token": "</s>"}
    wrapped = PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
    for part in (wrapped, BertModel(BertConfig.from_pretrained(tiny_encoder))):
        part.save_pretrained(tmp_path / "encoder")
    options = "--encoder", tmp_path / "encoder", "--train", FIXTURES / "train-en.conllu"
    allennlp_here("xslot", "init", tmp_path / "m", *options)
    config = Params.from_file(tmp_path / "m/experiment.jsonnet", '{"trainer.num_epochs": 2}')
    train_here(config.params, tmp_path / "run")
    for name, options in (("whole", []), ("trimmed", ["--trim-vocabulary"])):
        allennlp_here("xslot", "export", tmp_path / "run/model.tar.gz", tmp_path / name, *options)
    whole, trimmed = (xslot.load(tmp_path / name) for name in ("whole", "trimmed"))
    assert trimmed.predict("order soup in Oslo") == whole.predict("order soup in Oslo")
    assert trimmed.predict("αβγ")["intent"] not in (None, whole.predict("αβγ")["intent"])
