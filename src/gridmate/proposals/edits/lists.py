"""The kinds of edit that make a list a table, or filter it."""

import re

from gridmate.errors import Code, Refusal
from gridmate.proposals.edits.cells import read_number
from gridmate.proposals.edits.columns import Columns, table_at, used_part
from gridmate.proposals.edits.rules import COMPARISONS, asks_for_none, split_list
from gridmate.proposals.plan import PlannedEdit, Planner
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.rules import filter_replaced, rows_of, table_named
from gridmate.protocol.changes import CriterionEntry
from gridmate.protocol.proposals import Caution
from gridmate.protocol.rules import SetFilter, SetTable
from gridmate.text.phrases import some
from gridmate.workbook.addresses import Area, cell_name, column_letters
from gridmate.workbook.layers import FILTERS, PIVOTS, TABLES, Table
from gridmate.workbook.layers.lines import Criterion
from gridmate.workbook.layout.kinds import DATE, kind_of
from gridmate.workbook.naming import checked_name
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

# Excel's own limit.
_MAX_HEADER_CHARS = 255

_TEST = re.compile(r"(.+?)\s*(<>|<=|>=|<|>|=)\s*(.*)", re.DOTALL)


class ListEdit(PlannedEdit):
    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        sheet, area = super().locate(workbook)
        return sheet, used_part(sheet, area)

    def check_has_rows(self) -> None:
        if self.area.height < 2:
            raise Refusal(Code.INVALID, "Give the headers and all the rows under them, such as Ledger!A1:F900.")


class TableEdit(ListEdit, kind="table"):
    usage = "with headers. The content is its name; an existing one is resized."
    writes = ("table",)
    # Later formulas may use its name.
    structural = True
    feeds_formulas = True

    def plan(self, planner: Planner) -> None:
        self._name = checked_name(self.asked.content)
        self._old = table_named(planner.workbook.tables, self._name)
        if any(name.name.casefold() == self._name.casefold() for name in planner.workbook.names):
            raise Refusal(Code.INVALID, f"{self._name} is already a defined name.")
        self.check_has_rows()
        planner.check_unlocked(self.sheet, self.area)
        if self._old:
            self._check_resizable(self._old)
            planner.check_unlocked(self.sheet, self._old.area)
            self._name = self._old.name
        self._check_room()
        self._check_headers()
        planner.target(self.sheet, self.area._replace(bottom=self.area.top))
        if not self._old or self._old.area != self.area:
            planner.take(WriteStep(write=SetTable(sheet=self.sheet.name, name=self._name, range=str(self.area))))
        # Which formulas its range feeds shows only once the table is there.
        self.stage = planner.stage

    def describe(self) -> str:
        if self._old:
            return f"Resize the table {self._name} from {self._old.area} to {self.place}"
        return f"Make {self.place} a table named {self._name}"

    def loss(self) -> Caution | None:
        if self._old and not self.area.covers(self._old.area):
            left_out = some([str(part) for part in self._old.area.without(self.area)])
            return Caution(kind="left_out", message=f"Formulas that use {self._name} will no longer count {left_out}.")
        return None

    def is_foreseeable(self) -> bool:
        return not self._old

    def _check_resizable(self, old: Table) -> None:
        if old.sheet != self.sheet.id or old.area[:2] != self.area[:2] or self.area.right < old.area.right:
            cause = f"There is a table {old.name} already. To resize it, keep its first cell and its columns."
            raise Refusal(Code.INVALID, cause)
        if old.totals or not old.header:
            raise Refusal(Code.INVALID, f"{old.name} has a totals row or no headers. Insert rows within it instead.")

    def _check_room(self) -> None:
        sheet = self.sheet
        blocks = [(table.area, f"the table {table.name}") for table in sheet.items(TABLES) or () if table != self._old]
        blocks += [(merge, "merged cells") for merge in sheet.merges]
        blocks += [(array.area, "an array") for array in sheet.arrays]
        blocks += [(pivot.area, "a pivot table") for pivot in sheet.items(PIVOTS) or ()]
        if not self._old:
            blocks += [(each.area, "a filter, which must be removed first") for each in sheet.items(FILTERS) or ()]
        for area, what in blocks:
            if area.overlap(self.area):
                raise Refusal(Code.INVALID, f"A table cannot overlap {area}, which has {what}.")

    def _check_headers(self) -> None:
        """Excel would write over any other header, unseen."""
        seen = set()
        for column in range(self.area.left, self.area.right + 1):
            value, formula, _ = self.sheet.cell(self.area.top, column)
            if formula or not isinstance(value, str) or len(value) > _MAX_HEADER_CHARS or value.casefold() in seen:
                cell = cell_name(self.area.top, column)
                raise Refusal(Code.INVALID, f"A table's headers are typed texts, all different, and {cell} is not.")
            seen.add(value.casefold())


class FilterEdit(ListEdit, kind="filter"):
    usage = "with headers. Such as B = East, West; C > 100. Or none."
    writes = ("filter",)

    def plan(self, planner: Planner) -> None:
        table = table_at(self.sheet, self.area)
        if table:
            self.area = table.area
        self._columns = Columns(self.sheet, self.area, header_row=self.area.top)
        self._phrases: list[str] = []
        self._removes = asks_for_none(self.asked.content)
        criteria = None if self._removes else self._read(planner.workbook)
        write = SetFilter(sheet=self.sheet.name, range=str(self.area), table=table and table.name, criteria=criteria)
        self._old = filter_replaced(self.sheet.items(FILTERS) or (), write)
        if self._removes and not self._old and self.sheet.items(FILTERS) is not None:
            return
        if self._old:
            planner.check_unlocked(self.sheet, rows_of(self._old.area))
            is_restorable = all(_is_restorable(self.sheet, self._old.area, each) for each in self._old.criteria)
            if planner.can_undo and not is_restorable:
                cause = f"An undo could not restore the filter on {self._old.area}. Ask the user to clear it."
                raise Refusal(Code.INVALID, cause)
            if self._removes:
                self.area = self._old.area
        planner.check_unlocked(self.sheet, rows_of(self.area))
        planner.target(self.sheet, self.area._replace(bottom=self.area.top))
        planner.take(WriteStep(write=write.model_copy(update={"range": str(self.area)})))

    def describe(self) -> str:
        if self._removes:
            return f"Remove the filter from {self.place}"
        if not self._phrases:
            return f"Put filter buttons on {self.place}, with all rows shown"
        return f"Filter {self.place} to the rows where {', and '.join(self._phrases)}"

    def loss(self) -> Caution | None:
        if self._old and self._old.criteria and not self._removes:
            return Caution(kind="overwrites", message=f"Replaces the filter that is set on {self._old.area}.")
        return None

    def is_foreseeable(self) -> bool:
        return False

    def _read(self, workbook: Workbook) -> list[CriterionEntry]:
        self.check_has_rows()
        self._date1904 = workbook.date1904
        by_column: dict[int, list[tuple[str, str]]] = {}
        for written in filter(str.strip, self.asked.content.split(";")):
            test = _TEST.fullmatch(written.strip())
            if not test:
                raise Refusal(Code.INVALID, f"{written.strip()[:40]!r} is no test. Write B = East, West; C > 100.")
            by_column.setdefault(self._columns.find(test[1]), []).append((test[2], test[3]))
        return [self._criterion(column, tests) for column, tests in sorted(by_column.items())]

    def _criterion(self, column: int, tests: list[tuple[str, str]]) -> CriterionEntry:
        name, letters = self._columns.name(column), column_letters(column)
        whole = f"=${letters}:${letters}"
        sign, operand = tests[0]
        if len(tests) == 1 and sign == "=" and "*" not in operand:
            wanted = split_list(operand) or [""]
            self._phrases.append(f"{name} is {' or '.join(each or 'empty' for each in wanted)}")
            kind, values = self._equal_to(column, wanted)
            return CriterionEntry(column=whole, kind=kind, values=values)
        if len(tests) > 2:
            raise Refusal(Code.INVALID, "Excel takes a list of values for a column, or at most two tests.")
        words = " and ".join(f"{COMPARISONS[sign]} {operand or 'empty'}" for sign, operand in tests)
        self._phrases.append(f"{name} is {words}")
        values = [sign + self._operand(operand) for sign, operand in tests]
        return CriterionEntry(column=whole, kind="custom", values=values, match_all=len(tests) == 2)

    def _equal_to(self, column: int, wanted: list[str]) -> tuple[str, list[str]]:
        """A list of values is matched against what cells show, which for a formatted number only Excel knows."""
        body = Area(self.area.top + 1, column, self.area.bottom, column)
        shown = {"": ""}
        numbers = set()
        for _, _, (value, _, number_format) in self.sheet.cells(body):
            if isinstance(value, str) or (isinstance(value, int) and not number_format):
                text = str(value).upper() if isinstance(value, bool) else str(value)
                shown.setdefault(text.casefold(), text)
            if is_number(value):
                numbers.add(f"{value:.15g}")
        missing = [each for each in wanted if each.casefold() not in shown]
        if not missing:
            return "values", [shown[each.casefold()] for each in wanted]
        if absent := [each for each in missing if self._operand(each) not in numbers]:
            raise Refusal(Code.INVALID, f"No row has {absent[0][:40]!r} in {self._columns.name(column)}.")
        if len(wanted) > 2:
            raise Refusal(Code.INVALID, "List at most two dates or formatted numbers, or give bounds with >= and <=.")
        return "custom", [f"={self._operand(each)}" for each in wanted]

    def _operand(self, written: str) -> str:
        try:
            number, _ = read_number(written, self._date1904)
        except Refusal:
            return written
        return written if isinstance(number, bool) else f"{number:.15g}"


def _is_restorable(sheet: Sheet, area: Area, criterion: Criterion) -> bool:
    """Every host can set comparisons and lists of values. A list of dates stands for whole years, months or days."""
    if criterion.kind != "values":
        return criterion.kind == "custom"
    columns = (reference.area(area.top, area.left) for reference in criterion.column.references)
    cells = (cell for column in columns if column for _, _, cell in sheet.cells(column.overlap(area) or column))
    return all(kind_of(cell.value, cell.format) != DATE for cell in cells)
