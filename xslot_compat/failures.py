"""Tells a mistake in a user's files or machine, which needs no traceback, from a crash."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOPS = {"KeyboardInterrupt": signal.SIGINT, "SigTermReceived": signal.SIGTERM}
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FORBIDDEN = (errno.EACCES, errno.EROFS, errno.ENOTDIR)


@contextmanager
def exiting_plainly() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (Exception, KeyboardInterrupt) as error:
        if type(error).__name__ in _STOPS:
            print(*getattr(error, "__notes__", ["Stopped."]), sep="\n", file=sys.stderr)
            sys.exit(128 + _STOPS[type(error).__name__])
        lines = [f"error: {error}", *getattr(error, "__notes__", ())]
        codes = {getattr(each, "errno", None) for each in (error, error.__cause__)}
        if not codes.isdisjoint(_DISK_FULL):
            lines.append("The disk is full. Free some space; `train --recover` then goes on.")
        elif codes.isdisjoint(_FORBIDDEN) and not getattr(error, "is_user_error", False):
            raise
        sys.exit("\n".join(lines))


def call_plainly(rank: int, worker: Callable[..., object], *args: object) -> None:
    with exiting_plainly():
        worker(rank, *args)
