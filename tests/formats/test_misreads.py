"""Files that look like one thing and are another."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.helpers import allennlp_here, read, written
from xslot.formats.reading import read_file, read_files

RASA = "nlu:\n- intent: go\n  examples: |\n    - {}\n"


def shown(row):
    """Gives the row as `text|intent|label=value`."""
    slots = [f"{label}={row.text[start:end]}" for label, start, end, _ in row.slots or ()]
    return "|".join([row.text, row.intent or "", *slots])


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("a.tsv", "1\tFC\tB-org\tO\n2\tUlm\tI-org\tB-loc\n", ["FC Ulm||org=FC Ulm"]),
        ("a.txt", "to IN B-PP O\nUlm NN B-NP B-loc\n", ["to Ulm||loc=Ulm"]),
        ("a.txt", "1 CD B-n\n\nat IN O\n2 CD B-n\n", ["1||n=1", "at 2||n=2"]),
        ("a.txt", "1 at IN O\n2 two CD B-n\n", ["at two||n=two"]),
        ("a.txt", "#a:b\tB-tag\nnow\tO\n#\tO\n", ["#a:b now #||tag=#a:b"]),
        ("a.txt", "-DOCSTART- O\nto O\nUlm B-loc\n", ["to Ulm||loc=Ulm"]),
        ("a.txt", "to O IN\nUlm B-loc NN\n", ["to Ulm||loc=Ulm"]),
        ("a.txt", "to O\nUlm B-loc\ngo\n\nhi O\ngreet\n", ["to Ulm|go|loc=Ulm", "hi|greet"]),
        ("a.txt", "to _\nUlm B-loc\n", ["to Ulm||loc=Ulm"]),
        ("a.txt", "a B-x\nb M-x\nc E-x\nd S-x\n", ["a b c d||x=a b c|x=d"]),
        ("a.csv", "text,label\nto,O\nUlm,B-loc\n,\nhi,O\n", ["to Ulm||loc=Ulm", "hi|"]),
        ("a.csv", "sentence,word,tag\n1,to,O\n1,Ulm,B-loc\n2,hi,O\n", ["to Ulm||loc=Ulm", "hi|"]),
        (
            "a.csv",
            "text,label\nmail me,e-mail\nsend it,e-mail\n",
            ["mail me|e-mail", "send it|e-mail"],
        ),
        ("a.tsv", 'text\tintent\n"a\tx\nb"\ty\n', ['"a|x', 'b"|y']),
        ("a.tsv", 'text\tintent\n"a\nb"\ty\n', ["a\nb|y"]),
        ("a.csv", "Phrase,Category\nhi,greet\ntext,send\n", ["hi|greet", "text|send"]),
        ("a.csv", "Utterance Text,intent,category\nhi,greet,chat\n", ["hi|greet"]),
        ("a.csv", 'text,label\nto Ulm,"[[3, 6, ""loc""]]"\nhi,\n', ["to Ulm||loc=Ulm", "hi|"]),
        ("a.csv", "text,intent\n[a](https://b.c) [d] (e),x\n", ["[a](https://b.c) [d] (e)|x"]),
        ("a.csv", "text,intent\n［東京］（city）へ,go\n", ["東京へ|go|city=東京"]),
        ("a.jsonl", '{"text": "to [Ulm](loc)", "label": "go"}', ["to Ulm|go|loc=Ulm"]),
        ("a.jsonl", '{"text": "[a](b)", "slots": null, "intent": "x"}', ["[a](b)|x"]),
        ("a.jsonl", '{"tokens": ["to", "Ulm"], "ner_tags": ["O", "B-loc"]}', ["to Ulm||loc=Ulm"]),
        (
            "a.jsonl",
            '{"text": "to Ulm", "label": [[0, 6, "x"], [3, 6, "loc"]]}',
            ["to Ulm||loc=Ulm"],
        ),
        (
            "a.json",
            '{\n"text": "a",\n"intent": "b"\n}\n{\n"text": "c", "label": 1}',
            ["a|b", "c|1"],
        ),
        ("a.json", '{"data": [{"text": "a", "intent": "b"}]}', ["a|b"]),
        ("a.yml", RASA.format(r"caf\u00e9 \ud83d\ude00 a\nb"), ["café 😀 a\\nb|go"]),
        ("a.yml", RASA.format(r"é \u00e9 [a](b"), [r"é \u00e9 [a](b|go"]),
    ],
)
def test_the_right_reading(name, text, rows, tmp_path):
    assert list(map(shown, read(written(tmp_path, name, text)))) == rows


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "text,label\nto,O\nUlm,B-loc\n", "one token a row"),
        ("a.csv", "hi,greet\nexample,help\nbye,leave\n", "no header"),
        ("a.csv", 'text,intent\n"a,x\nb,y\nc",z\n', "quotes do not pair up"),
        ("a.csv", "text,purpose\nhi,greet\n", "'purpose' seems to hold labels"),
        ("a.jsonl", '{"text": "a", "intent": "b", "ner": [[0, 1, "c"]]}', "'ner' seems to hold"),
        ("a.jsonl", '{"tokens": ["a"], "ner_tags": [0]}', "Write their names"),
        ("a.jsonl", '{"text": "a", "cats": ["b", "c"]}', "takes one intent"),
        ("a.jsonl", '{"text": "to Ulm now", "entities": [{"start": 1, "end": 4, "entity": "x", '
         '"value": "Ulm"}]}', "holds 'o U'"),
        ("a.json", '[\n{"text": "a", "intent": "b"},\n{"text": 3}\n]', "a.json:3: "),
        ("a.json", '[\n{"text": "a"},\n{"text"\n]', "a.json:4: not valid JSON"),
        ("a.json", '{"interactionModel": {}}', "Alexa"),
        ("a.json", '{"intents": {}, "entities": {}, "language": "en"}', "Snips"),
        ("a.yml", "---\ntype: intent\nname: a\n", "Snips"),
    ],
)  # fmt: skip
def test_one_message_names_the_cause(name, text, message, tmp_path):
    said = allennlp_here("xslot", "check", written(tmp_path, name, text), fails=True).stderr
    assert message in said and len(said.splitlines()) == 2


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("ab😀", max_size=4), st.booleans(), st.booleans())
def test_offsets_of_any_counting_give_the_slots_and_no_false_synonym(
    tmp_path, before, utf16, inclusive
):
    def row(word, value):
        start = len(f"😀{before} ".encode("utf-16-le")) // 2 if utf16 else len(before) + 2
        entity = {"start": start, "end": start + len(word) - inclusive, "entity": "city"}
        return {"text": f"😀{before} {word} now", "entities": [entity | {"value": value}]}

    rows = [row("Minga", "München"), row("Ulm", "Ulm")]
    file = read_file(written(tmp_path, "a.json", json.dumps(rows)))
    assert [shown(each).rpartition("=")[2] for each in file.utterances] == ["Minga", "Ulm"]
    assert file.synonyms == {("city", "Minga"): "München"}


def test_underscores_alone_are_no_labels_and_val_is_dev(tmp_path):
    assert read(written(tmp_path, "a.conll", "to\t_\nUlm\t_\n"))[0].slots is None
    path = written(tmp_path, "a.csv", "text,intent,split\na,x,train\nb,x,val\n")
    assert [row.text for row in read(f"{path}#dev")] == ["b"]


def test_check_names_conflicts_and_keeps_to_a_screen(tmp_path):
    rows = "to [Ulm](loc),go\nTo Ulm!,leave\n" + "[a](b,c\n" * 100
    done = allennlp_here(
        "xslot", "check", written(tmp_path, "a.csv", f"text,intent\n{rows}"), fails=True
    )
    path = tmp_path / "a.csv"
    assert f"'to Ulm' is go at {path}:2 and leave at {path}:3" in done.stdout
    assert f"has slots at {path}:2 and none at {path}:3" in done.stdout
    assert "The row: '[a](b,c'" in done.stderr and "80 more" in done.stderr
    long = written(tmp_path, "a.conll", "a O\n" * 60)
    assert "Put a blank line" in allennlp_here("xslot", "check", long).stdout


def test_a_token_table_with_no_words_has_no_utterance(tmp_path):
    (file,) = read_files(written(tmp_path, "a.csv", "sentence,word,tag\n1,,O\n1,,B-city\n2,hi,O\n"))
    assert [row.text for row in file.utterances] == ["hi"] and len(file.bad_rows) == 1
