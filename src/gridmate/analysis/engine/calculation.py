"""Some formulas, loaded into the engine once and calculated for many scenarios."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from gridmate.analysis.engine import driver
from gridmate.analysis.engine.cost import refuse_if_too_long, refuse_if_too_many
from gridmate.analysis.engine.job import LOOP_TOLERANCE, TOLERANCE, Answer, Computed, Content, Place, Scenario, agree
from gridmate.analysis.engine.limits import UNREADABLE, why_not
from gridmate.analysis.engine.loading import FileFacts, Loader
from gridmate.analysis.engine.paths import Paths, cells_of, find_paths, functions_of, places_in, regions_in, values_in
from gridmate.analysis.engine.subtotals import SKIPPING_HIDDEN_ROWS, shows_its_rows
from gridmate.analysis.engine.workers import TimedWorker
from gridmate.protocol.changes import CellError
from gridmate.workbook.addresses import Range, Region
from gridmate.workbook.areas import regions_of
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.resolver import Resolver
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.layers import HIDDEN
from gridmate.workbook.sheet import Cell, Row
from gridmate.workbook.values import Value
from gridmate.workbook.workbook import Workbook

# Scenarios differ in their cost, and the machine in its load, so only this share of the time left is planned for.
_PLANNED_SHARE = 0.6


class Calculation:
    """`proved` are the workbooks whose values the engine will be held to. The first is the base of every scenario.

    In `graph`, a changed cell reads all that it reads in any scenario.
    """

    def __init__(
        self,
        timed: TimedWorker,
        proved: Sequence[Workbook],
        graph: Graph,
        paths: Paths,
        *,
        changed: Collection[Place] = (),
        watched: Sequence[Place] = (),
        held: Mapping[Place, str] | None = None,
        facts: FileFacts | None = None,
    ) -> None:
        """`held` are faults that are known already."""
        self._worker, self._deadline = timed
        self._proved = proved
        self._base = proved[0]
        self._graph = graph
        self._changed = changed
        self._seconds_spent = 0.0
        self._scenarios_timed = 0
        self.paths = paths
        self.runs = dict(cells_of(paths.parts))
        """The cells to calculate, each with its run."""
        self._loader = Loader(self._base, graph, paths, self.runs, facts)
        self.faults = self._loader.with_whole_arrays({**(held or {}), **self._find_faults()})
        """Those that the engine cannot calculate, each with the reason. They keep the values that they have."""
        self._job = self._loader.job(changed, list(watched), self.faults)
        self._worker.call(driver.load, self._job)

    @classmethod
    def between(
        cls,
        timed: TimedWorker,
        proved: Sequence[Workbook],
        graph: Graph,
        changed: Collection[Place],
        watched: Sequence[Place],
    ) -> "Calculation":
        """Of the formulas on the way from the changed cells to the watched ones, if there is time for them."""
        starts, ends, seconds = regions_of(changed), regions_of(watched), timed.worker.seconds
        refuse_if_too_many(graph, starts, ends, seconds)
        paths = find_paths(graph, starts, ends)
        refuse_if_too_long(graph, paths.parts, seconds)
        return cls(timed, proved, graph, paths, changed=changed, watched=watched)

    def content(self, place: Place, cell: Cell, resolver: Resolver | None = None) -> Content:
        """The cell as a patch holds it. `resolver` gives names other meanings than they have in the base."""
        if cell.formula and place in self.runs and place not in self.faults:
            return self._loader.formula_text(place, cell.formula, resolver)
        return cell.value

    def answers(self, scenarios: Sequence[Scenario], *, afresh: bool = False) -> list[Answer]:
        """With `afresh`, nothing is kept from earlier scenarios."""
        start = time.monotonic()
        found = self._worker.call(driver.answers, scenarios, afresh)
        if not afresh:
            self._seconds_spent += time.monotonic() - start
            self._scenarios_timed += len(scenarios)
        return found

    def computed(self, scenario: Scenario = ()) -> Computed:
        return self._worker.call(driver.computed, scenario)

    def affordable(self) -> int:
        """How many more scenarios like those so far there is time for."""
        left = max(self._deadline - time.monotonic(), 0)
        each = self._seconds_spent / max(self._scenarios_timed, 1)
        return int(left * _PLANNED_SHARE / max(each, 1e-6))

    def differences(self, computed: Computed, excels: Workbook) -> dict[Place, str]:
        """The cells for which the engine did not give the values that Excel gave in that workbook."""
        expected = values_in(excels, regions_in(self.paths.parts))
        slack = LOOP_TOLERANCE if self._job.iterative and self._job.looped else TOLERANCE
        found = {}
        for place in self._job.calculated:
            mine, excel = computed.values[place], expected.get(place)
            if not agree(mine, excel, TOLERANCE, slack):
                found[place] = _difference(self.runs[place], mine, excel, excels)
        for place in computed.spills.keys() & self.runs.keys():
            if computed.spills[place] != self._job.spills.get(place) and place not in self._changed:
                found.setdefault(place, "spills over other cells in the engine than in Excel")
        return found

    def origins(self, faults: Collection[Place], among: Collection[Place] | None = None) -> Iterator[Place]:
        """The faults that are not merely passed on from another, in order. Those in a loop have none."""
        for place in sorted(faults if among is None else among):
            if not any(source in faults for source in self._sources(place)):
                yield place

    def address(self, place: Place) -> Range:
        return Range.of_cell(self._base.sheets_by_id[place[0]].name, *place[1:])

    def _find_faults(self) -> dict[Place, str]:
        loader = self._loader
        unknown = self._worker.call(driver.unknown_functions, set().union(*loader.functions.values()))
        reasons = {run: reason for run in self.paths.parts if (reason := self._cannot_calculate(run, unknown))}
        # Any other formula was read by Excel, and is caught when it gives another value. One cell speaks for its run.
        samples = {self.runs[place]: place for place in self._changed if place in self.runs}
        texts = {
            place: loader.formula_text(place, run.formula).text
            for run, place in samples.items()
            if run.formula and run not in reasons and place not in loader.table_cells
        }
        for place in self._worker.call(driver.unreadable, texts) if texts else ():
            reasons[self.runs[place]] = UNREADABLE
        return {place: reasons[run] for place, run in cells_of({run: self.paths.parts[run] for run in reasons})}

    def _cannot_calculate(self, run: Run, unknown: set[str]) -> str | None:
        loader, sheets = self._loader, self._base.sheets_by_id
        if not run.formula or (run.sheet, *run.area[:2]) in loader.table_cells:
            return None
        functions = loader.functions[run]
        if "TABLE" in functions:
            return "is in a data table that has lost an input cell or an edge"
        if reason := why_not(self._base, run, loader.plain[run], functions, unknown) or loader.why_not_mended(run):
            return reason
        skipping = functions & SKIPPING_HIDDEN_ROWS
        if not skipping or all(sheets[link.sheet].items(HIDDEN) is not None for link in run.links):
            return None
        if not shows_its_rows(run, self.paths.parts[run], self._proved, self._movable_in):
            return f"uses {min(skipping)}, which passes over hidden rows, and Gridmate cannot tell which it leaves out"
        return None

    def _movable_in(self, region: Region) -> Iterator[Place]:
        areas = [part for run, part in self._graph.parts_in(region) if run in self.paths.parts]
        areas += [area for sheet, area in regions_of(self._changed) if sheet == region.sheet]
        for part in filter(None, map(region.area.overlap, areas)):
            places = places_in(region.sheet, part)
            yield from (place for place in places if place in self.runs or place in self._changed)

    def _sources(self, place: Place) -> Iterator[Place]:
        """The formula cells that a cell reads."""
        for region in self._graph.precedents(Region.of_cell(*place)):
            for run, part in self._graph.parts_in(region):
                yield from places_in(run.sheet, part)


def with_cells(workbook: Workbook, cells: Mapping[Place, Cell]) -> Workbook:
    by_row: defaultdict[int, defaultdict[int, dict[int, Cell]]] = defaultdict(lambda: defaultdict(dict))
    for (sheet_id, number, column), cell in cells.items():
        by_row[sheet_id][number][column] = cell
    for sheet_id, changed in by_row.items():
        sheet = workbook.sheets_by_id[sheet_id]
        rows = []
        for number, new in changed.items():
            merged = dict(sheet.row(number).cells()) | new
            filled = [(column, *merged[column]) for column in sorted(merged) if merged[column][:2] != (None, None)]
            rows.append((number, Row(*zip(*filled, strict=True))))
        workbook = workbook.with_sheet(sheet.with_rows(rows))
    return workbook


def _difference(run: Run, mine: Value, excel: Value, excels: Workbook) -> str:
    if mine == CellError("#NAME?"):
        return UNREADABLE
    text = f"is {_brief(excel)} in Excel, but {_brief(mine)} in the engine with nothing changed"
    if functions := functions_of(run):
        text = f"({', '.join(sorted(functions))}) {text}"
    if excels.calculation == "manual":
        text += "; calculation is manual, so Excel's may be out of date"
    return text


def _brief(value: Value) -> str:
    if isinstance(value, CellError):
        return value.error
    return f"{value:.10g}" if isinstance(value, float) else repr(value)[:60]
