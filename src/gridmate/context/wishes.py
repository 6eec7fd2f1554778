"""Turns an inquiry into wishes for cells, and says how much each source of them counts."""

from collections.abc import Iterable, Sequence

from gridmate.context.canvas import Canvas, Why
from gridmate.context.chooser import Chooser
from gridmate.context.focus import Focus, spellings_of
from gridmate.context.index import WorkbookIndex
from gridmate.context.inquiry import Inquiry
from gridmate.context.mentions import cells_quoted, places_hinted, places_mentioned
from gridmate.context.question import Question, Spellings
from gridmate.context.search import Hit, Search
from gridmate.workbook.addresses import Range
from gridmate.workbook.dependencies.links import Block

_MOST_RANGES = 50
_TELLING = 4.0
"""The score of a hit on one telling word."""
_LONG_TEXT = 8_000


def choose_cells(canvas: Canvas, inquiry: Inquiry, changed: Sequence[Block] = (), matches_only: bool = False) -> None:
    """`changed` are the cells that were edited since the last question, the most telling first."""
    index = canvas.index
    selection = blocks_at(index, inquiry.selection)
    home = selection[0].sheet if selection else None
    search = Search(index, Question.read(inquiry.question, index.vocabulary, inquiry.today), home)
    question, hits = search.question, search.hits()
    certainty = min(1.0, search.strength / _TELLING)
    earlier = _earlier_search(index, inquiry, question, certainty)
    periods = question.periods or (
        _selected_period(index, selection) if not earlier or question.points_at_selection else earlier.question.periods
    )
    chooser = Chooser(canvas, Focus(search, periods, sure=bool(question.periods)))
    depth = 0.9 if question.wants_reasons else 0.35

    _wish_for_selection(chooser, selection, question, pointed_at=question.points_at_selection or certainty < 0.8)
    for block in blocks_at(index, inquiry.pins):
        chooser.wish(3, chooser.area, block, Why("pinned", "pinned to this session"), 0.05)
    for block in places_mentioned(index, inquiry.question):
        small = block.area.size <= 200
        chooser.wish(
            2 if small else 0.9, chooser.area, block, Why("mentioned", "named in the question"), depth / 2, _LONG_TEXT
        )
    sheets = search.sheet_relevance()
    likely = [*sorted(sheets, key=lambda sheet: -sheets[sheet])[:2], *([home] if home else list(index.sheets)[:1])]
    for block in places_hinted(index, inquiry.question, list(dict.fromkeys(likely))):
        chooser.wish(
            0.4 if question.periods else 0.9,
            chooser.area,
            block,
            Why("mentioned", "may be named in the question"),
            depth,
        )
    for number, cells in cells_quoted(index, inquiry.question):
        for place, block in enumerate(cells):
            chooser.wish(
                0.9 / (1 + len(cells) / 8 + place / 4), chooser.area, block, Why("mentioned", f"holds {number}"), depth
            )

    weight = max(certainty, 0.3) * (0.6 if selection and question.points_at_selection else 1)
    _wish_for_hits(chooser, search, hits, weight, depth)
    if earlier:
        _wish_for_hits(
            chooser,
            earlier,
            earlier.hits()[:30],
            0.9 - 0.5 * certainty,
            depth,
            Why("earlier", "matched an earlier question"),
        )
    if matches_only:
        chooser.run(least=0.26 * weight)
        return
    for place, block in enumerate(changed):
        chooser.wish(0.3 / (1 + place / 4), chooser.area, block, Why("changed", "changed since the last question"), 0.6)
        chooser.wish(0.15 / (1 + place / 4), chooser.dependents, block, 1)
    _wish_for_background(
        chooser, index, hits, sheets | ({home: max(0.5, sheets.get(home, 0))} if home else {}), certainty
    )
    chooser.run()


def blocks_at(index: WorkbookIndex, ranges: Iterable[Range]) -> list[Block]:
    """Ranges on sheets that are gone are passed over."""
    found = (Block(sheet.id, each.area) for each in ranges if (sheet := index.workbook.find_sheet(each.sheet)))
    return list(found)[:_MOST_RANGES]


def _earlier_search(index: WorkbookIndex, inquiry: Inquiry, question: Question, certainty: float) -> Search | None:
    """A follow-up such as "and in 2027?" is about what the questions before it were."""
    if not inquiry.earlier_questions or (certainty == 1 and len(question.words) > 3):
        return None
    texts: list[str] = []
    for text in reversed(inquiry.earlier_questions[-4:]):
        texts.append(text[:300])
        if len(text.split()) > 4:
            break
    asked = " ; ".join([*reversed(texts), inquiry.question[:300]])
    return Search(index, Question.read(asked, index.vocabulary, inquiry.today))


def _selected_period(index: WorkbookIndex, selection: list[Block]) -> list[Spellings]:
    for sheet, area in selection[:1]:
        for header in index.layout(sheet).headers_over(area.top):
            if area.left in header.periods:
                return [spellings_of(header.periods[area.left])]
    return []


def _wish_for_selection(chooser: Chooser, selection: list[Block], question: Question, pointed_at: bool) -> None:
    why = Why("selected", "selected")
    for place, block in enumerate(selection):
        sheet, area = block
        small = area.size <= 60 and place < 5
        relevance = 4 if small else 1.5 if pointed_at else 0.5
        chooser.wish(relevance, chooser.area, block, why, (1.6 if pointed_at else 0.5) / 4, _LONG_TEXT)
        if small:
            chooser.wish(
                0.5 if pointed_at else 0.1,
                chooser.nearby,
                sheet,
                area.top,
                area.left,
                Why("nearby", "near the selection"),
            )
            chooser.wish(1 if pointed_at else 0.2, chooser.around, sheet, area.top, area.left, why)
            effects = question.wants_effects
            chooser.wish(
                1.2 if effects else 0.25 if pointed_at else 0.05, chooser.dependents, block, 6 if effects else 1
            )


def _wish_for_hits(
    chooser: Chooser, search: Search, hits: list[Hit], weight: float, depth: float, because: Why | None = None
) -> None:
    words = search.question.words
    for rank, (relevance, sheet, line, column, slots) in enumerate(hits):
        relevance *= weight
        named = ", ".join(words[slot] for slot in slots if slot < len(words))
        why = because or Why(
            "matched",
            f"matches {named}" if named else "in the period asked for" if slots else "under a matching heading",
        )
        if column:
            chooser.wish(relevance, chooser.column, sheet, *column, why, depth)
            continue
        chooser.wish(relevance, chooser.line, sheet, line, why, depth)
        if rank < 8:
            start = (line.labels or line.values)[0]
            chooser.wish(
                relevance * (0.25 if line.values else 0.6),
                chooser.nearby,
                sheet,
                line.row,
                start,
                Why("nearby", "near a match"),
            )
            chooser.wish(relevance * 0.7, chooser.profile, sheet, Block.of_cell(sheet, line.row, start).area)
        if rank < 3 and line.values and not because:
            first = Block.of_cell(sheet, line.row, line.values[0])
            chooser.wish(relevance * (0.6 if search.question.wants_effects else 0.08), chooser.dependents, first, 3)


def _wish_for_background(
    chooser: Chooser, index: WorkbookIndex, hits: list[Hit], sheets: dict[int, float], certainty: float
) -> None:
    """The key cells, and then the other lines of the likeliest sheets, for when the words have missed their mark."""
    for blocks, name in zip(index.key_cells, ("output", "input", "check"), strict=True):
        for place, (sheet, area) in enumerate(blocks):
            relevance = (0.25 - 0.17 * certainty) / (1 + place / 10)
            chooser.wish(relevance, chooser.line_at, sheet, area.top, area.left, Why("key", f"a key {name}"))
    for hit in hits[:20]:
        sheets[hit.sheet] = max(sheets.get(hit.sheet, 0), hit.relevance * 0.6)
    for sheet, each in index.sheets.items():
        relevance = 0.012 + 0.08 * sheets.get(sheet, 0)
        lines = each.clues.lines
        chooser.wish(
            relevance * min(2, 0.8 + 20 / (len(lines) + 1)),
            chooser.lines,
            sheet,
            iter(lines),
            Why("nearby", "room was left"),
        )
        if each.extent and (sheets.get(sheet, 0) > 0.5 or not lines):
            chooser.wish(relevance, chooser.area, Block(sheet, each.extent), Why("nearby", "room was left"), 0)
