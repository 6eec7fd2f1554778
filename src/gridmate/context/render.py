"""Gathers cells under a budget, each with the label, header and headings that it needs, and writes them out."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from typing import Any

from gridmate.context.index import SheetIndex, WorkbookIndex, once_a_sheet
from gridmate.context.notation import HIDDEN_MARK, TEXT_CHARS, Counted, Why, address, counted, run_text
from gridmate.context.rows import Columns, Group, ShownRow, WrittenRow, write_opening, write_rows
from gridmate.protocol.changes import MAX_TEXT_CHARS
from gridmate.workbook.addresses import MAX_COLUMNS, Area, Range, Region, cell_name
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.layout.lines import Line

LEAST_TOKENS_A_CELL = 3  # Its column, its sign and its value.
_MOST_WITH_UNITS = 20  # Bounds the look for a text before each value of a very wide line.
_NOTE_TOKENS = 80  # Kept free for saying where the rest of a range is.
_ASKED_FOR = Why("mentioned", "")


class Listing:
    """`room` is an estimate while cells are added. `write` makes the budget exact."""

    def __init__(self, index: WorkbookIndex, budget: int) -> None:
        self.index = index
        self.budget = budget
        self.room = budget
        self.rows: list[ShownRow] = []
        """In the order of their coming."""
        self._sheets: dict[int, dict[int, ShownRow]] = {}
        """For each sheet that is in the listing, its rows by number."""
        self._notes: dict[int, list[Counted]] = {}
        self._runs_by_row: dict[tuple[int, int], list[Run]] = {}
        self._written: set[Run] = set()
        self._added: list[tuple[dict[Any, Counted], Iterable[Any]]] = []

    def show(self, sheet: int, line: Line, columns: Iterable[int], why: Why, chars: int = TEXT_CHARS) -> bool:
        """All or nothing: False if there is no room. Texts are cut at `chars` characters."""
        index = self.index.sheets[sheet]
        rows = self._sheets.get(sheet) or {}
        own = rows.get(line.row) or ShownRow(sheet, WrittenRow.of(index, line.row), {}, {})
        if len(line.texts) > len(line.labels):
            columns = _with_texts_before(index, line, columns)
        new = frozenset((*line.labels, *columns)).difference(own.cells)
        if not new:
            return True
        if LEAST_TOKENS_A_CELL * len(new) > self.room:
            return False

        cost = 0 if sheet in self._sheets else _opening_tokens(index)
        additions = []
        for number, wanted in own.kept.with_names(index, line, new):
            shown = own if number == line.row else rows.get(number)
            if shown is None:
                shown = ShownRow(sheet, WrittenRow.of(index, number), {}, {})
            if not shown.cells:
                cost += 1 + counted(HIDDEN_MARK)[1] if shown.kept.is_hidden else 1
            elif not (wanted := wanted.difference(shown.cells)):
                continue
            texts, tokens = self._group(index, shown.kept, wanted, chars if shown is own else TEXT_CHARS)
            additions.append((number, shown, texts))
            cost += tokens
        if cost > self.room:
            return False

        self.room -= cost
        self._sheets[sheet] = rows
        for number, shown, texts in additions:
            if not shown.cells:
                rows[number] = shown
                self.rows.append(shown)
            shown.cells.update(texts)
            self._added.append((shown.cells, texts))
        if not own.why:
            own.why, own.line = why, line
        return True

    def show_formulas(self, sheet: int, row: int, left: int, right: int) -> bool:
        """Those of the row's shown cells between the two columns. A run is written once, on the first row to ask."""
        if not (shown := self._sheets.get(sheet, {}).get(row)):
            return False
        for run in self.runs(sheet, row, left, right):
            if run not in self._written and any(run.area.left <= column <= run.area.right for column in shown.cells):
                text = run_text(self.index.sheets[sheet], run)
                if text[1] > self.room:
                    return False
                self._written.add(run)
                if text not in shown.formulas.values():
                    shown.formulas[run] = text
                    self.room -= text[1]
                    self._added.append((shown.formulas, [run]))
        return True

    def runs(self, sheet: int, row: int, left: int, right: int) -> list[Run]:
        """The formula runs that cross a row between the two columns."""
        if (found := self._runs_by_row.get((sheet, row))) is None:
            columns = self.index.sheets[sheet].sheet.row(row).columns or (1,)
            found = self.index.graph.runs_in(Region(sheet, Area(row, columns[0], row, columns[-1])))
            self._runs_by_row[sheet, row] = found
        return [run for run in found if run.area.left <= right and left <= run.area.right]

    def regions_on(self, sheets: Container[int]) -> Iterator[Region]:
        """The shown part of each row that is there for its own sake, the most relevant first."""
        for shown in self.rows:
            if shown.sheet in sheets and shown.why:
                row = shown.kept.number
                yield Region(shown.sheet, Area(row, min(shown.cells), row, max(shown.cells)))

    def note(self, sheet: int, text: str) -> None:
        """A line under the sheet's name, if there is room."""
        note = counted(text + "\n")
        cost = note[1] if sheet in self._sheets else note[1] + _opening_tokens(self.index.sheets[sheet])
        if note not in self._notes.get(sheet, ()) and cost <= self.room:
            self.room -= cost
            self._sheets.setdefault(sheet, {})
            self._notes.setdefault(sheet, []).append(note)

    def write(self) -> Counted:
        """Takes back the last additions for as long as the text is over the budget."""
        while lines := self._lines():
            texts, tokens = zip(*lines, strict=True)
            if (excess := sum(tokens) - self.budget) <= 0:
                return "".join(texts), sum(tokens)
            self._take_back(excess)
        return "", 0

    def _group(self, index: SheetIndex, kept: WrittenRow, columns: Columns, chars: int) -> Group:
        group = kept.group(index, columns, chars)
        if self.index.outdated.regions:
            whole_row = Region(index.sheet.id, Area(kept.number, 1, kept.number, MAX_COLUMNS))
            if areas := self.index.outdated.within(whole_row):
                return kept.marked_as_outdated(group, areas)
        return group

    def _take_back(self, excess: int) -> None:
        if not self._added:
            self._notes.popitem()
        while self._added and excess > 0:
            texts, keys = self._added.pop()
            excess -= sum(texts.pop(key)[1] for key in keys)
        while self.rows and not self.rows[-1].cells:
            emptied = self.rows.pop()
            del self._sheets[emptied.sheet][emptied.kept.number]

    def _lines(self) -> list[Counted]:
        lines = []
        for sheet, index in self.index.sheets.items():
            rows = self._sheets.get(sheet, {})
            if rows or sheet in self._notes:
                lines.append(write_opening(index, rows, index.row_count - len(rows)))
                lines += self._notes.get(sheet, ())
                lines += write_rows(index, rows)
        return lines


@once_a_sheet
def _opening_tokens(index: SheetIndex) -> int:
    return write_opening(index, {}, rows_left_out=999)[1]


def _with_texts_before(index: SheetIndex, line: Line, columns: Iterable[int]) -> list[int]:
    """A text just before a value may be its unit, or the label of a panel that was not told apart."""
    row = index.sheet.row(line.row)
    wanted = dict.fromkeys(columns)
    for column in list(wanted)[:_MOST_WITH_UNITS]:
        place = bisect_left(row.columns, column) - 1
        if place >= 0 and row.values[place] in line.texts and row.columns[place] in line.values:
            wanted[row.columns[place]] = None
    return list(wanted)


def show_area(listing: Listing, sheet: int, area: Area, why: Why, chars: int = MAX_TEXT_CHARS) -> int | None:
    """Shows the area from its top. Gives the first row for which there was no room."""
    index = listing.index.sheets[sheet]
    for number, row in index.sheet.rows(area.top, area.bottom):
        if not row.between(area.left, area.right).columns:
            continue
        for line in index.lines(number):
            columns = [column for column in (*line.labels, *line.values) if area.left <= column <= area.right]
            if columns and not listing.show(sheet, line, [c for c in columns if c not in line.labels], why, chars):
                return number
        if not listing.show_formulas(sheet, number, area.left, area.right):
            return number
    return None


def render_range(index: WorkbookIndex, where: Range, max_tokens: int) -> str:
    """Escaped, and in the context's notation. If the range does not fit, the text ends with where to go on."""
    sheet = index.workbook.sheet(where.sheet)
    area = where.area
    listing = Listing(index, max_tokens)
    listing.room -= _NOTE_TOKENS + max_tokens // 20  # A twentieth covers the error of the estimate.
    stopped = show_area(listing, sheet.id, area, _ASKED_FOR, chars=max(max_tokens // 2, TEXT_CHARS))
    if not stopped:
        if text := listing.write()[0]:
            return text
        is_unknown = index.outdated.within(Region(sheet.id, area))
        return f"{address(sheet.name, area)} {'is in an array that has no values yet' if is_unknown else 'is empty'}.\n"
    first_row, _, _ = next(sheet.cells(area))
    if stopped == first_row and (column := _show_start(listing, sheet.id, area._replace(top=stopped))):
        return listing.write()[0] + f"Cut to fit. The rest of row {stopped} begins at {cell_name(stopped, column)}.\n"
    rest = area._replace(top=stopped).overlap(index.sheets[sheet.id].extent or area) or area
    return listing.write()[0] + f"Cut to fit. The rest is {address(sheet.name, rest)}.\n"


def _show_start(listing: Listing, sheet: int, area: Area) -> int | None:
    """Shows the top row of the area cell by cell. Gives the first column for which there was no room."""
    for column in listing.index.sheets[sheet].sheet.row(area.top).between(area.left, area.right).columns:
        if show_area(listing, sheet, Area.of_cell(area.top, column), _ASKED_FOR, TEXT_CHARS):
            return column
    return None
