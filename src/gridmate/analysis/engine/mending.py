"""Rewrites the forms that the engine gets wrong into others that mean the same, and names those that have none.

Each was found by comparing the engine with Excel's saved values and with LibreOffice. Most give no error of their own,
or one that IFERROR would hide.
"""

import re
from collections.abc import Callable
from itertools import count

from gridmate.analysis.engine.calls import Call, Expression, parse
from gridmate.files.editing.functions import FUNCTIONS, function_named
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formula_text import tokens
from gridmate.workbook.formulas import Formula

# Most formulas of a model have no others, and need not be parsed.
NEVER_MENDED = frozenset({"ABS", "AND", "AVERAGE", "IF", "IFERROR", "MAX", "MIN", "OR", "ROUND", "SUM"})
# Those that are filled down long tables. Each is tried, with no mark of an array, in tests/analysis/test_engine.py.
TAKING_RANGES_RIGHTLY = NEVER_MENDED.union(
    {"COUNT", "COUNTA", "COUNTIF", "COUNTIFS", "HLOOKUP", "INDEX", "MATCH", "SUMIF", "SUMIFS", "VLOOKUP", "XLOOKUP"}
)

# The places of the arguments for which the engine takes no array, though Excel does.
_TAKING_ONE_VALUE = {
    "CODE": (0,),
    "HLOOKUP": (2,),
    "LENB": (0,),
    "LOOKUP": (0,),
    "MATCH": (2,),
    "NPV": (0,),
    "RANK": (0,),
    "RANK.AVG": (0,),
    "RANK.EQ": (0,),
    "SUBTOTAL": (0,),
    "VLOOKUP": (2,),
}
# Excel too refuses a range here, but takes any other array.
_TAKING_NO_RANGE = {
    "NETWORKDAYS": (0, 1),
    "NETWORKDAYS.INTL": (0, 1),
    "WEEKNUM": (0,),
    "WORKDAY": (0, 1),
    "WORKDAY.INTL": (0, 1),
}
# The arguments that choose the range. With an array there, Excel gives an array of ranges, and the engine an error.
_CHOOSING = {"OFFSET": slice(1, None), "INDIRECT": slice(0, 1)}
_WITH_CRITERIA = frozenset(
    {"AVERAGEIF", "AVERAGEIFS", "COUNTIF", "COUNTIFS", "MAXIFS", "MINIFS", "SUMIF", "SUMIFS"},
)
_TAKING_EACH_RANGE = _WITH_CRITERIA | {"COUNTBLANK", "N", "SUBTOTAL", "T"}
_TAKING_UNIONS = frozenset({"AREAS", "AVERAGE", "COUNT", "COUNTA", "INDEX", "LARGE", "MAX", "MIN", "SMALL", "SUM"})
# The engine takes these for 0 where they are left empty.
_DEFAULTS = {
    "ADDRESS": {2: "1", 3: "TRUE"},
    "CEILING.MATH": {1: "1"},
    "DOLLAR": {1: "2"},
    "FIXED": {1: "2"},
    "FLOOR.MATH": {1: "1"},
    "SEQUENCE": {0: "1", 1: "1", 2: "1", 3: "1"},
    "TEXTAFTER": {2: "1"},
    "TEXTBEFORE": {2: "1"},
}
# And these too, where Excel's default is not simply a constant, or is not known.
_NEVER_EMPTY = {"DB": 4, "DDB": 4, "GROWTH": 1, "LINEST": 1, "LOGEST": 1, "NUMBERVALUE": 1, "TREND": 1, "VDB": 5}
# Here too the engine takes no array, and calling it for each value would not mean the same.
_NEVER_ARRAYS = _CHOOSING | {"ISFORMULA": slice(0, 1), "SORT": slice(1, 3)}
_ARRAY_MARK = re.compile("[{:#]")
_ERROR_AS_CRITERION = re.compile(r'"(?:=|<>)?#(?:N/A|[A-Z/0]+[!?])"', re.IGNORECASE)


class NotMendedError(Exception):
    """Its text continues a sentence about the cell."""


def mended(plain: Formula, row: int, column: int, takes_arrays: bool, address: Callable[[str], str]) -> Formula:
    """`address` wraps the argument of an INDIRECT. Raises `NotMendedError` for a form that stays wrong."""
    text = plain.text(row, column)
    expression = parse(text)
    _Mender(address).mend(expression, takes_arrays)
    return plain if str(expression) == text else Formula.parse(str(expression), row, column)


def needs_no_mark(plain: Formula, area: Area) -> bool:
    """Of a formula, filled over the area, that may spill for all that is known: it is the same if it may not."""
    if not _has_arrays(plain):
        return True
    # Parsing one formula costs more than its mark does.
    if area.size == 1 or "{" in "".join(plain.literals) or not is_right_unmarked(plain):
        return False
    return means_the_same_on_arrays(plain, area.top, area.left, is_new=False)


def is_right_unmarked(plain: Formula) -> bool:
    """Whether the engine, if it is not told that this is an array formula, takes its ranges as Excel does."""
    functions = syntax_of(plain).functions
    if functions <= NEVER_MENDED or not _has_arrays(plain):
        return True
    if "{" in "".join(plain.literals):
        return False
    return all(set(function_named(name).signature) <= set("Vv*") for name in functions - TAKING_RANGES_RIGHTLY)


def means_the_same_on_arrays(plain: Formula, row: int, column: int, is_new: bool) -> bool:
    """Of a formula that may not spill: nowhere does it take one cell of a range.

    The engine should then calculate it as an array formula. Otherwise it takes one cell where Excel does not, as in
    `LOOKUP(2,1/(A1:A9=B1))` and MAXIFS. A new formula would have been marked if one of its functions gave an array.
    """
    return not _may_take_one_cell(parse(plain.text(row, column)), "v", is_new)


def _has_arrays(plain: Formula) -> bool:
    """Whether it may meet a range or an array anywhere."""
    if any(reference.is_range for reference in plain.references) or _ARRAY_MARK.search("".join(plain.literals)):
        return True
    return any(function_named(name).gives_array for name in syntax_of(plain).functions)


def _may_take_one_cell(expression: Expression, kind: str, is_new: bool) -> bool:
    """`kind` is the letter of the argument in which it stands, or `a` anywhere inside such an argument."""
    marks = {token.text for piece in expression.pieces if isinstance(piece, str) for token in tokens(piece)}
    wants_one = kind == "v" or (kind == "r" and not marks.isdisjoint("+-*/^&=<>%"))
    if wants_one and marks & {":", "#"}:
        return True
    for call in (piece for piece in expression.pieces if isinstance(piece, Call)):
        function = function_named(call.name)
        if wants_one and call.name and function.gives_array and not is_new:
            return True
        for place, argument in enumerate(call.arguments):
            inner = function.argument(place) if call.name or not wants_one else "v"
            # Even there, IF calculates on arrays only in an array formula.
            if _may_take_one_cell(argument, "a" if kind == "a" and call.name != "IF" else inner, is_new):
                return True
    return False


class _Mender:
    """`takes_arrays` tells whether a range stands for all its cells where one value is wanted, or for one of them."""

    def __init__(self, address: Callable[[str], str]) -> None:
        self._address = address
        self._numbers = count()
        self._array_variables: set[str] = set()

    def mend(self, expression: Expression, takes_arrays: bool) -> None:
        for index, piece in enumerate(expression.pieces):
            if isinstance(piece, Call):
                expression.pieces[index] = self._mended(piece, takes_arrays)

    def _mended(self, call: Call, takes_arrays: bool) -> Call:
        _refuse_what_stays_wrong(call)
        if any(self._is_many(each, takes_arrays) for each in call.arguments[_NEVER_ARRAYS.get(call.name, slice(0))]):
            raise NotMendedError(f"gives {call.name} an array where the engine takes only one value")
        arrays = self._arrays_to_go_through(call, takes_arrays)
        if not arrays:
            return self._mended_for_values(call, takes_arrays)
        # Each array is taken out of the call, which is then made once for each of their values.
        variables = [self._variable() for _ in arrays]
        values = [Expression(array.pieces) for array in arrays]
        for array, value, variable in zip(arrays, values, variables, strict=True):
            array.pieces = [variable]
            self.mend(value, takes_arrays=True)
        each = f"LAMBDA({','.join(variables)},{self._mended_for_values(call, takes_arrays)})"
        if len(values) == 1:
            return _call("MAP", str(values[0]), each)
        # MAP wants arrays of one shape, so each is first spread to that of all.
        bindings = [f"{variable}s,{value}" for variable, value in zip(variables, values, strict=True)]
        shape = "+".join(f"ISERROR({variable}s)" for variable in variables)
        spread = ",".join(f"IF({shape}>=0,{variable}s)" for variable in variables)
        return _call("LET", *bindings, f"MAP({spread},{each})")

    def _arrays_to_go_through(self, call: Call, takes_arrays: bool) -> list[Expression]:
        name, arguments = call.name, call.arguments
        needing = [each for place, each in enumerate(arguments) if place in _TAKING_ONE_VALUE.get(name, ())]
        needing += (each for at, each in enumerate(arguments) if at in _TAKING_NO_RANGE.get(name, ()) and not each.area)
        ranges = [each for each in arguments if name in _TAKING_EACH_RANGE and each.call and _choosers(each.call)]
        choosers = [chooser for each in ranges if each.call for chooser in _choosers(each.call)]
        if not any(self._is_many(each, takes_arrays) for each in needing + choosers):
            return []
        values = [arguments[place] for place in call.places_of_values() if arguments[place] not in ranges]
        return [each for each in values + choosers if self._is_many(each, takes_arrays)]

    def _mended_for_values(self, call: Call, takes_arrays: bool) -> Call:
        name, arguments = call.name, call.arguments
        if name in ("SUMIF", "AVERAGEIF") and len(arguments) == 3:
            _resize(arguments[2], arguments[0])
            if arguments[2].is_empty:
                arguments.pop()
        for place, argument in enumerate(arguments):
            if argument.is_empty:
                argument.add(_DEFAULTS.get(name, {}).get(place, ""))
            if not takes_arrays and place in _TAKING_ONE_VALUE.get(name, ()) and (area := argument.area):
                argument.pieces = [f"@{str(argument).strip()}" if area.size > 1 else str(argument)]
            if name == "LET" and place % 2 and self._is_many(argument, takes_arrays):
                self._array_variables.add(str(arguments[place - 1]).strip().casefold())
            self.mend(argument, takes_arrays or function_named(name).argument(place) == "a")
            if name in ("SUMPRODUCT", "FREQUENCY") and _is_named_value(argument):
                argument.pieces = [f"IF(TRUE,{argument})"]
        if name == "INDIRECT":
            arguments[0] = Expression([self._address(_with_one_sheet(str(arguments[0])))])
        if name in ("ROW", "COLUMN"):
            return self._with_every_line(call)
        return self._with_ranges_named(call, arguments[1:]) if name == "SUBTOTAL" else call

    def _with_every_line(self, call: Call) -> Call:
        """The engine gives only the first row of an INDIRECT, and none of a range such as `A1:INDEX(A:A,5)`."""
        cells = call.arguments[0]
        if cells.call and cells.call.name == "INDIRECT":
            size = [f"ROWS({cells})", "1"] if call.name == "ROW" else ["1", f"COLUMNS({cells})"]
            return _call("SEQUENCE", *size, f"MIN({call})")
        return call if cells.call else self._with_ranges_named(call, [cells])

    def _with_ranges_named(self, call: Call, ranges: list[Expression]) -> Call:
        """Only once LET has named a calculated range does the engine know its rows, and which are hidden."""
        bindings = []
        for argument in ranges:
            if any(isinstance(piece, Call) for piece in argument.pieces):
                variable = self._variable()
                bindings.append(f"{variable},{argument}")
                argument.pieces = [variable]
        return _call("LET", *bindings, str(call)) if bindings else call

    def _is_many(self, expression: Expression, takes_arrays: bool) -> bool:
        """Whether it may give several values, as far as its text shows."""
        for piece in expression.pieces:
            if isinstance(piece, Call):
                if self._gives_many(piece, takes_arrays):
                    return True
                continue
            words = {token.text.casefold() for token in tokens(piece)}
            has_range = takes_arrays and words & {":", "#"} and "@" not in words
            if has_range or "{" in words or words & self._array_variables:
                return True
        return False

    def _gives_many(self, call: Call, takes_arrays: bool) -> bool:
        name, arguments = call.name, call.arguments
        others = [str(each).strip() for each in arguments[1:]]
        if name in ("ROW", "COLUMN") and (reference := arguments[0].reference):
            span = reference.rows if name == "ROW" else reference.columns
            return takes_arrays and (span is None or span[:2] != span[2:])
        if name == "INDIRECT":
            return takes_arrays and ":" in str(arguments[0])
        if name == "OFFSET":
            is_sized = any(size not in ("", "1") for size in others[2:])
            return takes_arrays and (is_sized or (not others[2:] and self._is_many(arguments[0], takes_arrays)))
        if name == "INDEX" and len(others) > 1 and {"", "0"} & set(others) and (area := arguments[0].area):
            return takes_arrays and area.height > 1 and area.width > 1
        if name == "INDEX" and others and set(others) <= {"", "0"}:
            return takes_arrays
        if name in ("", "LET"):
            return self._is_many(arguments[-1], takes_arrays)
        if name in FUNCTIONS and FUNCTIONS[name].gives_array:
            return name not in ("LAMBDA", "REDUCE")
        return any(self._is_many(arguments[place], takes_arrays) for place in call.places_of_values())

    def _variable(self) -> str:
        return f"_each{next(self._numbers)}"


def _refuse_what_stays_wrong(call: Call) -> None:
    name, arguments = call.name, call.arguments
    if name and name not in _TAKING_UNIONS and any(each.call and not each.call.name for each in arguments):
        raise NotMendedError(f"gives {name} several ranges in brackets, which the engine cannot take")
    if name in _WITH_CRITERIA and any(_ERROR_AS_CRITERION.search(str(each)) for each in arguments):
        raise NotMendedError(f"has an error as a criterion of {name}, which the engine takes for a text")
    if any(each.is_empty for place, each in enumerate(arguments) if place == _NEVER_EMPTY.get(name)):
        raise NotMendedError(f"leaves an argument of {name} empty, which the engine takes for 0")
    areas = [each.area for each in arguments] if name in ("LOOKUP", "UNIQUE") else []
    if name == "LOOKUP" and len(areas) == 3 and areas[1] and areas[2] and areas[2].size < areas[1].size:
        raise NotMendedError("gives LOOKUP fewer results than values, which Excel makes up for and the engine does not")
    if name == "UNIQUE" and areas[0] and (areas[0].height == MAX_ROWS or areas[0].width == MAX_COLUMNS):
        raise NotMendedError("gives UNIQUE a whole row or column, whose empty cells the engine leaves out")


def _is_named_value(argument: Expression) -> bool:
    """It is the result of a LET or a LAMBDA, which some of the engine's functions take for empty."""
    first, *others = argument.pieces or [""]
    is_called_at_once = len(others) == 1 and isinstance(others[0], Call)
    call = first if is_called_at_once and isinstance(first, Call) else argument.call
    return call is not None and call.name != "" and (call.name in ("LET", "LAMBDA") or call.name not in FUNCTIONS)


def _choosers(call: Call) -> list[Expression]:
    return call.arguments[_CHOOSING[call.name]] if call.name in _CHOOSING else []


def _resize(amounts: Expression, tested: Expression) -> None:
    """Excel reads the amounts at the size of the tested range, whatever size is written."""
    written, wanted = amounts.area, tested.area
    if written and wanted and (written.height, written.width) != (wanted.height, wanted.width):
        height = f"MIN(ROWS({tested}),{MAX_ROWS + 1}-ROW(INDEX({amounts},1,1)))"
        amounts.pieces = [f"OFFSET({amounts},0,0,{height},COLUMNS({tested}))"]


def _with_one_sheet(address: str) -> str:
    """The engine does not read `Data!A1:Data!B5`, as two calls of ADDRESS give it."""
    return f'REGEXREPLACE({address},":[^:]*!",":")' if ":" in address and "&" in address else address


def _call(name: str, *arguments: str) -> Call:
    return Call(f"{name}(", [Expression([argument]) for argument in arguments])
