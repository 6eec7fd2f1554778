"""Gathers what a worksheet says row by row and cell by cell, such as colours, into few ranges."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Generic, TypeVar
from xml.etree.ElementTree import Element

from gridmate.errors import Code, Refusal
from gridmate.files.package import is_on
from gridmate.files.xlsx_cells import column_after
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area

# Every insert moves them all. The busiest sheet of a real model has a few thousand.
MAX_RUNS = 20_000
# A filter can hide every other row of a long table.
MAX_LINE_RUNS = 200_000

_Value = TypeVar("_Value", bound=Hashable)


def too_many() -> Refusal:
    return Refusal(Code.TOO_LARGE, "There are too many.")


class LineRuns:
    """The rows or columns that are hidden, and those that are grouped."""

    def __init__(self) -> None:
        self.hidden: list[list[int]] = []
        """Each is a first line, a last one and a level."""
        self.grouped: list[list[int]] = []

    def add(self, element: Element, first: int, last: int, size: str) -> None:
        """`size` names the attribute for the height or width, since lines of no size are hidden too."""
        if is_on(element.get("hidden")) or element.get(size) == "0":
            _extend(self.hidden, first, last, 1)
        if level := int(element.get("outlineLevel") or 0):
            _extend(self.grouped, first, last, level)


def _extend(runs: list[list[int]], first: int, last: int, level: int) -> None:
    if runs and runs[-1][1:] == [first - 1, level]:
        runs[-1][1] = last
    elif len(runs) < MAX_LINE_RUNS:
        runs.append([first, last, level])
    else:
        raise too_many()


class StyleRuns(Generic[_Value]):
    """The rectangles in which cells' styles have one value. An absent cell has its row's style, or its column's."""

    def __init__(self, values: Mapping[str | None, _Value | None]) -> None:
        """`values` are by the style number that a cell gives. None is left out of the result."""
        self._values = values
        self._columns: list[tuple[int, int, _Value | None]] = []
        self._closed: defaultdict[_Value, list[Area]] = defaultdict(list)
        self._has_plain_columns = False
        self._count = 0
        self._open: dict[tuple[int, int, _Value], int] = {}
        """The stretches of the last row, each with the row in which it began."""
        self._last_row = 0
        self._last_pattern: object = None

    def add_columns(self, element: Element, first: int, last: int) -> None:
        after = self._columns[-1][1] + 1 if self._columns else 1
        if first > after:
            self._columns.append((after, first - 1, self._values.get(None)))
        if last >= after:
            self._columns.append((max(first, after), last, self._values.get(element.get("style"))))

    def add_row(self, element: Element, row: int) -> None:
        if not self._last_row:
            self._complete_columns()
        if row > self._last_row + 1:
            self._begin(self._last_row + 1, self._columns)
        self._last_row = row
        cells = element.findall("c")
        styles = [cell.get("s") for cell in cells]
        row_style = element.get("s") if is_on(element.get("customFormat")) else None
        value_of = self._values.get
        # As in a sheet of bare data.
        if not self._open and self._has_plain_columns and row_style is None and {*map(value_of, styles)} <= {None}:
            return
        columns = _columns_of(cells)
        # Most rows of a long table look like the one above.
        if (pattern := (row_style, columns, styles)) == self._last_pattern:
            return
        under = self._columns if row_style is None else [(1, MAX_COLUMNS, value_of(row_style))]
        self._begin(row, _overlaid(under, list(zip(columns, map(value_of, styles), strict=True))))
        self._last_pattern = pattern

    def areas(self) -> dict[_Value, list[Area]]:
        """Once every row has been added."""
        self._complete_columns()
        if self._last_row < MAX_ROWS:
            self._begin(self._last_row + 1, self._columns)
        self._begin(MAX_ROWS + 1, [])
        return {value: sorted(areas) for value, areas in self._closed.items()}

    def _complete_columns(self) -> None:
        self.add_columns(Element("col"), 1, MAX_COLUMNS)
        self._columns = list(_joined(iter(self._columns)))
        self._has_plain_columns = all(value is None for _, _, value in self._columns)

    def _begin(self, row: int, stretches: list[tuple[int, int, _Value | None]]) -> None:
        ended = self._open
        self._open = {}
        self._last_pattern = None
        for left, right, value in stretches:
            if value is not None:
                self._open[left, right, value] = ended.pop((left, right, value), row)
        for (left, right, value), top in ended.items():
            self._closed[value].append(Area(top, left, row - 1, right))
        self._count += len(ended)
        if self._count > MAX_RUNS:
            raise too_many()


def _columns_of(cells: list[Element]) -> range | list[int]:
    if cells and (start := cells[0].get("r")) and (end := cells[-1].get("r")):
        span = range(column_after(0, start), column_after(0, end) + 1)
        if len(span) == len(cells):
            return span
    columns = [0]
    for cell in cells:
        columns.append(column_after(columns[-1], cell.get("r")))
    return columns[1:]


def _overlaid(under: list[tuple[int, int, _Value]], cells: list[tuple[int, _Value]]) -> list[tuple[int, int, _Value]]:
    """`under` covers every column, in order."""

    def stretches() -> Iterator[tuple[int, int, _Value]]:
        place = 0
        for left, right, value in under:
            while place < len(cells) and (column := cells[place][0]) <= right:
                if column > left:
                    yield left, column - 1, value
                if column >= left:
                    yield column, column, cells[place][1]
                    left = column + 1
                place += 1
            if left <= right:
                yield left, right, value

    return list(_joined(stretches()))


def _joined(stretches: Iterator[tuple[int, int, _Value]]) -> Iterator[tuple[int, int, _Value]]:
    first, last, held = next(stretches)
    for left, right, value in stretches:
        if value != held:
            yield first, last, held
            first, held = left, value
        last = right
    yield first, last, held
