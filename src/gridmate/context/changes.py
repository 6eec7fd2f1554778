"""Sorts a net change into what was edited and what that moved, and names each cell by its label."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from gridmate.context.index import WorkbookIndex
from gridmate.context.report import ChangedCell, ChangedRegion, ChangedStructure, ChangeKind, ChangeReport
from gridmate.workbook.addresses import Area, Range, quote_sheet
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.effects import (
    CellEdit,
    LinesShifted,
    SettingChanged,
    SheetAdded,
    SheetDropped,
    SheetRenamed,
    Structural,
)
from gridmate.workbook.layout.display import DIGITS, show_number, show_value, style_of
from gridmate.workbook.layout.kinds import looks_like_a_number
from gridmate.workbook.layout.meaning import output_weight
from gridmate.workbook.net_change import CellChange, NetChange
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import CellError, same_value

_URGENCY: tuple[ChangeKind, ...] = (
    "overwritten",
    "became_text",
    "error",
    "formula",
    "input",
    "cleared",
    "entered",
    "format",
)
_RANKED = 3_000
"""Of a flood, so many cells of each kind are ranked for listing. All are counted."""
_ROWS_RANKED = 400
_REGION_GAP = 20
_LONGEST_TEXT = 200


class SortedChanges:
    def __init__(self, index: WorkbookIndex, change: NetChange) -> None:
        self.index, self.change = index, change
        self._kinds = [(each, _kind(each.edit)) for each in change.cells if each.sheet in index.sheets]
        by_kind: dict[ChangeKind, list[CellChange]] = {}
        effects: list[CellChange] = []
        for each, kind in self._kinds:
            (
                effects
                if kind == "moved" or (kind == "error" and each.edit.recalculated)
                else by_kind.setdefault(kind, [])
            ).append(each)
        self.moved, self.edited = len(effects), len(self._kinds) - len(effects)
        self.edits = self._rank_edits(by_kind)
        self.effects = self._rank_effects(effects)

    def describe(self, change: CellChange) -> ChangedCell:
        sheet, (row, column, old, new, _), author = change
        formulas = [cell.formula.text(row, column) if cell.formula else None for cell in (old, new)]
        kind, date1904 = _kind(change.edit), self.index.workbook.date1904
        shown = next(
            (
                pair
                for digits in (DIGITS, 10, 15)
                if len(set(pair := [_shown(cell, date1904, digits) for cell in (old, new)])) == 2
            ),
            None,
        )
        before, after = shown or [_shown(new, date1904, DIGITS)] * 2
        return ChangedCell(
            cell=str(Range.of_cell(self.index.sheets[sheet].sheet.name, row, column)),
            label=str(self.index.naming(sheet, row, column)),
            change=kind,
            old=before,
            new=after,
            difference=_difference(old, new),
            old_formula=formulas[0] if old.formula != new.formula else None,
            new_formula=formulas[1] if old.formula != new.formula else None,
            author=author,
        )

    def structure(self) -> Iterator[ChangedStructure]:
        return (ChangedStructure(text=_in_words(effect), author=author) for effect, author in self.change.structure)

    def regions(self, listed: Iterable[CellChange]) -> list[ChangedRegion]:
        """Exact counts of all but the listed cells, by blocks of rows, the largest first."""
        skipped, found = set(map(id, listed)), []
        for sheet, entries in groupby(
            (entry for entry in self._kinds if id(entry[0]) not in skipped), key=lambda entry: entry[0].sheet
        ):
            blocks: list[list[tuple[CellChange, ChangeKind]]] = []
            for entry in entries:
                if not blocks or entry[0].edit.row - blocks[-1][-1][0].edit.row > _REGION_GAP:
                    blocks.append([])
                blocks[-1].append(entry)
            for block in blocks if len(blocks) <= 4 else [[entry for each in blocks for entry in each]]:
                columns = [each.edit.column for each, _ in block]
                area = Area(block[0][0].edit.row, min(columns), block[-1][0].edit.row, max(columns))
                where = str(Range(self.index.sheets[sheet].sheet.name, area))
                found.append(ChangedRegion(range=where, counts=dict(Counter(kind for _, kind in block))))
        return sorted(found, key=lambda region: -sum(region.counts.values()))

    def _rank_edits(self, by_kind: dict[ChangeKind, list[CellChange]]) -> list[CellChange]:
        """A few of each kind come before the many of any. A formula that was filled across comes once, at first."""
        ranked: list[tuple[int, int, CellChange]] = []
        for urgency, kind in enumerate(_URGENCY):
            seen: Counter[object] = Counter()
            for each in by_kind.get(kind, [])[:_RANKED]:
                fill = each.sheet, each.edit.old.formula, each.edit.new.formula
                repeated = kind in ("formula", "entered") and each.edit.new.formula is not None and seen[fill] > 0
                ranked.append((2 if repeated or kind == "format" else int(seen[kind] >= 10), urgency, each))
                seen.update((fill,) if repeated else (fill, kind))
        return [each for _, _, each in sorted(ranked, key=lambda entry: entry[:2])]

    def _rank_effects(self, effects: list[CellChange]) -> list[CellChange]:
        """New errors, then outputs, then the rest. The last and first cell of each row come before its others."""
        index = self.index
        keys = {(sheet, area.top) for sheet, area in (*index.key_cells.outputs, *index.key_cells.checks)}
        rows = [list(cells) for _, cells in groupby(effects, key=lambda each: (each.sheet, each.edit.row))]
        rows.sort(
            key=lambda cells: (
                (cells[0].sheet, cells[0].edit.row) not in keys,
                not isinstance(cells[-1].edit.new.value, CellError),
                index.sheets[cells[0].sheet].row_count > _RANKED,
            )
        )
        ranked: list[tuple[float, CellChange]] = []
        errors = 0
        for cells in rows[:_ROWS_RANKED]:
            sheet, (row, column, *_), _ = cells[-1]
            line = index.sheets[sheet].line(row, column)
            weight = (
                2.0 * ((sheet, row) in keys)
                + (len(cells) == 1)
                + (not index.graph.is_read(Block.of_cell(sheet, row, column)))
            )
            weight += output_weight(line.label) + 1 if line and line.label and not line.keyed else 0
            for place, each in enumerate(islice([cells[-1], *cells[:-1]], 12)):
                is_error = isinstance(each.edit.new.value, CellError) and _kind(each.edit) == "error"
                errors += is_error and not place
                ranked.append(
                    (
                        weight
                        + 10 * (is_error and errors <= 5)
                        - (0, 4, 20)[min(place, 2)]
                        - 10 * (is_error and place > 0),
                        each,
                    )
                )
        return [each for _, each in sorted(ranked, key=lambda entry: -entry[0])]


def describe_changes(index: WorkbookIndex, change: NetChange, limit: int = 50) -> ChangeReport:
    """`limit` bounds each of the report's lists."""
    changes = SortedChanges(index, change)
    edits, effects = changes.edits[:limit], changes.effects[:limit]
    structure = list(changes.structure())
    if len(structure) > limit:
        structure[limit:] = [
            ChangedStructure(text=f"{len(structure) - limit:,} more changes of structure", author=structure[-1].author)
        ]
    return ChangeReport(
        structure=structure,
        edits=[changes.describe(each) for each in edits],
        effects=[changes.describe(each) for each in effects],
        rest=changes.regions(edits + effects),
        edited=changes.edited,
        moved=changes.moved,
        complete=change.complete,
    )


def _kind(edit: CellEdit) -> ChangeKind:
    _, _, old, new, in_array = edit
    if isinstance(new.value, CellError) and not isinstance(old.value, CellError):
        return "error"
    if old.formula == new.formula and same_value(old.value, new.value):
        return "format"
    if old.formula == new.formula and (new.formula or in_array):
        return "moved"
    if new.value is None and not new.formula:
        return "cleared"
    if old.formula and not new.formula:
        return "overwritten"
    if old.value is None and not old.formula:
        return "entered"
    if new.formula:
        return "formula"
    return (
        "became_text"
        if isinstance(new.value, str) and not isinstance(old.value, str) and looks_like_a_number(new.value)
        else "input"
    )


def _shown(cell: Cell, date1904: bool, digits: int) -> str:
    if isinstance(cell.value, str):
        return f'"{cell.value[:_LONGEST_TEXT]}{"…" * (len(cell.value) > _LONGEST_TEXT)}"'
    return show_value(cell, date1904, digits) or "empty"


def _difference(old: Cell, new: Cell) -> str | None:
    before, after = old.value, new.value
    if (
        isinstance(before, bool)
        or isinstance(after, bool)
        or not isinstance(before, int | float)
        or not isinstance(after, int | float)
        or before == after
    ):
        return None
    sign, size, style = "+" if after > before else "-", abs(after - before), style_of(new.format)
    if style != "number":
        return f"{sign}{show_number(size * 100)} points" if style == "percent" else f"{sign}{show_number(size)} days"
    return f"{sign}{show_number(size)}" + (f" ({sign}{size / before:.1%})" if size < 100 * before else "")


def _in_words(effect: Structural) -> str:
    match effect:
        case LinesShifted(_, name, shift, lost, labels):
            text = f"{'Inserted' if shift.by > 0 else 'Deleted'} {shift.axis} {shift.lines} on {quote_sheet(name)}"
            named = ", among them " + ", ".join(f'"{label[:60]}"' for label in labels) if labels else ""
            return text + (f", with {lost:,} cells{named}" if lost else "")
        case SheetAdded(_, name):
            return f"Added the sheet {quote_sheet(name)}"
        case SheetRenamed(_, old, name):
            return f"Renamed the sheet {quote_sheet(old)} to {quote_sheet(name)}"
        case SheetDropped(_, name, lost, _):
            return f"Deleted the sheet {quote_sheet(name)}, with {lost:,} cells"
        case SettingChanged(kind, name, old, new):
            what = {
                "name": "the name ",
                "table": "the table ",
                "visibility": "the visibility of ",
                "excluded": "the exclusion of ",
            }.get(kind, "calculation") + name * (kind != "calculation")
            if old is None or new is None:
                return f"{'Added' if old is None else 'Removed'} {what}: {(new or old or '')[:_LONGEST_TEXT]}"
            return f"Changed {what} from {old[:_LONGEST_TEXT]} to {new[:_LONGEST_TEXT]}"
