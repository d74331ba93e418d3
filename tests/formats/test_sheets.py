import csv

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import read
from xslot.formats.sheets import WRITTEN_SUFFIXES, write_utterances
from xslot.text.spans import Slot
from xslot.text.utterance import Utterance

WORDS = st.sampled_from(
    ["=1+1", "'-2", "@a", "[b]", "(c)", "](d)", '"e"', "f,g;h", "語", "text", "+"]
)
LABELS = st.sampled_from([("city", None), ("a: b", None), ("city", "from")])


@pytest.mark.parametrize("suffix", WRITTEN_SUFFIXES)
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(words=st.lists(WORDS, min_size=1, max_size=4), label=LABELS)
def test_what_is_written_reads_back_the_same(suffix, tmp_path, words, label):
    row = Utterance.from_text(" ".join(words), "de", "=intent")
    row = row.with_slots((Slot(label[0], len(row.text) - len(words[-1]), len(row.text), label[1]),))
    write_utterances(tmp_path / f"a{suffix}", [(row, {"confidence": "0.5"})])
    assert read(tmp_path / f"a{suffix}") == [row]


def test_no_cell_is_a_formula(tmp_path):
    rows = [(Utterance.from_text(text, None, text), {}) for text in ("=A1", "+1", "-1", "@x")]
    for suffix in (".csv", ".xlsx"):
        write_utterances(tmp_path / f"a{suffix}", rows)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert {cell[0] for row in list(csv.reader(file))[1:] for cell in row} == {"'"}
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {cell.data_type for row in sheet.rows for cell in row} == {"s"}
