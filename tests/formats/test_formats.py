import csv
import gzip
import io
import json
import shutil
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import DATA, SAMPLES, allennlp_here, needs_data, read, written
from xslot.errors import UserError
from xslot.formats import json_lines
from xslot.formats.reading import read_file
from xslot.text.tokens import normalize_word
from xslot.text.utterance import Utterance

# Format, then each row's intent and slots.
EXPECTED = {
    "sheet.csv": (
        "table",
        [
            "set_alarm time=um fünf",
            "weather city=Köln time=übermorgen",
            "order_food dish=Käsespätzle",
            "greet",
        ],
    ),
    "rasa.yml": (
        "Rasa YAML",
        ["order_food dish=Käsespätzle city=Köln", "order_food dish=Brezn", "smalltalk/greet", "no"],
    ),
    "spans.jsonl": ("JSON lines", ["set_alarm time=um fünf", "weather city=Köln", "greet"]),
    "massive.jsonl": ("JSON lines", ["weather city=köln", "greet"]),
    "xsid.conll": ("CoNLL", ["weather city=Köln", "book table=# fünf"]),
    "columns.conll": ("CoNLL", ["None city=Bad Tölz", "None"]),
    "multiatis.tsv": ("table", ["flight city=bad tölz", "greet"]),
    "lines.iob": ("ATIS lines", ["flight city=köln", "greet"]),
    "schuster.tsv": ("Schuster TSV", ["weather city=Köln", "set_alarm time=um fünf", "greet"]),
    "mtop.txt": ("MTOP", ["IN:WEATHER SL:CITY=Köln", "IN:GREET"]),
    **{
        name: (kind, ["go city=Kölle", "greet"])
        for name, kind in {
            "rasa.json": "Rasa JSON",
            "rasa.md": "Rasa Markdown",
            "luis.json": "LUIS JSON",
            "luis.lu": "LUIS .lu",
            "clu.json": "Azure CLU",
            "label-studio.json": "JSON",
            "tools.jsonl": "JSON lines",
            "tokens.csv": "table",
        }.items()
    },
}
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "blank rows": lambda text: f"\n\n{text}\n \n".encode(),
}
reuses_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def summary(utterance):
    slots = [f"{label}={utterance.text[start:end]}" for label, start, end, _ in utterance.slots]
    return " ".join([str(utterance.intent), *slots])


@pytest.mark.parametrize("name", EXPECTED)
def test_each_format(name):
    file = read_file(SAMPLES / name)
    assert (file.format, list(map(summary, file.utterances))) == EXPECTED[name]
    assert not file.bad_rows


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", EXPECTED)
def test_files_as_people_save_them(name, form, tmp_path):
    saved = SAVED_AS[form]((SAMPLES / name).read_text(encoding="utf-8"))
    assert read(written(tmp_path, name, saved)) == read(SAMPLES / name)


@pytest.mark.parametrize("name", ["sheet.csv", "rasa.yml", "xsid.conll", "massive.jsonl"])
def test_decomposed_accents_and_compression(name, tmp_path):
    text = unicodedata.normalize("NFD", (SAMPLES / name).read_text(encoding="utf-8"))
    path = written(tmp_path, f"{name}.gz", gzip.compress(text.encode()))
    assert read(path) == read(SAMPLES / name)


@pytest.mark.parametrize("delimiter", ";\t,")
def test_a_sheet_with_a_title_and_another_header(delimiter, tmp_path):
    _, *rows = csv.reader((SAMPLES / "sheet.csv").read_text(encoding="utf-8").splitlines())
    rows = [["Text", ""], [], [" INTENT", "Utterance ", "Who"], *([b, a, "x"] for a, b in rows)]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows([*rows, ["", "", ""]])
    file = read_file(written(tmp_path, "a.csv", out.getvalue()))
    assert file.utterances == read(SAMPLES / "sheet.csv")
    assert set(file.notes) == {"ignored a title", "ignored the column 'Who'"}


def test_a_token_named_text_is_no_header(tmp_path):
    path = written(tmp_path, "a.txt", "text\tO\nmum\tB-who\n")
    assert [each.tokens for each in read(path)] == [("text", "mum")]


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.tsv", "text\ttags\na b\tO O\na b\tO\n", 3, "2 tokens but 1 tags"),
        ("a.csv", "text,intent\nhi, you,greet\n", 2, "expected 2 columns, found 3"),
        ("a.csv", 'text,intent\n"hi,greet\nyo,greet\n', 2, "quotes"),
        ("a.csv", "text,intent\nin [Rom](city,go\n", 2, "brackets"),
        ("a.csv", "text,intent\nin [Rom] (city),go\n[Ulm](city),go\n", 2, "brackets"),
        ("a.csv", "text,intent\nin [Rom](),go\n", 2, "no label"),
        ("a.csv", f"text,intent\n{'a ' * 5001},go\n", 2, "limit is 10,000"),
        ("a.conll", "a O\nb O\n\nc O\nd X-y\n", 5, "not a tag"),
        ("a.conll", "a O\nb O\n\nc O\nd\n", 5, "expected 2 columns"),
        ("a.iob", "BOS a EOS\tO O x\nBOS a b EOS\tO O x\n", 2, "4 tokens but 3 tags"),
        ("a.jsonl", '{"text": "a", "intent": "b"}\n{"text": 3}\n', 2, "must be a string"),
        ("a.jsonl", '{"text": "a b", "tags": ["O", "O"], "slots": [[0, 1, "x"]]}', 1, "disagree"),
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n    c\n", 5, "must start with"),
        ("a.yml", "nlu:\n- intent: a\n\texamples: b\n", 3, "not valid YAML"),
        ("a.yml", "nlu:\n- intent: a\n  example: b\n", 2, '"examples"'),
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - b\n  intent: c\n", 2, "twice"),
    ],
)
def test_a_bad_row_has_its_line_and_cause(name, text, line, cause, tmp_path):
    ((found_line, found_cause, _),) = read_file(written(tmp_path, name, text)).bad_rows
    assert found_line == line and cause in found_cause


def test_atis_folder(tmp_path):
    written(tmp_path, "seq.in", "to  new\xa0york \nhello\n")
    written(tmp_path, "seq.out", "O B-city\nO\n\n")
    written(tmp_path, "label", "flight#fare\ngreet")
    assert list(map(summary, read(tmp_path))) == ["flight#fare city=new\xa0york", "greet"]
    written(tmp_path, "label", "flight\n")
    with pytest.raises(UserError, match="label:2: it has 1 lines"):
        read(tmp_path)


def test_rasa_keeps_synonyms_lookups_and_regexes():
    file = read_file(SAMPLES / "rasa.yml")
    assert file.synonyms == {("dish", "Brezn"): "Brezel", (None, "Minga"): "München"}
    assert (file.lookups, file.patterns) == ({"city": ["Bad Tölz"]}, {"zip": [r"\d{5}"]})


def test_rasa_project(tmp_path):
    written(tmp_path, "config.yml", "recipe: default.v1\nlanguage: de\n")
    written(tmp_path, "actions/actions.py", "pass")
    written(tmp_path, "data/stories.yml", "stories:\n- story: a\n")
    written(tmp_path, "data/nlu/chat.yml", "nlu:\n- intent: bye\n  examples: |\n    - ciao\n")
    shutil.copy(SAMPLES / "rasa.yml", tmp_path / "data/nlu")
    utterances = read(tmp_path)
    assert len(utterances) == 5 and {each.language for each in utterances} == {"de"}
    assert utterances[0].tags == ("O",)


MARKED, UNMARKED = "in [Rome](city),go", "in Rom,go"


@pytest.mark.parametrize(
    ("files", "path", "known"),
    [
        ({"a.csv": [UNMARKED]}, "a.csv", [False]),
        ({"a.csv": [MARKED, UNMARKED]}, "a.csv", [True, True]),
        ({"a.csv": [MARKED], "b.csv": [UNMARKED]}, "", [True, False]),
        ({"a.csv": [f"{MARKED},en", f"{UNMARKED},de", "hi,hi,en"]}, "a.csv", [True, False, True]),
        ({"a.csv": [f"{MARKED},en", f"{UNMARKED},"]}, "a.csv", [True, False]),
    ],
)
def test_slots_are_unknown_where_a_file_marks_none_in_a_language(files, path, known, tmp_path):
    for name, rows in files.items():
        header = ["text", "intent", "language"][: rows[0].count(",") + 1]
        written(tmp_path, name, "\n".join([",".join(header), *rows]))
    for prefix in ("", "fr="):
        assert [each.tags is not None for each in read(f"{prefix}{tmp_path / path}")] == known


def test_a_rasa_project_marks_slots_for_each_language(tmp_path):
    written(tmp_path, "domain.yml", "")
    examples = {"de-DE": "in Rom", "en-US.a": "in [Rome](city)", "en-US.b": "hello"}
    for name, text in examples.items():
        written(tmp_path, f"data/{name}.yml", f"nlu:\n- intent: a\n  examples: |\n    - {text}\n")
    for path in (tmp_path, tmp_path / "data"):
        assert [each.tags for each in read(path)] == [None, ("O", "B-city"), ("O",)]


def test_only_documents_are_left_out_of_a_folder_and_they_are_named(tmp_path):
    data = ["LICENSE.csv", "license/a.csv", "license_renewal.txt", "readme.csv"]
    documents = [".notes", "LICENSE", "LICENSE-MIT", "README.de.md", "readme.txt"]
    for name in data + documents:
        written(tmp_path, name, f"text,intent\nhi,{name}\n")
    assert [each.intent for each in read(tmp_path)] == data
    report = allennlp_here("xslot", "check", tmp_path).stdout
    assert all(f"left out {tmp_path / name}," in report for name in documents)


def test_splits_are_never_read_as_one(tmp_path):
    rows = [{"text": split, "intent": "a", "partition": split} for split in ("train", "test")]
    path = written(tmp_path, "all.jsonl", "\n".join(map(json.dumps, rows)))
    assert [each.text for each in read(f"{path}#test")] == ["test"]
    with pytest.raises(UserError, match="#train"):
        read(path)
    for split in ("utterances", "test"):
        written(tmp_path, f"folder/{split}.conll", "a O\n")
    with pytest.raises(UserError, match="test, train"):
        read(tmp_path / "folder")


@reuses_tmp_path
@given(
    st.lists(
        st.tuples(st.text("aÑß#,;\"'中😀", min_size=1, max_size=4), st.sampled_from(["O", "B-x"])),
        min_size=1,
        max_size=6,
    )
)
def test_what_is_written_is_read_back(tmp_path, pairs):
    tokens, tags = zip(*pairs, strict=True)
    expected = [Utterance.from_tokens(tokens, tags, intent="i")]
    json_lines.write(tmp_path / "a.jsonl", expected)
    conll = "".join(f"{n}\t{token}\ti\t{tag}\n" for n, (token, tag) in enumerate(pairs, 1))
    table = io.StringIO()
    csv.writer(table).writerows(
        [("text", "tags", "intent"), (" ".join(tokens), " ".join(tags), "i")]
    )
    assert read(tmp_path / "a.jsonl") == expected
    assert read(written(tmp_path, "a.conll", conll)) == expected
    assert read(written(tmp_path, "a.csv", table.getvalue())) == expected


@needs_data
@pytest.mark.parametrize(
    "name", ["en/eval-en", "en/test-en", "es/train-es", "es/eval-es", "es/test-es"]
)
def test_schuster_tsv_and_conllu_have_identical_tags(name):
    tsv, conllu = (read(DATA / "schuster" / f"{name}.{kind}") for kind in ("tsv", "conllu"))
    assert [each.tags for each in tsv] == [each.tags for each in conllu]


@needs_data
@pytest.mark.parametrize("language", ["en", "es", "th"])
def test_raw_text_gives_schusters_tokens(language):
    for each in read(DATA / f"schuster/{language}/test-{language}.conllu"):
        assert tuple(map(normalize_word, Utterance.from_text(each.text).tokens)) == each.tokens


@needs_data
def test_both_layouts_of_atis_agree():
    assert read(DATA / "atis/test") == read(DATA / "atis_jointslu/atis.test.w-intent.iob")
