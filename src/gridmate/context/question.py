"""Reads a question into the terms that labels may use for its words, the periods that it means, and its intent."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from itertools import pairwise

from gridmate.context.phrases import INITIALS
from gridmate.context.synonyms import Stems, stems_of, synonyms
from gridmate.workbook.layout.periods import Period, count_key, find_periods

Spellings = list[tuple[str, float]]
"""The keys that may stand for a period, each with how well it does, the best first."""

_MOST_CHARS = 1_500
_MOST_WORDS = 60
_MOST_PERIODS = 12
_MONTHS_IN = {"year": 12, "half": 6, "quarter": 3, "month": 1}
_SYNONYM, _SCATTERED, _PART, _MISSPELT, _SHORTENED, _FILLER = 0.95, 0.8, 0.6, 0.85, 0.7, 0.3

_FILLER_WORDS = """
    calculate calculation compute work worked walk through explain understand help drive driven feed feeds come comes go
    goes make makes made built build put together derive based behind figure number cell row column line tab sheet model
    workbook look looks seem really high low big far apart compare comparison versus vs between against over under per
    out up down off not no use used using need want know see say says here there right wrong each same other than more
    less most like get gets end last final first latest next year years month months assume assumed assuming one two
"""
_ARITHMETIC_WORDS = (
    "percent percentage change average amount difference sum total increase decrease highest lowest share"
)
_EXPLAIN = re.compile(
    r"\b(why|explain\w*|walk|driv\w+|driven|feed\w*|behind|calculat\w+|comput\w+|deriv\w+|built|build\w*|break\w*|formula|"
    r"trace|logic|based on|(come|comes|coming) from|(go|goes|going|flow\w*) into|(made|makes?|making|adds?) up|worked|"
    r"put together|components?|inputs?|depends? on|determin\w+|arriv\w+|source\w*|bridge|consist\w*|compos\w+|hard.?coded|"
    r"how (?!much|many|big|long|far|high|large|low|often))"
)
_POINTING = re.compile(
    r"\b(this|these|here|selected|selection|highlighted)\b(?! (year|month|quarter|model|deal|workbook))|^\W*(\w+\W+){0,5}(it|that)\b"
)
_DOWNSTREAM = re.compile(
    r"\b(affect\w*|impact\w*|depends? on (this|it)|used? (by|in|this)|uses|(flows?|feeds?|goes) (in)?to|happens?|what if|if (i|we))\b"
)
_START = re.compile(
    r"\b(first|initial|opening|entry|at (the )?(start|close|closing|outset|beginning)|day one|going.in)\b"
)
_END = re.compile(
    r"\b(last|final|terminal|exit|maturity|penultimate|latest|most recent|current|ending|(the|at) end(?! of (\d|'|fy|year|month|q\d)))\b"
)
_TOTAL = re.compile(r"\b(total|overall|sum|altogether|combined)\b")
_FOLLOWING_ON = re.compile(
    r"^\W*(and|but|or|so|now|then|also|ok\w*|same|(what|how) about)\b|\b(it|its|that|those|them|they|instead|too|as well|the same)\b"
)
_RELATIVE = re.compile(r"\b(last|prior|previous|this|current|next) (year|month)\b")
_OFFSETS = {"last": -1, "prior": -1, "previous": -1, "this": 0, "current": 0, "next": 1}
_SECOND_COUNT = re.compile(
    r"\b(year|month|quarter|week|period)s? (\d+)(?:,| and| or| to| vs\.?| versus| through|-) ?(\d{1,3})\b"
)


@dataclass(frozen=True)
class Question:
    words: Stems
    """Each word and each period is a slot that a label may fill. The periods' slots come after the words'."""
    terms: Mapping[str, Mapping[int, float]]
    """How well each term fills each slot."""
    pairs: frozenset[tuple[str, str]]
    periods: list[Spellings]
    about_start: bool
    about_end: bool
    wants_reasons: bool
    wants_effects: bool
    wants_total: bool
    points_at_selection: bool
    follows_on: bool
    """It leans on the question before it."""

    @staticmethod
    def read(text: str, vocabulary: Mapping[str, list[str]], today: date) -> "Question":
        if len(text) > _MOST_CHARS:
            text = f"{text[: _MOST_CHARS // 2]} {text[-_MOST_CHARS // 2 :]}"
        lower = _SECOND_COUNT.sub(r"\1 \2 and \1 \3", text.lower())
        found = [each for each in find_periods(lower) if lower[each.start : each.end] != "may"][:_MOST_PERIODS]
        periods = [*(_spellings(each.period) for each in found), *_relative_periods(lower, today)]
        in_periods = {word for each in found for word in stems_of(lower[each.start : each.end])}
        stems = stems_of(text)[-_MOST_WORDS:]
        terms = _Terms(stems, vocabulary, in_periods)
        for place, spellings in enumerate(periods):
            for key, fit in spellings:
                terms.add(key, [len(stems) + place], fit)
        return Question(
            words=stems,
            terms=terms.found,
            pairs=frozenset(pairwise(stems)),
            periods=periods,
            about_start=bool(_START.search(lower)),
            about_end=bool(_END.search(lower)),
            wants_reasons=bool(_EXPLAIN.search(lower)),
            wants_effects=bool(_DOWNSTREAM.search(lower)),
            wants_total=bool(_TOTAL.search(lower)),
            follows_on=bool(_FOLLOWING_ON.search(lower)) or in_periods.union(_filler()).issuperset(stems),
            points_at_selection=bool(_POINTING.search(lower)),
        )


class _Terms:
    def __init__(self, stems: Stems, vocabulary: Mapping[str, list[str]], in_periods: set[str]) -> None:
        self.found: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._vocabulary, self._meant = vocabulary, [{each} for each in stems]
        weak = [each in _filler() or each in in_periods for each in stems]
        for slot, each in enumerate(stems):
            self.add(each, [slot], _FILLER if weak[slot] else _PART if each in _arithmetic() else 1)
            if each.isdecimal() and each not in in_periods:
                self.add(count_key("", int(each)), [slot], _SYNONYM)
            elif each.isalpha() and not weak[slot]:
                self._add_other_spellings(slot, each)
        for size in (2, 3, 4):
            for start in range(len(stems) - size + 1):
                slots = list(range(start, start + size))
                if not any(weak[slot] for slot in slots):
                    self.add("".join(stems[slot][0] for slot in slots), slots, _SHORTENED if size > 2 else _FILLER)
                if size == 2:
                    self.add(stems[start] + stems[start + 1], slots, _SYNONYM)
        self._add_concepts(weak)

    def add(self, term: str, slots: list[int], fit: float) -> None:
        """A term for several words is worth more than one for a single word, but less than one for each."""
        share, known = fit * (0.45 + 0.55 / len(slots)), self.found[term]
        for slot in slots:
            known[slot] = max(known.get(slot, 0), share)

    def _add_other_spellings(self, slot: int, word: str) -> None:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        known = self._vocabulary.get(word[0], [])
        place = bisect_left(known, word)
        present = known[place : place + 1] == [word]
        unknown = not present and word not in _lexicon()
        if 2 <= len(word) <= 6:
            self.add(INITIALS + word, [slot], _MISSPELT if len(word) > 2 else _PART)
        for longer in known[place : place + 6] if len(word) >= 3 else ():
            if longer.startswith(word):
                self.add(longer, [slot], _FILLER if present else _PART)
        for size in range(3, len(word) - 1):
            self.add(word[:size], [slot], _SHORTENED if size > 3 else _FILLER)
            if unknown and len(word) - size > 2:
                self.add(word[size:], [slot], _PART)
        if len(word) >= (4 if unknown else 6):
            choices = known + _lexicon_by_letter().get(word[0], []) if unknown else known
            for near, _, _ in process.extract(
                word, choices, scorer=OSA.distance, score_cutoff=1 + (len(word) > 7), limit=4
            ):
                self.add(near, [slot], _MISSPELT if unknown else _PART)
                if unknown:
                    self._meant[slot].add(near)

    def _add_concepts(self, weak: list[bool]) -> None:
        known, matches = synonyms(), list(self._named_concepts())
        for concept, slots, fit in matches:
            if any(set(slots) < set(others) and sure == _SYNONYM for _, others, sure in matches):
                fit *= _PART  # "Sales" means less in "cost of sales".
            if len(slots) == 1 and weak[slots[0]]:
                fit *= _FILLER
            elif all(self._meant[slot] & _arithmetic() for slot in slots):
                fit *= _PART
            for part in known.needs.get(concept, ()):
                for term in known.concepts.get(part, [])[:1] or part:
                    self.add(term, slots, fit * _PART)
            self.add(concept, slots, fit)

    def _named_concepts(self) -> Iterator[tuple[str, list[int], float]]:
        """Names whose words stand together, in any order and with a few others between."""
        for start, meant in enumerate(self._meant):
            for name, concept in (entry for each in sorted(meant) for entry in synonyms().by_first_stem.get(each, ())):
                slots = [start]
                for word in name[1:]:
                    nearby = (slots[-1] + step for step in (1, 2, -1, 3, -2, -3, 4))
                    slot = next(
                        (
                            at
                            for at in nearby
                            if 0 <= at < len(self._meant) and at not in slots and word in self._meant[at]
                        ),
                        None,
                    )
                    if slot is None:
                        break
                    slots.append(slot)
                else:
                    yield concept, slots, _SYNONYM if slots == list(range(start, start + len(name))) else _SCATTERED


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
    elif month:
        found.append((f"@m{month}", 1))
    years = dict(counts).get("year", 0)
    for unit, number in counts if not (year and quarter) else ():
        months = number * _MONTHS_IN.get(unit, 0)
        if years and unit != "year" and months:  # Month 3 of year 2.
            found += [(count_key(unit, number + 12 * (years - 1) // _MONTHS_IN[unit]), 1)]
        found += [(count_key(unit, number), 1), (count_key("", number), 0.9), (f"~{unit}#{number}", 0.8)]
        for other, size in _MONTHS_IN.items() if months else ():
            if other != unit and (count := -(-months // size)):
                found += [(count_key(other, count), 0.85), (f"~{other}#{count}", 0.7)]
        if unit == "year" and number:
            found += [
                (count_key("", months), 0.7),
                *((count_key("month", months - back), 0.35) for back in range(1, 12)),
            ]
    return sorted(found, key=lambda spelling: -spelling[1])


def _relative_periods(text: str, today: date) -> Iterator[Spellings]:
    for word, unit in _RELATIVE.findall(text)[:2]:
        year, month = divmod(today.year * 12 + today.month - 1 + _OFFSETS[word] * _MONTHS_IN[unit], 12)
        yield _spellings(Period(year) if unit == "year" else Period(year, month=month + 1))


@cache
def _filler() -> frozenset[str]:
    return frozenset(stems_of(_FILLER_WORDS))


@cache
def _arithmetic() -> frozenset[str]:
    return frozenset(stems_of(_ARITHMETIC_WORDS))


@cache
def _lexicon() -> frozenset[str]:
    return frozenset(word for entries in synonyms().by_first_stem.values() for name, _ in entries for word in name)


@cache
def _lexicon_by_letter() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for word in sorted(_lexicon()):
        found.setdefault(word[0], []).append(word)
    return found
