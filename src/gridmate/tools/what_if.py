"""The tool that recalculates a copy of the workbook with other inputs."""

import math
from collections.abc import Iterator

from pydantic import BaseModel

from gridmate.analysis.what_if import Outcome, what_if
from gridmate.analysis.what_if.labels import assumptions
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Code, Refusal
from gridmate.proposals.edits import read_number
from gridmate.text.escape import one_line
from gridmate.tools.recalculating import (
    MAX_SET,
    figure,
    held,
    locate_cells,
    outcome_text,
    require_calculated,
)
from gridmate.tools.results import capped, titled
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import Region
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import Value, is_number, same_value

MAX_WATCHED = 200


class Setting(BaseModel):
    cell: str
    value: bool | float | str | None


class WhatIf(WorkbookTool):
    name = "what_if"
    description = (
        "Recalculate a copy of the workbook with some cells set to other values (0.1 for 10%) or formulas, and give "
        "the watched cells before and after. Cells may be ranges or names. Nothing in Excel changes."
    )

    set: list[Setting]
    watch: list[str]

    def title(self) -> str:
        return f"Trying other values in {', '.join(setting.cell for setting in self.set[:5])}"

    async def lines(self, view: View) -> list[str]:
        index = view.index
        targets = locate_cells(index, "set", [setting.cell for setting in self.set], MAX_SET)
        changes: dict[Region, Cell] = {}
        for setting, region in zip(self.set, targets, strict=True):
            changes |= dict(_new_cells(index, region, setting.value))
        watch = [cell for region in locate_cells(index, "watch", self.watch, MAX_WATCHED) for cell in _cells(region)]
        require_calculated(index, watch)
        outcomes = await what_if(index.graph, changes, watch, view.seconds)

        settings = (_setting_line(index, region, cell) for region, cell in changes.items())
        lines = ["If, in a copy of the workbook:", *capped(settings, len(changes), "All were set.", 1_000), "Then:"]
        lines += capped((_outcome_line(index, each) for each in outcomes), len(outcomes), "Watch fewer cells at once.")
        return lines + assumptions(index)


def _cells(region: Region) -> Iterator[Region]:
    return (Region.of_cell(region.sheet, *at) for at in region.area.positions())


def _new_cells(index: WorkbookIndex, region: Region, value: Value) -> Iterator[tuple[Region, Cell]]:
    """Text with a digit must be a number or a date where it replaces a number, since a sum would pass over it."""
    old = held(index, region)
    if isinstance(value, str) and value.startswith("="):
        new = Cell(None, Formula.parse(value, *region.area[:2]))
    elif isinstance(value, str) and is_number(old.value) and any(map(str.isdigit, value)):
        new = Cell(read_number(value, index.workbook.date1904)[0])
    else:
        new = Cell(value)
    if isinstance(new.value, float) and not math.isfinite(new.value):
        raise Refusal(Code.INVALID, "A value must be finite.")
    return ((cell, new._replace(format=old.format)) for cell in _cells(region))


def _setting_line(index: WorkbookIndex, region: Region, new: Cell) -> str:
    old = held(index, region)
    content = one_line(new.formula.text(*region.area[:2])) if new.formula else figure(index, region, new.value)
    replaces = " (in place of its formula)" if old.formula else ""
    return f"{titled(index, region)}: {figure(index, region, old.value)} → {content}{replaces}"


def _outcome_line(index: WorkbookIndex, outcome: Outcome) -> str:
    title, after = titled(index, outcome.cell), outcome_text(index, outcome)
    if not outcome.linked:
        return f"{title}: {after} (it does not depend on what was set)"
    if not outcome.obstacle and same_value(outcome.before, outcome.after):
        return f"{title}: {after}"
    return f"{title}: {figure(index, outcome.cell, outcome.before)} → {after}"
