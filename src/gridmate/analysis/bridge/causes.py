"""Groups the edits that reach an output into causes, and puts each into words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gridmate.analysis.bridge.overlay import Edited, Lines, Overlay, Repointed
from gridmate.analysis.engine.job import Place
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import hidden_mark
from gridmate.protocol.analysis import BridgeStep, CauseKind
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Range, Region
from gridmate.workbook.areas import regions_of
from gridmate.workbook.layout.display import show_with_unit
from gridmate.workbook.references import range_of
from gridmate.workbook.sheet import Cell

# Two neighbours may well be unrelated, such as a price and a quantity. Three in a line are a series.
_SERIES = 3
_MAX_RANGES = 50
_NAMED_IN_GROUP = 3


class Cause(NamedTuple):
    kind: CauseKind
    places: tuple[Place, ...]
    lines: Lines | None = None
    name: Repointed | None = None


def find_causes(overlay: Overlay, index: WorkbookIndex, places: Iterable[Place]) -> list[Cause]:
    """Of the cells that were edited or deleted."""
    by_lines: defaultdict[tuple[CauseKind, Lines], list[Place]] = defaultdict(list)
    singles = []
    for place in sorted(places):
        if place in overlay.deleted:
            by_lines["deleted", overlay.deleted[place]].append(place)
        elif lines := overlay.edited[place].inserted:
            by_lines["inserted", lines].append(place)
        elif lines := overlay.broken_by(place):
            # By itself the delete would give #REF!, so the edit that mends it is part of it.
            by_lines["deleted", lines].append(place)
        else:
            singles.append(place)
    causes = [Cause(kind, tuple(places), lines) for (kind, lines), places in by_lines.items()]
    for block in _stacked(overlay, index, _across(overlay, index, singles)):
        causes.append(Cause(_kind(overlay.edited[block[0]]), tuple(block)))
    return causes


def step_of(overlay: Overlay, index: WorkbookIndex, causes: Sequence[Cause], alone: float, share: float) -> BridgeStep:
    regions = _regions(overlay, (place for cause in causes for place in cause.places))
    cells = [str(range_of(index.workbook, region)) for region in regions]
    if len(causes) == 1:
        kind = causes[0].kind
        label, description = _words(overlay, index, causes[0])
    else:
        kind = "group"
        label = f"{len(causes):,} edits together"
        description = "; ".join(": ".join(_words(overlay, index, cause)) for cause in causes[:_NAMED_IN_GROUP])
        if len(causes) > _NAMED_IN_GROUP:
            description += f"; and {len(causes) - _NAMED_IN_GROUP:,} more"
    label += hidden_mark(index, *regions)
    if len(cells) > _MAX_RANGES:
        description += f" (the first {_MAX_RANGES} of {len(cells):,} ranges are listed)"
    return BridgeStep(
        kind=kind, cells=cells[:_MAX_RANGES], label=label, description=description, alone=alone, share=share
    )


def _kind(edited: Edited) -> CauseKind:
    if edited.edit.new.formula:
        return "formula"
    return "overwritten" if edited.edit.old.formula else "input"


def _across(overlay: Overlay, index: WorkbookIndex, places: list[Place]) -> Iterator[list[Place]]:
    """Like edits side by side in a row."""

    def likeness(numbered: tuple[int, Place]) -> object:
        sheet, edit, _ = edited = overlay.edited[numbered[1]]
        line = index.sheets[sheet].line(edit.row, edit.column)
        return sheet, edit.row, edit.column - numbered[0], _kind(edited), edit.new.formula, line and line.left

    for _, numbered in groupby(enumerate(places), likeness):
        stretch = [place for _, place in numbered]
        first, last = overlay.edited[stretch[0]].edit, overlay.edited[stretch[-1]].edit
        if len(stretch) >= _SERIES or first.new.formula or first.new.value == last.new.value:
            yield stretch
        else:
            yield from ([place] for place in stretch)


def _stacked(overlay: Overlay, index: WorkbookIndex, stretches: Iterable[list[Place]]) -> Iterator[list[Place]]:
    """Joins equal stretches down a column: one formula filled down, or a series whose rows have no names."""

    def columns(stretch: list[Place]) -> tuple[int, int, int]:
        return stretch[0][0], stretch[0][2], len(stretch)

    def likeness(numbered: tuple[int, list[Place]]) -> object:
        number, stretch = numbered
        sheet, edit, _ = edited = overlay.edited[stretch[0]]
        line = index.sheets[sheet].line(edit.row, edit.column)
        label = line.label if line and not (line.keyed or edit.new.formula) else ""
        return columns(stretch), edit.row - number, _kind(edited), edit.new.formula, label

    for _, numbered in groupby(enumerate(sorted(stretches, key=columns)), likeness):
        stack = [stretch for _, stretch in numbered]
        if len(stack) >= _SERIES or overlay.edited[stack[0][0]].edit.new.formula:
            yield [place for stretch in stack for place in stretch]
        else:
            yield from stack


def _regions(overlay: Overlay, places: Iterable[Place]) -> list[Region]:
    edits = (overlay.edited[place] for place in places if place in overlay.edited)
    return list(regions_of((sheet, edit.row, edit.column) for sheet, edit, _ in edits))


def _words(overlay: Overlay, index: WorkbookIndex, cause: Cause) -> tuple[str, str]:
    """A label and a description."""
    if cause.name:
        return cause.name.new.name, f"the name was repointed: {excerpt(cause.name.description)}"
    if cause.lines:
        return _words_for_lines(overlay, index, cause, cause.lines)
    sheet, edit, _ = overlay.edited[cause.places[0]]
    last = overlay.edited[cause.places[-1]].edit
    naming, end = index.naming(sheet, edit.row, edit.column), index.naming(sheet, last.row, last.column)
    label = str(naming)
    if naming.label != end.label:
        label = f"{naming.label} to {end.label}"
    elif naming.header != end.header:
        label = naming.label

    def content(cell: Cell) -> str:
        if cell.formula:
            return excerpt(cell.formula.text(edit.row, edit.column))
        if isinstance(cell.value, str):
            return excerpt(f'"{cell.value}"')
        return excerpt(show_with_unit(cell, index.workbook.date1904)) or "empty"

    description = f"{content(edit.old)} → {content(edit.new)}"
    if cause.kind == "overwritten" and edit.new.value is not None:
        description = f"{content(edit.old)} typed over with {content(edit.new)}"
    if len(cause.places) > 1:
        description += f", the first of {len(cause.places):,} cells"
    return excerpt(label) or str(range_of(index.workbook, _regions(overlay, cause.places)[0])), description


def _words_for_lines(overlay: Overlay, index: WorkbookIndex, cause: Cause, lines: Lines) -> tuple[str, str]:
    where = f"{lines.shift.axis} {Range(lines.sheet, lines.shift.lines)}" if lines.shift else f"sheet {lines.sheet}"
    if cause.kind == "deleted":
        return _words_for_deleted(overlay, cause, lines, where)
    sheet, edit, _ = overlay.edited[cause.places[0]]
    naming = index.naming(sheet, edit.row, edit.column)
    label = ""
    if lines.shift:
        label = naming.label if lines.shift.axis == "rows" else naming.header
    return f"New {excerpt(label or where)}", f"added {where}"


def _words_for_deleted(overlay: Overlay, cause: Cause, lines: Lines, where: str) -> tuple[str, str]:
    label, description = where, f"deleted {where} of the older version"
    gone = [place for place in cause.places if place in overlay.deleted]
    if gone and lines.shift and lines.shift.axis == "rows":
        sheet, row, column = gone[0]
        beside = overlay.old.sheets_by_id[sheet].row(row).between(1, column).values
        label = next((value for value in reversed(beside) if isinstance(value, str)), where)
    if len(gone) < len(cause.places):
        description += ", and edited the formulas that read there"
    return f"Deleted {excerpt(label)}", description
