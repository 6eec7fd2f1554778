"""The kind of edit that writes a sweep as a table of values, since an add-in cannot make a data table."""

import re

from gridmate.analysis.what_if import Outcome
from gridmate.analysis.what_if.labels import assumptions, labelled
from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position
from gridmate.proposals.edits.cells import read_number
from gridmate.proposals.edits.results import ResultEdit, require_calculated
from gridmate.proposals.plan import Planner
from gridmate.proposals.writes import NameRevert, WriteStep
from gridmate.protocol.proposals import DefineName, Held, TextContent
from gridmate.workbook.addresses import Region
from gridmate.workbook.dependencies.sensitivities import (
    DIGITS,
    MAX_WATCHED_CELLS,
    Sensitivity,
    digest_of,
    new_name,
    recorded_tables,
)
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.layout.display import show_number, show_value, style_of
from gridmate.workbook.references import included_sheet, locate, range_of
from gridmate.workbook.sheet import Cell

_EXAMPLE = "DCF!B9; Inputs!B2 = 8%, 9%; Inputs!B3 = 1%, 2%"
# A sheet's name in quotes may have a semicolon.
_PART = re.compile(r"(?:'[^']*'|[^;'])+")
_DECIMALS = re.compile(r"\.([0#]+)")
# As many as a sweep by the tool may set.
_MAX_INPUT_CELLS = 5_000
# The title and the headings stand above the values.
_ROWS_ABOVE = 2


class SensitivityEdit(ResultEdit, kind="sensitivity"):
    usage = f"a sweep as values, from the range's first cell. The output, then 1 or 2 inputs: {_EXAMPLE}"
    writes = ("put", "name")

    def plan(self, planner: Planner) -> None:
        self._index = index = planner.engines.index(planner.workbook)
        self._output, self._axes = self._read(planner)
        (_, down), *others = self._axes
        self.take_room(planner, len(down) + _ROWS_ABOVE, 1 + (len(others[0][1]) if others else 1))
        index.workbook.require_formulas("nothing can be recalculated")
        require_calculated(planner, index, [self._output])
        self._check_feeds_nothing()
        self._check_leaves_no_old_figures()
        self._outcomes = planner.engines.sweep(index, self._output, self._axes)
        self._formats: dict[Position, str | None] = {}
        super().plan(planner)
        planner.put(self.sheet, "number_format", dict(self._formats))
        top, left, _, _ = self.area
        headings = (at for at in self.area.positions() if at[0] == top + 1 or at[1] == left)
        planner.put(self.sheet, "bold", dict.fromkeys(headings, True))
        self._record(planner)
        self.notes += assumptions(index)

    def contents(self, planner: Planner) -> dict[Position, Held]:
        top, left, _, _ = self.area
        contents: dict[Position, Held] = dict.fromkeys(self.every_cell(planner))
        names = [self._name_of(region) for region, _ in self._axes]
        output = self._name_of(self._output)
        now = show_value(self._held(self._output), self._index.workbook.date1904)
        by = " and ".join(f"{name} ({way})" for name, way in zip(names, ("down", "across"), strict=False))
        contents[top, left] = TextContent(text=f"Values, not formulas: {output} by {by}, made when it was {now}.")
        contents[top + 1, left] = TextContent(text=names[0])
        contents[top + 1, left + 1] = TextContent(text=output)

        def set_figure(at: Position, value: Held, number_format: str | None) -> None:
            contents[at] = float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value
            self._formats[at] = number_format

        (input_down, down), *others = self._axes
        for row, value in enumerate(down, top + _ROWS_ABOVE):
            set_figure((row, left), value, _axis_format(self._held(input_down).format, down))
        for input_across, across in others:
            for column, value in enumerate(across, left + 1):
                set_figure((top + 1, column), value, _axis_format(self._held(input_across).format, across))
        body = self.area._replace(top=top + _ROWS_ABOVE, left=left + 1)
        for at, outcome in zip(body.positions(), self._outcomes, strict=True):
            set_figure(at, _answer(outcome), self._held(self._output).format)
        return contents

    def describe(self) -> str:
        workbook = self._index.workbook
        inputs = " and ".join(str(range_of(workbook, region)) for region, _ in self._axes)
        return f"Write a sensitivity table of {range_of(workbook, self._output)} by {inputs} to {self.place}, as values"

    def new_format(self, at: Position) -> str | None:
        return self._formats.get(at)

    def _read(self, planner: Planner) -> tuple[Region, list[tuple[Region, list[float]]]]:
        output, *varied = [part for part in _PART.findall(self.asked.content) if part.strip()] or [""]
        if len(varied) not in (1, 2) or not all("=" in part for part in varied):
            raise Refusal(Code.INVALID, f"Give the output, then 1 or 2 inputs with their values, as in {_EXAMPLE}.")
        axes: list[tuple[Region, list[float]]] = []
        for part in varied:
            cells, _, values = part.rpartition("=")
            if re.search(r"\d,\d{3}\b(?!%)", values):
                raise Refusal(Code.INVALID, "Write the values without thousands marks, and a space after each comma.")
            numbers = [float(read_number(each, planner.workbook.date1904)[0]) for each in values.split(",")]
            axes.append((self._locate(planner, cells, _MAX_INPUT_CELLS), numbers))
        return self._locate(planner, output, 1), axes

    def _locate(self, planner: Planner, written: str, most: int) -> Region:
        region = locate(planner.workbook, written.strip())
        planner.rely_on(included_sheet(planner.workbook, region), region.area)
        if region.area.size > most:
            raise Refusal(Code.INVALID, f"The output is one cell, and an input at most {_MAX_INPUT_CELLS:,}.")
        return region

    def _check_feeds_nothing(self) -> None:
        reached = (region for _, region in Walk(self._index.graph, (), "dependents").in_bulk([self.region]))
        if any(map(self._output.overlaps, (self.region, *reached))):
            raise Refusal(Code.INVALID, f"The table would take {self.area}, which its own output depends on.")

    def _check_leaves_no_old_figures(self) -> None:
        """They would read as part of the new table, and nothing would watch them."""
        for _, old, _ in recorded_tables(self._index.workbook):
            rest = old.area.without(self.area) if old.overlaps(self.region) else []
            if any(any(self.sheet.cells(part)) for part in rest):
                cause = f"Part of the sensitivity table in {old.area} would stay beside the new one."
                raise Refusal(Code.INVALID, f"{cause} Clear that range in an earlier edit.")

    def _record(self, planner: Planner) -> None:
        table = Region(self.sheet.id, self.area._replace(top=self.area.top + 1))
        sensitivity = Sensitivity(table, self._output, tuple(region for region, _ in self._axes))
        workbook = planner.workbook
        digest = digest_of(self._index.graph.updated(workbook), sensitivity)
        places = (range_of(workbook, region) for region in (table, self._output, *sensitivity.inputs))
        addresses = ",".join(place.absolute().removeprefix("=") for place in places)
        for name, old, _ in recorded_tables(workbook):
            if old.overlaps(self.region):
                scope = self.sheet.name if name.sheet else None
                _define(planner, DefineName(name=name.name, refers_to=None, sheet=scope), name.refers_to)
        if digest is None:
            limit = f"more than {MAX_WATCHED_CELLS:,} cells feed its output"
            self.notes.append(f"These values do not recalculate, and cannot be marked when out of date, as {limit}.")
            return
        name_text = new_name(planner.workbook, digest)
        _define(planner, DefineName(name=name_text, refers_to=f"=CHOOSE(1,{addresses})"), None)
        self.notes.append(
            f"These values do not recalculate. Through the name {name_text}, Gridmate tells when they are out of date."
        )

    def _held(self, region: Region) -> Cell:
        return self._index.workbook.sheets_by_id[region.sheet].cell(*region.area[:2])

    def _name_of(self, region: Region) -> str:
        named = labelled(self._index, region)
        return named.label or named.cell


def _axis_format(own: str | None, values: list[float]) -> str | None:
    """The input's own format, unless that would round a value, as `0%` shows 8.5% as 9%."""
    style = style_of(own)
    if own is None or style in ("date", "time"):
        return own
    scale = 100 if style == "percent" else 1
    needed = max(len(show_number(value * scale).partition(".")[2]) for value in values)
    shown = _DECIMALS.search(own)
    if needed <= (len(shown[1]) if shown else 0):
        return own
    return "0." + "0" * needed + ("%" if style == "percent" else "")


def _answer(outcome: Outcome) -> Held:
    if outcome.obstacle:
        raise Refusal(Code.ENGINE, f"Some of its values cannot be calculated, because {outcome.obstacle}.")
    return TextContent(text=outcome.after) if isinstance(outcome.after, str) else outcome.after


def _define(planner: Planner, write: DefineName, before: str | None) -> None:
    revert = NameRevert(write=write.model_copy(update={"refers_to": before}), only_if=write.refers_to)
    planner.take(WriteStep(write=write, names=[revert]))
