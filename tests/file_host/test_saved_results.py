"""What a recalculation leaves in the file."""

import io
import re

import openpyxl
import pytest

from gridmate.client import Refusal, apply_edits
from gridmate.context.index import WorkbookIndex
from gridmate.context.render import render_range
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.layers.reading_back import calculated_cell
from gridmate.workbook.addresses import Range
from tests.support.edited_files import patched, read_back, xml_of
from tests.support.files import written
from tests.support.package_faults import faults_of


def applied(folder, content, **formulas_and_numbers):
    kinds = {at: "formula" if each.startswith("=") else "number" for at, each in formulas_and_numbers.items()}
    edits = [{"range": f"Data!{at}", "kind": kinds[at], "content": each} for at, each in formulas_and_numbers.items()]
    (path := folder / "book.xlsx").write_bytes(content)
    report = apply_edits(path, edits, path, overwrite=True)
    assert list(faults_of(path.read_bytes())) == []
    return path.read_bytes(), report


def column(content, letter, rows):
    sheet = openpyxl.load_workbook(io.BytesIO(content), data_only=True)["Data"]
    return [sheet[f"{letter}{row}"].value for row in range(1, rows + 1)]


def model():
    def fill(book, sheet):
        book.calc_on_load = False
        sheet.write_column("A1", [2, 5])
        sheet.write_formula("B1", "=A1*2", None, 4)
        sheet.write_formula("B2", "=A2*2", None, 10)
        sheet.write_array_formula("C1:C2", "{=A1:A2+1}", None, 3)
        sheet.write("C2", 6)
        sheet.write_dynamic_array_formula("D1:D2", "=_xlfn.SEQUENCE(A1)", None, 1)
        sheet.write("D2", 2)
        sheet.write_formula("E2", "=A1:A2*A1", None, 10)
        sheet.write_formula("G1", "=B1+B2", None, 14)
        sheet.write_row("F2", [7, 24])

    content = patched(written(fill), r"<f>A1\*2</f>", '<f t="shared" ref="B1:B2" si="0">A1*2</f>')
    content = patched(content, r"<f>A2\*2</f>", '<f t="shared" si="0"/>')
    return patched(content, "<v>24</v>", '<f t="dataTable" ref="G2" dt2D="0" dtr="0" r1="A2"/><v>18</v>')


def test_every_kind_of_formula_keeps_its_kind_and_gets_its_values(tmp_path):
    saved, report = applied(tmp_path, model(), A1="3", H1='=A1:A2&" x"')
    assert [column(saved, letter, 3) for letter in "BCDEGH"] == [
        [6, 10, None],
        [4, 6, None],
        [1, 2, 3],
        [None, 15, None],
        [16, 20, None],
        ["3 x", "5 x", None],
    ]
    arrays = {str(area): kind for area, kind in read_back(saved).sheet("Data").arrays}
    assert arrays == {"C1:C2": "array", "D1:D3": "spill", "G2": "data_table", "H1:H2": "spill"}
    assert xml_of(saved).count('t="shared"') == 2
    assert (report.not_calculated, "fullCalcOnLoad" in xml_of(saved, "xl/workbook.xml")) == ([], False)


def test_an_array_formula_of_one_cell_is_replaced_by_a_lookup_that_needs_no_mark(tmp_path):
    def fill(book, sheet):
        sheet.write_column("A1", [1, 2, 1])
        sheet.write_array_formula("B1", "{=SUM(A1:A3*2)}", None, 8)

    saved, _ = applied(tmp_path, written(fill), B1="=LOOKUP(2,1/(A1:A3=1),{7;8;9})")
    assert (column(saved, "B", 1), read_back(saved).sheet("Data").arrays) == ([9], ())


def test_a_blocked_spill_is_reported_as_such_and_saved_as_excel_saves_it(tmp_path):
    saved, report = applied(tmp_path, model(), A1="3", D3="9")
    assert column(saved, "D", 3) == ["#VALUE!", None, 9]
    assert re.search(r'<c r="D1" cm="1"[^>]*><f t="array" ref="D1">', xml_of(saved))
    assert [(each.subject, each.message) for each in report.errors] == [("Data!D1", "shows #SPILL!")]
    assert 'fullCalcOnLoad="1"' in xml_of(saved, "xl/workbook.xml")


def test_what_is_not_calculated_has_no_value_and_excel_is_asked_to_calculate(tmp_path):
    saved, report = applied(tmp_path, model(), A1="=MyMacro()")
    assert [column(saved, letter, 2) for letter in "BCDG"] == [[None, 10], [None, None], [None, None], [None, None]]
    assert 'fullCalcOnLoad="1"' in xml_of(saved, "xl/workbook.xml")
    assert [each.reason for each in report.not_calculated] == ["Data!A1 uses MYMACRO, which the engine lacks."]
    assert {each.after for each in report.moved} == {"no value"}


def test_a_formula_that_the_engine_got_wrong_is_not_guessed_at_by_the_next_edit(tmp_path):
    def fill(book, sheet):
        sheet.write("A1", 2)
        sheet.write_formula("B1", "=ROUND(A1,0)", None, 7)

    first, _ = applied(tmp_path, written(fill), A1="3")
    second, report = applied(tmp_path, first, A1="4")
    assert column(first, "B", 1) == column(second, "B", 1) == [None]
    assert "had no saved value" in report.not_calculated[0].reason


def test_the_cells_of_an_array_that_is_not_calculated_do_not_read_as_empty(tmp_path):
    saved, _ = applied(tmp_path, model(), A1="=MyMacro()")
    index = WorkbookIndex.build(read_back(saved))
    assert render_range(index, Range.parse("Data!D2"), 500) == "Data!D2 is in an array that has no values yet.\n"
    with pytest.raises(Refusal, match="Data!D2 is not calculated"):
        calculated_cell(EditedBook(saved).sheet("Data"), 2, 4)


def test_a_file_from_openpyxl_gets_all_its_values(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Data"
    book.active.append([1, "=A1+1", '="a"&"b"'])
    book.save(file := io.BytesIO())
    saved, report = applied(tmp_path, file.getvalue(), A1="2")
    assert column(saved, "B", 1) + column(saved, "C", 1) == [3, "ab"]
    assert "all its formulas were calculated" in report.notes[-1]
