"""Rectangles of equal formulas.

Each row is cut into its longest stretches of one formula, and equal stretches in rows that follow each other are
joined. That cut depends on the cells alone, so repairing it after an edit gives what cutting afresh would.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.dependencies.area_index import AreaIndex
from gridmate.workbook.dependencies.links import OWN_LINE, Link, fixed
from gridmate.workbook.dependencies.resolver import Untraceable
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY_ROW, Row, Sheet

_Rows = list[tuple[int, int]]
_Stripe = tuple[int, int, Row, Row]
"""The top and bottom of rows that changed alike, with one of them before and after."""

_RECUT_COST = 8  # Repairing one row costs about as much as cutting so many afresh.
_FEW_STRIPES = 16  # An ordinary edit is always repaired, however short its sheet.


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    sheet: int
    area: Area
    formula: Formula | None
    """None for a data table, and for the cells of an array after its first."""
    links: tuple[Link, ...]
    untraceable: frozenset[Untraceable] = frozenset()

    @property
    def region(self) -> Region:
        return Region(self.sheet, self.area)

    def moved(self, down: int) -> "Run":
        return Run(self.sheet, self.area.moved(down), self.formula, self.links, self.untraceable)


class _Stretch(NamedTuple):
    left: int
    right: int
    formula: Formula


def recut(
    runs: AreaIndex[Run], old: Sheet, new: Sheet, old_down: int, down: int
) -> tuple[list[Run], list[tuple[Area, Formula]]]:
    """The runs that the new version of a sheet no longer has, and the rectangles that take their place.

    Both are where they are filed: `old_down` rows above their cells in the old version, and `down` in the new.
    """
    if not old.pages:
        return _cut_afresh(runs, new, down)
    most = max(sum(map(len, new.pages.values())) // _RECUT_COST, _FEW_STRIPES)
    stripes = list(islice(_changed_stripes(old, new, old_down, down), most + 1))
    if len(stripes) > most:
        return _cut_afresh(runs, new, down)
    gone, come = _changed_stretches(stripes)
    removed: list[Run] = []
    added: list[tuple[Area, Formula]] = []
    for stretch in {**gone, **come}:
        left, right, formula = stretch
        lost, gained = gone.get(stretch, []), come.get(stretch, [])
        touched = {
            run: (area.top, area.bottom)
            for top, bottom in lost + gained
            for area, found in runs.overlapping(Area(top - 1, left, bottom + 1, left))
            for run in found
            if (area.left, area.right, run.formula) == stretch
        }
        removed += touched
        added += ((Area(top, left, end, right), formula) for top, end in _net([*touched.values(), *gained], lost))
    return removed, added


def array_runs(sheet: Sheet) -> Iterator[Run]:
    for area, kind in sheet.arrays:
        top, left, bottom, right = area
        if kind == "data_table":
            above, beside = fixed(top - 1, top - 1), fixed(left - 1, left - 1)
            edges = (above, OWN_LINE), (OWN_LINE, beside), (above, beside)
            yield Run(sheet.id, area, None, tuple(Link(sheet.id, *edge) for edge in edges))
            continue
        first = (Link.to(sheet.id, Area.of_cell(top, left)),)
        if right > left:
            yield Run(sheet.id, Area(top, left + 1, top, right), None, first)
        if bottom > top:
            yield Run(sheet.id, Area(top + 1, left, bottom, right), None, first)


def _cut_afresh(runs: AreaIndex[Run], sheet: Sheet, down: int) -> tuple[list[Run], list[tuple[Area, Formula]]]:
    """As `recut`, for when much has changed. Runs that are the same as before are still kept."""
    added = {area.moved(-down): formula for area, formula in _rectangles(sheet)}
    removed = []
    for run in runs.items():
        if run.formula is None:
            continue
        if added.get(run.area) is run.formula:
            del added[run.area]
        else:
            removed.append(run)
    return removed, list(added.items())


def _rectangles(sheet: Sheet) -> Iterator[tuple[Area, Formula]]:
    tops: dict[_Stretch, int] = {}
    above = EMPTY_ROW
    bottom = 0
    for number, row in sheet.rows():
        touches = number == bottom + 1
        if not (touches and _alike(above, row)):
            ended = tops
            tops = {stretch: ended.pop(stretch, number) if touches else number for stretch in _stretches(row)}
            for (left, right, formula), top in ended.items():
                yield Area(top, left, bottom, right), formula
        above = row
        bottom = number
    for (left, right, formula), top in tops.items():
        yield Area(top, left, bottom, right), formula


def _changed_stretches(stripes: list[_Stripe]) -> tuple[dict[_Stretch, _Rows], dict[_Stretch, _Rows]]:
    gone: defaultdict[_Stretch, _Rows] = defaultdict(list)
    come: defaultdict[_Stretch, _Rows] = defaultdict(list)
    for top, bottom, before, after in stripes:
        had, has = _stretches(before), _stretches(after)
        for found, these, others in ((gone, had, has), (come, has, had)):
            for stretch in (stretch for stretch in these if stretch not in others):
                rows = found[stretch]
                rows.append((rows.pop()[0] if rows and rows[-1][1] == top - 1 else top, bottom))
    return gone, come


def _changed_stripes(old: Sheet, new: Sheet, old_down: int, down: int) -> Iterator[_Stripe]:
    """The rows whose formulas may differ. Neighbours that changed alike come as one, which a long table's all do."""
    stripe = None
    for placed in new.rows_changed_since(old, down - old_down):
        number = placed - down
        before, after = old.row(number + old_down), new.row(placed)
        if _alike(before, after):
            continue
        if stripe and stripe[1] == number - 1 and _alike(stripe[2], before) and _alike(stripe[3], after):
            stripe = stripe[0], number, before, after
            continue
        if stripe:
            yield stripe
        stripe = number, number, before, after
    if stripe:
        yield stripe


def _alike(one: Row, other: Row) -> bool:
    return one.columns == other.columns and one.formulas == other.formulas


def _stretches(row: Row) -> dict[_Stretch, None]:
    found: list[_Stretch] = []
    for column, formula in zip(compress(row.columns, row.formulas), filter(None, row.formulas), strict=True):
        continues = found and found[-1].right == column - 1 and found[-1].formula == formula
        found.append(_Stretch(found.pop().left if continues else column, column, formula))
    return dict.fromkeys(found)


def _net(held: _Rows, lost: _Rows) -> _Rows:
    """The longest spans of rows that are held and not lost. Held spans do not overlap, and lost ones lie in them."""
    edges: set[int] = set()
    for top, bottom in held + lost:
        edges ^= {top, bottom + 1}
    ordered = sorted(edges)
    return [(top, after - 1) for top, after in zip(ordered[::2], ordered[1::2], strict=True)]
