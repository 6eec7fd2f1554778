"""For each page of a sheet, which of its rows hold each term. A set of rows is an integer with a bit for each.

Reading texts is the slow part, so a row is read once. When it moves, the page that it comes to points into what was
read for the page that it left.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

from gridmate.context.terms import terms_of
from gridmate.protocol.changes import CellError
from gridmate.workbook.addresses import Area
from gridmate.workbook.layout.kinds import period_of
from gridmate.workbook.layout.lines import KEY_COLUMNS
from gridmate.workbook.layout.marks import clusters
from gridmate.workbook.layout.periods import count_key
from gridmate.workbook.moved_rows import RowMove, holds_the_same
from gridmate.workbook.sheet import PAGE_ROWS, Cell, Row, Sheet

_BITS = [1 << offset for offset in range(PAGE_ROWS)]
_LARGEST_KEY = 10**12  # Longer than any invoice or account number that a question would quote.
_LONGEST_LABEL = 100  # Characters. A longer text is prose.
_PARTS_KEPT = 3  # Rows from two pages, and some edits. Each part costs a search a look-up, so smaller ones are reread.


class _Part(NamedTuple):
    """Some rows of a page, as they were read for this page or another."""

    terms: dict[str, int]
    rows: int
    """Those that it still speaks for, where they are now."""
    down: int
    """How far they have moved from their bits in `terms`."""


_Parts = tuple[_Part, ...]


class _Origin(NamedTuple):
    """The rows of a page that came from one earlier page, and which of them have the same texts and the same keys."""

    page: "Page"
    down: int
    same_texts: int
    same_keys: int
    others: list[tuple[int, Row, Row]]
    """The bit of each row whose texts may differ, with what it was and what it is."""

    def same(self, texts_of: Callable[[Row], list[str]]) -> int:
        return self.same_texts + sum([bit for bit, old, new in self.others if texts_of(old) == texts_of(new)])


@dataclass(frozen=True, eq=False)
class Page:
    rows: Mapping[int, Row]
    extent: Area
    errors: int
    without_values: int
    """Formulas that have no value, as in a file that was saved uncalculated."""
    # Kept apart, so that a column that comes or goes has only its own kind read again.
    labels: _Parts
    prose: _Parts
    keys: _Parts

    @staticmethod
    def of(rows: Mapping[int, Row], date1904: bool, origins: list[_Origin]) -> "Page":
        def terms_of_key(key: tuple[float, str | None]) -> Iterable[str]:
            return key_terms(*key, date1904)

        labels = [(each.page.labels, each.down, each.same(_labels)) for each in origins]
        prose = [(each.page.prose, each.down, each.same(_prose)) for each in origins]
        keys = [(each.page.keys, each.down, each.same_keys) for each in origins]
        shapes = {row.columns for row in rows.values()}
        types = list(map(type, chain.from_iterable(row.values for row in rows.values())))
        return Page(
            rows,
            extent=Area(min(rows), min(each[0] for each in shapes), max(rows), max(each[-1] for each in shapes)),
            errors=types.count(CellError),
            without_values=types.count(NoneType),
            labels=_parts(rows, labels, _labels, terms_of),
            prose=_parts(rows, prose, _prose, terms_of),
            keys=_parts(rows, keys, _keys, terms_of_key),
        )

    def rows_with(self, wanted: Set[str]) -> dict[str, int]:
        """For each of these terms that the page has."""
        found: dict[str, int] = {}
        for terms, rows, down in self.labels + self.prose + self.keys:
            for term in terms.keys() & wanted:
                if held := _moved(terms[term], down) & rows:
                    found[term] = found.get(term, 0) | held
        return found

    def stems(self) -> Iterator[str]:
        """Of the words in its texts, with repeats."""
        for terms, rows, down in self.labels + self.prose:
            as_read = _moved(rows, -down)
            yield from [term for term, held in terms.items() if held & as_read and term.isalpha()]

    def cells_near(self, low: float, high: float) -> Iterator[tuple[int, int]]:
        """The cells whose number, without its sign, lies between the two."""
        sizes, rows, columns = self._numbers
        found = slice(bisect_left(sizes, low), bisect_right(sizes, high))
        return zip(rows[found], columns[found], strict=True)

    @cached_property
    def _numbers(self) -> "tuple[array[float], array[int], array[int]]":
        cells = sorted(
            (abs(value), number, column)
            for number, row in self.rows.items()
            for column, value in zip(row.columns, row.values, strict=True)
            if type(value) is float or type(value) is int
        )
        sizes, rows, columns = zip(*cells, strict=True) if cells else ((), (), ())
        return array("d", sizes), array("i", rows), array("i", columns)


def pages_of(sheet: Sheet, date1904: bool, earlier: Mapping[int, Page], moves: Sequence[RowMove]) -> dict[int, Page]:
    """In order. `earlier` are the pages of the version from which the rows have moved."""
    pages = {}
    for number in sorted(sheet.pages):
        rows = sheet.pages[number]
        known = earlier.get(number)
        if known and known.rows is rows:
            pages[number] = known
        else:
            pages[number] = Page.of(rows, date1904, list(_origins(number, rows, earlier, moves)))
    return pages


def rows_in(pages: Iterable[tuple[int, int]]) -> Iterator[int]:
    """The numbers of the rows in these pages' sets."""
    for page, rows in pages:
        while rows:
            yield page * PAGE_ROWS + (rows & -rows).bit_length() - 1
            rows &= rows - 1


@lru_cache(maxsize=4_096)
def key_terms(number: float, number_format: str | None, date1904: bool) -> tuple[str, ...]:
    """The terms of a number or date that a row may be known by."""
    if period := period_of(Cell(number, None, number_format), date1904):
        return tuple(period.terms())
    if number % 1 == 0 and 0 <= number < _LARGEST_KEY:
        return (count_key("", int(number)),)
    return ()


def _origins(
    number: int, rows: Mapping[int, Row], earlier: Mapping[int, Page], moves: Sequence[RowMove]
) -> Iterator[_Origin]:
    first = number * PAGE_ROWS
    last = first + PAGE_ROWS - 1
    start = bisect_left(moves, first, key=lambda move: move.bottom)
    stop = bisect_right(moves, last, key=lambda move: move.top)
    for move in moves[start:stop]:
        top = max(move.top, first)
        bottom = min(move.bottom, last)
        for source in earlier.keys() & {(top - move.by) // PAGE_ROWS, (bottom - move.by) // PAGE_ROWS}:
            old = earlier[source].rows
            source_first = source * PAGE_ROWS + move.by
            same_texts = same_keys = 0
            others = []
            for at in range(max(top, source_first), min(bottom + 1, source_first + PAGE_ROWS)):
                before, after = old.get(at - move.by), rows.get(at)
                if before is None or after is None:
                    continue
                bit = _BITS[at - first]
                if before is after or holds_the_same(before, after) or _keys(before) == _keys(after):
                    same_keys |= bit
                if before.values is after.values:
                    same_texts |= bit
                else:
                    others.append((bit, before, after))
            yield _Origin(earlier[source], source_first - first, same_texts, same_keys, others)


def _parts(
    rows: Mapping[int, Row],
    earlier: list[tuple[_Parts, int, int]],
    cells_of: Callable[[Row], list[Any]],
    terms_in: Callable[[Any], Iterable[str]],
) -> _Parts:
    """Takes over what is known of one kind of cell, and reads the other rows.

    `earlier` has, for each origin, its parts, how far they move, and the rows for which they still hold.
    """
    known = 0
    taken: dict[tuple[int, int], _Part] = {}
    for parts, moved_down, same in earlier:
        known |= same
        for part in parts:
            if held := _moved(part.rows, moved_down) & same:
                down = part.down + moved_down
                # What an earlier move split over two pages may come together again.
                if other_half := taken.get((id(part.terms), down)):
                    held |= other_half.rows
                taken[id(part.terms), down] = _Part(part.terms, held, down)
    kept = sorted(taken.values(), key=lambda part: -part.rows.bit_count())
    unread = sum(part.rows for part in kept[_PARTS_KEPT:])
    if known.bit_count() == len(rows) and not unread:
        return tuple(kept)
    fresh = _read(rows, unread | ~known, cells_of, terms_in)
    return (*kept[:_PARTS_KEPT], fresh) if fresh.terms else tuple(kept[:_PARTS_KEPT])


def _read(
    rows: Mapping[int, Row], wanted: int, cells_of: Callable[[Row], list[Any]], terms_in: Callable[[Any], Iterable[str]]
) -> _Part:
    terms: dict[str, int] = {}
    read = 0
    for number, row in rows.items():
        bit = _BITS[number % PAGE_ROWS]
        if bit & wanted:
            read |= bit
            for cell in cells_of(row):
                for term in terms_in(cell):
                    # Most terms are in one row, and then share its bit.
                    terms[term] = terms[term] | bit if term in terms else bit
    return _Part(terms, read, 0)


def _moved(rows: int, down: int) -> int:
    return rows << down if down >= 0 else rows >> -down


def _labels(row: Row) -> list[str]:
    return [value for value in row.values if type(value) is str and len(value) <= _LONGEST_LABEL]


def _prose(row: Row) -> list[str]:
    return [value for value in row.values if type(value) is str and len(value) > _LONGEST_LABEL]


def _keys(row: Row) -> list[tuple[float, str | None]]:
    """The numbers that a row may be known by, with their formats. A fraction is one only as a date."""
    keys = []
    for place in _key_places(row.columns):
        value = row.values[place]
        if type(value) is int or (type(value) is float and (value.is_integer() or row.formats[place])):
            keys.append((value, row.formats[place]))
    return keys


@lru_cache(maxsize=256)
def _key_places(columns: tuple[int, ...]) -> list[int]:
    """The first few cells of the row, and after each gap."""
    return [place for places in clusters(columns) for place in places[:KEY_COLUMNS]]
