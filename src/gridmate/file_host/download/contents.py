"""The writes that give a file the grid's cells, names and tables, and all else that its formulas calculate with."""

from collections.abc import Iterator

from gridmate.file_host.download.left_out import LeftOut
from gridmate.file_host.download.structure import in_place
from gridmate.proposals.contents import Position, content_of, put_cells
from gridmate.proposals.edits.restore_targets import SheetThen, differing_cells, differing_names
from gridmate.protocol.changes import ArrayEntry, CellError, SetArrays
from gridmate.protocol.proposals import FormulaContent, Held, LookPart, SetLook, Write
from gridmate.protocol.rules import SetTable
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.comparison import Alignment, layer_changes
from gridmate.workbook.layers import MERGES, TABLES
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import Workbook


def content_writes(file: Workbook, wanted: Workbook, left_out: LeftOut) -> list[Write]:
    """It is a restore, with the grid as the version to bring back."""
    wanted = apply_changes(wanted, list(map(_unblocked_arrays, wanted.sheets)), note_cells=False).workbook
    back = in_place(wanted, file)
    places: dict[int, list[Position]] = {}
    for sheet_id, area in differing_cells(back)[0]:
        places.setdefault(sheet_id, []).append((area.top, area.left))

    constants: list[Write] = []
    formulas: list[Write] = []
    for sheet in file.sheets:
        cells = _contents(SheetThen(back, sheet), wanted.sheet(sheet.name), places.get(sheet.id, []), left_out)
        calculated = {at: held for at, held in cells.items() if isinstance(held, FormulaContent)}
        if typed := {at: held for at, held in cells.items() if at not in calculated}:
            constants.append(put_cells(sheet.name, "content", typed))
        if calculated:
            formulas.append(put_cells(sheet.name, "content", calculated))

    # A merge hides cells from a write, a table needs its headers, and a formula the tables and names that it reads.
    forth = back.inverse
    return [*_merges(forth), *constants, *_tables(forth), *differing_names(back).values(), *formulas]


def _unblocked_arrays(sheet: Sheet) -> SetArrays:
    """The grid lists a blocked spill with all the cells that it wants, and what blocks it would pass for its result."""
    arrays = [array for array in sheet.arrays if sheet.cell(*array.area[:2]).value != CellError(error="#SPILL!")]
    return SetArrays(sheet=sheet.name, arrays=[ArrayEntry(range=str(area), kind=kind) for area, kind in arrays])


def _contents(then: SheetThen, grid: Sheet, places: list[Position], left_out: LeftOut) -> dict[Position, Held]:
    cells = {at: content_of(cell, *at) for at in places if (cell := then.to_write(at))}
    for area, kind in grid.arrays:
        if kind != "spill" and area[:2] in cells:
            del cells[area.top, area.left]
            left_out.add_area("array", grid.name, area, "Array formulas and data tables cannot be written.")
    for area, kind in then.sheet.arrays:
        # Where the grid cannot calculate a spill, it holds the spilled values as constants.
        if kind == "spill" and area[:2] not in cells:
            for row, column, cell in then.sheet.cells(area):
                if same_value(cells.get((row, column)), content_of(cell, row, column)):
                    cells.pop((row, column), None)
    return cells


def _merges(alignment: Alignment) -> Iterator[Write]:
    for change in layer_changes(alignment, MERGES):
        for merges, is_merged in ((change.removed, False), (change.added, True)):
            for merge in merges:
                part = LookPart(aspect="merged", ranges=[str(MERGES.area(merge))], value=is_merged)
                yield SetLook(sheet=change.name, parts=[part])


def _tables(alignment: Alignment) -> Iterator[Write]:
    for change in layer_changes(alignment, TABLES):
        ranges: dict[str, str | None] = {table.name: None for table in change.removed}
        ranges |= {table.name: str(table.area) for table in change.added}
        yield from (SetTable(sheet=change.name, name=name, range=area) for name, area in ranges.items())
