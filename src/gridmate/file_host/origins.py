"""Where cells came from that edits have copied or sorted, so that a fault which came along is not called new."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from gridmate.proposals.contents import Position
from gridmate.proposals.edits.copy import CopyEdit
from gridmate.proposals.edits.rows import RowsEdit
from gridmate.proposals.edits.structure import CopySheetEdit
from gridmate.proposals.plan import Plan
from gridmate.protocol.proposals import CopyFormats
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.comparison import CellChange
from gridmate.workbook.following import Trail
from gridmate.workbook.workbook import Workbook

_Traced = dict[Region, list[int]]
"""The numbers of the changes that lead back to each cell, at one point of the way. Many copies may have one source."""


class Origins:
    def __init__(self, original: Workbook) -> None:
        self._original = original
        self._steps_back: list[Callable[[_Traced], None]] = []

    def note(self, plan: Plan) -> None:
        """For each plan that is carried out, in order."""
        copies = (step.write for step in plan.steps if isinstance(step.write, CopyFormats))
        ends = [edit.moves_before for edit in plan.edits[1:]] + [len(plan.trail.moves)]
        for edit, end in zip(plan.edits, ends, strict=True):
            if isinstance(edit, CopySheetEdit):
                copy_id = edit.stage.after.sheets_made + 1
                self._steps_back.append(partial(_before_sheet_copy, copy_id, edit.sheet.id))
            elif isinstance(edit, CopyEdit):
                write = next(copies)
                source = Region(edit.stage.before.sheet(write.source_sheet).id, Area.parse(write.source))
                self._steps_back.append(partial(_before_copy, edit.region, edit.cells, source))
            elif isinstance(edit, RowsEdit):
                self._steps_back.append(partial(_before_reordering, edit.region, edit.order))
            elif edit.sets_contents:
                self._steps_back.append(partial(_before_typing, edit.sheet.id, edit.cells))
            elif moves := plan.trail.moves[edit.moves_before : end]:
                self._steps_back.append(partial(_before_moves, Trail(moves).backwards()))

    def traced(self, changes: Iterable[CellChange]) -> list[CellChange]:
        """Each with what the original held where the cell came from, as its old content."""
        found = list(changes)
        traced = {Region.of_cell(sheet, edit.row, edit.column): [n] for n, (sheet, edit, _) in enumerate(found)}
        for step_back in reversed(self._steps_back):
            if not traced:
                break
            step_back(traced)
        for origin, numbers in traced.items():
            if sheet := self._original.sheets_by_id.get(origin.sheet):
                old = sheet.cell(origin.area.top, origin.area.left)
                for number in numbers:
                    change = found[number]
                    found[number] = change._replace(edit=change.edit._replace(old=old))
        return found


def _before_sheet_copy(copy_id: int, source_id: int, traced: _Traced) -> None:
    _move(traced, {cell: Region(source_id, cell.area) for cell in traced if cell.sheet == copy_id})


def _before_copy(target: Region, written: Iterable[Position], source: Region, traced: _Traced) -> None:
    sources = {}
    for row, column in written:
        cell = Region.of_cell(target.sheet, row, column)
        if cell in traced:
            down = (row - target.area.top) % source.area.height
            across = (column - target.area.left) % source.area.width
            sources[cell] = Region.of_cell(source.sheet, source.area.top + down, source.area.left + across)
    _move(traced, sources)


def _before_reordering(rows: Region, order: list[int], traced: _Traced) -> None:
    sources = {}
    for cell in filter(rows.overlaps, traced):
        row = rows.area.top + order[cell.area.top - rows.area.top]
        sources[cell] = Region.of_cell(cell.sheet, row, cell.area.left)
    _move(traced, sources)


def _before_typing(sheet_id: int, written: Iterable[Position], traced: _Traced) -> None:
    for row, column in written:
        traced.pop(Region.of_cell(sheet_id, row, column), None)


def _before_moves(backwards: Trail, traced: _Traced) -> None:
    _move(traced, {cell: backwards.region(cell) for cell in traced})


def _move(traced: _Traced, sources: Mapping[Region, Region | None]) -> None:
    """All at once, since one cell's source may be another that moves. A cell with no source was inserted."""
    moving = [(source, traced.pop(cell)) for cell, source in sources.items()]
    for source, numbers in moving:
        if source:
            traced.setdefault(source, []).extend(numbers)
