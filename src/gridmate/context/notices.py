"""The notices that open a context: warnings, what is excluded or unread, and what there is besides cells."""

from collections.abc import Sequence
from itertools import islice

from gridmate.context.index import SheetIndex, WorkbookIndex, once_a_sheet
from gridmate.context.layers import summary_of, unread_of
from gridmate.context.notation import OUTDATED, Counted, address, counted, sheet_name
from gridmate.protocol.changes import CellError
from gridmate.text.escape import one_line
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.references import spell

_LISTED = 3  # Examples in a warning.
_LEAST_WARNING_TOKENS = 40  # So much is given in any budget.
_NOTICE_PART = 30  # Of the context's budget. A longer warning is cut to its gist.
_CALCULATION = {
    "manual": "Calculation is manual, so calculated values may be out of date until the user presses F9.",
    "automatic_except_tables": "Data tables are recalculated only on F9, so their values may be out of date.",
}
_NOT_TRACKED = {
    "no_answer": "Excel is not answering",
    "cell_edit_mode": "the user is typing in a cell, and Excel answers nothing until they press Enter",
    "failing": "reading the workbook keeps failing",
}
_SAVED_VALUES = (
    "Data tables are out of date: cells were edited, and this grid cannot recalculate data tables, links to other"
    " files or some functions. They, and what reads them, still show what Excel saved before the edits."
)
_VALUES_ONLY = (
    "The file's formulas and errors are unread, so any value may be calculated, and any empty cell an error: only"
    " values can be read from its format. Never call a cell an input, typed or unused. Names, tables and number formats"
    " are unread too, so 0.095 may show as 9.5%. Saved as .xlsx, it would be read whole."
)


def doubts_of(index: WorkbookIndex) -> list[str]:
    """Why any value that is read from the workbook may be missing or out of date. The gravest first."""
    workbook = index.workbook
    found = []
    if workbook.values_only:
        found.append(_VALUES_ONLY)
    if workbook.tracking in _NOT_TRACKED:
        found.append(f"Tracking has stopped, so recent edits may be missing: {_NOT_TRACKED[workbook.tracking]}.")
    if workbook.saved_values_outdated:
        found.append(_SAVED_VALUES)
    if workbook.syncing:
        found.append("The workbook is still being read, so this is incomplete: cells may be missing or out of date.")
    if index.outdated:
        found.append(_outdated(index))
    if workbook.calculation in _CALCULATION:
        found.append(_CALCULATION[workbook.calculation])
    return found


def _outdated(index: WorkbookIndex) -> str:
    def listed(regions: Sequence[Region]) -> str:
        text = ", ".join(one_line(spell(index.workbook, region)) for region in regions[:_LISTED])
        return f"{text} and more" if len(regions) > _LISTED else text

    text = f"Values marked{OUTDATED} or (no value) have not been calculated, so never give one as current"
    text += f": {listed(index.outdated.regions)}."
    if index.outdated.edited:
        text += f" They do not reflect the edits of {listed(index.outdated.edited)}."
    if index.outdated.tables:
        text += f" The sensitivity tables at {listed(index.outdated.tables)} hold values from before the model changed."
        text += " F9 does not renew them: offer to write them again."
    return text


def warnings_of(index: WorkbookIndex) -> list[str]:
    """The gravest first."""
    workbook = index.workbook
    found = doubts_of(index)
    if cut := [sheet for sheet in workbook.sheets if sheet.rows_left_out]:
        sheets = ", ".join(f"{sheet.rows_left_out:,} of {sheet_name(sheet.name)}" for sheet in cut[:_LISTED])
        found.append(f"The workbook is over the cell limit, so the last rows of some sheets were never read: {sheets}.")
    errors = [_errors(each) for each in index.sheets.values()]
    if count := sum(count for count, _ in errors):
        examples = islice((example for _, examples in errors for example in examples), _LISTED)
        found.append(f"Cells with errors: {count:,}, such as {', '.join(examples)}.")
    if workbook.iterative:
        found.append("Iterative calculation is on, so formulas may be circular.")
    return found


def write_notices(index: WorkbookIndex, budget: int) -> Counted:
    """Warnings, what is unread, and what there is besides cells."""
    lines = []
    for warning in warnings_of(index):
        line = counted(f"Warning: {warning}\n")
        if line[1] > max(budget // _NOTICE_PART, _LEAST_WARNING_TOKENS):
            line = counted(f"Warning: {warning.partition(':')[0]}.\n")
        lines.append(line)
    if excluded := [sheet_name(sheet.name) for sheet in index.workbook.sheets if sheet.excluded]:
        more = f" and {len(excluded) - _LISTED:,} more" if len(excluded) > _LISTED else ""
        lines.append(counted(f"Sheets not shown: {', '.join(excluded[:_LISTED])}{more} (excluded)\n"))
    lines.append(counted(unread_of(index, list(index.sheets.values()))))
    if (summary := counted(summary_of(index)))[1] <= budget // _NOTICE_PART:
        lines.append(summary)
    return "".join(text for text, _ in lines), sum(tokens for _, tokens in lines)


@once_a_sheet
def _errors(index: SheetIndex) -> tuple[int, list[str]]:
    """How many, and the first few."""
    pages = [page for page in index.pages.values() if page.errors]
    examples = (
        f"{address(index.sheet.name, Area.of_cell(row, column))} {one_line(cell.value.error)}"
        for page in pages
        for row, column, cell in index.sheet.cells(page.extent)
        if isinstance(cell.value, CellError)
    )
    return sum(page.errors for page in pages), list(islice(examples, _LISTED))
