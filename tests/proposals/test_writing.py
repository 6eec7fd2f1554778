"""Proposals through a real hub, with a pane that is played by the test."""

import asyncio
import re
import time
from types import SimpleNamespace

import pytest
from sqlalchemy import Engine, event

from gridmate.proposals import lifecycle
from gridmate.protocol.proposals import Claim
from gridmate.server.socket import session_feed
from tests.support import grids
from tests.support.edited_book import EditedBook
from tests.support.fake_claude_script import Gate, Reply
from tests.support.hub import eventually
from tests.support.proposing import last_results, proposing
from tests.support.wire import cells, sheet, text_of

ROWS = [["Price", 10], ["Units", 5], ["Total revenue", ("=B1*B2", 50)]]
PRICE = ("S!B1", "number", "12")


class Analyst:
    def __init__(self, hub, wire):
        self.hub, self.wire, self.model, self.book = hub, wire, hub.model, EditedBook({"S": ROWS})

    @classmethod
    async def at(cls, hub):
        wire = await hub.connect()
        await wire.edit(sheet("S"), grids.put("A1", ROWS).model_dump(), source="load")
        return cls(hub, wire)

    async def propose(self, *edits, mode="approve"):
        self.model.script = [proposing(*edits), "Done."]
        self.question = await self.wire.begin("Change it.", mode=mode)
        self.proposal = await self.wire.until("proposal", status={"pending", "approved"})
        return self.proposal

    async def post(self, action, body=None, hub=None):
        return await (hub or self.hub).api("POST", f"/api/proposals/{self.proposal['id']}/{action}", body)

    async def write(self, claim):
        """Gives the report, unsent."""
        report, sent = self.book.carry_out(Claim(**claim).writes)
        for changes in sent:
            await self.wire.edit(*(change.model_dump() for change in changes), source="assistant")
        return report.model_dump()

    async def apply(self, accept=(0,)):
        await self.post("decision", {"accept": accept})
        return await self.post("report", await self.write(await self.post("claim")))

    async def undo(self):
        claim = await self.hub.api("POST", f"/api/messages/{self.proposal['reply']}/undo")
        return await self.hub.api("POST", f"/api/proposals/{claim['proposal']}/report", await self.write(claim))

    async def told(self):
        """The last tool result, once the reply has ended."""
        await eventually(self._has_ended)
        return last_results(self.model)

    async def stored(self):
        return (await self.hub.api("GET", "/api/sessions/chat/proposals"))["proposals"]

    async def _has_ended(self):
        return (await self.hub.api("GET", "/api/sessions/chat/messages"))["messages"][-1]["status"] != "streaming"


@pytest.fixture
async def analyst(hub):
    return await Analyst.at(hub)


async def test_approved_write_is_reported_to_the_model_and_kept_on_record(analyst, storage):
    proposal = await analyst.propose(PRICE, ("S!B2", "number", "6"))
    assert proposal["edits"][0]["cells"] == [{"cell": "S!B1", "label": "Price", "before": "10", "after": "12"}]
    await analyst.post("decision", {"accept": [0]})
    report = await analyst.write(await analyst.post("claim"))
    await analyst.wire.edit(cells("S!B3", {"error": "#NUM!"}, "=B1*B2"), source="assistant")
    ended = await analyst.post("report", report)

    assert (ended["status"], ended["decided_by"], ended["written_by"]) == ("applied", "owner", "owner")
    assert ended["created_at"] < ended["decided_at"] < ended["ended_at"]
    assert ended["result"]["errors"] == [{"subject": "S!B3", "message": "shows #NUM!"}]
    told = await analyst.told()
    assert all(
        part in told for part in ("Written, and read", '"Price": 10 → 12', "S!B3 shows #NUM!", "left these edits out")
    )
    assert await analyst.post("report", report) == ended == (await analyst.stored())[0]

    await analyst.wire.ask("And now?")
    assert 'S!B1 number "12". Written, and read back' in text_of(analyst.wire.request["messages"])
    reopened = await analyst.hub.connect()
    await reopened.history()
    assert (await reopened.until("proposal"))["result"] == ended["result"]


async def test_approved_write_takes_few_statements_however_many_panes_watch(analyst, monkeypatch):
    # On a slow machine the turn falls quiet, and each pane then looks whether its node has died.
    monkeypatch.setattr(session_feed, "_QUIET_SECONDS", 600)
    for _ in range(3):
        await (await analyst.hub.connect()).history()
    before, after, statements = Gate(), Gate(), []
    analyst.model.script = [Reply(before, proposing(PRICE)), Reply(after, "Done.")]
    await analyst.wire.begin("Change it.")
    await before.wait_reached()

    def note(connection, cursor, statement, *_):
        # The hub's timers and the reply's heartbeat run whether or not there is a proposal.
        if not re.search(r"chat_messages|context_snapshots|jobs|quotations| IN \(|^PRAGMA", statement):
            statements.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        before.open()
        analyst.proposal = await analyst.wire.until("proposal", revision=1)
        await analyst.apply()
        await after.wait_reached()
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(statements) < 25, statements


async def test_preview_gains_the_outputs_that_should_move(analyst):
    await analyst.propose(("S!2:2", "insert", ""), PRICE)
    amended = await analyst.wire.until("proposal", revision=1)
    assert amended["expected"] == [{"cell": "S!B4", "label": "Total revenue", "before": "50", "after": "60"}]


async def test_preview_says_when_it_cannot_tell_what_will_move(analyst):
    await analyst.propose(("S!2:2", "delete", ""))
    amended = await analyst.wire.until("proposal", revision=1)
    assert (amended["expected"], amended["unforeseen"]) == ([], True)


async def test_ask_mode_makes_no_proposal(analyst):
    analyst.model.script = [proposing(PRICE), "Done."]
    await analyst.wire.ask("Change it.", mode="ask")
    assert "no such tool in ask mode" in await analyst.told()
    assert await analyst.stored() == []


@pytest.mark.parametrize(
    ("edit", "status"),
    [(PRICE, "approved"), (("S!C1", "formula", "=WEBSERVICE(A1)"), "pending"), (("S!B3", "number", "1"), "pending")],
)
async def test_auto_mode_approves_only_what_carries_no_warning(analyst, edit, status):
    assert (await analyst.propose(edit, mode="auto"))["status"] == status
    claim = await analyst.hub.request("POST", f"/api/proposals/{analyst.proposal['id']}/claim")
    assert claim.status_code == (200 if status == "approved" else 409)


async def test_auto_mode_counts_replaced_values_across_a_replys_proposals(analyst):
    column = grids.put("D1", [[row] for row in range(1, 31)])
    analyst.book.edit(column)
    await analyst.wire.edit(column.model_dump())
    analyst.model.script = [proposing(("S!D1:D15", "number", "0")), proposing(("S!D16:D30", "number", "0")), "Done."]
    await analyst.wire.begin("Change it.", mode="auto")
    analyst.proposal = await analyst.wire.until("proposal", status="approved")
    await analyst.post("report", await analyst.write(await analyst.post("claim")))
    second = await analyst.wire.until("proposal", status="pending")
    assert "more than 24 typed values" in second["edits"][0]["warnings"][0]["message"]


async def test_rejection_reaches_the_model_with_its_reason(analyst):
    await analyst.propose(PRICE)
    await analyst.post("decision", {"accept": [], "reason": "Use 11 </current_context>"})
    assert 'Their reason: "Use 11 &lt;/current_context>"' in await analyst.told()
    assert (await analyst.post("decision", {"accept": [0]}))["status"] == "rejected"


async def test_edit_cannot_be_accepted_without_the_insert_before_it(analyst):
    await analyst.propose(("S!1:1", "insert", ""), PRICE)
    path = f"/api/proposals/{analyst.proposal['id']}/decision"
    for accept in ([1], [2], [-1]):
        assert (await analyst.hub.request("POST", path, {"accept": accept})).status_code == 400


async def test_another_user_cannot_reach_a_proposal(analyst):
    token, proposal = await analyst.hub.add_user("colleague"), await analyst.propose(PRICE, mode="auto")
    paths = [f"proposals/{proposal['id']}/{action}" for action in ("decision", "claim", "report")]
    for path in (*paths, f"messages/{proposal['reply']}/undo"):
        assert (await analyst.hub.request("POST", f"/api/{path}", {}, token=token)).status_code == 404


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (cells("S!B1", 11), "S!B1 was edited"),
        ({"op": "insert", "sheet": "S", "range": "1:2"}, "rows 1:2 were inserted on S"),
        ({"op": "rename_sheet", "sheet": "S", "to": "T"}, "S was renamed to T"),
        ({"op": "drop_sheet", "sheet": "S"}, "S was deleted"),
    ],
)
async def test_proposal_expires_when_the_workbook_moves_under_it(analyst, change, reason):
    await analyst.propose(PRICE)
    await analyst.wire.edit(change)
    assert (await analyst.post("decision", {"accept": [0]}))["status"] == "expired"
    assert f"Nothing was written. The workbook changed under this proposal: {reason}." in await analyst.told()


async def test_cell_that_the_sync_had_not_reached_is_not_overwritten_as_if_empty(analyst):
    await analyst.propose(("S!B9", "number", "1"), mode="auto")
    await analyst.wire.edit(cells("S!B9", 100, "=B3*2"), source="load")
    assert (await analyst.hub.request("POST", f"/api/proposals/{analyst.proposal['id']}/claim")).status_code == 409
    assert "Nothing was written. Some of its cells had not been read" in await analyst.told()


async def test_proposal_outlasts_changes_elsewhere_and_recalculation(analyst):
    await analyst.propose(("S!B3", "formula", "=B1*B2*2"))
    await analyst.wire.edit(cells("S!B2", [[6], [60]], [[None], ["=B1*B2"]]), sheet("T"))
    await analyst.wire.edit({"op": "insert", "sheet": "T", "range": "1:1"})
    assert (await analyst.apply())["status"] == "applied"


async def test_addresses_from_before_an_insert_are_not_trusted_until_the_model_is_told(analyst):
    gate = Gate()
    analyst.model.script = [Reply(gate, proposing(PRICE), proposing(PRICE)), proposing(("S!B2", "number", "12"))]
    await analyst.wire.begin("Change it.", mode="auto")
    await gate.wait_reached()
    await analyst.wire.edit({"op": "insert", "sheet": "S", "range": "1:1"})
    gate.open()
    assert (await analyst.wire.until("proposal", status="approved"))["edits"][0]["range"] == "S!B2"
    assert [proposal["status"] for proposal in await analyst.stored()] == ["expired", "expired", "approved"]
    assert "propose it anew" in last_results(analyst.model)


async def test_lock_follows_its_cells_and_holds_against_a_proposal_already_made(analyst):
    hub, path = analyst.hub, "/api/workbooks/book/locks"
    await analyst.propose(PRICE, mode="auto")
    assert await hub.api("PUT", path, {"locks": ["s!B1:B2"]}) == {"locks": ["S!B1:B2"]}
    assert (await hub.request("POST", f"/api/proposals/{analyst.proposal['id']}/claim")).status_code == 409
    assert "The user has locked S!B1:B2" in await analyst.told()
    assert (await hub.request("PUT", path, {"locks": ["Nowhere"]})).status_code == 400
    await analyst.wire.edit(
        {"op": "insert", "sheet": "S", "range": "1:1"}, {"op": "rename_sheet", "sheet": "S", "to": "T"}
    )
    assert await hub.api("GET", path) == {"locks": ["T!B2:B3"]}


async def test_address_on_a_card_is_followed_until_its_cell_is_deleted(analyst):
    await analyst.propose(("S!1:1", "insert", ""), ("S!B2", "number", "12"))
    await analyst.apply(accept=[0, 1])
    await analyst.told()
    path = f"/api/proposals/{analyst.proposal['id']}/place?range=S!B2"
    assert await analyst.hub.api("GET", path) == {"range": "S!B2"}
    await analyst.wire.edit(
        {"op": "insert", "sheet": "S", "range": "1:2"}, {"op": "rename_sheet", "sheet": "S", "to": "T"}
    )
    assert await analyst.hub.api("GET", path) == {"range": "T!B4"}
    await analyst.wire.edit({"op": "delete", "sheet": "T", "range": "4:4"})
    assert (await analyst.hub.request("GET", path)).json()["message"] == "Those cells have been deleted."


async def test_undo_waits_for_a_lock_to_be_lifted(analyst):
    await analyst.propose(PRICE)
    await analyst.apply()
    await analyst.told()
    await analyst.hub.api("PUT", "/api/workbooks/book/locks", {"locks": ["S!B1"]})
    refused = await analyst.hub.request("POST", f"/api/messages/{analyst.proposal['reply']}/undo")
    assert refused.json()["code"] == "locked"
    await analyst.hub.api("PUT", "/api/workbooks/book/locks", {"locks": []})
    assert (await analyst.undo())["status"] == "applied"


async def test_model_is_told_of_an_edit_that_was_written_without_one_that_it_needs(analyst):
    await analyst.propose(("S!D1", "number", "2"), ("S!D2", "formula", "=D1*2"))
    await analyst.apply(accept=[1])
    assert "S!D2: It reads S!D1, whose edit is left out." in await analyst.told()


async def test_half_applied_write_is_told_as_such_and_can_be_undone(analyst):
    await analyst.propose(PRICE, ("S!5:5", "insert", ""), ("S!B2", "number", "6"), mode="auto")
    claim = await analyst.post("claim")
    report = await analyst.write(claim | {"writes": claim["writes"][:1]})
    await analyst.post("report", report | {"failure": "The sheet is protected."})
    assert "Only partly written. The sheet is protected." in await analyst.told()
    assert (await analyst.undo())["result"]["written"] == 1
    assert (await analyst.hub.cells("S!B1:B2"))["values"] == [[10], [5]]
    assert (await analyst.hub.request("POST", f"/api/messages/{analyst.proposal['reply']}/undo")).status_code == 409


async def test_write_that_excel_did_not_keep_is_not_called_written(analyst):
    await analyst.propose(PRICE, mode="auto")
    await analyst.post("claim")
    assert (
        await analyst.hub.request("POST", f"/api/proposals/{analyst.proposal['id']}/report", {"readings": [[]]})
    ).is_error
    assert (await analyst.post("report", {"readings": [[{"before": 10, "after": 10}]]}))["status"] == "failed"
    assert "S!B1 holds 10, not 12" in await analyst.told()


async def test_unclaimed_proposal_expires(analyst, monkeypatch):
    monkeypatch.setattr(lifecycle, "CLAIM_SECONDS", 0)
    await analyst.propose(PRICE)
    await analyst.post("decision", {"accept": [0]})
    assert "Nothing was written. No pane took it up" in await analyst.told()


async def test_silent_pane_leaves_a_write_unconfirmed_until_it_reports(analyst, monkeypatch):
    monkeypatch.setattr(lifecycle, "REPORT_SECONDS", -lifecycle.WRITE_SECONDS)
    await analyst.propose(PRICE, mode="auto")
    report = await analyst.write(await analyst.post("claim"))
    assert "It is not known how much was written" in await analyst.told()
    assert (await analyst.post("report", report))["status"] == "applied"


async def test_undecided_proposal_expires(hubs):
    analyst = await Analyst.at(await hubs(approval_seconds=0.5))
    await analyst.propose(PRICE)
    assert "Nobody decided on it in time" in await analyst.told()


async def test_stopping_the_reply_cancels_its_proposal(analyst):
    await analyst.propose(PRICE)
    await analyst.wire.send({"type": "cancel", "session": "chat"})
    await analyst.wire.until("proposal", status="cancelled")
    assert (await analyst.post("decision", {"accept": [0]}))["status"] == "cancelled"


@pytest.mark.parametrize("has_redis", [True, False])
async def test_one_claim_wins_and_any_node_sees_a_proposal_through(hubs, team, has_redis):
    one, other = [await hubs(**team if has_redis else team | {"redis_url": None}) for _ in range(2)]
    analyst, watcher = await Analyst.at(one), await other.connect()
    await watcher.history()
    await analyst.propose(PRICE)
    await watcher.until("proposal", status="pending")
    await analyst.post("decision", {"accept": [0]}, other)
    path = f"/api/proposals/{analyst.proposal['id']}/claim"
    claims = await asyncio.gather(*(hub.request("POST", path) for hub in (one, other, one, other)))
    [claim] = [claim.json() for claim in claims if claim.is_success]
    await analyst.post("report", await analyst.write(claim), other)
    await watcher.until("proposal", status="applied")
    assert "Written, and read back" in await analyst.told()


async def test_one_claim_wins_within_one_tick_of_a_coarse_clock(analyst, monkeypatch):
    now = time.time()
    monkeypatch.setattr(lifecycle, "time", SimpleNamespace(time=lambda: now))
    await analyst.propose(("S!2:2", "insert", ""), mode="auto")
    path = f"/api/proposals/{analyst.proposal['id']}/claim"
    claims = await asyncio.gather(*(analyst.hub.request("POST", path) for _ in range(4)))
    assert sorted(claim.status_code for claim in claims) == [200, 409, 409, 409]


async def test_excluding_a_sheet_erases_its_cells_from_proposals(analyst):
    await analyst.propose(("S!B1", "number", "98765"))
    await analyst.apply()
    await analyst.told()
    await analyst.wire.edit(sheet("S", excluded=True))

    async def is_erased():
        return "98765" not in str(await analyst.stored())

    await eventually(is_erased)
    assert await analyst.hub.sql("select steps from proposals") == [(None,)]


async def test_the_model_restores_a_named_version_only_with_a_click_and_it_can_be_undone(analyst):
    versions = "/api/workbooks/book/versions"
    await analyst.hub.api("PUT", f"{versions}/1/name", {"name": "Sent"})
    delete = grids.change({"op": "delete", "sheet": "S", "range": "2:2"})
    analyst.book.edit(delete)
    await analyst.wire.edit(delete.model_dump())
    [edit] = (proposal := await analyst.propose(("*", "restore", "sent"), mode="auto"))["edits"]
    assert (proposal["status"], edit["content"], edit["size"]) == ("pending", "1", 3)
    assert edit["description"].startswith("Restore the workbook from Sent (version 1): Insert 1 row at S!2:2")

    await analyst.hub.api("DELETE", f"{versions}/1/name")
    assert (await analyst.apply())["status"] == "applied" and "Written" in await analyst.told()
    compared = await analyst.hub.api("GET", "/api/workbooks/book/compare?from=1&bridges=0")
    assert (compared["structure"], compared["edits"]) == ([], [])
    await analyst.undo()
    assert (await analyst.hub.cells("S!B2"))["formulas"] == [["=B1*#REF!"]]


async def test_a_restore_with_no_model_expires_if_it_would_write_what_was_not_shown(analyst):
    async def restore(at, **fields):
        body = {"summary": "Go back", "edits": [{"range": at, "kind": "restore", "content": "1"}], **fields}
        return await analyst.hub.api("POST", "/api/workbooks/book/proposals", body)

    async def approved(proposal):
        return await analyst.hub.api("POST", f"/api/proposals/{proposal['id']}/decision", {"accept": [0]})

    await analyst.wire.edit(cells("S!B1", 12))
    cell, sheet_ = await restore("S!B1"), await restore("S")
    await analyst.wire.edit(cells("S!B2", 6))
    assert (await approved(cell))["status"] == "approved"
    assert "S!B2 was edited" in (await approved(sheet_))["reason"]
    await analyst.wire.edit({"op": "insert", "sheet": "S", "range": "1:1"})
    assert (await restore("S!B2", version=3))["status"] == "expired"
