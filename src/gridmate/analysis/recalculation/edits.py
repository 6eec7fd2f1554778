"""What some edits did to a workbook, as far as its formulas can notice."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property

from gridmate.analysis.engine.job import Place
from gridmate.analysis.engine.paths import cell_at, place_of, places_in, users_of
from gridmate.analysis.engine.rewriting import Meanings
from gridmate.analysis.engine.subtotals import SKIPPING_HIDDEN_ROWS
from gridmate.protocol.changes import CellError
from gridmate.workbook.addresses import WHOLE_SHEET, Region
from gridmate.workbook.areas import regions_of
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.resolver import table_headers
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.effects import LinesShifted, SheetDropped
from gridmate.workbook.following import Trail, moved_workbook
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import FILTERS, HIDDEN
from gridmate.workbook.layers.lines import is_rows
from gridmate.workbook.layers.lookup import LineSet
from gridmate.workbook.results import Position
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.values import same_value
from gridmate.workbook.workbook import Workbook

_ASKING_PLACES = frozenset({"ROW", "COLUMN", "CELL", "FORMULATEXT"})
_ASKING_SHEETS = frozenset({"SHEET", "SHEETS", "CELL", "FORMULATEXT"})
# A file has the second in place of the first.
_BLOCKED = (CellError("#SPILL!"), CellError("#VALUE!"))


class Edits:
    """Places are those of the edited workbook."""

    def __init__(
        self,
        first_graph: Graph,
        edited: Workbook,
        trail: Trail,
        spilling: Callable[[str], Collection[Position]],
        is_unfinished: bool,
    ) -> None:
        self._is_unfinished = is_unfinished
        self.first_graph = first_graph
        self.original = original = first_graph.workbook
        self.edited = edited
        self.trail = trail
        self.before = original
        """With its cells where they are after the edits."""
        for move in trail.moves:
            self.before = moved_workbook(move, self.before)
        self.graph = first_graph.updated(edited)
        self.written: set[Place] = set()
        """The cells whose value or formula is not as it was."""
        for sheet in edited.sheets:
            self.written.update(_differing(self._old_sheet(sheet), sheet))
        self._backwards = trail.backwards()
        self._spilling = cache(lambda sheet: spilling(edited.sheets_by_id[sheet].name))

    def cell(self, place: Place) -> Cell:
        return cell_at(self.edited, place)

    def old_cell(self, place: Place) -> Cell:
        sheet = self.before.sheets_by_id.get(place[0])
        return sheet.cell(place[1], place[2]) if sheet else Cell()

    def is_typed_over(self, place: Place) -> bool:
        """Of a cell in an array's range: the edits put something there. On a copied sheet, all only came along."""
        return place in self.written and place[0] in self.before.sheets_by_id and self.cell(place) != Cell()

    def may_spill(self, place: Place) -> bool:
        return place[1:] in self._spilling(place[0])

    def first_place(self, place: Place) -> Place | None:
        """Where the cell was in the original."""
        return _followed(self._backwards, place)

    def last_place(self, place: Place) -> Place | None:
        """Where a cell of the original is now."""
        return _followed(self.trail, place)

    def is_blocked_spill(self, place: Place) -> bool:
        """It may be one. Its saved value then tells nothing of the formula."""
        return self.old_cell(place).value in _BLOCKED and self.may_spill(place)

    @cached_property
    def has_no_values(self) -> bool:
        """The original was saved by a library that cannot calculate."""
        sheets = self.original.sheets
        if self._is_unfinished or not any(sheet.lacks_values for sheet in sheets):
            return False
        rows = (row for sheet in sheets for _, row in sheet.rows())
        return not any(each.formula and each.value is not None for row in rows for _, each in row.cells())

    @cached_property
    def valueless(self) -> list[Place]:
        """The formulas that had no value before the edits either."""
        found: list[Place] = []
        for sheet in self.edited.sheets:
            for number, row in sheet.rows() if sheet.lacks_values else ():
                if None in row.values:
                    found += ((sheet.id, number, column) for column, cell in row.cells() if cell.value is None)
        return [place for place in found if place not in self.written]

    @cached_property
    def spilled(self) -> dict[Place, list[Place]]:
        """The cells that each spill filled, and in which nothing has been written, under its formula's."""
        found: dict[Place, list[Place]] = {}
        for sheet in self.edited.sheets:
            is_copy = sheet.id not in self.before.sheets_by_id
            for area, kind in (sheet if is_copy else self._old_sheet(sheet)).arrays:
                anchor, *places = places_in(sheet.id, area)
                if kind == "spill" and self.cell(anchor).formula:
                    found[anchor] = [place for place in places if not self.is_typed_over(place)]
        return found

    @cached_property
    def changed(self) -> list[Region]:
        """Whatever reads one of these must be calculated."""
        return [*regions_of(self.written), *self._inserted]

    @cached_property
    def stirred(self) -> list[Region]:
        """The formulas that must be calculated, whether or not a cell that they read has changed."""
        places = [place for place in self.written if self.cell(place).formula]
        if self.has_no_values:
            places += self.valueless
        places += self._disturbed_arrays()
        runs = {*self._users_of_changed_words(), *self._skipping_changed_rows(), *self._moved_runs()}
        return [*regions_of(places), *(run.region for run in runs), *self._readers_of_deleted()]

    def _old_sheet(self, sheet: Sheet) -> Sheet:
        return self.before.sheets_by_id.get(sheet.id) or Sheet(sheet.id, sheet.name)

    @cached_property
    def _inserted(self) -> list[Region]:
        found = []
        for index, move in enumerate(self.trail.moves):
            if isinstance(move, LinesShifted) and move.shift.by > 0:
                found.append(Trail(self.trail.moves[index + 1 :]).region(Region(move.sheet, move.shift.lines)))
        return list(filter(None, found))

    def _readers_of_deleted(self) -> Iterator[Region]:
        """The formulas that read lines or sheets which are gone."""
        for index, move in enumerate(self.trail.moves):
            gone = None
            if isinstance(move, SheetDropped):
                gone = Region(move.sheet, WHOLE_SHEET)
            elif isinstance(move, LinesShifted) and move.shift.by < 0:
                gone = Trail(self.trail.moves[:index]).backwards().region(Region(move.sheet, move.shift.lines))
            for run, part in self.first_graph.readers(gone) if gone else ():
                if reader := self.trail.region(Region(run.sheet, part)):
                    yield reader

    def _disturbed_arrays(self) -> Iterator[Place]:
        """The formulas of those whose cells were written or moved apart, and of spills that may now have room."""
        for sheet in self.original.sheets:
            for area, _ in sheet.arrays:
                moved = self.trail.region(Region(sheet.id, area))
                if moved is None:
                    continue
                if moved.area.size != area.size or not self.written.isdisjoint(places_in(*moved)):
                    yield place_of(moved)
        opened = {place[0] for place in self.written if self.cell(place)[:2] == (None, None)}
        opened.update(move.sheet for move in self.trail.moves if isinstance(move, LinesShifted))
        for sheet_id in opened & self.edited.sheets_by_id.keys():
            places = ((sheet_id, *at) for at in self._spilling(sheet_id))
            yield from filter(self.is_blocked_spill, places)

    def _users_of_changed_words(self) -> Iterator[Run]:
        if words := self._changed_words():
            yield from users_of(self.graph, words)
            yield from (run for run in self.graph.runs() if "INDIRECT" in run.untraceable)

    def _changed_words(self) -> set[str]:
        """The names and tables that came, went or mean something else."""
        words = {name.name.casefold() for name in set(self.before.names) ^ set(self.edited.names)}
        if any(isinstance(move, LinesShifted) for move in self.trail.moves):
            words.update(name.name.casefold() for name in self.edited.names if _is_relative(name.formula))
        old, new = (
            {(table, table_headers(book, table)) for table in book.tables} for book in (self.before, self.edited)
        )
        for table, _ in old ^ new:
            # In `[@Price]` the word is empty.
            words.update([table.name.casefold(), ""])
        return words

    def _skipping_changed_rows(self) -> Iterator[Run]:
        """The subtotals of rows that were hidden or shown."""
        for sheet in self.edited.sheets:
            old = self._old_sheet(sheet)
            were, are = _hidden_rows(old), _hidden_rows(sheet)
            rows = LineSet(were ^ are if old.items(FILTERS) == sheet.items(FILTERS) else were | are)
            for run, functions in self._functions if rows else ():
                reads = [area for on, area in read_by(run, run.area) if on == sheet.id]
                if functions & SKIPPING_HIDDEN_ROWS and (
                    run.untraceable or any(rows.count(area.top, area.bottom) for area in reads)
                ):
                    yield run

    def _moved_runs(self) -> Iterator[Run]:
        """Those that find cells by their place, or ask where cells or sheets are."""
        names = [[sheet.name for sheet in book.sheets] for book in (self.original, self.edited)]
        sheets_differ = names[0] != names[1]
        if not (self.trail.moves or sheets_differ):
            return
        shifted = {move.sheet for move in self.trail.moves if isinstance(move, LinesShifted)}
        for run, functions in self._functions:
            assert run.formula
            asks_place = functions & _ASKING_PLACES or "@" in "".join(run.formula.literals)
            if (
                "INDIRECT" in functions
                or ("OFFSET" in functions and any(link.sheet in shifted for link in run.links))
                or (sheets_differ and functions & _ASKING_SHEETS)
                or (asks_place and self._has_moved(run))
            ):
                yield run

    def _has_moved(self, run: Run) -> bool:
        return any(self._backwards.region(region) != region for region in (run.region, *read_by(run, run.area)))

    @cached_property
    def _functions(self) -> list[tuple[Run, frozenset[str]]]:
        """Each run of formulas, with the functions that it uses, through names too."""
        meanings = Meanings(self.edited, self.graph.resolver)
        runs = ((run, run.formula) for run in self.graph.runs() if run.formula)
        return [(run, meanings.functions(meanings.plain(formula, place_of(run.region)))) for run, formula in runs]


def _is_relative(formula: Formula) -> bool:
    """Such a name keeps its distance from the cell that uses it, so after a shift it may mean another cell."""
    spans = (span for reference in formula.references for span in (reference.rows, reference.columns) if span)
    return not all(span.first_fixed and span.last_fixed for span in spans)


def _differing(old: Sheet, new: Sheet) -> Iterator[Place]:
    for number in new.rows_changed_since(old):
        before, after = old.row(number), new.row(number)
        for column in {*before.columns, *after.columns}:
            was, now = before.cell(column), after.cell(column)
            if was.formula != now.formula or not same_value(was.value, now.value):
                yield new.id, number, column


def _followed(trail: Trail, place: Place) -> Place | None:
    if not trail.moves:
        return place
    region = trail.region(Region.of_cell(*place))
    return region and place_of(region)


def _hidden_rows(sheet: Sheet) -> set[tuple[int, int]]:
    """The first and last of each stretch."""
    return {(item.area.top, item.area.bottom) for item in sheet.items(HIDDEN) or () if is_rows(item.area)}
