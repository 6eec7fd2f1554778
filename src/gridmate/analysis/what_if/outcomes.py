"""Scenarios over one version of a workbook, and which of the engine's answers to them can be trusted."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gridmate.analysis.engine.calculation import Calculation, with_cells
from gridmate.analysis.engine.job import Answer, Place, agree
from gridmate.analysis.engine.paths import cell_at, cells_of, place_of, upstream
from gridmate.analysis.engine.workers import TimedWorker, with_engine
from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Range, Region
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import Value, is_number
from gridmate.workbook.workbook import Workbook

# What adding in another order can change in a double.
NOISE = 1e-11

UNSETTLED = "the workbook's circular references do not settle on a value"

Changes = Mapping[Region, Cell]
"""Each region is one cell. A change with a formula is calculated; any other gives its value."""


class Outcome(NamedTuple):
    cell: Region
    before: Value
    after: Value
    obstacle: str | None = None
    """Why `after` is unknown. It may quote the workbook, unescaped."""
    linked: bool = True
    """False if no formula leads to the cell from a changed one."""

    @property
    def number(self) -> float | None:
        return self.after if is_number(self.after) else None


class Scenarios:
    """Finds the formulas on the way and proves the engine on them once, however many scenarios follow.

    Every scenario sets the cells of `always`, so what their own formulas read does not matter. They have there the
    formulas that they will be given, if any. Scenarios may also give values to the cells of `sometimes`.
    """

    def __init__(
        self,
        timed: TimedWorker,
        graph: Graph,
        watch: Sequence[Region],
        always: Changes,
        sometimes: Iterable[Region] = (),
    ) -> None:
        self._present = present = graph.workbook
        self._watch = watch
        self._changed = {place_of(region) for region in (*always, *sometimes)}
        _refuse_arrays(present, self._changed)
        settings = {place_of(region): cell for region, cell in always.items()}
        self._graph = graph.updated(with_cells(present, settings))
        base = with_cells(present, {place: Cell(self._value(place)) for place in settings})
        calculation = Calculation.between(timed, [base], self._graph, self._changed, list(map(place_of, watch)))
        self._calculation = calculation
        self.faults = calculation.differences(calculation.computed(), present) | calculation.faults
        """The cells on the way that the engine cannot be trusted with, each with the reason."""
        (self._unchanged,) = self._calculation.answers([()])
        self._upstream = cache(lambda cell: upstream(self._graph, [cell]))

    def outcomes(self, scenarios: Sequence[Changes], *, afresh: bool = False) -> list[list[Outcome]]:
        """For each scenario, those of the watched cells."""
        content = self._calculation.content
        patches = [{place_of(at): content(place_of(at), cell) for at, cell in each.items()} for each in scenarios]
        answers = self._calculation.answers([[patch] for patch in patches], afresh=afresh)
        return [[self._outcome(answer, number) for number in range(len(self._watch))] for answer in answers]

    def affordable(self) -> int:
        """How many more scenarios like the last ones there is time for."""
        return self._calculation.affordable()

    def first_outcomes(self, scenarios: Sequence[Changes]) -> list[Outcome]:
        """Of the first watched cell. Refuses after one scenario if there is no time for the rest."""
        found = self.outcomes(scenarios[:1])
        most = self.affordable() + 1
        if len(scenarios) > most:
            raise Refusal(
                Code.TOO_LARGE,
                f"It needs {len(scenarios):,} recalculations, and there is time for about {most:,}. Ask for fewer.",
            )
        found += self.outcomes(scenarios[1:])
        return [outcomes[0] for outcomes in found]

    def obstacle(self) -> str | None:
        """Why the first watched cell gets no answer in any scenario."""
        return self._obstacle(self._watch[0], self.faults)

    def require_answers(self) -> None:
        """Refuses if no scenario could tell anything about the first watched cell."""
        cell = self._watch[0]
        address = self._calculation.address(place_of(cell))
        if not self._is_linked(cell):
            raise Refusal(Code.INVALID, f"{address} does not depend on what would be set. Use trace to see its inputs.")
        if obstacle := self.obstacle():
            raise Refusal(Code.ENGINE, f"{address} cannot be recalculated, because {obstacle}. Do not estimate it.")

    def _outcome(self, answer: Answer, number: int) -> Outcome:
        cell = self._watch[number]
        before, after = self._value(place_of(cell)), answer.values[number]
        if not self._is_linked(cell):
            return Outcome(cell, before, before, linked=False)
        if not answer.settled:
            return Outcome(cell, before, None, UNSETTLED)
        if obstacle := self._obstacle(cell, self.faults | answer.faults | self._calculation.faults):
            return Outcome(cell, before, None, obstacle)
        is_calculated = place_of(cell) in self._calculation.runs
        if is_calculated and agree(after, self._unchanged.values[number], NOISE, NOISE):
            return Outcome(cell, before, before)
        return Outcome(cell, before, after)

    def _is_linked(self, cell: Region) -> bool:
        return place_of(cell) in self._calculation.runs or place_of(cell) in self._changed

    def _obstacle(self, cell: Region, faults: Mapping[Place, str]) -> str | None:
        """Names a fault that the cell depends on, and that is not merely passed on from another."""
        if not faults:
            return None
        calculation = self._calculation
        parts, guesses = self._upstream(cell)
        between = cells_of({run: areas for run, areas in parts.items() if run in calculation.paths.parts})
        met = {place for place, _ in between if place in faults}
        if not met:
            return None
        first = next(calculation.origins(met), min(met))
        is_guessed = any(
            sheet == first[0] and area.contains(*first[1:]) and run is not calculation.runs[first]
            for (run, _), regions in guesses.items()
            for sheet, area in regions
        )
        fault = f"{calculation.address(first)} {faults[first]}"
        return f"{fault}, and INDIRECT or OFFSET may read it" if is_guessed else fault

    def _value(self, place: Place) -> Value:
        return cell_at(self._present, place).value


async def what_if(graph: Graph, changes: Changes, watch: Sequence[Region], seconds: float) -> list[Outcome]:
    def job(timed: TimedWorker) -> list[Outcome]:
        (outcomes,) = Scenarios(timed, graph, watch, changes).outcomes([changes])
        if any(outcome.obstacle == UNSETTLED for outcome in outcomes):
            raise Refusal(Code.ENGINE, f"With this change, {UNSETTLED}.")
        return outcomes

    return await with_engine(job, seconds)


def all_set_to(region: Region, value: float) -> Changes:
    return {Region.of_cell(region.sheet, *at): Cell(value) for at in region.area.positions()}


def _refuse_arrays(workbook: Workbook, places: Iterable[Place]) -> None:
    for sheet_id, row, column in places:
        sheet = workbook.sheets_by_id[sheet_id]
        if any(area.size > 1 and area.contains(row, column) for area, _ in sheet.arrays):
            address = Range.of_cell(sheet.name, row, column)
            raise Refusal(Code.INVALID, f"{address} is part of an array or a data table, so it cannot be set.")
