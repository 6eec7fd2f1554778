"""A net change as text for the model, under a budget."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from gridmate.context.changes import SortedChanges
from gridmate.context.escape import one_line, quoted
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import formula_text
from gridmate.context.report import ChangedCell, ChangedRegion, ChangeKind
from gridmate.text.tokens import count_tokens, truncate_to_tokens
from gridmate.workbook.effects import Author
from gridmate.workbook.net_change import CellChange, NetChange

KINDS: dict[ChangeKind, str] = {
    "error": "new errors",
    "overwritten": "formulas overwritten by constants",
    "became_text": "numbers that became text",
    "formula": "formulas edited",
    "input": "constants changed",
    "entered": "entered",
    "cleared": "cleared",
    "format": "number formats changed",
    "moved": "recalculated",
}
_FLAGS: dict[ChangeKind, str] = {
    "error": "NEW ERROR",
    "overwritten": "FORMULA OVERWRITTEN BY A CONSTANT",
    "became_text": "NUMBER BECAME TEXT",
    "format": "number format only",
}
_AUTHORS: dict[Author, str] = {
    "user": "by the user",
    "coauthor": "by a co-author",
    "assistant": "by you, the assistant",
    "unknown": "found on re-reading, author unknown",
    "away": "made while the user was away",
    "load": "on loading",
}
_MOST_EFFECTS = 40


class ChangeText(NamedTuple):
    text: str
    listed: list[CellChange]


def write_changes(index: WorkbookIndex, change: NetChange, max_tokens: int) -> str:
    return write_sorted_changes(SortedChanges(index, change), max_tokens).text


def write_sorted_changes(changes: SortedChanges, budget: int) -> ChangeText:
    """Edits have the first claim on the room, then effects. Whatever is not listed is counted."""
    head = "" if changes.change.complete else "Older changes are no longer on record, so this may not be all.\n"
    if not changes.change.structure and not changes.edited and not changes.moved:
        return ChangeText(head or "None.\n", [])
    room = budget - count_tokens(head) - min(budget // 4, 90)
    structure, spent = _fitting(
        (f"- {one_line(each.text)}, {_AUTHORS[each.author]}\n" for each in changes.structure()), room // 3
    )
    if rest := len(changes.change.structure) - len(structure):
        structure.append(f"- and {rest:,} more changes of structure\n")
    room -= spent + 30
    authors = {each.author for each in changes.edits}
    credit = f", {_AUTHORS[next(iter(authors))]}" if len(authors) == 1 else ""
    edits, spent = _fitting(
        (_line(changes.describe(each), not credit) for each in changes.edits), room - min(room // 3, 30 * changes.moved)
    )
    effects, _ = _fitting(
        (_line(changes.describe(each), False, effect=True) for each in changes.effects[:_MOST_EFFECTS]), room - spent
    )
    listed = changes.edits[: len(edits)] + changes.effects[: len(effects)]
    edited = [f"Cells edited{credit}: {changes.edited:,}\n", *edits] if changes.edited else []
    moved = [f"Cells recalculated: {changes.moved:,}\n", *effects] if changes.moved else []
    text = "".join(chain([head], structure, edited, moved))
    if len(listed) < changes.edited + changes.moved:
        text += _unlisted(changes.regions(listed), budget - count_tokens(text))
    return ChangeText(truncate_to_tokens(text, budget), listed)


def counts_in_words(region: ChangedRegion) -> str:
    return ", ".join(f"{count:,} {KINDS[kind]}" for kind, count in region.counts.items())


def _fitting(lines: Iterable[str], room: int) -> tuple[list[str], int]:
    kept, spent = [], 0
    for line in lines:
        if spent + (tokens := count_tokens(line)) > room:
            break
        kept.append(line)
        spent += tokens
    return kept, spent


def _line(cell: ChangedCell, with_author: bool, effect: bool = False) -> str:
    label = f" {quoted(cell.label, 100)}" if cell.label else ""
    old, new = _with_formula(cell.old, cell.old_formula), _with_formula(cell.new, cell.new_formula)
    notes = [
        cell.difference if effect else None,
        _FLAGS.get(cell.change),
        _AUTHORS[cell.author] if with_author else None,
    ]
    return "; ".join([f"- {one_line(cell.cell)}{label}: {old} → {new}", *filter(None, notes)]) + "\n"


def _with_formula(value: str, formula: str | None) -> str:
    shown = quoted(value[1:-1], 250) if value.startswith('"') else one_line(value)
    return f"{shown} ({formula_text(formula, 300)})" if formula else shown


def _unlisted(regions: list[ChangedRegion], room: int) -> str:
    def lines() -> Iterator[str]:
        return (f"- {one_line(region.range)}: {counts_in_words(region)}\n" for region in regions)

    shown, _ = _fitting(lines(), room - 25)
    rest = sum(sum(region.counts.values()) for region in regions[len(shown) :])
    return "".join(
        ["Not listed (the changes tool has them):\n", *shown, f"- {rest:,} {'more ' * bool(shown)}cells\n" * bool(rest)]
    )
