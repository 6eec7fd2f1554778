"""One change, in words and figures that a person would use."""

from gridmate.protocol.changes import CellError
from gridmate.protocol.timeline import ChangeKind
from gridmate.workbook.addresses import quote_sheet
from gridmate.workbook.effects import (
    CellEdit,
    LinesShifted,
    SettingChanged,
    SheetAdded,
    SheetDropped,
    SheetRenamed,
    Structural,
)
from gridmate.workbook.layout.display import DIGITS, show_number, show_value, style_of, unit_of
from gridmate.workbook.layout.kinds import NUMBER, kind_of, looks_like_a_number
from gridmate.workbook.sheet import Cell
from gridmate.workbook.values import same_value

_LONGEST_TEXT = 200
_SETTINGS = {
    "name": "the name {}",
    "table": "the table {}",
    "visibility": "the visibility of {}",
    "excluded": "the exclusion of {}",
    "calculation": "calculation",
}
_PLURALS: dict[ChangeKind, str] = {
    "error": "new errors",
    "overwritten": "formulas overwritten by constants",
    "became_text": "numbers that became text",
    "formula": "formulas edited",
    "input": "constants changed",
    "entered": "entered",
    "cleared": "cleared",
    "format": "number formats changed",
    "moved": "recalculated",
}


def kind_of_change(edit: CellEdit) -> ChangeKind:
    _, _, old, new, in_array = edit
    if isinstance(new.value, CellError) and not isinstance(old.value, CellError):
        return "error"
    if old.formula == new.formula and same_value(old.value, new.value):
        return "format"
    if old.formula == new.formula and (new.formula or in_array):
        return "moved"
    if new.value is None and not new.formula:
        return "cleared"
    if old.formula and not new.formula:
        return "overwritten"
    if old.value is None and not old.formula:
        return "entered"
    if new.formula:
        return "formula"
    as_text = isinstance(new.value, str) and looks_like_a_number(new.value)
    return "became_text" if as_text and not isinstance(old.value, str) else "input"


def figure(cell: Cell, date1904: bool, digits: int = DIGITS) -> str:
    """As `show_value`, with thousands separators."""
    text = show_value(cell, date1904, digits)
    is_amount = type(cell.value) in (int, float) and kind_of(cell.value, cell.format) == NUMBER
    return _grouped(text) if is_amount else text


def before_and_after(old: Cell, new: Cell, date1904: bool) -> tuple[str, str]:
    """With as many digits as it takes to tell them apart, and any currency or unit. Text is in quotes."""

    def shown(cell: Cell, digits: int) -> str:
        if isinstance(cell.value, str):
            return f'"{cell.value[:_LONGEST_TEXT]}{"…" * (len(cell.value) > _LONGEST_TEXT)}"'
        if cell.formula and cell.value is None:
            return "no value"
        text = figure(cell, date1904, digits) or "empty"
        sign = "-" * text.startswith("-")
        return sign + unit_of(cell).around(text.removeprefix("-"))

    pairs = [(shown(old, digits), shown(new, digits)) for digits in (DIGITS, 10, 17)]
    return next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])


def difference(old: Cell, new: Cell) -> str | None:
    """Such as `-266.71 (-14.4%)`, to the decimals that the larger value is shown with."""
    before, after = old.value, new.value
    if (
        not isinstance(before, int | float)
        or not isinstance(after, int | float)
        or before == after
        or bool in (type(before), type(after))
    ):
        return None
    sign, size, style = "+" if after > before else "-", abs(after - before), style_of(new.format)
    if style != "number":
        amount, unit = (show_number(size * 100, 4), "point") if style == "percent" else (show_number(size), "day")
        return f"{sign}{amount} {unit}{'s' * (amount != '1')}"
    decimals = max(DIGITS - len(f"{max(abs(before), abs(after)):.0f}"), 0)
    amount = _grouped(show_number(size if max(abs(before), abs(after)) < 1 else round(size, decimals) or size))
    return f"{sign}{amount} ({sign}{size / before:.1%})" if size < 100 * before else sign + amount


def counts_in_words(counts: dict[ChangeKind, int]) -> str:
    return ", ".join(f"{count:,} {_PLURALS[kind]}" for kind, count in counts.items())


def structure_in_words(effect: Structural) -> str:
    match effect:
        case LinesShifted(_, name, shift, lost, labels):
            lines = (
                f"{shift.axis} {shift.lines}"
                if abs(shift.by) > 1
                else f"{shift.axis[:-1]} {str(shift.lines).partition(':')[0]}"
            )
            text = f"{'Inserted' if shift.by > 0 else 'Deleted'} {lines} on {quote_sheet(name)}"
            named = ", among them " + ", ".join(f'"{label[:60]}"' for label in labels) if labels else ""
            return text + _with_cells(lost) + named
        case SheetAdded(_, name):
            return f"Added the sheet {quote_sheet(name)}"
        case SheetRenamed(_, old, name):
            return f"Renamed the sheet {quote_sheet(old)} to {quote_sheet(name)}"
        case SheetDropped(_, name, lost, _):
            return f"Deleted the sheet {quote_sheet(name)}{_with_cells(lost)}"
        case SettingChanged(kind, name, was, now):
            what = _SETTINGS[kind].format(name)
            if was is None or now is None:
                return f"{'Added' if was is None else 'Removed'} {what}: {(now or was or '')[:_LONGEST_TEXT]}"
            return f"Changed {what} from {was[:_LONGEST_TEXT]} to {now[:_LONGEST_TEXT]}"


def _with_cells(lost: int) -> str:
    if not lost:
        return ""
    return ", with 1 cell" if lost == 1 else f", with {lost:,} cells"


def _grouped(text: str) -> str:
    whole, point, decimals = text.partition(".")
    return f"{int(whole):,}{point}{decimals}" if len(whole) > 3 and whole.lstrip("-").isdigit() else text
