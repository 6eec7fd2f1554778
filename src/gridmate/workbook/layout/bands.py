"""Finds the cells of a row that head columns: periods, counters, the edges of grids, and names."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from gridmate.workbook.layout.kinds import BLANK, DATE, NUMBER, PERIOD, TEXT, VALUES, WORDS, YEAR
from gridmate.workbook.layout.periods import unit_counted
from gridmate.workbook.layout.surroundings import REACH, Surroundings, clusters
from gridmate.workbook.layout.units import is_unit
from gridmate.workbook.sheet import Row
from gridmate.workbook.values import Value

_WITHOUT_NUMBERS = re.compile(f"[^{NUMBER}]+")
_NUMBERS = re.compile(f"[{NUMBER}{YEAR}]{{3,}}")
_SURELY_A_TIMELINE = 4
_STEPS_TRIED = 12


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
    counts, under_numbers = (
        _step(cells.values) == 1 and _numbers(cells.values)[0] % 1 == 0,
        row.near(first, -1) == NUMBER,
    )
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
    distinct = len({row.values[place] for place in tops})
    if any(row.near(place, -1) in (NUMBER, DATE) for place in tops[:3]):
        is_labelled_line = places[0] not in tops and row.near(places[0], -1) == TEXT
        return distinct == len(tops) > 1 and not is_labelled_line
    return distinct > 1 or (len(tops) == 1 and _heads_values(row, tops[0], depth=2))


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
