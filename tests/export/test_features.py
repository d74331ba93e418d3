"""What the runtime looks up, against the libraries that training uses."""

import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from xslot.features.patterns import PatternMatcher
from xslot.features.unigram import PieceTable, write_piece_table
from xslot.features.windows import Frame, plan_windows
from xslot.files.cores import usable_cores


def test_a_narrowed_tokenizer_splits_as_the_whole_one(tmp_path):
    random = Random(0)
    pieces = {"".join(random.choices("▁abcé語", k=random.randint(1, 4))) for _ in range(200)}
    scored = [("<unk>", 0.0), *((piece, -random.uniform(1, 9)) for piece in sorted(pieces))]
    whole = Tokenizer(models.Unigram(scored, 0, False))
    whole.normalizer, whole.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    emptied = write_piece_table(tmp_path, json.loads(whole.to_str()), list(range(len(scored))))
    table, narrow = PieceTable(tmp_path), Tokenizer.from_buffer(emptied)
    for _ in range(300):
        word = "".join(random.choices("abcéａ語x ", k=random.randint(1, 9)))
        ids = table.narrow(narrow, word)
        assert [ids[each] for each in narrow.encode(word).ids] == whole.encode(word).ids


@given(st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=12), min_size=1, max_size=3))
def test_each_piece_is_found_in_its_window(sizes):
    ids, number = np.zeros((len(sizes), 12, 3), np.int64), 10
    for row, words in enumerate(sizes):
        for word, size in enumerate(words):
            ids[row, word, :size], number = range(number, number + size), number + size
    windows, attended, places = plan_windows(ids, Frame([1], [2], 0, 8))
    assert windows.shape[1] <= 10 and (windows[:, 0] == 1).all()
    assert (windows[np.arange(len(windows)), attended.sum(axis=1) - 1] == 2).all()
    assert (windows.T.ravel()[places[places >= 0]] == ids[ids > 0] - 1).all()


def test_a_regex_marks_the_words_that_it_covers_and_a_slow_one_is_given_up():
    matcher = PatternMatcher([(r"(a|aa)+$", 1), (r"\w+@\w+", 2)])
    words, joined = ["a" * 60 + "!", "bo", "@", "uni"], [False, False, True, True]
    assert list(matcher.matches(words, joined)) == [(1, 4, 2)]


@pytest.mark.parametrize(("quota", "is_limited"), [("50000 100000", True), ("max 100000", False)])
def test_a_containers_quota_limits_the_cores(quota, is_limited, tmp_path):
    free = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text(quota)
    assert usable_cores(tmp_path) == (1 if is_limited else free)
