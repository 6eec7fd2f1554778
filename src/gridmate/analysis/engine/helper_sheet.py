"""Cells that only the engine has: names, totals and copies of ranges. Nearly all are on a sheet of their own."""

from collections.abc import Iterable

from gridmate.analysis.engine.job import Content, FormulaText, Place
from gridmate.analysis.engine.rewriting import prefix_of
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, Region, cell_name
from gridmate.workbook.workbook import Workbook

HELPER_ID = 0
HELPER_NAME = "Gridmate's helper 7f3a"

# Going through a shorter range costs less than a cell for its total.
LEAST_TOTALLED = 48
# With fewer, it costs the engine little to find a sheet by its name.
_MANY_SHEETS = 64

_PREFIX = prefix_of(HELPER_NAME)
_NAMES, _ADDRESSES, _TOTALS = 1, 2, 3
# Each total of a range, from the totals of its start and from the rest. MAX of no numbers is 0, or else an error.
_GROWING = {
    "SUM": "SUM({total},{rest})",
    "COUNT": "{total}+COUNT({rest})",
    "COUNTA": "{total}+COUNTA({rest})",
    "MAX": "IF({count},MAX({total},{rest}),{total}+MAX({rest}))",
    "MIN": "IF({count},MIN({total},{rest}),{total}+MIN({rest}))",
}
GROWING_TOTALS = frozenset({*_GROWING, "AVERAGE"})


class HelperSheet:
    def __init__(self) -> None:
        self.contents: dict[Place, Content] = {}
        self.totals: set[Place] = set()
        """Those of the cells that never spill."""
        self._name_count = 0
        self._totals: dict[tuple[str, str, Area], str] = {}
        self._last_totalled: dict[tuple[str, str, int, int, int | None], Area] = {}
        """For each function and sheet, by the range's first cell, and its right edge if it grows down."""
        self._copies: dict[str, int] = {}
        self._free_column = _TOTALS + 1
        self._room: dict[int, int] = {}
        """For some of the workbook's sheets, the column from which the first row is free."""

    def list_names(self, addresses: Iterable[tuple[str, str]]) -> None:
        for row, (name, address) in enumerate(addresses, 1):
            self.contents[HELPER_ID, row, _NAMES] = name
            self.contents[HELPER_ID, row, _ADDRESSES] = address
            self._name_count = row

    def address_of(self, argument: str, home: str) -> str:
        """The engine's INDIRECT knows only addresses, so its argument is first looked up among the listed names."""
        if not self._name_count:
            return argument
        lists = f"{_PREFIX}$A$1:$A${self._name_count},{_PREFIX}$B$1:$B${self._name_count}"
        scope = home.replace('"', '""')
        local = f'XLOOKUP("{scope}!"&_text,{lists})'
        other = f'XLOOKUP(SUBSTITUTE(_text,"\'",""),{lists})'
        return f"LET(_text,{argument},IFNA({local},IFNA({other},_text)))"

    def copy(self, prefix: str, area: Area) -> str | None:
        """The address of a spill that has the range's values, if there is room for it."""
        text = f"={prefix}{area}"
        if text not in self._copies:
            if self._free_column + area.width > MAX_COLUMNS:
                return None
            self._copies[text] = self._free_column
            self.contents[HELPER_ID, 1, self._free_column] = FormulaText(text)
            self._free_column += area.width
        return f"{_PREFIX}{cell_name(1, self._copies[text])}#"

    def total(self, function: str, prefix: str, area: Area) -> str | None:
        """What gives the total, if that of the same range or of a slightly shorter one was asked for before."""
        # One total may take four cells.
        if area.size < LEAST_TOTALLED or len(self._totals) > MAX_ROWS - 4:
            return None
        key = function, prefix, area.top, area.left, area.right if area.height > 1 else None
        start = self._last_totalled.get(key)
        self._last_totalled[key] = area
        if start == area or (function, prefix, area) in self._totals:
            return self._cell(function, prefix, area)
        if not start or function not in GROWING_TOTALS or not start.size < area.size < 2 * start.size:
            return None
        if function == "AVERAGE":
            return f"({self._grown('SUM', prefix, start, area)}/{self._grown('COUNT', prefix, start, area)})"
        return self._grown(function, prefix, start, area)

    def find_room(self, workbook: Workbook, used: Iterable[Region]) -> None:
        """For `total_at_home`. `used` are all the cells that the job has, reads or sets."""
        if len(workbook.sheets) < _MANY_SHEETS:
            return
        self._room = {sheet.id: 1 for sheet in workbook.sheets if not sheet.arrays}
        for sheet, area in used:
            if sheet in self._room:
                self._room[sheet] = max(self._room[sheet], area.right + 1)

    def has_room(self, sheet: int) -> bool:
        return sheet in self._room and self._room[sheet] <= MAX_COLUMNS

    def total_at_home(self, function: str, prefix: str, region: Region) -> str | None:
        """Taken from another sheet, it would have the engine seek that sheet anew for each formula in the range."""
        if not self.has_room(region.sheet):
            return None
        column = self._room[region.sheet]
        self._room[region.sheet] += 1
        self._add_total((region.sheet, 1, column), f"{function}({region.area})")
        return prefix + cell_name(1, column)

    def _grown(self, function: str, prefix: str, start: Area, area: Area) -> str:
        (rest,) = area.without(start)
        count = None
        if function in ("MAX", "MIN"):
            count = self._cell("COUNT", prefix, start)
            self._grown("COUNT", prefix, start, area)
        text = _GROWING[function].format(total=self._cell(function, prefix, start), count=count, rest=f"{prefix}{rest}")
        return self._cell(function, prefix, area, text)

    def _cell(self, function: str, prefix: str, area: Area, text: str | None = None) -> str:
        key = function, prefix, area
        if key not in self._totals:
            row = len(self._totals) + 1
            self._add_total((HELPER_ID, row, _TOTALS), text or f"{function}({prefix}{area})")
            self._totals[key] = _PREFIX + cell_name(row, _TOTALS)
        return self._totals[key]

    def _add_total(self, place: Place, text: str) -> None:
        self.contents[place] = FormulaText(f"={text}")
        self.totals.add(place)
