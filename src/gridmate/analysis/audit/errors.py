"""Error values, each traced to the cell where it arises."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from gridmate.analysis.audit.findings import Finding
from gridmate.protocol.audit import Severity
from gridmate.protocol.changes import CellError
from gridmate.text import phrases
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.areas import add_joined, bounds
from gridmate.workbook.dependencies.graph import Graph, read_by
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.dependencies.walk import Walk
from gridmate.workbook.formula_text import tokens
from gridmate.workbook.formulas import BROKEN, Formula
from gridmate.workbook.references import spell
from gridmate.workbook.sheet import Sheet

# Tracing only says how far an error spreads, so a workbook full of errors gets a bounded share of it.
_MAX_TRACED = 200
_TRACE_WORK = 5_000


class _Errors:
    """Where a sheet's errors are."""

    def __init__(self, sheet: Sheet) -> None:
        self.cells = dict(_errors(sheet))
        self._rows: defaultdict[int, list[int]] = defaultdict(list)
        for area in self.cells:
            self._rows[area.left].append(area.top)

    def count(self, area: Area) -> int:
        columns = range(area.left, area.right + 1)
        if len(columns) > len(self._rows):
            held = [rows for column, rows in self._rows.items() if column in columns]
        else:
            held = [self._rows[column] for column in columns if column in self._rows]
        return sum(bisect_right(rows, area.bottom) - bisect_left(rows, area.top) for rows in held)


class _Origin(NamedTuple):
    """All the cells of a sheet where one formula gives rise to errors, with their errors."""

    sheet: int
    formula: Formula | None
    cells: dict[Area, str]

    @property
    def region(self) -> Region:
        return Region(self.sheet, bounds(*self.cells))

    @property
    def is_asked_for(self) -> bool:
        """By `NA()`, most often to leave a gap in a chart."""
        calls_na = self.formula is not None and "NA" in syntax_of(self.formula).functions
        return calls_na and set(self.cells.values()) == {"#N/A"}

    def regions(self) -> list[Region]:
        areas: list[Area] = []
        for area in islice(self.cells, _TRACE_WORK):
            add_joined(areas, area)
        return [Region(self.sheet, area) for area in areas]


def error_origins(graph: Graph) -> Iterator[Finding]:
    """One finding for each cause, however many formulas it breaks."""
    errors = {sheet.id: _Errors(sheet) for sheet in graph.workbook.sheets}
    origins: defaultdict[tuple[int, Formula | None], dict[Area, str]] = defaultdict(dict)
    for sheet, found in errors.items():
        for area, error in found.cells.items():
            run = graph.run_at(sheet, area.top, area.left)
            if not run or not any(errors[read.sheet].count(read.area) for read in read_by(run, area)):
                origins[sheet, run.formula if run else None][area] = error

    found_origins = [_Origin(sheet, formula, cells) for (sheet, formula), cells in origins.items()]
    groups = _by_cause(graph, [origin for origin in found_origins if not origin.is_asked_for])
    for place, (cause, group) in enumerate(groups):
        starts = [region for origin in group for region in origin.regions()]
        steps = Walk(graph, starts, "dependents", _TRACE_WORK) if place < _MAX_TRACED else ()
        reached = {step.region: count for step in steps if (count := errors[step.region.sheet].count(step.region.area))}
        finding = _finding(group, reached)
        if others := group[1:]:
            formulas = phrases.count(len(others), "other formula")
            also_at = tuple(origin.region for origin in others)
            message = f"{finding.message} It also arises in {formulas}. Each {cause}."
            finding = finding._replace(message=message, related=also_at + finding.related, also_at=also_at)
        yield finding


def _by_cause(graph: Graph, origins: list[_Origin]) -> list[tuple[str, list[_Origin]]]:
    """Each origin goes to the possible cause that it shares with the most others."""
    possible = [list(_causes(graph, origin)) for origin in origins]
    shared_by = Counter(cause for causes in possible for cause in set(causes))
    groups: defaultdict[str, list[_Origin]] = defaultdict(list)
    alone = []
    for origin, causes in zip(origins, possible, strict=True):
        if causes:
            groups[max(causes, key=shared_by.__getitem__)].append(origin)
        else:
            alone.append(("", [origin]))
    return [*groups.items(), *alone]


def _causes(graph: Graph, origin: _Origin) -> Iterator[str]:
    workbook = graph.workbook
    if not origin.formula:
        return
    first, error = next(iter(origin.cells.items()))
    if error == BROKEN and BROKEN in origin.formula.text(first.top, first.left):
        yield f"is on {workbook.sheets_by_id[origin.sheet].name}, and refers to deleted cells"
    for read in graph.precedents(Region(origin.sheet, first)):
        value = workbook.sheets_by_id[read.sheet].cell(*read.area[:2]).value
        if read.area.size == 1 and error == "#DIV/0!" and not value:
            yield f"reads {spell(workbook, read)}, which is zero or empty"
        elif read.area.size == 1 and error == "#VALUE!" and isinstance(value, str):
            yield f"reads {spell(workbook, read)}, which is text"


def _finding(group: list[_Origin], reached: dict[Region, int]) -> Finding:
    _, formula, cells = group[0]
    errors = sorted(set(cells.values()))
    first = next(iter(cells))
    cause = f"arises in {phrases.excerpt(formula.text(first.top, first.left))}" if formula else "is stored as a value"
    where = f" ({len(cells):,} cells, from {first} on)" if len(cells) > 1 else ""
    spread = f", and spreads to {sum(reached.values()):,} more" if reached else ""
    severity: Severity = "medium" if formula else "low"
    if reached or BROKEN in errors:
        severity = "high"
    message = f"{' or '.join(errors)} {cause}{where}{spread}."
    return Finding("error", severity, group[0].region, message, tuple(reached)[-1:])


def hidden_broken_references(graph: Graph) -> Iterator[Finding]:
    for run in graph.runs():
        shows_error = isinstance(graph.workbook.sheets_by_id[run.sheet].cell(*run.area[:2]).value, CellError)
        if run.formula and not shows_error and any(map(_has_broken_reference, run.formula.literals)):
            text = phrases.excerpt(run.formula.text(*run.area[:2]))
            yield Finding("error", "medium", run.region, f"{text} refers to deleted cells, though it shows no error.")


def _has_broken_reference(literal: str) -> bool:
    return BROKEN in literal and any(token.text == BROKEN for token in tokens(literal))


def _errors(sheet: Sheet) -> Iterator[tuple[Area, str]]:
    for _, page in sorted(sheet.pages.items()):
        if CellError in map(type, chain.from_iterable(row.values for row in page.values())):
            for number, row in sorted(page.items()):
                for column, value in zip(row.columns, row.values, strict=True):
                    if isinstance(value, CellError):
                        yield Area.of_cell(number, column), value.error
