"""The writes that change rows, columns, sheets and names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gridmate.proposals.writes.objects import mend_chart
from gridmate.proposals.writes.rule import WriteRule, WriteStep, after_changes
from gridmate.proposals.writes.undo import EDITED_SINCE, Undo, find_name
from gridmate.protocol.changes import DropSheet, InsertOrDelete, RenameSheet, SetSheet
from gridmate.protocol.proposals import (
    AddOrDeleteSheet,
    CopySheet,
    DefineName,
)
from gridmate.text.phrases import listed
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, quote_sheet
from gridmate.workbook.effects import SheetRenamed
from gridmate.workbook.following import Trail, moved_workbook
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import CHARTS, PIVOTS, TABLES, Layer
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.shifting import Shift
from gridmate.workbook.workbook import DefinedName, Workbook

_WITHOUT_STYLES = "may be back without its styles and merges, as it was too large for the pane to read them all"


class InsertRule(WriteRule[InsertOrDelete], op="insert"):
    def apply(self, workbook: Workbook, write: InsertOrDelete) -> Workbook:
        return after_changes(workbook, write)

    def revert(self, undo: Undo, write: InsertOrDelete, step: WriteStep) -> None:
        inverse = self._inverse(undo, write)
        if inverse:
            undo.take(inverse)
        # With no other shift between them, the two cancel out.
        if not inverse or undo.since.shifts(write.sheet):
            undo.pass_back(write, inverse)

    def breaks_lock(self, write: InsertOrDelete, lock: Area) -> bool:
        return splits(Area.parse(write.range), lock)

    def _inverse(self, undo: Undo, write: InsertOrDelete) -> InsertOrDelete | None:
        lines = undo.since.range(Range(write.sheet, Area.parse(write.range)))
        if lines is None:
            return None
        sheet = undo.after.sheet(lines.sheet)
        inverse = InsertOrDelete(op="delete", sheet=lines.sheet, range=str(lines.area))
        if sheet.excluded or any(sheet.cells(lines.area)):
            undo.spare(lines, "stays inserted, as it is not empty")
        elif undo.would_break_formulas(inverse):
            undo.spare(lines, "stays inserted, as formulas refer to it")
        else:
            return inverse
        return None


class DeleteRule(WriteRule[InsertOrDelete], op="delete"):
    def apply(self, workbook: Workbook, write: InsertOrDelete) -> Workbook:
        return after_changes(workbook, write)

    def revert(self, undo: Undo, write: InsertOrDelete, step: WriteStep) -> None:
        sheet = undo.since.sheet(write.sheet)
        if sheet and not undo.since.shifts(write.sheet):
            undo.take(InsertOrDelete(op="insert", sheet=sheet, range=write.range))
            put_back = Trail.of_change(write.model_copy(update={"op": "insert"}))
            _refill(undo, Range(sheet, Area.parse(write.range)), step, put_back)
        else:
            lines = f"{quote_sheet(sheet or write.sheet)}!{write.range}"
            undo.spare(lines, "stays deleted, as the sheet has changed shape")
            undo.pass_back(write, None)

    def breaks_lock(self, write: InsertOrDelete, lock: Area) -> bool:
        return lock.overlap(Area.parse(write.range)) is not None


class AddSheetRule(WriteRule[AddOrDeleteSheet], op="add_sheet"):
    def apply(self, workbook: Workbook, write: AddOrDeleteSheet) -> Workbook:
        return after_changes(workbook, SetSheet(sheet=write.sheet, position=write.position))

    def revert(self, undo: Undo, write: AddOrDeleteSheet, step: WriteStep) -> None:
        name = undo.since.sheet(write.sheet)
        if name is None:
            return
        sheet = undo.after.sheet(name)
        inverse = AddOrDeleteSheet(op="delete_sheet", sheet=name)
        if sheet.excluded or sheet.cell_count:
            undo.spare(name, "stays, as it is not empty")
        elif undo.would_break_formulas(inverse):
            undo.spare(name, "stays, as formulas refer to it")
        else:
            undo.take(inverse)


class CopySheetRule(WriteRule[CopySheet], op="copy_sheet"):
    def apply(self, workbook: Workbook, write: CopySheet) -> Workbook:
        source = workbook.sheet(write.source)
        position = list(workbook.sheets_by_id).index(source.id) + 1
        after = after_changes(workbook, SetSheet(sheet=write.sheet, position=position))
        new_id = after.sheet(write.sheet).id

        # What refers to the source within the copy changes just as it would in a rename.
        own_names = tuple(_names_copied(workbook, source))
        alone = replace(workbook, sheets=(source,), names=own_names)
        renamed = moved_workbook(SheetRenamed(source.id, source.name, write.sheet), alone)
        copy = replace(renamed.sheets[0], id=new_id, visibility="visible")
        named_by_host: tuple[Layer[Any], ...] = (TABLES, PIVOTS, CHARTS)
        for layer in named_by_host:
            if source.layers.get(layer.name):
                copy = copy.with_items(layer, None)
        names = (*after.names, *(name._replace(sheet=new_id) for name in renamed.names))
        return replace(after.with_sheet(copy), names=names)

    def revert(self, undo: Undo, write: CopySheet, step: WriteStep) -> None:
        name = undo.since.sheet(write.sheet)
        if name is None:
            return
        sheet = undo.after.sheet(name)
        inverse = AddOrDeleteSheet(op="delete_sheet", sheet=name, is_copy=True)
        if sheet.excluded or sheet.id in undo.edited:
            undo.spare(name, f"stays, as it {EDITED_SINCE}")
        elif undo.would_break_formulas(inverse):
            undo.spare(name, "stays, as formulas refer to it")
        else:
            undo.take(inverse)


class DeleteSheetRule(WriteRule[AddOrDeleteSheet], op="delete_sheet"):
    def apply(self, workbook: Workbook, write: AddOrDeleteSheet) -> Workbook:
        return after_changes(workbook, DropSheet(sheet=write.sheet))

    def revert(self, undo: Undo, write: AddOrDeleteSheet, step: WriteStep) -> None:
        name = write.sheet
        if undo.after.find_sheet(name) or undo.since.sheet(name) != name:
            undo.spare(name, "stays deleted, as another sheet has had its name since")
            return
        position = min(write.position or 0, len(undo.after.sheets))
        undo.take(AddOrDeleteSheet(op="add_sheet", sheet=name, position=position))
        _refill(undo, name, step, Trail())


class RenameSheetRule(WriteRule[RenameSheet], op="rename_sheet"):
    def apply(self, workbook: Workbook, write: RenameSheet) -> Workbook:
        return after_changes(workbook, write)

    def revert(self, undo: Undo, write: RenameSheet, step: WriteStep) -> None:
        inverse = self._inverse(undo, write)
        if inverse:
            undo.take(inverse)
        undo.pass_back(write, inverse)

    def breaks_lock(self, write: RenameSheet, lock: Area) -> bool:
        return lock == WHOLE_SHEET

    def _inverse(self, undo: Undo, write: RenameSheet) -> RenameSheet | None:
        name = undo.since.sheet(write.to)
        if name is None or name == write.sheet:
            return None
        holder = undo.after.find_sheet(write.sheet)
        if name != write.to:
            undo.spare(name, "was renamed since")
        elif holder and holder is not undo.after.sheet(name):
            undo.spare(name, f"keeps its name, as another sheet is now {write.sheet}")
        else:
            return RenameSheet(sheet=name, to=write.sheet)
        return None


class NameRule(WriteRule[DefineName], op="name"):
    def apply(self, workbook: Workbook, write: DefineName) -> Workbook:
        old = find_name(workbook, write.name, write.sheet)
        names = [name for name in workbook.names if name is not old]
        if write.refers_to:
            scope = workbook.sheet(write.sheet).id if write.sheet else None
            names.append(DefinedName(write.name, Formula.parse(write.refers_to, 1, 1), scope))
        return replace(workbook, names=tuple(names))

    def revert(self, undo: Undo, write: DefineName, step: WriteStep) -> None:
        undo.restore(step)

    def breaks_lock(self, write: DefineName, lock: Area) -> bool:
        return False


def splits(inserted: Area, lock: Area) -> bool:
    """An insert may push a locked range along, but not split it."""
    moved = Shift.of(inserted, inserted=True).area(lock)
    return lock == WHOLE_SHEET or moved is None or moved.size != lock.size


def _refill(undo: Undo, place: Range | str, step: WriteStep, put_back: Trail) -> None:
    """For once the deleted lines or sheet are back, empty. `put_back` is what that moved."""
    undo.restore(step)
    for chart in step.charts:
        mend_chart(undo, chart, put_back)
    if step.lacks_revert:
        undo.spare(place, _WITHOUT_STYLES)
    if step.lost:
        undo.lack(place, f"is back without {listed(step.lost, 'or')}")


def _names_copied(workbook: Workbook, source: Sheet) -> Iterator[DefinedName]:
    """Excel gives the copy of a sheet its own of the source's names, and of the workbook's that refer to the source."""
    for name in workbook.names:
        sheets = {sheet.casefold() for reference in name.formula.references for sheet in reference.sheets}
        refers_to_source = name.sheet is None and source.name.casefold() in sheets
        if name.sheet == source.id or (refers_to_source and not find_name(workbook, name.name, source.name)):
            yield name
