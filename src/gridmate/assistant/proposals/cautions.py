"""The edits that wait for a click in every mode."""

from collections.abc import Iterator

from gridmate.assistant.proposals.plan import Plan, Planned
from gridmate.assistant.proposals.reach import reaches_outside, sends_by
from gridmate.assistant.proposals.wording import count
from gridmate.protocol.proposals import Caution
from gridmate.workbook.addresses import Range
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.formulas import Formula

LARGE_CELLS = 1_000


def cautions_for(plan: Plan, graph: Graph, earlier_cells: int = 0) -> list[list[Caution]]:
    """For each edit. `earlier_cells` are those that the turn has already written with no click."""
    outlets = _Outlets(graph.updated(plan.after))
    found, cells = [], earlier_cells
    for planned in plan.edits:
        cautions = [*_outside(planned, outlets, plan), *_losses(planned)]
        if cells <= LARGE_CELLS < cells + planned.size:
            message = f"With this edit, the reply changes more than {LARGE_CELLS:,} cells."
            cautions.append(Caution(kind="large", message=message))
        cells += planned.size
        found.append(cautions)
    return found


class _Outlets:
    """The workbook's formulas that send their inputs out, such as one that came in with a pasted sheet."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        formulas = {run.formula for run in graph.runs() if run.formula}
        senders = {formula: function for formula in formulas if (function := sends_by(formula, graph.workbook))}
        self._runs = {run: senders[run.formula] for run in graph.runs() if run.formula in senders}

    def fed_by(self, block: Block) -> str | None:
        if not self._runs:
            return None
        walk = Walk(self._graph, [block], "dependents")
        run = next((step.run for step in walk if step.run in self._runs), None)
        if run is None and not walk.complete:
            run = next(iter(self._runs))
        if run is None:
            return None
        return f"{self._runs[run]} in {Range(self._graph.workbook.sheets_by_id[run.sheet].name, run.area)}"


def _outside(planned: Planned, outlets: _Outlets, plan: Plan) -> Iterator[Caution]:
    feeds = planned.edit.kind in ("formula", "number", "text", "name")
    if planned.formula and (way := reaches_outside(planned.formula, plan.after)):
        yield Caution(kind="outside", message=f"The formula {way}.")
    elif feeds and (place := plan.final_place(planned)) and (outlet := outlets.fed_by(place)):
        yield Caution(kind="outside", message=f"It feeds {outlet}, which can send it out of the workbook.")


def _losses(planned: Planned) -> Iterator[Caution]:
    old = [planned.sheet.cell(*at) for at in planned.cells]
    formulas = sum(cell.formula is not None for cell in old)
    if planned.edit.kind == "delete":
        lost = f"Deletes {count(len(old), 'filled cell')}" if old else "Deletes empty cells"
        yield Caution(kind="deletes", message=f"{lost}. Undo brings back contents and number formats, but no styling.")
    elif planned.edit.kind in ("clear", "text") and None in planned.cells.values():
        yield Caution(kind="deletes", message=f"Empties {count(len(old), 'cell')}.")
    elif planned.edit.kind in ("number", "text", "formula") and formulas and _is_constant(planned.formula):
        yield Caution(kind="overwrites", message=f"Replaces {count(formulas, 'formula')} with a constant.")
    elif planned.replaces:
        yield Caution(kind="overwrites", message=f"The name now refers to {planned.replaces[1:200]}.")


def _is_constant(formula: Formula | None) -> bool:
    """`=1200` is as much a hard-code as 1200."""
    return formula is None or not (formula.references or syntax_of(formula).mentions)
