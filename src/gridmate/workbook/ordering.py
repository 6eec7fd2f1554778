"""The order in which an English Excel sorts values, by Microsoft's "Default sort orders", and what a sort does."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from gridmate.protocol.changes import CellError
from gridmate.workbook.formulas import Formula, Reference
from gridmate.workbook.values import Value, is_number

_SYMBOLS = ' \t\n\r!"#$%&()*,./:;?@[\\]^_`{|}~+<=>'
_PASSED_OVER = "'-\u2010\u2011\u2012\u2013\u2014"
# Unicode gives these no base letter, though a dictionary does.
_BASE_LETTERS = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "ł": "l", "þ": "th", "\u0131": "i"})
# Each group of characters has room for every code point.
_GROUP = 0x110000

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split()  # noqa: SIM905
# Excel's built-in custom lists, by which a pivot table sorts unless it is told not to.
_CUSTOM_LISTS = {
    spelling.casefold(): place for place, name in enumerate(_WEEKDAYS + MONTHS) for spelling in (name, name[:3])
}

PivotKey = tuple[int, float, tuple[object, ...]]
SortKey = tuple[int, float | tuple[object, ...]]


def sorted_places(columns: Sequence[tuple[Sequence[Value], bool]]) -> list[int]:
    """The rows' places, from 0, once sorted by each column in turn. Each column comes with whether it descends.

    Equal rows keep their order, and empty cells come last either way.
    """
    order = list(range(len(columns[0][0])))
    for values, descending in reversed(columns):
        keys = [None if value is None else _key(value) for value in values]
        filled = [place for place in order if keys[place] is not None]
        filled.sort(key=lambda place: keys[place] or (), reverse=descending)
        order = filled + [place for place in order if keys[place] is None]
    return order


def pivot_key(value: Value) -> PivotKey:
    """A pivot table has numbers, weekdays and months, other text without regard to case, truth values, then blanks."""
    if is_number(value):
        return 0, value, ()
    if isinstance(value, str):
        return _pivot_text_key(value.casefold())
    return (3, 0, ()) if value is None else (2, value is True, ())


@lru_cache(maxsize=4_096)
def _pivot_text_key(folded: str) -> PivotKey:
    """The text itself comes last, so that labels which only sort alike stay apart."""
    return 1, _CUSTOM_LISTS.get(folded, len(_CUSTOM_LISTS)), (_text_key(folded), folded)


def moved_in_sort(formula: Formula, down: int) -> Formula:
    """It shifts as in a copy, but for its references that name a sheet, which stay as they are written."""

    def held_still(reference: Reference) -> Reference:
        if not (reference.prefix and reference.rows):
            return reference
        return reference._replace(rows=reference.rows.with_ends(*reference.rows.ends(0), down))

    return formula.rewritten(held_still) if any(each.prefix for each in formula.references) else formula


def _key(value: Value) -> SortKey:
    if isinstance(value, CellError):
        return 3, 0
    if isinstance(value, bool):
        return 2, value
    if isinstance(value, str):
        return 1, _text_key(value)
    return 0, value or 0


def _text_key(text: str) -> tuple[object, ...]:
    """Case never counts. Accents count only between equal letters, and hyphens and apostrophes last of all."""
    folded = unicodedata.normalize("NFKD", text.casefold())
    kept = "".join(char for char in folded if char not in _PASSED_OVER)
    letters = [_weight(char) for char in kept.translate(_BASE_LETTERS) if not unicodedata.combining(char)]
    marks = [(place, char) for place, char in enumerate(folded) if char in _PASSED_OVER]
    accents = [(-place, char) for place, char in enumerate(kept) if not char.isascii()]
    return tuple(letters), tuple(accents), tuple(marks)


@lru_cache(maxsize=4_096)
def _weight(char: str) -> int:
    """Symbols come first, then digits, then letters."""
    if char in _SYMBOLS:
        return _SYMBOLS.index(char)
    group = 1
    if char.isdigit():
        group = 2
    elif char.isalpha():
        group = 3
    return group * _GROUP + ord(char)
