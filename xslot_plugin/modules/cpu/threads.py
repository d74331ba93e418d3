import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from xslot.files.cores import usable_cores


def fit_threads_to_quota() -> None:
    """Uses no more threads than a container has cores. torch counts those of the whole machine."""
    if "OMP_NUM_THREADS" not in os.environ and usable_cores() < torch.get_num_threads():
        torch.set_num_threads(usable_cores())


def in_two_threads[In, Out](work: Callable[[In], Out], items: Iterable[In]) -> Iterator[Out]:
    """Maps in two threads, so that one can run torch while the other runs Python."""
    cores, interval = torch.get_num_threads(), sys.getswitchinterval()
    if cores < 2:
        yield from map(work, items)
        return
    # A thread waits this long for the interpreter after each of torch's operations.
    sys.setswitchinterval(1e-5)
    pending: deque[Future[Out]] = deque()
    pool = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(cores // 2,))
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(interval)
        torch.set_num_threads(cores)
