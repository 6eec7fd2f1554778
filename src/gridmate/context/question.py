"""Reads a question into the terms that labels may use for its words, the periods that it means, and its intent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from gridmate.context.asked_periods import Spellings, periods_asked
from gridmate.context.expansion import Expansion
from gridmate.context.synonyms import Stems, stems_of

_MOST_CHARS = 1_500
_MOST_WORDS = 60

_REASONS = re.compile(
    r"\b(why|explain|walk|driv(e|ing)|feed|behind|calculat|comput|deriv|buil[td]|break|formula|trace|logic|based on"
    r"|com(es?|ing) from|(go(es|ing)?|flow\w*) into|(made|mak\w+|adds?) up|worked|put together|component|input"
    r"|depends? on|determin|arriv|source|bridge|consist|compos|hard.?coded|what('s| is) in"
    r"|how (?!much|many|big|long|far|high|large|low|often))"
)
_EFFECTS = re.compile(
    r"\b(affect|impact|depends? on (this|it)|used (by|in)|uses? (this|it)|(flows?|feeds?|goes) (in)?to|happen"
    r"|if (i|we)\b)"
)
_TOTAL = re.compile(r"\b(total|overall|sum|altogether|combined)\b")
_START = re.compile(r"\b(first|initial|opening|entry|at (the )?(start|close|closing|outset|beginning)|going.in)\b")
_END = re.compile(
    r"\b(last|final|terminal|exit|maturity|penultimate|latest|most recent|current|ending"
    r"|(the|at) end(?! of (\d|'|fy|year|month|q\d)))\b"
)
_POINTING = re.compile(
    r"\b(this|these|here|selected|selection|highlighted)\b(?! (year|month|quarter|model|deal|workbook))"
    r"|^\W*+(\w++\W++){0,5}(it|that)\b"
)
_FOLLOWING_ON = re.compile(
    r"^\W*+(and|but|or|so|now|then|also|ok\w*|same|(what|how) about)\b"
    r"|\b(it|its|that|those|them|they|instead|too|as well|the same)\b"
)


@dataclass(frozen=True)
class Question:
    words: Stems
    """Each word and each period is a slot that a label may fill. The periods' slots come after the words'."""
    telling: frozenset[int]
    """The slots of the words that say what it is about."""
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
        """Of a very long text, only the two ends are read."""
        if len(text) > _MOST_CHARS:
            text = f"{text[: _MOST_CHARS // 2]} {text[-_MOST_CHARS // 2 :]}"
        lower, stems = text.lower(), stems_of(text)
        if len(stems) > _MOST_WORDS:
            stems = stems[: _MOST_WORDS // 2] + stems[-_MOST_WORDS // 2 :]
        periods, period_words = periods_asked(lower, today)
        expansion = Expansion(stems, vocabulary, set(stems_of(period_words)))
        for slot, spellings in enumerate(periods, len(stems)):
            for term, fit in spellings:
                expansion.add(term, [slot], fit)
        return Question(
            words=stems,
            telling=expansion.telling,
            terms=expansion.found,
            pairs=frozenset(pairwise(stems)),
            periods=periods,
            about_start=bool(_START.search(lower)),
            about_end=bool(_END.search(lower)),
            wants_reasons=bool(_REASONS.search(lower)),
            wants_effects=bool(_EFFECTS.search(lower)),
            wants_total=bool(_TOTAL.search(lower)),
            points_at_selection=bool(_POINTING.search(lower)),
            follows_on=bool(_FOLLOWING_ON.search(lower)) or not expansion.telling,
        )
