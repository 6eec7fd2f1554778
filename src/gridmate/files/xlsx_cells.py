"""Reads the cells of one worksheet of an .xlsx."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache
from string import digits
from xml.etree.ElementTree import Element

from gridmate.files.number_formats import serial_date
from gridmate.files.package import damaged, is_on
from gridmate.files.stored_formulas import shown_formula
from gridmate.files.tiles import FileCell
from gridmate.files.xlsx_book import Book, unescaped
from gridmate.protocol.changes import MAX_FORMULA_CHARS, MAX_TEXT_CHARS, ArrayEntry, ArrayKind, CellError
from gridmate.workbook.addresses import (
    MAX_COLUMNS,
    MAX_ROWS,
    Area,
    cell_name,
    column_letters,
    column_number,
    quote_sheet,
)
from gridmate.workbook.formulas import Formula
from gridmate.workbook.values import Value

SHEET_LISTS = {"sheetData", "mergeCells", "cols", "hyperlinks", "dataValidations"}

_COLUMN_LETTERS = re.compile("[A-Z]{1,3}")
# Excel's longest error is far shorter.
_MAX_ERROR_CHARS = 40


@dataclass
class SavedResults:
    """How many of a file's formulas came with a result."""

    are_placeholders: bool
    formulas: int = 0
    missing: int = 0
    first_missing: str = ""


def has_real_results(elements: Iterable[tuple[str, Element]]) -> bool:
    """Whether any of a sheet's formulas has a result other than 0."""
    for _, element in elements:
        for cell in element.findall("c"):
            if cell.find("f") is not None and (cell.findtext("v") or "0") != "0":
                return True
    return False


def text_of(item: Element) -> str:
    """Joins a string's runs, leaving out the phonetic guides."""
    if len(item) == 1 and item[0].tag == "t":
        text = item[0].text or ""
    else:
        text = "".join(
            (part.text if part.tag == "t" else part.findtext("t")) or "" for part in item if part.tag != "rPh"
        )
    return unescaped(text)[:MAX_TEXT_CHARS]


def column_after(previous: int, address: str | None) -> int:
    """A cell that gives no address follows the one before it."""
    return _column_of(address.rstrip(digits) if address else column_letters(previous + 1))


@cache
def _column_of(letters: str) -> int:
    if not _COLUMN_LETTERS.fullmatch(letters) or column_number(letters) > MAX_COLUMNS:
        raise ValueError("no such column")
    return column_number(letters)


def stored_number(text: str) -> Value:
    if len(text) < 16 and text.removeprefix("-").isdecimal():
        return int(text)
    number = float(text)
    return (number or 0) if math.isfinite(number) else CellError("#NUM!")


def typed_value(kind: str | None, saved: str | None, date1904: bool) -> Value:
    """From a cell's `t` and `v`, unless they name a shared string."""
    if kind == "str" or kind == "inlineStr":
        return unescaped(saved or "")[:MAX_TEXT_CHARS]
    if not saved:
        return None
    if kind is None or kind == "n":
        return stored_number(saved)
    if kind == "b":
        return is_on(saved.strip().lower())
    if kind == "e":
        return CellError(saved[:_MAX_ERROR_CHARS])
    if kind == "d":
        return _iso_date(saved, date1904)
    raise ValueError("unknown type of cell")


def _iso_date(saved: str, date1904: bool) -> Value:
    if saved[2:3] == ":":
        clock = time.fromisoformat(saved)
        return (clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6) / 86_400
    return serial_date(datetime.fromisoformat(saved).replace(tzinfo=None), date1904)


class SheetReader:
    """`merges` and `arrays` are whole once `rows` has run out."""

    def __init__(
        self, book: Book, sheet: str, strings: list[str], formats: dict[str | None, str | None], results: SavedResults
    ) -> None:
        self.merges: list[str] = []
        self.arrays: list[ArrayEntry] = []
        self._book = book
        self._sheet = sheet
        self._strings = strings
        self._formats = formats
        self._results = results
        self._shared: dict[str | None, Formula] = {}
        self._placeholder_arrays: list[Area] = []

    def rows(self, elements: Iterable[tuple[str, Element]]) -> Iterator[list[FileCell]]:
        row = 0
        for _, element in elements:
            if element.tag == "row":
                previous = row
                row = int(element.get("r") or row + 1)
                if not previous < row <= MAX_ROWS:
                    raise damaged(f"the rows of sheet {self._sheet!r} are out of order or out of range")
                yield self._cells(element, row)
            elif element.tag == "mergeCell":
                self.merges.append(element.attrib["ref"])

    def _cells(self, row_element: Element, row: int) -> list[FileCell]:
        cells: list[FileCell] = []
        column = 0
        if self._placeholder_arrays:
            self._placeholder_arrays = [area for area in self._placeholder_arrays if area.bottom >= row]
        format_of = self._formats.get
        for cell in row_element.findall("c"):
            address = cell.get("r")
            column = _column_of(address.rstrip(digits)) if address else column_after(column, None)
            parts = len(cell)
            if not parts:
                continue
            # Most cells are typed numbers, and most of the time of reading a file is spent in this loop.
            saved = parts == 1 and cell.get("t", "n") == "n" and cell.findtext("v")
            if saved and not self._placeholder_arrays:
                cells.append((row, column, stored_number(saved), None, format_of(cell.get("s"))))
                continue
            value = self._value(cell)
            formula = None
            if (stored := cell.find("f")) is not None and (formula := self._formula(cell, stored, row, column)):
                formula = formula[:MAX_FORMULA_CHARS]
                value = self._result(cell, value, row, column)
            elif self._placeholder_arrays and any(area.contains(row, column) for area in self._placeholder_arrays):
                continue
            if formula or (value is not None and value != ""):
                cells.append((row, column, value, formula, format_of(cell.get("s"))))
        return cells

    def _value(self, cell: Element) -> Value:
        kind = cell.get("t")
        saved = cell.findtext("v")
        if kind == "inlineStr" and (inline := cell.find("is")) is not None:
            return text_of(inline)
        if kind == "s" and saved:
            return self._strings[abs(int(saved))]
        return typed_value(kind, saved, self._book.date1904)

    def _formula(self, cell: Element, stored: Element, row: int, column: int) -> str | None:
        kind = stored.get("t")
        if kind == "dataTable":
            self._add_array(stored, "data_table", row, column)
            return data_table_formula(stored.get)
        if not stored.text:
            return self._shared[stored.get("si")].text(row, column) if kind == "shared" else None
        formula = shown_formula(unescaped(stored.text)[:MAX_FORMULA_CHARS], self._book.linked_books)
        if kind == "shared":
            self._shared[stored.get("si")] = Formula.parse(formula, row, column)
        elif kind == "array":
            self._add_array(stored, "spill" if cell.get("cm") else "array", row, column)
        return formula

    def _add_array(self, stored: Element, kind: ArrayKind, row: int, column: int) -> None:
        entry = ArrayEntry(range=stored.get("ref") or cell_name(row, column), kind=kind)
        # Excel marks every formula that could spill, even when it gives one value.
        if kind != "spill" or Area.parse(entry.range).size > 1:
            self.arrays.append(entry)
        if self._results.are_placeholders:
            self._placeholder_arrays.append(Area.parse(entry.range))

    def _result(self, cell: Element, saved: Value, row: int, column: int) -> Value:
        """None if the formula was never calculated."""
        results = self._results
        results.formulas += 1
        is_missing = saved is None or (saved == "" and cell.find("v") is None and cell.find("is") is None)
        # A result that is marked as text or as FALSE is no library's stand-in.
        if not is_missing and not (results.are_placeholders and cell.get("t", "n") == "n"):
            return saved
        results.missing += 1
        results.first_missing = results.first_missing or f"{quote_sheet(self._sheet)}!{cell_name(row, column)}"
        return None


def data_table_formula(get: Callable[[str], str | None]) -> str:
    """`get` gives the attributes of its `f`."""
    first, second = ("#REF!" if is_on(get(f"del{n}")) else get(f"r{n}") or "" for n in (1, 2))
    if is_on(get("dt2D")):
        return f"=TABLE({first},{second})"
    return f"=TABLE({first},)" if is_on(get("dtr")) else f"=TABLE(,{first})"
