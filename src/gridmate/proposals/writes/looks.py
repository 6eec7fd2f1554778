"""The writes that change how a sheet looks. The mirror knows little of that, so their inverses come from the host."""

from collections.abc import Iterable

from gridmate.proposals.writes.rule import WriteRule, WriteStep
from gridmate.proposals.writes.undo import Undo
from gridmate.protocol.proposals import CopyFormats, GroupOrUngroup, LookPart, SetLook
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range
from gridmate.workbook.areas import bounds, offsets, without
from gridmate.workbook.layers import COLORS, GROUPS, HIDDEN, MERGES, Group, Hidden
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

_NEVER_REPORTED = "may keep its new look, as the pane never reported the old"


class LookRule(WriteRule[SetLook], op="look"):
    looks_before_revert = True

    def apply(self, workbook: Workbook, write: SetLook) -> Workbook:
        sheet = workbook.sheet(write.sheet)
        for part in write.parts:
            if part.aspect == "merged":
                sheet = _with_merges(sheet, _areas([part]), _areas([part] if part.value else []))
            elif part.aspect == "hidden":
                sheet = _with_hidden(sheet, part)
        return workbook.with_sheet(sheet)

    def revert(self, undo: Undo, write: SetLook, step: WriteStep) -> None:
        _revert(undo, Range(write.sheet, bounds(*_areas(write.parts))), step)

    def breaks_lock(self, write: SetLook, lock: Area) -> bool:
        changing = _areas(part for part in write.parts if part.aspect != "frozen")
        return lock == WHOLE_SHEET or any(map(lock.overlap, changing))


class CopyFormatsRule(WriteRule[CopyFormats], op="copy_formats"):
    looks_before_revert = True

    def apply(self, workbook: Workbook, write: CopyFormats) -> Workbook:
        source, target = Area.parse(write.source), Area.parse(write.range)
        inside = [merge for merge in workbook.sheet(write.source_sheet).merges if source.covers(merge)]
        copies = [
            Area(merge.top + down, merge.left + across, merge.bottom + down, merge.right + across)
            for merge in inside
            for down, across in offsets(source, target)
        ]
        sheet = _with_merges(workbook.sheet(write.sheet), [target], copies)
        return workbook.with_sheet(_with_colors(sheet, workbook.sheet(write.source_sheet), source, target))

    def revert(self, undo: Undo, write: CopyFormats, step: WriteStep) -> None:
        _revert(undo, Range(write.sheet, Area.parse(write.range)), step)

    def breaks_lock(self, write: CopyFormats, lock: Area) -> bool:
        return lock.overlap(Area.parse(write.range)) is not None


class GroupRule(WriteRule[GroupOrUngroup], op="group"):
    # Excel does not tell add-ins.
    unconfirmed = "How rows and columns are grouped was not read back."
    levels = 1

    def apply(self, workbook: Workbook, write: GroupOrUngroup) -> Workbook:
        sheet, lines = workbook.sheet(write.sheet), Area.parse(write.range)
        held = sheet.items(GROUPS)
        if held is None:
            return workbook
        grouped = GROUPS.within(held, lines)
        groups = [group._replace(level=group.level + self.levels) for group in grouped]
        loose = without(lines, [group.area for group in grouped])
        groups += (Group(area, self.levels) for area in loose)
        change = GROUPS.to_change(sheet.name, (group for group in groups if group.level > 0), lines)
        return workbook.with_sheet(sheet.with_items(GROUPS, GROUPS.updated(held, change, sheet.id)))

    def revert(self, undo: Undo, write: GroupOrUngroup, step: WriteStep) -> None:
        if lines := undo.since.range(Range(write.sheet, Area.parse(write.range))):
            inverse = "ungroup" if write.op == "group" else "group"
            undo.take(GroupOrUngroup.model_validate({"op": inverse, "sheet": lines.sheet, "range": str(lines.area)}))

    def breaks_lock(self, write: GroupOrUngroup, lock: Area) -> bool:
        return lock.overlap(Area.parse(write.range)) is not None


class UngroupRule(GroupRule, op="ungroup"):
    levels = -1


def _revert(undo: Undo, place: Range, step: WriteStep) -> None:
    undo.restore(step)
    if step.lacks_revert and (now := undo.since.range(place)):
        undo.spare(now, _NEVER_REPORTED)


def _areas(parts: Iterable[LookPart]) -> list[Area]:
    return [Area.parse(address) for part in parts for address in part.ranges]


def _with_merges(sheet: Sheet, replaced: list[Area], merges: list[Area]) -> Sheet:
    if sheet.items(MERGES) is None:
        return sheet
    kept = [merge for merge in sheet.merges if not any(map(merge.overlap, replaced))]
    return sheet.with_items(MERGES, [*kept, *merges])


def _with_colors(sheet: Sheet, origin: Sheet, source: Area, target: Area) -> Sheet:
    """So that later edits of the plan know whether a copied cell looks typed or calculated."""
    held, copied = sheet.items(COLORS), origin.items(COLORS)
    if held is None or copied is None:
        return sheet
    copies = []
    for item in COLORS.within(copied, source):
        top, left, bottom, right = item.area
        for down, across in offsets(source, target):
            copies.append(item._replace(area=Area(top + down, left + across, bottom + down, right + across)))
    return sheet.with_items(COLORS, COLORS.updated(held, COLORS.to_change(sheet.name, copies, target), sheet.id))


def _with_hidden(sheet: Sheet, part: LookPart) -> Sheet:
    for lines in _areas([part]):
        change = HIDDEN.to_change(sheet.name, [Hidden(lines)] if part.value else [], lines)
        sheet = sheet.with_items(HIDDEN, HIDDEN.updated(sheet.items(HIDDEN), change, sheet.id))
    return sheet
