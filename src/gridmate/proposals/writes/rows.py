"""The write that fills a rectangle, for results too large to send, check and report cell by cell.

A host fetches the cells one write at a time, and they stay compressed, since each fetch reads all the stored steps.
Each write says what it replaces, so its inverse is the same write with the two grids swapped.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator
from itertools import chain
from typing import cast

from pydantic import ConfigDict, TypeAdapter
from pydantic_core import from_json, to_json

from gridmate.errors import Code, Refusal
from gridmate.proposals.writes.rule import WriteRule, WriteStep, mismatch
from gridmate.proposals.writes.undo import Undo, followed_content
from gridmate.protocol.proposals import Batch, FormulaContent, Held, PutRows, RowsAspect, RowsReading
from gridmate.store.packing import pack, unpack
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.following import Trail
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY, EMPTY_ROW, Cell, Row, RowShapes, Sheet
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import Workbook

Grid = list[list[Held]]

# Excel on the web takes 5 MB in a request or a response. A text is read back twice, and a character may take 3 bytes.
BATCH_CELLS = 10_000
BATCH_CHARS = 500_000
_HELD = TypeAdapter[Held](Held, config=ConfigDict(defer_build=True))
_NEVER_REPORTED = "may keep its new number format, as the pane never reported the old"


def put_rows(place: Range, aspect: RowsAspect, values: Grid, only_if: Grid | None = None) -> PutRows:
    batch = b64encode(pack(to_json({"values": values, "only_if": only_if}))).decode()
    return PutRows(sheet=place.sheet, range=str(place.area), aspect=aspect, batch=batch)


def batch_json(write: PutRows) -> bytes:
    return unpack(b64decode(write.batch or ""))


def batches(sheet: Sheet, area: Area, rows: Grid) -> Iterator[Area]:
    """The parts of the area, each small enough for one write of these rows."""
    top, chars = area.top, 0
    for number, row in enumerate(rows, area.top):
        # The old texts travel too, and an undo writes them.
        old = sheet.row(number).between(area.left, area.right)
        length = sum([len(each) for each in row if type(each) is str]) + old.bytes_beyond(EMPTY_ROW)
        if length > BATCH_CHARS:
            raise Refusal(Code.TOO_LARGE, f"Row {number} would take more than {BATCH_CHARS:,} characters.")
        is_full = (number - top + 1) * area.width > BATCH_CELLS or chars + length > BATCH_CHARS
        if is_full and number > top:
            yield area._replace(top=top, bottom=number - 1)
            top, chars = number, 0
        chars += length
    yield area._replace(top=top)


def batch_of(write: PutRows) -> Batch:
    """The hub wrote it, and validating each cell against `Held` would take ten times as long."""
    fields = from_json(batch_json(write))
    for row in chain(fields["values"], fields["only_if"] or ()):
        if dict in map(type, row):
            row[:] = [_HELD.validate_python(each) for each in row]
    return Batch.model_construct(**fields)


def batch_content(cell: Cell, row: int, column: int) -> Held:
    return FormulaContent(formula=cell.formula.text(row, column)) if cell.formula else cell.value


def with_old_formats(write: PutRows, reading: RowsReading) -> PutRows:
    """The mirror does not know the format of an empty cell, so only a host can say what such a write replaced."""
    area = Area.parse(write.range)
    if sum(run.cells for run in reading.formats) != area.size:
        raise mismatch()
    cells = [run for run in reading.formats for _ in range(run.cells)]
    rows = [cells[start : start + area.width] for start in range(0, area.size, area.width)]
    old: Grid = [[cell.before for cell in row] for row in rows]
    new: Grid = [[cell.after for cell in row] for row in rows]
    return put_rows(Range(write.sheet, area), write.aspect, new, old)


class RowsRule(WriteRule[PutRows], op="rows"):
    looks_before_revert = True

    def apply(self, workbook: Workbook, write: PutRows) -> Workbook:
        sheet, area, batch = workbook.sheet(write.sheet), Area.parse(write.range), batch_of(write)
        shapes = RowShapes()
        rows = []
        for down, values in enumerate(batch.values):
            number = area.top + down
            row = sheet.row(number)
            old = row.between(area.left, area.right)
            if write.aspect == "content":
                new = _with_contents(old, number, area.left, values, batch.only_if[down] if batch.only_if else None)
            else:
                new = old._replace(formats=tuple(cast(str | None, values[at - area.left]) for at in old.columns))
            rows.append((number, shapes.share(row.spliced(area.left, area.right, new))))
        return workbook.with_sheet(sheet.with_rows(rows))

    def revert(self, undo: Undo, write: PutRows, step: WriteStep) -> None:
        """The host alone finds, and lists, what has been edited since."""
        whole, batch = Range(write.sheet, Area.parse(write.range)), batch_of(write)
        for part, now in _unbroken_parts(undo.since, whole):
            if batch.only_if is None:
                undo.spare(now, _NEVER_REPORTED)
                continue
            old = _cut(batch.only_if, whole, part, undo.since)
            written = _cut(batch.values, whole, part, undo.since)
            undo.take(put_rows(now, write.aspect, old, written))

    def breaks_lock(self, write: PutRows, lock: Area) -> bool:
        return lock.overlap(Area.parse(write.range)) is not None


def _with_contents(old: Row, row: int, left: int, values: list[Held], only_if: list[Held] | None) -> Row:
    cells = dict(old.cells())
    held: list[tuple[int, object, Formula | None, str | None]] = []
    for column, value in enumerate(values, left):
        cell = cells.get(column, EMPTY)
        if only_if and not same_value(only_if[column - left], batch_content(cell, row, column)):
            if cell is not EMPTY:
                held.append((column, *cell))
        elif type(value) is FormulaContent:
            held.append((column, None, Formula.parse(value.formula, row, column), cell.format))
        elif value is not None:
            held.append((column, value, None, cell.format))
    return Row(*zip(*held, strict=True)) if held else EMPTY_ROW


def _unbroken_parts(since: Trail, place: Range) -> Iterator[tuple[Area, Range]]:
    """Each part that no insert or delete has cut through, with where it is now."""
    now = since.range(place)
    area = place.area
    if now is None:
        return
    if now.area.height != area.height:
        first = area._replace(bottom=(area.top + area.bottom) // 2)
    elif now.area.width != area.width:
        first = area._replace(right=(area.left + area.right) // 2)
    else:
        yield area, now
        return
    for half in (first, *area.without(first)):
        yield from _unbroken_parts(since, place._replace(area=half))


def _cut(grid: Grid, whole: Range, part: Area, since: Trail) -> Grid:
    """The part of the grid, with its formulas as they would read now."""
    top, left, _, _ = whole.area
    rows = [row[part.left - left : part.right - left + 1] for row in grid[part.top - top : part.bottom - top + 1]]
    for number, row in enumerate(rows, part.top):
        for across, content in enumerate(row):
            if type(content) is FormulaContent:
                row[across] = followed_content(since, content, Range.of_cell(whole.sheet, number, part.left + across))
    return rows
