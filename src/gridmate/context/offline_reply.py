"""The reply when no model is set up: what has changed, and the cells that match the question, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gridmate.context.changes import describe_changes
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import marked_label
from gridmate.context.question import ContextRequest
from gridmate.context.relevance import choose_matches
from gridmate.context.render import Listing
from gridmate.context.rows import ShownRow
from gridmate.context.wording import figure
from gridmate.protocol.timeline import ChangedCell, ChangeReport
from gridmate.workbook.addresses import Range, Region

# The reply has to be read at a glance in a narrow pane.
_TOKENS = 600
_CELLS, _CELLS_BESIDE_CHANGES, _CELLS_A_ROW, _CHANGES = 8, 3, 3, 4
_LONGEST = 120
_LONGEST_HEADING = 40  # A longer text without values is a note, which may itself be the answer.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&]|(?<=\w):(?=//)|(?<=www)\.")


def reply_without_model(index: WorkbookIndex, request: ContextRequest) -> str:
    report = describe_changes(index, request.changes, _CHANGES)
    changes = list(_changes(report))
    listed = {each.cell for each in (*report.edits, *report.effects)}
    found = (row for cell, row in _matches(index, request) if cell not in listed)
    parts = ["**This is a look-up, not an AI answer.**", *changes]
    if rows := list(islice(found, _CELLS_BESIDE_CHANGES if changes else _CELLS)):
        parts += ["Cells that match the question:", _table(("Label", "Value", "Cell", "Formula"), rows)]
    elif not changes:
        parts.append("No label matches. Try the workbook's own words, or select a cell.")
    return "\n\n".join(parts)


def _matches(index: WorkbookIndex, request: ContextRequest) -> Iterator[tuple[str, tuple[str, ...]]]:
    listing = Listing(index, _TOKENS)
    choose_matches(listing, request)
    for shown in listing.rows:
        sheet_id, row = shown.sheet, shown.kept.number
        sheet = index.sheets[sheet_id].sheet
        for column in _answering_columns(shown)[:_CELLS_A_ROW]:
            cell = sheet.cell(row, column)
            where = str(Range.of_cell(sheet.name, row, column))
            naming = str(index.naming(sheet_id, row, column))
            label = _plain(marked_label(index, Region.of_cell(sheet_id, row, column), naming))
            value = _plain(figure(cell, index.workbook.date1904))
            formula = _code(cell.formula.text(row, column) if cell.formula else None)
            yield where, (label, value, _link(where), formula)


def _answering_columns(shown: ShownRow) -> Sequence[int]:
    line = shown.line
    if line and line.values:
        return [column for column in shown.cells if column in line.values]
    if line and len(line.label) > _LONGEST_HEADING:
        return line.labels
    return ()


def _changes(report: ChangeReport) -> Iterator[str]:
    if report.structure or report.edits:
        yield "Changed since the last question:"
    if report.structure:
        yield "\n".join(f"- {_plain(each.text)}" for each in report.structure)
    if report.edits:
        yield _table(("Label", "Was", "Now", "Cell"), map(_changed, report.edits))
    if report.effects:
        yield "What moved:"
        yield _table(("Label", "Was", "Now", "Cell"), map(_changed, report.effects))
    if report.rest:
        yield f"In all, cells edited: {report.edited:,}; recalculated: {report.moved:,}."


def _changed(cell: ChangedCell) -> tuple[str, ...]:
    old, new = f"{_plain(cell.old)} {_code(cell.old_formula)}", f"{_plain(cell.new)} {_code(cell.new_formula)}"
    return _plain(cell.label), old.strip(), new.strip(), _link(cell.cell)


def _table(names: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ("---",) * len(names), *rows))


def _cut(text: str) -> str:
    start = " ".join(text[:_LONGEST].split())
    return f"{start}…" if len(text) > _LONGEST else start


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _cut(text))


def _code(formula: str | None) -> str:
    if not formula:
        return ""
    inert = _cut(formula).replace("`", "'").replace("|", "\\|").replace("[[", "[ [")
    return f"`{inert}`"


def _link(cell: str) -> str:
    return _plain(cell) if re.search(r"[|=<>*`\n]", cell) else f"[[{cell}]]"
