import bz2
import gzip
import lzma

import numpy as np
import pytest

from xslot.errors import UserError
from xslot.formats import vectors as vector_files
from xslot.formats.vectors import read_vectors
from xslot_plugin.data.vectors import WordVectors

BODY = "año 1 2 \n\xa0 3 4\n. . . 5 6\n2020 7 8e-1\n"
WORDS, NUMBERS = ["año", "\xa0", ". . .", "2020"], [[1, 2], [3, 4], [5, 6], [7, 0.8]]


@pytest.mark.parametrize("header", ["", "4 2\n"])
@pytest.mark.parametrize(
    ("suffix", "pack"),
    [(".vec", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)],
)
def test_with_or_without_header_and_compression(header, suffix, pack, tmp_path):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(pack((header + BODY).encode()))
    words, vectors = read_vectors(path, tmp_path)
    assert words == WORDS
    np.testing.assert_allclose(vectors, NUMBERS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nb 1\n", ":2: expected a word and 2 numbers, found 1"),
        ("a 1 2\nb 1 2 3\n", ":2: expected a word and 2 numbers, found 3"),
        ("a 1 2\nb 1 x\n", ":2: the vector of 'b'"),
        ("a 1 2\nb 1 nan\n", ":2: the vector of 'b'"),
        ("3 2\na 1 2\n", "promises 3 words but 1 follow"),
        ("", "no vectors"),
    ],
)
def test_bad_files(text, message, tmp_path):
    (tmp_path / "a.vec").write_text(text)
    with pytest.raises(UserError, match=message):
        read_vectors(tmp_path / "a.vec", tmp_path)


def test_a_large_file_is_parsed_once_for_each_content(tmp_path, monkeypatch):
    parse, calls = vector_files._parse, []
    monkeypatch.setattr(vector_files, "_CACHED_FROM_BYTES", 0)
    monkeypatch.setattr(vector_files, "_parse", lambda *args: calls.append(1) or parse(*args))
    for value in (1, 1, 2):
        (tmp_path / "a.vec").write_text(f"a {value} 0\n")
        assert read_vectors(tmp_path / "a.vec", tmp_path / "cache")[1][0, 0] == value
    assert len(calls) == 2


def test_lookup_by_language(tmp_path):
    (tmp_path / "en").write_text("the 1 0\nOslo 2 0\nno 3 0\n")
    (tmp_path / "es").write_text("no 4 0\n")
    vectors = WordVectors({code: str(tmp_path / code) for code in ("en", "es")})

    def first(word, language, borrow=True):
        return vectors.table[vectors.row(word, language, borrow=borrow), 0]

    assert [first("no", "en"), first("NO", "es-MX"), first("no", None)] == [3, 4, 4]
    assert [first("oslo", "es"), first("oslo", "es", borrow=False), first("x", "en")] == [2, 0, 0]


def test_the_fallback_is_used_whole_and_sizes_must_agree(tmp_path):
    for name, text in {"a": "w 1 1\n", "b": "w 2 2 2\n", "c": "w 3 3 3\n"}.items():
        (tmp_path / name).write_text(text)
    a, b, c, absent = (str(tmp_path / name) for name in "abcd")
    assert WordVectors({"en": a, "es": absent}, fallback={"en": b, "es": c}).dim == 3
    with pytest.raises(UserError, match="3 dimensions"):
        WordVectors({"en": a, "es": b})
    with pytest.raises(UserError, match="allennlp xslot vectors"):
        WordVectors(absent)
