"""Drives two nodes and many clients through seeded faults, and compares what is stored with what was acknowledged.

scripts/faults [--faults 100] [--seed 1] [--analysts 12]
"""

import argparse
import asyncio
import random
import signal
import tempfile
import threading
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from gridmate.client import Client, Refusal
from tests.support.fake_claude import FakeClaude
from tests.support.fake_claude_script import Gate, Reply
from tests.support.hub import TOKEN, HubProcess, eventually
from tests.support.services import Postgres, Redis
from tests.support.wire import cells, sheet

FAULTS = ["kill", "freeze", "wipe_redis", "crash_postgres", "restore_postgres"]


def answer_to(question):
    return [f"{question} Part {part}. " for part in range(3)]


def slow_answer(request):
    first, *rest = answer_to(request["messages"][-1]["content"][-1]["text"])
    threading.Timer(0.4, (gate := Gate()).open).start()
    return Reply(first, gate, *rest)


class Analyst:
    """Pushes rows onto a sheet of a shared workbook, so that a lost, doubled or misplaced edit shows. And chats."""

    def __init__(self, run, number):
        self.run, self.workbook, self.name = run, f"book-{number // 2}", f"Analyst{number}"
        self.column, self.turns, self.turns_in_backup, self.edited_at = [], [], 0, 0
        self.editing, self.asking = asyncio.Lock(), asyncio.Lock()

    async def work(self):
        while True:
            restores = self.run.restores
            try:
                async with Client(self.run.url, TOKEN, self.workbook) as client, asyncio.TaskGroup() as tasks:
                    whole = [cells(f"{self.name}!A1", [[value] for value in self.column])] if self.column else []
                    await client.edit(sheet(self.name), {"op": "clear", "sheet": self.name, "range": "A:A"}, *whole)
                    tasks.create_task(self.edit(client))
                    tasks.create_task(self.chat(client))
            except* Refusal as refused:
                # Sending the sheet again would hide a loss, so only a restore may call for it.
                assert {refusal.code for refusal in refused.exceptions} == {"resync"}, refused.exceptions
                assert self.run.restores > restores or self.run.is_restoring
                self.run.counts["syncs after a restore"] += 1

    async def edit(self, client):
        while True:
            async with self.editing:
                acks = []
                for _ in range(self.run.chance.randint(1, 3)):
                    self.column.insert(0, len(self.column))
                    push = {"op": "insert", "sheet": self.name, "range": "1:1"}
                    acks.append(client.edit(push, cells(f"{self.name}!A1", self.column[0])))
                for result in await asyncio.gather(*acks, return_exceptions=True):
                    if isinstance(result, Refusal):
                        raise result
                self.edited_at = self.run.roll_call
                self.run.counts["edits"] += len(acks)
            await asyncio.sleep(self.run.chance.uniform(0.2, 1))

    async def chat(self, client):
        while True:
            async with self.asking:
                question = f"Question {len(self.turns)} of {self.name}."
                reply = await client.ask(question, session=self.name)
                whole = "".join(answer_to(question))
                assert whole == reply.text if reply.status == "complete" else whole.startswith(reply.text), reply
                self.turns.append((question, reply.text, reply.status))
                self.run.counts[f"replies {reply.status}"] += 1
            await asyncio.sleep(self.run.chance.uniform(1, 5))

    async def stored_turns(self, node):
        said, path = [], f"/api/sessions/{self.name}/messages?limit=500"
        while not said or said[0]["seq"] > 1:
            page = await node.request("GET", path + (f"&before={said[0]['seq']}" if said else ""))
            if page.status_code == 404:
                return []
            said[:0] = page.json()["messages"]
        return [(q["text"], a["text"], a["status"]) for q, a in zip(said[::2], said[1::2], strict=True)]

    async def compare(self, node):
        async with self.editing:
            found = await node.cells(f"{self.name}!A1:A{len(self.column) + 1}", self.workbook)
            assert [value for [value] in found["values"]] == [*self.column, None], f"{self.name}'s edits differ"
        assert await self.stored_turns(node) == self.turns, f"{self.name}'s messages differ"

    async def accept_restored_chat(self, node):
        """A restore loses the turns since its backup, and no others."""

        async def settled():
            turns = await self.stored_turns(node)
            return not any(status == "streaming" for *_, status in turns) and (turns,)

        [stored] = await eventually(settled, 60)
        assert stored[: self.turns_in_backup] == self.turns[: self.turns_in_backup]
        self.turns = stored


class FaultRun:
    def __init__(self, seed, analysts):
        self.chance, self._faults = random.Random(seed), random.Random(seed)
        self.analysts = [Analyst(self, number) for number in range(analysts)]
        self.counts, self.restores, self.roll_call, self.is_restoring = Counter(), 0, 0, False

    async def run(self, home, faults):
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
                working = [tasks.create_task(analyst.work()) for analyst in self.analysts]
                await self._cause(faults)
                for task in working:
                    task.cancel()
            for node in self.nodes:
                assert "ERROR" not in node.log.read_text(), node.log.read_text()
        return self.counts

    async def _cause(self, faults):
        await self._everyone_has_edited()
        await self.crash_postgres(back_up=True)
        rounds = (self._faults.sample(FAULTS, len(FAULTS)) for _ in range(faults))
        for fault in [fault for kinds in rounds for fault in kinds][:faults]:
            await asyncio.sleep(self._faults.uniform(0.2, 1.5))
            self.counts[fault] += 1
            await getattr(self, fault)()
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
        turns = [len(analyst.turns) for analyst in self.analysts]
        await asyncio.to_thread(self.postgres.crash)
        if back_up or self._faults.random() < 0.7:
            await asyncio.to_thread(self.postgres.back_up)
            for analyst, count in zip(self.analysts, turns, strict=True):
                analyst.turns_in_backup = count
        await asyncio.to_thread(self.postgres.start)

    async def restore_postgres(self):
        async with self._compared():
            self.is_restoring = True
            for step in (self.postgres.crash, self.postgres.restore, self.postgres.start):
                await asyncio.to_thread(step)
            await self._everyone_has_edited()
            self.restores, self.is_restoring = self.restores + 1, False
            for analyst in self.analysts:
                await analyst.accept_restored_chat(self.nodes[0])

    @asynccontextmanager
    async def _compared(self):
        """Compares everything on both nodes. No question is asked meanwhile, but edits go on."""
        async with AsyncExitStack() as paused:
            await asyncio.gather(*(paused.enter_async_context(analyst.asking) for analyst in self.analysts))
            await self._everyone_has_edited()
            for node in self.nodes:
                for analyst in self.analysts:
                    await analyst.compare(node)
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("--faults", 100), ("--seed", 1), ("--analysts", 12)):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        counts = asyncio.run(FaultRun(options.seed, options.analysts).run(Path(home), options.faults))
    print(f"Nothing acknowledged was lost, doubled or reordered in {options.faults} faults.")
    print("\n".join(f"{count:8,}  {what}" for what, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
