"""The kind of edit that writes a query's headers and rows to a sheet."""

import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import TYPE_CHECKING

from gridmate.errors import Code, Refusal
from gridmate.files.number_formats import serial_date
from gridmate.proposals.contents import Position
from gridmate.proposals.edits.results import ResultEdit, require_calculated
from gridmate.proposals.plan import Planner
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.rows import BATCH_CELLS, Grid, batch_content, batches, put_rows
from gridmate.protocol.changes import MAX_TEXT_CHARS, CellError
from gridmate.protocol.proposals import Caution, Held, TextContent
from gridmate.text.phrases import count
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.layout.display import moment_of, style_of
from gridmate.workbook.sheet import Row
from gridmate.workbook.values import same_value

if TYPE_CHECKING:
    from gridmate.analysis.query import Answer

_PREVIEWED_CELLS = 200
# Excel keeps 15 significant digits of a number.
_DIGITS = 15
_MAX_EXACT_INTEGER = 10**_DIGITS
_TEXT_FORMAT = "@"
_DAY = timedelta(days=1)
_DURATION_FORMAT = "[h]:mm:ss"


class QueryEdit(ResultEdit, kind="query"):
    usage = "SQL. Its headers and up to 200,000 rows are written as values, from the range's first cell."
    writes = ("rows",)

    @property
    def size(self) -> int:
        return self.area.size

    def plan(self, planner: Planner) -> None:
        answer = self._answer(planner)
        date1904 = planner.workbook.date1904
        rows = [[_content(item, date1904) for item in row] for row in (answer.columns, *answer.rows)]
        self._formats = _column_formats(answer)
        self._lost_formulas = self._lost_values = 0
        self._leave_text_formats(planner, rows)
        for area in batches(self.sheet, self.area, rows):
            self._write(planner, area, rows[area.top - self.area.top : area.bottom - self.area.top + 1])
        for across, code in self._formats.items():
            self._format(planner, across, code)

        written = zip(self.area.positions(), chain.from_iterable(rows), strict=True)
        changed = ((at, new) for at, new in written if not same_value(batch_content(self.sheet.cell(*at), *at), new))
        for at, new in islice(changed, _PREVIEWED_CELLS):
            self.cells[at] = TextContent(text=new) if isinstance(new, str) else new
        # A host checks the other rows as it writes them.
        planner.target(self.sheet, self.area._replace(bottom=self.area.top))
        self.stage = planner.stage
        self._note_rows_below()

    def contents(self, planner: Planner) -> dict[Position, Held]:
        return self.cells

    def describe(self) -> str:
        return f"Write a query's {count(self.area.height - 1, 'row')} and their headers to {self.place}, as values"

    def loss(self) -> Caution | None:
        if not (self._lost_values or self._lost_formulas):
            return None
        message = f"Writes over {count(self._lost_values + self._lost_formulas, 'filled cell')}"
        if self._lost_formulas:
            message += f", and replaces {count(self._lost_formulas, 'formula')} with a constant"
        return Caution(kind="overwrites", message=f"{message}.")

    def new_format(self, at: Position) -> str | None:
        return self._formats.get(at[1] - self.area.left)

    def is_foreseeable(self) -> bool:
        return False

    def _answer(self, planner: Planner) -> "Answer":
        engines = planner.engines
        index = engines.index(planner.workbook)
        answer = engines.query(index, self.asked.content)
        require_calculated(planner, index, answer.sources)
        self.take_room(planner, len(answer.rows) + 1, len(answer.columns))
        planner.plan.sheets.update(source.sheet for source in answer.sources)
        filled = sum(len(row.between(self.area.left, self.area.right).columns) for _, row in self._old_rows())
        most = engines.settings.max_workbook_cells
        if planner.workbook.cell_count - filled + self.area.size > most:
            raise Refusal(Code.TOO_LARGE, f"With the result, the workbook would be over its limit of {most:,} cells.")
        self.notes += [*answer.notes, f"The query: {self.asked.content}"]
        return answer

    def _old_rows(self) -> Iterator[tuple[int, Row]]:
        return self.sheet.rows(self.area.top, self.area.bottom)

    def _write(self, planner: Planner, area: Area, rows: Grid) -> None:
        old: Grid = [[None] * area.width for _ in rows]
        for row, column, cell in self.sheet.cells(area):
            down, across = row - area.top, column - area.left
            old[down][across] = batch_content(cell, row, column)
            if cell.formula:
                self._lost_formulas += 1
            elif not same_value(old[down][across], rows[down][across]):
                self._lost_values += 1
        planner.take(WriteStep(write=put_rows(Range(self.sheet.name, area), "content", rows, old)))

    def _leave_text_formats(self, planner: Planner, rows: Grid) -> None:
        """A number that is entered under the Text format becomes text, and under a date's it looks like a date."""
        unfit = set()
        for row, column, cell in self.sheet.cells(self.area._replace(top=self.area.top + 1)):
            across = column - self.area.left
            if not cell.format or type(rows[row - self.area.top][across]) not in (int, float, bool):
                continue
            if cell.format == _TEXT_FORMAT or (style_of(cell.format) == "date" and across not in self._formats):
                unfit.add(across)
        for across in sorted(unfit):
            self._format(planner, across, None)

    def _format(self, planner: Planner, across: int, code: str | None) -> None:
        column = self.area.left + across
        first = self.sheet.cell(self.area.top + 1, column).format
        if code and style_of(first) == style_of(code):
            code = first
        for top in range(self.area.top + 1, self.area.bottom + 1, BATCH_CELLS):
            area = Area(top, column, min(top + BATCH_CELLS - 1, self.area.bottom), column)
            write = put_rows(Range(self.sheet.name, area), "number_format", [[code]] * area.height)
            planner.take(WriteStep(write=write))

    def _note_rows_below(self) -> None:
        below = self.area.bottom + 1
        if self.sheet.row(below).between(self.area.left, self.area.right).columns:
            self.notes.append(f"The filled cells from row {below} down stay, and will adjoin the result.")


def _content(item: object, date1904: bool) -> Held:
    """What Excel cannot hold as a number or a date is written as text, so that no digit is lost."""
    match item:
        case str():
            if len(item) > MAX_TEXT_CHARS:
                raise Refusal(Code.TOO_LARGE, f"A cell holds at most {MAX_TEXT_CHARS:,} characters. Use left().")
            return item or None
        case None | bool():
            return item
        case int() if abs(item) < _MAX_EXACT_INTEGER:
            return item
        case float():
            return float(f"{item:.{_DIGITS}g}") if math.isfinite(item) else CellError(error="#NUM!")
        case date():
            moment = item if isinstance(item, datetime) else datetime.combine(item, time())
            serial = serial_date(moment.replace(tzinfo=None), date1904)
            if moment_of(serial, date1904):
                return _content(serial, date1904)
        case time():
            return _content(timedelta(hours=item.hour, minutes=item.minute, seconds=item.second), date1904)
        case timedelta():
            return _content(item / _DAY, date1904)
    return _content(str(item), date1904)


def _column_formats(answer: "Answer") -> dict[int, str]:
    """For the columns of dates and times, by their places."""
    formats = dict.fromkeys(answer.durations, _DURATION_FORMAT)
    for across in range(len(answer.columns)):
        items = (row[across] for row in answer.rows if row[across] is not None)
        match next(items, None):
            case datetime() as first if any(each.time() != time() for each in (first, *items)):
                formats[across] = "yyyy-mm-dd hh:mm:ss"
            case date():
                formats[across] = "yyyy-mm-dd"
            case time():
                formats[across] = "hh:mm:ss"
            case timedelta():
                formats[across] = _DURATION_FORMAT
    return formats
