from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import SAMPLES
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
    assert names.types == ["city", "food"]
    assert names.features(["brezn", "in", "bad", "tölz", "köln"]) == [3, 0, 1, 2, 0]
