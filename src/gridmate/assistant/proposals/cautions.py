"""The edits that wait for a click in every mode."""

from collections.abc import Callable, Iterator
from functools import cache

from gridmate.assistant.proposals.plan import Plan, Planned
from gridmate.assistant.proposals.reach import Reach
from gridmate.assistant.proposals.wording import count
from gridmate.protocol.proposals import Caution
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.formulas import Formula

LARGE_CELLS = 1_000


def cautions_for(plan: Plan, graph: Graph, earlier_cells: int = 0) -> list[list[Caution]]:
    """For each edit. `earlier_cells` are those that the turn has already written with no click."""
    outlets = _Outlets(graph)
    found, cells = [], earlier_cells
    for planned in plan.edits:
        cautions = [*_outside(planned, outlets), *_losses(planned)]
        if cells <= LARGE_CELLS < cells + planned.size:
            message = f"With this edit, the reply changes more than {LARGE_CELLS:,} cells."
            cautions.append(Caution(kind="large", message=message))
        cells += planned.size
        found.append(cautions)
    return found


class _Outlets:
    """The workbook's formulas that send their inputs out, such as one that came in with a pasted sheet.

    Each edit is judged against the workbook before its stage. However edits are chained to reach such a formula, one
    of them must write to a cell that already feeds it.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._senders = _senders(graph)

    def fed_by(self, planned: Planned) -> str | None:
        if not self._senders or planned.edit.kind not in ("formula", "number", "text", "name"):
            return None
        if self._graph.workbook is not planned.stage.before:
            self._graph = self._graph.updated(planned.stage.before)
            self._senders = _senders(self._graph)
        return next((outlet for outlet, feeds in self._senders.items() if feeds(planned)), None)


def _senders(graph: Graph) -> dict[str, Callable[[Planned], bool]]:
    """By function, a test of whether an edit feeds any formula that uses it."""
    sends_by = cache(Reach(graph.workbook).sends_by)
    runs: dict[str, list[Run]] = {}
    for run in graph.runs():
        if run.formula and (function := sends_by(run.formula)):
            runs.setdefault(function, []).append(run)
    return {function: _feeding(graph, senders) for function, senders in runs.items()}


def _feeding(graph: Graph, runs: list[Run]) -> Callable[[Planned], bool]:
    walk = Walk(graph, [run.block for run in runs], "precedents")
    steps = list(walk)
    on_the_way = (*runs, *(step.run for step in steps if step.run))
    if not walk.complete or any(run.untraceable - {"external link"} for run in on_the_way):
        return lambda planned: True
    return lambda planned: any(s.block.sheet == planned.sheet.id and s.block.area.overlap(planned.area) for s in steps)


def _outside(planned: Planned, outlets: _Outlets) -> Iterator[Caution]:
    if planned.formula and (way := Reach(planned.stage.before).outside(planned.formula)):
        yield Caution(kind="outside", message=f"The formula {way}.")
    elif function := outlets.fed_by(planned):
        message = f"A formula in the workbook uses {function}, and can send what is written here to the outside."
        yield Caution(kind="outside", message=message)


def _losses(planned: Planned) -> Iterator[Caution]:
    old = [planned.sheet.cell(*at) for at in planned.cells]
    formulas = sum(cell.formula is not None for cell in old)
    if planned.edit.kind == "delete":
        lost = f"Deletes {count(len(old), 'filled cell')}" if old else "Deletes empty cells"
        lost += f", and leaves #REF! in {count(planned.breaks, 'formula')}" if planned.breaks else ""
        yield Caution(kind="deletes", message=f"{lost}. Undo brings back contents and number formats, but no styling.")
    elif planned.edit.kind in ("clear", "text") and None in planned.cells.values():
        yield Caution(kind="deletes", message=f"Empties {count(len(old), 'cell')}.")
    elif planned.edit.kind in ("number", "text", "formula") and formulas and _is_constant(planned.formula):
        yield Caution(kind="overwrites", message=f"Replaces {count(formulas, 'formula')} with a constant.")
    elif planned.replaces:
        yield Caution(kind="overwrites", message=f"The name is in use already, for {planned.replaces[1:200]}.")


def _is_constant(formula: Formula | None) -> bool:
    """`=1200` is as much a hard-code as 1200."""
    return formula is None or not (formula.references or syntax_of(formula).mentions)
