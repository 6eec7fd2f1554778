"""What the kinds of edit share that write a result which the hub works out, so that it never passes through a model."""

from collections.abc import Iterator

from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.proposals.edits.cells import ContentEdit
from gridmate.proposals.plan import NeedsCalculation, Plan, Planner
from gridmate.protocol.proposals import EditInput
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Region
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.references import spell


class ResultEdit(ContentEdit):
    @classmethod
    def relies_on_everything(cls, asked: EditInput) -> bool:
        return True

    def take_room(self, planner: Planner, height: int, width: int) -> None:
        """Its range becomes the whole result, so one of another size at the claim is refused."""
        top, left, _, _ = self.area
        area = Area(top, left, top + height - 1, left + width - 1)
        if not WHOLE_SHEET.covers(area):
            raise Refusal(Code.INVALID, f"Its {height:,} rows and {width:,} columns pass the edge of the sheet.")
        if self.area.size > 1 and self.area != area:
            raise Refusal(Code.INVALID, f"The result takes {area}, and not {self.area}. Give only its first cell.")
        self.area = area
        self.asked = self.asked.model_copy(update={"range": str(self.place)})
        planner.rely_on(self.sheet, area)
        planner.check_unlocked(self.sheet, area)
        taken = [*self.sheet.merges, *(array.area for array in self.sheet.arrays)]
        if other := next(filter(area.overlap, taken), None):
            raise Refusal(Code.INVALID, f"The result would take {area}, and {other} is merged or an array.")


def require_calculated(planner: Planner, index: WorkbookIndex, sources: list[Region]) -> None:
    """Nothing is recalculated while a plan is made, and stale values would be written as if they were current."""
    for moved in _moved_by_earlier_edits(planner.plan, index.graph):
        if any(map(moved.overlaps, sources)):
            cause = f"It reads {spell(index.workbook, moved)}, which the edits before it change."
            raise NeedsCalculation(Code.INVALID, f"{cause} Propose those first, and this in a second call.")
    for source in sources:
        if stale := index.outdated.within(source):
            place = spell(index.workbook, Region(source.sheet, stale[0]))
            cause = f"It reads {place}, which is out of date."
            raise NeedsCalculation(Code.ENGINE, f"{cause} Calculate the workbook first.")


def _moved_by_earlier_edits(plan: Plan, graph: Graph) -> Iterator[Region]:
    """The formulas whose values are no longer those that the mirror holds."""
    earlier = plan.edits[:-1]
    written = [plan.final_region(edit) for edit in earlier if edit.sets_contents or edit.feeds_formulas]
    starts = [region for region in written if region and region.sheet in plan.after.sheets_by_id]
    yield from (region for edit in earlier for region in plan.final_links(edit) if edit.sets_contents)
    walk = Walk(graph, (), "dependents")
    yield from (region for _, region in walk.in_bulk(starts))
    if (starts and not walk.complete) or any(edit.changes_meanings() for edit in earlier):
        yield from (run.region for run in graph.runs())
