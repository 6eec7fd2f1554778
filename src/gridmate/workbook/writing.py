"""Writing and clearing rectangles of a sheet."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from gridmate.workbook.addresses import Area
from gridmate.workbook.changes import SetCells
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY, EMPTY_ROW, Cell, Row, RowShapes, Sheet
from gridmate.workbook.values import Value, same_value

Rows = Iterator[tuple[int, Row]]


def written_rows(sheet: Sheet, change: SetCells) -> Rows:
    """The rows that differ once the rectangle is written."""
    top, left, _, _ = Area.parse(change.at)
    columns = tuple(range(left, left + len(change.values[0])))
    right, blank = columns[-1], (None,) * len(columns)
    formulas: tuple[Formula | None, ...] = blank
    shapes = RowShapes()
    for index, values in enumerate(change.values):
        number = top + index
        old = sheet.row(number)
        if change.formulas:
            formulas = _parse_row(change.formulas[index], number, columns, above=formulas)
        if not change.formats and (revalued := _revalued(old, columns, values, formulas)):
            if revalued.values != old.values or any(row_edits(number, old, revalued)):
                yield number, revalued
            continue
        if change.formats:
            formats = tuple([None if format in ("General", "") else format for format in change.formats[index]])
        else:
            kept = old.between(left, right)
            formats = tuple(map(dict(zip(kept.columns, kept.formats, strict=True)).get, columns))
        new = old.spliced(left, right, _without_empty_cells(Row(columns, tuple(values), formulas, formats)))
        if new != old or any(row_edits(number, old, new)):
            same_shape = (new.columns, new.formulas, new.formats) == (old.columns, old.formulas, old.formats)
            yield number, Row(old.columns, new.values, old.formulas, old.formats) if same_shape else shapes.share(new)


def cleared_rows(sheet: Sheet, area: Area) -> Rows:
    for number, old in sheet.rows(area.top, area.bottom):
        new = old.spliced(area.left, area.right, EMPTY_ROW)
        if len(new.columns) < len(old.columns):
            yield number, new


def cropped_rows(sheet: Sheet, area: Area | None) -> Rows:
    """The rows that differ once all that is outside the area is cleared."""
    for number, old in sheet.rows():
        if area is None or not area.top <= number <= area.bottom:
            yield number, EMPTY_ROW
        elif old.columns[0] < area.left or old.columns[-1] > area.right:
            yield number, old.between(area.left, area.right)


def row_edits(number: int, old: Row, new: Row) -> Iterator[CellEdit]:
    if old.columns is new.columns and old.formulas is new.formulas and old.formats is new.formats:
        for column, was_value, value, formula, format in zip(old.columns, old.values, *new[1:], strict=True):
            if not same_value(was_value, value):
                yield CellEdit(number, column, Cell(was_value, formula, format), Cell(value, formula, format))
        return
    before, after = dict(old.cells()), dict(new.cells())
    for column in sorted(before.keys() | after.keys()):
        was, now = before.get(column, EMPTY), after.get(column, EMPTY)
        if not was.same_as(now):
            yield CellEdit(number, column, was, now)


def _revalued(
    old: Row, columns: tuple[int, ...], values: list[Value], formulas: tuple[Formula | None, ...]
) -> Row | None:
    """The row, if only values change in it. That is so of most edits: a new input, and what it recalculates."""
    start = bisect_left(old.columns, columns[0])
    stop = start + len(columns)
    if old.columns[start:stop] != columns or old.formulas[start:stop] != formulas or None in values or "" in values:
        return None
    return Row(old.columns, (*old.values[:start], *values, *old.values[stop:]), old.formulas, old.formats)


def _parse_row(
    texts: Sequence[str | None], row: int, columns: Iterable[int], above: Iterable[Formula | None]
) -> tuple[Formula | None, ...]:
    # Most formulas are filled from above or from the left, and trying those is quicker than parsing.
    formulas: list[Formula | None] = []
    beside = None
    for text, column, guess in zip(texts, columns, above, strict=True):
        if text is None:
            beside = None
        elif guess and guess.text(row, column) == text:
            beside = guess
        elif not beside or beside.text(row, column) != text:
            beside = Formula.parse(text, row, column)
        formulas.append(beside)
    return tuple(formulas)


def _without_empty_cells(row: Row) -> Row:
    if None not in row.values and "" not in row.values:
        return row
    held = [bool(formula) or value not in (None, "") for value, formula in zip(row.values, row.formulas, strict=True)]
    return Row(
        tuple(compress(row.columns, held)),
        tuple(compress(row.values, held)),
        tuple(compress(row.formulas, held)),
        tuple(compress(row.formats, held)),
    )
