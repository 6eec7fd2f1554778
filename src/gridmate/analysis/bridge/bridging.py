"""Calculates an output with any of its causes made, once the engine has given Excel's values at both ends."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import count
from operator import itemgetter

from gridmate.analysis.bridge.causes import Cause, find_causes, step_of
from gridmate.analysis.bridge.overlay import Overlay, Repointed
from gridmate.analysis.bridge.shares import Group, Splitter
from gridmate.analysis.engine.calculation import Calculation
from gridmate.analysis.engine.job import Patch, Place, Scenario
from gridmate.analysis.engine.paths import cell_at, functions_of, place_of, places_in, users_of, values_in
from gridmate.analysis.engine.workers import TimedWorker, with_engine
from gridmate.analysis.what_if.labels import labelled
from gridmate.analysis.what_if.outcomes import NOISE, UNSETTLED
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.protocol.analysis import Bridge
from gridmate.workbook.addresses import Region
from gridmate.workbook.comparison import Comparison
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.resolver import Resolver
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import is_number, same_value

# Each cause is recalculated alone, to find the largest. Past this many, causes are first grouped by where they are.
_MAX_TRIED_ALONE = 500
# Each round holds only the cells where faults begin. After so many, all that still differ are held.
_CAREFUL_ROUNDS = 8
# These give other values once the other version's rows or columns are inserted, though what uses them often does not.
_COUNTING_LINES = frozenset({"MATCH", "XMATCH", "ROW", "ROWS", "COLUMN", "COLUMNS"})
_FINDING_BY_PLACE = _COUNTING_LINES | {"INDEX", "OFFSET", "INDIRECT", "VLOOKUP", "HLOOKUP", "COUNTBLANK"}
_HELD = -1
"""Stands among the causes' numbers for the held cells' taking their newer values."""


async def bridge(comparison: Comparison, index: WorkbookIndex, output: Region, seconds: float) -> Bridge:
    """`index` and `output`, which is one cell, are of the newer version. What cannot be done is given as the reason."""
    back = comparison.alignment.inverse
    new = cell_at(index.workbook, place_of(output))
    was_at = back.region(output)
    old = cell_at(back.new, place_of(was_at)) if was_at else Cell()
    unsplit = Bridge(
        **labelled(index, output).model_dump(),
        old=old.value if is_number(old.value) else None,
        new=new.value if is_number(new.value) else None,
        steps=[],
        unexplained=0,
        method="none",
    )
    if index.workbook.sheets_by_id[output.sheet].excluded or (was_at and back.new.sheets_by_id[was_at.sheet].excluded):
        return unsplit.model_copy(
            update={"old": None, "reason": "The cell's sheet is excluded in one of the versions."}
        )
    if unsplit.old is None or unsplit.new is None:
        before = _shown(old) if was_at else "not there"
        unsplit.reason = f"Only a move between two numbers can be split. The cell was {before}, and is {_shown(new)}."
        return unsplit
    unsplit.unexplained = unsplit.new - unsplit.old
    if index.workbook.values_only or back.new.values_only:
        unsplit.reason = "A version's formulas could not be read from its file, so the move cannot be split."
        return unsplit
    if index.outdated.within(output):
        unsplit.reason = "The cell has not been calculated since the last edits, so its value does not reflect them."
        return unsplit
    try:
        return await with_engine(lambda timed: _Bridging(timed, comparison, index, output).split(unsplit), seconds)
    except Refusal as refusal:
        unsplit.reason = f"The move could not be recalculated. {refusal.message}"
        return unsplit


class _Bridging:
    def __init__(self, timed: TimedWorker, comparison: Comparison, index: WorkbookIndex, output: Region) -> None:
        self._index = index
        self._overlay = overlay = Overlay(comparison)
        self._output = overlay.place(*place_of(output))
        self._is_shifted = any(pair.is_shifted for pair in comparison.alignment.pairs.values())
        graph = index.graph.updated(overlay.either())
        users = {name: _cells_using(graph, name) for name in overlay.repointed}
        edited = overlay.edited.keys() | overlay.deleted.keys()
        # A cell may have been recalculated for a reason that no edit shows, such as another workbook or the clock.
        changed = edited.union(overlay.recalculated, *users.values())
        calculation = Calculation.between(timed, [overlay.old, overlay.new], graph, changed, [self._output])
        self._calculation = calculation

        on_the_way = {*values_in(graph.workbook, calculation.paths.reads), *calculation.runs, self._output}
        self._causes = find_causes(overlay, index, edited & on_the_way)
        self._causes += (Cause("name", (), name=name) for name in users if users[name] & calculation.runs.keys())
        self._everything = frozenset({_HELD, *range(len(self._causes))})
        self._users = set().union(*users.values()) & calculation.runs.keys()
        """The cells that read a repointed name. What the engine is given for one depends on more than one cause."""
        self._held: dict[Place, str] = {}
        self._hold(calculation.faults)

    def split(self, unsplit: Bridge) -> Bridge:
        self._prove_both_ends()
        # This also times a whole recalculation, by which the groups are planned.
        if None in self._outputs([frozenset(), self._everything]):
            raise Refusal(Code.ENGINE, f"In the engine, {UNSETTLED}.")
        groups, notes = self._groups()
        overlay, held = self._overlay, frozenset({_HELD})
        if any(not same_value(cell_at(overlay.old, at).value, cell_at(overlay.new, at).value) for at in self._held):
            groups.append(held)
        split = Splitter(self._outputs, self._calculation.affordable).split(groups, apart=held)
        noise = NOISE * max(abs(unsplit.old or 0), abs(unsplit.new or 0))
        steps = []
        for group, alone, share in split.shares:
            if _HELD not in group and max(abs(alone), abs(share)) > noise:
                causes = [self._causes[number] for number in sorted(group)]
                steps.append(step_of(overlay, self._index, causes, alone, share))
        steps.sort(key=lambda step: -abs(step.share))
        rest = unsplit.unexplained - math.fsum(step.share for step in steps)
        unexplained = rest if abs(rest) > noise else 0
        reason = self._reason()
        if unexplained and not reason:
            reason = "The engine and Excel differ in their last digits, as they do where a value is iterated."
        found = {"steps": steps, "unexplained": unexplained, "reason": reason, "method": split.method}
        return unsplit.model_copy(update=found | {"notes": notes + split.notes})

    def _prove_both_ends(self) -> None:
        calculation, overlay = self._calculation, self._overlay
        ends = (frozenset[int](), overlay.old, "older"), (self._everything, overlay.new, "newer")
        for round_number in count():
            faults: dict[Place, str] = {}
            for made, excels, age in ends:
                scenario = self._scenario(made)
                found = calculation.differences(calculation.computed(scenario), excels)
                found |= calculation.answers([scenario])[0].faults
                faults |= {at: f"{why}, in the {age} version" for at, why in found.items() if at not in self._held}
            if not faults:
                return
            origins = list(calculation.origins(faults)) if round_number < _CAREFUL_ROUNDS else []
            if self._is_shifted and origins and self._output not in faults:
                origins = [at for at in origins if not self._functions(at) & _COUNTING_LINES]
                if not origins:
                    return
            # What fails in one cell of a filled formula fails in the next for the same reason.
            runs = {calculation.runs.get(place) for place in origins or faults}
            alike = [place for place in sorted(faults) if calculation.runs.get(place) in runs]
            self._hold({place: self._worded(place, faults[place]) for place in (*origins, *alike)})

    def _worded(self, place: Place, fault: str) -> str:
        if self._is_shifted and self._functions(place) & _FINDING_BY_PLACE:
            return f"{fault}; it finds cells by their place, which inserted or deleted rows or columns may have changed"
        return fault

    def _hold(self, faults: dict[Place, str]) -> None:
        """From now on these cells have Excel's values, and so has the rest of any array that they are in."""
        self._held |= faults
        for sheet in self._overlay.old.sheets:
            for area, _ in sheet.arrays:
                places = places_in(sheet.id, area)
                if reason := next(filter(None, map(faults.get, places)), None):
                    self._held |= dict.fromkeys(places, reason)
        # A patch must stay the same object from one scenario to the next, for as long as it is right.
        self._patch = cache(self._make_patch)
        self._users_patch = cache(self._make_users_patch)
        self._held_patch = cache(self._make_held_patch)

    def _groups(self) -> tuple[list[Group], list[str]]:
        """One for each cause, unless there is no time to try so many."""
        numbers = range(len(self._causes))
        most = max(1, min(_MAX_TRIED_ALONE, self._calculation.affordable() // 2))
        if len(numbers) <= most:
            return [frozenset({number}) for number in numbers], []
        firsts = [cause.places[0] if cause.places else (0, 0, 0) for cause in self._causes]
        for word, key in (("column", itemgetter(0, 2)), ("sheet", itemgetter(0))):
            groups = defaultdict(set)
            for number, place in enumerate(firsts):
                groups[key(place)].add(number)
            if len(groups) <= most:
                note = f"There are {len(numbers):,} edits, so those in each {word} are taken as one."
                return list(map(frozenset, groups.values())), [note]
        return [frozenset(numbers)], [
            f"There are {len(numbers):,} edits and no time to try each, so they are one step."
        ]

    def _outputs(self, sets: list[Group]) -> list[float | None]:
        outputs: list[float | None] = []
        for (value,), faults, settled in self._calculation.answers([self._scenario(made) for made in sets]):
            is_sound = settled and faults.keys() <= self._held.keys()
            outputs.append(value if is_sound and is_number(value) else None)
        return outputs

    def _scenario(self, made: Group) -> Scenario:
        numbers = made - {_HELD}
        touching_users = frozenset(number for number in numbers if self._patch(number)[1])
        patches = [self._patch(number)[0] for number in numbers]
        return [*patches, self._users_patch(touching_users), self._held_patch(_HELD in made)]

    def _make_patch(self, number: int) -> tuple[Patch, bool]:
        """Also tells whether the cause touches the cells that read repointed names, which are left out of it."""
        cause = self._causes[number]
        places = (place for place in cause.places if place not in self._users and place not in self._held)
        patch = {place: self._calculation.content(place, cell_at(self._overlay.new, place)) for place in places}
        return patch, bool(cause.name) or not self._users.isdisjoint(cause.places)

    def _make_users_patch(self, numbers: Group) -> Patch:
        if not numbers:
            return {}
        overlay, causes = self._overlay, [self._causes[number] for number in numbers]
        names = overlay.names_with([cause.name for cause in causes if cause.name])
        resolver = Resolver(replace(overlay.old, names=names))
        edited = {place for cause in causes for place in cause.places}
        patch = {}
        for place in self._users - self._held.keys():
            cell = cell_at(overlay.new if place in edited else overlay.old, place)
            patch[place] = self._calculation.content(place, cell, resolver)
        return patch

    def _make_held_patch(self, is_new: bool) -> Patch:
        workbook = self._overlay.new if is_new else self._overlay.old
        return {place: cell_at(workbook, place).value for place in self._held}

    def _reason(self) -> str | None:
        if not self._held:
            return None
        overlay = self._overlay
        moved = (at for at in self._held if cell_at(overlay.old, at).value != cell_at(overlay.new, at).value)
        first = next(moved, next(iter(self._held)))
        others = f" and {len(self._held) - 1:,} more cells keep" if len(self._held) > 1 else " keeps"
        return (
            f"{overlay.address(first)} {self._held[first]}. So it{others} Excel's values, "
            "and the steps leave out whatever an edit does by that way."
        )

    def _functions(self, place: Place) -> frozenset[str]:
        run = self._calculation.runs.get(place)
        return functions_of(run) if run else frozenset()


def _cells_using(graph: Graph, repointed: Repointed) -> set[Place]:
    runs = users_of(graph, [repointed.new.name.casefold()])
    return {place for run in runs for place in places_in(*run.region)}


def _shown(cell: Cell) -> str:
    if isinstance(cell.value, str):
        return "text"
    return show_value(cell) or "empty"
