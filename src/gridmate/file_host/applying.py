"""Edits a file with no hub. A proposal's own functions plan, preview and judge, and nothing is stored."""

import gc
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from gridmate.analysis.audit.checks import failing_checks, may_fail_a_check, new_failures_first
from gridmate.analysis.engine.workers import start_engine_ahead
from gridmate.analysis.recalculation import NotCalculated
from gridmate.context.index import WorkbookIndex
from gridmate.context.lazy_index import LazyIndex
from gridmate.errors import Code, Refusal, invalid_items
from gridmate.file_host.origins import Origins
from gridmate.file_host.workbook_file import WorkbookFile, editable, still_left
from gridmate.files.editing.carry_out import WRITES_WITHOUT_UNDO
from gridmate.files.editing.saving import Destination
from gridmate.files.read import workbook_in
from gridmate.files.xlsx import TO_GET_VALUES
from gridmate.proposals.cautions import PAST_THE_LIMITS
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.engines import Engines
from gridmate.proposals.plan import NOTHING_TO_CHANGE, NeedsCalculation, Plan, make_plan
from gridmate.proposals.preview import preview
from gridmate.proposals.reports import Verdict, read_report, result_of
from gridmate.proposals.writes.rows import batch_of
from gridmate.protocol.changes import CellError
from gridmate.protocol.files import AppliedEdits, FailingCheck, Uncalculated
from gridmate.protocol.proposals import Batch, Claim, ProposedEdit, PutRows, Remark, Report, Write
from gridmate.text.phrases import some
from gridmate.workbook.addresses import Region
from gridmate.workbook.anchors import MoveLog, Recorded
from gridmate.workbook.comparison import Differences, compare
from gridmate.workbook.dependencies.sensitivities import outdated_tables
from gridmate.workbook.effects import Effect
from gridmate.workbook.references import range_of
from gridmate.workbook.sheet import Cell
from gridmate.workbook.workbook import Workbook

if TYPE_CHECKING:
    from gridmate.settings import Settings

# No request has to carry them and nobody reviews them one by one, so a file takes more than a proposal does.
MAX_EDITS = 20_000
MAX_CELLS = 500_000
# Each round plans, writes and calculates anew.
MAX_ROUNDS = 51
_MOST_LISTED = 20
# Reading so much takes about as long as the engine does to start.
_SLOW_TO_READ_BYTES = 300_000
_NO_SAVED_VALUE = "The original has no saved value for it, so the edits may not be the cause."


class _Listing(BaseModel):
    edits: Annotated[list[RequestedEdit], Field(min_length=1, max_length=MAX_EDITS)]


def apply_edits(
    file: str | Path,
    edits: Iterable[Mapping[str, Any]],
    out: str | Path,
    *,
    overwrite: bool = False,
    progress: Callable[[float], None] | None = None,
) -> AppliedEdits:
    """Makes all the edits, recalculates and saves, or else raises `Refusal` and saves nothing.

    It blocks, so call it in a thread from async code. `overwrite` lets `out` be a file that exists, or `file` itself.
    """
    try:
        asked = _Listing.model_validate({"edits": list(edits)}).edits
    except ValidationError as failure:
        raise invalid_items(failure) from None
    destination = Destination(Path(file), Path(out), overwrite=overwrite)
    if len(destination.original) > _SLOW_TO_READ_BYTES:
        start_engine_ahead()
    warnings: list[str] = []
    name = Path(file).name
    workbook = workbook_in(editable(destination.original, name), name, progress, warn=warnings.append)
    original = WorkbookFile(destination.original, replace(workbook, host_writes=WRITES_WITHOUT_UNDO))
    applying = _Applying(original, file)
    applying.make(asked)
    applied = applying.report(str(out), warnings)
    destination.save(applying.file.content)
    return applied


class _Applying:
    """An edit that goes by values, such as a sort, is planned once those before it are made and calculated."""

    def __init__(self, original: WorkbookFile, key: Hashable) -> None:
        self.file = original
        self._original = original.workbook
        self._index = LazyIndex.build(original.workbook)
        self._origins = Origins(original.workbook)
        self._key = key
        self._room = MAX_CELLS
        self._shown: list[ProposedEdit] = []
        self._verdict = Verdict("applied", None, [], 0, 0, [], [])
        self._effects: list[Effect] = []
        self._not_calculated: list[NotCalculated] = []
        self._notes: list[str] = []

    def make(self, asked: list[RequestedEdit]) -> None:
        made = 0
        for number in range(MAX_ROUNDS):
            try:
                self._make_round(asked[made:], made)
                return
            except NeedsCalculation as waiting:
                ready = waiting.edits_before
                if ready:
                    self._make_round(asked[made : made + ready], made)
                elif number == 0:
                    # The file may have been saved with no values.
                    self._write([], {})
                else:
                    edit = f"Edit {made + 1} ({asked[made].range[:60]})"
                    cause = f"{edit}: It goes by values that are not calculated. {TO_GET_VALUES}"
                    raise Refusal(waiting.code, cause) from None
                made += ready
                # The round's parsed parts refer to each other, and the command turns the collector off.
                gc.collect(0)
        cause = f"At most {MAX_ROUNDS - 1} edits of a list can go by values that the edits before them move."
        raise Refusal(Code.TOO_LARGE, f"{cause} Split it before edit {made + 1}.")

    def report(self, saved: str, warnings: list[str]) -> AppliedEdits:
        workbook = self.file.workbook
        moves = reduce(lambda log, effect: log.noting(1, effect), self._effects, MoveLog())
        recorded = Recorded(moves, after=0, up_to=1, is_whole=True)
        change = compare(self._original, workbook, recorded, "assistant").differences
        index = self._index.updated(workbook).with_key_cells_of(dict.fromkeys(cell.sheet for cell in change.cells))
        if warnings and not any(sheet.lacks_values for sheet in workbook.sheets):
            warnings = [warning for warning in warnings if not warning.endswith(TO_GET_VALUES)]
        notes = [*warnings, *dict.fromkeys(self._notes)]
        for table in outdated_tables(index.graph):
            notes.append(f"The sensitivity table in {range_of(workbook, table)} is out of date. Write it again.")
        if not self._shown:
            notes.append(NOTHING_TO_CHANGE)
        errors, carried = _errors(workbook, change, self._origins)
        if carried:
            notes.append(f"Errors that the cells had before they were copied or moved: {some(carried)}.")
        result = result_of(self._verdict, None, index, change)
        left = [Uncalculated(cells=list(map(str, cells)), reason=reason) for cells, reason in self._not_calculated]
        return AppliedEdits(
            **dict(result, errors=errors[:_MOST_LISTED], error_count=len(errors), notes=notes),
            saved=saved,
            edits=self._shown,
            failing_checks=_failing_checks(index, change, self._origins),
            not_calculated=left,
        )

    def _make_round(self, asked: list[RequestedEdit], made: int) -> None:
        workbook = self.file.workbook
        index = self._index = self._index.updated(workbook)
        engines = Engines(index, self._key, _settings)
        try:
            plan = make_plan(workbook, asked, engines=engines, most_cells=self._room, first_number=made + 1)
        except Refusal as refusal:
            if refusal.message == NOTHING_TO_CHANGE:
                return
            raise
        written = filter(None, (plan.final_region(edit) for edit in plan.edits if edit.sets_contents))
        if any(edit.formulas for edit in plan.edits) or any(map(index.graph.is_read, written)):
            start_engine_ahead()
        self._room -= sum(len(edit.cells) for edit in plan.edits)
        first = len(self._shown)
        for edit in preview(plan, index, PAST_THE_LIMITS):
            edit.needs = [need.model_copy(update={"edit": first + need.edit}) for need in edit.needs]
            self._shown.append(edit)
        self._carry_out(plan)
        self._origins.note(plan)

    def _carry_out(self, plan: Plan) -> None:
        writes = [step.write for step in plan.steps]
        batches = {place: batch_of(write) for place, write in enumerate(writes) if isinstance(write, PutRows)}
        verdict = read_report(plan.steps, self._write(writes, batches))
        if verdict.status != "applied":
            faults = "".join(f"\n{remark.subject} {remark.message}" for remark in verdict.differing)
            raise Refusal(Code.INVALID, f"Nothing was saved, since the file did not take all the edits.{faults}")
        earlier = self._verdict
        self._verdict = earlier._replace(
            written=earlier.written + verdict.written, differing=earlier.differing + verdict.differing
        )

    def _write(self, writes: list[Write], batches: Mapping[int, Batch]) -> Report:
        # The plan was made from these very bytes, so there is nothing to check first.
        claim = Claim.model_construct(proposal="", checks=[], writes=writes, seconds=0)
        edited = self.file.edited(claim, batches, graph=self._index.graph)
        self.file = edited.file
        self._effects += edited.effects
        self._notes += edited.notes
        self._not_calculated = still_left(
            self._not_calculated, edited.effects, edited.file.workbook, edited.not_calculated
        )
        return edited.report


def _settings() -> "Settings":
    from gridmate.settings import load_settings

    return load_settings()


def _errors(workbook: Workbook, change: Differences, origins: Origins) -> tuple[list[Remark], list[str]]:
    """Of the cells that show an error where there was none: those for which it is new, and those that brought it."""
    failed = (each for each in change.cells if _is_error(each.edit.new) and not _is_error(each.edit.old))
    new, carried = [], []
    for sheet, edit, _ in origins.traced(failed):
        assert isinstance(edit.new.value, CellError)
        cell = str(range_of(workbook, Region.of_cell(sheet, edit.row, edit.column)))
        if edit.old.value == edit.new.value:
            carried.append(f"{cell} ({edit.new.value.error})")
            continue
        message = f"shows {edit.new.value.error}"
        if _lacks_value(edit.old):
            message += f". {_NO_SAVED_VALUE}"
        new.append(Remark(subject=cell, message=message))
    return new, carried


def _failing_checks(index: WorkbookIndex, change: Differences, origins: Origins) -> list[FailingCheck]:
    calculating = {run.sheet for run in index.graph.runs()}
    sheets = {sheet for sheet in calculating if may_fail_a_check(index.workbook.sheets_by_id[sheet])}
    findings = list(failing_checks(index, sheets))
    failing = {(each.region.sheet, *at) for each in findings for at in each.region.area.positions()}
    changed = [each for each in change.cells if (each.sheet, each.edit.row, each.edit.column) in failing]
    failed_in_place = dict(new_failures_first(index, findings, Differences(changed)))
    traced = origins.traced(changed)
    unsaved = [Region.of_cell(sheet, edit.row, edit.column) for sheet, edit, _ in traced if _lacks_value(edit.old)]
    checks = []
    for finding, is_old in new_failures_first(index, findings, Differences(traced))[:_MOST_LISTED]:
        sheet, area = finding.region
        label = str(index.naming(sheet, area.top, area.left))
        place = str(range_of(index.workbook, finding.region))
        message = finding.message
        if is_old and not failed_in_place[finding]:
            message += " It failed before it was copied or moved."
        elif not is_old and any(map(finding.region.overlaps, unsaved)):
            message += f" {_NO_SAVED_VALUE}"
        checks.append(FailingCheck(range=place, label=label, message=message, failed_before=is_old))
    return checks


def _is_error(cell: Cell) -> bool:
    return isinstance(cell.value, CellError)


def _lacks_value(cell: Cell) -> bool:
    return cell.formula is not None and cell.value is None
