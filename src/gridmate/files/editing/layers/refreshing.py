"""Brings up to date the copies of cells that charts and pivot tables keep."""

from collections.abc import Iterator

from gridmate.files.editing import markup
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.layers.reading_back import plain
from gridmate.files.editing.layers.standard_charts import follow_formats
from gridmate.files.editing.markup import NAMESPACES, Element, local_name, tag
from gridmate.files.stored_formulas import shown_formula
from gridmate.files.xlsx_book import escaped, unescaped
from gridmate.files.xlsx_objects import pivot_source
from gridmate.protocol.changes import CellError
from gridmate.workbook.addresses import Region, list_items
from gridmate.workbook.effects import LinesShifted
from gridmate.workbook.following import Trail
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.references import try_locate
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

# Excel fills the copies anew when it opens a file. They are for other programs, none of which draws more.
_MOST_POINTS = 200_000


def refresh_objects(book: EditedBook, before: Workbook, after: Workbook, trail: Trail) -> list[str]:
    """To be called last. Gives a sentence for each pivot table whose figures are out of date until Excel opens it.

    `before` is the file as it was, moved along the `trail` of inserts, deletes and renames. `after` has the new values.
    """
    for part in _chart_parts(book):
        root = book.parts.tree(part)
        is_edited = book.parts.has_changed(part)
        for reference in list(root.iter(tag("c:numRef"), tag("c:strRef"))):
            regions = _regions(after, shown_formula(reference.findtext(tag("c:f"), ""), book.linked_books))
            if regions and (is_edited or any(_differs(before, after, region) for region in regions)):
                _fill(reference, list(_cells(after, regions)), after.date1904)
        if book.parts.has_changed(part):
            follow_formats(root)

    outdated = set()
    for part in book.parts.targets(book.part, "pivotCacheDefinition"):
        if _is_outdated(book, part, before, after, trail):
            book.parts.tree(part).set("refreshOnLoad", "1")
            outdated.add(part)
    return list(_pivot_notes(book, outdated))


def _chart_parts(book: EditedBook) -> list[str]:
    parts = book.parts
    tabs = (*parts.targets(book.part, "worksheet"), *parts.targets(book.part, "chartsheet"))
    drawings = (drawing for tab in tabs for drawing in parts.targets(tab, "drawing"))
    return [chart for drawing in drawings for chart in parts.targets(drawing, "chart")]


def _regions(workbook: Workbook, formula: str) -> list[Region]:
    """Nothing unless each is a plain range or name of this workbook."""
    # LibreOffice leaves out the brackets around several.
    listed = list_items(formula[2:-1] if formula.startswith("=(") else formula[1:])
    regions = list(filter(None, (try_locate(workbook, each) for each in listed)))
    is_whole = len(regions) == len(listed) and sum(region.area.size for region in regions) <= _MOST_POINTS
    return regions if is_whole else []


def _cells(workbook: Workbook, regions: list[Region]) -> Iterator[Cell]:
    for sheet, area in regions:
        yield from (workbook.sheets_by_id[sheet].cell(*at) for at in area.positions())


def _differs(before: Workbook, after: Workbook, region: Region) -> bool:
    old, new = before.sheets_by_id.get(region.sheet), after.sheets_by_id[region.sheet]
    if old is None or old.pages is new.pages:
        return old is None
    old_cells, new_cells = (
        [(row, column, cell.value, cell.format) for row, column, cell in sheet.cells(region.area)]
        for sheet in (old, new)
    )
    return old_cells != new_cells


def _fill(reference: Element, cells: list[Cell], date1904: bool) -> None:
    """Labels that are all numbers are kept as numbers, so that they show in their format."""
    filled = {place: cell for place, cell in enumerate(cells) if cell.value is not None}
    holder = local_name(next(reference.iterancestors()))
    if holder in ("cat", "xVal") and filled:
        reference.tag = tag("c:numRef" if all(is_number(cell.value) for cell in filled.values()) else "c:strRef")
    kind = local_name(reference).removesuffix("Ref")
    for old in reference.xpath("c:numCache | c:strCache", namespaces=NAMESPACES):
        reference.remove(old)
    cache = markup.insert_in_order(reference, markup.new(f"c:{kind}Cache"), ("f", f"{kind}Cache", "extLst"))
    if kind == "num":
        number_format = next((cell.format for cell in filled.values() if is_number(cell.value)), None)
        markup.append(cache, "c:formatCode").text = number_format or "General"
    markup.append(cache, "c:ptCount", val=str(len(cells)))
    for place, cell in filled.items():
        text = _number(cell) if kind == "num" else escaped(show_value(cell, date1904))
        markup.append(markup.append(cache, "c:pt", idx=str(place)), "c:v").text = text


def _number(cell: Cell) -> str:
    """Excel leaves a gap for #N/A, and draws all else that is no number as 0."""
    if is_number(cell.value):
        return repr(cell.value)
    return "#N/A" if cell.value == CellError("#N/A") else "0"


def _is_outdated(book: EditedBook, part: str, before: Workbook, after: Workbook, trail: Trail) -> bool:
    cache = book.parts.tree(part)
    source = cache.find("m:cacheSource/m:worksheetSource", NAMESPACES)
    if source is None or source.get(tag("r:id")):
        return False
    formula = pivot_source(plain(source)) or ""
    region = try_locate(after, formula)
    if region is None:
        return False
    is_shifted = any(isinstance(move, LinesShifted) and move.sheet == region.sheet for move in trail.moves)
    if is_shifted and cache.get("recordCount") != str(region.area.height - 1):
        return True
    return try_locate(before, formula) != region or _differs(before, after, region)


def _pivot_notes(book: EditedBook, outdated: set[str]) -> Iterator[str]:
    for sheet in book.sheets():
        for part in sheet.linked("pivotTable"):
            if outdated.intersection(book.parts.targets(part, "pivotCacheDefinition")):
                name = unescaped(book.parts.tree(part).get("name", ""))
                yield f"The data of the pivot table “{name}” on {sheet.name} changed. Excel refreshes it on opening."
