"""What a result says besides its rows: what was read, how, and what lies next to it unread."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from gridmate.analysis.query.catalog import QueryTable
from gridmate.analysis.query.statement import Uses
from gridmate.analysis.query.views import (
    FILLED_SUFFIX,
    HIDDEN_COLUMN,
    TEXT_SUFFIX,
    TOTAL_COLUMN,
    UNIT_SUFFIX,
    ColumnReport,
    Report,
)
from gridmate.context.index import SheetIndex
from gridmate.text.phrases import count
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, Range, cell_name, column_letters
from gridmate.workbook.layout.display import show_number
from gridmate.workbook.layout.tables import MAX_GAP_ROWS

# Notes go to the model with every result, so they are kept short.
_LISTED = 10
_COLUMNS_WITH_NOTES = 8
_QUOTED_CHARS = 40


def notes_on(index: SheetIndex, table: QueryTable, report: Report, uses: Uses) -> Iterator[str]:
    yield _what_was_read(table, report, uses)
    if report.called_totals:
        rows = _listed(report.called_totals)
        yield f"Rows labelled as totals are in it ({rows}). If they add up others, filter them out."
    yield from _hidden(index, table, report, uses)
    yield from _left_out(index, table)
    if table.sheet.rows_left_out:
        yield f"The last {table.sheet.rows_left_out:,} rows of its sheet are over the cell limit, and are missing."
    yield from _shared_units(table, report.columns)
    noted = [(column, notes) for column in report.columns if (notes := list(_on_column(table, column, uses)))]
    for _, notes in noted[:_COLUMNS_WITH_NOTES]:
        yield from notes
    if rest := [table.columns[column.place] for column, _ in noted[_COLUMNS_WITH_NOTES:]]:
        yield f"There are such notes on {_listed(rest)} too. Select those columns alone to see them."


def _hidden(index: SheetIndex, table: QueryTable, report: Report, uses: Uses) -> Iterator[str]:
    hidden = index.layers.hidden
    if table.sheet.visibility != "visible":
        yield "Its sheet is hidden."
    if rows := hidden.rows.count(table.area.top, table.area.bottom):
        which = "" if HIDDEN_COLUMN in uses.columns else f"; the column {HIDDEN_COLUMN} is true in them"
        yield f"Its hidden or filtered rows ({rows:,}) were read like the others{which}."
    used = (column.place for column in report.columns)
    if names := [table.columns[place] for place in used if table.area.left + place in hidden.columns]:
        yield f"Hidden columns: {_listed(names)}."


def _what_was_read(table: QueryTable, report: Report, uses: Uses) -> str:
    text = f"{table.name} is {Range(table.sheet.name, table.area)}: {count(report.rows, 'row')} read"
    if table.header_rows:
        text += f", under the names in row {' and '.join(map(str, table.header_rows))}"
    else:
        text += ", with no header"
    if report.repeats:
        text += f", less the rows that repeat them ({_listed(report.repeats)})"
    if report.totals and TOTAL_COLUMN in uses.columns:
        return f"{text}, with the rows that total others ({_listed(report.totals)})."
    if report.totals:
        return (
            f"{text}, less the rows that total others ({_listed(report.totals)}). "
            f"A query that uses the column {TOTAL_COLUMN} gets those too, with it true."
        )
    return f"{text}."


def _left_out(index: SheetIndex, table: QueryTable) -> Iterator[str]:
    _, left, bottom, right = table.area
    top = table.area.top
    if top - 1 in table.header_rows:
        top = table.header_rows[0]
    # Where the edges were guessed, anything on the sheet might have belonged to the table.
    reach = MAX_ROWS if table.guessed else MAX_GAP_ROWS + 1
    sides = {
        "above": Area(max(top - reach, 1), left, top - 1, right),
        "below": Area(bottom + 1, left, min(bottom + reach, MAX_ROWS), right),
    }
    parts = []
    for side, area in sides.items():
        if first := next((cell for cell in table.sheet.cells(area) if cell[2].value not in (None, "")), None):
            row, column, cell = first
            label = f' ("{cell.value[:_QUOTED_CHARS]}")' if isinstance(cell.value, str) else ""
            parts.append(f"filled rows {side} it, from {cell_name(row, column)}{label}")
    beside = [
        *_filled_columns(index, Area(top, 1, bottom, left - 1)),
        *_filled_columns(index, Area(top, right + 1, bottom, MAX_COLUMNS)),
    ]
    if beside:
        nearest = sorted(sorted(beside, key=lambda column: max(left - column, column - right))[: _LISTED + 1])
        parts.append(f"filled columns beside it ({_listed([column_letters(column) for column in nearest])})")
    if parts:
        yield f"Left out: {'; '.join(parts)}. If any belong to it, name the whole range."


def _filled_columns(index: SheetIndex, area: Area) -> set[int]:
    """A page's rows are read only if it reaches further than those before, so a long neighbour costs one page."""
    found: set[int] = set()
    left, right = MAX_COLUMNS, 0
    for page in index.pages.values():
        part = page.extent.overlap(area)
        if not part or (found and left <= part.left and part.right <= right):
            continue
        left, right = min(left, part.left), max(right, part.right)
        found.update(column for _, column, cell in index.sheet.cells(part) if cell.value not in (None, ""))
    return found


def _shared_units(table: QueryTable, columns: list[ColumnReport]) -> Iterator[str]:
    names = defaultdict(list)
    for column in columns:
        name = table.columns[column.place]
        units = [unit for unit, _ in column.units if unit]
        if column.type == "duration":
            names["Times, as numbers of days (times 24 for hours)"].append(name)
        elif units == ["%"] and len(column.units) == 1:
            names["Percentages, as fractions (0.05 is 5%)"].append(name)
        elif len(units) == 1 and len(column.units) == 1:
            names[f"In {units[0]}"].append(name)
        elif len(units) == 1:
            names[f"Some cells in {units[0]}, and others with no currency or unit"].append(name)
    for unit, alike in islice(names.items(), _LISTED):
        yield f"{unit}: {_listed(alike)}."


def _on_column(table: QueryTable, column: ColumnReport, uses: Uses) -> Iterator[str]:
    name, letters = table.columns[column.place], column_letters(table.area.left + column.place)
    if sum(unit is not None for unit, _ in column.units) > 1:
        counts = ", ".join(f"{unit or 'none'} in {count(cells, 'cell')}" for unit, cells in column.units)
        yield (
            f"{name} mixes currencies or units ({counts}), so a sum or ranking across them means nothing. "
            f'"{name}{UNIT_SUFFIX}" has that of each cell.'
        )
    if unfit := column.unfit:
        text = f' ("{unfit.first_text[:_QUOTED_CHARS]}")' if unfit.first_text else ""
        yield (
            f"{name} has {count(unfit.number, 'cell')} with an error or with text among numbers, read as NULL; the "
            f'first is {letters}{unfit.first_row}{text}. "{name}{TEXT_SUFFIX}" has each cell\'s own text.'
        )
    if written := column.written:
        yield (
            f"{name} has {count(written.number, 'number')} stored as text, first in {letters}{written.first_row} "
            f'("{written.first_text}"). They count here as {show_number(written.total or 0, 12)} in all, but '
            f"Excel's SUM passes over them. \"{name}{TEXT_SUFFIX}\" has each cell's own text."
        )
    if ambiguous := column.ambiguous:
        yield (
            f'{name} has {count(ambiguous.number, "text")} such as "{ambiguous.first_text}" in '
            f"{letters}{ambiguous.first_row}, which could have either decimal mark. A point was assumed."
        )
    filled = f'"{name}{FILLED_SUFFIX}" has the label above in each blank.'
    match column.blanks:
        case "merged":
            yield f"A merged cell of {name} counts for each of its rows."
        case "filled":
            yield (
                f"{name} looks like merged group labels, so each blank was read as the label above. Merges cannot be "
                f'seen here; "{name}{TEXT_SUFFIX}" has the cells as they are.'
            )
        case "like groups":
            yield f"{name} has blanks under its labels, as if they headed groups. They are NULL; {filled}"
        case "maybe merged" if not uses.has_star:
            yield f"{name} has blanks, read as NULL. They may be merged cells, which cannot be seen here; {filled}"


def _listed(items: Sequence[object]) -> str:
    listed = ", ".join(str(item)[:_QUOTED_CHARS] for item in items[:_LISTED])
    return f"{listed}, …" if len(items) > _LISTED else listed
