"""Runs every rule, and puts the worst findings first."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args

from gridmate.analysis.audit.checks import failing_checks
from gridmate.analysis.audit.colors import miscolored_constants
from gridmate.analysis.audit.errors import error_origins, hidden_broken_references
from gridmate.analysis.audit.findings import Finding
from gridmate.analysis.audit.inputs import sheets_read_untraceably, unused_inputs
from gridmate.analysis.audit.overwritten import Past, overwritten_formulas
from gridmate.analysis.audit.patterns import broken_patterns
from gridmate.analysis.audit.sums import short_sums
from gridmate.analysis.audit.text_numbers import text_numbers
from gridmate.analysis.audit.timelines import repeated_periods
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import marked_label
from gridmate.protocol.audit import AuditFinding, AuditReport, FindingKind, Severity
from gridmate.workbook.addresses import Area, Region
from gridmate.workbook.dependencies.area_index import AreaIndex
from gridmate.workbook.dependencies.loops import Loops, find_loops
from gridmate.workbook.layers import COLORS
from gridmate.workbook.references import range_of, spell
from gridmate.workbook.workbook import Workbook

# More than anyone reads in one go. The rest are counted.
MAX_FINDINGS = 200

_MAX_RELATED = 10
# After so many of one kind, the other kinds of that severity go first.
_FLOOD = 20


def audit_report(
    index: WorkbookIndex, within: Region | None = None, limit: int = MAX_FINDINGS, past: Past | None = None
) -> AuditReport:
    """A file has no `past`."""
    workbook, graph = index.workbook, index.graph
    workbook.require_formulas("it cannot be audited")
    loops = find_loops(graph)
    found = [
        *failing_checks(index),
        *short_sums(index),
        *text_numbers(graph),
        *repeated_periods(index),
        *unused_inputs(index),
        *_loops(workbook, loops),
    ]
    errors = [*error_origins(graph), *hidden_broken_references(graph)]
    overwritten = list(overwritten_formulas(graph, past)) if past else []
    found += _told_once([*errors, *overwritten], broken_patterns(graph))
    found += _apart_from([each for each in found if each.kind == "constant"], miscolored_constants(index))
    if within:
        found = [each for each in found if _touches(each, within)]
    ranked = _ranked(workbook, found)
    return AuditReport(
        findings=[_named(index, finding) for finding in ranked[:limit]],
        left_out=max(0, len(ranked) - limit),
        notes=list(_notes(index, loops, past)),
    )


def _told_once(faults: list[Finding], breaks: Iterable[Finding]) -> list[Finding]:
    """A break in a pattern that is one of the faults is no second finding, but can say what an error's cell lacks."""
    places = ((region, number) for number, fault in enumerate(faults) for region in (fault.region, *fault.also_at))
    at = AreaIndex[tuple[int, int]]().changed((), ((area, (sheet, number)) for (sheet, area), number in places))
    told = list(faults)
    for each in breaks:
        sheet, area = each.region
        numbers = [
            number
            for held, entries in at.overlapping(area)
            for held_sheet, number in entries
            if held_sheet == sheet and (held == area or _takes_in(faults[number], each))
        ]
        if not numbers:
            told.append(each)
        elif (fault := faults[numbers[0]]).kind == "error" and fault.region == each.region:
            severity = min(fault.severity, each.severity, key=get_args(Severity).index)
            told[numbers[0]] = fault._replace(severity=severity, message=f"{fault.message} {each.message}")
    return told


def _apart_from(told: list[Finding], others: Iterable[Finding]) -> Iterator[Finding]:
    return (other for other in others if not any(_touches(each, other.region) for each in told))


def _takes_in(fault: Finding, other: Finding) -> bool:
    return fault.kind == other.kind and fault.region.area.overlap(other.region.area) == other.region.area


def _touches(finding: Finding, within: Region) -> bool:
    places = finding.region, *finding.also_at
    return any(sheet == within.sheet and area.overlap(within.area) for sheet, area in places)


def _loops(workbook: Workbook, loops: Loops) -> Iterator[Finding]:
    for first, *rest in loops.found:
        cells = sum(region.area.size for region in (first, *rest))
        loop = "The cell refers to itself" if cells == 1 else f"A circular reference runs through {cells:,} cells"
        if workbook.iterative:
            yield Finding("loop", "low", first, f"{loop}. Iterative calculation is on, so it may be meant.", (*rest,))
        else:
            yield Finding("loop", "high", first, f"{loop}, and iterative calculation is off.", (*rest,))


def _ranked(workbook: Workbook, findings: list[Finding]) -> list[Finding]:
    """By severity, then kind, then place. A flood of one kind does not bury the others."""
    places = {sheet.id: place for place, sheet in enumerate(workbook.sheets)}
    severities, kinds = get_args(Severity), get_args(FindingKind)

    def order(finding: Finding) -> tuple[int, int, int, Area]:
        sheet, area = finding.region
        return severities.index(finding.severity), kinds.index(finding.kind), places[sheet], area

    # A short sum is often unlike its neighbours too, and a break may show both across and down.
    distinct: dict[tuple[Region, str], Finding] = {}
    for each in sorted(findings, key=order):
        distinct.setdefault((each.region, "short_sum" if each.kind == "odd_formula" else each.kind), each)
    seen: Counter[FindingKind] = Counter()
    in_flood = {}
    for each in distinct.values():
        seen[each.kind] += 1
        in_flood[each] = seen[each.kind] > _FLOOD
    return sorted(in_flood, key=lambda each: (severities.index(each.severity), in_flood[each]))


def _named(index: WorkbookIndex, finding: Finding) -> AuditFinding:
    sheet, area = finding.region
    naming = index.naming(sheet, area.top, area.left)
    label = naming.label if area.width > 1 else str(naming)
    return AuditFinding(
        kind=finding.kind,
        severity=finding.severity,
        range=str(range_of(index.workbook, finding.region)),
        label=marked_label(index, finding.region, label[:200]),
        message=finding.message,
        related=[str(range_of(index.workbook, region)) for region in finding.related[:_MAX_RELATED]],
    )


def _notes(index: WorkbookIndex, loops: Loops, past: Past | None) -> Iterator[str]:
    workbook, graph = index.workbook, index.graph
    for table in index.outdated.tables:
        yield f"The sensitivity table at {spell(workbook, table)} holds values that are out of date."
    if set(index.outdated.regions).difference(index.outdated.tables):
        yield "Some formulas have not been calculated, so errors and failing checks among them may not show."
    for sheet in workbook.sheets:
        if sheet.excluded:
            yield f"The sheet {sheet.name} is excluded, and was not audited."
        elif sheet.rows_left_out:
            yield f"The last {sheet.rows_left_out:,} rows of {sheet.name} are over the cell limit, and were left out."
    if any(sheet.items(COLORS) is None and not sheet.excluded for sheet in workbook.sheets):
        yield "Where colours are unread, numbers typed in the colour of formulas were not looked for."
    if workbook.syncing:
        yield "Some findings may go, and others come, once the sync has ended."
    if not loops.complete:
        yield "There were too many links to search all of them for circular references."
    if sheets_read_untraceably(graph):
        yield "Unused inputs were not looked for where INDIRECT, OFFSET or cells that were left out may read them."
    if past is None:
        yield "A file has no history, so a constant typed over a formula shows only where it breaks a pattern."
    elif not past.complete:
        yield "Only the newer edits were searched for formulas that were typed over."
