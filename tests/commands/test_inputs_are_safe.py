"""No command writes over, or deletes, one of its own inputs."""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.helpers import ALLENNLP, FIXTURES, ROOT, allennlp_here, contents, written

ROWS = '{"text": "hi", "intent": "greet", "language": "en"}\n'
DEMO = f"(import {json.dumps(str(ROOT / 'training_configs/demo.jsonnet'))})"


@pytest.fixture
def folder(demo_archive, tmp_path):
    shutil.copy(demo_archive, tmp_path / "model.tar.gz")
    (tmp_path / "fixtures").symlink_to(FIXTURES)
    for name in ("rows.json", "project/data/train.jsonl", "words.en.vec", "out/results.csv"):
        written(tmp_path, name, ROWS)
    (tmp_path / "soft").symlink_to("rows.json")
    (tmp_path / "hard").hardlink_to(tmp_path / "rows.json")
    (tmp_path / "linked").symlink_to("project")
    written(tmp_path, "lib/demo.jsonnet", DEMO)
    written(tmp_path, "imports.jsonnet", "import 'lib/demo.jsonnet'")
    written(tmp_path, "reads.jsonnet", DEMO + "{ train_data_path: 'en=linked/data#train' }")
    variant = f"{{ name: 'a', config: {DEMO} {{ test_data_path: 'out/results.csv' }} }}"
    written(tmp_path, "plan.jsonnet", f"{{ variants: [{variant}] }}")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        "train lib/demo.jsonnet -s lib --force",
        "train imports.jsonnet -s lib --force",
        "train reads.jsonnet -s project --force",
        "train reads.jsonnet -s project --recover",
        "train reads.jsonnet -s project/data/run",
        "find-lr reads.jsonnet -s project --force",
        "predict model.tar.gz rows.json --output-file model.tar.gz",
        "predict model.tar.gz en=rows.json --output-file hard",
        "predict model.tar.gz project --use-dataset-reader --output-file linked/data/train.jsonl",
        "evaluate model.tar.gz rows.json --output-file soft",
        "evaluate model.tar.gz hard,project --predictions-output-file a,project/data/train.jsonl",
        "evaluate model.tar.gz rows.json --output-file ./model.tar.gz",
        "xslot init project --train en=linked/data --force",
        "xslot init project --unlabelled de=project/data/train.jsonl --force",
        "xslot report model.tar.gz soft --output rows.html --force",
        "xslot report model.tar.gz project --train rows.json --output rows.html --force",
        "xslot combine --slots model.tar.gz --intents model.tar.gz --output model.tar.gz --force",
        "xslot vectors --words en=words.en.vec --output words --force",
        "xslot experiment plan.jsonnet -s out --force",
    ],
)
def test_an_input_is_never_an_output(command, folder):
    before = contents(folder)
    assert " input " in allennlp_here(*shlex.split(command), fails=True, cwd=folder).stderr
    assert contents(folder) == before


def test_redirected_input_is_an_input_too(folder):
    command = [ALLENNLP, "predict", "model.tar.gz", "-", "--output-file", "rows.json"]
    with (folder / "rows.json").open() as rows:
        done = subprocess.run(command, stdin=rows, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1 and "is an input" in done.stderr
    assert (folder / "rows.json").read_text() == ROWS
