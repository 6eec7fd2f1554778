"""Ranks the lines, columns and sections of a workbook by how well they answer to a question's words.

Each word is worth the rarity of the best term that fills it. It counts in full in a label, less as the label says more
than was asked, and less again in a heading, a title or a sheet's name.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log
from typing import NamedTuple

from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.context.phrases import phrase_of
from gridmate.context.postings import key_terms, rows_in
from gridmate.context.question import Question
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.lines import Line

Filled = dict[int, float]
"""What each slot of the question is worth in some text."""
_Rows = dict[int, int]

_ROWS_A_TERM = 40
_MOST_CANDIDATES = 700
_MOST_HITS = 150
_MOST_TEXTS = 12
_MOST_COLUMNS = 400
_SECTION_ROWS = 30
_PAIR = 0.2
_IN_HEADER, _IN_PARENT, _IN_SHEET_NAME, _IN_TITLE = 0.9, 0.9, 0.8, 0.65
_IN_SECTIONS = (0.7, 0.6, 0.5)


class Hit(NamedTuple):
    relevance: float
    """From 0 to 1."""
    sheet: int
    line: Line
    column: tuple[Header, int] | None
    """Set if the hit is one column of a table, and the line its header's."""
    words: tuple[int, ...]
    """The slots that its label fills."""


class Search:
    def __init__(self, index: WorkbookIndex, question: Question, home: int | None = None) -> None:
        """`home` is the sheet that the user is on."""
        self.index, self.question, self._home = index, question, home
        self._found = {sheet: _postings(each, question) for sheet, each in index.sheets.items()}
        self._counts = {
            sheet: {term: _count(rows) for term, rows in found.items()} for sheet, found in self._found.items()
        }
        self._worth = self._weigh_terms()
        self._texts: dict[str, Filled] = {}
        self._headers: dict[Header, dict[int, Filled]] = {}
        self._places = {sheet: self._place(each) for sheet, each in index.sheets.items()}
        self.strength = 0.0
        """The score of the best hit. About 4 stands for one telling word."""

    def hits(self) -> list[Hit]:
        """The best first."""
        scored: list[Hit] = []
        for sheet, rows in self._candidates().items():
            index = self.index.sheets[sheet]
            for number in sorted(rows):
                scored += self._score_row(index, number)
        scored.sort(key=lambda hit: -hit.relevance)
        self.strength = scored[0].relevance if scored else 0
        return self._as_relevance(scored) if self.strength else []

    def sheet_relevance(self) -> dict[int, float]:
        """For the sheets whose name or title the question uses."""
        most = max((sum(place.values()) for place in self._places.values()), default=0)
        return {sheet: sum(place.values()) / max(most, 3) for sheet, place in self._places.items() if place}

    def named_columns(self, header: Header) -> dict[int, Filled]:
        """The header's columns whose names fill any slot."""
        if (known := self._headers.get(header)) is None:
            words = len(self.question.words)
            named = ((column, self._in_text(name)) for column, name in islice(header.names.items(), _MOST_COLUMNS))
            known = self._headers[header] = {
                column: {slot: worth * _IN_HEADER for slot, worth in filled.items() if slot < words}
                for column, filled in named
                if filled
                and min(filled) < words
                and sum(filled.values()) > 0.8 + 1.5 * (column in header.periods and " " not in header.names[column])
            }
        return known

    def _weigh_terms(self) -> dict[str, list[tuple[int, float]]]:
        # A long table counts for no more than a sheet of a model, or its words would seem commonplace.
        rows = sum(min(each.row_count, 300) for each in self.index.sheets.values())
        seen: Counter[str] = Counter()
        for counts in self._counts.values():
            for term, count in counts.items():
                seen[term] += min(count, 25)
        return {
            term: [(slot, fit * log(2 + (rows + 30) / (seen[term] + 2))) for slot, fit in slots.items()]
            for term, slots in self.question.terms.items()
        }

    def _in_text(self, text: str) -> Filled:
        if (filled := self._texts.get(text)) is not None:
            return filled
        phrase, filled, covered = phrase_of(text), {}, 0
        for term in phrase.terms.keys() & self._worth.keys():
            covered |= phrase.terms[term]
            for slot, worth in self._worth[term]:
                filled[slot] = max(worth, filled.get(slot, 0))
        if filled:
            said = covered.bit_count() / max(phrase.size - (phrase.aside & ~covered).bit_count() * 0.75, 1)
            weight = 0.5 + 0.5 * said + _PAIR * min(len(phrase.pairs & self.question.pairs), 2)
            filled = {slot: filled[slot] * weight for slot in sorted(filled)}
        self._texts[text] = filled
        return filled

    def _place(self, index: SheetIndex) -> Filled:
        place: Filled = {}
        _merge(place, self._in_text(index.sheet.name), _IN_SHEET_NAME)
        for title in index.layout.titles:
            _merge(place, self._in_text(title), _IN_TITLE)
        return place

    def _candidates(self) -> dict[int, set[int]]:
        """The rows of the rarest terms and the likeliest sheets first, so that the work has a bound."""
        offers = sorted(
            (
                -max(worth for _, worth in self._worth[term])
                - sum(self._places[sheet].values())
                - (sheet == self._home),
                sheet,
                term,
            )
            for sheet, found in self._found.items()
            for term in found
        )
        rows: dict[int, set[int]] = {}
        total = 0
        for _, sheet, term in offers:
            held = rows.setdefault(sheet, set())
            total -= len(held)
            held.update(self._rows_of(sheet, term))
            if (total := total + len(held)) > _MOST_CANDIDATES:
                break
        for sheet, held in rows.items():
            held.update(self._rows_in_sections(self.index.sheets[sheet], held))
        return rows

    def _rows_of(self, sheet: int, term: str) -> Iterable[int]:
        """Where a term has too many rows, those that also have other terms of the question."""
        found, counts = self._found[sheet], self._counts[sheet]
        rows, count, slots = found[term], counts[term], set(self.question.terms[term])
        if count <= _ROWS_A_TERM:
            return rows_in(rows.items())
        first = list(islice(rows_in(rows.items()), _ROWS_A_TERM // (1 if count < 200 else 10)))
        if count > 20 * _ROWS_A_TERM and count > min(each for each in counts.values() if each > _ROWS_A_TERM):
            return first
        for other in sorted(found, key=lambda each: (counts[each], each))[:8]:
            if slots.isdisjoint(self.question.terms[other]):
                theirs = found[other]
                if both := {page: common for page, mine in rows.items() if (common := mine & theirs.get(page, 0))}:
                    rows = both
                    slots.update(self.question.terms[other])
        return [
            *first,
            *(islice(rows_in(rows.items()), _ROWS_A_TERM // 2) if rows is not found[term] or count < 4000 else ()),
        ]

    def _rows_in_sections(self, index: SheetIndex, rows: set[int]) -> list[int]:
        """The rows under the best headings, whose own labels may be no more than "Total" or "Closing"."""
        marks = index.layout.marks
        headings = [
            (sum(self._in_text(h.text).values()), h.row) for row in rows if row in marks for h in marks[row].headings
        ]
        best = [row for worth, row in sorted(headings, reverse=True)[:2] if worth > 3]
        return [number for row in best for number, _ in index.sheet.rows(row + 1, row + _SECTION_ROWS // 2)]

    def _score_row(self, index: SheetIndex, number: int) -> Iterator[Hit]:
        sheet, headers = index.sheet.id, index.layout.header_rows.get(number, ())
        for line in index.lines(number):
            if any(each.left <= (line.labels or line.values)[0] <= each.right for each in headers):
                continue
            own = self._in_line(index, line)
            filled = self._in_surroundings(index, line)
            best, columns = 0.0, {}
            for header in line.headers:
                for column, named in self.named_columns(header).items():
                    gain = sum([worth for slot, worth in named.items() if slot not in own])
                    if gain > best and column in line.values:
                        best, columns = gain, named
            _merge(filled, columns, 1 if own else 0.5)
            _merge(filled, own, 1)
            if score := sum(filled.values()) * self._odds(index, line) * (1 if own else 0.7):
                yield Hit(score, sheet, line, None, tuple(own))
        for header in headers:
            for column, named in self.named_columns(header).items():
                if (
                    column not in header.periods
                    and number == max(header.cells[column])[0]
                    and (line := index.line(number, column))
                ):
                    filled = self._in_surroundings(index, line)
                    _merge(filled, named, 1)
                    yield Hit(
                        sum(filled.values()) * (0.8 if self.question.periods else 1),
                        sheet,
                        line,
                        (header, column),
                        tuple(named),
                    )

    def _in_line(self, index: SheetIndex, line: Line) -> Filled:
        row, own, texts = index.sheet.row(line.row), {}, 0
        if len(line.labels) == 1 and not line.keyed and len(line.label) < 200 and len(row.columns) > 1:
            own = dict(self._in_text(line.label))
            if sum([type(value) is str for value in row.values[:_MOST_TEXTS]]) == 1 and type(row.values[0]) is str:
                return own
        first, last = min(line.labels[:1] + line.values[:1]), max(line.labels[-1:] + line.values[-1:])
        for column, value, _, number_format in zip(*row.between(first, last), strict=True):
            if type(value) is str and (texts := texts + 1) <= _MOST_TEXTS:
                _merge(own, self._in_text(value), 1 if column in line.labels else 0.8)
            elif (column in line.labels or column == first) and isinstance(value, int | float):
                for term in key_terms(value, number_format, index.layout.date1904):
                    _merge(own, dict(self._worth.get(term, ())), 1 if line.keyed else 0.5)
        return own

    def _in_surroundings(self, index: SheetIndex, line: Line) -> Filled:
        filled = dict(self._places[index.sheet.id])
        for heading, weight in zip(line.sections, _IN_SECTIONS, strict=False):
            _merge(filled, self._in_text(heading.text), weight)
        if line.parent:
            _merge(filled, self._in_text(str(index.sheet.cell(*line.parent).value)), _IN_PARENT)
        return filled

    def _odds(self, index: SheetIndex, line: Line) -> float:
        """A line is less likely to be meant if it has no values, or not the period that was asked for."""
        odds = (1 if line.values else 0.6) * (1.1 if index.sheet.id == self._home else 1)
        if not self.question.periods or line.keyed:
            return odds
        timelines = [header.columns_by_key for header in line.headers if header.periods]
        fits = [
            next((fit for key, fit in spellings for keys in timelines if key in keys), 0)
            for spellings in self.question.periods
        ]
        return odds * (0.7 + 0.3 * sum(fits) / len(fits) if timelines else 0.8)

    def _as_relevance(self, scored: list[Hit]) -> list[Hit]:
        """Against the best hit, or the best for one of its words, since a question may be about several things."""
        best: dict[int, float] = {}
        rivals: Counter[int] = Counter()
        hits = []
        for rank, hit in enumerate(scored[: 3 * _MOST_HITS]):
            share = hit.relevance / self.strength
            relevance = share**2 / (1 + rank / 15)
            for slot in hit.words:
                leader = best.setdefault(slot, share)
                relevance = max(relevance, 0.9 * leader * (share / leader) ** 2 / (1 + rivals[slot] / 4))
                rivals[slot] += 1
            hits.append(hit._replace(relevance=relevance))
        return sorted(hits, key=lambda hit: -hit.relevance)[:_MOST_HITS]


def _postings(index: SheetIndex, question: Question) -> dict[str, _Rows]:
    found: dict[str, _Rows] = {}
    wanted = question.terms.keys()
    for number, page in index.pages.items():
        for term in page.terms.keys() & wanted:
            found.setdefault(term, {})[number] = page.terms[term]
    return found


def _count(rows: _Rows) -> int:
    return sum(map(int.bit_count, rows.values()))


def _merge(into: Filled, filled: Filled, weight: float) -> None:
    for slot, worth in filled.items():
        if worth * weight > into.get(slot, 0):
            into[slot] = worth * weight
