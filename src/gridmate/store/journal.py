"""Each workbook's journal: a chain of entries, each naming its parent's stamp, with the workbook's row as its head."""

import sqlite3
from collections.abc import Collection, Mapping
from functools import partial
from itertools import compress
from typing import NamedTuple

from sqlalchemy import BigInteger, bindparam, delete, func, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.protocol.changes import Author
from gridmate.store.sqlite import run_in_its_thread
from gridmate.store.tables import BEGINS_SPELL, journal, workbooks

_ROW_OVERHEAD_BYTES = 150


class Entry(NamedTuple):
    """One edit. A refused one is stored too, since it uses up its number."""

    workbook_key: int
    version: int
    stamp: int
    parent: int
    client: str
    n: int
    at: float
    author: Author
    refusal: str | None = None
    """Its code and message, as a JSON list."""
    begins_spell: bool = False
    effects: bytes | None = None
    changes: bytes | None = None
    """None if it was refused, or if the first release let it go."""


class Append(NamedTuple):
    entry: Entry
    cells: int
    text_bytes: int


class SpellStart(NamedTuple):
    version: int
    author: Author


class StoredEffects(NamedTuple):
    version: int
    at: float
    author: Author
    effects: bytes


# Appends are the drivers' own SQL, since SQLAlchemy's work on each row's parameters is a tenth of an edit's cost.
# A commit whose answer was lost is tried again, and must find its own rows.
_COLUMNS = ", ".join(Entry._fields)
_SQLITE_SWAP_HEAD = "UPDATE workbooks SET version = ?, stamp = ?, cells = ?, bytes = ? WHERE key = ? AND stamp = ?"
_SQLITE_HEAD = "SELECT stamp FROM workbooks WHERE key = ?"
_SQLITE_INSERT = f"INSERT INTO journal ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
# One statement for the whole batch. It locks in order of key, so that two nodes never wait for each other's rows.
_POSTGRES_APPEND = f"""
WITH asked ({_COLUMNS}, cells, bytes) AS (
    SELECT * FROM unnest(
        $1::int8[], $2::int8[], $3::int8[], $4::int8[], $5::text[], $6::int8[],
        $7::float8[], $8::text[], $9::text[], $10::bool[], $11::bytea[], $12::bytea[], $13::int8[], $14::int8[]
    )
), locked AS (
    SELECT key FROM workbooks WHERE key = ANY($1) ORDER BY key FOR NO KEY UPDATE
), heads AS (
    UPDATE workbooks SET version = asked.version, stamp = asked.stamp, cells = asked.cells, bytes = asked.bytes
    FROM asked JOIN locked ON locked.key = asked.workbook_key
    WHERE workbooks.key = locked.key AND workbooks.stamp IN (asked.parent, asked.stamp)
    RETURNING workbooks.stamp
), added AS (
    INSERT INTO journal ({_COLUMNS}) SELECT {_COLUMNS} FROM asked JOIN heads USING (stamp) ON CONFLICT DO NOTHING
)
SELECT stamp FROM heads
"""
_EFFECTS = (
    select(journal.c.version, journal.c.at, journal.c.author, journal.c.effects)
    .where(journal.c.workbook_key == bindparam("key"), journal.c.effects.is_not(None))
    .where(journal.c.version > bindparam("after"), journal.c.version <= bindparam("up_to"))
    .order_by(journal.c.version.desc())
    .limit(bindparam("newest", type_=BigInteger))
)


_SPELLS = select(journal.c.version, journal.c.author).where(journal.c.workbook_key == bindparam("key"), BEGINS_SPELL)
_SPELLS = _SPELLS.where(journal.c.version <= bindparam("up_to"))
_BEGUN_BEFORE = (
    select(func.coalesce(func.max(journal.c.version), 0))
    .where(journal.c.workbook_key == bindparam("key"), BEGINS_SPELL, journal.c.version <= bindparam("first"))
    .correlate(None)
)
_SPELLS_SINCE = _SPELLS.where(journal.c.version >= _BEGUN_BEFORE.scalar_subquery()).order_by(journal.c.version)


async def append(connection: AsyncConnection, appends: list[Append]) -> list[bool]:
    """Adds each entry whose parent is still the head, and says which those were."""
    if connection.dialect.name == "postgresql":
        columns = zip(*[(*entry, *size) for entry, *size in appends], strict=True)
        heads = set((await connection.exec_driver_sql(_POSTGRES_APPEND, tuple(columns))).scalars())
        return [entry.stamp in heads for entry, _, _ in appends]
    return await run_in_its_thread(connection, partial(_append_to_sqlite, appends))


def _append_to_sqlite(appends: list[Append], connection: sqlite3.Connection) -> list[bool]:
    swaps = [(entry.version, entry.stamp, *size, entry.workbook_key, entry.parent) for entry, *size in appends]
    entries = [append.entry for append in appends]
    won = [True] * len(entries)
    if connection.executemany(_SQLITE_SWAP_HEAD, swaps).rowcount != len(swaps):
        won = [connection.execute(_SQLITE_HEAD, [each.workbook_key]).fetchall() == [(each.stamp,)] for each in entries]
    connection.executemany(_SQLITE_INSERT, compress(entries, won))
    return won


async def entries_after(connection: AsyncConnection, key: int, version: int, limit: int) -> list[Entry]:
    """Without their effects, which a replay does not need."""
    columns = (column for column in journal.c if column is not journal.c.effects)
    query = select(*columns).where(journal.c.workbook_key == key, journal.c.version > version)
    rows = await connection.execute(query.order_by(journal.c.version).limit(limit))
    return [Entry(**row._mapping) for row in rows]


async def stamp_at(connection: AsyncConnection, key: int, version: int) -> int | None:
    query = select(journal.c.stamp).where(journal.c.workbook_key == key, journal.c.version == version)
    return (await connection.scalars(query)).first()


async def first_answer(connection: AsyncConnection, key: int, client: str, n: int) -> tuple[int, str | None] | None:
    """The version and the refusal of that edit, unless it has been pruned."""
    query = select(journal.c.version, journal.c.refusal).where(
        journal.c.workbook_key == key, journal.c.client == client, journal.c.n == n
    )
    row = (await connection.execute(query.order_by(journal.c.version.desc()).limit(1))).first()
    return (row.version, row.refusal) if row else None


async def effects_between(
    connection: AsyncConnection, key: int, after: int, up_to: int, newest: int | None = None
) -> list[StoredEffects]:
    """Oldest first."""
    within = {"key": key, "after": after, "up_to": up_to, "newest": newest or up_to}
    rows = await connection.execute(_EFFECTS, within)
    return [StoredEffects(*row) for row in rows][::-1]


async def last_change(connection: AsyncConnection, key: int, up_to: int) -> int:
    """The latest entry that had an effect, or 0. A newer file's are not listed, so all of its entries count."""
    query = select(journal.c.version).where(journal.c.workbook_key == key, journal.c.version <= up_to)
    query = query.where(journal.c.effects.is_not(None) | (journal.c.author == "reload"))
    return await connection.scalar(query.order_by(journal.c.version.desc()).limit(1)) or 0


async def spells(connection: AsyncConnection, key: int, after: int, up_to: int) -> list[SpellStart]:
    """Those that have an edit between the two versions, oldest first. The first may have begun earlier."""
    rows = await connection.execute(_SPELLS_SINCE, {"key": key, "first": after + 1, "up_to": up_to})
    return [SpellStart(*row) for row in rows]


async def newest_spells(connection: AsyncConnection, key: int, up_to: int, limit: int) -> list[SpellStart]:
    rows = await connection.execute(
        _SPELLS.order_by(journal.c.version.desc()).limit(limit), {"key": key, "up_to": up_to}
    )
    return [SpellStart(*row) for row in rows]


async def first_spells(connection: AsyncConnection, key: int, limit: int) -> list[SpellStart]:
    rows = await connection.execute(_SPELLS.order_by(journal.c.version).limit(limit), {"key": key, "up_to": 2**62})
    return [SpellStart(*row) for row in rows]


async def times(connection: AsyncConnection, key: int, versions: Collection[int]) -> dict[int, float]:
    query = select(journal.c.version, journal.c.at).where(
        journal.c.workbook_key == key, journal.c.version.in_(versions)
    )
    return dict((await connection.execute(query)).all())


async def version_at(connection: AsyncConnection, key: int, moment: float) -> int:
    """The latest by then, or 0 if no entry on record is that old."""
    query = select(func.max(journal.c.version)).where(journal.c.workbook_key == key, journal.c.at <= moment)
    return int(await connection.scalar(query) or 0)


async def replace_changes(connection: AsyncConnection, key: int, changes: Mapping[int, bytes | None]) -> None:
    await _replace(connection, key, "changes", changes)


async def replace_effects(connection: AsyncConnection, key: int, effects: Mapping[int, bytes | None]) -> None:
    await _replace(connection, key, "effects", effects)


async def reaching_back_before(connection: AsyncConnection, moment: float) -> set[int]:
    """The keys of the workbooks whose oldest entry is older than that."""
    oldest = (journal.c.workbook_key == workbooks.c.key) & (journal.c.version == workbooks.c.pruned_version + 1)
    return set(await connection.scalars(select(workbooks.c.key).join(journal, oldest).where(journal.c.at < moment)))


async def last_due(connection: AsyncConnection, key: int, before: float, most_bytes: int) -> int:
    """The latest entry that is too old or beyond the size, or 0."""
    size = sum(func.coalesce(func.length(column), 0) for column in (journal.c.effects, journal.c.changes))
    from_newest = func.sum(size + _ROW_OVERHEAD_BYTES).over(order_by=journal.c.version.desc())
    sized = select(journal.c.version, journal.c.at, from_newest.label("bytes")).where(journal.c.workbook_key == key)
    entries = sized.subquery()
    due = select(func.max(entries.c.version)).where((entries.c.at < before) | (entries.c.bytes > most_bytes))
    return await connection.scalar(due) or 0


async def prune(connection: AsyncConnection, key: int, up_to: int) -> None:
    """A checkpoint must cover that version."""
    further = update(workbooks).where(workbooks.c.key == key, workbooks.c.pruned_version < up_to)
    await connection.execute(further.values(pruned_version=up_to))
    own = journal.c.workbook_key == key
    await connection.execute(delete(journal).where(own, journal.c.version <= up_to))
    await connection.execute(update(journal).where(own, journal.c.version == up_to + 1).values(begins_spell=True))


async def _replace(connection: AsyncConnection, key: int, column: str, values: Mapping[int, bytes | None]) -> None:
    if values:
        statement = update(journal).where(journal.c.workbook_key == key, journal.c.version == bindparam("of_version"))
        await connection.execute(statement, [{"of_version": at, column: new} for at, new in values.items()])
