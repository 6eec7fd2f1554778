import asyncio
import runpy

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import text

import gridmate.server.app  # noqa: F401  (defines every table)
from gridmate.errors import Refusal
from gridmate.settings import Settings
from gridmate.store.database import open_database
from gridmate.store.migrate import MIGRATIONS, is_up_to_date, migrate
from gridmate.store.tables import metadata
from tests.support.exports import as_json, claude_chat
from tests.support.hub import gridmate as command
from tests.support.remembering import add_block, upload
from tests.support.services import free_port


@pytest.fixture
def template_database():
    return None


async def test_migrations_make_the_tables_that_the_code_describes(storage, tmp_path):
    async with open_database(Settings(home=tmp_path, **storage)) as database, database.reading() as connection:
        assert (
            await connection.run_sync(lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)) == []
        )


async def test_nodes_that_start_together_migrate_once(storage, tmp_path):
    assert not await is_up_to_date(Settings(home=tmp_path, **storage))
    runs = await asyncio.gather(*(asyncio.to_thread(command, tmp_path, "migrate", **storage) for _ in range(3)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3
    assert await is_up_to_date(Settings(home=tmp_path, **storage))


async def test_a_database_of_a_newer_release_is_left_alone(tmp_path):
    async with open_database(Settings(home=tmp_path)) as database:
        await database.write(
            lambda connection: connection.execute(text("update alembic_version set version_num = 'z'"))
        )
    with pytest.raises(Refusal, match="newer Gridmate"):
        await migrate(Settings(home=tmp_path))


async def test_an_address_is_read_as_libpq_would_read_it(postgres, tmp_path):
    url = postgres.new_database().replace("postgresql://", "postgres://") + "?sslmode=disable"
    await migrate(Settings(home=tmp_path, database_url=url))
    assert await is_up_to_date(Settings(home=tmp_path, database_url=url))


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://me:hunter2@127.0.0.1:{closed}/db", "Cannot use Postgres at 127.0.0.1"),
        ("postgresql://postgres:hunter2@127.0.0.1:{open}/absent", '"absent" does not exist'),
        ("mysql://me:hunter2@127.0.0.1/db", "must look like postgresql://"),
        ("hunter2", "must look like postgresql://"),
    ],
)
async def test_an_unusable_database_is_named_without_its_password(url, cause, postgres, tmp_path):
    with pytest.raises(Refusal, match=cause) as refusal:
        await migrate(Settings(home=tmp_path, database_url=url.format(closed=free_port(), open=postgres.port)))
    assert "hunter2" not in refusal.value.message


async def test_a_damaged_sqlite_file_is_named(tmp_path):
    (tmp_path / "gridmate.db").write_bytes(b"not a database, though long enough to be taken for one" * 10)
    with pytest.raises(Refusal, match=r"gridmate\.db: file is not a database"):
        await migrate(Settings(home=tmp_path))


async def test_stored_blocks_get_todays_fingerprints_and_private_imports_leave_the_search(hubs):
    hub = await hubs()
    await hub.connect()
    await upload(hub, "imports", "conversations.json", as_json(claude_chat("a", "Our lender is Norrbank.")))
    block = await add_block(hub, "fact", "The rating is BB+", scope="user")
    for as_it_was in (
        "update blocks set fingerprint = 'old', source_key = (select key from sources)",
        "update sources set details = replace(details, 'false', 'true')",
        "drop table deleted_imports",
    ):
        await hub.sql(as_it_was)

    def upgrade(connection):
        with Operations.context(MigrationContext.configure(connection)):
            runpy.run_path(str(next(MIGRATIONS.glob("versions/*_memory_keeps.py"))))["upgrade"]()

    await hub.services.database.write(lambda connection: connection.run_sync(upgrade))
    assert await hub.sql("select source_key from blocks") == [(None,)]
    assert (await add_block(hub, "fact", "the rating is BB+"))["id"] == block["id"]
    assert await hub.sql("select (select count(*) from postings), (select count(*) from passages)") == [(0, 1)]
