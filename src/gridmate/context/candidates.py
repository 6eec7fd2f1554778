"""Fills a listing, always with the likeliest thing that is not yet in it.

A candidate is a step that shows some cells, queued by its relevance. Taking one queues lesser ones: the rest of its
row, its formula, the cells that feed it. So the work follows the budget, and not the size of the workbook.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import NamedTuple, TypeVarTuple

from gridmate.context import weights
from gridmate.context.columns import ColumnPicker, notable_places
from gridmate.context.main_lines import MainLine
from gridmate.context.notation import TEXT_CHARS, Why, describe_table
from gridmate.context.render import Listing
from gridmate.protocol.receipt import Reason
from gridmate.workbook.addresses import MAX_ROWS, Area, Region, cell_name, quote_sheet
from gridmate.workbook.dependencies.graph import read_by
from gridmate.workbook.layout.headers import Header, body_of
from gridmate.workbook.layout.lines import Line
from gridmate.workbook.layout.meaning import is_plain_link
from gridmate.workbook.sheet import Row
from gridmate.workbook.values import Value

_Arguments = TypeVarTuple("_Arguments")
_Candidate = tuple[float, int, Callable[..., None], tuple[object, ...]]

_SMALLEST_ROW_TOKENS, _MOST_REFUSALS = 6, 25  # Past either, the little room left is not worth the search.
_LEAST_STEPS = 1_000  # With one more for each token. Ends a run whose candidates are all shown already.
_LONG_RANGE, _WIDE_RANGE = 60, 14  # Five years of months down; a year of months and its total across.
_FEW_CELLS = 12  # As many as are read at a glance: a sample, a short table, the lines of one sum.
_NEARBY_ROWS = 6  # Each way, which makes about one section.
_SCANNED = 1_500  # Bounds any one pass over rows or cells.
_LONGEST_SHOWN = 400  # Of an area with more rows, only a sample is shown.
_LONGEST_SHOWN_FOR: dict[Reason, int] = {"nearby": _LONG_RANGE, "pinned": MAX_ROWS}
_TOTAL = re.compile(r"(?:(?:sub|grand )?totals?\b.*)?", re.IGNORECASE)


class Detail(NamedTuple):
    """Why cells are shown, and how fully."""

    why: Why
    depth: float = 0
    """The share of a cell's relevance that passes to its formula and to what feeds it."""
    chars: int = TEXT_CHARS


class CandidateQueue:
    """Each public method but the first two is a step that may be added, and takes its relevance first."""

    def __init__(self, listing: Listing, picker: ColumnPicker) -> None:
        self._listing = listing
        self._picker = picker
        self._sheets = listing.index.sheets
        self._heap: list[_Candidate] = []
        self._order = count()
        self._refusals = 0
        self._done: set[object] = set()

    def add(self, relevance: float, step: Callable[[float, *_Arguments], None], *arguments: *_Arguments) -> None:
        if relevance >= weights.LEAST_RELEVANCE:
            candidate: _Candidate = -relevance, next(self._order), step, arguments
            heappush(self._heap, candidate)

    def run(self, least: float = 0) -> None:
        """Until the listing is full, or no candidate is left that has this relevance and is worth its tokens.

        Tokens are paid for, and the model can fetch what it sees in the map. So the more that has been spent on
        guesses, the likelier the next one has to be.
        """
        heap, listing = self._heap, self._listing
        scale = weights.SPENT_AT_CERTAINTY * max(listing.budget, weights.USUAL_BUDGET)
        spent = 0
        needed = least
        for _ in range(max(listing.room, 0) + _LEAST_STEPS):
            room = listing.room
            if not heap or room < _SMALLEST_ROW_TOKENS or self._refusals > _MOST_REFUSALS:
                break
            negated, _, step, arguments = heappop(heap)
            is_a_guess = -negated <= 1
            if is_a_guess and -negated < needed:
                break
            step(-negated, *arguments)
            if is_a_guess and listing.room < room:
                spent += room - listing.room
                needed = max(least, (spent / scale) ** weights.STEEPNESS)
        # The steps refer to this queue, so they would keep all that it holds alive until a garbage collection.
        heap.clear()

    def line(self, relevance: float, sheet: int, line: Line, detail: Detail) -> None:
        """The columns that the question is about, and later the others."""
        if not self._is_new((sheet, line.row, line.labels)):
            return
        first = self._picker.first(self._sheets[sheet], line)
        if self._show(sheet, line, first, detail) and detail.depth:
            later = relevance * max(detail.depth, weights.REST_OF_LINE)
            self.add(later, self._rest_of_line, relevance, sheet, line, first, detail)

    def line_at(self, relevance: float, sheet: int, row: int, column: int, detail: Detail) -> None:
        index = self._sheets[sheet]
        if row in index.layout.header_rows:
            return
        line = index.line(row, column)
        if line and line.values:
            self.line(relevance, sheet, line, detail)

    def main_lines(self, relevance: float, first: float, entry: MainLine, rest: Iterator[MainLine], why: Why) -> None:
        """One after another, each at its share of the `first` relevance, and with only the columns asked about."""
        _, sheet, line = entry
        as_guess = relevance * self._picker.odds_as_guess(line)
        self.add(as_guess, self._main_line, sheet, line, why)
        if following := next(rest, None):
            first *= weights.NEXT_MAIN_LINE
            self.add(first * following.weight, self.main_lines, first, following, rest, why)

    def guess(self, relevance: float, sheet: int, line: Line, why: Why) -> None:
        """Only the columns asked about, and later if the line has not the shape that was asked for."""
        self.add(relevance * self._picker.odds_as_guess(line), self._first_cells, sheet, line, Detail(why))

    def _main_line(self, relevance: float, sheet: int, line: Line, why: Why) -> None:
        self._first_cells(relevance, sheet, line, Detail(why))
        self.add(relevance * weights.REST_OF_MAIN_LINE, self.line, sheet, line, Detail(why, weights.DEPTH_ASIDE))

    def _first_cells(self, _relevance: float, sheet: int, line: Line, detail: Detail) -> None:
        self._show(sheet, line, self._picker.first(self._sheets[sheet], line), detail)

    def cells(self, relevance: float, sheet: int, line: Line, columns: Sequence[int], detail: Detail) -> None:
        if not (self._show(sheet, line, columns, detail) and detail.depth):
            return
        if len(columns) > 4:  # The middle of a line has the formula of its second or its last column.
            columns = (*columns[:2], columns[-1])
        for column in columns:
            self.add(relevance * detail.depth, self._trace, sheet, line.row, column)

    def area(self, relevance: float, region: Region, detail: Detail) -> None:
        """A small area whole; a large one by its ends, and then from the top with less and less relevance."""
        index = self._sheets[region.sheet]
        area = index.extent and region.area.overlap(index.extent)
        if not area:
            return
        filled = Region(region.sheet, area)
        self._next_row(relevance, relevance, filled, index.sheet.rows(area.top, area.bottom), 0, detail)
        if area.height > _LONG_RANGE // 2:
            last_rows = Region(region.sheet, area._replace(top=area.bottom - 1))
            self.add(relevance * weights.PROFILE_OF_AREA, self.profile, filled)
            self.add(relevance * weights.END_OF_AREA, self.area, last_rows, Detail(detail.why))

    def column(self, relevance: float, sheet: int, header: Header, column: int, detail: Detail) -> None:
        """A column of a table: its notable cells, and then its other rows."""
        if not self._is_new((header, column)):
            return
        area = body_of(header)._replace(left=column, right=column)
        plain = Detail(detail.why)
        if area.height <= _SCANNED and relevance > weights.WORTH_NOTABLE_CELLS:
            rows = list(self._sheets[sheet].sheet.rows(area.top, area.bottom))
            for place in notable_places([row.cell(column).value for _, row in rows]):
                number = rows[place][0]
                cell = Region.of_cell(sheet, number, column)
                at_an_end = place in (0, len(rows) - 1)
                self.add(relevance * weights.NOTABLE_CELL, self.area, cell, detail if at_an_end else plain)
                self.add(relevance * weights.LINE_OF_CELL, self.line_at, sheet, number, column, plain)
        for nth in self._picker.counts():
            if 0 < nth <= area.height:
                cell = Region.of_cell(sheet, area.top + nth - 1, column)
                self.add(relevance * weights.COUNTED_CELL, self.area, cell, plain)
        share = min(weights.COLUMN_AT_MOST, weights.COLUMN_AT_LEAST + weights.SHORT_COLUMN / area.height)
        shallower = detail._replace(depth=detail.depth * weights.DEPTH_OF_COLUMN)
        self.add(relevance * share, self.area, Region(sheet, area), shallower)
        if area.height <= _FEW_CELLS:
            record = Detail(detail.why, weights.DEPTH_OF_RECORD)
            for number in range(area.top, area.bottom + 1):
                self.add(relevance * weights.LINE_OF_CELL, self.line_at, sheet, number, column, record)

    def profile(self, _relevance: float, region: Region) -> None:
        index = self._sheets[region.sheet]
        for profile in index.profiles:
            if profile.area.overlap(region.area) and self._is_new(profile):
                self._listing.note(region.sheet, describe_table(index, profile))

    def nearby(self, relevance: float, sheet: int, row: int, column: int, detail: Detail) -> None:
        for number, _ in self._sheets[sheet].sheet.rows(max(row - _NEARBY_ROWS, 1), row + _NEARBY_ROWS):
            less = weights.faded(relevance, abs(number - row), weights.NEAR_HALVED_AT)
            self.add(less, self.line_at, sheet, number, column, detail)

    def total_below(self, relevance: float, sheet: int, line: Line, detail: Detail) -> None:
        """The line that adds up the region, whose label may be "Total" or nothing at all."""
        for number in range(line.row + 1, line.row + _FEW_CELLS):
            below = self._sheets[sheet].line(number, line.left)
            if not below or not below.values:
                return
            if _TOTAL.fullmatch(below.label):
                self.line(relevance, sheet, below, detail)
                return

    def around(self, relevance: float, sheet: int, row: int, column: int, why: Why) -> None:
        """The rest of a cell's line, and what feeds the cell before it, which explains a change."""
        if line := self._sheets[sheet].line(row, column):
            beside = [each for each in line.values if abs(each - column) == 1]
            self.cells(relevance, sheet, line, beside, Detail(why))
            self.add(relevance * weights.CELL_BEFORE_SELECTED, self._trace, sheet, row, column - 1)
            depth = weights.DEPTH_ASIDE if column in line.values else 1  # A label stands for its whole line.
            self.add(relevance * weights.LINE_OF_SELECTED, self.line, sheet, line, Detail(why, depth))

    def dependents(self, relevance: float, region: Region, levels: int) -> None:
        if not self._is_new(region):
            return
        detail = Detail(Why("dependent", f"uses {self._name(region.sheet, *region.area[:2])}"))
        found = self._listing.index.graph.dependents(region)[:_LONG_RANGE]
        for sheet, (top, left, _, _) in found:
            share = relevance * min(1, weights.FEW_DEPENDENTS / len(found)) ** 0.5
            first = Region.of_cell(sheet, top, left)
            self.add(share, self.area, first, detail)
            self.add(share * weights.FORMULA, self._formulas, sheet, top, left, left)
            if levels > 1:
                self.add(share * weights.NEXT_DEPENDENT, self.dependents, first, levels - 1)

    def _is_new(self, key: object) -> bool:
        if key in self._done:
            return False
        self._done.add(key)
        return True

    def _show(self, sheet: int, line: Line, columns: Sequence[int], detail: Detail) -> bool:
        listing = self._listing
        if detail.chars > TEXT_CHARS:
            chars = min(detail.chars, max(listing.room, TEXT_CHARS))
            if listing.show(sheet, line, columns, detail.why, chars):
                return True
        if listing.show(sheet, line, columns, detail.why):
            return True
        self._refusals += 1
        return False

    def _rest_of_line(
        self, _: float, relevance: float, sheet: int, line: Line, first: Sequence[int], detail: Detail
    ) -> None:
        """`relevance` is the line's, and `first` its columns that are shown."""
        index = self._sheets[sheet]
        row = index.sheet.row(line.row)
        deeper = relevance * detail.depth
        if deeper >= weights.LEAST_RELEVANCE and any(row.formulas):
            calculated = [column for column in reversed(first) if row.cell(column).formula]
            for place, column in enumerate(calculated):
                # Two columns are being compared, so neither comes second.
                share = 1 if len(calculated) <= 2 else weights.NEXT_FORMULA_IN_LINE**place
                self.add(deeper * share, self._trace, sheet, line.row, column)
            if len(first) < len(line.values):
                others = deeper * weights.OTHER_FORMULAS_IN_LINE
                self.add(others, self._formulas, sheet, line.row, line.values[0], line.values[-1])
        for share, columns in self._picker.later(index, line, first):
            self.add(relevance * share, self.cells, sheet, line, columns, Detail(detail.why))

    def _next_row(
        self, relevance: float, first: float, region: Region, rows: Iterator[tuple[int, Row]], done: int, detail: Detail
    ) -> None:
        """Shows the next row of an area, and queues the one after. `first` is the first row's relevance."""
        sheet, (_, left, bottom, right) = region
        number = next((at for at, row in islice(rows, _SCANNED) if row.between(left, right).columns), 0)
        if not number:
            return
        for line in self._sheets[sheet].lines(number):
            columns = [column for column in line.values if left <= column <= right]
            if len(columns) > _WIDE_RANGE:
                share = max(weights.LEAST_FOR_WIDE_ROW, _WIDE_RANGE / len(columns))
                self.add(relevance * share, self.cells, sheet, line, columns[: _SCANNED // 2], Detail(detail.why))
                columns = [*columns[:3], *columns[-2:]]
            if columns or any(left <= column <= right for column in line.labels):
                depth = weights.faded(detail.depth, done, weights.DEPTH_HALVED_AT)
                self.cells(relevance, sheet, line, columns, Detail(detail.why, depth, detail.chars))
                done += 1 + len(columns) // 3  # A wide row costs as much as several.
        if number >= bottom:
            return
        height = region.area.height
        if done < _FEW_CELLS or height <= _LONGEST_SHOWN_FOR.get(detail.why.reason, _LONGEST_SHOWN):
            halved_at = next(row for over, row in weights.AREA_HALVED_AT if height > over)
            self.add(first / (1 + (done / halved_at) ** 2), self._next_row, first, region, rows, done, detail)

    def _formulas(self, _relevance: float, sheet: int, row: int, left: int, right: int) -> None:
        self._listing.show_formulas(sheet, row, left, right)

    def _trace(self, relevance: float, sheet: int, row: int, column: int) -> None:
        """Queues a cell's formula and what it reads."""
        held = self._sheets[sheet].sheet
        cell = held.cell(row, column)
        if not (cell.formula or held.arrays) or not self._is_new((sheet, row, column)):
            return
        runs = self._listing.runs(sheet, row, column, column)
        if not runs:
            return
        self.add(relevance * weights.FORMULA, self._formulas, sheet, row, column, column)
        why = Why("precedent", f"feeds {self._name(sheet, row, column)}")
        reads = list(islice(read_by(runs[0], Area(row, column, row, column)), _LONG_RANGE))
        onward = weights.THROUGH_A_LINK if is_plain_link(runs[0].formula) else weights.NEXT_LEVEL
        for region in reads:
            along = region.sheet == sheet and region.area.top == region.area.bottom == row
            detail = Detail(why, weights.ALONG_THE_ROW if along else onward)
            share = min(1, weights.FEW_PRECEDENTS / len(reads)) ** 0.5
            self.add(relevance * share, self._precedent, region, detail, cell.value)

    def _precedent(self, relevance: float, region: Region, detail: Detail, result: Value) -> None:
        sheet, area = region
        if area.size == 1:
            self._precedent_cell(relevance, sheet, area.top, area.left, detail)
            return
        if area.size > _FEW_CELLS and relevance > weights.WORTH_A_SCAN and result:
            # What a look-up found has the formula's own value.
            cells = islice(self._sheets[sheet].sheet.cells(area), _SCANNED)
            same = ((row, column) for row, column, cell in cells if cell.value == result)
            for row, column in islice(same, 2):
                self._precedent_cell(relevance, sheet, row, column, Detail(detail.why, weights.THROUGH_A_LINK))
        self.area(relevance * weights.RANGE_READ, region, Detail(detail.why, detail.depth * weights.DEPTH_OF_RANGE))

    def _precedent_cell(self, relevance: float, sheet: int, row: int, column: int, detail: Detail) -> None:
        index = self._sheets[sheet]
        line = index.line(row, column)
        if not line or not (column in line.values or column in line.labels):
            return
        if detail.depth > weights.ALONG_THE_ROW and is_plain_link(index.sheet.cell(row, column).formula):
            detail = detail._replace(depth=weights.THROUGH_A_LINK)
        self.cells(relevance, sheet, line, [column] if column in line.values else [], detail)
        self.add(relevance * weights.LINE_OF_PRECEDENT, self.line, sheet, line, Detail(detail.why, weights.DEPTH_ASIDE))

    def _name(self, sheet: int, row: int, column: int) -> str:
        return f"{quote_sheet(self._sheets[sheet].sheet.name)}!{cell_name(row, column)}"
