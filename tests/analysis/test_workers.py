import asyncio
import os
import sys
import time

import psutil
import pytest

from gridmate.analysis.workers import MAX_WORKER_BYTES, dismiss_workers, with_worker
from gridmate.errors import Refusal
from gridmate.workbook.addresses import Area


def call(key, function, *args, seconds=60):
    return with_worker(key, lambda worker: worker.call(function, *args), seconds)


async def gone(pid):
    while psutil.pid_exists(pid):  # noqa: ASYNC110
        await asyncio.sleep(0.01)


async def test_a_key_keeps_its_process_through_a_refusal():
    pid = await call("kept", os.getpid)
    with pytest.raises(Refusal, match="not an address"):
        await call("kept", Area.parse, "nonsense")
    assert await call("kept", os.getpid) == pid != os.getpid()


async def test_a_worker_gets_none_of_the_hubs_secrets(monkeypatch):
    monkeypatch.setenv("GRIDMATE_TOKEN", "secret")
    assert await call("fresh", os.getenv, "GRIDMATE_TOKEN") is None


async def test_the_deadline_kills_the_process():
    pid = await call("slow", os.getpid)
    with pytest.raises(Refusal, match=r"limit of 0\.05 seconds"):
        await call("slow", time.sleep, 600, seconds=0.05)
    await gone(pid)


async def test_a_cancel_kills_the_process():
    pid = await call("cancelled", os.getpid)
    task = asyncio.create_task(call("cancelled", time.sleep, 600))
    await asyncio.sleep(0)
    task.cancel()
    await gone(pid)
    assert task.cancelled()


async def test_a_worker_dismissed_at_work_finishes_and_is_not_kept():
    task = asyncio.create_task(call("dismissed", os.getpid))
    await asyncio.sleep(0)
    dismiss_workers("dismissed")
    await gone(await task)


async def test_a_crash_is_a_refusal_and_the_next_call_works():
    with pytest.raises(Refusal, match="engine stopped"):
        await call("crashing", os._exit, 1)
    assert await call("crashing", abs, -2) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
async def test_a_worker_cannot_take_more_than_its_memory():
    with pytest.raises(Refusal, match="memory"):
        await call("greedy", bytes, MAX_WORKER_BYTES + 1)
