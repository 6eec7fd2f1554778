"""What an .xlsx holds besides its cells."""

import random

import pytest

from gridmate.files import xlsx_layers, xlsx_runs
from gridmate.workbook import layers
from gridmate.workbook.addresses import Area
from gridmate.workbook.layers import LAYERS, EntryLayer
from tests.support.files import SHEET, Read, from_xml, links, parts_of, written, zipped

SHEET_LINKS = "xl/worksheets/_rels/sheet1.xml.rels"
ENTRY_LAYERS = [layer for layer in LAYERS.values() if isinstance(layer, EntryLayer)]


def entries(read, layer):
    """As they would travel, less the fields that have their default."""
    change = layer.to_change(read.sheet.name, read.sheet.items(layer))
    return [entry.model_dump(exclude_defaults=True) for entry in change.items]


def with_sheet(xml, **parts):
    return Read(from_xml(parts={SHEET: f"<worksheet>{xml}</worksheet>", **parts}))


@pytest.mark.parametrize(
    "content", [written(lambda book, sheet: sheet.write("A1", 1)), "a,b\n1,2\n"], ids=["xlsx", "csv"]
)
def test_a_plain_file_has_every_layer_empty_and_none_unread(content):
    sheet = Read(content).sheet
    assert [sheet.items(layer) for layer in ENTRY_LAYERS] == [()] * len(ENTRY_LAYERS)


def test_a_thread_has_its_replies_and_state_and_is_not_read_again_as_a_note():
    threads = """<ThreadedComments>
        <threadedComment ref="B2" id="{1}" personId="{A}" dT="2026-03-31T09:00:00.00">
            <text>Why 9%?</text></threadedComment>
        <threadedComment ref="B2" id="{2}" personId="{B}" parentId="{1}"><text>The board's</text></threadedComment>
        <threadedComment ref="C5" id="{3}" personId="{B}" done="1"><text>Fixed</text></threadedComment>
    </ThreadedComments>"""
    notes = """<comments><authors><author>tc={1}</author><author>Cy</author></authors><commentList>
        <comment ref="B2" authorId="0"><text><t>[Threaded comment] Why 9%?</t></text></comment>
        <comment ref="D1" authorId="1"><text><r><t>From </t></r><r><t>the audit</t></r></text></comment>
    </commentList></comments>"""
    people = '<personList><person id="{A}" displayName="Ann"/><person id="{B}" displayName="Bo"/></personList>'
    parts = {
        "xl/_rels/workbook.xml.rels": links(("worksheet", "worksheets/sheet1.xml"), ("person", "people.xml")),
        SHEET_LINKS: links(("threadedComment", "../threads.xml"), ("comments", "../notes.xml")),
        "xl/threads.xml": threads,
        "xl/notes.xml": notes,
        "xl/people.xml": people,
    }
    read = Read(from_xml(parts=parts))
    reply = {"text": "The board's", "author": "Bo"}
    assert entries(read, layers.COMMENTS) == [
        {"range": "B2", "text": "Why 9%?", "author": "Ann", "date": "2026-03-31", "replies": [reply]},
        {"range": "C5", "text": "Fixed", "author": "Bo", "resolved": True},
    ]
    assert entries(read, layers.NOTES) == [{"range": "D1", "text": "From the audit", "author": "Cy"}]


def test_hidden_and_grouped_lines_and_filters_are_read():
    def fill(book, sheet):
        sheet.write_row("B1", ["Deal", "Stage", "Size"])
        sheet.set_column("F:G", None, None, {"hidden": True, "level": 1})
        for row, options in enumerate([{"hidden": True, "level": 1}, {"hidden": True, "level": 2}, {"level": 1}], 2):
            sheet.set_row(row, None, None, options)
        sheet.autofilter("B1:D9")
        sheet.filter_column_list("C", ["Open", "Blanks"])
        sheet.filter_column("D", "x > 5 and x <= 9")

    read = Read(written(fill))
    assert entries(read, layers.HIDDEN) == [{"range": "F:G"}, {"range": "3:4"}]
    groups = [(entry["range"], entry.get("level", 1)) for entry in entries(read, layers.GROUPS)]
    assert groups == [("F:G", 1), ("3:3", 1), ("4:4", 2), ("5:5", 1)]
    criteria = [
        {"column": "=$C:$C", "kind": "values", "values": ["Open", ""]},
        {"column": "=$D:$D", "kind": "custom", "values": [">5", "<=9"], "match_all": True},
    ]
    assert entries(read, layers.FILTERS) == [{"range": "B1:D9", "criteria": criteria}]


def test_more_hidden_rows_than_one_change_holds_are_sent_in_parts(monkeypatch):
    monkeypatch.setattr(xlsx_layers, "_LINES_IN_A_CHANGE", 3)
    rows = "".join(f'<row r="{row}" hidden="1"/>' for row in range(2, 20, 2))
    read = with_sheet(f'<cols><col min="2" max="2" hidden="1"/></cols><sheetData>{rows}</sheetData>')
    assert sum(change.op == "hidden" for change in read.changes) == 4
    assert [entry["range"] for entry in entries(read, layers.HIDDEN)] == ["B:B", *(f"{n}:{n}" for n in range(2, 20, 2))]


def test_validation_conditional_formats_and_protection_are_read():
    def fill(book, sheet):
        sheet.data_validation("B2", {"validate": "list", "source": ["Base", "Stretch"], "input_message": "Pick"})
        sheet.data_validation("C2:C9", {"validate": "decimal", "criteria": "between", "minimum": 0, "maximum": "=D2"})
        red = book.add_format({"bg_color": "#FFC7CE", "font_color": "#9C0006"})
        sheet.conditional_format("E2:E9", {"type": "cell", "criteria": "<", "value": 0.07, "format": red})
        sheet.conditional_format("F2:F9", {"type": "2_color_scale", "min_color": "#FF0000", "max_color": "#00FF00"})
        sheet.write("B2", "Base", book.add_format({"locked": False}))
        sheet.protect("", {"sort": True})

    read = Read(written(fill))
    assert entries(read, layers.VALIDATIONS) == [
        {"ranges": ["B2"], "kind": "list", "choices": ["Base", "Stretch"], "prompt": "Pick"},
        {"ranges": ["C2:C9"], "kind": "decimal", "operator": "between", "formulas": ["=0", "=D2"]},
    ]
    below, scale = entries(read, layers.CONDITIONAL_FORMATS)
    test = {"kind": "cell_value", "operator": "<", "formulas": ["=0.07"]}
    assert below == {"ranges": ["E2:E9"], **test, "fill": "#FFC7CE", "font": "#9C0006"}
    assert scale["thresholds"] == [{"kind": "min", "color": "#FF0000"}, {"kind": "max", "color": "#00FF00"}]
    assert entries(read, layers.PROTECTION) == [{"allows": ["sort"]}, {"range": "B2"}]


def test_a_newer_rule_that_reads_another_sheet_is_found_among_the_extensions():
    rule = """<x14:dataValidation type="list" showErrorMessage="1" allowBlank="1">
        <x14:formula1><xm:f>Lists!$A$1:$A$3</xm:f></x14:formula1><xm:sqref>B2 D4</xm:sqref></x14:dataValidation>"""
    read = with_sheet(f"<sheetData/><extLst><ext><x14:dataValidations>{rule}</x14:dataValidations></ext></extLst>")
    assert entries(read, layers.VALIDATIONS) == [
        {"ranges": ["B2", "D4"], "kind": "list", "formulas": ["=Lists!$A$1:$A$3"]}
    ]


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_has_its_own_colours_or_else_its_rows_or_its_columns(seed):
    chance = random.Random(seed)
    looks = [(None, None, False), ("#FFFF00", None, False), (None, "#0000FF", False), (None, "#FF0000", True)]
    of_columns = {column: chance.choice(looks) for column in chance.sample(range(1, 9), 3)}
    of_rows = {row: chance.choice(looks[1:]) for row in chance.sample(range(1, 13), 3)}
    of_cells = {(chance.randint(1, 12), chance.randint(1, 8)): chance.choice(looks) for _ in range(40)}

    def fill(book, sheet):
        def style(look):
            named = dict(zip(("bg_color", "font_color", "font_strikeout"), look, strict=True))
            return book.add_format({"bold": True} | {name: value for name, value in named.items() if value})

        for column, look in of_columns.items():
            sheet.set_column(column - 1, column - 1, None, style(look))
        for row, look in of_rows.items():
            sheet.set_row(row - 1, None, style(look))
        for (row, column), look in of_cells.items():
            sheet.write(row - 1, column - 1, 1, style(look))

    items = Read(written(fill)).sheet.items(layers.COLORS)
    for row, column in Area(1, 1, 14, 10).positions():
        expected = of_cells.get((row, column)) or of_rows.get(row) or of_columns.get(column) or looks[0]
        found = [item[1:] for item in items if item.area.contains(row, column)]
        assert found == ([] if expected == looks[0] else [expected])


def test_charts_are_read_with_their_series_and_one_on_its_own_tab_goes_with_the_sheet_that_it_reads():
    def fill(book, sheet):
        chart = book.add_chart({"type": "column", "subtype": "stacked"})
        chart.add_series({"name": "=Data!$A$2", "categories": "=Data!$B$1:$D$1", "values": "=Data!$B$2:$D$2"})
        line = book.add_chart({"type": "line"})
        line.add_series({"name": "Margin", "values": "=Data!$B$3:$D$3"})
        chart.combine(line)
        chart.set_title({"name": "Trading"})
        chart.set_y_axis({"name": "USD"})
        sheet.insert_chart("F2", chart)
        pie = book.add_chart({"type": "pie"})
        pie.add_series({"values": "=Data!$B$2:$D$2"})
        book.add_chartsheet("Mix").set_chart(pie)

    drawn, own = entries(Read(written(fill)), layers.CHARTS)
    assert drawn.pop("series") == [
        {"name_from": "=Data!$A$2", "values": "=Data!$B$2:$D$2", "categories": "=Data!$B$1:$D$1"},
        {"name": "Margin", "values": "=Data!$B$3:$D$3", "type": "line"},
    ]
    kind = {"type": "column", "stacking": "stacked"}
    assert drawn == {"name": "Chart 1", "range": "F2:M16", **kind, "title": "Trading", "value_title": "USD"}
    assert (own["tab"], own["type"]) == ("Mix", "pie")


def with_drawn(chart, book="", shapes="", **parts):
    """The chart's part is drawn on Data, in a group with the shapes."""
    frame = """<graphicFrame><nvGraphicFramePr><cNvPr name="Chart"/></nvGraphicFramePr>
        <graphic><graphicData><chart r:id="r1"/></graphicData></graphic></graphicFrame>"""
    parts |= {
        SHEET_LINKS: links(("drawing", "../drawing.xml")),
        "xl/_rels/drawing.xml.rels": links(("chart", "chart.xml")),
        "xl/drawing.xml": f"<wsDr><absoluteAnchor><grpSp>{frame}{shapes}</grpSp></absoluteAnchor></wsDr>",
        "xl/chart.xml": f"<chartSpace>{chart}</chartSpace>",
    }
    return Read(from_xml(book=book, parts=parts))


def plotted(plot_area, book=""):
    [chart] = entries(with_drawn(f"<chart><plotArea>{plot_area}</plotArea></chart>", book), layers.CHARTS)
    return chart


def plot(kind, grouping="standard", series="<ser/>"):
    return f'<{kind}Chart><grouping val="{grouping}"/>{series}</{kind}Chart>'


def titled(text):
    return f"<title><tx><rich><p><r><t>{text}</t></r></p></rich></tx></title>"


@pytest.mark.parametrize(
    ("plots", "kind", "series"),
    [
        (plot("line") + plot("bar", "stacked"), ("column", "stacked"), [{"type": "line"}, {}]),
        (plot("bar", "stacked") + plot("bar", "clustered"), ("column", "stacked"), [{}, {"type": "column"}]),
        (plot("bar", "stacked", series="") + plot("line"), ("line", None), [{}]),
    ],
    ids=["stacked second", "one of two stacked", "first filtered out"],
)
def test_a_chart_of_several_plots_calls_stacked_only_the_series_that_are(plots, kind, series):
    chart = plotted(plots)
    assert ((chart["type"], chart.get("stacking")), chart["series"]) == (kind, series)


def test_the_titles_of_axes_are_those_of_the_first_plot_in_whatever_order_they_stand():
    scatter = '<scatterChart><ser/><axId val="1"/><axId val="2"/></scatterChart>'
    columns = '<barChart><ser/><axId val="3"/><axId val="4"/></barChart>'
    axes = [("catAx", 3, "Year"), ("valAx", 4, "Deals"), ("valAx", 2, "Return"), ("valAx", 1, "Risk")]
    listed = "".join(f'<{tag}><axId val="{number}"/>{titled(text)}</{tag}>' for tag, number, text in axes)
    chart = plotted(scatter + columns + listed)
    assert (chart["category_title"], chart["value_title"]) == ("Risk", "Return")


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("'Bob''s data'!B1", "='Bob''s data'!$B$1"),
        ("(Data!$B$1,Data!$D$1)", "=(Data!$B$1,Data!$D$1)"),
        ("Data!$B$1,Data!$D$1", "=(Data!$B$1,Data!$D$1)"),
        ("'Other, misc'!$B$1", "='Other, misc'!$B$1"),
        ("#REF!$B$1", "=#REF!$B$1"),
        ("[1]Data!$B$1", "=[1]Data!$B$1"),
        ("[0]!Sales", "=Sales"),
        ("Sales", "=Sales"),
        ("Data!Local", "=Data!Local"),
        ("Data!#REF!", "=Data!#REF!"),
        ("{1,2}", "={1,2}"),
        ("0", None),
        ("label 0", None),
        ('"Up!"', None),
        ("_xlchart.v1.7", None),
    ],
)
def test_a_series_has_a_source_only_where_the_file_names_one(stored, shown):
    name = f"<tx><strRef><f>{stored}</f><strCache><pt><v>Saved</v></pt></strCache></strRef></tx>"
    names = '<definedNames><definedName name="Sales">Data!$A$1:$A$2</definedName></definedNames>'
    chart = plotted(plot("line", series=f"<ser>{name}<val><numRef><f>{stored}</f></numRef></val></ser>"), names)
    assert chart["series"] == [{"name_from": shown, "values": shown} if shown else {"name": "Saved"}]


def newer(data, series, axes=""):
    area = f"<plotArea><plotAreaRegion>{series}</plotAreaRegion>{axes}</plotArea>"
    [chart] = entries(with_drawn(f"<chartData>{data}</chartData><chart>{area}</chart>"), layers.CHARTS)
    return chart


def test_a_pareto_chart_is_no_histogram_and_has_its_axes_but_no_hidden_series():
    data = "".join(f'<data id="{row}"><numDim><f>Data!${row}:${row}</f></numDim></data>' for row in (1, 2))
    series = """<series layoutId="clusteredColumn" hidden="1"><dataId val="1"/></series>
        <series layoutId="clusteredColumn"><dataId val="2"/></series><series layoutId="paretoLine"/>"""
    axes = f"<axis><catScaling/>{titled('Cause')}</axis><axis><valScaling/>{titled('Claims')}</axis>"
    titles = {"category_title": "Cause", "value_title": "Claims"}
    assert newer(data, series, axes) == {
        "name": "Chart",
        "type": "pareto",
        **titles,
        "series": [{"values": "=Data!$2:$2"}],
    }


def test_the_texts_that_colour_a_map_are_its_values():
    data = """<data id="0"><strDim type="colorStr"><f>Data!$B$1:$B$5</f></strDim>
        <strDim type="cat"><f>Data!$A$1:$A$5</f></strDim></data>"""
    chart = newer(data, '<series layoutId="regionMap"><dataId val="0"/></series>')
    assert chart["series"] == [{"values": "=Data!$B$1:$B$5", "categories": "=Data!$A$1:$A$5"}]


def test_shapes_within_a_chart_are_read_and_the_saved_text_of_a_linked_one_is_not():
    linked = '<sp textlink="Data!$A$1"><txBody><p><fld><t>25%</t></fld></p></txBody></sp>'
    source = "<sp><txBody><p><r><t>Source</t></r><br/><r><t>Filings</t></r></p></txBody></sp>"
    parts = {
        "xl/_rels/chart.xml.rels": links(("chartUserShapes", "shapes.xml")),
        "xl/shapes.xml": f"<userShapes><relSizeAnchor>{source}</relSizeAnchor></userShapes>",
    }
    read = with_drawn("", shapes=linked, **parts)
    assert entries(read, layers.OBJECTS) == [{"kind": "shape"}, {"kind": "shape", "text": "Source\nFilings"}]


def test_a_pivot_table_is_read_with_its_source_and_fields():
    pivot = """<pivotTableDefinition name="By region"><location ref="F3:G8"/>
        <pivotFields><pivotField/>
        <pivotField><items><item h="1"/><item/></items></pivotField><pivotField/></pivotFields>
        <rowFields><field x="0"/></rowFields><colFields><field x="-2"/></colFields>
        <pageFields><pageField fld="1"/></pageFields>
        <dataFields><dataField fld="2" subtotal="average"/></dataFields></pivotTableDefinition>"""
    cache = """<pivotCacheDefinition><cacheSource><worksheetSource ref="A1:C90" sheet="Raw data"/></cacheSource>
        <cacheFields><cacheField name="Region"/><cacheField name="Year"/><cacheField name="Sales"/></cacheFields>
        </pivotCacheDefinition>"""
    parts = {
        SHEET_LINKS: links(("pivotTable", "../pivot.xml")),
        "xl/_rels/pivot.xml.rels": links(("pivotCacheDefinition", "cache.xml")),
        "xl/pivot.xml": pivot,
        "xl/cache.xml": cache,
    }
    [found] = entries(Read(from_xml(parts=parts)), layers.PIVOTS)
    assert found.pop("values") == [{"field": "Sales", "summary": "average"}]
    fields = {"rows": ["Region"], "filters": ["Year"], "filtered": ["Year"]}
    assert found == {"name": "By region", "range": "F3:G8", "source": "='Raw data'!$A$1:$C$90", **fields}


def test_what_cannot_be_read_is_known_to_be_there():
    def fill(book, sheet):
        sheet.insert_textbox("B2", "Draft only")
        sheet.add_sparkline("H1", {"range": "A1:G1"})

    parts = parts_of(written(fill))
    macros = b'<Relationship Id="m" Type="x/vbaProject" Target="vbaProject.bin"/></Relationships>'
    listing = "xl/_rels/workbook.xml.rels"
    parts |= {listing: parts[listing].replace(b"</Relationships>", macros), "xl/vbaProject.bin": b"code"}
    objects = Read(zipped(parts)).sheet.items(layers.OBJECTS)
    assert [(each.kind, each.text) for each in objects] == [
        ("text_box", "Draft only"),
        ("sparkline", ""),
        ("macros", ""),
    ]


@pytest.mark.parametrize(
    "damage", [b"<comments><broken", b"<comments><commentList><comment/></commentList></comments>"]
)
def test_a_damaged_layer_is_unread_with_a_warning_and_the_rest_is_read(damage):
    def fill(book, sheet):
        sheet.write("A1", 5, book.add_format({"font_color": "#0000FF"}))
        sheet.write_comment("A1", "Check")

    read = Read(zipped(parts_of(written(fill)) | {"xl/comments1.xml": damage}))
    assert read.warnings == ["The notes of sheet 'Data' were not read: that part of the file is damaged."]
    assert read.sheet.items(layers.NOTES) is None
    assert read.rows == [[5]] and len(read.sheet.items(layers.COLORS)) == 1


def test_too_many_colours_are_unread_with_a_warning(monkeypatch):
    monkeypatch.setattr(xlsx_runs, "MAX_RUNS", 5)

    def fill(book, sheet):
        yellow = book.add_format({"bg_color": "#FFFF00"})
        for row in range(0, 20, 2):
            sheet.write(row, 0, row, yellow)

    read = Read(written(fill))
    assert read.warnings == ["The colours of sheet 'Data' were not read: there are too many."]
    assert read.sheet.items(layers.COLORS) is None and len(read.rows) == 10
