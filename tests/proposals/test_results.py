"""Queries and sensitivity tables that are written to a sheet."""

import pytest

from gridmate.analysis.query import database
from gridmate.context.index import WorkbookIndex
from gridmate.context.notices import doubts_of
from gridmate.errors import Refusal
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.engines import Engines
from gridmate.proposals.plan import make_plan
from gridmate.proposals.preview import expected_moves, preview
from gridmate.proposals.reports import read_report
from gridmate.proposals.writes import Made, WriteRule, plan_undo
from gridmate.proposals.writes.rows import batch_json, batch_of, put_rows
from gridmate.protocol.changes import InsertOrDelete, RenameSheet, SetMerges, SetNames, SetSheet, SyncBegin, SyncEnd
from gridmate.protocol.proposals import Claim
from gridmate.settings import Settings
from gridmate.workbook.addresses import Range
from gridmate.workbook.references import locate, spell
from tests.support.edited_book import EditedBook
from tests.support.grids import put
from tests.support.proposing import last_results, proposing
from tests.support.wire import sheet

LEDGER = [["Account", "Amount"], ["Rent", "1,200"], ["Fees", 30], ["Rent", 5], ["Tax", ("=S!B2*2", 10)]]
MODEL = [
    ["Price", 10],
    ["Units", 5],
    ["Cost", 4],
    ["Cap", 1000],
    ["Profit", ("=MIN(B4,(B1-B3)*B2)*Share", 30)],
    ["Unused", 1],
]
TABLE = ("Out!A1", "sensitivity", "S!B5; S!B1 = 9, 11; S!B2 = 5, 10, 500")


def hosted():
    book = EditedBook({"S": MODEL, "Ledger": LEDGER, "Out": [[None]], "Payroll": [[1]]})
    sheets = [{"sheet": each.name, "range": "A1:Z99"} for each in book.workbook.sheets]
    book.edit(SyncBegin(sheets=sheets, writes=dict.fromkeys(WriteRule.by_op)), SyncEnd())
    book.edit(SetSheet(sheet="Payroll", excluded=True), SetMerges(sheet="Out", ranges=["K2:L2"]))
    book.edit(SetNames(names=[{"name": "Share", "refers_to": "=1"}]))
    return book


def plan(book, *edits, locked=(), **settings):
    asked = [RequestedEdit(range=at, kind=kind, content=content) for at, kind, content in edits]
    engines = Engines(WorkbookIndex.build(book.workbook), "results", lambda: Settings(**settings))
    return make_plan(book.workbook, asked, [locate(book.workbook, text) for text in locked], engines=engines)


def shown(book, *edits):
    return preview(plan(book, *edits), WorkbookIndex.build(book.workbook))[-1]


def write(book, *edits):
    steps, began = plan(book, *edits).steps, book.version
    report, _ = book.carry_out([step.write for step in steps])
    verdict = read_report(steps, report)
    assert verdict.status == "applied"
    return Made(verdict.steps, began, book.version)


def undo(book, made):
    book.carry_out(plan_undo(book.workbook, [made], book.events[made.began :]).writes)


def contents(book, reference):
    id, area = locate(book.workbook, reference)
    name = book.workbook.sheets_by_id[id].name
    rows = range(area.top, area.bottom + 1)
    return [[book.content(f"{name}!{chr(64 + at)}{row}") for at in range(area.left, area.right + 1)] for row in rows]


def outdated(book):
    return [spell(book.workbook, table) for table in WorkbookIndex.build(book.workbook).outdated.tables]


@pytest.mark.parametrize(
    ("sql", "content", "number_format"),
    [
        ("'=1+1'", "=1+1", None),
        ("repeat('x', 600)", "x" * 600, None),
        ("DATE '2026-03-01'", 46082, "yyyy-mm-dd"),
        ("date_trunc('month', TIMESTAMP '2026-03-09 10:00')", 46082, "yyyy-mm-dd"),
        ("TIMESTAMP '2026-03-01 12:00'", 46082.5, "yyyy-mm-dd hh:mm:ss"),
        ("TIME '06:00'", 0.25, "hh:mm:ss"),
        ("INTERVAL 36 HOUR", 1.5, "[h]:mm:ss"),
        ("DATE '1850-01-01'", "1850-01-01", "yyyy-mm-dd"),
        ("12345678901234567890", "12345678901234567890", None),
        ("0.1::double + 0.2", 0.3, None),
        ("1.25::decimal(9, 2)", 1.25, None),
        ("true", True, None),
    ],
)
def test_each_type_lands_as_excel_can_hold_it(sql, content, number_format):
    cell = plan(hosted(), ("Out!A1", "query", f"SELECT {sql} AS x")).after.sheet("Out").cell(2, 1)
    assert cell == (content, None, number_format)


def test_a_large_result_goes_in_small_batches_with_a_short_preview():
    book = hosted()
    edit = ("Out!A5", "query", "SELECT range AS n, CASE WHEN n < 40 THEN repeat('é', 30000) END AS t FROM range(6000)")
    planned = plan(book, edit)
    batches = [batch_of(step.write).values for step in planned.steps]
    assert [row[0] for batch in batches for row in batch][1:] == list(range(6000))
    assert max(map(len, batches)) == 5000
    assert max(len(batch_json(step.write).decode()) for step in planned.steps) < 600_000
    (proposed,) = preview(planned, WorkbookIndex.build(book.workbook))
    assert (proposed.range, proposed.size, len(proposed.cells)) == ("Out!A5:B6005", 12_002, 200)
    assert [warning.kind for warning in proposed.warnings] == ["large"]


def test_a_query_reads_what_an_earlier_one_wrote_and_tells_how_it_read():
    book = hosted()
    clean = ("Clean!A1", "query", "SELECT Account, Amount, DATE '2026-01-31' AS Day FROM Ledger")
    total = ("Out!A1", "query", "SELECT month(Day) AS Month, sum(Amount) AS Total FROM Clean GROUP BY 1")
    assert "1 number stored as text" in " ".join(shown(book, ("Clean", "add_sheet", ""), clean).notes)
    made = write(book, ("Clean", "add_sheet", ""), clean, total)
    assert contents(book, "Out!A1:B2") == [["Month", "Total"], [1, 1245]]
    undo(book, made)
    assert (book.workbook.find_sheet("Clean"), book.workbook.sheet("Out").cell_count) == (None, 0)


def test_writing_over_cells_warns_and_an_undo_follows_them_and_spares_an_edit():
    book = hosted()
    book.edit(put("Ledger!B2", [["1,200"]]).model_copy(update={"formats": [["@"]]}))
    edit = ("Ledger!A1", "query", "SELECT Account, Amount FROM Ledger")
    (warning,) = shown(book, edit).warnings
    assert warning.message == "Writes over 2 filled cells, and replaces 1 formula with a constant."
    made = write(book, edit)
    assert book.workbook.sheet("Ledger").cell(2, 2) == (1200, None, None)

    book.edit(InsertOrDelete(op="insert", sheet="Ledger", range="3:3"), put("Ledger!B4", [[31]]))
    book.edit(InsertOrDelete(op="insert", sheet="S", range="1:1"))
    undo(book, made)
    assert contents(book, "Ledger!B2:B6") == [["1,200"], [None], [31], [5], ["=S!B3*2"]]
    assert book.workbook.sheet("Ledger").cell(2, 2).format == "@"


def test_a_cell_that_was_filled_unnoticed_is_kept_and_the_write_is_partial():
    book = hosted()
    steps = plan(book, ("Out!A1", "query", "SELECT range AS n FROM range(3)")).steps
    book.edit(put("Out!A3", [["mine"]]))
    verdict = read_report(steps, book.carry_out([step.write for step in steps])[0])
    assert (verdict.status, verdict.written, book.content("Out!A3")) == ("partial", 3, "mine")
    assert [remark.subject for remark in verdict.differing] == ["Out!A3"]


async def test_the_rows_reach_a_host_apart_from_its_claim_and_the_model_is_told_only_of_them(hub, model):
    book, wire = EditedBook({"S": LEDGER[:4]}), await hub.connect()
    await wire.edit(sheet("S"), SyncBegin(sheets=[], writes={"rows": None}).model_dump(), source="load")
    await wire.edit(sheet("S"), put("A1", LEDGER[:4]).model_dump(), SyncEnd().model_dump(), source="load")
    model.script = [proposing(("S!D1", "query", "SELECT lower(Account), Amount FROM S")), "Done."]
    await wire.begin("Copy it.", mode="auto")
    path = f"/api/proposals/{(await wire.until('proposal', status='approved'))['id']}"
    assert (await hub.request("GET", f"{path}/writes/0")).status_code == 409

    (rows,) = Claim(**await hub.api("POST", f"{path}/claim")).writes
    assert rows.batch is None
    assert (await hub.request("GET", f"{path}/writes/1")).status_code == 404
    rows = put_rows(Range.parse(rows.range, rows.sheet), rows.aspect, **await hub.api("GET", f"{path}/writes/0"))
    await hub.api("POST", f"{path}/report", book.carry_out([rows])[0].model_dump() | {"behind": True})
    await wire.until("message", role="assistant", status="complete")
    assert contents(book, "S!D2:E2") == [["rent", 1200]]
    assert "still reading the new rows" in last_results(model)
    assert "8 cells now as asked" in last_results(model)
    assert "1 number stored as text" in last_results(model)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([("Out!A1", "query", "SELECT * FROM Payroll")], "excluded"),
        ([("Payroll!A1", "query", "SELECT 1")], "excluded"),
        ([("Out!A1", "query", "DELETE FROM Ledger")], "one SELECT"),
        ([("Out!A1", "query", f"FROM range({database.MAX_SHEET_ROWS + 1})")], "more than 200,000 rows"),
        ([("Out!A1", "query", "FROM range(100)")], "limit of 100 cells"),
        ([("Out!A1048576", "query", "SELECT 1")], "edge of the sheet"),
        ([("Out!A1:C9", "query", "SELECT 1")], "takes A1:A2"),
        ([("Out!K1", "query", "SELECT 1")], "K2:L2 is merged"),
        ([("Out!G1", "query", "SELECT 1, 2")], "locked Out!H2"),
        ([("S!B2", "number", "6"), ("Out!A1", "query", "FROM Ledger")], "Ledger!B5, which the edits before it"),
        ([("S!B3", "number", "6"), TABLE], "in a second call"),
        ([("Out!A1", "sensitivity", "S!B5")], "1 or 2 inputs"),
        ([("Out!A1", "sensitivity", "S!B5; S!B1 = 1,000, 2,000")], "thousands"),
        ([("Out!A1", "sensitivity", "S!B5; S!B6 = 1, 2")], "does not depend"),
        ([("Out!A1", "sensitivity", "S!B5; S!B1 = 1; S!B1 = 2")], "same cell twice"),
        ([("Out!A1", "sensitivity", "S!B5; Payroll!A1 = 1")], "excluded"),
        ([("S!A1", "sensitivity", "S!B5; S!B1 = 1")], "its own output depends on"),
        ([("Out!G1", "sensitivity", "S!B5; S!B1 = 1")], "locked Out!H2"),
        ([("Out!A1", "formula", "=TABLE(S!B1,S!B2)")], "kind sensitivity"),
        ([("Out!A1", "formula", "{=table(,B1)}")], "kind sensitivity"),
    ],
)
def test_what_cannot_be_written_is_refused_with_its_cause(edits, cause):
    with pytest.raises(Refusal, match=cause):
        plan(hosted(), *edits, locked=["Out!H2"], max_workbook_cells=100)


async def test_an_output_that_cannot_be_foreseen_is_not_passed_off_as_unmoved():
    rows = [["Price", 10], ["Units", 5], ["Sales", ("=B1*B2", 50)], ["Net profit", ("=B3-RISKY(B1)", 40)]]
    book = EditedBook({"S": rows})
    moves = await expected_moves(plan(book, ("S!B1", "number", "11")), WorkbookIndex.build(book.workbook), 30)
    assert (moves[-1].cell, moves[-1].before, moves[-1].after) == ("S!B4", "40", "not calculated")


def test_a_sensitivity_table_has_axes_and_says_that_it_holds_values():
    book = hosted()
    write(book, TABLE)
    assert contents(book, "Out!A1:D4") == [
        ["Values, not formulas: Profit by Price (down) and Units (across), made when it was 30.", None, None, None],
        ["Price", 5, 10, 500],
        [9, 25, 50, 1000],
        [11, 35, 70, 1000],
    ]
    smaller = ("Out!A1", "sensitivity", "S!B5; S!B3 = 5")
    with pytest.raises(Refusal, match="table in A2:D4 would stay beside the new one"):
        plan(book, smaller)
    write(book, ("Out!A1:D4", "clear", ""), smaller)
    assert contents(book, "Out!A2:B3") == [["Cost", "Profit"], [5, 25]]
    assert len(book.workbook.names) == 2, "the new table's name takes the place of the old"

    book = hosted()
    undo(book, write(book, TABLE))
    assert ([name.name for name in book.workbook.names], book.workbook.sheet("Out").cell_count) == (["Share"], 0)


@pytest.mark.parametrize(
    ("change", "back"),
    [
        (put("S!B3", [[5]]), put("S!B3", [[4]])),
        # The output stays as it is, and the table's last column does not.
        (put("S!B4", [[900]]), put("S!B4", [[1000]])),
        (put("S!B5", [[("=MIN(B4,(B3-B1)*B2)*Share", 30)]]), put("S!B5", [[MODEL[4][1]]])),
        (put("Out!B2", [[6]]), put("Out!B2", [[5]])),
    ],
)
def test_it_is_out_of_date_until_what_feeds_it_changes_back(change, back):
    book = hosted()
    write(book, TABLE)
    book.edit(change)
    assert outdated(book) == ["Out!A2:D4"]
    assert "sensitivity tables at Out!A2:D4 hold values from before" in doubts_of(WorkbookIndex.build(book.workbook))[0]
    book.edit(back)
    assert doubts_of(WorkbookIndex.build(book.workbook)) == []


@pytest.mark.parametrize("formula", ["=B1*(Ledger!B2-Out!B9)+Out!B9", "=B1*(Out!B9-Ledger!B2)+Out!B9"])
def test_it_is_out_of_date_once_a_formula_reads_the_same_cells_in_another_way(formula):
    book = hosted()
    book.edit(put("Ledger!B2", [[3]]), put("Out!B9", [[2]]))
    book.edit(put("S!B5", [[("=B1*(Ledger!B2-Out!B9)+Ledger!B2", 13)]]))
    write(book, ("Out!A1", "sensitivity", "S!B5; S!B1 = 9, 11"))
    assert outdated(book) == []
    book.edit(put("S!B5", [[(formula, 13)]]))
    assert outdated(book) == ["Out!A2:B4"]


@pytest.mark.parametrize(
    ("own", "values", "written"),
    [("0%", "8.5%, 9%", "0.0%"), ("0.00%", "8.5%", "0.00%"), ('0.0"x"', "7.25", "0.00"), ("#,##0", "9", "#,##0")],
)
def test_an_axis_shows_every_digit_of_its_values_and_the_preview_what_it_assumes(own, values, written):
    book = hosted()
    book.edit(put("S!B1", [[10]], format=own))
    planned = plan(book, ("Out!A1", "sensitivity", f"S!B5; S!B1 = {values}"))
    assert planned.after.sheet("Out").cell(3, 1).format == written
    assert "nothing moves on the excluded sheets (Payroll)" in planned.edits[0].notes[-1]


def test_it_stays_current_through_all_that_leaves_its_values_right():
    book = hosted()
    write(book, TABLE)
    book.edit(put("S!B6", [[2]]), put("S!B1", [[12]]), put("S!B5", [[(MODEL[4][1][0], 40)]]))
    book.edit(*(InsertOrDelete(op="insert", sheet=name, range="3:4") for name in ("S", "Out")))
    book.edit(RenameSheet(sheet="S", to="Base case"), SetSheet(sheet="Out", position=0))
    assert outdated(book) == []
    names = [{"name": name.name, "refers_to": name.refers_to} for name in book.workbook.names]
    book.edit(SetNames(names=[{"name": "Share", "refers_to": "=0.5"}, *names[1:]]))
    assert outdated(book) == ["Out!A2:D6"]


def test_it_is_out_of_date_once_an_input_is_deleted_and_forgotten_once_it_is_itself():
    book = hosted()
    write(book, TABLE)
    book.edit(InsertOrDelete(op="delete", sheet="S", range="1:1"))
    assert outdated(book) == ["Out!A2:D4"]
    book.edit(InsertOrDelete(op="delete", sheet="Out", range="1:4"))
    assert outdated(book) == []
