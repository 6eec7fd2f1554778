"""All that is worked out about one version of a workbook before a question is asked.

An index is immutable, so any thread may use it. The next version's shares whatever an edit did not touch.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from gridmate.context.postings import Page, pages_of
from gridmate.context.roles import Roles
from gridmate.context.terms import Vocabulary
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import areas_of
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.outdated import Outdated, find_outdated
from gridmate.workbook.dependencies.walk import some_reached
from gridmate.workbook.layers.lookup import LayerLookup
from gridmate.workbook.layout.layout import Layout
from gridmate.workbook.layout.lines import Line, Naming, line_at, naming_of
from gridmate.workbook.layout.meaning import LARGE_TABLE_ROWS, Clues, KeyCells, find_key_cells
from gridmate.workbook.layout.profile import TableProfile
from gridmate.workbook.layout.units import scale_stated
from gridmate.workbook.moved_rows import RowMove, find_moves
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

if TYPE_CHECKING:
    from gridmate.context.rows import WrittenRow

_Result = TypeVar("_Result")

# Misspelt words and quoted numbers are looked for in these pages of each sheet. Only data goes on for longer.
_FIRST_PAGES = 8
_FOLDED_SHARE = 2 / 3
_MOST_HIDDEN_RUNS = 100  # Bounds the walk from one hidden line. What feeds so many formulas is no leftover.
_MOST_PROFILES = 8  # A sheet with more large tables is a report, whose tables are alike.


@dataclass(frozen=True, eq=False)
class SheetIndex:
    sheet: Sheet
    layout: Layout
    clues: Clues
    layers: LayerLookup
    pages: Mapping[int, Page] = field(default_factory=dict, repr=False)
    """In order."""
    profiles: tuple[TableProfile, ...] = ()
    written: "dict[int, WrittenRow]" = field(default_factory=dict, repr=False)
    """Shared between the versions that differ only in their numbers."""
    _found: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def empty(cls, sheet: Sheet, date1904: bool) -> "SheetIndex":
        bare = Sheet(sheet.id, sheet.name)
        layout = Layout(date1904=date1904)
        return cls(bare, layout, Clues.of(bare, layout), LayerLookup(bare.layers))

    def updated(self, sheet: Sheet) -> "SheetIndex":
        if sheet is self.sheet:
            return self
        moves = find_moves(self.sheet, sheet)
        layout = self.layout.updated(self.sheet, sheet, moves)
        clues = self.clues
        if layout is not self.layout or sheet.name != self.sheet.name:
            clues = Clues.of(sheet, layout)
        pages = self._pages_of(sheet, moves)
        earlier = {profile.area._replace(bottom=0): profile for profile in self.profiles}
        large = [area for area in layout.record_areas if area.height >= LARGE_TABLE_ROWS][:_MOST_PROFILES]
        profiles = tuple(TableProfile.of(sheet, area, earlier.get(area._replace(bottom=0))) for area in large)
        layers = self.layers.updated(sheet.layers)
        written = self.written if layout is self.layout and layers.hidden is self.layers.hidden else {}
        return type(self)(sheet, layout, clues, layers, pages, profiles, written)

    def _pages_of(self, sheet: Sheet, moves: Sequence[RowMove]) -> Mapping[int, Page]:
        return pages_of(sheet, self.layout.date1904, self.pages, moves)

    def lines(self, row: int) -> tuple[Line, ...]:
        return self.layout.lines(self.sheet, row)

    def line(self, row: int, column: int) -> Line | None:
        lines = self.layout.lines(self.sheet, row)
        return lines[0] if len(lines) == 1 else line_at(lines, column)

    def without_values(self) -> Iterator[Region]:
        for page in self.pages.values():
            for number, row in page.rows.items() if page.without_values else ():
                columns = (column for column, value in zip(row.columns, row.values, strict=True) if value is None)
                yield from (Region(self.sheet.id, area) for area in areas_of((number, each) for each in columns))

    @cached_property
    def extent(self) -> Area | None:
        if not self.pages:
            return None
        tops, lefts, bottoms, rights = zip(*(page.extent for page in self.pages.values()), strict=True)
        return Area(tops[0], min(lefts), bottoms[-1], max(rights))

    @cached_property
    def row_count(self) -> int:
        return sum(map(len, self.sheet.pages.values()))

    @cached_property
    def is_folded(self) -> bool:
        """Most of its labelled lines are hidden, as when every section is a closed group."""
        hidden = sum(line.row in self.layers.hidden.rows for line in self.clues.lines)
        return hidden > _FOLDED_SHARE * len(self.clues.lines)

    @cached_property
    def first_pages(self) -> list[Page]:
        return list(islice(self.pages.values(), _FIRST_PAGES))


class Lineage:
    """The same object for an index and all that are updated from it, to keep things by."""


@dataclass(frozen=True, eq=False)
class WorkbookIndex:
    workbook: Workbook
    graph: Graph
    sheets: Mapping[int, SheetIndex] = field(default_factory=dict, repr=False)
    """By id, in the workbook's order."""
    key_cells: KeyCells = field(default_factory=lambda: KeyCells([], [], []), repr=False)
    vocabulary: Vocabulary = field(default_factory=dict, repr=False)
    roles: Roles = field(default_factory=Roles, repr=False)
    lineage: Lineage = field(default_factory=Lineage, repr=False)

    @staticmethod
    def build(workbook: Workbook) -> "WorkbookIndex":
        return WorkbookIndex(Workbook(), Graph.build(Workbook())).updated(workbook)

    def updated(self, workbook: Workbook) -> "WorkbookIndex":
        """The index of another version of the same workbook."""
        if workbook is self.workbook:
            return self
        known = self.sheets if workbook.date1904 == self.workbook.date1904 else {}
        sheets = {
            sheet.id: (known.get(sheet.id) or SheetIndex.empty(sheet, workbook.date1904)).updated(sheet)
            for sheet in workbook.sheets
        }
        index = replace(self, workbook=workbook, graph=self.graph.updated(workbook), sheets=sheets)
        if not index.graph.same_formulas(self.graph) or _clues(index) != _clues(self):
            clues = {sheet: each.clues for sheet, each in sheets.items()}
            key_cells = find_key_cells(index.graph, clues, index.is_abandoned)
            index = replace(index, key_cells=key_cells, roles=Roles.find(index.graph, clues, key_cells.outputs))
        if _texts(index) != _texts(self):
            index = replace(index, vocabulary=_vocabulary(index))
        return index

    @cached_property
    def outdated(self) -> Outdated:
        return find_outdated(self.graph, (region for each in self.sheets.values() for region in each.without_values()))

    def layout(self, sheet: int) -> Layout:
        return self.sheets[sheet].layout

    def is_hidden(self, region: Region) -> bool:
        """Whether the user can see none of it, as far as that is known."""
        index = self.sheets[region.sheet]
        return index.sheet.visibility != "visible" or index.layers.hidden.cover(region.area)

    def is_abandoned(self, region: Region) -> bool:
        """Hidden, and read by nothing that shows. On a sheet that is mostly folded away, being hidden says nothing."""
        if not self.is_hidden(region) or self.sheets[region.sheet].is_folded:
            return False
        reached = some_reached(self.graph, [region], "dependents")
        for count, run in enumerate(reached):
            if count == _MOST_HIDDEN_RUNS or not self.is_hidden(Region(run.sheet, run.area)):
                return False
        return True

    def naming(self, sheet: int, row: int, column: int) -> Naming:
        """The cell need not hold anything."""
        index = self.sheets[sheet]
        header = next((header for header in index.layout.headers_over(row) if column in header.names), None)
        if line := index.line(row, column):
            return naming_of(index.sheet, line, line.header_over(column) if column in line.values else header, column)
        return Naming(header=header.names[column] if header else "")

    def scale(self, sheet: int, row: int, column: int) -> float:
        """What 1 stands for in the cell, going by the nearest statement of units: 1,000 under "in thousands"."""
        texts = *self.naming(sheet, row, column), self.layout(sheet).units
        return next(filter(None, map(scale_stated, texts)), 1.0)


def once_a_sheet(work: Callable[[SheetIndex], _Result]) -> Callable[[SheetIndex], _Result]:
    """Keeps the result for as long as that version of the sheet lives."""

    def remembered(index: SheetIndex) -> _Result:
        if work not in index._found:
            index._found[work] = work(index)
        found: _Result = index._found[work]
        return found

    return remembered


def _clues(index: WorkbookIndex) -> list[object]:
    return [(id(each.clues), each.layers.hidden, each.sheet.visibility) for each in index.sheets.values()]


def _texts(index: WorkbookIndex) -> list[object]:
    return [(page.labels, page.prose) for each in index.sheets.values() for page in each.first_pages]


def _vocabulary(index: WorkbookIndex) -> dict[str, list[str]]:
    stems: set[str] = set()
    for each in index.sheets.values():
        for page in each.first_pages:
            stems.update(page.stems())
    by_letter: dict[str, list[str]] = {}
    for each_stem in stems:
        by_letter.setdefault(each_stem[0], []).append(each_stem)
    return {letter: sorted(found) for letter, found in by_letter.items()}
