"""Checks a claim's targets, makes its writes one by one, and reads each back, as the pane does in Excel."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gridmate.errors import Code, Refusal
from gridmate.files.editing import cells
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.layers import LAYER_WRITERS
from gridmate.files.editing.layers.charts import read_chart
from gridmate.files.editing.step import Reading, Step
from gridmate.files.editing.storing import StoredForms
from gridmate.files.editing.structure import copying, lines, names, sheets
from gridmate.files.package import reading
from gridmate.protocol.objects import ChartReading, ChartToRead, HeldChart
from gridmate.protocol.proposals import MAX_NOTE_CHARS, Batch, Claim, PutCells, Report
from gridmate.workbook.addresses import Range
from gridmate.workbook.values import same_value

_WRITERS: dict[str, Callable[[Step, Any], Reading]] = {
    "put": cells.put,
    "rows": cells.put_rows,
    **LAYER_WRITERS,
    "insert": lines.insert_or_delete,
    "delete": lines.insert_or_delete,
    "add_sheet": sheets.add_sheet,
    "rename_sheet": sheets.rename_sheet,
    "delete_sheet": sheets.delete_sheet,
    "copy_sheet": copying.copy_sheet,
    "name": names.define_name,
}

WRITES: dict[str, str | None] = dict.fromkeys(_WRITERS)
"""For `sync_begin.writes`."""
WRITES_WITHOUT_UNDO = WRITES | {"undo": "this file is edited with no undo"}

_MOST_CHANGED = 10


def carry_out(
    book: EditedBook, claim: Claim, batches: Mapping[int, Batch], *, is_undo: bool, recalculate: Callable[[int], None]
) -> Report:
    """`batches` are by their writes' places, and `recalculate` is told how many writes are made.

    After a `failure` the book may be half edited, and must not be saved.
    """
    report = Report(readings=[])
    try:
        with reading("a part that the edit needs"):
            report.changed = _failed_checks(book, claim.checks)[:_MOST_CHANGED]
            if report.changed:
                return report
            for place, write in enumerate(claim.writes):
                if write.op not in _WRITERS:
                    raise Refusal(Code.INVALID, f"A file cannot take the write {write.op!r}.")
                book.formulas = StoredForms(book)
                step = Step(book, place, is_undo, batches.get(place), partial(recalculate, place))
                endangered = [(chart, _read_chart(book, chart)) for chart in claim.charts if chart.write == place]
                _note(report, place, _WRITERS[write.op](step, write))
                for chart, before in endangered:
                    if before:
                        report.charts.append(ChartReading(**dict(chart), before=before, after=_read_chart(book, chart)))
    except Refusal as refusal:
        report.failure = refusal.message[:MAX_NOTE_CHARS]
    return report


def _failed_checks(book: EditedBook, checks: list[PutCells]) -> list[str]:
    failed = []
    for check in checks:
        places = [(cell.row, cell.column) for cell in check.cells]
        found = cells.read_cells(book.sheet(check.sheet), check.aspect, places)
        for cell, held in zip(check.cells, found, strict=True):
            if not same_value(cell.value, held):
                failed.append(str(Range.of_cell(check.sheet, cell.row, cell.column)))
    return failed


def _read_chart(book: EditedBook, chart: ChartToRead) -> HeldChart | None:
    sheet = book.find_sheet(chart.sheet)
    return read_chart(sheet, chart.name) if sheet else None


def _note(report: Report, place: int, found: Reading) -> None:
    report.readings.append(list(found.cells))
    report.looks.append(list(found.looks))
    if found.rows:
        report.rows[place] = found.rows
    if found.rule:
        report.rules[place] = found.rule
    if found.object:
        report.objects.append(found.object)
