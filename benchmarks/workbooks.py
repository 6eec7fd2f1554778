"""Generated workbooks of any size, with the values that Excel would give.

Each has a sheet `Data` with an `Amount` column, one input in Summary!B1, a total in Summary!B2, and a defined name.
"""

import math
import random
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gridmate.protocol.changes import Change, NameEntry, SetCells, SetNames, SetSheet
from gridmate.workbook.addresses import Region, column_letters
from gridmate.workbook.workbook import Workbook

_BATCH_ROWS = 1_000
_WORDS = ["".join(random.Random(seed).choices("abcdefghilmnoprstu", k=7)) for seed in range(5_000)]
_LEDGER = ["Invoice", "Region", "Customer", "Product", "Month", "Units", "Price", "Discount", "Cost", "Amount"]


class Amounts(NamedTuple):
    """The formula and the value in each row of column C, where column B holds the row's number."""

    formula: Callable[[int], str | None]
    value: Callable[[int], float] = float


# Each is in proportion to the input.
AMOUNTS = {
    "filled": Amounts(lambda row: f"=B{row}*Summary!$B$1"),
    "chain": Amounts(lambda row: f"=C{row - 1}+Summary!$B$1" if row > 2 else "=2*Summary!$B$1"),
    "conditions": Amounts(lambda row: f"=IF(B{row}>Summary!$D$1,B{row},0)*Summary!$B$1"),
    "look-ups": Amounts(lambda row: f"=VLOOKUP(B{row},$B:$B,1,FALSE)*Summary!$B$1"),
    "calculated look-ups": Amounts(lambda row: f"=VLOOKUP(B{row}+0,$B:$B,1,FALSE)*Summary!$B$1"),
    "unlike": Amounts(lambda row: f"=(B{row}+{row})*Summary!$B$1", lambda row: 2.0 * row),
    "unlike chain": Amounts(
        lambda row: f"=C{row - 1}+{row}*Summary!$B$1" if row > 2 else "=2*Summary!$B$1",
        lambda row: row * (row + 1) / 2 - 1,
    ),
    "running totals": Amounts(lambda row: f"=SUM(B$2:B{row})*Summary!$B$1", lambda row: row * (row + 1) / 2 - 1),
    "unlike totals": Amounts(lambda row: f"=SUM($B$2:$B${row})*Summary!$B$1", lambda row: row * (row + 1) / 2 - 1),
    "conditional sums": Amounts(lambda row: f"=SUMIF($B:$B,B{row})*Summary!$B$1"),
}


def input_and_total(workbook: Workbook) -> tuple[Region, Region]:
    summary = workbook.sheet("Summary").id
    return Region.of_cell(summary, 1, 2), Region.of_cell(summary, 2, 2)


def ledger(rows: int) -> Iterator[Change]:
    yield from _headed("Data", _LEDGER)
    total = 0.0
    for numbers in _batches(rows):
        values = []
        for n in numbers:
            units, price = n % 89 + 1, 5 + n % 997 / 8
            names = [f"INV{n}", ("North", "South", "East")[n % 3], f"Customer {n % 503}", f"Product {n % 59}"]
            values.append([*names, n % 12 + 1, units, price, n % 7 / 100, price / 2, units * price])
            total += units * price
        formulas = [[None] * 9 + [f"=F{n}*G{n}*Summary!$B$1"] for n in numbers]
        yield SetCells(sheet="Data", at=f"A{numbers[0]}", values=values, formulas=formulas)
    yield from _summary(total, "=SUM(Data!J:J)")


def notes(rows: int, amounts: Amounts, words: int = 1) -> Iterator[Change]:
    """Each row has a note of so many words, a number and an amount."""
    yield from _notes("Data", rows, amounts, words)
    yield from _summary(_total(rows, amounts), "=SUM(Data!C:C)")


def branches(sheets: int, rows: int = 20) -> Iterator[Change]:
    """Like sheets, each with its own line in the summary."""
    names = ["Data", *(f"Branch{number}" for number in range(2, sheets + 1))]
    for name in names:
        yield from _notes(name, rows, AMOUNTS["filled"], words=1)
    each = _total(rows, AMOUNTS["filled"])
    yield from _summary(each * sheets, f"=SUM(B4:B{sheets + 3})")
    formulas = [[None, f"=SUM({name}!C:C)"] for name in names]
    yield SetCells(sheet="Summary", at="A4", values=[[name, each] for name in names], formulas=formulas)


def timeline(periods: int, rows: int = 20) -> Iterator[Change]:
    """Each line grows from its amount, by a formula filled to the right."""
    last = column_letters(periods + 2)
    yield from _headed("Data", ["Line", "Amount", *(f"Week {number}" for number in range(1, periods + 1))])
    total = 0.0
    for row in range(2, rows + 2):
        values = [row * 100.0 + period for period in range(periods + 1)]
        formulas = [f"={column_letters(column)}{row}+Summary!$B$1" for column in range(2, periods + 2)]
        total += values[-1] - values[0]
        yield SetCells(sheet="Data", at=f"A{row}", values=[[_WORDS[row], *values]], formulas=[[None, None, *formulas]])
    yield from _summary(total, f"=SUM(Data!{last}:{last})-SUM(Data!B:B)")


def _notes(sheet: str, rows: int, amounts: Amounts, words: int) -> Iterator[Change]:
    chance = random.Random(sheet)
    yield from _headed(sheet, ["Note", "Units", "Amount"])
    for numbers in _batches(rows):
        values = [[" ".join(chance.choices(_WORDS, k=words)), row, amounts.value(row)] for row in numbers]
        formulas = [[None, None, amounts.formula(row)] for row in numbers]
        yield SetCells(sheet=sheet, at=f"A{numbers[0]}", values=values, formulas=formulas)


def _total(rows: int, amounts: Amounts) -> float:
    return math.fsum(map(amounts.value, range(2, rows + 2)))


def _batches(rows: int) -> Iterator[range]:
    for top in range(2, rows + 2, _BATCH_ROWS):
        yield range(top, min(top + _BATCH_ROWS, rows + 2))


def _headed(sheet: str, header: Iterable[str]) -> Iterator[Change]:
    yield SetSheet(sheet=sheet)
    yield SetCells(sheet=sheet, at="A1", values=[list(header)])


def _summary(total: float, formula: str) -> Iterator[Change]:
    yield SetSheet(sheet="Summary")
    values = [["Price index", 1], ["Sales", total]]
    yield SetCells(sheet="Summary", at="A1", values=values, formulas=[[None, None], [None, formula]])
    yield SetNames(names=[NameEntry(name="First", refers_to="=Data!$B$2")])
