import json

import pytest
from allennlp.predictors import Predictor
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import FIXTURES, ROOT, allennlp, json_lines, read
from xslot.errors import UserError
from xslot.text.spans import tags_to_spans


@pytest.fixture(scope="module")
def predictor(demo_archive):
    return Predictor.from_path(demo_archive)


def confidences_apart(result):
    """Rounding can differ in the last digit, so these are compared loosely."""
    result = json.loads(json.dumps(result))
    confidences = [each.pop("confidence") for each in (result["intent"], *result["slots"])]
    return result, [*confidences, result.pop("in_scope", confidences[0])]


def test_the_contracts_json(predictor):
    result = predictor.predict_json({"id": 7, "sentence": "Pide sopa en Lima", "language": "es_XX"})
    result, confidences = confidences_apart(result)
    assert all(0.5 < each <= 1 for each in confidences)
    assert result == {
        "id": 7,
        "text": "Pide sopa en Lima",
        "language": "es",
        "route": "es",
        "intent": {"label": "order_food"},
        "rejected": False,
        "slots": [
            {"label": "dish", "value": "sopa", "start": 5, "end": 9},
            {"label": "city", "value": "Lima", "start": 13, "end": 17},
        ],
        "tokens": ["Pide", "sopa", "en", "Lima"],
        "tags": ["O", "B-dish", "O", "B-city"],
    }


def test_routes(predictor):
    routes = [predictor.predict("sopa", code)["route"] for code in ("ES", "es-MX", "fr", "?", None)]
    assert routes == ["es", "es", "shared", "shared", "shared"]


def test_a_prediction_is_the_same_alone_and_in_any_batch(predictor):
    rows = read([FIXTURES / "test-en.conllu", FIXTURES / "test-es.conllu"])
    requests = [{"text": u.text, "language": [u.language, None][n % 2]} for n, u in enumerate(rows)]
    requests.append({"text": "x" * 90 + " mañana" * 40})
    for request, batched in zip(requests, predictor.predict_batch_json(requests), strict=True):
        alone, confidences = confidences_apart(predictor.predict_json(request))
        assert confidences_apart(batched) == (alone, pytest.approx(confidences, abs=1.1e-4))


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(["sopa", "man\u0303ana", "👩‍🔬", "\xa0", " ", "ﬁ½", "İ", "ทำ", "明日"])
    )
)
def test_offsets_index_the_users_string(predictor, pieces):
    text = "".join([*pieces, " pide sopa en Lima"])
    result = predictor.predict(text, "es")
    assert result["text"] == text
    for slot, (_, start, end) in zip(result["slots"], tags_to_spans(result["tags"]), strict=True):
        assert slot["value"] == text[slot["start"] : slot["end"]]
        assert slot["value"].startswith(result["tokens"][start])
        assert slot["value"].endswith(result["tokens"][end - 1])


def test_text_up_to_the_limit_is_tagged_whole(predictor):
    texts = ["a " * 5000, "a" * 10_000, "a" * 10_001]
    many, huge, refused = predictor.predict_batch_json([{"text": text} for text in texts])
    assert (len(many["tags"]), len(huge["tags"])) == (5000, 1)
    assert "limit is 10,000" in refused["error"]


def test_n_best(demo_archive):
    result = Predictor.from_path(demo_archive, n_best=4).predict("hoy Lima", "es")
    intents, sequences = result["n_best"]["intents"], result["n_best"]["tags"]
    assert intents[0] == result["intent"] and sequences[0]["tags"] == result["tags"]
    assert sum(each["confidence"] for each in intents) == pytest.approx(1, abs=1e-3)
    chances = [each["confidence"] for each in sequences]
    assert len(chances) == 4 and chances == sorted(chances, reverse=True)
    with pytest.raises(UserError, match="n_best"):
        Predictor.from_path(demo_archive, nbest=4)


LINES = [
    ('{"text": "despiértame mañana", "language": "es"}', "intent"),
    ("", "blank"),
    ('{"text": "  ", "id": "\\ud800"}', "blank"),
    ('{"text": "oops', "error"),
    ('{"text": 5, "id": 1}', "error"),
    ("[1]", "error"),
    ('{"text": "a", "id": NaN}', "error"),
    ('{"text": "\\ud800"}', "error"),
    ("[" * 100_000, "error"),
    ("x" * (2 << 20), "error"),
    ('{"tokens": ["wake", 3]}', "error"),
    ('{"text": "a\\u2028b", "language": "tlh"}', "intent"),
    ('{"tokens": ["wake", "me", "today"], "language": "en"}', "intent"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_line_out_for_each_line_in(demo_archive, encoding, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_bytes("\r\n".join(line for line, _ in LINES).encode(encoding))
    source = f"{source}@cp1252" if encoding == "cp1252" else source
    done = allennlp(
        "predict", demo_archive, source, "--output-file", output, "--silent", env={"LC_ALL": "C"}
    )
    text = output.read_text(encoding="utf-8")
    results = json_lines(text)
    kinds = ["error" if "error" in r else "intent" if r["intent"] else "blank" for r in results]
    assert kinds == [kind for _, kind in LINES]
    assert "despiértame mañana" in text and results[4]["id"] == 1
    assert f"{source}:4: the line is not valid JSON" in done.stderr


def test_standard_input_and_data_files(demo_archive):
    done = allennlp("predict", demo_archive, "-", stdin='{"text": "hoy"}\n\n')
    assert [each["tokens"] for each in json_lines(done.stdout)] == [["hoy"], []]
    done = allennlp("predict", demo_archive, FIXTURES / "test-es.conllu", "--use-dataset-reader")
    assert [each["route"] for each in json_lines(done.stdout)] == ["es"] * 30


def test_predictions_can_be_trained_on(predictor, tmp_path):
    results = predictor.predict_batch_json([{"text": "Pide sopa en Lima"}, {"text": ""}])
    (tmp_path / "out.jsonl").write_text("".join(map(predictor.dump_line, results)))
    (row,) = read(tmp_path / "out.jsonl")
    assert (list(row.tags), row.intent) == (results[0]["tags"], results[0]["intent"]["label"])


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/archives").glob("format-*")), ids=str)
def test_archives_of_released_formats_predict_as_they_did(folder):
    expected = json_lines((folder / "predictions.jsonl").read_text(encoding="utf-8"))
    results = Predictor.from_path(folder / "model.tar.gz").predict_batch_json(expected)
    for result, (wanted, confidences) in zip(
        results, map(confidences_apart, expected), strict=True
    ):
        assert confidences_apart(result) == (
            {"rejected": confidences[-1] < 0.5} | wanted,
            pytest.approx(confidences, abs=1e-3),
        )


def test_a_large_file_is_answered_in_order_as_single_lines_are(demo_archive, tmp_path):
    texts = [each.text for each in read(FIXTURES / "test-es.conllu")]
    requests = [{"id": n, "text": texts[n % len(texts)], "language": "es"} for n in range(13_000)]
    (tmp_path / "in").write_text("".join(f"{json.dumps(each)}\n" for each in requests))
    allennlp(
        "predict", demo_archive, tmp_path / "in", "--silent", "--output-file", tmp_path / "out"
    )
    alone = list(map(Predictor.from_path(demo_archive).predict_json, requests[: len(texts)]))
    results = json_lines((tmp_path / "out").read_text(encoding="utf-8"))
    assert [each["id"] for each in results] == list(range(13_000))
    assert all(each["tags"] == alone[each["id"] % len(texts)]["tags"] for each in results)
