"""The tool that recalculates an output for each value of one input, or each pair of values of two."""

from itertools import product
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from gridmate.analysis.what_if import Outcome, sweep
from gridmate.analysis.what_if.labels import assumptions, labelled
from gridmate.protocol.analysis import LabelledCell, SweepAxis, SweepGrid
from gridmate.tools.recalculating import (
    address,
    figure,
    locate_cell,
    locate_input,
    number_in,
    outcome_text,
    present_text,
    replaced_formulas,
    require_calculated,
)
from gridmate.tools.results import capped
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View


class Varied(BaseModel):
    cell: str
    values: Annotated[list[FiniteFloat], Field(min_length=1)]


class Sweep(WorkbookTool):
    name = "sweep"
    description = (
        "A sensitivity table: recalculate an output for each value of a cell or range, or each pair of values of two."
    )

    output: str
    vary: Annotated[list[Varied], Field(min_length=1, max_length=2)]

    def title(self) -> str:
        return f"Recalculating {self.output} over {' and '.join(each.cell for each in self.vary)}"

    async def lines(self, view: View) -> list[str]:
        index = view.index
        output = locate_cell(index, "output", self.output)
        require_calculated(index, [output])
        inputs = [locate_input(index, "vary", each.cell) for each in self.vary]
        values = [each.values for each in self.vary]
        outcomes = await sweep(index.graph, output, list(zip(inputs, values, strict=True)), view.seconds)
        points = list(product(*values))
        axes = [
            SweepAxis(**labelled(index, cell).model_dump(), now=number_in(index, cell), values=each.values)
            for cell, each in zip(inputs, self.vary, strict=True)
        ]
        self._chart = _grid(labelled(index, output), number_in(index, output), axes, outcomes)

        def line(point: tuple[float, ...], outcome: Outcome) -> str:
            settings = (
                f"{address(index, cell)} = {figure(index, cell, value)}"
                for cell, value in zip(inputs, point, strict=True)
            )
            return f"{', '.join(settings)}: {address(index, output)} = {outcome_text(index, outcome)}"

        now = (present_text(index, cell) for cell in (*inputs, output))
        lines = [f"Now: {', '.join(now)}", "In a copy of the workbook:"]
        lines += capped(map(line, points, outcomes), len(points), "The pane shows them all.")
        return lines + replaced_formulas(index, inputs) + assumptions(index)


def _grid(output: LabelledCell, now: float | None, axes: list[SweepAxis], outcomes: list[Outcome]) -> SweepGrid:
    columns = axes[1] if len(axes) > 1 else None
    width = len(columns.values) if columns else 1
    numbers = [outcome.number for outcome in outcomes]
    values = [numbers[start : start + width] for start in range(0, len(numbers), width)]
    return SweepGrid(**output.model_dump(), now=now, rows=axes[0], columns=columns, values=values)
