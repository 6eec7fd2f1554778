"""Excel's A1 addresses. Rows and columns count from 1."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from gridmate.errors import Code, Refusal

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384

_CORNER = r"(?:\$?([A-Za-z]{1,3}))?(?:\$?([0-9]{1,7}))?"
_AREA = re.compile(rf"{_CORNER}(?:(:){_CORNER})?")
_PLAIN_SHEET = re.compile(r"[^\W\d][\w.]*")
_LOOKS_LIKE_AN_ADDRESS = re.compile(r"[A-Z]{1,3}[0-9]+|(R[0-9]*)?(C[0-9]*)?|TRUE|FALSE", re.IGNORECASE)
_LIST_ITEM = re.compile(r"(?:'[^']*'|\[(?>(?:[^\[\]]|\[[^\[\]]*\])*)\]|[^,])+")


@cache
def column_letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (column_letters(before) if before else "") + chr(ord("A") + last)


@cache
def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def cell_name(row: int, column: int) -> str:
    return f"{column_letters(column)}{row}"


def quote_sheet(name: str) -> str:
    if _PLAIN_SHEET.fullmatch(name) and not _LOOKS_LIKE_AN_ADDRESS.fullmatch(name):
        return name
    return "'" + name.replace("'", "''") + "'"


def unquote_sheet(written: str) -> str:
    quoted = len(written) > 1 and written[0] == written[-1] == "'"
    return written[1:-1].replace("''", "'") if quoted else written


class Area(NamedTuple):
    """A rectangle of cells, edges included."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of_cell(cls, row: int, column: int) -> "Area":
        return cls(row, column, row, column)

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(text: str) -> "Area":
        """Reads `B4`, `B2:D9`, `3:5` or `C:D`, with or without dollar signs."""
        if match := _AREA.fullmatch(text.strip()):
            left, top, colon, right, bottom = match.groups()
            if not colon:
                right, bottom = left, top
            alike = (left is None) == (right is None) and (top is None) == (bottom is None)
            if alike and ((left and top) or (colon and (left or top))):
                rows = sorted((int(top), int(bottom))) if top else [1, MAX_ROWS]
                columns = sorted((column_number(left), column_number(right))) if left else [1, MAX_COLUMNS]
                if rows[0] >= 1 and rows[1] <= MAX_ROWS and columns[1] <= MAX_COLUMNS:
                    return Area(rows[0], columns[0], rows[1], columns[1])
        raise Refusal(Code.INVALID, f"{text[:40]!r} is not an address within A1:XFD1048576, such as B4, B2:D9 or 3:5.")

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def size(self) -> int:
        return self.height * self.width

    @property
    def is_lines(self) -> bool:
        """Whole rows or whole columns."""
        return self.width == MAX_COLUMNS or self.height == MAX_ROWS

    def covers(self, other: "Area") -> bool:
        return self.overlap(other) == other

    def contains(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def overlap(self, other: "Area") -> "Area | None":
        top, bottom = max(self.top, other.top), min(self.bottom, other.bottom)
        left, right = max(self.left, other.left), min(self.right, other.right)
        return Area(top, left, bottom, right) if top <= bottom and left <= right else None

    def without(self, other: "Area") -> list["Area"]:
        """What is left of it: the parts above, beside and below the other."""
        shared = self.overlap(other)
        if shared is None:
            return [self]
        parts = [
            self._replace(bottom=shared.top - 1),
            Area(shared.top, self.left, shared.bottom, shared.left - 1),
            Area(shared.top, shared.right + 1, shared.bottom, self.right),
            self._replace(top=shared.bottom + 1),
        ]
        return [part for part in parts if part.height > 0 and part.width > 0]

    def moved(self, down: int) -> "Area":
        """It may come to lie off the sheet."""
        if not down:
            return self
        return Area(self.top + down, self.left, self.bottom + down, self.right)

    def positions(self) -> Iterator[tuple[int, int]]:
        for row in range(self.top, self.bottom + 1):
            for column in range(self.left, self.right + 1):
                yield row, column

    def __str__(self) -> str:
        if self.width == MAX_COLUMNS:
            return f"{self.top}:{self.bottom}"
        if self.height == MAX_ROWS:
            return f"{column_letters(self.left)}:{column_letters(self.right)}"
        first = cell_name(self.top, self.left)
        return first if self.size == 1 else f"{first}:{cell_name(self.bottom, self.right)}"


WHOLE_SHEET = Area(1, 1, MAX_ROWS, MAX_COLUMNS)


class Range(NamedTuple):
    """An area on a named sheet."""

    sheet: str
    area: Area

    @classmethod
    def of_cell(cls, sheet: str, row: int, column: int) -> "Range":
        return cls(sheet, Area(row, column, row, column))

    @classmethod
    def parse(cls, text: str, default_sheet: str | None = None) -> "Range":
        """Reads `Inputs!B4` or `'Cash flow'!B2:D9`."""
        written, _, area = text.strip().rpartition("!")
        sheet = unquote_sheet(written) or default_sheet
        if not sheet:
            raise Refusal(Code.INVALID, f"{text[:40]!r} names no sheet; write it like Inputs!B4.")
        return cls(sheet, Area.parse(area))

    def absolute(self) -> str:
        """As a chart or a name holds it, such as `=Model!$C$5:$H$5`."""
        area = re.sub(r"[A-Z]+|[0-9]+", r"$\g<0>", str(self.area))
        return f"={quote_sheet(self.sheet)}!{area}"

    def __str__(self) -> str:
        return f"{quote_sheet(self.sheet)}!{self.area}"


class Region(NamedTuple):
    """An area on the sheet of that id."""

    sheet: int
    area: Area

    @classmethod
    def of_cell(cls, sheet: int, row: int, column: int) -> "Region":
        return cls(sheet, Area(row, column, row, column))

    def overlaps(self, other: "Region") -> bool:
        return self.sheet == other.sheet and self.area.overlap(other.area) is not None


def list_items(text: str) -> list[str]:
    """Splits at the commas that are not in a sheet's quotes or a table's brackets."""
    return _LIST_ITEM.findall(text)


def parse_ranges(text: str, default_sheet: str | None = None) -> list[Range]:
    """Reads a list with commas. An item with no sheet is on the sheet of the item before it."""
    ranges: list[Range] = []
    for item in list_items(text):
        ranges.append(Range.parse(item, ranges[-1].sheet if ranges else default_sheet))
    return ranges
