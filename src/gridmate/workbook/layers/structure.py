"""The layers that formulas and their values depend on: arrays, merges, tables, and what awaits a calculation."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Never, assert_never

from gridmate.protocol.changes import ArrayKind, SetArrays, SetMerges, SetTables
from gridmate.workbook.addresses import Area
from gridmate.workbook.layers.layer import Layer, register

ARRAY_NOUNS = {"spill": "spill", "array": "array formula", "data_table": "data table"}


class Array(NamedTuple):
    area: Area
    kind: ArrayKind


class _Arrays(Layer[Array]):
    name = "arrays"
    title = "arrays"
    item = Array
    # Protocol 1 accepts these for any sheet, so clients and stored journals have them. They are only addresses.
    when_excluded = "ignore"

    def read(self, change: SetArrays, sheet_id: int) -> Iterable[Array]:
        return (Array(Area.parse(entry.range), entry.kind) for entry in change.arrays)


class _Merges(Layer[Area]):
    name = "merges"
    title = "merged cells"
    item = Area
    when_excluded = "ignore"  # As for arrays.

    def read(self, change: SetMerges, sheet_id: int) -> Iterable[Area] | None:
        if change.ranges is None:
            return None
        return map(Area.parse, change.ranges)

    def area(self, item: Area) -> Area:
        return item

    def placed(self, item: Area, area: Area | None) -> Area | None:
        return area if area and area.size > 1 else None


class Table(NamedTuple):
    name: str
    sheet: int
    area: Area
    header: bool
    totals: bool


class _Tables(Layer[Table]):
    name = "tables"
    title = "tables"
    item = Table
    # Only by its tables can the hub tell that a formula such as =SUM(Staff[Pay]) would read an excluded sheet.
    when_excluded = "keep"

    def read(self, change: SetTables, sheet_id: int) -> Iterable[Table]:
        for entry in change.tables:
            yield Table(entry.name, sheet_id, Area.parse(entry.range), entry.header, entry.totals)

    def text(self, item: Table) -> str:
        return item.name


MarkKind = Literal["edited", "deleted", "tables_left", "calculated"]


class Mark(NamedTuple):
    area: Area
    kind: MarkKind
    """`tables_left` is an edit after which all but the data tables were calculated."""
    version: int


class _Marks(Layer[Mark]):
    """The hub's own notes of what awaits a calculation. `uncalculated.py` makes them, and no host sends any."""

    name = "marks"
    title = "marks"
    item = Mark

    def read(self, change: Never, sheet_id: int) -> None:
        assert_never(change)


MARKS = register(_Marks())
ARRAYS = register(_Arrays())
MERGES = register(_Merges())
TABLES = register(_Tables())
