"""Finding a reply's citations, and following each one's cell."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from gridmate.assistant.citations.quotes import is_quote_of, read_figure
from gridmate.assistant.citations.units import stated_unit
from gridmate.errors import Refusal
from gridmate.protocol.chat import Citation
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.effects import Event, follow_area
from gridmate.workbook.layout.display import show_value, style_of
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

_CITATION = re.compile(r"\[\[([^\[\]\n=]*+=[^\[\]\n]*+)\]\]")
_PARTS = re.compile(r"(\s*'(?:[^']|'')*'![^=]*|[^=]*)=(.*)")
_MAX_RANGE_CELLS = 10_000
_MAX_SHOWN_CHARS = 80


class Cited(BaseModel):
    """A citation as it stood when its reply ended."""

    cell: str
    """As the model wrote it."""
    quoted: str
    held: bool = False
    """The cell held what was quoted, at some time in the turn."""
    sheet: int | None = None
    """None if there is no such cell."""
    area: Area | None = None
    """None if the cell is gone."""


def find_citations(text: str, versions: Mapping[int, Workbook], events: Sequence[Event] = ()) -> list[Cited]:
    """`versions` are those that the turn saw, by number, and `events` lead from the first of them to the last."""
    newest_first = sorted(versions.items(), reverse=True)
    parts = (_PARTS.match(inner) for inner in _CITATION.findall(text))
    return [_check(match[1].strip(), match[2].strip(), newest_first, events) for match in parts if match]


def judge(cited: Cited, workbook: Workbook, events: Sequence[Event]) -> Citation:
    """`events` lead from the last version that the citation's turn saw to `workbook`."""
    sheet = workbook.sheets_by_id.get(cited.sheet or 0)
    area = follow_area(sheet.id, cited.area, events) if sheet and cited.area else None
    if sheet is None or area is None:
        cell, holds = cited.cell, False
        now: str | None = "no such cell" if cited.sheet is None else "deleted"
    else:
        cell, holds = str(Range(sheet.name, area)), _holds(cited.quoted, workbook, sheet, area)
        now = None if holds else _present_value(cited.quoted, workbook, sheet, area)
    if cited.held:
        return Citation(cell=cell, quoted=cited.quoted, status="ok" if holds else "stale", now=now)
    return Citation(cell=cell, quoted=cited.quoted, status="wrong", now=now)


def _check(cell: str, quoted: str, versions: list[tuple[int, Workbook]], events: Sequence[Event]) -> Cited:
    """The model may have read the cell in any of the versions, and names it by its address in that one."""
    readings = []
    for version, workbook in versions:
        if place := _locate(cell, workbook):
            sheet, area = place
            today = follow_area(sheet.id, area, (event for event in events if event.version > version))
            held = _holds(quoted, workbook, sheet, area)
            readings.append(Cited(cell=cell, quoted=quoted, held=held, sheet=sheet.id, area=today))
    return max(readings, key=lambda cited: cited.held, default=Cited(cell=cell, quoted=quoted))


def _locate(cell: str, workbook: Workbook) -> tuple[Sheet, Area] | None:
    named = (name.refers_to[1:] for name in workbook.names if name.name.casefold() == cell.casefold())
    try:
        found = Range.parse(next(named, cell), workbook.sheets[0].name if len(workbook.sheets) == 1 else None)
        return workbook.sheet(found.sheet), found.area
    except Refusal:
        return None


def _holds(quoted: str, workbook: Workbook, sheet: Sheet, area: Area) -> bool:
    """A range holds a figure if all of its cells do, or if that is their sum."""
    if sheet.excluded or area.size > _MAX_RANGE_CELLS:
        return False
    unit = stated_unit(sheet, area.top, area.left)

    def holds(cell: Cell) -> bool:
        return is_quote_of(quoted, cell.value, cell.format, unit=unit, date1904=workbook.date1904)

    if area.size > 1 and holds(_total(sheet, area)):
        return True
    formula = sheet.cell(area.top, area.left).formula
    if formula and formula.text(area.top, area.left).casefold() == quoted.casefold():
        return True
    return all(holds(sheet.cell(*position)) for position in area.positions())


def _total(sheet: Sheet, area: Area) -> Cell:
    numbers = [cell.value for _, _, cell in sheet.cells(area) if is_number(cell.value)]
    return Cell(sum(numbers), format=sheet.cell(area.top, area.left).format)


def _present_value(quoted: str, workbook: Workbook, sheet: Sheet, area: Area) -> str | None:
    if sheet.excluded or area.size > _MAX_RANGE_CELLS:
        return None
    cell = sheet.cell(area.top, area.left) if area.size == 1 else _total(sheet, area)
    figure = read_figure(quoted) if style_of(cell.format) in ("number", "percent") else None
    if figure and is_number(cell.value) and (now := figure.restated(cell.value, stated_unit(sheet, *area[:2]))):
        return now
    return show_value(cell, workbook.date1904)[:_MAX_SHOWN_CHARS] or "empty"
