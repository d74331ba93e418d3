"""Runs jobs side by side, each command in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from allennlp.common.checks import ConfigurationError

from xslot.errors import UserError
from xslot_plugin.experiments.jobs import Job


@dataclass
class Worker:
    threads: int
    gpu: str | None
    job: Job | None = None
    _commands: Iterator[list[object]] = field(default_factory=lambda: iter(()))
    _process: subprocess.Popen[bytes] | None = None

    def take(self, job: Job) -> None:
        self.job, self._commands, self._process = job, job.commands(self.gpu is not None), None

    def advance(self, packages: list[str]) -> bool:
        """Starts the job's next command if it can. True once the job has ended, either way."""
        assert self.job is not None
        if self._process is not None and (status := self._process.poll()) != 0:
            if status is not None:
                lines = self.job.log.read_text(errors="replace").strip().splitlines() or [""]
                self.job.failure = f"exit status {status}: {lines[-1][:300]} (see {self.job.log})"
            return status is not None
        try:
            command = next(self._commands, None)
        except (UserError, ConfigurationError, OSError) as error:
            self.job.failure = str(error)
            return True
        if command is None:
            return True
        command += [part for name in packages for part in ("--include-package", name)]
        limits = {"OMP_NUM_THREADS": str(self.threads), "CUDA_VISIBLE_DEVICES": self.gpu or ""}
        with self.job.log.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "allennlp", *map(str, command)],
                env=os.environ | limits,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return False

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()


def run_all(jobs: list[Job], workers: list[Worker], packages: list[str]) -> None:
    waiting = [job for job in jobs if not job.is_done]
    ended, start = len(jobs) - len(waiting), time.monotonic()

    def tell(message: str) -> None:
        minutes = (time.monotonic() - start) / 60
        print(f"[{ended}/{len(jobs)}, {minutes:.1f} min] {message}", flush=True)

    tell(f"{len(waiting)} to run, {len(workers)} at a time")
    try:
        while ended < len(jobs):
            for worker in workers:
                if worker.job is None and (job := next(filter(_is_ready, waiting), None)):
                    waiting.remove(job)
                    if job.source is not None and job.source.failure:
                        job.failure = f"its source, {job.source.run.name}, failed"
                    else:
                        tell(f"started {job.run.name}")
                    worker.take(job)
                if (job := worker.job) and (job.failure or worker.advance(packages)):
                    ended, worker.job = ended + 1, None
                    tell(
                        f"FAILED {job.run.name}: {job.failure}"
                        if job.failure
                        else f"finished {job.run.name}"
                    )
            time.sleep(0.1)
    finally:
        for worker in workers:
            worker.stop()


def _is_ready(job: Job) -> bool:
    return job.source is None or job.source.is_done or job.source.failure is not None
