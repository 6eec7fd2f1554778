"""Periods in any spelling: 2021E, FY21, Q4 '20, Mar-25, 31/12/2024, M30, "the third year"."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from typing import Literal, NamedTuple

PeriodStatus = Literal["", "actual", "forecast"]


class Period(NamedTuple):
    """A place in the calendar, a count such as month 30, or both. Zero stands for a part that is not given."""

    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0
    counts: tuple[tuple[str, int], ...] = ()
    """Each is a unit and a number. The unit of a bare number is empty."""
    status: PeriodStatus = ""

    @classmethod
    def of_date(cls, day: date) -> "Period":
        return cls(day.year, 0, day.month, day.day)

    def joined(self, other: "Period") -> "Period":
        """With what it lacks taken from the other."""
        year, quarter, month, day = (mine or theirs for mine, theirs in zip(self[:4], other[:4], strict=True))
        return Period(year, quarter, month, day, self.counts + other.counts, self.status or other.status)

    def terms(self) -> list[str]:
        """Search terms for each period that this one lies in. They cannot be mistaken for words."""
        year, quarter, month, day, counts, _ = self
        quarter = quarter or (month + 2) // 3
        found = [key for unit, number in counts for key in (count_key(unit, number), count_key("", number))]
        found += [f"@q{quarter}"] * bool(quarter) + [f"@m{month}"] * bool(month)
        if year:
            found += [f"@{year}", f"@{year}q{quarter}" if quarter else f"@{year}!"]
            found += [f"@{year}m{month}"] * bool(month) + [f"@{year}m{month}d{day}"] * bool(day)
        return found


class Found(NamedTuple):
    start: int
    end: int
    period: Period


def count_key(unit: str, number: int) -> str:
    return f"@{unit}#{number}"


_MONTH_NAMES = """
    jan january janvier januar ene enero gennaio janeiro januari;
    feb february fevrier février februar febrero febbraio fevereiro februari;
    mar march mars märz marzo março maart; apr april avril abr abril aprile; may mai mayo maggio maio mei maj;
    jun june juin juni junio giugno junho; jul july juillet juli julio luglio julho;
    aug august aout août ago agosto augustus augusti;
    sep sept september septembre septiembre settembre setembro;
    oct october octobre okt oktober octubre ottobre outubro; nov november novembre noviembre novembro;
    dec december decembre décembre dez dezember dic diciembre dicembre dezembro
"""
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES.split(";"), 1) for name in names.split()}
_NUMBER_NAMES = """
    zero; one first; two second; three third; four fourth; five fifth; six sixth; seven seventh; eight eighth;
    nine ninth; ten tenth; eleven eleventh; twelve twelfth; thirteen thirteenth; fourteen fourteenth;
    fifteen fifteenth; sixteen sixteenth; seventeen seventeenth; eighteen eighteenth; nineteen nineteenth;
    twenty twentieth
"""
NUMBER_WORDS = {name: number for number, names in enumerate(_NUMBER_NAMES.split(";")) for name in names.split()}
_UNIT_NAMES = {
    "year": "year yr y fy año année jahr anno ano jaar",
    "quarter": "quarter qtr q trimestre quartal kwartaal",
    "half": "half h",
    "month": "month mth mo m mes mois monat mese mês maand",
    "week": "week wk w semana",
    "day": "day",
    "": "period p payment instalment installment",
}
_UNITS = {name: unit for unit, names in _UNIT_NAMES.items() for name in names.split()}
_STATUS = re.compile(
    r"\b(?:(actuals?|historical|historic|audited|reported)|forecast\w*|project(?:ed|ions?)|estimated?)\b"
)


def _any_of(names: dict[str, int] | dict[str, str], shortest: int = 1) -> str:
    return "|".join(sorted((name for name in names if len(name) >= shortest), key=len, reverse=True))


_MONTH, _NUMBER, _UNIT = _any_of(_MONTHS), _any_of(NUMBER_WORDS), _any_of(_UNITS, 3)
_YEAR, _MARK = r"(?:19|20)\d\d", r"(?: ?\(?([aefpb])\)?)?"
_DAY = r"([0-3]?\d)(?:st|nd|rd|th)?"


def _year(digits: str) -> int:
    number = int(digits)
    if number > 99:
        return number
    return number + (1900 if number > 79 else 2000)


def _count(written: str) -> int:
    return NUMBER_WORDS[written] if written in NUMBER_WORDS else int(written)


def _status(mark: str | None) -> PeriodStatus:
    if not mark:
        return ""
    return "actual" if mark == "a" else "forecast"


def _counted(unit_name: str, written: str, mark: str | None = None) -> Period:
    unit, number = _UNITS[unit_name], _count(written)
    if unit == "year" and number > 1900:
        return Period(number, status=_status(mark))
    quarter = number if unit == "quarter" and number <= 4 else 0
    year = _year(written) if unit_name == "fy" and len(written) == 2 else 0
    return Period(year, quarter, counts=() if year > 2009 else ((unit, number),), status=_status(mark))


def _numeric_date(first: str, second: str, year: str) -> Period:
    day, month = (int(first), int(second)) if int(first) > 12 else (int(second), int(first))
    return Period(_year(year), 0, month, day) if month <= 12 else Period(_year(year))


def _date(year: str, month: str, day: str | None = None) -> Period:
    return Period(_year(year), 0, _MONTHS.get(month) or int(month), int(day or 0))


def _quarter(year: str, quarter: str, mark: str | None = None) -> Period:
    return Period(_year(year), int(quarter), status=_status(mark))


def _whole_year(year: str, mark: str | None = None) -> Period:
    return Period(_year(year), status=_status(mark))


# Each pattern with what reads its groups. The first that fits wins.
_SPELLINGS: list[tuple[str, Callable[..., Period]]] = [
    (rf"({_YEAR})(?:[-/年]|\.(?=\d+\.))(0?[1-9]|1[0-2])(?:[-/.月]([0-3]?\d))?(?!\d)[月日]?", _date),
    (rf"([0-3]?\d)[-/.]([0-3]?\d)[-/.]({_YEAR}|\d\d)", _numeric_date),
    (rf"{_DAY}[- ](?:of )?({_MONTH})(?:[-., ]+({_YEAR})|-(\d\d))", lambda d, m, y, yy: _date(y or yy, m, d)),
    (rf"({_MONTH})[-. ]+{_DAY}[-, ]+({_YEAR})", lambda m, d, y: _date(y, m, d)),
    (rf"({_MONTH})(?:[-.,' ’]*({_YEAR})|[-' ’]*(\d\d)(?!,))", lambda m, y, yy: _date(y or yy, m)),
    (rf"{_DAY} (?:of )?({_MONTH})", lambda d, m: Period(0, 0, _MONTHS[m], int(d))),
    (rf"({_MONTH})(?: {_DAY})?", lambda m, d: Period(0, 0, _MONTHS[m], int(d or 0))),
    (rf"(?:q([1-4])|([1-4])q)[- '’]*(?:fy)?({_YEAR}|\d\d){_MARK}", lambda q, r, y, s: _quarter(y, q or r, s)),
    (rf"(?:fy ?)?({_YEAR})[-/–]\d\d", lambda y: Period(int(y) + 1)),
    (rf"(?:[fc]ye? ?)?({_YEAR})[- ]?q([1-4])", _quarter),
    (rf"(?:[fc]ye?[- ]?)?({_YEAR})(?:年度?|pf|{_MARK})", _whole_year),
    (rf"(?:(?:cy|fye?) ?['’]?|['’])([1-9]\d){_MARK}", _whole_year),
    (r"['’](0\d)", _whole_year),
    (r"(\d\d)([ae])", _whole_year),
    (rf"({_UNIT}|fy|yr|wk)s?[-. ]*(?:no\.? ?|number |#)?(\d{{1,4}}|{_NUMBER}){_MARK}", _counted),
    (rf"([yqmwph])(\d{{1,3}}){_MARK}", _counted),
    (rf"(\d{{1,4}}(?=st|nd|rd|th)|{_NUMBER})(?:st|nd|rd|th)?[- ](?:\w+ )?({_UNIT})", lambda n, u: _counted(u, n)),
    (rf"(?:(?<=after )|(?<=in )|(?<=at ))(\d{{1,3}}|{_NUMBER}) ({_UNIT})s", lambda n, u: _counted(u, n)),
]
_ANY = re.compile(
    r"(?<![a-zß-öø-ž0-9$.])(?:"
    + "|".join(f"(?P<s{place}>{pattern})" for place, (pattern, _) in enumerate(_SPELLINGS))
    + r")(?![a-zß-öø-ž0-9%]|[.,]\d{3}\b|\.\d)"
)
_STARTS = [*_ANY.groupindex.values(), _ANY.groups + 1]
_READERS = {f"s{at}": (slice(_STARTS[at], _STARTS[at + 1] - 1), read) for at, (_, read) in enumerate(_SPELLINGS)}
_BETWEEN_PARTS = re.compile(r"[\s,/-]*(?:of |in |de )?")
_TIME_WORD = re.compile(rf"\b(?:(?:{_UNIT})s?|fy|yr|mo|wk|time|timeline|age|date)\b")


def find_periods(text: str) -> list[Found]:
    """`text` is in lower case. Neighbours that complete each other, as in "Q3 of 2024", come as one."""
    found: list[Found] = []
    for start, end, period in _parts(text):
        last = found[-1] if found else None
        if last and _BETWEEN_PARTS.fullmatch(text, last.end, start) and _complete_each_other(last.period, period):
            found[-1] = Found(last.start, end, last.period.joined(period))
        else:
            found.append(Found(start, end, period))
    return found


def period_named(text: str) -> Period | None:
    """The period that a cell's text stands for, if it says little else."""
    if len(text) > 60:
        return None
    lower = " ".join(text.lower().split())
    found = find_periods(lower)
    if len(found) != 1 or len((lower[: found[0].start] + lower[found[0].end :]).split()) > 4:
        return None
    return found[0].period


def status_in(text: str) -> PeriodStatus:
    match = _STATUS.search(text.lower())
    if not match:
        return ""
    return "actual" if match[1] else "forecast"


def unit_counted(label: str) -> str | None:
    """The unit that a row or column of 1, 2, 3 counts, if its label says that it counts time."""
    match = _TIME_WORD.search(label.lower()) if len(label) <= 40 else None
    return _UNITS.get(match[0].removesuffix("s"), _UNITS.get(match[0], "")) if match else None


def counted_keys(periods: Mapping[int, Period]) -> Iterator[tuple[str, int]]:
    """Calls a calendar's places year 1, month 1 and so on, with a `~` for a guess: the count may start at the first
    place, at the one after it, or at the first forecast.
    """
    dated = [(place, period) for place, period in sorted(periods.items()) if period.year or period.month]
    if len(dated) < 3:
        return
    per_year = max(Counter(period.year for _, period in dated).values())
    if per_year <= 2:
        unit = "year"
    elif per_year <= 5 and dated[0][1].year:
        unit = "quarter"
    else:
        unit = "month"
    forecast = next((start for start, (_, period) in enumerate(dated) if period.status == "forecast"), 0)
    for start in {0, forecast or 1}:
        yield from ((f"~{unit}#{number}", place) for number, (place, _) in enumerate(dated[start:], 1))


def _parts(text: str) -> Iterator[Found]:
    for match in _ANY.finditer(text):
        groups, read = _READERS[match.lastgroup or ""]
        yield Found(match.start(), match.end(), read(*match.groups()[groups]))


def _complete_each_other(one: Period, other: Period) -> bool:
    same_unit = {unit for unit, _ in one.counts} & {unit for unit, _ in other.counts}
    return not same_unit and not any(mine and theirs for mine, theirs in zip(one[:4], other[:4], strict=True))
