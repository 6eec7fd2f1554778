"""Joins cells into rectangles, and cuts rectangles out of each other."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from gridmate.workbook.addresses import Area, Region

# An area usually joins one of the latest, and looking further back would take time with the square of their number.
_LOOKED_BACK = 200


def bounds(*areas: Area) -> Area:
    tops, lefts, bottoms, rights = zip(*areas, strict=True)
    return Area(min(tops), min(lefts), max(bottoms), max(rights))


def bounds_of_cells(positions: Iterable[tuple[int, int]]) -> Area:
    rows, columns = zip(*positions, strict=True)
    return Area(min(rows), min(columns), max(rows), max(columns))


def areas_of(positions: Iterable[tuple[int, int]]) -> list[Area]:
    """Cells side by side are joined, and so are equal stretches of them in rows that follow each other."""
    cells = sorted(set(positions))
    if len(cells) == 1:  # As in most edits.
        return [Area.of_cell(*cells[0])]
    stretches: list[list[int]] = []
    for row, column in cells:
        if stretches and stretches[-1][0] == row and stretches[-1][2] == column - 1:
            stretches[-1][2] = column
        else:
            stretches.append([row, column, column])
    tops: dict[tuple[int, int, int], int] = {}
    for row, left, right in stretches:
        tops[row, left, right] = tops.pop((row - 1, left, right), row)
    return sorted(Area(top, left, bottom, right) for (bottom, left, right), top in tops.items())


def regions_of(places: Iterable[tuple[int, int, int]]) -> list[Region]:
    """As `areas_of`, for cells that are each a sheet's id, a row and a column."""
    regions: list[Region] = []
    for sheet, on_sheet in groupby(sorted(places, key=itemgetter(0)), key=itemgetter(0)):
        regions += (Region(sheet, area) for area in areas_of(place[1:] for place in on_sheet))
    return regions


def stacked(regions: Iterable[Region]) -> list[Region]:
    """Those that share their columns, and touch or overlap, become one. So running totals cost one pass."""
    joined: list[Region] = []
    for region in sorted(regions, key=lambda region: (region.sheet, region.area[1::2], region.area.top)):
        sheet, area = region
        last = joined[-1] if joined else None
        if last and (last.sheet, last.area[1::2]) == (sheet, area[1::2]) and area.top <= last.area.bottom + 1:
            joined[-1] = Region(sheet, Area(last.area.top, area.left, max(last.area.bottom, area.bottom), area.right))
        else:
            joined.append(region)
    return joined


def add_joined(areas: list[Area], area: Area) -> None:
    """Adds an area that overlaps none of the others, joined to one with which it makes a rectangle."""
    for index in reversed(range(max(0, len(areas) - _LOOKED_BACK), len(areas))):
        both = bounds(areas[index], area)
        if both.size == areas[index].size + area.size:
            areas[index] = both
            return
    areas.append(area)


def offsets(source: Area, target: Area) -> Iterator[tuple[int, int]]:
    """How far down and across each repeat of the source lies, when it is copied over the target."""
    for top in range(target.top, target.bottom + 1, source.height):
        for left in range(target.left, target.right + 1, source.width):
            yield top - source.top, left - source.left


def without(area: Area, holes: list[Area]) -> list[Area]:
    pieces = [area]
    for hole in (hole for hole in holes if hole.overlap(area)):
        pieces = [rest for piece in pieces for rest in piece.without(hole)]
    return pieces
