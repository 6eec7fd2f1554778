"""The kind of edit that brings back what an earlier version held.

It first gives sheets, rows and columns their old shape. Then it writes whatever still differs from the version, of the
cells and names that were asked for and of those that differ only now: a formula that a delete left with #REF! is no
edit, until its row is back.
"""

import itertools
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace

from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position
from gridmate.proposals.edits.restore_parts import (
    RemovedLines,
    RemovedSheet,
    RestoredContents,
    RestoredFormats,
    RestoredName,
    RestoredSheet,
)
from gridmate.proposals.edits.restore_targets import (
    SheetThen,
    broken_cells,
    differing_cells,
    differing_names,
    is_broken,
    shifts_back,
    with_lines_back,
)
from gridmate.proposals.edits.structure import InsertEdit, RenameSheetEdit
from gridmate.proposals.past import RESTORE
from gridmate.proposals.plan import PlannedEdit, Planner, check_moves
from gridmate.protocol.proposals import Caution, EditInput, Held
from gridmate.text.phrases import count, some
from gridmate.workbook.addresses import (
    WHOLE_SHEET,
    Area,
    Range,
    Region,
    quote_sheet,
    unquote_sheet,
)
from gridmate.workbook.comparison import Alignment, Comparison, SheetPair, find_differences, layer_edits
from gridmate.workbook.following import Trail
from gridmate.workbook.formulas import Formula
from gridmate.workbook.references import locate
from gridmate.workbook.sheet import EMPTY, Cell, Sheet
from gridmate.workbook.shifting import Shift
from gridmate.workbook.workbook import Workbook

_EVERYTHING = "*"
# The description stays a few lines of the pane.
_STEPS_NAMED = 12


class RestoreEdit(PlannedEdit, kind=RESTORE):
    usage = (
        "brings back what the range held in an earlier version, whose number or name is the content. The range is "
        "cells as they are addressed now; deleted rows or columns as that version numbered them, such as Inputs!9:9; "
        "a sheet's name, even a deleted one's; or * for the whole workbook. Formulas that a delete broke are mended."
    )
    needs_cells = False

    @classmethod
    def relies_on_everything(cls, asked: EditInput) -> bool:
        with suppress(Refusal):
            return Range.parse(asked.range).area.is_lines
        return True

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        """Its parts have the real places."""
        for sheet in workbook.sheets:
            if not sheet.excluded:
                return sheet, WHOLE_SHEET
        raise Refusal(Code.EXCLUDED, "The workbook has no sheet that is not excluded.")

    def plan(self, planner: Planner) -> None:
        if self.asked.content not in planner.pasts:
            raise Refusal(Code.INVALID, "Only a hub keeps a workbook's versions, so there is none to restore here.")
        self._planner = planner
        self._past = planner.pasts[self.asked.content]
        self._start = self._alignment()
        self._caveats: list[str] = []
        self._left_alone: list[str] = []
        if self._past.workbook.syncing or not self._past.workbook.sheets:
            raise Refusal(Code.CONFLICT, f"{self._past.title} had not been read whole, so it cannot be restored.")
        if planner.workbook.syncing:
            raise Refusal(Code.BUSY, "The workbook is still being read. Try it later.")

        self._subject = self._restore(self.asked.range)
        if self._left_alone:
            self._caveats.append(
                f"Arrays and data tables cannot be written, so {some(self._left_alone)} stay as they are."
            )
        if self._caveats and not self.parts:
            raise Refusal(Code.UNCHANGED, " ".join(["Nothing of it can be restored.", *self._caveats]))

    def describe(self) -> str:
        steps = [text for part in self.parts if (text := part.describe())]
        description = f"Restore {self._subject} from {self._past.title}"
        return f"{description}: {some(steps, _STEPS_NAMED)}" if steps else description

    def loss(self) -> Caution:
        """A restore always waits for a click: it undoes someone's work, and nobody has typed what it writes."""
        removing = [part for part in self.parts if isinstance(part, RemovedLines | RemovedSheet)]
        writing = [part for part in self.parts if isinstance(part, RestoredContents)]
        deleted = sum(len(part.cells) for part in removing)
        replaced = sum(part.sheet.cell(*at) != EMPTY for part in writing for at in part.cells)
        sentences = []
        if removing:
            filled = f", with {count(deleted, 'filled cell')}" if deleted else ""
            sentences.append(f"Deletes rows, columns or sheets that were added since{filled}.")
        if replaced:
            sentences.append(f"Replaces what {count(replaced, 'cell')} now {'holds' if replaced == 1 else 'hold'}.")
        sentences += self._caveats
        sentences.append("Contents and number formats come back, but no styles, charts, comments, merges or tables.")
        sentences += dict.fromkeys(caveat for part in removing for caveat in part.caveats)
        return Caution(kind="deletes" if removing else "overwrites", message=" ".join(sentences))

    def _restore(self, written: str) -> str:
        """Gives what it restores, in words."""
        start = self._start
        if written.strip() == _EVERYTHING:
            self._restore_workbook()
            return "the workbook"
        names = {written.casefold(), unquote_sheet(written.strip()).casefold()}
        if deleted := next((sheet for sheet in start.dropped if sheet.name.casefold() in names), None):
            self._restore_sheets([_in_reach(deleted)], [])
            return f"the sheet {deleted.name}"

        region = locate(start.new, written, prefer_sheet=True)
        sheet = _in_reach(start.new.sheets_by_id[region.sheet])
        back = start.inverse.pairs.get(sheet.id)
        old = _in_reach(back.new) if back else None
        if region.area == WHOLE_SHEET:
            self._restore_sheets([old] if old else [], [] if old else [sheet])
            return f"the sheet {sheet.name}"

        place = str(Range(sheet.name, region.area))
        # A name may be repointed before the claim, and the user approves these very cells.
        self.asked = self.asked.model_copy(update={"range": place})
        if region.area.is_lines:
            self._restore_lines(old, region.area)
        else:
            self._restore_cells(sheet, region.area)
        return place

    def _restore_workbook(self) -> None:
        start = self._start
        pairs = start.pairs.values()
        kept = [pair.old for pair in pairs if _is_known(pair.old) and _is_known(pair.new)]
        old = kept + list(filter(_is_known, start.dropped))
        self._restore_sheets(old, list(filter(_is_known, start.added)), is_whole=True)
        if unknown := {sheet.name for sheet in (*start.old.sheets, *start.new.sheets) if not _is_known(sheet)}:
            self._caveats.append(
                f"Sheets that are excluded or not mirrored whole stay as they are: {some(sorted(unknown))}."
            )

    def _restore_sheets(self, old: list[Sheet], added: list[Sheet], *, is_whole: bool = False) -> None:
        """`old` are the version's sheets to bring back, and `added` the present ones to delete."""
        pairs = [self._start.pairs[sheet.id] for sheet in old if sheet.id in self._start.pairs]
        shifts = sum(len(shifts_back(pair)) for pair in pairs)
        renames = sum(pair.old.name != pair.new.name for pair in pairs)
        check_moves(self._start.new, shifts + renames + len(added))

        self._restore_sheet_names(old, added)
        for pair in pairs:
            for shift in shifts_back(pair):
                self._shift(pair.new.id, shift)
            self._past.put_back(SheetPair(pair.old, pair.new), self._planner.plan.trail)
        alignment = self._alignment()
        asked = {alignment.pairs[sheet.id].new.id for sheet in old} | {sheet.id for sheet in added}
        self._restore_names([*asked, None] if is_whole else asked)
        self._mend_cells(asked, going={sheet.id for sheet in added})
        for sheet in added:
            self._add(RemovedSheet(self._planner, self._planner.workbook.sheets_by_id[sheet.id]))
        self._note_broken_formulas()
        self._note_structure_left(None if is_whole else asked)

    def _restore_sheet_names(self, old: list[Sheet], added: list[Sheet]) -> None:
        """Also adds the sheets that were deleted. One whose name another needs is first given a spare one."""
        planner, pairs = self._planner, self._start.pairs
        movable = {sheet.id for sheet in added} | {pairs[sheet.id].new.id for sheet in old if sheet.id in pairs}
        order = list(self._past.workbook.sheets_by_id)
        for sheet in sorted(old, key=lambda sheet: order.index(sheet.id)):
            own = planner.workbook.sheets_by_id[pairs[sheet.id].new.id] if sheet.id in pairs else None
            holder = planner.workbook.find_sheet(sheet.name)
            if holder and holder is not own:
                if holder.id not in movable:
                    raise Refusal(Code.CONFLICT, f"Another sheet is now named {sheet.name!r}. Rename that one first.")
                self._rename(holder, _spare_name(planner.workbook, self._past.workbook))
            if own is None:
                part = RestoredSheet(planner, sheet.name, self._position_for(sheet))
                self._add(part)
                self._past.put_back(SheetPair(sheet, part.sheet), planner.plan.trail)
                planner.plan.sheets.add(sheet.id)
            elif own.name != sheet.name:
                self._rename(own, sheet.name)

    def _position_for(self, deleted: Sheet) -> int:
        """After the nearest of the sheets that stood before it."""
        alignment = self._alignment()
        old_order, new_order = list(alignment.old.sheets_by_id), list(alignment.new.sheets_by_id)
        for earlier in reversed(old_order[: old_order.index(deleted.id)]):
            if pair := alignment.pairs.get(earlier):
                return new_order.index(pair.new.id) + 1
        return 0

    def _restore_lines(self, old: Sheet | None, area: Area) -> None:
        axis, first, how_many = Shift.of(area, inserted=True)
        cause = f"None of these {axis} of {self._past.title} has been deleted."
        none_deleted = Refusal(Code.UNCHANGED, f"{cause} To restore what they held, give their cells, such as A9:M9.")
        if old is None:
            raise none_deleted
        pair = self._start.pairs[old.id]
        lines, inserts = with_lines_back(getattr(pair, axis), range(first, first + how_many))
        if not inserts:
            raise none_deleted
        check_moves(self._start.new, len(inserts))
        for shift in inserts:
            self._shift(pair.new.id, shift)
        pair = replace(pair, rows=lines) if axis == "rows" else replace(pair, columns=lines)
        self._past.put_back(pair, self._planner.plan.trail)
        self._restore_names(sheets=())
        self._mend_cells(sheets=())
        self._note_broken_formulas()

    def _restore_cells(self, sheet: Sheet, area: Area) -> None:
        then = SheetThen(self._start, sheet)
        places = sorted(then.filled(area))
        for at in places:
            if is_broken(then.to_write(at) or EMPTY) and not then.was_broken(at):
                cause = f"The old formula of {Range.of_cell(sheet.name, *at)} reads cells that have been deleted since."
                raise Refusal(Code.CONFLICT, f"{cause} Restore their rows, columns or sheet first.")
        self._write(then, places, all_formats=True)

    def _restore_names(self, sheets: Collection[int | None]) -> None:
        """Those local to these sheets, where None is the workbook, and those that differ though nobody edited them."""
        edited = differing_names(self._start)
        for (name, scope), write in differing_names(self._alignment()).items():
            if write.refers_to and Formula.parse(write.refers_to, 1, 1).is_broken:
                continue  # Excel may refuse it, and it would mean nothing.
            if scope in sheets or (name, scope) not in edited:
                self._add(RestoredName(self._planner, self._planner.workbook.sheets_by_id[self.sheet.id], write))

    def _mend_cells(self, sheets: Collection[int], going: Collection[int] = ()) -> None:
        """Writes all that differs on these sheets, and what differs elsewhere though nobody edited it."""
        alignment, moves = self._alignment(), self._own_moves()
        edited = set(map(moves.region, differing_cells(self._start)[0]))
        contents, formats = differing_cells(alignment)
        places: dict[int, list[Position]] = {}
        for cell in sorted(contents | formats):
            if cell.sheet in sheets or cell not in edited:
                places.setdefault(cell.sheet, []).append((cell.area.top, cell.area.left))
        for sheet in alignment.new.sheets:
            back = alignment.inverse.pairs.get(sheet.id)
            if sheet.id in places and sheet.id not in going and back and _is_known(sheet) and _is_known(back.new):
                self._write(SheetThen(alignment, sheet), places[sheet.id], all_formats=sheet.id in sheets)

    def _write(self, then: SheetThen, places: Iterable[Position], *, all_formats: bool) -> None:
        """Without `all_formats`, only a cell that is empty now gets its old number format."""
        sheet = then.sheet
        is_new_sheet = sheet.id not in self._start.new.sheets_by_id
        contents: dict[Position, Cell] = {}
        formats: dict[Position, Held] = {}
        for at in places:
            old, now, wanted = then.cell(at), sheet.cell(*at), then.to_write(at)
            if wanted and then.is_in_fixed_array(at):
                self._left_alone.append(str(Range.of_cell(sheet.name, *at)))
                continue
            if wanted:
                contents[at] = wanted
            # An empty cell may have any format, unless its sheet is new.
            may_differ = old.format != now.format or (now == EMPTY and not is_new_sheet)
            if old != EMPTY and may_differ and (all_formats or (wanted and now == EMPTY)):
                formats[at] = old.format
        if contents:
            self._add(RestoredContents(self._planner, sheet, contents))
        if formats:
            self._add(RestoredFormats(self._planner, sheet, formats, contents))

    def _note_broken_formulas(self) -> None:
        alignment, back = self._alignment(), self._own_moves().backwards()
        sheets_then = {sheet.id: SheetThen(alignment, sheet) for sheet in alignment.new.sheets}
        broken = []
        for sheet, at in broken_cells(alignment.new):
            before, was_at = self._start.new.sheets_by_id.get(sheet.id), back.region(Region.of_cell(sheet.id, *at))
            was_broken = before and was_at and is_broken(before.cell(was_at.area.top, was_at.area.left))
            if not was_broken and not sheets_then[sheet.id].was_broken(at):
                self._planner.check_unlocked(sheet, Area.of_cell(*at))
                broken.append(str(Range.of_cell(sheet.name, *at)))
        if broken:
            self._caveats.append(
                f"It leaves #REF! in {some(broken)}, for want of cells that it deletes or leaves deleted."
            )

    def _note_structure_left(self, sheets: set[int] | None) -> None:
        """Spills come back by themselves, and other arrays are named with their cells."""
        alignment = self._alignment()
        names = None if sheets is None else {each.name for each in alignment.new.sheets if each.id in sheets}
        differences = replace(find_differences(alignment, "unknown"), layers=layer_edits(alignment, "unknown"))
        # It takes long to import, and no other edit needs it.
        from gridmate.analysis.comparison import structure_of

        changes = structure_of(Comparison(alignment, differences))
        left = [each.text for each in changes if each.op != "arrays" and (names is None or each.sheet in names)]
        if left:
            self._caveats.append(f"These changes cannot be taken back: {some(left)}.")

    def _alignment(self) -> Alignment:
        return self._past.alignment(self._planner.workbook, self._planner.plan.trail)

    def _own_moves(self) -> Trail:
        return Trail(self._planner.plan.trail.moves[self.moves_before :])

    def _add(self, part: PlannedEdit) -> None:
        self.parts.append(part)
        part.is_part = True
        self._planner.add(part)

    def _rename(self, sheet: Sheet, name: str) -> None:
        self._add(RenameSheetEdit(EditInput(range=quote_sheet(sheet.name), kind="", content=name), self._planner))

    def _shift(self, sheet: int, shift: Shift) -> None:
        lines = Range(self._planner.workbook.sheets_by_id[sheet].name, shift.lines)
        kind = InsertEdit if shift.by > 0 else RemovedLines
        self._add(kind(EditInput(range=str(lines), kind="", content=""), self._planner))


def _is_known(sheet: Sheet) -> bool:
    return not (sheet.excluded or sheet.rows_left_out)


def _in_reach(sheet: Sheet) -> Sheet:
    if sheet.excluded:
        raise Refusal(Code.EXCLUDED, f"The sheet {sheet.name!r} is or was excluded, so its past is not kept.")
    if sheet.rows_left_out:
        raise Refusal(Code.TOO_LARGE, f"The last rows of {sheet.name!r} are not mirrored, so it cannot be restored.")
    return sheet


def _spare_name(*workbooks: Workbook) -> str:
    names = (f"Replaced {number}" for number in itertools.count(1))
    return next(name for name in names if not any(workbook.find_sheet(name) for workbook in workbooks))
