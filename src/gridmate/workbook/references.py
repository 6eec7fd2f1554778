"""From a range as people write it to the cells that it means, and back.

A range is an address (`Inputs!B4`, `'Cash flow'!3:5`), a sheet's name, a defined name (`WACC`, or `Inputs!Rate` for
one that is local to a sheet), a table's name, or a part of a table (`Sales[Amount]`). Case never matters.
"""

import re
from contextlib import suppress

from gridmate.errors import Code, Refusal
from gridmate.text.phrases import some
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, Region, list_items, unquote_sheet
from gridmate.workbook.dependencies.resolver import Resolver
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import DefinedName, Workbook

# A refusal stays one readable line, however large the workbook and whatever was typed.
_MAX_LISTED_SHEETS = 60
_MAX_QUOTED_CHARS = 60
_MAX_FORMULA_CHARS = 400

_TABLE_PART = re.compile(r"([^\[\]!]+)\[.*\]")
_NAME_ORIGIN = Area.of_cell(1, 1)


def locate(workbook: Workbook, text: str, default_sheet: str | None = None, *, prefer_sheet: bool = False) -> Region:
    """Raises a `Refusal` that names the cause. An excluded sheet is found like any other: see `included_sheet`.

    An address without a sheet is on `default_sheet`, or else on the workbook's only one. A word that names both a
    sheet and a range means the range, as in Excel's name box, unless it is in quotes or `prefer_sheet` is set.
    """
    written = text.strip().removeprefix("=")
    if default_sheet and (area := _area(written)):
        return Region(_sheet(workbook, default_sheet).id, area)

    # A sheet's name may begin or end with a space.
    sheet = workbook.find_sheet(text) or workbook.find_sheet(unquote_sheet(written))
    if sheet and (prefer_sheet or not _defined_name(workbook, written, None)):
        return Region(sheet.id, WHOLE_SHEET)

    if region := _table(workbook, written):
        return region
    if "!" in written:
        return _locate_on_sheet(workbook, written)
    return _locate_word(workbook, written, default_sheet)


def locate_all(workbook: Workbook, text: str, default_sheet: str | None = None) -> list[Region]:
    """Reads a list with commas. An address without a sheet is on the sheet of the item before it."""
    items = list_items(text)
    if len(items) > 1 and (sheet := workbook.find_sheet(text.strip())):
        return [Region(sheet.id, WHOLE_SHEET)]
    regions = []
    for item in items:
        regions.append(locate(workbook, item, default_sheet))
        default_sheet = workbook.sheets_by_id[regions[-1].sheet].name
    return regions


def try_locate(
    workbook: Workbook, text: str, default_sheet: str | None = None, *, prefer_sheet: bool = False
) -> Region | None:
    """For text that may well be no range, such as a word of a question."""
    with suppress(Refusal):
        return locate(workbook, text, default_sheet, prefer_sheet=prefer_sheet)
    return None


def plain_range(formula: str | None) -> Range | None:
    """None for typed values, a name, several ranges or another file."""
    if not formula or "[" in formula or formula.startswith("=("):
        return None
    try:
        return Range.parse(formula[1:])
    except Refusal:
        return None


def included_sheet(workbook: Workbook, region: Region) -> Sheet:
    """The region's sheet, for whoever is about to read or change its cells."""
    sheet = workbook.sheets_by_id[region.sheet]
    if sheet.excluded:
        raise Refusal(Code.EXCLUDED, f"The sheet {sheet.name} is excluded, so its cells cannot be read or changed.")
    return sheet


def range_of(workbook: Workbook, region: Region) -> Range:
    return Range(workbook.sheets_by_id[region.sheet].name, region.area)


def spell(workbook: Workbook, region: Region) -> str:
    """Such as `Inputs!B4`. A whole sheet is its name, which `locate` reads back with `prefer_sheet`."""
    named = range_of(workbook, region)
    return named.sheet if region.area == WHOLE_SHEET else str(named)


def regions_read(resolver: Resolver, formula: Formula, sheet: int | None = None) -> list[Region]:
    """All that a defined name's formula reads. `sheet` is the one that the name is local to."""
    if not resolver.order:
        return []
    links = resolver.reads(formula, sheet or resolver.order[0], _NAME_ORIGIN).links
    return [Region(link.sheet, area) for link in links if (area := link.read_by(_NAME_ORIGIN))]


def _locate_on_sheet(workbook: Workbook, written: str) -> Region:
    prefix, _, rest = written.rpartition("!")
    if not prefix:
        return _locate_word(workbook, rest, None)
    sheet = _sheet(workbook, unquote_sheet(prefix))
    if not _area(rest) and (name := _defined_name(workbook, rest, sheet.id)):
        return _region_of_name(workbook, name)
    return Region(sheet.id, Area.parse(rest))


def _locate_word(workbook: Workbook, word: str, default_sheet: str | None) -> Region:
    home = workbook.find_sheet(default_sheet or "")
    if name := _defined_name(workbook, word, home.id if home else None):
        return _region_of_name(workbook, name)

    local_names = _names_like(workbook, word)
    if len(local_names) == 1:
        return _region_of_name(workbook, local_names[0])

    area = _area(word)
    if area and len(workbook.sheets) == 1:
        return Region(workbook.sheets[0].id, area)

    quoted = repr(word[:_MAX_QUOTED_CHARS])
    if local_names:
        cause = f"Several sheets have a name {quoted}; write it with its sheet, like Inputs!Rate."
    elif area:
        cause = f"{quoted} names no sheet; write it like Inputs!B4."
    else:
        cause = f"{quoted} is no sheet, defined name or table, nor an address such as Inputs!B4:D9."
    raise Refusal(Code.INVALID, f"{cause} {_sheet_list(workbook)}")


def _area(text: str) -> Area | None:
    with suppress(Refusal):
        return Area.parse(text)
    return None


def _sheet(workbook: Workbook, name: str) -> Sheet:
    if sheet := workbook.find_sheet(name):
        return sheet
    cause = f"There is no sheet named {name[:_MAX_QUOTED_CHARS]!r}."
    raise Refusal(Code.UNKNOWN_SHEET, f"{cause} {_sheet_list(workbook)}")


def _sheet_list(workbook: Workbook) -> str:
    if not workbook.sheets:
        return "The workbook has no sheets."
    return f"The sheets are: {some([sheet.name for sheet in workbook.sheets], _MAX_LISTED_SHEETS)}."


def _names_like(workbook: Workbook, word: str) -> list[DefinedName]:
    folded = word.casefold()
    return [name for name in workbook.names if name.name.casefold() == folded]


def _defined_name(workbook: Workbook, word: str, sheet: int | None) -> DefinedName | None:
    """A name that is local to the sheet hides the workbook's."""
    by_scope = {name.sheet: name for name in _names_like(workbook, word)}
    return by_scope.get(sheet) or by_scope.get(None)


def _region_of_name(workbook: Workbook, name: DefinedName) -> Region:
    is_bare_reference = name.formula.literals in (("=", ""), ("=", "#"))
    regions = regions_read(Resolver(workbook), name.formula, name.sheet) if is_bare_reference else []
    if len(regions) != 1:
        raise Refusal(Code.INVALID, f"{name.name} is not one range: it is {name.refers_to[:_MAX_FORMULA_CHARS]}")
    return regions[0]


def _table(workbook: Workbook, written: str) -> Region | None:
    """A table's name alone means all of it, with its header."""
    part = _TABLE_PART.fullmatch(written)
    folded = (part[1] if part else written).casefold()
    table = next((table for table in workbook.tables if table.name.casefold() == folded), None)
    if table is None:
        return None
    if part is None:
        return Region(table.sheet, table.area)
    regions = regions_read(Resolver(workbook), Formula.parse(f"={written}", 1, 1), table.sheet)
    if len(regions) != 1 or not regions[0].area.overlap(table.area):
        raise Refusal(Code.INVALID, f"{written[:_MAX_QUOTED_CHARS]!r} is no part of the table {table.name}.")
    return regions[0]
