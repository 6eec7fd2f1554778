"""What an edit really did, found by comparing with the mirror. Sheets are known by id, since names change."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Literal, NamedTuple

from gridmate.protocol.changes import Author
from gridmate.workbook.addresses import Area
from gridmate.workbook.sheet import Cell
from gridmate.workbook.shifting import Shift

SettingKind = Literal["name", "table", "visibility", "excluded", "calculation"]

# Enough to remind a reader what deleted rows were about, at a cost that does not grow with them.
_MAX_LABELS = 5
_LABEL_CHARS = 80
_CELLS_SEARCHED_FOR_LABELS = 1_000


class CellEdit(NamedTuple):
    row: int
    column: int
    old: Cell
    new: Cell
    in_array: bool = False

    @property
    def recalculated(self) -> bool:
        """The same formula, or the same array, gave another value."""
        same_formula = self.old.formula == self.new.formula and (self.in_array or self.new.formula is not None)
        return same_formula and not Cell(self.old.value).same_as(Cell(self.new.value))

    @property
    def is_format_only(self) -> bool:
        return self.old._replace(format=self.new.format).same_as(self.new)


@dataclass(frozen=True, slots=True)
class CellsEdited:
    sheet: int
    cells: list[CellEdit]


@dataclass(frozen=True, slots=True)
class LinesShifted:
    sheet: int
    name: str
    shift: Shift
    cells_lost: int = 0
    labels_lost: tuple[str, ...] = ()
    """The first few texts of what was deleted."""


@dataclass(frozen=True, slots=True)
class SheetAdded:
    sheet: int
    name: str


@dataclass(frozen=True, slots=True)
class SheetRenamed:
    sheet: int
    old: str
    name: str


@dataclass(frozen=True, slots=True)
class SheetDropped:
    sheet: int
    name: str
    cells_lost: int
    order: tuple[str, ...]
    """The sheets just before the drop."""


@dataclass(frozen=True, slots=True)
class SettingChanged:
    """`name` is the defined name's, the table's or the sheet's. None stands for what did not, or does not, exist."""

    kind: SettingKind
    name: str
    old: str | None
    new: str | None


@dataclass(frozen=True, slots=True)
class LayerEdited:
    """It only serves to say who did it. What changed is found by comparing versions."""

    sheet: int
    layer: str


Structural = LinesShifted | SheetAdded | SheetRenamed | SheetDropped | SettingChanged
Effect = CellsEdited | LayerEdited | Structural


class Event(NamedTuple):
    """The effects of one edit. A load's hold no cells, and the journal keeps none that were only recalculated."""

    version: int
    at: float
    author: Author
    effects: list[Effect]


def first_labels(cells: Iterable[tuple[int, int, Cell]]) -> tuple[str, ...]:
    values = (cell.value for _, _, cell in islice(cells, _CELLS_SEARCHED_FOR_LABELS))
    labels = (value[:_LABEL_CHARS] for value in values if isinstance(value, str) and value)
    return tuple(islice(labels, _MAX_LABELS))


def mark_arrays(edits: list[CellEdit], arrays: Collection[Area]) -> list[CellEdit]:
    """An array's cells have no formula of their own, yet they are calculated. `edits` are in reading order."""
    if not arrays:
        return edits
    rows = {row: [edit.column for edit in in_row] for row, in_row in groupby(edits, lambda edit: edit.row)}
    numbers = list(rows)
    inside: set[tuple[int, int]] = set()
    for top, left, bottom, right in arrays:
        for row in _between(numbers, top, bottom):
            inside.update((row, column) for column in _between(rows[row], left, right))
    return [edit._replace(in_array=edit[:2] in inside) for edit in edits]


def _between(ordered: list[int], first: int, last: int) -> list[int]:
    return ordered[bisect_left(ordered, first) : bisect_right(ordered, last)]
