import asyncio

import asyncpg
import pytest
from sqlalchemy import insert, select, text
from sqlalchemy.exc import IntegrityError

from gridmate.settings import Settings
from gridmate.store import users, workbooks
from gridmate.store.database import open_database
from gridmate.store.faults import Deleted, Unavailable
from gridmate.store.tables import users as users_table
from tests.support.hub import eventually
from tests.support.services import Postgres


async def add(connection, name):
    row = {"key": abs(hash(name)), "identity": name, "name": name, "created_at": 0}
    await connection.execute(insert(users_table), row)


async def names(connection):
    return sorted(await connection.scalars(select(users_table.c.name)))


async def test_writes_that_queue_together_share_one_commit(database):
    batches = []

    async def note(connection, items):
        batches.append(items)
        return [item * 2 for item in items]

    assert await asyncio.gather(*(database.write_with_others(note, item) for item in range(3))) == [0, 2, 4]
    assert batches == [[0, 1, 2]]


async def test_a_row_that_cannot_be_stored_fails_alone(database):
    results = await asyncio.gather(*(database.write(add, name) for name in "abac"), return_exceptions=True)
    assert [type(result) for result in results] == [type(None), type(None), IntegrityError, type(None)]
    assert await database.read(names) == ["a", "b", "c"]


async def test_a_late_write_finds_its_parent_deleted(database):
    with pytest.raises(Deleted):
        await database.write(workbooks.ensure, 404, "book", "Book", "")


async def test_any_text_comes_back_whole(database):
    name = "nul\x00 half\ud83d escape\uffff0000 🙂 '; --"
    assert (await database.write(users.ensure_user, "odd", name)).name == name


async def test_a_write_lands_even_if_its_sender_stops_waiting(database):
    sending = asyncio.create_task(database.write(add, "a"))
    await asyncio.sleep(0)
    sending.cancel()
    await database.write(add, "b")
    assert await database.read(names) == ["a", "b"]


async def test_closing_drains_the_queue(storage, tmp_path):
    settings = Settings(home=tmp_path, **storage)
    async with open_database(settings) as database:
        writes = [asyncio.create_task(database.write(add, str(number))) for number in range(50)]
        await asyncio.sleep(0)
    await asyncio.gather(*writes)
    async with open_database(settings) as database:
        assert len(await database.read(names)) == 50


async def test_a_full_disk_stays_the_cause_after_it_has_stopped_postgres(database):
    panic = ConnectionError("connection was closed in the middle of operation")
    panic.__cause__ = asyncpg.DiskFullError("could not write to file")
    faults, seen = [panic, ConnectionRefusedError()], []

    async def write(connection):
        seen.append(database.disk_is_full)
        if faults:
            raise faults.pop(0)

    await database.write(write)
    assert (seen, database.disk_is_full) == ([False, True, True], False)


async def test_while_the_database_is_down_writes_wait_and_reads_say_so(tmp_path):
    with Postgres() as postgres:
        async with open_database(Settings(home=tmp_path, database_url=postgres.url)) as database:
            await database.write(add, "before")
            postgres.crash()
            waiting = asyncio.create_task(database.write(add, "during"))
            with pytest.raises(Unavailable):
                await database.read(names)
            assert not await database.is_ready()
            assert not waiting.done()
            await asyncio.to_thread(postgres.start)
            await waiting
            await eventually(database.is_ready)
            assert await database.read(names) == ["before", "during"]


async def test_a_write_that_always_times_out_does_not_stop_the_writer(team, tmp_path):
    async def too_slow(connection):
        await connection.execute(text("set local statement_timeout = 10"))
        await connection.execute(text("select pg_sleep(60)"))

    async with open_database(Settings(home=tmp_path, **team)) as database:
        slow, quick = await asyncio.gather(database.write(too_slow), database.write(add, "a"), return_exceptions=True)
        assert ("timeout" in str(slow), quick, await database.is_ready()) == (True, None, True)


async def test_senders_that_were_answered_together_share_the_next_commit(database, monkeypatch):
    monkeypatch.setattr("gridmate.store.writer._GATHER_SECONDS", 1)
    sizes = []

    async def note(connection, items):
        sizes.append(len(items))
        return items

    async def send_twice(pause):
        await database.write_with_others(note, pause)
        await asyncio.sleep(pause)
        await database.write_with_others(note, pause)

    await asyncio.gather(*(send_twice(number / 100) for number in range(5)))
    assert sizes == [5, 5]


async def test_a_question_does_not_wait_while_edits_are_gathered(database, monkeypatch):
    monkeypatch.setattr("gridmate.store.writer._GATHER_SECONDS", 3_600)

    async def note(connection, items):
        return items

    await asyncio.gather(*(database.write_with_others(note, item) for item in range(5)))
    async with asyncio.timeout(60):
        await database.write(add, "a")
    assert await database.read(names) == ["a"]
