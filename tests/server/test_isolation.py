"""Walks every route and frame as another user and as nobody. A new one fails here until it is listed."""

import json
from typing import get_args

import pytest

from gridmate.protocol.frames import ClientFrame
from gridmate.server.app import ROUTES
from tests.support.fake_claude_script import Call, Reply
from tests.support.files import written
from tests.support.grid import grid_of
from tests.support.hub import eventually
from tests.support.skills import skill_text
from tests.support.wire import cells, sheet, text_of

SECRET = "anas-secret"
OPEN_TO_ALL = {"/", "/healthz", "/readyz", "/signin.json", "/taskpane", "/playground", "/diagnostics"}
OPEN_TO_ALL |= {"/sample.json", "/sample.xlsx"}
BLANK = written(lambda book, sheet: None)
ADVISOR = {"name": "Ben's", "viewpoint": "Ben's"}
EXPORT = json.dumps(
    [{"uuid": "u", "name": SECRET, "chat_messages": [{"uuid": "m", "sender": "human", "text": SECRET}]}]
)
MCP_READ = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "read_range", "arguments": {"workbook": "book", "range": "S!A1"}},
}

# Each route, with a request that would succeed for the owner of its `{id}`.
REQUESTS = {
    "GET /metrics": {},
    "GET /api/workbooks": {},
    "GET /api/account": {},
    "GET /api/export": {"params": {"format": "json"}},
    "GET /api/profile": {},
    "PUT /api/profile": {"json": {"name": "Ben"}},
    "GET /api/advisors": {},
    "POST /api/advisors": {"json": ADVISOR},
    "PUT /api/advisors/{id}": {"json": ADVISOR},
    "DELETE /api/advisors/{id}": {},
    "GET /api/skills": {},
    "POST /api/skills": {"files": {"file": ("SKILL.md", skill_text("bens").encode())}},
    "GET /api/skills/{id}": {},
    "DELETE /api/skills/{id}": {},
    "POST /api/files": {"files": {"file": ("a.csv", b"a,b\n1,2\n")}},
    "POST /api/files/download": {"files": {"grid": json.dumps(grid_of(BLANK)).encode(), "file": BLANK}},
    "DELETE /api/workbooks/{id}": {},
    "GET /api/workbooks/{id}/cells": {"params": {"range": "S!A1"}},
    "GET /api/workbooks/{id}/bands": {},
    "GET /api/workbooks/{id}/changes": {"params": {"session": "chat"}},
    "GET /api/workbooks/{id}/compare": {"params": {"from": 0}},
    "POST /api/workbooks/{id}/compare": {"files": {"file": ("a.csv", b"a,b\n1,2\n")}},
    "GET /api/workbooks/{id}/sessions": {},
    "POST /api/workbooks/{id}/pins": {"json": {"add_pins": ["S!A1"]}},
    "DELETE /api/workbooks/{id}/versions/{version}/name": {},
    "GET /api/workbooks/{id}/proposals": {},
    "GET /api/workbooks/{id}/versions": {},
    "POST /api/proposals/{id}/undo": {},
    "POST /api/workbooks/{id}/proposals": {"json": {"summary": "Ben's", "edits": [{"range": "S!A1", "kind": "clear"}]}},
    "PUT /api/workbooks/{id}/versions/{version}/name": {"json": {"name": "Ben's"}},
    "GET /api/workbooks/{id}/locks": {},
    "PUT /api/workbooks/{id}/locks": {"json": {"locks": []}},
    "GET /api/workbooks/{id}/outdated-tables": {},
    "GET /api/workbooks/{id}/audit": {},
    "GET /api/workbooks/{id}/blocks": {},
    "POST /api/workbooks/{id}/blocks": {"json": {"type": "fact", "content": "Ben's"}},
    "POST /api/workbooks/{id}/blocks/copy": {"json": {"original": "book"}},
    "GET /api/workbooks/{id}/advisor": {"params": {"session": "chat"}},
    "GET /api/workbooks/{id}/documents": {},
    "POST /api/workbooks/{id}/documents": {"files": {"file": ("a.txt", b"Ben's memo.")}},
    "GET /api/workbooks/{id}/imports": {},
    "POST /api/workbooks/{id}/imports": {"files": {"file": ("a.json", b"[]")}},
    "DELETE /api/workbooks/{id}/imports/deleted": {},
    "POST /api/workbooks/{id}/extractions": {"json": {"imports": []}},
    "GET /api/workbooks/{id}/jobs": {},
    "GET /api/sessions/{id}": {},
    "PATCH /api/sessions/{id}": {"json": {"title": "Ben's"}},
    "DELETE /api/sessions/{id}": {},
    "GET /api/sessions/{id}/messages": {},
    "GET /api/sessions/{id}/proposals": {},
    "GET /api/sessions/{id}/links": {},
    "GET /api/messages/{id}/context": {},
    "POST /api/messages/{id}/undo": {},
    "GET /api/proposals/{id}": {},
    "GET /api/proposals/{id}/place": {"params": {"range": "S!A1"}},
    "POST /api/proposals/{id}/decision": {"json": {"accept": [0]}},
    "POST /api/proposals/{id}/claim": {},
    "GET /api/proposals/{id}/writes/{place:int}": {},
    "POST /api/proposals/{id}/abandon": {},
    "POST /api/proposals/{id}/report": {"json": {"readings": []}},
    "PATCH /api/blocks/{id}": {"json": {"content": "Ben's"}},
    "DELETE /api/blocks/{id}": {},
    "DELETE /api/documents/{id}": {},
    "DELETE /api/imports/{id}": {},
    "POST /api/jobs/{id}/retry": {},
    "DELETE /api/jobs/{id}": {},
    "POST /mcp": {"json": MCP_READ, "headers": {"Accept": "application/json, text/event-stream"}},
}


@pytest.fixture
async def ana(hub, model):
    """Has one of everything, and a turn that waits for her approval."""
    token = await hub.add_user("ana")

    async def api(method, path, body=None, **options):
        return await hub.api(method, f"/api/{path}", body, token=token, **options)

    wire = await hub.connect(client="pane", token=token)
    await wire.edit(sheet("S"), cells("S!A1", SECRET))
    await api("PUT", "profile", {"name": SECRET})
    await api("POST", "workbooks/book/imports", files={"file": ("conversations.json", EXPORT.encode())})
    block = await api("POST", "workbooks/book/blocks", {"type": "requirement", "content": SECRET, "scope": "user"})
    document = await api("POST", "workbooks/book/documents", files={"file": ("memo.txt", f"On {SECRET}.".encode())})
    write = {"summary": SECRET, "edits": [{"range": "S!A1", "kind": "number", "content": "1"}]}
    model.script = [SECRET, Reply(Call("propose_edits", write))]
    reply, wire.question = await wire.ask(SECRET), await wire.begin(SECRET)
    wire.ids = {
        "workbooks": "book",
        "sessions": "chat",
        "messages": reply["id"],
        "proposals": (await wire.until("proposal"))["id"],
        "blocks": block["id"],
        "documents": document["id"],
        "imports": (await api("GET", "workbooks/book/imports"))["chats"][0]["id"],
        "jobs": (await api("GET", "workbooks/book/jobs"))["jobs"][0]["id"],
        "advisors": (await api("POST", "advisors", {"name": SECRET, "viewpoint": SECRET}))["id"],
        "skills": (await api("POST", "skills", files={"file": skill_text("anas", SECRET, SECRET).encode()}))["name"],
    }

    async def everything():
        paths = ["profile", "advisors", "skills/anas", "sessions/chat/proposals", "workbooks/book/cells?range=S!A1:B2"]
        paths += [f"workbooks/book/{part}" for part in ("blocks", "documents", "imports", "locks")]
        return [await api("GET", path) for path in paths]

    wire.everything = everything
    return wire


def test_every_route_is_walked():
    methods = {f"{m} {route.path}" for route in ROUTES for m in getattr(route, "methods", ()) if m != "HEAD"}
    assert methods == {*REQUESTS, *(f"GET {path}" for path in OPEN_TO_ALL)}
    assert [route.path for route in ROUTES if not hasattr(route, "methods")] == ["/ws", "/assets"]


async def test_no_route_shows_or_changes_another_users_data(storage, hub, ana):
    ben, before = await hub.add_user("ben"), await ana.everything()
    for line, options in REQUESTS.items():
        method, pattern = line.split()
        path = pattern.replace("{id}", ana.ids.get(pattern.split("/")[2], "") if "{id}" in pattern else "")
        path = path.replace("{version}", "1").replace("{place:int}", "0")
        for nobody in (None, "wrong"):
            assert (line, (await hub.request(method, path, token=nobody, **options)).status_code) == (line, 401)
        response = await hub.request(method, path, token=ben, **options)
        expected = {404} if "{id}" in pattern else {401} if path == "/metrics" else {200}
        assert (line, response.status_code in expected, SECRET in response.text) == (line, True, False)

    await hub.connect("own", token=ben)
    for path, body in [("blocks/copy", {"original": "book"}), ("extractions", {"imports": [ana.ids["imports"]]})]:
        assert (await hub.request("POST", f"/api/workbooks/own/{path}", body, token=ben)).status_code == 404
    for query in ("workbook=book", "session=chat"):
        assert SECRET not in (await hub.request("GET", f"/api/export?{query}", token=ben)).text
    assert await ana.everything() == before


async def test_no_frame_shows_or_changes_another_users_data(storage, hub, ana, model):
    before, ben = await ana.everything(), await hub.connect(client="pane", token=await hub.add_user("ben"))
    model.script = [Reply(Call("search_history", {"query": "anas secret"}), Call("read_range", {"range": "S!A1"}))]
    options = {"advisors": [ana.ids["advisors"]]}
    frames = {
        "hello": ben.hello("book", "pane", "wrong"),
        "edit": {"type": "edit", "n": 1, "source": "user", "changes": [sheet("S"), cells("S!B2", "Ben's")]},
        "open": {"type": "open", "session": "chat"},
        "cancel": {"type": "cancel", "session": "chat"},
        "chat": ana.question | {"text": "What of anas secret? @1", "options": options},
    }
    assert set(frames) == {frame.model_fields["type"].default for frame in get_args(ClientFrame)}
    for frame in frames.values():
        nobody = await hub.socket()
        await nobody.send(frame)
        assert (await nobody.close_code(), [seen["type"] for seen in nobody.seen]) in [
            (4400, ["error"]),
            (4401, ["error"]),
        ]
        if frame["type"] != "hello":
            await ben.send(frame)
    await ben.reply_to(ana.question)
    told = [text_of(request[part]) for request in model.requests[2:] for part in ("system", "messages")]
    assert len(told) == 4 and SECRET not in json.dumps([ben.seen, told])
    assert await ana.everything() == before
    await eventually(lambda: hub.sql("select 1 from chat_messages where status = 'streaming'"))
