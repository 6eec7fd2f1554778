import pytest

from gridmate.client import Client, FileHost, Refusal, file_host
from gridmate.files.read import read_workbook
from tests.support.fake_claude_script import Call
from tests.support.model_files import older_file, plan_file
from tests.support.wire import text_of

HALVE = {"range": "Data!B2", "kind": "number", "content": "100"}


@pytest.fixture
async def client(hub):
    async with Client(hub.url, hub.token, "book", calculates=True) as client:
        yield client


async def write(client, *edits):
    proposal = await client.propose("Edits", *edits)
    await client.decide(proposal)
    return await client.end_of(proposal)


def margin(path):
    return read_workbook(path).sheet("Summary").cell(1, 2).value


async def test_the_model_is_told_what_moved_and_where_it_was_saved(client, model, tmp_path):
    model.script = [Call("propose_edits", {"summary": "Cut cost", "edits": [HALVE]}), "It is [[Summary!B1=50%]]."]
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx"):
        reply = await client.ask("Cut the cost to 100.", mode="auto")
    result = text_of(model.requests[-1]["messages"][-1])
    assert "The file is saved as new.xlsx." in result and "25% → 50%" in result and "Excel" not in result
    assert [citation.status for citation in reply.citations] == ["ok"]
    assert margin(tmp_path / "new.xlsx") == 0.5


async def test_the_mirror_follows_a_change_of_shape_and_its_undo(hub, client, tmp_path):
    out = tmp_path / "new.xlsx"
    async with FileHost(client, plan_file(tmp_path), out) as host:
        before = await hub.cells("Data!A1:B4")
        proposal = await write(client, {"range": "Data!1:1", "kind": "insert"}, HALVE | {"range": "Data!B3"})
        assert (await hub.cells("Data!B1:B4"))["values"] == [[None], [200], [100], [100]]
        assert (await hub.cells("Summary!B1"))["formulas"] == [["=Data!B4/Data!B2"]]
        assert (await host.undo(proposal)).status == "applied"
    assert await hub.cells("Data!A1:B4") | {"version": 0} == before | {"version": 0}
    assert margin(out) == 0.25


async def test_a_host_that_offers_no_undo_is_promised_none_and_given_none(client, tmp_path):
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx", can_undo=False) as host:
        proposal = await write(client, {"range": "Summary!2:2", "kind": "delete"})
        assert [warning.message for warning in proposal.edits[0].warnings] == ["Deletes 2 filled cells."]
        with pytest.raises(Refusal, match="cannot be undone"):
            await host.undo(proposal)


async def test_errors_that_a_copy_may_have_brought_along_are_not_blamed_on_it(client, tmp_path):
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx"):
        typed = await write(client, {"range": "Data!D1", "kind": "formula", "content": "=1/0"})
        copied = await write(client, {"range": "Data", "kind": "copy_sheet", "content": "Old"})
    assert (typed.result.error_count, copied.result.error_count) == (1, 1)
    assert "errors before" not in typed.result.notes[-1] and "errors before" in copied.result.notes[-1]


async def test_a_save_that_fails_changes_neither_the_file_nor_the_mirror(hub, client, tmp_path):
    out = tmp_path / "new.xlsx"
    async with FileHost(client, plan_file(tmp_path), out):
        out.write_bytes(b"A colleague's file")
        proposal = await write(client, HALVE)
    assert (proposal.status, out.read_bytes()) == ("failed", b"A colleague's file")
    assert "new.xlsx" in proposal.reason
    assert (await hub.cells("Data!B2"))["values"] == [[150]]


async def test_the_host_goes_on_after_an_error_that_nobody_foresaw(client, tmp_path, monkeypatch, caplog):
    async def fail_once(proposal):
        del client.claim
        raise KeyError("unforeseen")

    monkeypatch.setattr("gridmate.client.file_host._RETRY_SECONDS", 0)
    client.claim = fail_once
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx"):
        assert (await write(client, HALVE)).status == "applied"
    assert "could not be carried out" in caplog.text


async def test_a_report_that_does_not_arrive_is_sent_again(client, tmp_path, monkeypatch):
    async def lost_once(*_):
        del client.report
        raise Refusal("unreachable", "The node has died.")

    client.report = lost_once
    monkeypatch.setattr(file_host, "_RETRY_SECONDS", 0)
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx") as host:
        assert ((await write(client, HALVE)).status, host.saves) == ("applied", 1)


async def test_an_excluded_sheet_is_recalculated_and_saved_but_never_sent(hubs, tmp_path):
    hub = await hubs(excluded_sheets=["Summary"])
    out = tmp_path / "new.xlsx"
    async with (
        Client(hub.url, hub.token, "book", calculates=True) as client,
        FileHost(client, plan_file(tmp_path), out),
    ):
        assert (await write(client, HALVE)).status == "applied"
        assert margin(out) == 0.5
        proposal = await write(client, {"range": "Data!B2", "kind": "formula", "content": "=MyMacro(B1)"})
    assert "Data!B2" in proposal.result.notes[-1] and "Summary" not in str(proposal.result)
    assert b"Margin" not in await hub.everything_stored()


async def test_an_undo_brings_back_the_values_that_an_edit_left_not_calculated(hub, client, tmp_path):
    out = tmp_path / "new.xlsx"
    async with FileHost(client, plan_file(tmp_path), out) as host:
        proposal = await write(client, {"range": "Data!B2", "kind": "formula", "content": "=B3"})
        await write(client, {"range": "Data!1:1", "kind": "insert"})
        assert (await hub.cells("Summary!B1"))["values"] == [[None]]
        await host.undo(proposal)
    assert margin(out) == 0.25 and (await hub.cells("Summary!B1"))["values"] == [[0.25]]


async def test_an_undo_puts_an_older_formula_back_as_one_that_does_not_spill(hub, client, tmp_path):
    async with FileHost(client, older_file(tmp_path), tmp_path / "new.xlsx") as host:
        await host.undo(await write(client, {"range": "Data!B2", "kind": "clear"}))
    assert (await hub.cells("Data!B2:C2"))["values"] == [[20, None]]


async def test_the_model_is_told_which_checks_failed_before(client, model, tmp_path):
    costs = [{"summary": "Raise cost", "edits": [HALVE | {"content": cost}]} for cost in ("300", "400")]
    model.script = [*(Call("propose_edits", cost) for cost in costs), "Raised."]
    async with FileHost(client, plan_file(tmp_path), tmp_path / "new.xlsx"):
        await client.ask("Raise the cost twice.", mode="auto")
    first, second = (text_of(request["messages"][-1]) for request in model.requests[-2:])
    assert "Checks that fail now" in first and "failed before" not in first and "failed before" in second
