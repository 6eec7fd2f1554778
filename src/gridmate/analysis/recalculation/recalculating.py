"""Calculates what some edits reach, and settles which of the engine's values can be kept."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gridmate.analysis.engine.calculation import Calculation, with_cells
from gridmate.analysis.engine.cost import foreseen
from gridmate.analysis.engine.job import Computed, Place
from gridmate.analysis.engine.loading import FileFacts
from gridmate.analysis.engine.paths import Parts, cells_of, parts_in, paths_of, places_in, regions_in
from gridmate.analysis.engine.workers import TimedWorker, own_engine
from gridmate.analysis.recalculation.downstream import Downstream, all_guesses, readers
from gridmate.analysis.recalculation.edits import Edits
from gridmate.analysis.recalculation.proof import Proof, prove
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Area, Range, Region
from gridmate.workbook.areas import regions_of
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.following import Trail
from gridmate.workbook.layers import ARRAYS, Array
from gridmate.workbook.references import range_of
from gridmate.workbook.results import Position, Results, SheetResults
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import Value, same_value
from gridmate.workbook.workbook import Workbook

MAX_SECONDS = 120
MAX_SPILLED_CELLS = 1_000_000

# A spill of a new size reaches other cells, and those may spill in their turn.
_MAX_ROUNDS = 12
_MOST_REASONS = 20
_OTHERS = "They follow from still other formulas that the engine cannot be trusted with."
_NEVER_CALCULATED = "had no saved value, so the engine cannot be checked on it"


class NotCalculated(NamedTuple):
    cells: list[Range]
    reason: str
    """A whole sentence. It may quote the workbook, unescaped."""


@dataclass(frozen=True)
class Recalculation:
    workbook: Workbook
    """The edited one, with its new values and spills. A cell that is not calculated has no value."""
    results: Results
    """For `files.editing.results.write_results`."""
    not_calculated: list[NotCalculated]
    notes: list[str]
    """Sentences for the user, such as that calculation is manual."""


def recalculate(
    original: Graph,
    edited: Workbook,
    trail: Trail,
    spilling: Callable[[str], Collection[Position]],
    *,
    is_unfinished: bool = False,
    seconds: float = MAX_SECONDS,
) -> Recalculation:
    """`original` is of the workbook with Excel's values. `trail` has the inserts, deletes and renames since.

    In `edited`, sheets keep their ids, new formulas have no value, and all others have their old ones. `spilling`
    gives those of a sheet's formulas that its file marks as able to spill. With `is_unfinished`, formulas that
    have no value were left so by an earlier recalculation, even if that is all of them.
    """
    recalculating = _Recalculating(Edits(original, edited, trail, spilling, is_unfinished))
    if recalculating.parts:
        try:
            with own_engine(seconds) as timed:
                recalculating.calculate(timed)
        except Refusal as refusal:
            recalculating.give_up(refusal)
    return recalculating.outcome()


class _Recalculating:
    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        self._graph = edits.graph
        """With the spills at the sizes that they last had."""
        self._guesses = all_guesses(self._graph)
        self._tried: set[Region] = set()
        self._values: dict[Place, Value] = {}
        """Those that differ from the edited workbook's."""
        self._unknown: dict[str, set[Place]] = {}
        """Under the reason."""
        self.parts = self._reached()

    def calculate(self, timed: TimedWorker) -> None:
        edits = self._edits
        proof, proved = Proof({}, {}), set[Place]()
        for _ in range(_MAX_ROUNDS):
            paths = paths_of(self._graph, self.parts)
            self._refuse_if_too_long(paths.parts, timed.worker.seconds)
            runs = dict(cells_of(paths.parts))
            formulas = {place for place, run in runs.items() if run.formula}
            if not formulas <= proved:
                proof, proved = prove(timed, edits, runs), formulas
            held = proof.faults | self._never_calculated()
            calculation = Calculation(
                timed,
                [self._graph.workbook],
                self._graph,
                paths,
                changed=edits.written.union(edits.valueless),
                held={place: reason for place, reason in held.items() if place in runs},
                facts=FileFacts(edits.may_spill, edits.spilled, self._tried),
            )
            computed = calculation.computed()
            unsettled = self._follow_spills(formulas - calculation.faults.keys(), computed.spills)
            if not unsettled:
                break
        self._keep(computed, proof, formulas - calculation.faults.keys())
        faults = self._disturbed(calculation.faults) | computed.faults
        faults |= dict.fromkeys(unsettled, "spills over a range whose size does not settle")
        self._leave_downstream(calculation, faults)

    def give_up(self, refusal: Refusal) -> None:
        self._graph, self._values = self._edits.graph, {}
        self._tried.clear()
        places = {place for place, _ in cells_of(parts_in(self._graph, regions_in(self.parts)))}
        self._unknown = {f"The engine could not calculate them. {refusal.message}": places}

    def outcome(self) -> Recalculation:
        edits = self._edits
        unknown = set[Place]().union(*self._unknown.values())
        values = self._values | dict.fromkeys(unknown)
        results = Results(is_complete=not unknown)
        cells = {}
        for place, value in values.items():
            cell = edits.cell(place)
            if place in unknown and not cell.formula and (cell.value is None or edits.is_typed_over(place)):
                continue
            self._results_of(results, place[0]).values[place[1:]] = value
            cells[place] = cell._replace(value=value) if cell.formula or value != "" else Cell()
        was, now = _spills(edits.edited), _spills(self._graph.workbook)
        resized = {}
        for place in was.keys() | now.keys():
            area = self._unknown_spill(place, was.get(place)) if place in unknown else now.get(place)
            if area != was.get(place):
                resized[place] = area
                self._results_of(results, place[0]).spills[place[1:]] = area or Area.of_cell(*place[1:])
        workbook = with_cells(_with_spills(edits.edited, resized), cells)
        left = [NotCalculated(self._ranges(places), reason) for reason, places in self._unknown.items()]
        return Recalculation(workbook, results, left, list(self._notes()))

    def _unknown_spill(self, anchor: Place, area: Area | None) -> Area | None:
        """It keeps its size, unless Excel would then take a typed cell for one of its own, and overwrite it."""
        places = places_in(anchor[0], area) if area else []
        return None if any(place != anchor and self._edits.is_typed_over(place) for place in places) else area

    def _reached(self) -> Parts:
        return Downstream(self._graph, self._guesses).of([*self._edits.changed, *self._tried], self._edits.stirred)

    def _refuse_if_too_long(self, parts: Parts, seconds: float) -> None:
        count, needed = foreseen(self._graph, parts)
        if needed > seconds:
            cause = f"These {count:,} formulas could take {needed:,.0f} seconds"
            raise Refusal(Code.TOO_LARGE, f"{cause}, and the limit is {seconds:g}.")

    def _never_calculated(self) -> dict[Place, str]:
        """An earlier recalculation may have left such a cell because the engine gets it wrong."""
        return {} if self._edits.has_no_values else dict.fromkeys(self._edits.valueless, _NEVER_CALCULATED)

    def _follow_spills(self, formulas: set[Place], spills: Mapping[Place, Area]) -> list[Place]:
        """Gives those whose size is new. What is in their way, and what reads them, was not yet in the engine."""
        if sum(area.size for area in spills.values()) > MAX_SPILLED_CELLS:
            raise Refusal(Code.TOO_LARGE, f"They would spill over more than {MAX_SPILLED_CELLS:,} cells.")
        known = _spills(self._graph.workbook)
        anchors = formulas & (known.keys() | spills.keys())
        resized = {place: spills.get(place) for place in anchors if known.get(place) != spills.get(place)}
        if resized:
            for place in resized:
                self._tried.update(Region(place[0], area) for area in (known.get(place), spills.get(place)) if area)
            self._graph = self._graph.updated(_with_spills(self._graph.workbook, resized))
            self._guesses = all_guesses(self._graph)
            self.parts = self._reached()
        return list(resized)

    def _keep(self, computed: Computed, proof: Proof, formulas: set[Place]) -> None:
        edits = self._edits
        vacated = (places for anchor, places in edits.spilled.items() if anchor in formulas)
        values: dict[Place, Value] = {place: None for places in vacated for place in places}
        for place, value in computed.values.items():
            old = edits.old_cell(place).value
            is_as_before = place in proof.values and same_value(value, proof.values[place])
            values[place] = old if is_as_before and old is not None and place not in proof.faults else value
        for place, value in values.items():
            if not same_value(value, edits.cell(place).value):
                self._values[place] = value

    def _disturbed(self, faults: Mapping[Place, str]) -> dict[Place, str]:
        """Those of the faults whose inputs have changed. Any other keeps Excel's value, as it would in Excel."""
        if not faults:
            return {}
        edits = self._edits
        parts = readers(self._graph, self._guesses, [*edits.changed, *regions_of(self._values)])
        for run, areas in parts_in(self._graph, edits.stirred).items():
            parts[run] |= areas
        return {place: faults[place] for place, _ in cells_of(parts) if place in faults}

    def _leave_downstream(self, calculation: Calculation, faults: dict[Place, str]) -> None:
        downstream = Downstream(self._graph, self._guesses)
        reached = {place for place, _ in cells_of(self.parts)} | calculation.runs.keys()
        left: set[Place] = set()
        for places, reason in self._causes(calculation, faults):
            if left.issuperset(places):
                continue
            parts = downstream.of([], regions_of(places))
            fresh = {place for place, _ in cells_of(parts) if place in reached} - left
            if fresh:
                left |= fresh
                self._unknown.setdefault(reason if len(self._unknown) < _MOST_REASONS else _OTHERS, set()).update(fresh)

    def _causes(self, calculation: Calculation, faults: dict[Place, str]) -> Iterator[tuple[list[Place], str]]:
        """Like faults come together, and those from which others follow come first."""
        faults = self._never_calculated() | faults
        by_run = defaultdict(list)
        for place in sorted(faults):
            by_run[self._graph.run_at(*place)].append(place)
        firsts = {places[0]: places for places in by_run.values()}
        alike: defaultdict[str, list[Place]] = defaultdict(list)
        for first in dict.fromkeys([*calculation.origins(faults, among=firsts), *firsts]):
            alike[faults[first]] += firsts[first]
        for reason, places in alike.items():
            yield places, f"{calculation.address(places[0])} {reason}."

    def _results_of(self, results: Results, sheet: int) -> SheetResults:
        name = self._edits.edited.sheets_by_id[sheet].name
        if name not in results.sheets:
            results.sheets[name] = SheetResults()
        return results.sheets[name]

    def _ranges(self, places: Iterable[Place]) -> list[Range]:
        return [range_of(self._edits.edited, region) for region in regions_of(places)]

    def _notes(self) -> Iterator[str]:
        if self._edits.has_no_values and self._values:
            yield (
                "The file was saved without values, so all its formulas were calculated, "
                "and there were none of Excel's to check the engine against."
            )
        elif self.parts and self._edits.edited.calculation == "manual":
            yield (
                "Calculation is manual in this workbook. What follows from the edits was calculated all the same, "
                "but any other value is as Excel last saved it, and may be out of date."
            )


def _spills(workbook: Workbook) -> dict[Place, Area]:
    arrays = ((sheet.id, array) for sheet in workbook.sheets for array in sheet.arrays)
    return {(sheet, area.top, area.left): area for sheet, (area, kind) in arrays if kind == "spill"}


def _with_spills(workbook: Workbook, spills: Mapping[Place, Area | None]) -> Workbook:
    for sheet_id in {place[0] for place in spills}:
        sheet = workbook.sheets_by_id[sheet_id]
        kept = [array for array in sheet.arrays if (sheet_id, *array.area[:2]) not in spills]
        new = [Array(area, "spill") for place, area in spills.items() if area and place[0] == sheet_id]
        workbook = workbook.with_sheet(sheet.with_items(ARRAYS, sorted(kept + new)))
    return workbook
