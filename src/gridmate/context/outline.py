"""The part of a context that does not depend on the question: warnings, the outline, and the key cells."""

from collections.abc import Iterator
from itertools import islice, zip_longest

from gridmate.context.canvas import Canvas
from gridmate.context.rows import Why
from gridmate.context.escape import one_line, quoted
from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.context.notation import address, formula_text, sheet_name
from gridmate.context.tables import describe_table
from gridmate.text.tokens import count_tokens
from gridmate.workbook.addresses import Area
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.layout.meaning import kind_of_model
from gridmate.workbook.values import CellError

_LISTED = 3
_SECTIONS = 8
_ROW_SHOWN_WHOLE = 8


def warnings_of(index: WorkbookIndex) -> list[str]:
    workbook, found = index.workbook, []
    if workbook.syncing:
        found.append(
            "The workbook is still being read, so this context is incomplete: cells may be missing or out of date."
        )
    if workbook.calculation == "manual":
        found.append("Calculation is manual, so calculated values may be out of date until the user presses F9.")
    if workbook.calculation == "automatic_except_tables":
        found.append("Data tables are recalculated only on F9, so their values may be out of date.")
    if workbook.iterative:
        found.append("Iterative calculation is on, so formulas may be circular.")
    if errors := sum(page.errors for each in index.sheets.values() for page in each.pages.values()):
        found.append(f"Cells with errors: {errors:,}, such as {', '.join(islice(_errors(index), _LISTED))}.")
    if cut := [sheet for sheet in workbook.sheets if sheet.rows_left_out]:
        sheets = ", ".join(f"{sheet.rows_left_out:,} of {sheet_name(sheet.name)}" for sheet in cut[:_LISTED])
        found.append(f"The workbook is over the cell limit, so the last rows of some sheets were never read: {sheets}.")
    return found


def write_outline(index: WorkbookIndex, name: str, budget: int, whole: bool = False) -> str:
    """In as much detail as fits. Beside a `whole` workbook it only adds what the cells do not say."""
    workbook, sheets = index.workbook, list(index.sheets.values())
    in_tables = sum(profile.area.size for each in sheets for profile in each.profiles)
    kind = kind_of_model((each.clues for each in sheets), mostly_tables=2 * in_tables > workbook.cell_count)
    called = f" {quoted(name, 80)}" if name else ""
    head = f"# Workbook{called}\nKind of model, going by its labels: {kind}. Sheets: {len(sheets)}.\n"
    warnings = "".join(f"Warning: {text}\n" for text in warnings_of(index))
    head += (
        warnings
        if count_tokens(head + warnings) <= max(budget, 200)
        else "Warning: errors or stale values; run audit.\n"
    )
    room = budget - count_tokens(head)
    if whole:
        empty = [_sheet(each, 1) for each in sheets if not each.extent]
        return head + _list("Without cells: ", empty, room // 3) + _definitions(index, 2 * room // 3)
    for detail in (3, 2, 1) if 8 * len(sheets) < room else ():
        text = "".join(f"- {_sheet(each, detail)}\n" for each in sheets)
        if len(text) < 5 * room and (tokens := count_tokens(text)) <= room:
            return head + text + _definitions(index, room - tokens)
    return head + _list("Sheets: ", [_sheet(each, 0) for each in sheets], room)


def show_key_cells(canvas: Canvas) -> None:
    """Outputs, checks and inputs in turn, with the profiles of large tables."""
    index, (outputs, inputs, checks) = canvas.index, canvas.index.key_cells
    tables = [(sheet, profile) for sheet, each in index.sheets.items() for profile in each.profiles]
    tables.sort(key=lambda entry: -entry[1].area.size)
    for place, (output, check, given) in enumerate(zip_longest(outputs + [None] * len(tables), checks[:4], inputs)):
        if place % 4 == 0 and tables or (tables and not output):
            sheet, profile = tables.pop(0)
            canvas.note(sheet, describe_table(index.sheets[sheet], profile))
        for block, role in ((output, "output"), (check, "check"), (given, "input")):
            if block and not _show_line(canvas, block, Why("key", f"a key {role}")) and canvas.room < 60:
                return


def _show_line(canvas: Canvas, block: Block, why: Why) -> bool:
    line = canvas.index.sheets[block.sheet].line(block.area.top, block.area.left)
    if not line:
        return True
    values = (
        line.values
        if len(line.values) <= _ROW_SHOWN_WHOLE and canvas.budget > 1_000
        else line.values[:1] + line.values[1:][-1:]
    )
    return canvas.show(block.sheet, line, values, why)


def _errors(index: WorkbookIndex) -> Iterator[str]:
    for each in index.sheets.values():
        for page in (page for page in each.pages.values() if page.errors):
            for row, column, cell in each.sheet.cells(page.extent):
                if isinstance(cell.value, CellError):
                    yield f"{address(each.sheet.name, Area.of_cell(row, column))} {one_line(cell.value.error)}"


def _sheet(index: SheetIndex, detail: int) -> str:
    sheet, layout = index.sheet, index.layout
    state = (
        "excluded: its cells never leave Excel" if sheet.excluded else "" if sheet.visibility == "visible" else "hidden"
    )
    parts = [sheet_name(sheet.name) + (f" ({state})" if state else "")]
    if detail >= 1 and not sheet.excluded:
        parts[0] += f" {index.extent or 'is empty'}"
    if detail >= 2:
        parts += [quoted(title, 60) for title in layout.titles[:1] if title != sheet.name]
        if timeline := next((header for header in layout.headers if header.is_timeline and header.periods), None):
            parts.append(" to ".join(quoted(timeline.names[pick(timeline.periods)], 30) for pick in (min, max)))
        parts += (f"table of {profile.area.height:,} rows" for profile in index.profiles[:1])
    if detail >= 3 and (sections := layout.main_headings[:_SECTIONS]):
        parts.append("sections " + ", ".join(f"{each.row} {quoted(each.text.strip(), 40)}" for each in sections))
    return "; ".join(parts)


def _definitions(index: WorkbookIndex, room: int) -> str:
    workbook = index.workbook
    tables = [
        f"{one_line(each.name)} {address(workbook.sheets_by_id[each.sheet].name, each.area)}"
        for each in workbook.tables[:100]
    ]
    usable = (
        name for name in workbook.names[:1_000] if not name.name.startswith("_") and "#REF!" not in name.refers_to
    )
    names = [
        f"{one_line(name.name)} {formula_text(name.refers_to, 120)}" for name in islice(usable, max(room, 0) // 8 + 1)
    ]
    text = _list("Tables: ", tables, room // 2, len(workbook.tables))
    return text + _list("Names: ", names, room - count_tokens(text), len(workbook.names))


def _list(title: str, items: list[str], room: int, total: int = 0) -> str:
    """As many as fit, and a count of the rest."""
    shown = min(len(items), room // 2)
    while shown > 0:
        rest = max(total, len(items)) - shown
        text = f"{title}{', '.join(items[:shown])}{f', and {rest:,} more' if rest else ''}\n"
        if (tokens := count_tokens(text)) <= room:
            return text
        shown = min(shown - 1, shown * room // tokens)
    return ""
