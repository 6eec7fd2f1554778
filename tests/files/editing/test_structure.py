import re
from functools import cache
from random import Random

import pytest

from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.markup import NAMESPACES
from gridmate.proposals.writes import after_write
from gridmate.protocol.changes import RenameSheet
from gridmate.protocol.objects import ChartToRead
from gridmate.protocol.proposals import AddOrDeleteSheet, CopySheet, DefineName
from gridmate.workbook.apply import apply_changes
from tests.support.edited_files import (
    delete,
    edited,
    failure_of,
    in_openpyxl,
    insert,
    patched,
    put,
    read_back,
    reported,
    xml_of,
)
from tests.support.files import SHEET, Read, parts_of, written
from tests.support.full_files import BOOK, everything, sales, with_part
from tests.support.random_writes import facts, random_write

TABLE = "xl/tables/table1.xml"
VML = "xl/drawings/vmlDrawing1.vml"
DRAWING = "xl/drawings/drawing1.xml"
CHART = "xl/charts/chart1.xml"
PIVOT = "xl/pivotTables/pivotTable1.xml"
CACHE = "xl/pivotCache/pivotCacheDefinition1.xml"
THREADS = "xl/threadedComments/threadedComment1.xml"


@cache
def full():
    return written(everything)


def with_pivot():
    """On Other, of the cells of Data."""
    pivot = '<pivotTableDefinition name="Totals"><location ref="B5:C9"/></pivotTableDefinition>'
    source = '<cacheSource><worksheetSource ref="C5:E8" sheet="Data"/></cacheSource>'
    content = with_part(full(), "xl/worksheets/sheet2.xml", "pivotTable", PIVOT, pivot)
    cache = f"<pivotCacheDefinition>{source}</pivotCacheDefinition>"
    book = EditedBook(with_part(content, PIVOT, "pivotCacheDefinition", CACHE, cache))
    book.parts.link(BOOK, "pivotCacheDefinition", CACHE)
    return book.to_bytes()


def names_of(content):
    return re.findall(r"<definedName ([^>]*)>([^<]*)", xml_of(content, BOOK))


@cache
def shifted():
    return edited(full(), insert("2:3"), insert("B:B"))


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (SHEET, "<f>E7*$E$7+Other!A4</f>"),
        ("xl/worksheets/sheet2.xml", "<f>SUM(Data!E7:E10)</f>"),
        (BOOK, '"Rate">Data!$E$7<'),
        (BOOK, ">Data!$D$7:$F$10<"),
        (BOOK, ">Data!$7:$7<"),
        (SHEET, '<dimension ref="D7:F13"/>'),
        (SHEET, '<mergeCell ref="D12:F12"/>'),
        (SHEET, '<hyperlink ref="D13" location="Data!E8"'),
        (SHEET, 'sqref="E8:E9"><formula1>$D$7:$D$10<'),
        (SHEET, "<formula>F7&gt;$E$7</formula>"),
        (SHEET, "<xm:sqref>E7:E10</xm:sqref>"),
        (SHEET, '<autoFilter ref="D7:F10"><filterColumn colId="1">'),
        (SHEET, '<col min="5" max="5" width="20.7'),
        (SHEET, '<brk id="8" max="16383"'),
        (SHEET, '<brk id="4" max="1048575"'),
        (SHEET, '<pane xSplit="4" ySplit="7" topLeftCell="E8"'),
        (SHEET, 'activeCell="E8" sqref="E8:F9"'),
        (SHEET, "<xm:f>Data!E8:F8</xm:f><xm:sqref>G8</xm:sqref>"),
        (SHEET, '<protectedRange sqref="E8:E9"'),
        (SHEET, '<ignoredError sqref="D8"'),
        ("xl/comments1.xml", '<comment ref="E8"'),
        (VML, "<x:Row>7</x:Row><x:Column>4</x:Column>"),
        (VML, "<x:Anchor>5, 15, 6, 10, 7, 15, 10, 4</x:Anchor>"),
        (DRAWING, "<xdr:from><xdr:col>8</xdr:col><xdr:colOff>0</xdr:colOff><xdr:row>6</xdr:row>"),
        (DRAWING, 'textlink="$E$8"'),
        (CHART, "<c:f>Data!$E$7:$E$10</c:f>"),
    ],
)
def test_an_address_follows_inserted_rows_and_columns(part, expected):
    assert expected in xml_of(shifted(), part)


def test_deleting_what_was_inserted_gives_the_same_workbook_again():
    assert facts(read_back(edited(shifted(), delete("B:B"), delete("2:3")))) == facts(read_back(full()))


def test_what_is_on_deleted_cells_goes_with_them_and_leaves_no_empty_list():
    saved = edited(full(), delete("1:11"))
    left = re.findall(r"<(\w+)", xml_of(saved))
    assert left == [
        "worksheet", "sheetPr", "dimension", "sheetViews", "sheetView", "pane", "selection", "selection",
        "sheetFormatPr", "cols", "col", "sheetData", "pageMargins", "colBreaks", "brk", "drawing",
    ]  # fmt: skip
    assert '<pane xSplit="3" topLeftCell="D1" activePane="topRight"' in xml_of(saved)
    assert in_openpyxl(saved)["Other"]["A1"].value == "=SUM(Data!#REF!)"
    assert not any(re.search(b"Check|Item|example", part) for part in parts_of(saved).values())


def test_a_rule_whose_first_row_is_deleted_still_means_the_same():
    assert 'sqref="E4:E6"><cfRule type="expression" dxfId="0" priority="1"><formula>E4&gt;#REF!<' in xml_of(
        edited(full(), delete("4:5"))
    )


def test_references_that_go_round_the_sheets_edge_stay_relative():
    def fill(book, sheet):
        sheet.conditional_format("A1:A1048576", {"type": "formula", "criteria": "=A1<>A1048576"})
        book.define_name("Above", "=Data!A1048576")
        book.define_name("SoFar", "=Data!A$2:A1")

    saved = edited(written(fill), insert("1:2"))
    assert read_back(saved).names == apply_changes(read_back(written(fill)), [insert("1:2")]).workbook.names
    assert "<formula>A1&lt;&gt;A1048576</formula>" in xml_of(saved)
    assert names_of(saved) == [('name="Above"', "Data!A1048576"), ('name="SoFar"', "Data!A$4:A1")]


def test_inserted_lines_are_formatted_like_those_before_them_unless_an_undo_puts_them_back():
    def fill(book, sheet):
        sheet.write("B2", 1, book.add_format({"bold": True, "bottom": 1}))
        sheet.set_row(1, 30)
        sheet.set_column("B:B", 25, None, {"hidden": True})
        sheet.data_validation("B2", {"validate": "integer", "criteria": ">", "value": 0})

    sheet = in_openpyxl(edited(written(fill), insert("3:3"), insert("C:C")))["Data"]
    assert [(sheet[at].font.b, sheet[at].border.bottom.style) for at in ("B3", "C2")] == [(True, None)] * 2
    assert (sheet.row_dimensions[3].height, int(sheet.column_dimensions["C"].width)) == (30, 25)
    assert not sheet.column_dimensions["C"].hidden
    assert str(sheet.data_validations.dataValidation[0].sqref) == "B2:C3"
    assert xml_of(edited(written(fill), insert("3:3"), is_undo=True)) == xml_of(written(fill))


def test_an_inserted_row_shows_on_a_sheet_whose_unused_rows_are_hidden():
    original = written(lambda book, sheet: sheet.set_default_row(hide_unused_rows=True))
    assert '<row r="2"/>' in xml_of(edited(original, insert("2:2")))


def test_a_line_that_is_put_back_inside_a_group_is_part_of_it():
    original = written(lambda book, sheet: sheet.set_column("B:D", 12, None, {"level": 1}))
    saved = edited(edited(original, delete("C:C")), insert("C:C"), is_undo=True)
    assert facts(read_back(saved)) == facts(read_back(original))


def test_a_shared_formula_is_split_only_where_its_cells_come_to_differ():
    rows = '<row r="2"><c r="A2"><f t="shared" si="0" ref="A2:A6">B1</f></c></row>'
    rows += "".join(f'<row r="{row}"><c r="A{row}"><f t="shared" si="0"/></c></row>' for row in range(3, 7))
    original = patched(written(lambda book, sheet: None), "<sheetData/>", f"<sheetData>{rows}</sheetData>")

    saved = edited(original, insert("5:5"))
    assert [Read(saved).formula(f"A{row}") for row in (4, 6, 7)] == ["=B3", "=B4", "=B6"]
    assert xml_of(saved).count('t="shared"') == 4
    assert [Read(edited(original, delete("1:2"))).formula(at) for at in ("A1", "A2")] == ["=#REF!", "=B1"]


def test_a_data_table_follows_its_inputs_and_is_never_cut():
    table = '<f t="dataTable" ref="C5:D6" dt2D="1" dtr="1" r1="A2" r2="A3"/><v>1</v>'
    original = patched(written(lambda book, sheet: sheet.write("C5", 1)), "<v>1</v>", table)
    assert Read(edited(original, delete("3:3"), insert("1:1"))).formula("C5") == "=TABLE(A3,#REF!)"
    assert "part of the data table in Data!C5:D6" in failure_of(original, insert("D:D"))


def test_a_spill_goes_with_its_first_cell():
    original = written(lambda book, sheet: sheet.write_dynamic_array_formula("A1:A3", "=SEQUENCE(3)", None, 1))
    assert Read(edited(original, delete("1:1"))).rows == []


def test_form_controls_follow_their_cells():
    corners = "".join(
        f"<{end}><xdr:row>{row}</xdr:row><xdr:rowOff>0</xdr:rowOff></{end}>" for end, row in (("from", 4), ("to", 5))
    )
    control = f'<control><controlPr><anchor moveWithCells="1">{corners}</anchor></controlPr></control>'
    listing = f'<controls xmlns:xdr="{NAMESPACES["xdr"]}">{control}</controls><extLst><ext uri="{{78'
    original = patched(
        full(), '<extLst><ext [^>]*uri="{78', listing.replace("<ext ", f'<ext xmlns:x14="{NAMESPACES["x14"]}" ')
    )
    properties = '<formControlPr fmlaLink="$D$5" fmlaRange="Other!$A$5:$A$6"></formControlPr>'
    saved = edited(with_part(original, SHEET, "ctrlProp", "xl/ctrlProp1.xml", properties), insert("1:1"))
    assert re.findall(r"<xdr:row>(\d)", xml_of(saved)) == ["5", "6"]
    assert 'fmlaLink="$D$6" fmlaRange="Other!$A$5:$A$6"' in xml_of(saved, "xl/ctrlProp1.xml")


def test_a_pivot_table_and_its_source_follow_and_it_is_never_cut():
    saved = edited(with_pivot(), insert("6:6"), insert("A:A", "Other"), RenameSheet(sheet="Data", to="R&D"))
    assert '<worksheetSource ref="C5:E9" sheet="R&amp;D"/>' in xml_of(saved, CACHE)
    assert '<location ref="C5:D9"/>' in xml_of(saved, PIVOT)
    for write in (delete("6:6", "Other"), put("Other", {"B6": 1})):
        assert "pivot table Totals" in failure_of(with_pivot(), write)


def test_a_table_gains_and_loses_columns():
    wider = edited(written(sales), insert("C:C"), insert("5:5"), insert("3:3"))
    table = in_openpyxl(wider)["Data"].tables["Sales"]
    assert (table.ref, table.column_names) == ("B2:E7", ["Units", "Column1", "Price", "Column3"])
    assert [Read(wider).formula(f"E{row}") for row in range(3, 7)] == [f"=B{row}*Sales[@Units]" for row in (3, 4, 4, 6)]

    other = in_openpyxl(edited(written(sales), delete("C:C"), delete("5:5")))["Other"]
    assert [cell.value for cell in other[1]] == ["=SUM(#REF!)", "=SUM(Sales[Column3])"]


def test_a_table_is_deleted_whole_or_keeps_its_header_and_a_row():
    saved = edited(written(sales), delete("2:5"))
    assert TABLE not in parts_of(saved)
    assert in_openpyxl(saved)["Other"]["A1"].value == "=SUM(#REF!)"
    assert "header row of the table Sales" in failure_of(written(sales), delete("2:2"))
    assert "must keep one row" in failure_of(written(sales), delete("3:4"))


def test_what_cannot_follow_is_refused_by_name():
    unknown_part = with_part(full(), SHEET, "namedSheetView", "xl/views.xml", "<views></views>")
    assert "'xl/views.xml' may hold addresses" in failure_of(unknown_part, insert("1:1"))
    assert "'xl/views.xml' is of a kind" in failure_of(unknown_part, CopySheet(sheet="Copy", source="Data"))
    assert failure_of(unknown_part, insert("1:1", "Other"), put("Data", {"A1": 1})) == ""
    unknown_element = patched(full(), "</worksheet>", '<novelty ref="A5"/></worksheet>')
    assert "has addresses in <novelty>" in failure_of(unknown_element, insert("1:1"))


def test_an_insert_pushes_nothing_off_the_sheet():
    original = written(lambda book, sheet: sheet.write("XFD1", 1))
    assert failure_of(original, insert("A:A")) == "The insert would push Data!XFD1 off the sheet."


def test_a_delete_reads_what_its_undo_needs():
    charts = [ChartToRead(write=place, sheet="Data", name="Chart 1") for place in (0, 1)]
    writes = [delete("8:10"), AddOrDeleteSheet(op="delete_sheet", sheet="Data")]

    report = reported(EditedBook(full()), *writes, charts=charts)

    shrunk, gone = report.charts
    assert [chart.series[0].values for chart in (shrunk.before, shrunk.after)] == ["=Data!$D$5:$D$8", "=Data!$D$5:$D$7"]
    assert (gone.before, gone.after) == (shrunk.after, None)
    assert [look.ranges for look in report.looks[0] if look.aspect == "merged"] == [["C10:E10"]]


def test_an_undo_deletes_only_what_is_empty():
    for write in (delete("5:5"), AddOrDeleteSheet(op="delete_sheet", sheet="Data")):
        assert failure_of(full(), write, is_undo=True) == "Data!C5 is not empty, so it stays."


def test_protection_refuses_what_excel_would():
    original = written(lambda book, sheet: sheet.protect("", {"insert_rows": True, "delete_rows": True}))
    assert failure_of(original, insert("1:1")) == ""
    assert all("is protected" in failure_of(original, write) for write in (insert("A:A"), delete("1:1")))
    locked = patched(original, "<bookViews>", '<workbookProtection lockStructure="1"/><bookViews>', BOOK)
    assert "structure is protected" in failure_of(locked, AddOrDeleteSheet(op="add_sheet", sheet="New"))


def test_a_renamed_sheet_is_named_nowhere_by_its_old_name():
    book = EditedBook(full())
    reported(book, RenameSheet(sheet="data", to="Q1 '27"))
    saved = book.to_bytes()
    assert not any(re.search(rb"\bData\b", part) for part in parts_of(saved).values())
    assert "<c:f>'Q1 ''27'!$D$5:$D$8</c:f>" in xml_of(saved, CHART)
    assert book.changed_sheets == {"Q1 '27", "Other"}


def test_names_and_the_active_tab_stay_with_their_sheets():
    saved = in_openpyxl(edited(full(), AddOrDeleteSheet(op="add_sheet", sheet="First", position=0)))
    assert (saved.sheetnames, saved.active.title) == (["First", "Data", "Other"], "Data")
    assert list(saved["Other"].defined_names) == ["Local"]


def test_a_deleted_sheet_leaves_nothing_of_its_own_in_the_file():
    saved = edited(full(), AddOrDeleteSheet(op="delete_sheet", sheet="Data"))
    assert not any(re.search(rb"\bData\b|Item|Check", part) for part in parts_of(saved).values())
    assert names_of(saved) == [('name="Local" localSheetId="0"', "#REF!"), ('name="Rate"', "#REF!")]
    assert CACHE not in parts_of(edited(with_pivot(), AddOrDeleteSheet(op="delete_sheet", sheet="Other")))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (AddOrDeleteSheet(op="add_sheet", sheet="DATA"), "already has a sheet"),
        (RenameSheet(sheet="Data", to="a/b"), "is not a sheet name"),
        (AddOrDeleteSheet(op="delete_sheet", sheet="Data"), "must keep one visible sheet"),
        (DefineName(name="B2", refers_to="=1"), "not a name that Excel takes"),
        (DefineName(name="Gone", refers_to=None), "has no name 'Gone'"),
    ],
)
def test_sheets_and_names_that_excel_would_not_take_are_refused(write, cause):
    assert cause in failure_of(written(lambda book, sheet: book.add_worksheet("Hidden").hide()), write)


def test_a_copy_has_its_own_charts_comments_and_names():
    thread = '<ThreadedComments><threadedComment ref="D6" id="{A}"/><threadedComment ref="D6" id="{B}" parentId="{A}"/>'
    original = with_part(full(), SHEET, "threadedComment", THREADS, thread + "</ThreadedComments>")

    saved = edited(original, CopySheet(sheet="Copy", source="Data"))

    assert in_openpyxl(saved).sheetnames == ["Data", "Copy", "Other"]
    assert all(parts_of(saved)[part] == parts_of(original)[part] for part in (SHEET, CHART, THREADS))
    assert "<c:f>Copy!$D$5:$D$8</c:f>" in xml_of(saved, "xl/charts/chart2.xml")
    assert ('name="Rate" localSheetId="1"', "Copy!$D$5") in names_of(saved)
    first, _, parent = re.findall(r'[iI]d="(.*?)"', xml_of(saved, THREADS.replace("1", "2")))
    assert first == parent != "{A}"
    assert "tabSelected" not in xml_of(saved, "xl/worksheets/sheet3.xml")


def test_a_copied_table_gets_a_name_of_its_own():
    saved = in_openpyxl(edited(written(sales), CopySheet(sheet="Copy", source="Data")))
    assert list(saved["Copy"].tables) == ["Sales_2"]
    assert [saved[name]["D3"].value for name in ("Data", "Copy")] == [
        "=B3*Sales[[#This Row],[Units]]",
        "=B3*Sales_2[[#This Row],[Units]]",
    ]


def test_a_name_is_defined_changed_and_deleted():
    original = written(lambda book, sheet: book.define_name("Rate", "=Data!$A$1"))
    writes = [DefineName(name="rate", refers_to="=Data!$A$2"), DefineName(name="Rate", refers_to="=1", sheet="Data")]
    assert names_of(edited(original, *writes)) == [('name="Rate"', "Data!$A$2"), ('name="Rate" localSheetId="0"', "1")]
    assert "definedNames" not in xml_of(edited(original, DefineName(name="Rate", refers_to=None)), BOOK)


@pytest.mark.parametrize("seed", range(8))
def test_after_random_writes_the_file_reads_as_the_mirror_foresaw(seed):
    """They are made as by an undo, since the mirror does not foresee the formats that inserted lines inherit."""
    random = Random(seed)
    content = full()
    workbook = read_back(content)
    for _ in range(12):
        write = random_write(random, workbook)
        if write.op == "delete_sheet" and len(workbook.sheets) == 1:
            continue
        before, foreseen = facts(workbook), facts(after_write(workbook, write))
        content = edited(content, write, is_undo=write.op == "insert")
        workbook = read_back(content)
        found = facts(workbook)
        for key in {*foreseen, *found}:
            # The mirror leaves it to the host to name a copy's charts and to place drawings whose cells are gone.
            is_drawing = key[-1] in ("charts", "objects") and write.op in ("copy_sheet", "delete")
            # Nor does it hold the format of an empty cell.
            was_empty = key[0] == "format" and write.op == "put" and key not in before
            assert is_drawing or was_empty or found.get(key) == foreseen.get(key), (write, key)
