"""Turns a request into candidates: the selection, what the question names or matches, changes, and the background."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import islice

from gridmate.context import weights
from gridmate.context.candidates import CandidateQueue, Detail
from gridmate.context.columns import ColumnPicker
from gridmate.context.index import WorkbookIndex
from gridmate.context.main_lines import MainLine, main_lines
from gridmate.context.mentions import cells_quoted, places_hinted, places_mentioned
from gridmate.context.notation import TEXT_CHARS, Why
from gridmate.context.periods_asked import Spellings, exact_spellings
from gridmate.context.question import ContextRequest, Question
from gridmate.context.render import Listing, show_area
from gridmate.context.search import Hit, Search
from gridmate.workbook.addresses import Range, Region

_MOST_RANGES = 50  # A selection of filtered rows may have thousands.
_SMALL_SELECTION, _FEW_RANGES = 66, 5  # Cells and ranges. Up to here, each range gets its neighbours and dependents.
_SMALL_MENTION = 200  # Cells, which leave most of a tight budget free.
_TOKENS_A_CELL = 6  # A column's letter and a number of six digits.
_SELECTED_CHARS, _MATCHED_CHARS = 8_000, 1_000  # A long text that the user points at is probably the subject.
_LEVELS_OF_EFFECTS, _LEVELS_FROM_MATCH = 6, 3  # Enough to get from an input to an output; a match is less sure.
_EARLIER_QUESTIONS, _EARLIER_CHARS = 4, 300  # A chain of follow-ups is short, and so is each of them.
_KEY_CELLS = 30  # Further ones have too little relevance to be reached.
_HITS_FOR_SHEETS = 20  # Only the best hits say where to look.
_SPARE = Detail(Why("nearby", "there was room"))
_MAIN_LINE, _ON_LIKELY_SHEET = Why("key", "a main line of the model"), Why("nearby", "on a likely sheet")
_NEAR_MATCH = Detail(Why("nearby", "near a match"), weights.DEPTH_ASIDE)
_NEAR_SELECTION = Detail(Why("nearby", "near the selection"), weights.DEPTH_ASIDE)


def choose_cells(
    listing: Listing, request: ContextRequest, changed: Sequence[Region], marked: Sequence[Region]
) -> None:
    """`changed` are the cells that were edited since the last question, the most telling first.

    `marked` are those of the comments, charts and the like that the question asks for.
    """
    sources = _Sources(listing, request)
    sources.add_question()
    sources.add_marked(marked)
    sources.add_changes(changed)
    sources.add_background()
    sources.queue.run()


def choose_matches(listing: Listing, request: ContextRequest) -> None:
    """Only what the question plainly points to."""
    sources = _Sources(listing, request)
    sources.add_question()
    sources.queue.run(least=weights.PLAIN_MATCH * sources.trust)


def regions_at(index: WorkbookIndex, ranges: Iterable[Range]) -> list[Region]:
    """Ranges on sheets that are gone are passed over."""
    found = (Region(sheet.id, each.area) for each in ranges if (sheet := index.workbook.find_sheet(each.sheet)))
    return list(islice(found, _MOST_RANGES))


class _Sources:
    def __init__(self, listing: Listing, request: ContextRequest) -> None:
        self.listing = listing
        self.index = listing.index
        self.request = request
        self.selection = regions_at(self.index, request.selection)
        self.selected_sheet = self.selection[0].sheet if self.selection else None
        self.question = self._read(request.question)
        self.search = Search(self.index, self.question, self.selected_sheet)
        self.certainty = self.search.certainty
        is_vague = self.certainty < weights.VAGUE
        self.about_selection = bool(self.selection) and (self.question.points_at_selection or is_vague)
        self.trust = max(self.certainty, weights.LEAST_TRUST)
        if self.about_selection:
            self.trust *= weights.BESIDE_SELECTION
        self.earlier = self._earlier_search()
        self.leading = self.earlier if self.earlier and self._leans_on_earlier() else self.search
        """The search that reads the question best."""
        self.depth = weights.DEPTH_IF_ASKED_WHY if self.leading.question.wants_reasons else weights.DEPTH
        picker = ColumnPicker(self.leading.scorer, self._periods(), sure=bool(self.leading.question.periods))
        self.queue = CandidateQueue(listing, picker)

    def add_question(self) -> None:
        self._add_selection()
        self._add_pins()
        self._add_mentions()
        self._add_quoted_numbers()
        why = Why("earlier", "matched an earlier question")
        if self.leading is self.earlier:
            self._add_hits(self.leading, 1, why)
            self._add_hits(self.search, self.trust * weights.FOLLOW_UP_ALONE)
            return
        self._add_hits(self.search, self.trust)
        if self.earlier:
            trust = weights.EARLIER - weights.EARLIER_LOST_TO_CERTAINTY * self.certainty
            self._add_hits(self.earlier, trust, why)

    def add_marked(self, marked: Sequence[Region]) -> None:
        detail = Detail(Why("mentioned", "has what the question asks for"), weights.DEPTH_OF_MARKED)
        for place, region in enumerate(marked):
            self.queue.add(
                weights.faded(weights.MARKED, place, weights.MARKED_HALVED_AT), self.queue.area, region, detail
            )

    def add_changes(self, changed: Sequence[Region]) -> None:
        queue = self.queue
        detail = Detail(Why("changed", "changed since the last question"), weights.DEPTH_OF_CHANGED)
        for place, region in enumerate(changed):
            queue.add(weights.faded(weights.CHANGED, place, weights.CHANGED_HALVED_AT), queue.area, region, detail)
            queue.add(
                weights.faded(weights.USES_CHANGED, place, weights.CHANGED_HALVED_AT), queue.dependents, region, 1
            )

    def add_background(self) -> None:
        """The key cells, and the main lines of the model and of likely sheets, for when the words have missed."""
        doubt = self.leading.doubt
        if self.about_selection:
            doubt *= weights.DOUBT_BESIDE_SELECTION
        first = weights.KEY_CELL + weights.KEY_CELL_IN_DOUBT * doubt
        depth = weights.DEPTH_ASIDE if self.certainty < 1 else 0
        for regions, role in zip(self.index.key_cells, ("output", "input", "check"), strict=True):
            detail = Detail(Why("key", f"a key {role}"), depth)
            for place, (sheet, area) in enumerate(regions[:_KEY_CELLS]):
                relevance = weights.faded(first, place, weights.KEY_CELL_HALVED_AT)
                self.queue.add(relevance, self.queue.line_at, sheet, area.top, area.left, detail)
        tables = [Region(sheet, table.area) for sheet, each in self.index.sheets.items() for table in each.profiles]
        for place, table in enumerate(sorted(tables, key=lambda table: -table.area.size)):
            self.queue.add(weights.faded(first, place, weights.TABLE_HALVED_AT), self.queue.profile, table)
        if doubt:
            self._add_partial_matches(min(weights.PARTIAL_IN_DOUBT * doubt, weights.MAIN_AT_MOST))
        found = main_lines(self.index)
        first = weights.MAIN_LINE + weights.MAIN_LINE_IN_DOUBT * doubt
        named = max(self.leading.sheet_relevance().values(), default=0)
        self._add_main_lines(first * (1 - weights.LOST_TO_NAMED_SHEET * named), found.of_workbook, _MAIN_LINE)
        likely = self._likely_sheets()
        for sheet, odds in likely.items():
            self._add_main_lines(
                min(first * odds * weights.ON_LIKELY_SHEET, weights.MAIN_AT_MOST),
                found.of_sheet[sheet],
                _ON_LIKELY_SHEET,
            )
        for sheet, each in self.index.sheets.items():
            if each.extent and (likely.get(sheet, 0) > weights.LIKELY_SHEET or not found.of_workbook):
                self.queue.add(first * weights.SPARE_CELLS, self.queue.area, Region(sheet, each.extent), _SPARE)

    def _add_partial_matches(self, first: float) -> None:
        for place, hit in enumerate(self.leading.partial_matches()):
            relevance = weights.faded(first, place, weights.PARTIAL_HALVED_AT)
            self.queue.add(relevance, self.queue.guess, hit.sheet, hit.line, _why_matched(hit, self.leading.question))

    def _add_main_lines(self, relevance: float, lines: list[MainLine], why: Why) -> None:
        if lines:
            rest = islice(lines, 1, None)
            self.queue.add(relevance * lines[0].weight, self.queue.main_lines, relevance, lines[0], rest, why)

    def _likely_sheets(self) -> dict[int, float]:
        likely = self.leading.sheet_relevance()
        for relevance, hit in self.leading.hits[:_HITS_FOR_SHEETS]:
            likely[hit.sheet] = max(likely.get(hit.sheet, 0), weights.SHEET_OF_MATCH * relevance)
        if self.selected_sheet is not None:
            likely[self.selected_sheet] = max(likely.get(self.selected_sheet, 0), weights.SHEET_OF_SELECTION)
        return likely

    def _show_whole(self, region: Region, detail: Detail) -> None:
        """What the user chose outright goes in whole, if that leaves half the budget for the question."""
        listing = self.listing
        reserve = listing.budget // 2
        most = (listing.room - reserve) // _TOKENS_A_CELL
        cells = self.index.sheets[region.sheet].sheet.cells(region.area)
        if most > 0 and not next(islice(cells, most, None), None):
            listing.room -= reserve
            show_area(listing, region.sheet, region.area, detail.why, detail.chars)
            listing.room += reserve

    def _read(self, text: str) -> Question:
        return Question.read(text, self.index.vocabulary, self.request.today)

    def _leans_on_earlier(self) -> bool:
        return self.question.follows_on and not (self.selection and self.question.points_at_selection)

    def _earlier_search(self) -> Search | None:
        """A follow-up such as "and in 2027?" is about what the questions before it were."""
        question = self.question
        is_vague = self.certainty < 1 and not (self.selection and question.points_at_selection)
        if not self.request.earlier_questions or not (question.follows_on or question.may_follow_on or is_vague):
            return None
        chain = [question]
        for text in reversed(self.request.earlier_questions[-_EARLIER_QUESTIONS:]):
            chain.append(self._read(text[:_EARLIER_CHARS]))
            if not chain[-1].follows_on:
                break
        return Search(self.index, reduce(lambda earlier, later: later.after(earlier), reversed(chain)))

    def _periods(self) -> list[Spellings]:
        """The question's, or else those of the questions before it, or else the selected cell's."""
        carries_over = self.leading is self.earlier or self.question.asked.steps or not self.question.periods
        if self.earlier and carries_over and self.earlier.question.periods:
            return self.earlier.question.periods
        if self.question.periods:
            return self.question.periods
        for sheet, area in self.selection[:1]:
            for header in self.index.layout(sheet).headers_over(area.top):
                if area.left in header.periods:
                    return [exact_spellings(header.periods[area.left])]
        return []

    def _add_selection(self) -> None:
        queue = self.queue
        why = Why("selected", "selected")
        weight = 1 if self.about_selection else weights.SELECTION_IN_PASSING
        for place, region in enumerate(self.selection):
            if region.area.size > _SMALL_SELECTION or place >= _FEW_RANGES:
                if self.about_selection:
                    self._show_whole(region, Detail(why))
                relevance = weights.LARGE_SELECTION_AT_LEAST + weights.LARGE_SELECTION * weight
                queue.add(relevance, queue.area, region, Detail(why, weights.DEPTH_ASIDE, _MATCHED_CHARS))
                continue
            sheet, (top, left, _, _) = region
            depth = weights.DEPTH_OF_SELECTED * max(weight, weights.LEAST_SELECTION_DEPTH)
            queue.add(weights.SELECTED, queue.area, region, Detail(why, depth, _SELECTED_CHARS))
            queue.add(weight, queue.around, sheet, top, left, why)
            queue.add(weight * weights.NEAR_SELECTION, queue.nearby, sheet, top, left, _NEAR_SELECTION)
            if self.question.wants_effects:
                queue.add(weight * weights.USES_SELECTION_IF_ASKED, queue.dependents, region, _LEVELS_OF_EFFECTS)
            else:
                queue.add(weight * weights.USES_SELECTION, queue.dependents, region, 1)

    def _add_pins(self) -> None:
        detail = Detail(Why("pinned", "pinned to this session"), weights.DEPTH_OF_PINNED, _MATCHED_CHARS)
        for region in regions_at(self.index, self.request.pins):
            self._show_whole(region, detail)
            self.queue.add(weights.PINNED, self.queue.area, region, detail)

    def _add_mentions(self) -> None:
        queue = self.queue
        depth = self.depth * weights.DEPTH_OF_MENTIONED
        detail = Detail(Why("mentioned", "named in the question"), depth, _SELECTED_CHARS)
        for region in places_mentioned(self.index, self.request.question):
            self._show_whole(region, detail)
            relevance = weights.MENTIONED if region.area.size <= _SMALL_MENTION else weights.MENTIONED_LARGE
            queue.add(relevance, queue.area, region, detail)
        detail = Detail(Why("mentioned", "may be named in the question"), self.depth)
        relevance = weights.HINTED_BESIDE_PERIOD if self.question.periods else weights.HINTED
        for region in places_hinted(self.index, self.request.question, self._sheets_meant()):
            queue.add(relevance, queue.area, region, detail)

    def _sheets_meant(self) -> list[int]:
        """Where an address without a sheet may lie: on the two that the question names best, or the user's own."""
        named = self.search.sheet_relevance()
        best = sorted(named, key=lambda sheet: -named[sheet])[:2]
        own = [self.selected_sheet] if self.selected_sheet else list(self.index.sheets)[:1]
        return list(dict.fromkeys(best + own))

    def _add_quoted_numbers(self) -> None:
        queue = self.queue
        for number, cells in cells_quoted(self.index, self.request.question):
            why = Why("mentioned", f"holds {number}")
            aside = Detail(why, weights.DEPTH_ASIDE)
            rivals = len(cells) / weights.QUOTED_RIVALS_HALVED_AT
            for place, (sheet, area) in enumerate(cells):
                relevance = weights.QUOTED / (1 + rivals + place / weights.QUOTED_HALVED_AT)
                queue.add(relevance, queue.area, Region(sheet, area), Detail(why, self.depth))
                queue.add(relevance * weights.LINE_OF_QUOTED, queue.line_at, sheet, area.top, area.left, aside)

    def _add_hits(self, search: Search, trust: float, earlier: Why | None = None) -> None:
        queue = self.queue
        question = search.question
        for rank, (share, hit) in enumerate(search.hits):
            relevance = share * trust * (1 - weights.LOST_TO_DOUBT * search.doubt * (rank > 0))
            if relevance < weights.LEAST_RELEVANCE:
                break
            chars = _MATCHED_CHARS if rank < weights.MATCHES_WITH_FULL_TEXT else TEXT_CHARS
            detail = Detail(earlier or _why_matched(hit, question), self.depth, chars)
            if hit.column:
                queue.add(relevance, queue.column, hit.sheet, *hit.column, detail)
                continue
            queue.add(relevance, queue.line, hit.sheet, hit.line, detail)
            if rank < weights.MATCHES_WITH_NEIGHBOURS or question.wants_total:
                self._add_neighbours(relevance, rank, hit, question)
            if rank < weights.MATCHES_WITH_DEPENDENTS and hit.line.values:
                first = Region.of_cell(hit.sheet, hit.line.row, hit.line.values[0])
                uses = weights.USES_MATCH_IF_ASKED if question.wants_effects else weights.USES_MATCH
                queue.add(relevance * uses, queue.dependents, first, _LEVELS_FROM_MATCH)

    def _add_neighbours(self, relevance: float, rank: int, hit: Hit, question: Question) -> None:
        queue = self.queue
        sheet, line = hit.sheet, hit.line
        # The rows of a data table have nothing to do with those beside them.
        tables = self.index.sheets[sheet].profiles
        is_record = len(line.texts) > 1 and any(table.area.contains(line.row, line.left) for table in tables)
        if line.values and not (is_record or line.keyed):
            if question.wants_total and rank < weights.MATCHES_WITH_TOTAL_IF_ASKED:
                queue.add(relevance * weights.TOTAL_BELOW_IF_ASKED, queue.total_below, sheet, line, _NEAR_MATCH)
            elif rank < weights.MATCHES_WITH_NEIGHBOURS:
                queue.add(relevance * weights.TOTAL_BELOW, queue.total_below, sheet, line, _NEAR_MATCH)
        if rank < weights.MATCHES_WITH_NEIGHBOURS:
            if not is_record:
                near = weights.NEAR_MATCH if line.values else weights.NEAR_HEADING
                queue.add(relevance * near, queue.nearby, sheet, line.row, line.left, _NEAR_MATCH)
            queue.add(relevance * weights.TABLE_OF_MATCH, queue.profile, Region.of_cell(sheet, line.row, line.left))


def _why_matched(hit: Hit, question: Question) -> Why:
    words = ", ".join({question.words[slot]: None for slot in hit.own if slot < len(question.words)})
    return Why("matched", f"matches {words}" if words else "matches by its period or heading")
