"""Ranges and sheets that the user has pinned to a session. They follow inserted rows and renamed sheets."""

from collections.abc import Iterable
from typing import Any

from gridmate.errors import Refusal
from gridmate.mirrors.state import State
from gridmate.workbook.addresses import WHOLE_SHEET, Area, Range, unquote_sheet
from gridmate.workbook.effects import follow_area

Pin = dict[str, Any]
"""As stored: its `text` as the user gave it, and the `sheet` id and `area` that this meant at a `version`."""


def anchor_pins(texts: Iterable[str], earlier: list[Pin], state: State) -> list[Pin]:
    """A client may send back a pin as it first gave it, though its cells have moved since."""
    known = {pin["text"]: pin for pin in earlier}
    return [pin for text in dict.fromkeys(texts) if (pin := known.get(text) or _anchor(text, state))]


def pinned_ranges(pins: list[Pin], state: State) -> list[Range]:
    """Where they are now, less those whose cells were deleted."""
    ranges = []
    for pin in pins:
        sheet, moves = state.workbook.sheets_by_id.get(pin["sheet"]), state.moves_since(pin["version"])
        if sheet and moves is not None and (area := follow_area(sheet.id, Area(*pin["area"]), moves)):
            ranges.append(Range(sheet.name, area))
    return list(dict.fromkeys(ranges))


def spell_pin(pinned: Range) -> str:
    return pinned.sheet if pinned.area == WHOLE_SHEET else str(pinned)


def _anchor(text: str, state: State) -> Pin | None:
    area = WHOLE_SHEET
    if not (sheet := state.workbook.find_sheet(text) or state.workbook.find_sheet(unquote_sheet(text))):
        try:
            name, area = Range.parse(text)
        except Refusal:
            return None
        sheet = state.workbook.find_sheet(name)
    return {"text": text, "sheet": sheet.id, "area": list(area), "version": state.version} if sheet else None
