"""A bare socket to the hub, which shows a test every frame."""

import asyncio
import json
import uuid

from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from gridmate.files.read import in_frames, read_changes

FINAL = {"complete", "cancelled", "interrupted", "failed"}


def new_id():
    return uuid.uuid4().hex


def sheet(name, **fields):
    return {"op": "sheet", "sheet": name, **fields}


def cells(reference, values, formulas=None, formats=None):
    """`cells("Inputs!B4", 0.09)` or `cells("Inputs!A4", [["WACC", 0.09]])`."""
    name, _, at = reference.rpartition("!")
    grids = {"values": values, "formulas": formulas, "formats": formats}
    given = {key: grid if isinstance(grid, list) else [[grid]] for key, grid in grids.items() if grid is not None}
    return {"op": "cells", "sheet": name.strip("'"), "at": at, **given}


def text_of(content):
    """All the text of a system prompt, a list of messages or a tool result."""
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        return content.get("text") or text_of(content.get("content", ""))
    return "\n".join(map(text_of, content))


def context_of(request):
    return text_of(request["system"]).split("\n<current_context>\n")[1].split("\n</current_context>")[0]


class Wire:
    def __init__(self, socket, model):
        self.socket, self.model, self.seen = socket, model, []

    @classmethod
    async def open(cls, port, model, **options):
        return cls(
            await connect(f"ws://127.0.0.1:{port}/ws", proxy=None, max_size=None, **{"max_queue": None} | options),
            model,
        )

    def drop(self):
        """As a lost network would."""
        self.socket.transport.abort()

    async def greet(self, workbook, client, token):
        self.workbook, self.client = workbook, client or new_id()
        await self.send(self.hello(workbook, self.client, token))
        self.welcome = await self.until("welcome")
        self.n = self.welcome["last_n"]

    @staticmethod
    def hello(workbook, client, token):
        book = {"id": workbook, "name": "Book.xlsx"}
        return {"type": "hello", "protocol": 1, "token": token, "client": client, "workbook": book}

    async def send(self, frame):
        await self.socket.send(json.dumps(frame))

    async def until(self, kind, **fields):
        """The next frame of that type, or of one of those types, with these values. A set stands for any of its own."""
        kinds = {kind} if isinstance(kind, str) else kind
        async with asyncio.timeout(60):
            while True:
                self.seen.append(frame := json.loads(await self.socket.recv()))
                wanted = (frame.get(k) in v if isinstance(v, set) else frame.get(k) == v for k, v in fields.items())
                if frame["type"] in kinds and all(wanted):
                    return frame
                assert frame["type"] != "error", frame

    async def close_code(self):
        try:
            while True:
                await self.until("error")
        except ConnectionClosed:
            return self.socket.close_code

    async def post(self, *changes, source="user"):
        """Sends an edit without waiting, and gives its number."""
        self.n += 1
        await self.send({"type": "edit", "n": self.n, "source": source, "changes": changes})
        return self.n

    async def edit(self, *changes, source="user"):
        return await self.until("ack", n=await self.post(*changes, source=source))

    async def refused(self, *changes, source="user"):
        """The error of an edit that must be refused."""
        answer = await self.until({"ack", "error"}, n=await self.post(*changes, source=source))
        assert answer["type"] == "error", answer
        return answer

    async def load(self, path):
        for changes in in_frames(read_changes(path)):
            await self.edit(*(change.model_dump(mode="json") for change in changes), source="load")

    async def begin(self, text, session="chat", **fields):
        """Sends a question, and gives its frame."""
        await self.send(question := {"type": "chat", "id": new_id(), "session": session, "text": text, **fields})
        return question

    async def reply_to(self, question):
        return await self.until("message", reply_to=question["id"], status=FINAL)

    async def ask(self, text, session="chat", **fields):
        """Gives the final reply. `request` is then the turn's first request to the model, if it made one."""
        earlier = len(self.model.requests)
        reply = await self.reply_to(await self.begin(text, session, **fields))
        self.request = next(iter(self.model.requests[earlier:]), None)
        return reply

    async def history(self, session="chat"):
        await self.send({"type": "open", "session": session})
        return (await self.until("history", session=session))["messages"]
