"""Reads an .xlsx or .xlsm in one pass, with the values that Excel saved."""

from collections.abc import Callable, Container, Iterator
from typing import BinaryIO, TypeVar

from pydantic_core import to_json

from gridmate.files.package import Package, reading
from gridmate.files.tiles import Tiler
from gridmate.files.xlsx_book import Book
from gridmate.files.xlsx_cells import SHEET_LISTS, SavedResults, SheetReader, has_real_results, text_of
from gridmate.files.xlsx_layers import MAX_LIST_BYTES, BookLayers, SheetLayers
from gridmate.protocol.changes import Change, SetArrays, SetMerges, SetNames, SetSheet, SetTables

_LEAST_CELL_BYTES = len("<c><v>1</v></c>")

_Item = TypeVar("_Item")

TO_GET_VALUES = "Open the file in Excel and save it again."


def read_xlsx(
    file: BinaryIO,
    tiler: Tiler,
    progress: Callable[[float], None],
    warn: Callable[[str], None],
    only: Container[str] | None = None,
) -> Iterator[Change]:
    """With `only`, the other sheets are named, but their cells and layers are not read."""
    with reading("its list of sheets, names and styles"):
        book = Book(Package(file))
        formats = book.number_formats()
        outline = _outline(book, warn)
    _refuse_far_too_many(Package(file), [sheet.part for sheet in book.sheets], tiler)
    yield from outline
    strings_part = book.part_of_kind("sharedStrings")
    on_read = _meter(
        sum(map(book.package.size, [strings_part or "", *(sheet.part for sheet in book.sheets)])), progress
    )
    items = book.package.elements(strings_part, on_read=on_read) if strings_part else ()
    strings = [text_of(item) for _, item in items if item.tag == "si"]
    results = SavedResults(are_placeholders=_has_placeholders(book, file))
    # With a package of their own, the layers cannot use up what the cells are allowed to expand to.
    shared = BookLayers(book.in_package(Package(file)))
    for sheet in book.sheets:
        if only is not None and sheet.name not in only:
            continue
        layers = SheetLayers(shared, sheet)
        with reading(f"sheet {sheet.name!r}"):
            reader = SheetReader(book, sheet.name, strings, formats, results)
            elements = layers.noting(book.package.elements(sheet.part, SHEET_LISTS, on_read))
            yield from tiler.tiles(sheet.name, reader.rows(elements))
            # An empty list is sent too, since a layer that is never sent is unread.
            arrays = fitting(reader.arrays, f"array ranges on sheet {sheet.name!r}", warn)
            yield SetArrays(sheet=sheet.name, arrays=arrays)
            merges = fitting(reader.merges, f"merged ranges on sheet {sheet.name!r}", warn)
            yield SetMerges(sheet=sheet.name, ranges=merges)
        yield from layers.changes(warn)
    if results.missing:
        warn(_missing_values(results))


def _refuse_far_too_many(package: Package, sheet_parts: list[str], tiler: Tiler) -> None:
    """Counting values is far quicker than reading them. Some may be empty, hence the margin."""
    if sum(map(package.size, sheet_parts)) <= _LEAST_CELL_BYTES * tiler.max_cells:
        return
    values = 0
    for part in sheet_parts:
        values += package.count(part, b"</v>")
        tiler.check_cells(values * 4 // 5)


def _outline(book: Book, warn: Callable[[str], None]) -> list[Change]:
    changes: list[Change] = [
        SetSheet(sheet=sheet.name, position=position, visibility=sheet.visibility)
        for position, sheet in enumerate(book.sheets)
    ]
    changes.append(book.properties())
    # Old models gather dead names by the thousand, and those should be the first to go.
    names = sorted(book.names(), key=lambda name: "#REF!" in name.refers_to or "[" in name.refers_to)
    changes.append(SetNames(names=fitting(names, "defined names", warn)))
    changes.append(SetTables(tables=fitting(list(book.tables()), "tables", warn)))
    return changes


def fitting(entries: list[_Item], what: str, warn: Callable[[str], None]) -> list[_Item]:
    size = 0
    for count, entry in enumerate(entries):
        size += len(to_json(entry)) + 1
        if size > MAX_LIST_BYTES:
            warn(f"Only {count:,} of the {len(entries):,} {what} were read.")
            return entries[:count]
    return entries


def _meter(total_bytes: int, progress: Callable[[float], None]) -> Callable[[int], None]:
    done = 0

    def on_read(count: int) -> None:
        nonlocal done
        done += count
        progress(min(done / total_bytes, 1.0))

    return on_read


def _has_placeholders(book: Book, file: BinaryIO) -> bool:
    """Some libraries that cannot calculate write 0 for every result, and ask Excel to calculate on opening."""
    if not book.asks_to_be_calculated:
        return False
    # Searching the bytes is far quicker than parsing a long sheet to find that it has no formula.
    searched, parsed = Package(file), Package(file)
    parts = (sheet.part for sheet in book.sheets if searched.count(sheet.part, b"f>"))
    return not any(has_real_results(parsed.elements(part, SHEET_LISTS)) for part in parts)


def _missing_values(results: SavedResults) -> str:
    if results.formulas == 1:
        return f"No value was saved for the formula in {results.first_missing}. {TO_GET_VALUES}"
    if results.missing == results.formulas:
        return f"The workbook was saved without calculated values. {TO_GET_VALUES}"
    count = f"{results.missing:,} of the workbook's {results.formulas:,} formulas"
    return f"No value was saved for {count}, starting at {results.first_missing}. {TO_GET_VALUES}"
