"""Input far past real use is refused before much of it is held."""

import gzip
import tracemalloc

import pytest

from tests.helpers import allennlp_here, read, written
from xslot.errors import RowError, UserError
from xslot.formats.reading import read_file
from xslot.formats.records import parse_json
from xslot.formats.vectors import read_vectors

MEGABYTE = 1 << 20


@pytest.mark.parametrize(
    ("filler", "message"),
    [(b"a", "the line has over"), (b"a" * 1023 + b"\n", "unpacks to over")],
)
def test_a_gigabyte_in_a_small_file(filler, message, tmp_path):
    member = gzip.compress(filler * (16 * MEGABYTE // len(filler)))
    path = written(tmp_path, "a.csv.gz", gzip.compress(b"text,intent\n") + member * 64)
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=message):
            read_file(path)
        assert tracemalloc.get_traced_memory()[1] < 100 * MEGABYTE  # gzip reads 128 kB ahead.
    finally:
        tracemalloc.stop()


def test_a_long_line_is_named(tmp_path):
    path = written(tmp_path, "a.txt", "a 1\n" + "b" * 3 * MEGABYTE)
    for reader in (read_file, lambda path: read_vectors(path, tmp_path)):
        with pytest.raises(UserError, match=r"a\.txt:2: the line has over"):
            reader(path)


def test_aliases_may_repeat_rows_but_not_multiply_them(tmp_path):
    def repeated(times):
        examples = ", ".join(["&text go home", *["*text"] * times])
        items = [f"&item {{intent: a, examples: [{examples}]}}", *["*item"] * times]
        return written(tmp_path, "a.yml", "nlu:\n" + "".join(f"- {item}\n" for item in items))

    assert len(read(repeated(2))) == 9
    with pytest.raises(UserError, match="its aliases make it"):
        read(repeated(500))
    (problem,) = read_file(written(tmp_path, "a.yml", "nlu: &all [*all]")).bad_rows
    assert "holds itself" in problem[1]


def test_deep_nesting(tmp_path):
    nested = "[" * 2000 + "]" * 2000
    path = written(tmp_path, "a.tsv", f'text\tintent\n[a]{{"entity": "b", "value": {nested}}}\tc')
    ((line, cause, _),) = read_file(path).bad_rows
    assert line == 2 and "nested over 100 deep" in cause
    with pytest.raises(RowError, match="nested"):
        parse_json(nested[1800:-1800])
    assert parse_json(f'["{nested}"]') == [nested]


def test_more_languages_than_the_adversarial_model_holds(tmp_path):
    rows = "".join(f"[a](b),c,de-{number:03}\n" for number in range(65))
    path = written(tmp_path, "a.csv", f"text,intent,language\n{rows}")
    options = "--recipe", "adversarial", "--train", path
    assert "up to 64" in allennlp_here("xslot", "init", tmp_path / "m", *options, fails=True).stderr
