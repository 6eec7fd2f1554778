"""Tasks that run apart from whatever started them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from gridmate.errors import Refusal

_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


class Background:
    """Keeps its tasks alive, logs their faults, and ends them when it closes.

    A `Refusal` is no fault here: the database is away, or the work's subject has been deleted.
    """

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def run(self, work: Coroutine[Any, Any, _Result]) -> asyncio.Task[_Result]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def repeat(self, chore: Callable[[], Awaitable[object]], seconds: float, *, first: float | None = None) -> None:
        async def forever() -> None:
            await asyncio.sleep(seconds if first is None else first)
            while True:
                try:
                    await chore()
                except Exception as error:
                    _report(error)
                await asyncio.sleep(seconds)

        self.run(forever())

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            _report(error)


def _report(error: BaseException) -> None:
    if not isinstance(error, Refusal):
        _log.error("A background task failed.", exc_info=error)
