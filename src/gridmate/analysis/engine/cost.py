"""Foresees how long some formulas would take, so that a calculation that cannot end in time is refused at once.

The rates are those of `benchmarks/what_if_size.py`, in seconds of one core.
"""

from collections.abc import Iterable, Iterator

from gridmate.analysis.engine.helper_sheet import GROWING_TOTALS, LEAST_TOTALLED
from gridmate.analysis.engine.job import Place
from gridmate.analysis.engine.mending import needs_no_mark
from gridmate.analysis.engine.paths import Parts, functions_of, place_of
from gridmate.analysis.engine.rewriting import Meanings
from gridmate.analysis.engine.shortcuts import ASKING_PLACES, SMALL_RANGE, Reading, readings, steady_look_up
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import MAX_ROWS, Area, Region
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.links import Link
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.walk import some_reached

MAX_FORMULAS = 250_000

# Each different formula is traced and rewritten once, however far it is filled.
_EACH_RUN = 1.8e-4
_EACH_RUNS_REFERENCE = 2.5e-5
_EACH_CELL = 5e-5
_EACH_CELLS_REFERENCE = 4e-6
_EACH_CELLS_CALL = 3.5e-5
# For a total or a look-up that takes a shortcut.
_EACH_SHORTCUT = 7e-5
# For each cell of a range that a formula goes through. A look-up goes through half of one line of it.
_EACH_SUMMED = 3e-8
_EACH_SEARCHED = 3.5e-8
_EACH_MULTIPLIED = 5e-7
_EACH_NOTED = 1e-6
# For each calculated cell in a large range that a formula reads, and for each pair that may spill.
_EACH_AWAITED = 6e-6
_EACH_AWAITED_PAIR = 7e-10
_LEAST_FILL = 100
_TESTING = frozenset({"SUMIF", "SUMIFS", "COUNTIF", "COUNTIFS", "AVERAGEIF", "AVERAGEIFS", "MAXIFS", "MINIFS"})
_SEARCHING = frozenset({"VLOOKUP", "HLOOKUP", "XLOOKUP", "MATCH", "XMATCH"})
# The machine may be slower, or busy with other work.
_MARGIN = 1.5
# If all the workbook's formulas need less of the time than this, finding the paths is itself quick.
_NEGLIGIBLE_SHARE = 0.05


def refuse_if_too_many(graph: Graph, changed: list[Region], watched: list[Region], seconds: float) -> None:
    """Comes before the paths are found, since following so many formulas would itself take seconds."""
    if graph.run_count * _EACH_RUN < seconds * _NEGLIGIBLE_SHARE:
        return
    above = _count_past_limit(some_reached(graph, watched, "precedents"), seconds)
    below = above and _count_past_limit(some_reached(graph, changed, "dependents"), seconds)
    if below:
        raise Refusal(
            Code.TOO_LARGE,
            f"At least {below:,} different formulas follow from what would be set, and at least {above:,} lead to "
            "what is watched. There is no time to calculate them. Watch nearer cells.",
        )


def refuse_if_too_many_above(graph: Graph, watched: Region, seconds: float) -> None:
    """As `refuse_if_too_many`, where all the inputs of a cell would be set."""
    if above := _count_past_limit(some_reached(graph, [watched], "precedents"), seconds):
        raise Refusal(
            Code.TOO_LARGE,
            f"At least {above:,} different formulas lead to that cell, and there is no time to calculate them. "
            "Name the inputs to try, or a nearer cell.",
        )


def refuse_if_too_long(graph: Graph, parts: Parts, seconds: float) -> None:
    count, needed = foreseen(graph, parts)
    if count > MAX_FORMULAS:
        raise Refusal(Code.TOO_LARGE, f"Over {MAX_FORMULAS:,} formulas lie between these cells. Watch nearer ones.")
    if needed > seconds:
        raise Refusal(
            Code.TOO_LARGE,
            f"The {count:,} formulas between these cells could take {needed:,.0f} seconds, "
            f"and the limit is {seconds:g}. Watch nearer cells.",
        )


def foreseen(graph: Graph, parts: Parts) -> tuple[int, float]:
    """How many formulas they are, and the seconds to allow for proving the engine on them and calculating them once."""
    forecast = _Forecast(graph, parts)
    counts = {run: min(run.area.size, sum(area.size for area in areas)) for run, areas in parts.items()}
    needed = sum(_seconds_to_load(run, cells) + forecast.seconds_to_read(run, cells) for run, cells in counts.items())
    return sum(counts.values()), needed * _MARGIN


class _Forecast:
    """Of the time that the ranges take."""

    def __init__(self, graph: Graph, parts: Parts) -> None:
        self._graph = graph
        self._parts = parts
        self._meanings = Meanings(graph.workbook, graph.resolver)
        self._started: set[Place] = set()
        """The first cells of the ranges with a shortcut. The engine goes through each of those once."""
        self._fills = [
            (Region(run.sheet, area), self._may_spill(run))
            for run, areas in parts.items()
            for area in areas
            if area.size >= _LEAST_FILL
        ]

    def seconds_to_read(self, run: Run, cells: int) -> float:
        middle = _middle(run.area)
        ranges = [(link, read) for link in run.links if (read := link.read_by(middle)) and read.size > 1]
        if not ranges:
            return 0
        shortcuts = list(self._shortcuts(run, middle))
        spared = {reference.area(*middle[:2]) for reading in shortcuts for reference in reading.references}
        seconds = len(shortcuts) * cells * _EACH_SHORTCUT
        for link, read in ranges:
            if read not in spared:
                seconds += self._seconds_to_scan(run, link) + self._seconds_to_await(run, link, read, cells)
            elif (start := (link.sheet, read.top, read.left)) not in self._started:
                self._started.add(start)
                seconds += self._seconds_to_await(run, link, read, cells=1)
        return seconds

    def _shortcuts(self, run: Run, middle: Area) -> Iterator[Reading]:
        for reading in readings(self._meanings.plain(run.formula, place_of(run.region))) if run.formula else ():
            if _is_shared_total(reading, middle) or steady_look_up(self._graph, self._parts, run, reading):
                yield reading

    def _may_spill(self, run: Run) -> bool:
        plain = run.formula and self._meanings.plain(run.formula, place_of(run.region))
        return plain is not None and not needs_no_mark(plain, run.area)

    def _seconds_to_scan(self, run: Run, link: Link) -> float:
        extent = self._graph.workbook.sheets_by_id[link.sheet].extent
        seconds = 0.0
        for area in self._parts[run]:
            read = link.read_by(_middle(area))
            if not read:
                continue
            if held := extent and read.overlap(extent):
                seconds += 2 * area.size * _seconds_to_go_through(held, functions_of(run))
            if read.size <= SMALL_RANGE and read != link.read_by(area):
                seconds += area.size * read.size * _EACH_NOTED
        return seconds

    def _seconds_to_await(self, run: Run, link: Link, read: Area, cells: int) -> float:
        if read.size <= SMALL_RANGE:
            return 0
        awaited = spilling = 0
        for (sheet, area), may_spill in self._fills:
            if part := sheet == link.sheet and area.overlap(read):
                awaited += part.size
                spilling += part.size * may_spill
        is_copied = read == link.read_by(run.area) and read.height < MAX_ROWS and not functions_of(run) & ASKING_PLACES
        return (1 if is_copied else cells) * (awaited * _EACH_AWAITED + spilling**2 * _EACH_AWAITED_PAIR)


def _count_past_limit(runs: Iterable[Run], seconds: float) -> int:
    """How many of them are too many, even at one cell each. 0 if there is time for all."""
    needed = 0.0
    for count, run in enumerate(runs, 1):
        needed += _seconds_to_load(run, cells=1)
        if needed * _MARGIN > seconds:
            return count
    return 0


def _seconds_to_load(run: Run, cells: int) -> float:
    references = len(run.formula.references) if run.formula else 0
    each_cell = _EACH_CELL + references * _EACH_CELLS_REFERENCE + len(functions_of(run)) * _EACH_CELLS_CALL
    return _EACH_RUN + references * _EACH_RUNS_REFERENCE + cells * each_cell


def _is_shared_total(reading: Reading, cell: Area) -> bool:
    """Its range begins at a fixed place, so it is the total of the cell before, or grows from that."""
    if not reading.is_total or reading.function not in GROWING_TOTALS:
        return False
    _, rows, columns, _ = reference = reading.references[0]
    area = reference.area(*cell[:2])
    if not area or area.size < LEAST_TOTALLED:
        return False
    span = columns if area.height == 1 else rows
    return span is None or span.first_fixed


def _seconds_to_go_through(area: Area, functions: frozenset[str]) -> float:
    if "SUMPRODUCT" in functions:
        return area.size * _EACH_MULTIPLIED
    if functions & (_TESTING | GROWING_TOTALS):
        return area.size * _EACH_SUMMED
    return max(area.height, area.width) * _EACH_SEARCHED if functions & _SEARCHING else 0


def _middle(area: Area) -> Area:
    return Area.of_cell((area.top + area.bottom) // 2, (area.left + area.right) // 2)
