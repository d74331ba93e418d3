"""Measures an export against its archive's predictor, and the server under load.

    python benchmarks/serving.py model.tar.gz export de=data/massive/de-DE.jsonl#dev

Each model runs on one thread. `--parts` picks among speed, start, accuracy, server and memory.
"""

import argparse
import asyncio
import json
import os
import random
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

os.environ["OMP_NUM_THREADS"] = "1"

import xslot
from xslot.formats.reading import read_files

XSLOT, ALLENNLP = ([sys.executable, "-m", name] for name in ("xslot", "allennlp"))


def predictor_of(args):
    from allennlp.predictors import Predictor

    return Predictor.from_path(args.archive)


def seconds(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def show(what, theirs, ours, unit):
    print(f"{what:34}{theirs:9.2f}{ours:9.2f} {unit:3}{theirs / ours:6.1f}x", flush=True)


def speed(args, rows):
    models = predictor_of(args), xslot.load(args.export)
    requests = [{"text": row.text, "language": row.language} for row in rows[:2000]]
    for model in models:
        model.predict_batch_json(requests[:1000])
    singly, batched = ([], []), ([], [])
    for start in range(1000, len(requests), 250):  # In turn, and on rows that are new to both
        part = requests[start : start + 250]
        for model, ones, batches in zip(models, singly, batched, strict=True):
            ones += [seconds(model.predict_batch_json, [each]) for each in part[:75]]
            batches.append(seconds(model.predict_batch_json, requests[start - 250 : start + 250]))
    show("One utterance", *(1000 * median(each) for each in singly), "ms")
    show("In batches, for each utterance", *(2 * median(each) for each in batched), "ms")


def peak_mb(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def start(args, rows):
    times, peaks = [], []
    for command in ([*ALLENNLP, "predict", args.archive], [*XSLOT, "predict", args.export]):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        began = time.perf_counter()
        quiet = os.environ | {"ALLENNLP_LOG_LEVEL": "ERROR"}
        with subprocess.Popen([*command, "-"], text=True, env=quiet, **pipes) as process:
            for number, row in enumerate(rows[:200]):
                print(json.dumps({"text": row.text}), file=process.stdin, flush=True)
                assert "intent" in process.stdout.readline()
                if not number:
                    times.append(time.perf_counter() - began)
            peaks.append(peak_mb(process.pid))
    show("Start to first answer", *times, "s")
    show("Peak memory after 200 utterances", *peaks, "MB")


def accuracy(args, rows):
    from xslot_plugin.metrics.outcomes import Outcome
    from xslot_plugin.metrics.scores import scores_of

    models = predictor_of(args), xslot.load(args.export)
    theirs, ours = (model.backend.predict(rows) for model in models)
    for language in dict.fromkeys(row.language for row in rows):
        scores = [
            scores_of(Outcome(each) for each in own if each.utterance.language == language)
            for own in (theirs, ours)
        ]
        for name in ("slot_f1", "intent_accuracy"):
            print(f"{language} {name:31}{100 * scores[0][name]:9.2f}{100 * scores[1][name]:9.2f}")
    alone = [models[1].backend.predict([row])[0] for row in rows[:1000]]
    for what, others in (("the archive", theirs), ("itself, one at a time", alone)):
        same = sum(a.labelled() == b.labelled() for a, b in zip(ours, others, strict=False))
        print(f"The export agrees with {what} on {same} of {len(others)} rows.")


@contextmanager
def running_server(args):
    command = [*XSLOT, "serve", args.export, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, int(process.stdout.readline().rpartition(":")[2].partition("/")[0])
        finally:
            process.terminate()


async def client(port, bodies, latencies):
    """Speaks just enough HTTP, as a full client would take more CPU than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for body in bodies:
        began = time.perf_counter()
        head = f"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write((head + body).encode())
        reply = (await reader.readuntil(b"\r\n\r\n")).lower()
        assert reply.startswith(b"http/1.1 200"), reply
        await reader.readexactly(int(reply.partition(b"content-length:")[2].split()[0]))
        latencies.append(time.perf_counter() - began)
    writer.close()


def load(port, bodies, clients):
    async def run():
        await asyncio.gather(*(client(port, shared, latencies) for _ in range(clients)))

    latencies, shared = [], iter(bodies)
    return seconds(asyncio.run, run()), latencies


def server(args, rows):
    bodies = [json.dumps({"text": row.text, "language": row.language}) for row in rows[:2000]]
    with running_server(args) as (_, port):
        load(port, bodies, 64)
        for clients in (1, 8, 64):
            total, latencies = load(port, bodies, clients)
            p99 = 1000 * quantiles(latencies, n=100)[-1]
            print(
                f"{clients} clients: {len(bodies) / total:.0f} requests a second, p99 {p99:.1f} ms"
            )


def memory(args, rows):
    def body():
        word = "".join(random.choices(string.ascii_lowercase, k=8))
        return json.dumps({"text": f"{random.choice(rows).text} {word}"})

    with running_server(args) as (pid, port):
        for done in range(50_000, 200_001, 50_000):
            load(port, (body() for _ in range(50_000)), 32)
            print(
                f"After {done:,} requests with fresh words: peak {peak_mb(pid):.0f} MB", flush=True
            )


PARTS = {part.__name__: part for part in (speed, start, accuracy, server, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("archive")
    parser.add_argument("export")
    parser.add_argument("data", nargs="+", help="labelled data, of 2,000 rows or more")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    utterances = [row for file in read_files(args.data) for row in file.utterances]
    print(f"{'':34}{'archive':>9}{'export':>9}")
    for name in args.parts:
        PARTS[name](args, utterances)
