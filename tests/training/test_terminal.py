import json
import os
import pty
import subprocess

from tests.helpers import ALLENNLP, FIXTURES, ROOT, allennlp

TRAIN = "train", ROOT / "training_configs/demo.jsonnet", "-o"
SHORT = json.dumps({"trainer.num_epochs": 2, "trainer.targets": ["fr"]})


def test_training_prints_a_line_an_epoch_and_ends_with_what_to_do(tmp_path):
    done = allennlp(*TRAIN, SHORT, "-s", tmp_path, env={})
    lines = (done.stdout + done.stderr).splitlines()
    starts = ["Epoch 1 of 2", "Epoch 2 of 2", "Dev scores", "  en: slot F1", "  es: slot F1"]
    starts += ["Not measured: fr", f"The model is {tmp_path}/model.tar.gz", "  echo"]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts
    assert "trainer.num_epochs = 2" in (tmp_path / "out.log").read_text(encoding="utf-8")


def test_a_run_with_no_patience_prints_no_note_about_it(tmp_path):
    changes = '{"trainer.num_epochs": 1, "trainer.patience": null}'
    done = allennlp(*TRAIN, changes, "-s", tmp_path, env={})
    assert (done.stdout + done.stderr).startswith("Epoch 1 of 1")
    assert "patience was" not in done.stdout + done.stderr


def test_a_terminal_gets_one_bar(tmp_path):
    reading, writing = pty.openpty()
    command = [ALLENNLP, *TRAIN, SHORT, "-s", tmp_path]
    env = os.environ | {"TQDM_NCOLS": "100", "TQDM_NROWS": "20"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=writing, env=env, check=True)
    shown = os.read(reading, 1 << 16).decode(errors="replace")
    assert "Training" in shown and " left" in shown and "\n" not in shown
    assert b"Epoch" not in done.stdout


def test_predict_logs_nothing_unless_a_level_is_set(demo_archive):
    arguments = "predict", demo_archive, FIXTURES / "requests.jsonl"
    assert allennlp(*arguments).stderr == ""
    assert "model.type = xslot" in allennlp(*arguments, env={"ALLENNLP_LOG_LEVEL": "INFO"}).stderr
