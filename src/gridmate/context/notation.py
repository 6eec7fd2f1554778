"""How values, formulas and large tables are written for the model, whose instructions explain the notation."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gridmate.context.index import SheetIndex, WorkbookIndex
from gridmate.text.escape import one_line, quoted
from gridmate.text.tokens import count_tokens
from gridmate.workbook.addresses import Area, Range, Region, column_letters, quote_sheet
from gridmate.workbook.dependencies.runs import Run
from gridmate.workbook.formulas import Formula, Reference
from gridmate.workbook.layout.display import DIGITS, show_value, show_with_unit
from gridmate.workbook.layout.profile import ColumnProfile, TableProfile
from gridmate.workbook.sheet import Cell

if TYPE_CHECKING:
    from gridmate.protocol.receipt import Reason

Counted = tuple[str, int]
"""A text and its tokens."""

TEXT_CHARS = 160  # A label or a short note. A longer text is cut, unless the question is about it.
_FORMULA_CHARS = 1_000  # Excel allows 8,192, which could fill a tight budget alone.
_LONGEST_COUNT_KEPT = 400  # Characters. Short pieces repeat, so their token counts are remembered.
_TABLE_COLUMNS, _COMMON_TEXTS = 24, 5  # Keep a table's line to a few hundred tokens.
OUTDATED = " (old)"
HIDDEN_MARK = " (hidden)"
_ARRAY_NAMES = {"spill": "spills", "array": "is an array formula", "data_table": "is a data table"}

_count_short = lru_cache(maxsize=8_192)(count_tokens)


def counted(text: str) -> Counted:
    return text, _count_short(text) if len(text) <= _LONGEST_COUNT_KEPT else count_tokens(text)


def sheet_name(name: str) -> str:
    return one_line(quote_sheet(name))


def address(sheet: str, area: Area) -> str:
    return one_line(str(Range(sheet, area)))


def marked_label(index: WorkbookIndex, region: Region, label: str) -> str:
    """For where a label is all that is said of some cells."""
    return (label + hidden_mark(index, region)).lstrip()


def hidden_mark(index: WorkbookIndex, *regions: Region) -> str:
    """What follows the name of these cells. Empty if the user can see them all."""
    hidden = [index.is_hidden(region) for region in regions]
    if hidden and all(hidden):
        return HIDDEN_MARK
    if any(hidden) or any(index.sheets[sheet].layers.hidden.touch(area) for sheet, area in regions):
        return " (partly hidden)"
    return ""


def value_text(cell: Cell, date1904: bool, chars: int = TEXT_CHARS, digits: int = DIGITS) -> str:
    if isinstance(cell.value, str):
        return quoted(cell.value, chars)
    if cell.formula and cell.value is None:
        return "(no value)"
    return one_line(show_with_unit(cell, date1904, digits)) or "(empty)"


def formula_text(text: str, chars: int = _FORMULA_CHARS) -> str:
    text = without_folders(text)
    if len(text) > chars:
        return f"{one_line(text[:chars])}…(+{len(text) - chars} characters)"
    return one_line(text)


def without_folders(formula: str) -> str:
    """Another workbook is named without its folder."""
    if "'" in formula and "[" in formula:
        return Formula.parse(formula, 1, 1).rewritten(_without_folder).text(1, 1)
    return formula


def _without_folder(reference: Reference) -> Reference:
    folder, bracket, rest = reference.prefix.partition("[")
    if bracket and folder.removeprefix("'"):
        return reference._replace(prefix=f"'…[{rest}")
    return reference


def run_text(index: SheetIndex, run: Run) -> Counted:
    """Such as ` | D9:H9 =C9*(1+D10)`."""
    array = next((each for each in index.sheet.arrays if each.area.contains(*run.area[:2])), None)
    if not array:
        return _filled_run_text(run)
    formula = index.sheet.cell(*array.area[:2]).formula
    written = f" {formula_text(formula.text(*array.area[:2]))}" if formula else ""
    kind = f"{array.area} {_ARRAY_NAMES[array.kind]}" if array.area.size > 1 else run.area
    return counted(f" | {kind}{written}{_untraceable(run)}")


@lru_cache(maxsize=2_048)
def _filled_run_text(run: Run) -> Counted:
    formula = formula_text(run.formula.text(*run.area[:2])) if run.formula else ""
    return counted(f" | {run.area} {formula}{_untraceable(run)}")


def _untraceable(run: Run) -> str:
    return f" (untraceable: {', '.join(sorted(run.untraceable))})" if run.untraceable else ""


class Why(NamedTuple):
    reason: "Reason"
    detail: str


def describe_table(index: SheetIndex, profile: TableProfile) -> str:
    area = profile.area
    names = next(table.names for table in index.layout.tables if table.area == area)
    parts = []
    for column, held in list(profile.columns.items())[:_TABLE_COLUMNS]:
        name = f" {quoted(names[column], 40)}" if column in names else ""
        parts.append(f"{column_letters(column)}{name} {_contents(index, held, index.sheet.cell(area.top, column))}")
    more = f"; and {area.width - _TABLE_COLUMNS} more columns" if area.width > _TABLE_COLUMNS else ""
    return f"Table {area}, {area.height:,} rows; use query for totals. Columns: {'; '.join(parts)}{more}"


def _contents(index: SheetIndex, held: ColumnProfile, first: Cell) -> str:
    parts = []
    if held.numbers:
        least, most = (show_value(first._replace(value=end), index.layout.date1904) for end in (held.least, held.most))
        parts.append(one_line(least if least == most else f"{least} to {most}"))
    if held.texts and held.numbers:
        parts.append(f"{held.texts:,} texts")
    elif held.common:
        common = sorted(held.common.items(), key=lambda entry: (-entry[1], entry[0]))
        parts += (f"{quoted(text, 30)} {count:,} times" for text, count in common[:_COMMON_TEXTS])
        if len(common) > _COMMON_TEXTS:
            parts.append(f"{len(common) - _COMMON_TEXTS} others")
    elif held.texts:
        parts.append(f"texts such as {quoted(first.value, 30)}" if isinstance(first.value, str) else "texts")
    if held.errors:
        parts.append(f"{held.errors:,} errors")
    return ", ".join(parts) or "empty"
