"""How a fill counts on from the cells before it: 2024, 2025; FY25; Q4 2025; month ends."""

import calendar
import math
import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import pairwise

from gridmate.workbook.layout.display import style_of
from gridmate.workbook.ordering import MONTHS
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import is_number

Series = Callable[[int], float | str]
"""Gives the value so many places after the last of the cells."""

_YEARS = range(1900, 2201)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS)
# A quarter, a half or a month, which comes round again, or any other number.
_PART = re.compile(rf"(?<![A-Za-z])(Q[1-4]|H[12]|{_MONTH})(?![A-Za-z])|(\d{{1,15}})")
_IN_A_YEAR = {"Q": 4, "H": 2}
# Excel keeps 15 significant digits, so 0.1, 0.2 goes on with 0.3.
_DIGITS = 15


def series_from(cells: Sequence[Cell], date1904: bool) -> Series | None:
    """None unless they go up or down in equal steps. A single cell counts on by one, if it is a period."""
    values = [cell.value for cell in cells]
    texts = [value for value in values if isinstance(value, str)]
    numbers = [value for value in values if is_number(value)]
    if len(texts) == len(values):
        return _labels(texts)
    if len(numbers) < len(values):
        return None
    if style_of(cells[-1].format) == "date" and (months := _months(numbers, date1904)):
        return months
    step = _step(numbers) if len(cells) > 1 or _is_period(cells[0]) else None
    return (lambda places: float(f"{numbers[-1] + places * step:.{_DIGITS}g}")) if step else None


def follows(before: Cell, cell: Cell) -> bool:
    """Whether the two are periods. Amounts may look like years, but are seldom one apart."""
    if _is_year(cell):
        return is_number(before.value) and before.value + 1 == cell.value
    return _is_period(before) and _is_period(cell)


def _is_period(cell: Cell) -> bool:
    if isinstance(cell.value, str):
        return bool(_PART.search(cell.value))
    return is_number(cell.value) and (style_of(cell.format) == "date" or _is_year(cell))


def _is_year(cell: Cell) -> bool:
    return cell.value in _YEARS and "," not in (cell.format or "")


def _step(numbers: Sequence[float]) -> float | None:
    steps = [after - before for before, after in pairwise(numbers)] or [1]
    return steps[-1] if all(math.isclose(step, steps[-1]) for step in steps) else None


def _months(serials: Sequence[float], date1904: bool) -> Series | None:
    """Dates that keep their day of the month, or are all its last."""
    start = date(1904, 1, 1) if date1904 else date(1899, 12, 30)
    if len(serials) < 2 or not all(0 <= serial < (date.max - start).days and serial % 1 == 0 for serial in serials):
        return None
    days = [start + timedelta(serial) for serial in serials]
    are_ends = all((day + timedelta(1)).day == 1 for day in days)
    counts = [12 * day.year + day.month - 1 for day in days]
    step = _step(counts)
    if not step or not (are_ends or len({day.day for day in days}) == 1):
        return None

    def later(places: int) -> float:
        year, month = divmod(counts[-1] + places * int(step), 12)
        year = min(max(year, start.year), date.max.year)
        last = calendar.monthrange(year, month + 1)[1]
        return (date(year, month + 1, last if are_ends else min(days[-1].day, last)) - start).days

    return later


def _labels(texts: Sequence[str]) -> Series | None:
    """The words around the numbers are those of the last, so 2024A, 2025E goes on with 2026E."""
    last = texts[-1]
    shapes = {(_PART.split(text)[0], *(bool(part[1]) for part in _PART.finditer(text))) for text in texts}
    parts = list(_PART.finditer(last))
    if len(shapes) > 1 or not parts:
        return None
    if any(part[1] for part in parts):
        return _seasons(texts)
    columns = zip(*([int(part[2]) for part in _PART.finditer(text)] for text in texts), strict=True)
    steps = [_step(column) for column in columns]
    if None in steps or not any(steps):
        return None

    def later(places: int) -> str:
        moves = iter(int(step or 0) * places for step in steps)
        return _PART.sub(lambda part: _like(part[2], int(part[2]) + next(moves)), last)

    return later


def _seasons(texts: Sequence[str]) -> Series | None:
    """Quarters, halves or months, each with or without its year."""
    last = texts[-1]
    parts = [part[1] for part in _PART.finditer(last)]
    if len(parts) > 2 or sum(map(bool, parts)) > 1:
        return None
    name = next(filter(None, parts))
    length = _IN_A_YEAR[name[0]] if name[1].isdigit() else len(MONTHS)
    counts = [sum(_place_of(part, length) for part in _PART.finditer(text)) for text in texts]
    steps = {after - before if len(parts) > 1 else (after - before) % length for before, after in pairwise(counts)}
    step = steps.pop() if steps else 1
    if steps or not step:
        return None

    # May is as short in full.
    letters = None if any(len(part[1] or "") > 3 for text in texts for part in _PART.finditer(text)) else 3

    def later(places: int) -> str:
        year, place = divmod(counts[-1] + places * step, length)
        season = f"{name[0]}{place + 1}" if name[1].isdigit() else MONTHS[place][:letters]
        return _PART.sub(lambda part: season if part[1] else _like(part[2], year), last)

    return later


def _place_of(part: re.Match[str], length: int) -> int:
    """In quarters, halves or months."""
    if part[2]:
        return int(part[2]) * length
    if part[1][1].isdigit():
        return int(part[1][1]) - 1
    return [month[:3] for month in MONTHS].index(part[1][:3])


def _like(digits: str, number: int) -> str:
    """With as many leading zeros. As in Excel, a label never goes below zero."""
    return str(abs(number)).zfill(len(digits) if digits.startswith("0") else 0)
