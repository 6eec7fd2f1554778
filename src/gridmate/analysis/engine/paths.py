"""Finds the formulas on the paths from some cells to others."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from gridmate.analysis.engine.job import DataTable, Place
from gridmate.analysis.engine.rewriting import Meanings
from gridmate.analysis.engine.unseen import unseen_reads
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import stacked
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Direction, Walk
from gridmate.workbook.formula_text import arguments_of
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import Value
from gridmate.workbook.workbook import Workbook

Parts = defaultdict[Run, set[Area]]
Guesses = dict[tuple[Run, Area], list[Region]]
"""What some formula cells may read beyond their references, as by OFFSET."""


class Paths(NamedTuple):
    parts: Parts
    """The formula cells to calculate."""
    reads: set[Region]
    """All that those may read."""


def find_paths(graph: Graph, changed: list[Region], watched: list[Region]) -> Paths:
    """The formula cells that depend on a changed cell, and that a watched one depends on."""
    return paths_of(graph, _between(graph, changed, watched))


def paths_of(graph: Graph, parts: Parts) -> Paths:
    """Those cells, and the formulas by which the inputs of any data table among them reach it."""
    parts = defaultdict(set, {run: set(areas) for run, areas in parts.items()})
    for sheet, area, *inputs in data_tables(graph, parts):
        cells = [Region.of_cell(sheet, *at) for at in inputs if at]
        for run, areas in _between(graph, cells, [Region(sheet, area)]).items():
            parts[run] |= areas
        for run, part in graph.parts_in(Region(sheet, area)):
            parts[run] = {part}
    return Paths(parts, _read(parts).union(*guesses_of(graph, parts).values()))


def data_tables(graph: Graph, parts: Parts) -> list[DataTable]:
    """Those that have cells among the parts, and whose input cells and edges still exist."""
    found = []
    for sheet in graph.workbook.sheets:
        for area, kind in sheet.arrays:
            formula = sheet.cell(area.top, area.left).formula
            if kind != "data_table" or not formula or formula.is_broken or 1 in (area.top, area.left):
                continue
            if any(run in parts for run in graph.runs_in(Region(sheet.id, area))):
                for arguments in arguments_of("TABLE", formula.text(area.top, area.left)):
                    by_row, by_column = (Area.parse(at)[:2] if at else None for at in [*arguments, ""][:2])
                    found.append(DataTable(sheet.id, area, by_row, by_column))
    return found


def upstream(graph: Graph, starts: list[Region]) -> tuple[Parts, Guesses]:
    """The formula cells that the starts may depend on."""
    parts: Parts = defaultdict(set)
    guesses: Guesses = {}
    seen = set(starts)
    while starts:
        found = _reached(graph, starts, "precedents")
        for run, areas in found.items():
            parts[run] |= areas
        guesses |= guesses_of(graph, found)
        starts = list({region for regions in guesses.values() for region in regions} - seen)
        seen.update(starts)
    return parts, guesses


def guesses_of(graph: Graph, parts: Mapping[Run, set[Area]]) -> Guesses:
    meanings = Meanings(graph.workbook, graph.resolver)
    cells = ((run, area) for run, areas in parts.items() for area in areas)
    return {(run, area): reads for run, area in cells if (reads := unseen_reads(meanings, run, area))}


def regions_in(parts: Mapping[Run, set[Area]]) -> list[Region]:
    return [Region(run.sheet, area) for run, areas in parts.items() for area in areas]


def parts_in(graph: Graph, regions: Iterable[Region]) -> Parts:
    parts: Parts = defaultdict(set)
    for region in regions:
        for run, part in graph.parts_in(region):
            parts[run].add(part)
    return parts


def cells_of(parts: Mapping[Run, set[Area]]) -> Iterator[tuple[Place, Run]]:
    for run, areas in parts.items():
        for area in areas:
            for row, column in area.positions():
                yield (run.sheet, row, column), run


def cells_in(workbook: Workbook, regions: Iterable[Region]) -> Iterator[tuple[Place, Cell]]:
    for sheet, area in stacked(regions):
        for row, column, cell in workbook.sheets_by_id[sheet].cells(area):
            yield (sheet, row, column), cell


def values_in(workbook: Workbook, regions: Iterable[Region]) -> dict[Place, Value]:
    """Several times quicker than `cells_in` down a long column, since it makes no object for a row or a cell."""
    values = {}
    for sheet, (top, left, bottom, right) in stacked(regions):
        for number, row in workbook.sheets_by_id[sheet].rows(top, bottom):
            for at in range(bisect_left(row.columns, left), bisect_right(row.columns, right)):
                values[sheet, number, row.columns[at]] = row.values[at]
    return values


def read_on_the_way(graph: Graph, starts: list[Region]) -> set[Region]:
    """The starts, and all that they may depend on."""
    parts, guesses = upstream(graph, starts)
    return _read(parts).union(starts, *guesses.values())


def functions_of(run: Run) -> frozenset[str]:
    return syntax_of(run.formula).functions if run.formula else frozenset()


def place_of(region: Region) -> Place:
    return region.sheet, region.area.top, region.area.left


def places_in(sheet: int, area: Area) -> list[Place]:
    return [(sheet, row, column) for row, column in area.positions()]


def cell_at(workbook: Workbook, place: Place) -> Cell:
    return workbook.sheets_by_id[place[0]].cell(place[1], place[2])


def users_of(graph: Graph, words: Iterable[str]) -> Iterator[Run]:
    """The formulas that mention one of these names or tables, or a name that leads to one. They are case folded."""
    known = set(words)

    def mentions(formula: Formula) -> bool:
        return any(mention.word in known for mention in syntax_of(formula).mentions)

    while more := {name.name.casefold() for name in graph.workbook.names if mentions(name.formula)} - known:
        known |= more
    return (run for run in graph.runs() if run.formula and mentions(run.formula))


def _read(parts: Parts) -> set[Region]:
    return {region for run, areas in parts.items() for area in areas for region in read_by(run, area)}


def _between(graph: Graph, changed: list[Region], watched: list[Region]) -> Parts:
    """A computed address counts as reading all that it might, and as being changed."""
    above, guesses = upstream(graph, watched)
    starts = [*changed, *(Region(run.sheet, part) for run, part in guesses)]
    below = _reached(graph, starts, "dependents", among=above)
    parts: Parts = defaultdict(set)
    for run in above.keys() & below.keys():
        if shared := {part for one in above[run] for other in below[run] if (part := one.overlap(other))}:
            parts[run] = shared
    return parts


def _reached(graph: Graph, starts: list[Region], direction: Direction, among: Container[Run] | None = None) -> Parts:
    """The formula cells among the starts, and all to which they lead."""
    parts = parts_in(graph, starts)
    walk = Walk(graph, (), direction, among=among)
    for run, region in walk.in_bulk(starts):
        parts[run].add(region.area)
    if not walk.complete:
        raise Refusal(Code.TOO_LARGE, "Too many formulas lie between these cells to follow them all.")
    return parts
