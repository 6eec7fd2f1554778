"""What a restore must write: the lines, cells and names in which a workbook differs from an earlier version."""

from collections.abc import Iterable, Iterator
from functools import cache

from gridmate.proposals.contents import Position, alike, content_of
from gridmate.proposals.writes.undo import find_name
from gridmate.protocol.proposals import DefineName, FormulaContent, Held
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.comparison import Alignment, SheetPair, find_differences, layer_changes
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import ARRAYS, Array
from gridmate.workbook.line_map import Gap, LineMap
from gridmate.workbook.sheet import EMPTY, Cell, Sheet
from gridmate.workbook.shifting import Shift
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import Workbook

NameKey = tuple[str, int | None]
"""A defined name, folded, and the id of the sheet that it is local to."""


class SheetThen:
    """What the version held at each of a present sheet's addresses. Cells that were added since held nothing."""

    def __init__(self, alignment: Alignment, sheet: Sheet) -> None:
        self.sheet = sheet
        self._alignment = alignment
        back = alignment.inverse.pairs.get(sheet.id)
        self._pair = pair = alignment.pairs[back.new.id] if back else SheetPair(Sheet(0, sheet.name), sheet)
        self._arrays = [Array(area, kind) for old, kind in pair.old.arrays if (area := pair.area(old))]

    def filled(self, area: Area) -> set[Position]:
        """The cells of the area that held something then, or do now."""
        pair = self._pair
        places = {(row, column) for row, column, _ in self.sheet.cells(area)}
        if old_area := SheetPair(pair.new, pair.old, pair.rows.inverse, pair.columns.inverse).area(area):
            moved = (pair.area(Area.of_cell(row, column)) for row, column, _ in pair.old.cells(old_area))
            places |= {(cell.top, cell.left) for cell in moved if cell}
        return places

    def cell(self, at: Position) -> Cell:
        """Its formula is as it would read today."""
        was_at = self._old_place(at)
        if was_at is None:
            return EMPTY
        cell = self._pair.old.cell(*was_at)
        if cell.formula is None:
            return cell
        return cell._replace(formula=self._alignment.formula(cell.formula, self._pair.old.id, *was_at))

    def was_broken(self, at: Position) -> bool:
        """Whether it read #REF! even then."""
        was_at = self._old_place(at)
        return was_at is not None and is_broken(self._pair.old.cell(*was_at))

    def to_write(self, at: Position) -> Cell | None:
        """None if the cell holds that already: the same formula, however it is spelled, or the very same constant."""
        then = _typed(self.cell(at), at, self._arrays)
        now = _typed(self.sheet.cell(*at), at, self.sheet.arrays)
        return None if _is_same(content_of(then, *at), content_of(now, *at)) else then

    def is_in_fixed_array(self, at: Position) -> bool:
        """In an array formula or a data table, then or now. No write makes or changes one."""
        return any(kind != "spill" and area.contains(*at) for area, kind in (*self._arrays, *self.sheet.arrays))

    def _old_place(self, at: Position) -> Position | None:
        row, column = self._pair.rows.inverse.line(at[0]), self._pair.columns.inverse.line(at[1])
        return (row, column) if row and column else None


def differing_cells(alignment: Alignment) -> tuple[set[Region], set[Region]]:
    """Those that may hold something else than they did, and those that have another number format."""
    contents, formats = set(), set()
    for sheet, (row, column, old, new, _), _ in find_differences(alignment, "unknown").cells:
        if old.formula != new.formula or not (old.formula or same_value(old.value, new.value)):
            contents.add(Region.of_cell(sheet, row, column))
        if old.format != new.format:
            formats.add(Region.of_cell(sheet, row, column))
    # A spill may show the very value that was typed there before it, or after it.
    for change in layer_changes(alignment, ARRAYS):
        pair = alignment.pairs[alignment.inverse.pairs[change.sheet].new.id]
        areas = [*(pair.area(array.area) for array in change.removed), *(array.area for array in change.added)]
        for area in filter(None, areas):
            contents |= {Region.of_cell(change.sheet, row, column) for row, column, _ in pair.new.cells(area)}
    return contents, formats


def differing_names(alignment: Alignment) -> dict[NameKey, DefineName]:
    """The write that gives each its old meaning."""
    now = alignment.new
    writes: dict[NameKey, DefineName] = {}
    for name in now.names:
        home = now.sheets_by_id[name.sheet] if name.sheet else None
        if not (home and home.excluded):
            removal = DefineName(name=name.name, refers_to=None, sheet=home.name if home else None)
            writes[name.name.casefold(), name.sheet] = removal
    for name in alignment.old.names:
        pair = alignment.pairs.get(name.sheet or 0)
        if name.sheet and (pair is None or pair.new.excluded):
            continue
        key = name.name.casefold(), pair.new.id if pair else None
        writes.pop(key, None)
        formula = alignment.formula(name.formula, None)
        write = DefineName(name=name.name, refers_to=formula.text(1, 1), sheet=pair.new.name if pair else None)
        present = find_name(now, write.name, write.sheet)
        if present is None or not _means_the_same(present.formula, formula):
            writes[key] = write
    return writes


def shifts_back(pair: SheetPair) -> list[Shift]:
    """Made in this order, they give the sheet its old rows and columns."""
    return [*pair.rows.inverse.shifts(), *pair.columns.inverse.shifts()]


def with_lines_back(lines: LineMap, wanted: range) -> tuple[LineMap, list[Shift]]:
    """The map once those of the old lines that were deleted are there again, and the inserts that make room."""
    gaps, inserts, pushed = [], [], 0
    for deleted, inserted in lines.gaps:
        at = inserted.start + pushed
        back = range(max(deleted.start, wanted.start), min(deleted.stop, wanted.stop))
        if back:
            inserts.append(Shift(lines.axis, at, len(back)))
            gaps.append(Gap(range(deleted.start, back.start), range(at, at)))
            deleted = range(back.stop, deleted.stop)
            pushed += len(back)
        gaps.append(Gap(deleted, range(inserted.start + pushed, inserted.stop + pushed)))
    return LineMap.of_gaps(lines.axis, gaps), inserts


def is_broken(cell: Cell) -> bool:
    return cell.formula is not None and cell.formula.is_broken


def broken_cells(workbook: Workbook) -> Iterator[tuple[Sheet, Position]]:
    @cache
    def places_in(formulas: tuple[Formula | None, ...]) -> list[int]:
        return [place for place, formula in enumerate(formulas) if formula and formula.is_broken]

    for sheet in workbook.sheets:
        for number, row in sheet.rows():
            yield from ((sheet, (number, row.columns[place])) for place in places_in(row.formulas))


def _typed(cell: Cell, at: Position, arrays: Iterable[Array]) -> Cell:
    """Nothing was typed into a cell that only shows part of an array."""
    if cell.formula is None and any(array.area.contains(*at) for array in arrays):
        return EMPTY
    return cell


def _is_same(one: Held, other: Held) -> bool:
    return alike(one, other) if isinstance(one, FormulaContent) else same_value(one, other)


def _means_the_same(one: Formula, other: Formula) -> bool:
    both_broken = one.is_broken and other.is_broken
    return both_broken or alike(FormulaContent(formula=one.text(1, 1)), FormulaContent(formula=other.text(1, 1)))
