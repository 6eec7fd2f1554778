"""The background writer: whatever has queued during one commit becomes the next.

While the database is away it holds its batch and waits, so senders wait too and nothing is dropped. When a batch fails
for any other reason, its items are tried one by one, so that only the one at fault fails.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from contextvars import Context
from typing import Any, NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine

from gridmate import metrics
from gridmate.store.faults import (
    Deleted,
    Unavailable,
    driver_error,
    found_disk_full,
    lost_its_parent,
    pauses,
    took_too_long,
    will_pass,
)

BatchWrite = Callable[[AsyncConnection, list[Any]], Awaitable[Sequence[Any]]]
"""Stores many items of one kind, and gives a result for each."""

MOST_IN_BATCH = 500

# A commit costs as much as ten edits, so under load the next one waits a moment for more.
# A lone sender never waits, and nor does a write such as a question.
_BUSY, _GATHER_SECONDS = 4, 0.02

_log = logging.getLogger(__name__)


class _Queued(NamedTuple):
    write: BatchWrite
    item: Any
    can_wait: bool
    result: asyncio.Future[Any]


class Writer:
    def __init__(self, engine: AsyncEngine) -> None:
        self.stalled = False
        """The last commit failed because the database was away."""
        self.disk_is_full = False
        """It holds until the stall ends, since a Postgres with no room for its log says so once and then stops."""
        self._engine = engine
        self._connection: AsyncConnection | None = None
        # It needs no bound, since each sender waits for its own item.
        self._queue: list[_Queued] = []
        self._working: asyncio.Task[None] | None = None
        self._enough, self._gathered = 0, asyncio.Event()
        self._closed = False

    def submit(self, write: BatchWrite, item: Any, *, can_wait: bool) -> asyncio.Future[Any]:
        """Gives the item's result once it is committed. An item is written even if its sender stops waiting."""
        if self._closed:
            raise Unavailable
        result: asyncio.Future[Any] = asyncio.Future()
        self._queue.append(_Queued(write, item, can_wait, result))
        self._working = self._working or asyncio.create_task(self._work(), name="writer", context=Context())
        if not can_wait or len(self._queue) >= self._enough:
            self._gathered.set()
        return result

    async def close(self, seconds: float) -> None:
        """Commits what is queued, unless the database stays away for this long."""
        if working := self._working:
            await asyncio.wait([working], timeout=seconds)
        self._closed = True
        if working := self._working:
            _log.error("Stopping with writes that the database has not taken. None of them was acknowledged.")
            working.cancel()
            await asyncio.wait([working])
        await self._disconnect()

    async def _work(self) -> None:
        try:
            while batch := self._queue[:MOST_IN_BATCH]:
                metrics.WRITER_QUEUE.set(len(self._queue))
                # One transaction for each kind, so that nodes never take two kinds of lock in opposite orders.
                for write in dict.fromkeys([queued.write for queued in batch]):
                    await self._settle([queued for queued in batch if queued.write is write])
                del self._queue[: len(batch)]
                answered = sum([queued.can_wait for queued in batch])
                if _BUSY <= answered < MOST_IN_BATCH and all(queued.can_wait for queued in self._queue):
                    await self._gather(answered)
        finally:
            metrics.WRITER_QUEUE.set(0)
            self._working = None

    async def _gather(self, answered: int) -> None:
        """Waits a moment for the senders that were just answered to send again."""
        self._enough = min(len(self._queue) + answered, MOST_IN_BATCH)
        self._gathered.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(_GATHER_SECONDS):
                await self._gathered.wait()

    async def _settle(self, batch: list[_Queued]) -> None:
        try:
            results = await self._commit_patiently(batch)
        except Exception as error:
            if len(batch) > 1:
                for queued in batch:
                    await self._settle([queued])
            elif not batch[0].result.done():
                metrics.WRITER_FAILURES.labels("row").inc()
                batch[0].result.set_exception(Deleted() if lost_its_parent(error) else error)
            return
        for queued, result in zip(batch, results, strict=True):
            if not queued.result.done():
                queued.result.set_result(result)

    async def _commit_patiently(self, batch: list[_Queued]) -> Sequence[Any]:
        waits, timeouts = pauses(), 0
        while True:
            try:
                return await self._commit(batch)
            except Exception as error:
                # A second timeout, on a connection that was just made, is the write's own fault.
                timeouts += bool(self._connection and took_too_long(error))
                if timeouts > 1 or not will_pass(error):
                    self.stalled = self.disk_is_full = False
                    raise
                self._note_stall(error)
                metrics.WRITER_FAILURES.labels("unavailable").inc()
                metrics.WRITER_QUEUE.set(len(self._queue))
                await self._disconnect()
                await asyncio.sleep(next(waits))

    def _note_stall(self, error: Exception) -> None:
        if not self.disk_is_full and found_disk_full(error):
            _log.error("The database's disk is full. Waiting for space.")
            self.disk_is_full = True
        elif not self.stalled:
            _log.warning("The database took no write (%s). Waiting.", type(driver_error(error)).__name__)
        self.stalled = True

    async def _commit(self, batch: list[_Queued]) -> Sequence[Any]:
        started = time.perf_counter()
        self._connection = self._connection or await self._engine.connect()
        async with self._connection.begin():
            results = await batch[0].write(self._connection, [queued.item for queued in batch])
        self.stalled = self.disk_is_full = False
        metrics.WRITER_COMMIT.observe(time.perf_counter() - started)
        return results

    async def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(Exception):
                await connection.close()
