"""The landmarks of one row: bands of headers, headings, and the ends of blocks.

A row's marks depend only on the rows within `REACH` of it, so an edit is repaired by looking again at those alone.
Most rows have none.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gridmate.workbook.layout.bands import Band, find_bands
from gridmate.workbook.layout.kinds import BLANK, NUMBER, TEXT, WORDS, kinds_of
from gridmate.workbook.layout.periods import unit_counted
from gridmate.workbook.layout.surroundings import REACH, Surroundings, clusters
from gridmate.workbook.sheet import EMPTY_ROW, Row, Sheet

_LONGEST_HEADING = 150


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
            shape, repeats = above[0], next((count for count, each in enumerate(above) if each != above[0]), REACH)
        row, previous = sheet.row(number), number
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
