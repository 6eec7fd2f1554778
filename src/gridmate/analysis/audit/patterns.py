"""Breaks in a line of one formula: a constant typed over it, or another formula in its midst."""

from collections.abc import Iterator
from typing import NamedTuple

from gridmate.analysis.audit.findings import Finding
from gridmate.protocol.audit import Severity
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Area, Region, cell_name
from gridmate.workbook.dependencies.area_index import AreaIndex
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formula_text import normalised, tokens
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import Array
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

# More cells than this are a section of their own, such as the actual years before a forecast.
MAX_GAP = 6

# So many cells of one formula are surely a pattern, and counting more would add nothing.
_LONG = 8
# A taller run is a table of records, whose formulas are filled down and not across.
_MAX_ROWS_ACROSS = 2_000


class CellLine(NamedTuple):
    """A row or a column, seen from one of its cells. Steps count from there, in the direction `down` or `across`."""

    sheet: Sheet
    row: int
    column: int
    down: int
    across: int

    @property
    def backwards(self) -> bool:
        return self.down + self.across < 0

    def at(self, step: int) -> tuple[int, int]:
        return self.row + step * self.down, self.column + step * self.across

    def cell(self, step: int) -> Cell:
        return self.sheet.cell(*self.at(step))

    def area(self, first: int, last: int) -> Area:
        start, end = sorted((self.at(first), self.at(last)))
        return Area(*start, *end)

    def crossing(self, step: int) -> "CellLine":
        return CellLine(self.sheet, *self.at(step), abs(self.across), abs(self.down))


def lines_leaving(sheet: Sheet, area: Area) -> Iterator[CellLine]:
    """From each cell on the area's edges, outwards. A long table is looked at down its columns only."""
    top, left, bottom, right = area
    for column in range(left, right + 1):
        yield CellLine(sheet, bottom, column, 1, 0)
        yield CellLine(sheet, top, column, -1, 0)
    if area.height > _MAX_ROWS_ACROSS:
        return
    for row in range(top, bottom + 1):
        yield CellLine(sheet, row, right, 0, 1)
        yield CellLine(sheet, row, left, 0, -1)


class _Break(NamedTuple):
    """The cells from 1 to `size` of a line, with so many cells of the usual formula before and after them."""

    line: CellLine
    usual: Formula
    size: int
    before: int
    after: int


def broken_patterns(graph: Graph) -> Iterator[Finding]:
    for sheet in graph.workbook.sheets:
        arrays = AreaIndex[Array]().changed((), ((array.area, array) for array in sheet.arrays))
        for run in graph.runs(sheet.id):
            if run.formula and run.links:
                for line in lines_leaving(sheet, run.area):
                    if (found := _break_on(line, run.formula, arrays)) and _stands_out(found):
                        yield from _report(graph.workbook, found)


def _break_on(line: CellLine, usual: Formula, arrays: AreaIndex[Array]) -> _Break | None:
    size = 0
    while size <= MAX_GAP and _interrupts(line.cell(size + 1), usual):
        size += 1
    if not 0 < size <= MAX_GAP or any(arrays.overlapping(line.area(1, size))):
        return None
    before = next((n for n in range(_LONG) if line.cell(-n).formula != usual), _LONG)
    after = next((n for n in range(_LONG) if line.cell(size + 1 + n).formula != usual), _LONG)
    # A break between two stretches is reported from the first of them.
    return None if after and line.backwards else _Break(line, usual, size, before, after)


def _stands_out(found: _Break) -> bool:
    line, _, size, before, after = found
    if not after:
        return before >= 3 and size == 1 and _neighbours_go_on(line) and not _starts_a_series(found)
    if before + after < max(3, size + 1):
        return False  # Formulas that alternate with something else, such as a growth rate under each line.
    return not line.down or before + after >= _LONG or not _is_a_row_of_its_own(found)


def _report(workbook: Workbook, found: _Break) -> Iterator[Finding]:
    line, usual, size, _, after = found
    region, expected = Region(line.sheet.id, line.area(1, size)), excerpt(usual.text(*line.at(1)))
    cells = [line.cell(step) for step in range(1, size + 1)]
    if all(map(is_typed, cells)):
        values = ", ".join(show_value(cell, workbook.date1904) for cell in cells)
        typed = f"{values} {'is' if size == 1 else 'are'} typed {'amid' if after else 'at the end of'} formulas"
        severity: Severity = "high" if after and any(cell.value for cell in cells) else "medium"
        filled = f"Filled from {cell_name(*line.at(0))}, {cell_name(*line.at(1))} would be {expected}"
        yield Finding("constant", severity, region, f"{typed}. {filled}.")
    elif size == 1 and (odd := cells[0].formula) and (oddness := _oddness(found, odd)):
        message = f"{excerpt(odd.text(*line.at(1)))} is unlike its neighbours, which would give {expected} here."
        yield Finding("odd_formula", oddness, region, message)


def _interrupts(cell: Cell, usual: Formula) -> bool:
    return cell.formula != usual and (cell.formula is not None or is_number(cell.value))


def is_typed(cell: Cell) -> bool:
    """A constant, or arithmetic on constants such as `=120+35`."""
    if not cell.formula:
        return True
    if cell.formula.references:
        return False
    pieces = (token.text for token in tokens(cell.formula.literals[0][1:]) if token.kind != "space")
    return all(piece in "+-*/()%" or piece.replace(".", "").isdigit() for piece in pieces)


def _neighbours_go_on(line: CellLine) -> bool:
    """What follows a line of formulas is a slip only if the lines beside it carry on as they were."""
    pairs = [(line.crossing(0).cell(step), line.crossing(1).cell(step)) for step in (-3, -2, -1, 1, 2, 3)]
    if calculated := [one.formula == other.formula for one, other in pairs if one.formula]:
        return all(calculated)
    alike = [
        (is_number(one.value), one.value is None) == (is_number(other.value), other.value is None)
        for one, other in pairs
    ]
    return bool(line.down) and all(alike) and any(is_number(one.value) for one, _ in pairs)


def _starts_a_series(found: _Break) -> bool:
    """The formula could not stand there, since it looks back along the line, or at cells that are empty."""
    line, usual = found.line, found.usual
    for reference in usual.references:
        area = reference.area(*line.at(1))
        span = reference.rows if line.down else reference.columns
        if not area or (line.backwards and span and not span.first_fixed and span.first != 0):
            return True
        if not reference.prefix and area.size == 1 and not is_number(line.sheet.cell(*area[:2]).value):
            return True
    return False


def _is_a_row_of_its_own(found: _Break) -> bool:
    """Such as a row of inputs between two rows of calculations."""
    across = found.line.crossing(1)
    beside = (across.cell(-1), across.cell(1))
    return any(_interrupts(cell, found.usual) and cell.formula == across.cell(0).formula for cell in beside)


def _oddness(found: _Break, odd: Formula) -> Severity | None:
    """None if the odd formula looks intended."""
    line, usual = found.line, found.usual
    at, across = line.at(1), line.crossing(1)
    if _unanchored(usual.text(*at)) == _unanchored(odd.text(*at)):
        return None
    same_shape = usual.literals == odd.literals
    if not same_shape and odd in (across.cell(-1).formula, across.cell(1).formula):
        return None
    same_inputs = odd.references == usual.references and syntax_of(odd).functions == syntax_of(usual).functions
    if not found.after:
        return "medium" if same_inputs and line.across else None
    own = [area for reference in odd.references if not reference.prefix and (area := reference.area(*at))]
    if not same_shape and any(area.size > 1 and area.contains(*line.at(0)) for area in own):
        return None  # A subtotal.
    if same_shape and line.down and usual.literals == ("=", ""):
        return None  # A list of links, each to its own source.
    return "high" if same_inputs or (same_shape and line.across) else "medium"


def _unanchored(text: str) -> str:
    """Without what cannot change a result: spelling, `$` and a leading `+`."""
    return normalised(text).replace("$", "").replace("=+", "=")
