"""The edits that wait for a click in every mode."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import Plan, PlannedEdit
from gridmate.proposals.totals import totals_that_miss
from gridmate.protocol.proposals import Caution
from gridmate.text.phrases import some
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Region
from gridmate.workbook.areas import without
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.loops import Loops, find_loops
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.layers import PIVOTS, PROTECTION
from gridmate.workbook.references import spell

# More than a user would look through after the fact.
LARGE_CELLS = 1_000
# More than a few lines of inputs. A table that is rewritten cell by cell passes every test of a single edit.
MANY_VALUES = 24

_SENDS = "A formula in the workbook uses {}, and can send what is written here to the outside."
_PEEKS = "This feeds a formula that can read an excluded sheet, so it may bring other figures of that sheet into view."


class Written(NamedTuple):
    """How much a reply has written since the user's last click."""

    cells: int = 0
    values: int = 0
    """The typed values that it has replaced."""

    def plus(self, *edits: PlannedEdit) -> "Written":
        cells = sum(edit.size for edit in edits)
        values = sum(len(edit.replaced()) for edit in edits)
        return Written(self.cells + cells, self.values + values)


NOTHING_WRITTEN = Written()
PAST_THE_LIMITS = Written(LARGE_CELLS + 1, MANY_VALUES + 1)
"""For edits that are no reply's: only the edit that passes a limit is warned of it."""


def cautions_for(plan: Plan, graph: Graph, earlier: Written = NOTHING_WRITTEN) -> list[list[Caution]]:
    """For each edit."""
    outlets = _Outlets(graph)
    after = graph.updated(plan.after)
    loops = _loops_from(plan, after)
    found = []
    for edit in plan.edits:
        written = earlier.plus(edit)
        cautions = (
            _outside(edit, outlets),
            edit.loss() or _many_values(earlier, written),
            *edit.side_effects(graph),
            _protected(edit),
            _in_pivot(edit),
            _circular(plan, edit, after, loops),
            _left_out(plan, edit, after),
            _large(earlier, written),
        )
        found.append([caution for caution in cautions if caution])
        earlier = written
    return found


def _large(before: Written, after: Written) -> Caution | None:
    if before.cells <= LARGE_CELLS < after.cells:
        return Caution(kind="large", message=f"With this edit, the reply changes more than {LARGE_CELLS:,} cells.")
    return None


def _many_values(before: Written, after: Written) -> Caution | None:
    if before.values <= MANY_VALUES < after.values:
        message = f"With this edit, the reply writes over more than {MANY_VALUES} typed values."
        return Caution(kind="overwrites", message=message)
    return None


def _protected(edit: PlannedEdit) -> Caution | None:
    """The playground would take the write, a file refuses it, and in Excel it would stop the proposal half way."""
    items = edit.sheet.items(PROTECTION) or ()
    is_about_tab = edit.structural and edit.area == WHOLE_SHEET
    if not items or is_about_tab or edit.names_defined(edit.asked):
        return None
    unlocked = [item.area for item in items if item.area != WHOLE_SHEET]
    if edit.sets_contents and not without(edit.area, unlocked):
        return None
    return Caution(kind="protected", message=f"The sheet {edit.sheet.name} is protected, so this may be refused.")


def _in_pivot(edit: PlannedEdit) -> Caution | None:
    if edit.area == WHOLE_SHEET or not (edit.sets_contents or edit.moves_references):
        return None
    for pivot in edit.sheet.items(PIVOTS) or ():
        part = pivot.area.overlap(edit.area)
        # Lines that are inserted at its first, or that take all of it, leave no pivot table changed in part.
        if part and part != pivot.area and (edit.sets_contents or edit.empties() or part[:2] != pivot.area[:2]):
            message = f"It changes part of the pivot table “{pivot.name[:60]}”, which may be refused."
            return Caution(kind="protected", message=message)
    return None


def _loops_from(plan: Plan, after: Graph) -> Loops:
    """A loop through a written cell lies among that cell's dependents, so the rest of the workbook is not searched."""
    starts = [region for edit in plan.edits for region in plan.final_links(edit)]
    walk = Walk(after, starts, "dependents")
    loops = find_loops(after, among={step.run: None for step in walk if step.run})
    return Loops(loops.found, loops.complete and walk.complete)


def _circular(plan: Plan, edit: PlannedEdit, after: Graph, loops: Loops) -> Caution | None:
    links = plan.final_links(edit)
    if not links:
        return None
    names = {name.casefold() for name in edit.names_defined(edit.asked)}
    for loop in loops.found:
        is_in_loop = any(part.overlaps(link) for part in loop for link in links)
        if is_in_loop and (not names or _uses_a_name(after, loop, names)):
            through = some([spell(plan.after, part) for part in loop], most=3)
            return Caution(kind="circular", message=f"This is part of a circular reference, through {through}.")
    if not loops.complete:
        return Caution(kind="circular", message="Too much depends on this to check it for circular references.")
    return None


def _uses_a_name(graph: Graph, regions: tuple[Region, ...], names: set[str]) -> bool:
    formulas = (run.formula for region in regions for run in graph.runs_in(region) if run.formula)
    return any(mention.word in names for formula in formulas for mention in syntax_of(formula).mentions)


def _left_out(plan: Plan, edit: PlannedEdit, after: Graph) -> Caution | None:
    totals = totals_that_miss(plan, edit, after)
    if not totals:
        return None
    places = some([spell(plan.after, total) for total in totals])
    message = f"These cells lie just outside the range that is totalled in {places}, so they will not count there"
    # Whether a write by an add-in extends a table is up to the host and the user's settings.
    around = Area(edit.area.top - 1, edit.area.left - 1, edit.area.bottom, edit.area.right)
    if any(table.sheet == edit.sheet.id and table.area.overlap(around) for table in plan.after.tables):
        message += " unless the table is extended"
    return Caution(kind="left_out", message=f"{message}.")


class _Outlets:
    """The workbook's formulas that send their inputs out, or whose inputs choose what to show of an excluded sheet.

    Each edit is judged against the workbook before its stage. However edits are chained to reach such a formula, one
    of them must write to a cell that already feeds it.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._feeds = _outlets(graph)

    def warning(self, edit: PlannedEdit) -> str | None:
        if not self._feeds or not edit.feeds_formulas:
            return None
        if self._graph.workbook is not edit.stage.before:
            self._graph = self._graph.updated(edit.stage.before)
            self._feeds = _outlets(self._graph)
        return next((warning for warning, feeds in self._feeds.items() if feeds(edit)), None)


def _outlets(graph: Graph) -> dict[str, Callable[[PlannedEdit], bool]]:
    """By warning, a test of whether an edit feeds a formula that calls for it."""
    sends_by = cache(FormulaAccess(graph.workbook).sends_by)
    excluded = {sheet.id for sheet in graph.workbook.sheets if sheet.excluded}
    senders: dict[str, list[Run]] = {}
    peekers = []
    for run in graph.runs():
        if run.formula and (function := sends_by(run.formula)):
            senders.setdefault(_SENDS.format(function), []).append(run)
        elif excluded and ("INDIRECT" in run.untraceable or any(link.sheet in excluded for link in run.links)):
            peekers.append(run)
    found = {warning: _feeding(graph, runs, or_untraceably=True) for warning, runs in senders.items()}
    if peekers:
        found[_PEEKS] = _feeding(graph, peekers, or_untraceably=False)
    return found


def _feeding(graph: Graph, runs: list[Run], *, or_untraceably: bool) -> Callable[[PlannedEdit], bool]:
    walk = Walk(graph, [run.region for run in runs], "precedents")
    steps = list(walk)
    on_the_way = (*runs, *(step.run for step in steps if step.run))
    if not walk.complete or (or_untraceably and any(run.untraceable - {"external link"} for run in on_the_way)):
        return lambda edit: True
    return lambda edit: any(step.region.overlaps(edit.region) for step in steps)


def _outside(edit: PlannedEdit, outlets: _Outlets) -> Caution | None:
    if edit.formulas:
        access = FormulaAccess(edit.stage.before)
        if ways := sorted(filter(None, map(access.outside, edit.formulas))):
            return Caution(kind="outside", message=f"{'The' if len(edit.formulas) == 1 else 'A'} formula {ways[0]}.")
    if warning := outlets.warning(edit):
        return Caution(kind="outside", message=warning)
    return None
