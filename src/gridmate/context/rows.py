"""How a row is written for the model. What one question has worked out about a row is kept for the next.

Every part of a row begins with a space, where o200k always begins a token, so a row's tokens are the sum of its parts'.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gridmate.context.index import SheetIndex, once_a_sheet
from gridmate.context.notation import HIDDEN_MARK, OUTDATED, TEXT_CHARS, Counted, Why, counted, sheet_name, value_text
from gridmate.text.escape import quoted
from gridmate.workbook.addresses import Area, column_letters
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.lines import Line
from gridmate.workbook.sheet import Row

Columns = frozenset[int]
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")

_ROWS_KEPT = 5_000  # Bounds the memory of a sheet's written rows, at many contexts' worth.
_GROUPS_KEPT = 12  # And that of one row. Questions seldom cut it in more ways.
_HEADINGS = 2  # The nearest two say where a line stands.
_LONGEST_HEADER_LABEL = 60  # Characters. A longer text beside a header is a note.
_GAP, _HEADER, _PANEL = (" …", 1), (" header", 1), (" ;", 1)


class Group(NamedTuple):
    """Some cells of a row."""

    texts: Mapping[int, Counted]
    tokens: int
    """With an estimate for the gaps between them."""


class _Text(NamedTuple):
    """A whole row as it was last written."""

    made_from: object
    line: Counted
    headers: list[Header]
    """Those that were written above it, and then its own."""


class WrittenRow:
    """It holds for as long as the sheet has this very row, the same layout and the same hidden lines."""

    __slots__ = ("_cells", "_groups", "_names", "is_hidden", "last", "number", "row")

    def __init__(self, index: SheetIndex, number: int, row: Row) -> None:
        self.number = number
        self.row = row
        self.is_hidden = number in index.layers.hidden.rows
        self.last: _Text | None = None
        self._cells: dict[int, Counted] = {}
        self._groups: dict[Columns, Group] = {}
        self._names: dict[tuple[int, Columns], list[tuple[int, Columns]]] = {}

    @staticmethod
    def of(index: SheetIndex, number: int) -> "WrittenRow":
        row = index.sheet.row(number)
        kept = index.written.get(number)
        if kept is None or kept.row is not row:
            kept = _keep(index.written, number, WrittenRow(index, number, row), _ROWS_KEPT)
        return kept

    def group(self, index: SheetIndex, columns: Columns, chars: int = TEXT_CHARS) -> Group:
        """Texts are cut at `chars` characters."""
        if known := self._groups.get(columns):
            return known
        texts = {column: self._cells.get(column) or self._cell(index, column, chars) for column in sorted(columns)}
        group = self._group_of(texts)
        if self._cells.keys() >= columns:
            _keep(self._groups, columns, group, _GROUPS_KEPT)
        return group

    def marked_as_outdated(self, group: Group, areas: list[Area]) -> Group:
        texts = dict(group.texts)
        for column, (text, _) in group.texts.items():
            if any(area.contains(self.number, column) for area in areas) and self.row.cell(column).value is not None:
                value = text.removesuffix(HIDDEN_MARK)
                texts[column] = counted(value + OUTDATED + text[len(value) :])
        return self._group_of(texts)

    def with_names(self, index: SheetIndex, line: Line, columns: Columns) -> list[tuple[int, Columns]]:
        """By row: the headings and headers without which these cells of the line say nothing, and last the cells."""
        if known := self._names.get((line.left, columns)):
            return known
        by_row: defaultdict[int, set[int]] = defaultdict(set)
        for number, column in _naming_cells(index, line, columns):
            by_row[number].add(column)
        own = columns.union(by_row.pop(self.number, ()))
        groups = [*((number, frozenset(names)) for number, names in by_row.items()), (self.number, own)]
        return _keep(self._names, (line.left, columns), groups, _GROUPS_KEPT)

    def _cell(self, index: SheetIndex, column: int, chars: int) -> Counted:
        """Such as ` C:1200` for a constant and ` D=1296` for a calculated value."""
        cell = self.row.cell(column)
        calculated = cell.formula or any(area.contains(self.number, column) for area, _ in index.sheet.arrays)
        value = value_text(cell, index.layout.date1904, chars)
        mark = HIDDEN_MARK if column in index.layers.hidden.columns else ""
        text = counted(f" {column_letters(column)}{'=' if calculated else ':'}{value}{mark}")
        # Another question may cut a long text elsewhere.
        if not isinstance(cell.value, str) or len(cell.value) <= min(chars, TEXT_CHARS):
            self._cells[column] = text
        return text

    def _group_of(self, texts: dict[int, Counted]) -> Group:
        # A few cells each follow a gap. More stand together, with a gap at each end.
        gaps = len(texts)
        if gaps >= 4:
            gaps = 2 if len(texts) < len(self.row.columns) else 0
        return Group(texts, gaps + sum([tokens for _, tokens in texts.values()]))


@dataclass(slots=True)
class ShownRow:
    sheet: int
    kept: WrittenRow
    cells: dict[int, Counted]
    formulas: dict[Run, Counted]
    tokens: int = 0
    why: Why | None = None
    """None if it is there only to name other cells."""
    line: Line | None = None


def write_opening(index: SheetIndex, rows: dict[int, ShownRow], rows_left_out: int) -> Counted:
    """The sheet's name, with its title and units unless the rows have them."""
    name, titles = _name_and_titles(index)
    if not rows_left_out:
        return counted(f"{name}\n")
    if titles:
        top = "".join([text for number in sorted(rows)[:3] for text, _ in rows[number].cells.values()])
        name += "".join([f" {title}" for title in titles if title not in top])
    return counted(f"{name} ({rows_left_out:,} rows not shown)\n")


def write_rows(index: SheetIndex, rows: dict[int, ShownRow]) -> list[Counted]:
    lines = []
    headers: list[Header] = []
    for number in sorted(rows):
        shown = rows[number]
        # Read once, since another thread may write the same row for another question.
        text = shown.kept.last
        if text is None or text.made_from != (shown.cells, shown.formulas, shown.line, headers):
            text = shown.kept.last = _write_row(index, shown, headers)
        headers = text.headers
        shown.tokens = text.line[1]
        lines.append(text.line)
    return lines


def _write_row(index: SheetIndex, shown: ShownRow, above: list[Header]) -> _Text:
    number = shown.kept.number
    starts = _header_starts(shown, index.layout.header_rows.get(number, []))
    headers = [*above, *starts.values()] if starts else above
    parts = _with_gaps(shown, starts, _panel_starts(index, shown))
    if shown.kept.is_hidden:
        parts.insert(0, counted(HIDDEN_MARK))
    if len(headers) > 1 and (own := _header_out_of_sight(shown, headers)):
        parts.append(counted(f" (header in row {own.rows[-1]})"))
    if shown.formulas:
        parts += (shown.formulas[run] for run in sorted(shown.formulas, key=lambda run: run.area.left))
    last = parts.pop()
    parts.append((" …\n", 1) if last is _GAP else counted(last[0] + "\n"))
    texts, tokens = zip(*parts, strict=True)
    number_tokens = (len(str(number)) + 2) // 3  # A token holds up to three digits.
    made_from = shown.cells.copy(), shown.formulas.copy(), shown.line, above
    return _Text(made_from, (f"{number}{''.join(texts)}", number_tokens + sum(tokens)), headers)


def _keep(kept: dict[_Key, _Value], key: _Key, value: _Value, most: int) -> _Value:
    if len(kept) >= most:
        kept.clear()
    kept[key] = value
    return value


def _naming_cells(index: SheetIndex, line: Line, columns: Columns) -> Iterator[tuple[int, int]]:
    if line.parent:
        yield line.parent
    yield from (heading[:2] for heading in line.sections[:_HEADINGS])
    used = []
    for column in sorted(columns):
        if header := line.header_over(column):
            yield from header.cells[column]
            if header not in used:
                used.append(header)
                yield from _header_labels(index, header)


def _header_labels(index: SheetIndex, header: Header) -> Iterator[tuple[int, int]]:
    """The text beside a header, which says whether 1, 2, 3 are years or months."""
    for number in header.rows:
        line = index.line(number, header.left)
        if not line or line.keyed or not line.labels:
            continue
        if line.labels[-1] < header.left and len(line.label) <= _LONGEST_HEADER_LABEL:
            yield number, line.labels[0]


@once_a_sheet
def _name_and_titles(index: SheetIndex) -> tuple[str, list[str]]:
    sheet = index.sheet
    name = f"## {sheet_name(sheet.name)}"
    if sheet.visibility != "visible":
        name += HIDDEN_MARK
    titles = dict.fromkeys((*index.layout.titles[:1], index.layout.units))
    return name, [quoted(each, 120) for each in titles if each and each != sheet.name]


def _with_gaps(shown: ShownRow, starts: dict[int, Header], panels: set[int]) -> list[Counted]:
    columns = shown.kept.row.columns
    parts = []
    after = 0
    for column in sorted(shown.cells):
        if column in panels:
            parts.append(_PANEL)
        if column in starts:
            parts.append(_HEADER)
        if columns[after] != column:
            parts.append(_GAP)
            after = columns.index(column, after)
        parts.append(shown.cells[column])
        after += 1
    return [*parts, _GAP] if after < len(columns) else parts


def _panel_starts(index: SheetIndex, shown: ShownRow) -> set[int]:
    """The first shown column of each line that stands to the right of another shown one."""
    line = shown.line
    if not line or len(line.labels) + len(line.values) == len(shown.kept.row.columns):
        return set()
    lines = index.lines(line.row)
    firsts = {min((column for column in shown.cells if column >= line.left), default=0) for line in lines[1:]}
    return firsts - {0, min(shown.cells)}


def _header_starts(shown: ShownRow, headers: list[Header]) -> dict[int, Header]:
    """The word goes before the row's label, unless the row has values of its own or a second header."""
    starts = {}
    for header in headers:
        if first := min((column for column in shown.cells if header.left <= column <= header.right), default=0):
            before = [text for column, (text, _) in shown.cells.items() if column < first]
            alone = len(headers) == 1 and all(text.endswith('"') for text in before)
            starts[min(shown.cells) if alone else first] = header
    return starts


def _header_out_of_sight(shown: ShownRow, written: list[Header]) -> Header | None:
    """The line's header, if another for one of the same columns has been written since."""
    line = shown.line
    if not line or line.headers[:1] == (written[-1],):
        return None
    for column in shown.cells:
        if own := line.header_over(column):
            nearest = next((header for header in reversed(written) if column in header.names), own)
            if nearest is not own and line.row not in nearest.rows:
                return own
    return None
