"""`translate`, against a chat server of our own on loopback."""

import csv
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.helpers import allennlp, allennlp_here, contents, written

ROWS = ["order [soup](dish)", "=wake me", "is it cold in [Oslo](city)", "good night"]
KEY = "sk-very-secret"


def completion(content):
    return 200, {}, {"choices": [{"message": {"role": "assistant", "content": content}}]}


def translate_all(texts):
    return completion(
        f"```json\n{json.dumps({n: f'{text} bitte' for n, text in texts.items()})}```"
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = json.loads(body["messages"][-1]["content"])
        self.server.calls.append(
            (self.path, self.headers["Authorization"], body, [*texts.values()])
        )
        answer = self.server.script.pop(0) if self.server.script else translate_all
        status, headers, reply = answer(texts) if callable(answer) else answer
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XSLOT_API_KEY", KEY)
    monkeypatch.setattr("xslot_plugin.translators.chat._FIRST_WAIT", 0)
    written(
        tmp_path,
        "en.csv",
        "text,intent\n" + "".join(f"{row},a\n" for row in [*ROWS, "Good night!"]),
    )
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.script = [], []
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def translate(server, folder, *options, run=allennlp_here, **how):
    endpoint = "--endpoint", server.address, "--model", "m"
    arguments = "xslot", "translate", "en=en.csv", "--target", "de", *endpoint, *options
    return run(*arguments, cwd=folder, **how)


def table(folder):
    with (folder / "translations-de.csv").open(encoding="utf-8-sig") as file:
        return {
            row["source"].lstrip("'"): row["translation"].lstrip("'")
            for row in csv.DictReader(file)
        }


def test_an_empty_table_has_each_wording_once(server, tmp_path):
    allennlp_here("xslot", "translate", "en=en.csv", "--target", "de", cwd=tmp_path)
    assert table(tmp_path) == dict.fromkeys(ROWS, "")


def test_an_endpoint_fills_it_and_the_key_is_stored_nowhere(server, tmp_path):
    done = translate(server, tmp_path, "--batch-size", 3, run=allennlp)
    assert table(tmp_path) == {row: f"{row} bitte" for row in ROWS}
    (path, authorization, body, texts), _ = server.calls
    assert (path, authorization, len(texts)) == ("/v1/chat/completions", f"Bearer {KEY}", 3)
    assert body["model"] == "m" and "German" in body["messages"][0]["content"]
    assert KEY not in done.stdout + done.stderr + str(contents(tmp_path))
    assert sorted(each.name for each in tmp_path.iterdir()) == ["en.csv", "translations-de.csv"]


def test_a_stopped_run_goes_on_and_pays_for_nothing_twice(server, tmp_path):
    server.script = [translate_all, (401, {}, {"error": {"message": f"bad key {KEY}"}})]
    message = translate(server, tmp_path, "--batch-size", 2, fails=True).stderr
    assert "answered 401" in message and "same command" in message and KEY not in message
    translate(server, tmp_path)
    assert sorted(server.calls[0][3] + server.calls[2][3]) == sorted(ROWS)
    assert all(table(tmp_path).values())


def test_replies_outlast_a_kill_and_a_persons_cells_are_kept(server, tmp_path):
    written(
        tmp_path,
        "translations-de.csv",
        "source;translation;note\ngood night;gute Nacht;ok\nold;alt;\n",
    )
    written(tmp_path, ".translations-de.csv.replies", '\n["=wake me", "weck mich"]\n["order [so')
    translate(server, tmp_path)
    assert server.calls[0][3] == [ROWS[0], ROWS[2]]
    assert (
        table(tmp_path).items()
        >= {"good night": "gute Nacht", "old": "alt", "=wake me": "weck mich"}.items()
    )
    assert '"ok"' in (tmp_path / "translations-de.csv").read_text(encoding="utf-8")


def test_retries_have_limits(server, tmp_path):
    server.script = [(429, {"Retry-After": "0"}, {})] * 9
    assert "5 times over" in translate(server, tmp_path, fails=True).stderr
    assert len(server.calls) == 5


def test_each_reply_is_checked(server, tmp_path):
    replies = {
        ROWS[0]: "bestell [Suppe](food)",
        ROWS[1]: "x" * 500,
        ROWS[2]: "in [Oslo](city",
        ROWS[3]: 7,
    }

    def spoilt(texts):
        return completion(json.dumps({n: replies[text] for n, text in texts.items()}))

    server.script = [(400, {}, {}), completion(None), spoilt, spoilt]
    done = translate(server, tmp_path)
    assert table(tmp_path) == dict.fromkeys(ROWS, "") | {ROWS[0]: "bestell Suppe"}
    assert all(cause in done.stdout for cause in ("too long", "broken marks", "form asked for"))
    assert ["response_format" in body for _, _, body, _ in server.calls] == [True] + [False] * 3


def test_a_sentence_that_comes_back_unchanged_is_no_translation(server, tmp_path):
    server.script = [lambda texts: completion(json.dumps(texts))] * 3
    assert "not translated" in translate(server, tmp_path).stdout
    assert (table(tmp_path)[ROWS[2]], table(tmp_path)[ROWS[3]]) == ("", ROWS[3])


def test_text_follows_no_redirect_and_no_proxy(server, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", server.address.removesuffix("/v1"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.script = [(307, {"Location": f"{server.address}/elsewhere"}, {})]
    assert "answered 307" in translate(server, tmp_path, fails=True).stderr
    assert [path for path, *_ in server.calls] == ["/v1/chat/completions"]


@pytest.fixture
def run_t5(server, tiny_encoder, tmp_path, monkeypatch):
    """Runs `translate` with a model that gives `reply(text)`, and lists each batch's texts."""
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    tokenizer, asked = AutoTokenizer.from_pretrained(tiny_encoder), []
    config = T5Config(
        vocab_size=len(tokenizer), d_model=8, d_ff=8, d_kv=4, num_layers=1, num_heads=2
    )
    for part in (tokenizer, T5ForConditionalGeneration(config)):
        part.save_pretrained(tmp_path / "t5")

    def run(reply):
        def generate(model, input_ids, max_length, **options):
            asked.append(tokenizer.batch_decode(input_ids, skip_special_tokens=True))
            replies = tokenizer(list(map(reply, asked[-1])), return_tensors="pt", padding=True)
            return replies["input_ids"][:, :max_length]

        monkeypatch.setattr(T5ForConditionalGeneration, "generate", generate)
        options = "--target", "de", "--model", "t5"
        allennlp_here("xslot", "translate", "en=en.csv", *options, cwd=tmp_path)
        return asked

    return run


def test_a_local_model_gets_its_prefix_and_no_marks(run_t5, tmp_path):
    (asked,) = run_t5(lambda text: "the alarm")
    assert "translate english to german order soup" in asked
    assert table(tmp_path) == dict.fromkeys(ROWS, "the alarm")


def test_only_long_replies_get_more_room_and_none_is_kept_cut_off(run_t5, tmp_path):
    def reply(text):
        return "a " * (500 if "soup" in text else 36 if "cold" in text else 1)

    assert list(map(len, run_t5(reply))) == [4, 2]
    assert [len(table(tmp_path)[row].split()) for row in ROWS] == [0, 1, 36, 1]
