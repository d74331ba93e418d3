from random import Random

import pytest

from xslot_plugin.data.code_switching import CodeSwitch
from xslot_plugin.data.dictionary import read_dictionary, write_dictionary
from xslot_plugin.data.errors import UserError
from xslot_plugin.data.utterance import Utterance

PAIRS = {"tonight": ["esta noche"], "please": ["por favor", "porfa"]}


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
    write_dictionary(tmp_path / "a", {"tonight": PAIRS["tonight"], "please": ["por favor"]})
    switch = CodeSwitch(str(tmp_path / "a"), word_rate=1)
    tokens, tags = ["please", "Tonight", "tonight", "Oslo"], ["O", "B-t", "B-t", "I-t"]
    switched = switch(Utterance.from_tokens(tokens, tags, intent="i", language="en"), Random(0))
    assert switched.text == "por favor esta noche esta noche Oslo"
    assert switched.tags == ("O", "O", "B-t", "I-t", "B-t", "I-t", "I-t")
    assert (switched.intent, switched.language) == ("i", None)
    german = Utterance.from_tokens(tokens, tags, language="de")
    assert switch(german, Random(0)) is german
