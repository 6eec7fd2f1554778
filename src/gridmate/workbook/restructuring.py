"""Inserting and deleting rows and columns, and renaming and dropping sheets, with all that refers to them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from gridmate.workbook.addresses import MAX_COLUMNS
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY_ROW, Array, Row, RowShapes, Sheet
from gridmate.workbook.shifting import Shift, ShiftedSheet, follow_drop, follow_rename
from gridmate.workbook.workbook import Workbook


def shift_lines(workbook: Workbook, target: Sheet, shift: Shift) -> Workbook:
    sheets = []
    for sheet in workbook.sheets:
        seen = ShiftedSheet(shift, target.name, at_home=sheet is target)
        rewritten = sheet.with_rows(_rewritten_rows(sheet, seen.can_change, seen.follow))
        sheets.append(_move_cells(rewritten, shift) if seen.at_home else rewritten)
    from_names = ShiftedSheet(shift, target.name, at_home=False)
    names = tuple(name._replace(formula=from_names.follow(name.formula, 1, 1)) for name in workbook.names)
    tables = tuple(
        table._replace(area=area)
        for table in workbook.tables
        if (area := shift.area(table.area) if table.sheet == target.id else table.area)
    )
    return replace(workbook, sheets=tuple(sheets), names=names, tables=tables)


def rename_sheet(workbook: Workbook, target: Sheet, name: str) -> Workbook:
    renamed = workbook.with_sheet(replace(target, name=name))
    return _rewrite_everywhere(renamed, lambda formula: follow_rename(formula, target.name, name))


def drop_sheet(workbook: Workbook, target: Sheet) -> Workbook:
    order = [sheet.name for sheet in workbook.sheets]
    rest = replace(
        workbook,
        sheets=tuple(sheet for sheet in workbook.sheets if sheet.id != target.id),
        names=tuple(name for name in workbook.names if name.sheet != target.id),
        tables=tuple(table for table in workbook.tables if table.sheet != target.id),
    )
    return _rewrite_everywhere(rest, lambda formula: follow_drop(formula, target.name, order))


def _rewrite_everywhere(workbook: Workbook, rewrite: Callable[[Formula], Formula]) -> Workbook:
    once = cache(rewrite)
    sheets = tuple(
        sheet.with_rows(_rewritten_rows(sheet, lambda old: once(old) != old, lambda old, _row, _column: once(old)))
        for sheet in workbook.sheets
    )
    names = tuple(name._replace(formula=once(name.formula)) for name in workbook.names)
    return replace(workbook, sheets=sheets, names=names)


def _rewritten_rows(
    sheet: Sheet, can_change: Callable[[Formula], bool], rewrite: Callable[[Formula, int, int], Formula]
) -> Iterator[tuple[int, Row]]:
    can_change = cache(can_change)
    # Most rows share their tuple of formulas, so each tuple is judged once.
    places: dict[int, list[tuple[int, Formula]]] = {}
    shapes = RowShapes()
    for number, row in sheet.rows():
        if id(row.formulas) not in places:
            places[id(row.formulas)] = [(i, old) for i, old in enumerate(row.formulas) if old and can_change(old)]
        if changing := places[id(row.formulas)]:
            formulas = list(row.formulas)
            for index, old in changing:
                formulas[index] = rewrite(old, number, row.columns[index])
            if tuple(formulas) != row.formulas:
                yield number, shapes.share(row._replace(formulas=tuple(formulas)))


def _move_cells(sheet: Sheet, shift: Shift) -> Sheet:
    if shift.axis == "rows":
        moving = list(sheet.rows(shift.at))
        vacated = [(number, EMPTY_ROW) for number, _ in moving]
        moved = sheet.with_rows(vacated + [(to, row) for number, row in moving if (to := shift.line(number))])
    else:
        moved = sheet.with_rows(_rows_with_moved_columns(sheet, shift))
    arrays = tuple(Array(area, kind) for old, kind in sheet.arrays if (area := shift.area(old)))
    merges = tuple(area for old in sheet.merges if (area := shift.area(old)) and area.size > 1)
    return replace(moved, arrays=arrays, merges=merges)


def _rows_with_moved_columns(sheet: Sheet, shift: Shift) -> Iterator[tuple[int, Row]]:
    shapes = RowShapes()
    first, last = shift.at - min(shift.by, 0), MAX_COLUMNS - max(shift.by, 0)
    for number, row in sheet.rows():
        if row.columns[-1] >= shift.at:
            moving = row.between(first, last)
            moved = moving._replace(columns=tuple([column + shift.by for column in moving.columns]))
            yield number, shapes.share(row.spliced(shift.at, MAX_COLUMNS, moved))
