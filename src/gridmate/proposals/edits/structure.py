"""The kinds of edit that change rows, columns, sheets and names. Later edits may rely on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position, content_of, own_cells
from gridmate.proposals.deleted_layers import DeletedLayers, broken_charts, can_remake
from gridmate.proposals.edits.cells import show_old
from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import PlannedEdit, Planner, locked
from gridmate.proposals.writes import NameRevert, WriteStep, after_write
from gridmate.proposals.writes.structure import splits
from gridmate.proposals.writes.undo import count_mentions, find_name
from gridmate.protocol.changes import InsertOrDelete, RenameSheet
from gridmate.protocol.proposals import (
    AddOrDeleteSheet,
    Caution,
    CopySheet,
    DefineName,
    EditInput,
    FormulaContent,
    Put,
    PutCells,
    Write,
)
from gridmate.text.phrases import count, some
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area, Range, unquote_sheet
from gridmate.workbook.effects import SheetDropped
from gridmate.workbook.following import Trail
from gridmate.workbook.formulas import BROKEN
from gridmate.workbook.layers import ARRAY_NOUNS, TABLES
from gridmate.workbook.naming import checked_name, checked_sheet_name
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook
from gridmate.workbook.writing import row_edits

_NAMES_A_SHEET = "the range is the sheet's name."
_NAMES_TWO_SHEETS = "the range is the sheet's name, and the content the new name."
# A line's label is among its first cells.
_LABEL_CELLS = 20


class LinesEdit(PlannedEdit):
    usage = "the range is whole rows or columns, such as Inputs!3:5 or Inputs!C:D. References follow, as in Excel."
    structural = True
    moves_references = True

    @property
    def is_rows(self) -> bool:
        return self.area.width == MAX_COLUMNS

    @property
    def lines(self) -> str:
        return count(self.area.height, "row") if self.is_rows else count(self.area.width, "column")

    def check_whole_lines(self) -> None:
        if self.is_rows == (self.area.height == MAX_ROWS):
            raise Refusal(Code.INVALID, "Give whole rows, such as Inputs!3:5, or whole columns, such as Inputs!C:D.")


class InsertEdit(LinesEdit, kind="insert"):
    writes = ("insert",)

    def plan(self, planner: Planner) -> None:
        self.check_whole_lines()
        for lock in planner.locks_on(self.sheet):
            if splits(self.area, lock):
                raise locked(self.sheet, lock)
        write = InsertOrDelete(op="insert", sheet=self.sheet.name, range=str(self.area))
        planner.take(WriteStep(write=write))
        planner.follow(Trail.of_change(write, self.sheet.id))

    def describe(self) -> str:
        description = f"Insert {self.lines} at {self.place}"
        side = "above" if self.is_rows else "left of"
        for _, _, cell in islice(self.sheet.cells(self.area), _LABEL_CELLS):
            if cell.value and isinstance(cell.value, str):
                return f"{description}, {side} “{cell.value[:60]}”"
        return description


class Deletion(PlannedEdit):
    """Its undo puts empty cells back in their place, and then mends whatever still differs."""

    structural = True
    moves_references = True
    # How many formulas elsewhere it leaves with #REF!.
    broken = 0
    broken_charts: Sequence[str] = ()
    # What its undo does, and does not do.
    caveats: Sequence[str] = ()

    def delete(self, planner: Planner, write: Write, put_back: Callable[[Workbook], Workbook]) -> None:
        planner.check_unlocked(self.sheet, self.area)
        if planner.can_undo:
            self._check_restorable(planner.original)
        self.cells = {(row, column): None for row, column, _ in own_cells(self.sheet, self.area)}
        planner.target(self.sheet, self.area)
        before = planner.workbook
        step = WriteStep(write=write)
        planner.take(step)

        self.broken_charts = list(broken_charts(before, self.trail(before, write)))
        damaged = put_back(planner.workbook)
        step.cells = list(mend_cells(before, damaged))
        step.names = list(mend_names(before, damaged))
        layers = DeletedLayers(before, damaged, self.sheet, self.area)
        layers.record(step, planner.workbook)
        if planner.can_undo:
            self.caveats = layers.in_words()
        for lost in step.cells:
            self.check_broken(planner, lost)
            planner.plan.sheets.add(before.sheet(lost.sheet).id)
            cells = len(lost.cells) if lost.aspect == "content" else 0
            planner.count(cells, sum(len(str(put.value)) for put in lost.cells))

    def trail(self, before: Workbook, write: Write) -> Trail:
        return Trail.of_change(write, self.sheet.id)

    def check_broken(self, planner: Planner, lost: PutCells) -> None:
        sheet = self.stage.after.sheet(lost.sheet)
        locks = planner.locks_on(sheet)
        for put, held in zip(lost.cells, lost.only_if or (), strict=False):
            if isinstance(held, FormulaContent) and BROKEN in held.formula:
                if any(lock.contains(put.row, put.column) for lock in locks):
                    cell = Range.of_cell(sheet.name, put.row, put.column)
                    raise Refusal(Code.LOCKED, f"It would leave #REF! in {cell}, which the user has locked.")
                self.broken += 1

    def loss(self) -> Caution | None:
        lost = f"Deletes {count(len(self.cells), 'filled cell')}" if self.cells else "Deletes empty cells"
        if self.broken:
            lost += f", and leaves #REF! in {count(self.broken, 'formula')}"
        sentences = [f"{lost}."]
        if self.broken_charts:
            sentences.append(f"Charts that are left with #REF!: {some(self.broken_charts)}.")
        return Caution(kind="deletes", message=" ".join((*sentences, *self.caveats)))

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        return ((at, show_old(self, at), "") for at in self.cells)

    def empties(self) -> bool:
        return True

    def is_foreseeable(self) -> bool:
        return False

    def _check_restorable(self, workbook: Workbook) -> None:
        if workbook.syncing:
            cause = "The workbook is still being read, so a delete could not be undone. Try it later."
            raise Refusal(Code.BUSY, cause)
        for array, kind in self.sheet.arrays:
            if kind != "spill" and array.overlap(self.area):
                place = Range(self.sheet.name, array)
                cause = f"An undo could not restore the {ARRAY_NOUNS[kind]} in {place}. Ask the user to delete it."
                raise Refusal(Code.INVALID, cause)


class DeleteEdit(LinesEdit, Deletion, kind="delete"):
    writes = ("delete",)

    def plan(self, planner: Planner) -> None:
        self.check_whole_lines()
        write = InsertOrDelete(op="delete", sheet=self.sheet.name, range=str(self.area))
        insert = write.model_copy(update={"op": "insert"})
        self.delete(planner, write, lambda after: after_write(after, insert))
        planner.follow(Trail.of_change(write, self.sheet.id))

    def describe(self) -> str:
        return f"Delete {self.lines} at {self.place}"


class DeleteSheetEdit(Deletion, kind="delete_sheet"):
    usage = _NAMES_A_SHEET
    writes = ("delete_sheet",)

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        # Only the bare name, so that a slip in the kind cannot take a sheet where rows were meant.
        return workbook.sheet(unquote_sheet(self.asked.range.strip())), WHOLE_SHEET

    def plan(self, planner: Planner) -> None:
        sheet = self.sheet
        self.check_deletable(planner.workbook, can_undo=planner.can_undo)
        position = list(planner.workbook.sheets_by_id).index(sheet.id)

        def added_again(after: Workbook) -> Workbook:
            sheets = (*after.sheets[:position], Sheet(sheet.id, sheet.name), *after.sheets[position:])
            return replace(after, sheets=sheets)

        self.delete(planner, AddOrDeleteSheet(op="delete_sheet", sheet=sheet.name, position=position), added_again)

    def trail(self, before: Workbook, write: Write) -> Trail:
        order = tuple(sheet.name for sheet in before.sheets)
        return Trail((SheetDropped(self.sheet.id, self.sheet.name, self.sheet.cell_count, order),))

    def check_deletable(self, workbook: Workbook, *, can_undo: bool) -> None:
        if not any(sheet.visibility == "visible" and sheet.id != self.sheet.id for sheet in workbook.sheets):
            raise Refusal(Code.INVALID, "A workbook must keep one visible sheet.")
        if self.sheet.visibility == "very_hidden":
            raise Refusal(Code.INVALID, "Excel does not delete a sheet that is very hidden.")
        if not can_undo:
            return
        others = replace(workbook, sheets=tuple(sheet for sheet in workbook.sheets if sheet.id != self.sheet.id))
        for table in self.sheet.items(TABLES) or ():
            if count_mentions(others, table.name):
                cause = f"Formulas elsewhere use the table {table.name}, and an undo could not mend them."
                raise Refusal(Code.INVALID, f"{cause} Change those first, or ask the user to delete the sheet.")
            if not can_remake(workbook, table):
                cause = f"An undo could not restore the table {table.name}. Ask the user to delete the sheet."
                raise Refusal(Code.INVALID, cause)

    def describe(self) -> str:
        return f"Delete the sheet {self.sheet.name}"


class AddSheetEdit(PlannedEdit, kind="add_sheet"):
    usage = _NAMES_A_SHEET
    writes = ("add_sheet",)
    structural = True

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        name = _free_sheet_name(workbook, _sheet_named(self.asked.range) or self.asked.content)
        self._write = AddOrDeleteSheet(op="add_sheet", sheet=name)
        return after_write(workbook, self._write).sheet(name), WHOLE_SHEET

    def plan(self, planner: Planner) -> None:
        planner.take(WriteStep(write=self._write))

    def describe(self) -> str:
        return f"Add the sheet {self.sheet.name}"


class NewNameEdit(PlannedEdit):
    usage = _NAMES_TWO_SHEETS
    structural = True
    moves_references = True

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        return workbook.sheet(_sheet_named(self.asked.range)), WHOLE_SHEET


class RenameSheetEdit(NewNameEdit, kind="rename_sheet"):
    writes = ("rename_sheet",)
    needs_cells = False

    def plan(self, planner: Planner) -> None:
        if WHOLE_SHEET in planner.locks_on(self.sheet):
            raise locked(self.sheet, WHOLE_SHEET)
        planner.take(WriteStep(write=RenameSheet(sheet=self.sheet.name, to=checked_sheet_name(self.asked.content))))

    def describe(self) -> str:
        return f"Rename the sheet {self.sheet.name} to {self.asked.content}"


class CopySheetEdit(NewNameEdit, kind="copy_sheet"):
    writes = ("copy_sheet",)
    carries_cells = True

    def plan(self, planner: Planner) -> None:
        name = _free_sheet_name(planner.workbook, self.asked.content)
        planner.take(WriteStep(write=CopySheet(sheet=name, source=self.sheet.name)))

    def describe(self) -> str:
        return f"Copy the sheet {self.sheet.name} as {self.asked.content}"

    def loss(self) -> Caution | None:
        access = FormulaAccess(self.stage.after)
        for formula in dict.fromkeys(cell.formula for _, _, cell in self.sheet.cells() if cell.formula):
            if function := access.sends_by(formula):
                return Caution(kind="outside", message=f"The copy uses {function}, which sends data to the outside.")
        return None

    def is_foreseeable(self) -> bool:
        return False


class NameEdit(PlannedEdit, kind="name"):
    usage = "the content becomes a defined name for the range."
    writes = ("name",)
    structural = True
    feeds_formulas = True
    # What the name referred to before.
    replaces: str | None = None

    @classmethod
    def names_defined(cls, asked: EditInput) -> list[str]:
        return [asked.content.strip()]

    def plan(self, planner: Planner) -> None:
        name = self._read(planner.workbook)
        if old := find_name(planner.workbook, name):
            name = old.name
            self.replaces = old.refers_to
        refers_to = self.place.absolute()
        revert = NameRevert(write=DefineName(name=name, refers_to=self.replaces), only_if=refers_to)
        planner.take(WriteStep(write=DefineName(name=name, refers_to=refers_to), names=[revert]))
        # Which formulas its range feeds shows only once the name points there.
        self.stage = planner.stage

    def describe(self) -> str:
        return f"Define the name {self.asked.content} as {self.place}"

    def loss(self) -> Caution | None:
        if self.replaces:
            return Caution(kind="overwrites", message=f"The name is in use already, for {self.replaces[1:200]}.")
        return None

    def is_foreseeable(self) -> bool:
        return not self.replaces

    def _read(self, workbook: Workbook) -> str:
        name = checked_name(self.asked.content)
        if any(table.name.casefold() == name.casefold() for table in workbook.tables):
            raise Refusal(Code.INVALID, f"A table is already named {name}.")
        return name


def _sheet_named(written: str) -> str:
    """The sheet of `Notes`, `'My notes'` or `Notes!A1`, which need not exist. It is never read as a defined name."""
    name = written.strip()
    after_quotes = name.rpartition("'")[2]
    if "!" in after_quotes:
        name = name.rpartition("!")[0]
    return unquote_sheet(name)


def _free_sheet_name(workbook: Workbook, name: str) -> str:
    if workbook.find_sheet(checked_sheet_name(name)):
        raise Refusal(Code.INVALID, f"The workbook already has a sheet named {name!r}.")
    return name


def mend_cells(original: Workbook, damaged: Workbook) -> Iterator[PutCells]:
    """The two workbooks have the same sheets and addresses."""
    for old, new in zip(original.sheets, damaged.sheets, strict=True):
        edits = [edit for row in new.rows_changed_since(old) for edit in row_edits(row, old.row(row), new.row(row))]
        edits = [edit for edit in edits if _can_be_typed(old, edit.row, edit.column)]
        formats = [Put(row=e.row, column=e.column, value=e.old.format) for e in edits if e.old.format != e.new.format]
        contents = [Put(row=e.row, column=e.column, value=content_of(e.old, e.row, e.column)) for e in edits]
        only_if = [content_of(e.new, e.row, e.column) for e in edits]
        if formats:
            yield PutCells(sheet=old.name, aspect="number_format", cells=formats)
        if contents:
            yield PutCells(sheet=old.name, aspect="content", cells=contents, only_if=only_if)


def mend_names(original: Workbook, damaged: Workbook) -> Iterator[NameRevert]:
    left = {(name.name, name.sheet): name.refers_to for name in damaged.names}
    for was in original.names:
        now = left.get((was.name, was.sheet))
        # Excel may refuse to define a name as #REF!, and it would mean nothing.
        if now != was.refers_to and (now or not was.formula.is_broken):
            scope = original.sheets_by_id[was.sheet].name if was.sheet else None
            yield NameRevert(write=DefineName(name=was.name, refers_to=was.refers_to, sheet=scope), only_if=now)


def _can_be_typed(sheet: Sheet, row: int, column: int) -> bool:
    arrays = (array for array in sheet.arrays if array.area.contains(row, column))
    return all(kind == "spill" and area[:2] == (row, column) for area, kind in arrays)
