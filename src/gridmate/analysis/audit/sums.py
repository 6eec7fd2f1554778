"""Sums whose range stops short of the numbers that they seem meant to add."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice

from gridmate.analysis.audit.findings import Finding
from gridmate.analysis.audit.patterns import CellLine
from gridmate.context.index import WorkbookIndex
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.links import Link
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.layout.display import style_of
from gridmate.workbook.layout.kinds import NUMBER, kind_of
from gridmate.workbook.values import is_number

_ADDING = frozenset({"SUM", "SUBTOTAL", "SUMIF", "SUMIFS", "SUMPRODUCT"})
# Each cell past a range costs a look at its readers, so the search has an end.
_MAX_LEFT_OUT = 1_000
# More than the twelve months that a year's total rightly stops at.
_LONG_LIST = 13
_YEARS = range(1990, 2101)


def short_sums(index: WorkbookIndex) -> Iterator[Finding]:
    graph = index.graph
    loose = cache(partial(_loose_cells, graph))
    for run in graph.runs():
        if run.formula and syntax_of(run.formula).functions & _ADDING:
            top, left, bottom, right = run.area
            samples = dict.fromkeys([(top, left), ((top + bottom) // 2, (left + right) // 2), (bottom, right)])
            links = [link for link in run.links if not link.place_only and not _slides(run, link)]
            tries = ((at, _left_out(index, loose, Region.of_cell(run.sheet, *at), k)) for at in samples for k in links)
            if found := next(((at, missed) for at, missed in tries if missed), None):
                at, missed = found
                message = f"{excerpt(run.formula.text(*at))} leaves out {missed.area}, which no other total takes in."
                yield Finding("short_sum", "high", run.region, message, (missed,))


def _slides(run: Run, link: Link) -> bool:
    """It is a running total or a moving window."""
    added = link.read_by(Area.of_cell(*run.area[2:]))
    return link.slides(run.area, is_down=bool(added and added.height > 1))


def _left_out(
    index: WorkbookIndex, loose: Callable[[Region, int], Area | None], total: Region, link: Link
) -> Region | None:
    graph = index.graph
    added = link.read_by(total.area)
    if not added or (added.height > 1) == (added.width > 1):
        return None
    axis = 0 if added.height > 1 else 1
    in_line = link.sheet == total.sheet and total.area[1 - axis] == added[1 - axis]
    is_long = added.size >= _LONG_LIST
    if not in_line and not is_long:
        return None
    directions = (1, -1) if in_line else (1,)
    for direction in directions:
        if area := loose(Region(link.sheet, added), direction):
            missed = Region(link.sheet, area)
            beyond = total.area[axis] - area[axis + 2] if direction == 1 else area[axis] - total.area[axis]
            is_forgotten = (
                (in_line and beyond in (1, 2))
                or (is_long and axis == 0 and direction == 1 and area.size * 4 < added.size)
                or (area.size < added.size and not _is_used(graph, missed))
            )
            if in_line and beyond < 0 and _is_another_group(index, total, added, area):
                continue
            if is_forgotten and not _is_added_later(graph, missed, total):
                return missed
    return None


def _is_another_group(index: WorkbookIndex, total: Region, added: Area, missed: Area) -> bool:
    """For numbers past the end that is away from the total, where a list may go on to other things."""
    is_down = added.height > 1

    def marks(row: int, column: int) -> set[str]:
        if not is_down:
            return _marks(index.naming(total.sheet, row, column).header)
        line = index.sheets[total.sheet].line(row, column)
        return _marks(line.texts[0]) if line and line.texts else set()

    shared = set.intersection(*(marks(*at) for at in islice(added.positions(), _LONG_LIST)))
    nearest = missed[:2] if missed > added else missed[2:]
    if shared:
        return not shared & marks(*nearest)
    # A subtotal that heads its lines, and itself follows a line, stands in an outline.
    before = index.workbook.sheets_by_id[total.sheet].cell(total.area.top - 1, total.area.left)
    return is_down and total.area.top < added.top and kind_of(before.value, before.format) == NUMBER


def _marks(label: str) -> set[str]:
    """What the labels of one group may share: a word, or an indent."""
    marks = set(re.findall(r"[^\W\d]+", label.casefold()))
    if label.startswith((" ", "-")):
        marks.add(label[0])
    return marks


def _loose_cells(graph: Graph, added: Region, direction: int) -> Area | None:
    """The numbers that go on past one end of a range, unless they are all zero."""
    sheet, area = graph.workbook.sheets_by_id[added.sheet], added.area
    row, column = area[2:] if direction == 1 else area[:2]
    line = CellLine(sheet, row, column, direction * (area.height > 1), direction * (area.width > 1))
    most = min(_MAX_LEFT_OUT, area.size + _LONG_LIST)
    length = next((n for n in range(most) if not _is_loose(graph, line, n + 1, area)), most)
    return line.area(1, length) if any(line.cell(n + 1).value for n in range(length)) else None


def _is_loose(graph: Graph, line: CellLine, step: int, added: Area) -> bool:
    """The cell is a number like the last one added, is made from none of them, and is in no other sum's range."""
    cell, edge, region = line.cell(step), line.cell(0), Region.of_cell(line.sheet.id, *line.at(step))
    if not is_number(cell.value) or style_of(cell.format) != style_of(edge.format):
        return False
    if line.backwards and (cell.value in _YEARS or cell.format != edge.format):
        return False
    own = [area for sheet, area in graph.precedents(region) if sheet == region.sheet]
    if cell.formula != edge.formula and any(area.overlap(added) or _along(line, area) for area in own):
        return False
    return not any(
        area.contains(*line.at(step)) and _along(line, area)
        for run, part in graph.some_readers(region)
        for sheet, area in read_by(run, Area.of_cell(*part[:2]))
        if sheet == region.sheet
    )


def _along(line: CellLine, area: Area) -> bool:
    return (area.height if line.down else area.width) > 1


def _is_used(graph: Graph, missed: Region) -> bool:
    """By anything but its own next period."""
    readers = graph.dependents(missed)
    return any(sheet != missed.sheet or area[::2] != missed.area[::2] for sheet, area in readers)


def _is_added_later(graph: Graph, missed: Region, total: Region) -> bool:
    """By the total's own formula, or by a greater total that takes in both."""
    with_total = [*graph.parts_in(total), *graph.readers(total)]
    return any(
        run is other and part.overlap(other_part) and run.formula and "/" not in "".join(run.formula.literals)
        for run, part in graph.readers(missed)
        for other, other_part in with_total
    )
