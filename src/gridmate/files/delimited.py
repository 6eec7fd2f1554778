"""Reads a CSV or TSV as one sheet, with each field in the cell where Excel would put it.

A first pass learns how the file writes numbers and dates, and a second converts. A field that could still mean two
things stays text, and the user is told.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import PurePath
from typing import BinaryIO

from gridmate.errors import Code, Refusal
from gridmate.files.csv_conventions import Conventions
from gridmate.files.csv_fields import Convention, FieldReading, readings
from gridmate.files.decoding import SAMPLE_BYTES, is_text, open_text
from gridmate.files.package import MIB
from gridmate.files.tiles import FileCell, Tiler
from gridmate.files.xlsx_book import NOT_IN_SHEET_NAMES
from gridmate.protocol.changes import (
    MAX_TEXT_CHARS,
    Change,
    SetArrays,
    SetMerges,
    SetNames,
    SetProperties,
    SetSheet,
    SetTables,
)
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, cell_name
from gridmate.workbook.layers import nothing_but_cells

# A row of 500 cells, each as long as Excel allows.
MAX_LINE_CHARS = 16 * MIB

Fields = tuple[int, list[tuple[int, str]]]
"""A row's number, and its fields that are not empty with their columns."""

_END = "\udc00"  # No decoded text holds a lone surrogate.
_NO_SEPARATOR = "\x1f"
# A comma is also a decimal mark and punctuation, so it comes last and loses a tie.
_SEPARATORS = "\t;|,"
_DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\n])"?[,;\t ]*(?:\n|$)', re.IGNORECASE)
_MARKUP = re.compile(r'\s*(?:<(?:\?xml|!doctype|html|table|meta|head|body|style)\b|\{\s*"|\[\s*[{\[])', re.IGNORECASE)
_QUOTED_AS_TEXT = re.compile(r'="([^"]+)"')
_DOUBTS: dict[Convention, str] = {
    "decimal point": (
        "could have a decimal mark or a thousands mark."
        " Save the file with no thousands marks, and with two or four decimals"
    ),
    "day first": "could have the day or the month first. Write dates as 2024-01-31",
}


def read_delimited(
    file: BinaryIO, name: str, tiler: Tiler, progress: Callable[[float], None], warn: Callable[[str], None]
) -> Iterator[Change]:
    size = file.seek(0, 2)
    with open_text(file, warn) as stream:
        text = _Text(stream, lambda: file.tell() / size)
        fields = _Fields(text.separator)
        fields.learn(text.rows(lambda share: progress(share / 2)), tiler)
        sheet = _sheet_name(name)
        yield SetSheet(sheet=sheet, position=0, visibility="visible")
        # A text file has none of these, which is not the same as their being unread, or left from an earlier file.
        yield SetProperties(calculation="automatic", iterative=False, date1904=False, values_only=False)
        yield SetNames(names=[])
        yield SetTables(tables=[])
        yield SetArrays(sheet=sheet, arrays=[])
        yield SetMerges(sheet=sheet, ranges=[])
        yield from nothing_but_cells(sheet)
        yield from tiler.tiles(sheet, map(fields.cells, text.rows(lambda share: progress(0.5 + share / 2))))
    for warning in fields.warnings.values():
        warn(warning)


def _sheet_name(file_name: str) -> str:
    return NOT_IN_SHEET_NAMES.sub("_", PurePath(file_name).stem)[:31].strip("' ") or "Sheet1"


def _likeliest_separator(sample: str) -> str:
    """The one that splits the most lines, and most evenly.

    `csv.Sniffer` and CleverCSV are both misled by a title above the header, which finance exports often have.
    """
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    is_one_column = len(lines) > 1 and "," not in lines[0] and "\t" not in sample and all(map(readings, lines[1:]))
    if is_one_column:
        # Its commas belong to its numbers, unless those are quoted.
        return "," if '"' in sample else _NO_SEPARATOR
    best = max(_SEPARATORS, key=lambda separator: _evenness(sample, separator))
    return best if _evenness(sample, best) else ","


def _evenness(sample: str, separator: str) -> float:
    widths: Counter[int] = Counter()
    stray_quotes = 0
    with suppress(csv.Error):
        for row in csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True):
            if any(map(str.strip, row)):
                widths[len(row)] += 1
                stray_quotes += any(field.endswith('"') for field in row)
    unsplit = widths.pop(1, 0)
    # Titles and notes are not split, but a mark that misses three lines in four is only punctuation.
    if not widths or unsplit > 3 * widths.total():
        return 0
    return widths.total() + max(widths.values()) - stray_quotes / 2


class _Text:
    def __init__(self, stream: io.TextIOWrapper, share_read: Callable[[], float]) -> None:
        self._stream = stream
        self._share_read = share_read
        sample = stream.read(SAMPLE_BYTES).lstrip("\ufeff")
        if not is_text(sample):
            raise Refusal(Code.UNREADABLE, "This is not a workbook or a CSV file, or it is damaged.")
        if _MARKUP.match(sample):
            cause = "This is HTML, XML or JSON, which Gridmate cannot read."
            raise Refusal(Code.UNREADABLE, f"{cause} Save it as .xlsx or CSV.")
        self._declared = _DECLARED_SEPARATOR.match(sample)
        self.separator = self._declared[1] if self._declared else _likeliest_separator(sample)

    def rows(self, progress: Callable[[float], None]) -> Iterator[Fields]:
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=self.separator != " ")
        number = 0
        try:
            for number, row in enumerate(reader, 1):
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise Refusal(Code.UNREADABLE, f"A quotation mark in row {number:,} is never closed.")
                    return
                fields = [(column, field) for column, field in enumerate(map(str.strip, row), 1) if field]
                if fields and (number > MAX_ROWS or fields[-1][0] > MAX_COLUMNS):
                    limit = f"{MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
                    raise Refusal(Code.TOO_LARGE, f"Row {number:,} does not fit on a sheet, which has {limit}.")
                if number % 2_000 == 0:
                    progress(self._share_read())
                yield number, fields
        except csv.Error:
            cause = "a field far longer than a cell can hold, or a quotation mark that is never closed"
            raise Refusal(Code.UNREADABLE, f"Row {number + 1:,} has {cause}.") from None

    def _lines(self) -> Iterator[str]:
        self._stream.seek(0)
        if self._declared:
            self._stream.readline()
        while line := self._stream.readline(MAX_LINE_CHARS):
            if len(line) == MAX_LINE_CHARS:
                raise Refusal(Code.TOO_LARGE, f"A line has over {MAX_LINE_CHARS:,} characters, which is the limit.")
            yield line.lstrip("\ufeff").rstrip("\x1a").replace("\0", "")
        yield _END


class _Fields:
    def __init__(self, separator: str) -> None:
        self.warnings: dict[str, str] = {}
        self._readings = lru_cache(50_000)(readings)
        self._conventions = Conventions(separator)
        self._code_lengths: set[tuple[int, int]] = set()

    def learn(self, rows: Iterable[Fields], tiler: Tiler) -> None:
        count = 0
        for _, fields in rows:
            count += len(fields)
            tiler.check_cells(count)
            for column, field in fields:
                if not _is_digits(field):
                    if found := self._readings(field):
                        self._conventions.note(column, field, found)
                elif field[0] == "0" and len(field) > 1:
                    self._code_lengths.add((column, len(field)))
                else:
                    self._conventions.note_digits(column, field)
        if not count:
            raise Refusal(Code.UNREADABLE, "The file is empty.")

    def cells(self, row: Fields) -> list[FileCell]:
        number, fields = row
        cells: list[FileCell] = []
        for column, field in fields:
            value, number_format = self._read(field, number, column)
            cells.append((number, column, value, None, number_format))
        return cells

    def _read(self, field: str, row: int, column: int) -> FieldReading:
        if _is_digits(field):
            # 10001 is a code, not an amount, in a column that also has 02134.
            return FieldReading(field if (column, len(field)) in self._code_lengths else int(field))
        if len(field) > MAX_TEXT_CHARS:
            self.warnings.setdefault("long", f"{cell_name(row, column)} was cut at {MAX_TEXT_CHARS:,} characters.")
            return FieldReading(field[:MAX_TEXT_CHARS])
        if not (found := self._readings(field)):
            quoted = _QUOTED_AS_TEXT.fullmatch(field)
            return FieldReading(quoted[1] if quoted else field)
        if len(found) == 1:
            return next(iter(found.values()))
        if convention := self._conventions.choose(column, field, found):
            if self._conventions.is_a_guess(column, field, convention):
                guess = f"{cell_name(row, column)} and others like it were read as decimals: {field!r}."
                self.warnings.setdefault("guess", f"{guess} If the point marks thousands, save the file without it.")
            return found[convention]
        kind: Convention = "decimal point" if "decimal point" in found else "day first"
        doubt = f"{cell_name(row, column)} and others like it were kept as text: {field!r} {_DOUBTS[kind]}."
        self.warnings.setdefault(kind, doubt)
        return FieldReading(field)


def _is_digits(field: str) -> bool:
    # Excel keeps 15 digits, so a longer run is a code.
    return len(field) < 16 and field.isdigit() and field.isascii()
