"""Whatever a file holds, a parser gives sound rows or our own error, which names the file."""

import gzip
import io
import json
import zipfile
from contextlib import contextmanager

import numpy as np
import openpyxl
import pytest
from allennlp.predictors import Predictor
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import SAMPLES, written
from xslot.errors import UserError
from xslot.files.text import open_text
from xslot.formats.dictionary import read_dictionary
from xslot.formats.reading import read_file, read_files
from xslot.formats.unlabelled import read_unlabelled
from xslot.formats.vectors import read_vectors

fuzzed = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
MARKS = [
    *"\n\r\t\0 \"'\\[]{}():;,|#&*!->=.0²\u0301\ufeff\u2028",
    *("", "null", "true", "[]", "{}", "1e999", "nan", "9" * 5000, "[" * 2000, "\\ud800"),
    *("B-", "I-", "EOS", "!!binary ", "<<: ", "&a ", "*a", "---\n", "2027-13-45"),
]
JUNK = st.sampled_from([mark.encode() for mark in MARKS]) | st.binary(max_size=4)


@st.composite
def damaged(draw, original):
    content = bytearray(original)
    for _ in range(draw(st.integers(1, 4))):
        start, other = (draw(st.integers(0, len(content))) for _ in range(2))
        insert = draw(JUNK | st.just(bytes(content[other : other + 20])))
        content[start : start + draw(st.integers(0, 12))] = insert
    return bytes(content)


@contextmanager
def any_file(data, path, original):
    edited = damaged(original)
    path.write_bytes(data.draw(st.one_of(edited, edited, edited, st.binary(max_size=100))))
    try:
        yield path
    except UserError as error:
        assert path.name in str(error)


def assert_sound(file):
    assert len(file.utterances) == len(file.line_numbers)
    for each in file.utterances:
        assert len(each.tokens) == len(each.offsets) == len(each.tags or each.tokens) > 0
        assert all(0 <= start <= end <= len(each.text) for start, end in each.offsets)
        assert all(0 <= slot.start <= slot.end <= len(each.text) for slot in each.slots or ())
        json.dumps(each.to_json(), ensure_ascii=False).encode()


@fuzzed
@given(st.data())
@pytest.mark.parametrize("name", sorted({each.name for each in SAMPLES.iterdir()} - {"README.txt"}))
def test_data_files(name, tmp_path, data):
    with any_file(data, tmp_path / name, (SAMPLES / name).read_bytes()) as path:
        assert_sound(read_file(path))


@fuzzed
@given(st.data())
def test_dialogflow_agents(tmp_path, data):
    files = {
        "agent.json": b'{"language": "en"}',
        "intents/a.json": b'{"name": "a", "userSays": [{"data": [{"text": "b", "meta": "@c"}]}]}',
        "entities/c_entries_en.json": b'[{"value": "d", "synonyms": ["b"]}]',
    }
    for name, content in files.items():
        written(tmp_path, name, data.draw(st.just(content) | damaged(content)))
    try:
        for file in read_files(tmp_path):
            assert_sound(file)
    except UserError as error:
        assert str(tmp_path) in str(error)


def zipped(members):
    """Holds no time of day, so that the seeded examples are the same in every run."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def workbook_members():
    saved, book = io.BytesIO(), openpyxl.Workbook()
    book.active.append(["text"])
    book.save(saved)
    with zipfile.ZipFile(saved) as archive:
        undated = (name for name in archive.namelist() if name != "docProps/core.xml")
        return {name: archive.read(name) for name in undated}


PACKED = {
    "a.xlsx": zipped(workbook_members()),
    "a.zip": zipped({"sheet.csv": (SAMPLES / "sheet.csv").read_bytes()}),
}


@fuzzed
@given(st.data())
@pytest.mark.parametrize("name", PACKED)
def test_workbooks_and_zips(name, tmp_path, data):
    with any_file(data, tmp_path / name, PACKED[name]) as path:
        for file in read_files(path):
            assert_sound(file)


@fuzzed
@given(st.data())
def test_atis_folders(tmp_path, data):
    files = {"seq.in": b"fly to rome\nhi\n", "seq.out": b"O O B-city\nO\n", "label": b"a\nb\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(data.draw(st.just(content) | damaged(content)))
    try:
        assert_sound(read_file(tmp_path / "seq.in"))
    except UserError as error:
        assert str(tmp_path) in str(error)


@fuzzed
@given(st.data())
@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_unlabelled_text(name, pack, tmp_path, data):
    with any_file(data, tmp_path / name, pack("weck mich früh\nwie spät?\n".encode())) as path:
        assert_sound(*read_unlabelled(str(path)))


@fuzzed
@given(st.data())
@pytest.mark.parametrize("original", [b"wake weck\nme mich\n", b"at\tum\t0.5\nthe\t\t2\n"])
def test_dictionaries(original, tmp_path, data):
    with any_file(data, tmp_path / "pairs.txt", original) as path:
        weights = [weight for each in read_dictionary(path).values() for weight in each.values()]
        assert 0 < min(weights) <= max(weights) < np.inf


@fuzzed
@given(st.data())
def test_vectors(tmp_path, data):
    with any_file(data, tmp_path / "a.vec", b"3 2\nthe 0.1 -2\nof 1e-3 4\nin 0 1\n") as path:
        words, vectors = read_vectors(path, tmp_path)
        assert len(words) == len(vectors) and np.isfinite(vectors).all()


@pytest.fixture(scope="module")
def predictor(demo_archive):
    return Predictor.from_path(demo_archive)


@fuzzed
@given(st.data())
def test_prediction_input(predictor, tmp_path, data):
    original = b'{"id": 1, "text": "soup in Lima", "language": "en"}\n{"tokens": ["a", "b"]}\n'
    with any_file(data, tmp_path / "in.jsonl", original) as path:
        predictor.predict_manager(str(path), str(tmp_path / "out"), 1, False, False).run()
        results = list(map(json.loads, (tmp_path / "out").read_bytes().splitlines()))
        with open_text(path) as text:
            lines = list(text)
        assert len(results) == len(lines)
        assert all("error" in each or len(each["tags"]) == len(each["tokens"]) for each in results)
