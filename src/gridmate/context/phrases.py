"""A label as the terms by which it can be found."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gridmate.context.synonyms import stems_of, synonyms
from gridmate.text.words import words
from gridmate.workbook.layout.kinds import period_of
from gridmate.workbook.sheet import Cell

INITIALS = "^"
_LONGEST_KEPT = 200
_LONGEST_READ = 4_000


class Phrase(NamedTuple):
    terms: dict[str, int]
    """Its stems, concepts, initials and periods. Each has a bit for every word that it stands for."""
    pairs: frozenset[tuple[str, str]]
    size: int
    aside: int
    """The words in brackets, which a question need not repeat."""


def phrase_of(text: str) -> Phrase:
    return _remembered(text) if len(text) <= _LONGEST_KEPT else _read(text[:_LONGEST_READ])


def numbered(name: str, mark: str) -> str | None:
    """One term for "Customer 14" or "Series B", whose second word says little alone."""
    return f"{name} {mark}" if name.isalpha() and (len(mark) == 1 or (mark.isdecimal() and len(mark) <= 4)) else None


def _read(text: str) -> Phrase:
    stems, known = stems_of(text), synonyms()
    terms: dict[str, int] = {}
    for place, each in enumerate(stems):
        terms[each] = terms.get(each, 0) | 1 << place
        for name, concept in known.by_first_stem.get(each, ()):
            if stems[place : place + len(name)] == name and concept not in known.needs:
                terms[concept] = terms.get(concept, 0) | ((1 << len(name)) - 1) << place
    for place, pair in enumerate(pairwise(stems)):
        if tag := numbered(*pair):
            terms[tag] = 3 << place
    main, bracket, _ = text.partition("(")
    size = (len(stems_of(main)) or len(stems)) if bracket else len(stems)
    if 2 <= size <= 6 and all(map(str.isalpha, stems[:size])):
        for parts in (stems[:size], words(main)):
            terms[INITIALS + "".join(part[0] for part in parts)] = (1 << size) - 1
    if period := period_of(Cell(text), date1904=False):
        terms |= dict.fromkeys(period.terms(), (1 << len(stems)) - 1)
    return Phrase(terms, frozenset(pairwise(stems)), len(stems), (1 << len(stems)) - (1 << size))


_remembered = lru_cache(maxsize=8_192)(_read)
