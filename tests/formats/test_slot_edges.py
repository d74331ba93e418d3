"""Slots are read as they are marked, wherever they start and end."""

import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import allennlp_here, json_lines, read, written
from xslot.formats import json_lines as json_format
from xslot.formats.reading import read_file


def values(row):
    return [row.text[slot.start : slot.end] for slot in row.slots]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("près d'[Épinal](a)", ["Épinal"]),
        ("[Çorum](a)'dan [Muğla](a)'ya", ["Çorum", "Muğla"]),
        ("[대구](a)에서 [광주](a)까지", ["대구", "광주"]),
        ("طقس ب[تونس](a)", ["تونس"]),
        ("[12](a)[km](b) [ far ](c)", ["12", "km", "far"]),
    ],
)
def test_marks_inside_words(marked, expected, form, tmp_path):
    path = written(tmp_path, "a.csv", unicodedata.normalize(form, f"text,intent\n{marked},x\n"))
    assert values(*read(path)) == expected


def test_massives_text_is_utt(tmp_path):
    row = {"utt": "大阪市の 天気", "annot_utt": "[place : 大阪] 市の [what : 天気]", "intent": "a"}
    (found,) = read(written(tmp_path, "a.jsonl", json.dumps(row)))
    assert (found.text, values(found)) == (row["utt"], ["大阪", "天気"])
    path = written(tmp_path, "a.jsonl", json.dumps(row | {"utt": "京都"}))
    assert read_file(path).bad_rows[0].cause == '"annot_utt" is not "utt" with marks'


def test_the_dump_has_slots_and_roles(tmp_path):
    rows = ['d\'[Oslo]{"entity": "city", "role": "from"} [Rome](city)\ta\tfr', "hallo\ta\tde"]
    path = written(tmp_path, "a.tsv", "\n".join(["text\tintent\tlanguage", *rows]))
    marked, unmarked = json_lines(allennlp_here("xslot", "check", "--dump", path).stdout)
    assert marked["tags"] == ["B-city", "B-city"]
    assert marked["slots"] == [
        {"label": "city", "start": 2, "end": 6, "role": "from"},
        {"label": "city", "start": 7, "end": 11},
    ]
    assert unmarked["slots"] is unmarked["tags"] is None


PIECES = st.tuples(st.text("aé'3 부😀", min_size=1, max_size=3), st.sampled_from([None, "", "r"]))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(PIECES, max_size=6))
def test_any_marks_survive_a_project_file(tmp_path, pieces):
    pieces = [(text, role if text.strip() else None) for text, role in pieces]
    marked = "".join(
        text if role is None else f"[{text}]{json.dumps({'entity': 'a', 'role': role})}"
        for text, role in pieces
    )
    (row,) = read(written(tmp_path, "a.tsv", f"text\tintent\n[x](a){marked}\tb"))
    expected = [(text.strip(), role or None) for text, role in pieces if role is not None]
    assert list(zip(values(row), (slot.role for slot in row.slots), strict=True))[1:] == expected
    json_format.write(tmp_path / "a.jsonl", [row])
    assert read(tmp_path / "a.jsonl") == [row]
