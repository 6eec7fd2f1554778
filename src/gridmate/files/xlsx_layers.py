"""Reads all that a worksheet holds besides its cells, in the same pass. What is damaged is left unread."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, cast
from xml.etree.ElementTree import Element

from gridmate.errors import Code, Refusal
from gridmate.files.package import is_on, reading, with_plain_tags
from gridmate.files.styles import Styles, has_switch
from gridmate.files.xlsx_book import Book, SheetPart
from gridmate.files.xlsx_comments import comments_of, notes_of, people_of
from gridmate.files.xlsx_objects import charts_of, charts_on_own_tabs, objects_of, pivots_of
from gridmate.files.xlsx_rules import allowed_by, conditional_formats_of, filters_of, validations_of
from gridmate.files.xlsx_runs import LineRuns, StyleRuns, too_many
from gridmate.protocol import changes as op
from gridmate.protocol.model import Model
from gridmate.workbook import layers
from gridmate.workbook.addresses import MAX_COLUMNS, WHOLE_SHEET, Area, column_letters

MAX_LIST_BYTES = 800_000
"""Of JSON, for the names, the tables, or one sheet's items in a layer. Each travels as one change."""

# An entry for rows takes under 40 bytes.
_LINES_IN_A_CHANGE = MAX_LIST_BYTES // 40
_OF_LINES = {"hidden", "ht", "outlineLevel"}
_KEPT_TAGS = {"autoFilter", "conditionalFormatting", "dataValidation", "sheetProtection", "extLst"}

_Look = tuple[str | None, str | None, bool, bool]
"""Fill, font colour, strike-through, and whether the cell is unlocked."""


class BookLayers:
    """What the sheets' layers share. Each part is read when it is first needed, so that it fails only those."""

    def __init__(self, book: Book) -> None:
        self.book = book

    @cached_property
    def styles(self) -> Styles:
        return Styles(self.book)

    @cached_property
    def people(self) -> dict[str | None, str]:
        return people_of(self.book)

    @cached_property
    def charts_on_own_tabs(self) -> dict[str, list[op.ChartEntry]]:
        return charts_on_own_tabs(self.book)

    @cached_property
    def looks(self) -> dict[str | None, _Look | None]:
        """By the style number that a cell gives. None is the plain look."""
        styles = self.styles
        looks: dict[str | None, _Look | None] = {}
        for number, style in enumerate(styles.of_cells):
            fill, font = layers.own_colors(styles.fill_color(style), styles.font_color(style))
            is_unlocked = any(not is_on(each.get("locked", "1")) for each in style.findall("protection"))
            look = fill, font, has_switch(styles.part(style, "font"), "strike"), is_unlocked
            looks[str(number)] = look if any(look) else None
        return looks | {None: looks.get("0")}


class SheetLayers:
    def __init__(self, shared: BookLayers, sheet: SheetPart) -> None:
        self._shared = shared
        self._book = shared.book
        self._sheet = sheet
        self._kept: defaultdict[str, list[Element]] = defaultdict(list)
        self._rows = LineRuns()
        self._columns = LineRuns()
        self._line_fault: Exception | None = None
        self._look_fault: Exception | None = None
        try:
            with reading("its styles"):
                self._looks = StyleRuns(shared.looks)
        except Refusal as fault:
            self._look_fault = fault

    def noting(self, elements: Iterable[tuple[str, Element]]) -> Iterator[tuple[str, Element]]:
        """Passes on the elements of the sheet's part, and notes what they say of the layers."""
        row = 0
        for entry in elements:
            yield entry
            element = entry[1]
            if element.tag == "row":
                row = int(element.get("r") or row + 1)
                if not _OF_LINES.isdisjoint(element.attrib):
                    self._note_lines(element, row)
                self._note_looks(element, row)
            elif element.tag == "col":
                self._note_lines(element, 0)
                self._note_looks(element, 0)
            elif element.tag in _KEPT_TAGS:
                self._kept[element.tag].append(with_plain_tags(element))

    def changes(self, warn: Callable[[str], None]) -> Iterator[op.Change]:
        """Once all the elements have been passed on."""
        book, part, shared = self._book, self._sheet.part, self._shared
        readers: dict[layers.EntryLayer[Any], Callable[[], Iterable[Model]]] = {
            layers.COMMENTS: lambda: comments_of(book, part, shared.people),
            layers.NOTES: lambda: notes_of(book, part),
            layers.HIDDEN: self._hidden,
            layers.GROUPS: self._groups,
            layers.FILTERS: self._filters,
            layers.VALIDATIONS: lambda: validations_of(self._elements("dataValidation"), book),
            layers.CONDITIONAL_FORMATS: self._conditional_formats,
            layers.COLORS: self._colors,
            layers.CHARTS: self._charts,
            layers.PIVOTS: lambda: pivots_of(book, part),
            layers.PROTECTION: self._protection,
            layers.OBJECTS: lambda: objects_of(book, part, self._elements("sparkline")),
        }
        for layer, read in readers.items():
            try:
                with reading(layer.title):
                    changes = list(self._changes_of(layer, list(read())))
            except Refusal as fault:
                cause = "there are too many" if fault.code == Code.TOO_LARGE else "that part of the file is damaged"
                warn(f"The {layer.title} of sheet {self._sheet.name!r} were not read: {cause}.")
                changes = [layer.change_of(self._sheet.name, None)]
            yield from cast(list[op.Change], changes)

    def _changes_of(self, layer: layers.EntryLayer[Any], entries: list[Any]) -> Iterator[op.SetItems]:
        parts: list[tuple[list[Any], Area | None]] = [(entries, None)]
        if layer in (layers.HIDDEN, layers.GROUPS):
            # Columns come first, and are too few to fill a change.
            parts = [(entries[:_LINES_IN_A_CHANGE], None)]
            for start in range(_LINES_IN_A_CHANGE, len(entries), _LINES_IN_A_CHANGE):
                rows = entries[start : start + _LINES_IN_A_CHANGE]
                parts.append((rows, Area.parse(rows[-1].range)._replace(top=Area.parse(rows[0].range).top)))
        for part, within in parts:
            change = layer.change_of(self._sheet.name, part, within)
            if entries and len(change.model_dump_json().encode()) > MAX_LIST_BYTES:
                raise too_many()
            yield change

    def _note_lines(self, element: Element, row: int) -> None:
        try:
            if self._line_fault is None and row:
                self._rows.add(element, row, row, "ht")
            elif self._line_fault is None:
                self._columns.add(element, *_span_of(element), "width")
        except (Refusal, ValueError, LookupError) as fault:
            self._line_fault = fault

    def _note_looks(self, element: Element, row: int) -> None:
        try:
            if self._look_fault is None and row:
                self._looks.add_row(element, row)
            elif self._look_fault is None:
                self._looks.add_columns(element, *_span_of(element))
        except (Refusal, ValueError, LookupError) as fault:
            self._look_fault = fault

    def _elements(self, tag: str) -> list[Element]:
        """With those that newer versions of Excel keep in the sheet's list of extensions."""
        return [*self._kept[tag], *(each for extensions in self._kept["extLst"] for each in extensions.iter(tag))]

    def _lines(self, columns: list[list[int]], rows: list[list[int]]) -> Iterator[tuple[str, int]]:
        if self._line_fault:
            raise self._line_fault
        yield from ((f"{column_letters(first)}:{column_letters(last)}", level) for first, last, level in columns)
        yield from ((f"{first}:{last}", level) for first, last, level in rows)

    def _hidden(self) -> Iterator[op.HiddenEntry]:
        return (op.HiddenEntry(range=lines) for lines, _ in self._lines(self._columns.hidden, self._rows.hidden))

    def _groups(self) -> Iterator[op.GroupEntry]:
        runs = self._lines(self._columns.grouped, self._rows.grouped)
        return (op.GroupEntry(range=lines, level=level) for lines, level in runs)

    def _filters(self) -> Iterator[op.FilterEntry]:
        return filters_of(self._kept["autoFilter"], self._book, self._sheet.part, self._shared.styles)

    def _conditional_formats(self) -> list[op.ConditionalFormatEntry]:
        blocks = self._elements("conditionalFormatting")
        return conditional_formats_of(blocks, self._book, self._shared.styles) if blocks else []

    @cached_property
    def _areas_by_look(self) -> dict[_Look, list[Area]]:
        if self._look_fault:
            raise self._look_fault
        return self._looks.areas()

    def _colors(self) -> Iterator[op.ColorEntry]:
        for (fill, font, strike, _), areas in self._areas_by_look.items():
            if fill or font or strike:
                yield op.ColorEntry(ranges=list(map(str, areas)), fill=fill, font=font, strike=strike)

    def _charts(self) -> Iterator[op.ChartEntry]:
        yield from charts_of(self._book, self._sheet.part)
        yield from self._shared.charts_on_own_tabs.get(self._sheet.name.casefold(), ())

    def _protection(self) -> Iterator[op.ProtectionEntry]:
        for element in self._kept["sheetProtection"]:
            if is_on(element.get("sheet")):
                yield op.ProtectionEntry(allows=allowed_by(element))
                unlocked = (area for look, areas in self._areas_by_look.items() if look[3] for area in areas)
                for area in sorted(unlocked):
                    # The whole sheet would stand for the protection itself.
                    halves = [area._replace(right=1), area._replace(left=2)] if area == WHOLE_SHEET else [area]
                    yield from (op.ProtectionEntry(range=str(half)) for half in halves)


def _span_of(columns: Element) -> tuple[int, int]:
    first, last = int(columns.attrib["min"]), min(int(columns.attrib["max"]), MAX_COLUMNS)
    if not 1 <= first <= last:
        raise ValueError("columns out of range")
    return first, last
