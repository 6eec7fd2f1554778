"""Users, their tokens, and what they have spent. A token is stored only as its hash."""

import hashlib
import secrets
import time
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.settings import DAY_SECONDS
from gridmate.store.database import insert
from gridmate.store.tables import daily_spend, new_key, users


class User(NamedTuple):
    key: int
    name: str
    identity: str
    token_hash: str | None = None
    created_at: float = 0
    revoked_at: float | None = None

    @property
    def has_issuer(self) -> bool:
        return self.identity.startswith("oidc:")


TOPIC = "users"
"""Hears when a user has been revoked, or given a new token."""
OWNER = User(1, "owner", "name:owner")
"""Whoever holds the hub's own token."""


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    # A token has 256 random bits, so a slow or salted hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


async def ensure_user(connection: AsyncConnection, identity: str, name: str) -> User:
    key = OWNER.key if identity == OWNER.identity else new_key()
    row = {"key": key, "identity": identity, "name": name, "created_at": time.time()}
    await connection.execute(insert(connection, users).on_conflict_do_nothing(), row)
    return (await _find(connection, users.c.identity == identity))[0]


async def by_token(connection: AsyncConnection, token: str) -> User | None:
    return next(iter(await _find(connection, users.c.token_hash == hash_token(token))), None)


async def by_identity(connection: AsyncConnection, identity: str) -> User | None:
    return next(iter(await _find(connection, users.c.identity == identity)), None)


async def by_keys(connection: AsyncConnection, keys: Collection[int]) -> list[User]:
    return await _find(connection, users.c.key.in_(keys))


async def list_users(connection: AsyncConnection) -> list[User]:
    return await _find(connection)


async def grant(connection: AsyncConnection, key: int, token: str | None) -> None:
    """Lets the user in, with this token in place of any earlier one."""
    granted = {"token_hash": token and hash_token(token), "revoked_at": None}
    await connection.execute(update(users).where(users.c.key == key).values(granted))


async def revoke(connection: AsyncConnection, key: int) -> None:
    await connection.execute(update(users).where(users.c.key == key).values(token_hash=None, revoked_at=time.time()))


async def delete_user(connection: AsyncConnection, key: int) -> None:
    await connection.execute(delete(users).where(users.c.key == key))


async def add_spend(connection: AsyncConnection, user_key: int, dollars: float) -> None:
    more = {"dollars": daily_spend.c.dollars + dollars}
    statement = insert(connection, daily_spend).on_conflict_do_update(index_elements=["user_key", "day"], set_=more)
    await connection.execute(statement, {"user_key": user_key, "day": _today(), "dollars": dollars})


async def spent_today(connection: AsyncConnection, user_key: int) -> float:
    query = select(daily_spend.c.dollars).where(daily_spend.c.user_key == user_key, daily_spend.c.day == _today())
    return await connection.scalar(query) or 0.0


async def _find(connection: AsyncConnection, *conditions: ColumnElement[bool]) -> list[User]:
    query = select(users).where(*conditions).order_by(users.c.created_at)
    return [User(*row) for row in await connection.execute(query)]


def _today() -> int:
    return int(time.time() // DAY_SECONDS)
