"""Reads what stands on a worksheet besides its cells: charts, pivot tables, pictures, shapes and the like."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from gridmate.files.package import is_on
from gridmate.files.xlsx_book import Book, link_id, unescaped
from gridmate.files.xlsx_rules import as_word
from gridmate.protocol.changes import MAX_TEXT_CHARS, ChartEntry, ObjectEntry, PivotEntry, PivotValueEntry, SeriesEntry
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, Range, list_items
from gridmate.workbook.formulas import Formula
from gridmate.workbook.references import plain_range

_STACKING = {"stacked": "stacked", "percentStacked": "percent"}
_NEWER_TYPES = {"clusteredColumn": "histogram", "paretoLine": "pareto"}
_DRAWN = {"pic": "picture", "sp": "shape", "cxnSp": "shape", "contentPart": "ink"}
# By the kind of the link to their part.
_LINKED = {
    "ctrlProp": "control",
    "control": "control",
    "oleObject": "embedded_file",
    "package": "embedded_file",
    "slicer": "slicer",
    "timeline": "slicer",
}
_OF_WORKBOOK = {
    "vbaProject": "macros",
    "xlMacrosheet": "macros",
    "connections": "data_connection",
    "powerPivotData": "data_model",
}


def charts_of(book: Book, sheet_part: str, tab: str | None = None) -> Iterator[ChartEntry]:
    for drawing, anchor in _anchors(book, sheet_part):
        for frame, part in _chart_frames(book, drawing, anchor):
            fields = chart_fields(book.package.tree(part), book)
            yield ChartEntry(name=_name(frame), range=None if tab else _covered(anchor), tab=tab, **fields)


def _chart_frames(book: Book, drawing: str, anchor: Element) -> Iterator[tuple[Element, str]]:
    """Each with its chart's part. A group may have several."""
    for frame in anchor.iter("graphicFrame"):
        if (chart := frame.find("graphic/graphicData/chart")) is not None:
            yield frame, book.package.links(drawing)[link_id(chart)].target


def charts_on_own_tabs(book: Book) -> dict[str, list[ChartEntry]]:
    """By the folded name of the worksheet that each reads first, or else of the first worksheet."""
    sheets = [sheet.name.casefold() for sheet in book.sheets]
    found = defaultdict(list)
    for tab, part in book.chart_sheets():
        for chart in charts_of(book, part, tab):
            sources = (Formula.parse(series.values, 1, 1) for series in chart.series if series.values)
            read = (name.casefold() for source in sources for each in source.references for name in each.sheets)
            found[next((name for name in read if name in sheets), sheets[0])].append(chart)
    return found


def chart_fields(root: Element, book: Book) -> dict[str, Any]:
    """Those of a `ChartEntry` that the chart's own part gives."""
    return _older_chart(root, book) if root.find("chartData") is None else _newer_chart(root, book)


def _older_chart(root: Element, book: Book) -> dict[str, Any]:
    plots = [plot for plot in root.findall("chart/plotArea/*") if plot.tag.endswith("Chart")]
    # A plot has no series once they are all filtered out.
    plots = [plot for plot in plots if plot.find("ser") is not None] or plots
    # Only the chart can be said to be stacked, and not a series, so a stacked plot gives it its type.
    forms = [(_plot_type(plot), _STACKING.get(_value(plot, "grouping"), "none")) for plot in plots]
    kind, stacking = min(forms, key=lambda form: form[1] == "none", default=("empty", "none"))
    series = []
    for plot, form in zip(plots, forms, strict=True):
        for element in plot.findall("ser"):
            name, name_from = _caption(element.find("tx"), book)
            series.append(
                SeriesEntry(
                    name=name,
                    name_from=name_from,
                    values=_source(element.findtext("val//f") or element.findtext("yVal//f"), book),
                    categories=_source(element.findtext("cat//f") or element.findtext("xVal//f"), book),
                    type=None if form == (kind, stacking) else form[0],
                )
            )
    title, title_from = _caption(root.find("chart/title/tx"), book)
    category_axis, value_axis = _primary_axes(root, plots)
    return {
        "type": kind,
        "stacking": stacking,
        "title": title,
        "title_from": title_from,
        "category_title": _axis_title(category_axis, book),
        "value_title": _axis_title(value_axis, book),
        "series": series,
    }


def _primary_axes(root: Element, plots: list[Element]) -> tuple[Element | None, Element | None]:
    """A plot names its axis of categories or x values first. The axes themselves may stand in any order."""
    axes = {_value(axis, "axId"): axis for axis in root.findall("chart/plotArea/*") if axis.tag.endswith("Ax")}
    for plot in plots:
        numbers = [each.get("val", "") for each in plot.findall("axId")]
        if len(numbers) > 1:
            return axes.get(numbers[0]), axes.get(numbers[1])
    return None, None


def _newer_chart(root: Element, book: Book) -> dict[str, Any]:
    """A waterfall, a histogram or another of the types that came with Excel 2016."""
    data = {each.get("id"): each for each in root.findall("chartData/data")}
    elements = root.findall("chart/plotArea/plotAreaRegion/series")
    drawn = [element for element in elements if not is_on(element.get("hidden"))]
    series = []
    for element in drawn:
        if (own := data.get(_value(element, "dataId"))) is not None:
            name, name_from = _caption(element.find("tx"), book)
            # A map may be coloured by texts.
            values = _source(own.findtext("numDim/f") or own.findtext("strDim[@type='colorStr']/f"), book)
            categories = _source(own.findtext("strDim[@type='cat']/f"), book)
            series.append(SeriesEntry(name=name, name_from=name_from, values=values, categories=categories))
    layouts = [element.attrib["layoutId"] for element in drawn or elements] or ["empty"]
    # A Pareto chart is a histogram with a line.
    layout = "paretoLine" if "paretoLine" in layouts else layouts[0]
    title, title_from = _caption(root.find("chart/title/tx"), book)
    return {
        "type": _NEWER_TYPES.get(layout) or as_word(layout),
        "title": title,
        "title_from": title_from,
        "category_title": _axis_title(root.find("chart/plotArea/axis[catScaling]"), book),
        "value_title": _axis_title(root.find("chart/plotArea/axis[valScaling]"), book),
        "series": series,
    }


def _plot_type(plot: Element) -> str:
    kind = plot.tag.removesuffix("Chart").removesuffix("3D").replace("ofPie", "pie")
    return "column" if kind == "bar" and _value(plot, "barDir") != "bar" else as_word(kind)


def _axis_title(axis: Element | None, book: Book) -> str:
    return "" if axis is None else _caption(axis.find("title/tx"), book)[0]


def _caption(element: Element | None, book: Book) -> tuple[str, str | None]:
    """Its text, or the cell that gives it. The saved copy of that cell is left, since its sheet may be excluded."""
    if element is None:
        return "", None
    if source := _source(element.findtext(".//f"), book):
        return "", source
    return _paragraphs(element) or unescaped(element.findtext(".//v", "")), None


def _source(stored: str | None, book: Book) -> str | None:
    """None unless it gives cells or a list in braces.

    For data that the chart itself holds, LibreOffice writes a text in quotes, or a key such as `label 0` or `0`.
    """
    stored = book.chart_name(stored or "") or stored
    if not stored or stored.startswith('"'):
        return None
    shown = book.shown(stored)
    if stored.startswith(("{", "(")) or "#REF!" in stored:
        return shown
    if "!" not in stored and not book.has_name(stored):
        return None
    # LibreOffice leaves out the brackets around several ranges.
    if len(list_items(stored)) > 1:
        return book.shown(f"({stored})")
    # openpyxl leaves out the dollar signs of a series' name.
    cells = plain_range(shown)
    return cells.absolute() if cells else shown


def _value(parent: Element, tag: str) -> str:
    element = parent.find(tag)
    return "" if element is None else element.get("val", "")


def _paragraphs(element: Element) -> str:
    lines = ("".join(map(_run_text, paragraph.iter())) for paragraph in element.iter("p"))
    return "\n".join(lines).strip()[:MAX_TEXT_CHARS]


def _run_text(element: Element) -> str:
    if element.tag == "t":
        return element.text or ""
    return "\n" if element.tag == "br" else ""


def pivots_of(book: Book, sheet_part: str) -> Iterator[PivotEntry]:
    for part in book.package.targets(sheet_part, "pivotTable"):
        yield _pivot(book, part)


def _pivot(book: Book, part: str) -> PivotEntry:
    root = book.package.tree(part)
    cache = book.package.tree(book.package.targets(part, "pivotCacheDefinition")[0])
    names = [unescaped(field.attrib["name"]) for field in cache.findall("cacheFields/cacheField")]

    def named(path: str, attribute: str) -> list[str]:
        # A negative number stands for the pivot's own list of values.
        places = (int(field.attrib[attribute]) for field in root.findall(path))
        return [names[place] for place in places if place >= 0]

    filtered = [*named("pageFields/pageField[@item]", "fld"), *named("filters/filter", "fld")]
    for name, field in zip(names, root.findall("pivotFields/pivotField"), strict=False):
        if any(is_on(item.get("h")) and not is_on(item.get("m")) for item in field.findall("items/item")):
            filtered.append(name)
    values = [
        PivotValueEntry(field=names[int(field.attrib["fld"])], summary=as_word(field.get("subtotal", "sum")))
        for field in root.findall("dataFields/dataField")
    ]
    return PivotEntry(
        name=unescaped(root.get("name", "")),
        range=root.findall("location")[0].attrib["ref"],
        source=pivot_source(cache.find("cacheSource/worksheetSource")),
        rows=named("rowFields/field", "x"),
        columns=named("colFields/field", "x"),
        filters=named("pageFields/pageField", "fld"),
        values=values,
        filtered=list(dict.fromkeys(filtered)),
    )


def pivot_source(source: Element | None) -> str | None:
    if source is None or link_id(source):
        return None
    if name := source.get("name"):
        return f"={name}"
    return Range(unescaped(source.attrib["sheet"]), Area.parse(source.attrib["ref"])).absolute()


def objects_of(book: Book, sheet_part: str, sparklines: list[Element]) -> Iterator[ObjectEntry]:
    for drawing, anchor in _anchors(book, sheet_part):
        for element in _with_shapes_in_charts(book, drawing, anchor):
            if kind := _drawn_kind(element):
                # The saved copy of a linked cell's text may be out of date, or from an excluded sheet.
                text = "" if element.get("textlink") else _paragraphs(element)
                yield ObjectEntry(kind=kind, name=_name(element), range=_covered(anchor), text=text)
    for link in book.package.links(sheet_part).values():
        if link.kind in _LINKED:
            yield ObjectEntry(kind=_LINKED[link.kind])
    for sparkline in sparklines:
        yield ObjectEntry(kind="sparkline", range=sparkline.findtext("sqref"))
    for kind in dict.fromkeys(kind for link, kind in _OF_WORKBOOK.items() if book.part_of_kind(link)):
        yield ObjectEntry(kind=kind)


def _with_shapes_in_charts(book: Book, drawing: str, anchor: Element) -> Iterator[Element]:
    """All of its elements. What is drawn within a chart has a part of its own."""
    yield from anchor.iter()
    for _, chart in _chart_frames(book, drawing, anchor):
        for part in book.package.targets(chart, "chartUserShapes"):
            yield from _drawing(book, part).iter()


def _drawn_kind(element: Element) -> str | None:
    if element.find("graphic/graphicData/relIds") is not None:
        return "diagram"
    # This is how a control is drawn, and that is counted by its own part.
    if element.tag not in _DRAWN or element.find(".//compatExt") is not None:
        return None
    shape = element.find("nvSpPr/cNvSpPr")
    return "text_box" if shape is not None and is_on(shape.get("txBox")) else _DRAWN[element.tag]


def _anchors(book: Book, sheet_part: str) -> Iterator[tuple[str, Element]]:
    """Each thing that is drawn on the sheet, with its part."""
    for part in book.package.targets(sheet_part, "drawing"):
        yield from ((part, element) for element in _drawing(book, part).iter() if element.tag.endswith("Anchor"))


def _drawing(book: Book, part: str) -> Element:
    """Less the stand-ins that are for older versions of Excel."""
    root = book.package.tree(part)
    for choice in root.findall(".//AlternateContent"):
        del choice[1:]
    return root


def _name(drawn: Element) -> str:
    properties = drawn.find("*/cNvPr")
    return "" if properties is None else properties.get("name", "")


def _covered(anchor: Element) -> str | None:
    corners = [corner for corner in anchor if corner.tag in ("from", "to")]
    rows = [min(abs(int(corner.findtext("row", "0"))) + 1, MAX_ROWS) for corner in corners]
    columns = [min(abs(int(corner.findtext("col", "0"))) + 1, MAX_COLUMNS) for corner in corners]
    return str(Area(min(rows), min(columns), max(rows), max(columns))) if corners else None
