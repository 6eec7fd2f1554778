"""Whether the workbook has moved under a proposal."""

from gridmate.context.wording import structure_in_words
from gridmate.proposals.contents import count_filled, lines_in_words
from gridmate.proposals.edits import names_defined, relies_on_everything
from gridmate.proposals.reports import because, were_edited
from gridmate.store.proposals import StoredProposal
from gridmate.text.phrases import some
from gridmate.workbook.addresses import Range
from gridmate.workbook.comparison import Comparison
from gridmate.workbook.effects import (
    LinesShifted,
    SettingChanged,
    SheetDropped,
    SheetRenamed,
    Structural,
)


def why_expired(stored: StoredProposal, comparison: Comparison) -> str | None:
    """`comparison` is of the version that the proposal's author knew and the workbook as it is."""
    if any(map(relies_on_everything, stored.proposal.edits)):
        return _any_change(comparison)
    alignment, differences = comparison
    workbook = alignment.new
    relied_on = stored.sheets | {pair.new.id for pair in alignment.pairs.values() if pair.old.id in stored.sheets}
    causes = [cause for effect, _ in differences.structure if (cause := _cause(effect, stored, relied_on))]
    causes += [f"{sheet.name} was excluded" for sheet in workbook.sheets if sheet.excluded and sheet.id in relied_on]
    targets = [moved for target in stored.targets if (moved := alignment.region(target))]
    edited = []
    for sheet, edit, _ in differences.cells:
        is_target = any(sheet == target.sheet and target.area.contains(edit.row, edit.column) for target in targets)
        if is_target and not edit.recalculated and not edit.is_format_only:
            edited.append(str(Range.of_cell(workbook.sheets_by_id[sheet].name, edit.row, edit.column)))
    if edited:
        causes.append(were_edited(edited))
    if causes:
        return because(some(causes))
    if count_filled(workbook, targets) > stored.filled:
        return "Some of its cells had not been read from Excel yet, and they are not empty."
    return None


def _any_change(comparison: Comparison) -> str | None:
    alignment, differences = comparison
    causes = [structure_in_words(effect) for effect, _ in differences.structure]
    sheets = alignment.new.sheets_by_id
    edits = ((sheet, edit) for sheet, edit, _ in differences.cells if not edit.recalculated)
    if edited := [str(Range.of_cell(sheets[sheet].name, edit.row, edit.column)) for sheet, edit in edits]:
        causes.append(were_edited(edited))
    return because(some(causes)) if causes else None


def _cause(effect: Structural, stored: StoredProposal, relied_on: set[int]) -> str | None:
    match effect:
        case LinesShifted(sheet, name, shift) if sheet in relied_on:
            were = "were" if abs(shift.by) > 1 else "was"
            verb = "inserted" if shift.by > 0 else "deleted"
            return f"{lines_in_words(shift.lines)} {were} {verb} on {name}"
        case SheetRenamed(sheet, old, name) if sheet in relied_on:
            return f"{old} was renamed to {name}"
        case SheetDropped(sheet, name) if sheet in relied_on:
            return f"{name} was deleted"
        case SettingChanged("name", name):
            defined = (each.casefold() for edit in stored.proposal.edits for each in names_defined(edit))
            return f"the name {name} was changed" if name.casefold() in defined else None
    return None
