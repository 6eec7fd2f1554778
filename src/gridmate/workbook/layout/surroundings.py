"""A row together with the few rows around it, which is all that the rules for headers and headings may look at."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from gridmate.workbook.layout.kinds import NUMBER, kind_of, kinds_of
from gridmate.workbook.sheet import Row, Sheet

REACH = 4
"""How many rows up and down."""


class Surroundings:
    """The row's cells are known by their places, from 0."""

    def __init__(self, sheet: Sheet, number: int) -> None:
        self.sheet, self.number, self.row = sheet, number, sheet.row(number)
        self.columns, self.values, self.kinds = self.row.columns, self.row.values, kinds_of(self.row)

    def near(self, place: int, down: int, right: int = 0) -> str:
        """The kind of the cell that far from one of the row's. Empty for an empty cell."""
        columns, values, _, formats = self.sheet.row(self.number + down)
        found = bisect_left(columns, column := self.columns[place] + right)
        return kind_of(values[found], formats[found]) if columns[found : found + 1] == (column,) else ""

    def cells(self, first: int, last: int) -> Row:
        return self.row.between(self.columns[first], self.columns[last])

    def touches_next(self, place: int) -> bool:
        return 0 <= place < len(self.columns) - 1 and self.columns[place + 1] == self.columns[place] + 1

    def ends_a_panel(self, place: int) -> bool:
        """Nearby rows have numbers between this cell and the next, and then a gap, so the two stand apart."""
        left, right = self.columns[place] + 1, self.columns[place + 1] - 2
        rows = (self.sheet.row(self.number + down) for down in (1, -1, 2))
        return left <= right and any(NUMBER in kinds_of(row.between(left, right)) for row in rows)


def clusters(columns: Sequence[int], start: int = 0, stop: int | None = None) -> Iterator[range]:
    """The places of cells that touch each other."""
    stop = len(columns) if stop is None else stop
    for place in range(start + 1, stop + 1):
        if place == stop or columns[place] > columns[place - 1] + 1:
            yield range(start, place)
            start = place
