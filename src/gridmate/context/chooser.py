"""Fills a canvas, always with the likeliest thing that is not yet on it.

Every wish has a relevance. Granting one adds lesser wishes: the rest of its row, its formula, the cells that feed it.
So the work follows the budget, and not the size of the workbook.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any

from gridmate.context.canvas import Canvas, Why
from gridmate.context.focus import Focus, landmarks
from gridmate.context.notation import TEXT_CHARS
from gridmate.context.tables import describe_table
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.dependencies.graph import read_by
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layout.headers import Header, body_of
from gridmate.workbook.layout.lines import Line

LEAST_RELEVANCE = 0.004
_MOST_REFUSALS = 25
_MOST_WISHES = 20_000
_NEXT_LEVEL = 0.5
_RANGE_ROWS = 60
_SCANNED_ROWS = 1_500
_PLAIN_LINK = re.compile(r"=[+-]?[\w.]*")


class Chooser:
    """`depth` is the share of a cell's relevance that passes to its formula and to what feeds it."""

    def __init__(self, canvas: Canvas, focus: Focus) -> None:
        self._canvas, self._focus, self._index = canvas, focus, canvas.index
        self._wishes: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = count()
        self._refusals = 0
        self._traced: set[tuple[int, int, int]] = set()
        self._focused: set[tuple[int, int, tuple[int, ...]]] = set()

    def wish(self, relevance: float, grant: Callable[..., None], *arguments: Any) -> None:
        """`grant` is called with the relevance and the arguments when their turn comes."""
        if relevance >= LEAST_RELEVANCE:
            heappush(self._wishes, (-relevance, next(self._order), grant, arguments))

    def run(self, least: float = LEAST_RELEVANCE) -> None:
        for _ in range(_MOST_WISHES + self._canvas.budget):
            if (
                not self._wishes
                or -self._wishes[0][0] < least
                or self._canvas.room < 6
                or self._refusals > _MOST_REFUSALS
            ):
                return
            relevance, _, grant, arguments = heappop(self._wishes)
            grant(-relevance, *arguments)

    def line(self, relevance: float, sheet: int, line: Line, why: Why, depth: float) -> None:
        """The columns that the question is about."""
        if (key := (sheet, line.row, line.labels)) in self._focused:
            return
        self._focused.add(key)
        index = self._index.sheets[sheet]
        first = self._focus.first(index, line)
        if self._show(sheet, line, first, why, 1_000 if relevance > 0.5 else TEXT_CHARS):
            self.wish(relevance * 0.8, self._widen, relevance, sheet, line, first, why, depth)

    def cells(
        self,
        relevance: float,
        sheet: int,
        line: Line,
        columns: Sequence[int],
        why: Why,
        depth: float = 0,
        chars: int = TEXT_CHARS,
    ) -> None:
        if self._show(sheet, line, columns, why, chars) and depth:
            for column in {*columns[:2], *columns[-1:]} if len(columns) > 4 else columns:
                self.wish(relevance * depth, self._trace, sheet, line.row, column)

    def area(self, relevance: float, block: Block, why: Why, depth: float, chars: int = TEXT_CHARS) -> None:
        """A small area whole; a large one by its ends, and then from the top with less and less claim."""
        sheet, index = block.sheet, self._index.sheets[block.sheet]
        if not index.extent or not (area := block.area.overlap(index.extent)):
            return
        self._rows(relevance, relevance, sheet, area, index.sheet.rows(area.top, area.bottom), 0, why, depth, chars)
        if area.height > _RANGE_ROWS // 2:
            self.wish(relevance * 0.8, self.profile, sheet, area)
            last = area._replace(top=area.bottom - 1)
            self.wish(relevance * 0.6, self.area, Block(sheet, last), why, 0)

    def column(self, relevance: float, sheet: int, header: Header, column: int, why: Why, depth: float) -> None:
        """A column of a table: its landmarks, and then its other rows."""
        index, body = self._index.sheets[sheet], body_of(header)
        area = body._replace(left=column, right=column)
        if body.height <= _SCANNED_ROWS and relevance > 0.25:
            held = [(number, row.cell(column).value) for number, row in index.sheet.rows(body.top, body.bottom)]
            for place in landmarks([value for _, value in held]):
                cell = Block.of_cell(sheet, held[place][0], column)
                self.wish(relevance * 0.8, self.area, cell, why, depth if place in (0, len(held) - 1) else 0)
        self.wish(relevance * min(0.9, 0.3 + 6 / body.height), self.area, Block(sheet, area), why, depth / 2)

    def profile(self, _relevance: float, sheet: int, area: Area) -> None:
        index = self._index.sheets[sheet]
        for profile in index.profiles:
            if profile.area.overlap(area):
                self._canvas.note(sheet, describe_table(index, profile))

    def nearby(self, relevance: float, sheet: int, row: int, column: int, why: Why) -> None:
        index = self._index.sheets[sheet]
        for number, _ in index.sheet.rows(max(row - 6, 1), row + 6):
            if number != row:
                self.wish(relevance / (1 + abs(number - row) / 3), self.line_at, sheet, number, column, why)

    def around(self, relevance: float, sheet: int, row: int, column: int, why: Why) -> None:
        """The rest of a cell's line, and what feeds the cell before it, which explains a change."""
        if line := self._index.sheets[sheet].line(row, column):
            beside = [each for each in line.values if abs(each - column) == 1]
            self.cells(relevance, sheet, line, beside, why)
            self.wish(relevance * 0.4, self._trace, sheet, row, column - 1)
            self.wish(relevance * 0.7, self.line, sheet, line, why, 0.2 if column in line.values else 1)

    def lines(self, relevance: float, sheet: int, lines: Iterator[Line], why: Why) -> None:
        """One after another, each with a little less claim."""
        if line := next(lines, None):
            self.line(relevance, sheet, line, why, 0.2)
            self.wish(relevance * 0.995, self.lines, sheet, lines, why)

    def dependents(self, relevance: float, block: Block, levels: int) -> None:
        why = Why("dependent", f"uses {self._name(block)}")
        found = self._index.graph.dependents(block)[:_RANGE_ROWS]
        for sheet, area in found:
            first = Block.of_cell(sheet, area.top, area.left)
            self.wish(share := relevance * min(1, 4 / len(found)) ** 0.5, self.area, first, why, 0)
            self.wish(share * 0.9, self._formula, sheet, area.top, area.left, area.left)
            if levels > 1:
                self.wish(share * 0.7, self.dependents, first, levels - 1)

    def _show(self, sheet: int, line: Line, columns: Sequence[int], why: Why, chars: int) -> bool:
        if self._canvas.show(sheet, line, columns, why, chars):
            return True
        if chars > TEXT_CHARS:
            return self._show(sheet, line, columns, why, max(TEXT_CHARS, chars // 4))
        self._refusals += 1
        return False

    def line_at(self, relevance: float, sheet: int, row: int, column: int, why: Why) -> None:
        if (
            (line := self._index.sheets[sheet].line(row, column))
            and line.values
            and row not in self._index.layout(sheet).header_rows
        ):
            self.line(relevance, sheet, line, why, 0.2)

    def _widen(
        self, _: float, relevance: float, sheet: int, line: Line, first: Sequence[int], why: Why, depth: float
    ) -> None:
        index = self._index.sheets[sheet]
        row = index.sheet.row(line.row)
        calculated = [column for column in first if row.cell(column).formula]
        for place, column in enumerate(reversed(calculated)):
            self.wish(
                relevance * depth * (1 if len(calculated) <= 2 else 0.8**place), self._trace, sheet, line.row, column
            )
        for share, columns in self._focus.later(index, line, first):
            self.wish(relevance * share, self.cells, sheet, line, columns, why)
        if len(first) < len(line.values) and any(row.formulas):
            self.wish(relevance * depth * 0.3, self._formula, sheet, line.row, line.values[0], line.values[-1])

    def _rows(
        self,
        relevance: float,
        first: float,
        sheet: int,
        area: Area,
        rows: Iterator[Any],
        done: int,
        why: Why,
        depth: float,
        chars: int,
    ) -> None:
        """Shows the next row of an area, and wishes for the one after."""
        index = self._index.sheets[sheet]
        found = (
            (number, row) for number, row in islice(rows, _SCANNED_ROWS) if row.between(area.left, area.right).columns
        )
        if not (entry := next(found, None)):
            return
        for line in index.lines(entry[0]):
            columns = [column for column in line.values if area.left <= column <= area.right]
            if len(columns) > 14:
                self.wish(
                    relevance * max(0.3, 12 / len(columns)), self.cells, sheet, line, columns[:600], why, 0, chars
                )
                columns = [*columns[:3], *columns[-2:]]
            if columns or any(area.left <= column <= area.right for column in line.labels):
                self.cells(relevance, sheet, line, columns, why, depth / (1 + done / 4), chars)
                done += 1 + len(columns) // 3
        if entry[0] < area.bottom:
            patience = 3 if area.height > _SCANNED_ROWS else 12 if area.height > _RANGE_ROWS else 40
            self.wish(
                first / (1 + (done / patience) ** 2), self._rows, first, sheet, area, rows, done, why, depth, chars
            )

    def _formula(self, _relevance: float, sheet: int, row: int, left: int, right: int) -> None:
        self._canvas.show_formulas(sheet, row, left, right)

    def _trace(self, relevance: float, sheet: int, row: int, column: int) -> None:
        """Shows a cell's formula, and wishes for what it reads. A plain link passes all its relevance on."""
        held = self._index.sheets[sheet].sheet
        cell = held.cell(row, column)
        if (sheet, row, column) in self._traced or not (cell.formula or held.arrays):
            return
        self._traced.add((sheet, row, column))
        if not (run := self._index.graph.run_at(sheet, row, column)):
            return
        self.wish(relevance * 0.9, self._formula, sheet, row, column, column)
        here = Block.of_cell(sheet, row, column)
        why, reads = Why("precedent", f"feeds {self._name(here)}"), list(islice(read_by(run, here.area), _RANGE_ROWS))
        relevance *= min(1, 8 / max(len(reads), 1)) ** 0.5
        for block in reads:
            same_row = block.sheet == sheet and block.area.top == block.area.bottom == row
            passes = 0.9 if _is_plain_link(run.formula) and not same_row else 0.3 if same_row else _NEXT_LEVEL
            self.wish(relevance, self._precedent, block, why, passes, cell.value)

    def _precedent(self, relevance: float, block: Block, why: Why, depth: float, result: object) -> None:
        sheet, area = block
        index = self._index.sheets[sheet]
        if area.size == 1:
            line = index.line(area.top, area.left)
            if line and (area.left in line.values or area.left in line.labels):
                self.cells(relevance, sheet, line, [area.left] if area.left in line.values else [], why, depth)
                self.wish(relevance * 0.15, self.line, sheet, line, why, 0.2)
            return
        if area.size > 12 and relevance > 0.2 and result:  # What a look-up found holds the same value as the formula.
            same = (at for *at, cell in islice(index.sheet.cells(area), _SCANNED_ROWS) if cell.value == result)
            for row, column in islice(same, 2):
                self._precedent(relevance, Block.of_cell(sheet, row, column), why, 0.8, None)
        self.area(relevance * 0.95, block, why, depth * 0.8)

    def _name(self, block: Block) -> str:
        return str(Range(self._index.sheets[block.sheet].sheet.name, block.area))


def _is_plain_link(formula: Formula | None) -> bool:
    return formula is not None and len(formula.literals) <= 2 and bool(_PLAIN_LINK.fullmatch("".join(formula.literals)))
