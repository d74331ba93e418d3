import json
import shutil
import tarfile

import pytest
import torch
from allennlp.common import Params
from allennlp.predictors import Predictor

from tests.helpers import (
    FIXTURES,
    ROOT,
    SAMPLES,
    allennlp,
    allennlp_here,
    build,
    json_lines,
    read,
    train_here,
    written,
)
from xslot.files.licences import record_licence
from xslot.text.utterance import Utterance
from xslot_plugin.data.batching import Batcher

SHORT = json.dumps({"trainer.num_epochs": 1})


def init(folder, encoder, *options, **how):
    return allennlp("xslot", "init", folder, "--encoder", encoder, *options, **how)


def refusal(folder, encoder, *options, **how):
    arguments = "xslot", "init", folder, "--encoder", encoder, *options
    return allennlp_here(*arguments, fails=True, **how).stderr


def test_three_commands_from_a_sheet_and_a_rasa_file(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "encoder")
    name = 'it\'s "my" 100% modèl'
    data = ["--train", f"de={SAMPLES / 'sheet.csv'}", "--train", f"en={SAMPLES / 'rasa.yml'}"]
    done = init(name, "encoder", *data, "--target", "FR", "--recipe", "fast", cwd=tmp_path)
    assert "fixed schedule" in done.stdout and "fr cannot be scored" in done.stdout
    assert "1 regexes" in done.stdout
    shutil.rmtree(tmp_path / "encoder")
    allennlp("train", f"{name}/experiment.jsonnet", "-s", "run", cwd=tmp_path)
    shutil.rmtree(tmp_path / name)
    request = '{"text": "Eine BREZN, bitte", "language": "de"}\n'
    (result,) = json_lines(
        allennlp("predict", "run/model.tar.gz", "-", stdin=request, cwd=tmp_path).stdout
    )
    assert result["intent"]["label"] == "order_food"
    assert [(slot["value"], slot["canonical"]) for slot in result["slots"]] == [("BREZN", "Brezel")]
    with tarfile.open(tmp_path / "run/model.tar.gz") as archive:
        (record,) = (each for each in archive.getnames() if each.endswith("LICENCES.json"))
        assert json.load(archive.extractfile(record))["codes.npy"]["licence"] == "mit"
        assert any("gazetteer" in each for each in archive.getnames())


@pytest.mark.parametrize("recipe", ["adversarial", "weight-transfer"])
def test_the_papers_recipes_on_the_bundled_sample(recipe, tiny_encoder, tmp_path):
    init(tmp_path, tiny_encoder, "--recipe", recipe)
    for config in tmp_path.glob("*.jsonnet"):
        config.write_text(config.read_text() + "+ { trainer+: { num_epochs: 1 } }")
    allennlp("train", tmp_path / "experiment.jsonnet", "-s", tmp_path / "run")
    log = (tmp_path / "run/out.log").read_text(encoding="utf-8")
    assert ("Transfer: copied" in log) == (recipe == "weight-transfer")
    shutil.rmtree(tmp_path / "subwords")
    result = Predictor.from_path(tmp_path / "run/model.tar.gz").predict("pide sopa", "es")
    assert result["route"] == "es" and result["intent"] is not None


def test_intents_alone_with_vector_files_and_splits_in_one_file(tmp_path):
    rows = [
        f"word{n} alarm,intent{n % 2},{split}"
        for n, split in enumerate(["train", "dev", "test"] * 4)
    ]
    (tmp_path / "all.csv").write_text("\n".join(["text,intent,split", *rows]))
    options = [
        "--train",
        f"en={tmp_path / 'all.csv'}",
        "--vectors",
        f"en={FIXTURES / 'vectors.en.vec'}",
    ]
    assert "left out the 4 rows of test" in init(tmp_path / "m", "unused", *options).stdout
    assert [len(read(tmp_path / f"m/data/{split}.jsonl")) for split in ("train", "dev")] == [4, 4]
    assert Params.from_file(tmp_path / "m/experiment.jsonnet")["model"]["slot_head"] is None
    allennlp("train", tmp_path / "m/experiment.jsonnet", "-s", tmp_path / "run", "-o", SHORT)
    result = Predictor.from_path(tmp_path / "run/model.tar.gz").predict("alarm")
    assert result["slots"] == [] and result["intent"]["label"].startswith("intent")
    assert "exists" in refusal(tmp_path / "m", "unused", *options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--train", "de=absent.csv"], "absent.csv: no such file"),
        (["--train", "de=empty.csv"], "empty.csv: the file is empty"),
        (["--train", "de=bad.csv"], "bad.csv:3: a slot's brackets"),
        (
            ["--train", "de=bad.csv", "--skip-bad-rows", "--recipe", "weight-transfer"],
            "two languages",
        ),
        (
            ["--train", "en=slots.csv", "--train", "de=intents.csv", "--recipe", "adversarial"],
            "de: no slots are marked",
        ),
        (["--vectors", "en=a.vec", "--vectors", "es=b.vec"], "3 dimensions"),
        ([], "Check its name and the network"),
    ],
)
def test_mistakes_name_their_cause(options, message, tmp_path):
    files = {
        "empty.csv": "",
        "bad.csv": "text,intent\na,b\n[a](b,c\n",
        "slots.csv": "text,intent\n[a](b),c\n",
        "intents.csv": "text,intent\na,c\n",
        "a.vec": "a 1 2",
        "b.vec": "a 1 2 3",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert message in refusal("m", "./no/such/encoder", *options, cwd=tmp_path)
    assert not (tmp_path / "m").exists()


def test_force_keeps_what_the_user_edited(tiny_encoder, tmp_path):
    options = "--encoder", tiny_encoder, "--train", FIXTURES / "train-en.conllu", "--target", "es"
    pairs = written(tmp_path, "pairs.txt", "soup sopa\nrice arroz\n")
    options += "--dictionary", f"es={pairs}"
    project = tmp_path / "m"
    allennlp_here("xslot", "init", project, *options, "--dev", FIXTURES / "dev-en.conllu")
    assert "Kept" not in allennlp_here("xslot", "init", project, *options, "--force").stdout
    assert not (project / "data/dev.jsonl").exists()
    kept = [
        project / n for n in ("experiment.jsonnet", "lib/xslot.libsonnet", "data/dictionary-es.tsv")
    ]
    rows = (project / "data/train.jsonl").read_text()
    for path in (*kept, project / "data/train.jsonl"):
        path.write_text("mine")
    for _ in range(2):
        said = allennlp_here("xslot", "init", project, *options, "--target", "fr", "--force").stdout
        assert all(path.read_text() == "mine" and f"Kept {path}" in said for path in kept)
    assert '"fr"' in (project / "experiment.jsonnet.new").read_text()
    assert (project / "data/train.jsonl.edited-1").read_text() == "mine"
    assert (project / "data/train.jsonl").read_text() == rows


def test_a_language_with_few_rows_is_a_target_and_has_no_column(tiny_encoder, tmp_path):
    rows = "".join(f"pide [sopa{n}](dish),order_food\n" for n in range(5))
    few = written(tmp_path, "a.csv", f"text,intent\n{rows}")
    data = "--train", FIXTURES / "train-en.conllu", "--train", f"es={few}"
    allennlp_here(
        "xslot", "init", tmp_path / "m", "--encoder", tiny_encoder, "--recipe", "adversarial", *data
    )
    config = Params.from_file(tmp_path / "m/experiment.jsonnet").as_dict(quiet=True)
    assert config["trainer"]["targets"] == ["es"]
    model, loader = build(config)
    assert list(model.encoder.columns) == ["for_en"]
    batcher = Batcher(loader.reader, model.vocab)
    spanish, other = (
        batcher.inputs([Utterance.from_text("pide sopa1", language)])["tokens"]
        for language in ("es", "fr")
    )
    assert torch.equal(model.eval().network(spanish).emissions, model.network(other).emissions)


def test_a_project_that_release_0_3_wrote_still_trains(tmp_path):
    config = ROOT / "tests/projects/0.3.0/experiment.jsonnet"
    allennlp("train", config, "-s", tmp_path)
    result = Predictor.from_path(tmp_path / "model.tar.gz").predict("Eine Brezn, bitte", "de")
    assert [(slot["value"], slot["canonical"]) for slot in result["slots"]] == [("Brezn", "Brezel")]


@pytest.mark.parametrize("kind", ["half", "t5", "mt5"])
@pytest.mark.parametrize("recipe", ["fast", "accurate"])
def test_encoders_in_half_precision_or_with_a_decoder(kind, recipe, tiny_encoder, tmp_path):
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(tiny_encoder).half()
    if kind != "half":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
        model = AutoModel.from_config(AutoConfig.for_model(kind, vocab_size=90, **sizes))
    for part in (model, AutoTokenizer.from_pretrained(tiny_encoder)):
        part.save_pretrained(tmp_path / "encoder")
    options = "--encoder", tmp_path / "encoder", "--recipe", recipe, "--target", "es"
    allennlp_here("xslot", "init", tmp_path / "m", *options)
    train_here(Params.from_file(tmp_path / "m/experiment.jsonnet", SHORT).params, tmp_path / "run")
    result = Predictor.from_path(tmp_path / "run/model.tar.gz").predict("wake me", "en")
    assert 0 < result["intent"]["confidence"] <= 1
    with tarfile.open(tmp_path / "run/model.tar.gz") as archive:
        files = [archive.extractfile(each).read() for each in archive if each.isfile()]
    assert not any(str(tmp_path).encode() in content for content in files)


def test_a_dictionary_teaches_a_language_and_its_licence_is_kept(tiny_encoder, tmp_path):
    pairs = tmp_path / "pairs.txt"
    pairs.write_text("order pide\nsoup sopa\nrice arroz\nin en\nunused nada\n")
    record_licence(pairs, {"source": "here", "licence": "CC0"})
    train = ["--train", FIXTURES / "train-en.conllu", "--dictionary", f"es={pairs}"]
    init(tmp_path / "m", tiny_encoder, *train, "--recipe", "fast")
    epochs = json.dumps({"trainer.num_epochs": 12})
    allennlp("train", tmp_path / "m/experiment.jsonnet", "-s", tmp_path / "run", "-o", epochs)
    shutil.rmtree(tmp_path / "m")
    result = Predictor.from_path(tmp_path / "run/model.tar.gz").predict("pide sopa en Lima", "es")
    assert (result["route"], result["tags"]) == ("shared", ["O", "B-dish", "O", "B-city"])
    assert "CC0" in (tmp_path / "run/xslot/dictionaries/LICENCES.json").read_text()
    pairs.write_text("pide order\nsopa soup\n")
    assert "The first must be in" in refusal(tmp_path / "m", tiny_encoder, *train)


def test_an_accurate_model_teaches_a_fast_one(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path / "encoder")
    spanish, dev = read(FIXTURES / "train-es.conllu"), read(FIXTURES / "dev-en.conllu")
    (tmp_path / "es.txt").write_text(
        "\n".join([dev[0].text.upper(), *(each.text for each in spanish)])
    )
    data = ["--train", FIXTURES / "train-en.conllu", "--dev", FIXTURES / "dev-en.conllu"]
    data += ["--unlabelled", "es=es.txt"]
    done = init("big", "encoder", "--recipe", "accurate", *data, cwd=tmp_path)
    assert "left out 1 that are in dev" in done.stdout
    assert len(read(tmp_path / "big/data/unlabelled.jsonl")) == len(spanish)
    shutil.rmtree(tmp_path / "encoder")
    epochs = json.dumps({"trainer.num_epochs": 3})
    done = allennlp("train", "big/experiment.jsonnet", "-s", "run", "-o", epochs, cwd=tmp_path)
    assert "Not measured: es," in done.stdout
    assert "mit" in next((tmp_path / "run/xslot").glob("encoder-*/LICENCES.json")).read_text()
    shutil.rmtree(tmp_path / "big")
    from_folder = Predictor.from_path(tmp_path / "run")

    init("small", tiny_encoder, "--teacher", "run/model.tar.gz", *data, cwd=tmp_path)
    teacher = Predictor.from_path(tmp_path / "run/model.tar.gz")
    assert from_folder.predict("sopa", "es") == teacher.predict("sopa", "es")
    wanted = [
        (each["tags"], each["intent"]["label"])
        for each in teacher.predict_batch_json([{"text": row.text} for row in spanish])
    ]
    assert [
        (list(each.tags), each.intent) for each in read(tmp_path / "small/data/taught.jsonl")
    ] == wanted
    shutil.rmtree(tmp_path / "run")
    allennlp("train", "small/experiment.jsonnet", "-s", "run", "-o", SHORT, cwd=tmp_path)
    assert (
        Predictor.from_path(tmp_path / "run/model.tar.gz").predict("sopa", "es")["route"]
        == "shared"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--teacher", "a.tar.gz"], "needs --unlabelled"),
        (["--unlabelled", "a.txt"], "name its language, as de=a.txt"),
        (["--unlabelled", "de=a.txt", "--teacher", "a.txt"], "not a model archive"),
        (["--recipe", "accurate", "--vectors", "en=a.vec"], "takes no --vectors"),
    ],
)
def test_mistakes_about_unlabelled_text(options, message, tiny_encoder, tmp_path):
    (tmp_path / "a.txt").write_text("hallo welt\n")
    assert message in refusal("m", tiny_encoder, *options, cwd=tmp_path)
    assert not (tmp_path / "m").exists()
