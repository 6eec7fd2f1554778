"""The kinds of edit that reorder a list's rows: sorting it, and removing its duplicates."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import ClassVar

from gridmate.context.wording import figure
from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position
from gridmate.proposals.edits.columns import Columns, table_at, used_part
from gridmate.proposals.plan import MAX_CELLS, NeedsCalculation, PlannedEdit, Planner
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.reordering import digest_of
from gridmate.proposals.writes.rows import batch_content, batches, put_rows
from gridmate.protocol.proposals import Caution, Held
from gridmate.protocol.rules import Reorder, SetTable
from gridmate.text.phrases import count, some
from gridmate.workbook.addresses import MAX_ROWS, Area, Range, Region, cell_name, column_letters
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.layers import ARRAY_NOUNS, FILTERS, PIVOTS
from gridmate.workbook.layers.lookup import LayerLookup
from gridmate.workbook.layout.kinds import DATE, kind_of
from gridmate.workbook.ordering import moved_in_sort, sorted_places
from gridmate.workbook.references import spell
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.values import Value, is_number
from gridmate.workbook.workbook import Workbook

# A host reads the range before and after, and the order travels in the claim.
MAX_ROWS_MOVED = 100_000
MAX_CELLS_MOVED = 1_000_000
# Enough to see the new order. The description tells the rest.
_ROWS_SHOWN = 20

_DIRECTION = re.compile(r"(.*?)(?:\s+(asc|desc)(?:ending)?)?", re.IGNORECASE | re.DOTALL)


class RowsEdit(PlannedEdit):
    usage = "the range is the rows, without headers. Columns, with commas: B descending, A."
    writes: ClassVar[tuple[str, ...]] = ("reorder",)
    feeds_formulas = True
    carries_cells = True

    @property
    def size(self) -> int:
        return len(self.changed_rows()) * self.area.width

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        sheet, area = super().locate(workbook)
        # The last rows may be unread, and then the used part is not all of the list.
        self.asked_area = area
        area = used_part(sheet, area)
        if table := table_at(sheet, area):
            body = table.area._replace(top=table.area.top + table.header, bottom=table.area.bottom - table.totals)
            if area.top > body.top or area.bottom < body.bottom:
                raise Refusal(Code.INVALID, f"Excel reorders all of a table's rows or none. Give {table.name}.")
            return sheet, body
        if self.asked_area.height == MAX_ROWS and _begins_with_headers(sheet, area):
            area = area._replace(top=area.top + 1)
        return sheet, area

    def prepare(self, planner: Planner) -> None:
        planner.rely_on(self.sheet, self.asked_area)
        planner.check_unlocked(self.sheet, self.area)
        if planner.original.syncing:
            raise Refusal(Code.BUSY, "The workbook is still being read, so not all rows are known. Try it later.")
        if self.area.height > MAX_ROWS_MOVED or self.area.size > MAX_CELLS_MOVED:
            limit = f"{MAX_ROWS_MOVED:,} rows and {MAX_CELLS_MOVED:,} cells"
            raise Refusal(Code.TOO_LARGE, f"At most {limit} can be reordered. Write a query's result instead.")
        self._check_movable()
        self.columns = Columns(self.sheet, self.area, header_row=self.area.top - 1)
        self.order = list(range(self.area.height))
        planner.target(self.sheet, self.area, checked=False)

    def values_of(self, planner: Planner, column: int) -> list[Value]:
        cells = [self.sheet.cell(row, column) for row in range(self.area.top, self.area.bottom + 1)]
        has_new_formula = any(cell.formula and cell.value is None for cell in cells)
        if has_new_formula or (any(cell.formula for cell in cells) and planner.has_stale_values):
            cause = f"The formulas of {self.columns.name(column)} are not calculated yet. Propose this afterwards."
            raise NeedsCalculation(Code.INVALID, cause)
        return [cell.value for cell in cells]

    def reorder(self, planner: Planner, order: list[int], key: int) -> None:
        """The host checks the top of the `key` column, which is enough to tell that the mirror is behind."""
        self.order = order
        moves = list(self.moves())
        if not moves:
            return
        self._check_no_formula_breaks(moves)
        planner.target(self.sheet, Area(self.area.top, key, min(self.area.bottom, self.area.top + MAX_CELLS - 1), key))
        write = Reorder(sheet=self.sheet.name, range=str(self.area), order=order)
        step = WriteStep(write=write)
        planner.take(step)
        step.digest = digest_of(planner.workbook.sheet(self.sheet.name), self.area)

    def moves(self) -> Iterator[tuple[int, int]]:
        """The old and the new number of each row that moves."""
        top = self.area.top
        return ((top + source, top + place) for place, source in enumerate(self.order) if source != place)

    def changed_rows(self) -> Sequence[int]:
        return [row for _, row in self.moves()]

    def side_effects(self, graph: Graph) -> list[Caution]:
        rows = self.changed_rows()
        if not rows:
            return []
        changed = self.area._replace(top=min(rows), bottom=max(rows))
        messages = [self._parted(changed), *self._misread(graph.updated(self.stage.before), changed)]
        return [Caution(kind="moves", message=message) for message in messages if message]

    def is_foreseeable(self) -> bool:
        return False

    def shown(self, row: int, columns: Sequence[int]) -> str:
        date1904 = self.stage.before.date1904
        return " · ".join(figure(self.sheet.cell(row, column), date1904)[:40] for column in columns)

    def _parted(self, changed: Area) -> str | None:
        sides = [side for side in (changed.left - 1, changed.right + 1) if side >= 1]
        filled = [side for side in sides if any(self.sheet.cells(changed._replace(left=side, right=side)))]
        if not filled:
            return None
        letters = " and ".join(map(column_letters, filled))
        stays = f"Column {letters} stays" if len(filled) == 1 else f"Columns {letters} stay"
        return f"{stays} in place, so each row is parted from the cells beside it."

    def _misread(self, graph: Graph, changed: Area) -> Iterator[str]:
        """A formula is safe if it reads all the rows that change, or stands among them and reads only its own."""
        inside: dict[str, None] = {}
        outside: dict[str, None] = {}
        region = Region(self.sheet.id, changed)
        for run, part in graph.readers(region):
            is_inside = self.region.overlaps(Region(run.sheet, part))
            if _reads_some_rows(run, part, region, own_row_is_safe=is_inside):
                (inside if is_inside else outside)[spell(graph.workbook, Region(run.sheet, part))] = None
        for run, part in graph.parts_in(region):
            if run.formula and _reads_by_distance(run, part, self.sheet.name):
                inside[spell(graph.workbook, Region(run.sheet, part))] = None
        if inside:
            yield f"Formulas in {some(list(inside), 3)} move, and will then read other rows' cells than now."
        if outside:
            yield f"Formulas in {some(list(outside), 3)} read some of these rows by place, and will find others there."

    def _check_movable(self) -> None:
        sheet, area = self.sheet, self.area
        if area.height < 2:
            raise Refusal(Code.INVALID, "Give all the rows of the list, such as Ledger!A2:F900.")
        blocks = [(merge, "merged") for merge in sheet.merges]
        blocks += [(array, f"one {ARRAY_NOUNS[kind]}") for array, kind in sheet.arrays]
        blocks += [(pivot.area, "a pivot table") for pivot in sheet.items(PIVOTS) or ()]
        for block, what in blocks:
            if block.overlap(area):
                raise Refusal(Code.INVALID, f"{block} is {what}, so these rows cannot be reordered.")
        is_filtered = any(each.criteria and each.area.overlap(area) for each in sheet.items(FILTERS) or ())
        if is_filtered or LayerLookup(sheet.layers).hidden.rows.count(area.top, area.bottom):
            cause = "Some of these rows are hidden or filtered, and Excel would leave them out. Show them all first."
            raise Refusal(Code.INVALID, cause)

    def _check_no_formula_breaks(self, moves: list[tuple[int, int]]) -> None:
        for source, target in moves:
            part = self.sheet.row(source).between(self.area.left, self.area.right)
            for column, formula in zip(part.columns, part.formulas, strict=True):
                references = moved_in_sort(formula, target - source).references if formula else ()
                if any(each.rows and not each.area(target, column) for each in references):
                    cause = f"The formula in {cell_name(source, column)} reads another row, and would become #REF!."
                    raise Refusal(Code.INVALID, cause)


class SortEdit(RowsEdit, kind="sort"):
    def plan(self, planner: Planner) -> None:
        self.prepare(planner)
        self._keys = [self._read_key(written) for written in self.asked.content.split(",")]
        order = sorted_places([(self.values_of(planner, column), descending) for column, descending in self._keys])
        self.reorder(planner, order, self._keys[0][0])

    def describe(self) -> str:
        keys = ", then by ".join(
            f"{self.columns.name(column)}, {self._way(column, down)}" for column, down in self._keys
        )
        return f"Sort {count(self.area.height, 'row')} in {self.place} by {keys}"

    def loss(self) -> Caution | None:
        if self.order[0] and _begins_with_headers(self.sheet, self.area):
            row = self.area.top + self.order.index(0)
            return Caution(kind="moves", message=f"Row {self.area.top} looks like headers, and moves to row {row}.")
        return None

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        columns = [column for column, _ in self._keys]
        for source, target in islice(self.moves(), _ROWS_SHOWN):
            yield (target, columns[0]), self.shown(target, columns), self.shown(source, columns)

    def _read_key(self, written: str) -> tuple[int, bool]:
        match = _DIRECTION.fullmatch(written.strip())
        assert match
        return self.columns.find(match[1]), (match[2] or "").lower() == "desc"

    def _way(self, column: int, descending: bool) -> str:
        cells = (cell for _, _, cell in self.sheet.cells(self.area._replace(left=column, right=column)))
        first = next(cells, None)
        if first and isinstance(first.value, str):
            return "Z to A" if descending else "A to Z"
        if first and kind_of(first.value, first.format) == DATE:
            return "newest first" if descending else "oldest first"
        return "largest first" if descending else "smallest first"


class RemoveDuplicatesEdit(RowsEdit, kind="remove_duplicates"):
    """As in Excel, the first of equal rows stays, the rest close up, and nothing outside the range moves.

    The duplicates are moved to the end and emptied there, so that an undo can put each back in its place.
    """

    writes = ("reorder", "rows")
    structural = True

    def plan(self, planner: Planner) -> None:
        self.prepare(planner)
        named = [self.columns.find(written) for written in self.asked.content.split(",") if written.strip()]
        asked = self.area.overlap(self.asked_area) or self.area
        self._keys = named or list(range(asked.left, asked.right + 1))
        self._twins = _twins([self.values_of(planner, column) for column in self._keys])
        if not self._twins:
            raise Refusal(Code.UNCHANGED, f"No two of these rows have {self._sameness()}.")
        kept = [place for place in self.order if place not in self._twins]
        self.reorder(planner, [*kept, *self._twins], self._keys[0])
        self._freed = self.area._replace(top=self.area.top + len(kept))
        self._empty_the_end(planner)
        table = table_at(self.sheet, self.area)
        if table and self.area == table.area._replace(top=table.area.top + 1):
            shrunk = table.area._replace(bottom=self._freed.top - 1)
            planner.take(WriteStep(write=SetTable(sheet=self.sheet.name, name=table.name, range=str(shrunk))))

    def describe(self) -> str:
        rows = count(len(self._twins), "duplicate row")
        return f"Remove {rows} of {self.area.height:,} from {self.place}, keeping the first with {self._sameness()}"

    def loss(self) -> Caution | None:
        top = self.area.top
        pairs = [f"{top + place} (same as {top + first})" for place, first in self._twins.items()]
        message = f"Removes {'row' if len(pairs) == 1 else 'rows'} {some(pairs)}."
        if differing := sum(self._whole_row(place) != self._whole_row(first) for place, first in self._twins.items()):
            message += f" {differing:,} of them {'differs' if differing == 1 else 'differ'} in other columns."
        return Caution(kind="deletes", message=f"{message} The rest close up, which leaves {self._freed} empty.")

    def changed_rows(self) -> Sequence[int]:
        return range(self.area.top + min(self._twins), self.area.bottom + 1)

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        top, left, _, right = self.area
        # The columns that were compared come first, in case the row is cut short.
        columns = list(dict.fromkeys([*self._keys, *range(left, right + 1)]))[:8]
        for place in self._twins:
            yield (top + place, left), self.shown(top + place, columns), ""

    def _sameness(self) -> str:
        if len(self._keys) == self.area.width > 1:
            return "the same values"
        return f"the same value in {' and '.join(map(self.columns.name, self._keys))}"

    def _whole_row(self, place: int) -> list[object]:
        part = self.sheet.row(self.area.top + place).between(self.area.left, self.area.right)
        return [part.columns, *map(_compared, part.values)]

    def _empty_the_end(self, planner: Planner) -> None:
        sheet, freed = planner.workbook.sheet(self.sheet.name), self._freed
        nothing: list[Held] = [None] * freed.width
        columns = range(freed.left, freed.right + 1)
        for area in batches(sheet, freed, [nothing] * freed.height):
            rows = range(area.top, area.bottom + 1)
            held = [[batch_content(sheet.cell(row, column), row, column) for column in columns] for row in rows]
            write = put_rows(Range(sheet.name, area), "content", [nothing] * area.height, only_if=held)
            planner.take(WriteStep(write=write))


def _begins_with_headers(sheet: Sheet, area: Area) -> bool:
    """All text, with a number or a date under some of it."""
    first = sheet.row(area.top).between(area.left, area.right)
    all_text = all(isinstance(value, str) for value in first.values)
    return all_text and any(is_number(sheet.cell(area.top + 1, column).value) for column in first.columns)


def _twins(columns: list[list[Value]]) -> dict[int, int]:
    """For the place of each row that repeats an earlier one, that one's. Empty rows repeat nothing."""
    firsts: dict[tuple[object, ...], int] = {}
    twins = {}
    for place, values in enumerate(zip(*columns, strict=True)):
        first = firsts.setdefault(tuple(map(_compared, values)), place)
        if first != place and any(value not in (None, "") for value in values):
            twins[place] = first
    return twins


def _compared(value: Value) -> object:
    """Case does not count, and TRUE is not 1."""
    if isinstance(value, str):
        return value.lower()
    return (value,) if isinstance(value, bool) else value


def _reads_some_rows(run: Run, part: Area, changed: Region, *, own_row_is_safe: bool) -> bool:
    # What a run reads grows or slides steadily, so its first and last cell tell.
    for row, column in (part[:2], part[2:]):
        for sheet, area in read_by(run, Area.of_cell(row, column)):
            if sheet != changed.sheet or not area.overlap(changed.area):
                continue
            reads_all = area.top <= changed.area.top and area.bottom >= changed.area.bottom
            if not reads_all and not (own_row_is_safe and area.top == area.bottom == row):
                return True
    return False


def _reads_by_distance(run: Run, part: Area, sheet: str) -> bool:
    """Whether it has a reference that a sort takes to another row's cells, wherever those lie."""
    for reference in run.formula.references if run.formula else ():
        rows = reference.rows
        if rows is None or (rows.first_fixed and rows.last_fixed):
            continue
        names_own_sheet = [name.casefold() for name in reference.sheets] == [sheet.casefold()]
        if names_own_sheet or (not reference.prefix and rows.ends(part.top) != (part.top, part.top)):
            return True
    return False
