"""Writing through the hub's `/mcp`: nothing is written without the user, and the client learns what became of it."""

import asyncio
import json
import re

import pytest
from mcp import MCPError

from gridmate.assistant.audit_trail import audit_trail
from gridmate.client import Client
from gridmate.mcp import live, server, writing
from gridmate.store.faults import Unavailable
from tests.support.edited_book import ScriptHost
from tests.support.hub import eventually
from tests.support.mcp import edits, over_http, over_stdio

RAISE = {"workbook": "book", "summary": "Raise the price", "edits": edits(("S!B1", "number", "12"))}


@pytest.fixture
async def host(hub):
    async with Client(hub.url, hub.token, "book") as pane:
        await (host := ScriptHost(pane)).load()
        yield host


async def approve(host, proposal, accept=None):
    await host.carry_out(await host.client.claim(await host.client.decide(proposal, accept)))


def id_in(text):
    return re.search(r'with proposal "(\w+)"', text)[1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_write_names_its_client_waits_for_the_user_and_is_in_the_audit_export(hub, host, mode):
    both = RAISE | {"edits": edits(("S!B1", "number", "12"), ("S!C1", "text", "new"))}
    async with over_http(hub, name="Büro.\n\u202eDesk" + "x" * 100, mode=mode) as client:
        told = asyncio.create_task(client.says("propose_edits", **both))
        proposal = await host.client.next_proposal()
        assert (proposal.status, proposal.client) == ("pending", "Büro. Desk" + "x" * 49)
        await approve(host, proposal, accept=[0])
        assert re.search('^Written.*left these edits out.*S!C1.*"Price": 10 → 12', await told, re.DOTALL)

    [line] = [json.loads(line) async for line in audit_trail(hub.services)]
    [stored] = line["proposals"]
    assert (line["question"], stored["client"], stored["decided_by"]) == (None, proposal.client, "owner")
    assert [line async for line in audit_trail(hub.services, until=proposal.created_at)] == []


async def test_a_rejection_and_an_expiry_are_told_with_their_reasons(hub, host):
    async with over_http(hub) as client:
        told = asyncio.create_task(client.refuses("propose_edits", **RAISE))
        await host.client.decide(await host.client.next_proposal(), [], "It is agreed at 10")
        assert 'Their reason: "It is agreed at 10"' in await told

        await host.client.edit({"op": "insert", "sheet": "S", "range": "1:1"})
        assert "row 1 was inserted on S" in await client.refuses("propose_edits", **RAISE, version=1)

        told = asyncio.create_task(client.refuses("propose_edits", **RAISE))
        await host.client.next_proposal()
        await host.client.edit({"op": "rename_sheet", "sheet": "S", "to": "T"})
        assert re.match("Nothing was written.*S was renamed to T. Read the cells again", await told)


async def test_a_slow_user_is_waited_for_with_progress_and_then_from_another_node(team, hubs, monkeypatch):
    monkeypatch.setattr(server, "PROGRESS_SECONDS", 0.02)
    monkeypatch.setattr(live, "WAIT_SECONDS", 0.2)
    panes_node, first, second = [await hubs(**team) for _ in range(3)]
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async with Client(panes_node.url, panes_node.token, "book") as pane:
        await (host := ScriptHost(pane)).load()
        async with over_http(first) as client:
            [told] = (await client.call_tool("propose_edits", RAISE, progress_callback=note)).content
        assert told.text.startswith("Nothing is written yet: it waits for the user's click")
        assert progress[-1] == "Waiting for the user, in Gridmate's pane"

        await first.stop()
        monkeypatch.setattr(live, "WAIT_SECONDS", 30)
        async with over_http(second) as client:
            result = asyncio.create_task(client.says("proposal_result", workbook="book", proposal=id_in(told.text)))
            await approve(host, await pane.next_proposal())
            assert (await result).startswith('Of "Raise the price": Written')


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_cancelled_call_withdraws_its_proposal(hub, host, mode):
    async with over_http(hub, mode=mode) as client:
        call = asyncio.create_task(client.says("propose_edits", **RAISE))
        await host.client.next_proposal()
        call.cancel()
        await host.client.next_proposal("cancelled")
        assert "written. The client stopped waiting" in await client.refuses("proposal_result", workbook="book")


async def test_a_node_that_stops_tells_a_waiting_client_how_to_go_on(hub, host):
    async with over_http(hub) as client:
        await client.tools()
        told = asyncio.create_task(client.says("propose_edits", **RAISE))
        proposal = await host.client.next_proposal()
        await hub.stop()
        assert id_in(await told) == proposal.id


async def test_a_database_that_goes_away_does_not_make_a_written_proposal_seem_failed(hub, host, monkeypatch):
    async def away(*_):
        monkeypatch.undo()
        raise Unavailable

    monkeypatch.setattr(live, "outcome", away)
    async with over_http(hub) as client:
        told = asyncio.create_task(client.says("propose_edits", **RAISE))
        await approve(host, await host.client.next_proposal())
        assert "Written" in await client.says("proposal_result", workbook="book", proposal=id_in(await told))


async def test_an_older_clients_lost_connection_withdraws_its_proposal(hub, host):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "propose_edits", "arguments": RAISE}}
    sending = asyncio.create_task(hub.request("POST", "/mcp", call, headers={"Accept": "*/*"}))
    proposal = await host.client.next_proposal()
    sending.cancel()
    assert (await host.client.next_proposal("cancelled")).id == proposal.id
    assert proposal.client == "an unnamed client"


async def test_with_no_pane_open_a_write_says_so_at_once_and_only_a_few_may_wait(hub, monkeypatch):
    monkeypatch.setattr(writing, "MOST_WAITING", 1)
    async with Client(hub.url, hub.token, "book") as pane:
        await ScriptHost(pane).load()
        theirs = await pane.propose("The user's own", *RAISE["edits"])
    await eventually(lambda: not hub.node.connections.every())
    async with over_http(hub) as client:
        told = await client.says("propose_edits", **RAISE)
        assert "no pane is open" in told and "expires in 15 min" in told
        assert "already wait" in await client.refuses("propose_edits", **RAISE)
        assert "no proposal" in await client.refuses("proposal_result", workbook="book", proposal=theirs.id)
    assert await (await hub.connect()).until("proposal", id=id_in(told), status="pending")


async def test_a_stdio_client_is_relayed_under_its_own_name_and_told_when_the_hub_has_gone(hub, host, tmp_path):
    async with over_stdio(tmp_path, "--url", hub.url, mode="legacy", token=hub.token) as client:
        assert "propose_edits" in await client.tools()
        assert "clean-ledger" in (await client.get_prompt("clean-ledger")).messages[0].content.text
        told = asyncio.create_task(client.says("propose_edits", **RAISE))
        proposal = await host.client.next_proposal()
        await approve(host, proposal)
        assert proposal.client == "Desktop" and (await told).startswith("Written")

        call = asyncio.create_task(client.says("propose_edits", **RAISE | {"edits": edits(("S!B1", "number", "9"))}))
        await host.client.next_proposal()
        call.cancel()
        await host.client.next_proposal("cancelled")

        await hub.stop()
        with pytest.raises(MCPError, match=r"Cannot reach a hub at .* Start it with `gridmate serve`"):
            await client.says("list_workbooks")
