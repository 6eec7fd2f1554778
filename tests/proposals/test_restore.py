"""A restore brings back what an earlier version held, and an undo takes that back."""

import random
from dataclasses import replace

import pytest

from gridmate.analysis.comparison import structure_of
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.engines import Engines
from gridmate.proposals.past import Past
from gridmate.proposals.plan import make_plan
from gridmate.proposals.preview import preview
from gridmate.proposals.reports import read_report
from gridmate.proposals.writes import Made, WriteRule, plan_undo
from gridmate.protocol import changes as op
from gridmate.settings import Settings
from gridmate.workbook.addresses import cell_name, column_letters, quote_sheet
from gridmate.workbook.comparison import compare
from tests.support.edited_book import EditedBook
from tests.support.grids import names, put, region

COSTS = [["Rent", 10, 11], ["Wages", 20, 21], ["Power", "=B1*2", "=C1*2"], ["Total", "=SUM(B1:B3)", "=SUM(C1:C3)"]]
SHEETS = {
    "S": COSTS,
    "Tax": [["Rate", 0.25], ["Due", "=S!B4*B1"]],
    "Out": [["=S!B4+S!B3", "=Tax!B2", "=SUM(S:Tax!B1)"]],
}


class Book(EditedBook):
    """Its first version is the one that is restored."""

    def __init__(self, *first_changes):
        super().__init__(SHEETS)
        self.edit(names(Power="=S!$B$3", Rate="=Tax!$B$1"), put("Tax!B1", [[0.25]], format="0%"), *first_changes)
        self.first, self.events = self.workbook, []

    def plan(self, *ranges, locks=()):
        edits = [RequestedEdit(range=at, kind="restore", content="0") for at in ranges]
        locked = [region(self.workbook, lock) for lock in locks]
        return make_plan(self.workbook, edits, locked, {"0": Past("Version 0", self.compared().alignment)})

    def restore(self, *ranges):
        """Gives the preview of the first."""
        plan = self.plan(*ranges)
        shown = preview(plan, WorkbookIndex.build(self.workbook))
        began, (report, _) = self.version, self.carry_out(step.write for step in plan.steps)
        self.made = Made(read_report(plan.steps, report).steps, began, self.version)
        assert len(shown) == len(ranges)
        return shown[0]

    def undo(self):
        undo = plan_undo(self.workbook, [self.made], self.events[self.made.began :])
        self.carry_out(undo.writes)
        return undo.spared

    def differences(self):
        comparison = self.compared()
        sheets = self.workbook.sheets_by_id
        edits = [(sheet, edit) for sheet, edit, _ in comparison.differences.cells if not edit.recalculated]
        cells = [f"{sheets[sheet].name}!{cell_name(edit.row, edit.column)}" for sheet, edit in edits]
        return [change.text for change in structure_of(comparison)] + cells


def everything(workbook):
    """All that was typed, without any aligning."""
    cells = [
        (
            sheet.name,
            [
                (r, c, cell.formula.text(r, c) if cell.formula else cell.value, cell.format)
                for r, c, cell in sheet.cells()
            ],
        )
        for sheet in workbook.sheets
    ]
    return cells, {name.name: name.refers_to for name in workbook.names}


def lines(kind, which, sheet="S"):
    return op.InsertOrDelete(op=kind, sheet=sheet, range=which)


@pytest.fixture
def book():
    return Book()


def test_a_cell_gets_its_old_formula_as_it_would_read_today_and_no_other_changes(book):
    book.edit(put("B4", [[99]]), put("B1", [[12]]), lines("insert", "1:2"))
    shown = book.restore("S!B6")
    assert [(cell.cell, cell.before, cell.after) for cell in shown.cells] == [("S!B6", "99", "=SUM(B3:B5)")]
    assert (shown.description, shown.structural) == ("Restore S!B6 from Version 0", False)
    assert "Replaces what 1 cell now holds" in shown.warnings[0].message
    assert book.differences() == ["Inserted rows 1:2 on S", "S!B3"]


def test_a_range_gets_back_what_was_cleared_with_its_format_and_loses_what_was_entered(book):
    book.edit(op.Clear(sheet="Tax", range="B1"), put("Tax!C2", [["New"]]))
    assert book.restore("Tax!A1:D9").size == 2
    assert everything(book.workbook) == everything(book.first)


def test_a_deleted_row_comes_back_with_the_formulas_and_names_that_it_broke_but_later_edits_stay(book):
    book.edit(lines("delete", "3:3"), lines("insert", "1:1"), put("C4", [["=C2"]]), put("B2", [[12]]))
    assert (book.content("B4"), book.content("Out!A1")) == ("=SUM(B2:B3)", "=S!B4+S!#REF!")
    shown = book.restore("S!3:3")
    assert shown.structural and "Insert 1 row at S!4:4" in shown.description
    assert (book.content("B5"), book.content("Out!A1")) == ("=SUM(B2:B4)", "=S!B5+S!B4")
    assert book.differences() == ["Inserted row 1 on S", "S!B2", "S!C5"]


def test_a_name_that_was_pointed_elsewhere_since_stays_so(book):
    book.edit(lines("delete", "3:3"), names(Power="=S!$B$1", Rate="=Tax!$B$1"))
    book.restore("S!3:3")
    assert book.differences() == ["Changed the name Power from =S!$B$3 to =S!$B$1"]


@pytest.mark.parametrize("broken", ["=#REF!", "='old model'!#ref!"])
def test_a_name_that_was_broken_in_the_version_is_not_written(broken):
    book = Book(names(Old=broken))
    book.edit(names(), put("B1", [[12]]))
    assert [step.write.op for step in book.plan("*").steps] == ["put"]


def test_restores_in_one_proposal_build_on_each_other(book):
    book.edit(lines("delete", "1:3"), lines("delete", "B:B"), op.DropSheet(sheet="Tax"))
    book.restore("S!2:2", "S!B:B", "S!1:3", "Tax")
    assert book.content("Out!B1") == "=Tax!B2" and book.content("Tax!B2") == "=S!B4*B1"
    assert everything(book.workbook) == everything(book.first)


def test_a_deleted_sheet_comes_back_in_its_place(book):
    book.edit(lines("insert", "1:1", "Tax"), op.DropSheet(sheet="Tax"), put("B1", [[12]]))
    book.edit(put("Out!B1", [["=#REF!"]]))  # As the playground spells it.
    book.restore("Tax")
    assert [sheet.name for sheet in book.workbook.sheets] == ["S", "Tax", "Out"]
    assert book.differences() == ["S!B1"]


def test_names_that_are_local_to_a_sheet_come_and_go_with_it():
    def local(sheet):
        return op.SetNames(names=[{"name": "Rate", "refers_to": f"={sheet}!$B$1", "sheet": sheet}])

    book = Book(local("Tax"))
    book.edit(op.DropSheet(sheet="Tax"), op.SetSheet(sheet="New"), local("New"))
    book.restore("*")
    assert book.differences() == [] and [name.sheet for name in book.workbook.names] == [book.workbook.sheet("Tax").id]
    assert book.undo() == [] and [name.sheet for name in book.workbook.names] == [book.workbook.sheet("New").id]


def test_a_sheet_is_restored_alone_and_formulas_that_this_breaks_are_named(book):
    book.edit(lines("insert", "2:2"), put("A2", [["Fuel", 5]]), put("Out!D1", [["=S!B2"]]))
    book.edit(op.RenameSheet(sheet="S", to="Cost base"))
    with pytest.raises(Refusal, match="Out!D1, which the user has locked"):
        book.plan("'Cost base'", locks=["Out!D1"])
    [warning] = book.restore("'Cost base'").warnings
    assert "with 2 filled cells" in warning.message and "leaves #REF! in Out!D1" in warning.message
    assert book.differences() == ["Out!D1"]
    assert book.undo() == [] and book.content("Out!D1") == "='Cost base'!B2"


def test_what_cannot_be_brought_back_is_said():
    book = Book(put("E1", [["=B1:B2"], [20]]), op.SetArrays(sheet="S", arrays=[{"range": "E1:E2", "kind": "array"}]))
    book.edit(op.SetArrays(sheet="S", arrays=[]), put("E1", [[1], [2]]), put("B1", [[12]]))
    book.edit(op.SetSheet(sheet="Tax", excluded=True), op.SetSheet(sheet="Out", visibility="hidden"))
    message = book.restore("*").warnings[0].message
    for said in ("S!E1, S!E2 stay", "stay as they are: Tax", "visibility of Out", "no styles, charts"):
        assert said in message
    assert (book.content("B1"), book.content("E1")) == (10, 1)


def test_a_spill_comes_back_as_its_formula_alone():
    book = Book(put("E1", [["=B1:B2"], [20]]), op.SetArrays(sheet="S", arrays=[{"range": "E1:E2", "kind": "spill"}]))
    book.edit(op.SetArrays(sheet="S", arrays=[]), put("E1", [[10], [20]]))
    book.restore("S")
    assert (book.content("E1"), book.content("E2")) == ("=B1:B2", None)


def test_a_result_is_not_worked_out_from_formulas_that_the_same_proposal_restores():
    book = Book(put("E1", [["Kind", "Sum"], ["Rent", ("=B1*2", 20)]]))
    book.edit(put("F2", [[5]]))
    edits = [
        RequestedEdit(range="S!F2", kind="restore", content="0"),
        RequestedEdit(range="S!E1:F2", kind="pivot", content="rows Kind; count Sum"),
    ]
    workbook = replace(book.workbook, host_writes=dict.fromkeys(WriteRule.by_op))
    pasts = {"0": Past("Version 0", book.compared().alignment)}
    with pytest.raises(Refusal, match="S!F2, which the edits before it change"):
        make_plan(workbook, edits, (), pasts, Engines(WorkbookIndex.build(workbook), "restore", Settings))


def test_a_formula_that_reaches_outside_is_warned_of():
    book = Book(put("E1", [['=WEBSERVICE("https://example.com/"&B1)']]))
    book.edit(op.Clear(sheet="S", range="E1"))
    assert any("WEBSERVICE" in warning.message for warning in book.restore("S!E1").warnings)


@pytest.mark.parametrize(
    ("changes", "asked", "cause"),
    [
        ([put("B1", [[12]])], "S!B2", "already hold"),
        ([put("B1", [[12]])], "S!1:1", "None of these rows of Version 0 has been deleted"),
        ([put("C1", [[12]])], "*", "locked S!C1:C2"),
        ([lines("delete", "1:1"), put("B2", [[5]])], "S!B2", "Restore their rows, columns or sheet first"),
        ([op.SetSheet(sheet="Tax", excluded=True)], "Tax!B1", "excluded"),
        ([op.DropSheet(sheet="Tax"), op.RenameSheet(sheet="Out", to="Tax")], "Tax", "Another sheet is now named"),
        ([], "Debt", "is no sheet"),
    ],
)
def test_a_restore_that_cannot_be_made_says_why(book, changes, asked, cause):
    book.edit(*changes)
    with pytest.raises(Refusal, match=cause):
        book.plan(asked, locks=["S!C1:C2"])


def random_change(chance, workbook):
    sheet = chance.choice(workbook.sheets)
    row, column = chance.randint(1, 5), chance.randint(1, 4)
    at = f"{quote_sheet(sheet.name)}!{cell_name(row, column)}"
    free = chance.choice([name for name in (*SHEETS, *"ABCDEFGHIJKLM") if not workbook.find_sheet(name)][:3])
    elsewhere = f"={quote_sheet(chance.choice(workbook.sheets).name)}!$B${row}"
    which = chance.choice([f"{row}:{row + chance.randint(0, 1)}", ":".join([column_letters(column)] * 2)])
    kept = {name.name: name.refers_to for name in workbook.names if chance.random() < 0.7}
    changes = [
        put(at, [[chance.choice([chance.random(), "Note", True, None])]], format=chance.choice([None, "0.0"])),
        put(at, [[chance.choice([elsewhere, f"=SUM(A1:B{row})"])]]),
        lines("insert", which, sheet.name),
        lines("delete", which, sheet.name),
        op.RenameSheet(sheet=sheet.name, to=free),
        op.SetSheet(sheet=free, position=chance.randint(0, len(workbook.sheets))),
        names(**kept | {chance.choice(["Rate", "Extra"]): elsewhere}),
    ]
    return chance.choice(changes + [op.DropSheet(sheet=sheet.name)] * (len(workbook.sheets) > 1))


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in (0, 50, 100)])
def test_after_a_whole_version_is_restored_nothing_differs_from_it_and_an_undo_returns(seeds):
    for seed in seeds:
        chance, book = random.Random(seed), Book()
        for _ in range(chance.randint(1, 10)):
            book.edit(random_change(chance, book.workbook))
        book.edit(put(f"{quote_sheet(book.workbook.sheets[0].name)}!F9", [["Something to restore"]]))
        edited = book.workbook
        shown = book.restore("*")
        if "order of the sheets" in shown.warnings[0].message:
            # A sheet that was deleted and added again elsewhere has moved, which no write takes back.
            assert [text[:21] for text in book.differences()] == ["Changed the order of "], seed
        else:
            assert (book.differences(), everything(book.workbook)) == ([], everything(book.first)), seed
            assert not compare(book.first, book.workbook).differences.structure, seed
        assert (book.undo(), everything(book.workbook)) == ([], everything(edited)), seed


def loops_of(shown):
    return [warning.message for warning in shown.warnings if warning.kind == "circular"]


def test_an_old_formula_that_closes_a_loop_with_a_newer_one_is_warned_of(book):
    book.edit(put("B3", [[20]]), put("C3", [[22]]), put("B1", [["=B3/2"]]))
    assert loops_of(book.restore("S!C1:C3")) == []
    assert loops_of(book.restore("S!B3")) == ["This is part of a circular reference, through S!B1, S!B3."]


@pytest.mark.parametrize("refers_to", ["=Out!$B$1", "=Out!$B$1*2"])
def test_an_old_name_that_closes_a_loop_is_warned_of(refers_to):
    def base(refers_to):
        return op.SetNames(names=[{"name": "Base", "refers_to": refers_to, "sheet": "Tax"}])

    book = Book(base(refers_to), put("Out!B1", [[5]]), put("Tax!B2", [["=Base"]]))
    book.edit(base("=S!$B$1"), put("Out!B1", [["=Tax!B2"]]))
    assert loops_of(book.restore("Tax")) == ["This is part of a circular reference, through Tax!B2, Out!B1."]
