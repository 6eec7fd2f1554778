"""Which sheet, row and column of a newer version each one of an older version has become."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.formulas import Formula
from gridmate.workbook.line_map import LineMap
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.shifting import ShiftedSheet, follow_drop, follow_renames
from gridmate.workbook.workbook import Workbook


@dataclass(frozen=True, eq=False)
class SheetPair:
    old: Sheet
    new: Sheet
    rows: LineMap = LineMap("rows")  # noqa: RUF009  (It is frozen.)
    columns: LineMap = LineMap("columns")  # noqa: RUF009

    @property
    def is_shifted(self) -> bool:
        return bool(self.rows.gaps or self.columns.gaps)

    def area(self, old: Area) -> Area | None:
        """None if all its cells are gone."""
        rows = self.rows.span(old.top, old.bottom)
        columns = self.columns.span(old.left, old.right)
        if rows is None or columns is None:
            return None
        return Area(rows[0], columns[0], rows[1], columns[1])


class _Route(NamedTuple):
    """How one formula of one sheet gets into the new version."""

    shifts: list[ShiftedSheet]
    everywhere: Formula | None
    """What it becomes, if that is the same in whichever cell it stands."""


class Alignment:
    def __init__(self, old: Workbook, new: Workbook, pairs: Iterable[SheetPair]) -> None:
        self.old = old
        self.new = new
        self.pairs = {pair.old.id: pair for pair in pairs}
        """By the id of the old sheet."""
        self._routes: dict[tuple[Formula, int | None], _Route] = {}

    @cached_property
    def inverse(self) -> "Alignment":
        """From the new version to the old one."""
        pairs = (SheetPair(each.new, each.old, each.rows.inverse, each.columns.inverse) for each in self.pairs.values())
        return Alignment(self.new, self.old, pairs)

    @cached_property
    def dropped(self) -> list[Sheet]:
        return [sheet for sheet in self.old.sheets if sheet.id not in self.pairs]

    @cached_property
    def added(self) -> list[Sheet]:
        paired = {pair.new.id for pair in self.pairs.values()}
        return [sheet for sheet in self.new.sheets if sheet.id not in paired]

    @cached_property
    def touched(self) -> list[SheetPair]:
        """Without the sheets that the two versions share, unless their references may have had to move."""
        return [pair for pair in self.pairs.values() if pair.old is not pair.new or self.moves_references]

    @cached_property
    def moves_references(self) -> bool:
        return bool(self._shifted or self._new_names or self.dropped)

    def with_pairs(self, pairs: Iterable[SheetPair]) -> "Alignment":
        """With these in place of the pairs of the same old sheets."""
        return Alignment(self.old, self.new, [*self.pairs.values(), *pairs])

    def with_lines_put_back(self) -> "Alignment":
        return self.with_pairs(
            replace(pair, rows=pair.rows.with_lines_put_back(), columns=pair.columns.with_lines_put_back())
            for pair in self._shifted.values()
        )

    def region(self, old: Region) -> Region | None:
        """None if its cells are gone."""
        pair = self.pairs.get(old.sheet)
        area = pair.area(old.area) if pair else None
        return Region(pair.new.id, area) if pair and area else None

    def formula(self, formula: Formula, sheet: int | None, row: int = 1, column: int = 1) -> Formula:
        """What Excel makes of the formula in that old cell, for the cell's new place. A defined name's has no sheet."""
        route = self._route(formula, sheet)
        return route.everywhere or self._followed(formula, route.shifts, row, column)

    def is_alike_everywhere(self, formula: Formula, sheet: int) -> bool:
        """Whether `formula` gives the same for every cell of the sheet."""
        return self._route(formula, sheet).everywhere is not None

    @cached_property
    def _shifted(self) -> dict[str, SheetPair]:
        return {pair.old.name.casefold(): pair for pair in self.pairs.values() if pair.is_shifted}

    @cached_property
    def _new_names(self) -> dict[str, str]:
        pairs = self.pairs.values()
        return {pair.old.name.casefold(): pair.new.name for pair in pairs if pair.old.name != pair.new.name}

    def _route(self, formula: Formula, sheet: int | None) -> _Route:
        if known := self._routes.get((formula, sheet)):
            return known
        home = self.pairs.get(sheet or 0)
        named = {name.casefold() for reference in formula.references for name in reference.sheets}
        pairs = [self._shifted[name] for name in named if name in self._shifted and self._shifted[name] is not home]
        # The formula's own sheet goes last, since only that moves the cell from which its references are seen.
        if home:
            pairs.append(home)
        shifts = [
            ShiftedSheet(lines, pair.old.name, at_home=pair is home, in_name=sheet is None)
            for pair in pairs
            for lines in (pair.rows, pair.columns)
            if lines.gaps
        ]
        shifts = [shifted for shifted in shifts if shifted.can_change(formula)]
        depends_on_place = any(shifted.depends_on_place(formula) for shifted in shifts)
        # Any cell will do that is not deleted.
        row, column = (home.rows.stretches[0].first, home.columns.stretches[0].first) if home else (1, 1)
        everywhere = None if depends_on_place else self._followed(formula, shifts, row, column)
        route = self._routes[formula, sheet] = _Route(shifts, everywhere)
        return route

    def _followed(self, formula: Formula, shifts: list[ShiftedSheet], row: int, column: int) -> Formula:
        for shifted in shifts:
            formula = shifted.follow(formula, row, column)
        if not (self.dropped or self._new_names) or not any(reference.prefix for reference in formula.references):
            return formula
        order = [sheet.name for sheet in self.old.sheets]
        for sheet in self.dropped:
            formula = follow_drop(formula, sheet.name, order)
            order.remove(sheet.name)
        return follow_renames(formula, self._new_names)
