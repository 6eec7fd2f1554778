"""The writes that add, change or delete a chart: finding it in its sheet's drawing, and reading it back."""

from typing import NamedTuple

from gridmate.errors import Code, Refusal
from gridmate.files.editing import markup
from gridmate.files.editing.layers import newer_charts, standard_charts
from gridmate.files.editing.layers.reading_back import as_read
from gridmate.files.editing.layers.templates import rendered
from gridmate.files.editing.markup import NAMESPACES, Element, local_name, tag
from gridmate.files.editing.sheet import EditedSheet
from gridmate.files.editing.step import Reading, Step
from gridmate.files.xlsx_objects import charts_of
from gridmate.protocol.changes import ChartEntry
from gridmate.protocol.objects import ChartWrite, HeldChart, ObjectReading
from gridmate.workbook.addresses import Area
from gridmate.workbook.references import plain_range

_DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
_CHART_TYPE = "application/vnd.openxmlformats-officedocument.drawingml.chart+xml"
_NEWER_CHART_TYPE = "application/vnd.ms-office.chartex+xml"
_NEWER_CHART_LINK = "http://schemas.microsoft.com/office/2014/relationships/chartEx"
# About the size that Excel gives a new chart.
_USUAL_PLACE = "A1:H15"


class _Drawn(NamedTuple):
    drawing: str
    frame: Element
    link: str
    root: Element
    """Of the chart's own part."""


def write_chart(step: Step, write: ChartWrite) -> Reading:
    sheet = step.book.sheet(write.sheet)
    sheet.refuse_if_protected("objects")
    before = read_chart(sheet, write.chart.name)
    if obstacle := _obstacle(write, before):
        if not step.is_undo:
            raise Refusal(Code.INVALID, obstacle)
        return Reading(object=ObjectReading(write=step.place, spared=True))
    if write.chart.type == "waterfall" and write.op != "delete_chart":
        # Its totals are found by their values.
        step.recalculate()
    drawn = _find(sheet, write.chart.name)
    if drawn is None or before is None:
        _add(sheet, write.chart)
    elif write.op == "delete_chart":
        _delete(sheet, drawn)
    else:
        changes = newer_charts if _is_newer(drawn.root) else standard_charts
        changes.change(step.book, drawn.root, before, write)
    after = read_chart(sheet, write.chart.name)
    return Reading(object=ObjectReading(write=step.place, before=before, after=after, missed=_missed(write, after)))


def read_chart(sheet: EditedSheet, name: str) -> HeldChart | None:
    entry = next((chart for chart in charts_of(as_read(sheet.book), sheet.part) if chart.name == name), None)
    drawn = _find(sheet, name)
    if entry is None or drawn is None:
        return None
    return HeldChart(**dict(entry), native=standard_charts.without_figures(drawn.root))


def _obstacle(write: ChartWrite, before: HeldChart | None) -> str | None:
    name = write.chart.name
    if write.op == "add_chart":
        return f"{write.sheet} already has a chart named “{name}”." if before else None
    if before is None:
        return f"{write.sheet} no longer has a chart named “{name}”."
    if write.through and not any(series.values for series in before.series):
        return f"The chart “{name}” draws no cells, so it cannot be extended. Give it `data`."
    if write.only_if and _difference(write.only_if, before, write.aspect):
        return f"The chart “{name}” has been changed."
    return None


def _missed(write: ChartWrite, after: HeldChart | None) -> str | None:
    if write.op == "delete_chart":
        return "is still there" if after else None
    if after is None:
        return "is not there"
    differs = _difference(write.chart, after, write.aspect)
    return differs and f"did not take its {differs}"


def _difference(one: ChartEntry, other: ChartEntry, aspect: str | None) -> str | None:
    """The first aspect in which they differ. The names of series do not count, since they may follow cells."""
    ours, theirs = _aspects(one), _aspects(other)
    compared = ["ranges" if aspect == "series" else aspect] if aspect else list(ours)
    return next((each for each in compared if ours[each] != theirs[each]), None)


def _aspects(chart: ChartEntry) -> dict[str, object]:
    formulas = [formula for series in chart.series for formula in (series.values, series.categories)]
    ranges = [str(plain_range(formula) or formula).casefold() for formula in formulas]
    return {"type": (chart.type, chart.stacking), "title": chart.title, "ranges": ranges}


def _find(sheet: EditedSheet, name: str) -> _Drawn | None:
    parts = sheet.book.parts
    for drawing in sheet.linked("drawing"):
        for frame in parts.tree(drawing).iter(tag("xdr:graphicFrame")):
            chart = frame.find("a:graphic/a:graphicData/{*}chart", NAMESPACES)
            if chart is not None and frame.xpath("string(*/xdr:cNvPr/@name)", namespaces=NAMESPACES) == name:
                link = chart.attrib[tag("r:id")]
                return _Drawn(drawing, frame, link, parts.tree(parts.links(drawing)[link].target))
    return None


def _add(sheet: EditedSheet, chart: HeldChart) -> None:
    """An undo brings back a deleted chart with its formatting, which is in `native`."""
    book, drawing = sheet.book, _drawing(sheet)
    native = markup.parse(chart.native.encode()) if chart.native else None
    is_newer = chart.type == "waterfall" if native is None else _is_newer(native)
    if is_newer:
        root = newer_charts.new_chart(book, chart, native)
        link, part = book.parts.add_linked(
            drawing, _NEWER_CHART_LINK, "xl/charts/chartEx{}.xml", root, _NEWER_CHART_TYPE
        )
        newer_charts.add_style(book, part)
    else:
        root = standard_charts.new_chart(book, chart, native)
        link, _ = book.parts.add_linked(drawing, "chart", "xl/charts/chart{}.xml", root, _CHART_TYPE)
    anchors = book.parts.tree(drawing)
    number = max((int(each.get("id", 0)) for each in anchors.iter(tag("xdr:cNvPr"))), default=1) + 1
    area = Area.parse(chart.range or _USUAL_PLACE)
    anchors.append(rendered("anchor.xml", id=number, name=chart.name, link=link, area=area, is_newer=is_newer))


def _drawing(sheet: EditedSheet) -> str:
    """Its part, which is added if need be."""
    if not sheet.linked("drawing"):
        root = markup.new("xdr:wsDr")
        link, _ = sheet.book.parts.add_linked(sheet.part, "drawing", "xl/drawings/drawing{}.xml", root, _DRAWING_TYPE)
        sheet.child("drawing").set(tag("r:id"), link)
    return sheet.linked("drawing")[0]


def _delete(sheet: EditedSheet, drawn: _Drawn) -> None:
    """Its anchor goes too, unless the chart is one of a group."""
    parts = sheet.book.parts
    if _is_newer(drawn.root):
        newer_charts.forget_names(sheet.book, drawn.root)
    element = drawn.frame
    for parent in drawn.frame.iterancestors():
        if local_name(parent) in ("wsDr", "grpSp"):
            break
        element = parent
    markup.remove(element)
    parts.unlink(drawn.drawing, drawn.link)
    if not len(parts.tree(drawn.drawing)):
        markup.remove(sheet.child("drawing"))
        parts.unlink_part(sheet.part, drawn.drawing)


def _is_newer(root: Element) -> bool:
    return root.tag == tag("cx:chartSpace")
