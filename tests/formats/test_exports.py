"""Other tools' projects, workbooks and zip files."""

import json
import shutil
import zipfile

import openpyxl
import pytest

from tests.helpers import DATA, SAMPLES, allennlp_here, read, written
from xslot.errors import UserError
from xslot.formats.reading import read_file, read_files


@pytest.mark.parametrize("name", ["rasa.json", "rasa.md", "luis.json", "luis.lu", "clu.json"])
def test_roles_synonyms_lists_and_regexes(name):
    file = read_file(SAMPLES / name)
    assert file.synonyms["city", "Kölle"] == "Köln" and file.lookups["city"]
    assert list(file.patterns.values()) == [[r"\d{5}"]]
    assert file.utterances[0].slots[0].role == (None if name == "clu.json" else "to")


@pytest.mark.parametrize("name", ["luis.json", "luis.lu"])
def test_what_is_not_flat_is_counted_and_what_is_not_replaced_is_named(name):
    said = allennlp_here("xslot", "check", SAMPLES / name).stdout
    assert "flat slots: a pattern" in said and "flat slots: a slot around another" in said
    assert "the prebuilt entity number" in said


def test_a_rasa_project_is_read_as_rasa_reads_it(tmp_path):
    written(tmp_path, "config.yaml", "language: de\npipeline:\n- name: DucklingEntityExtractor\n")
    written(tmp_path, "domain.yaml", "responses:\n")
    written(tmp_path, "data/rules.yml", "")
    written(tmp_path, "data/stories.md", "## story\n* greet\n  - utter_greet\n")
    written(tmp_path, "data/towns.txt", "Ulm\nAalen\n")
    written(tmp_path, "data/license.md", "## intent:a\n- b\n## lookup:town\ndata/towns.txt\n")
    shutil.copy(SAMPLES / "rasa.json", tmp_path / "data/book_test.json")
    assert [(row.intent, row.language) for row in read(tmp_path)] == [
        (intent, "de") for intent in ("go", "greet", "a")
    ]
    assert list(read_files(tmp_path))[-1].lookups == {"town": ["Ulm", "Aalen"]}
    said = allennlp_here("xslot", "check", tmp_path).stdout
    assert "Duckling" in said and "responses" in said and "differ" not in said


def test_a_lookup_file_must_lie_in_the_project(tmp_path):
    written(tmp_path, "names.txt", "Ulm\n")
    path = written(tmp_path, "bot/nlu.md", "## lookup:town\n../names.txt\n")
    assert not read_file(path).lookups


@pytest.mark.parametrize("zipped", [False, True])
def test_a_dialogflow_agent(zipped, tmp_path):
    def says(before, town):
        return [{"data": [{"text": before}, {"text": town, "meta": "@town", "alias": "goal"}]}]

    files = {
        "agent.json": {"language": "en"},
        "intents/train.json": {"name": "train/book", "userSays": says("to ", "Cologne")},
        "intents/train_usersays_de.json": [*says("nach ", "Kölle"), {"isTemplate": True}],
        "entities/town.json": {"name": "town"},
        "entities/town_entries_de.json": [{"value": "Köln", "synonyms": ["Kölle"]}],
    }
    for name, content in files.items():
        written(tmp_path, f"all/bot/{name}", json.dumps(content))
    path = shutil.make_archive(tmp_path / "a", "zip", tmp_path / "all") if zipped else tmp_path
    assert [(row.text, row.language, row.intent, row.tags) for row in read(path)] == [
        ("to Cologne", "en", "train/book", ("O", "B-goal")),
        ("nach Kölle", "de", "train/book", ("O", "B-goal")),
    ]
    assert list(read_files(path))[-1].synonyms["goal", "Kölle"] == "Köln"


@pytest.mark.parametrize(
    ("name", "size", "message"),
    [("../a.csv", 1, "outside"), ("/a.csv", 1, "outside"), ("a.csv", 1 << 25, "unpacks to over")],
)
def test_a_zip_has_limits(name, size, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, "a" * size)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "a.zip")


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Please fill in the other sheets"])
    for split, rows in {
        "train": [['to "[Ulm](loc)",\nnow', "go"], [], [42, "count"], ["no intent"]],
        "test": [["[a](b", "go"]],
    }.items():
        sheet = book.create_sheet(split)
        for row in (["Our bot"], ["Text", "Intent"], *rows):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [(row.text, row.intent) for row in read(f"{tmp_path / 'a.xlsx'}#train")] == [
        ('to "Ulm",\nnow', "go"),
        ("42", "count"),
        ("no intent", None),
    ]
    said = allennlp_here("xslot", "check", tmp_path / "a.xlsx", fails=True)
    assert "a.xlsx/test:3: " in said.stderr and "a.xlsx/Sheet," in said.stdout
    with pytest.raises(UserError, match="could not be unpacked"):
        read(written(tmp_path, "b.xlsx", "text,intent\n"))


@pytest.mark.skipif(not (DATA / "exports").exists(), reason="data/ is absent")
@pytest.mark.parametrize("name", ["rasa-train.json", "luis-train.json", "dialogflow-train.zip"])
def test_three_exports_of_one_data_set(name):
    rows = read(DATA / "exports/hwu64" / name)
    assert (len(rows), sum(len(row.slots) for row in rows)) == (9960, 8253)
