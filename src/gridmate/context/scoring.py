"""What a text, a line or a column is worth as the answer to a question's words.

Each word is worth the rarity of the best term that fills it. It counts in full in a label, less as the label says more
than was asked, and less again in a heading, a title or a sheet's name.
"""

from collections.abc import Mapping
from itertools import islice
from math import log
from weakref import WeakKeyDictionary

from gridmate.context import weights
from gridmate.context.index import SheetIndex, once_a_sheet
from gridmate.context.periods_asked import Spellings
from gridmate.context.postings import key_terms
from gridmate.context.question import Question
from gridmate.context.terms import Phrase, phrase_of, terms_of
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.lines import Line
from gridmate.workbook.layout.periods import count_key, unit_counted

Filled = dict[int, float]
"""What each slot of the question is worth in some text."""

_MOST_COLUMNS = 400  # Bounds the pass over a very wide header.
_FIRST_YEAR = 1_900  # From here a number under "Year" is a calendar year, and not a count.

_columns_by_term: WeakKeyDictionary[Header, dict[str, list[int]]] = WeakKeyDictionary()


class Scorer:
    def __init__(self, question: Question, rows: int, rows_with: Mapping[str, int]) -> None:
        """`rows_with` says how many of the workbook's `rows` have each term."""
        self.question = question
        self.worth: dict[str, Filled] = {}
        for term, slots in question.terms.items():
            rarity = log(2 + (rows + weights.SPARE_ROWS) / (rows_with.get(term, 0) + weights.SPARE_MATCHES))
            self.worth[term] = {slot: fit * rarity for slot, fit in slots.items()}
        self._terms = frozenset(self.worth)
        self._words = set(question.words)
        self.wholly_said: set[str] = set()
        """The texts met so far of which the question has every word."""
        self._texts: dict[str, Filled] = {}
        self._places: dict[int, Filled] = {}
        self._surroundings: dict[object, Filled] = {}
        self._columns: dict[Header, dict[int, Filled]] = {}
        self._odds: dict[tuple[Header, ...], float] = {}

    def in_text(self, text: str) -> Filled:
        if (filled := self._texts.get(text)) is not None:
            return filled
        phrase = phrase_of(text)
        filled = self._texts[text] = self._in_phrase(phrase)
        if phrase.english:
            merge(filled, self._in_phrase(phrase.english))
        if len(filled) >= phrase.size > 0 and len(phrase.terms.keys() & self._words) >= phrase.size:
            self.wholly_said.add(text)
        return filled

    def _in_phrase(self, phrase: Phrase) -> Filled:
        filled: Filled = {}
        if self._terms.isdisjoint(phrase.terms):
            return filled
        covered = 0
        for term in self._terms.intersection(phrase.terms):
            covered |= phrase.terms[term]
            merge(filled, self.worth[term])
        forgiven = (phrase.aside & ~covered).bit_count() * weights.BRACKETS_FORGIVEN
        said = covered.bit_count() / max(phrase.size - forgiven, 1)
        pairs = min(len(phrase.pairs & self.question.pairs), weights.MOST_WORD_PAIRS)
        weight = weights.LABEL_MATCHED + weights.LABEL_COVERED * said + weights.WORD_PAIR * pairs
        return {slot: filled[slot] * weight for slot in sorted(filled)}

    def in_sheet(self, index: SheetIndex) -> Filled:
        if (filled := self._places.get(index.sheet.id)) is not None:
            return filled
        filled = self._places[index.sheet.id] = {}
        if not self._terms.isdisjoint(_terms_of_sheet(index)):
            merge(filled, self.in_text(index.sheet.name), weights.IN_SHEET_NAME)
            for title in index.layout.titles:
                merge(filled, self.in_text(title), weights.IN_TITLE)
        return filled

    def in_line(self, index: SheetIndex, line: Line) -> Filled:
        """In its label, its other texts, and the number or date that it is known by."""
        if len(line.texts) == 1 and not line.keyed and line.left in line.labels:
            return self.in_text(line.texts[0])
        filled: Filled = {}
        for place, text in enumerate(line.texts):
            merge(filled, self.in_text(text), 1 if place < len(line.labels) else weights.IN_OTHER_TEXT)
        if line.keyed:
            for column in line.labels:
                merge(filled, self._in_key(index, line, column))
        else:
            merge(filled, self._in_key(index, line, line.left), weights.IN_FIRST_NUMBER)
            for slot in filled.keys() - range(len(self.question.words)):
                filled[slot] *= weights.PERIOD_IN_TEXT
        return dict(sorted(filled.items()))

    def _in_key(self, index: SheetIndex, line: Line, column: int) -> Filled:
        cell = index.sheet.cell(line.row, column)
        if not isinstance(cell.value, int | float):
            return {}
        header = line.header_over(column)
        unit = None
        if header and self.question.periods and cell.value < _FIRST_YEAR:
            unit = unit_counted(header.names[column])
        filled: Filled = {}
        for term in key_terms(cell.value, cell.format, index.layout.date1904):
            merge(filled, self.worth.get(term, {}), weights.AS_ANY_COUNT if unit else 1)
        if unit:
            merge(filled, self.worth.get(count_key(unit, int(cell.value)), {}))
        return filled

    def in_surroundings(self, index: SheetIndex, line: Line) -> Filled:
        key = index.sheet.id, line.sections, line.parent
        if (filled := self._surroundings.get(key)) is None:
            filled = self._surroundings[key] = dict(self.in_sheet(index))
            for heading, weight in zip(line.sections, weights.IN_SECTIONS, strict=False):
                merge(filled, self.in_text(heading.text), weight)
            if line.parent:
                merge(filled, self.in_text(str(index.sheet.cell(*line.parent).value)), weights.IN_PARENT)
        return filled

    def in_columns(self, header: Header) -> dict[int, Filled]:
        """For the header's columns whose names have words of the question, other than those of a period."""
        if (known := self._columns.get(header)) is not None:
            return known
        known = self._columns[header] = {}
        words = range(len(self.question.words))
        for column in _columns_with(header, self._terms):
            in_name = self.in_text(header.names[column]).items()
            # Or a header that spells out its dates would beat one that gives only the year.
            slots = self.question.telling if column in header.periods else words
            filled = {slot: worth * weights.IN_HEADER for slot, worth in in_name if slot in slots}
            if sum(filled.values()) > weights.TELLING_COLUMN:
                known[column] = filled
        return known

    def in_best_column(self, line: Line, own: Filled) -> Filled:
        """The column of the line whose name adds most to its `own` words."""
        best, most = {}, 0.0
        for header in line.headers:
            for column, named in self.in_columns(header).items():
                gain = sum([worth for slot, worth in named.items() if slot not in own])
                if gain > most and column in line.values:
                    best, most = named, gain
        return best

    def odds_of_period(self, line: Line) -> float:
        """A line is less likely to be meant if it lacks the period that was asked for."""
        periods = self.question.periods
        if not periods or line.keyed:
            return 1
        if line.headers not in self._odds:
            self._odds[line.headers] = _odds_under(line.headers, periods)
        return self._odds[line.headers]


@once_a_sheet
def _terms_of_sheet(index: SheetIndex) -> frozenset[str]:
    return frozenset(term for text in (index.sheet.name, *index.layout.titles) for term in terms_of(text))


def _columns_with(header: Header, terms: frozenset[str]) -> list[int]:
    """Those whose names have any of the terms, and say more than a period."""
    if (by_term := _columns_by_term.get(header)) is None:
        by_term = {}
        for column, name in islice(header.names.items(), _MOST_COLUMNS):
            if " " in name or column not in header.periods:
                for term in terms_of(name):
                    by_term.setdefault(term, []).append(column)
        _columns_by_term[header] = by_term
    return sorted({column for term in by_term.keys() & terms for column in by_term[term]})


def _odds_under(headers: tuple[Header, ...], periods: list[Spellings]) -> float:
    timelines = [header.columns_by_key for header in headers if header.periods]
    if not timelines:
        return weights.NO_TIMELINE
    fits = [next((fit for key, fit in each for keys in timelines if key in keys), 0) for each in periods]
    return weights.HAS_TIMELINE + weights.HAS_PERIOD * sum(fits) / len(fits)


def merge(into: Filled, filled: Filled, weight: float = 1) -> Filled:
    """Each slot keeps its best."""
    for slot, worth in filled.items():
        if worth * weight > into.get(slot, 0):
            into[slot] = worth * weight
    return into
