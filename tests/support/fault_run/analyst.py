"""A client that edits cells and layers, chats, and reads earlier versions."""

import asyncio
import re
import threading
from contextlib import suppress
from typing import NamedTuple

from gridmate.client import Client, Refusal
from tests.support.fake_claude_script import Gate, Reply
from tests.support.fault_run.requests import CutOff, call_tool, request
from tests.support.hub import TOKEN, eventually
from tests.support.wire import cells, sheet

NOTE_EVERY = 3
ROWS_READ = 12
# Two analysts share the 200 that a workbook can have.
MOST_NAMES = 90


def answer_to(question):
    return [f"{question} Part {part}. " for part in range(3)]


def slow_answer(request):
    first, *rest = answer_to(request["messages"][-1]["content"][-1]["text"])
    threading.Timer(0.4, (gate := Gate()).open).start()
    return Reply(first, gate, *rest)


def column(rows):
    """What the sheet holds after that many pushes."""
    return list(reversed(range(rows)))


def notes(rows):
    return {f"A{row}": f"Note {value}" for row, value in enumerate(column(rows), 1) if value % NOTE_EVERY == 0}


class Acknowledged(NamedTuple):
    version: int
    rows: int
    sync: int
    """How many times the sheet had been sent whole."""
    name: str = ""


class Analyst:
    """Pushes rows onto a sheet of a shared workbook, so that a lost, doubled or misplaced edit shows.

    Some rows have a note, which is sent alone and must follow its cell. The top row has a rule, which is replaced.
    """

    def __init__(self, run, number):
        self.run, self.workbook, self.name = run, f"book-{number // 2}", f"Analyst{number}"
        self.rows = self.syncs = self.edited_at = 0
        self.turns, self.versions, self.named = [], [], []
        self.in_backup = self.sizes()
        self.editing, self.asking = asyncio.Lock(), asyncio.Lock()

    def sizes(self):
        return len(self.turns), len(self.versions), len(self.named)

    async def work(self):
        async with Client(self.run.url, TOKEN, self.workbook) as client, asyncio.TaskGroup() as tasks:
            self.syncs += 1
            await client.edit(*self._whole_sheet())
            tasks.create_task(self._edit(client))
            tasks.create_task(self._chat(client))

    async def compare(self, node):
        async with self.editing:
            await self._check_version(node.url, self.versions[-1], version="")
        for past in [self.run.chance.choice(self.versions), *self.named[-1:]]:
            await self._check_version(node.url, past, str(past.version))
        assert await self._stored_turns(node) == self.turns, f"{self.name}'s messages differ"

    async def accept_restore(self, node):
        """A restore loses the turns and versions since its backup, and no others."""

        async def settled():
            turns = await self._stored_turns(node)
            return not any(status == "streaming" for *_, status in turns) and (turns,)

        turns, versions, named = self.in_backup
        [stored] = await eventually(settled, 60)
        assert stored[:turns] == self.turns[:turns]
        self.turns = stored
        async with self.editing:
            del self.versions[versions:-1]
        del self.named[named:]

    def _whole_sheet(self):
        yield sheet(self.name)
        yield {"op": "clear", "sheet": self.name, "range": "A:A"}
        items = [{"range": at, "text": text} for at, text in notes(self.rows).items()]
        yield {"op": "notes", "sheet": self.name, "items": items}
        if self.rows:
            yield cells(f"{self.name}!A1", [[value] for value in column(self.rows)])
            yield self._rule(self.rows - 1)

    def _push(self, value):
        yield {"op": "insert", "sheet": self.name, "range": "1:1"}
        yield cells(f"{self.name}!A1", value)
        yield self._rule(value)
        if value % NOTE_EVERY == 0:
            note = {"range": "A1", "text": f"Note {value}"}
            yield {"op": "notes", "sheet": self.name, "within": "A1", "items": [note]}

    def _rule(self, value):
        rule = {"ranges": ["A1"], "kind": "cell_value", "operator": ">", "formulas": [f"={value}"], "bold": True}
        return {"op": "conditional_formats", "sheet": self.name, "items": [rule]}

    async def _edit(self, client):
        while True:
            async with self.editing:
                acks = {}
                for _ in range(self.run.chance.randint(1, 3)):
                    acks[self.rows + 1] = client.edit(*self._push(self.rows))
                    self.rows += 1
                await asyncio.gather(*acks.values(), return_exceptions=True)
                if refusals := [ack.exception() for ack in acks.values() if isinstance(ack.exception(), Refusal)]:
                    raise refusals[0]
                self.versions += [Acknowledged(ack.result(), rows, self.syncs) for rows, ack in acks.items()]
                self.edited_at = self.run.roll_call
                self.run.counts["edits"] += len(acks)
            await asyncio.sleep(self.run.chance.uniform(0.2, 1))

    async def _chat(self, client):
        while True:
            async with self.asking:
                question = f"Question {len(self.turns)} of {self.name}."
                reply = await client.ask(question, session=self.name)
                whole = "".join(answer_to(question))
                assert whole == reply.text if reply.status == "complete" else whole.startswith(reply.text), reply
                self.turns.append((question, reply.text, reply.status))
                self.run.counts[f"replies {reply.status}"] += 1
                with suppress(CutOff):
                    await self._look_back()
            await asyncio.sleep(self.run.chance.uniform(1, 5))

    async def _look_back(self):
        if not self.versions:
            return
        at = self.run.chance.randrange(len(self.versions))
        past, later = self.versions[at], self.run.chance.choice(self.versions[at : at + 30])
        choice = self.run.chance.random()
        if choice < 0.4:
            await self._check_version(self.run.url, past, str(past.version))
        elif choice < 0.85 and past.sync == later.sync:
            await self._check_comparison(past, later)
        elif len(self.named) < MOST_NAMES:
            await self._name(past)

    async def _name(self, past):
        """That makes it a checkpoint, from which later ones are then replayed."""
        name = f"{self.name}, sync {past.sync}, at {past.rows} rows"
        path = f"/api/workbooks/{self.workbook}/versions/{past.version}/name"
        await request(self.run.url, "PUT", path, json={"name": name})
        self.named.append(past._replace(name=name))
        self.run.counts["versions named"] += 1

    async def _check_version(self, url, known, version):
        what = f"{self.name} at {known}"
        query = {"range": f"{self.name}!A1:A{known.rows + 1}", "version": version}
        found = await request(url, "GET", f"/api/workbooks/{self.workbook}/cells", params=query)
        assert [value for [value] in found["values"]] == [*column(known.rows), None], f"The cells of {what} differ"

        # Only the tools show layers, and they cut a long list.
        top = self.run.chance.choice([1, self.run.chance.randint(1, known.rows)])
        shown = [f"A{row}" for row in range(top, top + ROWS_READ)]
        arguments = {"range": f"{self.name}!{shown[0]}:{shown[-1]}", "version": known.name or version}
        text = await call_tool(url, "read_range", workbook=self.workbook, **arguments)
        if "cannot reach its database" in text:
            raise CutOff
        expected = {at: note for at, note in notes(known.rows).items() if at in shown}
        assert dict(re.findall(r'Note at \w+!(\w+): "(.*)"', text)) == expected, f"The notes of {what} differ: {text}"
        rules = re.findall(r"Conditional format at \w+!(\w+): .* > (\d+)", text)
        assert rules == ([("A1", str(known.rows - 1))] if top == 1 else []), f"The rules of {what} differ: {text}"
        self.run.counts["past versions read" if version else "present versions read"] += 1

    async def _check_comparison(self, old, new):
        query = {"from": old.version, "to": new.version}
        found = await request(self.run.url, "GET", f"/api/workbooks/{self.workbook}/compare", params=query)
        what, pushed = f"{self.name} from {old} to {new}: {found}", new.rows - old.rows
        structure = [each for each in found["structure"] if each["sheet"] == self.name]
        moves = [(each["op"], each["range"]) for each in structure if each["op"] in ("insert", "delete")]
        assert moves == ([("insert", f"1:{pushed}")] if pushed else []), f"The inserts differ for {what}"
        edits = [each["new"].replace(",", "") for each in found["edits"] if each["cell"].startswith(f"{self.name}!")]
        assert edits == list(map(str, column(new.rows)[:pushed])), f"The edits differ for {what}"
        added = [(f"{self.name}!{at}", text) for at, text in notes(new.rows).items() if int(at[1:]) <= pushed]
        told = {each["text"] for each in structure if each["op"] == "notes"}
        assert told == {f'Note added at {at}: "{text}"' for at, text in added}, f"The notes differ for {what}"
        self.run.counts["comparisons"] += 1

    async def _stored_turns(self, node):
        said, path = [], f"/api/sessions/{self.name}/messages?limit=500"
        while not said or said[0]["seq"] > 1:
            page = await node.request("GET", path + (f"&before={said[0]['seq']}" if said else ""))
            if page.status_code == 404:
                return []
            said[:0] = page.json()["messages"]
        return [(q["text"], a["text"], a["status"]) for q, a in zip(said[::2], said[1::2], strict=True)]
