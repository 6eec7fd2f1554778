"""The nodes, their load balancer, and the faults."""

import asyncio
import math
import random
import signal
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from gridmate.client import Refusal
from tests.support.fake_claude import FakeClaude
from tests.support.fault_run.analyst import Analyst, slow_answer
from tests.support.fault_run.hosted import CLIENTS, HostedFile
from tests.support.fault_run.saving import Saver
from tests.support.hub import HubProcess, eventually
from tests.support.services import Postgres, Redis

FAULTS = ["kill", "freeze", "wipe_redis", "crash_postgres", "restore_postgres", "kill_save"]


class FaultRun:
    def __init__(self, seed, analysts):
        self.chance, self._faults = random.Random(seed), random.Random(seed)
        self.analysts = [Analyst(self, number) for number in range(analysts)]
        self.counts, self.restores, self.roll_call, self.is_restoring = Counter(), 0, 0, False

    async def run(self, home, faults, minutes=math.inf):
        """Once the minutes are over, it causes no more faults."""
        self._ends = time.monotonic() + 60 * minutes
        self.hosted = HostedFile(self, home / "hosted.xlsx")
        self._saver = Saver(home, self._faults)
        async with AsyncExitStack() as stack:
            self.postgres, self.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            (model := stack.enter_context(FakeClaude())).default = slow_answer
            settings = {"database_url": self.postgres.url, "redis_url": self.redis.url, "history_tokens": 300}
            self.nodes = [HubProcess(home, model, **settings) for _ in range(2)]
            await asyncio.gather(*map(stack.enter_async_context, self.nodes))
            balancer = await asyncio.start_server(self._balance, "127.0.0.1", 0)
            stack.callback(balancer.close)
            self.url = f"http://127.0.0.1:{balancer.sockets[0].getsockname()[1]}"
            async with asyncio.TaskGroup() as tasks:
                working = [tasks.create_task(self._keep_at_work(each)) for each in (*self.analysts, self.hosted)]
                working += [tasks.create_task(self.hosted.propose()) for _ in range(CLIENTS)]
                await self._cause(faults)
                for task in working:
                    task.cancel()
            for node in self.nodes:
                assert "ERROR" not in node.log.read_text(), node.log.read_text()
        return self.counts

    async def _keep_at_work(self, client):
        while True:
            restores = self.restores
            try:
                await client.work()
            except* Refusal as refused:
                # Sending the workbook again would hide a loss, so only a restore may call for it.
                assert not refused.split(_asks_for_a_sync)[1], refused.exceptions
                assert self.restores > restores or self.is_restoring
                self.counts["syncs after a restore"] += 1

    async def _cause(self, faults):
        await self._everyone_has_edited()
        await self.hosted.is_hosted.wait()
        await self.crash_postgres(back_up=True)
        rounds = (self._faults.sample(FAULTS, len(FAULTS)) for _ in range(faults))
        for number, fault in enumerate([fault for kinds in rounds for fault in kinds][:faults], 1):
            if time.monotonic() > self._ends:
                break
            print(f"{time.strftime('%X')}  {number}: {fault}", flush=True)
            await asyncio.sleep(self._faults.uniform(0.2, 1.5))
            self.counts[fault] += 1
            await getattr(self, fault)()
        await self.hosted.writes_again()
        async with self._compared():
            pass

    async def kill(self):
        node = self._faults.choice(self.nodes)
        node.kill()
        await node.start()

    async def freeze(self):
        node = self._faults.choice(self.nodes)
        node.process.send_signal(signal.SIGSTOP)
        # The longest outlasts a reply's heartbeat and a transaction's lease.
        await asyncio.sleep(self._faults.choice([1, 2, 4, 17]))
        node.process.send_signal(signal.SIGCONT)

    async def wipe_redis(self):
        self.redis.crash()
        await asyncio.sleep(self._faults.uniform(0, 2))
        await asyncio.to_thread(self.redis.start)

    async def crash_postgres(self, back_up=None):
        sizes = [analyst.sizes() for analyst in self.analysts]
        unanswered = self.hosted.unanswered()
        await asyncio.to_thread(self.postgres.crash)
        unanswered |= self.hosted.unanswered()
        if back_up or self._faults.random() < 0.7:
            await asyncio.to_thread(self.postgres.back_up)
            for analyst, in_backup in zip(self.analysts, sizes, strict=True):
                analyst.in_backup = in_backup
            self.hosted.open_in_backup = unanswered
        await asyncio.to_thread(self.postgres.start)

    async def restore_postgres(self):
        async with self._compared():
            self.is_restoring = True
            for step in (self.postgres.crash, self.postgres.restore, self.postgres.start):
                await asyncio.to_thread(step)
            await self._everyone_has_edited()
            self.hosted.accept_restore()
            self.restores, self.is_restoring = self.restores + 1, False
            for analyst in self.analysts:
                await analyst.accept_restore(self.nodes[0])

    async def kill_save(self):
        version = await asyncio.to_thread(self._saver.kill_a_save)
        self.counts[f"killed saves that left the {version} file"] += 1

    @asynccontextmanager
    async def _compared(self):
        """Compares everything on both nodes. No question is asked meanwhile, but edits go on."""
        async with AsyncExitStack() as paused:
            await asyncio.gather(*(paused.enter_async_context(analyst.asking) for analyst in self.analysts))
            await self._everyone_has_edited()
            for node in self.nodes:
                await asyncio.gather(*(each.compare(node) for each in (*self.analysts, self.hosted)))
            yield

    async def _everyone_has_edited(self):
        """Twice, since the first acknowledgement may have been on its way."""
        for _ in range(2):
            self.roll_call += 1
            await eventually(lambda: all(a.edited_at == self.roll_call for a in self.analysts), 120)
        for node in self.nodes:
            await eventually(node.is_ready)

    async def _balance(self, reader, writer):
        async def pipe(source, sink):
            with suppress(OSError):
                while data := await source.read(65_536):
                    sink.write(data)
            sink.close()

        with suppress(OSError, asyncio.CancelledError):
            back_reader, back_writer = await asyncio.open_connection("127.0.0.1", self.chance.choice(self.nodes).port)
            await asyncio.gather(pipe(reader, back_writer), pipe(back_reader, writer))
        writer.close()


def _asks_for_a_sync(error):
    return isinstance(error, Refusal) and error.code == "resync"
