import pytest

from gridmate.errors import Refusal
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.carry_out import carry_out
from gridmate.protocol.changes import CellError
from gridmate.protocol.proposals import Batch, Claim, FormatChange, PutRows, TextContent
from tests.support.edited_files import edited, failure_of, formula, in_openpyxl, patched, put, reported, xml_of
from tests.support.files import SHEET, Read, parts_of, written


def inputs(book, sheet):
    sheet.write_column("B2", ["Growth", 0.05])
    book.add_worksheet("Model").write("A1", "=Data!B3*2")


def with_rows(rows):
    return patched(written(inputs), "<sheetData>.*</sheetData>", f"<sheetData>{rows}</sheetData>")


def sales(book, sheet):
    columns = [{"header": "Units"}, {"header": "Price"}, {"header": "Total", "formula": "=[@Units]*[@Price]"}]
    sheet.add_table("A1:C3", {"name": "Sales", "columns": columns, "data": [[1, 2], [3, 4]]})
    book.add_worksheet("Model").write("A1", '=SUM(Sales[Units])&"Sales[Units]"')


def test_only_the_part_of_the_edited_sheet_changes():
    original = written(inputs)
    book = EditedBook(original)
    assert book.sheet("model").contents.formula(1, 1) == "=Data!B3*2"

    report = reported(book, put("Data", {"B3": 0.07, "A1": True}))

    assert [(each.before, each.after) for each in report.readings[0]] == [(0.05, 0.07), (None, True)]
    assert book.changed_sheets == {"Data"}
    assert [name for name, _ in parts_of(book.to_bytes()).items() - parts_of(original).items()] == [SHEET]
    assert in_openpyxl(book.to_bytes())["Data"].dimensions == "A1:B3"
    assert '<dimension ref="A1:B3"/>' in xml_of(book.to_bytes())


@pytest.mark.parametrize(
    "text", ["=Reviewed", "  indented ", "a\r\nb\x01\t", "_x000D_", "_x0041\x01", "007", "TRUE", "#N/A", "<&>", "😀"]
)
def test_text_stays_text(text):
    saved = edited(written(inputs), put("Data", {"B3": TextContent(text=text)}))
    assert Read(saved).cell("B3")[:2] == (text, None)
    assert in_openpyxl(saved)["Data"]["B3"].data_type == "s"


def test_text_that_looks_like_a_formula_has_an_apostrophe_for_as_long_as_it_is_there():
    marked = edited(written(inputs), put("Data", {"B3": TextContent(text="=Reviewed")}))
    assert in_openpyxl(marked)["Data"]["B3"].quotePrefix
    assert not in_openpyxl(edited(marked, put("Data", {"B3": 1})))["Data"]["B3"].quotePrefix


def test_a_text_that_no_cell_has_any_more_is_not_left_in_the_file():
    original = written(lambda book, sheet: sheet.write_row("A1", ["Project Falcon", "Kept", "Kept"]))
    saved = edited(original, put("Data", {"A1": None, "B1": None}))
    assert not any(b"Falcon" in part for part in parts_of(saved).values())
    assert Read(saved).rows == [["Kept"]]


@pytest.mark.parametrize(
    ("aspect", "old", "new"),
    [
        ("number_format", None, '0.0"x"'),
        ("bold", False, True),
        ("italic", False, True),
        ("color", "#000000", "#0000FF"),
        ("fill", None, "#FFFF00"),
        ("align", "general", "right"),
    ],
)
def test_each_aspect_is_set_once_and_read_back(aspect, old, new):
    changed = edited(written(inputs), put("Data", {"B3": new}, aspect))
    [[reading]] = reported(EditedBook(changed), put("Data", {"B3": old}, aspect)).readings
    assert (reading.before, reading.after) == (new, old)
    again = edited(changed, put("Data", {"B2": new}, aspect))
    assert xml_of(again, "xl/styles.xml") == xml_of(changed, "xl/styles.xml")


def test_a_new_cell_keeps_the_style_of_its_row_or_else_of_its_column():
    def fill(book, sheet):
        sheet.set_column("B:C", 12, book.add_format({"italic": True}))
        sheet.set_row(2, None, book.add_format({"bold": True}))

    sheet = in_openpyxl(edited(written(fill), put("Data", {"B1": 1, "B3": 2})))["Data"]
    assert [(sheet[at].font.i, sheet[at].font.b) for at in ("B1", "B3")] == [(True, False), (False, True)]


def test_a_date_formula_gives_a_general_cell_a_date_format_and_says_so():
    write = put("Data", {"C1": formula("=today()+30"), "C2": formula("=TODAY()-B3")})
    [readings] = reported(EditedBook(written(inputs)), write).readings
    assert [reading.format for reading in readings] == [FormatChange(before=None, after="m/d/yyyy"), None]


def test_cells_and_rows_without_addresses_stay_where_they_were():
    original = with_rows('<row><c r="B1"><v>1</v></c><c><v>2</v></c></row><row r="4"/><row><c><v>3</v></c></row>')
    read = Read(edited(original, put("Data", {"A1": 9, "A2": 8})))
    assert [read.cell(at).value for at in ("A1", "B1", "C1", "A2", "A5")] == [9, 1, 2, 8, 3]


def test_a_file_whose_elements_have_prefixes_keeps_them():
    original = patched(patched(written(inputs), r"<(/?)(\w)", r"<\1x:\2"), 'xmlns="', 'xmlns:x="')
    saved = edited(original, put("Data", {"C9": TextContent(text="new")}))
    assert '<x:row r="9"><x:c r="C9" t="inlineStr"><x:is><x:t>new</x:t></x:is></x:c></x:row>' in xml_of(saved)


def test_a_written_date_is_read_in_the_files_own_date_system():
    original = with_rows('<row r="1"><c r="A1" t="d"><v>1904-01-03</v></c></row>')
    original = patched(original, "<workbookPr ", '<workbookPr date1904="1" ', "xl/workbook.xml")
    assert EditedBook(original).sheet("Data").contents.held(1, 1) == 2


def test_the_rest_of_a_shared_formula_outlives_its_first_cell():
    shared = '<c r="A1"><f t="shared" si="0" ref="A1:C1">A2*$B$9</f><v>1</v></c>'
    shared += "".join(f'<c r="{at}"><f t="shared" si="0"/><v>2</v></c>' for at in ("B1", "C1"))
    read = Read(edited(with_rows(f'<row r="1">{shared}</row>'), put("Data", {"B1": 7, "A1": 5})))
    assert (read.rows, read.formula("C1")) == ([[5, 7, 2]], "=C2*$B$9")


def test_the_chain_of_calculation_goes_when_a_formula_does():
    book = EditedBook(written(inputs))
    book.parts.add("xl/calcChain.xml", b'<calcChain><c r="A1" i="2"/></calcChain>', "application/calcChain+xml")
    book.parts.link(book.part, "calcChain", "xl/calcChain.xml")
    assert "xl/calcChain.xml" in parts_of(edited(book.to_bytes(), put("Data", {"B3": 1})))
    assert "xl/calcChain.xml" not in parts_of(edited(book.to_bytes(), put("Model", {"A1": 1})))


def arrays(book, sheet):
    sheet.write_dynamic_array_formula("A1:A3", "=SEQUENCE(3)", None, 1)
    sheet.write_array_formula("C1:C2", "{=A1:A2*2}", None, 2)


def test_an_array_that_gets_a_new_result_is_still_an_array():
    book = EditedBook(written(arrays))
    book.sheet("Data").contents.set_result(1, 3, "new")
    assert '<c r="C1" t="str"><f t="array" ref="C1:C2">A1:A2*2</f><v>new</v></c>' in xml_of(book.to_bytes())


def test_a_write_to_the_first_cell_of_a_spill_or_to_a_whole_array_ends_it():
    read = Read(edited(written(arrays), put("Data", {"A1": 5, "C1": 6, "C2": 7})))
    assert (read.rows, list(read.sheet.arrays)) == ([[5, 6], [7]], [])


@pytest.mark.parametrize(("cell", "noun"), [("A2", "spill in Data!A1:A3"), ("C1", "array formula in Data!C1:C2")])
def test_part_of_an_array_is_refused(cell, noun):
    assert noun in failure_of(written(arrays), put("Data", {cell: 1}))


def test_a_header_renames_its_column_in_every_formula():
    saved = edited(written(sales), put("Data", {"A1": TextContent(text="Sold [#]"), "B1": 2026}))
    assert in_openpyxl(saved)["Data"].tables["Sales"].column_names == ["Sold [#]", "2026", "Total"]
    assert Read(saved).formula("C2") == "=Sales[@[Sold '['#']]]*Sales[@2026]"
    assert "[2026]]</calculatedColumnFormula>" in xml_of(saved, "xl/tables/table1.xml")
    assert in_openpyxl(saved)["Model"]["A1"].value == "=SUM(Sales[Sold '['#']])&\"Sales[Units]\""


def test_a_header_is_never_empty_or_the_same_as_another():
    saved = edited(written(sales), put("Data", {"A1": None, "B1": TextContent(text="total")}))
    assert Read(saved).rows[0] == ["Column1", "total2", "Total"]


def test_only_the_first_cell_of_a_merge_takes_a_value():
    book = EditedBook(written(lambda book, sheet: sheet.merge_range("A1:B1", "")))
    [readings] = reported(book, put("Data", {"A1": 1, "B1": 2})).readings
    assert [reading.after for reading in readings] == [1, None]


def test_a_protected_sheet_takes_writes_only_in_its_unlocked_cells():
    def fill(book, sheet):
        sheet.write("A1", 1, book.add_format({"locked": False}))
        sheet.protect()

    assert Read(edited(written(fill), put("Data", {"A1": 2}))).rows == [[2]]
    for write in (put("Data", {"A2": 2}), put("Data", {"A1": True}, "bold")):
        assert failure_of(written(fill), write) == "The sheet 'Data' is protected. Unprotect it in Excel first."


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (put("Nowhere", {"A1": 1}), "no sheet named 'Nowhere'"),
        (put("Data", {"A1": TextContent(text="x" * 32_768)}), "at most 32,767"),
        (put("Data", {"A1": CellError("#SPILL!")}), "cannot hold #SPILL!"),
        (put("Data", {"A1": "blue"}, "fill"), "not a colour"),
        (put("Data", {"A1": '0.0"x'}, "number_format"), "would not take the number format"),
    ],
)
def test_what_excel_would_not_take_is_refused(write, cause):
    assert cause in failure_of(written(inputs), write)


def test_the_refusal_of_a_long_formula_stays_short():
    with pytest.raises(Refusal, match="would not take") as refused:
        EditedBook(written(sales)).formulas.text(f"=Sales[{'x' * 5_000}]")
    assert len(refused.value.message) < 600


def test_nothing_is_written_if_a_check_fails():
    book = EditedBook(written(inputs))
    claim = Claim(proposal="p", checks=[put("Data", {"B3": 1})], writes=[put("Data", {"A1": 1})], seconds=1)
    report = carry_out(book, claim, {}, is_undo=False, recalculate=lambda *_: None)
    assert (report.changed, book.changed_sheets) == (["Data!B3"], set())


def test_rows_pass_over_a_cell_that_no_longer_holds_what_it_should():
    book = EditedBook(written(inputs))
    batch = Batch(values=[["=a", "b"], [1, 2]], only_if=[[None, "Growth"], [None, 0.04]])

    report = reported(book, PutRows(sheet="Data", range="A2:B3", aspect="content"), batches={0: batch})

    assert Read(book.to_bytes()).rows == [["=a", "b"], [1, 0.05]]
    [fault] = report.rows[0].faults
    assert (report.rows[0].written, fault.row, fault.column, fault.passed_over) == (3, 3, 2, True)


def test_rows_of_number_formats_say_what_they_replaced():
    write = PutRows(sheet="Data", range="A1:C1", aspect="number_format")
    report = reported(EditedBook(written(inputs)), write, batches={0: Batch(values=[["0%", "0%", None]])})
    assert [(run.before, run.after, run.cells) for run in report.rows[0].formats] == [(None, "0%", 2), (None, None, 1)]
