"""One sheet, immutable and sparse.

Rows are kept in pages. A new version copies only the pages that it touches and shares all else with the old one, so
an edit costs what it changes, any thread may read any version, and two versions are compared by identity.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from gridmate.protocol.changes import Visibility
from gridmate.workbook.addresses import WHOLE_SHEET, Area
from gridmate.workbook.formulas import Formula, folded_sheets
from gridmate.workbook.layers import ARRAYS, LAYERS, MERGES, Array, Item, Layer
from gridmate.workbook.values import Value, same_value, utf8_bytes

# An edit copies one page and the list of pages. This keeps both short, up to a million rows.
PAGE_ROWS = 256
# Each time that a sheet has gained so many prefixes, it forgets those that no formula has any more.
_SPARE_PREFIXES = 512

_Tuple = TypeVar("_Tuple", bound=tuple[Any, ...])


class Cell(NamedTuple):
    value: Value = None
    formula: Formula | None = None
    format: str | None = None
    """The number format; None is General."""

    def same_as(self, other: "Cell") -> bool:
        return self == other and same_value(self.value, other.value)


EMPTY = Cell()


class Row(NamedTuple):
    """A row's non-empty cells, left to right, as four tuples of one length."""

    columns: tuple[int, ...] = ()
    values: tuple[Value, ...] = ()
    formulas: tuple[Formula | None, ...] = ()
    formats: tuple[str | None, ...] = ()

    def cell(self, column: int) -> Cell:
        index = bisect_left(self.columns, column)
        if index == len(self.columns) or self.columns[index] != column:
            return EMPTY
        return Cell(self.values[index], self.formulas[index], self.formats[index])

    def cells(self) -> Iterator[tuple[int, Cell]]:
        return zip(self.columns, map(Cell, self.values, self.formulas, self.formats), strict=True)

    @property
    def size(self) -> int:
        """The bytes of its texts, formulas and formats."""
        texts = _text_bytes((*self.values, *set(self.formats)))
        return texts + _formula_bytes(self.formulas) if any(self.formulas) else texts

    def bytes_beyond(self, other: "Row") -> int:
        """How much greater its size is. A tuple that the two share is not looked into."""
        if not other.columns:
            return self.size
        more = 0
        if self.values is not other.values:
            more += _text_bytes(self.values) - _text_bytes(other.values)
        if self.formulas is not other.formulas:
            more += _formula_bytes(self.formulas) - _formula_bytes(other.formulas)
        if self.formats is not other.formats:
            more += _text_bytes(set(self.formats)) - _text_bytes(set(other.formats))
        return more

    def between(self, left: int, right: int) -> "Row":
        part = slice(bisect_left(self.columns, left), bisect_right(self.columns, right))
        return Row(self.columns[part], self.values[part], self.formulas[part], self.formats[part])

    def spliced(self, left: int, right: int, middle: "Row") -> "Row":
        """With `middle` in place of the cells from `left` to `right`."""
        start, stop = bisect_left(self.columns, left), bisect_right(self.columns, right)
        if start == 0 and stop == len(self.columns):
            return middle
        return Row(
            self.columns[:start] + middle.columns + self.columns[stop:],
            self.values[:start] + middle.values + self.values[stop:],
            self.formulas[:start] + middle.formulas + self.formulas[stop:],
            self.formats[:start] + middle.formats + self.formats[stop:],
        )


EMPTY_ROW = Row()


def _text_bytes(values: Iterable[Value]) -> int:
    total = 0
    for value in values:
        if type(value) is str:
            total += utf8_bytes(value)
    return total


def _formula_bytes(formulas: Iterable[Formula | None]) -> int:
    return sum([formula.size for formula in formulas if formula is not None])


class RowShapes:
    """Makes rows that differ only in their values share their other three tuples."""

    def __init__(self) -> None:
        self._seen: dict[Any, Any] = {}

    def share(self, row: Row) -> Row:
        return Row(self._shared(row.columns), row.values, self._shared(row.formulas), self._shared(row.formats))

    def _shared(self, items: _Tuple) -> _Tuple:
        shared: _Tuple = self._seen.setdefault(items, items)
        return shared


class Pages(dict[int, Mapping[int, Row]]):
    """Rows by number, under their number divided by `PAGE_ROWS`. Neither level is in order, and no page is empty."""

    __slots__ = ("prefixes",)

    def __init__(self, pages: Mapping[int, Mapping[int, Row]], prefixes: frozenset[str]) -> None:
        super().__init__(pages)
        self.prefixes = prefixes
        """Those of all its references, and perhaps of some that are gone. They tell which sheets it may name."""

    @staticmethod
    def of(pages: Mapping[int, Mapping[int, Row]]) -> "Pages":
        formulas = {id(row.formulas): row.formulas for page in pages.values() for row in page.values()}
        return Pages(pages, _with_prefixes(frozenset(), formulas.values()))


NO_PAGES = Pages({}, frozenset())


@dataclass(frozen=True)
class Sheet:
    id: int
    """Stays the same through renames and moves."""
    name: str
    visibility: Visibility = "visible"
    excluded: bool = False
    rows_left_out: int = 0
    layers: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """The items of each layer that a host has sent, under the layer's name."""
    pages: Pages = field(default_factory=lambda: NO_PAGES, repr=False)
    cell_count: int = 0
    cell_bytes: int = 0

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.layers.get(ARRAYS.name, ())

    @property
    def merges(self) -> tuple[Area, ...]:
        return self.layers.get(MERGES.name, ())

    def items(self, layer: Layer[Item]) -> tuple[Item, ...] | None:
        """None if the layer is unread: no host has said what this sheet has of it."""
        return self.layers.get(layer.name)

    def with_items(self, layer: Layer[Item], items: Iterable[Item] | None) -> "Sheet":
        """The same sheet, if it has just these already. With None, the layer is unread."""
        if items is None:
            return replace(self, layers={name: held for name, held in self.layers.items() if name != layer.name})
        new = tuple(items)
        if new == self.items(layer):
            return self
        return self._with(self.pages, self.cell_count, self.cell_bytes, {**self.layers, layer.name: new})

    def row(self, number: int) -> Row:
        page = self.pages.get(number // PAGE_ROWS)
        return page.get(number, EMPTY_ROW) if page else EMPTY_ROW

    def cell(self, row: int, column: int) -> Cell:
        return self.row(row).cell(column)

    def rows(self, top: int = WHOLE_SHEET.top, bottom: int = WHOLE_SHEET.bottom) -> Iterator[tuple[int, Row]]:
        """The rows that have cells, in order."""
        wanted = range(top // PAGE_ROWS, bottom // PAGE_ROWS + 1)
        # Whichever is shorter is walked: the numbers asked for, or those held.
        indexes: Iterable[int] = wanted
        if len(wanted) > len(self.pages):
            indexes = sorted(index for index in self.pages if index in wanted)
        for index in indexes:
            page = self.pages.get(index, {})
            first = max(top, index * PAGE_ROWS)
            last = min(bottom, (index + 1) * PAGE_ROWS - 1)
            # Sorting a row's number costs about as much as looking up four.
            numbers = range(first, last + 1) if last - first < 4 * len(page) else sorted(page)
            for number in numbers:
                if first <= number <= last and number in page:
                    yield number, page[number]

    def cells(self, area: Area = WHOLE_SHEET) -> Iterator[tuple[int, int, Cell]]:
        """The non-empty cells, in reading order, each with its row and column."""
        for number, row in self.rows(area.top, area.bottom):
            for column, cell in row.between(area.left, area.right).cells():
                yield number, column, cell

    @cached_property
    def extent(self) -> Area | None:
        """The smallest area that holds every cell. Finding it visits every row."""
        if not self.pages:
            return None
        columns = [row.columns for page in self.pages.values() for row in page.values()]
        top, bottom = min(self.pages[min(self.pages)]), max(self.pages[max(self.pages)])
        return Area(top, min(held[0] for held in columns), bottom, max(held[-1] for held in columns))

    @cached_property
    def lacks_values(self) -> bool:
        """Some formula has no value. Finding that visits every row."""
        return any(None in row.values for page in self.pages.values() for row in page.values())

    def prefixes_naming(self, sheet: str) -> set[str]:
        """The ways in which its cells' formulas may name that sheet. If there are none, no formula does."""
        folded = sheet.casefold()
        return {prefix for prefix in self.pages.prefixes if folded in folded_sheets(prefix)}

    def rows_changed_since(self, earlier: "Sheet", moved: int = 0) -> list[int]:
        """The numbers of the rows that may differ from an earlier version's, `moved` down so far, in order."""
        if moved:
            before = {number + moved: row for page in earlier.pages.values() for number, row in page.items()}
            rows = chain.from_iterable(page.items() for page in self.pages.values())
            differing = [number for number, row in rows if before.pop(number, None) is not row]
            return sorted([*differing, *before])
        changed: list[int] = []
        for index in self.pages.keys() | earlier.pages.keys():
            new, old = self.pages.get(index, {}), earlier.pages.get(index, {})
            if new is not old:
                changed += (number for number in new.keys() | old.keys() if new.get(number) is not old.get(number))
        return sorted(changed)

    def with_rows(self, rows: Iterable[tuple[int, Row]]) -> "Sheet":
        """With these rows in place of the old ones of their numbers. An empty row removes one."""
        copies: dict[int, dict[int, Row]] = {}
        count, size = self.cell_count, self.cell_bytes
        formulas: dict[int, tuple[Formula | None, ...]] = {}
        for number, row in rows:
            index = number // PAGE_ROWS
            if index not in copies:
                copies[index] = dict(self.pages.get(index, {}))
            old = copies[index].pop(number, EMPTY_ROW)
            count += len(row.columns) - len(old.columns)
            size += row.bytes_beyond(old)
            if row.formulas != old.formulas:
                formulas[id(row.formulas)] = row.formulas
            if row.columns:
                copies[index][number] = row
        if not copies:
            return self
        known = self.pages.prefixes
        pages = Pages(self.pages, _with_prefixes(known, formulas.values()) if formulas else known)
        for index, page in copies.items():
            pages[index] = page
            if not page:
                del pages[index]
        if formulas and len(pages.prefixes) // _SPARE_PREFIXES > len(known) // _SPARE_PREFIXES:
            pages = Pages.of(pages)
        return self._with(pages, count, size, self.layers)

    def _with(self, pages: Pages, count: int, size: int, layers: Mapping[str, Any]) -> "Sheet":
        # Every edit comes this way, and `replace` is slower.
        return Sheet(self.id, self.name, self.visibility, self.excluded, self.rows_left_out, layers, pages, count, size)

    def emptied(self) -> "Sheet":
        """With only what an excluded sheet may hold."""
        kept = {name: items for name, items in self.layers.items() if LAYERS[name].when_excluded == "keep"}
        return replace(self, layers=kept, pages=NO_PAGES, cell_count=0, cell_bytes=0)


def _with_prefixes(known: frozenset[str], rows: Iterable[tuple[Formula | None, ...]]) -> frozenset[str]:
    formulas = filter(None, chain.from_iterable(rows))
    prefixes = {reference.prefix for formula in formulas for reference in formula.references if reference.prefix}
    return known if prefixes <= known else known | prefixes
