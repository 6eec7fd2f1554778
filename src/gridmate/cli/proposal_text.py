"""Edits and their results as lines for a terminal. No text of a workbook or a model can begin a line of its own."""

from collections.abc import Iterable, Iterator, Sequence

from gridmate.protocol.files import AppliedEdits
from gridmate.protocol.proposals import CellPreview, Proposal, ProposedEdit, Remark, WriteResult
from gridmate.text.escape import without_breaks
from gridmate.text.phrases import count, some

_CELLS_OF_AN_EDIT = 10
_EDITS_OF_A_FILE = 20


def preview_lines(edits: Sequence[ProposedEdit]) -> Iterable[str]:
    return map(without_breaks, _preview(edits))


def outcome_lines(proposal: Proposal) -> Iterable[str]:
    status = "Undone" if proposal.undo and proposal.status == "applied" else proposal.status.capitalize()
    lines = [f"{status}. {proposal.reason or ''}".strip(), *(_result(proposal.result) if proposal.result else ())]
    return map(without_breaks, lines)


def applied_lines(applied: AppliedEdits) -> Iterable[str]:
    return map(without_breaks, _applied(applied))


def _applied(applied: AppliedEdits) -> Iterator[str]:
    for edit in applied.edits[:_EDITS_OF_A_FILE]:
        yield f"{edit.range}: {edit.description}"
    if (more := len(applied.edits) - _EDITS_OF_A_FILE) > 0:
        yield f"And {count(more, 'more edit')}."
    for edit in applied.edits:
        yield from (f"Warning, {edit.range}: {warning.message}" for warning in edit.warnings)
        yield from (f"{edit.range}: {note}" for note in edit.notes)
    yield from _result(applied)
    for left in applied.not_calculated:
        yield f"Not calculated, and left for Excel: {some(left.cells)}. {left.reason}"
    for title, failed_before in (("Checks that now fail", False), ("Checks that failed before too", True)):
        checks = [check for check in applied.failing_checks if check.failed_before == failed_before]
        lines = [f"{_named(check.range, check.label)}: {check.message}" for check in checks]
        yield from _listed(title, lines, len(lines))
    yield f"Saved as {applied.saved}."


def _preview(edits: Sequence[ProposedEdit]) -> Iterator[str]:
    for edit in edits:
        yield f"  {edit.range}: {edit.description}"
        shown = edit.cells[:_CELLS_OF_AN_EDIT]
        yield from (f"    {_cell(cell)}" for cell in shown)
        if shown and edit.size > len(shown):
            yield f"    and {count(edit.size - len(shown), 'more cell')}"
        yield from (f"    {' | '.join(row)}" for row in (edit.picture.rows if edit.picture else ()))
        yield from (f"    {note}" for note in edit.notes)
        yield from (f"    Warning: {warning.message}" for warning in edit.warnings)


def _result(result: WriteResult) -> Iterator[str]:
    yield from _listed("Held otherwise than asked", _remarks(result.differing), len(result.differing))
    yield from _listed("Left alone", _remarks(result.spared), result.spared_count)
    yield from _listed("Not brought back", _remarks(result.lacking), len(result.lacking))
    yield from _listed("Recalculated", list(map(_cell, result.moved)), result.moved_count)
    yield from _listed("New errors", _remarks(result.errors), result.error_count)
    yield from result.notes


def _listed(title: str, lines: list[str], total: int) -> list[str]:
    if not total:
        return []
    return [f"{title} ({total:,}):", *(f"  {line}" for line in lines)]


def _remarks(remarks: list[Remark]) -> list[str]:
    return [f"{remark.subject} {remark.message}" for remark in remarks]


def _cell(cell: CellPreview) -> str:
    return f"{_named(cell.cell, cell.label)}: {cell.before or 'empty'} → {cell.after or 'empty'}"


def _named(place: str, label: str) -> str:
    return f"{place} ({label})" if label else place
