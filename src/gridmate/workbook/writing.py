"""Writing and clearing rectangles of a sheet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count
from operator import is_not

from gridmate.protocol.changes import SetCells
from gridmate.workbook.addresses import Area
from gridmate.workbook.effects import CellEdit
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import EMPTY, EMPTY_ROW, Cell, Row, RowShapes, Sheet
from gridmate.workbook.values import Value, same_value

Rows = Iterator[tuple[int, Row]]


def written_rows(sheet: Sheet, change: SetCells) -> Rows:
    """The rows that differ once the rectangle is written."""
    top, left, _, _ = Area.parse(change.at)
    columns = tuple(range(left, left + len(change.values[0])))
    right = columns[-1]
    nothing = (None,) * len(columns)
    formulas: tuple[Formula | None, ...] = nothing
    shapes = RowShapes()
    for index, values in enumerate(change.values):
        number = top + index
        old = sheet.row(number)
        kept = old.between(left, right) if old.columns else old
        is_filled = kept.columns == columns
        if change.formulas:
            formulas = parse_row(change.formulas[index], number, columns, kept.formulas if is_filled else formulas)
        if change.formats:
            formats = tuple([None if format in ("General", "") else format for format in change.formats[index]])
        elif is_filled:
            formats = kept.formats
        elif not kept.columns:
            formats = nothing
        else:
            formats = tuple(map(dict(zip(kept.columns, kept.formats, strict=True)).get, columns))
        # As all are while a workbook is loaded.
        if not old.columns:
            new = _without_empty_cells(Row(columns, tuple(values), formulas, formats))
            if new.columns:
                yield number, shapes.share(new)
            continue
        # In most edits only values change: a new input, and what it recalculates.
        if is_filled and (formulas, formats) == (kept.formulas, kept.formats) and not _may_hold_empty_cells(values):
            start = old.columns.index(left)
            held = (*old.values[:start], *values, *old.values[start + len(values) :])
            new = Row(old.columns, held, old.formulas, old.formats)
        else:
            new = old.spliced(left, right, _without_empty_cells(Row(columns, tuple(values), formulas, formats)))
            same_shape = (new.columns, new.formulas, new.formats) == (old.columns, old.formulas, old.formats)
            new = Row(old.columns, new.values, old.formulas, old.formats) if same_shape else shapes.share(new)
        # Python takes True for 1, so rows that seem equal are compared cell by cell.
        if new != old or any(row_edits(number, old, new)):
            yield number, new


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


def is_same_row(old: Row, new: Row) -> bool:
    """False does not mean that they differ: to Python TRUE equals 1, so rows that hold either need `row_edits`."""
    return old == new and (old.values is new.values or not (1 in old.values or 0 in old.values))


def row_edits(number: int, old: Row, new: Row) -> Iterator[CellEdit]:
    if old.columns is new.columns and old.formulas is new.formulas and old.formats is new.formats:
        # The rest of an edited row holds the very same objects as before, and is passed over at C speed.
        for index in compress(count(), map(is_not, old.values, new.values)):
            was_value, value = old.values[index], new.values[index]
            if not same_value(was_value, value):
                formula, format = new.formulas[index], new.formats[index]
                yield CellEdit(
                    number, new.columns[index], Cell(was_value, formula, format), Cell(value, formula, format)
                )
        return
    before, after = dict(old.cells()), dict(new.cells())
    for column in sorted(before.keys() | after.keys()):
        was, now = before.get(column, EMPTY), after.get(column, EMPTY)
        if not was.same_as(now):
            yield CellEdit(number, column, was, now)


def parse_row(
    texts: Sequence[str | None], row: int, columns: Iterable[int], guesses: Iterable[Formula | None]
) -> tuple[Formula | None, ...]:
    # Most formulas are as they were, or are filled from above or from the left. Trying those is quicker than parsing.
    formulas: list[Formula | None] = []
    beside = None
    for text, column, guess in zip(texts, columns, guesses, strict=True):
        if text is None:
            beside = None
        elif guess and guess.text(row, column) == text:
            beside = guess
        elif not beside or beside.text(row, column) != text:
            beside = Formula.parse(text, row, column)
        formulas.append(beside)
    return tuple(formulas)


def _may_hold_empty_cells(values: Sequence[Value]) -> bool:
    return None in values or "" in values


def _without_empty_cells(row: Row) -> Row:
    if not _may_hold_empty_cells(row.values):
        return row
    held = [bool(formula) or value not in (None, "") for value, formula in zip(row.values, row.formulas, strict=True)]
    return Row(
        tuple(compress(row.columns, held)),
        tuple(compress(row.values, held)),
        tuple(compress(row.formulas, held)),
        tuple(compress(row.formats, held)),
    )
