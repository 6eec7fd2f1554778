"""Sensitivity tables that were written as values, and whether the model has changed under them.

All that is known of one stands in the workbook, in a defined name, so it follows inserts, copies of the file and undo:

    Sensitivity_1_3fa9c2d1    =CHOOSE(1, the table, its output, the inputs that it varies)

The name ends in a digest of the table and of all that feeds its output. The varied inputs are left out of that, since
the table does not depend on what they hold.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import stacked
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY, Cell
from gridmate.workbook.values import Value, is_number
from gridmate.workbook.workbook import DefinedName, Workbook

# They are read again after each edit.
MAX_WATCHED_CELLS = 100_000
# A file and a pane can differ in a double's last digits.
DIGITS = 12

_NAME = re.compile(r"Sensitivity_\d+_([0-9a-f]{8})", re.IGNORECASE)

_Cells = dict[tuple[int, int], Cell]


class Sensitivity(NamedTuple):
    table: Region
    """Its values, with their axes."""
    output: Region
    inputs: tuple[Region, ...]


class Recorded(NamedTuple):
    name: DefinedName
    table: Region
    sensitivity: Sensitivity | None
    """None once its output or an input has been deleted."""


def recorded_tables(workbook: Workbook) -> Iterator[Recorded]:
    for name in workbook.names:
        if not _NAME.fullmatch(name.name):
            continue
        regions = list(_regions(workbook, name.formula))
        table, *others = regions or [None]
        is_deleted = "#REF!" in name.refers_to.partition(",")[2].partition(",")[0]
        # The copy of a sheet gets its own of every name that refers to it, even if the table is elsewhere.
        if table is None or is_deleted or name.sheet not in (None, table.sheet):
            continue
        found = list(filter(None, others))
        is_whole = len(found) == len(others) > 1 and not name.formula.is_broken
        yield Recorded(name, table, Sensitivity(table, found[0], tuple(found[1:])) if is_whole else None)


def outdated_tables(graph: Graph) -> list[Region]:
    """Those that have been emptied are no longer tables."""
    found = []
    for name, table, sensitivity in recorded_tables(graph.workbook):
        if not any(graph.workbook.sheets_by_id[table.sheet].cells(table.area)):
            continue
        digest = digest_of(graph, sensitivity) if sensitivity else None
        if not (digest and name.name.lower().endswith(digest)):
            found.append(table)
    return found


def new_name(workbook: Workbook, digest: str) -> str:
    taken = {name.name.lower().rpartition("_")[0] for name in workbook.names}
    number = next(number for number in count(1) if f"sensitivity_{number}" not in taken)
    return f"Sensitivity_{number}_{digest}"


def digest_of(graph: Graph, sensitivity: Sensitivity) -> str | None:
    """Inserts, renames and the order of sheets leave it the same. None if too many cells feed the output."""
    feeding = _feeding_cells(graph, sensitivity)
    if feeding is None:
        return None
    places = _Places(feeding, sensitivity.output.sheet)
    parts = []
    # The list grows as formulas lead to other sheets.
    for sheet in places.sheets:
        has_arrays = bool(graph.workbook.sheets_by_id[sheet].arrays)
        for (row, column), cell in sorted(feeding.get(sheet, {}).items()):
            area = Area.of_cell(row, column)
            run = graph.run_at(sheet, row, column) if cell.formula or has_arrays else None
            content = _calculation(graph, run, area, cell, places) if run and cell is not EMPTY else _shown(cell.value)
            parts.append((places.of(Region(sheet, area)), content))
    table = graph.workbook.sheets_by_id[sensitivity.table.sheet].cells(sensitivity.table.area)
    values = [_shown(cell.value) for _, _, cell in table]
    return _digest((parts, values, _definitions(graph.workbook, feeding)))


class _Places:
    """Counts only the rows and columns that hold a feeding cell, so that an empty line moves nothing.

    Sheets are numbered as they are met, so that neither their names nor their order count.
    """

    def __init__(self, feeding: dict[int, _Cells], first_sheet: int) -> None:
        self.sheets = [first_sheet]
        self._rows = {sheet: sorted({row for row, _ in cells}) for sheet, cells in feeding.items()}
        self._columns = {sheet: sorted({column for _, column in cells}) for sheet, cells in feeding.items()}

    def of(self, region: Region) -> tuple[int, ...]:
        sheet, (top, left, bottom, right) = region
        if sheet not in self.sheets:
            self.sheets.append(sheet)
        rows, columns = self._rows.get(sheet, []), self._columns.get(sheet, [])
        first = bisect_left(rows, top), bisect_left(columns, left)
        return self.sheets.index(sheet), *first, bisect_right(rows, bottom), bisect_right(columns, right)


def _regions(workbook: Workbook, formula: Formula) -> Iterator[Region | None]:
    for reference in formula.references:
        sheet = workbook.find_sheet(reference.sheets[0]) if reference.sheets else None
        area = reference.area(1, 1)
        yield Region(sheet.id, area) if sheet and area else None


def _feeding_cells(graph: Graph, sensitivity: Sensitivity) -> dict[int, _Cells] | None:
    """By sheet. The varied inputs are among them, as `EMPTY`."""
    walk = Walk(graph, (), "precedents")
    regions = [sensitivity.output, *graph.precedents(sensitivity.output)]
    for run, region in walk.in_bulk([sensitivity.output]):
        regions += read_by(run, region.area)
    if not walk.complete:
        return None
    feeding: dict[int, _Cells] = defaultdict(dict)
    room = MAX_WATCHED_CELLS
    for sheet, area in stacked(list(set(regions))):
        for row, column, cell in graph.workbook.sheets_by_id[sheet].cells(area):
            room -= (row, column) not in feeding[sheet]
            feeding[sheet][row, column] = cell
            if room < 0:
                return None
    for sheet, area in sensitivity.inputs:
        feeding[sheet].update(dict.fromkeys(area.positions(), EMPTY))
    return feeding


def _calculation(graph: Graph, run: Run, area: Area, cell: Cell, places: _Places) -> object:
    """A formula's value moves with the varied inputs, so it counts only where its sources cannot all be seen."""
    sheets = graph.workbook.sheets_by_id
    is_opaque = run.untraceable or not run.links or any(sheets[link.sheet].excluded for link in run.links)
    reads = [places.of(region) for region in read_by(run, area)]
    value = _shown(cell.value) if is_opaque else None
    if cell.formula is None:
        return reads, value
    # A run lists what it reads once, so `=A1*B1+A1` and `=A1*B1+B1` differ only in which reference is a repeat.
    references = [(each.sheets, each.area(area.top, area.left)) for each in cell.formula.references]
    return cell.formula.literals, list(map(references.index, references)), reads, value


def _definitions(workbook: Workbook, feeding: dict[int, _Cells]) -> Sequence[object]:
    """A name that the formulas use may hold a figure or a calculation of its own."""
    pending = list({cell.formula for cells in feeding.values() for cell in cells.values() if cell.formula})
    unused: dict[str, list[Formula]] = defaultdict(list)
    for name in workbook.names:
        unused[name.name.casefold()].append(name.formula)
    used: set[tuple[str, tuple[str, ...]]] = set()
    for formula in pending:
        for mention in syntax_of(formula).mentions:
            named = unused.pop(mention.word, [])
            used.update((mention.word, each.literals) for each in named)
            pending += named
    return sorted(used)


def _shown(value: Value) -> str:
    return f"{value:.{DIGITS}g}" if is_number(value) else repr(value)


def _digest(parts: Iterable[object]) -> str:
    return blake2b(ascii(parts).encode(), digest_size=4).hexdigest()
