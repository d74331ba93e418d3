import json

import pytest
from playwright.sync_api import sync_playwright

from tests.helpers import BROWSER, FIXTURES, ROOT, allennlp, allennlp_here, read

MARKUP = "😀 </script><img src=x onerror=alert(1)> $data <!-- Lima"


@pytest.fixture(scope="module")
def folder(demo_archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    slots = [{"label": "<b>city", "start": len(MARKUP) - 4, "end": len(MARKUP)}]
    rows = [each.to_json() for each in read(FIXTURES / "test-es.conllu")]
    rows.append({"text": MARKUP, "language": "en", "intent": "<i>", "slots": slots})
    (folder / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    others = [
        "--train",
        FIXTURES / "train-es.conllu",
        "--against",
        ROOT / "tests/archives/format-1/model.tar.gz",
    ]
    allennlp("xslot", "report", demo_archive, "test.jsonl", *others, cwd=folder)
    return folder


def test_its_scores_are_those_of_evaluate(folder, demo_archive):
    allennlp("evaluate", demo_archive, "test.jsonl", "--output-file", "scores", cwd=folder)
    scores, report = (json.loads((folder / name).read_text()) for name in ("scores", "report.json"))
    assert [row["language"] for row in report["scores"]] == ["all", "en", "es"]
    for row, ending in zip(report["scores"], ("", "_en", "_es"), strict=True):
        for metric in ("slot_f1", "intent_accuracy", "exact_match"):
            assert row[metric] == pytest.approx(scores[metric + ending])
    changes = report["comparison"]
    compared = report["scores"][0]["rows"] - changes["training_rows"]
    gain = (len(changes["fixed"]) - len(changes["broken"])) / compared
    assert changes["differences"][-1]["gain"] == pytest.approx(gain)
    assert (
        "exists"
        in allennlp_here(
            "xslot", "report", demo_archive, "test.jsonl", cwd=folder, fails=True
        ).stderr
    )


def test_training_rows_are_told_and_left_out_of_a_comparison(demo_archive, tmp_path):
    rows = [
        {"text": each.text.upper(), "intent": each.intent}
        for each in read(FIXTURES / "train-en.conllu")[:5]
    ]
    rows.append({"text": "never seen before", "intent": "weather"})
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    old = ROOT / "tests/archives/format-1/model.tar.gz"
    done = allennlp_here(
        "xslot", "report", demo_archive, "rows.jsonl", "--against", old, cwd=tmp_path
    )
    assert "5 of the 6 rows are in the training data" in done.stdout
    assert f"{old} has no record" in done.stdout
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["training_rows"] == report["comparison"]["training_rows"] == 5
    assert report["unseen_scores"][0]["rows"] == 1
    assert all(row["text"] == "never seen before" for row in report["comparison"]["fixed"])
    options = FIXTURES / "train-en.conllu", "--against", demo_archive, "--force"
    allennlp_here("xslot", "report", demo_archive, *options, cwd=tmp_path)
    assert json.loads((tmp_path / "report.json").read_text())["comparison"]["differences"] == []


@pytest.mark.skipif(BROWSER is None, reason="no Chromium is installed")
def test_in_a_browser_text_stays_text_and_errors_can_be_filtered(folder):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        events = []
        for event in ("pageerror", "dialog", "console", "request"):
            page.on(event, lambda _, event=event: events.append(event))
        page.goto((folder / "report.html").as_uri())
        errors = page.locator("#errors")
        errors.get_by_label("label").select_option("<b>city")
        (row,) = errors.locator("article").all()
        assert row.locator(".text").all_text_contents() == [MARKUP] * 2
        assert row.locator("mark").first.text_content() == "Lima"
        errors.get_by_label("text").fill("absent")
        assert errors.locator("article").count() == page.locator("img, b, i").count() == 0
        assert page.locator("#calibration-slots circle").count() > 0
        assert events == ["request"]


def test_off_topic_text_is_scored(demo_archive, tmp_path):
    (tmp_path / "noise.txt").write_text("asdfghjkl\nqwrtz xcvb\n")
    options = FIXTURES / "test-en.conllu", "--off-topic", "noise.txt"
    done = allennlp_here("xslot", "report", demo_archive, *options, cwd=tmp_path)
    assert "en: slot F1" in done.stdout
    scope = json.loads((tmp_path / "report.json").read_text())["scope"]
    assert (scope["off_topic"]["rows"], scope["off_topic"]["recall"]) == (2, 1)
    assert scope["coverage"][0]["coverage"] == 1
