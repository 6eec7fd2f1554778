"""Packs cells into `cells` changes that are dense, small and never overlap."""

from collections.abc import Iterable, Iterator

from gridmate.errors import Code, Refusal
from gridmate.protocol.changes import SetCells
from gridmate.workbook.addresses import cell_name
from gridmate.workbook.values import Value

MAX_MEAN_CHARS = 160
"""For each cell that the limit allows. One long text can stand in any number of cells at no cost to the file."""

FileCell = tuple[int, int, Value, str | None, str | None]
"""Row, column, value, formula and number format. A plain tuple, because millions are made."""

# A character takes at most 6 bytes of JSON, so a tile stays under 720 kB whatever it holds.
_TILE_CHARS = 120_000
# For a cell's number and punctuation, besides its text.
_CHARS_PER_CELL = 16
# An empty cell in a tile is sent as a null, so a tile that is emptier than this is split.
_AREA_PER_CELL = 3
_SPARE_AREA = 256


class Tiler:
    """Serves one file, and holds all its sheets together to the limits."""

    def __init__(self, max_cells: int) -> None:
        self.max_cells = max_cells
        self._max_chars = MAX_MEAN_CHARS * max(max_cells, 100_000)
        self._cells = 0
        self._chars = 0

    def tiles(self, sheet: str, rows: Iterable[list[FileCell]]) -> Iterator[SetCells]:
        """The rows must come from top to bottom."""
        batch: list[FileCell] = []
        batch_chars = 0
        for row, chars in self.counted(rows):
            if batch and batch_chars + chars > _TILE_CHARS and row[0][0] > batch[-1][0]:
                yield from _split(sheet, batch, batch_chars)
                batch = []
                batch_chars = 0
            batch += row
            batch_chars += chars
        if batch:
            yield from _split(sheet, batch, batch_chars)

    def check_cells(self, count: int) -> None:
        if count > self.max_cells:
            raise Refusal(Code.TOO_LARGE, f"The file has more than {self.max_cells:,} cells, which is the limit.")

    def counted(self, rows: Iterable[list[FileCell]]) -> Iterator[tuple[list[FileCell], int]]:
        """Those that have cells, each with its characters."""
        for row in filter(None, rows):
            chars = _chars_in(row)
            self._cells += len(row)
            self._chars += chars
            self.check_cells(self._cells)
            if self._chars > self._max_chars:
                limit = f"{self._max_chars:,} characters"
                raise Refusal(Code.TOO_LARGE, f"The file holds over {limit}, which is the limit.")
            yield row, chars


def _chars_in(cells: list[FileCell]) -> int:
    chars = _CHARS_PER_CELL * len(cells)
    for _, _, value, formula, number_format in cells:
        if type(value) is str:
            chars += len(value)
        if formula:
            chars += len(formula)
        if number_format:
            chars += len(number_format)
    return chars


def _split(sheet: str, cells: list[FileCell], chars: int) -> Iterator[SetCells]:
    rows, columns = {cell[0] for cell in cells}, {cell[1] for cell in cells}
    top, left = min(rows), min(columns)
    height, width = max(rows) - top + 1, max(columns) - left + 1
    dense = height * width <= _AREA_PER_CELL * len(cells) + _SPARE_AREA
    if height * width == 1 or (dense and chars <= _TILE_CHARS):
        yield _tile(sheet, cells, top, left, height, width)
        return
    columns_are_sparser = len(columns) / width < len(rows) / height
    axis, middle = (1, left + width // 2) if height == 1 or columns_are_sparser else (0, top + height // 2)
    halves: tuple[list[FileCell], list[FileCell]] = [], []
    for cell in cells:
        halves[(cell[1] if axis else cell[0]) >= middle].append(cell)
    for half in halves:
        yield from _split(sheet, half, _chars_in(half))


def _tile(sheet: str, cells: list[FileCell], top: int, left: int, height: int, width: int) -> SetCells:
    values: list[list[Value]] = [[None] * width for _ in range(height)]
    for row, column, value, _, _ in cells:
        values[row - top][column - left] = value

    def grid(entries: list[tuple[int, int, str]]) -> list[list[str | None]] | None:
        if not entries:
            return None
        texts: list[list[str | None]] = [[None] * width for _ in range(height)]
        for row, column, text in entries:
            texts[row - top][column - left] = text
        return texts

    # The readers make only valid cells, and checking each again would double the time.
    return SetCells.model_construct(
        sheet=sheet,
        at=cell_name(top, left),
        values=values,
        formulas=grid([(row, column, formula) for row, column, _, formula, _ in cells if formula]),
        formats=grid([(row, column, code) for row, column, _, _, code in cells if code]),
    )
