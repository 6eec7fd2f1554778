"""What differs between two aligned versions. A cell that only moved, or whose references only followed, does not."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gridmate.protocol.changes import Author, CellError
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.comparison.alignment import Alignment, SheetPair
from gridmate.workbook.comparison.items import LayerChange, followed_edit, layer_changes
from gridmate.workbook.effects import (
    CellEdit,
    LinesShifted,
    SettingChanged,
    SheetAdded,
    SheetDropped,
    SheetRenamed,
    Structural,
    first_labels,
    mark_arrays,
)
from gridmate.workbook.formulas import BROKEN, Formula, Reference
from gridmate.workbook.layers import TABLES
from gridmate.workbook.line_map import LineMap
from gridmate.workbook.sheet import EMPTY_ROW, Cell, Row, Sheet
from gridmate.workbook.shifting import Shift
from gridmate.workbook.values import is_number
from gridmate.workbook.writing import is_same_row, row_edits

# Excel shows 15 digits. Beyond those, two programs that calculate one formula need not agree.
_NOISE = 1e-14


class CellChange(NamedTuple):
    sheet: int
    edit: CellEdit
    """At the cell's new place. Its old formula is as it would read there."""
    author: Author
    """Who last changed it by hand, or else whose edit recalculated it."""


class StructureChange(NamedTuple):
    effect: Structural
    author: Author


@dataclass(frozen=True)
class Differences:
    """In the new version's addresses, and with its sheets' ids and names."""

    cells: list[CellChange] = field(default_factory=list)
    """By sheet, then in reading order."""
    structure: list[StructureChange] = field(default_factory=list)
    """Made in this order, they give the old version the new one's shape."""
    complete: bool = True
    """False if it does not reach as far back as was asked, since those versions are gone."""
    values_only: bool = False
    """A version's formulas are unread, so a cell that seems edited may only have been recalculated."""
    layers: list[LayerChange] = field(default_factory=list)
    """Only `compare` finds these, once it has settled on an alignment."""

    @property
    def is_empty(self) -> bool:
        return not (self.cells or self.structure or self.layers)

    def with_reversals(self, latest: "Differences") -> "Differences":
        """`latest` ends at the same version and begins later. What only it lists was made and then taken back."""
        listed = {(change.sheet, change.edit.row, change.edit.column) for change in self.cells}
        reversals = [each for each in latest.cells if (each.sheet, each.edit.row, each.edit.column) not in listed]
        layers = {(change.sheet, change.layer) for change in self.layers}
        return replace(
            self,
            cells=sorted(self.cells + reversals, key=lambda each: (each.sheet, each.edit.row, each.edit.column)),
            structure=self.structure or latest.structure,
            layers=self.layers + [each for each in latest.layers if (each.sheet, each.layer) not in layers],
        )


def find_differences(alignment: Alignment, author: Author) -> Differences:
    earlier = {pair.new.id: pair for pair in alignment.pairs.values()}
    cells: list[CellChange] = []
    for sheet in alignment.new.sheets:
        pair = earlier.get(sheet.id) or SheetPair(Sheet(0, sheet.name), sheet)
        is_shared = pair.old is sheet and not alignment.moves_references
        if not (is_shared or pair.old.excluded or sheet.excluded):
            cells += (CellChange(sheet.id, edit, author) for edit in _SheetDifferences(alignment, pair).edits())
    structure = [*_sheet_changes(alignment), *_setting_changes(alignment)]
    values_only = alignment.old.values_only or alignment.new.values_only
    return Differences(cells, [StructureChange(effect, author) for effect in structure], values_only=values_only)


def followed(differences: Differences, alignment: Alignment) -> Differences:
    """In the addresses of a later version, less the cells that are gone by then. The structure stays as it was told."""
    cells = []
    for sheet, edit, author in differences.cells:
        now = alignment.region(Region.of_cell(sheet, edit.row, edit.column))
        if now and not alignment.new.sheets_by_id[now.sheet].excluded:
            at = edit.row, edit.column
            old, new = (_followed_cell(alignment, sheet, cell, at, now.area) for cell in (edit.old, edit.new))
            cells.append(CellChange(now.sheet, CellEdit(now.area.top, now.area.left, old, new, edit.in_array), author))
    layers = (followed_edit(change, alignment) for change in differences.layers)
    return replace(differences, cells=cells, layers=list(filter(None, layers)))


class _SheetDifferences:
    def __init__(self, alignment: Alignment, pair: SheetPair) -> None:
        self._alignment = alignment
        self._pair = pair
        self._formulas: dict[int, tuple[Formula | None, ...] | None] = {}
        """Most rows share their tuple of formulas. By its id, what it becomes, if that is the same in every row."""

    def edits(self) -> list[CellEdit]:
        pair = self._pair
        edits: list[CellEdit] = []
        for was_at, number in self._rows_to_look_at():
            old = self._moved_row(was_at) if was_at else EMPTY_ROW
            new = pair.new.row(number)
            if not is_same_row(old, new):
                edits += filter(None, (self._real(edit, was_at) for edit in row_edits(number, old, new)))
        areas = [pair.area(array.area) for array in pair.old.arrays] + [array.area for array in pair.new.arrays]
        return mark_arrays(edits, set(filter(None, areas)))

    def _rows_to_look_at(self) -> Iterator[tuple[int | None, int]]:
        """Each row's old number, if it had one, and its new one."""
        pair = self._pair
        if not self._alignment.moves_references:
            return ((number, number) for number in pair.new.rows_changed_since(pair.old))
        numbers: dict[int, int | None] = dict.fromkeys(number for page in pair.new.pages.values() for number in page)
        for was_at, _ in pair.old.rows():
            if number := pair.rows.line(was_at):
                numbers[number] = was_at
        return ((numbers[number], number) for number in sorted(numbers))

    def _moved_row(self, number: int) -> Row:
        """The old row as it would be if nothing but the structure had changed."""
        row = self._pair.old.row(number)
        if not self._alignment.moves_references:
            return row
        moved = Row(row.columns, row.values, self._moved_formulas(number, row), row.formats)
        if not self._pair.columns.gaps:
            return moved
        places = map(self._pair.columns.line, row.columns)
        kept = [cell for cell in zip(places, *moved[1:], strict=True) if cell[0]]
        return Row(*zip(*kept, strict=True)) if kept else EMPTY_ROW

    def _moved_formulas(self, number: int, row: Row) -> tuple[Formula | None, ...]:
        if known := self._formulas.get(id(row.formulas)):
            return known
        alignment, sheet = self._alignment, self._pair.old.id
        cells = zip(row.columns, row.formulas, strict=True)
        moved = tuple(formula and alignment.formula(formula, sheet, number, column) for column, formula in cells)
        if id(row.formulas) not in self._formulas:
            is_alike = all(alignment.is_alike_everywhere(formula, sheet) for formula in row.formulas if formula)
            self._formulas[id(row.formulas)] = moved if is_alike else None
        return moved

    def _real(self, edit: CellEdit, was_at: int | None) -> CellEdit | None:
        """None if the cell differs only in the spelling of a sheet's name, or in digits that Excel does not hold."""
        old, new = edit.old, edit.new
        if self._alignment.old.values_only != self._alignment.new.values_only:
            return _edit_of_value(edit)
        if self._alignment.new.values_only and not (old.formula or new.formula):
            return None if _is_noise(old, new) and old.format == new.format else edit
        moved = old.formula
        if moved is None:
            return edit
        if new.formula and _is_same_formula(moved, new.formula):
            old = old._replace(formula=new.formula)
            if _is_noise(old, new):
                old = old._replace(value=new.value)
        elif was_at and moved.is_broken:
            # The cell never read #REF!, so it is shown as it was written then.
            column = self._pair.columns.inverse.line(edit.column) or edit.column
            written = self._pair.old.cell(was_at, column).formula or moved
            as_written = Formula.parse(written.text(was_at, column), edit.row, edit.column)
            old = old._replace(formula=as_written)
        return None if old.same_as(new) else edit._replace(old=old)


def _edit_of_value(edit: CellEdit) -> CellEdit | None:
    """Where one version is only values, what it could not have read is no difference."""
    old, new = (_as_value(cell, edit.old.format or edit.new.format) for cell in (edit.old, edit.new))
    return None if _is_noise(old, new) or old.same_as(new) else edit._replace(old=old, new=new)


def _is_noise(old: Cell, new: Cell) -> bool:
    return is_number(old.value) and is_number(new.value) and math.isclose(old.value, new.value, rel_tol=_NOISE)


def _as_value(cell: Cell, number_format: str | None) -> Cell:
    is_unseen = cell.value == "" or isinstance(cell.value, CellError)
    return Cell(None if is_unseen else cell.value, None, number_format)


def _followed_cell(alignment: Alignment, sheet: int, cell: Cell, at: tuple[int, int], now: Area) -> Cell:
    if not cell.formula or not alignment.moves_references:
        return cell
    formula = alignment.formula(cell.formula, sheet, *at)
    if formula.is_broken:
        formula = Formula.parse(cell.formula.text(*at), now.top, now.left)
    return cell._replace(formula=formula)


def _is_same_formula(one: Formula, other: Formula) -> bool:
    if one is other:
        return True
    if one.is_broken and other.is_broken:
        return _without_lost_places(one) == _without_lost_places(other)
    return one.literals == other.literals and list(map(_folded, one.references)) == list(map(_folded, other.references))


def _folded(reference: Reference) -> Reference:
    return reference._replace(prefix=reference.prefix.replace("'", "").casefold())


def _without_lost_places(formula: Formula) -> str:
    """Of a reference to deleted cells, one host leaves `#REF!B4` or `Inputs!#REF!`, and another `#REF!`."""
    text = formula.literals[0]
    for reference, literal in zip(formula.references, formula.literals[1:], strict=True):
        if BROKEN in reference.prefix or literal.startswith(BROKEN):
            text += BROKEN + literal
        else:
            text += repr(_folded(reference)) + literal
    return text.replace(BROKEN * 2, BROKEN)


def _sheet_changes(alignment: Alignment) -> Iterator[Structural]:
    order = [sheet.name for sheet in alignment.old.sheets]
    for sheet in alignment.dropped:
        yield SheetDropped(sheet.id, sheet.name, sheet.cell_count, tuple(order))
        order.remove(sheet.name)
    for pair in alignment.pairs.values():
        if pair.old.name != pair.new.name:
            yield SheetRenamed(pair.new.id, pair.old.name, pair.new.name)
    for sheet in alignment.added:
        yield SheetAdded(sheet.id, sheet.name)
    for pair in alignment.touched:
        yield from _line_changes(pair, pair.rows)
        yield from _line_changes(pair, pair.columns)


def _line_changes(pair: SheetPair, lines: LineMap) -> Iterator[LinesShifted]:
    sheet = pair.new
    for deleted, inserted in lines.gaps:
        if deleted:
            area = Shift(lines.axis, deleted.start, len(deleted)).lines
            lost = [] if sheet.excluded else list(pair.old.cells(area))
            shift = Shift(lines.axis, inserted.start, -len(deleted))
            yield LinesShifted(sheet.id, sheet.name, shift, len(lost), first_labels(lost))
        if inserted:
            yield LinesShifted(sheet.id, sheet.name, Shift(lines.axis, inserted.start, len(inserted)))


def _setting_changes(alignment: Alignment) -> Iterator[SettingChanged]:
    old, new = alignment.old, alignment.new
    for pair in alignment.pairs.values():
        if pair.old.visibility != pair.new.visibility:
            yield SettingChanged("visibility", pair.new.name, pair.old.visibility, pair.new.visibility)
        if pair.old.excluded != pair.new.excluded:
            yield SettingChanged(
                "excluded", pair.new.name, *(str(each.excluded).lower() for each in (pair.old, pair.new))
            )
    if old.values_only != new.values_only:
        return
    if old.calculation != new.calculation:
        yield SettingChanged("calculation", "", old.calculation, new.calculation)
    if old.names is not new.names or alignment.moves_references:
        yield from _name_changes(alignment)
    yield from _table_changes(alignment)


def _name_changes(alignment: Alignment) -> Iterator[SettingChanged]:
    now = {(name.name.casefold(), name.sheet): name for name in alignment.new.names}
    for name in alignment.old.names:
        home = alignment.pairs.get(name.sheet or 0)
        if name.sheet and not home:
            continue  # It went with its sheet.
        later = now.pop((name.name.casefold(), home.new.id if home else None), None)
        if later is None:
            yield SettingChanged("name", name.name, name.refers_to, None)
            continue
        moved = alignment.formula(name.formula, None)
        stays_broken = name.formula.is_broken and later.formula.is_broken
        if stays_broken or _is_same_formula(moved, later.formula):
            continue
        was = name.refers_to if moved.is_broken else moved.text(1, 1)
        yield SettingChanged("name", later.name, was, later.refers_to)
    for later in now.values():
        yield SettingChanged("name", later.name, None, later.refers_to)


def _table_changes(alignment: Alignment) -> Iterator[SettingChanged]:
    for change in layer_changes(alignment, TABLES):
        before = {table.name: str(table.area) for table in change.removed}
        after = {table.name: str(table.area) for table in change.added}
        for name in before | after:
            if before.get(name) != after.get(name):
                yield SettingChanged("table", name, before.get(name), after.get(name))
