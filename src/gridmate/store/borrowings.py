"""What a turn took from elsewhere: the sessions that it named, and the sources that its snapshot quotes."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.protocol.memory import SessionLinks, SessionName
from gridmate.store.database import insert
from gridmate.store.memory_tables import quotations, session_links, sources
from gridmate.store.tables import chat_messages, chat_sessions, context_snapshots, new_key


class Orphan(NamedTuple):
    """Lines of a snapshot whose source has been deleted."""

    key: int
    message_key: int
    line_hashes: list[int]


# A source that was deleted while the turn ran gives null, as it would have if deleted later.
_UNLESS_DELETED = select(sources.c.key).where(sources.c.key == bindparam("source")).scalar_subquery()
_QUOTE = quotations.insert().values(source_key=_UNLESS_DELETED)
_ORPHANS = (
    select(quotations.c.key, quotations.c.message_key, quotations.c.line_hashes)
    .join(chat_messages)
    .where(quotations.c.source_key.is_(None), chat_messages.c.status != "streaming")
    .limit(20)
)


async def note_quotations(connection: AsyncConnection, message_key: int, hashes: Mapping[int, list[int]]) -> None:
    rows = [
        {"key": new_key(), "message_key": message_key, "source": source_key, "line_hashes": line_hashes}
        for source_key, line_hashes in hashes.items()
    ]
    await connection.execute(_QUOTE, rows)


async def orphans(connection: AsyncConnection) -> list[Orphan]:
    """Some of them, and none of a turn that may still rewrite its snapshot."""
    return [Orphan(*row) for row in await connection.execute(_ORPHANS)]


async def lock_snapshot(connection: AsyncConnection, message_key: int) -> bytes | None:
    query = select(context_snapshots.c.data).where(context_snapshots.c.message_key == message_key)
    return (await connection.scalars(query.with_for_update())).first()


async def rewrite_snapshot(connection: AsyncConnection, message_key: int, data: bytes) -> None:
    await connection.execute(
        update(context_snapshots).where(context_snapshots.c.message_key == message_key).values(data=data)
    )


async def settle(connection: AsyncConnection, orphan: Orphan) -> None:
    await connection.execute(delete(quotations).where(quotations.c.key == orphan.key))


async def link(connection: AsyncConnection, from_key: int, to_keys: Collection[int]) -> None:
    rows = [{"from_key": from_key, "to_key": key} for key in to_keys]
    await connection.execute(insert(connection, session_links).on_conflict_do_nothing(), rows)


async def links(connection: AsyncConnection, session_key: int) -> SessionLinks:
    async def names(near: str, far: str) -> list[SessionName]:
        query = select(*(chat_sessions.c[name] for name in SessionName.model_fields)).order_by(chat_sessions.c.number)
        query = query.where(session_links.c[near] == session_key, session_links.c[far] == chat_sessions.c.key)
        return [SessionName(**row._mapping) for row in await connection.execute(query)]

    return SessionLinks(refers_to=await names("from_key", "to_key"), referred_to_by=await names("to_key", "from_key"))
