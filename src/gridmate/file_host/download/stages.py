"""Makes a download, from the request's bytes to the answer's. It runs in a worker process."""

import base64
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from gridmate.analysis.recalculation import NotCalculated
from gridmate.errors import Code, Refusal, invalid
from gridmate.file_host.download.blank import blank_file
from gridmate.file_host.download.contents import content_writes
from gridmate.file_host.download.layers import layer_writes
from gridmate.file_host.download.left_out import LeftOut
from gridmate.file_host.download.looks import with_looks
from gridmate.file_host.download.structure import structure_writes
from gridmate.file_host.feeding import structure_change
from gridmate.file_host.workbook_file import Edited, WorkbookFile, editable
from gridmate.files.editing.book import EditedBook
from gridmate.files.editing.carry_out import carry_out
from gridmate.files.read import workbook_in, workbook_of
from gridmate.proposals.contents import alike
from gridmate.protocol.files import DownloadedFile, GridState, Uncalculated
from gridmate.protocol.proposals import Claim, PutCells, Report, Write
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.layers import nothing_but_cells
from gridmate.workbook.workbook import Workbook

_NOT_TAKEN = "The file did not take this change."


def downloaded_file(original: bytes | None, grid_json: bytes) -> bytes:
    """A `DownloadedFile`, as JSON. Without an original, all the grid goes into a new file."""
    try:
        grid = GridState.model_validate_json(grid_json)
    except ValidationError as failure:
        raise invalid(failure) from None
    wanted = workbook_of(grid.changes)
    if [sheet.name for sheet in wanted.sheets] != [sheet.sheet for sheet in grid.sheets]:
        raise Refusal(Code.INVALID, "The grid's sheets are not those that its changes build.")
    content = blank_file(wanted) if original is None else original
    workbook = workbook_in(editable(content, "the original"), "the original", warn=lambda line: None)
    draft = _Draft(WorkbookFile(content, workbook))

    opened = draft.file.workbook if original is None else workbook_of(grid.opened)
    structure = structure_writes(draft.file.workbook, grid.sheets)
    try:
        draft.make_all(structure)
    except Refusal as refusal:
        # Without any one of these, cells would land in the wrong places.
        cause = "The file cannot take a change that you made to its rows, columns or sheets"
        raise Refusal(refusal.code, f"{cause}. {refusal.message} Take that change back, and download again.") from None
    draft.make(content_writes(draft.file.workbook, wanted, draft.left_out))
    draft.make(layer_writes(_followed(opened, structure), wanted, draft.left_out))
    content = with_looks(draft.file, grid, wanted, draft.left_out)

    answer = DownloadedFile(
        content=base64.b64encode(content).decode(),
        left_out=draft.left_out.remarks(),
        not_calculated=draft.uncalculated(),
        notes=list(dict.fromkeys(draft.notes)),
    )
    return answer.model_dump_json().encode()


class _Draft:
    def __init__(self, file: WorkbookFile) -> None:
        self.file = file
        self.left_out = LeftOut()
        self.notes: list[str] = []
        self._not_calculated: list[NotCalculated] = []

    def make_all(self, writes: list[Write]) -> None:
        if writes:
            self._take(writes, self.file.edited(_claim(writes), {}))

    def make(self, writes: list[Write]) -> None:
        """All but those that the file refuses."""
        try:
            self.make_all(writes)
        except Refusal:
            self.make_all(list(self._accepted(EditedBook(self.file.content), writes)))

    def uncalculated(self) -> list[Uncalculated]:
        """Less the cells that a later stage has filled."""
        by_reason: dict[str, list[str]] = {}
        for ranges, reason in self._not_calculated:
            for each in ranges:
                cells = self.file.workbook.sheet(each.sheet or "").cells(each.area)
                if any(cell.formula and cell.value is None for _, _, cell in cells):
                    by_reason.setdefault(reason, []).append(str(each))
        return [Uncalculated(cells=list(dict.fromkeys(cells)), reason=why) for why, cells in by_reason.items()]

    def _take(self, writes: list[Write], edited: Edited) -> None:
        self.file = edited.file
        self.notes += edited.notes
        self._not_calculated += edited.not_calculated
        for write in _without_effect(writes, edited.report):
            self.left_out.add_write(write, _NOT_TAKEN)

    def _accepted(self, trial: EditedBook, writes: Sequence[Write]) -> Iterator[Write]:
        """Tries each on a book that is never saved. Cells are halved, until those at fault stand alone."""
        for write in writes:
            failure = carry_out(trial, _claim([write]), {}, is_undo=False, recalculate=lambda made: None).failure
            if failure is None:
                yield write
            elif isinstance(write, PutCells) and len(write.cells) > 1:
                middle = len(write.cells) // 2
                halves = (write.cells[:middle], write.cells[middle:])
                yield from self._accepted(trial, [write.model_copy(update={"cells": half}) for half in halves])
            else:
                self.left_out.add_write(write, failure)


def _followed(opened: Workbook, structure: list[Write]) -> Workbook:
    """Where the layers would be now if nobody had touched them. A new sheet has none."""
    changes = list(filter(None, map(structure_change, structure)))
    for write in structure:
        if write.op == "add_sheet":
            changes += nothing_but_cells(write.sheet)
    return apply_changes(opened, changes, note_cells=False).workbook


def _claim(writes: list[Write]) -> Claim:
    return Claim(proposal="", checks=[], writes=writes, seconds=0)


def _without_effect(writes: list[Write], report: Report) -> Iterator[Write]:
    """Those that the file passed over without refusing them."""
    missed_objects = {reading.write for reading in report.objects if reading.missed}
    for place, write in enumerate(writes):
        if isinstance(write, PutCells):
            readings = zip(write.cells, report.readings[place], strict=True)
            kept = [put for put, read in readings if read.before == read.after and not alike(put.value, read.after)]
            if kept:
                yield write.model_copy(update={"cells": kept})
            continue
        rule = report.rules.get(place)
        deleted_nothing = rule is not None and write.op.startswith("delete_") and rule.before == rule.after
        if deleted_nothing or place in missed_objects or any(look.fault for look in report.looks[place]):
            yield write
