"""The tool that ranks an output's inputs by how far each moves it."""

from typing import Annotated

from pydantic import Field

from gridmate.analysis.what_if.labels import assumptions, labelled
from gridmate.analysis.what_if.tornado import MAX_INPUTS, Swing, moved, tornado
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.protocol.analysis import TornadoBar, TornadoChart
from gridmate.text.escape import one_line
from gridmate.tools.recalculating import (
    MAX_SET,
    address,
    figure,
    locate_cell,
    locate_cells,
    number_in,
    outcome_text,
    require_calculated,
)
from gridmate.tools.results import titled
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import Region
from gridmate.workbook.layout.display import DIGITS
from gridmate.workbook.references import range_of

_BARS = 15
_NAMED_LEFT_OUT = 5


class Tornado(WorkbookTool):
    name = "tornado"
    description = (
        "Rank an output's inputs by effect: each is moved down and up by a share of its own value. "
        "Without inputs, all its typed numbers. A range moves as one."
    )

    output: str
    inputs: Annotated[list[str], Field(max_length=MAX_INPUTS)] = []
    by: Annotated[float, Field(gt=0, le=1)] = 0.1

    def title(self) -> str:
        return f"Ranking the inputs of {self.output}"

    async def lines(self, view: View) -> list[str]:
        index = view.index
        output = locate_cell(index, "output", self.output)
        require_calculated(index, [output])
        now = number_in(index, output)
        if now is None:
            raise Refusal(Code.INVALID, f"{range_of(index.workbook, output)} holds no number.")
        given = locate_cells(index, "inputs", self.inputs, MAX_SET) if self.inputs else []
        swings, left_out = await tornado(index, output, given, self.by, view.seconds)
        if swings[_BARS:]:
            left_out[f"smaller than these {_BARS}"] = [swing.input for swing in swings[_BARS:]]
        notes = [_left_out_note(index, reason, regions) for reason, regions in left_out.items()]
        bars = [self._bar(index, swing) for swing in swings[:_BARS]]
        self._chart = TornadoChart(**labelled(index, output).model_dump(), now=now, by=self.by, bars=bars, notes=notes)

        lines = [f"Now: {titled(index, output)} = {figure(index, output, now)}"]
        if bars:
            lines.append(f"Each input is moved by {self._percent} of its own value, in a copy. The widest comes first.")
        else:
            lines.append("No input was found that moves it.")
        for swing, bar in zip(swings, bars, strict=False):
            for way, value, outcome in (("down", bar.down, swing.down), ("up", bar.up, swing.up)):
                setting = f"to {value}" if swing.input.area.size == 1 else self._percent
                result = f"{address(index, output)} = {outcome_text(index, outcome)}"
                lines.append(f"{titled(index, swing.input)} {way} {setting}: {result}")
        return [*lines, *map(one_line, notes), *assumptions(index)]

    @property
    def _percent(self) -> str:
        return f"{self.by * 100:g}%"

    def _bar(self, index: WorkbookIndex, swing: Swing) -> TornadoBar:
        down, up = f"-{self._percent}", f"+{self._percent}"
        value = number_in(index, swing.input)
        if value is not None and swing.input.area.size == 1:
            down, up = (figure(index, swing.input, moved(value, share), DIGITS) for share in (-self.by, self.by))
        named = labelled(index, swing.input).model_dump()
        return TornadoBar(**named, down=down, up=up, at_down=swing.down.number, at_up=swing.up.number)


def _left_out_note(index: WorkbookIndex, reason: str, regions: list[Region]) -> str:
    named = [str(range_of(index.workbook, region)) for region in regions[:_NAMED_LEFT_OUT]]
    if len(regions) > _NAMED_LEFT_OUT:
        named.append(f"and {len(regions) - _NAMED_LEFT_OUT:,} more")
    return f"Left out ({reason}): {', '.join(named)}"
