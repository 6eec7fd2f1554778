"""The differences between two versions as text for the model, under a budget."""

from collections.abc import Iterable
from typing import NamedTuple

from gridmate.context.changes import SortedChanges
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import formula_text
from gridmate.context.wording import counts_in_words
from gridmate.protocol.changes import Author
from gridmate.protocol.timeline import ChangedCell, ChangedRegion, ChangeKind
from gridmate.text.escape import one_line, quoted
from gridmate.text.tokens import count_tokens
from gridmate.workbook.comparison import Differences

_FLAGS: dict[ChangeKind, str] = {
    "error": "NEW ERROR",
    "overwritten": "FORMULA OVERWRITTEN BY A CONSTANT",
    "became_text": "NUMBER BECAME TEXT",
    "format": "number format only",
}
_AUTHORS: dict[Author, str] = {
    "user": "by the user",
    "coauthor": "by a co-author",
    "assistant": "by an assistant, through Gridmate",
    "unknown": "author unknown",
    "away": "made while the user was away",
    "load": "on loading",
    "reload": "in a newer version of the file, author unknown",
}
_MOST_EFFECTS = 40
_FLOOD, _LISTED_OF_A_FLOOD = 500, 40
_LINE_TOKENS = 30
_TITLE_TOKENS = 40


class ChangeText(NamedTuple):
    text: str
    tokens: int
    listed: int
    """How many cells it names."""


def write_changes(index: WorkbookIndex, change: Differences, max_tokens: int) -> str:
    return write_sorted_changes(SortedChanges(index, change), max_tokens).text


def write_sorted_changes(changes: SortedChanges, budget: int) -> ChangeText:
    """Edits have the first claim on the room, then effects. Whatever is not listed is counted."""
    head = "" if changes.change.complete else "Older changes are no longer on record, so this may not be all.\n"
    cells, moves = changes.edited + changes.moved, len(changes.change.structure) + len(changes.layers)
    if not cells and not moves:
        return _measured(head or "None.\n", 0)
    room = budget - count_tokens(head) - _TITLE_TOKENS - min(budget // 5, 3 * _LINE_TOKENS)
    structure, spent = _fitting(
        (f"- {one_line(each.text)}, {_AUTHORS[each.author]}\n" for each in changes.structure()),
        room // 3 if cells else room,
    )
    structure += [f"- {moves - len(structure):,} changes of structure that are not listed\n"] * (moves > len(structure))
    room -= spent

    authors = {each.cells[0].author for each in changes.edits}
    credit = f", {_AUTHORS[authors.pop()]}" if len(authors) == 1 else ""
    described = map(changes.describe, changes.edits[: _LISTED_OF_A_FLOOD if len(changes.fills) > _FLOOD else None])
    edits, spent = _fitting(
        (_line(each, None if credit else _AUTHORS[each.author]) for each in described),
        room - min(room // 3, _LINE_TOKENS * changes.moved),
    )
    described = map(changes.describe, changes.effects[:_MOST_EFFECTS])
    effects, _ = _fitting((_line(each, each.difference) for each in described), room - spent)

    lines = [head, *structure]
    edited = "Values that differ, typed or calculated" if changes.change.values_only else "Cells edited"
    lines += [f"{edited}{credit}: {changes.edited:,}\n", *edits] if changes.edited else []
    lines += [f"Cells recalculated: {changes.moved:,}\n", *effects] if changes.moved else []
    listed = changes.edits[: len(edits)] + changes.effects[: len(effects)]
    listed_cells = sum(len(fill.cells) for fill in listed)
    if listed_cells < cells:
        lines += _unlisted(changes.regions(listed), budget - count_tokens("".join(lines)))
    if (written := _measured("".join(lines), listed_cells)).tokens <= budget:
        return written
    return _measured(f"No room to list {cells + moves:,} changes.\n", 0)


def _measured(text: str, listed: int) -> ChangeText:
    return ChangeText(text, count_tokens(text), listed)


def _fitting(lines: Iterable[str], room: int) -> tuple[list[str], int]:
    kept, spent = [], 0
    for line in lines:
        if spent + (tokens := count_tokens(line)) > room:
            break
        kept.append(line)
        spent += tokens
    return kept, spent


def _line(cell: ChangedCell, note: str | None) -> str:
    label = f" {quoted(cell.label, 100)}" if cell.label else ""
    old, new = _with_formula(cell.old, cell.old_formula), _with_formula(cell.new, cell.new_formula)
    filled = f"the first of {cell.count:,} cells that changed alike" if cell.count > 1 else None
    parts = f"- {one_line(cell.cell)}{label}: {old} → {new}", filled, _FLAGS.get(cell.change), note
    return "; ".join(filter(None, parts)) + "\n"


def _with_formula(value: str, formula: str | None) -> str:
    shown = quoted(value[1:-1], len(value)) if value.startswith('"') else one_line(value)
    return f"{shown} ({formula_text(formula, 300)})" if formula else shown


def _unlisted(regions: list[ChangedRegion], room: int) -> list[str]:
    shown, _ = _fitting((f"- {one_line(each.range)}: {counts_in_words(each.counts)}\n" for each in regions), room - 16)
    rest = sum(sum(region.counts.values()) for region in regions[len(shown) :])
    return ["Not listed:\n", *shown, f"- {rest:,} {'more ' * bool(shown)}cells\n" * bool(rest)]
