"""A list's range and its columns, as a sort, a filter or a table names them."""

import re

from gridmate.errors import Code, Refusal
from gridmate.workbook.addresses import Area, column_letters, column_number
from gridmate.workbook.layers import TABLES, Table
from gridmate.workbook.sheet import Sheet

_LETTERS = re.compile(r"(?:column\s+)?\$?([A-Z]{1,3})", re.IGNORECASE)


class Columns:
    def __init__(self, sheet: Sheet, area: Area, header_row: int) -> None:
        self._area = area
        headers = sheet.row(header_row).between(area.left, area.right).cells()
        self._headers = {column: cell.value.strip() for column, cell in headers if isinstance(cell.value, str)}

    def find(self, written: str) -> int:
        """By its letter, or else by its header."""
        written = written.strip()
        letters = _LETTERS.fullmatch(written)
        if letters and self._area.left <= column_number(letters[1].upper()) <= self._area.right:
            return column_number(letters[1].upper())
        for column, header in self._headers.items():
            if header and header.casefold() == written.casefold():
                return column
        span = f"{column_letters(self._area.left)} to {column_letters(self._area.right)}"
        raise Refusal(Code.INVALID, f"{written[:40]!r} is no column of the range. Give a letter from {span}.")

    def name(self, column: int) -> str:
        header = self._headers.get(column)
        return f"“{header[:40]}”" if header else f"column {column_letters(column)}"


def used_part(sheet: Sheet, area: Area) -> Area:
    """Whole rows or columns end where the sheet's cells do."""
    if not area.is_lines:
        return area
    used = sheet.extent and area.overlap(sheet.extent)
    if not used:
        raise Refusal(Code.INVALID, "These rows or columns are empty.")
    return used


def table_at(sheet: Sheet, area: Area) -> Table | None:
    """The table that the area lies in. Excel neither sorts nor filters a range that is only partly in one."""
    for table in sheet.items(TABLES) or ():
        if table.area.covers(area):
            return table
        if table.area.overlap(area):
            raise Refusal(Code.INVALID, f"Only part of the range is in the table {table.name}, at {table.area}.")
    return None
