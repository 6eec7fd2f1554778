"""Builds a turn's context, from its least volatile part to its most."""

from collections import Counter
from typing import NamedTuple

from gridmate.context.canvas import LEAST_TOKENS_A_CELL, Canvas
from gridmate.context.rows import Why
from gridmate.context.change_text import write_sorted_changes
from gridmate.context.changes import SortedChanges
from gridmate.context.escape import quoted
from gridmate.context.index import WorkbookIndex
from gridmate.context.inquiry import Inquiry
from gridmate.context.notation import Counted, counted
from gridmate.context.notation import address, formula_text, value_text
from gridmate.context.outline import show_key_cells, warnings_of, write_outline
from gridmate.context.receipt import LeftOut, Part, Piece, Receipt
from gridmate.context.render import show_area
from gridmate.context.wishes import blocks_at, choose_cells, choose_matches
from gridmate.text.tokens import count_tokens, truncate_to_tokens
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range
from gridmate.workbook.dependencies.links import Block

__all__ = ["Context", "Inquiry", "build_context"]

_OPEN, _CLOSE = "<current_context>\n", "</current_context>"
_ALL_CELLS = "# All the cells\n"
_KEY_CELLS = "# Key inputs and outputs\n"
_CHOSEN_CELLS = (
    "# Cells chosen for this question\nThe workbook does not fit. read_range, find, trace and query fetch the rest.\n"
)
_CHANGES = "# Changes since the previous question\n"
_CHANGES_SHARE = 0.45


class Context(NamedTuple):
    stable: str
    """The start, which does not depend on the question. A cache breakpoint belongs after it."""
    volatile: str
    receipt: Receipt

    @property
    def text(self) -> str:
        return self.stable + self.volatile


def build_context(index: WorkbookIndex, inquiry: Inquiry) -> Context:
    budget = inquiry.budget - count_tokens(_OPEN + _CLOSE)
    selection = counted(_selection(index, inquiry, budget // 6))
    sorted_changes = SortedChanges(index, inquiry.changes)
    changes = write_sorted_changes(sorted_changes, int(budget * _CHANGES_SHARE))
    room = budget - selection[1] - count_tokens(_CHANGES)
    if whole := _whole_workbook(index, inquiry, room - min(count_tokens(changes.text), budget // 8)):
        outline, canvases, cells = whole[0], [whole[1]], [whole[2], ("", 0)]
        if count_tokens(changes.text) > (left := room - outline[1] - cells[0][1]):
            changes = write_sorted_changes(sorted_changes, left)
    else:
        share = _stable_share(inquiry.budget)
        outline = counted(write_outline(index, inquiry.name, share * 3 // 5))
        key = Canvas(index, share - outline[1] - count_tokens(_KEY_CELLS))
        show_key_cells(key)
        cells = [_titled(_KEY_CELLS, key)]
        chosen = Canvas(index, room - outline[1] - cells[0][1] - count_tokens(changes.text + _CHOSEN_CELLS))
        edited = [Block.of_cell(each.sheet, *each.edit[:2]) for each in sorted_changes.edits[:20]]
        choose_cells(chosen, inquiry, edited)
        cells.append(_titled(_CHOSEN_CELLS, chosen))
        canvases = [chosen, key]
    changed = counted(_CHANGES + changes.text)
    parts: dict[Part, int] = {
        "outline": outline[1],
        "cells": cells[0][1] + cells[1][1],
        "selection": selection[1],
        "changes": changed[1],
    }
    receipt = Receipt(
        budget=inquiry.budget,
        tokens=inquiry.budget - budget + sum(parts.values()),
        whole=bool(whole),
        pieces=_whole_pieces(canvases[0]) if whole else [piece for canvas in canvases for piece in _pieces(canvas)],
        left_out=_left_out(index, canvases),
        changes_left_out=sorted_changes.edited + sorted_changes.moved - len(changes.listed),
        warnings=warnings_of(index),
        parts=parts,
    )
    return Context(_OPEN + outline[0] + cells[0][0], cells[1][0] + selection[0] + changed[0] + _CLOSE, receipt)


def find_rows(index: WorkbookIndex, text: str, max_tokens: int) -> str:
    """The cells that would be chosen for these words, as the context would show them."""
    canvas = Canvas(index, max_tokens)
    choose_matches(canvas, Inquiry(text))
    return canvas.write()[0] or "No label or text matches.\n"


def _stable_share(budget: int) -> int:
    """A tight budget goes to the question. Of a generous one, more goes to the part that is cached."""
    return min(budget, 4_000) // 10 + max(budget - 4_000, 0) * 2 // 5


def _titled(title: str, canvas: Canvas) -> Counted:
    text, tokens = canvas.write()
    return (title + text, tokens + count_tokens(title)) if text else ("", 0)


def _whole_workbook(index: WorkbookIndex, inquiry: Inquiry, room: int) -> tuple[Counted, Canvas, Counted] | None:
    if index.workbook.cell_count * LEAST_TOKENS_A_CELL > room:
        return None
    outline = counted(write_outline(index, inquiry.name, inquiry.budget // 8, whole=True))
    canvas = Canvas(index, 2 * room)
    canvas.room = room * 11 // 10
    if any(show_area(canvas, sheet, WHOLE_SHEET, Why("whole", "the whole workbook fits")) for sheet in index.sheets):
        return None
    cells = _titled(_ALL_CELLS, canvas)
    return (outline, canvas, cells) if outline[1] + cells[1] <= room else None


def _selection(index: WorkbookIndex, inquiry: Inquiry, budget: int) -> str:
    lines = ["# Selection\n"]
    blocks = blocks_at(index, inquiry.selection)
    for sheet, area in blocks:
        held, (row, column, _, _) = index.sheets[sheet].sheet, area
        line = address(held.name, area)
        if area.size == 1 and not held.excluded:
            cell, naming = held.cell(row, column), str(index.naming(sheet, row, column))
            line += f" {quoted(naming, 100)}" * bool(naming) + f": {value_text(cell, index.workbook.date1904, 60)}"
            line += f" ({formula_text(cell.formula.text(row, column), 200)})" if cell.formula else ""
        if count_tokens("".join(lines) + line) > budget - 10:
            lines.append(
                f"and {len(inquiry.selection) - len(lines) + 1:,} more ranges\n"
                if len(lines) > 1
                else truncate_to_tokens(line, budget - 10) + "…\n"
            )
            break
        lines.append(line + "\n")
    return "".join(lines) if blocks else ""


def _pieces(canvas: Canvas) -> list[Piece]:
    return [
        Piece(
            range=str(Range(canvas.index.sheets[sheet].sheet.name, Area(row, min(shown.cells), row, max(shown.cells)))),
            label=shown.line.label[:80],
            reason=shown.why.reason,
            why=shown.why.detail,
            tokens=shown.tokens,
        )
        for (sheet, row), shown in canvas.rows.items()
        if shown.why and shown.line
    ]


def _whole_pieces(canvas: Canvas) -> list[Piece]:
    tokens: Counter[int] = Counter()
    for (sheet, _), shown in canvas.rows.items():
        tokens[sheet] += shown.tokens
    return [
        Piece(
            range=str(Range(each.sheet.name, each.extent)),
            label=each.sheet.name,
            reason="whole",
            why="the whole workbook fits",
            tokens=tokens[sheet],
        )
        for sheet, each in canvas.index.sheets.items()
        if each.extent
    ]


def _left_out(index: WorkbookIndex, canvases: list[Canvas]) -> list[LeftOut]:
    rows: dict[tuple[int, int], set[int]] = {}
    for canvas in canvases:
        for key, shown in canvas.rows.items():
            rows.setdefault(key, set()).update(shown.cells)
    counts: Counter[int] = Counter()
    for (sheet, _), columns in rows.items():
        counts[sheet] += len(columns)
    sheets = (sheet for sheet in index.workbook.sheets if sheet.cell_count > counts[sheet.id])
    return [
        LeftOut(sheet=sheet.name, cells=sheet.cell_count - counts[sheet.id], of=sheet.cell_count) for sheet in sheets
    ]
