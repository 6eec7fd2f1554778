"""Writing and clearing rectangles of a sheet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from gridmate.workbook.addresses import Area
from gridmate.workbook.changes import SetCells
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY, EMPTY_ROW, Row, RowShapes, Sheet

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
        if change.formats:
            formats = tuple([None if format in ("General", "") else format for format in change.formats[index]])
        else:
            kept = old.between(left, right)
            formats = tuple(map(dict(zip(kept.columns, kept.formats, strict=True)).get, columns))
        new = old.spliced(left, right, _without_empty_cells(Row(columns, tuple(values), formulas, formats)))
        if new != old or any(row_edits(number, old, new)):
            shapes.share(old)
            yield number, shapes.share(new)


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
    before, after = dict(old.cells()), dict(new.cells())
    for column in sorted(before.keys() | after.keys()):
        was, now = before.get(column, EMPTY), after.get(column, EMPTY)
        if not was.same_as(now):
            yield CellEdit(number, column, was, now)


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
