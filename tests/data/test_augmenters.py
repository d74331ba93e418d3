from random import Random

import pytest

from xslot.errors import UserError
from xslot.formats.dictionary import read_dictionary, write_dictionary
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance
from xslot_plugin.data.augmenters.code_switching import CodeSwitch
from xslot_plugin.data.augmenters.swap_values import SwapValues

PAIRS = {"tonight": {"esta noche": 1}, "please": {"por favor": 1, "porfa": 1}}


@pytest.mark.parametrize("separator", [" ", "\t", ";", ", "])
def test_dictionaries_with_any_separator(separator, tmp_path):
    rows = ["Tonight|esta noche", "", "please|por favor", "oslo|Oslo", "please|porfa"]
    (tmp_path / "a").write_text("\n".join(rows).replace("|", separator))
    assert read_dictionary(tmp_path / "a") == PAIRS


def test_a_line_without_a_translation(tmp_path):
    (tmp_path / "a").write_text("a b\nc\n")
    with pytest.raises(UserError, match="a:2: expected a word and its translation"):
        read_dictionary(tmp_path / "a")


def test_tags_stay_right_when_a_word_becomes_several(tmp_path):
    write_dictionary(tmp_path / "a", {"tonight": PAIRS["tonight"], "please": {"por favor": 1}})
    switch = CodeSwitch(str(tmp_path / "a"), word_rate=1)
    tokens, tags = ["please", "Tonight", "tonight", "Oslo"], ["O", "B-t", "B-t", "I-t"]
    switched = switch(Utterance.from_tokens(tokens, tags, intent="i", language="en"), Random(0))
    assert switched.text == "por favor esta noche esta noche Oslo"
    assert switched.tags == ("O", "O", "B-t", "I-t", "B-t", "I-t", "I-t")
    assert (switched.intent, switched.language) == ("i", None)
    german = Utterance.from_tokens(tokens, tags, language="de")
    assert switch(german, Random(0)) is german


def test_weights_and_left_out_words(tmp_path):
    weighted = {"the": {"": 3, "la": 1}, "at": {"": 1}, "pm": {"pm": 0.5}}
    write_dictionary(tmp_path / "a", weighted)
    assert read_dictionary(tmp_path / "a") == weighted
    switch, random = CodeSwitch(str(tmp_path / "a"), word_rate=1), Random(0)
    row = Utterance.from_tokens(["the", "alarm", "at", "6"], ["O", "O", "B-t", "I-t"])
    switched = [switch(row, random) for _ in range(400)]
    assert {(each.text, each.tags[-1]) for each in switched} == {
        ("alarm 6", "B-t"),
        ("la alarm 6", "B-t"),
    }
    assert 70 < sum(each.text.startswith("la") for each in switched) < 130
    whole_slot = Utterance.from_tokens(["go", "at"], ["O", "B-t"])
    assert switch(whole_slot, random) is whole_slot


def test_values_are_swapped_within_their_type_and_language():
    rows = [
        Utterance.from_tokens(text.split(), tags.split(), intent="i", language=language)
        for text, tags, language in [
            ("to Oslo now", "O B-city B-t", "en"),
            ("New York", "B-city I-city", "en"),
            ("Köln", "B-city", "de"),
        ]
    ]
    swap, random = SwapValues(), Random(0)
    swap.study(rows)
    results = [swap(rows[0], random) for _ in range(50)]
    assert {(each.text, " ".join(each.tags), each.intent, each.language) for each in results} == {
        ("to Oslo now", "O B-city B-t", "i", "en"),
        ("to New York now", "O B-city I-city B-t", "i", "en"),
    }


def marked(text, *slots):
    return Utterance.from_text(text, "en").with_slots(tuple(Slot(*each) for each in slots))


def values(row):
    return tuple((slot.role, row.text[slot.start : slot.end]) for slot in row.slots)


def test_a_swapped_value_keeps_its_role_and_the_rest_of_its_word():
    rows = [marked("d'Oslo's", ("city", 2, 6, "from")), marked("New York", ("city", 0, 8))]
    rows.append(marked("OsloRome", ("city", 0, 4), ("city", 4, 8)))
    swap, random = SwapValues(), Random(0)
    swap.study(rows[:2])
    assert {(each.text, *values(each)) for each in (swap(rows[0], random) for _ in range(50))} == {
        ("d'Oslo's", ("from", "Oslo")),
        ("d'New York's", ("from", "New York")),
    }
    assert all(swap(rows[2], random) is rows[2] for _ in range(20))


def test_a_word_that_a_slot_cuts_is_not_translated(tmp_path):
    write_dictionary(tmp_path / "a", {"call": {"llama a": 1}, "mum's": {"de mamá": 1}})
    switch = CodeSwitch(str(tmp_path / "a"), word_rate=1)
    switched = switch(marked("call Mum's", ("who", 5, 8, "to")), Random(0))
    assert (switched.text, *values(switched)) == ("llama a Mum's", ("to", "Mum"))
