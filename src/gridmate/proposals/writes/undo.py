"""An undo takes a turn's writes back, last first, and spares whatever has been touched since."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import alike, content_of
from gridmate.proposals.writes.rule import NameRevert, TableRevert, WriteRule, WriteStep, after_write
from gridmate.protocol.changes import InsertOrDelete, RenameSheet
from gridmate.protocol.proposals import (
    FormulaContent,
    Held,
    Put,
    PutCells,
    Remark,
    SetLook,
    Write,
)
from gridmate.protocol.rules import SetTable
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, Region
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.effects import CellsEdited, Event, LinesShifted, SheetDropped, SheetRenamed
from gridmate.workbook.following import Move, Trail
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import DefinedName, Workbook

EDITED_SINCE = "was edited since"


class Made(NamedTuple):
    """The steps of one proposal that reached the host, between two versions of the mirror."""

    steps: Sequence[WriteStep]
    began: int
    ended: int


@dataclass
class Undo:
    after: Workbook
    writes: list[Write] = field(default_factory=list)
    spared: list[Remark] = field(default_factory=list)
    lacking: list[Remark] = field(default_factory=list)
    """What it cannot bring back."""
    since: Trail = field(default_factory=Trail)
    """All that has moved from the step in hand to `after`."""
    locks: list[Region] = field(default_factory=list)
    """In the addresses of `after`."""
    edited: set[int] = field(default_factory=set)
    """The sheets whose cells others have edited or moved since the step in hand."""

    def take(self, write: Write) -> None:
        """Refuses the whole undo at a lock, since half of one could not be finished later."""
        for lock in self.locks:
            sheet = self.after.sheets_by_id[lock.sheet]
            if write.sheet == sheet.name and WriteRule.by_op[write.op].breaks_lock(write, lock.area):
                place = name_of_lock(sheet, lock.area)
                raise Refusal(Code.LOCKED, f"Nothing was undone, as {place} is locked. Unlock it in Settings first.")
        if isinstance(write, InsertOrDelete):
            moved = Trail.of_change(write, self.after.sheet(write.sheet).id)
            self.locks = [moved.region(lock) or lock for lock in self.locks]
        self.writes.append(write)
        self.after = after_write(self.after, write)

    def spare(self, subject: Range | str, message: str) -> None:
        self.spared.append(Remark(subject=str(subject), message=message))

    def lack(self, subject: Range | str, message: str) -> None:
        self.lacking.append(Remark(subject=str(subject), message=message))

    def pass_back(self, write: Write, inverse: Write | None) -> None:
        """Earlier steps knew the addresses before this write, so they must follow it, and its inverse if any."""
        self.since = Trail.of_change(write) + self.since + Trail.of_change(inverse)

    def restore(self, step: WriteStep) -> None:
        # Contents follow, since a formula that is entered under the Text format stays text.
        if step.look:
            self._put_look_back(step.look)
        # And a formula that names a table can be entered only once that is there.
        for table in step.tables:
            self._put_table_back(table)
        for cells in step.cells:
            self._put_cells_back(cells)
        for name in step.names:
            self._point_name_back(name)
        for rule in step.layers:
            followed = WriteRule.by_op[rule.op].followed(rule, self.since)
            self.take(followed.model_copy(update={"sheet": self.since.sheet(rule.sheet)}))

    def would_break_formulas(self, write: Write) -> bool:
        is_broken = attrgetter("is_broken")
        before = self.after
        if write.op == "delete_sheet":
            before = before.with_sheet(before.sheet(write.sheet).emptied())
        return _count(after_write(before, write), is_broken) > _count(before, is_broken)

    def _put_look_back(self, revert: SetLook) -> None:
        """The host alone finds what has been restyled since."""
        name = self.since.sheet(revert.sheet)
        if name is None:
            return
        parts = []
        for part in revert.parts:
            followed = (self.since.range(Range(revert.sheet, Area.parse(address))) for address in part.ranges)
            places = [place for place in followed if place]
            if part.aspect == "merged" and part.value:
                places = list(filter(self._can_merge, places))
            if places:
                parts.append(part.model_copy(update={"ranges": [str(place.area) for place in places]}))
        if parts:
            self.take(SetLook(sheet=name, parts=parts))

    def _put_table_back(self, revert: TableRevert) -> None:
        now = next((table for table in self.after.tables if table.name.casefold() == revert.name.casefold()), None)
        if (now and str(now.area)) != revert.only_if:
            self.lack(f"The table {revert.name}", "is not as it was, as a table of that name was made or resized since")
            return
        writes: tuple[PutCells | SetTable | None, ...] = (revert.headers, revert.write)
        for write in filter(None, writes):
            self.take(write.model_copy(update={"sheet": self.since.sheet(write.sheet)}))

    def _can_merge(self, place: Range) -> bool:
        if lost_in_merge(self.after.sheet(place.sheet), place.area):
            self.spare(place, "stays unmerged, as more than its first cell is filled")
            return False
        return True

    def _put_cells_back(self, revert: PutCells) -> None:
        """The mirror knows only contents, so for other aspects the host alone finds what has been touched."""
        puts: list[Put] = []
        only_if: list[Held] = []
        for index, put in enumerate(revert.cells):
            was_at = Range.of_cell(revert.sheet, put.row, put.column)
            cell = self.since.range(was_at)
            if cell is None:
                continue
            row, column, _, _ = cell.area
            old = followed_content(self.since, put.value, was_at)
            written = followed_content(self.since, revert.only_if[index], was_at) if revert.only_if else None
            if revert.aspect == "content":
                now = content_of(self.after.sheet(cell.sheet).cell(row, column), row, column)
                if same_value(now, old):
                    continue
                if not alike(now, written):
                    self.spare(cell, EDITED_SINCE)
                    continue
                written = now
            puts.append(Put(row=row, column=column, value=old))
            only_if.append(written)
        sheet = self.since.sheet(revert.sheet)
        if puts and sheet:
            conditions = only_if if revert.only_if else None
            self.take(PutCells(sheet=sheet, aspect=revert.aspect, cells=puts, only_if=conditions))

    def _point_name_back(self, revert: NameRevert) -> None:
        write = revert.write
        scope = self.since.sheet(write.sheet) if write.sheet else None
        if write.sheet and not scope:
            return
        name = find_name(self.after, write.name, scope)
        old = write.refers_to and self.since.name(write.refers_to)
        if name is None and revert.only_if is None:
            self.take(write.model_copy(update={"refers_to": old, "sheet": scope}))
        if name is None or name.refers_to == old:
            return
        written = self.since.name(revert.only_if) if revert.only_if else ""
        if not alike(FormulaContent(formula=name.refers_to), FormulaContent(formula=written)):
            self.spare(name.name, EDITED_SINCE)
        elif old is None and count_mentions(self.after, write.name):
            self.spare(name.name, "stays, as formulas use it")
        else:
            self.take(write.model_copy(update={"refers_to": old, "sheet": scope}))


def plan_undo(workbook: Workbook, made: Sequence[Made], events: Sequence[Event], locks: Sequence[Region] = ()) -> Undo:
    """`made` is oldest first, and `events` lead from the beginning of the first to `workbook`."""
    undo = Undo(workbook, locks=list(locks))
    until = math.inf
    for steps, began, ended in reversed(made):
        meanwhile = [event for event in events if began < event.version <= ended and event.author != "assistant"]
        later = [event for event in events if ended < event.version <= until]
        undo.edited.update(_sheets_edited(later))
        # Excel does not say who changed a sheet's name or deleted it, so the steps' own may be under another author.
        by_others = [move for move in Trail.of_events(meanwhile).moves if not _is_among(move, steps)]
        undo.since = Trail(tuple(by_others)) + Trail.of_events(later) + undo.since
        for step in reversed(steps):
            WriteRule.by_op[step.write.op].revert(undo, step.write, step)
        until = began
    return undo


def lost_in_merge(sheet: Sheet, area: Area) -> Area | None:
    """The first filled cell that merging the area would empty."""
    for row, column, _ in sheet.cells(area):
        if (row, column) != area[:2]:
            return Area.of_cell(row, column)
    return None


def name_of_lock(sheet: Sheet, lock: Area) -> str:
    return f"the sheet {sheet.name!r}" if lock == WHOLE_SHEET else str(Range(sheet.name, lock))


def find_name(workbook: Workbook, name: str, sheet: str | None = None) -> DefinedName | None:
    scope = workbook.sheet(sheet).id if sheet else None
    for defined in workbook.names:
        if defined.sheet == scope and defined.name.casefold() == name.casefold():
            return defined
    return None


def count_mentions(workbook: Workbook, name: str) -> int:
    return _count(workbook, lambda formula: _mentions(formula, name))


def followed_content(trail: Trail, content: Held, cell: Range) -> Held:
    if trail.moves and isinstance(content, FormulaContent):
        return FormulaContent(formula=trail.formula(content.formula, cell))
    return content


def _is_among(move: Move, steps: Iterable[WriteStep]) -> bool:
    writes = [step.write for step in steps]
    if isinstance(move, SheetRenamed):
        return RenameSheet(sheet=move.old, to=move.name) in writes
    return isinstance(move, SheetDropped) and any(w.op == "delete_sheet" and w.sheet == move.name for w in writes)


def _sheets_edited(events: Iterable[Event]) -> Iterator[int]:
    for event in events:
        for effect in event.effects:
            match effect:
                case LinesShifted():
                    yield effect.sheet
                case CellsEdited() if not all(edit.recalculated for edit in effect.cells):
                    yield effect.sheet


def _count(workbook: Workbook, test: Callable[[Formula], bool]) -> int:
    """How many cells and names have a formula that passes the test."""

    @cache
    def among(formulas: Iterable[Formula | None]) -> int:
        return sum(test(formula) for formula in formulas if formula)

    in_cells = sum(among(row.formulas) for sheet in workbook.sheets for _, row in sheet.rows())
    return in_cells + among(tuple(name.formula for name in workbook.names))


def _mentions(formula: Formula, name: str) -> bool:
    return any(mention.word == name.casefold() for mention in syntax_of(formula).mentions)
