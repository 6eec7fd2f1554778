"""The tool that splits an output's move between two versions among the edits that caused it."""

from pydantic import Field

from gridmate.analysis.bridge import bridge
from gridmate.context.index import WorkbookIndex
from gridmate.protocol.analysis import Bridge, BridgeStep
from gridmate.text.escape import one_line, quoted
from gridmate.tools.recalculating import address, figure, locate_cell, move_text
from gridmate.tools.results import titled
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import Region

_RANGES_SHOWN = 5


class SplitMove(WorkbookTool):
    name = "bridge"
    tells_past = True
    description = (
        "Why a cell moved between two versions: each edit's effect alone, and its share. Shares sum to the move."
    )

    cell: str
    since: str = Field("", description="As in changes. Without it, the last question before an edit.")
    until: str = Field("", description="Without it, now. cell is the address at this version.")

    def title(self) -> str:
        return f"Splitting the move in {self.cell}"

    async def lines(self, view: View) -> list[str]:
        compared = await view.compare(self.since, self.until)
        index = compared.later.index
        output = locate_cell(index, "cell", self.cell)
        self._chart = found = await bridge(compared.comparison, index, output, view.seconds)
        versions = f"From version {compared.since} to version {compared.until}"
        if found.old is None or found.new is None:
            return [f"{versions}, {titled(index, output)}: {one_line(found.reason or '')}"]
        ends = f"{figure(index, output, found.old)} → {figure(index, output, found.new)}"
        move = move_text(index, output, found.new - found.old)
        return [f"{versions}, {titled(index, output)}: {ends} ({move})", *_causes(index, output, found)]


def _causes(index: WorkbookIndex, output: Region, found: Bridge) -> list[str]:
    lines = [_step_line(index, output, step) for step in found.steps]
    if found.reason:
        unexplained = move_text(index, output, found.unexplained)
        lines.append(f"Unexplained in {address(index, output)}: {unexplained}. Do not estimate its causes.")
        lines.append(one_line(found.reason))
    elif not found.steps:
        lines.append("No edit between these versions moves it. For an earlier move, find its edits with changes.")
    if len(found.steps) > 1:
        lines.append("Alone is the move under that step only. Share is its mean effect over the orders of the steps.")
    return [*lines, *found.notes]


def _step_line(index: WorkbookIndex, output: Region, step: BridgeStep) -> str:
    cells = ", ".join(step.cells[:_RANGES_SHOWN])
    if len(step.cells) > _RANGES_SHOWN:
        cells += ", …"
    effects = f"alone {move_text(index, output, step.alone)}, share {move_text(index, output, step.share)}"
    cause = f"{one_line(cells)} {quoted(step.label)} ({one_line(step.description)})".lstrip()
    return f"{cause} moves {address(index, output)}: {effects}"
