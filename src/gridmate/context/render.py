"""Writes out whole ranges, with their labels, headers and formulas."""

from gridmate.context.canvas import Canvas
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import address
from gridmate.context.rows import Why
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.values import MAX_TEXT_CHARS

_NOTE_TOKENS = 80
_FIRST_CELLS = 40


def show_area(canvas: Canvas, sheet: int, area: Area, why: Why, chars: int = MAX_TEXT_CHARS) -> int | None:
    """Shows the area from its top. Gives the first row for which there was no room."""
    index = canvas.index.sheets[sheet]
    for number, row in index.sheet.rows(area.top, area.bottom):
        if not row.between(area.left, area.right).columns:
            continue
        for line in index.lines(number):
            columns = [column for column in (*line.labels, *line.values) if area.left <= column <= area.right]
            if columns and not canvas.show(sheet, line, [c for c in columns if c not in line.labels], why, chars):
                return number
        if not canvas.show_formulas(sheet, number, area.left, area.right):
            return number
    return None


def render_range(index: WorkbookIndex, where: Range, max_tokens: int) -> str:
    """Escaped, and in the context's notation. If the range does not fit, the text ends with where to go on."""
    sheet, area = index.workbook.sheet(where.sheet), where.area
    canvas, why = Canvas(index, max_tokens), Why("mentioned", "")
    canvas.room -= _NOTE_TOKENS + max_tokens // 20
    stopped = show_area(canvas, sheet.id, area, why, chars=max(max_tokens // 2, 200))
    if stopped and not canvas.rows:
        columns = sheet.row(stopped).between(area.left, area.right).columns[: _FIRST_CELLS + 1]
        show_area(canvas, sheet.id, Area(stopped, columns[0], stopped, columns[-1]), why, chars=200)
        rest = f"The rows from {stopped} on are too wide to be shown whole; read fewer columns at a time.\n"
    elif stopped:
        extent = index.sheets[sheet.id].extent or area
        rest = f"Cut to fit. The rest is {address(sheet.name, area._replace(top=stopped).overlap(extent) or area)}.\n"
    else:
        rest = "" if canvas.rows else f"{address(sheet.name, area)} is empty.\n"
    return canvas.write()[0] + rest
