"""Cuts a row into lines: a label with its values. Panels that stand side by side each have their own."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, product, takewhile
from typing import NamedTuple

from gridmate.workbook.layout.display import show_value
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.kinds import BLANK, DATE, NUMBER, PERIOD, TEXT, WORDS
from gridmate.workbook.layout.marks import REACH, Heading, Surroundings
from gridmate.workbook.layout.periods import unit_counted
from gridmate.workbook.sheet import Row, Sheet
from gridmate.workbook.values import Value

KEY_COLUMNS = 3
# A line is labelled by at most a group, an item and a unit or note.
_MOST_LABELS = 3
# These bound what a very wide or wordy row costs to read and to index.
_MOST_PANELS = 30
_MOST_TEXTS = 12
_LONGEST_LABEL = 200
_LABELS = re.compile(f"{TEXT}[{WORDS}]{{0,{_MOST_LABELS - 1}}}")
_OF_ANOTHER_LINE = re.compile(
    r"\W*(?:(?:as a )?% ?(?:of \w+|\w+)?|(?:yoy|y/y|annual)? ?(?:growth|margin|change)(?: rate)?)\W*(?:yoy\W*)?",
    re.IGNORECASE,
)

_COSTS = re.compile(r"\b(?:costs?|expenses?|cogs|opex)\b", re.IGNORECASE)


class Line(NamedTuple):
    row: int
    left: int
    labels: tuple[int, ...]
    """The columns of its label or, in a schedule, of the number or date that it is known by."""
    values: tuple[int, ...]
    label: str
    texts: tuple[str, ...]
    """Those of its label, and then its first few others."""
    headers: tuple[Header, ...]
    """Those over any of its columns, the nearest first."""
    sections: tuple[Heading, ...]
    parent: tuple[int, int] | None
    """The row and column of the label that completes one such as "% growth"."""
    keyed: bool

    def header_over(self, column: int) -> Header | None:
        for header in self.headers:
            if column in header.names:
                return header
        return None


class Naming(NamedTuple):
    """What a person would call a cell. Any part may be empty."""

    label: str = ""
    header: str = ""
    section: str = ""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.label, self.header)))


def cut_into_lines(
    sheet: Sheet,
    number: int,
    headers: list[Header],
    sections_of: Callable[[int, int, int], tuple[Heading, ...]],
    date1904: bool,
) -> Iterator[Line]:
    row = Surroundings(sheet, number)
    for start, stop in _panels(row, headers):
        cells, kinds = row.cells(start, stop - 1), row.kinds[start:stop]
        columns = cells.columns
        over = tuple(header for header in headers if header.overlaps(columns[0], columns[-1]))
        if kinds[0] == PERIOD and len(str(cells.values[0]).split()) > 2:  # "Year 1 NOI" is a label.
            kinds = TEXT + kinds[1:]
        keys = _keys(cells, kinds, over)
        places = range(keys) if keys else _label_places(kinds)
        labels, values = columns[places.start : places.stop], columns[: places.start] + columns[places.stop :]
        shown = [" ".join(show_value(cells.cell(column), date1904)[:_LONGEST_LABEL].split()) for column in labels]
        if keys:
            label = ", ".join(f"{_name(over, at)} {key}".strip() for at, key in zip(labels, shown, strict=True))
        else:
            label = " / ".join(dict.fromkeys(shown))
        order = [*places, *(place for place in range(len(kinds)) if place not in places)]
        texts = tuple(str(cells.values[place]) for place in order if kinds[place] in WORDS)[:_MOST_TEXTS]
        first = (labels or columns)[0]
        yield Line(
            row=number,
            left=columns[0],
            labels=labels,
            values=values,
            label=label,
            texts=texts,
            headers=tuple(header for header in over if not _stands_apart(sheet, number, first, values, header)),
            sections=sections_of(number, first - 3, max(first + 1, values[0] if values else 0)),
            parent=_parent(row, start + places.start, label) if label and values and not keys else None,
            keyed=bool(keys),
        )


def line_at(lines: tuple[Line, ...], column: int) -> Line | None:
    """The line that holds the column or, if the cell is empty, that it would belong to."""
    before = [line for line in lines if line.left <= column]
    return before[-1] if before else next(iter(lines), None)


def naming_of(sheet: Sheet, line: Line, header: Header | None, column: int) -> Naming:
    label = "" if column in line.labels and not line.keyed else line.label
    if line.parent:
        parent = " ".join(str(sheet.cell(*line.parent).value)[:_LONGEST_LABEL].split())
        label = f"{parent} / {label}" if label else parent
    section = next((heading.text for heading in line.sections if heading.text != line.label), "")
    if header and _is_cut_off_by_grid(line.headers, header, column):
        header = None
    if header and header.is_grid and not line.keyed and header.left - 1 in line.values:
        return Naming(*_grid_names(sheet, line, header, column), section.strip())
    return Naming(label, header.names[column] if header else "", section.strip())


def _grid_names(sheet: Sheet, line: Line, header: Header, column: int) -> tuple[str, str]:
    """Each edge's name goes with its own value, or "WACC, 3.5%" would give the growth rate as the WACC."""
    edge, top = header.left - 1, header.rows[-1]
    label = f"{line.label} {show_value(sheet.cell(line.row, edge))}".strip()
    if len(header.cells[column]) > 1:
        return label, header.names[column]
    # A text in or beside a filled corner may name the result or the rows just as well as the columns.
    name = sheet.cell(top, line.labels[0]).value if line.labels and sheet.cell(top, edge).value is None else None
    if not isinstance(name, str) or name == line.label:
        name = "column"
    return label, f"{' '.join(name[:_LONGEST_LABEL].split())} {header.names[column]}"


def _name(headers: tuple[Header, ...], column: int) -> str:
    header = next((header for header in headers if column in header.names), None)
    return header.names[column] if header and not _is_cut_off_by_grid(headers, header, column) else ""


def _is_cut_off_by_grid(headers: tuple[Header, ...], header: Header, column: int) -> bool:
    """What stands above a grid's corner is its title or another table's header, and does not name its left edge."""
    return any(each.is_grid and each.left - 1 == column and header.rows[-1] < each.rows[-1] for each in headers)


def _panels(row: Surroundings, headers: list[Header]) -> Iterator[tuple[int, int]]:
    """A new panel may begin at a text, or at the corner of a table, but never inside a table."""
    tables = [header for header in headers if not header.is_timeline and header.right > header.left]
    corners = {header.left - header.is_grid for header in tables}
    grids = (area for area, kind in row.sheet.arrays if kind == "data_table")
    corners.update(area.left - 1 for area in grids if area.top <= row.number <= area.bottom)
    starts = [0]
    last_value = -1
    for place, (before, column) in enumerate(pairwise(row.columns), 1):
        if row.kinds[place - 1] not in WORDS:
            last_value = place - 1
        at_corner = column in corners and (column > before + 1 or row.kinds[place] == TEXT)
        if len(starts) == _MOST_PANELS or not (at_corner or row.kinds[place] in WORDS):
            continue
        if any(header.left <= before and column <= header.right for header in tables):
            continue
        if last_value < starts[-1]:
            starts += [place] * row.ends_a_panel(place - 1)
        elif at_corner or _labels_other_values(row, starts[-1], place, headers):
            starts.append(place)
    return pairwise([*starts, len(row.kinds)] if row.kinds else [])


def _labels_other_values(row: Surroundings, start: int, place: int, headers: list[Header]) -> bool:
    """Whether a text after values is a new label, and not a note, a unit, or the label after a line's number."""
    before, values_after = row.kinds[start:place], len(row.kinds.rstrip(WORDS)) - place
    if values_after <= 0 or not row.touches_next(place - 1):
        return values_after > 0
    if before[-1] in WORDS or (len(before) <= 2 and before[0] not in WORDS):
        return False
    is_pair = row.kinds[place + 2 : place + 3] in ("", *WORDS)
    return is_pair or not (len(before) <= 2 or any(row.columns[place] in each.periods for each in headers))


def _keys(cells: Row, kinds: str, headers: tuple[Header, ...]) -> int:
    """How many cells at the start of a line are the numbers or dates that it is known by."""
    if len(kinds) < 2 or kinds[0] in (TEXT, BLANK) or kinds[:2] == NUMBER + TEXT:
        return 0
    if any(cells.columns[0] in header.periods for header in headers):
        return 0
    later = zip(
        kinds[1:-1], cells.values[1:], (_name(headers, at) for at in cells.columns[1:KEY_COLUMNS]), strict=False
    )
    return 1 + len(list(takewhile(lambda cell: _is_a_time(*cell), later)))


def _is_a_time(kind: str, value: Value, name: str) -> bool:
    counts = isinstance(value, int | float) and value % 1 == 0 and len(name.split()) <= 2
    return kind in (DATE, PERIOD) or (counts and unit_counted(name) is not None)


def _label_places(kinds: str) -> range:
    """The first texts. In a line of nothing but texts, the later ones are its values."""
    if not kinds.strip(WORDS):
        return range(1)
    return range(*match.span()) if (match := _LABELS.search(kinds)) else range(0)


def _stands_apart(sheet: Sheet, number: int, label: int, values: tuple[int, ...], header: Header) -> bool:
    """A list of single values below a timeline only borrows its first or last column, or one for its labels."""
    if len(values) > 2 or len(header.periods) < 3:
        return False
    first, last = min(header.periods), max(header.periods)
    if label in header.periods and label not in values:
        return True
    if [column for column in values if column in header.periods] not in ([first], [last]):
        return False
    for step in (-1, 1):
        rows = (sheet.row(number + step * distance).between(first, last) for distance in range(1, REACH + 1))
        if any(len(row.columns) > 1 for row in takewhile(lambda row: row.columns, rows)):
            return False
    return True


def _parent(row: Surroundings, place: int, label: str) -> tuple[int, int] | None:
    if _OF_ANOTHER_LINE.fullmatch(label):
        for down, right in product(range(-1, -REACH, -1), (0, -1, -2)):
            at = row.number + down, row.columns[place] + right
            above = str(row.sheet.cell(*at).value)[:_LONGEST_LABEL]
            if row.near(place, down, right) == TEXT and not _OF_ANOTHER_LINE.fullmatch(above):
                # A margin below the costs is what they leave, and no ratio of theirs.
                return None if "margin" in label.lower() and _COSTS.search(above) else at
    return None
