"""Turns a file's cells straight into a workbook's rows, for a caller that sends them nowhere."""

from collections.abc import Iterable, Iterator

from gridmate.files.tiles import FileCell, Tiler
from gridmate.protocol.changes import SetCells
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Row, RowShapes
from gridmate.workbook.workbook import Workbook
from gridmate.workbook.writing import parse_row


class RowKeeper(Tiler):
    """Makes no changes of the cells, since packing and unpacking those takes a fifth as long as all the reading."""

    def __init__(self, max_cells: int) -> None:
        super().__init__(max_cells)
        self._rows: dict[str, dict[int, Row]] = {}

    def tiles(self, sheet: str, rows: Iterable[list[FileCell]]) -> Iterator[SetCells]:
        """Each row must come whole."""
        kept = self._rows[sheet] = {}
        shapes = RowShapes()
        above = Row()
        for cells, _ in self.counted(rows):
            number = cells[0][0]
            above = kept[number] = _row_of(cells, above, shapes)
        return iter(())

    def filled(self, workbook: Workbook) -> Workbook:
        """`workbook` is made of all the other changes."""
        for name, rows in self._rows.items():
            workbook = workbook.with_sheet(workbook.sheet(name).with_rows(rows.items()))
        return workbook


def _row_of(cells: list[FileCell], above: Row, shapes: RowShapes) -> Row:
    numbers, columns, values, texts, formats = zip(*cells, strict=True)
    if (columns, texts, formats) == (above.columns, above.formulas, above.formats):
        return Row(above.columns, values, above.formulas, above.formats)
    if list(columns) != sorted(set(columns)):
        # Excel writes no such row. Of two cells in one place, the later counts.
        return _row_of(sorted({cell[1]: cell for cell in cells}.values()), above, shapes)
    formulas: tuple[Formula | None, ...] = texts
    if any(texts):
        guesses = dict(zip(above.columns, above.formulas, strict=True))
        formulas = parse_row(texts, numbers[0], columns, map(guesses.get, columns))
    return shapes.share(Row(columns, values, formulas, formats))
