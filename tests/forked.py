"""Runs a Python program in a new process that has the large libraries loaded already.

Importing those takes most of a short command's time. All of AllenNLP and xslot load afresh.
"""

import multiprocessing
import os
import runpy
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired

import torch

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["cached_path", "torch._dynamo", "transformers.models.bert.modeling_bert"]
)


class Forked:
    """A part of `subprocess.Popen`, for a script or for `python -m`. Its streams are files."""

    def __init__(self, command, stdin, stdout, stderr, cwd=None, env=None):
        names = [getattr(each, "name", os.devnull) for each in (stdin, stdout, stderr)]
        arguments = [*map(str, command)], cwd or Path.cwd(), env or dict(os.environ), names
        self._command, self._process = command, _CONTEXT.Process(target=_run, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=600):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise TimeoutExpired(self._command, timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def run_forked(command, cwd, stdin=None):
    new_file = partial(tempfile.NamedTemporaryFile, "w+", encoding="utf-8")
    with new_file() as given, new_file() as stdout, new_file() as stderr:
        given.write(stdin or "")
        given.flush()
        status = Forked(command, given, stdout, stderr, cwd).wait()
        return CompletedProcess(command, status, stdout.read(), stderr.read())


def _run(command, cwd, environment, files):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.stdin.close()
    for number, path in enumerate(files):
        os.dup2(os.open(path, os.O_RDWR | os.O_APPEND), number)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    # A shell's background jobs ignore Ctrl-C, and so would their children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    torch.multiprocessing.spawn = _fork_workers
    if command[1:2] == ["-m"]:
        sys.argv = command[2:]
        runpy.run_module(command[2], run_name="__main__")
    else:
        sys.argv = command
        runpy.run_path(command[0], run_name="__main__")


def _fork_workers(*arguments, **options):
    torch.set_num_threads(1)  # A fork has none of its parent's other threads.
    torch.multiprocessing.start_processes(*arguments, **options, start_method="fork")
