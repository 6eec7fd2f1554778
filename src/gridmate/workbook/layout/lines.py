"""Cuts a row into lines: a label with its values. Panels that stand side by side each have their own."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gridmate.workbook.layout.display import show_value
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.kinds import DATE, NUMBER, PERIOD, TEXT, WORDS, YEAR, kinds_of
from gridmate.workbook.layout.marks import Heading, ends_a_panel, kind_at
from gridmate.workbook.sheet import Sheet

_MOST_LABELS = 3
_MOST_PANELS = 30
_LONGEST_LABEL = 200
_LABELS = re.compile(f"{TEXT}[{WORDS}]{{0,{_MOST_LABELS - 1}}}")
_OF_ANOTHER_LINE = re.compile(
    r"\W*(?:(?:as a )?% ?(?:of \w+|\w+)?|(?:yoy|y/y|annual)? ?(?:growth|margin|change)(?: rate)?)\W*(?:yoy\W*)?",
    re.IGNORECASE,
)


class Line(NamedTuple):
    row: int
    labels: tuple[int, ...]
    """The columns of its texts or, in a schedule, of the number or date that it is known by."""
    values: tuple[int, ...]
    label: str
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
) -> tuple[Line, ...]:
    row = sheet.row(number)
    kinds, lines = kinds_of(row), []
    for start, stop in _panels(sheet, number, kinds, headers):
        columns = row.columns[start:stop]
        over = tuple(header for header in headers if header.overlaps(columns[0], columns[-1]))
        keys = _keys(kinds[start:stop], columns, over)
        texts = _LABELS.search(kinds, start, stop)
        if keys or not texts:
            labels = columns[:keys]
            named = ((_name(over, column), show_value(row.cell(column), date1904)) for column in labels)
            label = ", ".join(f"{name} {key}".strip() for name, key in named)
        else:
            labels = row.columns[texts.start() : texts.end()]
            words = (" ".join(str(text)[:_LONGEST_LABEL].split()) for text in row.values[texts.start() : texts.end()])
            label = " / ".join(dict.fromkeys(words))
        values = tuple(column for column in columns if column not in labels)
        first = (labels or columns)[0]
        sections = sections_of(number, first - 3, max(first + 1, values[0] if values else 0))
        parent = _parent(sheet, number, first, label) if values and not keys else None
        lines.append(Line(number, labels, values, label, over, sections, parent, bool(keys)))
    return tuple(lines)


def line_at(lines: tuple[Line, ...], column: int) -> Line | None:
    """The line that holds the column or, if the cell is empty, that it would belong to."""
    before = [line for line in lines if min(line.labels[:1] + line.values[:1]) <= column]
    return before[-1] if before else next(iter(lines), None)


def naming_of(sheet: Sheet, line: Line, header: Header | None, column: int) -> Naming:
    label = "" if column in line.labels and not line.keyed else line.label
    if line.parent:
        parent = " ".join(str(sheet.cell(*line.parent).value)[:_LONGEST_LABEL].split())
        label = f"{parent} / {label}" if label else parent
    section = next((heading.text for heading in line.sections if heading.text != line.label), "")
    return Naming(label, header.names[column] if header else "", section.strip())


def _name(headers: tuple[Header, ...], column: int) -> str:
    return next((header.names[column] for header in headers if column in header.names), "")


def _panels(sheet: Sheet, number: int, kinds: str, headers: list[Header]) -> Iterator[tuple[int, int]]:
    columns, start, panels = sheet.row(number).columns, 0, 1
    tables = [header for header in headers if not header.is_timeline and header.right > header.left]
    corners = {header.left - header.is_grid for header in tables}
    last_value = len(kinds.rstrip(WORDS))
    for place in range(1, len(kinds)):
        column, before = columns[place], columns[place - 1]
        if kinds[place] != TEXT and (column not in corners or column == before + 1):
            continue
        if any(header.left <= before and column <= header.right for header in tables):
            continue
        if not kinds[start:place].strip(WORDS):
            apart = ends_a_panel(sheet, number, before, column)
        elif kinds[place] == TEXT and column not in corners:
            numbered = column == before + 1 and TEXT not in kinds[start:place] and place - start <= 2
            under_timeline = any(column in header.periods for header in headers)
            is_unit = kinds[place - 1] == NUMBER and column == before + 1 and place - start <= 2 < last_value - place
            apart = kinds[place - 1] != TEXT or column > before + 1
            apart = (
                apart and place < last_value and not (numbered or is_unit or (under_timeline and column == before + 1))
            )
        else:
            apart = True
        if apart and panels < _MOST_PANELS:
            yield start, place
            start, panels = place, panels + 1
    if kinds:
        yield start, len(kinds)


def _keys(kinds: str, columns: tuple[int, ...], headers: tuple[Header, ...]) -> int:
    """How many cells at the start of a line are the number or date that it is known by."""
    if len(kinds) < 2 or kinds[0] == TEXT or any(columns[0] in header.periods for header in headers):
        return 0
    if kinds[0] == NUMBER and kinds[1] == TEXT:
        return 0
    if kinds[0] == NUMBER and not headers:
        return 1
    return 2 if kinds[1] in (DATE, PERIOD, YEAR) and len(kinds) > 2 else 1


def _parent(sheet: Sheet, number: int, column: int, label: str) -> tuple[int, int] | None:
    if label and not _OF_ANOTHER_LINE.fullmatch(label):
        return None
    for above in range(number - 1, max(number - 4, 0), -1):
        for near in (column, column - 1, column - 2):
            if kind_at(sheet, above, near) == TEXT and not _OF_ANOTHER_LINE.fullmatch(
                str(sheet.cell(above, near).value)[:99]
            ):
                return (above, near) if label else None
    return None
