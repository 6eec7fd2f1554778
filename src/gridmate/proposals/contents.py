"""What a cell holds, as a write carries it: reading it from a sheet, comparing it, and putting it in words."""

import math
from collections.abc import Iterable, Iterator, Mapping

from gridmate.context.wording import figure
from gridmate.protocol.proposals import Aspect, FormulaContent, Held, Put, PutCells, TextContent
from gridmate.workbook.addresses import MAX_COLUMNS, Area, Region
from gridmate.workbook.formula_text import normalised
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import Workbook

Position = tuple[int, int]

# Excel keeps 15 significant digits of a number.
_EXACT_DIGITS = 15
_TOLERANCE = 1e-14
# A few lines of the pane.
_MAX_SHOWN_CHARS = 300


def content_of(cell: Cell, row: int, column: int) -> Held:
    if cell.formula:
        return FormulaContent(formula=cell.formula.text(row, column))
    return TextContent(text=cell.value) if isinstance(cell.value, str) else cell.value


def own_cells(sheet: Sheet, area: Area) -> Iterator[tuple[int, int, Cell]]:
    """The non-empty cells, less those that only show part of an array."""
    arrays = [array.area for array in sheet.arrays if array.area.overlap(area)]
    for row, column, cell in sheet.cells(area):
        if cell.formula or not any(array.contains(row, column) for array in arrays):
            yield row, column, cell


def count_filled(workbook: Workbook, regions: Iterable[Region]) -> int:
    sheets = workbook.sheets_by_id
    return sum(1 for sheet, area in regions if sheet in sheets for _ in own_cells(sheets[sheet], area))


def put_cells(sheet: str, aspect: Aspect, cells: Mapping[Position, Held]) -> PutCells:
    puts = [Put(row=row, column=column, value=cells[row, column]) for row, column in sorted(cells)]
    return PutCells(sheet=sheet, aspect=aspect, cells=puts)


def alike(one: Held, other: Held) -> bool:
    """The same, but for what a spreadsheet changes by itself: digits beyond 15, and the spelling of a formula."""
    if isinstance(one, FormulaContent) and isinstance(other, FormulaContent):
        return one == other or normalised(one.formula) == normalised(other.formula)
    if isinstance(one, float) and isinstance(other, int | float) and not isinstance(other, bool):
        return math.isclose(one, other, rel_tol=_TOLERANCE)
    return same_value(one, other)


def show(held: Held, number_format: str | None = None, date1904: bool = False, *, whole: bool = False) -> str:
    """Text is in quotes, so that it cannot pass for a number or a formula."""
    if isinstance(held, FormulaContent):
        return _short(held.formula, whole)
    if isinstance(held, TextContent):
        return f"“{_short(held.text, whole)}”"
    return figure(Cell(held, None, number_format), date1904, _EXACT_DIGITS)


def _short(text: str, whole: bool) -> str:
    if whole or len(text) <= _MAX_SHOWN_CHARS:
        return text
    return text[:_MAX_SHOWN_CHARS] + "…"


def lines_in_words(lines: Area) -> str:
    """Such as `column N` or `rows 3:5`."""
    noun = "row" if lines.width == MAX_COLUMNS else "column"
    first, _, last = str(lines).partition(":")
    return f"{noun} {first}" if first == last else f"{noun}s {lines}"
