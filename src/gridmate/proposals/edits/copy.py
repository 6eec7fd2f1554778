"""The kinds of edit that copy cells, and that fill a range from its neighbours.

The host copies only the formats. The contents are worked out here and written like any others, so that they are
previewed, judged and read back cell by cell.
"""

from contextlib import suppress

from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position, content_of, lines_in_words, own_cells
from gridmate.proposals.edits.cells import ContentEdit
from gridmate.proposals.edits.looks import check_cuts_no_merge
from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import Planner
from gridmate.proposals.series import Series, follows, series_from
from gridmate.proposals.writes import WriteStep
from gridmate.protocol.proposals import CopyFormats, Held
from gridmate.text.phrases import some
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area, Range, cell_name
from gridmate.workbook.areas import offsets
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import ARRAY_NOUNS
from gridmate.workbook.references import locate
from gridmate.workbook.sheet import EMPTY, Cell, Sheet
from gridmate.workbook.workbook import Workbook

# Of a longer source, a fill looks only at the end.
_MOST_STEPS = 12


class CopyEdit(ContentEdit, kind="copy"):
    usage = (
        "the content is the source range, repeated if the range is larger. Formulas shift and formats come along. "
        "To add a period or a line, copy its neighbour whole, such as Model!N:N."
    )
    writes = ("put", "copy_formats")
    carries_cells = True

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        sheet, area = super().locate(workbook)
        self._from, self._source = self._read_source(workbook, sheet)
        # A name may be repointed before the claim, and the user approves these very cells.
        self.asked = self.asked.model_copy(update={"content": str(Range(self._from.name, self._source))})
        return sheet, self.target(sheet, area)

    def target(self, sheet: Sheet, asked: Area) -> Area:
        return _fitted(asked, self._source)

    def contents(self, planner: Planner) -> dict[Position, Held]:
        planner.rely_on(self._from, self._source)
        planner.target(self._from, self._source)
        self._check_copyable()
        planner.count(self._size())
        cells = list(own_cells(self._from, self._source))
        self.formulas = {cell.formula for _, _, cell in cells if cell.formula}
        access = FormulaAccess(planner.workbook)
        for formula in self.formulas:
            planner.plan.sheets |= access.sheets_read(formula)

        chars = sum(len(str(content_of(cell, row, column))) for row, column, cell in cells)
        self._copies: dict[Position, Cell] = {}
        for down, across in offsets(self._source, self.area):
            planner.count(chars=chars)
            self._copies.update(((row + down, column + across), cell) for row, column, cell in cells)
        return self.emptied() | {at: content_of(cell, *at) for at, cell in sorted(self._copies.items())}

    def write(self, planner: Planner) -> None:
        # Cells are emptied first, or a merge that comes along would take their contents unread.
        planner.put(self.sheet, "content", {at: new for at, new in self.cells.items() if new is None})
        source = {"source_sheet": self._from.name, "source": str(self._source)}
        formats = CopyFormats(op="copy_formats", sheet=self.sheet.name, range=str(self.area), **source)
        planner.take(WriteStep(write=formats, lacks_revert=True))
        self.stage = planner.stage
        planner.put(self.sheet, "content", {at: new for at, new in self.cells.items() if new is not None})
        planner.expect_formats(self.sheet, {at: cell.format for at, cell in self._copies.items()})

    def describe(self) -> str:
        source, target, along = str(self._source), str(self.area), "formats"
        if self._source.is_lines:
            source, target = lines_in_words(self._source), lines_in_words(self.area).partition(" ")[2]
            along += " and widths" if self._source.height == MAX_ROWS else " and heights"
        if self._from.id != self.sheet.id:
            source += f" of {self._from.name}"
        verb = "to" if self.area.size == self._source.size else "across"
        return f"Copy {source} {verb} {target} on {self.sheet.name}, with {along}"

    def new_formula(self, at: Position) -> Formula | None:
        return self._copies.get(at, EMPTY).formula

    def new_format(self, at: Position) -> str | None:
        return self._copies.get(at, EMPTY).format

    def _read_source(self, workbook: Workbook, home: Sheet) -> tuple[Sheet, Area]:
        written = self.asked.content
        if not written.strip():
            raise Refusal(Code.INVALID, "The content must be the range to copy from.")
        with suppress(Refusal):
            written = str(Range.parse(written, home.name))
        region = locate(workbook, written)
        if region.area == WHOLE_SHEET:
            raise Refusal(Code.INVALID, "To copy a whole sheet, use copy_sheet.")
        return workbook.sheets_by_id[region.sheet], region.area

    def _check_copyable(self) -> None:
        if (self._from.id, self._source) == (self.sheet.id, self.area):
            raise Refusal(Code.INVALID, "The range is its own source. Give the cells to copy to.")
        check_cuts_no_merge(self.sheet, self.area)
        for array, kind in self._from.arrays:
            has_first_cell = kind == "spill" and self._source.contains(array.top, array.left)
            if array.overlap(self._source) and not has_first_cell:
                noun = ARRAY_NOUNS[kind]
                raise Refusal(Code.INVALID, f"The source has cells of the {noun} in {array}. Copy around that.")

    def _size(self) -> int:
        """Of whole rows or columns, only as much counts as either sheet uses."""
        extents = [sheet.extent or Area.of_cell(1, 1) for sheet in (self._from, self.sheet)]
        height, width = self.area.height, self.area.width
        if self._source.height == MAX_ROWS:
            height = max(extent.bottom for extent in extents)
        if self._source.width == MAX_COLUMNS:
            width = max(extent.right for extent in extents)
        return height * width


class FillEdit(CopyEdit, kind="fill"):
    usage = "as copy, rightwards or down, but typed years, dates, FY25 or Q4 count on, as do 5, 10 in the source."

    def target(self, sheet: Sheet, asked: Area) -> Area:
        """Only the source's last line is copied. Those before it give the steps."""
        seeds = self._seeds = self._source
        self._is_across = asked.right > seeds.right
        if self._is_across:
            self._source = seeds._replace(left=seeds.right)
            asked = asked._replace(left=max(asked.left, seeds.right + 1))
        else:
            self._source = seeds._replace(top=seeds.bottom)
            asked = asked._replace(top=max(asked.top, seeds.bottom + 1))
        is_beside = asked.top == seeds.top if self._is_across else asked.left == seeds.left
        if sheet.id != self._from.id or not is_beside or asked.top > asked.bottom:
            raise Refusal(
                Code.INVALID, f"The range must lie to the right of {seeds} or below it, in line. Or use copy."
            )
        return _fitted(asked, self._source)

    def contents(self, planner: Planner) -> dict[Position, Held]:
        contents = super().contents(planner)
        planner.target(self.sheet, self._looked_at(self._source))
        counted = []
        for row, column, cell in own_cells(self.sheet, self._source):
            series = None if cell.formula else self._series(planner, row, column)
            if series is None:
                continue
            counted.append(cell_name(row, column))
            for down, across in offsets(self._source, self.area):
                at = row + down, column + across
                contents[at] = content_of(Cell(series(down + across)), *at)
        self.notes.append(
            f"It counts on from {some(counted)}." if counted else "No typed series was found to count on."
        )
        return contents

    def describe(self) -> str:
        return f"Fill {self.place} from {self._seeds}, with formats"

    def _looked_at(self, last: Area) -> Area:
        """Part of the source's last line, with the cells before it that give its step."""
        if self._is_across:
            return last._replace(left=max(min(self._seeds.left, last.left - 1), last.left - _MOST_STEPS, 1))
        return last._replace(top=max(min(self._seeds.top, last.top - 1), last.top - _MOST_STEPS, 1))

    def _series(self, planner: Planner, row: int, column: int) -> Series | None:
        """A source of one line takes its step from the line before it, but only for periods."""
        last = self.sheet.cell(row, column)
        cells = [self.sheet.cell(*at) for at in self._looked_at(Area.of_cell(row, column)).positions()]
        date1904 = planner.workbook.date1904
        if self._seeds != self._source:
            return series_from(cells, date1904)
        if len(cells) > 1 and follows(*cells) and (series := series_from(cells, date1904)):
            return series
        return series_from([last], date1904) if self._seeds.size == 1 else None


def _fitted(target: Area, source: Area) -> Area:
    """As in Excel, one row or column grows to take the source, and anything larger must be a multiple of it."""
    height = source.height if target.height == 1 else target.height
    width = source.width if target.width == 1 else target.width
    fitted = Area(target.top, target.left, target.top + height - 1, target.left + width - 1)
    if not WHOLE_SHEET.covers(fitted):
        raise Refusal(Code.INVALID, f"{source} does not fit on the sheet from there. Whole lines go to whole lines.")
    if height % source.height or width % source.width:
        raise Refusal(Code.INVALID, f"{target} is not the size of {source}, or a multiple. Give only its first cell.")
    return fitted
