"""Finds and ranks the lines and columns that a question's words point to, with a bound on the work."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from gridmate.context import weights
from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.context.postings import rows_in
from gridmate.context.question import Question
from gridmate.context.scoring import Filled, Scorer, merge
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.lines import Line

# These bound the work of a search, whatever the size of the workbook.
_MOST_CANDIDATES, _MOST_HITS = 200, 80  # Rows scored, and hits kept: more than a context has room for.
_CANDIDATES_A_PART, _HITS_A_PART = 80, 8  # For each further thing that a question asks for.
_ROWS_A_TERM = 40  # A term with more rows cannot pick one by itself.
_COMMON_TERM, _SAMPLE = 200, 3  # The rows of so common a term are records, and a few show what they are like.
_VERY_COMMON_TERM = 800  # Crossing so many rows with other terms is slow, so it is done for one such term only.
_CROSSED_TERMS = 8  # The rarest narrow the rows most.
_BEST_HEADINGS, _SECTION_ROWS = 5, 15  # A section of a model seldom has more lines.
_LONG_SHEET = 2_000  # Rows. A longer sheet is data.


class Hit(NamedTuple):
    score: float
    sheet: int
    line: Line
    column: tuple[Header, int] | None
    """Set if the hit is one column of a table, and the line its header's."""
    own: Filled
    """What its own label gives."""
    filled: Filled
    """The same, with its column and its surroundings."""


class _Postings(NamedTuple):
    rows: dict[str, dict[int, int]]
    """For each term of the question, its set of rows on each page of a sheet."""
    counts: dict[str, int]

    @staticmethod
    def of(index: SheetIndex, question: Question) -> "_Postings":
        rows: dict[str, dict[int, int]] = {}
        wanted = question.terms.keys()
        for number, page in index.pages.items():
            for term, held in page.rows_with(wanted).items():
                rows.setdefault(term, {})[number] = held
        return _Postings(rows, {term: sum(map(int.bit_count, pages.values())) for term, pages in rows.items()})


class Search:
    def __init__(self, index: WorkbookIndex, question: Question, selected_sheet: int | None = None) -> None:
        self.question = question
        self._index = index
        self._selected_sheet = selected_sheet
        self._postings = {sheet: _Postings.of(each, question) for sheet, each in index.sheets.items()}
        rows_with: Counter[str] = Counter()
        for postings in self._postings.values():
            for term, count in postings.counts.items():
                rows_with[term] += min(count, weights.MATCHES_COUNTED)
        rows = sum(min(each.row_count, weights.ROWS_COUNTED) for each in index.sheets.values())
        self.scorer = Scorer(question, rows, rows_with)
        self._in_sheets = {sheet: sum(self.scorer.in_sheet(each).values()) for sheet, each in index.sheets.items()}
        scored = [
            hit
            for sheet, numbers in self._candidates().items()
            for number in sorted(numbers)
            for hit in self._score_row(index.sheets[sheet], number)
        ]
        scored.sort(key=lambda hit: -hit.score)
        self.strength = scored[0].score if scored else 0.0
        """The best score."""
        scored = list(self._few_from_long_sheets(scored))
        by_part = [_best_for_part(scored, part, question.telling) for part in question.parts]
        self.certainty = min(1.0, self.strength / weights.TELLING_SCORE)
        self.doubt = self._doubt(scored[:1] + [scored[ranked[0][1]] for ranked in by_part if ranked])
        """From 0 to 1: how much of the question its best hits leave unexplained, as when it is put in other words."""
        self.hits = _by_relevance(scored, by_part, self.scorer) if scored else []
        """The best first, each with its relevance, from 0 to 1."""

    def _doubt(self, best: list[Hit]) -> float:
        telling = self.question.telling
        explained = sum(
            min(1, max((hit.filled.get(slot, 0) for hit in best), default=0) / weights.EXPLAINS_A_WORD)
            for slot in telling
        )
        return 1 - self.certainty * explained / max(len(telling), 1)

    def sheet_relevance(self) -> dict[int, float]:
        """For the sheets whose name or title the question uses."""
        most = max([weights.TELLING_HEADING, *self._in_sheets.values()])
        return {sheet: worth / most for sheet, worth in self._in_sheets.items() if worth}

    def partial_matches(self) -> list[Hit]:
        """The hits with figures whose own label has a telling word. A label that comes again comes later."""
        seen: Counter[str] = Counter()
        found = []
        for _, hit in self.hits:
            worth = sum([worth for slot, worth in hit.own.items() if slot in self.question.telling])
            if worth and hit.line.values and not hit.column:
                found.append((weights.faded(worth, seen[hit.line.label], weights.MAIN_REPEAT_HALVED_AT), hit))
                seen[hit.line.label] += 1
        return [hit for _, hit in sorted(found, key=lambda entry: -entry[0])]

    def _candidates(self) -> dict[int, set[int]]:
        """The rows of the rarest terms and the likeliest sheets come first."""
        worth = {term: sum(slots.values()) for term, slots in self.scorer.worth.items()}
        best = max((worth[term] for each in self._postings.values() for term in each.rows), default=0)
        least = weights.NEGLIGIBLE_TERM * best
        terms = []
        for sheet, postings in self._postings.items():
            bonus = weights.SELECTED_SHEET_FIRST if sheet == self._selected_sheet else 0
            promising = (term for term in postings.rows if worth[term] > least)
            terms += [(-worth[term] - self._in_sheets[sheet] - bonus, sheet, term) for term in promising]
        rows: dict[int, set[int]] = {}
        total = 0
        for _, sheet, term in sorted(terms):
            held = rows.setdefault(sheet, set())
            total -= len(held)
            held.update(self._rows_of(self._postings[sheet], term))
            total += len(held)
            if total > _MOST_CANDIDATES + _CANDIDATES_A_PART * len(self.question.parts[1:]):
                break
        for sheet, row in self._best_headings(rows):
            rows[sheet].update(number for number, _ in self._index.sheets[sheet].sheet.rows(row, row + _SECTION_ROWS))
        return rows

    def _rows_of(self, postings: _Postings, term: str) -> Iterable[int]:
        """Of a term with too many rows, the first, and those that have the question's other rare terms too."""
        rows = postings.rows[term]
        count = postings.counts[term]
        if count <= _ROWS_A_TERM:
            return rows_in(rows.items())
        first = list(islice(rows_in(rows.items()), _ROWS_A_TERM if count < _COMMON_TERM else _SAMPLE))
        rarest = sorted(postings.counts, key=lambda each: (postings.counts[each], each))
        if count > _VERY_COMMON_TERM and term != next(each for each in rarest if postings.counts[each] > _ROWS_A_TERM):
            return first
        slots = set(self.question.terms[term])
        for other in rarest[:_CROSSED_TERMS]:
            if slots.isdisjoint(self.question.terms[other]):
                theirs = postings.rows[other]
                both = {page: common for page, mine in rows.items() if (common := mine & theirs.get(page, 0))}
                if both:
                    rows = both
                    slots.update(self.question.terms[other])
        return [*first, *islice(rows_in(rows.items()), _ROWS_A_TERM // 2)]

    def _few_from_long_sheets(self, scored: list[Hit]) -> Iterator[Hit]:
        """A long table gives a few rows, and none that is far behind its best. The rest is for a query."""
        best: dict[int, float] = {}
        taken: Counter[int] = Counter()
        for hit in scored:
            if not hit.column and self._index.sheets[hit.sheet].row_count > _LONG_SHEET:
                taken[hit.sheet] += 1
                behind = hit.score < weights.FAR_BEHIND * best.setdefault(hit.sheet, hit.score)
                if taken[hit.sheet] > (_ROWS_A_TERM // 4 if behind else _ROWS_A_TERM):
                    continue
            yield hit

    def _best_headings(self, rows: dict[int, set[int]]) -> list[tuple[int, int]]:
        """The lines under them are candidates too, since their own labels may be no more than "Total" or "Closing"."""
        found = [
            (-worth - self._in_sheets[sheet], sheet, row)
            for sheet, numbers in rows.items()
            for row in numbers & self._index.layout(sheet).marks.keys()
            for heading in self._index.layout(sheet).marks[row].headings
            if (worth := sum(self.scorer.in_text(heading.text).values())) > weights.TELLING_HEADING
        ]
        return [(sheet, row) for _, sheet, row in sorted(found)[:_BEST_HEADINGS]]

    def _score_row(self, index: SheetIndex, number: int) -> Iterator[Hit]:
        scorer = self.scorer
        headers = index.layout.header_rows.get(number, ())
        is_pasted = index.sheet.id in self._index.roles.pasted_sheets
        for line in index.lines(number):
            if headers and any(each.left <= line.left <= each.right for each in headers):
                continue
            own = scorer.in_text(line.label) if headers else scorer.in_line(index, line)
            only_filler = bool(own) and max(own) < len(self.question.words) and self.question.telling.isdisjoint(own)
            if (headers and (only_filler or not own)) or (only_filler and is_pasted):
                continue
            filled = merge(dict(scorer.in_surroundings(index, line)), own)
            merge(filled, scorer.in_best_column(line, own), 1 if own else weights.IN_HEADER_ALONE)
            if not filled:
                continue
            odds = scorer.odds_of_period(line)
            if not own:
                odds *= weights.NO_OWN_MATCH
            if not line.values:
                odds *= weights.NO_VALUES
            if self.question.telling and self.question.telling.isdisjoint(filled):
                odds *= weights.ONLY_PERIOD
            if only_filler:
                odds *= weights.ONLY_FILLER
            score = sum(filled.values()) * odds * self._odds_of_role(index, line)
            if index.sheet.id == self._selected_sheet:
                score *= weights.ON_SELECTED_SHEET
            yield Hit(score, index.sheet.id, line, None, own, filled)
        for header in headers:
            yield from self._score_columns(index, header, number)

    def _odds_of_role(self, index: SheetIndex, line: Line) -> float:
        roles = self._index.roles
        if roles.feeds_output(index.sheet.id, line.row):
            return weights.FEEDS_OUTPUT
        if line.row in index.layers.hidden.rows and not index.is_folded:
            return weights.HIDDEN_ROW
        if index.sheet.id not in roles.pasted_sheets:
            return 1
        if len(line.texts) >= len(line.labels) + len(line.values):
            return weights.PASTED_TEXT
        return 1 if self._in_sheets[index.sheet.id] > weights.TELLING_HEADING else weights.PASTED

    def _score_columns(self, index: SheetIndex, header: Header, number: int) -> Iterator[Hit]:
        for column, named in self.scorer.in_columns(header).items():
            if column not in header.periods and (line := index.line(number, column)):
                filled = merge(dict(self.scorer.in_surroundings(index, line)), named)
                score = sum(filled.values()) * (weights.NO_TIMELINE if self.question.periods else 1)
                yield Hit(score, index.sheet.id, line, (header, column), named, filled)


def _best_for_part(scored: list[Hit], part: frozenset[int], telling: frozenset[int]) -> list[tuple[float, int]]:
    """The places of its best hits, with their scores.

    The other parts count a little in a hit's surroundings, as they may name the entity, and not at all in its label.
    """
    ranked = []
    telling_here = part & telling
    for place, hit in enumerate(scored):
        if not telling_here.isdisjoint(hit.filled):
            within = sum([worth for slot, worth in hit.filled.items() if slot in part])
            around = sum([worth for slot, worth in hit.filled.items() if slot not in part and slot not in hit.own])
            share = (within + weights.OTHER_PARTS * around) / sum(hit.filled.values())
            ranked.append((hit.score * share, place))
    return sorted(ranked, key=lambda entry: -entry[0])[:_HITS_A_PART]


def _by_relevance(scored: list[Hit], by_part: list[list[tuple[float, int]]], scorer: Scorer) -> list[tuple[float, Hit]]:
    """A hit is judged against the best of all, against the best for each of its words and each part of the question,
    which may be about several things, and by its label alone, since the surroundings may have misled.
    """
    by_label = sorted(((sum(hit.own.values()), place) for place, hit in enumerate(scored)), key=lambda each: -each[0])
    top = by_label[0][0] or 1
    labels = {
        place: weights.faded(weights.BY_LABEL_ALONE * (worth / top) ** 2, rank, weights.BY_LABEL_HALVED_AT)
        for rank, (worth, place) in enumerate(by_label[: _MOST_HITS // 2])
    }
    said = (place for place, hit in enumerate(scored) if hit.line.values and hit.line.label in scorer.wholly_said)
    for rank, place in enumerate(said):
        labels[place] = max(labels.get(place, 0), weights.faded(weights.WHOLLY_SAID, rank, weights.BY_LABEL_HALVED_AT))
    for ranked in by_part:
        for rank, (score, place) in enumerate(ranked):
            best = ranked[0][0]
            for_part = weights.BEST_FOR_A_PART * min(1, best / weights.TELLING_SCORE) * (score / best) ** 2
            labels[place] = max(labels.get(place, 0), weights.faded(for_part, rank, weights.RIVALS_HALVED_AT))
    leaders: dict[int, float] = {}
    rivals: Counter[int] = Counter()
    hits = []
    for rank, hit in enumerate(scored):
        if rank >= 3 * _MOST_HITS and rank not in labels:
            continue
        share = hit.score / scored[0].score
        relevance = max(weights.faded(share**2, rank, weights.MATCH_HALVED_AT), labels.get(rank, 0))
        for slot in hit.own if not scorer.question.telling.isdisjoint(hit.filled) else ():
            leader = leaders.setdefault(slot, share)
            for_word = weights.BEST_FOR_A_WORD * share**2 / leader
            relevance = max(relevance, weights.faded(for_word, rivals[slot], weights.RIVALS_HALVED_AT))
            rivals[slot] += 1
        hits.append((relevance, hit))
    return sorted(hits, key=lambda entry: -entry[0])[:_MOST_HITS]
