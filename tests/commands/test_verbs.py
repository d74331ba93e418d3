import io
import json
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from tests.helpers import FIXTURES, SAMPLES, allennlp, allennlp_here, json_lines
from xslot.formats.vectors import read_vectors
from xslot_plugin.data.vectors import WordVectors


@pytest.mark.parametrize("verb", ["init", "check", "fetch", "vectors", "combine"])
def test_help_shows_an_example(verb):
    shown = allennlp_here("xslot", verb, "--help").stdout
    assert f"Example:\n  allennlp xslot {verb}" in shown and "--include-package" in shown


def test_check_dumps_utterances():
    done = allennlp(
        "xslot",
        "check",
        "--dump",
        f"de={SAMPLES / 'sheet.csv'}",
        "--include-package",
        "xslot_plugin",
    )
    assert json_lines(done.stdout)[3] == {
        "text": "Grüß dich",
        "language": "de",
        "tokens": ["Grüß", "dich"],
        "tags": ["O", "O"],
        "slots": [],
        "intent": "greet",
    }


def test_check_reports_everything(tmp_path):
    rows = ["in [Rom](city),weather,me"] * 5 + ["[Bonn](ctiy),Weather,me", "[a](b,c,d", "x,y,z,w"]
    (tmp_path / "train.csv").write_text("\n".join(["text,intent,author", *rows]))
    (tmp_path / "test.csv").write_text("text,intent\nIn [rom](city)!,weather\nciao,bye\n")
    done = allennlp_here(
        "xslot", "check", "de=train.csv", "de=test.csv", "gone.csv", cwd=tmp_path, fails=True
    )
    for expected in [
        "6 utterances",
        "ignored the column 'author'",
        "train.csv:7: slot 'ctiy' (1) is much like 'city'",
        "train.csv:7: intent 'Weather' (1) is much like 'weather'",
        "intents in test de but not in train de: bye (1)",
        "1 rows of test de (50.0%) are also in train de",
    ]:
        assert expected in done.stdout
    assert all(
        place in done.stderr for place in ("train.csv:8:", "train.csv:9:", "gone.csv: no such")
    )


def test_vectors_share_one_space_across_runs(tiny_encoder, tmp_path):
    (tmp_path / "words.txt").write_text("Oslo\nzebra\n")
    common = ["--encoder", tiny_encoder, "--output", tmp_path / "v"]
    allennlp("xslot", "vectors", FIXTURES / "train-en.conllu", *common)
    listed = ["xslot", "vectors", "--words", f"de={tmp_path / 'words.txt'}", *common]
    allennlp(*listed)
    (english, first), (german, second) = (
        read_vectors(tmp_path / f"v.{c}.vec", tmp_path) for c in ("en", "de")
    )
    assert german == ["oslo", "zebra"]
    np.testing.assert_allclose(first[english.index("oslo")], second[0], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), 1, atol=1e-3)
    assert "--force" in allennlp_here(*listed, fails=True).stderr


@pytest.fixture
def server():
    """Serves `files`: path -> (body, the length that it claims)."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in files:
                self.send_error(403)
                return
            body, length = files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}", files
        running.shutdown()


def fetch(name, mirror, folder, **how):
    return allennlp(
        "xslot", "fetch", name, "--mirror", mirror, cwd=folder, env={"NO_PROXY": "127.0.0.1"}, **how
    )


def test_fetched_vectors_bring_their_licence_into_the_run(server, tmp_path):
    url, files = server
    files["/arrival/vectors/wiki.multi.es.vec"] = (b"a 1 2\n", None)
    done = fetch("muse-es", url, tmp_path)
    assert "CC BY-NC" in done.stdout and "100%" in done.stderr
    path = tmp_path / "data/vectors/wiki.multi.es.vec"
    WordVectors(str(path), serialization_dir=str(tmp_path / "run"))
    (record,) = tmp_path.glob("run/xslot/*/LICENCES.json")
    assert "CC BY-NC" in json.loads(record.read_text())[path.name]["licence"]
    path.write_text("mine")
    assert "Kept" in fetch("muse-es", url, tmp_path).stdout and path.read_text() == "mine"


def test_fetch_tries_the_next_address_and_unpacks_only_data(server, tmp_path):
    url, files = server
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in ("set/th/train-th_TH.tsv", "set/th/train-th.upsampled.tsv", "../stray"):
            archive.writestr(name, "x")
    files["/multilingual_task_oriented_data"] = (packed.getvalue(), None)
    fetch("schuster", url, tmp_path)
    found = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert found == {"data/schuster/th/train-th.tsv", "data/schuster/th/LICENCES.json"}


def test_a_broken_download_leaves_no_file(server, tmp_path):
    url, files = server
    files["/arrival/dictionaries/en-de.txt"] = (b"half", 100)
    assert "broke off" in fetch("dictionary-en-de", url, tmp_path, fails=True).stderr
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_fetch_when_offline(tmp_path):
    with socket.socket() as deaf:  # Our own port, on which nothing listens.
        deaf.bind(("127.0.0.1", 0))
        done = fetch("atis", f"http://127.0.0.1:{deaf.getsockname()[1]}", tmp_path, fails=True)
    assert "Are you offline?" in done.stderr
