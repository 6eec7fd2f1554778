"""A file that a host keeps on the hub, and the MCP clients that propose edits to it."""

import asyncio
import itertools
import re
from collections import Counter
from contextlib import suppress

import openpyxl

from gridmate.client import Client, FileHost, Refusal
from gridmate.protocol.proposals import OPEN
from tests.support.fault_run.requests import CutOff, call_tool
from tests.support.files import written
from tests.support.hub import TOKEN, eventually
from tests.support.mcp import edits

WORKBOOK = "hosted"
CLIENTS = 2
TIMES_WRITTEN = {"written": {1}, "not written": {0}, "unknown": {0, 1}}
# The host never dies, so it reports each write that it makes. An `unconfirmed` one is a claim that never reached it.
_OF_STATUS = {"applied": "written", **dict.fromkeys(OPEN, "unknown")}


class HostedFile:
    """Each proposal pushes an entry onto the file, so one that is written twice shows, as does an untrue answer."""

    def __init__(self, run, path):
        self.run, self.path = run, path
        path.write_bytes(written(lambda book, sheet: sheet.write("A1", "First")))
        self.numbers = itertools.count(1)
        self.told = {}
        """For each entry, what its client was told, and what that means."""
        self.awaited = set()
        """The proposals whose end the host's client has yet to hear of."""
        self.before_restore = 0
        """Of the entries up to this one, the hub's record may have been taken back."""
        self.open_in_backup = set()
        self.reopened = Counter()
        """How often a restore has brought back each entry's proposal as still open, so that it may be written anew."""
        self.is_hosted = asyncio.Event()

    async def work(self):
        """After a restore, it may connect just as the next fault comes."""
        while True:
            try:
                await self._host()
            except Refusal as refusal:
                if refusal.code != "unreachable":
                    raise
            await asyncio.sleep(0.5)

    async def _host(self):
        self.awaited.clear()
        async with (
            Client(self.run.url, TOKEN, WORKBOOK, calculates=True) as client,
            FileHost(client, self.path, self.path, overwrite=True),
            asyncio.TaskGroup() as tasks,
        ):
            self.is_hosted.set()
            while True:
                proposal = await client.next_proposal("pending")
                if proposal.id not in self.awaited:
                    self.awaited.add(proposal.id)
                    tasks.create_task(self._decide(client, proposal))
                await asyncio.sleep(0.1)

    async def propose(self):
        await self.is_hosted.wait()
        while True:
            entry = f"Entry {next(self.numbers)}"
            self.told[entry] = ("", "unknown")
            with suppress(CutOff):
                text = await self._answer_to(entry)
                if not self._is_in_doubt(entry):
                    self.told[entry] = (text, _meaning(text))
            self.run.counts[f"proposals told as {self.told[entry][1]}"] += 1
            await asyncio.sleep(self.run.chance.uniform(0.5, 3))

    async def writes_again(self):
        before = len(self._entries())
        await eventually(lambda: len(self._entries()) > before, 200)

    def unanswered(self):
        return {entry for entry, (text, _) in self.told.items() if not text}

    def accept_restore(self):
        self.before_restore = len(self.told)
        self.reopened.update(self.open_in_backup)

    async def compare(self, node):
        async def mirror_is_the_file():
            entries = self._entries()
            found = await node.cells(f"Data!A1:A{len(entries) + 1}", WORKBOOK)
            return [value for [value] in found["values"]] == [*entries, None]

        await eventually(mirror_is_the_file)
        told = dict(self.told)
        stored = (await node.api("GET", f"/api/workbooks/{WORKBOOK}/proposals"))["proposals"]
        times = Counter(self._entries())
        for entry, (text, meaning) in told.items():
            self._check(entry, times[entry], meaning, f"after: {text}")
        for proposal in stored:
            entry, status = proposal["summary"], proposal["status"]
            meaning = "unknown" if self._is_in_doubt(entry) else _OF_STATUS.get(status, "not written")
            self._check(entry, times[entry], meaning, f"and is {status}")
        ended = {proposal["id"] for proposal in stored if proposal["status"] not in OPEN}
        await eventually(lambda: self.awaited.isdisjoint(ended))

    async def _answer_to(self, entry):
        """Does as each result says, as a model would."""
        push = edits(("Data!1:1", "insert", ""), ("Data!A1", "text", entry))
        text = await call_tool(self.run.url, "propose_edits", workbook=WORKBOOK, summary=entry, edits=push)
        while waiting := re.search(r'call proposal_result with proposal "(\w+)"', text):
            await asyncio.sleep(0.5)
            with suppress(CutOff):
                result = await call_tool(self.run.url, "proposal_result", workbook=WORKBOOK, proposal=waiting[1])
                text = text if "Try again" in result else result
        return text

    async def _decide(self, client, proposal):
        accept = None if self.run.chance.random() < 0.9 else []
        while True:
            try:
                await client.decide(proposal, accept)
                break
            except Refusal as refusal:
                if refusal.code == "not_found" and self._is_in_doubt(proposal.summary):
                    break
                if refusal.code not in ("unreachable", "unavailable"):
                    raise
            await asyncio.sleep(0.5)
        try:
            await client.end_of(proposal)
        except Refusal as refusal:
            if refusal.code != "deleted" or not self._is_in_doubt(proposal.summary):
                raise
        self.awaited.discard(proposal.id)

    def _check(self, entry, times, meaning, said):
        least, most = min(TIMES_WRITTEN[meaning]), max(TIMES_WRITTEN[meaning]) + self.reopened[entry]
        assert least <= times <= most, f"{entry} is there {times} times, {said}"

    def _is_in_doubt(self, entry):
        return self.run.is_restoring or int(entry.split()[1]) <= self.before_restore

    def _entries(self):
        return [value for [value] in openpyxl.load_workbook(self.path)["Data"].iter_rows(values_only=True)]


def _meaning(text):
    """A client takes any other failure to mean that it may propose the same again."""
    if "Written, and read back." in text:
        return "written"
    return "unknown" if "It is not known" in text else "not written"
