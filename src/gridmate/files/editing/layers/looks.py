"""The writes that change how a sheet looks. An undo has only their readings to go by.

The aspect `style` is here all of a cell's format, borders too, so that an undo gives back the very same one. On whole
rows or columns it is their own style, which is empty text if they have none.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

from gridmate.errors import Code, Refusal
from gridmate.files.editing.layers import sheet_looks
from gridmate.files.editing.layers.cell_looks import FACING, CellLooks
from gridmate.files.editing.layers.lines import Lines, each_line
from gridmate.files.editing.sheet import EditedSheet
from gridmate.files.editing.step import Reading, Step
from gridmate.protocol.proposals import CopyFormats, LookAspect, LookPart, LookReading, LookValue, SetLook
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area, Range
from gridmate.workbook.areas import areas_of, offsets
from gridmate.workbook.layers import is_rows
from gridmate.workbook.values import same_value

# As many as a pane notes. The readings are stored with the proposal.
MAX_CELLS_NOTED = 50_000
_OF_LINES: tuple[LookAspect, ...] = ("size", "hidden", "style")
_COPIED_OF_LINES: tuple[LookAspect, ...] = ("size", "style")
_OF_RANGES = ("merged", "frozen")


class _Subject(NamedTuple):
    """One aspect of one cell, one line, one merged or frozen range, or the sheet."""

    aspect: LookAspect
    area: Area


class _Asked(NamedTuple):
    value: LookValue
    only_if: LookValue | None = None


class _Found(NamedTuple):
    before: LookValue
    after: LookValue | None = None
    fault: Literal["missed", "spared"] | None = None


def look(step: Step, write: SetLook) -> Reading:
    if any(part.aspect == "size" and part.value == "fit" for part in write.parts):
        step.recalculate()
    change = _LookChange(step.book.sheet(write.sheet))
    # The standards of a sheet decide what its lines must have of their own.
    change.set_all(_asked_looks(part for part in write.parts if part.aspect == "sheet"))
    change.set_all(_asked_looks(part for part in write.parts if part.aspect not in ("sheet", *_OF_RANGES)))
    of_ranges = _asked_looks(part for part in write.parts if part.aspect in _OF_RANGES)
    change.set_ranges(dict(sorted(of_ranges.items(), key=lambda each: bool(each[1].value))))
    return Reading(looks=change.readings())


def copy_formats(step: Step, write: CopyFormats) -> Reading:
    origin, sheet = step.book.sheet(write.source_sheet), step.book.sheet(write.sheet)
    source, target = Area.parse(write.source), Area.parse(write.range)
    replaced = list(filter(target.overlap, sheet.merges()))
    for merge in replaced:
        if merge.overlap(target) != merge:
            raise Refusal(Code.INVALID, f"The copy would cut through {Range(sheet.name, merge)}, which is merged.")
    merges = {_Subject("merged", merge): _Asked(False) for merge in replaced}
    for merge in origin.merges():
        if merge.overlap(source) == merge:
            merges |= {_Subject("merged", copy): _Asked(True) for copy in _copies(merge, source, target)}

    originals, change = _LookChange(origin), _LookChange(sheet)
    pairs = _copied_subjects(origin, source, sheet, target)
    change.set_all({copy: _Asked(originals.read(original)) for original, copy in pairs})
    change.set_ranges(merges)
    return Reading(looks=change.readings())


def looks_before_delete(sheet: EditedSheet, deleted: Area) -> list[LookReading]:
    """Of whole lines, or of the whole sheet. An undo puts plain lines back, so what is plain is left out."""
    cells = list(islice(sheet.cells(deleted), MAX_CELLS_NOTED + 1))
    if len(cells) > MAX_CELLS_NOTED:
        return [LookReading(aspect="style", ranges=[str(deleted)], before="", fault="unread")]
    change = _LookChange(sheet)
    subjects = [_Subject("style", Area.of_cell(row, column)) for row, column, _ in cells]
    subjects += (_Subject(aspect, line) for line in Lines(sheet).listed(deleted) for aspect in _OF_LINES)
    if deleted == WHOLE_SHEET:
        subjects.append(_Subject("sheet", deleted))
        if frozen := sheet_looks.frozen(sheet):
            change.found[_Subject("frozen", frozen)] = _Found(True)
    values = {subject: change.read(subject) for subject in subjects}
    change.found |= {subject: _Found(value) for subject, value in values.items() if value and value != "standard"}
    change.found |= {_Subject("merged", merge): _Found(True) for merge in sheet.merges() if merge.overlap(deleted)}
    return change.readings()


class _LookChange:
    """What one write does to one sheet."""

    def __init__(self, sheet: EditedSheet) -> None:
        self.found: dict[_Subject, _Found] = {}
        self._sheet = sheet
        self._cells = CellLooks(sheet)
        self._lines = Lines(sheet)

    def set_all(self, asked: dict[_Subject, _Asked]) -> None:
        before = {subject: self.read(subject) for subject in asked}
        allowed = {}
        for subject, (value, only_if) in asked.items():
            if only_if is None or any(self._matches(subject, before[subject], each) for each in (only_if, value)):
                allowed[subject] = value
            else:
                self.found[subject] = _Found(before[subject], before[subject], "spared")
        for action in {_action_of(subject) for subject in allowed if subject.aspect != "sheet"}:
            self._sheet.refuse_if_protected(action)

        # Lines come first, since a cell that the file does not have takes its line's style.
        for subject, value in allowed.items():
            if subject.area.size > 1:
                self._write_whole(subject, value)
        self._lines.save()
        for subject, value in allowed.items():
            if subject.area.size == 1:
                self._write_cell(subject, value)

        for subject, value in allowed.items():
            after = self.read(subject)
            is_met = value == "fit" or subject.aspect == "sheet" or self._matches(subject, after, value)
            if not (is_met and same_value(before[subject], after)):
                self.found[subject] = _Found(before[subject], after, None if is_met else "missed")

    def set_ranges(self, asked: dict[_Subject, _Asked]) -> None:
        """To merge, part, freeze or unfreeze them, in order."""
        old_merges, old_frozen = set(self._sheet.merges()), set(filter(None, [sheet_looks.frozen(self._sheet)]))
        merges, frozen = set(old_merges), set(old_frozen)
        for subject, look in asked.items():
            held = merges if subject.aspect == "merged" else frozen
            self._set_range(subject, look, held)
        if merges != old_merges:
            self._sheet.refuse_if_protected()
            sheet_looks.replace_merges(self._sheet, old_merges - merges, sorted(merges - old_merges))
        if frozen != old_frozen:
            sheet_looks.set_frozen(self._sheet, next(iter(frozen), None))
        self._note_ranges("merged", old_merges, set(self._sheet.merges()))
        self._note_ranges("frozen", old_frozen, set(filter(None, [sheet_looks.frozen(self._sheet)])))

    def read(self, subject: _Subject) -> LookValue:
        aspect, area = subject
        match aspect:
            case "sheet":
                return sheet_looks.settings(self._sheet)
            case "size":
                return self._lines.size(area)
            case "hidden":
                return self._lines.is_hidden(area)
            case "style":
                style = self._lines.style(area) if area.size > 1 else self._sheet.style(area.top, area.left)
                return "" if style is None else self._cells.described(style)
            case "wrap":
                return self._cells.wraps(area.top, area.left)
        return self._cells.border(area.top, area.left, aspect)

    def readings(self) -> list[LookReading]:
        """Subjects that differ only in their place become one reading."""
        alike = defaultdict(list)
        for (aspect, area), found in self.found.items():
            alike[aspect, found].append(area)
        return [
            LookReading(aspect=aspect, ranges=list(map(str, _joined(aspect, areas))), **found._asdict())
            for (aspect, found), areas in alike.items()
        ]

    def _write_whole(self, subject: _Subject, value: LookValue) -> None:
        aspect, area = subject
        if aspect == "sheet":
            sheet_looks.set_settings(self._sheet, str(value))
        elif aspect == "size":
            self._lines.set_size(area, value)
        elif aspect == "hidden":
            self._lines.set_hidden(area, bool(value))
        else:
            self._lines.set_style(area, self._cells.style_described(value) if value else None)

    def _write_cell(self, subject: _Subject, value: LookValue) -> None:
        aspect, (row, column, _, _) = subject
        if aspect == "style":
            self._sheet.set_style(row, column, self._cells.style_described(value))
        elif aspect == "wrap":
            self._cells.set_wrap(row, column, bool(value))
        else:
            self._cells.set_border(row, column, aspect, str(value))

    def _matches(self, subject: _Subject, one: LookValue, other: LookValue) -> bool:
        if same_value(one, other):
            return True
        if isinstance(one, float) and isinstance(other, float):
            return math.isclose(one, other)
        if subject.aspect == "style" and one and other:
            return self._cells.look_alike(self._cells.style_described(one), self._cells.style_described(other))
        return False

    def _set_range(self, subject: _Subject, look: _Asked, held: set[Area]) -> None:
        """A sheet has one frozen range, so any two clash."""
        aspect, area = subject
        clashing = {each for each in held if aspect == "frozen" or each.overlap(area)}
        if look.value and area in held:
            return
        if look.only_if is not None and clashing and area not in held:
            self.found[subject] = _Found(False, False, "spared")
        elif look.value and aspect == "merged" and any(each.overlap(area) != each for each in clashing):
            self.found[subject] = _Found(False, False, "missed")
        else:
            held -= clashing
            if look.value:
                held.add(area)

    def _note_ranges(self, aspect: LookAspect, before: set[Area], after: set[Area]) -> None:
        for area in sorted(before ^ after):
            self.found[_Subject(aspect, area)] = _Found(area in before, area in after)


def _asked_looks(parts: Iterable[LookPart]) -> dict[_Subject, _Asked]:
    """Where parts overlap, the last counts, and so it does for a border that two cells share."""
    asked: dict[_Subject, _Asked] = {}
    for part in parts:
        for address in part.ranges:
            for area in _units(part.aspect, Area.parse(address)):
                asked[_Subject(part.aspect, area)] = _Asked(part.value, part.only_if)
                if part.aspect in FACING:
                    facing, down, across = FACING[part.aspect]
                    shared = _Subject(facing, Area.of_cell(area.top + down, area.left + across))
                    if shared in asked:
                        asked[shared] = asked[shared]._replace(value=part.value)
    return asked


def _units(aspect: LookAspect, area: Area) -> Iterable[Area]:
    if aspect == "sheet" or aspect in _OF_RANGES:
        return [area]
    if aspect in _OF_LINES and _is_lines(area):
        return each_line(area)
    return (Area.of_cell(*cell) for cell in area.positions())


def _joined(aspect: LookAspect, units: list[Area]) -> list[Area]:
    """The inverse of `_units`."""
    if aspect == "sheet" or aspect in _OF_RANGES:
        return units
    joined = areas_of(unit[:2] for unit in units if unit.size == 1)
    joined += (rows._replace(right=MAX_COLUMNS) for rows in areas_of(unit[:2] for unit in units if is_rows(unit)))
    for columns in areas_of(unit[:2] for unit in units if unit.height == MAX_ROWS):
        # All the columns in one range would be taken for all the rows.
        pieces = [columns._replace(right=1), columns._replace(left=2)] if is_rows(columns) else [columns]
        joined += (piece._replace(bottom=MAX_ROWS) for piece in pieces)
    return joined


def _copied_subjects(
    origin: EditedSheet, source: Area, sheet: EditedSheet, target: Area
) -> Iterator[tuple[_Subject, _Subject]]:
    """Each original with its copy. Of whole lines, only the cells that the file has on either side."""
    cells: Iterable[tuple[int, int]] = target.positions()
    if _is_lines(source):
        for line in each_line(source):
            for copy in _copies(line, source, target):
                yield from ((_Subject(aspect, line), _Subject(aspect, copy)) for aspect in _COPIED_OF_LINES)
        cells = {(row, column) for row, column, _ in sheet.cells(target)}
        for row, column, _ in origin.cells(source):
            cells.update(copy[:2] for copy in _copies(Area.of_cell(row, column), source, target))
    for row, column in cells:
        down, across = (row - target.top) % source.height, (column - target.left) % source.width
        original = Area.of_cell(source.top + down, source.left + across)
        yield _Subject("style", original), _Subject("style", Area.of_cell(row, column))


def _copies(area: Area, source: Area, target: Area) -> Iterator[Area]:
    for down, across in offsets(source, target):
        yield Area(area.top + down, area.left + across, area.bottom + down, area.right + across)


def _action_of(subject: _Subject) -> str:
    """What a protected sheet must allow."""
    if subject.area.size == 1 or subject.aspect == "style":
        return "formatCells"
    return "formatRows" if is_rows(subject.area) else "formatColumns"


def _is_lines(area: Area) -> bool:
    return area.height == MAX_ROWS or area.width == MAX_COLUMNS
