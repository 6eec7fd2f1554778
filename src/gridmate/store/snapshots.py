"""What the model saw in each turn, compressed."""

import time
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.store.database import insert
from gridmate.store.packing import unpack
from gridmate.store.tables import context_snapshots as snapshots
from gridmate.store.tables import workbooks


class Snapshot(NamedTuple):
    message_key: int
    workbook_key: int
    first_version: int
    """The version of the workbook when the turn began."""
    version: int
    """The newest that it has seen."""
    data: bytes
    """Packed JSON."""


async def add(connection: AsyncConnection, snapshot: Snapshot) -> None:
    row = {"message_key": snapshot.message_key, "workbook_key": snapshot.workbook_key, "created_at": time.time()}
    held = {"version": snapshot.version, "data": await _unless_purged(connection, snapshot)}
    await connection.execute(insert(connection, snapshots).on_conflict_do_nothing(), row | held)


async def extend(connection: AsyncConnection, snapshot: Snapshot) -> None:
    """Replaces a snapshot, unless it has been deleted or emptied meanwhile."""
    held = update(snapshots).where(snapshots.c.message_key == snapshot.message_key, snapshots.c.data.is_not(None))
    await connection.execute(held.values(version=snapshot.version, data=await _unless_purged(connection, snapshot)))


async def read(connection: AsyncConnection, message_key: int) -> bytes | None:
    """Its JSON; empty if it was purged."""
    row = (await connection.execute(select(snapshots.c.data).where(snapshots.c.message_key == message_key))).first()
    return unpack(row.data or b"") if row else None


async def purge(connection: AsyncConnection, workbook_key: int, from_version: int, up_to: int) -> None:
    """Empties the snapshots that saw one of these versions, and those that running turns are yet to store."""
    await connection.execute(update(workbooks).where(workbooks.c.key == workbook_key).values(purged_version=up_to))
    seen = update(snapshots).where(snapshots.c.workbook_key == workbook_key, snapshots.c.version >= from_version)
    await connection.execute(seen.values(data=None))


async def prune(connection: AsyncConnection, before: float) -> int:
    return (await connection.execute(delete(snapshots).where(snapshots.c.created_at < before))).rowcount


async def _unless_purged(connection: AsyncConnection, snapshot: Snapshot) -> bytes | None:
    purged = select(workbooks.c.purged_version).where(workbooks.c.key == snapshot.workbook_key)
    return (
        None
        if (await connection.scalar(purged.with_for_update(read=True)) or 0) > snapshot.first_version
        else snapshot.data
    )
