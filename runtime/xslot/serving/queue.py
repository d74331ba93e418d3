"""Gathers concurrent requests into batches, and refuses work that it could not finish soon."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from xslot.inference.pipeline import Pipeline
from xslot.inference.prediction import Json, Prediction

MAX_WAITING = 2048  # Utterances
_BATCH_SIZE = 256
_BYTES_OF_AN_UTTERANCE = 256  # A longer one counts as several.
Answers = list[tuple[Json, Prediction | None]]


class OverloadedError(Exception):
    pass


class _Job(NamedTuple):
    requests: list[object]
    size: int
    answers: asyncio.Future[Answers]


class BatchQueue:
    """Runs one batch at a time, in a thread. What arrives meanwhile makes the next batch."""

    def __init__(self, pipeline: Pipeline, max_waiting: int = MAX_WAITING) -> None:
        self._pipeline, self._max_waiting = pipeline, max_waiting
        self._jobs: deque[_Job] = deque()
        self._waiting = 0
        self._thread = ThreadPoolExecutor(1)
        self._worker: asyncio.Task[None] | None = None

    async def answer(self, requests: list[object], body_bytes: int) -> Answers:
        size = max(len(requests), body_bytes // _BYTES_OF_AN_UTTERANCE, 1)
        if self._jobs and self._waiting + size > self._max_waiting:
            raise OverloadedError
        self._jobs.append(_Job(requests, size, asyncio.get_running_loop().create_future()))
        self._waiting += size
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await self._jobs[-1].answers

    async def _work(self) -> None:
        while self._jobs:
            jobs = [self._jobs.popleft()]
            size = jobs[0].size
            while self._jobs and size + self._jobs[0].size <= _BATCH_SIZE:
                jobs.append(self._jobs.popleft())
                size += jobs[-1].size
            self._waiting -= size
            await self._run(jobs)

    async def _run(self, jobs: list[_Job]) -> None:
        requests = [request for job in jobs for request in job.requests]
        running = asyncio.get_running_loop().run_in_executor(
            self._thread, self._pipeline.results_and_predictions, requests
        )
        await asyncio.wait([running])
        start, error = 0, running.exception()
        for job in jobs:
            if error is not None and not job.answers.done():
                job.answers.set_exception(error)
            elif not job.answers.done():
                job.answers.set_result(running.result()[start : start + len(job.requests)])
            start += len(job.requests)
