"""What the tools that recalculate share: finding the cells that they are given, and writing what became of them."""

from collections.abc import Iterable

from gridmate.analysis.what_if import Outcome
from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import value_text
from gridmate.errors import Code, Refusal
from gridmate.text.escape import one_line
from gridmate.tools.results import locate_readable, sheet_of, titled
from gridmate.workbook.addresses import Region
from gridmate.workbook.layout.display import show_number, style_of
from gridmate.workbook.references import range_of
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import Value, is_number, same_value

MAX_SET = 5_000

# Enough that the difference of two results still has the six digits of any other figure.
_DIGITS = 9


def locate_cells(index: WorkbookIndex, field: str, texts: list[str], limit: int) -> list[Region]:
    regions = [locate_readable(index.workbook, text) for text in texts[: limit + 1]]
    if not 0 < sum(region.area.size for region in regions) <= limit:
        raise Refusal(Code.INVALID, f"{field} must name from 1 to {limit:,} cells.")
    return regions


def locate_cell(index: WorkbookIndex, field: str, text: str) -> Region:
    region = locate_readable(index.workbook, text)
    if region.area.size > 1:
        raise Refusal(Code.INVALID, f"{field} must name one cell, and not {range_of(index.workbook, region)}.")
    return region


def locate_input(index: WorkbookIndex, field: str, text: str) -> Region:
    """A cell, or a range whose cells all take each value, such as a rate that is typed under every year."""
    (region,) = locate_cells(index, field, [text], MAX_SET)
    return region


def address(index: WorkbookIndex, region: Region) -> str:
    return one_line(str(range_of(index.workbook, region)))


def require_calculated(index: WorkbookIndex, outputs: Iterable[Region]) -> None:
    """The engine is proved against the values that the workbook holds, and takes most of its inputs from them."""
    index.workbook.require_formulas("nothing can be recalculated")
    for region in outputs:
        if index.outdated.within(region):
            since = "since the workbook was last edited, so an answer would mix old values with new ones"
            if not index.outdated.edited:
                since = "from the present inputs, so there is no value against which to prove an answer"
            raise Refusal(
                Code.ENGINE,
                f"{range_of(index.workbook, region)} has not been calculated {since}. Do not estimate it. The workbook "
                "must be calculated first, as by F9 in Excel.",
            )


def held(index: WorkbookIndex, region: Region) -> Cell:
    return sheet_of(index, region).cell(*region.area[:2])


def number_in(index: WorkbookIndex, region: Region) -> float | None:
    """The number that all its cells hold."""
    first, *others = _values(index, region)
    return first if is_number(first) and all(other == first for other in others) else None


def present_text(index: WorkbookIndex, region: Region) -> str:
    """The cells, and what they hold now."""
    first, *others = _values(index, region)
    value = figure(index, region, first)
    if any(other != first for other in others):
        return f"{titled(index, region)} = {value} at first, and then other values"
    return f"{titled(index, region)} = {value}"


def replaced_formulas(index: WorkbookIndex, regions: Iterable[Region]) -> list[str]:
    calculated = (region for region in regions if index.graph.runs_in(region))
    return [f"{titled(index, region)} is calculated, so a value there replaces a formula." for region in calculated]


def figure(index: WorkbookIndex, region: Region, value: Value, digits: int = _DIGITS) -> str:
    """The value as that cell would show it."""
    return value_text(held(index, region)._replace(value=value), index.workbook.date1904, digits=digits)


def move_text(index: WorkbookIndex, region: Region, move: float) -> str:
    """A change in that cell's value, with its sign."""
    sign = "-" if move < 0 else "+"
    if style_of(held(index, region).format) == "percent":
        return f"{sign}{show_number(abs(move) * 100)} points"
    return sign + show_number(abs(move))


def outcome_text(index: WorkbookIndex, outcome: Outcome) -> str:
    """The new value, and how far that is from the present one."""
    cell, before, after, obstacle, _ = outcome
    if obstacle:
        return f"unknown, because {one_line(obstacle)}. Do not estimate it; the user can try it in Excel."
    text = figure(index, cell, after)
    if same_value(before, after):
        return f"{text}, unchanged"
    if not (is_number(before) and is_number(after)):
        return text
    move = move_text(index, cell, after - before)
    if before and style_of(held(index, cell).format) == "number":
        move += f", {(after - before) / abs(before):+.2%}"
    return f"{text} ({move})"


def _values(index: WorkbookIndex, region: Region) -> list[Value]:
    return [sheet_of(index, region).cell(*at).value for at in region.area.positions()]
