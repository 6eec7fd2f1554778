"""SQLite connections that run a statement in one trip to their thread.

aiosqlite makes four: to open a cursor, execute, fetch and close. The trips cost more than a small statement does.
"""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from threading import Thread
from typing import Any, Self

import aiosqlite

# `secure_delete` overwrites what is deleted, which would otherwise stay readable in the file's free pages.
_PRAGMAS = ("busy_timeout=10000", "journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


async def connect_sqlite(path: str) -> aiosqlite.Connection:
    return await _Connection(partial(_open, path), iter_chunk_size=64)


def _open(path: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False)
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def _until_the_loop_closes(serve: Callable[[], None]) -> None:
    """A statement that was cancelled at shutdown may end when there is no event loop left to tell."""
    with suppress(RuntimeError):
        serve()


class _Connection(aiosqlite.Connection):
    def __init__(self, connector: Callable[[], sqlite3.Connection], iter_chunk_size: int) -> None:
        super().__init__(connector, iter_chunk_size)
        self._thread = Thread(target=_until_the_loop_closes, args=(self._thread.run,), daemon=True)

    def cursor(self) -> Any:
        return _Cursor(self._execute, self._conn)


class _Cursor:
    """As much of aiosqlite's cursor as SQLAlchemy uses."""

    def __init__(self, in_thread: Callable[..., Any], connection: sqlite3.Connection) -> None:
        self._in_thread, self._connection = in_thread, connection
        self._rows: list[Any] = []
        self.description: Any = None
        self.rowcount = -1
        self.lastrowid: int | None = None

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, statement: str, parameters: Any = ()) -> None:
        await self._in_thread(self._run, self._connection.execute, statement, parameters)

    async def executemany(self, statement: str, parameters: Iterable[Any]) -> None:
        await self._in_thread(self._run, self._connection.executemany, statement, parameters)

    async def fetchall(self) -> list[Any]:
        return self._rows

    async def close(self) -> None:
        pass

    def _run(self, execute: Callable[[str, Any], sqlite3.Cursor], statement: str, parameters: Any) -> None:
        cursor = execute(statement, parameters)
        self._rows = cursor.fetchall()
        self.description, self.rowcount, self.lastrowid = cursor.description, cursor.rowcount, cursor.lastrowid
        cursor.close()
