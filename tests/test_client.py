import asyncio

import pytest

from gridmate.client import Client, Refusal
from gridmate.files.sample import SAMPLE
from gridmate.store.faults import Unavailable
from gridmate.tools.view import Caller
from tests.support.edited_book import ScriptHost
from tests.support.fake_claude_script import Gate, Reply
from tests.support.hub import eventually
from tests.support.proposing import last_results, proposing
from tests.support.services import free_port
from tests.support.wire import cells, context_of, sheet


def cut_sockets(hub):
    for connection in hub.node.connections.every():
        connection.transport.hang_up(1011, "cut")


async def test_a_script_loads_edits_and_asks(hub, model):
    model.script, pieces = ["WACC is [[Inputs!B5=10%]]."], []
    async with Client(hub.url, hub.token, "book") as client:
        assert await client.load(SAMPLE) == []
        client.edit(cells("Inputs!B5", 0.1))
        reply = await client.ask("What is the WACC?", on_text=pieces.append)
    assert (reply.status, "".join(pieces), reply.citations[0].status) == ("complete", reply.text, "ok")
    assert "9%" in context_of(model.requests[0])


async def test_loading_again_replaces_the_workbook(hub, tmp_path):
    (tmp_path / "rates.csv").write_text("Rate\n5\n")
    async with Client(hub.url, hub.token, "book") as client:
        await client.load(SAMPLE)
        await client.load(tmp_path / "rates.csv")
    assert [each["sheet"] for each in (await hub.api("GET", "/api/workbooks/book/bands"))["sheets"]] == ["rates"]


async def test_edits_made_while_the_hub_is_away_arrive_once(hubs):
    hub = await hubs()
    async with Client(hub.url, hub.token, "book") as client:
        await client.edit(sheet("S"))
        for number in range(30):
            client.edit({"op": "insert", "sheet": "S", "range": "1:1"}, cells("S!A1", number))
            if number == 15:
                await hub.stop()
        hub = await hubs(port=hub.port)
    assert (await hub.cells("S!A1:A31"))["values"] == [[number] for number in (*range(29, -1, -1), None)]


async def test_loading_waits_for_a_hub_that_is_away(hubs, tmp_path):
    (tmp_path / "rates.csv").write_text("Rate\n5\n")
    hub = await hubs()
    async with Client(hub.url, hub.token, "book") as client:
        await hub.stop()
        _, hub = await asyncio.gather(client.load(tmp_path / "rates.csv"), hubs(port=hub.port))
    assert (await hub.cells("rates!A2"))["values"] == [[5]]


async def test_a_reply_continues_through_a_lost_socket(hub, model):
    model.script, pieces = [Reply("One ", first := Gate(), "two ", second := Gate(), "three.")], []
    async with Client(hub.url, hub.token, "book") as client:
        asking = asyncio.create_task(client.ask("Count.", on_text=pieces.append))
        await eventually(lambda: pieces)
        cut_sockets(hub)
        first.open()
        await eventually(lambda: "".join(pieces) == "One two ")
        second.open()
        assert (await asking).text == "".join(pieces) == "One two three."
    assert len(model.requests) == 1


async def test_cancelling_a_question_stops_its_reply(hub, model):
    model.script = [Reply(gate := Gate())]
    async with Client(hub.url, hub.token, "book") as client:
        asking = asyncio.create_task(client.ask("Count."))
        await gate.wait_reached()
        asking.cancel()
        await gate.wait_hung_up()


async def test_a_refusal_is_raised_and_the_client_goes_on(hubs):
    hub = await hubs(max_frame_bytes=1000)
    async with Client(hub.url, hub.token, "book") as client:
        with pytest.raises(Refusal, match="no sheet named 'S'"):
            await client.edit(cells("S!A1", 1))
        with pytest.raises(Refusal, match="at most 1,000 bytes"):
            await client.edit(cells("S!A1", "x" * 9000))
        with pytest.raises(Refusal, match="session: "):
            await client.ask("Hello.", session="no spaces")
        assert await client.edit(sheet("S")) == 2


async def test_a_client_that_cannot_get_in_says_why(hub):
    with pytest.raises(Refusal, match="token"):
        await Client(hub.url, "wrong", "book").__aenter__()
    with pytest.raises(Refusal, match="Cannot reach"):
        await Client(f"http://127.0.0.1:{free_port()}", hub.token, "book").__aenter__()


async def test_a_deleted_workbook_is_not_brought_back_by_reconnecting(hub, model):
    model.script = [Reply(gate := Gate())]
    async with Client(hub.url, hub.token, "book") as client:
        asking = asyncio.create_task(client.ask("Count."))
        await gate.wait_reached()
        await hub.api("DELETE", "/api/workbooks/book")
        with pytest.raises(Refusal, match="deleted"):
            await asking
    assert await hub.api("GET", "/api/workbooks") == {"workbooks": []}


async def test_loading_leaves_out_what_the_admin_or_the_user_has_excluded(hubs):
    hub = await hubs(excluded_sheets=["dc?"])
    async with Client(hub.url, hub.token, "book") as client:
        await client.edit(sheet("Income", excluded=True))
        await client.load(SAMPLE)
    sheets = (await hub.api("GET", "/api/workbooks/book/bands"))["sheets"]
    assert [(each["sheet"], each["range"]) for each in sheets if each["excluded"]] == [("Income", None), ("DCF", None)]


async def test_many_questions_at_once_all_end_even_if_a_session_is_deleted(hub, model):
    model.default = Reply(gate := Gate(), "Done.")
    async with Client(hub.url, hub.token, "book") as client:
        asking = asyncio.gather(*(client.ask("Hi.", session=f"s{n}") for n in range(23)), return_exceptions=True)
        await eventually(lambda: len(model.requests) == 23)
        await hub.api("DELETE", "/api/sessions/s0")
        gate.open()
        deleted, *replies = await asking
    assert (deleted.code, {reply.text for reply in replies}) == ("deleted", {"Done."})


async def test_a_script_is_the_host_of_a_turns_proposal(hub, model):
    model.script = [proposing(("S!B1", "number", "12")), "Done."]
    async with Client(hub.url, hub.token, "book") as client:
        await (host := ScriptHost(client)).load()
        asking = asyncio.create_task(client.ask("Raise the price.", mode="approve"))
        approved = await client.decide(await client.next_proposal())
        assert (await host.carry_out(await client.claim(approved))).status == "applied"
        assert (await asking).text == "Done."
    assert '"Price": 10 → 12' in last_results(model)


async def test_the_model_is_told_of_a_write_though_the_database_is_away_just_after_it(hub, model, monkeypatch):
    faults, state = [Unavailable()], Caller.state

    async def away_once(caller):
        if faults:
            raise faults.pop()
        return await state(caller)

    model.script = [proposing(("S!B1", "number", "12")), "Done."]
    async with Client(hub.url, hub.token, "book") as client:
        await (host := ScriptHost(client)).load()
        asking = asyncio.create_task(client.ask("Raise it.", mode="approve"))
        claim = await client.claim(await client.decide(await client.next_proposal()))
        monkeypatch.setattr(Caller, "state", away_once)
        await host.carry_out(claim)
        await asking
    assert last_results(model).startswith("Written") and not faults


async def test_a_proposal_needs_no_chat_and_reaches_the_workbooks_other_sockets(hub, model, storage):
    async with Client(hub.url, hub.token, "book") as client:
        await (host := ScriptHost(client)).load()
        early = await hub.connect()
        proposal = await client.propose("Raise the price", {"range": "S!B1", "kind": "number", "content": "12"})
        for pane in (early, await hub.connect()):
            assert (await pane.until("proposal", status="pending"))["id"] == proposal.id
        with pytest.raises(Refusal, match="is pending, so it cannot be claimed") as refusal:
            await client.claim(proposal)
        assert refusal.value.code == "conflict"

        await host.carry_out(await client.claim(await client.decide(proposal)))
        assert (await hub.cells("S!B1"))["values"] == [[12]]
        undone = await host.carry_out(await client.undo(proposal))
        assert (undone.status, undone.undoes, (await hub.cells("S!B1"))["values"]) == ("applied", proposal.id, [[10]])
        with pytest.raises(Refusal, match="already been undone"):
            await client.undo(proposal)
    assert len((await hub.api("GET", "/api/workbooks/book/proposals"))["proposals"]) == 2
    await hub.api("DELETE", "/api/workbooks/book")
    assert (model.requests, await hub.rows_left()) == ([], {"users": 1})


async def test_a_proposal_of_no_chat_expires_when_its_cell_is_edited(hub):
    async with Client(hub.url, hub.token, "book") as client:
        await ScriptHost(client).load()
        await client.propose("Raise the price", {"range": "S!B1", "kind": "number", "content": "12"})
        await client.edit(cells("S!B1", 11))
        assert "S!B1 was edited" in (await client.next_proposal("expired")).reason


async def test_an_unknown_kind_of_edit_is_refused(hub):
    async with Client(hub.url, hub.token, "book") as client:
        await ScriptHost(client).load()
        with pytest.raises(Refusal, match=r"edits\[0\]"):
            await client.propose("Paint it", {"range": "S!B1", "kind": "paint", "content": "red"})


def test_a_code_of_a_newer_hub_is_passed_on_as_it_came():
    assert Refusal("not_yet_invented", "Why.").code == "not_yet_invented"


@pytest.mark.parametrize("is_deleted", [False, True])
async def test_a_proposal_that_ends_while_the_socket_is_down_is_not_waited_for(hubs, is_deleted):
    hub, other_node = await hubs(), await hubs()
    async with Client(hub.url, hub.token, "book") as client:
        await client.edit(sheet("S"))
        proposal = await client.propose("Set it", {"range": "S!A1", "kind": "number", "content": "1"})
        await hub.stop()
        await other_node.api("POST", f"/api/proposals/{proposal.id}/decision", {"accept": []})
        # A node tells its sockets of the changes in the last few seconds anyway.
        await other_node.sql("delete from proposals" if is_deleted else "update proposals set changed_at = 0")
        await hubs(port=hub.port)
        if is_deleted:
            with pytest.raises(Refusal, match="no longer has the proposal"):
                await client.end_of(proposal)
        else:
            assert (await client.end_of(proposal)).status == "rejected"
