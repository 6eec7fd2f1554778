"""The writes that add or delete a pivot table. The hub has worked out its figures; the cache is made from the cells."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from gridmate.errors import Code, Refusal
from gridmate.files.editing import markup
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.cells import write_cells
from gridmate.files.editing.layers.pivot_cache import CacheField, records_of
from gridmate.files.editing.layers.reading_back import as_read, calculated_cell
from gridmate.files.editing.layers.templates import attribute, rendered
from gridmate.files.editing.markup import Element, tag
from gridmate.files.editing.parts import SPREADSHEET_TYPE
from gridmate.files.editing.sheet import EditedSheet
from gridmate.files.editing.step import Reading, Step
from gridmate.files.number_formats import serial_date
from gridmate.files.xlsx_objects import pivots_of
from gridmate.protocol.changes import PivotEntry
from gridmate.protocol.objects import ObjectReading
from gridmate.protocol.proposals import AddPivot, DeletePivot, Held
from gridmate.workbook.addresses import MAX_ROWS, Area, Range
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.references import plain_range
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import is_number


class _Value(NamedTuple):
    name: str
    field: int
    summary: str
    format_id: int


def add_pivot(step: Step, write: AddPivot) -> Reading:
    sheet, pivot = step.book.sheet(write.sheet), write.pivot
    sheet.refuse_if_protected()
    area = Area.parse(pivot.range)
    if _find(sheet, pivot.name):
        raise Refusal(Code.INVALID, f"{sheet.name} already has a pivot table named “{pivot.name}”.")
    step.recalculate()
    for row, column, _ in sheet.cells(area._replace(bottom=MAX_ROWS)):
        if sheet.contents.held(row, column) is not None:
            raise Refusal(Code.INVALID, f"{Range.of_cell(sheet.name, row, column)} is in the way of the pivot table.")
    # Its style makes the headings bold, and would be hidden by the cells' own.
    for figures in (each for each in write.figures if each.aspect != "bold"):
        write_cells(sheet, figures.aspect, {(cell.row, cell.column): cell.value for cell in figures.cells})
    _add_parts(sheet, write)
    found = _find(sheet, pivot.name)
    if found is None:
        return Reading(object=ObjectReading(write=step.place, missed="is not there"))
    return Reading(object=ObjectReading(write=step.place, figures=_digest(sheet, found[1])))


def delete_pivot(step: Step, write: DeletePivot) -> Reading:
    sheet = step.book.sheet(write.sheet)
    sheet.refuse_if_protected()
    found = _find(sheet, write.pivot.name)
    if found is None or _digest(sheet, found[1]) != write.only_if:
        return Reading(object=ObjectReading(write=step.place, spared=True))
    part, area = found
    sheet.remove_pivot(part)
    filled: dict[tuple[int, int], Held] = {(row, column): None for row, column, cell in sheet.cells(area) if len(cell)}
    write_cells(sheet, "content", filled)
    write_cells(sheet, "number_format", filled)
    missed = "is still there" if _find(sheet, write.pivot.name) else None
    return Reading(object=ObjectReading(write=step.place, missed=missed))


def _find(sheet: EditedSheet, name: str) -> tuple[str, Area] | None:
    """Its part and its cells."""
    for part, pivot in zip(sheet.linked("pivotTable"), pivots_of(as_read(sheet.book), sheet.part), strict=True):
        if pivot.name == name:
            return part, Area.parse(pivot.range)
    return None


def _digest(sheet: EditedSheet, area: Area) -> str:
    return sha256(ascii([sheet.contents.value(*at) for at in area.positions()]).encode()).hexdigest()


def _add_parts(sheet: EditedSheet, write: AddPivot) -> None:
    book, pivot = sheet.book, write.pivot
    source, data = _source(book, pivot)
    fields = list(_fields(book, data, grouped=[*pivot.rows, *pivot.columns]))
    names = [field.name for field in fields]
    if not {*pivot.rows, *pivot.columns, *(value.field for value in pivot.values)} <= set(names):
        raise Refusal(Code.INVALID, f"The headers of {data} are not those that the pivot table was planned for.")
    rows, columns = ([names.index(name) for name in along] for along in (pivot.rows, pivot.columns))
    row_lines, column_lines = (_lines([fields[place] for place in along]) for along in (rows, columns))
    area = Area.parse(pivot.range)
    size = len(row_lines) + len(columns) + 2, len(rows) + (len(column_lines) + 1 if columns else len(pivot.values))
    if size != (area.height, area.width):
        raise Refusal(Code.INVALID, f"The data in {data} has changed since the pivot table was planned.")

    cache_id, cache = _add_cache(book, source, fields)
    table = rendered(
        "pivot_table.xml",
        name=pivot.name,
        range=markup.reference(area),
        cache_id=cache_id,
        fields=fields,
        rows=rows,
        columns=columns,
        row_lines=row_lines,
        column_lines=column_lines,
        values=list(_values(book, write, names)),
    )
    pattern = "xl/pivotTables/pivotTable{}.xml"
    _, part = book.parts.add_linked(sheet.part, "pivotTable", pattern, table, SPREADSHEET_TYPE.format("pivotTable"))
    book.parts.link(part, "pivotCacheDefinition", cache)


def _source(book: EditedBook, pivot: PivotEntry) -> tuple[dict[str, str], Range]:
    """How the cache names its data, and where that is."""
    for table in as_read(book).tables():
        if f"={table.name}" == pivot.source:
            area = Area.parse(table.range)
            return {"name": attribute(table.name)}, Range(table.sheet, area._replace(bottom=area.bottom - table.totals))
    data = plain_range(pivot.source)
    if data is None:
        raise Refusal(Code.INVALID, "A pivot table's data must be a range or a table of this workbook.")
    return {"ref": markup.reference(data.area), "sheet": attribute(data.sheet)}, data


def _fields(book: EditedBook, data: Range, grouped: list[str]) -> Iterator[CacheField]:
    sheet, (top, left, bottom, right) = book.sheet(data.sheet), data.area
    columns: list[list[Cell]] = [[] for _ in range(left, right + 1)]
    for row in range(top + 1, bottom + 1):
        for column, cells in enumerate(columns, left):
            cells.append(calculated_cell(sheet, row, column))
    for column, cells in enumerate(columns, left):
        name = show_value(calculated_cell(sheet, top, column), book.original.date1904)
        number_format = next((cell.format for cell in cells if is_number(cell.value)), None)
        values = [cell.value for cell in cells]
        yield CacheField(name, book.styles.format_id(number_format), values, is_grouped=name in grouped)


def _lines(fields: Sequence[CacheField]) -> list[tuple[int, tuple[int, ...]]]:
    """For each row or column of figures, how many of its labels are those of the one before, and its other items."""
    lines = []
    above: tuple[int, ...] = ()
    for items in sorted(set(zip(*(field.places for field in fields), strict=True))):
        repeated = sum(items[:depth] == above[:depth] for depth in range(1, len(items)))
        lines.append((repeated, items[repeated:]))
        above = items
    return lines


def _values(book: EditedBook, write: AddPivot, names: list[str]) -> Iterator[_Value]:
    for value, number_format in zip(write.pivot.values, write.formats, strict=True):
        name = f"{value.summary.capitalize()} of {value.field}"
        # Excel lets no value have the name of a field.
        if name.casefold() in map(str.casefold, names):
            name += " "
        yield _Value(name, names.index(value.field), value.summary, book.styles.format_id(number_format))


def _add_cache(book: EditedBook, source: dict[str, str], fields: list[CacheField]) -> tuple[int, str]:
    """Gives its id and its part."""
    today = serial_date(datetime.now())
    root = rendered("pivot_cache.xml", source=source, fields=fields, count=len(fields[0].values), today=today)
    link, part = _add_cache_part(book, book.part, "pivotCacheDefinition", root)
    root.set(tag("r:id"), _add_cache_part(book, part, "pivotCacheRecords", records_of(fields))[0])
    listing = book.child("pivotCaches")
    taken = (int(each.attrib["cacheId"]) for each in book.root.iter("{*}pivotCache"))
    cache_id = max(taken, default=0) + 1
    markup.append(listing, "pivotCache", cacheId=str(cache_id)).set(tag("r:id"), link)
    return cache_id, part


def _add_cache_part(book: EditedBook, owner: str, kind: str, root: Element) -> tuple[str, str]:
    return book.parts.add_linked(owner, kind, f"xl/pivotCache/{kind}{{}}.xml", root, SPREADSHEET_TYPE.format(kind))
