"""A made-up language, in which each source word is spelt backwards and `alarm` is two words."""

from random import Random

import numpy as np
import pytest

from xslot.formats.vectors import write_vectors
from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.alignment import align
from xslot_plugin.crosslingual.induction import Inducer
from xslot_plugin.crosslingual.spaces import EncoderSpace, FileSpace, nearest
from xslot_plugin.data.vectors import WordVectors

WORDS = ["set", "cancel", "show", "alarm", "today", "noon", "early", "late", "soon", "the"]
SPECIAL = {"alarm": ["wake", "bell"], "the": []}


def translated(words):
    return [each for word in words for each in SPECIAL.get(word, [word[::-1]])]


@pytest.fixture
def space(tmp_path):
    vectors = np.eye(len(WORDS), dtype=np.float32)
    vectors[-1] = 0
    write_vectors(tmp_path / "en", WORDS, vectors)
    theirs = {
        new: vector
        for word, vector in zip(WORDS, vectors, strict=True)
        for new in translated([word])
    }
    write_vectors(tmp_path / "xx", list(theirs), np.stack(list(theirs.values())))
    return FileSpace(WordVectors({code: str(tmp_path / code) for code in ("en", "xx")}))


def sentences(count, seed):
    random = Random(seed)
    return [random.sample(WORDS, random.randint(2, 4)) for _ in range(count)]


def best(dictionary):
    return {word: max(weights, key=weights.get) for word, weights in dictionary.items()}


def test_phrases_are_found_in_text_that_is_not_parallel(space):
    source = [Utterance.from_tokens(words) for words in sentences(400, 0)]
    text = [Utterance.from_tokens(translated(words)) for words in sentences(150, 1)]
    found = Inducer(space, "en", source)("xx", text, {"noon": {"unused": 1.0}})
    assert (
        best(found).items() >= {word: " ".join(translated([word])) for word in WORDS[:-1]}.items()
    )
    assert found["noon"].get("unused", 0) < found["noon"]["noon"] / 10


def test_a_few_sentences_are_not_aligned(space):
    induce = Inducer(space, "en", [Utterance.from_tokens(words) for words in sentences(400, 0)])
    text = [Utterance.from_tokens(translated(words)) for words in sentences(5, 1)]
    assert induce("xx", text, {}) == induce("xx", [], {})


def test_with_no_text_neighbours_fill_only_the_gaps(space):
    induce = Inducer(space, "en", [Utterance.from_tokens(WORDS)])
    alone = best(induce("xx", [], {}))
    assert alone["today"] == "yadot" and "the" not in alone
    given = {"set": {"yet to add": 1.0}}
    filled = induce("xx", [], given)
    assert filled["set"] == given["set"] and best(filled)["today"] == "yadot"


def test_alignment_learns_from_co_occurrence_alone():
    pairs = [([0, 1], [1, 0]), ([0, 2], [2, 0]), ([1, 2], [2, 1])] * 20 + [
        ([n], [n]) for n in range(3)
    ] * 20
    links = align(pairs, lambda sources, targets: np.zeros(len(sources)))
    assert [each.tolist() for each in links[:3]] == [[1, 0]] * 3


def test_nearest_is_csls():
    generator = np.random.default_rng(0)
    queries, keys = (generator.normal(size=(rows, 6)).astype(np.float32) for rows in (600, 4000))
    one, other = (each - each.mean(0) for each in (queries, keys))
    cosines = one @ other.T / np.outer(*(np.linalg.norm(each, axis=1) for each in (one, other)))
    scores = 2 * cosines - np.sort(cosines, axis=0)[-10:].mean(0)
    found = np.take_along_axis(scores, nearest(queries, keys, 2), axis=1)
    assert found == pytest.approx(-np.sort(-scores, axis=1)[:, :2], abs=1e-5)


def test_an_encoder_offers_its_whole_words(tiny_encoder):
    words = EncoderSpace(str(tiny_encoder)).vocabulary("mul")
    assert {"alarm", "a"} <= set(words) and not any("#" in word or "[" in word for word in words)
