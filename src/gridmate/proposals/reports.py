"""From what a host read back to what became of a proposal, and what it did to the workbook."""

from collections.abc import Sequence
from itertools import chain, repeat, takewhile
from typing import NamedTuple

from gridmate.context.changes import describe_changes
from gridmate.context.index import WorkbookIndex
from gridmate.proposals.contents import alike, show
from gridmate.proposals.plan import PlannedEdit
from gridmate.proposals.writes import WriteRule, WriteStep
from gridmate.proposals.writes.objects import subject_of
from gridmate.proposals.writes.rows import with_old_formats
from gridmate.proposals.writes.rule import ChartRevert, mismatch
from gridmate.proposals.writes.undo import EDITED_SINCE
from gridmate.protocol.changes import CellError
from gridmate.protocol.objects import ChartReading, ChartWrite, ObjectReading
from gridmate.protocol.proposals import (
    AddPivot,
    CellPreview,
    CellReading,
    DeletePivot,
    FormulaContent,
    Held,
    LookPart,
    LookReading,
    ProposalStatus,
    ProposedEdit,
    Put,
    PutCells,
    PutRows,
    Remark,
    Report,
    RowsReading,
    SetLook,
    WriteResult,
)
from gridmate.protocol.rules import RuleReading
from gridmate.protocol.timeline import ChangeReport
from gridmate.text.phrases import some
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range
from gridmate.workbook.comparison import Differences
from gridmate.workbook.values import same_value

# As many as the pane lists. The counts are whole.
_MOST_LISTED = 20
_BEHIND = "When the write ended, the hub was still reading the new rows. Until it has them all, totals are incomplete."
_LOOK_NOUNS = {
    "wrap": "wrapping",
    "size": "size",
    "hidden": "visibility",
    "merged": "merging",
    "frozen": "freezing",
    "style": "style",
    "sheet": "settings",
    **{f"border_{side}": f"{side} border" for side in ("top", "bottom", "left", "right")},
}


class Verdict(NamedTuple):
    status: ProposalStatus
    reason: str | None
    steps: list[WriteStep]
    """With reverts that follow the readings."""
    made: int
    written: int
    differing: list[Remark]
    spared: list[Remark]
    unlisted: int = 0
    """How many more cells than those remarked on do not hold what was asked."""


def read_report(steps: Sequence[WriteStep], report: Report, *, is_undo: bool = False) -> Verdict:
    sizes = [len(step.write.cells) if isinstance(step.write, PutCells) else 0 for step in steps]
    if list(map(len, report.readings)) != sizes[: len(report.readings)]:
        raise mismatch()
    tally = _Tally(is_undo)
    steps = [tally.add_rule(step, report.rules.get(place)) for place, step in enumerate(steps)]
    looks = chain(report.looks, repeat([]))
    read = [tally.add(*each) for each in zip(steps, report.readings, looks, strict=False)]
    for place, step in enumerate(read):
        if isinstance(step.write, PutRows):
            read[place] = tally.add_rows(step.write, report.rows.get(place))
    for reading in report.objects:
        if reading.write < len(read):
            read[reading.write] = tally.add_object(read[reading.write], reading)
    for chart in report.charts:
        if chart.write < len(read):
            read[chart.write] = _with_chart(read[chart.write], chart)
    rest = steps[len(read) :]
    # A put's readings show whether it was finished. Those of a look list only what the host got to.
    cut_short = bool(report.failure and read and not isinstance(read[-1].write, PutCells | PutRows))
    status, reason = _conclude(report, tally, unmade=bool(rest) or cut_short)
    made = len(read)
    if report.unsure:
        made += maybe_made(rest[:1])
    elif not tally.changed:
        made = 0
    written = len(tally.written) + tally.written_in_rows
    return Verdict(status, reason, [*read, *rest], made, written, tally.differing, tally.spared, tally.unlisted)


def maybe_made(steps: Sequence[WriteStep]) -> int:
    """How many of these steps can be reverted without knowing whether they were made."""
    return sum(1 for _ in takewhile(lambda step: WriteRule.by_op[step.write.op].looks_before_revert, steps))


class _Tally:
    def __init__(self, is_undo: bool) -> None:
        self._is_undo = is_undo
        self.written: set[Range] = set()
        self.differing: list[Remark] = []
        self.spared: list[Remark] = []
        self.written_in_rows = 0
        self.unlisted = 0
        self.changed = False
        self.missed = False
        self.unconfirmed: str | None = None

    def add(self, step: WriteStep, readings: list[CellReading], looks: list[LookReading]) -> WriteStep:
        if isinstance(step.write, PutCells):
            return self._add_cells(step.write, readings)
        rule = WriteRule.by_op[step.write.op]
        self.changed |= not (rule.looks_before_revert or step.reading)
        self.unconfirmed = rule.unconfirmed or self.unconfirmed
        return self._add_looks(step, looks)

    def add_rows(self, write: PutRows, reading: RowsReading | None) -> WriteStep:
        if reading is None:
            raise mismatch()
        self.changed |= reading.changed
        self.unlisted += reading.fault_count - len(reading.faults)
        for fault in reading.faults:
            cell = Range.of_cell(write.sheet, fault.row, fault.column)
            if fault.passed_over and self._is_undo:
                self.spared.append(Remark(subject=str(cell), message=EDITED_SINCE))
            elif write.aspect == "content" or not isinstance(fault.found, str):
                self._differs(cell, write.aspect, fault.wanted, CellReading(before=fault.found, after=fault.found))
        if write.aspect == "number_format":
            return WriteStep(write=with_old_formats(write, reading))
        self.written_in_rows += reading.written
        return WriteStep(write=write)

    def add_object(self, step: WriteStep, reading: ObjectReading) -> WriteStep:
        if not isinstance(step.write, ChartWrite | AddPivot | DeletePivot):
            raise mismatch()
        if reading.spared:
            self.spared.append(Remark(subject=subject_of(step.write), message="was changed since"))
        elif reading.missed:
            self.missed = True
            self.differing.append(Remark(subject=subject_of(step.write), message=reading.missed))
        return step.model_copy(update={"object": reading})

    def _add_looks(self, step: WriteStep, looks: list[LookReading]) -> WriteStep:
        sheet = step.write.sheet or ""
        parts = []
        for look in looks:
            if look.fault != "unread" and not same_value(look.before, look.after):
                self.changed = True
                parts.append(LookPart(aspect=look.aspect, ranges=look.ranges, value=look.before, only_if=look.after))
            if look.fault == "missed":
                self.missed = True
                self.differing.append(_remark(sheet, look, f"did not take its {_LOOK_NOUNS[look.aspect]}"))
            elif look.fault == "spared":
                self.spared.append(_remark(sheet, look, f"has had its {_LOOK_NOUNS[look.aspect]} changed since"))
        revert = SetLook(sheet=sheet, parts=parts) if parts else None
        return step.model_copy(update={"look": revert, "lacks_revert": any(look.fault == "unread" for look in looks)})

    def add_rule(self, step: WriteStep, reading: RuleReading | None) -> WriteStep:
        if reading is None:
            return step
        changed, missed, spared = WriteRule.by_op[step.write.op].judge(step.write, reading)
        self.changed |= changed
        if missed:
            self.missed = True
            self.differing.append(missed)
        if spared:
            self.spared.append(spared)
        return step.model_copy(update={"reading": reading})

    def _add_cells(self, write: PutCells, readings: list[CellReading]) -> WriteStep:
        revert = PutCells(sheet=write.sheet, aspect=write.aspect, cells=[])
        only_if = []
        for index, (put, reading) in enumerate(zip(write.cells, readings, strict=True)):
            cell = Range.of_cell(write.sheet, put.row, put.column)
            if not same_value(reading.before, reading.after):
                self.changed = True
                revert.cells.append(Put(row=put.row, column=put.column, value=reading.before))
                only_if.append(reading.after)
            if alike(put.value, reading.after):
                self.written.add(cell)
            elif write.only_if and not same_value(write.only_if[index], reading.before):
                self.spared.append(Remark(subject=str(cell), message=EDITED_SINCE))
            else:
                self._differs(cell, write.aspect, put.value, reading)
        reverts = [revert.model_copy(update={"only_if": only_if}), _format_revert(write, readings)]
        return WriteStep.model_construct(write=write, cells=[each for each in reverts if each.cells])

    def _differs(self, cell: Range, aspect: str, wanted: Held, reading: CellReading) -> None:
        # Excel may spell a formula or a format its own way. That is reported, but counts as written.
        respelled = isinstance(wanted, FormulaContent | str) and type(reading.after) is type(wanted)
        if respelled and not same_value(reading.before, reading.after):
            self.written.add(cell)
        else:
            self.missed = True
        has = "holds" if aspect == "content" else f"has the {aspect.replace('_', ' ')}"
        message = f"{has} {show(reading.after) or 'nothing'}, not {show(wanted) or 'nothing'}"
        self.differing.append(Remark(subject=str(cell), message=message))


def _with_chart(step: WriteStep, reading: ChartReading) -> WriteStep:
    """What the host read counts over what the mirror knew."""
    read = ChartRevert(sheet=reading.sheet, name=reading.name, before=reading.before, after=reading.after)
    charts = [read if (chart.sheet, chart.name) == (read.sheet, read.name) else chart for chart in step.charts]
    return step.model_copy(update={"charts": charts})


def _remark(sheet: str, look: LookReading, message: str) -> Remark:
    first, *others = look.ranges
    area = Area.parse(first)
    if others:
        message += f", and the same goes for {some(others)}"
    return Remark(subject=sheet if area == WHOLE_SHEET else str(Range(sheet, area)), message=message)


def _format_revert(write: PutCells, readings: list[CellReading]) -> PutCells:
    """Takes back the number formats that the host gave the cells unasked."""
    cells: list[Put] = []
    only_if: list[Held] = []
    for put, reading in zip(write.cells, readings, strict=True):
        if reading.format:
            cells.append(Put(row=put.row, column=put.column, value=reading.format.before))
            only_if.append(reading.format.after)
    return PutCells(sheet=write.sheet, aspect="number_format", cells=cells, only_if=only_if)


def _conclude(report: Report, tally: _Tally, unmade: bool) -> tuple[ProposalStatus, str | None]:
    if report.changed and not report.readings:
        return "expired", because(were_edited([cell[:80] for cell in report.changed]))
    if report.unsure:
        return "unconfirmed", f"The last write could not be read back. {report.failure or ''}".strip()
    if not (unmade or tally.missed):
        return "applied", _BEHIND if report.behind else tally.unconfirmed
    reason = report.failure or "Excel did not keep what was written."
    if tally.changed:
        return "partial", reason
    return "failed", reason


def were_edited(cells: Sequence[str]) -> str:
    return f"{some(cells)} {'was' if len(cells) == 1 else 'were'} edited"


def because(cause: str) -> str:
    return f"The workbook changed under this proposal: {cause}."


def result_of(verdict: Verdict, planned: WriteResult | None, index: WorkbookIndex, change: Differences) -> WriteResult:
    """`change` is all since the claim, and `planned`, which only an undo has, holds what it set out to spare."""
    spared = verdict.spared if planned else []
    planned = planned or WriteResult(written=0)
    report = describe_changes(index, change, _MOST_LISTED)
    errors = []
    for sheet, edit, _ in change.cells:
        if isinstance(edit.new.value, CellError) and not isinstance(edit.old.value, CellError):
            cell = Range.of_cell(index.workbook.sheets_by_id[sheet].name, edit.row, edit.column)
            errors.append(Remark(subject=str(cell), message=f"shows {edit.new.value.error}"))
    return WriteResult(
        written=verdict.written,
        differing=verdict.differing[:_MOST_LISTED],
        moved=moved_cells(report),
        moved_count=report.moved,
        errors=errors[:_MOST_LISTED],
        error_count=len(errors),
        spared=planned.spared + spared[:_MOST_LISTED],
        spared_count=planned.spared_count + len(spared) + (verdict.unlisted if spared else 0),
        lacking=planned.lacking,
    )


def notes_on_errors(result: WriteResult, edits: Sequence[ProposedEdit]) -> list[str]:
    """An error counts as new if its address had none, which is also so for one that was brought there."""
    if result.errors and any(edit.accepted and PlannedEdit.of_kind(edit.kind).carries_cells for edit in edits):
        return ["Cells that were copied or reordered may have had their errors before."]
    return []


def moved_cells(report: ChangeReport) -> list[CellPreview]:
    return [CellPreview(cell=each.cell, label=each.label, before=each.old, after=each.new) for each in report.effects]
