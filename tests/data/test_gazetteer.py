from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import SAMPLES
from xslot.text.utterance import Utterance
from xslot_plugin.data.gazetteer import Gazetteer

PHRASES = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(tuple)


def gazetteer(folder, **lists):
    for kind, names in lists.items():
        (folder / kind).write_text("\n".join(names))
    return Gazetteer({kind: str(folder / kind) for kind in lists})


def test_the_longest_match_wins(tmp_path):
    names = gazetteer(tmp_path, airline=["York Air Lines"], city=["New York", "St. Louis"])
    assert names.features(["new", "york", "air", "lines"]) == [0, 1, 2, 2]
    assert names.features(["to", "NEW", "York"]) == [0, 3, 4]
    assert names.features(["st.", "louis", "st", ".", "louis"]) == [3, 4, 3, 4, 4]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(PHRASES, min_size=1), st.lists(st.sampled_from("abc"), max_size=8))
def test_against_brute_force(tmp_path, names, words):
    expected = [0] * len(words)
    for size in (3, 2, 1):
        for start in range(len(words) - size + 1):
            place = slice(start, start + size)
            if tuple(words[place]) in names and not any(expected[place]):
                expected[place] = [1, 2, 2][:size]
    assert gazetteer(tmp_path, a=map(" ".join, names)).features(words) == expected


def test_names_from_lookup_tables_and_slots():
    names = Gazetteer(data=str(SAMPLES / "rasa.yml"), slots={"food": ["dish"]})
    assert names.types == ["city", "food", "zip"]
    assert names.features(["brezn", "in", "bad", "tölz", "köln"]) == [3, 0, 1, 2, 0]


def test_regexes_match_the_text_as_it_was_spaced_and_have_a_time_limit(tmp_path):
    patterns = {"mail": r"\S+@\S+", "order": r"[A-Z]{2}-\d+", "slow": r"(a|aa)+$"}
    items = "".join(f"- regex: {k}\n  examples: |\n    - {v}\n" for k, v in patterns.items())
    (tmp_path / "a.yml").write_text(f"nlu:\n{items}")
    gazetteer = Gazetteer(data=str(tmp_path / "a.yml"))
    row = Utterance.from_text(f"xy-12 or xy - 12 to b+c@d {'a' * 200}b")
    assert gazetteer.features(row.tokens, row.joined) == [3, 4, 4, *[0] * 5, 1, 2, 2, 2, 2, 0]
