"""A workbook's past, through a real hub: versions, their names, the timeline, and what a question is told."""

import pytest

from gridmate.assistant.deletion import prune
from gridmate.client import Client, connection
from gridmate.files.read import read_changes
from gridmate.files.sample import SAMPLE
from gridmate.store import journal
from tests.support import grids
from tests.support.tools import use
from tests.support.wire import cells, context_of, sheet

BOOK = "/api/workbooks/book"
ROWS = [["WACC", 0.09], ["Growth", 0.02], ["Value", ("=100/(B1-B2)", 1428.57)]]


def put(at, rows):
    return grids.put(at, rows).model_dump(mode="json")


def lines(op, which, sheet="S"):
    return {"op": op, "sheet": sheet, "range": which}


@pytest.fixture
async def wire(hub):
    wire = await hub.connect()
    await wire.edit(sheet("S"), put("A1", ROWS), source="load")
    return wire


async def set_wacc(wire, rate, source="user"):
    await wire.edit(cells("S!B1", rate), source=source)
    await wire.edit(cells("S!B3", round(100 / (rate - 0.02), 2), "=100/(B1-B2)"), source="unknown")


async def version(hub):
    return (await hub.api("GET", f"{BOOK}/versions"))["version"]


async def values_at(hub, version, range="S!B1"):
    return (await hub.api("GET", f"{BOOK}/cells", params={"range": range, "version": version}))["values"]


async def told(wire, **fields):
    await wire.ask("What changed?", **fields)
    return context_of(wire.model.requests[-1]).split("# Changes since the previous question\n")[1]


async def timeline(hub, **params):
    entries = (await hub.api("GET", f"{BOOK}/changes", params=params))["entries"]
    return [(each["author"], [(e["cell"], e["old"], e["new"]) for e in each["changes"]["edits"]]) for each in entries]


def mirror_of(hub):
    return hub.node.connections.every()[0].mirror


async def test_any_version_is_read_on_a_node_that_never_saw_it(hub, hubs, storage, wire):
    for step in range(1, 7):
        await wire.edit(cells("S!B1", step), lines("insert", "9:9"))
        if step % 2:
            await mirror_of(hub).checkpoint()
    other = await hubs(**storage)
    assert [await values_at(other, at) for at in (5, 1, 7, 2)] == [[[4]], [[0.09]], [[6]], [[1]]]
    assert (await other.request("GET", f"{BOOK}/cells?range=S!B1&version=8")).status_code == 404


async def test_checkpoints_take_no_more_room_than_the_edits_between_them(hub, wire):
    await wire.edit(put("A9", [[f"Account {n}", n * 1.37] for n in range(3_000)]), source="load")
    for step in range(20):
        await wire.edit(cells("S!B1", step))
        await mirror_of(hub).checkpoint()
    assert len(await hub.sql("select version from versions")) <= 2
    mirror_of(hub).evict()
    assert await values_at(hub, 10) == [[7]]


async def test_a_named_version_outlasts_the_journal_and_the_others_are_said_to_be_gone(hub, storage, wire):
    for rate in (0.1, 0.11, 0.12):
        await set_wacc(wire, rate)
    await hub.api("PUT", f"{BOOK}/versions/3/name", {"name": " Sent to the bank "})
    assert (await hub.request("PUT", f"{BOOK}/versions/2/name", {"name": "SENT to the bank"})).status_code == 409
    await hub.sql("update journal set at = 1 where version <= 5")
    await prune(hub.services)

    assert [await values_at(hub, at) for at in (3, 5, 6)] == [[[0.1]], [[0.11]], [[0.12]]]
    gone = await hub.request("GET", f"{BOOK}/cells?range=S!B1&version=4")
    assert (gone.status_code, "Version 4 is gone" in gone.text) == (410, True)
    listed = (await hub.api("GET", f"{BOOK}/versions"))["versions"]
    assert [(each["version"], each["name"]) for each in listed] == [(7, None), (3, "Sent to the bank")]
    assert "B:0.1\n" in await use(wire, "read_range", range="S!B1", version="sent to the bank")
    assert "0.1 → 0.12" in await use(wire, "changes", since="Sent to the bank")

    await hub.api("DELETE", f"{BOOK}/versions/3/name")
    assert await hub.sql("select version from versions order by version") == [(5,), (7,)]


async def test_an_admin_can_limit_the_age_of_named_versions(hubs):
    hub = await hubs(keep_named_versions_days=30)
    wire = await hub.connect()
    for number in (1, 2):
        await wire.edit(sheet("S"), cells("S!A1", number))
    await hub.api("PUT", f"{BOOK}/versions/1/name", {"name": "Old"})
    await hub.sql("update journal set at = 1")
    await hub.sql("update versions set at = 1")
    await prune(hub.services)
    assert await hub.sql("select version, name from versions") == [(2, None)]


async def test_an_exclusion_reaches_every_version_and_leaves_the_other_sheets_their_past(hub, storage, wire):
    await wire.edit(sheet("Staff"), cells("Staff!A1", "Quarrington"))
    await wire.edit({"op": "drop_sheet", "sheet": "Staff"})
    await wire.edit(
        sheet("Staff"), cells("Staff!A1", "Quarrington"), {"op": "rename_sheet", "sheet": "Staff", "to": "Pay"}
    )
    await hub.api("PUT", f"{BOOK}/versions/4/name", {"name": "With pay"})
    await told(wire)
    await set_wacc(wire, 0.1)
    await wire.edit(sheet("Pay", excluded=True))

    assert b"Quarrington" not in await hub.everything_stored()
    assert [await values_at(hub, 2, "Staff!A1"), await values_at(hub, 4, "Pay!A1")] == [[[None]]] * 2
    assert [await values_at(hub, at) for at in (2, 4, 6)] == [[[0.09]], [[0.09]], [[0.1]]]
    assert "0.09 → 0.1" in await told(wire)


async def test_a_pattern_reaches_a_sheet_that_was_deleted_before_it(hub, hubs, wire):
    await wire.edit(sheet("Payroll"), cells("Payroll!A1", "Quarrington"))
    await wire.edit({"op": "drop_sheet", "sheet": "Payroll"})
    await hub.stop()
    stricter = await hubs(excluded_sheets=["pay*"])
    assert await values_at(stricter, 2, "Payroll!A1") == [[None]]
    assert b"Quarrington" not in await stricter.everything_stored()


async def test_each_value_that_an_answer_rests_on_is_in_the_timeline(hub, wire):
    for rate in (0.1, 0.11, 0.12):
        await set_wacc(wire, rate)
        await told(wire)
    await set_wacc(wire, 0.09)
    await wire.edit(lines("insert", "1:2"), source="coauthor")
    steps = [("0.12", "0.09"), ("0.11", "0.12"), ("0.1", "0.11"), ("0.09", "0.1")]
    assert await timeline(hub) == [("coauthor", []), *(("user", [("S!B3", *step)]) for step in steps)]


async def test_the_timeline_has_pages(hub, wire):
    for step in range(35):
        await wire.edit(cells("S!B1", step), source=("user", "coauthor")[step % 2])
    first = await hub.api("GET", f"{BOOK}/changes")
    rest = await hub.api("GET", f"{BOOK}/changes", params={"before": first["before"]})
    assert [each["version"] for each in first["entries"] + rest["entries"]] == list(range(36, 1, -1))
    assert rest["before"] is None


async def test_each_edit_is_credited_to_its_author_wherever_its_cell_has_gone(wire):
    await set_wacc(wire, 0.1, source="assistant")
    await wire.edit(lines("insert", "1:1"), source="user")
    await wire.edit(cells("S!B3", 0.03), source="coauthor")
    changes = await told(wire)
    assert "Inserted row 1 on S, by the user" in changes
    assert '"WACC": 0.09 → 0.1; by an assistant' in changes
    assert 'Growth": 0.02 → 0.03; by a co-author' in changes


async def test_what_a_colleague_moved_while_away_is_not_credited_to_whoever_edits_next(hub, wire):
    await wire.edit({"op": "sync_begin", "sheets": [{"sheet": "S", "range": "A1:B3"}]}, {"op": "sync_end"})
    await told(wire)
    await wire.edit({"op": "sync_begin", "sheets": [{"sheet": "S", "range": "A1:B4"}]}, source="unknown")
    await wire.edit(lines("insert", "2:2"), source="unknown")
    await wire.edit(cells("S!B3", 0.03), source="unknown")
    await wire.edit({"op": "sync_end"}, source="unknown")
    await wire.edit(lines("insert", "1:1"), source="user")

    changes = await told(wire)
    assert "Inserted row 1 on S, by the user" in changes
    assert "Inserted row 3 on S, made while the user was away" in changes
    assert "Cells edited, made while the user was away: 1\n- S!B4" in changes


async def test_a_note_is_credited_to_its_author_and_not_to_whoever_edited_before(hub, wire):
    def notes(*texts):
        return {"op": "notes", "sheet": "S", "items": [{"range": "B1", "text": text} for text in texts]}

    await wire.edit(notes(), source="load")
    await set_wacc(wire, 0.1, source="assistant")
    await wire.edit(notes("Too high?"), source="coauthor")
    await wire.edit(notes("Too high?"), source="unknown")
    assert [author for author, _ in await timeline(hub)] == ["coauthor", "assistant"]
    [line] = [line for line in (await told(wire)).splitlines() if "Too high?" in line]
    assert "by a co-author" in line


async def test_what_changed_while_away_is_told_apart(hub, wire):
    begin = {"op": "sync_begin", "sheets": [{"sheet": "S", "range": "A1:B9"}]}
    await wire.edit(begin, {"op": "sync_end"}, source="unknown")
    await wire.edit(cells("S!A9", "Mine"))
    assert (await hub.api("GET", f"{BOOK}/changes"))["away"] is None
    await wire.edit(begin, put("B1", [[0.1], [0.02], [("=100/(B1-B2)", 1250)]]), {"op": "sync_end"}, source="unknown")
    away = (await hub.api("GET", f"{BOOK}/changes"))["away"]
    assert ([each["label"] for each in away["edits"]], away["moved"]) == (["WACC"], 1)


async def test_an_upload_that_goes_on_after_an_edit_is_no_change(wire):
    await set_wacc(wire, 0.1)
    await wire.edit(sheet("T"), put("T!A1", [["Debt", 5]]), source="load")
    await wire.edit(cells("T!B1", 6))
    changes = await told(wire)
    assert ("Cells edited, by the user: 2" in changes, '"Debt": 5 → 6' in changes, "Added" in changes) == (
        True,
        True,
        False,
    )


async def test_a_retry_is_told_the_same_changes_and_follows_its_selection(wire):
    await set_wacc(wire, 0.1)
    first = await wire.ask("What changed?", selection="S!B2")
    await wire.edit(lines("insert", "1:1"))
    assert "0.09 → 0.1" in await told(wire, retry_of=first["reply_to"], selection="S!B2")
    assert "# Selection\nS!B3 " in context_of(wire.model.requests[-1])
    assert (await told(wire)).startswith("None.")


@pytest.mark.parametrize(
    ("delete", "undo"),
    [
        (lines("delete", "2:2"), lines("insert", "2:2")),
        (lines("delete", "A:B"), lines("insert", "A:B")),
        ({"op": "drop_sheet", "sheet": "S"}, sheet("S")),
    ],
)
async def test_a_delete_and_its_undo_change_nothing_and_keep_citations_pins_and_locks(hub, wire, delete, undo):
    wire.model.script = ["Growth is [[S!B2=2%]]."]
    await wire.ask("Growth?", options={"pins": ["S!A2:B2"]})
    await hub.api("PUT", f"{BOOK}/locks", {"locks": ["S!B2"]})
    await wire.edit(delete)
    assert (await wire.history())[1]["citations"][0]["now"] == "deleted"
    await wire.edit(undo, put("A1", ROWS))

    assert (await told(wire)).startswith("None.")
    assert (await wire.history())[1]["citations"][0]["status"] == "ok"
    assert (await hub.api("GET", "/api/sessions/chat"))["options"]["pins"] == ["S!A2:B2"]
    assert await hub.api("GET", f"{BOOK}/locks") == {"locks": ["S" if undo == sheet("S") else "S!B2"]}


async def test_another_row_in_a_deleted_ones_place_does_not_take_over_its_citation(wire):
    wire.model.script = ["Growth is [[S!B2=2%]]."]
    await wire.ask("Growth?")
    await wire.edit(lines("delete", "2:2"), lines("insert", "2:2"), put("A2", [["Inflation", 0.02]]))
    assert (await wire.history())[1]["citations"][0]["now"] == "deleted"


async def test_the_history_of_a_range_has_what_its_deleted_rows_held(wire):
    await set_wacc(wire, 0.1)
    await wire.edit(lines("insert", "1:1"), lines("delete", "3:3"))
    history = await use(wire, "changes", range="S!A1:B9")
    assert 'user: S!B2 "WACC": 0.09 → 0.1' in history
    assert 'user: Deleted row 3 on S, with 2 cells, among them "Growth"' in history
    assert '2 A:"Growth" B:0.02' in history


async def test_a_newer_file_is_a_few_edits_and_citations_follow_their_cells_into_it(hub, model, monkeypatch):
    newer = [*read_changes(SAMPLE)]
    older = grids.edited(grids.book(), *newer)
    changed = grids.edited(older, *map(grids.change, [lines("insert", "5:6", "Inputs"), cells("Inputs!B7", 0.1)]))
    changed = grids.edited(changed, grids.change({"op": "rename_sheet", "sheet": "Inputs", "to": "Drivers"}))
    model.script = ["It is [[Inputs!B5=9%]]."]
    async with Client(hub.url, hub.token, "book") as client:
        await client.load(SAMPLE)
        await client.ask("WACC?", session="chat")
        monkeypatch.setattr(connection, "read_changes", lambda *_, **__: grids.changes_of(changed))
        await client.load(SAMPLE)
        await client.ask("What changed?", session="chat")

    assert context_of(model.requests[-1]).split("previous question\n")[1].splitlines()[:4] == [
        "- Renamed the sheet Inputs to Drivers, in a newer version of the file, author unknown",
        "- Inserted rows 5:6 on Drivers, in a newer version of the file, author unknown",
        "Cells edited, in a newer version of the file, author unknown: 1",
        '- Drivers!B7 "WACC": 9% → 10%',
    ]
    cited = (await (await hub.connect()).history())[1]["citations"]
    assert (cited[0]["cell"], cited[0]["now"]) == ("Drivers!B7", "10%")
    assert [author for author, _ in await timeline(hub)] == ["reload"]


async def test_the_spell_that_a_mirror_remembers_is_the_journals_newest(hub, wire):
    mirror = mirror_of(hub)
    for step, source in enumerate(["user", "user", "coauthor", "assistant", "assistant", "user"]):
        await set_wacc(wire, 0.1 + step / 100, source)
        if step % 2:
            await mirror.checkpoint()
            mirror.evict()
        state = await mirror.current()
        stored = await hub.node.services.database.read(journal.newest_spells, mirror.key, state.version, 1)
        assert stored == [(state.spell.first_version, source)]
        assert state.spell.author == source
