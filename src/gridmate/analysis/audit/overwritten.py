"""Constants in cells that once held a formula. Only a workbook's past can show these where no pattern is broken."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from gridmate.analysis.audit.findings import Finding
from gridmate.analysis.audit.patterns import is_typed
from gridmate.protocol.changes import Author
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Region, cell_name
from gridmate.workbook.areas import regions_of
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.values import is_number

_HOW: dict[Author, str] = {
    "assistant": " by the assistant",
    "coauthor": " by a co-author",
    "reload": " in a newer file",
}


class LostFormula(NamedTuple):
    author: Author
    text: Callable[[], str | None]
    """As it would read today, if that is known. It is worked out only for the few that are quoted."""


class Past(NamedTuple):
    lost: Mapping[Region, LostFormula]
    """By today's address, the last formula that each cell lost. The cell may have one again."""
    complete: bool


def overwritten_formulas(graph: Graph, past: Past) -> Iterator[Finding]:
    """One finding for each rectangle, so that pasting a block as values makes one."""
    by_author: defaultdict[Author, list[tuple[int, int, int]]] = defaultdict(list)
    for cell in sorted(past.lost):
        if _is_hard_coded(graph, cell):
            by_author[past.lost[cell].author].append((cell.sheet, cell.area.top, cell.area.left))
    for places in by_author.values():
        yield from (_finding(graph, region, past) for region in regions_of(places))


def _is_hard_coded(graph: Graph, region: Region) -> bool:
    """Text counts only where formulas read it. Elsewhere the cell has become a label."""
    row, column = region.area[:2]
    cell = graph.workbook.sheets_by_id[region.sheet].cell(row, column)
    run = graph.run_at(region.sheet, row, column)
    is_in_array = run is not None and run.formula is None
    if cell.value is None or is_in_array or not is_typed(cell):
        return False
    return is_number(cell.value) or graph.is_read(region)


def _finding(graph: Graph, region: Region, past: Past) -> Finding:
    row, column = region.area[:2]
    lost = past.lost[Region.of_cell(region.sheet, row, column)]
    how = _HOW.get(lost.author, "")
    if region.area.size == 1:
        cell = graph.workbook.sheets_by_id[region.sheet].cell(row, column)
        message = f"{excerpt(show_value(cell, graph.workbook.date1904))} was typed over a formula{how}."
    else:
        message = f"{region.area.size:,} formulas were replaced with constants{how}."
    if text := lost.text():
        message += f" {cell_name(row, column)} held {excerpt(text)}."
    return Finding("constant", "high", region, message)
