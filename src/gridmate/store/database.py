"""The one door to SQL: reads from a pool, and writes through the batch writer."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Table, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.settings import Settings
from gridmate.store.engines import create_engine, database_url
from gridmate.store.faults import Unavailable, found_disk_full, will_pass
from gridmate.store.migrate import migrate
from gridmate.store.writer import Writer

_Arguments = ParamSpec("_Arguments")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_DRAIN_SECONDS = 10
_READY_SECONDS = 3


class Database:
    def __init__(self, url: URL) -> None:
        self._readers = create_engine(url, reading=True)
        self._writing = create_engine(url)
        self._writer = Writer(self._writing)
        self._spare: AsyncConnection | None = None
        """A reader that stays out of the pool, since taking one and putting it back costs as much as a small query."""

    @property
    def disk_is_full(self) -> bool:
        """A write of this node's waits for space."""
        return self._writer.disk_is_full

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[AsyncConnection]:
        """Each statement sees all that is committed by then. Raises `Unavailable` while the database is away."""
        try:
            async with self._reader() as connection:
                yield connection
        except Exception as error:
            if will_pass(error):
                raise Unavailable(disk_is_full=self.disk_is_full or found_disk_full(error)) from error
            raise

    async def read(
        self,
        query: Callable[Concatenate[AsyncConnection, _Arguments], Awaitable[_Result]],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result:
        async with self.reading() as connection:
            return await query(connection, *arguments, **options)

    async def write(
        self,
        change: Callable[Concatenate[AsyncConnection, _Arguments], Awaitable[_Result]],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result:
        """Returns once the change is committed, whole. Raises `Deleted` if a row that it refers to is gone.

        The change must be safe to run twice, since a commit whose answer was lost is tried again.
        """

        def bound(connection: AsyncConnection) -> Awaitable[_Result]:
            return change(connection, *arguments, **options)

        result: _Result = await self._writer.submit(_run_each, bound, can_wait=False)
        return result

    def write_with_others(
        self, write: Callable[[AsyncConnection, list[_Item]], Awaitable[Sequence[_Result]]], item: _Item
    ) -> Awaitable[_Result]:
        """As `write`, for a kind of item that is cheaper to store many at a time."""
        return self._writer.submit(write, item, can_wait=True)

    async def scrub(self) -> None:
        """Call it after deleting. SQLite's log would otherwise keep the old pages until they were written over."""
        async with self.reading() as connection:
            if connection.dialect.name == "sqlite":
                await connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    async def is_ready(self) -> bool:
        try:
            async with asyncio.timeout(_READY_SECONDS), self.reading() as connection:
                await connection.execute(select(1))
        except (Unavailable, TimeoutError):
            return False
        return not self._writer.stalled

    async def close(self) -> None:
        await self._writer.close(_DRAIN_SECONDS)
        if self._spare:
            await self._spare.close()
        await self._readers.dispose()
        await self._writing.dispose()

    @asynccontextmanager
    async def _reader(self) -> AsyncIterator[AsyncConnection]:
        connection, self._spare = self._spare, None
        connection = connection or await self._readers.connect()
        try:
            yield connection
            if self._spare is None and not connection.invalidated:
                self._spare, connection = connection, None
        finally:
            if connection:
                await asyncio.shield(connection.close())


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """Migrates first, and drains the writer on the way out."""
    await migrate(settings)
    database = Database(database_url(settings))
    try:
        yield database
    finally:
        await database.close()


def insert(connection: AsyncConnection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def in_chunks(items: Sequence[_Item], size: int = 500) -> Iterator[Sequence[_Item]]:
    """For `IN` lists, since a statement can have only so many parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))


async def _run_each(
    connection: AsyncConnection, changes: list[Callable[[AsyncConnection], Awaitable[Any]]]
) -> list[Any]:
    return [await change(connection) for change in changes]
