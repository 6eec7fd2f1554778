"""The landmarks of one row: headers, headings and the ends of blocks.

A row's marks depend only on the rows within `REACH` of it, so an edit is repaired by looking again at those alone.
Most rows have none.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from gridmate.workbook.layout.kinds import BLANK, DATE, NUMBER, PERIOD, TEXT, VALUES, WORDS, YEAR, kind_of, kinds_of
from gridmate.workbook.layout.periods import unit_counted
from gridmate.workbook.sheet import Row, Sheet

REACH = 4
_LONGEST_HEADING = 150
_WITHOUT_NUMBERS = re.compile(f"[^{NUMBER}]+")
_NUMBERS = re.compile(f"[{NUMBER}{YEAR}]{{3,}}")


class Band(NamedTuple):
    """Cells of one row that head the columns below them."""

    kind: Literal["periods", "counter", "grid", "names"]
    cells: Row
    unit: str = ""
    """What a counter counts."""


class Heading(NamedTuple):
    row: int
    column: int
    text: str
    minor: bool
    """It follows the row above without a gap, and may be no more than a label with no values."""


class Marks(NamedTuple):
    bands: tuple[Band, ...]
    headings: tuple[Heading, ...]
    ends_a_block: bool


def find_marks(sheet: Sheet, numbers: Iterable[int]) -> Iterator[tuple[int, Marks | None]]:
    """`numbers` are in order."""
    previous, shape, repeats = -1, _shape(Row()), 0
    for number in numbers:
        if number != previous + 1:
            above = [_shape(sheet.row(number - back)) for back in range(1, REACH + 1)]
            shape, repeats = above[0], next((count for count, each in enumerate(above) if each != above[0]), REACH)
        row, previous = sheet.row(number), number
        repeats = repeats + 1 if (now := _shape(row)) == shape else 1
        shape = now
        if not row.columns:
            yield number, None
            continue
        below = sheet.row(number + 1).columns
        ends = below != row.columns and _ends_a_block(row.columns, below)
        bands, headings = ((), ()) if repeats > REACH else _Reading(sheet, number).landmarks()
        yield number, Marks(bands, headings, ends) if bands or headings or ends else None


def kind_at(sheet: Sheet, row: int, column: int) -> str:
    """Empty for an empty cell."""
    columns, values, _, formats = sheet.row(row)
    place = bisect_left(columns, column)
    return kind_of(values[place], formats[place]) if place < len(columns) and columns[place] == column else ""


def clusters(columns: Sequence[int], start: int = 0, stop: int | None = None) -> Iterator[range]:
    """The places of cells that touch each other."""
    stop = len(columns) if stop is None else stop
    for place in range(start + 1, stop + 1):
        if place == stop or columns[place] > columns[place - 1] + 1:
            yield range(start, place)
            start = place


def _shape(row: Row) -> tuple[tuple[int, ...], list[bool]]:
    return row.columns, [type(value) is str for value in row.values]


def _ends_a_block(columns: tuple[int, ...], below: tuple[int, ...]) -> bool:
    return any(
        bisect_left(below, columns[places[0]]) == bisect_left(below, columns[places[-1]] + 1)
        for places in clusters(columns)
        if len(places) > 1 or places[0] == 0
    )


class _Reading:
    def __init__(self, sheet: Sheet, number: int) -> None:
        self.sheet, self.number, self.row = sheet, number, sheet.row(number)
        self.columns, self.kinds = self.row.columns, kinds_of(self.row)

    def landmarks(self) -> tuple[tuple[Band, ...], tuple[Heading, ...]]:
        bands = list(self._series())
        for run in _WITHOUT_NUMBERS.finditer(self.kinds):
            bands += self._periods(*run.span()) or self._names(*run.span())
        named = {column for band in bands for column in band.cells.columns}
        return tuple(bands), tuple(self._headings(named))

    def _near(self, place: int, down: int, right: int = 0) -> str:
        return kind_at(self.sheet, self.number + down, self.columns[place] + right)

    def _cells(self, first: int, last: int) -> Row:
        return self.row.between(self.columns[first], self.columns[last])

    def _touches_next(self, place: int) -> bool:
        return 0 <= place < len(self.columns) - 1 and self.columns[place + 1] == self.columns[place] + 1

    def _periods(self, start: int, stop: int) -> list[Band]:
        places = [place for place in range(start, stop) if self.kinds[place] in (PERIOD, DATE, YEAR)]
        if len(places) < 2:
            return []
        years = [
            value
            for place in places
            if type(value := self.row.values[place]) in (int, float) and self.kinds[place] == YEAR
        ]
        steps = [abs(later - earlier) for earlier, later in pairwise(years)]  # type: ignore[operator]
        if 2 * sum(step <= 1 for step in steps) < len(steps) or (len(years) == len(places) and not any(steps)):
            return []
        first, kind = places[0], self.kinds[places[0]]
        among_numbers = self._touches_next(start - 1) or self._touches_next(stop - 1)
        in_a_column = kind in (self._near(first, -1), self._near(first, 1)) and kind != YEAR
        scattered = not any(later - earlier <= 2 for earlier, later in pairwise(places))
        if scattered or (len(places) < 4 and (among_numbers or (in_a_column and not self._tops_a_table(first)))):
            return []
        if self._near(first, -1) == NUMBER and self._near(first, 1) == NUMBER and among_numbers:
            return []
        while first > start + 1 and self.kinds[first - 1] == TEXT and self._heads_numbers(first - 1):
            first -= 1
        last = places[-1]
        while last + 1 < stop and self.columns[last + 1] - self.columns[last] <= 2:
            last += 1
        return [Band("periods", self._cells(first, last)), *self._names(last + 1, stop)]

    def _series(self) -> Iterator[Band]:
        """Numbers in even steps head columns if they count time, or are the top edge of a sensitivity grid."""
        for run in _NUMBERS.finditer(self.kinds):
            for places in clusters(self.columns, *run.span()):
                first = next((at for at in places[:2] if _even_steps(self.row.values[at : places.stop])), None)
                if first is None or self.kinds[first] == YEAR:
                    continue
                before = self.row.values[places[0] - 1] if places[0] else None
                label = self._label_before(places[0]) if isinstance(before, str) else ""
                cells, unit = self._cells(first, places[-1]), unit_counted(label)
                counts = cells.values[1] == cells.values[0] + 1 and cells.values[0] % 1 == 0  # type: ignore[operator]
                under_numbers = self._near(first, -1) == NUMBER
                if counts and unit is not None and (not under_numbers or len(label.split()) <= 2):
                    yield Band("counter", cells, unit)
                elif under_numbers or (
                    before is not None and not label and first == places[0] and self._near(first, 1, -1) != NUMBER
                ):
                    continue
                elif (
                    self._near(first, 1, -1) == NUMBER
                    and self._near(first, 2, -1) == NUMBER
                    and not (label and first > places[0])
                ):
                    yield Band("grid", cells)
                elif not label:
                    yield Band("counter" if counts else "grid", cells)

    def _label_before(self, place: int) -> str:
        start = len(self.kinds[:place].rstrip(WORDS))
        return " ".join(map(str, self.row.values[start:place]))

    def _heads_numbers(self, place: int, depth: int = REACH - 1) -> bool:
        below = next((kind for down in range(1, depth + 1) if (kind := self._near(place, down))), TEXT)
        return below in VALUES

    def _tops_a_table(self, place: int) -> bool:
        """Numbers follow, perhaps after a line of units."""
        return NUMBER in (self._near(place, down) for down in range(1, REACH))

    def _names(self, start: int, stop: int) -> list[Band]:
        if stop < len(self.kinds):  # The last cluster labels the number that follows.
            stop = [*clusters(self.columns, start, stop)][-1].start
        if self._touches_next(start - 1) and start < stop:  # The first is a note on the number before.
            start = next(clusters(self.columns, start, stop)).stop
        groups: list[tuple[int, int, list[int]]] = []
        for places in clusters(self.columns, start, stop) if start < stop else ():
            tops = [at for at in places if self.kinds[at] in WORDS and self._heads_numbers(at)]
            if groups and (not groups[-1][2] or tops[:1] == [places[0]]):
                groups[-1] = groups[-1][0], places[-1], groups[-1][2] + tops
            else:
                groups.append((places[0], places[-1], tops))
        return [
            Band("names", self._cells(first, last))
            for first, last, tops in groups
            if self._are_names(first, last, tops)
        ]

    def _are_names(self, first: int, last: int, tops: list[int]) -> bool:
        if self.kinds[first : last + 1].strip(WORDS + YEAR + BLANK):
            return False
        if not tops:
            places = range(first, last + 1)
            filled = all(
                self.kinds[at] == TEXT and self._near(at, 1) and self._near(at, 2) and not self._near(at, -1)
                for at in places
            )
            return len(places) >= 2 + (self.number > 1) and filled
        distinct = len({self.row.values[place] for place in tops})
        if any(self._near(place, -1) in (NUMBER, DATE) for place in tops[:3]):
            return distinct == len(tops) > 1 and self._near(first, -1) != self.kinds[first] * (first not in tops)
        return distinct > 1 or (len(tops) == 1 and self._heads_numbers(tops[0], 2))

    def _headings(self, named: set[int]) -> Iterator[Heading]:
        for place, (column, text) in enumerate(zip(self.columns, self.row.values, strict=True)):
            if self.kinds[place] not in WORDS or len(str(text)) > _LONGEST_HEADING or self._touches_next(place - 1):
                continue
            following = self.kinds[place + 1 : place + 2]
            if column in named:
                is_heading = not self._touches_next(place) and self._near(place, 1) not in (NUMBER, BLANK)
            elif not following or self.columns[place + 1] in named:
                is_heading = place == 0 or TEXT in (self._near(place, 1), self._near(place, 2), self._near(place, 1, 1))
            elif self._touches_next(place):  # The outer of two labels names a group if it is not repeated below.
                is_heading = following == TEXT and not self._near(place, 1) and self._near(place, 1, 1) == TEXT
            else:
                is_heading = following in WORDS and not self.kinds[place + 1 :].strip(WORDS)
                is_heading = is_heading or (
                    following in WORDS and ends_a_panel(self.sheet, self.number, column, self.columns[place + 1])
                )
            if is_heading:
                above = self.sheet.row(self.number - 1).between(column - 1, column + 3)
                yield Heading(
                    self.number,
                    column,
                    str(text),
                    minor=NUMBER in kinds_of(above)
                    or self._near(place, -1) == TEXT
                    and NUMBER in kinds_of(self.sheet.row(self.number - 1))
                    and not str(text).isupper(),
                )


def ends_a_panel(sheet: Sheet, row: int, column: int, next_column: int) -> bool:
    """Whether the rows nearby have values between the two columns, and then a gap, so that they are apart."""
    return next_column - column > 2 and any(
        NUMBER in kinds_of(sheet.row(row + down).between(column + 1, next_column - 2)) for down in (1, -1, 2)
    )


def _even_steps(values: Sequence[object]) -> bool:
    numbers = [value for value in values[:12] if isinstance(value, int | float) and not isinstance(value, bool)]
    if len(numbers) < max(3, len(values[:12])):
        return False
    step = numbers[1] - numbers[0]
    return step != 0 and all(abs(later - earlier - step) <= abs(step) * 1e-6 for earlier, later in pairwise(numbers))
