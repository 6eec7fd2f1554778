"""What the model is told of the layers: what a question asks for, what lies on some cells, and what is unread."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from gridmate.context.index import SheetIndex, WorkbookIndex, once_a_sheet
from gridmate.context.layer_wording import TEXT_CHARS, WORDINGS, detail_of, layers_asked_for, places_in_words
from gridmate.context.notation import HIDDEN_MARK, Counted, counted, sheet_name
from gridmate.context.terms import question_in_english, telling_stems
from gridmate.protocol.receipt import Piece, Reason
from gridmate.text.colors import COLOR_NAMES, color_family
from gridmate.text.escape import in_quotes, one_line
from gridmate.text.words import words
from gridmate.workbook import layers
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, Region
from gridmate.workbook.layers import EntryLayer, Layer
from gridmate.workbook.layout.display import show_value
from gridmate.workbook.references import try_locate
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

_LISTED_SHEETS = 3
_COUNT_TOKENS = 24  # Kept free for the line that counts what did not fit.
_MOST_REFUSALS = 10  # Past this, the little room left is not worth wording more items for.
_MOST_SEARCHED = 2_000  # Items of one layer on one sheet, for a question's words. `find` searches all of them.
_MOST_CHARS = 4_000  # A longer question is mostly pasted text.
_PLACES, _PLACES_IF_ASKED = 12, 60
_SAME_COLOR = {"gray": "grey", "amber": "orange"}

_COLORED: tuple[Layer[Any], ...] = (layers.COLORS, layers.CONDITIONAL_FORMATS)
# What people wrote. Other layers' texts mostly repeat cells.
_WRITTEN: tuple[Layer[Any], ...] = (layers.COMMENTS, layers.NOTES, layers.OBJECTS, layers.CHARTS)
_COUNTED: tuple[Layer[Any], ...] = (layers.COMMENTS, layers.NOTES, layers.CHARTS, layers.PIVOTS)
# Of these layers, the items that can change what a cell's figure means.
_BEARING: dict[Layer[Any], Callable[[Any], bool]] = {
    layers.COMMENTS: lambda comment: True,
    layers.NOTES: lambda note: True,
    layers.FILTERS: lambda found: bool(found.criteria),
    layers.VALIDATIONS: lambda rule: rule.kind == "list" or bool(rule.prompt),
    layers.PIVOTS: lambda pivot: True,
    layers.COLORS: lambda colored: colored.strike,
}
_UNREAD_OF_CHARTS = "Unread in charts: second axes, linked axis titles, trendlines, error bars, labels, bubble sizes.\n"
# What a host may be unable to see of a layer that it does read, by its word in `SyncBegin.unseen`.
_UNSEEN: dict[str, tuple[Layer[Any], str]] = {
    "chart_tabs": (layers.CHARTS, "charts on tabs of their own"),
    "sparklines": (layers.OBJECTS, "sparklines"),
    "macros": (layers.OBJECTS, "macros"),
    "data_connections": (layers.OBJECTS, "data connections"),
    "pivot_filters": (layers.PIVOTS, "items that a pivot table leaves out"),
}


class Entry(NamedTuple):
    """One line: an item, or several that differ only in their places."""

    sheet: int
    layer: Layer[Any]
    items: tuple[Any, ...]

    @property
    def areas(self) -> list[Area]:
        return list(map(self.layer.area, self.items))


class LayerListing:
    """Gathers lines under a budget, and counts those for which there was no room."""

    def __init__(self, index: WorkbookIndex, chars: int = TEXT_CHARS) -> None:
        self._index = index
        self._chars = chars
        self._lines: list[Counted] = []
        self._seen: set[tuple[int | None, str, Any]] = set()
        self._left_out = 0
        self._has_chart = False
        self.asked: list[Entry] = []
        """Those that are shown because the question names their kind."""
        self.pieces: list[Piece] = []

    @property
    def tokens(self) -> int:
        return sum(tokens for _, tokens in self._all_lines())

    def write(self) -> str:
        return "".join(text for text, _ in self._all_lines())

    def say(self, text: str, budget: int) -> None:
        line = counted(text + "\n")
        if self.tokens + line[1] <= budget - _COUNT_TOKENS:
            self._lines.append(line)

    def add(self, entries: Iterable[Entry], budget: int, reason: Reason = "nearby", places: int = _PLACES) -> None:
        """`budget` is for all the lines so far."""
        room = budget - _COUNT_TOKENS - sum(tokens for _, tokens in self._lines)
        if room < 0:
            return
        refusals = 0
        for sheet, layer, items in entries:
            home = None if _is_of_workbook(layer, items[0]) else sheet
            entry = Entry(sheet, layer, tuple(item for item in items if (home, layer.name, item) not in self._seen))
            if not entry.items:
                continue
            self._seen.update((home, layer.name, item) for item in entry.items)
            preface = _UNREAD_OF_CHARTS if layer is layers.CHARTS and not self._has_chart else ""
            line = counted(preface + self._line(entry, places)) if refusals < _MOST_REFUSALS else None
            if line is None or line[1] > room:
                refusals += 1
                self._left_out += 1
                continue
            room -= line[1]
            self._lines.append(line)
            self._has_chart |= layer is layers.CHARTS
            if reason == "mentioned":
                self.asked.append(entry)
            where = Range(self._index.sheets[sheet].sheet.name, entry.areas[0])
            self.pieces.append(Piece(str(where), WORDINGS[layer].noun, reason, f"one of the {layer.title}", line[1]))

    def _all_lines(self) -> list[Counted]:
        if not self._left_out:
            return self._lines
        rest = f"{self._left_out:,} more did not fit; read_range or find gives comments, rules and the like.\n"
        return [*self._lines, counted(rest)]

    def _line(self, entry: Entry, places: int) -> str:
        index, (sheet, layer, items) = self._index, entry
        name, areas = index.sheets[sheet].sheet.name, entry.areas
        where = places_in_words(name, areas, places)
        # A chart only floats over its cell.
        is_one_cell = len(areas) == 1 and areas[0].size == 1 and layer is not layers.CHARTS
        if is_one_cell and (naming := str(index.naming(sheet, areas[0].top, areas[0].left))):
            where += f" {in_quotes(naming, 80)}"
        if layer is not layers.HIDDEN and all(index.is_hidden(Region(sheet, area)) for area in areas):
            where += HIDDEN_MARK
        detail = detail_of(layer, items[0], self._chars, partial(_texts_at, index, name))
        if _is_of_workbook(layer, items[0]):
            return f"In the workbook: {detail}\n"
        return one_line(f"{WORDINGS[layer].noun} at {where}: {detail}".removesuffix(": ")) + "\n"


def add_asked(listing: LayerListing, index: WorkbookIndex, question: str, near: Sequence[Region], budget: int) -> None:
    """All of each layer that the question names, and the texts that have its words. Those `near` come first."""
    question = question_in_english(question[:_MOST_CHARS], index.vocabulary)
    asked = layers_asked_for(question)
    if absence := _absence(index, asked):
        listing.say(absence, budget)
    stems = telling_stems(question)
    colors = COLOR_NAMES.intersection(_SAME_COLOR.get(word, word) for word in words(question))
    of_each = [_ranked(index, layer, stems, colors, near) for layer in asked]
    in_turn = filter(None, chain.from_iterable(zip_longest(*of_each)))
    listing.add(in_turn, budget, "mentioned", _PLACES_IF_ASKED)
    listing.add(_with_words(index, stems), budget, "matched")


def entries_bearing_on(index: WorkbookIndex, regions: Iterable[Region]) -> Iterator[Entry]:
    """What a reader of these cells should know even if nobody asks."""
    for sheet, area in regions:
        lookup = index.sheets[sheet].layers
        for layer in _bearing_layers(index.sheets[sheet]):
            if items := lookup.at(layer, area):
                yield from _entries(sheet, layer, filter(_BEARING[layer], items))


def sheets_with_bearing(index: WorkbookIndex) -> set[int]:
    """The only ones on which `entries_bearing_on` can find anything."""
    return {sheet for sheet, each in index.sheets.items() if _bearing_layers(each)}


@once_a_sheet
def _bearing_layers(index: SheetIndex) -> list[Layer[Any]]:
    return [layer for layer, bears in _BEARING.items() if any(map(bears, index.sheet.items(layer) or ()))]


def entries_on(index: WorkbookIndex, region: Region) -> Iterator[Entry]:
    """All that lies on the region. What is the same in each of its cells is cut to it."""
    sheet, area = region
    for layer in WORDINGS:
        items = index.sheets[sheet].layers.at(layer, area)
        if layer is layers.COLORS:
            items = layers.COLORS.within(items, area)
        elif layer.floats and area != WHOLE_SHEET:
            items = [item for item in items if layer.area(item) != WHOLE_SHEET]
        yield from _entries(sheet, layer, items)


def entries_saying(index: WorkbookIndex, regions: Iterable[Region], wanted: str) -> Iterator[Entry]:
    """`wanted` is folded."""
    for sheet, area in regions:
        for layer in WORDINGS:
            items = index.sheets[sheet].sheet.items(layer) or ()
            found = (item for item in items if wanted in layer.text(item).casefold() and layer.area(item).overlap(area))
            yield from _entries(sheet, layer, found)


def entries_with_formula(index: WorkbookIndex, regions: Iterable[Region], wanted: str) -> Iterator[Entry]:
    """`wanted` is folded, and has no dollar signs."""
    for sheet, area in regions:
        for layer in (layer for layer in WORDINGS if layer.has_formulas):
            found = []
            for item in index.sheets[sheet].layers.at(layer, area):
                texts = (formula.text(*layer.area(item)[:2]) for formula in layer.formulas(item))
                if any(wanted in text.replace("$", "").casefold() for text in texts):
                    found.append(item)
            yield from _entries(sheet, layer, found)


def cells_meant(index: WorkbookIndex, entry: Entry) -> Iterator[Region]:
    """The cells without which the entry says little: those under a comment, or in a chart's series."""
    name = index.sheets[entry.sheet].sheet.name
    if entry.layer is layers.CHARTS:
        chart: layers.Chart = entry.items[0]
        sources = (series.values.text(*chart.area[:2]) for series in chart.series if series.values)
        yield from filter(None, (try_locate(index.workbook, source, name) for source in sources))
    elif entry.layer not in (layers.OBJECTS, layers.PROTECTION, layers.GROUPS):
        yield from (Region(entry.sheet, area) for area in entry.areas)


def summary_of(index: WorkbookIndex) -> str:
    """One line that says what there is to ask for. Empty if there is nothing."""
    held: defaultdict[str, list[Any]] = defaultdict(list)
    for each in _included(index):
        for name, items in each.sheet.layers.items():
            if items:
                held[name].append(items)
    parts = []
    for layer in _COUNTED:
        if count := sum(map(len, held[layer.name])):
            parts.append(f"{layer.title} {count:,}")
    if any(found.criteria for found in chain(*held[layers.FILTERS.name])):
        parts.append("filtered rows")
    for layer in (layers.HIDDEN, layers.VALIDATIONS, layers.CONDITIONAL_FORMATS, layers.PROTECTION):
        if held[layer.name]:
            parts.append(layer.title)
    kinds = Counter(item.kind for item in chain(*held[layers.OBJECTS.name]))
    if kinds:
        listed = ", ".join(kind.replace("_", " ") for kind, _ in kinds.most_common(_PLACES))
        parts.append(f"objects, unread but for their text ({listed})")
    return f"Besides cells: {'; '.join(parts)}\n" if parts else ""


def unread_of(index: WorkbookIndex, sheets: Sequence[SheetIndex]) -> str:
    """One line that names what no host has read. Empty if all is read."""
    unread = _unread(index.workbook, [each.sheet for each in sheets if not each.sheet.excluded], WORDINGS)
    return f"Unread, so they may exist: {unread}\n" if unread else ""


def _is_of_workbook(layer: Layer[Any], item: Any) -> bool:
    return layer is layers.OBJECTS and item.is_of_workbook


def _included(index: WorkbookIndex) -> list[SheetIndex]:
    return [each for each in index.sheets.values() if not each.sheet.excluded]


def _absence(index: WorkbookIndex, asked: list[Layer[Any]]) -> str:
    """People call notes comments, so "there are none" is said only if it holds for all that was asked for."""
    sheets = [each.sheet for each in _included(index)]
    if unread := _unread(index.workbook, sheets, asked):
        return f"Unread, so it is not known whether there are any: {unread}"
    if not asked or any(sheet.items(layer) for sheet in sheets for layer in asked):
        return ""
    others = "" if len(sheets) == len(index.sheets) else " outside the excluded sheets"
    return f"The workbook has none of these{others}: {_titles(asked)}"


def _unread(workbook: Workbook, sheets: list[Sheet], among: Collection[Layer[Any]]) -> str:
    """Such as `groups, sparklines; on Plan, colours`."""
    by_sheets: dict[tuple[str, ...], list[Layer[Any]]] = {}
    for layer in among:
        if lacking := tuple([sheet.name for sheet in sheets if layer.name not in sheet.layers]):
            by_sheets.setdefault(lacking, []).append(layer)
    everywhere = by_sheets.pop(tuple(sheet.name for sheet in sheets), [])
    unseen = _unseen(workbook, sheets, [layer for layer in among if layer not in everywhere])
    parts = [", ".join(filter(None, (_titles(everywhere), *unseen)))]
    parts += (f"on {_sheets_listed(list(names))}, {_titles(some)}" for names, some in by_sheets.items())
    return "; ".join(filter(None, parts))


def _unseen(workbook: Workbook, sheets: list[Sheet], among: list[Layer[Any]]) -> Iterator[str]:
    for word, (layer, phrase) in _UNSEEN.items():
        is_moot = layer is layers.PIVOTS and not any(sheet.items(layer) for sheet in sheets)
        if word in (workbook.unseen or ()) and layer in among and not is_moot:
            yield phrase


def _titles(some: list[Layer[Any]]) -> str:
    if all(layer in some for layer in WORDINGS if isinstance(layer, EntryLayer)):
        return "comments, hidden rows, filters, colours, rules, charts and the like"
    return ", ".join(layer.title for layer in some)


def _sheets_listed(names: list[str]) -> str:
    listed = ", ".join(map(sheet_name, names[:_LISTED_SHEETS]))
    return f"{listed} and {len(names) - _LISTED_SHEETS:,} more" if len(names) > _LISTED_SHEETS else listed


def _entries(sheet: int, layer: Layer[Any], items: Iterable[Any]) -> Iterator[Entry]:
    """A comment stands for itself, even beside another with the same text."""
    alike: dict[object, list[Any]] = {}
    for item in items:
        alike.setdefault(_likeness(layer, item), []).append(item)
    return (Entry(sheet, layer, tuple(group)) for group in alike.values())


def _likeness(layer: Layer[Any], item: Any) -> object:
    if layer is layers.MERGES:
        return None
    if layer is layers.PROTECTION:
        return item.area == WHOLE_SHEET
    if layer is layers.OBJECTS:
        return item.kind, item.text
    if isinstance(layer, EntryLayer) and layer.divisible:
        return layer.at(item, WHOLE_SHEET)
    return item


def _ranked(
    index: WorkbookIndex, layer: Layer[Any], stems: frozenset[str], colors: frozenset[str], near: Sequence[Region]
) -> list[Entry]:
    def order(entry: Entry) -> tuple[bool, int, bool, bool]:
        first = entry.items[0]
        is_near = any(sheet == entry.sheet and area.overlap(own) for sheet, area in near for own in entry.areas)
        shared = len(stems & _stems_in(f"{index.sheets[entry.sheet].sheet.name} {layer.text(first)}"))
        is_resolved = layer is layers.COMMENTS and first.resolved
        return not is_near, -shared, is_resolved, index.sheets[entry.sheet].sheet.visibility != "visible"

    entries = [
        entry for each in _included(index) for entry in _entries(each.sheet.id, layer, each.sheet.items(layer) or ())
    ]
    if colors and layer in _COLORED:
        # People disagree on where one colour ends, so if none has the name, all are listed.
        entries = [entry for entry in entries if colors & _color_names(entry.items[0])] or entries
    return [*sorted(entries[:_MOST_SEARCHED], key=order), *entries[_MOST_SEARCHED:]]


def _color_names(item: layers.Colored | layers.ConditionalFormat) -> set[str]:
    colors = [item.fill, item.font]
    if isinstance(item, layers.ConditionalFormat):
        colors += (threshold.color for threshold in item.thresholds)
    return {color_family(color) for color in colors if color}


def _with_words(index: WorkbookIndex, stems: frozenset[str]) -> Iterator[Entry]:
    """A text must have most of a question's words, or it would come with every question about its subject."""
    found = []
    for each in _included(index) if stems else ():
        for its_stems, entry in _written_entries(each):
            shared = len(stems & its_stems)
            if 2 * shared > len(stems):
                found.append((-shared, entry))
    return (entry for _, entry in sorted(found, key=lambda pair: pair[0]))


@once_a_sheet
def _written_entries(index: SheetIndex) -> list[tuple[frozenset[str], Entry]]:
    return [
        (_stems_in(layer.text(item)), Entry(index.sheet.id, layer, (item,)))
        for layer in _WRITTEN
        for item in islice(index.sheet.items(layer) or (), _MOST_SEARCHED)
    ]


@lru_cache(maxsize=2 * _MOST_SEARCHED)
def _stems_in(text: str) -> frozenset[str]:
    return telling_stems(text)


def _texts_at(index: WorkbookIndex, home: str, reference: str) -> Iterator[str]:
    if region := try_locate(index.workbook, reference, home):
        for _, _, cell in index.sheets[region.sheet].sheet.cells(region.area):
            yield show_value(cell, index.workbook.date1904)
