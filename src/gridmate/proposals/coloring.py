"""Gives new inputs and formulas the colours that the workbook keeps for them."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from gridmate.proposals.contents import Position
from gridmate.protocol.proposals import Aspect
from gridmate.text.colors import color_name
from gridmate.text.phrases import count
from gridmate.workbook.addresses import Area
from gridmate.workbook.layers import COLORS
from gridmate.workbook.layers.colors import BLACK
from gridmate.workbook.layers.lookup import LayerLookup
from gridmate.workbook.layout.conventions import (
    ColorConventions,
    Look,
    Role,
    color_conventions,
    font_family,
    is_amount,
    number_cells,
    role_of,
)
from gridmate.workbook.sheet import Cell, Sheet
from gridmate.workbook.workbook import Workbook

_NOUNS: dict[Role, str] = {"input": "typed number", "formula": "formula", "link": "link"}


class Recoloring(NamedTuple):
    at: Position
    role: Role
    aspect: Aspect
    old: str | None
    new: str | None


class Coloring:
    """It serves one plan, and looks for the conventions only once that fills a cell."""

    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._is_kept: dict[int, bool] = {}

    def changes(self, sheet: Sheet, cells: dict[Position, Cell]) -> list[Recoloring]:
        """For those of the cells that are new, or that go from typed to calculated or back."""
        roles = {at: role_of(new) for at, new in cells.items() if _takes_a_role(sheet.cell(*at), new)}
        conventions = self._conventions if roles else None
        if conventions is None or not self._keeps(sheet, conventions):
            return []
        lookup = LayerLookup(sheet.layers)
        found = []
        for at, role in roles.items():
            old = next((Look(each.font, each.fill) for each in lookup.at(COLORS, Area.of_cell(*at))), Look())
            new = conventions._asdict()[role]
            # Any other colour was chosen for a reason, as that of a heading or a total is.
            if font_family(old) not in map(font_family, (*conventions, Look())):
                continue
            if old.fill not in (None, conventions.input.fill):
                continue
            if font_family(old) != font_family(new):
                found.append(Recoloring(at, role, "color", old.font or BLACK, new.font or BLACK))
            if old.fill != new.fill:
                found.append(Recoloring(at, role, "fill", old.fill, new.fill))
        return found

    @cached_property
    def _conventions(self) -> ColorConventions | None:
        return color_conventions(self._workbook)

    def _keeps(self, sheet: Sheet, conventions: ColorConventions) -> bool:
        """A sheet of data, whose typed numbers are all plain, does not."""
        if sheet.id not in self._is_kept:
            before = self._workbook.sheets_by_id.get(sheet.id)
            self._is_kept[sheet.id] = before is None or _has_marked_inputs_or_none(before, conventions.input)
        return self._is_kept[sheet.id]


def in_words(changes: list[Recoloring]) -> str:
    counts = Counter((each.role, each.aspect, each.new) for each in changes)
    phrases = []
    for (role, aspect, color), cells in counts.items():
        look = f"{color_name(color) if color else 'no'} {'type' if aspect == 'color' else 'fill'}"
        phrases.append(f"{look} for {count(cells, _NOUNS[role])}")
    return f"Follows the workbook's colours: {', '.join(phrases)}."


def _takes_a_role(old: Cell, new: Cell) -> bool:
    if new.formula:
        return not old.formula
    return is_amount(new) and (old.value is None or old.formula is not None)


def _has_marked_inputs_or_none(sheet: Sheet, usual: Look) -> bool:
    if not sheet.items(COLORS):
        return not any(is_amount(cell) and not cell.formula for _, _, cell in sheet.cells())
    looks = {cell.look for cell in number_cells(sheet) if cell.role == "input"}
    if usual.font:
        return not looks or font_family(usual) in map(font_family, looks)
    return not looks or usual.fill in (look.fill for look in looks)
