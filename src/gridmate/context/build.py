"""Builds a turn's context, and the receipt for it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gridmate.context.change_text import write_sorted_changes
from gridmate.context.changes import SortedChanges
from gridmate.context.index import WorkbookIndex
from gridmate.context.layers import (
    LayerListing,
    add_asked,
    cells_meant,
    entries_bearing_on,
    entries_on,
    sheets_with_bearing,
)
from gridmate.context.mentions import places_mentioned
from gridmate.context.notation import HIDDEN_MARK, Counted, Why, address, counted, formula_text, value_text
from gridmate.context.notices import warnings_of, write_notices
from gridmate.context.question import ContextRequest
from gridmate.context.relevance import choose_cells, choose_matches, regions_at
from gridmate.context.render import LEAST_TOKENS_A_CELL, Listing, show_area
from gridmate.protocol.receipt import LeftOut, Part, Piece, Receipt
from gridmate.text.escape import quoted
from gridmate.text.tokens import count_tokens, truncate_to_tokens
from gridmate.workbook.addresses import WHOLE_SHEET, Range, Region, column_letters, quote_sheet

_OPEN, _CLOSE = "<current_context>\n", "</current_context>"
_ALL_CELLS = "# All the cells\n"
_CHOSEN_CELLS = "# Cells chosen for this question\nread_range, find, trace and query fetch the rest.\n"
_LAYERS = "# On and around the cells\n"
_CHANGES = "# Changes since the previous question\n"

# How the budget is shared.
_CHANGES_SHARE = 0.45  # At most, so that the question's own cells keep the larger part.
_CHANGES_SHARE_BESIDE_ALL = 0.125  # Showing every cell is worth cutting the changes down to this.
_ASKED_LAYERS_SHARE = 0.4  # At most. The cells under the comments, or in the charts, need room too.
_POINTED_LAYERS_SHARE, _OTHER_LAYERS_SHARE = 0.08, 0.06  # For what lies on the selection, and on any shown cell.
_ONE_COMMENT_TOKENS, _ONE_COMMENT_PART = 90, 5  # Either share has room for one, unless that is over a fifth.
_SELECTION_PART = 6  # A sixth: it only names what the cells show.
_SELECTION_FRAME_TOKENS = 16  # Its title, and the count of further ranges.

_CHANGED_CELLS_SHOWN = 20  # Later ones have too little relevance to be reached.
_MARKED_SHOWN, _POINTED_SHOWN = 60, 5  # Ranges, likewise.
_LONGEST_LABEL = 80  # Characters, for one line of the receipt.


class Context(NamedTuple):
    text: str
    receipt: Receipt

    @property
    def changes(self) -> str:
        """Its last part, with its title."""
        return self.text[self.text.rindex(_CHANGES) :].removeprefix("# ").removesuffix(_CLOSE)


class _Body(NamedTuple):
    notices: Counted
    cells: Counted
    listing: Listing
    pieces: list[Piece]

    @property
    def tokens(self) -> int:
        return self.notices[1] + self.cells[1]


def build_context(index: WorkbookIndex, request: ContextRequest) -> Context:
    selection = counted(_selection(index, request, request.budget // _SELECTION_PART))
    room = request.budget - counted(_OPEN + _CLOSE)[1] - selection[1] - counted(_CHANGES)[1]
    sorted_changes = SortedChanges(index, request.changes)
    changes = write_sorted_changes(sorted_changes, int(room * _CHANGES_SHARE))
    layers = _asked_layers(index, request, room - changes.tokens)
    beside_all = min(changes.tokens, int(room * _CHANGES_SHARE_BESIDE_ALL))
    whole = _whole_workbook(index, request, room - beside_all, layers)
    body = whole or _chosen_parts(index, request, room - changes.tokens, sorted_changes, layers)
    on_cells = _written_layers(layers)
    if body.tokens + on_cells[1] + changes.tokens > room:
        changes = write_sorted_changes(sorted_changes, room - body.tokens - on_cells[1])
    parts: dict[Part, int] = {
        "outline": body.notices[1],
        "cells": body.cells[1] + on_cells[1],
        "selection": selection[1],
        "changes": counted(_CHANGES)[1] + changes.tokens,
    }
    receipt = Receipt(
        budget=request.budget,
        tokens=counted(_OPEN + _CLOSE)[1] + sum(parts.values()),
        whole=whole is not None,
        pieces=[*body.pieces, *layers.pieces],
        left_out=list(_left_out(body.listing)),
        changes_left_out=sorted_changes.edited + sorted_changes.moved - changes.listed,
        warnings=warnings_of(index),
        parts=parts,
    )
    text = _OPEN + body.notices[0] + body.cells[0] + on_cells[0] + selection[0] + _CHANGES + changes.text + _CLOSE
    return Context(text, receipt)


def find_rows(index: WorkbookIndex, text: str, max_tokens: int) -> str:
    """The cells that these words point to, as the context would show them."""
    listing = Listing(index, max_tokens)
    choose_matches(listing, ContextRequest(text))
    layers = LayerListing(index)
    add_asked(layers, index, text, [], max_tokens // 2)
    listing.budget -= layers.tokens
    return listing.write()[0] + layers.write() or "No label or text matches.\n"


def _asked_layers(index: WorkbookIndex, request: ContextRequest, room: int) -> LayerListing:
    """Those that the question asks for, and all that lies on the cells that the user points at."""
    pointed = [*places_mentioned(index, request.question), *regions_at(index, request.selection)][:_POINTED_SHOWN]
    layers = LayerListing(index)
    add_asked(layers, index, request.question, pointed, int(room * _ASKED_LAYERS_SHARE))
    on_pointed = (entry for region in pointed for entry in entries_on(index, region))
    layers.add(on_pointed, layers.tokens + _layers_share(room, _POINTED_LAYERS_SHARE), "selected")
    return layers


def _layers_share(room: int, share: float) -> int:
    return max(int(room * share), min(_ONE_COMMENT_TOKENS, room // _ONE_COMMENT_PART))


def _written_layers(layers: LayerListing) -> Counted:
    text = layers.write()
    return (_LAYERS + text, counted(_LAYERS)[1] + layers.tokens) if text else ("", 0)


def _whole_workbook(index: WorkbookIndex, request: ContextRequest, room: int, layers: LayerListing) -> _Body | None:
    if index.workbook.cell_count * LEAST_TOKENS_A_CELL > room:
        return None
    listing = Listing(index, 2 * room)  # So that writing takes nothing back.
    listing.room = room * 11 // 10  # The estimate runs a little high.
    if any(show_area(listing, sheet, WHOLE_SHEET, Why("whole", "")) for sheet in index.sheets):
        return None
    notices = write_notices(index, request.budget)
    cells = _titled(_ALL_CELLS, listing)
    body = _Body(notices, cells, listing, list(_sheets_as_pieces(listing)))
    if body.tokens + _written_layers(layers)[1] > room:
        return None
    everywhere = (Region(sheet, WHOLE_SHEET) for sheet in index.sheets)
    left = room - body.tokens - counted(_LAYERS)[1]
    layers.add(entries_bearing_on(index, everywhere), min(left, int(room * _ASKED_LAYERS_SHARE)), "whole")
    return body


def _chosen_parts(
    index: WorkbookIndex, request: ContextRequest, room: int, changes: SortedChanges, layers: LayerListing
) -> _Body:
    notices = write_notices(index, request.budget)
    room -= notices[1] + counted(_CHOSEN_CELLS)[1]
    chosen = Listing(index, room - _written_layers(layers)[1])
    changed = [Region.of_cell(each.cells[0].sheet, *each.area[:2]) for each in changes.edits[:_CHANGED_CELLS_SHOWN]]
    marked = (region for entry in layers.asked for region in cells_meant(index, entry))
    choose_cells(chosen, request, changed, list(islice(marked, _MARKED_SHOWN)))
    bearing = entries_bearing_on(index, chosen.regions_on(sheets_with_bearing(index)))
    layers.add(bearing, layers.tokens + _layers_share(chosen.budget, _OTHER_LAYERS_SHARE))
    # To make room for those, writing takes back the least relevant cells.
    chosen.budget = room - _written_layers(layers)[1]
    chosen_cells = _titled(_CHOSEN_CELLS, chosen, always=True)
    return _Body(notices, chosen_cells, chosen, list(_rows_as_pieces(chosen)))


def _titled(title: str, listing: Listing, always: bool = False) -> Counted:
    text, tokens = listing.write()
    return (title + text, counted(title)[1] + tokens) if text or always else ("", 0)


def _selection(index: WorkbookIndex, request: ContextRequest, budget: int) -> str:
    room = budget - _SELECTION_FRAME_TOKENS
    lines: list[str] = []
    for region in regions_at(index, request.selection):
        line = _describe(index, region)
        if count_tokens("".join(lines) + line) > room:
            if not lines:
                lines.append(truncate_to_tokens(line, room) + "…\n")
            break
        lines.append(line)
    if not lines:
        return ""
    if rest := len(request.selection) - len(lines):
        lines.append(f"and {rest:,} more ranges\n")
    return "# Selection\n" + "".join(lines)


def _describe(index: WorkbookIndex, region: Region) -> str:
    sheet = index.sheets[region.sheet].sheet
    text = address(sheet.name, region.area)
    if index.is_hidden(region):
        text += HIDDEN_MARK
    if region.area.size > 1 or sheet.excluded:
        return text + "\n"
    row, column, _, _ = region.area
    if naming := str(index.naming(sheet.id, row, column)):
        text += f" {quoted(naming, 100)}"
    cell = sheet.cell(row, column)
    text += f": {value_text(cell, index.workbook.date1904, 60)}"
    if cell.formula:
        text += f" ({formula_text(cell.formula.text(row, column), 200)})"
    return text + "\n"


def _rows_as_pieces(listing: Listing) -> Iterator[Piece]:
    sheets = {shown.sheet for shown in listing.rows}
    names = {sheet: quote_sheet(listing.index.sheets[sheet].sheet.name) for sheet in sheets}
    for shown in listing.rows:
        if shown.why and shown.line:
            row = shown.line.row
            first, last = column_letters(min(shown.cells)), column_letters(max(shown.cells))
            where = f"{names[shown.sheet]}!{first}{row}"
            if last != first:
                where += f":{last}{row}"
            yield Piece(where, shown.line.label[:_LONGEST_LABEL], shown.why.reason, shown.why.detail, shown.tokens)


def _sheets_as_pieces(listing: Listing) -> Iterator[Piece]:
    tokens: Counter[int] = Counter()
    for shown in listing.rows:
        tokens[shown.sheet] += shown.tokens
    for sheet, each in listing.index.sheets.items():
        if each.extent:
            where = str(Range(each.sheet.name, each.extent))
            yield Piece(where, each.sheet.name, "whole", "all of it fits", tokens[sheet])


def _left_out(listing: Listing) -> Iterator[LeftOut]:
    counts = dict.fromkeys(listing.index.sheets, 0)
    for shown in listing.rows:
        counts[shown.sheet] += len(shown.cells)
    for sheet in listing.index.workbook.sheets:
        if sheet.cell_count > counts[sheet.id]:
            yield LeftOut(sheet.name, sheet.cell_count - counts[sheet.id], sheet.cell_count)
