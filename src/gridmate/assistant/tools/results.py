"""What the reading tools share: finding the cells that the model names, describing cells, and capping a result."""

from collections.abc import Iterable

from gridmate.context.escape import one_line, quoted
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.text.tokens import count_tokens
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, unquote_sheet
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layout.display import DIGITS, show_value
from gridmate.workbook.sheet import Cell, Sheet

RESULT_TOKENS = 8_000

_MAX_LISTED_SHEETS = 60
_MAX_FORMULA_CHARS = 400


def locate(index: WorkbookIndex, text: str) -> Block:
    """Reads an address, a defined name, a table's name or a sheet's name."""
    workbook, text = index.workbook, text.strip().removeprefix("=")
    if "!" not in text and (block := _named(index, text)):
        sheet, area = workbook.sheets_by_id[block.sheet], block.area
    else:
        only = workbook.sheets[0].name if len(workbook.sheets) == 1 else None
        name, area = Range.parse(text, only)
        if not (found := workbook.find_sheet(name)):
            sheets = ", ".join(sheet.name for sheet in workbook.sheets[:_MAX_LISTED_SHEETS])
            raise Refusal("unknown_sheet", f"There is no sheet named {name[:60]!r}. There are: {sheets}.")
        sheet = found
    if sheet.excluded:
        raise Refusal("excluded", f"The sheet {sheet.name} is excluded, so its cells cannot be read.")
    return Block(sheet.id, area)


def _named(index: WorkbookIndex, word: str) -> Block | None:
    resolver, key = index.graph.resolver, word.casefold()
    if (key, None) not in resolver.names and (sheet := index.workbook.find_sheet(unquote_sheet(word))):
        return Block(sheet.id, WHOLE_SHEET)
    if table := resolver.tables.get(key):
        return Block(table.sheet, table.area)
    names = [name for (other, _), name in resolver.names.items() if other == key]
    if len(names) != 1:
        return None
    corner = Area.of_cell(1, 1)
    links = resolver.reads(names[0].formula, names[0].sheet or resolver.order[0], corner).links
    if names[0].formula.literals != ("=", "") or len(links) != 1 or not (area := links[0].read_by(corner)):
        raise Refusal("invalid", f"{names[0].name} is not one range: it is {names[0].refers_to[:_MAX_FORMULA_CHARS]}")
    return Block(links[0].sheet, area)


def sheet_of(index: WorkbookIndex, block: Block) -> Sheet:
    return index.workbook.sheets_by_id[block.sheet]


def range_of(index: WorkbookIndex, block: Block) -> Range:
    return Range(sheet_of(index, block).name, block.area)


def titled(index: WorkbookIndex, block: Block) -> str:
    """Such as `DCF!C5:G5 "Revenue, 2027" to "2031"`."""
    first, last = index.naming(block.sheet, *block.area[:2]), index.naming(block.sheet, *block.area[2:])
    end = str(last) if last.label != first.label else last.header if last.header != first.header else ""
    names = " to ".join(quoted(name, 80) for name in (str(first), end) if name)
    return f"{one_line(str(range_of(index, block)))} {names}".rstrip()


def value_text(index: WorkbookIndex, cell: Cell, digits: int = DIGITS) -> str:
    if isinstance(cell.value, str):
        return quoted(cell.value)
    return one_line(show_value(cell, index.workbook.date1904, digits)) or "empty"


def formula_text(formula: Formula, row: int, column: int) -> str:
    text = formula.text(row, column)
    return one_line(text[:_MAX_FORMULA_CHARS]) + "…" * (len(text) > _MAX_FORMULA_CHARS)


def described(index: WorkbookIndex, block: Block) -> str:
    """The block's title, its first and last values, and its first cell's formula."""
    sheet, (top, left, bottom, right) = sheet_of(index, block), block.area
    first = sheet.cell(top, left)
    values = value_text(index, first)
    if block.area.size > 1:
        values += (" … " if block.area.size > 2 else ", ") + value_text(index, sheet.cell(bottom, right))
    formula = f" | {formula_text(first.formula, top, left)}" if first.formula else ""
    return f"{titled(index, block)}: {values}{formula}"


def capped(lines: Iterable[str], total: int, advice: str, tokens: int = RESULT_TOKENS) -> list[str]:
    """As many lines as fit. If they are fewer than `total`, a last one says so, with advice on getting the rest."""
    kept = []
    for line in lines:
        tokens -= count_tokens(line) + 1
        if tokens < 0:
            break
        kept.append(line)
    return kept if len(kept) >= total else [*kept, f"({total - len(kept):,} more not shown. {advice})"]
