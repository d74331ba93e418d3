"""The real server, on loopback."""

import asyncio
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import sync_playwright

import xslot
from tests.helpers import ALLENNLP, BROWSER, EXPORT
from xslot.serving.queue import BatchQueue, OverloadedError

TOKEN, TEXT = "s3cret", "pide sopa en Lima"


@contextmanager
def running(*command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*map(str, command), "--port", "0"], **pipes) as process:
        try:
            address = process.stdout.readline().split()[-1].removesuffix("/try")
            yield process, address
        finally:
            process.kill()


def exported(*options):
    return running(sys.executable, "-m", "xslot", "serve", EXPORT, *options)


@pytest.fixture(scope="module")
def address():
    with exported("--token", TOKEN, "--language", "es") as (_, address):
        assert address.startswith("http://127.0.0.1:")
        yield address


def call(address, path, method="POST", token=TOKEN, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, address + path, params={"token": token}, **options)


def test_one_request_or_a_list(address):
    expected = xslot.load(EXPORT).predict(TEXT, "es")
    assert call(address, "/predict", json={"text": TEXT}).json() == expected
    first, second = call(address, "/predict", json=[{"id": 4, "text": TEXT}, 7]).json()
    assert first["id"] == 4 and first["tags"] == expected["tags"] and "error" in second


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b"[" * 5000, 400, "nested"),
        (b'{"text": 1}', 422, '"text" must be a string'),
        (b'{"text": "\\ud800"}', 422, "not valid UTF-8"),
        (b'{"text": "%s"}' % (b"a" * 20_000), 422, "the limit is 10,000"),
        (b"[" + b"{}," * 1000 + b"{}]", 413, "the limit is 1,000"),
        (b" " * (1 << 20) + b"{}", 413, "bytes"),
    ],
    ids=range(8),
)
def test_bad_input_names_its_cause(address, body, status, cause):
    response = call(address, "/predict", data=body)
    assert response.status_code == status and cause in response.json()["error"]


def test_the_token_is_needed_for_all_that_tells_of_the_model(address):
    for path, method in (("/predict", "POST"), ("/model/parse", "POST"), ("/status", "GET")):
        assert call(address, path, method, "wrong", json={"text": TEXT}).status_code == 401
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert "model_file" in call(address, "/status", "GET", None, headers=bearer).json()
    for path in ("/", "/health", "/version", "/docs", "/openapi.json"):
        assert call(address, path, "GET", None).status_code == 200


def test_rasas_protocol(address):
    def parse(text):
        body = {"text": text, "token": TOKEN, "message_id": "1"}
        return call(address, "/model/parse", token=None, json=body).json()

    reply = parse(TEXT)
    assert reply["intent"] == reply["intent_ranking"][0] and reply["intent"]["name"] == "order_food"
    found = [(each["entity"], each["value"], each["start"]) for each in reply["entities"]]
    assert found == [("dish", "sopa", 5), ("city", "Lima", 13)]
    assert parse("asdfghjkl")["intent"]["name"] == "nlu_fallback"
    button = parse('/greet{"name": "Bo"}')
    assert (button["intent"]["name"], button["entities"][0]["value"]) == ("greet", "Bo")


def test_sigterm_lets_a_request_finish_and_nothing_is_logged():
    with exported("--token", TOKEN) as (process, address):
        body = b'{"text": "pide sopa"}'
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as client:
            head = f"POST /predict?token={TOKEN} HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}"
            client.sendall(f"{head}\r\n\r\n".encode() + body[:5])
            call(address, "/health", "GET")  # So the server has the first request too.
            process.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            client.sendall(body[5:])
            assert client.recv(99).startswith(b"HTTP/1.1 200")
        assert (process.communicate(timeout=20)[0], process.returncode) == ("", 0)


def test_waiting_requests_share_a_batch_and_too_many_are_shed():
    release, sizes = threading.Event(), []

    def answer(batch):
        release.wait(10)
        sizes.append(len(batch))
        return batch

    async def run():
        queue = BatchQueue(SimpleNamespace(results_and_predictions=answer), max_waiting=3)
        first = asyncio.create_task(queue.answer(["a"], 1))
        await asyncio.sleep(0.05)
        others = [asyncio.create_task(queue.answer([each], 1)) for each in "bcd"]
        await asyncio.sleep(0)
        with pytest.raises(OverloadedError):
            await queue.answer(["e"], 1)
        release.set()
        return await asyncio.gather(first, *others)

    assert asyncio.run(run()) == [["a"], ["b"], ["c"], ["d"]] and sizes == [1, 3]


def test_an_archive_is_served_alike(demo_archive):
    with running(ALLENNLP, "xslot", "serve", demo_archive) as (_, address):
        assert call(address, "/model/parse", json={"text": TEXT}).json()["intent"]["name"]


@pytest.mark.skipif(BROWSER is None, reason="no Chromium is installed")
def test_the_page_marks_slots_and_shows_text_as_text(address):
    text = "<img src=x onerror=alert(1)> 😀 pide sopa en Lima"
    with sync_playwright() as playwright:
        page, urls = playwright.chromium.launch(executable_path=BROWSER).new_page(), []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(f"{address}/try")
        page.get_by_label("Text").fill(text)
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button").click()
        page.locator("mark").first.wait_for()
        assert page.locator("#marked").text_content() == text
        assert page.locator("mark").last.text_content() == "Lima"
        assert page.locator("img").count() == 0
        assert urls == [f"{address}/try", f"{address}/predict"]
