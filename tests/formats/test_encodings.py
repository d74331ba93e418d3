import json
import re

import pytest

from tests.helpers import allennlp, allennlp_here, json_lines, read, written
from xslot.errors import UserError
from xslot.formats.dictionary import read_dictionary
from xslot.formats.reading import read_file, read_files

TEXTS = {
    "cp1252": ["Réveille-moi à sept heures, s’il te plaît", "Où est la gare la plus proche"],
    "mac_roman": ["Schöne Grüße an die Brüder", "Wie spät öffnet die Bäckerei"],
    "cp1251": ["Разбуди меня завтра утром", "Какая погода будет вечером"],
    "cp1254": ["Işıkları söndürür müsün lütfen", "Dışarıda hava çok soğuk değil mi"],
    "shift_jis": ["明日の朝七時に起こしてください", "今夜の天気を教えてください"],
    "iso2022_jp": ["明日の朝七時に起こしてください", "今夜の天気を教えてください"],
}
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def sheet(texts, encoding):
    return (
        "".join(f"{text};a\n" for text in ["text", *texts])
        .replace(";a", ";intent", 1)
        .encode(encoding)
    )


@pytest.mark.parametrize("encoding", TEXTS)
def test_a_legacy_file_is_refused_with_a_path_that_reads_it(encoding, tmp_path):
    path = written(tmp_path, "a.csv", sheet(TEXTS[encoding], encoding))
    with pytest.raises(UserError, match=r"a\.csv:2: .* --encoding ") as error:
        read(path)
    suggested = re.search(r"the path as (\S+),", str(error.value))[1]
    assert [each.text for each in read(suggested)] == TEXTS[encoding]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.csv", "text,intent\nmañana,a\ncaf?,a\n", 3),
        ("a.csv", "text,intent\nmañana,a\ncafe,?\n", 3),
        ("a.jsonl", '{"text": "mañana"}\n{"text": "caf?"}\n', 2),
        ("a.conll", "mañana O\n\nun O\ncaf? O\n", 4),
    ],
)
def test_one_bad_byte_spoils_one_row(name, content, line, tmp_path):
    file = read_file(written(tmp_path, name, content.encode().replace(b"?", b"\xe9")))
    assert [each.text for each in file.utterances] == ["mañana"]
    assert [(number, "UTF-8" in cause) for number, cause, _ in file.bad_rows] == [(line, True)]


def test_an_encoding_for_all_files_leaves_unicode_ones_and_those_with_their_own(tmp_path):
    saved = {"cp1251": "cp1251", "cp1252": "utf-8", "mac_roman": "utf-16", "cp1254": "cp1254"}
    paths = [str(written(tmp_path, f"{n}.csv", sheet(TEXTS[n], saved[n]))) for n in saved]
    paths[-1] = f"tr={paths[-1]}#train@cp1254"
    files = read_files(paths, encoding="cp1251")
    assert [[row.text for row in file.utterances] for file in files] == [TEXTS[n] for n in saved]


def test_files_with_no_rows_to_skip_are_refused_by_line(tmp_path):
    path = written(tmp_path, "pairs.txt", "door tor\nlate spät\n".encode("cp1252"))
    with pytest.raises(UserError, match=r"pairs\.txt:2: the line is not valid UTF-8"):
        read_dictionary(path)
    assert read_dictionary(path, "cp1252")["late"] == {"spät": 1}
    rasa = "nlu:\n- synonym: late\n  examples: |\n    - spät\n".encode("cp1252")
    assert (
        "a.yml:4: "
        in allennlp_here("xslot", "check", written(tmp_path, "a.yml", rasa), fails=True).stderr
    )


def test_json_is_utf8_in_any_locale_and_a_bad_byte_costs_one_line(demo_archive, tmp_path):
    request = json.dumps({"text": "mañana 中"}, ensure_ascii=False).encode()
    path = written(tmp_path, "in.jsonl", request + b'\n{"text": "caf\xe9"}\n')
    good, bad = json_lines(allennlp("predict", demo_archive, path, env=ASCII_LOCALE).stdout)
    assert good["text"] == "mañana 中" and "not valid UTF-8" in bad["error"]
    path = written(tmp_path, "a.csv", "text,intent\nhi,grüßen\n")
    assert "gr\\xfc\\xdfen" in allennlp("xslot", "check", path, env=ASCII_LOCALE).stdout
