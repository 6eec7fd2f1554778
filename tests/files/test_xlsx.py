import io

import openpyxl
import pytest

from gridmate.files.read import in_frames, read_changes, read_stream
from gridmate.files.sample import SAMPLE
from gridmate.files.stored_formulas import shown_formula
from gridmate.protocol.changes import CellError
from gridmate.workbook.layers import ARRAYS, MERGES, TABLES
from tests.support.files import SHEET, Read, from_xml, links, written


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("<c><v>42</v></c>", 42),
        ("<c><v>9.5000000000000001E-2</v></c>", 0.095),
        ("<c><v>12345678901234567890</v></c>", 1.2345678901234567e19),
        ("<c><v>-0.0</v></c>", 0),
        ("<c><v>1E999</v></c>", CellError("#NUM!")),
        ('<c t="b"><v>1</v></c>', True),
        ('<c t="e"><v>#DIV/0!</v></c>', CellError("#DIV/0!")),
        ('<c t="str"><v>#N/A</v></c>', "#N/A"),
        ('<c t="inlineStr"><is><t>=A1</t></is></c>', "=A1"),
        ('<c t="inlineStr"><is><t> 007 </t></is></c>', " 007 "),
        ('<c t="str"><v>a_x000D_b _x005F_x0041_ _xD83D__xDE00_</v></c>', "a\rb _x0041_ 😀"),
        ('<c t="d"><v>2024-01-15T12:00:00</v></c>', 45306.5),
        ('<c t="s"><v>0</v></c>', "Net sales"),
    ],
)
def test_each_kind_of_value_is_read_as_excel_saved_it(cell, value):
    rich_text = "<si><r><t>Net </t></r><r><t>sales</t></r><rPh><t>guide</t></rPh></si>"
    found = Read(from_xml(f"<row>{cell}</row>", rich_text)).cell("A1").value
    assert (found, type(found)) == (value, type(value))


def test_a_formula_that_gives_empty_text_is_kept_and_a_formatted_blank_is_not():
    read = Read(from_xml('<row><c t="str"><f>""</f><v></v></c><c s="1"/></row>'))
    assert (read.rows, read.formula("A1")) == ([[""]], '=""')


def test_cells_without_an_address_follow_the_one_before():
    read = Read(from_xml('<row r="3"><c r="C3"><v>1</v></c><c><v>2</v></c></row><row><c><v>3</v></c></row>'))
    assert [read.cell(address).value for address in ("C3", "D3", "A4")] == [1, 2, 3]


def test_cells_out_of_order_are_sorted_and_the_later_of_two_in_one_place_counts():
    cells = '<c r="C1"><v>3</v></c><c r="A1"><v>1</v></c><c r="C1"><v>4</v></c>'
    assert Read(from_xml(f"<row>{cells}</row>")).rows == [[1, 4]]


def test_xml_with_prefixes_reads_the_same():
    sheet = '<x:worksheet xmlns:x="u"><x:sheetData><x:row><x:c><x:v>7</x:v></x:c></x:row></x:sheetData></x:worksheet>'
    assert Read(from_xml(parts={SHEET: sheet})).rows == [[7]]


def test_a_shared_formula_is_dragged_to_each_cell():
    first = '<c r="B1"><f t="shared" si="0" ref="B1:C2">A1*$A$1+SUM(A:A)&amp;"A1"</f><v>1</v></c>'
    read = Read(from_xml(f'<row>{first}</row><row><c r="C2"><f t="shared" si="0"/><v>2</v></c></row>'))
    assert read.formula("C2") == '=B2*$A$1+SUM(B:B)&"A1"'


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("_xlfn._xlws.SORT(_xlfn.ANCHORARRAY(A1))", "=SORT(A1#)"),
        ("_xlfn.SINGLE(A1:A9)*(1+2)", "=@A1:A9*(1+2)"),
        ("_xlfn.LAMBDA(_xlpm.x,_xlop.y,_xlpm.x+1)", "=LAMBDA(x,[y],x+1)"),
        ("Sales[[#This Row],[Units]]*Sales[[#This Row],[Unit price]]", "=Sales[@Units]*Sales[@[Unit price]]"),
        ("SUM(Sales[])", "=SUM(Sales)"),
        ("\"_xlfn.[1]\"&'_xlfn.a'!A1", "=\"_xlfn.[1]\"&'_xlfn.a'!A1"),
        ("[1]Costs!A1+'[1]Cash flow'!B2", r"='C:\deals\[old.xlsx]Costs'!A1+'C:\deals\[old.xlsx]Cash flow'!B2"),
        ("[1]!Rate+[0]!Growth", r"='C:\deals\old.xlsx'!Rate+Growth"),
        ("[7]Costs!A1", "=[7]Costs!A1"),
    ],
)
def test_a_stored_formula_is_given_as_excel_shows_it(stored, shown):
    assert shown_formula(stored, [r"C:\deals\old.xlsx"]) == shown


def test_a_link_to_another_workbook_names_its_file():
    content = from_xml(
        "<row><c><f>[1]Costs!A1</f><v>5</v></c></row>",
        book='<externalReferences><externalReference r:id="r3"/></externalReferences>',
        parts={"xl/_rels/link.xml.rels": links(("externalLinkPath", r"file:///E:\My%20deals\old.xlsx"))},
    )
    assert Read(content).formula("A1") == r"='E:\My deals\[old.xlsx]Costs'!A1"


def test_spills_arrays_and_data_tables_have_their_formula_in_the_first_cell():
    cells = (
        '<c cm="1"><f t="array" ref="A1:A3">_xlfn.SEQUENCE(3)</f><v>1</v></c>'
        '<c><f t="array" ref="B1:B2">A1:A2*2</f><v>2</v></c>'
        '<c><f t="dataTable" ref="C1:D2" dt2D="1" r1="H1" r2="H2"/><v>3</v></c>'
        '<c r="E1" cm="1"><f t="array" ref="E1">SUM(A1:A3*2)</f><v>12</v></c>'
    )
    read = Read(from_xml(f"<row>{cells}</row><row><c><v>2</v></c></row>"))
    arrays = [(str(array.area), array.kind) for array in read.sheet.arrays]
    assert arrays == [("A1:A3", "spill"), ("B1:B2", "array"), ("C1:D2", "data_table")]
    assert list(map(read.formula, ("A1", "A2", "C1"))) == ["=SEQUENCE(3)", None, "=TABLE(H1,H2)"]


def test_sheets_names_tables_merges_formats_and_settings_are_read():
    def fill(book, sheet):
        book.add_chartsheet("Chart").set_chart(chart := book.add_chart({"type": "bar"}))
        chart.add_series({"values": "=Data!$B$2:$B$3"})
        book.add_worksheet("Old's & new").very_hidden()
        book.set_calc_mode("manual")
        book.define_name("Rate", "=Data!$E$1")
        book.define_name("'Old''s & new'!Local", "=Data!$E$2")
        sheet.print_area("A1:B3")
        sheet.add_table("A1:B4", {"name": "Sales", "total_row": True})
        sheet.merge_range("G1:H1", "Title")
        sheet.write("E1", 0.1, book.add_format({"num_format": 10}))
        sheet.write("E2", 5, book.add_format({"num_format": '0.0"x"'}))

    read = Read(written(fill, date_1904=True))
    workbook = read.workbook
    assert [(one.name, one.visibility) for one in workbook.sheets] == [
        ("Data", "visible"),
        ("Old's & new", "very_hidden"),
    ]
    names = {(name.name, name.refers_to, name.sheet) for name in workbook.names}
    assert names == {("Rate", "=Data!$E$1", None), ("Local", "=Data!$E$2", workbook.sheets[1].id)}
    assert [(table.name, str(table.area), table.totals) for table in workbook.tables] == [("Sales", "A1:B4", True)]
    assert list(map(str, read.sheet.merges)) == ["G1:H1"]
    assert [read.cell(address).format for address in ("E1", "E2", "G1")] == ["0.00%", '0.0"x"', None]
    assert (workbook.calculation, workbook.date1904) == ("manual", True)


def test_the_sample_reads_as_openpyxl_reads_it():
    workbook = Read(SAMPLE.read_bytes()).workbook
    formulas, values = (openpyxl.load_workbook(SAMPLE, data_only=saved) for saved in (False, True))
    theirs = {
        (sheet.title, cell.row, cell.column): (values[sheet.title][cell.coordinate].value, cell.value)
        for sheet in formulas
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is not None
    }
    assert theirs == {
        (sheet.name, row, column): (cell.value, cell.formula.text(row, column) if cell.formula else cell.value)
        for sheet in workbook.sheets
        for row, column, cell in sheet.cells()
    }


def test_cells_far_apart_travel_without_the_space_between_them():
    read = Read(from_xml('<row><c><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'))
    assert [(change.at, change.values) for change in read.changes if change.op == "cells"] == [
        ("A1", [[1]]),
        ("XFD1048576", [[2]]),
    ]


def test_the_longest_texts_still_fit_in_frames():
    row = "<row>" + '<c t="s"><v>0</v></c>' * 20 + "</row>"
    content = from_xml(row * 2, f"<si><t>{'_x0001_' * 32_767}</t></si>")
    frames = list(in_frames(read_stream(io.BytesIO(content), "long.xlsx")))
    assert max(sum(len(change.model_dump_json()) for change in frame) for frame in frames) < 1 << 20
    assert Read(content).sheet.cell_count == 40


def test_progress_rises_to_one():
    shares = []
    list(read_changes(SAMPLE, shares.append))
    assert shares == sorted(shares)
    assert 0 < shares[0] < shares[-1] == 1


@pytest.mark.parametrize("name", ["data.xlsx", "data.csv"])
def test_layers_that_a_file_has_none_of_are_empty_and_not_unread(name):
    content = written(lambda book, sheet: sheet.write("A1", 1)) if name.endswith("xlsx") else "a,b\n1,2\n"
    [sheet] = Read(content, name).workbook.sheets
    assert [sheet.items(layer) for layer in (ARRAYS, MERGES, TABLES)] == [(), (), ()]
