"""Where a range, a cell or a formula gets to as rows and columns come and go, and sheets are renamed and dropped.

A `Trail` serves whoever has the events, or the planned changes, in hand; whatever keeps a place for longer has an
`Anchor`. The workbook itself moves by `moved_workbook`. The arithmetic of one move is in `shifting`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gridmate.protocol.changes import InsertOrDelete, RenameSheet
from gridmate.protocol.model import Model
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, Region
from gridmate.workbook.effects import Event, LinesShifted, SheetDropped, SheetRenamed
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import LAYERS, Item, Layer
from gridmate.workbook.restructuring import shifted_cells, with_sheet_name_rewritten
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.shifting import Shift, ShiftedSheet, follow_drop, follow_renames
from gridmate.workbook.workbook import Workbook

Move = LinesShifted | SheetRenamed | SheetDropped

# A formula that is in no cell is held as if it stood in A1, on no sheet.
_NO_CELL = Range.of_cell("", 1, 1)


@dataclass(frozen=True, slots=True)
class Trail:
    """A run of moves, oldest first. Each method gives None for what was deleted on the way."""

    moves: tuple[Move, ...] = ()

    @classmethod
    def of_events(cls, events: Iterable[Event]) -> "Trail":
        return cls(tuple(effect for event in events for effect in event.effects if isinstance(effect, Move)))

    @classmethod
    def of_change(cls, change: Model | None, sheet_id: int = 0) -> "Trail":
        """Of an insert, a delete or a rename that is only planned. Without the id, it can be followed only by name."""
        if isinstance(change, InsertOrDelete):
            shift = Shift.of(Area.parse(change.range), inserted=change.op == "insert")
            return cls((LinesShifted(sheet_id, change.sheet, shift),))
        if isinstance(change, RenameSheet):
            return cls((SheetRenamed(sheet_id, change.sheet, change.to),))
        return cls()

    def __add__(self, later: "Trail") -> "Trail":
        return Trail(self.moves + later.moves)

    def backwards(self) -> "Trail":
        """Leads from the end to the start. On that way, inserted cells are the ones that get lost."""
        undone: list[Move] = []
        for move in reversed(self.moves):
            if isinstance(move, LinesShifted):
                undone.append(LinesShifted(move.sheet, move.name, move.shift._replace(by=-move.shift.by)))
            elif isinstance(move, SheetRenamed):
                undone.append(replace(move, old=move.name, name=move.old))
        return Trail(tuple(undone))

    def region(self, region: Region) -> Region | None:
        """Follows the sheet by its id."""
        moves = [move for move in self.moves if move.sheet == region.sheet]
        if any(isinstance(move, SheetDropped) for move in moves):
            return None
        moved = _shifted(region.area, (move.shift for move in moves if isinstance(move, LinesShifted)))
        return Region(region.sheet, moved) if moved else None

    def range(self, place: Range) -> Range | None:
        """Follows the sheet by its name."""
        for move in self.moves:
            moved = _moved_range(move, place)
            if moved is None:
                return None
            place = moved
        return place

    def item(self, layer: Layer[Item], item: Item, sheet_id: int) -> Item | None:
        for move in self.moves:
            moved = moved_item(move, layer, item, at_home=move.sheet == sheet_id)
            if moved is None:
                return None
            item = moved
        return item

    def sheet(self, name: str) -> str | None:
        place = self.range(Range(name, WHOLE_SHEET))
        return place.sheet if place else None

    def shifts(self, sheet: str) -> bool:
        """Whether rows or columns of that sheet came or went."""
        for move in self.moves:
            if _is_about(move, sheet):
                if isinstance(move, LinesShifted):
                    return True
                sheet = move.name
        return False

    def formula(self, text: str, cell: Range = _NO_CELL) -> str:
        """What the formula that stood in that cell reads like at the end. One of a chart needs no cell."""
        formula = Formula.parse(text, cell.area.top, cell.area.left)
        for move in self.moves:
            formula = moved_formula(move, formula, cell.area.top, cell.area.left, at_home=_is_about(move, cell.sheet))
            cell = _moved_range(move, cell) or cell
        return formula.text(cell.area.top, cell.area.left)

    def name(self, refers_to: str) -> str:
        """What a defined name's formula reads like at the end."""
        formula = Formula.parse(refers_to, 1, 1)
        for move in self.moves:
            formula = moved_name(move, formula)
        return formula.text(1, 1)


def moved_name(move: Move, formula: Formula) -> Formula:
    """A defined name's formula, after one move."""
    if isinstance(move, LinesShifted):
        return ShiftedSheet(move.shift, move.name, at_home=False, in_name=True).follow(formula, 1, 1)
    return moved_formula(move, formula, 1, 1, at_home=False)


def moved_formula(move: Move, formula: Formula, row: int, column: int, *, at_home: bool) -> Formula:
    """The formula that stood in that cell, after one move. It is `at_home` if it is on the move's own sheet."""
    match move:
        case LinesShifted():
            return ShiftedSheet(move.shift, move.name, at_home).follow(formula, row, column)
        case SheetRenamed():
            return follow_renames(formula, {move.old.casefold(): move.name})
        case SheetDropped():
            return follow_drop(formula, move.name, move.order)


def moved_item(move: Move, layer: Layer[Item], item: Item, *, at_home: bool) -> Item | None:
    """An item of a layer, after one move. It is `at_home` if it is on the move's own sheet."""
    area = layer.area(item)
    moved: Item | None = item
    if at_home and isinstance(move, LinesShifted):
        moved = layer.placed(item, move.shift.area(area))
        # If its first cells are deleted, its formulas are as the first of the remaining ones saw them.
        area = move.shift.first_kept(area)
    if moved is None:
        return None
    return layer.rewritten(moved, lambda formula: moved_formula(move, formula, area.top, area.left, at_home=at_home))


def moved_workbook(move: Move, workbook: Workbook) -> Workbook:
    """Makes the move, with all that refers to what it moves: formulas, defined names and layers."""
    dropped = move.sheet if isinstance(move, SheetDropped) else 0
    sheets = tuple(_moved_sheet(move, sheet) for sheet in workbook.sheets if sheet.id != dropped)
    names = tuple(
        name._replace(formula=moved_name(move, name.formula)) for name in workbook.names if name.sheet != dropped
    )
    return replace(workbook, sheets=sheets, names=names)


def _moved_sheet(move: Move, sheet: Sheet) -> Sheet:
    at_home = sheet.id == move.sheet
    if isinstance(move, LinesShifted):
        sheet = shifted_cells(sheet, move.shift, move.name, at_home=at_home)
    else:
        named = _name_before(move)
        sheet = with_sheet_name_rewritten(sheet, named, lambda old: moved_formula(move, old, 1, 1, at_home=at_home))
        if at_home:
            sheet = replace(sheet, name=move.name)

    for name, items in sheet.layers.items():
        layer = LAYERS[name]
        if at_home or layer.has_formulas:
            moved = (moved_item(move, layer, item, at_home=at_home) for item in items)
            sheet = sheet.with_items(layer, filter(None, moved))
    return sheet


def _shifted(area: Area, shifts: Iterable[Shift]) -> Area | None:
    for shift in shifts:
        moved = shift.area(area)
        if moved is None:
            return None
        area = moved
    return area


def _moved_range(move: Move, place: Range) -> Range | None:
    if not _is_about(move, place.sheet):
        return place
    match move:
        case LinesShifted():
            area = move.shift.area(place.area)
            return Range(move.name, area) if area else None
        case SheetRenamed():
            return Range(move.name, place.area)
        case SheetDropped():
            return None


def _is_about(move: Move, sheet: str) -> bool:
    return _name_before(move).casefold() == sheet.casefold()


def _name_before(move: Move) -> str:
    return move.old if isinstance(move, SheetRenamed) else move.name
