import re
from datetime import date

import pytest

from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.plan import make_plan
from gridmate.workbook.layers import CHARTS, OBJECTS
from tests.support.edited_file import EditedFile
from tests.support.files import SHEET, parts_of, written, zipped

CHART, DRAWING = "xl/charts/chart1.xml", "xl/drawings/drawing1.xml"
WATERFALL = "xl/charts/chartEx1.xml"


def figures(book, sheet):
    sheet.name = "P&L"
    sheet.write_row("B1", [date(2026, month, 1) for month in (1, 2, 3, 4)], book.add_format({"num_format": "mmm"}))
    for row, line in enumerate((["Sales", 10, 5, 15, 4], ["Costs", 4, 5, 6, 7], ["Tax", 1, 1, 2, 2]), 1):
        sheet.write_row(row, 0, line)


def with_chart(book, sheet):
    """Columns and a line on a second axis, formatted by hand, beside a text box."""
    figures(book, sheet)
    chart, line = book.add_chart({"type": "column"}), book.add_chart({"type": "line"})
    labels = {"value": True, "position": "outside_end"}
    cells = {"categories": "='P&L'!$B$1:$D$1", "name": "='P&L'!$A$2", "values": "='P&L'!$B$2:$D$2"}
    chart.add_series(cells | {"fill": {"color": "#112233"}, "data_labels": labels, "trendline": {"type": "linear"}})
    line.add_series(cells | {"name": "Costs", "values": "='P&L'!$B$3:$D$3", "y2_axis": True})
    chart.combine(line)
    chart.set_title({"name": "Plan", "name_font": {"size": 20}})
    chart.set_y_axis({"name": "EUR", "max": 50})
    sheet.insert_chart("G2", chart)
    sheet.insert_textbox("G20", "A remark")


@pytest.fixture
def file():
    return EditedFile(written(with_chart))


def charts(file):
    return file.workbook.sheet("P&L").items(CHARTS)


def plots(file):
    return [element.tag for element in file.find(CHART, "//plotArea/*[not(self::layout or self::spPr)]")]


def test_a_new_chart_stands_beside_the_old_drawings_with_a_copy_of_its_figures(file):
    old = parts_of(file.content)[CHART]
    file.edit(("'P&L'!A1:D3", "chart", "<Sales> & costs", {"type": "line"}))
    assert [chart.title for chart in charts(file)] == ["Plan", "<Sales> & costs"]
    assert len(file.workbook.sheet("P&L").items(OBJECTS)) == 1 and len(set(file.find(DRAWING, "//cNvPr/@id"))) == 3
    assert parts_of(file.content)[CHART] == old
    new = "xl/charts/chart2.xml"
    assert file.find(new, "//ser[1]/tx//v/text() | //ser[1]/val//v/text()") == ["Sales", "10", "5", "15"]
    assert file.find(new, "//ser[1]/cat/numRef//formatCode/text() | //catAx//@formatCode") == ["mmm", "mmm"]


def test_only_a_chart_whose_cells_changed_is_saved_anew(file):
    old = parts_of(file.content)[CHART]
    file.edit(("'P&L'!B4", "number", "3"))
    assert parts_of(file.content)[CHART] == old
    file.edit(("'P&L'!C2", "number", "7"))
    assert file.find(CHART, "//barChart//val//v/text()") == ["10", "7", "15"]


def test_an_extended_and_retitled_chart_keeps_all_else(file):
    file.edit(("Plan", "change_chart", "extend E:E"), ("Plan", "change_chart", "title Budget"))
    assert file.find(CHART, "//val//f/text()") == ["'P&L'!$B$2:$E$2", "'P&L'!$B$3:$E$3"]
    assert file.find(CHART, "chart/title//r[rPr/@sz=2000]/t/text()") == ["Budget"]
    assert file.find(CHART, "//ser[trendline][dLbls]/spPr//srgbClr/@val") == ["112233"]


@pytest.mark.parametrize(
    ("kind", "held", "has_trendline"),
    [
        ("line", ["lineChart", "catAx", "valAx"], True),
        ("stacked bar", ["barChart", "catAx", "valAx"], False),
        ("scatter", ["scatterChart", "valAx", "valAx"], True),
    ],
)
def test_another_type_keeps_colours_and_scale_and_an_undo_brings_back_the_mix(file, kind, held, has_trendline):
    before = plots(file), charts(file)
    file.edit(("Plan", "change_chart", f"type {kind}"))
    assert (plots(file), bool(file.find(CHART, "//trendline"))) == (held, has_trendline)
    assert file.find(CHART, "//ser[1][dLbls]//srgbClr/@val | //valAx//max/@val | //dLblPos") == ["112233", "50"]
    assert file.undo() == [] and (plots(file), charts(file)) == before


def test_series_come_and_go_with_their_axes(file):
    file.edit(("Plan", "change_chart", "data A1:D4"))
    assert file.find(CHART, "//ser/idx/@val") == ["0", "1", "2"]
    file.edit(("Plan", "change_chart", "data A1:D2"))
    assert plots(file) == ["barChart", "catAx", "valAx"]
    file.edit(("Plan", "change_chart", "type pie"))
    assert plots(file) == ["pieChart"]


def test_a_deleted_chart_comes_back_with_its_formatting(file):
    before = plots(file), charts(file)
    file.edit(("Plan", "change_chart", "delete"))
    assert CHART not in parts_of(file.content) and len(file.find(DRAWING, "*")) == 1
    file.undo()
    assert (plots(file), charts(file)) == before


def test_a_waterfall_has_its_totals_marked_and_leaves_no_trace():
    original = written(figures)
    file = EditedFile(original)
    file.edit(("'P&L'!A1:D2", "chart", "Walk", {"type": "waterfall"}))
    assert file.find(WATERFALL, "//subtotals/idx/@val") == ["2"]
    file.edit(("Walk", "change_chart", "extend E:E"))
    names = file.find("xl/workbook.xml", "//definedName[@hidden]/text()")
    assert sorted(names) == ["'P&L'!$A$2", "'P&L'!$B$1:$E$1", "'P&L'!$B$2:$E$2"]
    assert charts(file)[0].series[0].values.text(1, 1) == "='P&L'!$B$2:$E$2"
    assert file.undo() == file.undo() == []
    assert [name for name in parts_of(file.content) if "chart" in name or "drawing" in name] == []
    assert file.find("xl/workbook.xml", "definedNames") == file.find(SHEET, "drawing") == []


def with_replaced(content, part, old, new):
    parts = parts_of(content)
    assert old in parts[part]
    return zipped(parts | {part: parts[part].replace(old, new, 1)})


def test_a_hidden_series_of_a_waterfall_stays_as_it_is_when_the_drawn_one_is_changed():
    file = EditedFile(written(figures))
    file.edit(("'P&L'!A1:D2", "chart", "Walk", {"type": "waterfall"}))
    data = b'<cx:data id="1"><cx:numDim type="val"><cx:f>\'P&amp;L\'!$B$3:$D$3</cx:f></cx:numDim></cx:data>'
    hidden = b'<cx:series layoutId="waterfall" hidden="1"><cx:dataId val="1"/></cx:series>'
    content = with_replaced(file.content, WATERFALL, b"</cx:chartData>", data + b"</cx:chartData>")
    file.saved_elsewhere(with_replaced(content, WATERFALL, b"<cx:series ", hidden + b"<cx:series "))
    file.edit(("Walk", "change_chart", "extend E:E"))
    assert [series.values.text(1, 1) for series in charts(file)[0].series] == ["='P&L'!$B$2:$E$2"]
    assert file.find(WATERFALL, "//data[@id = //series[@hidden]/dataId/@val]//f/text()") == ["'P&L'!$B$3:$D$3"]
    before = charts(file)
    file.edit(("Walk", "change_chart", "delete"))
    file.undo()
    assert (charts(file), file.find(WATERFALL, "//data/@id")) == (before, ["0"])


def test_a_chart_that_holds_its_own_figures_is_not_said_to_be_extended():
    def fill(book, sheet):
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$1:$B$1"})
        sheet.insert_chart("G2", chart)

    file = EditedFile(with_replaced(written(fill), CHART, b"Data!$A$1:$B$1", b"0"))
    assert "draws no cells" in file.refusal(("Chart 1", "change_chart", "extend C:C"))


def test_the_copy_of_several_ranges_without_brackets_follows_their_cells(file):
    file.saved_elsewhere(with_replaced(file.content, CHART, b"$B$2:$D$2", b"$B$2,'P&amp;L'!$D$2"))
    file.edit(("'P&L'!D2", "number", "7"))
    assert file.find(CHART, "//barChart//val//v/text()") == ["10", "7"]


def test_a_delete_tells_of_each_chart_that_it_leaves_with_a_broken_range():
    def fill(book, sheet):
        with_chart(book, sheet)
        pie = book.add_chart({"type": "pie"})
        pie.add_series({"values": "='P&L'!$B$4:$D$4"})
        book.add_chartsheet("Mix").set_chart(pie)
        book.add_worksheet("Notes")

    file = EditedFile(written(fill))

    def broken_by(*edit):
        [planned] = make_plan(file.workbook, [RequestedEdit(range=edit[0], kind=edit[1])]).edits
        file.edit(edit)
        return re.findall(r"Charts that are left with #REF!: (.*?)\.", planned.loss().message)

    assert broken_by("'P&L'!C:C", "delete", "") == []
    assert broken_by("'P&L'!3:3", "delete", "") == ["“Chart 1” on P&L"]
    assert broken_by("P&L", "delete_sheet", "") == ["“Chart 1” on Mix"]


def test_a_title_that_no_file_can_hold_is_refused(file):
    assert "U+0007" in file.refusal(("Plan", "change_chart", "title Ring\x07 twice"))
