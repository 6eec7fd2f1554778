"""The unit that a sheet says a cell counts in, so that "$1.2m" can be right for 1,234 under "USD thousands"."""

import re
from itertools import chain, islice
from math import log10

from gridmate.workbook.layout.units import scale_stated
from gridmate.workbook.sheet import Sheet

_TITLE_ROWS = 6
_FRACTIONS = {-2: re.compile(r"\(%\)|\bin %|, %"), -4: re.compile(r"(?:^|\(|\bin |, )(?:bps?|basis points)\b")}
_PER_UNIT = re.compile(r"\bper\b|\bprice\b|\bEPS\b", re.IGNORECASE)


def stated_unit(sheet: Sheet, row: int, column: int) -> int:
    """A power of ten, from the row's label or else from the sheet's title."""
    labels = [value for value in sheet.row(row).between(1, column - 1).values if isinstance(value, str)]
    for power, mark in _FRACTIONS.items():
        if any(map(mark.search, labels)) and "%" not in (sheet.cell(row, column).format or ""):
            return power
    titles = chain.from_iterable(title.values[:20] for _, title in islice(sheet.rows(1, row), _TITLE_ROWS))
    for text in labels if any(map(_PER_UNIT.search, labels)) else chain(labels, titles):
        if isinstance(text, str) and (scale := scale_stated(text)):
            return round(log10(scale))
    return 0
