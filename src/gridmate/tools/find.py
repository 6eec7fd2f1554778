"""The tool that searches labels, values or formulas."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Literal

from pydantic import Field

from gridmate.context.build import find_rows
from gridmate.context.index import WorkbookIndex
from gridmate.context.layers import LayerListing, entries_saying, entries_with_formula, unread_of
from gridmate.errors import Code, Refusal
from gridmate.protocol.changes import CellError
from gridmate.text.numbers import read_number
from gridmate.tools.results import RESULT_TOKENS, capped, described, locate_readable
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import WHOLE_SHEET, Region
from gridmate.workbook.values import Value

_TOKENS = RESULT_TOKENS // 2


class Find(WorkbookTool):
    name = "find"
    description = (
        "Search the workbook. labels: the rows whose label best fits some words, synonyms included. values: cells that "
        "contain a text, or equal a number to the digits given, with either sign. formulas: those that contain a "
        "function, name, sheet or number; for what reads a cell, use trace. Comments, rules and charts are searched "
        "too; labels lists a kind by its name, such as comments, hidden or yellow."
    )

    text: str
    look_in: Literal["labels", "values", "formulas"] = "labels"
    within: str = Field("", description="A sheet or range, for values and formulas.")

    def title(self) -> str:
        return f"Searching {self.look_in} for {self.text}"

    def read(self, view: View) -> list[str]:
        text = self.text.strip()
        if not text:
            raise Refusal(Code.INVALID, "text is empty.")
        if self.look_in == "labels":
            return [find_rows(view.index, f"{text} {self.within}".rstrip(), _TOKENS)]
        if self.look_in == "formulas":
            view.workbook.require_formulas("they cannot be searched")
        regions = [Region(sheet.id, WHOLE_SHEET) for sheet in view.workbook.sheets]
        if self.within:
            regions = [locate_readable(view.workbook, self.within)]
        search = _values if self.look_in == "values" else _formulas
        found = [hit for region in regions for hit in search(view.index, region, text)]
        lines = (described(view.index, region) for region in found)
        cells = capped(lines, len(found), "Narrow it with within, or use query.", _TOKENS)
        skips_sheets = not self.within and any(sheet.excluded for sheet in view.workbook.sheets)
        where = " outside the excluded sheets" if skips_sheets else ""
        return [f"{len(found):,} found{where}.", *cells, *self._in_layers(view.index, regions, text)]

    def _in_layers(self, index: WorkbookIndex, regions: list[Region], text: str) -> list[str]:
        layers = LayerListing(index)
        if self.look_in == "values":
            layers.add(entries_saying(index, regions, text.casefold()), _TOKENS // 2)
        else:
            layers.add(entries_with_formula(index, regions, text.replace("$", "").casefold()), _TOKENS // 2)
        found = layers.write()
        unread = unread_of(index, [index.sheets[region.sheet] for region in regions])
        text = f"Besides cells:\n{found}{unread}" if found else unread
        return text.splitlines()


def _values(index: WorkbookIndex, region: Region, text: str) -> Iterator[Region]:
    matches, (top, left, bottom, right) = _matcher(text), region.area
    for _, page in sorted(index.workbook.sheets_by_id[region.sheet].pages.items()):
        distinct = set(chain.from_iterable(row.values for row in page.values()))
        # A set keeps only one of TRUE and 1, or of FALSE and 0.
        if any(map(matches, (*distinct, True, False, 1, 0))):
            for number, row in sorted(page.items()):
                for column, value in zip(row.columns, row.values, strict=True):
                    if top <= number <= bottom and left <= column <= right and matches(value):
                        yield Region.of_cell(region.sheet, number, column)


def _matcher(text: str) -> Callable[[Value], bool]:
    """A number matches to the digits given, with either sign. Text matches any part, in any case."""
    wanted = text.casefold()
    low = high = 0.0
    number = read_number(text)
    if number and not number.unit and (reading := number.reading(".")):
        low = abs(reading.value) - reading.precision / 2
        high = abs(reading.value) + reading.precision / 2

    def matches(value: Value) -> bool:
        if isinstance(value, str | CellError):
            return wanted in (value if isinstance(value, str) else value.error).casefold()
        if isinstance(value, bool):
            return wanted == str(value).casefold()
        return value is not None and low <= abs(value) < high

    return matches


def _formulas(index: WorkbookIndex, region: Region, text: str) -> Iterator[Region]:
    """Each region of one formula is judged by its first cell."""
    wanted = text.replace("$", "").casefold()
    for run, part in index.graph.parts_in(region):
        if run.formula and wanted in run.formula.text(part.top, part.left).replace("$", "").casefold():
            yield Region(run.sheet, part)
