import openpyxl
import pytest

from gridmate.client import Refusal, apply_edits
from tests.support.files import parts_of, written
from tests.support.model_files import older_file, plan_file


def edit(range, kind, content=""):
    return {"range": range, "kind": kind, "content": content}


def values(path, sheet):
    return [list(row) for row in openpyxl.load_workbook(path, data_only=True)[sheet].values]


@pytest.fixture
def plan(tmp_path):
    return plan_file(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new.xlsx"


def test_what_lies_downstream_is_recalculated_saved_and_reported(plan, out):
    original = plan.read_bytes()
    applied = apply_edits(plan, [edit("Data!B2", "number", "100")], out)
    assert values(out, "Summary") == [["Margin", 0.5], ["Profit check", "OK"]]
    assert {(each.cell, each.before, each.after) for each in applied.moved} == {
        ("Summary!B1", "25%", "50%"),
        ("Data!B3", "50", "100"),
    }
    assert (applied.written, applied.errors, applied.failing_checks) == (1, [], [])
    assert plan.read_bytes() == original


def test_new_errors_and_failing_checks_are_reported(plan, out):
    applied = apply_edits(plan, [edit("Data!B1", "number", "0")], out)
    assert [(each.subject, each.message) for each in applied.errors] == [("Summary!B1", "shows #DIV/0!")]
    assert [(each.range, each.label) for each in applied.failing_checks] == [("Summary!B2", "Profit check")]


def test_an_insert_is_not_reported_as_moved_cells(plan, out):
    edits = [edit("Data!1:2", "insert"), edit("Data", "rename_sheet", "P&L"), edit("'P&L'!B3", "number", "300")]
    applied = apply_edits(plan, edits, out)
    assert {each.cell for each in applied.moved} == {"'P&L'!B5", "Summary!B1"}
    assert openpyxl.load_workbook(out)["Summary"]["B1"].value == "='P&L'!B5/'P&L'!B3"


def test_a_value_that_cannot_be_calculated_is_left_out_and_said_to_be(plan, out):
    applied = apply_edits(plan, [edit("Data!B2", "formula", "=MyMacro(B1)")], out)
    left = {cell for each in applied.not_calculated for cell in each.cells}
    assert "Data!B2" in " ".join(left) and "Summary!B1" in " ".join(left)
    assert values(out, "Summary")[0] == ["Margin", None]
    assert [warning.kind for warning in applied.edits[0].warnings] == ["outside"]


def test_edits_that_change_nothing_give_a_copy(plan, out):
    applied = apply_edits(plan, [edit("Data!B2", "number", "150")], out)
    assert (applied.written, applied.notes) == (0, ["These cells already hold all that the edits ask for."])
    assert parts_of(out.read_bytes()) == parts_of(plan.read_bytes())


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (edit("Nowhere!A1", "number", "1"), r"Edit 2 \(Nowhere!A1\).*Nowhere"),
        (edit("Data!A1", "paint"), r"edits\[1\].kind"),
        (edit("Data!A1", "restore", "1"), "version"),
        ("Data!A1", r"edits\[1\]"),
    ],
)
def test_one_bad_edit_is_named_and_nothing_is_saved(plan, out, bad, cause):
    with pytest.raises(Refusal, match=cause):
        apply_edits(plan, [edit("Data!B2", "number", "1"), bad], out)
    assert list(plan.parent.iterdir()) == [plan]


def test_a_file_is_replaced_only_when_that_is_asked(plan):
    edits = [edit("Data!B2", "number", "100")]
    with pytest.raises(Refusal, match="is the original"):
        apply_edits(plan, edits, plan)
    assert values(plan, "Data")[2] == ["Profit", 50]
    apply_edits(plan, edits, plan, overwrite=True)
    assert values(plan, "Data")[2] == ["Profit", 100]


def test_a_csv_is_refused_with_the_remedy(tmp_path, out):
    (csv := tmp_path / "plan.csv").write_text("Revenue,200\n")
    with pytest.raises(Refusal, match=r"Only \.xlsx and \.xlsm files can be edited"):
        apply_edits(csv, [edit("plan!B1", "number", "1")], out)


@pytest.fixture
def orders(tmp_path):
    """As a library saves it, with no values."""
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in [["Item", "Units", "Amount"], ["a", 1, "=B2*10"], ["b", 3, "=B3*10"], ["c", 2, "=B4*10"]]:
        book.active.append(row)
    book.create_sheet("Out")
    book.save(tmp_path / "orders.xlsx")
    return tmp_path / "orders.xlsx"


def test_a_sort_a_pivot_and_a_query_go_by_the_values_that_the_edits_before_them_give(orders, out):
    edits = [
        edit("Data!B2", "number", "9"),
        edit("Data!A2:C4", "sort", "Amount"),
        edit("Data!B2", "number", "4"),
        edit("Data!A1:C4", "pivot", "rows Item; sum Amount") | {"at": "Out!C1"},
        edit("Data!B3", "number", "5"),
        edit("Out!A1", "query", "select sum(Amount) as Total from Data"),
    ]
    applied = apply_edits(orders, edits, out)
    assert values(out, "Data")[1:] == [["c", 4, 40], ["b", 5, 50], ["a", 9, 90]]
    assert values(out, "Out")[1] == [180, None, "a", 90]
    assert [each.kind for each in applied.edits] == [each["kind"] for each in edits]


def test_a_bad_edit_of_a_later_round_has_its_own_number(orders, out):
    edits = [edit("Data!B2", "number", "9"), edit("Data!A2:C4", "sort", "C"), edit("Nowhere!A1", "clear")]
    with pytest.raises(Refusal, match=r"^Edit 3 \(Nowhere"):
        apply_edits(orders, edits, out)
    assert not out.exists()


def test_a_sort_after_a_delete_does_not_go_by_the_old_values(orders, out):
    apply_edits(orders, [edit("Data!C2:C4", "formula", "=ABS(B2-AVERAGE(B:B))"), edit("Data!B6", "number", "-99")], out)
    apply_edits(out, [edit("Data!6:6", "delete"), edit("Data!A2:C4", "sort", "C")], out, overwrite=True)
    assert [row[2] for row in values(out, "Data")[1:4]] == [0, 1, 1]


@pytest.mark.parametrize("first", [edit("Data!A2:C4", "sort", "C"), edit("Data!A1:C4", "filter", "C > 15")])
def test_a_file_with_no_values_is_calculated_before_an_edit_that_needs_them(orders, out, first):
    applied = apply_edits(orders, [first], out)
    assert values(out, "Data")[1] == ["a", 1, 10]
    assert not any("Open the file in Excel" in note for note in applied.notes)


def test_cells_whose_cause_a_later_edit_mends_are_calculated(plan, out):
    edits = [edit("Data!B2", "formula", "=MyMacro(B1)"), edit("Data!A1:B3", "filter", "A = Cost, Profit")]
    applied = apply_edits(plan, [*edits, edit("Data!B2", "number", "100")], out)
    assert (values(out, "Summary")[0], applied.not_calculated) == (["Margin", 0.5], [])


def test_a_check_that_failed_before_is_told_from_one_that_the_edits_break(plan, out):
    (broken,) = apply_edits(plan, [edit("Data!B2", "number", "300")], out).failing_checks
    (still,) = apply_edits(out, [edit("Data!B2", "number", "400")], out, overwrite=True).failing_checks
    assert (broken.failed_before, still.failed_before) == (False, True)


def test_a_sheet_that_is_added_filled_and_deleted_leaves_nothing_and_no_undo_is_promised(plan, out):
    edits = [edit("New", "add_sheet"), edit("New!A1", "number", "1"), edit("New", "delete_sheet")]
    applied = apply_edits(plan, edits, out)
    assert openpyxl.load_workbook(out).sheetnames == ["Data", "Summary"]
    assert [warning.message for warning in applied.edits[2].warnings] == ["Deletes 1 filled cell."]


def test_a_text_under_another_name_is_refused_and_does_not_empty_its_cell(plan, out):
    with pytest.raises(Refusal, match=r"edits\[0\].*no field 'value'"):
        apply_edits(plan, [{"range": "Data!A1", "kind": "text", "value": "Sales"}], out)


def test_a_copy_of_an_older_formula_takes_one_cell_as_its_source_does(tmp_path, out):
    apply_edits(older_file(tmp_path), [edit("Data!D4", "copy", "B2"), edit("Data!B5", "formula", "=Sales*3")], out)
    assert values(out, "Data")[3:] == [[None, None, None, 60], [None, 30, 60, 90]]


def test_a_row_under_a_table_is_said_to_be_no_part_of_it(orders, out):
    apply_edits(orders, [edit("Data!A1:C4", "table", "Orders")], orders, overwrite=True)
    row = edit("Data!A5", "text", "d")
    assert "Data!A5 lies next to the table Orders" in apply_edits(orders, [row], out).notes[0]
    assert apply_edits(orders, [row, edit("Data!A1:C5", "table", "Orders")], out, overwrite=True).notes == []


def test_an_unlocked_cell_of_a_protected_sheet_takes_a_percentage_but_no_format(tmp_path, out):
    def fill(book, sheet):
        sheet.write("A1", 0.1, book.add_format({"locked": False}))
        sheet.protect()

    (path := tmp_path / "protected.xlsx").write_bytes(written(fill))
    apply_edits(path, [edit("Data!A1", "number", "5%")], out)
    assert values(out, "Data") == [[0.05]]


def test_a_sensitivity_table_that_the_edits_outdate_is_reported(plan, out):
    table = edit("Data!D1", "sensitivity", "Data!B3; Data!B2 = 100, 150")
    assert apply_edits(plan, [table], out).notes == []
    applied = apply_edits(out, [edit("Data!B1", "number", "300")], out, overwrite=True)
    assert applied.notes == ["The sensitivity table in Data!D2:E4 is out of date. Write it again."]


def test_a_sort_by_values_that_only_excel_can_give_is_refused_with_that_remedy(orders, out):
    edits = [edit("Data!C2", "formula", "=MyMacro(B2)"), edit("Data!A2:C4", "sort", "C")]
    with pytest.raises(Refusal, match=r"^Edit 2 .*not calculated\. Open the file in Excel"):
        apply_edits(orders, edits, out)


def sheets_with_a_table(folder):
    def fill(book, sheet):
        columns = [{"header": "Item", "total_string": "Total"}, {"header": "Amount"}]
        sheet.add_table("A1:B4", {"name": "Data", "data": [["a", 1], ["b", 2]], "columns": columns, "total_row": True})
        sheet.write_array_formula("A6:B6", "{={1,2}}", None, 1)
        sheet.write("B6", 2)
        book.add_worksheet("Summary").write_formula("A1", "=SUM(Data[Amount])", None, 3)

    (path := folder / "table.xlsx").write_bytes(written(fill))
    return path


def test_a_list_deletes_what_no_undo_could_bring_back(tmp_path, out):
    edits = [edit("Data!6:6", "delete"), edit("Data", "delete_sheet")]
    applied = apply_edits(sheets_with_a_table(tmp_path), edits, out)
    assert values(out, "Summary") == [["#REF!"]]
    assert [error.subject for error in applied.errors] == ["Summary!A1"]


def test_a_list_removes_a_conditional_format_that_no_undo_could_bring_back(tmp_path, out):
    def fill(book, sheet):
        sheet.write_column("A1", [1, 2, 3])
        sheet.conditional_format("A1:A3", {"type": "3_color_scale"})
        sheet.conditional_format("A1:A3", {"type": "data_bar", "data_bar_2010": True})

    (path := tmp_path / "scales.xlsx").write_bytes(written(fill))
    apply_edits(path, [edit("Data!A1:A3", "conditional_format", "none")], out)
    assert b"cfRule" not in parts_of(out.read_bytes())["xl/worksheets/sheet1.xml"]


def test_a_table_that_is_named_like_its_sheet_can_be_given_by_name(tmp_path, out):
    apply_edits(sheets_with_a_table(tmp_path), [edit("Data", "sort", "B descending")], out)
    assert values(out, "Data")[1:3] == [["b", 2], ["a", 1]]


@pytest.fixture
def faulty(tmp_path):
    """C2 divides by zero, and the check in B6 fails."""

    def fill(book, sheet):
        sheet.write_row("A1", ["Item", "Units", "Price"])
        for row, (item, units, price) in enumerate([("c", 0, "#DIV/0!"), ("a", 2, 4), ("b", 4, 2)], 2):
            sheet.write_row(f"A{row}", [item, units])
            sheet.write_formula(f"C{row}", f"=8/B{row}", None, price)
        sheet.write("A6", "Check")
        sheet.write_formula("B6", '=IF(SUM(B2:B4)=7,"OK","ERROR")', None, "ERROR")

    (path := tmp_path / "faulty.xlsx").write_bytes(written(fill))
    return path


COPY_SHEET = edit("Data", "copy_sheet", "Copy")


@pytest.mark.parametrize(
    ("edits", "carried", "new"),
    [
        ([COPY_SHEET], ["Copy!C2"], []),
        ([edit("Data!F1", "copy", "A1:C6")], ["Data!H2"], []),
        ([edit("Data!B8:C11", "copy", "B2:C3")], ["Data!C8", "Data!C10"], []),
        ([edit("Data!A2:C4", "sort", "A")], ["Data!C4"], []),
        ([COPY_SHEET, edit("Copy!B3", "number", "0")], ["Copy!C2"], ["Copy!C3"]),
        ([COPY_SHEET, edit("Copy!C2", "formula", "=1/0")], [], ["Copy!C2"]),
        ([edit("Data!B3", "number", "0"), COPY_SHEET], ["Copy!C2"], ["Data!C3", "Copy!C3"]),
        ([edit("Data!E3", "copy", "C3")], [], ["Data!E3"]),
        (
            [
                edit("Notes", "add_sheet"),
                edit("Data!1:1", "insert"),
                COPY_SHEET,
                edit("Copy", "rename_sheet", "Low"),
                edit("Low!A3:C5", "sort", "A"),
                edit("Low!A:A", "insert"),
                edit("Data", "delete_sheet"),
                edit("Low", "copy_sheet", "High"),
            ],
            ["Low!D5", "High!D5"],
            [],
        ),
    ],
)
def test_an_error_that_is_only_copied_or_moved_is_not_new(faulty, out, edits, carried, new):
    applied = apply_edits(faulty, edits, out)
    assert ([each.subject for each in applied.errors], applied.error_count) == (new, len(new))
    listed = ", ".join(f"{cell} (#DIV/0!)" for cell in carried)
    note = f"Errors that the cells had before they were copied or moved: {listed}."
    assert applied.notes == ([note] if carried else [])


def test_the_copy_of_a_failing_check_is_no_new_failure(faulty, out):
    source, copy = apply_edits(faulty, [COPY_SHEET], out).failing_checks
    assert (source.range, source.failed_before, copy.range, copy.failed_before) == ("Data!B6", True, "Copy!B6", True)
    assert copy.message == f"{source.message} It failed before it was copied or moved."


def test_a_copied_check_that_the_edits_break_is_a_new_failure(plan, out):
    edits = [edit("Summary", "copy_sheet", "Copy"), edit("Data!B2", "number", "300")]
    checks = apply_edits(plan, edits, out).failing_checks
    assert [(each.range, each.failed_before) for each in checks] == [("Summary!B2", False), ("Copy!B2", False)]


def test_a_fault_in_a_file_with_no_values_is_not_laid_at_the_edits(faulty, out):
    openpyxl.load_workbook(faulty).save(faulty)
    applied = apply_edits(faulty, [edit("Data!E1", "formula", "=1/0")], out)
    doubt = "The original has no saved value for it, so the edits may not be the cause."
    errors = [(each.subject, each.message) for each in applied.errors]
    assert errors == [("Data!E1", "shows #DIV/0!"), ("Data!C2", f"shows #DIV/0!. {doubt}")]
    assert applied.failing_checks[0].message.endswith(doubt)
