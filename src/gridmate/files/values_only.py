"""Reads an .xls, .xlsb or .ods with calamine, which gives their values and not their formulas.

calamine holds a sheet as one full rectangle, so two cells far apart can take any amount of memory, and it ends the
process when there is none. It therefore runs in a process of its own.
"""

import io
import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from math import isfinite
from typing import BinaryIO

from pydantic import ConfigDict, TypeAdapter
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from gridmate.errors import Code, Refusal
from gridmate.files.number_formats import serial_date
from gridmate.files.tiles import FileCell, Tiler
from gridmate.files.xlsx import fitting
from gridmate.files.xlsx_book import check_sheet_count, check_sheet_names
from gridmate.protocol.changes import (
    MAX_TEXT_CHARS,
    CellError,
    Change,
    SetMerges,
    SetNames,
    SetProperties,
    SetSheet,
    Visibility,
)
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area
from gridmate.workbook.values import Value
from gridmate.worker import Worker

_UNREAD = (
    "Only values can be read from an .xls, .xlsb or .ods file. Its formulas, names, tables and number formats are not"
    " read, and a cell with an error reads as empty. For those, save it as .xlsx."
)
# The library tells these apart only for a file on disk, where an upload must not be left.
_FAILED = (
    "The file has a password, is damaged, is no workbook, or has cells too far apart to be read in this format."
    " Open it in Excel and save it as .xlsx, without a password."
)

# Far longer than the most cells that are allowed take.
_MAX_SECONDS = 300
_EXACT_INTEGERS = 10**15
_SECONDS_A_DAY = 86_400

# The library gives a duration of a day or more in an .ods as it is written there.
_ODS_DURATION = re.compile(r"-?PT[0-9]{1,8}H[0-5][0-9]M[0-5][0-9](?:\.[0-9]{1,6})?S")
_DURATION = TypeAdapter(timedelta, config=ConfigDict(defer_build=True))

_Given = int | float | str | bool | time | date | datetime | timedelta


def read_values(file: BinaryIO, max_cells: int, warn: Callable[[str], None]) -> list[Change]:
    file.seek(0)
    worker = Worker(_MAX_SECONDS)
    try:
        changes, warnings = worker.call(_read, file.read(), max_cells)
    except Refusal as refusal:
        if refusal.code != Code.ENGINE:
            raise
        raise Refusal(Code.UNREADABLE, _FAILED) from None
    finally:
        worker.stop()
    for warning in (_UNREAD, *warnings):
        warn(warning)
    return changes


def _read(content: bytes, max_cells: int) -> tuple[list[Change], list[str]]:
    warnings: list[str] = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return list(_changes(book, Tiler(max_cells), warnings.append)), warnings
    except (CalamineError, OSError):
        raise Refusal(Code.UNREADABLE, _FAILED) from None


def _changes(book: CalamineWorkbook, tiler: Tiler, warn: Callable[[str], None]) -> Iterator[Change]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    check_sheet_count(len(sheets))
    check_sheet_names([sheet.name for sheet in sheets])
    # The library gives dates as dates, so they are all counted from 1900 here.
    yield SetProperties(calculation="automatic", iterative=False, date1904=False, values_only=True)
    yield SetNames(names=[])
    for position, sheet in enumerate(sheets):
        yield SetSheet(sheet=sheet.name, position=position, visibility=_visibility(sheet.visible))
    for sheet in sheets:
        cells = book.get_sheet_by_name(sheet.name)
        yield from tiler.tiles(sheet.name, _rows(cells))
        merges = None
        if cells.merged_cell_ranges is not None:
            ranges = [str(Area(*(index + 1 for index in first + last))) for first, last in cells.merged_cell_ranges]
            merges = fitting(ranges, f"merged ranges on sheet {sheet.name!r}", warn)
        yield SetMerges(sheet=sheet.name, ranges=merges)


def _visibility(visible: SheetVisibleEnum) -> Visibility:
    if visible == SheetVisibleEnum.VeryHidden:
        return "very_hidden"
    return "hidden" if visible == SheetVisibleEnum.Hidden else "visible"


def _rows(sheet: CalamineSheet) -> Iterator[list[FileCell]]:
    if sheet.start is None or sheet.end is None:
        return
    if sheet.end[0] >= MAX_ROWS or sheet.end[1] >= MAX_COLUMNS:
        raise Refusal(Code.TOO_LARGE, f"A sheet has over {MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns.")
    # The rows begin at the top of the sheet, but each at the first column that is in use.
    for row, values in enumerate(sheet.iter_rows(), 1):
        cells: list[FileCell] = []
        for column, given in enumerate(values, sheet.start[1] + 1):
            if given != "":
                value, number_format = _value(given)
                cells.append((row, column, value, None, number_format))
        yield cells


def _value(given: _Given) -> tuple[Value, str | None]:
    """With a number format that tells a date or a time from an amount."""
    match given:
        case str() if _ODS_DURATION.fullmatch(given):
            return _value(_DURATION.validate_python(given))
        case str():
            return given[:MAX_TEXT_CHARS], None
        case bool():
            return given, None
        case datetime():
            return serial_date(given), "yyyy-mm-dd hh:mm:ss"
        case date():
            return serial_date(datetime.combine(given, time())), "yyyy-mm-dd"
        case time():
            since_midnight = datetime.combine(date.min, given) - datetime.min
            return since_midnight.total_seconds() / _SECONDS_A_DAY, "hh:mm:ss"
        case timedelta():
            return given.total_seconds() / _SECONDS_A_DAY, "[h]:mm:ss"
    if not isfinite(given):
        return CellError("#NUM!"), None
    is_whole = given == int(given) and abs(given) < _EXACT_INTEGERS
    return int(given) if is_whole else given, None
