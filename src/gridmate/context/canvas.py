"""Gathers cells under a budget, each with the label, header and headings that it needs, and writes them out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gridmate.context.escape import quoted
from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.context.notation import TEXT_CHARS, Piece, cell_pieces, run_piece, sheet_name
from gridmate.context.receipt import Reason
from gridmate.text.tokens import count_tokens
from gridmate.workbook.addresses import Area
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.lines import Line

_ROW_TOKENS = 2
_HEADINGS = 2


class Why(NamedTuple):
    reason: Reason
    detail: str


@dataclass(slots=True)
class ShownRow:
    cells: dict[int, str] = field(default_factory=dict)
    formulas: dict[Run, str] = field(default_factory=dict)
    tokens: int = 0
    why: Why | None = None
    """None if it is there only to name other cells."""
    line: Line | None = None


class _Step(NamedTuple):
    shown: ShownRow
    columns: Sequence[int]
    runs: Sequence[Run]


class Canvas:
    """`room` is an estimate while cells are added. `text` makes the budget exact."""

    def __init__(self, index: WorkbookIndex, budget: int) -> None:
        self.index, self.budget, self.room = index, budget, budget
        self.rows: dict[tuple[int, int], ShownRow] = {}
        """By sheet and row, in the order of their coming."""
        self.notes: dict[int, list[str]] = {}
        self._runs: set[Run] = set()
        self._named: set[tuple[object, int]] = set()
        self._steps: list[list[_Step]] = []

    def show(self, sheet: int, line: Line, columns: Iterable[int], why: Why, chars: int = TEXT_CHARS) -> bool:
        """All or nothing. False if there is no room."""
        index, shown = self.index.sheets[sheet], self.rows.get((sheet, line.row))
        new = [column for column in (*line.labels, *columns) if not shown or column not in shown.cells]
        if not new:
            return True
        if 3 * len(new) > self.room:
            return False
        names, wanted = self._names_needed(index, line, new)
        wanted.setdefault(line.row, set()).update(new)
        cost, additions = self._opening_tokens(sheet), []
        for number, needed in wanted.items():
            held = self.rows.get((sheet, number))
            missing = sorted(needed - held.cells.keys() if held else needed)
            if missing:
                pieces = cell_pieces(index, number, missing, chars if number == line.row else TEXT_CHARS)
                tokens = sum([tokens for _, tokens in pieces]) + _gaps(index, number, missing, held)
                cost += tokens
                additions.append((number, missing, pieces, tokens))
        if cost > self.room:
            return False
        self.room -= cost
        self.notes.setdefault(sheet, [])
        self._named.update(names)
        self._steps.append([self._add(sheet, *addition) for addition in additions])
        shown = self.rows[sheet, line.row]
        if not shown.why:
            shown.why, shown.line = why, line
        return True

    def show_formulas(self, sheet: int, row: int, left: int, right: int) -> bool:
        """Those of the row's shown cells between the two columns."""
        if not (shown := self.rows.get((sheet, row))):
            return False
        for run in self.index.graph.runs_in(Block(sheet, Area(row, left, row, right))):
            if run not in self._runs and any(run.area.left <= column <= run.area.right for column in shown.cells):
                text, tokens = run_piece(self.index.sheets[sheet], run)
                if tokens > self.room:
                    return False
                self._runs.add(run)
                if text not in shown.formulas.values():
                    shown.formulas[run], shown.tokens, self.room = text, shown.tokens + tokens, self.room - tokens
                    self._steps.append([_Step(shown, (), (run,))])
        return True

    def note(self, sheet: int, text: str) -> bool:
        """A line under the sheet's name."""
        cost = count_tokens(text) + 1 + self._opening_tokens(sheet)
        if cost > self.room or text in self.notes.get(sheet, ()):
            return False
        self.room -= cost
        self.notes.setdefault(sheet, []).append(text)
        return True

    def text(self) -> Piece:
        """Takes back the last additions for as long as it is over the budget."""
        while True:
            text = "".join(self._sheets())
            excess = (tokens := count_tokens(text)) - self.budget
            if excess <= 0 or not self.notes:
                return text, tokens
            self._take_back(1 + excess // 8)

    def _opening_tokens(self, sheet: int) -> int:
        return 0 if sheet in self.notes else count_tokens(_opening(self.index.sheets[sheet], 999))

    def _names_needed(
        self, index: SheetIndex, line: Line, columns: list[int]
    ) -> tuple[list[tuple[object, int]], dict[int, set[int]]]:
        names: list[tuple[object, int]] = []
        cells = [line.parent] if line.parent else []
        for heading in line.sections[:_HEADINGS]:
            if (heading, index.sheet.id) not in self._named:
                names.append((heading, index.sheet.id))
                cells.append((heading.row, heading.column))
        for column in columns if line.headers else ():
            if (header := line.header_over(column)) and (header, column) not in self._named:
                names.append((header, column))
                cells += header.cells[column]
                if (header, 0) not in self._named and (header, 0) not in names:
                    names.append((header, 0))
                    cells += _header_labels(index, header)
        wanted: dict[int, set[int]] = {}
        for row, column in cells:
            wanted.setdefault(row, set()).add(column)
        return names, wanted

    def _add(self, sheet: int, number: int, columns: list[int], pieces: list[Piece], tokens: int) -> _Step:
        shown = self.rows.get((sheet, number)) or self.rows.setdefault((sheet, number), ShownRow())
        shown.cells.update(zip(columns, [text for text, _ in pieces], strict=True))
        shown.tokens += tokens
        return _Step(shown, columns, ())

    def _take_back(self, count: int) -> None:
        if not self._steps:
            self.notes.popitem()
        for shown, columns, runs in (step for steps in self._steps[-count:] for step in steps):
            for column in columns:
                del shown.cells[column]
            for run in runs:
                del shown.formulas[run]
        del self._steps[-count:]
        self.rows = {key: shown for key, shown in self.rows.items() if shown.cells}

    def _sheets(self) -> Iterator[str]:
        by_sheet: dict[int, list[tuple[int, ShownRow]]] = {}
        for (sheet, number), shown in sorted(self.rows.items()):
            by_sheet.setdefault(sheet, []).append((number, shown))
        for sheet, index in self.index.sheets.items():
            if sheet in by_sheet or self.notes.get(sheet):
                rows = by_sheet.get(sheet, [])
                yield _opening(index, index.row_count - len(rows))
                yield from (f"{note}\n" for note in self.notes[sheet])
                yield from _rows(index, rows)


def _opening(index: SheetIndex, rows_left_out: int) -> str:
    text = f"## {sheet_name(index.sheet.name)}"
    if rows_left_out:
        about = dict.fromkeys(filter(None, (*index.layout.titles[:1], index.layout.units)))
        text += "".join(f" {quoted(each, 80)}" for each in about) + f" ({rows_left_out:,} rows not shown)"
    return text + (" (hidden)\n" if index.sheet.visibility != "visible" else "\n")


def _header_labels(index: SheetIndex, header: Header) -> Iterator[tuple[int, int]]:
    """The text beside a header, which says whether 1, 2, 3 are years or months."""
    for number in header.rows:
        line = index.line(number, header.left)
        if line and not line.keyed and line.labels and line.labels[-1] < header.left and len(line.label) <= 60:
            yield number, line.labels[0]


def _gaps(index: SheetIndex, number: int, columns: list[int], held: ShownRow | None) -> int:
    """About what a row's number and its marks of omission add."""
    if len(columns) == len(index.sheet.row(number).columns):
        return _ROW_TOKENS
    breaks = sum([column - 1 not in columns for column in columns]) if len(columns) < 8 else 2
    return breaks if held else breaks + _ROW_TOKENS


def _rows(index: SheetIndex, rows: list[tuple[int, ShownRow]]) -> Iterator[str]:
    header_rows, written = index.layout.header_rows, list[Header]()
    for number, shown in rows:
        columns, cells = index.sheet.row(number).columns, shown.cells
        starts = set()
        for header in header_rows.get(number, ()):
            if named := [column for column in cells if header.left <= column <= header.right]:
                written.append(header)
                starts.add(min(named) if len(header_rows[number]) > 1 or _follows_values(shown, header) else min(cells))
        parts, after = [str(number)], 0
        for column in sorted(cells):
            place = after if columns[after] == column else columns.index(column, after)
            parts.append(f"{' header' * (column in starts)}{' …' * (place > after)}{cells[column]}")
            after = place + 1
        parts.append(" …" * (after < len(columns)))
        if shown.line and len(written) > 1 and (own := _header_out_of_sight(shown.line, max(cells), written)):
            parts.append(f" (header in row {own.rows[-1]})")
        if shown.formulas:
            parts += (shown.formulas[run] for run in sorted(shown.formulas, key=lambda run: run.area.left))
        yield "".join(parts) + "\n"


def _follows_values(shown: ShownRow, header: Header) -> bool:
    return any(column < header.left - 1 and not text.endswith('"') for column, text in shown.cells.items())


def _header_out_of_sight(line: Line, column: int, written: list[Header]) -> Header | None:
    """The line's header, if another for the same column has been written since."""
    own = line.header_over(column)
    nearest = next((header for header in reversed(written) if column in header.names), own)
    return own if own and nearest and nearest is not own and line.row not in nearest.rows else None
