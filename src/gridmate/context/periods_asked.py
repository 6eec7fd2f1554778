"""The periods that a question means, alone or after another question, and the terms that may stand for each."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from math import ceil
from typing import NamedTuple

from gridmate.context import weights
from gridmate.workbook.layout.periods import NUMBER_WORDS, Found, Period, count_key, find_periods

Spellings = list[tuple[str, float]]
"""The terms that may stand for a period, each with how well it does, the best first."""

MOST_PERIODS = 12  # A year of months.
_MONTHS_IN = {"year": 12, "half": 6, "quarter": 3, "month": 1}
_LISTED_COUNT = re.compile(
    r"\b(year|month|quarter|week|period)s? (\d+)(?:,| and| or| to| vs\.?| through|-) ?(\d{1,3})\b", re.IGNORECASE
)
_LAST_OF_YEAR = re.compile(r"\b(?:last|final) (quarter|month|half)(?= (?:of |in )?(?:fy ?)?\d{2,4}\b)", re.IGNORECASE)

_UNIT = "year|half|quarter|month|week|period|one"
_FORWARD = "next|following|subsequent|after|later|on|ahead|out"
_BACK = "last|previous|prior|preceding|before|earlier|ago|back"
_COUNT = "|".join([r"\d{1,2}", *NUMBER_WORDS])
_SHORT_UNITS = {"yr": "year", "qtr": "quarter", "mth": "month", "wk": "week"}
_SHORT_UNIT = re.compile(rf"\b({'|'.join(_SHORT_UNITS)})(s?)\b", re.IGNORECASE)
_ELAPSED = re.compile(rf"\b(?:after|in) ({_COUNT}) (year|quarter|month|week)s?\b", re.IGNORECASE)
_STEP = re.compile(
    rf"""\b(?:
      (?P<first>next|following|subsequent|last|previous|prior|preceding|this|current)[ -](?P<unit>{_UNIT})\b
    | (?:(?P<count>{_COUNT})[ ])?(?P<counted>{_UNIT})s?[ ](?P<second>{_FORWARD}|{_BACK})\b(?![ -]year)
      (?:(?<!on)(?<!out)|(?=\W*$))
    | (?P<alone>after|before|next|previous)(?:wards?|[ ]that)?(?=\W*$)
    )""",
    re.VERBOSE,
)
_RUN = re.compile(rf"\b(?P<way>next|following|previous|prior|preceding) (?P<count>{_COUNT}) (?P<unit>{_UNIT})s\b")
_FROM_TODAY = frozenset({"last", "prior", "previous", "this", "current", "next"})


class Step(NamedTuple):
    """Such as "the year after"."""

    unit: str
    """Empty for "the next one"."""
    by: int


class PeriodsAsked(NamedTuple):
    found: list[Found]
    """Those that it names."""
    steps: list[Step]
    run: list[Step]
    """Each of "the next three years". Only an earlier question says where they start."""
    from_today: list[Period]
    """What "next year" and the like are in the calendar."""
    words: str
    """All that these take up of the text."""

    @staticmethod
    def read(text: str, today: date) -> "PeriodsAsked":
        """`text` is in lower case, with its counts spelt out."""
        matches = list(_STEP.finditer(text))[:2]  # As in "this year against last year".
        found = []
        for each in find_periods(text):
            # "May" is more often the verb, and "one year" of "one year later" is no period.
            is_verb = text[each.start : each.end] == "may" and not re.search(r"\b(in|for|of|about|and) may\b", text)
            if not is_verb and not any(match.start() <= each.start < match.end() for match in matches):
                found.append(each)
        steps = list(map(_step, matches))
        from_today = [
            _moved(Period(today.year, month=today.month * (step.unit == "month")), step)
            for match, step in zip(matches, steps, strict=True)
            if match["first"] in _FROM_TODAY and step.unit in ("year", "month")
        ]
        words = [text[each.start : each.end] for each in found] + [match[0] for match in matches]
        moves = [step for step in steps if step.by]
        return PeriodsAsked(found[:MOST_PERIODS], moves, _run(text), from_today, " ".join(words))

    def meant(self, earlier: Sequence[Period] = ()) -> list[Period]:
        """Those that it names come first. `earlier` are those of the question that it follows on from."""
        named = [each.period for each in self.found]
        completed = [_completed(period, other) for period in named for other in earlier[:1]]
        start = named or earlier
        moved = [_moved(period, step) for period in start[:1] for step in self.steps]
        run = [_moved(period, step) for period in earlier[:1] for step in self.run]
        periods = [*named, *completed, *moved, *run, *self.from_today]
        return list(dict.fromkeys(part for period in periods for part in _with_quarters(period)))[:MOST_PERIODS]


def with_counts_spelt_out(text: str) -> str:
    """Each number of "years 1, 2 and 3" gets its unit, and the last quarter of a year its number.

    "After 4 yrs" becomes year 4.
    """
    text = _SHORT_UNIT.sub(lambda match: _SHORT_UNITS[match[1].lower()] + match[2], text)
    text = _ELAPSED.sub(r"in \2 \1", text)
    for _ in range(3):
        text = _LISTED_COUNT.sub(r"\1 \2 & \1 \3", text)
    names = {"quarter": "Q4", "month": "December", "half": "H2"}
    return _LAST_OF_YEAR.sub(lambda match: names[match[1].lower()], text)


def renumbered(period: Period, word: str) -> list[Period]:
    """What a bare number means after a period: "and 24?" after month 12, or "and 25?" after 2024."""
    match = re.fullmatch(r"(\d{1,3})(?:st|nd|rd|th)?", word)
    number = int(match[1]) if match else NUMBER_WORDS.get(word)
    if not number:
        return []
    if period.year and number < 100:
        return [period._replace(year=period.year // 100 * 100 + number)]
    return [Period(counts=((unit, number),)) for unit, _ in period.counts[:1]]


def _step(match: re.Match[str]) -> Step:
    word = match["first"] or match["second"] or match["alone"]
    return _step_of(word, match["count"] or "1", match["unit"] or match["counted"])


def _run(text: str) -> list[Step]:
    match = _RUN.search(text)
    if not match:
        return []
    unit, by = _step_of(match["way"], match["count"], match["unit"])
    return [Step(unit, each if by > 0 else -each) for each in range(1, abs(by) + 1)]


def _step_of(word: str, written: str, unit: str) -> Step:
    count = NUMBER_WORDS.get(written) or (int(written) if written.isdecimal() else 0)
    if word in ("this", "current"):
        count = 0
    return Step(unit if unit in _MONTHS_IN else "", -count if word in _BACK.split("|") else count)


def _moved(period: Period, step: Step) -> Period:
    def steps_in(unit: str) -> int:
        """The step in this unit. A finer one counts as one."""
        if not step.unit or unit not in _MONTHS_IN:
            return step.by
        months = step.by * _MONTHS_IN[step.unit]
        return int(months / _MONTHS_IN[unit]) or (months > 0) - (months < 0)

    year, quarter, month, _, counts, _ = period
    if month:
        years, place = divmod(month - 1 + steps_in("month"), 12)
        return Period(year and year + years, month=place + 1)
    if quarter and year:
        years, place = divmod(quarter - 1 + steps_in("quarter"), 4)
        return Period(year + years, place + 1)
    if year and (half := dict(counts).get("half")):
        years, place = divmod(half - 1 + steps_in("half"), 2)
        return Period(year + years, counts=(("half", place + 1),))
    # Of "month 3 of year 2", only one count moves.
    moving = step.unit if step.unit in dict(counts) else next((unit for unit, _ in counts), "")
    counts = tuple((unit, number + steps_in(unit) * (unit == moving)) for unit, number in counts)
    quarter = dict(counts).get("quarter", 0)
    return Period(year and year + steps_in("year"), quarter if 0 < quarter <= 4 else 0, counts=counts)


def _completed(period: Period, earlier: Period) -> Period:
    """After March 2026, "September" is September 2026, and "2028" may be March 2028."""
    if not period.year and (period.month or period.quarter):
        return period._replace(year=earlier.year)
    if period.year and not (period.month or period.quarter or period.counts):
        return period._replace(quarter=earlier.quarter, month=earlier.month)
    return period


def _with_quarters(period: Period) -> list[Period]:
    """Few timelines have a column for a half."""
    half = dict(period.counts).get("half")
    if period.year and half in (1, 2):
        return [period, Period(period.year, 2 * half - 1), Period(period.year, 2 * half)]
    return [period]


def exact_spellings(period: Period) -> Spellings:
    """For a period that is known exactly, such as the selected cell's."""
    return [(term, 1.0) for term in reversed(period.terms()) if term[1].isdigit() or "#" in term]


def spellings_of(period: Period) -> Spellings:
    found = list(_calendar_spellings(period))
    if not (period.year and period.quarter):
        counted_year = dict(period.counts).get("year", 0)
        for unit, number in period.counts:
            found += _counted_spellings(unit, number, 0 if unit == "year" else counted_year)
    return sorted(found, key=lambda spelling: -spelling[1])


def _calendar_spellings(period: Period) -> Iterator[tuple[str, float]]:
    year, quarter, month, day, _, _ = period
    if year and month:
        yield f"@{year}m{month}d{day}", 1
        yield f"@{year}m{month}", 1
        yield f"@{year}q{(month + 2) // 3}", weights.MONTH_AS_ITS_QUARTER_OR_YEAR
        yield f"@{year}!", weights.MONTH_AS_ITS_QUARTER_OR_YEAR
        yield f"@m{month}", weights.MONTH_IN_PART
        yield f"@{year}", weights.MONTH_IN_PART
    elif year and quarter:
        yield f"@{year}q{quarter}", 1
        yield f"@q{quarter}", weights.QUARTER_IN_PART
        yield f"@{year}!", weights.QUARTER_IN_PART
    elif year:
        yield f"@{year}!", 1
        yield f"@{year}m12", weights.YEAR_AS_DECEMBER
        yield f"@{year}q4", weights.YEAR_AS_Q4
        yield f"@{year}", weights.YEAR_AS_ANY_PART
    elif month or quarter:
        yield f"@m{month}" if month else f"@q{quarter}", 1
        if day:
            yield count_key("", day), weights.COUNT_WITHOUT_UNIT


def _counted_spellings(unit: str, number: int, of_year: int) -> Iterator[tuple[str, float]]:
    """Year 2 is also month 24 and quarter 8, and month 3 of year 2 is month 15."""
    if of_year and unit in _MONTHS_IN:
        yield count_key(unit, number + 12 * (of_year - 1) // _MONTHS_IN[unit]), weights.COUNT_WITHIN_YEAR
    yield count_key(unit, number), 1
    yield count_key("", number), weights.COUNT_WITHOUT_UNIT
    yield f"~{unit}#{number}", weights.COUNT_BY_PLACE
    months = number * _MONTHS_IN.get(unit, 0)
    if not months:
        return
    for other in ("year", "quarter", "month"):
        if other != unit:
            count = ceil(months / _MONTHS_IN[other])
            yield count_key(other, count), weights.COUNT_CONVERTED
            yield f"~{other}#{count}", weights.COUNT_CONVERTED_LOOSELY
    if unit != "month":
        yield count_key("", months), weights.COUNT_CONVERTED_LOOSELY
    if unit == "year":
        for month in range(months - 1, months - 12, -1):
            yield f"@month#{month}", weights.MONTH_OF_COUNTED_YEAR
            yield f"~month#{month}", weights.MONTH_OF_COUNTED_YEAR
