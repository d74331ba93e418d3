"""Runs a Python program in a new process that has torch and transformers loaded already.

Importing those two takes most of a short command's time. All of AllenNLP and xslot load afresh.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["torch._dynamo", "transformers.models.bert.modeling_bert"])


def run_forked(command, cwd, stdin, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, name) for name in _STREAMS]
        files[0].write_text(stdin or "", encoding="utf-8")
        process = _CONTEXT.Process(target=_run, args=(command, cwd, dict(os.environ), files))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        outputs = (each.read_text(encoding="utf-8") for each in files[1:])
        return subprocess.CompletedProcess(command, process.exitcode, *outputs)


def _run(command, cwd, environment, files):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdin.close()
    for number, path in enumerate(files):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")
