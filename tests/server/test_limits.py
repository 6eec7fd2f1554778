import asyncio
import socket

import pytest

from gridmate.client import Client, Refusal
from gridmate.files.sample import SAMPLE
from tests.support.fake_claude_script import Gate, Reply
from tests.support.hub import eventually
from tests.support.wire import Wire, cells, sheet


async def test_an_oversized_frame_is_refused_by_its_number(hubs):
    wire = await (await hubs(max_frame_bytes=1000)).connect()
    await wire.edit(sheet("S"), cells("S!A1", "x" * 800))
    assert "at most 1,000 bytes" in (await wire.refused(cells("S!A1", "x" * 1000)))["message"]
    await wire.edit(cells("S!A1", 1))
    await wire.post(cells("S!A1", "x" * 5000))
    assert await wire.close_code() == 1009


async def test_a_full_workbook_takes_no_more_cells_but_can_still_be_edited(hubs):
    wire = await (await hubs(max_workbook_cells=4)).connect()
    await wire.edit(sheet("S"), cells("S!A1", [[1, 2, 3, 4]]))
    assert (await wire.refused(cells("S!A2", 5)))["message"] == "A workbook can have at most 4 cells."
    await wire.edit(cells("S!A1", [[None, 0, 0, 0, 5]]))


async def test_a_users_workbooks_share_a_limit_on_cells(hubs):
    hub = await hubs(user_cells=5)
    one, two, other = (
        await hub.connect("one"),
        await hub.connect("two"),
        await hub.connect(token=await hub.add_user("a")),
    )
    for wire in (one, other):
        await wire.edit(sheet("S"), cells("S!A1", [[1, 2, 3]]))
    assert "5 cells in all" in (await two.refused(sheet("S"), cells("S!A1", [[1, 2, 3]])))["message"]
    await hub.api("DELETE", "/api/workbooks/one")
    await two.edit(sheet("S"), cells("S!A1", [[1, 2, 3]]))


@pytest.mark.parametrize(
    "long",
    [
        cells("S!B1", "x" * 2_000),
        cells("S!B1", "表" * 700),
        cells("S!B1", 1, '=LEN("' + "x" * 2_000 + '")'),
        cells("S!B1", [[1] * 10], formats=[[f'0"{str(column) * 200}"' for column in range(10)]]),
        {"op": "names", "names": [{"name": "Long", "refers_to": '="' + "x" * 2_000 + '"'}]},
        {"op": "notes", "sheet": "S", "items": [{"range": "A1", "text": "x" * 2_000}]},
        {"op": "comments", "sheet": "S", "items": [{"range": "A1", "text": "?", "replies": [{"text": "x" * 2_000}]}]},
    ],
    ids=["text", "wide text", "formula", "formats", "name", "note", "reply"],
)
async def test_whatever_holds_text_counts_towards_a_workbooks_bytes(hubs, long):
    wire = await (await hubs(max_workbook_bytes=3_000)).connect()
    await wire.edit(sheet("S"), cells("S!A1", "x" * 1_500))
    refusal = await wire.refused(long)
    assert (refusal["code"], wire.welcome["limits"]["workbook_bytes"]) == ("too_large", 3_000)
    assert "at most 3,000 bytes" in refusal["message"]
    await wire.edit(cells("S!A1", "short"), long)


async def test_a_users_workbooks_and_named_versions_share_a_limit_on_bytes(storage, hubs):
    hub = await hubs(user_bytes=3_000, **storage)
    one, other = await hub.connect("one"), await hub.connect(token=await hub.add_user("ana"))
    text = {"op": "cells", "sheet": "S", "at": "A1", "values": [["x" * 2_900]]}
    for wire in (one, other):
        await wire.edit(sheet("S"), text)
    naming = await hub.request("PUT", "/api/workbooks/one/versions/1/name", {"name": "Signed"})
    assert (naming.status_code, "3,000 bytes in all" in naming.json()["message"]) == (413, True)

    async with Client(hub.url, hub.token, "two") as two:
        with pytest.raises(Refusal, match="3,000 bytes in all"):
            await two.edit(sheet("S"), text)
        await one.edit(cells("S!A1", "short"))
        await hub.api("PUT", "/api/workbooks/one/versions/2/name", {"name": "Signed"})
        with pytest.raises(Refusal, match="remove a version's name"):
            await two.edit(sheet("S"), text)
        await hub.api("DELETE", "/api/workbooks/one")
        await two.edit(sheet("S"), text)


async def test_over_the_cap_on_bytes_the_mirrors_of_the_user_who_holds_most_go_first(hubs):
    hub = await hubs(mirror_bytes=10_000)
    wires = [await hub.connect("ana", token=await hub.add_user("ana"))]
    wires += [await hub.connect(name) for name in ("one", "two", "three")]
    for wire in wires:
        await wire.edit(sheet("S"), cells("S!A1", "x" * 3_000))
    await hub.services.mirrors.evict_idle()
    assert await hub.metric("gridmate_mirror_bytes") == 9_000
    assert hub.node.connections.every()[0].mirror.size_in_memory == (1, 3_000)
    assert (await hub.cells("S!A1", "one"))["values"] == [["x" * 3_000]]


async def test_an_edit_cannot_restructure_without_end(hub):
    wire, insert = await hub.connect(), {"op": "insert", "sheet": "S", "range": "1:1"}
    await wire.edit(sheet("S"), *[insert] * 500)
    assert (await wire.refused(*[insert] * 501))["code"] == "too_large"


async def test_a_question_over_the_limit_is_refused_by_its_id(hub):
    wire = await hub.connect()
    question = await wire.begin("x" * 100_001)
    assert (await wire.until("error", id=question["id"]))["code"] == "too_large"
    assert (await wire.ask("word " * 20_000))["status"] == "complete"


async def test_a_user_has_only_so_many_sockets(hubs):
    hub = await hubs(user_connections=2)
    first, _, third = await hub.connect(), await hub.connect(), await hub.socket()
    await third.send(Wire.hello("book", "third", hub.token))
    assert (await third.close_code(), third.seen[0]["code"]) == (4429, "over_limit")
    await hub.connect(token=await hub.add_user("ana"))
    await first.socket.close()
    await eventually(lambda: len(hub.node.connections.every()) == 2)
    await hub.connect()


async def test_a_flood_is_cut_off_while_another_user_goes_on(hubs):
    hub = await hubs(user_frames_per_second=2)
    flooder, other = await hub.connect(), await hub.connect(token=await hub.add_user("ana"))
    for _ in range(200):
        await flooder.send({"type": "cancel", "session": "chat"})
    await other.edit(sheet("S"))
    assert await flooder.close_code() == 4429
    assert "2 frames a second" in flooder.seen[-1]["message"]
    await other.edit(sheet("T"))


async def test_a_client_that_never_reads_is_dropped_while_others_go_on(hubs, model):
    hub = await hubs(send_seconds=0.3)
    reader = await hub.connect()
    await reader.ask("x" * 100_000)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", hub.port))
    stuck = await hub.connect(sock=narrow)
    stuck.socket.transport.pause_reading()
    for _ in range(200):
        await stuck.send({"type": "open", "session": "chat"})
    await reader.edit(sheet("S"))
    await eventually(lambda: len(hub.node.connections.every()) == 1)
    assert (await reader.ask("Still there?"))["status"] == "complete"


async def test_the_days_spend_is_limited_for_each_user(hubs):
    hub = await hubs(user_daily_dollars=0.000_001)
    wire = await hub.connect()
    assert (await wire.ask("One."))["usage"]["dollars"] > 0
    await wire.begin("Two.", "another")
    assert "daily limit" in (await wire.until("error", code="over_limit"))["message"]
    assert (await (await hub.connect(token=await hub.add_user("ana"))).ask("One."))["status"] == "complete"


async def test_idle_mirrors_are_evicted_under_the_cap_and_come_back(storage, hubs):
    hub = await hubs(mirror_cells=1000, **storage)
    wires = [await hub.connect(name) for name in ("one", "two", "three")]
    await asyncio.gather(*(wire.load(SAMPLE) for wire in wires))
    mirrors = [connection.mirror for connection in hub.node.connections.every()]
    await eventually(lambda: sum(mirror.size_in_memory.cells for mirror in mirrors if mirror.size_in_memory) <= 1000)
    for wire in wires:
        await wire.edit(cells("Inputs!B6", 0.03))
        assert (await hub.cells("Inputs!B5:B6", wire.workbook))["values"] == [[0.09], [0.03]]


async def test_a_repeat_gets_its_reply_even_over_the_limit_and_few_turns_run_at_once(hubs, model):
    wire, gate = await (await hubs(user_daily_dollars=0.000_001)).connect(), Gate()
    model.default = Reply(gate, "Done.")
    questions = [await wire.begin("Hello.", f"session-{number}") for number in range(5)]
    assert "4 replies running" in (await wire.until("error", id=questions[4]["id"]))["message"]
    gate.open()
    reply = await wire.reply_to(questions[0])
    await wire.send(questions[0])
    assert await wire.reply_to(questions[0]) == reply


async def test_a_request_that_is_cut_off_is_no_fault_of_the_hubs(hub):
    refusals = 'gridmate_refusals_total{code="invalid"}'
    before = await hub.metric(refusals)
    _, writer = await asyncio.open_connection("127.0.0.1", hub.port)
    headers = f"Host: 127.0.0.1:{hub.port}\r\nAuthorization: Bearer {hub.token}\r\nContent-Length: 9"
    writer.write(f"POST /mcp HTTP/1.1\r\n{headers}\r\n\r\n{{".encode())
    writer.close()

    async def is_refused():
        return await hub.metric(refusals) == before + 1

    await eventually(is_refused)
