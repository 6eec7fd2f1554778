"""The processes in which the engine runs."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from gridmate.analysis.engine import driver, runtime
from gridmate.errors import Code, Refusal
from gridmate.worker import Worker

_SECONDS_TO_COMPILE = 300
_compiling = threading.Lock()
_started_ahead: deque[Worker] = deque()

_T = TypeVar("_T")


class TimedWorker(NamedTuple):
    worker: Worker
    deadline: float
    """By `time.monotonic`."""


async def with_engine(job: Callable[[TimedWorker], _T], seconds: float) -> _T:
    """Runs the job on a thread. It may make one `Calculation` after another, and only the last can be used."""
    # Editing a file needs no event loop, and these are a twentieth of its start.
    import asyncio

    from gridmate.analysis.workers import with_worker
    from gridmate.threads import working_for

    def run(worker: Worker) -> _T:
        try:
            return job(TimedWorker(worker, time.monotonic() + seconds))
        finally:
            # The worker is kept for other workbooks, so it must not keep this one's cells.
            with contextlib.suppress(Refusal):
                if worker.alive:
                    worker.call(driver.unload)

    await asyncio.to_thread(_compile_once)
    # Each user has their own, or one who runs many would leave all others to wait for a new process.
    return await with_worker(("what-if", working_for.get()), run, seconds)


def start_engine_ahead() -> None:
    """For a caller that will soon want `own_engine`. The process starts on another core meanwhile."""
    if not _started_ahead and runtime.is_compiled():
        worker = Worker(_SECONDS_TO_COMPILE)
        worker.warm_up(driver.start)
        _started_ahead.append(worker)


@contextlib.contextmanager
def own_engine(seconds: float) -> Iterator[TimedWorker]:
    """As `with_engine`, for a caller that has no event loop and shares nothing. The process ends with the block."""
    _compile_once()
    worker = Worker(seconds)
    with contextlib.suppress(IndexError):
        worker.take_over(_started_ahead.pop())
    deadline = time.monotonic() + seconds
    timer = threading.Timer(seconds, worker.stop)
    timer.start()
    try:
        yield TimedWorker(worker, deadline)
    except Refusal:
        if time.monotonic() >= deadline:
            raise Refusal(Code.TIMEOUT, f"It was stopped at the limit of {seconds:g} seconds.") from None
        raise
    finally:
        timer.cancel()
        worker.stop()


def _compile_once() -> None:
    with _compiling:
        _compile()


@cache
def _compile() -> None:
    """It counts against no job's time, or a slow machine would stop it each time before it was kept."""
    if runtime.is_compiled():
        return
    worker = Worker(_SECONDS_TO_COMPILE)
    try:
        worker.call(runtime.start)
    finally:
        worker.stop()
