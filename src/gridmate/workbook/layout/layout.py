"""The layout of one version of a sheet. It is immutable, and the next version's is repaired from it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise

from gridmate.workbook.addresses import Area
from gridmate.workbook.layout.headers import Header, find_headers
from gridmate.workbook.layout.kinds import BLANK, NUMBER, TEXT, WORDS, kinds_of
from gridmate.workbook.layout.lines import Line, cut_into_lines
from gridmate.workbook.layout.marks import REACH, Heading, Marks, find_marks
from gridmate.workbook.layout.tables import FoundTable, find_tables
from gridmate.workbook.layout.units import states_units
from gridmate.workbook.moved_rows import NO_MOVES, RowMove, rows_changed
from gridmate.workbook.sheet import Row, Sheet

# These keep the cost of naming a cell, and the cache of lines, from growing with the sheet.
_LOOK_BACK = 200
_LINES_KEPT = 5_000
# What describes a sheet goes into prompts, so it is kept short.
_SECTIONS = 3
_TITLES = 3
_LONGEST_TITLE = 120
# A sheet states its units under its title.
_UNITS_ROWS = 12


@dataclass(frozen=True, eq=False)
class Layout:
    marks: Mapping[int, Marks] = field(default_factory=dict, repr=False)
    headers: list[Header] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    titles: tuple[str, ...] = ()
    units: str = ""
    """The sheet's own statement, such as "USD in thousands"."""
    date1904: bool = False
    tables: list[FoundTable] = field(default_factory=list)
    _lines: dict[int, tuple[Row, tuple[Line, ...]]] = field(default_factory=dict, repr=False)

    @staticmethod
    def of(sheet: Sheet, date1904: bool = False) -> "Layout":
        return Layout(date1904=date1904).updated(Sheet(sheet.id, sheet.name), sheet)

    def updated(self, old: Sheet, new: Sheet, moves: Sequence[RowMove] = NO_MOVES) -> "Layout":
        """This very layout, if only numbers have changed."""
        changed = rows_changed(old, new, moves)
        known = self.marks
        if moves != NO_MOVES:
            known = _moved_marks(self.marks, moves)
            # A band holds its cells, whose formulas the move may have rewritten.
            changed = sorted({*changed, *(number for number, marks in known.items() if marks.bands)})
        found = find_marks(new, _within_reach(changed) if old.pages else changed)
        differing = {number: marks for number, marks in found if marks != known.get(number)}
        if moves == NO_MOVES and not differing and (old.arrays, old.merges) == (new.arrays, new.merges):
            edges = {area.top - 1 for area, kind in new.arrays if kind == "data_table"}.union(self.header_rows)
            edges.update(number for table in self.tables for number in table.header_rows)
            if all(number not in edges and _alike(old.row(number), new.row(number)) for number in changed):
                return self
        marks = {number: each for number, each in {**known, **differing}.items() if each}
        tables = find_tables(new, marks, self.date1904)
        headers = find_headers(new, _without_records(new, marks, tables), self.date1904)
        headings = [heading for number in sorted(marks) for heading in marks[number].headings]
        return Layout(marks, headers, headings, _titles(new, headers, headings), _units(new), self.date1904, tables)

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
    def record_areas(self) -> list[Area]:
        """The tables that are lists of records. Sections under a timeline are a model's lines, however many."""
        return [table.area for table in self.tables if not (table.is_timeline and table.has_gaps)]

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
        found: list[int] = []
        stop = bisect_right(self._heading_rows, row)
        for place in reversed(range(max(stop - _LOOK_BACK, 0), stop)):
            if left <= self.headings[place].column <= right and (
                not found or self._ranks[place] < self._ranks[found[-1]]
            ):
                found.append(place)
        return tuple(self.headings[place] for place in found[:_SECTIONS])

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
        stacked = 0
        upwards = self.headings[::-1]
        for below, heading in pairwise(upwards[:1] + upwards):
            stacked = min(stacked + 1, 2) if _stands_on(heading, below) else 0
            ranks.append((heading.minor and not stacked, -stacked, heading.column, not heading.text.isupper()))
        return ranks[::-1]


def _without_records(sheet: Sheet, marks: Mapping[int, Marks], tables: list[FoundTable]) -> dict[int, Marks]:
    """Seen alone, a record's four dates look like a timeline, and its texts above a stray number like names."""
    kept = dict(marks)
    banded = sorted(number for number, each in marks.items() if each.bands)
    for table in tables:
        if table.is_timeline:
            continue
        top, left, bottom, right = table.area
        names = sheet.row(top - 1).between(left, right).values
        for number in banded[bisect_left(banded, top) : bisect_right(banded, bottom)]:
            if sheet.row(number).between(left, right).values != names:
                outside = (band for band in kept[number].bands if band.cells.between(left, right) != band.cells)
                kept[number] = kept[number]._replace(bands=tuple(outside))
    return kept


def _stands_on(heading: Heading, below: Heading) -> bool:
    return 0 < below.row - heading.row <= 2 and not below.minor and heading.column <= below.column + 1


def _moved_marks(marks: Mapping[int, Marks], moves: Sequence[RowMove]) -> dict[int, Marks]:
    numbers = sorted(marks)
    moved = {}
    for top, bottom, by in moves:
        for number in numbers[bisect_left(numbers, top - by) : bisect_right(numbers, bottom - by)]:
            headings = tuple(heading._replace(row=number + by) for heading in marks[number].headings)
            moved[number + by] = marks[number]._replace(headings=headings)
    return moved


def _within_reach(numbers: list[int]) -> Iterator[int]:
    done = 0
    for number in numbers:
        yield from range(max(done + 1, number - REACH), number + REACH + 1)
        done = number + REACH


def _alike(old: Row, new: Row) -> bool:
    if old.columns != new.columns or (kinds := kinds_of(new)) != kinds_of(old):
        return False
    return all(was == now for kind, was, now in zip(kinds, old.values, new.values, strict=True) if kind in WORDS)


def _titles(sheet: Sheet, headers: list[Header], headings: list[Heading]) -> tuple[str, ...]:
    """The texts at the top that label no number and head no column, down to the first header."""
    found: list[str] = []
    for number, row in islice(sheet.rows(), _TITLES):
        kinds = kinds_of(row)
        named = {column for header in headers[:_TITLES] if number in header.rows for column in header.names}
        cells = zip(row.columns, row.values, kinds, strict=True)
        texts = [str(text)[:_LONGEST_TITLE] for column, text, kind in cells if kind == TEXT and column not in named]
        if named:
            found += (text for text in texts if " " in text.strip())
            break
        found += texts if NUMBER not in kinds and BLANK not in kinds else ()
    return tuple(text for text in found[:_TITLES] if not _heads_a_repeated_block(sheet, text, headings[:_LOOK_BACK]))


def _heads_a_repeated_block(sheet: Sheet, text: str, headings: list[Heading]) -> bool:
    """The first of several like blocks, such as "Seed" before "Series A", is no title for the others."""
    labels = [sheet.cell(each.row + 1, each.column).value for each in headings]
    first = next((label for each, label in zip(headings, labels, strict=True) if each.text == text), None)
    return isinstance(first, str) and labels.count(first) > 1


def _units(sheet: Sheet) -> str:
    """The first statement near the top that is not the label of one number."""
    for _, row in islice(sheet.rows(), _UNITS_ROWS):
        for value, following in zip(row.values, kinds_of(row)[1:] + TEXT, strict=True):
            if isinstance(value, str) and following not in (NUMBER, BLANK) and states_units(value):
                return value
    return ""
