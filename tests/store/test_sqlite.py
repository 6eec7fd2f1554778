import asyncio
import threading

from gridmate.store.sqlite import connect_sqlite


def test_a_statement_that_outlives_its_event_loop_ends_quietly(monkeypatch):
    crashes, threads = [], []
    began, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr(threading, "excepthook", crashes.append)

    def slowly():
        threads.append(threading.current_thread())
        began.set()
        return may_end.wait(30)

    async def abandon_a_statement():
        connection = await connect_sqlite(":memory:")
        await connection.create_function("slowly", 0, slowly)
        running = asyncio.create_task(connection.cursor().execute("select slowly()"))
        await asyncio.to_thread(began.wait, 30)
        running.cancel()
        connection.stop()

    asyncio.run(abandon_a_statement())
    may_end.set()
    threads[0].join(30)
    assert (crashes, threads[0].is_alive()) == ([], False)
