"""Sums whose range stops short of the numbers that they seem meant to add."""

from collections.abc import Iterator

from gridmate.analysis.audit.findings import Finding, excerpt, is_number
from gridmate.analysis.audit.lines import Line
from gridmate.workbook.addresses import Area
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.links import Block, Link
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.layout.display import style_of

_ADDING = frozenset({"SUM", "SUBTOTAL", "SUMIF", "SUMIFS", "SUMPRODUCT"})
_MAX_LEFT_OUT = 50
_LONG_LIST = 13
_YEARS = range(1990, 2101)


def short_sums(graph: Graph) -> Iterator[Finding]:
    for run in graph.runs():
        if run.formula and syntax_of(run.formula).functions & _ADDING:
            top, left, bottom, right = run.area
            samples = dict.fromkeys([(top, left), ((top + bottom) // 2, (left + right) // 2), (bottom, right)])
            tries = ((at, _left_out(graph, run, link, Area.of_cell(*at))) for at in samples for link in run.links)
            if found := next(((at, missed) for at, missed in tries if missed), None):
                at, missed = found
                message = f"{excerpt(run.formula.text(*at))} leaves out {missed.area}, which no other total takes in."
                yield Finding("short_sum", "high", run.block, message, (missed,))


def _left_out(graph: Graph, run: Run, link: Link, total: Area) -> Block | None:
    added = link.read_by(total)
    if not added or link.place_only or (added.height > 1) == (added.width > 1):
        return None
    down, across = (1, 0) if added.height > 1 else (0, 1)
    span = link.rows if down else link.columns
    if (run.area.height if down else run.area.width) > 1 and not (span.first_fixed and span.last_fixed):
        return None  # A running total or a moving window.
    sheet = graph.workbook.sheets_by_id[link.sheet]
    in_line = link.sheet == run.sheet and (total.left == added.left if down else total.top == added.top)
    forwards, backwards = Line(sheet, *added[2:], down, across), Line(sheet, *added[:2], -down, -across)
    for line in (forwards, backwards) if in_line else (forwards,) if added.size >= _LONG_LIST else ():
        length = next((n for n in range(_MAX_LEFT_OUT) if not _is_loose(graph, line, n + 1, added)), _MAX_LEFT_OUT)
        missed = line.area(1, length)
        if not length or not any(cell.value for _, _, cell in sheet.cells(missed)):
            continue
        lies_between = in_line and any(total[:2] == line.at(length + step) for step in (1, 2))
        block = Block(sheet.id, missed)
        is_forgotten = lies_between or (length < added.size and not _is_used(graph, block))
        if is_forgotten and not _is_added_later(graph, block, Block(run.sheet, total)):
            return block
    return None


def _is_loose(graph: Graph, line: Line, step: int, added: Area) -> bool:
    """The cell is a number like the last one added, is made from none of them, and is in no other sum's range."""
    cell, edge, block = line.cell(step), line.cell(0), Block.of_cell(line.sheet.id, *line.at(step))
    if not is_number(cell.value) or style_of(cell.format) != style_of(edge.format):
        return False
    if line.backwards and (cell.value in _YEARS or cell.format != edge.format):
        return False
    own = [area for sheet, area in graph.precedents(block) if sheet == block.sheet]
    if cell.formula != edge.formula and any(area.overlap(added) or _along(line, area) for area in own):
        return False
    return not any(
        area.contains(*line.at(step)) and _along(line, area)
        for run, part in graph.readers(block)
        for sheet, area in read_by(run, Area.of_cell(*part[:2]))
        if sheet == block.sheet
    )


def _along(line: Line, area: Area) -> bool:
    return (area.height if line.down else area.width) > 1


def _is_used(graph: Graph, missed: Block) -> bool:
    """By anything but its own next period."""
    readers = graph.dependents(missed)
    return any(sheet != missed.sheet or area[::2] != missed.area[::2] for sheet, area in readers)


def _is_added_later(graph: Graph, missed: Block, total: Block) -> bool:
    """By the total's own formula, or by a greater total that takes in both."""
    with_total = [*graph.parts_in(total), *graph.readers(total)]
    return any(
        run is other and part.overlap(other_part) and run.formula and "/" not in "".join(run.formula.literals)
        for run, part in graph.readers(missed)
        for other, other_part in with_total
    )
