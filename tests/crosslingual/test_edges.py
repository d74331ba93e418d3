from itertools import product

import numpy as np
import pytest

from xslot.text.utterance import Utterance
from xslot_plugin.crosslingual.edges import EdgeCosts, edge_scores

NAMES = ["O", "B-a", "I-a", "B-b", "I-b"]


def test_a_sequence_pays_once_for_each_edge_of_each_slot():
    costs = np.random.default_rng(0).uniform(size=5)
    scores = edge_scores(costs, 2)
    for path in product(range(5), repeat=4):
        tags = ["O", *(NAMES[each] for each in path), "O"]
        if any(tags[n][0] == "I" and tags[n][2:] != tags[n - 1][2:] for n in range(1, 5)):
            continue
        starts = [n for n in range(4) if tags[n + 1][0] == "B"]
        ends = [n for n in range(5) if tags[n] != "O" and tags[n + 1][0] != "I"]
        assert scores[range(4), path].sum() == pytest.approx(-costs[starts + ends].sum())


def test_an_edge_costs_most_between_bound_words_and_nothing_at_a_space():
    def unspaced(*words):
        ends = np.cumsum([len(word) for word in words]).tolist()
        offsets = tuple(zip([0, *ends], ends, strict=False))
        return Utterance.from_text("".join(words)).with_offsets(offsets)

    rows = [unspaced(verb, "วัน", "ศุกร์") for verb in ("ปลุก", "เตือน", "ไป")]
    costs = EdgeCosts([*rows, unspaced("ปลุก", "ฉัน"), unspaced("ปลุก", "เขา")])
    start, loose, bound, end = costs(rows[0])
    assert start == end == 0 < loose < bound
    assert not costs(Utterance.from_text("วัน ศุกร์")).any()
    assert not costs(Utterance.from_text("am Freitag, bitte")).any()
