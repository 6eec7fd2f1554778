"""An index for one job on a few sheets, such as editing a file. It can name cells, but nothing can be searched."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.context.postings import Page, pages_of
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.layout.meaning import find_key_cells
from gridmate.workbook.moved_rows import RowMove
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook


class LazyIndex(WorkbookIndex):
    """A sheet is laid out when it is first asked for."""

    @staticmethod
    def build(workbook: Workbook) -> "LazyIndex":
        return LazyIndex(workbook, Graph.build(workbook), _Sheets(workbook, {}))

    def updated(self, workbook: Workbook) -> "LazyIndex":
        assert isinstance(self.sheets, _Sheets)
        if workbook is self.workbook:
            return self
        return LazyIndex(workbook, self.graph.updated(workbook), _Sheets(workbook, self.sheets.laid_out))

    def with_key_cells_of(self, sheets: Iterable[int]) -> "LazyIndex":
        clues = {sheet: self.sheets[sheet].clues for sheet in sheets}
        return replace(self, key_cells=find_key_cells(self.graph, clues, self.is_abandoned))


class _Sheets(Mapping[int, SheetIndex]):
    def __init__(self, workbook: Workbook, earlier: Mapping[int, SheetIndex]) -> None:
        self.laid_out = dict(earlier)
        self._workbook = workbook

    def __getitem__(self, id: int) -> SheetIndex:
        sheet = self._workbook.sheets_by_id[id]
        known = self.laid_out.get(id) or _LazySheetIndex.empty(sheet, self._workbook.date1904)
        self.laid_out[id] = known.updated(sheet)
        return self.laid_out[id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._workbook.sheets_by_id)

    def __len__(self) -> int:
        return len(self._workbook.sheets)


class _LazySheetIndex(SheetIndex):
    def _pages_of(self, sheet: Sheet, moves: Sequence[RowMove]) -> Mapping[int, Page]:
        return _Pages(sheet, self.layout.date1904)


class _Pages(Mapping[int, Page]):
    """They hold the sheet's words, which naming a cell does not need."""

    def __init__(self, sheet: Sheet, date1904: bool) -> None:
        self._sheet = sheet
        self._date1904 = date1904

    @cached_property
    def _read(self) -> Mapping[int, Page]:
        return pages_of(self._sheet, self._date1904, {}, ())

    def __getitem__(self, number: int) -> Page:
        return self._read[number]

    def __iter__(self) -> Iterator[int]:
        return iter(self._read)

    def __len__(self) -> int:
        return len(self._sheet.pages)
