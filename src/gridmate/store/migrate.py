"""Brings the database's schema up to this release. Nodes that start together take turns, so only the first migrates."""

from pathlib import Path

from sqlalchemy import URL, Connection, text
from sqlalchemy.exc import SQLAlchemyError

from gridmate.errors import Refusal
from gridmate.store.engines import create_engine
from gridmate.store.faults import driver_error

_SHIPPED = Path(__file__).with_name("migrations")
MIGRATIONS = _SHIPPED if _SHIPPED.is_dir() else Path(__file__).parents[3] / "migrations"

_LOCK = int.from_bytes(b"gridmate", "big")


async def migrate(url: URL) -> None:
    engine = create_engine(url)
    try:
        async with engine.begin() as connection:
            await connection.run_sync(_upgrade)
    except Exception as error:
        if not isinstance(error, OSError | SQLAlchemyError) and not type(error).__module__.startswith("asyncpg"):
            raise
        raise _unreachable(url, driver_error(error)) from None
    finally:
        await engine.dispose()


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _LOCK})
    else:
        connection.execute(text("BEGIN IMMEDIATE"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise Refusal("database", "The database was written by a newer Gridmate. Upgrade this one.") from None


def _unreachable(url: URL, cause: BaseException) -> Refusal:
    reason = (str(cause).splitlines() or ["it did not answer"])[0].rstrip(".")
    if url.drivername == "sqlite":
        return Refusal("database", f"Cannot use {url.database}: {reason}. Check GRIDMATE_HOME and its disk.")
    place = f"{url.host or 'localhost'}:{url.port or 5432}"
    return Refusal("database", f"Cannot use Postgres at {place}: {reason}. Start it, or check GRIDMATE_DATABASE_URL.")
