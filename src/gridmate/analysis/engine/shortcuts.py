"""Spares the engine from going through a long range once for each formula that reads it.

The engine keeps no totals and no indexes. So a total that many formulas take, or that grows from one to the next, is
put on the helper sheet, and an exact look-up of a key that no scenario moves is given only the row that holds it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from gridmate.analysis.engine.helper_sheet import HelperSheet
from gridmate.analysis.engine.job import Content, Place
from gridmate.analysis.engine.paths import Parts, values_in
from gridmate.analysis.engine.rewriting import prefix_of
from gridmate.analysis.engine.subtotals import SKIPPING_HIDDEN_ROWS
from gridmate.text.words import folded
from gridmate.workbook.addresses import Area, Region, cell_name
from gridmate.workbook.areas import bounds
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formulas import Formula, Reference
from gridmate.workbook.workbook import Workbook

# The engine notes each cell of a range of up to 1,024 apart, for each formula that reads it.
SMALL_RANGE = 1_024
# A copy of a range serves a formula as well as the range, unless it has one of these.
ASKING_PLACES = frozenset({"CELL", "COLUMN", "INDIRECT", "ISFORMULA", "OFFSET", "ROW", *SKIPPING_HIDDEN_ROWS})
# Below this many cells read by a fill, no copy or index is worth making.
_MANY_READS = 50_000
# Excel finds no longer text.
_LONGEST_KEY = 255

# It is matched on a formula's literals, with \0 in place of each reference.
_ARGUMENT = r'(?:[^(),"]|"[^"]*"|\([^()"]*\))*'
_EXACT = r",\s*(?:0|FALSE)\)"
_READING = re.compile(
    rf"""
    (?<![\w.])(?:
        (?:SUM|AVERAGE|MAX|MIN|COUNTA?|MEDIAN|STDEV[\w.]*)\(\0\)
      | VLOOKUP\(\0,\s*\0(?=,{_ARGUMENT}{_EXACT})
      | XLOOKUP\(\0,\s*\0,\s*\0(?=(?:,{_ARGUMENT}(?:,\s*0)?)?\))
      | INDEX\(\0,\s*MATCH\(\0,\s*\0{_EXACT}(?=[,)])
      | MATCH\(\0,\s*\0{_EXACT}
    )
    | \0
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Which of its references is the key. The range to search comes next.
_KEY_PLACES = {"VLOOKUP": 0, "XLOOKUP": 0, "MATCH": 0, "INDEX": 1}

Writer = Callable[[int, int], str]
"""Gives the text for a row and a column."""


class Reading(NamedTuple):
    """A total, the start of an exact look-up, or else one reference."""

    before: str
    text: str
    after: str
    references: tuple[Reference, ...]

    @property
    def function(self) -> str:
        return self.text.partition("(")[0].upper()

    @property
    def is_total(self) -> bool:
        return self.text.endswith("(\0)") and self.references[0].is_range

    def written(self, references: list[str]) -> str:
        return self.text.replace("\0", "{}").format(*references)

    def unchanged(self, row: int, column: int) -> str:
        return self.written([reference.text(row, column) for reference in self.references])


class LookUp(NamedTuple):
    key: Reference
    key_sheet: int
    keys: Region


def readings(plain: Formula) -> Iterator[Reading]:
    """Between them they have all its references."""
    text = "\0".join(literal.replace("\0", " ") for literal in plain.literals)
    used = end = 0
    for found in _READING.finditer(text):
        references = plain.references[used : used + found[0].count("\0")]
        used += len(references)
        yield Reading(text[end : found.start()], found[0], text[found.end() :], references)
        end = found.end()


def steady_look_up(graph: Graph, parts: Parts, run: Run, reading: Reading) -> LookUp | None:
    """If neither its keys nor the column that it searches are calculated, and it is worth an index."""
    place = _KEY_PLACES.get(reading.function)
    if place is None:
        return None
    key, searched = reading.references[place : place + 2]
    key_cells, table = _region(graph, run, key), _region(graph, run, searched)
    if not (key_cells and table) or key.is_range or table.area.height * run.area.size < _MANY_READS:
        return None
    for reference in reading.references[:place] + reading.references[place + 1 :]:
        area = _fixed_area(reference)
        is_as_wide = reading.function == "VLOOKUP" or (area and area.width == 1)
        # With a number for the column, INDEX takes a row of a wide table as it does the table.
        has_column = reading.function == "INDEX" and reference != searched and reading.after.startswith(",")
        if not area or area.height != table.area.height or not (is_as_wide or has_column):
            return None
    keys = Region(table.sheet, table.area._replace(right=table.area.left))
    if _is_calculated(graph, parts, keys) or _is_calculated(graph, parts, key_cells):
        return None
    return LookUp(key, key_cells.sheet, keys)


class Shortcuts:
    """`typed` has the values that the engine is given. `movable` are the cells that scenarios or data tables set."""

    def __init__(
        self,
        base: Workbook,
        graph: Graph,
        parts: Parts,
        typed: Mapping[Place, Content],
        movable: Collection[Place],
        helper: HelperSheet,
    ) -> None:
        self._base = base
        self._graph = graph
        self._parts = parts
        self._typed = typed
        self._movable = movable
        self._helper = helper
        self._first_rows = cache(self._index)
        self._stays_full = cache(self._is_always_full)
        self._may_be_set = cache(self._has_movable)

    def writer(self, run: Run, plain: Formula) -> Writer:
        """For a run that is in no loop. Its cells are to be written from the top left, as running totals grow."""
        if not any(reference.is_range for reference in plain.references):
            return plain.text
        pieces = [(reading, self._writer(run, plain, reading)) for reading in readings(plain)]
        ending = pieces[-1][0].after

        def write(row: int, column: int) -> str:
            return "".join([reading.before + writer(row, column) for reading, writer in pieces]) + ending

        return write

    def _writer(self, run: Run, plain: Formula, reading: Reading) -> Writer:
        if reading.is_total:
            return self._total(run, reading)
        look_up = steady_look_up(self._graph, self._parts, run, reading)
        if look_up and not self._may_be_set(look_up.keys):
            return partial(self._narrowed, reading, look_up)
        # In a look-up, every reference is a whole argument.
        is_argument = reading.text != "\0" or _stands_alone(reading.before, reading.after)
        writers = [self._reference(run, plain, each) if is_argument else each.text for each in reading.references]
        return lambda row, column: reading.written([writer(row, column) for writer in writers])

    def _total(self, run: Run, reading: Reading) -> Writer:
        (reference,) = reading.references
        function, prefix = reading.function, self._prefix(run, reference)
        region = _region(self._graph, run, reference)
        is_abroad = region and region.sheet != run.sheet and self._helper.has_room(region.sheet)
        goes_home = region and is_abroad and _is_calculated(self._graph, self._parts, region)

        def write(row: int, column: int) -> str:
            area = reference.area(row, column)
            text = area and self._helper.total(function, prefix, area)
            if not text and area and region and goes_home:
                text = self._helper.total_at_home(function, prefix, Region(region.sheet, area))
            return text or reading.unchanged(row, column)

        return write

    def _narrowed(self, reading: Reading, look_up: LookUp, row: int, column: int) -> str:
        skipped = self._rows_to_skip(look_up, row, column)
        if skipped is None:
            return reading.unchanged(row, column)
        texts = []
        for reference in reading.references:
            if area := reference.is_range and reference.area(1, 1):
                line = area.top + skipped
                texts.append(f"{reference.prefix}{cell_name(line, area.left)}:{cell_name(line, area.right)}")
            else:
                texts.append(reference.text(row, column))
        text = reading.written(texts)
        return f"({skipped}+{text})" if reading.function == "MATCH" else text

    def _rows_to_skip(self, look_up: LookUp, row: int, column: int) -> int | None:
        """None wherever the engine's own rules of matching would have to decide."""
        cell = look_up.key.area(row, column)
        if not cell:
            return None
        place = look_up.key_sheet, cell.top, cell.left
        key = self._typed.get(place)
        if place in self._movable or not _is_plain_key(key):
            return None
        sheet, area = look_up.keys
        first = self._first_rows(look_up.keys).get(_loosely(key))
        if first is None:
            return 0  # No row has it, so any one will do.
        return first - area.top if self._typed[sheet, first, area.left] == key else None

    def _index(self, keys: Region) -> dict[str, int]:
        rows: dict[str, int] = {}
        for place, key in values_in(self._base, [keys]).items():
            if self._typed.get(place) is not None:
                rows.setdefault(_loosely(key), place[1])
        return rows

    def _reference(self, run: Run, plain: Formula, reference: Reference) -> Writer:
        """A small range of typed cells is put behind OFFSET, where it is not noted. One with calculated cells is
        copied by a spill, so that each reader depends on one formula only."""
        area, functions = _fixed_area(reference), syntax_of(plain).functions
        cells = sum(part.size for part in self._parts[run])
        if not area or 1 in (area.size, cells) or area.size * cells < _MANY_READS or functions & SKIPPING_HIDDEN_ROWS:
            return reference.text
        region = _region(self._graph, run, reference)
        text = None
        if region and not _is_calculated(self._graph, self._parts, region):
            if area.size <= SMALL_RANGE:
                text = f"OFFSET({reference.prefix}{cell_name(area.top, area.left)},0,0,{area.height},{area.width})"
        elif region and not functions & ASKING_PLACES and ":" not in "".join(plain.literals):
            text = self._helper.copy(self._prefix(run, reference), area) if self._stays_full(region) else None
        return (lambda *_: text) if text else reference.text

    def _is_always_full(self, region: Region) -> bool:
        """A copy would have 0 for an empty cell. A scenario or a spill could leave one."""
        arrays = self._base.sheets_by_id[region.sheet].arrays
        if self._may_be_set(region) or any(area.overlap(region.area) for area, _ in arrays):
            return False
        return len(values_in(self._base, [region])) == region.area.size

    def _has_movable(self, region: Region) -> bool:
        return any(sheet == region.sheet and region.area.contains(row, column) for sheet, row, column in self._movable)

    def _prefix(self, run: Run, reference: Reference) -> str:
        return reference.prefix or prefix_of(self._base.sheets_by_id[run.sheet].name)


def _region(graph: Graph, run: Run, reference: Reference) -> Region | None:
    """All that the run reads by the reference, if that is on one sheet."""
    sheets = graph.resolver.sheets(reference, run.sheet)
    first, last = reference.area(*run.area[:2]), reference.area(*run.area[2:])
    return Region(sheets[0], bounds(first, last)) if len(sheets) == 1 and first and last else None


def _is_calculated(graph: Graph, parts: Parts, region: Region) -> bool:
    return any(run in parts for run in graph.runs_in(region))


def _fixed_area(reference: Reference) -> Area | None:
    """Of a range that is the same for every cell."""
    spans = [span for span in (reference.rows, reference.columns) if span]
    is_fixed = all(span.first_fixed and span.last_fixed for span in spans)
    return reference.area(1, 1) if is_fixed and reference.is_range else None


def _stands_alone(before: str, after: str) -> bool:
    """It is a whole argument."""
    return before.rstrip().endswith(("(", ",")) and after.lstrip().startswith((")", ","))


def _is_plain_key(key: Content) -> bool:
    if isinstance(key, str):
        return 0 < len(key) <= _LONGEST_KEY and not any(wildcard in key for wildcard in "*?~")
    # The engine may take an empty cell for 0.
    return type(key) in (int, float) and key != 0


def _loosely(key: Content) -> str:
    """The same for any two keys that the engine may take for equal."""
    if type(key) in (int, float):
        return f"{key:.12g}"
    return folded(str(key))
