"""The kind of edit that adds a pivot table.

Its figures are worked out here, in Excel's tabular layout without subtotals. They are the preview, what Excel's own are
checked against, and what a host without pivot tables writes.
"""

import math
from collections.abc import Callable, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from gridmate.context.wording import figure
from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position, content_of, put_cells
from gridmate.proposals.edits.charts import charts_under, check_fits, free_name, place_of
from gridmate.proposals.edits.results import require_calculated
from gridmate.proposals.plan import PlannedEdit, Planner
from gridmate.proposals.writes import WriteStep
from gridmate.protocol.changes import CellError, PivotEntry, PivotValueEntry
from gridmate.protocol.objects import Picture
from gridmate.protocol.proposals import AddPivot, Caution, Held
from gridmate.text.phrases import some
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, Range, Region, cell_name
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.layers import PIVOTS, TABLES
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.ordering import PivotKey, pivot_key
from gridmate.workbook.references import locate
from gridmate.workbook.sheet import EMPTY, Cell, Row, Sheet
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

_SUMMARIES: dict[str, Callable[[list[float]], float]] = {"sum": math.fsum, "average": fmean, "min": min, "max": max}
_EXAMPLE = "rows Region; columns Year; sum Amount"
_TOTAL = Cell("Grand Total", None, None)
_BLANK = Cell("(blank)", None, None)
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARS = 12, 8, 60
# Excel draws a pivot table this wide until it has fields.
_EMPTY_WIDTH = 3


class _Field(NamedTuple):
    name: str
    column: int


class _Value(NamedTuple):
    field: _Field
    summary: str
    format: str | None

    @property
    def heading(self) -> Cell:
        return _text(f"{self.summary.capitalize()} of {self.field.name}")

    def over(self, records: Sequence[Row]) -> Cell:
        held = [value for record in records if (value := record.cell(self.field.column).value) is not None]
        numbers = [float(value) for value in held if is_number(value)]
        if self.summary == "count":
            return Cell(len(held), None, None) if held else EMPTY
        return Cell(_SUMMARIES[self.summary](numbers), None, self.format) if numbers else EMPTY


class PivotEdit(PlannedEdit, kind="pivot"):
    usage = f"the range is its data with headers; the content like `{_EXAMPLE}`. Takes `at`."
    writes = ("add_pivot", "delete_pivot")

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        region = locate(workbook, self.asked.range)
        self._source = workbook.sheets_by_id[region.sheet]
        self._data = region.area.overlap(self._source.extent or region.area) or region.area
        self._table = None
        for table in self._source.items(TABLES) or ():
            # Excel leaves a table's totals row out of a pivot table.
            records = table.area._replace(bottom=table.area.bottom - table.totals)
            if table.header and self._data in (table.area, records):
                self._table, self._data = table.name, records
        # A name may be repointed before the claim, and the user approves these very cells.
        self.asked = self.asked.model_copy(update={"range": str(Range(self._source.name, self._data))})
        sheet, area = place_of(workbook, self.asked.at, self._source, self._data.top)
        left = area.left
        if not self.asked.at:
            charts = charts_under(sheet, area._replace(bottom=MAX_ROWS, right=MAX_COLUMNS))
            left = max((chart.right + 2 for chart in charts), default=left)
        return sheet, Area.of_cell(area.top, left)

    def plan(self, planner: Planner) -> None:
        planner.rely_on(self._source, self._data)
        if self._source.rows_left_out:
            raise Refusal(Code.TOO_LARGE, f"The last rows of {self._source.name!r} are not mirrored.")
        self._records = [self._source.row(row) for row in range(self._data.top + 1, self._data.bottom + 1)]
        self._read_content(self._fields(planner.workbook.date1904))
        self._check_records(planner)
        self._figures = self._across(planner) if self._columns else self._down(planner)
        top, left, _, _ = self.area
        self.area = Area(top, left, top + len(self._figures) - 1, left + len(self._figures[0]) - 1)
        self._check_room(planner)
        planner.take(WriteStep(write=self._write(planner)))

    def describe(self) -> str:
        values = " and ".join(f"{value.summary} of {value.field.name}" for value in self._values)
        fields = " and ".join(field.name for field in self._rows)
        across = "".join(f", across {field.name}" for field in self._columns)
        place = Range.of_cell(self.sheet.name, self.area.top, self.area.left)
        return f"Add a pivot table of {self.asked.range} at {place}: {values} by {fields}{across}"

    def picture(self) -> Picture:
        date1904 = self.stage.before.date1904
        rows = self._figures
        if len(rows) > _SHOWN_ROWS:
            rows = [*rows[: _SHOWN_ROWS - 2], [_text("…")] * len(rows[0]), rows[-1]]
        if len(rows[0]) > _SHOWN_COLUMNS:
            rows = [[*row[: _SHOWN_COLUMNS - 2], _text("…"), row[-1]] for row in rows]
        headings = 2 if self._columns else 1
        shown = []
        for down, row in enumerate(rows):
            # A year among the labels takes no thousands separator.
            labels = len(row) if down < headings else len(self._rows)
            texts = [show_value(cell, date1904) for cell in row[:labels]]
            texts += (figure(cell, date1904) for cell in row[labels:])
            shown.append([text[:_SHOWN_CHARS] for text in texts])
        size = f"In all it has {self.area.height:,} rows and {self.area.width:,} columns."
        return Picture(rows=shown[headings - 1 :], notes=[] if rows is self._figures else [size])

    def side_effects(self, graph: Graph) -> list[Caution]:
        messages = []
        for field in dict.fromkeys(value.field for value in self._values if value.summary != "count"):
            held = (record.cell(field.column).value for record in self._records)
            if texts := sum(isinstance(value, str) and value != "" for value in held):
                messages.append(f"{field.name} has text in {texts:,} of its cells, which the figures leave out.")
        if totals := self._total_rows(graph.updated(self.stage.before)):
            rows = f"Rows {some(totals)} look like totals"
            if len(totals) == 1:
                rows = f"Row {totals[0]} looks like a total"
            messages.append(f"{rows}, so some figures would count twice.")
        return [Caution(kind="left_out", message=message) for message in messages]

    def _total_rows(self, graph: Graph) -> list[str]:
        # The queries take long to import, and most plans have no use for them.
        from gridmate.analysis.query.held import has_total_label, total_labels
        from gridmate.analysis.query.totals import plain_totals

        body = self._data._replace(top=self._data.top + 1)
        rows = set(plain_totals(graph, self._source, body))
        records = [record.between(body.left, body.right).values for record in self._records]
        if labels := total_labels({value for values in records for value in values if isinstance(value, str)}):
            rows.update(row for row, values in enumerate(records, body.top) if has_total_label(values, labels))
        return list(map(str, sorted(rows)))

    def _fields(self, date1904: bool) -> dict[str, _Field]:
        if not self._records:
            raise Refusal(Code.INVALID, "A pivot table's data is a row of headers, with rows under it.")
        fields: dict[str, _Field] = {}
        for column in range(self._data.left, self._data.right + 1):
            name = show_value(self._source.cell(self._data.top, column), date1904)
            folded = name.strip().casefold()
            if not folded or folded in fields:
                header = cell_name(self._data.top, column)
                raise Refusal(Code.INVALID, f"Each column of the data needs a header of its own, and {header} is none.")
            fields[folded] = _Field(name, column)
        return fields

    def _read_content(self, fields: dict[str, _Field]) -> None:
        self._rows: list[_Field] = []
        self._columns: list[_Field] = []
        self._values: list[_Value] = []
        for part in filter(str.strip, self.asked.content.split(";")):
            word, _, names = part.strip().partition(" ")
            role = word.casefold().removesuffix(":")
            if role not in ("rows", "columns", "count", *_SUMMARIES):
                roles = f"rows, columns, count, {', '.join(_SUMMARIES)}"
                raise Refusal(Code.INVALID, f"Each part begins with one of: {roles}. Write it like `{_EXAMPLE}`.")
            for field in _named(fields, names):
                if role == "rows":
                    self._rows.append(field)
                elif role == "columns":
                    self._columns.append(field)
                else:
                    self._values.append(_Value(field, role, self._format_of(field)))
        groups = self._rows + self._columns
        if not (self._rows and self._values):
            raise Refusal(Code.INVALID, f"A pivot table needs rows and a value, like `{_EXAMPLE}`.")
        if len(set(groups)) < len(groups) or len(set(self._values)) < len(self._values):
            raise Refusal(Code.INVALID, "A field is given twice.")
        if self._columns and len(self._columns) + len(self._values) > 2:
            raise Refusal(Code.INVALID, "With columns, a pivot table takes one field for them, and one value.")

    def _format_of(self, field: _Field) -> str | None:
        cells = (record.cell(field.column) for record in self._records)
        return next((cell.format for cell in cells if is_number(cell.value)), None)

    def _check_records(self, planner: Planner) -> None:
        fields = dict.fromkeys((*self._rows, *self._columns, *(value.field for value in self._values)))
        columns = [self._data._replace(left=field.column, right=field.column) for field in fields]
        index = planner.engines.index(planner.workbook)
        require_calculated(planner, index, [Region(self._source.id, area) for area in columns])
        for area in columns:
            for row, column, cell in self._source.cells(area):
                if isinstance(cell.value, CellError):
                    place = Range.of_cell(self._source.name, row, column)
                    raise Refusal(Code.INVALID, f"{place} shows {cell.value.error}. Mend it first.")
        for field, summary, _ in self._values:
            if summary != "count" and not any(is_number(record.cell(field.column).value) for record in self._records):
                raise Refusal(Code.INVALID, f"{field.name[:40]!r} has no numbers, so it can only be counted.")

    def _down(self, planner: Planner) -> list[list[Cell]]:
        groups = self._labelled_groups()
        planner.count((len(groups) + 1) * (len(self._rows) + len(self._values)))
        heading = [*(_text(field.name) for field in self._rows), *(value.heading for value in self._values)]
        return [heading, *([*labels, *(value.over(records) for value in self._values)] for labels, records in groups)]

    def _across(self, planner: Planner) -> list[list[Cell]]:
        [value], [field] = self._values, self._columns
        groups = self._labelled_groups()
        columns = _grouped(self._records, [field])
        planner.count((len(groups) + 2) * (len(self._rows) + len(columns) + 1))
        labels = [_label(records[0], field) for records in columns.values()]
        rows = [
            [value.heading, *[EMPTY] * (len(self._rows) - 1), _text(field.name), *[EMPTY] * len(columns)],
            [*(_text(each.name) for each in self._rows), *labels, _TOTAL],
        ]
        for labels, records in groups:
            parts = _grouped(records, [field])
            rows.append([*labels, *(value.over(parts.get(key, [])) for key in columns), value.over(records)])
        return rows

    def _labelled_groups(self) -> list[tuple[list[Cell], list[Row]]]:
        """Last comes the total. An outer label stands only on the first of its rows."""
        groups = []
        above: tuple[PivotKey, ...] = ()
        # Of labels that differ only in case, Excel shows the data's first everywhere.
        alike = {field: _grouped(self._records, [field]) for field in self._rows}
        for key, records in _grouped(self._records, self._rows).items():
            labels = [_label(alike[field][(part,)][0], field) for field, part in zip(self._rows, key, strict=True)]
            repeated = sum(key[:depth] == above[:depth] for depth in range(1, len(key)))
            groups.append(([EMPTY] * repeated + labels[repeated:], records))
            above = key
        return [*groups, ([_TOTAL, *[EMPTY] * (len(self._rows) - 1)], self._records)]

    def _check_room(self, planner: Planner) -> None:
        """A pivot table writes over whatever is in its way, and is longer while it is built and when its data grows."""
        check_fits(self.area)
        room = self.area._replace(bottom=MAX_ROWS, right=max(self.area.right, self.area.left + _EMPTY_WIDTH - 1))
        taken = [cell_name(row, column) for row, column, _ in islice(self.sheet.cells(room), 1)]
        taken += (str(merge) for merge in self.sheet.merges if merge.overlap(room))
        if taken:
            cause = f"A pivot table needs its columns empty and unmerged from its first row down, and {taken[0]} is not"
            raise Refusal(Code.INVALID, f"{cause}. Give another `at`, such as a new sheet.")
        planner.check_unlocked(self.sheet, room)
        planner.target(self.sheet, self.area)

    def _write(self, planner: Planner) -> AddPivot:
        cells: dict[Position, Cell] = {}
        for at, cell in zip(self.area.positions(), (cell for row in self._figures for cell in row), strict=True):
            if cell.value is not None:
                cells[at] = cell
        self.cells = {at: content_of(cell, *at) for at, cell in cells.items()}
        planner.count(chars=sum(len(str(cell.value)) for cell in cells.values()))
        formats: dict[Position, Held] = {at: cell.format for at, cell in cells.items() if cell.format}
        headings = (self.area.top, self.area.top + len(self._columns), self.area.bottom)
        bold: dict[Position, Held] = {at: True for at in cells if at[0] in headings}
        taken = [pivot.name for sheet in planner.workbook.sheets for pivot in sheet.items(PIVOTS) or ()]
        pivot = PivotEntry(
            name=free_name(f"{self._values[0].field.name} by {self._rows[0].name}", taken),
            range=str(self.area),
            source=f"={self._table}" if self._table else Range(self._source.name, self._data).absolute(),
            rows=[field.name for field in self._rows],
            columns=[field.name for field in self._columns],
            values=[PivotValueEntry(field=value.field.name, summary=value.summary) for value in self._values],
        )
        name = self.sheet.name
        return AddPivot(
            sheet=name,
            pivot=pivot,
            formats=[None if value.summary == "count" else value.format for value in self._values],
            figures=[
                put_cells(name, "content", self.cells),
                put_cells(name, "number_format", formats),
                put_cells(name, "bold", bold),
            ],
        )


def _named(fields: dict[str, _Field], written: str) -> list[_Field]:
    """A header may itself have a comma."""
    names = [written] if written.strip().casefold() in fields else written.removeprefix("of ").split(",")
    for name in names:
        if name.strip().casefold() not in fields:
            headers = some([field.name[:40] for field in fields.values()], most=30)
            raise Refusal(Code.INVALID, f"{name.strip()[:40]!r} is no header of the data. The headers are: {headers}.")
    return [fields[name.strip().casefold()] for name in names]


def _grouped(records: Sequence[Row], fields: Sequence[_Field]) -> dict[tuple[PivotKey, ...], list[Row]]:
    groups: dict[tuple[PivotKey, ...], list[Row]] = {}
    for record in records:
        groups.setdefault(tuple(pivot_key(record.cell(field.column).value) for field in fields), []).append(record)
    return {key: groups[key] for key in sorted(groups)}


def _label(record: Row, field: _Field) -> Cell:
    cell = record.cell(field.column)
    if cell.value is None:
        return _BLANK
    # Excel keeps a formula's empty text apart from empty cells, under no label.
    if cell.value == "":
        return EMPTY
    return Cell(cell.value, None, cell.format if is_number(cell.value) else None)


def _text(text: str) -> Cell:
    return Cell(text, None, None)
