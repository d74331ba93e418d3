"""Languages, paths, tokens and spans."""

import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from xslot.errors import RowError
from xslot.formats.paths import DataPath, data_paths, language_in_name
from xslot.text.languages import closest_language, normalize_language
from xslot.text.spans import (
    Slot,
    checked_slots,
    parse_tags,
    slots_to_tags,
    strict_bio,
    tags_to_spans,
)
from xslot.text.tokens import break_words, locate_tokens, normalize_word
from xslot.text.utterance import Utterance

TEXTS = st.text(st.sampled_from("aZ ñé\u0301\u0323ßİΣﬁ½😀\u200d\xa0.'3ทำํา明日한"), max_size=30)


@pytest.mark.parametrize("code", ["es_XX", "ES", "es-MX", " es "])
def test_varieties_reach_their_language(code):
    assert closest_language(normalize_language(code), ["en", "es"]) == "es"


def test_a_closer_variety_wins():
    known = ["es", "es-MX", "zh-Hant"]
    wanted = ["es_mx", "es-AR", "zh-hant-tw", "fr", ""]
    found = [closest_language(normalize_language(code), known) for code in wanted]
    assert found == ["es-MX", "es", "zh-Hant", None, None]


def test_a_path_that_exists_as_written_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("es=a#test").touch()
    assert list(data_paths(["es=a#test", "ES=b#valid", {"de": ["c", "d"]}])) == [
        DataPath(Path("es=a#test")),
        DataPath(Path("b"), "es", "dev"),
        DataPath(Path("c"), "de"),
        DataPath(Path("d"), "de"),
    ]


def test_only_standard_names_give_a_language():
    names = ["test-th_TH.tsv", "train-es.1per.tsv", "de.test.conll", "dev_DE.tsv", "my-train.csv"]
    assert [language_in_name(Path(name)) for name in names] == ["th", "es", "de", "de", None]


@given(TEXTS)
def test_tokens_cover_all_that_is_visible(text):
    tokens = Utterance.from_text(text).tokens

    def visible(characters):
        return "".join(characters.replace("\u200d", "").split())

    assert visible("".join(tokens)) == visible(text)


@given(TEXTS)
def test_normalised_tokens_are_found_where_they_stand(text):
    utterance = Utterance.from_text(f"x{text}".replace(" ", " x").replace("\xa0", "\xa0x"))
    words = [normalize_word(token) for token in utterance.tokens]
    assert locate_tokens(utterance.text, words) == utterance.offsets


@pytest.mark.parametrize("text", ["ตั้งเตือนความจำสำหรับพรุ่งนี้", "明日の朝に起こして", "明天北京天气"])
def test_unspaced_scripts_break_alike_in_any_normal_form(text):
    words = [normalize_word(token) for token in Utterance.from_text(text).tokens]
    again = Utterance.from_text(unicodedata.normalize("NFKC", text)).tokens
    assert len(words) > 2 and list(again) == words


@given(st.lists(st.sampled_from(["O", "B-a", "I-a", "B-b", "I-b"]), max_size=12))
def test_spans_are_seqevals(tags):
    expected = [(label, start, end + 1) for label, start, end in get_entities(tags)]
    assert tags_to_spans(tags) == expected == tags_to_spans(strict_bio(tuple(tags)))


@pytest.mark.parametrize(
    "written",
    [
        "B-a I-a B-a O B-b",
        "I-a I-a B-a O I-b",
        "B-a E-a S-a O S-b",
        "b-a l-a u-a o u-b",
        "I-a E-a I-a NoLabel I-b",
    ],
)
def test_all_schemes_give_the_same_spans(written):
    spans = tags_to_spans(parse_tags(tuple(written.split()), 5))
    assert spans == [("a", 0, 2), ("a", 2, 3), ("b", 4, 5)]


def test_a_token_is_tagged_for_the_first_slot_that_overlaps_it():
    slots = [Slot("a", 1, 2), Slot("b", 3, 8), Slot("c", 12, 13), Slot("d", 13, 14)]
    tags = slots_to_tags(slots, break_words("alpha beta gamma delta"))
    assert tags == ("B-a", "B-b", "B-c", "O")


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "a", "bc"]), st.sampled_from(["O", "B-a", "I-a", "I-b"]))
    )
)
def test_tags_and_slots_encode_each_other_even_with_empty_tokens(pairs):
    row = Utterance.from_tokens([token for token, _ in pairs], [tag for _, tag in pairs])
    assert slots_to_tags(row.slots, row.offsets) == strict_bio(row.tags)


@pytest.mark.parametrize("slots", [[("a", 0, 9)], [("a", 2, 2)], [("a", 0, 3), ("b", 2, 5)]])
def test_impossible_slots_are_refused(slots):
    with pytest.raises(RowError):
        checked_slots("ab cd", [Slot(*slot) for slot in slots])


def test_a_missing_path_named_like_a_split_is_not_the_current_folder():
    assert [str(each.path) for each in data_paths(["train", "a#train"])] == ["train", "a"]
