"""Charts and pivot tables: how data is read, and what is refused, warned of and spared.

What they do on a host is in tests/browser/conformance.
"""

import pytest

from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.engines import Engines
from gridmate.proposals.plan import make_plan
from gridmate.proposals.preview import preview
from gridmate.proposals.reports import read_report
from gridmate.proposals.writes import Made, WriteRule, plan_undo
from gridmate.protocol.changes import (
    DropSheet,
    InsertOrDelete,
    RenameSheet,
    SetArrays,
    SetCharts,
    SetSheet,
    SetTables,
    SyncBegin,
    SyncEnd,
)
from gridmate.protocol.objects import HeldChart, ObjectReading
from gridmate.protocol.proposals import Report
from gridmate.settings import Settings
from gridmate.workbook.references import locate
from tests.support.edited_book import EditedBook
from tests.support.grids import put
from tests.support.hub import eventually

SHEETS = {
    "M": [
        [None, "Unit", 2026, 2027, 2028],
        ["Sales", "$m", 100, 120, 150],
        ["Costs"],
        ["Staff", "$m", 40, 45, 50],
        ["Rent", "$m", 10, 10, 12],
        ["Other", "$m", 1, 2, 3],
    ],
    "Down": [["Year", "A", "B", "C", "D"], [2026, 1, 2, 3, 4], [2027, 5, 6, 7, 8]],
    "Walk": [["Opening", 100], ["Price", 20], ["Volume", -5], ["Closing", 115]],
    "L": [
        ["Region", "Item", "Year", "Amount", "Note"],
        ["west", "Tea", 2027, 1000, "a"],
        ["East", "Tea", 2026, 10, None],
        ["West", "Jam", 2026, 5, "b"],
        [None, "Jam", 2026, 2, "c"],
    ],
    "Payroll": [["Ann", 1], ["Bo", 2]],
}
SALES = {"name": "Sales", "values": "=M!$C$2:$D$2", "categories": "=M!$C$1:$D$1"}
CHARTS = [
    {"name": "Chart 1", "range": "G1:N15", "type": "line", "title": "Growth", "series": [SALES]},
    {"name": "Unread", "type": "column", "series": [{"name": "Sales"}]},
    {"name": "Pay", "type": "pie", "series": [{"values": "=Payroll!$B$1:$B$2"}]},
]


@pytest.fixture
def book():
    book = EditedBook(SHEETS)
    sheets = [{"sheet": name, "range": "A1:Z99"} for name in SHEETS]
    book.edit(SyncBegin(sheets=sheets, writes=dict.fromkeys(WriteRule.by_op)), SyncEnd())
    book.edit(SetCharts(sheet="M", items=CHARTS), SetSheet(sheet="Payroll", excluded=True))
    return book


def edit(data, kind, content="", **more):
    return RequestedEdit(range=data, kind=kind, content=content, **more)


def planned(book, edits, locks=()):
    engines = Engines(WorkbookIndex.build(book.workbook), "charts", Settings)
    return make_plan(book.workbook, edits, locks, engines=engines)


def shown(book, *edits):
    return preview(planned(book, edits), WorkbookIndex.build(book.workbook))[-1]


@pytest.mark.parametrize(
    ("data", "type", "categories", "series"),
    [
        ("M!A1:E2", "line", ["2026", "2027", "2028"], {"Sales": [100, 120, 150]}),
        ("M!A1:D6", "", ["2026", "2027"], {"Sales": [100, 120], "Staff": [40, 45], "Rent": [10, 10], "Other": [1, 2]}),
        ("M!1:1,5:5", "bar", ["2026", "2027", "2028"], {"Rent": [10, 10, 12]}),
        ("Down!A1:D3", "line", ["2026", "2027"], {"A": [1, 5], "B": [2, 6], "C": [3, 7]}),
        ("M!A1:A2,E1:E2", "pie", ["Sales"], {"2028": [150]}),
        ("Walk!A1:B3", "pie", ["Opening", "Price", "Volume"], {"Series 1": [100, 20, -5]}),
        ("Walk!A1:B2", "pie", ["Opening", "Price"], {"Series 1": [100, 20]}),
        ("M!A1:Z2", "line", ["2026", "2027", "2028"], {"Sales": [100, 120, 150]}),
        ("M!C2:E2", "line", [], {"Series 1": [100, 120, 150]}),
    ],
)
def test_data_is_read_as_an_analyst_lays_it_out(book, data, type, categories, series):
    chart = shown(book, edit(data, "chart", type=type)).picture.chart
    assert (chart.categories, {each.name: each.values for each in chart.series}) == (categories, series)


def test_new_charts_stand_clear_of_cells_and_of_each_other_under_names_of_their_own(book):
    plan = planned(book, [edit("M!A1:E2", "chart", "Pay")] * 2)
    charts = [(step.write.chart.name, step.write.chart.range) for step in plan.steps]
    assert charts == [("Pay 2", "G17:N31"), ("Pay 3", "G33:N47")]


def test_a_pivot_table_stands_clear_of_charts(book):
    plan = planned(book, [edit("M!C1:D2", "pivot", "rows 2026; sum 2027")])
    assert plan.steps[0].write.pivot.range == "P1:Q3"


def test_extending_shows_the_new_year_and_needs_no_click(book):
    extended = shown(book, edit("Growth", "change_chart", "extend M!E:E"))
    assert extended.description == "Extend the chart “Growth” on M through column E of M"
    assert (extended.picture.chart.categories, extended.warnings) == (["2026", "2027", "2028"], [])


def test_a_chart_whose_ranges_are_unread_is_extended_by_the_host_and_shown_by_it(book):
    asked = edit("M!Unread", "change_chart", "extend E:E")
    assert planned(book, [asked]).steps[0].write.through == "M!E:E"
    picture = shown(book, asked).picture
    assert (picture.chart, picture.as_it_is.name) == (None, "Unread")
    assert "its cells are unread" in picture.notes[0]


def test_a_chart_that_is_not_found_may_be_on_a_sheet_whose_charts_are_unread(book):
    with pytest.raises(Refusal, match=r"Those of Twin, .* are unread"):
        planned(book, [edit("M", "copy_sheet", "Twin"), edit("Twin!Unread", "change_chart", "delete")])


def test_a_picture_says_that_it_is_from_before_a_calculation(book):
    picture = shown(book, edit("M!E2", "formula", "=D2*2"), edit("M!A1:E2", "chart")).picture
    assert picture.chart.series[0].values == [100, 120, None]
    assert "before the edits above are calculated" in picture.notes[0]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (
            "rows region; columns Year; sum Amount",
            ["Region|2026|2027|Grand Total", "East|10||10", "west|5|1,000|1,005", "(blank)|2||2",
             "Grand Total|17|1,000|1,017"],
        ),
        (
            "rows Year, Item; max Amount; count Note",
            ["Year|Item|Max of Amount|Count of Note", "2026|Jam|5|2", "|Tea|10|", "2027|Tea|1,000|1",
             "Grand Total||1,000|3"],
        ),
    ],
)  # fmt: skip
def test_a_pivot_table_is_previewed_with_its_figures(book, content, rows):
    assert ["|".join(row) for row in shown(book, edit("L!A:E", "pivot", content)).picture.rows] == rows


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (edit("M!A1:E2", "chart", type="radar"), "The types are: line"),
        (edit("M!A1:B6", "chart"), "no numbers"),
        (edit("M!A1:E6", "chart", type="pie"), "shows one series"),
        (edit("M!A1:E1,A2:D2", "chart"), "same columns or the same rows"),
        (edit("M!A1:A6,E1:E6", "chart", type="waterfall"), "next to their labels"),
        (edit("Walk!A1:B4", "chart", type="scatter"), "x values"),
        (edit("M!A1:E2", "chart", "=[Other.xlsx]S!A1"), "cannot begin with ="),
        (edit("M!A1:E90000", "chart"), "at most 200,000"),
        (edit("M!A1:E2", "chart", at="M!XFD1"), "does not fit"),
        (edit("M", "chart"), "cells of one sheet"),
        (edit("Payroll!A1:B2", "chart", at="M!P1"), "excluded"),
        (edit("M!A1:E2", "chart", at="Payroll"), "excluded"),
        (edit("M!Pay", "change_chart", "title Pay"), "excluded"),
        (edit("M!Chart 9", "change_chart", "delete"), "known charts are: M!Chart 1, M!Unread"),
        (edit("M!Chart 1", "change_chart", "make it blue"), "`extend Model!O:O`"),
        (edit("M!Chart 1", "change_chart", "extend M!D:D"), "No series"),
        (edit("M!Chart 1", "change_chart", "extend M!E2"), "whole column or row"),
        (edit("M!Chart 1", "change_chart", "type waterfall"), "add another"),
        (edit("L!A1:E5", "pivot", "rows Town; sum Amount"), "The headers are: Region, Item"),
        (edit("L!A1:E5", "pivot", "rows Region"), "needs rows and a value"),
        (edit("L!A1:E5", "pivot", "rows Region; median Amount"), "begins with one of"),
        (edit("L!A1:E5", "pivot", "rows Region; sum Note"), "only be counted"),
        (edit("L!A1:E5", "pivot", "rows Region; columns Item, Year; sum Amount"), "one field"),
        (edit("M!A1:E6", "pivot", "rows Unit; sum 2026"), "A1 is none"),
        (edit("L!A1:E5", "pivot", "rows Item; sum Amount", at="Walk!A1"), "A1 is not"),
    ],
)
def test_bad_input_is_refused_with_its_cause(book, asked, cause):
    with pytest.raises(Refusal) as refused:
        planned(book, [asked])
    assert cause in refused.value.message


@pytest.mark.parametrize(
    "asked",
    [
        edit("M!A1:E2", "chart", at="M!H2"),
        edit("M!Chart 1", "change_chart", "delete"),
        edit("L!A1:E5", "pivot", "rows Item; sum Amount", at="M!H1"),
    ],
)
def test_locks_hold(book, asked):
    with pytest.raises(Refusal, match="locked"):
        planned(book, [asked], [locate(book.workbook, "M!H10")])


@pytest.mark.parametrize(
    ("asked", "kind", "words"),
    [
        (edit("M!Chart 1", "change_chart", "delete"), "deletes", "not its formatting"),
        (edit("M!Chart 1", "change_chart", "data A1:E1,A4:E4"), "overwrites", "1 of its 1 series"),
        (edit("M!A1:E2", "chart", at="M!D5"), "overwrites", "hides 4 filled cells"),
        (edit("Walk!A1:B4", "chart", type="waterfall"), "left_out", "draws Closing as one more step"),
    ],
)
def test_what_loses_or_misleads_waits_for_a_click(book, asked, kind, words):
    [warning] = shown(book, asked).warnings
    assert warning.kind == kind
    assert words in warning.message


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([["East", "Tea", 2026, "12"]], ["text in 1"]),
        ([["Total", None, None, 1017]], ["Row 6 looks like a total"]),
        ([["East Total", None, None, 10], ["North", "Tea", 2026, "12"]], ["text in 1", "Row 6 looks like a total"]),
        ([[None, None, None, ("=SUM(D2:D5)", 1017)], ["North", "Subtotal", None, 1]], ["Rows 6, 7 look like totals"]),
        ([["North", "Total care kit", 2026, 12]], []),
    ],
)
def test_a_pivot_table_warns_of_data_that_would_falsify_it(book, rows, words):
    book.edit(put("L!A6", rows))
    warnings = shown(book, edit("L!A:E", "pivot", "rows Region; sum Amount")).warnings
    assert all(said in warning.message for said, warning in zip(words, warnings, strict=True))


def test_a_pivot_table_leaves_out_the_totals_row_of_a_table(book):
    book.edit(put("L!A6", [["Total", None, None, ("=SUBTOTAL(109,Sales[Amount])", 1017)]]))
    book.edit(SetTables(tables=[{"name": "Sales", "sheet": "L", "range": "A1:E6", "totals": True}]))
    proposed = shown(book, edit("Sales", "pivot", "rows Item; sum Amount"))
    assert (proposed.picture.rows[-1], proposed.warnings) == (["Grand Total", "1,017"], [])
    assert planned(book, [proposed]).steps[0].write.pivot.source == "=Sales"


@pytest.mark.parametrize(
    "labels", [["Jan", "Feb", "April", "Dec"], ["Mon", "Fri"], ["Egypt", "Éire", "Eire 2", "Fiji"]]
)
def test_a_pivot_table_sorts_its_labels_as_excel_does(book, labels):
    book.edit(put("Down!A5", [["Label", "Amount"], *([label, 1] for label in reversed(labels))]))
    rows = shown(book, edit(f"Down!A5:B{5 + len(labels)}", "pivot", "rows Label; sum Amount")).picture.rows
    assert [row[0] for row in rows[1:-1]] == labels


def test_a_pivot_table_is_not_made_of_values_that_are_not_calculated(book):
    asked = edit("L!A1:E5", "pivot", "rows Item; sum Amount")
    book.edit(put("L!D2", [[("=Walk!B1:B4", 100)], [20], [-5], [115]]))
    book.edit(SetArrays(sheet="L", arrays=[{"range": "D2:D5", "kind": "spill"}]))
    assert shown(book, edit("M!C2", "number", "1"), asked).picture.rows[-1] == ["Grand Total", "230"]
    with pytest.raises(Refusal, match="the edits before it change"):
        planned(book, [edit("Walk!B2", "number", "1"), asked])
    book.edit(put("Walk!B2", [[1]]), calculated=False)
    with pytest.raises(Refusal, match="out of date"):
        planned(book, [asked])


def undo_of(book, asked, reading, *later):
    steps, began = planned(book, [asked]).steps, book.version
    made = Made(read_report(steps, Report(readings=[[]], objects=[reading])).steps, began, began)
    book.edit(*later)
    return plan_undo(book.workbook, [made], book.events[began:])


def test_undo_brings_a_chart_back_where_its_cells_have_moved(book):
    reading = ObjectReading(write=0, before=HeldChart(**CHARTS[0]))
    moves = InsertOrDelete(op="insert", sheet="M", range="1:2"), RenameSheet(sheet="M", to="Base")
    [write] = undo_of(book, edit("Growth", "change_chart", "delete"), reading, *moves).writes
    assert (write.op, write.sheet, write.chart.range) == ("add_chart", "Base", "G3:N17")
    assert write.chart.series[0].values == "=Base!$C$4:$D$4"


def test_undo_says_that_it_cannot_bring_back_a_chart_whose_cells_are_gone(book):
    before = HeldChart(name="Unread", type="column", series=[{"values": "=Walk!$B$1:$B$4"}])
    reading = ObjectReading(write=0, before=before)
    undo = undo_of(book, edit("Unread", "change_chart", "delete"), reading, DropSheet(sheet="Walk"))
    assert undo.writes == []
    assert "cannot be put back" in undo.spared[0].message


def test_undo_spares_a_pivot_table_that_a_formula_now_reads(book):
    asked = edit("L!A1:E5", "pivot", "rows Item; sum Amount")
    undo = undo_of(book, asked, ObjectReading(write=0, figures="[]"), put("M!A9", [["=L!H2"]]))
    assert (undo.writes, undo.spared[0].message) == ([], "stays, as formulas refer to it")


def test_a_report_that_excel_shows_other_figures_is_no_success(book):
    steps = planned(book, [edit("L!A1:E5", "pivot", "rows Item; sum Amount")]).steps
    verdict = read_report(steps, Report(readings=[[]], objects=[ObjectReading(write=0, missed="shows other figures")]))
    assert (verdict.status, verdict.differing[0].subject) == ("partial", "The pivot table “Amount by Item” on L")


async def test_excluding_the_sheet_that_a_chart_draws_erases_its_picture(hub):
    wire = await hub.connect()
    begin = SyncBegin(
        sheets=[{"sheet": "S", "range": "A1:B2"}, {"sheet": "Out", "range": "A1"}], writes={"add_chart": None}
    )
    data = put("S!A1", [["Ann", 98765], ["Bo", 2]])
    await wire.edit(*(change.model_dump() for change in (begin, data, SyncEnd())), source="load")
    proposals = "/api/workbooks/book/proposals"
    edits = [{"range": "S!A1:B2", "kind": "chart", "type": "pie", "at": "Out!A1"}]
    assert "98765" in str(await hub.api("POST", proposals, {"summary": "Pay", "edits": edits}))
    await wire.edit(SetSheet(sheet="S", excluded=True).model_dump())

    async def is_erased():
        return "98765" not in str(await hub.api("GET", proposals))

    await eventually(is_erased)
