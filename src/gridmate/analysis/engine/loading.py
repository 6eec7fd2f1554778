"""Makes the engine's job from some cells of a workbook."""

import contextlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from gridmate.analysis.engine.helper_sheet import HELPER_ID, HELPER_NAME, HelperSheet
from gridmate.analysis.engine.job import Content, FormulaText, Job, JobSheet, Place
from gridmate.analysis.engine.mending import (
    NEVER_MENDED,
    NotMendedError,
    is_right_unmarked,
    means_the_same_on_arrays,
    mended,
    needs_no_mark,
)
from gridmate.analysis.engine.paths import (
    Paths,
    cell_at,
    data_tables,
    functions_of,
    place_of,
    places_in,
    regions_in,
    values_in,
)
from gridmate.analysis.engine.rewriting import Meanings, reads_a_spill
from gridmate.analysis.engine.shortcuts import Shortcuts, Writer
from gridmate.analysis.engine.subtotals import SKIPPING_HIDDEN_ROWS
from gridmate.protocol.changes import ArrayKind, CellError
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import regions_of, stacked
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.loops import find_loops
from gridmate.workbook.dependencies.resolver import Resolver
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import FILTERS, HIDDEN, TABLES
from gridmate.workbook.layers.lookup import HiddenLines
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.values import SAVED_ERRORS, Value
from gridmate.workbook.workbook import Workbook

# The engine may calculate an INDIRECT or an OFFSET before the spill that it reads. Each pass gets one such step on.
_PASSES_WITH_SPILLS = 4


class FileFacts(NamedTuple):
    """What is known of a file, and not of a mirror."""

    may_spill: Callable[[Place], bool]
    """A formula that may not takes one cell of a range, as if it had `@`."""
    spilled: Mapping[Place, Collection[Place]] | None = None
    """With this, spills may change their size. It has the cells that each has filled, under its first."""
    tried: Collection[Region] = ()
    """Where formulas have tried to spill."""


class Loader:
    def __init__(
        self, base: Workbook, graph: Graph, paths: Paths, runs: Mapping[Place, Run], facts: FileFacts | None
    ) -> None:
        self._base = base
        self._graph = graph
        self._paths = paths
        self._runs = runs
        self._facts = facts
        self._meanings = Meanings(base, graph.resolver if base.names is graph.workbook.names else Resolver(base))
        self._helper = HelperSheet()
        self._ready: dict[tuple[Run, Formula, Resolver, bool], Formula] = {}
        self._tables = data_tables(graph, paths.parts)
        self.table_cells = {place for table in self._tables for place in places_in(table.sheet, table.area)}
        in_graph = Meanings(graph.workbook, graph.resolver)
        self.plain = {run: in_graph.plain(run.formula, place_of(run.region)) for run in paths.parts if run.formula}
        self.functions = {run: in_graph.functions(formula) for run, formula in self.plain.items()}
        self._used = frozenset[str]().union(*self.functions.values())
        if "INDIRECT" in self._used:
            self._helper.list_names(self._meanings.addresses())

    def with_whole_arrays(self, faults: dict[Place, str]) -> dict[Place, str]:
        """A fault in one cell of an array is one of all."""
        whole = dict(faults)
        for anchor, area, _ in self._arrays if faults else ():
            places = places_in(anchor[0], area)
            if reason := next(filter(None, map(faults.get, places)), None):
                whole |= {place: faults.get(place, reason) for place in places if place in self._runs}
        return whole

    def formula_text(self, place: Place, formula: Formula, resolver: Resolver | None = None) -> FormulaText:
        ready = self._ready_formula(place, formula, resolver or self._meanings.resolver)
        return FormulaText(ready.text(place[1], place[2]))

    def why_not_mended(self, run: Run) -> str | None:
        try:
            self._mended(self.plain[run], place_of(run.region), self._takes_arrays(place_of(run.region)))
        except NotMendedError as form:
            return str(form)
        return None

    def job(self, changed: Collection[Place], watched: list[Place], faults: Collection[Place]) -> Job:
        base = self._base
        sheets = {sheet.id: self._sheet(sheet) for sheet in self._most_read_first()}
        job = Job({HELPER_ID: JobSheet(HELPER_NAME)} | sheets, watched, base.iterative, base.date1904)
        formulas = self._formulas(changed, faults)
        reads = [*self._paths.reads, *regions_in(self._paths.parts), *regions_of(watched)]
        if self._facts:
            reads += self._facts.tried
        values = values_in(base, reads)
        job.contents.update(values)
        job.contents.update(self._held_formulas(reads, values))
        filled = self._add_arrays(job, formulas, faults)
        job.calculated = [place for place in self._runs if place in formulas or place in filled]
        if self._facts:
            job.intersecting = {place for place in formulas if not self._takes_arrays(place)}
            if self._facts.spilled is not None:
                self._meanings.live_spills = formulas.keys() - job.intersecting - job.arrays.keys()
            self._add_unmarked_arrays(job, changed)
        else:
            job.intersecting = self._never_spilling(job, formulas)
        for place in filled:
            job.contents.pop(place, None)
        self._add_loops(job, formulas, values)
        self._add_formulas(job, formulas, changed, reads)
        job.contents.update(self._helper.contents)
        job.intersecting |= self._helper.totals
        job.names = self._meanings.lambdas()
        if self._used & {"INDIRECT", "OFFSET"}:
            job.passes = _PASSES_WITH_SPILLS if job.spills else 1
            job.maybe_looped = [place for place in changed if place in formulas]
        return job

    @cached_property
    def _arrays(self) -> list[tuple[Place, Area, ArrayKind]]:
        arrays = ((sheet.id, area, kind) for sheet in self._base.sheets for area, kind in sheet.arrays)
        return [(at, area, kind) for sheet, area, kind in arrays if (at := (sheet, *area[:2])) in self._runs]

    def _most_read_first(self) -> list[Sheet]:
        """For each reference to another sheet, the engine goes through the sheets' names in order."""
        formulas = [*self.plain.values(), *(name.formula for name in self._graph.workbook.names)]
        if any(":" in reference.prefix for formula in formulas for reference in formula.references):
            return list(self._base.sheets)  # A span such as Jan:Dec!A1 goes by their order.
        reads = Counter[int]()
        for run in self._paths.parts:
            for link in run.links:
                if link.sheet != run.sheet:
                    reads[link.sheet] += run.area.size
        return sorted(self._base.sheets, key=lambda sheet: -reads[sheet.id])

    def _sheet(self, sheet: Sheet) -> JobSheet:
        described = JobSheet(sheet.name)
        if self._used & SKIPPING_HIDDEN_ROWS and sheet.extent:
            hidden = HiddenLines([item.area for item in sheet.items(HIDDEN) or ()]).rows
            described.hidden_rows = list(hidden.between(1, sheet.extent.bottom))
            described.is_filtered = any(found.criteria for found in sheet.items(FILTERS) or ())
        if self._facts and self._facts.tried:
            spills = [area for sheet_id, area in self._facts.tried if sheet_id == sheet.id]
            obstacles = [*sheet.merges, *(table.area for table in sheet.items(TABLES) or ())]
            described.no_spills = [area for area in obstacles if any(map(area.overlap, spills))]
        return described

    def _formulas(self, changed: Collection[Place], faults: Collection[Place]) -> dict[Place, Formula]:
        formulas = {}
        for place, run in self._runs.items():
            formula = cell_at(self._base, place).formula if place in changed else run.formula
            if formula and place not in faults and place not in self.table_cells:
                formulas[place] = formula
        return formulas

    def _held_formulas(self, reads: list[Region], values: Mapping[Place, Value]) -> Iterator[tuple[Place, Content]]:
        """A formula that keeps Excel's value is given as that value, but to some functions it must still be one."""
        if not self._used & {"ISFORMULA", *SKIPPING_HIDDEN_ROWS}:
            return
        for region in stacked(reads):
            for run, part in self._graph.parts_in(region):
                is_subtotal = functions_of(run) & SKIPPING_HIDDEN_ROWS
                if not (is_subtotal or (run.formula and "ISFORMULA" in self._used)):
                    continue
                other = f"{min(is_subtotal)}(9,0,#REF!)" if is_subtotal else "0"
                for place in places_in(run.sheet, part):
                    if cell_at(self._base, place).formula:
                        yield place, FormulaText(f"=IF(TRUE,{_literal(values.get(place))},{other})")

    def _add_arrays(self, job: Job, formulas: Collection[Place], faults: Collection[Place]) -> set[Place]:
        """Gives the cells that the engine will fill."""
        spilled = self._facts.spilled if self._facts else None
        filled: set[Place] = set()
        for anchor, area, kind in self._arrays:
            if anchor in formulas:
                (job.spills if kind == "spill" else job.arrays)[anchor] = area
                if kind == "array" or spilled is None:
                    filled.update(places_in(anchor[0], area))
        for anchor, places in (spilled or {}).items():
            if anchor in formulas:
                filled.update(places)
        job.data_tables = [table for table in self._tables if (table.sheet, *table.area[:2]) not in faults]
        return filled.union(*(places_in(table.sheet, table.area) for table in job.data_tables))

    def _never_spilling(self, job: Job, formulas: Collection[Place]) -> set[Place]:
        """A mirror does not tell which formulas may spill, and a range of those costs the square of their number."""
        unmarked = {run for run, plain in self.plain.items() if needs_no_mark(plain, run.area)}
        places = {place for place in formulas if self._runs[place] in unmarked}
        return (places | _inputs(job)) - job.arrays.keys() - job.spills.keys()

    def _add_unmarked_arrays(self, job: Job, changed: Collection[Place]) -> None:
        @cache
        def is_array(run: Run, is_new: bool) -> bool:
            plain = self.plain[run]
            return not is_right_unmarked(plain) and means_the_same_on_arrays(plain, *run.area[:2], is_new)

        unmarked = job.intersecting - _inputs(job)
        for place in [place for place in unmarked if is_array(self._runs[place], place in changed)]:
            job.intersecting.remove(place)
            job.arrays[place] = Area.of_cell(*place[1:])

    def _add_loops(self, job: Job, formulas: Collection[Place], values: Mapping[Place, Value]) -> None:
        loops = find_loops(self._graph, among=self._paths.parts)
        regions = [region for loop in loops.found for region in loop]
        looped = {place for sheet, area in regions for place in places_in(sheet, area)} if loops.complete else formulas
        job.looped = {place: values.get(place) for place in looped if place in formulas}

    def _add_formulas(
        self, job: Job, formulas: Mapping[Place, Formula], changed: Collection[Place], reads: list[Region]
    ) -> None:
        """A helper's cell in a loop would have no value to start from, so the runs of a loop take no shortcuts."""
        movable = _inputs(job)
        if not self._facts:  # A file has no scenarios, and its spills may grow over any empty cell.
            movable.update(changed)
            self._helper.find_room(self._base, [*reads, *regions_of(movable)])
        shortcuts = Shortcuts(self._base, self._graph, self._paths.parts, job.contents, movable, self._helper)
        looped = {self._runs[place] for place in job.looped}

        @cache
        def writer(run: Run, plain: Formula) -> Writer:
            return plain.text if run in looped else shortcuts.writer(run, plain)

        texts: dict[Place, Content] = {}
        for place in sorted(formulas):
            plain = self._ready_formula(place, formulas[place], self._meanings.resolver)
            texts[place] = FormulaText(writer(self._runs[place], plain)(place[1], place[2]))
        job.contents.update(texts)

    def _ready_formula(self, place: Place, formula: Formula, resolver: Resolver) -> Formula:
        """With no names, and mended. Its run has been checked for forms that cannot be."""
        takes_arrays = self._takes_arrays(place)
        key = self._runs[place], formula, resolver, takes_arrays
        ready = self._ready.get(key)
        if ready is None:
            meanings = self._meanings if resolver is self._meanings.resolver else Meanings(self._base, resolver)
            ready = meanings.plain(formula, place)
            with contextlib.suppress(NotMendedError):
                ready = self._mended(ready, place, takes_arrays)
            if not reads_a_spill(formula):
                self._ready[key] = ready
        return ready

    def _mended(self, plain: Formula, place: Place, takes_arrays: bool) -> Formula:
        if not syntax_of(plain).functions - NEVER_MENDED:
            return plain
        home = self._base.sheets_by_id[place[0]].name
        return mended(plain, *place[1:], takes_arrays, lambda argument: self._helper.address_of(argument, home))

    def _takes_arrays(self, place: Place) -> bool:
        return not self._facts or place in self._graph.resolver.arrays or self._facts.may_spill(place)


def _inputs(job: Job) -> set[Place]:
    """Of its data tables. The engine fills a table with #REF! if one of them is an array, or may spill."""
    return {(table.sheet, *at) for table in job.data_tables for at in (table.row_input, table.column_input) if at}


def _literal(value: Value) -> str:
    if isinstance(value, CellError):
        return value.error if value.error in SAVED_ERRORS else "#VALUE!"
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    return repr(value or 0).upper() if value is not False else "FALSE"
