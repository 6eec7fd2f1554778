"""The tool that compares two versions of the workbook, or tells the history of some cells."""

import asyncio
import time
from datetime import UTC, datetime

from pydantic import Field

from gridmate.context.change_text import write_changes
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import formula_text, value_text
from gridmate.context.render import render_range
from gridmate.context.wording import structure_in_words
from gridmate.errors import Refusal
from gridmate.mirrors.cell_history import EditedCell, Happening, Restructured
from gridmate.protocol.changes import Author
from gridmate.text.escape import one_line, quoted
from gridmate.tools.results import FORMULA_CHARS, RESULT_TOKENS, capped, locate_readable, titled
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.addresses import Range, Region
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.sheet import Cell

# Each one reads and indexes another version. Others are read with read_range.
_DELETES_SHOWN = 3
_DELETED_TOKENS = 500
_NAMES_SHOWN = 20
_WHO: dict[Author, str] = {"away": "found on reopening", "reload": "in a newer file", "unknown": "author unknown"}


class Changes(WorkbookTool):
    name = "changes"
    tells_past = True
    description = (
        "Look further back than the context does. With a range: each change to it, with when and by whom, and what "
        "deleted rows held. Without: a comparison of two versions of the workbook, and its named versions."
    )

    range: str = ""
    since: str = Field("", description="A version's number or name, or an ISO time (UTC). Without it, the first kept.")
    until: str = Field("", description="Likewise. Without it, now.")

    def title(self) -> str:
        return f"Reading the history of {self.range or 'the workbook'}"

    async def lines(self, view: View) -> list[str]:
        if self.range:
            lines = await self._history(view, locate_readable(view.workbook, self.range))
        else:
            lines = await self._comparison(view)
        named = [f"{version} {quoted(name)}" for version, name in reversed((await view.named_versions()).items())]
        if named:
            lines.append(f"Named versions: {', '.join(named[:_NAMES_SHOWN])}.")
        return [*lines, f"It is now {_time(time.time())} UTC."]

    async def _comparison(self, view: View) -> list[str]:
        compared = await view.compare(self.since or "0", self.until)
        differences = compared.comparison.differences
        text = await asyncio.to_thread(write_changes, compared.later.index, differences, RESULT_TOKENS)
        return [
            f"From version {compared.since} to version {compared.until}, in the later one's addresses:",
            text.rstrip(),
        ]

    async def _history(self, view: View, region: Region) -> list[str]:
        happenings, complete = await view.history(region, self.since, self.until)
        if happenings:
            listed = (_line(view.index, happening) for happening in happenings)
            lines = ["Newest first, in today's addresses, each with its version. Formulas are as they were written."]
            lines += await asyncio.to_thread(capped, listed, len(happenings), "Name a smaller range, or give until.")
        else:
            lines = [f"No change to {titled(view.index, region)} is on record."]
        changes = [happening.change for happening in happenings]
        deletes = [(each.since, each.deleted) for each in changes if isinstance(each, Restructured) and each.deleted]
        for version, deleted in deletes[:_DELETES_SHOWN]:
            lines += await _what_was_deleted(view, version, deleted)
        if not complete:
            lines.append("Older changes are not listed: give until to go further back, as far as they are on record.")
        return lines


async def _what_was_deleted(view: View, version: int, deleted: Region) -> list[str]:
    try:
        earlier = await view.past(str(version))
    except Refusal:
        return [f"What was deleted after version {version} is no longer on record."]
    name = view.name_in(earlier, deleted.sheet)
    cells = await asyncio.to_thread(render_range, earlier.index, Range(name, deleted.area), _DELETED_TOKENS)
    return [f"The deleted cells, as they were at version {version}:", cells.rstrip()]


def _line(index: WorkbookIndex, happening: Happening) -> str:
    who = _WHO.get(happening.author, happening.author)
    match happening.change:
        case EditedCell(region, edit):
            who = "recalculated" if edit.recalculated else who
            what = f"{titled(index, region)}: {_before_and_after(index, edit)}"
        case Restructured(effect):
            what = one_line(structure_in_words(effect))
    return f"v{happening.version} {_time(happening.at)} {who}: {what}"


def _before_and_after(index: WorkbookIndex, edit: CellEdit) -> str:
    def content(cell: Cell) -> str:
        value = value_text(cell, index.workbook.date1904)
        if not cell.formula or edit.recalculated:
            return value
        return f"{value} | {formula_text(cell.formula.text(edit.row, edit.column), FORMULA_CHARS)}"

    if edit.is_format_only:
        return one_line(f"number format {edit.old.format or 'General'} → {edit.new.format or 'General'}")
    return f"{content(edit.old)} → {content(edit.new)}"


def _time(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S}"
