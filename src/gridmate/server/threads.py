"""The pool behind `asyncio.to_thread`. No user can have more than a few of its threads, however much they ask for."""

import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any

THREADS = 64
THREADS_FOR_A_USER = 3

working_for: ContextVar[int | None] = ContextVar("working_for", default=None)
"""The key of the user whose socket or request began the present task."""


class FairThreads(ThreadPoolExecutor):
    def __init__(self) -> None:
        super().__init__(THREADS)
        self._waiting: dict[int, deque[tuple[Future[Any], Callable[[], Any]]]] = {}
        self._busy: Counter[int] = Counter()
        self._counting = threading.Lock()

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        if (user := working_for.get()) is None:
            return super().submit(work, *arguments, **options)
        future: Future[Any] = Future()
        with self._counting:
            self._waiting.setdefault(user, deque()).append((future, partial(work, *arguments, **options)))
            if self._busy[user] < THREADS_FOR_A_USER:
                self._busy[user] += 1
                super().submit(self._serve, user)
        return future

    def _serve(self, user: int) -> None:
        while job := self._next(user):
            future, work = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)

    def _next(self, user: int) -> tuple[Future[Any], Callable[[], Any]] | None:
        with self._counting:
            if self._waiting[user]:
                return self._waiting[user].popleft()
            self._busy[user] -= 1
            return None
