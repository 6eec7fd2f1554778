"""How positions and references follow inserted and deleted rows and columns, and renamed and dropped sheets."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, quote_sheet
from gridmate.workbook.formulas import BROKEN, Formula, Reference, Span, folded_sheets

Axis = Literal["rows", "columns"]

_OWN_LINE = Span(0, False, 0, False)


class Shift(NamedTuple):
    """`by` rows or columns were inserted at `at`; or deleted from there, if it is negative."""

    axis: Axis
    at: int
    by: int

    @classmethod
    def of(cls, area: Area, *, inserted: bool) -> "Shift":
        sign = 1 if inserted else -1
        if area.width == MAX_COLUMNS:
            return cls("rows", area.top, sign * area.height)
        return cls("columns", area.left, sign * area.width)

    @property
    def lines(self) -> Area:
        """The rows or columns that came or went."""
        last = self.at + abs(self.by) - 1
        return Area(self.at, 1, last, MAX_COLUMNS) if self.axis == "rows" else Area(1, self.at, MAX_ROWS, last)

    @property
    def edge(self) -> int:
        return MAX_ROWS if self.axis == "rows" else MAX_COLUMNS

    def line(self, index: int) -> int | None:
        """Where a row or column goes; None if it is gone."""
        if index < self.at:
            return index
        return index + self.by if self.at <= index + self.by <= self.edge else None

    def span(self, first: int, last: int) -> tuple[int, int] | None:
        """Where a run of rows or columns goes. It grows and shrinks, but a run to the sheet's edge stays there."""
        if first > last:
            ends = self.span(last, first)
            return ends and (ends[1], ends[0])
        if (first, last) == (1, self.edge):
            return first, last
        new_first = first if first < self.at else max(first + self.by, self.at)
        new_last = last if last < self.at else min(max(last + self.by, self.at - 1), self.edge)
        if new_first > new_last:
            return None
        if first < last == self.edge:
            return new_first, self.edge
        return new_first, new_last

    def position(self, row: int, column: int) -> tuple[int, int] | None:
        if self.axis == "rows":
            moved = self.line(row)
            return (moved, column) if moved else None
        moved = self.line(column)
        return (row, moved) if moved else None

    def area(self, area: Area) -> Area | None:
        if self.axis == "rows":
            ends = self.span(area.top, area.bottom)
            return ends and Area(ends[0], area.left, ends[1], area.right)
        ends = self.span(area.left, area.right)
        return ends and Area(area.top, ends[0], area.bottom, ends[1])

    def first_kept(self, area: Area) -> Area:
        """The area less any lines that are deleted at its start, in the addresses before the shift."""
        if self.by > 0 or not self.lines.contains(area.top, area.left):
            return area
        after = self.at - self.by
        return area._replace(top=after) if self.axis == "rows" else area._replace(left=after)


class LineMove(Protocol):
    """One shift, or the sum of many."""

    @property
    def axis(self) -> Axis: ...

    def line(self, index: int) -> int | None: ...

    def span(self, first: int, last: int) -> tuple[int, int] | None: ...


class ShiftedSheet(NamedTuple):
    """A shift of `sheet`, as formulas see it. Those on that sheet are `at_home`."""

    shift: LineMove
    sheet: str
    at_home: bool
    in_name: bool = False
    """In a defined name, a relative reference means "so far from the cell that uses it", which no shift changes."""

    def can_change(self, formula: Formula) -> bool:
        """Tells quickly which formulas are the same wherever they stand, such as `=F2*G2` when rows move."""
        for reference in formula.references:
            if span := self._span(reference):
                if self._points_at_sheet(reference):
                    if not (self.at_home and span == _OWN_LINE):
                        return True
                elif self.at_home and not (span.first_fixed and span.last_fixed):
                    return True
        return False

    def depends_on_place(self, formula: Formula) -> bool:
        """False for those that change alike wherever they stand, such as `=F2*$B$1`."""
        for reference in formula.references:
            span = self._span(reference)
            if span is None or (span.first_fixed and span.last_fixed):
                continue
            if self._points_at_sheet(reference):
                if not (self.at_home and span == _OWN_LINE):
                    return True
            elif self.at_home:
                return True
        return False

    def follow(self, formula: Formula, row: int, column: int) -> Formula:
        """The formula that stood in that cell, for the place to which the cell has moved."""
        origin = row if self.shift.axis == "rows" else column
        new_origin = (self.shift.line(origin) or origin) if self.at_home else origin

        def move(reference: Reference) -> Reference | None:
            if not (span := self._span(reference)):
                return reference
            ends = self._ends(span, origin) if self._points_at_sheet(reference) else span.ends(origin)
            if ends is None:
                return None
            moved = span.with_ends(*ends, new_origin)
            return reference._replace(rows=moved) if self.shift.axis == "rows" else reference._replace(columns=moved)

        return formula.rewritten(move)

    def _ends(self, span: Span, origin: int) -> tuple[int, int] | None:
        first, last = span.ends(origin)
        if not self.in_name or (span.first_fixed and span.last_fixed):
            return self.shift.span(first, last)
        # As in any range, an end whose line is deleted moves inwards.
        if span.first_fixed:
            edge = MAX_ROWS if self.shift.axis == "rows" else MAX_COLUMNS
            first = self.shift.line(first) or (self.shift.span(first, edge - 1) or (first, first))[0]
        if span.last_fixed:
            last = self.shift.line(last) or (self.shift.span(1, last) or (1, 1))[1]
        return first, last

    def _span(self, reference: Reference) -> Span | None:
        return reference.rows if self.shift.axis == "rows" else reference.columns

    def _points_at_sheet(self, reference: Reference) -> bool:
        return folded_sheets(reference.prefix) == (self.sheet.casefold(),) if reference.prefix else self.at_home


def follow_renames(formula: Formula, new_names: Mapping[str, str]) -> Formula:
    """`new_names` are under the folded old ones."""

    def rename(reference: Reference) -> Reference:
        if new_names.keys().isdisjoint(folded_sheets(reference.prefix)):
            return reference
        return on_sheets(reference, [new_names.get(name.casefold(), name) for name in reference.sheets])

    return formula.rewritten(rename)


def follow_drop(formula: Formula, dropped: str, order: Sequence[str]) -> Formula:
    """`order` is the sheets before the drop: an end of `Jan:Dec!A1` that is dropped moves inwards."""

    def drop(reference: Reference) -> Reference:
        ends, places = folded_sheets(reference.prefix), [name.casefold() for name in order]
        if dropped.casefold() not in ends:
            return reference
        if len(set(ends)) != 2 or not set(ends) <= set(places):
            return reference._replace(prefix=BROKEN)
        first, last = sorted(map(places.index, set(ends)))
        left = [name for name in order[first : last + 1] if name.casefold() != dropped.casefold()]
        return on_sheets(reference, [left[0], left[-1]] if len(left) > 1 else left)

    return formula.rewritten(drop)


def on_sheets(reference: Reference, names: Sequence[str]) -> Reference:
    joined = ":".join(names)
    plain = all(quote_sheet(name) == name for name in names)
    return reference._replace(prefix=f"{joined if plain else quote_sheet(joined)}!")
