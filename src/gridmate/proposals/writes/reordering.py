"""The write that moves a range's rows. The hub works out the order, so that every host gives the same one."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from typing import Any

from gridmate.proposals.writes.rule import Finding, WriteRule, WriteStep
from gridmate.proposals.writes.undo import Undo
from gridmate.protocol.proposals import Remark
from gridmate.protocol.rules import Reorder, RuleReading
from gridmate.text.phrases import some
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.layers import COMMENTS, NOTES, Layer
from gridmate.workbook.ordering import moved_in_sort
from gridmate.workbook.sheet import Row, Sheet
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook


class ReorderRule(WriteRule[Reorder], op="reorder"):
    def apply(self, workbook: Workbook, write: Reorder) -> Workbook:
        old, area = workbook.sheet(write.sheet), Area.parse(write.range)
        new_rows = {area.top + source: area.top + place for place, source in enumerate(write.order) if source != place}
        sheet = old.with_rows(_moved_rows(old, area, new_rows))
        layers: tuple[Layer[Any], ...] = (COMMENTS, NOTES)
        for layer in layers:
            if items := old.layers.get(layer.name):
                moved = [item._replace(area=_moved_cell(item.area, area, new_rows)) for item in items]
                sheet = sheet.with_items(layer, moved)
        return workbook.with_sheet(sheet)

    def judge(self, write: Reorder, reading: RuleReading) -> Finding:
        if reading.unmoved:
            return Finding(changed=False, missed=Remark(subject=str(_place(write)), message="keeps its order"))
        if not reading.astray:
            return Finding(changed=True)
        message = f"does not hold in {some(reading.astray)} what the new order should have brought there"
        return Finding(changed=True, missed=Remark(subject=str(_place(write)), message=message))

    def revert(self, undo: Undo, write: Reorder, step: WriteStep) -> None:
        place = undo.since.range(_place(write))
        if place is None or (step.reading and step.reading.unmoved):
            return
        sheet = undo.after.sheet(place.sheet)
        # Rows that were sorted again, or given a neighbour, would be jumbled by the inverse.
        if place.area.height != len(write.order) or digest_of(sheet, place.area) != step.digest:
            undo.spare(place, "keeps its new order, as it or a cell beside it was edited since")
            return
        inverse = sorted(range(len(write.order)), key=write.order.__getitem__)
        undo.take(Reorder(sheet=place.sheet, range=str(place.area), order=inverse))

    def breaks_lock(self, write: Reorder, lock: Area) -> bool:
        return lock.overlap(Area.parse(write.range)) is not None


def digest_of(sheet: Sheet, area: Area) -> str:
    """Of what is typed in the area and in the column on each side. An insert of empty columns leaves it the same."""
    digest = sha256()
    for number, row in sheet.rows(area.top, area.bottom):
        part = row.between(area.left - 1, area.right + 1)
        typed = (value for value, formula in zip(part.values, part.formulas, strict=True) if not formula)
        # Excel keeps 15 significant digits of a number.
        if texts := [f"{value:.15g}" if is_number(value) else value for value in typed]:
            digest.update(ascii((number - area.top, texts)).encode())
    return digest.hexdigest()


def _moved_rows(sheet: Sheet, area: Area, new_rows: dict[int, int]) -> Iterator[tuple[int, Row]]:
    moved = cache(moved_in_sort)
    for source, target in sorted(new_rows.items(), key=lambda move: move[1]):
        part = sheet.row(source).between(area.left, area.right)
        if any(part.formulas):
            part = part._replace(formulas=tuple(each and moved(each, target - source) for each in part.formulas))
        yield target, sheet.row(target).spliced(area.left, area.right, part)


def _moved_cell(cell: Area, area: Area, new_rows: dict[int, int]) -> Area:
    if not area.contains(cell.top, cell.left):
        return cell
    return cell.moved(new_rows.get(cell.top, cell.top) - cell.top)


def _place(write: Reorder) -> Range:
    return Range(write.sheet, Area.parse(write.range))
