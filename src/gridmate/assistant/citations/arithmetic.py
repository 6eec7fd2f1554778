"""Simple arithmetic on cells, as Excel writes it: `DCF!D9/DCF!C9-1`, `AVERAGE(DCF!C9:G9)`."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median
from typing import Any, NamedTuple

from gridmate.text.marks import ADDRESS, AREA
from gridmate.workbook.addresses import Region
from gridmate.workbook.values import is_number
from gridmate.workbook.workbook import Workbook

# It is shown whole, and it bounds the nesting.
_MAX_CHARS = 300
_CELLS = re.compile(rf"(?<![\w.]){ADDRESS}(?!\w)|(?<![\w.]){AREA}(?![\w(])")
_PERCENT = re.compile(r"(?<![\w.])(\d*\.?\d+)%")
_WITHOUT_NAMES = re.compile(r"[\d.()+*/^ -]{3,}")
_SIGNS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-"})
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_FUNCTIONS: dict[str, Callable[[list[float]], float]] = {
    "SUM": math.fsum,
    "AVERAGE": fmean,
    "MEDIAN": median,
    "MIN": min,
    "MAX": max,
}


class Arithmetic(NamedTuple):
    text: str
    cells: list[str]
    """As written, in order. One without a sheet is on the sheet of the one before."""
    tree: ast.expr

    @property
    def constants(self) -> list[float]:
        written: list[Any] = [node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant)]
        return written

    @property
    def only_adds(self) -> bool:
        """Then its result is in the unit of its cells."""
        return not any(isinstance(node, ast.Mult | ast.Div | ast.Pow) for node in ast.walk(self.tree))

    def written_with(self, cells: Sequence[str]) -> str:
        each = iter(cells)
        return _CELLS.sub(lambda _: next(each), self.text)

    def value(self, workbook: Workbook, regions: Sequence[Region]) -> float | None:
        """None if it gives no number, as where Excel gives an error."""
        numbers = {f"_{place}": _numbers(workbook, region) for place, region in enumerate(regions)}
        try:
            result = _value(self.tree, numbers)
        except (ArithmeticError, ValueError):
            return None
        return result if math.isfinite(result) else None


def read_arithmetic(text: str) -> Arithmetic | None:
    if len(text) > _MAX_CHARS:
        return None
    cells: list[str] = []

    def as_name(cell: re.Match[str]) -> str:
        cells.append(cell[0])
        return f"_{len(cells) - 1}"

    if "_" in _CELLS.sub("", text):
        return None
    python = _PERCENT.sub(r"\1e-2", _CELLS.sub(as_name, text)).translate(_SIGNS)
    # Python would read a comment or a string, and warn of letters that follow a digit.
    if re.search(r"[^A-Za-z0-9_.,()*/+ -]|\d(?!e-2)[A-Za-z]", python):
        return None
    try:
        tree = ast.parse(python, mode="eval").body
    except SyntaxError:
        return None
    return Arithmetic(text, cells, tree) if _is_simple(tree) else None


def constant_results(text: str) -> Iterator[float]:
    """What each stretch of the text comes to that is arithmetic on numbers alone, such as `(73 + 0.26)` in SQL."""
    for stretch in _WITHOUT_NAMES.findall(text):
        # A bracket at either end may belong to a function or a list around it.
        inner = stretch.strip().lstrip("()+*/^ ").rstrip("()+*/^ -")
        unopened = inner.count(")") - inner.count("(")
        arithmetic = read_arithmetic("(" * unopened + inner + ")" * -unopened)
        if arithmetic and (result := arithmetic.value(Workbook(), [])) is not None:
            yield result


def _is_simple(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return type(value) in (int, float)
        case ast.Name(name):
            return name.startswith("_")
        case ast.UnaryOp(_, ast.BinOp(_, ast.Pow())) | ast.BinOp(_, ast.Pow(), ast.BinOp(_, ast.Pow())):
            return False  # Excel and algebra read `-a^b` and `a^b^c` differently.
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return _is_simple(operand)
        case ast.BinOp(left, op, right):
            return type(op) in _OPERATORS and _is_simple(left) and _is_simple(right)
        case ast.Call(ast.Name(name), [operand], []) if name.upper() == "ABS":
            return _is_simple(operand)
        case ast.Call(ast.Name(name), arguments, []):
            return name.upper() in _FUNCTIONS and all(map(_is_simple, arguments))
    return False


def _numbers(workbook: Workbook, region: Region) -> list[float] | None:
    """None if a cell holds an error. Text and empty cells are passed over, as Excel's SUM does."""
    values = [cell.value for _, _, cell in workbook.sheets_by_id[region.sheet].cells(region.area)]
    if not all(isinstance(value, int | float | str | None) for value in values):
        return None
    return [float(value) for value in values if is_number(value)]


def _value(node: ast.expr, numbers: dict[str, list[float] | None]) -> float:
    match node:
        case ast.Constant(int() | float() as value):
            return float(value)
        case ast.UnaryOp(op, operand):
            return _value(operand, numbers) * (-1 if isinstance(op, ast.USub) else 1)
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](_value(left, numbers), _value(right, numbers))
        case ast.Call(ast.Name(name), [operand]) if name.upper() == "ABS":
            return abs(_value(operand, numbers))
        case ast.Call(ast.Name(name), arguments):
            return _FUNCTIONS[name.upper()]([value for each in arguments for value in _values(each, numbers)])
    [only] = _values(node, numbers)
    return only


def _values(node: ast.expr, numbers: dict[str, list[float] | None]) -> list[float]:
    if not isinstance(node, ast.Name):
        return [_value(node, numbers)]
    held = numbers[node.id]
    if held is None:
        raise ValueError("A cell holds an error.")
    return held
