"""A model returns a slot's own characters, and its role."""

import json
from random import Random

import pytest
from allennlp.predictors import Predictor

from tests.helpers import ROOT, allennlp, allennlp_here, json_lines, written
from xslot.features.word_parts import WordCutter, rules_shown_by
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance

NAMES = [
    "Anouk",
    "Iris",
    "Olaf",
    "Ugo",
    "Emre",
    "Aida",
    "Enzo",
    "Ines",
    "Otto",
    "Uma",
    "Elio",
    "Alba",
]
TOWNS = ["대구", "광주", "인천", "수원", "울산", "대전", "전주", "포항", "여수", "강릉"]
ACCOUNTS = ["savings", "checking", "bonus"]


def role(value, name):
    return f"[{value}]{json.dumps({'entity': 'account', 'role': name})}"


def rows():
    pick = Random(0).choice
    for number in range(2, 30):
        yield f"un titre d'[{pick(NAMES)}](artist)\tplay"
        yield f"[{pick(TOWNS)}](city){pick(['에서', '까지'])} 출발\tgo"
        yield f"add [{number}](amount)[{pick(['kg', 'ml'])}](unit)\tadd"
        yield f"[{pick(NAMES)}](artist)da dinle\tplay"
        yield f"from {role(pick(ACCOUNTS), 'from')} to {role(pick(ACCOUNTS), 'to')}\tpay"


@pytest.fixture(scope="module")
def folder(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inside")
    path = written(folder, "rows.tsv", "\n".join(["text\tintent", *rows()]))
    options = "--recipe", "fast", "--encoder", tiny_encoder, "--train", f"en={path}"
    allennlp_here("xslot", "init", folder / "m", *options)
    short = json.dumps({"trainer.num_epochs": 20})
    allennlp("train", folder / "m/experiment.jsonnet", "-s", folder / "run", "-o", short)
    return folder


@pytest.fixture(scope="module")
def predictor(folder):
    return Predictor.from_path(folder / "run/model.tar.gz", n_best=20)


EXPECTED = {
    "un titre d'Ariel": [("artist", "Ariel", None)],
    "un titre d’E\u0301lise": [("artist", "E\u0301lise", None)],
    "목포에서 출발": [("city", "목포", None)],
    "add 75kg": [("amount", "75", None), ("unit", "kg", None)],
    "Oskarda dinle": [("artist", "Oskar", None)],
    "from bonus to savings": [("account", "bonus", "from"), ("account", "savings", "to")],
}


@pytest.mark.parametrize("text", EXPECTED)
def test_new_values_come_back_exactly(text, predictor):
    result = predictor.predict(text, "en")
    assert [
        (each["label"], each["value"], each.get("role")) for each in result["slots"]
    ] == EXPECTED[text]
    assert result["tokens"] == list(Utterance.from_text(text).tokens)
    assert {tag[2:] for tag in result["tags"]} <= {"", "artist", "city", "amount", "account"}


def test_a_rows_answer_does_not_depend_on_cut_words_beside_it(predictor):
    requests = [{"text": text, "language": "en"} for text in EXPECTED]
    for request, together in zip(requests, predictor.predict_batch_json(requests), strict=True):
        alone = predictor.predict_json(request)["slots"]
        assert together["slots"] == [pytest.approx(slot, abs=2e-4) for slot in alone]


def test_a_confidence_is_the_sum_over_the_readings_with_that_slot(predictor):
    (prediction,) = predictor.backend.predict([Utterance.from_text("Zoda", "en")], n_best=200)
    assert prediction.slots and sum(p for _, p in prediction.slot_ranking) == pytest.approx(
        1, abs=1e-3
    )
    for slot, confidence in prediction.slots:
        chances = [chance for slots, chance in prediction.slot_ranking if slot in slots]
        assert confidence == pytest.approx(sum(chances), abs=1e-3)


def test_scores_compare_with_the_marks(folder, tmp_path):
    path = written(
        tmp_path, "a.tsv", "text\tintent\npide [sopa](dish)s en [Lima](city)\torder_food"
    )
    scores = {}
    old = ROOT / "tests/archives/format-1/model.tar.gz"
    for archive, data in ((folder / "run/model.tar.gz", folder / "rows.tsv"), (old, f"es={path}")):
        outputs = (
            "--output-file",
            tmp_path / "scores",
            "--predictions-output-file",
            tmp_path / "all",
        )
        allennlp_here("evaluate", archive, data, *outputs)
        scores[archive] = json.loads((tmp_path / "scores").read_text())["slot_recall"]
    assert list(scores.values()) == [1, 0.5]
    assert json_lines((tmp_path / "all").read_text())[0]["predictions"][0]["slots"]


@pytest.mark.parametrize(
    ("marked", "word", "parts"),
    [
        (("evde", 0, 2), "Kentde", ["Kent", "de"]),
        (("evde", 0, 2), "dene", ["dene"]),
        (("بتونس", 1, 5), "بمصر", ["ب", "مصر"]),
        (("l'eau", 2, 5), "qu'Anne", ["qu'", "Anne"]),
        (("3kg", 0, 1), "250ml", ["250", "ml"]),
        (("대구로", 0, 2), "광주에", ["광", "주", "에"]),
        (("대구로", 0, 2), "\u1100\u1161\u1102\u1161", ["\u1100\u1161", "\u1102\u1161"]),
    ],
)
def test_what_one_mark_teaches(marked, word, parts):
    text, start, end = marked
    rules = rules_shown_by(Utterance.from_text(text).with_slots((Slot("a", start, end),)))
    cut = WordCutter(list(rules)).cut([Utterance.from_text(word)])
    assert (list(cut.utterances[0].tokens) if cut else [word]) == parts
