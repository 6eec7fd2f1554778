"""The periods that a question asks about, as all the ways in which a workbook might head them."""

import re
from collections.abc import Iterator
from datetime import date

from gridmate.workbook.layout.periods import Period, count_key, find_periods

Spellings = list[tuple[str, float]]
"""The terms that may stand for a period, each with how well it does, the best first."""

_MOST_PERIODS = 12
_MONTHS_IN = {"year": 12, "half": 6, "quarter": 3, "month": 1}
_RELATIVE = re.compile(r"\b(last|prior|previous|this|current|next) (year|month)\b")
_OFFSETS = {"last": -1, "prior": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_LISTED_COUNT = re.compile(
    r"\b(year|month|quarter|week|period)s? (\d+)(?:,| and| or| to| vs\.?| through|-) ?(\d{1,3})\b"
)


def periods_asked(text: str, today: date) -> tuple[list[Spellings], str]:
    """`text` is in lower case. Also gives the words that the periods took up."""
    for _ in range(3):
        text = _LISTED_COUNT.sub(r"\1 \2 and \1 \3", text)
    found = [each for each in find_periods(text) if text[each.start : each.end] != "may" or "in may" in text]
    periods = [_spellings(each.period) for each in found[:_MOST_PERIODS]] + list(_relative_periods(text, today))
    return periods, " ".join(text[each.start : each.end] for each in found)


def spellings_of(period: Period) -> Spellings:
    """For a period that is known exactly, such as the selected cell's."""
    return [(term, 1.0) for term in reversed(period.terms()) if term[1].isdigit() or "#" in term]


def _spellings(period: Period) -> Spellings:
    year, quarter, month, day, counts, _ = period
    found: Spellings = []
    if year and month:
        found += [(f"@{year}m{month}d{day}", 1), (f"@{year}m{month}", 1), (f"@{year}q{(month + 2) // 3}", 0.7)]
        found += [(f"@{year}!", 0.7), (f"@m{month}", 0.4), (f"@{year}", 0.4)]
    elif year and quarter:
        found += [(f"@{year}q{quarter}", 1), (f"@q{quarter}", 0.5), (f"@{year}!", 0.5)]
    elif year:
        found += [(f"@{year}!", 1), (f"@{year}m12", 0.9), (f"@{year}q4", 0.85), (f"@{year}", 0.8)]
    elif month or quarter:
        found += [(f"@m{month}" if month else f"@q{quarter}", 1), *[(count_key("", day), 0.9)] * bool(day)]
    for unit, number in counts if not (year and quarter) else ():
        found += _counted(unit, number, dict(counts).get("year", 0) if unit != "year" else 0)
    return sorted(found, key=lambda spelling: -spelling[1])


def _counted(unit: str, number: int, of_year: int) -> Iterator[tuple[str, float]]:
    """Year 2 is also month 24 and quarter 8, and month 3 of year 2 is month 15."""
    if of_year and unit in _MONTHS_IN:
        yield count_key(unit, number + 12 * (of_year - 1) // _MONTHS_IN[unit]), 1.05
    yield from ((count_key(unit, number), 1), (count_key("", number), 0.9), (f"~{unit}#{number}", 0.8))
    months = number * _MONTHS_IN.get(unit, 0)
    for other in ("year", "quarter", "month") if months else ():
        if other != unit:
            count = -(-months // _MONTHS_IN[other])
            yield from ((count_key(other, count), 0.85), (f"~{other}#{count}", 0.7))
            yield from [(count_key("", count), 0.7)] * (other == "month")
    if unit == "year" and number:
        yield from ((f"{mark}month#{months - back}", 0.35) for back in range(1, 12) for mark in "@~")


def _relative_periods(text: str, today: date) -> Iterator[Spellings]:
    for word, unit in _RELATIVE.findall(text)[:2]:
        year, month = divmod(today.year * 12 + today.month - 1 + _OFFSETS[word] * _MONTHS_IN[unit], 12)
        yield _spellings(Period(year) if unit == "year" else Period(year, month=month + 1))
