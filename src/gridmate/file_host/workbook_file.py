"""One version of a workbook file, and the next one that a claim's writes make of it."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from gridmate.analysis.recalculation import NotCalculated, Recalculation, recalculate
from gridmate.errors import Code, Refusal
from gridmate.file_host.feeding import cell_changes, structure_change
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.carry_out import carry_out
from gridmate.files.editing.layers.refreshing import refresh_objects
from gridmate.files.editing.results import is_unfinished, spilling_formulas, write_results
from gridmate.files.read import MAX_CELLS, is_xlsx, read_stream, workbook_of
from gridmate.files.rows import RowKeeper
from gridmate.files.xlsx import read_xlsx
from gridmate.protocol.changes import Change, SetSheet
from gridmate.protocol.proposals import Batch, Claim, Report, Write
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.areas import areas_of, bounds_of_cells
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.effects import Effect
from gridmate.workbook.following import Move, Trail
from gridmate.workbook.formulas import Formula
from gridmate.workbook.results import Position
from gridmate.workbook.sheet import EMPTY, Sheet
from gridmate.workbook.workbook import Workbook
from gridmate.workbook.writing import is_same_row, row_edits


class _Baseline(NamedTuple):
    """The last version before edits left cells with no value.

    The engine can still be checked on it, so those cells get their values back once the cause is mended or undone.
    """

    workbook: Workbook
    trail: Trail
    """The moves since."""


@dataclass(frozen=True)
class WorkbookFile:
    content: bytes
    workbook: Workbook
    baseline: _Baseline | None = None
    opened: "WorkbookFile | None" = None
    """The version with which the edits began. None for that one itself."""

    def edited(
        self, claim: Claim, batches: Mapping[int, Batch], *, is_undo: bool = False, graph: Graph | None = None
    ) -> "Edited":
        """A file gets all of a claim or none of it, so a write that fails raises `Refusal`.

        `graph` is the workbook's, if the caller has built it.
        """
        draft = _Draft(self, claim.writes, graph or Graph.build(self.workbook))
        report = carry_out(draft.book, claim, batches, is_undo=is_undo, recalculate=draft.catch_up)
        if report.failure:
            raise Refusal(Code.INVALID, report.failure)
        if report.changed:
            raise Refusal(Code.CONFLICT, f"The file no longer holds what it did in {', '.join(report.changed)}.")
        draft.catch_up(len(claim.writes))
        file = WorkbookFile(draft.book.to_bytes(), draft.workbook, draft.baseline, self.opened or self)
        notes = list(dict.fromkeys(draft.notes))
        return Edited(file, report, draft.effects, draft.not_calculated, notes, draft.changes)

    def has_older_formula(self, formula: Formula) -> bool:
        """Where that takes one cell of a range, so must a copy of it, and so must it when an undo puts it back."""
        if formula not in self._first_cells:
            return False
        sheet, place = self._first_cells[formula]
        return place not in self._book.sheet(sheet).contents.arrays

    @cached_property
    def _first_cells(self) -> dict[Formula, tuple[str, Position]]:
        found: dict[Formula, tuple[str, Position]] = {}
        for sheet in self.workbook.sheets:
            for number, row in sheet.rows():
                for column, formula in zip(row.columns, row.formulas, strict=True):
                    if formula and formula not in found:
                        found[formula] = sheet.name, (number, column)
        return found

    @cached_property
    def _book(self) -> EditedBook:
        return EditedBook(self.content)


class Edited(NamedTuple):
    file: WorkbookFile
    report: Report
    effects: list[Effect]
    """Of its inserts and deletes, and of what it did to sheets."""
    not_calculated: list[NotCalculated]
    notes: list[str]
    changes: Callable[[], Iterator[Change]]
    """What takes a mirror from the earlier version to this one."""


def editable(content: bytes, name: str) -> io.BytesIO:
    """The file to read, unless it could not be saved whole."""
    if not is_xlsx(io.BytesIO(content)):
        # The reader knows best what is wrong with a file that it cannot read at all.
        next(read_stream(io.BytesIO(content), name, warn=lambda line: None), None)
        raise Refusal(Code.UNREADABLE, f"Only .xlsx and .xlsm files can be edited. Save {name} as one in Excel.")
    EditedBook(content)
    return io.BytesIO(content)


class _Round(NamedTuple):
    """The writes between two calculations."""

    changes: list[Change]
    """All but cells."""
    before: Workbook
    after: Workbook


class _Draft:
    def __init__(self, file: WorkbookFile, writes: Sequence[Write], graph: Graph) -> None:
        self._graph = graph
        self.book = EditedBook(file.content, (file.opened or file).has_older_formula)
        self.baseline = file.baseline
        self.workbook = file.workbook
        self.effects: list[Effect] = []
        self.not_calculated: list[NotCalculated] = []
        self.notes: list[str] = []
        self._writes = writes
        self._made = 0
        self._rounds: list[_Round] = []

    def catch_up(self, made: int) -> None:
        """Reads back and recalculates, once so many of the writes are made."""
        if made == self._made and not self._awaits_first_values():
            return
        structure = list(filter(None, map(structure_change, self._writes[self._made : made])))
        moved, effects = apply_changes(self.workbook, structure, note_cells=False)
        changed = self.book.changed_sheets
        others, read = self._read_sheets(changed)
        before = apply_changes(moved, others, note_cells=False).workbook
        trail = Trail(tuple(effect for effect in effects if isinstance(effect, Move)))
        edited = _with_cells_of(read, before, changed)
        found = self._recalculated(edited, trail)
        write_results(self.book, found.results)
        self.notes += found.notes + refresh_objects(self.book, moved, found.workbook, trail)
        self.notes += _beside_tables(moved, edited)

        self._rounds.append(_Round(structure + others, before, found.workbook))
        self._made = made
        self.workbook = found.workbook
        self.effects += effects
        self.not_calculated = still_left(self.not_calculated, effects, found.workbook, found.not_calculated)

    def changes(self) -> Iterator[Change]:
        for changes, before, after in self._rounds:
            yield from changes
            yield from cell_changes(before, after)

    def _awaits_first_values(self) -> bool:
        return not self._rounds and any(sheet.lacks_values for sheet in self.workbook.sheets)

    def _recalculated(self, edited: Workbook, trail: Trail) -> Recalculation:
        first, since = self.baseline or (self.workbook, Trail())
        self._graph = self._graph.updated(first)
        spilling = partial(spilling_formulas, self.book)
        found = recalculate(self._graph, edited, since + trail, spilling, is_unfinished=is_unfinished(self.book))
        is_needed = found.not_calculated and not _fills_arrays(found)
        self.baseline = _Baseline(first, since + trail) if is_needed else None
        return found

    def _read_sheets(self, names: set[str]) -> tuple[list[Change], Workbook]:
        """The changes for all but their cells, and a workbook that has those."""
        saved = io.BytesIO(self.book.to_bytes())
        keeper = RowKeeper(MAX_CELLS)
        changes = list(read_xlsx(saved, keeper, lambda share: None, lambda line: None, names))
        return changes, keeper.filled(workbook_of(change for change in changes if isinstance(change, SetSheet)))


def _with_cells_of(read: Workbook, workbook: Workbook, sheets: set[str]) -> Workbook:
    for name in sheets:
        workbook = workbook.with_sheet(_with_rows_of(read.sheet(name), workbook.sheet(name)))
    return workbook


def _with_rows_of(read: Sheet, held: Sheet) -> Sheet:
    """A row that is as it was stays the same object, which is how all else knows to pass it over."""
    rows = ((number, held.row(number), read.row(number)) for number in held.rows_changed_since(read))
    doubtful = ((number, old, new) for number, old, new in rows if not is_same_row(old, new))
    return held.with_rows((number, new) for number, old, new in doubtful if any(row_edits(number, old, new)))


def _fills_arrays(found: Recalculation) -> bool:
    """Beside an earlier version, a new value in an array's cell could not be told from one that was typed there."""
    for name, results in found.results.sheets.items():
        sheet = found.workbook.sheet(name)
        filled = (place for place, value in results.values.items() if value is not None)
        if results.spills or not all(sheet.cell(*place).formula for place in filled):
            return True
    return False


def _beside_tables(before: Workbook, after: Workbook) -> Iterator[str]:
    """By default, Excel extends a table over what is entered just below it or to its right."""
    known = {table.name for table in before.tables}
    for table in (table for table in after.tables if table.name in known):
        top, left, bottom, right = table.area
        sides = [Area(top, right + 1, bottom, right + 1)]
        if not table.totals:
            sides.append(Area(bottom + 1, left, bottom + 1, right))
        old, new = before.sheets_by_id[table.sheet], after.sheets_by_id[table.sheet]
        for side in sides:
            if filled := [(row, column) for row, column, _ in new.cells(side) if old.cell(row, column) == EMPTY]:
                yield (
                    f"{Range(new.name, bounds_of_cells(filled))} lies next to the table {table.name}, and is no part "
                    "of it. In a file, only a `table` edit or an insert extends one."
                )


def still_left(
    earlier: list[NotCalculated], effects: list[Effect], workbook: Workbook, later: list[NotCalculated]
) -> list[NotCalculated]:
    """What two recalculations leave together: the later's cells, and those others that still have no value."""
    if not earlier:
        return later
    trail = Trail(tuple(effect for effect in effects if isinstance(effect, Move)))
    listed = {(each.sheet, place) for cells, _ in later for each in cells for place in each.area.positions()}
    left = []
    for cells, reason in earlier:
        ranges: list[Range] = []
        for each in filter(None, map(trail.range, cells)):
            sheet = workbook.sheet(each.sheet)
            places = (place for place in each.area.positions() if (each.sheet, place) not in listed)
            valueless = (place for place in places if _is_not_calculated(sheet, place))
            ranges += (Range(each.sheet, area) for area in areas_of(valueless))
        if ranges:
            left.append(NotCalculated(ranges, reason))
    return left + later


def _is_not_calculated(sheet: Sheet, place: Position) -> bool:
    value, formula, _ = sheet.cell(*place)
    return value is None and (formula is not None or any(array.area.contains(*place) for array in sheet.arrays))
