"""The reply when no model is set up: the cells that match the question, and what has changed, in Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from gridmate.context.canvas import Canvas
from gridmate.context.change_text import counts_in_words
from gridmate.context.changes import describe_changes
from gridmate.context.index import WorkbookIndex
from gridmate.context.inquiry import Inquiry
from gridmate.context.report import ChangedCell
from gridmate.context.wishes import choose_matches
from gridmate.workbook.addresses import Range
from gridmate.workbook.layout.display import show_value

_TOKENS = 600
_ROWS = 6
_CELLS_A_ROW = 3
_CHANGES = 6
_LONGEST = 120
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&]|(?<=\w):(?=//)|(?<=www)\.")


def look_up(index: WorkbookIndex, inquiry: Inquiry) -> str:
    parts = ["**This is a look-up, not an AI answer.**", *_changes(index, inquiry)]
    if rows := list(_matches(index, inquiry)):
        parts += ["Cells that match the question:", _table(("Label", "Value", "Cell", "Formula"), rows)]
    else:
        parts.append("No label matches the question. Try the words that the workbook uses, or select a cell.")
    return "\n\n".join(parts)


def _matches(index: WorkbookIndex, inquiry: Inquiry) -> Iterator[tuple[str, ...]]:
    canvas = Canvas(index, _TOKENS)
    choose_matches(canvas, inquiry)
    found = ((key, shown, shown.line) for key, shown in canvas.rows.items() if shown.why and shown.line)
    for (sheet, row), shown, line in islice(found, _ROWS):
        held = index.sheets[sheet].sheet
        columns = [column for column in shown.cells if column not in line.labels] or list(shown.cells)
        for column in sorted(columns[:_CELLS_A_ROW]):
            cell = held.cell(row, column)
            formula = _code(cell.formula.text(row, column)) if cell.formula else ""
            value = _plain(show_value(cell, index.workbook.date1904))
            yield (
                _plain(str(index.naming(sheet, row, column))),
                value,
                _link(str(Range.of_cell(held.name, row, column))),
                formula,
            )


def _changes(index: WorkbookIndex, inquiry: Inquiry) -> Iterator[str]:
    report = describe_changes(index, inquiry.changes, _CHANGES)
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
        yield (
            "Also changed: "
            + "; ".join(f"{counts_in_words(each)} in {_plain(each.range)}" for each in report.rest[:_CHANGES])
            + "."
        )


def _changed(cell: ChangedCell) -> tuple[str, ...]:
    old, new = (
        f"{_plain(value)} {_code(formula)}" if formula else _plain(value)
        for value, formula in ((cell.old, cell.old_formula), (cell.new, cell.new_formula))
    )
    return _plain(cell.label), old, new, _link(cell.cell)


def _table(names: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (names, ("---",) * len(names), *rows))


def _cut(text: str) -> str:
    return " ".join(text[:_LONGEST].split()) + "…" * (len(text) > _LONGEST)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _cut(text))


def _code(text: str) -> str:
    return "`" + _cut(text).replace("`", "'").replace("|", "\\|").replace("[[", "[ [") + "`"


def _link(cell: str) -> str:
    return _plain(cell) if re.search(r"[|=<>*`\n]", cell) else f"[[{cell}]]"
