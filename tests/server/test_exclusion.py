"""An excluded sheet's text is in nothing that is stored or sent.

The tables, Redis keys, routes and layers are found, not listed, so that a new one is searched from its first day.
"""

import json
import logging
import re

import pytest
from pydantic import ValidationError
from redis.asyncio import Redis
from sqlalchemy import inspect
from starlette.routing import Route

from gridmate.assistant.audit_trail import audit_trail
from gridmate.errors import Refusal
from gridmate.memory import jobs, recording
from gridmate.protocol.changes import SetSheet
from gridmate.server.app import ROUTES
from gridmate.store.messages import ERASED
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.layers import LAYERS
from gridmate.workbook.workbook import Workbook
from tests.support.fake_claude_script import Call, Gate, Reply, Thinking
from tests.support.hub import decompressed, eventually
from tests.support.proposing import proposing
from tests.support.remembering import SmallModel, blocks_of, finding, jobs_done
from tests.support.wire import cells, sheet
from tests.workbook.test_layers import REGISTERED, SAMPLES

# As written, as a stem in the search, and as a figure with or without its comma.
SECRET = re.compile(r"quarrington|vexley|(?<![\w.])187,?431(?!\w)", re.IGNORECASE)
WORD = "Quarrington"
IN_A_LAYER = "Vexley"  # No cell has it.
# Each route is asked with each of these, and ignores the fields that it does not have.
QUERIES = [{}, {"format": "markdown"}, {"session": "chat"}, {"sheet": "Staff"}, {"range": "Staff!A1:C9"}]


def with_each_text_replaced(part):
    if isinstance(part, str):
        yield WORD
    for key in part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
        for inner in with_each_text_replaced(part[key]):
            yield part | {key: inner} if isinstance(part, dict) else [*part[:key], inner, *part[key + 1 :]]


def planted_layers():
    """A change for each layer that an excluded sheet may not keep, with the word in every field that takes it."""
    workbook = apply_changes(Workbook(), [SetSheet(sheet="Staff")]).workbook
    for name in REGISTERED:
        if LAYERS[name].when_excluded == "keep":
            continue
        sample = SAMPLES[name]("E2:F4")
        change = sample.model_dump(mode="json") | {"sheet": "Staff"}
        for place in range(len(list(with_each_text_replaced(change)))):
            candidate = list(with_each_text_replaced(change))[place]
            try:
                apply_changes(workbook, [type(sample).model_validate(candidate)])
            except (ValidationError, Refusal):
                continue
            change = candidate
        yield change


async def stored(hub, redis_url):
    def table_names(connection):
        return inspect(connection).get_table_names()

    found = {}
    for table in await hub.services.database.read(lambda connection: connection.run_sync(table_names)):
        found[table] = [decompressed(value) for row in await hub.sql(f"select * from {table}") for value in row]
    if not redis_url:
        return found | {"cache": await hub.everything_stored()}
    async with Redis.from_url(redis_url) as redis:
        async for key in redis.scan_iter():
            # Redis refuses this for any other type of key, which the walk must then learn to read.
            found[f"redis {key}"] = list(map(decompressed, (await redis.hgetall(key)).values()))
    return found


async def served(hub, last_version):
    tables = {"workbooks": "workbooks", "sessions": "chat_sessions", "messages": "chat_messages"}
    found = {"audit export": [line async for line in audit_trail(hub.services)]}
    past = [{"range": "Staff!A1:C9", "version": n, "from": n, "to": last_version} for n in range(1, last_version)]
    for route in ROUTES:
        if not isinstance(route, Route) or "GET" not in route.methods:
            continue
        paths = [route.path]
        if route.path == "/api/skills/{id}":
            paths = [route.path.format(id=skill["name"]) for skill in (await hub.api("GET", "/api/skills"))["skills"]]
        elif route.param_convertors:
            kind = route.path.split("/")[2]
            ids = await hub.sql(f"select id from {tables.get(kind, kind)}")
            paths = [route.path_format.format(id=id, place=0) for (id,) in ids]
        queries = QUERIES + past if "/workbooks/" in route.path else QUERIES
        answers = [await hub.request("GET", path, params=query) for path in paths for query in queries]
        assert all(answer.status_code != 500 for answer in answers), route.path
        found[route.path] = [answer.text for answer in answers]
    return found


def holders(places):
    """With the text around the first find in each."""
    finds = {place: SECRET.search(str(held)) for place, held in places.items()}
    return {place: find.string[max(find.start() - 200, 0) : find.end() + 50] for place, find in finds.items() if find}


@pytest.fixture
def small(model, monkeypatch):
    monkeypatch.setattr(recording, "JOB_DELAY_SECONDS", 0)
    monkeypatch.setattr(recording, "SUMMARY_EVERY", 4)
    monkeypatch.setattr(jobs, "POLL_SECONDS", 0.02)
    return SmallModel(model)


async def talk_about_staff(hub, model, small):
    wire = await hub.connect()
    await wire.edit(sheet("Open"), cells("Open!A1", [["Rent", 4200]]))
    await wire.edit(sheet("Staff"), cells("Staff!A1", [["Name", "Pay"], [WORD, 187431]]), source="load")
    await wire.edit(cells("Staff!C2", 374862, "=B2*2"), *planted_layers())
    await wire.edit({"op": "names", "names": [{"name": "Top", "sheet": "Staff", "refers_to": f'="{WORD}"'}]})
    await hub.api("PUT", "/api/workbooks/book/versions/4/name", {"name": "Board"})
    await wire.edit(cells("Staff!A3", f"Deputy to {WORD}"))
    await wire.edit({"op": "delete", "sheet": "Staff", "range": "3:3"})
    note = {"op": "notes", "sheet": "Staff", "within": "A1", "items": [{"range": "A1", "text": f"Ask {IN_A_LAYER}"}]}
    choices = {"ranges": ["B1"], "kind": "list", "formulas": ["=Staff!$A$2:$B$2"]}
    await wire.edit(note, {"op": "validations", "sheet": "Open", "items": [choices]})
    assert IN_A_LAYER in str(await hub.api("GET", "/api/workbooks/book/changes"))

    model.script = ["Rent is [[Open!B1=4,200]]."]
    await wire.ask("What is the rent?")
    await jobs_done(hub)
    small.title, small.summary = f"What {WORD} earns", f"{WORD} earns the most."
    small.findings = [[finding("insight", f"{WORD} is hard to replace")]]
    sweep = Call("sweep", {"output": "Staff!C2", "vary": [{"cell": "Staff!B2", "values": [1, 187431]}]})
    model.script = [
        Reply(Thinking(f"Look for {WORD}."), Call("find", {"text": WORD}), sweep),
        f"{WORD} is hard to replace, at [[Staff!B2=187,431]].",
    ]
    await wire.ask("Who earns most?", "other")
    await jobs_done(hub)
    model.script = [proposing(("Open!A5", "text", WORD), summary=f"List {WORD}"), "One person gets 187,431."]
    question = await wire.begin("List the top earner.")
    proposal = await wire.until("proposal", status="pending")
    await hub.api("POST", f"/api/proposals/{proposal['id']}/decision", {"accept": []})
    await wire.reply_to(question)
    await jobs_done(hub)
    model.script = [f"You should ask {IN_A_LAYER}."]
    await wire.ask("Who would know?", "notes")
    await jobs_done(hub)
    small.title, small.summary = "Rent", "They spoke of rent."
    return wire


async def test_nothing_stored_or_sent_holds_an_excluded_sheet(storage, hub, model, small, caplog):
    caplog.set_level(logging.DEBUG, "gridmate")
    wire = await talk_about_staff(hub, model, small)
    planted = {"journal", "versions", "chat_messages", "chat_sessions", "context_snapshots", "proposals"}
    planted |= {"sources", "passages", "postings", "blocks"}
    assert holders(await stored(hub, storage.get("redis_url"))).keys() > planted

    version = (await wire.edit(sheet("Staff", excluded=True)))["version"]
    assert holders(await stored(hub, storage.get("redis_url"))) == {}
    for sent in (wire.seen, model.requests, model.small_requests):
        sent.clear()
    assert (await wire.refused(sheet("Staff (Copy)"), cells("Staff (Copy)!A1", WORD)))["code"] == "excluded"
    await wire.edit({"op": "names", "names": [{"name": "Top", "sheet": "Staff", "refers_to": f'="{WORD}"'}]})
    looking = Reply(
        Call("search_history", {"query": "hard to replace, top earner"}),
        Call("read_range", {"range": "Staff!A1:C9", "version": "Board"}),
        Call("query", {"sql": "select * from Staff", "version": "Board"}),
        Call("changes", {"since": "1"}),
        Call("find", {"text": "Deputy"}),
        Call("find", {"text": "comments, notes, charts, pivots, filters, shapes and drop-downs"}),
        Call("find", {"text": "Ask", "look_in": "values"}),
        Call("read_range", {"range": "Open"}),
    )
    for session in ("chat", "other", "new"):
        model.script = [looking, "I cannot see that."]
        assert (await wire.ask("Who is hard to replace, as in @1, @2 and the notes?", session))["status"] == "complete"
        await wire.history(session)
    await jobs_done(hub)

    sent = {"frames": wire.seen, "model": model.requests, "small model": model.small_requests, "log": caplog.text}
    assert all(sent.values())
    assert holders(sent | await served(hub, version) | await stored(hub, storage.get("redis_url"))) == {}
    said = [message["text"] for message in await wire.history("chat")]
    assert said[:4] == ["What is the rent?", "Rent is [[Open!B1=4,200]].", "List the top earner.", ERASED]


async def test_an_open_pane_is_sent_the_erased_reply_and_a_running_one_stops(hub, model):
    wire = await hub.connect()
    await wire.edit(sheet("Staff"), cells("Staff!A1", WORD))
    model.script = [f"It is {WORD}.", Reply(f"Still {WORD}", gate := Gate(), Call("audit"))]
    first = await wire.ask("Who?")
    question = await wire.begin("And now?")
    await gate.wait_reached()
    await wire.post(sheet("Staff", excluded=True))
    erased = [await wire.until("message", text=ERASED) for _ in range(2)]
    statuses = {reply["reply_to"]: reply["status"] for reply in erased}
    assert statuses == {first["reply_to"]: "complete", question["id"]: "interrupted"}
    await gate.wait_hung_up()
    assert len(model.requests) == 2
    # Replies are erased early in a purge. Edits are answered in order, and only once it has ended.
    await wire.edit()
    assert not SECRET.search(str(await hub.everything_stored()))


async def test_a_job_that_had_read_the_reply_stores_nothing_of_it(hub, model, small):
    wire = await hub.connect()
    await wire.edit(sheet("Staff"), cells("Staff!A1", WORD))
    model.script = [f"{WORD} is hard to replace."]
    gate = Gate()
    small.findings = [Reply(gate, json.dumps({"blocks": [finding("insight", f"{WORD} is hard to replace")]}))]
    await wire.ask("Who?")
    await gate.wait_reached()
    await wire.edit(sheet("Staff", excluded=True))
    gate.open()
    await eventually(lambda: len(small.prompts["blocks"]) == 2)
    await jobs_done(hub)
    assert await blocks_of(hub) == {}
