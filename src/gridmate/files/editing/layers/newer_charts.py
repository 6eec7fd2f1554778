"""Makes and changes the part of a waterfall, or of another type that came with Excel 2016 (MS-ODRAWXML 2.24).

Such a chart names its cells through hidden names of the workbook, and holds no copy of them.
"""

from copy import deepcopy
from itertools import count

from gridmate.errors import Code, Refusal
from gridmate.files.editing import markup
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.layers.hidden_names import set_hidden_name
from gridmate.files.editing.layers.templates import checked, new_id, rendered
from gridmate.files.editing.markup import NAMESPACES, Element, local_name, tag
from gridmate.files.package import is_on
from gridmate.protocol.changes import ChartEntry, SeriesEntry
from gridmate.protocol.objects import ChartWrite
from gridmate.workbook.references import plain_range
from gridmate.workbook.values import running_totals

_STYLE_LINK = "http://schemas.microsoft.com/office/2011/relationships/{}"
_NAME_PREFIX = "_xlchart."
_SERIES = "cx:chart/cx:plotArea/cx:plotAreaRegion/cx:series"


def new_chart(book: EditedBook, chart: ChartEntry, native: Element | None) -> Element:
    root = rendered("waterfall.xml", id=new_id()) if native is None else native
    # The names of a deleted chart are gone, and others may have taken their place. So the cells of a hidden series,
    # which only those gave, are lost.
    for element in root.findall(_SERIES, NAMESPACES):
        if _is_hidden(element):
            markup.remove(element)
    for formula in root.iter(tag("cx:f")):
        formula.text = ""
    _set_title(book, root, chart)
    _set_series(book, root, chart)
    if native is None:
        _mark_totals(book, root, chart)
    return root


def add_style(book: EditedBook, part: str) -> None:
    """Excel takes such a chart's look from these parts, and never saves one without them."""
    for kind, name, template in (("chartStyle", "style", "chart_style"), ("chartColorStyle", "colors", "chart_colors")):
        content_type = f"application/vnd.ms-office.{kind.lower()}+xml"
        root = rendered(f"{template}.xml")
        book.parts.add_linked(part, _STYLE_LINK.format(kind), f"xl/charts/{name}{{}}.xml", root, content_type)


def change(book: EditedBook, root: Element, old: ChartEntry, write: ChartWrite) -> None:
    if write.aspect == "title":
        _set_title(book, root, write.chart)
    elif write.aspect in ("series", "ranges"):
        _set_series(book, root, write.chart)
        if write.chart.native:
            _restore_totals(root, markup.parse(write.chart.native.encode()))
        elif write.aspect == "series":
            _mark_totals(book, root, write.chart)
    elif write.chart.type != old.type:
        raise Refusal(Code.INVALID, f"To change the type of a {old.type} chart, delete it and add another.")


def forget_names(book: EditedBook, element: Element) -> None:
    """Takes its formulas out, and the hidden names that nothing else uses. Excel lets charts share them."""
    names = []
    for formula in element.iter(tag("cx:f")):
        names.append(formula.text or "")
        formula.text = ""
    others = [book.parts.content(part) for part in book.parts if book.parts.content_type(part).endswith("chartex+xml")]
    for name in names:
        if name.startswith(_NAME_PREFIX) and not any(f">{name}<".encode() in other for other in others):
            set_hidden_name(book, name, None)


def _set_title(book: EditedBook, root: Element, chart: ChartEntry) -> None:
    holder = root.findall(tag("cx:chart"))[0]
    title = holder.find(tag("cx:title"))
    if title is None:
        title = markup.new("cx:title", pos="t", align="ctr", overlay="0")
        holder.insert(0, title)
    _set_text(book, title, chart.title, chart.title_from)
    # Excel has the text again here, with its font.
    for place, run in enumerate(title.findall("cx:txPr//a:r", NAMESPACES)):
        if place or not chart.title:
            markup.remove(run)
        else:
            markup.child(run, "a:t", ("rPr", "t")).text = chart.title
    if not (chart.title or chart.title_from):
        holder.remove(title)


def _set_series(book: EditedBook, root: Element, chart: ChartEntry) -> None:
    """Each gets data of its own, since several may have shared theirs. A hidden one stays as it is."""
    listing = root.findall(tag("cx:chartData"))[0]
    old_data = {data.get("id"): data for data in listing.findall(tag("cx:data"))}
    held = [each for each in _drawn_series(root) if _data_id(each).get("val") in old_data]
    kept = {_data_id(each).get("val") for each in root.findall(_SERIES, NAMESPACES) if _is_hidden(each)}
    replaced = [data for number, data in old_data.items() if number not in kept]
    if not held:
        raise Refusal(Code.INVALID, "The chart has no series to take after. Delete it, and add another.")
    while len(held) < len(chart.series):
        held[-1].addnext(copy := deepcopy(held[-1]))
        copy.set("uniqueId", new_id())
        copy.attrib.pop("formatIdx", "")
        held.append(copy)
    for element in held[len(chart.series) :]:
        forget_names(book, element)
        markup.remove(element)
    for data in replaced:
        forget_names(book, data)
    numbers = (number for number in count() if str(number) not in kept)
    for number, element, series in zip(numbers, held, chart.series, strict=False):
        former = old_data[_data_id(element).get("val")]
        markup.insert_in_order(listing, _data(book, number, series, former), ("externalData", "data", "extLst"))
        _data_id(element).set("val", str(number))
        _set_text(book, element, series.name, series.name_from)
    for data in replaced:
        listing.remove(data)


def _data(book: EditedBook, number: int, series: SeriesEntry, former: Element) -> Element:
    """A treemap has sizes and a map colours where others have values, so that word is kept."""
    data = markup.new("cx:data", id=str(number))
    cells = plain_range(series.values)
    dimensions = [("cx:strDim", "cat", series.categories), ("cx:numDim", "val", series.values)]
    for old in former.xpath("cx:numDim | cx:strDim[@type='colorStr']", namespaces=NAMESPACES)[:1]:
        dimensions[1] = (f"cx:{local_name(old)}", old.attrib["type"], series.values)
    for name, kind, formula in dimensions:
        if formula:
            dimension = markup.append(data, name, type=kind)
            element = _append_formula(book, dimension, formula)
            if cells and cells.area.width > cells.area.height:
                element.set("dir", "row")
    return data


def _set_text(book: EditedBook, holder: Element, text: str, formula: str | None) -> None:
    for old in holder.findall(tag("cx:tx")):
        forget_names(book, old)
        holder.remove(old)
    if text or formula:
        holder.insert(0, element := markup.new("cx:tx"))
        data = markup.append(element, "cx:txData")
        if formula:
            _append_formula(book, data, formula)
        if text:
            markup.append(data, "cx:v").text = checked(text)


def _append_formula(book: EditedBook, parent: Element, formula: str) -> Element:
    taken = {each.get("name") for each in book.root.iter(tag("definedName"))}
    names = (f"{_NAME_PREFIX}v1.{number}" for number in count())
    # Under a name that it had before, the chart's part would be the same, and its sheet would not be read again.
    name = next(name for name in names if name not in taken and not book.original.chart_name(name))
    set_hidden_name(book, name, formula)
    element = markup.append(parent, "cx:f")
    element.text = name
    return element


def _mark_totals(book: EditedBook, root: Element, chart: ChartEntry) -> None:
    for element, series in zip(_drawn_series(root), chart.series, strict=False):
        cells = plain_range(series.values)
        for totals in element.iterfind("cx:layoutPr/cx:subtotals", NAMESPACES):
            totals.clear()
            values = [book.sheet(cells.sheet).contents.value(*at) for at in cells.area.positions()] if cells else []
            for place in running_totals(values):
                markup.append(totals, "cx:idx", val=str(place))


def _restore_totals(root: Element, native: Element) -> None:
    for totals, former in zip(root.iter(tag("cx:subtotals")), native.iter(tag("cx:subtotals")), strict=False):
        totals[:] = deepcopy(former)[:]


def _drawn_series(root: Element) -> list[Element]:
    return [element for element in root.findall(_SERIES, NAMESPACES) if not _is_hidden(element)]


def _is_hidden(series: Element) -> bool:
    return is_on(series.get("hidden"))


def _data_id(series: Element) -> Element:
    """A Pareto chart's line has none."""
    element = series.find(tag("cx:dataId"))
    return markup.new("cx:dataId", val="") if element is None else element
