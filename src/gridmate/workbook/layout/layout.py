"""The layout of one version of a sheet. It is immutable, and the next version's is repaired from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gridmate.workbook.addresses import Area
from gridmate.workbook.layout.headers import Header, body_of, find_headers
from gridmate.workbook.layout.kinds import BLANK, NUMBER, TEXT, WORDS, kinds_of
from gridmate.workbook.layout.lines import Line, cut_into_lines
from gridmate.workbook.layout.marks import REACH, Heading, Marks, find_marks
from gridmate.workbook.layout.units import states_units
from gridmate.workbook.sheet import Row, Sheet

_LOOK_BACK = 200
_LINES_KEPT = 5_000
_TITLE_ROWS = 3
_UNITS_ROWS = 12


class Table(NamedTuple):
    area: Area
    """Without its header."""
    header_row: int
    names: Mapping[int, str]


@dataclass(frozen=True, eq=False)
class Layout:
    marks: Mapping[int, Marks] = field(default_factory=dict, repr=False)
    headers: list[Header] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    titles: tuple[str, ...] = ()
    units: str = ""
    """The sheet's own statement, such as "USD in thousands"."""
    date1904: bool = False
    _lines: dict[int, tuple[Row, tuple[Line, ...]]] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(sheet: Sheet, date1904: bool = False) -> "Layout":
        return Layout(date1904=date1904).updated(Sheet(sheet.id, sheet.name), sheet)

    def updated(self, old: Sheet, new: Sheet) -> "Layout":
        """This very layout, if only numbers have changed."""
        changed = new.rows_changed_since(old)
        nearby = (
            changed
            if not old.pages
            else sorted({n for at in changed for n in range(max(1, at - REACH), at + REACH + 1)})
        )
        differing = {number: marks for number, marks in find_marks(new, nearby) if marks != self.marks.get(number)}
        same_ranges = (old.arrays, old.merges) == (new.arrays, new.merges)
        edges = {area.top - 1 for area, kind in new.arrays if kind == "data_table"}
        edges.update(number for header in self.headers for number in header.rows)
        if not differing and same_ranges and all(n not in edges and _alike(old.row(n), new.row(n)) for n in changed):
            return self
        marks = {number: each for number, each in {**self.marks, **differing}.items() if each}
        headers = find_headers(new, marks, self.date1904)
        headings = [heading for number in sorted(marks) for heading in marks[number].headings]
        return Layout(marks, headers, headings, _titles(new, headers), _units(new), self.date1904)

    def lines(self, sheet: Sheet, number: int) -> tuple[Line, ...]:
        """`sheet` is any version that has this layout."""
        row, known = sheet.row(number), self._lines.get(number)
        if known and known[0] is row:
            return known[1]
        if len(self._lines) > _LINES_KEPT:
            self._lines.clear()
        lines = tuple(cut_into_lines(sheet, number, self.headers_over(number), self.sections, self.date1904))
        self._lines[number] = row, lines
        return lines

    @cached_property
    def tables(self) -> list[Table]:
        """Named columns with two rows or more beneath them."""
        named = (header for header in self.headers if len(header.names) > 1 and not header.is_grid)
        return [Table(area, each.rows[-1], each.names) for each in named if (area := body_of(each)).height > 1]

    @cached_property
    def header_rows(self) -> dict[int, list[Header]]:
        rows: dict[int, list[Header]] = {}
        for header in self.headers:
            for number in header.rows:
                rows.setdefault(number, []).append(header)
        return rows

    def headers_over(self, row: int) -> list[Header]:
        """Those that hold at the row, the nearest first. A timeline hides all that lies within it further up."""
        found: list[Header] = []
        hiding = [header for header in self.header_rows.get(row, ()) if header.is_timeline]
        stop = bisect_left(self._header_ends, row)
        for header in reversed(self._by_end[max(0, stop - _LOOK_BACK) : stop]):
            if row <= header.bottom and not any(
                h.left <= header.left and header.right <= h.right for h in found + hiding
            ):
                found.append(header)
        return found

    def sections(self, row: int, left: int, right: int) -> tuple[Heading, ...]:
        """The headings above a row that begin between these columns, the nearest first, each outranking the last."""
        found: list[Heading] = []
        stop = bisect_right(self._heading_rows, row)
        for place in range(stop - 1, max(stop - _LOOK_BACK, 0) - 1, -1):
            heading = self.headings[place]
            if left <= heading.column <= right and (not found or self._ranks[place] < rank):  # noqa: F821
                rank = self._ranks[place]
                found.append(heading)
                if len(found) == 3:
                    break
        return tuple(found)

    @cached_property
    def main_headings(self) -> list[Heading]:
        """The dozen or so that rank highest, from the top down, less the titles."""
        ranked = sorted(zip(self._ranks, self.headings, strict=True))
        return sorted([heading for rank, heading in ranked if not rank[0] and heading.text not in self.titles][:8])

    @cached_property
    def _by_end(self) -> list[Header]:
        return sorted(self.headers, key=lambda header: header.rows[-1])

    @cached_property
    def _header_ends(self) -> list[int]:
        return [header.rows[-1] for header in self._by_end]

    @cached_property
    def _heading_rows(self) -> list[int]:
        return [heading.row for heading in self.headings]

    @cached_property
    def _ranks(self) -> list[tuple[bool, int, int, bool]]:
        """Without fonts to go by, a heading outranks another by standing on it, further left, or in capitals."""
        ranks: list[tuple[bool, int, int, bool]] = []
        below, stacked = None, 0
        for heading in reversed(self.headings):
            stacked = (
                min(stacked + 1, 2)
                if below and 0 < below.row - heading.row <= 2 and not below.minor and heading.column <= below.column + 1
                else 0
            )
            ranks.append((heading.minor and not stacked, -stacked, heading.column, not heading.text.isupper()))
            below = heading
        return ranks[::-1]


def _alike(old: Row, new: Row) -> bool:
    if old.columns != new.columns or (kinds := kinds_of(new)) != kinds_of(old):
        return False
    return all(was == now for kind, was, now in zip(kinds, old.values, new.values, strict=True) if kind in WORDS)


def _titles(sheet: Sheet, headers: list[Header]) -> tuple[str, ...]:
    """The texts at the top that label no number and head no column."""
    found: list[str] = []
    for _, (number, row) in zip(range(_TITLE_ROWS), sheet.rows(), strict=False):
        if any(
            header.rows[-1] <= number
            for header in headers[:5]
            if not header.is_timeline and header.left <= row.columns[0]
        ):
            break
        kinds = kinds_of(row)
        named = {column for header in headers[:5] if number in header.rows for column in header.names}
        texts = [
            str(v) for c, v, kind in zip(row.columns, row.values, kinds, strict=True) if kind == TEXT and c not in named
        ]
        if named:
            return tuple(text[:120] for text in [*found, *(text for text in texts if " " in text.strip())][:3])
        if NUMBER not in kinds and BLANK not in kinds:
            found += texts
    return tuple(text[:120] for text in found[:3])


def _units(sheet: Sheet) -> str:
    rows = (row for _, (_, row) in zip(range(_UNITS_ROWS), sheet.rows(), strict=False))
    texts = (
        value
        for row in rows
        for value, after in zip(row.values[:4], kinds_of(row)[1:] + TEXT, strict=False)
        if isinstance(value, str) and after not in (NUMBER, BLANK)
    )
    return next(filter(states_units, texts), "")
