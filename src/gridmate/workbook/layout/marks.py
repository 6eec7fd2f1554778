"""The landmarks of one row: bands of headers, headings, and the ends of blocks.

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
from gridmate.workbook.layout.units import is_unit
from gridmate.workbook.sheet import EMPTY_ROW, Row, Sheet
from gridmate.workbook.values import Value

REACH = 4
"""How many rows up and down."""
_WITHOUT_NUMBERS = re.compile(f"[^{NUMBER}]+")
_NUMBERS = re.compile(f"[{NUMBER}{YEAR}]{{3,}}")
_SWITCH = re.compile(r"(?:\w+ )?(?:case|scenario)(?: \w+)?:?", re.IGNORECASE)
_CASE = re.compile(
    r"(?:base|(?:up|down)side|best|worst|bull|bear|high|low|stress|\w+(?= case))(?: case)?", re.IGNORECASE
)
# A record may hold two or three dates side by side, but seldom four.
_SURELY_A_TIMELINE = 4
# A year of even steps is proof enough.
_STEPS_TRIED = 12
# A longer text is a note.
_LONGEST_HEADING = 150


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


class Band(NamedTuple):
    kind: Literal["periods", "counter", "grid", "names"]
    cells: Row
    unit: str = ""
    """What a counter counts."""


def find_bands(row: Surroundings) -> Iterator[Band]:
    for run in _NUMBERS.finditer(row.kinds):
        yield from filter(None, (_series(row, places) for places in clusters(row.columns, *run.span())))
    for run in _WITHOUT_NUMBERS.finditer(row.kinds):
        start, stop = run.span()
        if timeline := _timeline(row, start, stop):
            yield Band("periods", row.cells(timeline[0], timeline[-1]))
            start = timeline.stop
        yield from _names(row, start, stop)


def _timeline(row: Surroundings, start: int, stop: int) -> range | None:
    """The periods among these places, with the texts beside them, such as "Closing" and "CAGR"."""
    places = [place for place in range(start, stop) if row.kinds[place] in (PERIOD, DATE, YEAR)]
    if not any(later - earlier <= 2 for earlier, later in pairwise(places)) or _are_amounts(row, places):
        return None
    first, last = places[0], places[-1]
    if _is_a_record(row, places, among_numbers=row.touches_next(start - 1) or row.touches_next(stop - 1)):
        return None
    while first > start + 1 and row.kinds[first - 1] == TEXT and _heads_values(row, first - 1):
        first -= 1
    while last + 1 < stop and row.columns[last + 1] - row.columns[last] <= 2:
        last += 1
    return range(first, last + 1)


def _are_amounts(row: Surroundings, places: list[int]) -> bool:
    """Numbers that merely lie near 2,000 jump about, or never change."""
    years = _numbers([row.values[place] for place in places if row.kinds[place] == YEAR])
    steps = [abs(later - earlier) for earlier, later in pairwise(years)]
    return 2 * sum(step <= 1 for step in steps) < len(steps) or (len(years) == len(places) and not any(steps))


def _is_a_record(row: Surroundings, places: list[int], among_numbers: bool) -> bool:
    """A lease's start and end are two dates in a row, but they head nothing."""
    first = places[0]
    above, below = row.near(first, -1), [row.near(first, down) for down in range(1, REACH)]
    if len(places) >= _SURELY_A_TIMELINE:
        return among_numbers and above == below[0] == NUMBER
    return among_numbers or (row.kinds[first] != YEAR and row.kinds[first] in (above, below[0]) and NUMBER not in below)


def _series(row: Surroundings, places: range) -> Band | None:
    """Numbers in even steps head columns if they count time, or have no label, or top a grid with a corner."""
    first = next((place for place in places[:2] if _step(row.values[place : places.stop])), None)
    if first is None or row.kinds[first] == YEAR:
        return None
    cells, start = row.cells(first, places[-1]), places[0]
    label = " ".join(map(str, row.values[len(row.kinds[:start].rstrip(WORDS)) : start]))
    unit = unit_counted(label) if not cells.formats[0] else unit_counted(f"{label[:20]} {cells.formats[0][:19]}")
    counts = _step(cells.values) == 1 and _numbers(cells.values)[0] % 1 == 0
    under_numbers = row.near(first, -1) == NUMBER
    if counts and unit is not None and (not under_numbers or len(label.split()) <= 2):
        return Band("counter", cells, unit)
    if under_numbers or (label and first > start):
        return None
    if row.near(first, 1, -1) == row.near(first, 2, -1) == NUMBER:
        return Band("grid", cells)
    return Band("counter" if counts else "grid", cells) if start == 0 else None


def _names(row: Surroundings, start: int, stop: int) -> Iterator[Band]:
    """Texts with values beneath them. A table beside another begins with the name of its own label column."""
    found = list(clusters(row.columns, start, stop))
    if stop < len(row.kinds):
        found = found[:-1]  # It labels the number that follows.
    if row.touches_next(start - 1):
        found = found[1:]  # It is a note on the number before.
    groups: list[tuple[range, list[int]]] = []
    for places in (part for cluster in found for part in _cut_at_repeats(row, cluster)):
        tops = [place for place in places if row.kinds[place] in WORDS and _heads_values(row, place)]
        if groups and (not groups[-1][1] or places[0] in tops):
            earlier, earlier_tops = groups.pop()
            places, tops = range(earlier.start, places.stop), earlier_tops + tops
        groups.append((places, tops))
    for places, tops in groups:
        if _name_values(row, places, tops) if tops else _name_texts(row, places):
            yield Band("names", row.cells(places[0], places[-1]))


def _cut_at_repeats(row: Surroundings, places: range) -> Iterator[range]:
    """ "Sources, Amount, Uses, Amount" heads two tables, even with no gap between."""
    start, seen = places.start, set()
    for place in places[1:-1]:
        if row.values[place + 1] in seen and row.near(place, 1) == TEXT and _heads_values(row, place + 1):
            yield range(start, place)
            start = place
        seen.add(row.values[place])
    yield range(start, places.stop)


def _name_values(row: Surroundings, places: range, tops: list[int]) -> bool:
    if row.kinds[places.start : places.stop].strip(WORDS + YEAR + BLANK):
        return False
    if _is_a_switch(row, places):
        return False
    distinct = len({row.values[place] for place in tops})
    if any(row.near(place, -1) in (NUMBER, DATE) for place in tops[:3]):
        is_labelled_line = places[0] not in tops and row.near(places[0], -1) == TEXT
        return distinct == len(tops) > 1 and not is_labelled_line
    return distinct > 1 or (len(tops) == 1 and _heads_values(row, tops[0], depth=2))


def _is_a_switch(row: Surroundings, places: range) -> bool:
    """ "Case, Downside" is a label with its value, though numbers follow beneath it."""
    if len(places) != 2:
        return False
    label, value = (str(row.values[place]) for place in places)
    return bool(_SWITCH.fullmatch(label) and _CASE.fullmatch(value))


def _name_texts(row: Surroundings, places: range) -> bool:
    """The first row of a block of nothing but texts."""
    touching = all(map(row.touches_next, places[:-1]))
    return (
        touching
        and len(places) >= (3 if row.number > 1 else 2)
        and all(
            row.kinds[place] == TEXT and row.near(place, 1) and row.near(place, 2) and not row.near(place, -1)
            for place in places
        )
    )


def _heads_values(row: Surroundings, place: int, depth: int = REACH - 1) -> bool:
    """The next thing down, other than a unit, is a value."""
    for down in range(1, depth + 1):
        kind = row.near(place, down)
        if kind and not (kind == TEXT and is_unit(row.sheet.cell(row.number + down, row.columns[place]).value)):
            return kind in VALUES
    return False


def _numbers(values: Sequence[Value]) -> list[float]:
    return [value for value in values if type(value) is int or type(value) is float]


def _step(values: Sequence[Value]) -> float:
    """0 unless there are three numbers or more, in even steps."""
    numbers = _numbers(values[:_STEPS_TRIED])
    if len(numbers) < max(3, len(values[:_STEPS_TRIED])):
        return 0
    step = numbers[1] - numbers[0]
    return step if all(abs(later - at - step) <= abs(step) * 1e-6 for at, later in pairwise(numbers)) else 0


class Heading(NamedTuple):
    row: int
    column: int
    text: str
    minor: bool
    """It follows a line of values without a gap, and may be no more than a label that has none."""


class Marks(NamedTuple):
    bands: tuple[Band, ...]
    headings: tuple[Heading, ...]
    ends_a_block: bool


def find_marks(sheet: Sheet, numbers: Iterable[int]) -> Iterator[tuple[int, Marks | None]]:
    """`numbers` are in order. A row that is shaped like all those within reach above it is not read closely."""
    previous, shape, repeats = -1, _shape(EMPTY_ROW), 0
    for number in numbers:
        if number != previous + 1:
            above = [_shape(sheet.row(number - back)) for back in range(1, REACH + 1)]
            shape = above[0]
            repeats = next((count for count, each in enumerate(above) if each != above[0]), REACH)
        row = sheet.row(number)
        previous = number
        repeats = repeats + 1 if (now := _shape(row)) == shape else 1
        shape = now
        ends = _ends_a_block(row.columns, sheet.row(number + 1).columns)
        bands, headings = _read(Surroundings(sheet, number)) if row.columns and repeats <= REACH else ((), ())
        yield number, Marks(bands, headings, ends) if bands or headings or ends else None


def _shape(row: Row) -> tuple[tuple[int, ...], list[bool]]:
    return row.columns, [type(value) is str for value in row.values]


def _ends_a_block(columns: tuple[int, ...], below: tuple[int, ...]) -> bool:
    return below != columns and any(
        bisect_left(below, columns[places[0]]) == bisect_left(below, columns[places[-1]] + 1)
        for places in clusters(columns)
        if len(places) > 1 or places[0] == 0
    )


def _read(row: Surroundings) -> tuple[tuple[Band, ...], tuple[Heading, ...]]:
    bands = tuple(find_bands(row))
    banded = {column for band in bands for column in band.cells.columns}
    texts = ((places[0], row.values[places[0]]) for places in clusters(row.columns) if row.kinds[places[0]] in WORDS)
    headings = tuple(
        Heading(row.number, row.columns[place], str(text), _is_minor(row, place))
        for place, text in texts
        if len(str(text)) <= _LONGEST_HEADING and _is_heading(row, place, banded)
    )
    return bands, headings


def _is_heading(row: Surroundings, place: int, banded: set[int]) -> bool:
    """A text that labels no value."""
    following = row.kinds[place + 1 : place + 2]
    if row.columns[place] in banded:
        return not row.touches_next(place) and row.near(place, 1) not in (NUMBER, BLANK)
    if not following or row.columns[place + 1] in banded:
        text = str(row.values[place])
        names_the_timeline = following and len(text.split()) == 1 and unit_counted(text) is not None
        above_labels = TEXT in (row.near(place, 1), row.near(place, 2), row.near(place, 1, 1))
        return not names_the_timeline and (place == 0 or above_labels)
    if row.touches_next(place):  # The outer of two labels names a group, if it is not repeated below.
        return following == TEXT and not row.near(place, 1) and row.near(place, 1, 1) == TEXT
    return following in WORDS and (not row.kinds[place + 1 :].strip(WORDS) or row.ends_a_panel(place))


def _is_minor(row: Surroundings, place: int) -> bool:
    above, column = row.sheet.row(row.number - 1), row.columns[place]
    under_a_label = row.near(place, -1) == TEXT and not str(row.values[place]).isupper()
    return NUMBER in kinds_of(above if under_a_label else above.between(column - 1, column + 3))
