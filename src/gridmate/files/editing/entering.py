"""What Excel does, and refuses to do, when contents are entered in cells."""

import re
from collections.abc import Collection, Iterator

from gridmate.errors import Code, Refusal
from gridmate.files.editing.sheet import EditedSheet
from gridmate.files.editing.storing import StoredForms
from gridmate.files.editing.structure.table_columns import rename_columns
from gridmate.protocol.changes import MAX_TEXT_CHARS, CellError
from gridmate.protocol.proposals import FormulaContent, Held, TextContent
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.areas import bounds_of_cells
from gridmate.workbook.formula_text import open_brackets, tokens
from gridmate.workbook.layers import ARRAY_NOUNS
from gridmate.workbook.values import SAVED_ERRORS

Place = tuple[int, int]

_READS_AS_SOMETHING_ELSE = re.compile(r"(?is)[=+\-@'#].*|[\s($€£]*[\d.][\d.,/:%\s)e+-]*|true|false")
_DATE_FORMATS = {"DATE(": "m/d/yyyy", "TODAY(": "m/d/yyyy", "NOW(": "m/d/yyyy h:mm", "TIME(": "h:mm AM/PM"}


def enter(sheet: EditedSheet, cells: dict[Place, Held]) -> None:
    if not cells:
        return
    cells = dict(cells)
    sheet.refuse_if_locked(cells)
    written = bounds_of_cells(cells)
    for name, area in sheet.pivots():
        for place in _within(area, written, cells):
            raise Refusal(Code.INVALID, f"{Range.of_cell(sheet.name, *place)} is part of the pivot table {name}.")
    for merge in sheet.merges():
        # Only its first cell shows anything.
        for place in list(_within(merge, written, cells)):
            if place != merge[:2] and cells[place] is not None:
                del cells[place]
    _end_arrays(sheet, written, cells)
    # Headers come first, as the formulas beside them use the new names.
    for table in sheet.tables():
        header = table.area._replace(bottom=table.area.top)
        if table.has_header and (places := list(_within(header, written, cells))):
            rename_columns(sheet, table, {column: cells.pop((row, column)) for row, column in places})
            sheet.book.formulas = StoredForms(sheet.book)
    for (row, column), content in cells.items():
        _enter_one(sheet, row, column, content)


def format_as_date(sheet: EditedSheet, row: int, column: int, content: Held) -> str | None:
    """Gives the format that Excel would give a General cell for a formula such as `=TODAY()`, if it set one."""
    if not isinstance(content, FormulaContent):
        return None
    function, bracket, rest = content.formula[1:].partition("(")
    code = _DATE_FORMATS.get(function + bracket)
    if not code or not _only_adds_days(bracket + rest) or sheet.forbids("formatCells"):
        return None
    style = sheet.style(row, column)
    if sheet.book.styles.aspect(style, "number_format"):
        return None
    sheet.set_style(row, column, sheet.book.styles.with_aspect(style, "number_format", code))
    return code


def _only_adds_days(call: str) -> bool:
    """`TODAY()+30` is a date, but `TODAY()-B2` may be a number of days."""
    ends = (token.end for token in tokens(call) if token.text == ")" and not open_brackets(call[: token.end]))
    return bool(re.fullmatch(r"(\s*[+-]\s*[0-9]+)?", call[next(ends, 0) :]))


def _within(area: Area, written: Area, places: Collection[Place]) -> Iterator[Place]:
    shared = area.overlap(written)
    if shared is None:
        return iter(())
    if shared.size < len(places):
        return (place for place in shared.positions() if place in places)
    return (place for place in places if shared.contains(*place))


def _end_arrays(sheet: EditedSheet, written: Area, cells: dict[Place, Held]) -> None:
    """A write to the first cell of a spill ends the spill. Any other array is replaced whole or not at all."""
    for area, kind in list(sheet.contents.arrays.values()):
        places = list(_within(area, written, cells))
        if len(places) == area.size or (kind == "spill" and area[:2] in places):
            if area.size > 1:
                sheet.contents.clear(area)
        elif kind == "spill" and all(cells[place] is None for place in places):
            for place in places:
                del cells[place]
        elif places:
            whole = f"the {ARRAY_NOUNS[kind]} in {Range(sheet.name, area)}"
            raise Refusal(Code.INVALID, f"The cells of {whole} cannot be written one by one.")


def _enter_one(sheet: EditedSheet, row: int, column: int, content: Held) -> None:
    text = content.text if isinstance(content, TextContent) else ""
    if len(text) > MAX_TEXT_CHARS:
        raise Refusal(Code.TOO_LARGE, f"A cell holds at most {MAX_TEXT_CHARS:,} characters.")
    if isinstance(content, CellError) and content.error not in SAVED_ERRORS:
        raise Refusal(Code.INVALID, f"A cell cannot hold {content.error} but as the result of a formula.")
    old = sheet.find_cell(row, column)
    was_text = old is not None and old.get("t") in ("s", "inlineStr")
    sheet.contents.put(row, column, content)
    # With the apostrophe, it stays text even when the user edits the cell.
    needs_prefix = bool(text and _READS_AS_SOMETHING_ELSE.fullmatch(text))
    if needs_prefix or was_text:
        sheet.set_style(row, column, sheet.book.styles.with_quote_prefix(sheet.style(row, column), needs_prefix))
