"""The tool that finds the input for which an output takes a given value."""

from typing import Literal

from pydantic import FiniteFloat

from gridmate.analysis.what_if.goal_seek import DIGITS, Sought, goal_seek
from gridmate.analysis.what_if.labels import assumptions, labelled
from gridmate.context.index import WorkbookIndex
from gridmate.protocol.analysis import GoalPoint, GoalSeekResult
from gridmate.text.escape import one_line
from gridmate.tools.recalculating import (
    figure,
    locate_cell,
    locate_input,
    number_in,
    present_text,
    replaced_formulas,
    require_calculated,
)
from gridmate.tools.results import titled
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import Region

_JUMPS_SHOWN = 2


class GoalSeek(WorkbookTool):
    name = "goal_seek"
    description = (
        "Find the value of a cell or range (set) that brings a cell (target) to a number, in a copy of the workbook."
    )

    set: str
    target: str
    to: FiniteFloat

    def title(self) -> str:
        return f"Seeking the {self.set} that brings {self.target} to {self.to:.10g}"

    async def lines(self, view: View) -> list[str]:
        index = view.index
        changed, target = locate_input(index, "set", self.set), locate_cell(index, "target", self.target)
        require_calculated(index, [target])
        sought = await goal_seek(index.graph, changed, target, self.to, view.seconds)
        start, output = number_in(index, changed), number_in(index, target)
        self._chart = GoalSeekResult(
            **labelled(index, target).model_dump(),
            input=labelled(index, changed),
            goal=self.to,
            status=_status(sought),
            now=None if start is None or output is None else GoalPoint(input=start, output=output),
            solutions=sought.solutions,
            curve=sought.curve(),
        )
        return _Wording(index, changed, target).lines(sought, self.to) + assumptions(index)


class _Wording:
    def __init__(self, index: WorkbookIndex, changed: Region, target: Region) -> None:
        self._index = index
        self._changed = changed
        self._target = target

    def lines(self, sought: Sought, goal: float) -> list[str]:
        index, changed, target = self._index, self._changed, self._target
        lines = [
            f"Goal: {titled(index, target)} = {figure(index, target, goal)}",
            f"Now: {present_text(index, changed)} gives {present_text(index, target)}",
            *replaced_formulas(index, [changed]),
        ]
        if _status(sought) == "several":
            lines.append("There are several solutions. The nearest comes first; say which make sense.")
        lines += (f"Solution, checked by recalculating: {self._point(point)}" for point in sought.solutions)
        for low, high in sought.stretches:
            ends = f"{self._input(low)} to {self._input(high)}"
            lines.append(f"Every value of {titled(index, changed)} that was tried from {ends} meets the goal too.")
        if not sought.solutions:
            lines += self._why_none(sought, goal)
        if sought.obstacle:
            lines.append(f"Some values could not be calculated, because {one_line(sought.obstacle)}.")
        if not sought.is_thorough:
            lines.append("The search was cut short, so it may have missed solutions.")
        return lines

    def _why_none(self, sought: Sought, goal: float) -> list[str]:
        low, high = map(self._input, sought.bounds)
        lines = [f"No solution was found for {titled(self._index, self._changed)} from {low} to {high}."]
        for before, after in sought.jumps[:_JUMPS_SHOWN]:
            outputs = " to ".join(figure(self._index, self._target, point.output) for point in (before, after))
            lines.append(
                f"At {titled(self._index, self._changed)} = {self._input(after.input)}, "
                f"{titled(self._index, self._target)} jumps across the goal, from {outputs}."
            )
        if sought.tried and not sought.jumps:
            nearest = min(sought.tried, key=lambda point: abs(point.output - goal))
            lines.append(f"Nearest: {self._point(nearest)}")
        return lines

    def _point(self, point: GoalPoint) -> str:
        index = self._index
        is_rounded = point.input == float(f"{point.input:.{DIGITS}g}")
        value = figure(index, self._changed, point.input, DIGITS if is_rounded else 15)
        output = figure(index, self._target, point.output)
        return f"{titled(index, self._changed)} = {value} gives {titled(index, self._target)} = {output}"

    def _input(self, value: float) -> str:
        return figure(self._index, self._changed, value)


def _status(sought: Sought) -> Literal["solved", "several", "jump", "none"]:
    if len(sought.solutions) > 1 or sought.stretches:
        return "several"
    if sought.solutions:
        return "solved"
    return "jump" if sought.jumps else "none"
