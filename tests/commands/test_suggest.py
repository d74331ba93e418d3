import csv
from dataclasses import replace
from types import SimpleNamespace

from tests.forked import run_forked
from tests.helpers import FIXTURES, allennlp, allennlp_here, read, written
from xslot.formats import json_lines
from xslot.inference.prediction import Guess, Prediction
from xslot.text.utterance import Utterance
from xslot_plugin.suggestions.choosing import choose
from xslot_plugin.suggestions.folds import cross_predicted


def listed(folder):
    with (folder / "suggested.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_uncertain_and_varied_rows_come_first():
    sure = {
        "play some jazz": 0.3,
        "play some jazz now": 0.3,
        "book a table": 0.5,
        "stop it all": 0.999,
    }
    found = [Prediction(Utterance.from_text(t), None, [Guess(t[:4], c)]) for t, c in sure.items()]
    assert [each.intent.value for each in choose(found, 2)] == ["play", "book"]
    assert len(choose(found, 9)) == 4


def test_rows_to_label_are_new_distinct_in_scope_and_readable(demo_archive, tmp_path):
    trained = {row.text for row in read(FIXTURES / "train-es.conllu")}
    pool = [row.text for row in read(FIXTURES / "test-es.conllu")]
    written(tmp_path, "es.txt", "\n".join([*pool, *pool, *trained, "asdfghjkl"]))
    allennlp("xslot", "suggest", demo_archive, "es=es.txt", "--count", 8, cwd=tmp_path)
    rows = read(tmp_path / "suggested.csv")
    assert len({row.text for row in rows} & set(pool) - trained) == 8
    assert all(row.intent and row.language == "es" for row in rows) and any(
        row.slots for row in rows
    )
    again = allennlp_here("xslot", "suggest", demo_archive, "es=es.txt", cwd=tmp_path, fails=True)
    assert "exists" in again.stderr


def spoilt(rows, folder):
    """Gives one row a wrong intent and takes the slots off another, and gives their places."""
    wrong, bare = [n for n, row in enumerate(rows) if row.slots][3:5]
    rows[wrong] = replace(
        rows[wrong], intent=next(e.intent for e in rows if e.intent != rows[wrong].intent)
    )
    rows[bare] = rows[bare].with_slots(())
    json_lines.write(folder / "rows.jsonl", rows)
    return {
        f"rows.jsonl:{wrong + 1}": "the intent may be wrong",
        f"rows.jsonl:{bare + 1}": "a slot may be missing",
    }


def test_rows_that_the_model_never_saw_are_judged_by_it(demo_archive, tmp_path):
    trained = {row.text for row in read(FIXTURES / "train-en.conllu")}
    expected = spoilt(
        [e for e in read(FIXTURES / "dev-en.conllu") if e.text not in trained], tmp_path
    )
    allennlp_here("xslot", "suggest", demo_archive, "rows.jsonl", "-n", 2, cwd=tmp_path)
    assert {row["place"]: row["problem"] for row in listed(tmp_path)} == expected


def test_training_rows_are_judged_by_models_without_them(
    demo_archive, tiny_encoder, tmp_path, monkeypatch
):
    monkeypatch.setattr("xslot_plugin.suggestions.folds._SHARE_OF_EPOCHS", 0.15)
    forking = SimpleNamespace(run=lambda command, cwd, **_: run_forked(command, cwd))
    monkeypatch.setattr("xslot_plugin.suggestions.folds.subprocess", forking)
    expected = spoilt(read(FIXTURES / "train-en.conllu"), tmp_path)
    options = "-n", 5, "--encoder", tiny_encoder
    done = allennlp_here("xslot", "suggest", demo_archive, "rows.jsonl", *options, cwd=tmp_path)
    assert "Training model 3 of 3" in done.stdout
    assert {row["place"]: row["problem"] for row in listed(tmp_path)}.items() >= expected.items()


def test_a_fine_tuned_model_judges_its_fold(tiny_encoder, monkeypatch):
    monkeypatch.setattr("xslot_plugin.suggestions.folds._SHARE_OF_EPOCHS", 0)
    rows = read(FIXTURES / "train-en.conllu")
    first = next(cross_predicted(rows, "accurate", str(tiny_encoder), n_best=1))
    assert first.utterance in rows and first.intent.value in {row.intent for row in rows}
