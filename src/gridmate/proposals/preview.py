"""What the user sees before deciding: each cell before and after, and the outputs that should move."""

from functools import reduce
from itertools import accumulate, islice

from gridmate.analysis.what_if import what_if
from gridmate.analysis.what_if.labels import labelled
from gridmate.context.changes import describe_changes
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import marked_label
from gridmate.context.wording import figure
from gridmate.errors import Refusal
from gridmate.proposals.cautions import LARGE_CELLS, NOTHING_WRITTEN, Written, cautions_for
from gridmate.proposals.needs import needs_of
from gridmate.proposals.plan import Plan, PlannedEdit
from gridmate.proposals.reports import moved_cells
from gridmate.proposals.writes import after_write
from gridmate.protocol.proposals import CellPreview, ProposedEdit, PutCells
from gridmate.workbook.addresses import Range, Region
from gridmate.workbook.comparison import CellChange, Differences
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.layers.lookup import LayerLookup
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.layout.meaning import is_plain_link
from gridmate.workbook.sheet import Cell

# Of the outputs, and of the checks: enough for a model's headline figures, and quick to recalculate.
_WATCHED = 12
# Even in a very large proposal, each edit shows what it does.
_ALWAYS_SHOWN = 3
_UNKNOWN = "not calculated"


def preview(plan: Plan, index: WorkbookIndex, earlier: Written = NOTHING_WRITTEN) -> list[ProposedEdit]:
    """Every cell is shown, unless the proposal is so large as to carry a warning."""
    proposed = []
    room = LARGE_CELLS
    all_cautions = cautions_for(plan, index.graph, earlier)
    all_needs = needs_of(plan, index.graph, index.graph.updated(plan.after))
    for edit, cautions, needs in zip(plan.edits, all_cautions, all_needs, strict=True):
        cells = []
        for at, before, after in islice(edit.shown_cells(), max(room, _ALWAYS_SHOWN)):
            # Not before a cell needs its label, since indexing a sorted ledger anew takes seconds.
            index = index.updated(edit.stage.after)
            cell = str(Range.of_cell(edit.sheet.name, *at))
            label = marked_label(index, Region.of_cell(edit.sheet.id, *at), str(index.naming(edit.sheet.id, *at)))
            cells.append(CellPreview(cell=cell, label=label, before=before, after=after))
        room -= len(cells)
        proposed.append(
            ProposedEdit(
                **edit.asked.model_dump(),
                description=edit.describe(),
                size=edit.size,
                cells=cells,
                picture=edit.picture(),
                warnings=cautions,
                notes=edit.notes if cells else [*edit.notes, *_out_of_sight(edit)],
                needs=needs,
                structural=edit.structural,
            )
        )
    return _with_parts_joined(plan, proposed)


def _out_of_sight(edit: PlannedEdit) -> list[str]:
    """For an edit that lists no cells to mark. One that hides or shows its lines says so itself."""
    if edit.structural:
        return []
    for sheet in (edit.sheet, edit.stage.after.sheets_by_id.get(edit.sheet.id, edit.sheet)):
        if sheet.visibility == "visible" and not LayerLookup(sheet.layers).hidden.cover(edit.area):
            return []
    return ["This is hidden from view."]


def _with_parts_joined(plan: Plan, proposed: list[ProposedEdit]) -> list[ProposedEdit]:
    places = [count - 1 for count in accumulate(not edit.is_part for edit in plan.edits)]
    joined: list[ProposedEdit] = []
    for edit, shown, place in zip(plan.edits, proposed, places, strict=True):
        needs = [need.model_copy(update={"edit": places[need.edit]}) for need in shown.needs]
        shown.needs = [need for need in needs if need.edit != place]
        if not edit.is_part:
            joined.append(shown)
            continue
        whole = joined[-1]
        whole.size += shown.size
        whole.cells += shown.cells
        whole.warnings += [warning for warning in shown.warnings if warning not in whole.warnings]
        whole.notes += shown.notes
        whole.needs += shown.needs
        whole.structural |= shown.structural
    return joined


async def expected_moves(plan: Plan, index: WorkbookIndex, seconds: float) -> list[CellPreview] | None:
    """None where a what-if cannot tell, which includes all that deletes cells or repoints a name."""
    # Not at the top, since `gridmate apply` needs none of asyncio, which is slow to import.
    from asyncio import to_thread

    if not all(edit.is_foreseeable() for edit in plan.edits):
        return None if index.key_cells.outputs or index.key_cells.checks else []
    index, changes, outputs = await to_thread(_as_what_if, plan, index)
    if not (outputs and changes):
        return []
    if len(changes) > LARGE_CELLS:
        return None
    try:
        outcomes = await what_if(index.graph, changes, outputs, seconds)
    except Refusal:
        return None
    moves = []
    unknown = []
    for outcome in sorted(outcomes, key=lambda outcome: outcome.cell):
        sheet, (row, column, _, _) = outcome.cell
        old = index.workbook.sheets_by_id[sheet].cell(row, column)
        new = old._replace(value=outcome.after)
        if outcome.obstacle:
            named = labelled(index, outcome.cell)
            before = figure(old, index.workbook.date1904)
            unknown.append(CellPreview(cell=named.cell, label=named.label, before=before, after=_UNKNOWN))
        elif show_value(old) != show_value(new):
            moves.append(CellChange(sheet, CellEdit(row, column, old, new), "assistant"))
    sources = [move for move in moves if not is_plain_link(move.edit.old.formula)]
    return moved_cells(describe_changes(index, Differences(sources or moves))) + unknown


def _as_what_if(plan: Plan, index: WorkbookIndex) -> tuple[WorkbookIndex, dict[Region, Cell], list[Region]]:
    """The workbook with only the structural edits made, the cells to change in that, and the outputs to watch."""
    structural = (step.write for step in plan.steps if not isinstance(step.write, PutCells))
    index = index.updated(reduce(after_write, structural, index.workbook))
    places = (plan.final_place(edit, at) for edit in plan.edits if edit.sets_contents for at in edit.cells)
    changes = {place: plan.after.sheets_by_id[place.sheet].cell(*place.area[:2]) for place in places if place}
    watched = [*index.key_cells.outputs[:_WATCHED], *index.key_cells.checks[:_WATCHED]]
    last_cells = (Region.of_cell(sheet, area.bottom, area.right) for sheet, area in watched)
    return index, changes, list(dict.fromkeys(last_cells))
