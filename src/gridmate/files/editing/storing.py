"""Turns a formula as Excel shows it into what a file stores, and refuses one that Excel would not take.

Excel checks a formula when it is entered. In a file nobody does, and a bad one has Excel repair the workbook.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gridmate.errors import Code, Refusal
from gridmate.files.editing.functions import FUNCTIONS, Function, function_named
from gridmate.files.editing.markup import NAMESPACES, tag
from gridmate.files.editing.stored_table import StoredTable
from gridmate.files.editing.structured import Selector
from gridmate.files.xlsx_book import unescaped
from gridmate.workbook.addresses import unquote_sheet
from gridmate.workbook.formula_text import tokens
from gridmate.workbook.formulas import BROKEN, Formula, Reference
from gridmate.workbook.shifting import on_sheets
from gridmate.workbook.values import SAVED_ERRORS

if TYPE_CHECKING:
    from gridmate.files.editing.book import EditedBook
    from gridmate.files.editing.sheet import EditedSheet

# Excel's own limits.
_MAX_CHARS = 8_192
_MAX_STRING_CHARS = 255
_MAX_NESTED_CALLS = 65
# Round brackets count too, so that the stack cannot overflow.
_MAX_DEPTH = 128

_REFERENCE = "\0"
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:E[+-]?[0-9]+)?", re.IGNORECASE)
_NAME = re.compile(r"(?:[^\W\d]|\\)[\w.\\?]*")
_STORED_PREFIX = re.compile(r"^(?:_xl(?:fn|ws|pm)\.)+", re.IGNORECASE)
_AFTER_BROKEN_SHEET = re.compile(r"^(?:#REF!|[\w.\\?]+)")
_LINKED = re.compile(r"(?P<folder>.*)\[(?P<file>[^\[\]]+)\](?P<sheets>.*)")
_GIVE_REFERENCES = ("INDEX", "INDIRECT", "OFFSET", "XLOOKUP")
_OPERATORS = ("+", "-", "*", "/", "^", "&", "=", "<", ">", "<=", ">=", "<>")


class Stored(NamedTuple):
    formula: Formula
    """Without its `=`."""
    uses_arrays: bool
    """Unless it is marked as a dynamic array, Excel takes one value from each range that it calculates on."""


def saved_text(formula: Formula, row: int, column: int) -> str:
    """On saving, Excel drops the address that follows a deleted sheet: `#REF!A1` becomes `#REF!`."""
    text = formula.literals[0]
    for reference, literal in zip(formula.references, formula.literals[1:], strict=True):
        if reference.prefix != BROKEN:
            text += reference.text(row, column) + literal
        elif reference.rows or reference.columns:
            text += BROKEN + literal
        else:
            text += BROKEN + _AFTER_BROKEN_SHEET.sub("", literal)
    return text


class StoredForms:
    """It remembers the workbook's names, tables and sheets, so it serves for one write only."""

    def __init__(self, book: "EditedBook") -> None:
        self._book = book
        self._known: dict[tuple[Formula, str, str | None], Stored] = {}
        self._tables_on: dict[str, list[StoredTable]] = {}

    def text(self, shown: str, sheet: "EditedSheet | None" = None, row: int = 1, column: int = 1) -> str:
        """For a rule or a name, where arrays need no mark."""
        return saved_text(self.stored(shown, sheet, row, column).formula, row, column)

    def stored(self, shown: str, sheet: "EditedSheet | None", row: int, column: int) -> Stored:
        formula = Formula.parse(shown.removeprefix("="), row, column)
        table = self._table_at(sheet, row, column) if sheet and "[" in shown else None
        key = formula, sheet.name if sheet else "", table and table.part
        if key not in self._known:
            try:
                if len(shown) > _MAX_CHARS or _REFERENCE in shown:
                    raise _FormulaError(f"a formula has at most {_MAX_CHARS:,} characters, and no null among them")
                self._known[key] = _Parser(self, formula, key[1], table).parse()
            except _FormulaError as error:
                raise Refusal(
                    Code.INVALID, f"Excel would not take the formula {shown[:200]}: {error!s:.300}."
                ) from None
        return self._known[key]

    @cached_property
    def tables(self) -> dict[str, StoredTable]:
        return {table.name.casefold(): table for sheet in self._book.sheets() for table in sheet.tables()}

    def is_one_value(self, name: str, sheet: str) -> bool:
        """A name that does not exist is one #NAME?."""
        definitions = self._names.get(name.casefold(), {})
        text = definitions.get(sheet.casefold()) or definitions.get(None) or BROKEN
        formula = Formula.parse(text, 1, 1)
        if formula.literals == ("", ""):
            return _shape_of(formula.references[0]) is _Shape.CELL
        return text.endswith(BROKEN) or bool(_NUMBER.fullmatch(text.strip("-%")))

    def is_defined(self, name: str) -> bool:
        return name.casefold() in self._names

    def located(self, reference: Reference) -> Reference:
        """With its sheets spelled as the workbook has them, and another workbook given by the number of its link."""
        if reference.prefix in ("", BROKEN):
            return reference
        if reference.sheets and all(name.casefold() in self._sheet_names for name in reference.sheets):
            return on_sheets(reference, [self._sheet_names[name.casefold()] for name in reference.sheets])
        written = unquote_sheet(reference.prefix[:-1])
        linked = _LINKED.fullmatch(written)
        path, sheets = (linked["folder"] + linked["file"], linked["sheets"]) if linked else (written, "")
        number = self._link_number(path)
        if number is None and reference.is_external:
            raise _FormulaError(f"the file has no link to {path[-80:]}, and only Excel can make one")
        if number is None:
            raise _FormulaError(f"there is no sheet named {written[:80]!r}")
        if sheets and not set(sheets.casefold().split(":")) <= self._linked_sheets(number):
            raise _FormulaError(f"the file's link to {path[-80:]} knows of no sheet named {sheets[:80]!r}")
        prefix = on_sheets(reference, sheets.split(":")).prefix if sheets else "!"
        return reference._replace(prefix=f"'[{number}]{prefix[1:]}" if prefix[0] == "'" else f"[{number}]{prefix}")

    @cached_property
    def _sheet_names(self) -> dict[str, str]:
        return {name.casefold(): name for name in self._book.tabs()}

    @cached_property
    def _names(self) -> dict[str, dict[str | None, str]]:
        """What each name refers to, by the sheet that it is local to."""
        scopes = {str(place): name.casefold() for place, name in enumerate(self._book.tabs())}
        names: dict[str, dict[str | None, str]] = {}
        for entry in self._book.names():
            scope = scopes.get(entry.get("localSheetId", ""))
            names.setdefault(unescaped(entry.get("name", "")).casefold(), {})[scope] = unescaped(entry.text or "")
        return names

    def _table_at(self, sheet: "EditedSheet", row: int, column: int) -> StoredTable | None:
        if sheet.part not in self._tables_on:
            self._tables_on[sheet.part] = sheet.tables()
        return next((table for table in self._tables_on[sheet.part] if table.area.contains(row, column)), None)

    def _link_number(self, path: str) -> int | None:
        for number, linked in enumerate(self._book.linked_books, 1):
            whole = linked.removeprefix("file:///").casefold()
            if path.casefold() in (whole, re.split(r"[/\\]", whole)[-1], str(number)):
                return number
        return None

    def _linked_sheets(self, number: int) -> set[str]:
        entry = self._book.root.findall("m:externalReferences/m:externalReference", NAMESPACES)[number - 1]
        link = self._book.parts.links(self._book.part)[entry.attrib[tag("r:id")]]
        names = self._book.parts.tree(link.target).iterfind("*/m:sheetNames/m:sheetName", NAMESPACES)
        return {unescaped(name.get("val", "")).casefold() for name in names}


class _FormulaError(Exception):
    pass


class _Shape(Enum):
    CONSTANT = auto()
    CELL = auto()
    """One value, which may be a reference."""
    LINE = auto()
    """Part of one row or column."""
    MANY = auto()


class _Piece(NamedTuple):
    text: str
    shape: _Shape

    @property
    def is_many(self) -> bool:
        return self.shape in (_Shape.LINE, _Shape.MANY)

    def after(self, text: str) -> "_Piece":
        return _Piece(text + self.text, self.shape)


class _Token(NamedTuple):
    kind: str
    text: str
    space: str
    """What stands before it."""


class _Parser:
    """By recursive descent. It builds no tree, so all operators can have one precedence."""

    def __init__(self, forms: StoredForms, formula: Formula, sheet: str, table: StoredTable | None) -> None:
        self._forms = forms
        self._sheet = sheet
        self._table = table
        self._references = tuple(map(forms.located, formula.references))
        self._unread_references = iter(self._references)
        self._tokens = list(_tokens(_REFERENCE.join(formula.literals)))[::-1]
        self._variables: dict[str, _Shape] = {}
        self._depth = 0
        self._calls = 0
        self._takes_arrays = False
        self._uses_arrays = False

    def parse(self) -> Stored:
        whole = self._expression()
        self._expect("")
        literals = tuple(whole.text.lstrip().split(_REFERENCE))
        return Stored(Formula(literals, self._references), self._uses_arrays or whole.is_many)

    @property
    def _next(self) -> _Token:
        return self._tokens[-1]

    def _take(self) -> str:
        token = self._tokens.pop()
        return token.space + token.text

    def _expect(self, *marks: str) -> str:
        if self._next.text not in marks:
            raise self._unexpected()
        return self._take()

    def _unexpected(self) -> _FormulaError:
        if self._next.kind == "end":
            return _FormulaError("it ends too soon")
        if self._next.text == ";":
            return _FormulaError("arguments are separated by commas")
        what = "a reference" if self._next.text == _REFERENCE else repr(self._next.text[:40])
        return _FormulaError(f"{what} cannot stand where it does")

    def _expression(self) -> _Piece:
        self._depth += 1
        if self._depth > _MAX_DEPTH or self._calls > _MAX_NESTED_CALLS:
            raise _FormulaError("it is nested too deeply")
        text = ""
        is_calculated = is_many = False
        while True:
            while self._next.text in ("+", "-"):
                is_calculated = True
                text += self._take()
            operand = self._operand()
            is_many |= operand.is_many
            text += operand.text
            while self._next.text == "%":
                is_calculated = True
                text += self._take()
            if self._next.text not in _OPERATORS:
                break
            is_calculated = True
            text += self._take()
        self._depth -= 1
        if not is_calculated:
            return operand
        self._uses_arrays |= is_many and not self._takes_arrays
        return _Piece(text, _Shape.MANY if is_many else _Shape.CONSTANT)

    def _operand(self) -> _Piece:
        if self._next.text != "@":
            return self._range()
        space = self._tokens.pop().space
        return _Piece(f"{space}_xlfn.SINGLE({self._range().text})", _Shape.CELL)

    def _range(self) -> _Piece:
        """A colon joins two references, and a space intersects them."""
        piece = self._term()
        while self._next.text == ":" or self._intersects(piece):
            operator = self._take() if self._next.text == ":" else ""
            other = self._term()
            if _Shape.CONSTANT in (piece.shape, other.shape):
                raise _FormulaError("an operator is missing, or a colon stands beside what is no reference")
            piece = _Piece(piece.text + operator + other.text, _Shape.MANY)
        return piece

    def _intersects(self, piece: _Piece) -> bool:
        begins_term = self._next.kind in ("word", "call", "selector") or self._next.text in (_REFERENCE, "(")
        return bool(self._next.space) and begins_term and piece.shape is not _Shape.CONSTANT

    def _term(self) -> _Piece:
        space = self._next.space
        self._tokens[-1] = self._next._replace(space="")
        piece = self._primary()
        while piece.text.endswith(")") and self._next == ("mark", "(", ""):
            # What a LAMBDA gives is called.
            piece = self._call(function_named("")).after(piece.text)
        if self._next.text == "#" and piece.shape is not _Shape.CONSTANT:
            self._take()
            piece = _Piece(f"_xlfn.ANCHORARRAY({piece.text})", _Shape.MANY)
        return piece.after(space)

    def _primary(self) -> _Piece:
        kind, text, _ = self._next
        if text == _REFERENCE:
            return self._reference()
        if text == "(":
            return self._bracketed()
        if text == "{":
            return self._array()
        if kind == "call":
            return self._named_call(_STORED_PREFIX.sub("", text[:-1]))
        if kind == "selector":
            name, _, rest = self._take().partition("[")
            return self._table_part(name, Selector.parse(f"[{rest}"))
        if kind == "word" and _NAME.fullmatch(text):
            return self._name(_STORED_PREFIX.sub("", self._take()))
        return _Piece(self._constant(), _Shape.CELL if text == BROKEN else _Shape.CONSTANT)

    def _constant(self) -> str:
        kind, text, _ = self._next
        if kind == "string" and len(text[1:-1].replace('""', '"')) > _MAX_STRING_CHARS:
            raise _FormulaError(f"a text in a formula has at most {_MAX_STRING_CHARS} characters. Join several with &")
        if kind not in ("string", "number", "boolean") and text not in SAVED_ERRORS:
            raise self._unexpected()
        return self._take()

    def _reference(self) -> _Piece:
        reference = next(self._unread_references)
        text = self._take()
        if reference.rows or reference.columns:
            return _Piece(text, _shape_of(reference))
        kind, name, space = self._next
        if space or not (kind in ("word", "call", "selector") or name == BROKEN):
            raise self._unexpected()
        if kind == "call":
            return self._call(function_named(name[:-1])).after(text)
        is_one_value = kind == "error" or (reference.sheets and self._forms.is_one_value(name, reference.sheets[0]))
        return _Piece(text + self._take(), _Shape.CELL if is_one_value and kind != "selector" else _Shape.MANY)

    def _bracketed(self) -> _Piece:
        text = self._take()
        piece = self._expression()
        while self._next.text == ",":
            comma = self._take()
            other = self._expression()
            if _Shape.CONSTANT in (piece.shape, other.shape):
                raise _FormulaError("a comma outside a function's brackets can only join references")
            piece = _Piece(piece.text + comma + other.text, _Shape.MANY)
        return piece._replace(text=text + piece.text + self._expect(")"))

    def _array(self) -> _Piece:
        text = self._take()
        widths = [0]
        while not text.endswith("}"):
            if self._next.text == "-":
                text += self._take()
            text += self._constant() + self._expect(",", ";", "}")
            widths[-1] += 1
            if text.endswith(";"):
                widths.append(0)
        if len(set(widths)) > 1:
            raise _FormulaError("the rows of an array must be equally long")
        return _Piece(text, _Shape.MANY)

    def _name(self, name: str) -> _Piece:
        if name.casefold() in self._variables:
            return _Piece(f"_xlpm.{name}", self._variables[name.casefold()])
        if name.casefold() in self._forms.tables:
            return self._table_part(name, Selector((), ()))
        if name.upper() in FUNCTIONS and self._calls and not self._forms.is_defined(name):
            # As in BYROW(A1:C9, SUM).
            return _Piece(f"_xleta.{name.upper()}", _Shape.CELL)
        return _Piece(name, _Shape.CELL if self._forms.is_one_value(name, self._sheet) else _Shape.MANY)

    def _table_part(self, name: str, selector: Selector) -> _Piece:
        table = self._forms.tables.get(name.casefold()) if name else self._table
        if table is None:
            raise _FormulaError(f"there is no table named {name}" if name else "it must name its table")
        known = {column.casefold(): column for column in table.column_names}
        for column in selector.columns:
            if column.casefold() not in known:
                raise _FormulaError(f"the table {table.name} has no column {column!r}")
        selector = selector._replace(columns=tuple(known[column.casefold()] for column in selector.columns))
        shape = _Shape.LINE if len(selector.columns) == 1 else _Shape.MANY
        return _Piece(table.name + selector.stored(), _Shape.CELL if selector.is_one_cell else shape)

    def _named_call(self, name: str) -> _Piece:
        if name.casefold() in self._variables:
            return self._call(function_named(f"_xlpm.{name}"))
        if not _NAME.fullmatch(name):
            raise self._unexpected()
        return self._call(function_named(name))

    def _call(self, function: Function) -> _Piece:
        name = _STORED_PREFIX.sub("", function.stored_name)
        outer = dict(self._variables), self._takes_arrays
        self._take()
        self._calls += 1
        arguments = [] if self._next.text == ")" else self._arguments(function, name)
        self._calls -= 1
        self._variables, self._takes_arrays = outer
        text = f"{function.stored_name}({','.join(argument.text for argument in arguments)}{self._expect(')')}"

        if not function.fewest_arguments <= len(arguments) <= function.most_arguments:
            amount = "few" if len(arguments) < function.fewest_arguments else "many"
            raise _FormulaError(f"{name} has too {amount} arguments")
        if name == "LET":
            return _Piece(text, arguments[-1].shape)
        is_repeated = any(each.is_many and function.argument(place) == "v" for place, each in enumerate(arguments))
        is_many = is_repeated or function.gives_array or _gives_a_range(name, arguments)
        self._uses_arrays |= is_repeated or (is_many and name not in _GIVE_REFERENCES)
        return _Piece(text, _Shape.MANY if is_many else _Shape.CELL)

    def _arguments(self, function: Function, name: str) -> list[_Piece]:
        arguments: list[_Piece] = []
        declared = ""
        while True:
            place = len(arguments)
            declares = name == "LAMBDA" or (name == "LET" and place % 2 == 0)
            if self._next.text in (",", ")"):
                argument = _Piece("", _Shape.CONSTANT)
            elif declares and self._next.kind in ("word", "selector") and self._tokens[-2].text == ",":
                declared, argument = self._declaration()
            elif declares and self._tokens[1:] and self._tokens[-2].text == "," and self._next.text == _REFERENCE:
                raise _FormulaError(f"a name in {name} cannot look like a cell's address")
            else:
                self._takes_arrays = function.argument(place) == "a"
                argument = self._expression()
            # In `LET(x, x, …)` the second x is not yet the variable.
            if declared and (name == "LAMBDA" or not declares):
                self._variables[declared.casefold()] = argument.shape
            if self._next.text != ",":
                return [*arguments, argument]
            arguments.append(argument._replace(text=argument.text + self._tokens.pop().space))

    def _declaration(self) -> tuple[str, _Piece]:
        """A LAMBDA's parameter is optional if it is in square brackets."""
        kind, text, space = self._tokens.pop()
        name = _STORED_PREFIX.sub("", text.strip("[]"))
        if not _NAME.fullmatch(name):
            raise _FormulaError(f"{text[:40]!r} cannot be a name")
        return name, _Piece(f"{space}{'_xlop' if kind == 'selector' else '_xlpm'}.{name}", _Shape.MANY)


def _gives_a_range(name: str, arguments: list[_Piece]) -> bool:
    """Two lookups give one cell, or a whole row or column, by what they are given."""
    if name == "XLOOKUP":
        return arguments[2].shape is _Shape.MANY
    if name == "INDEX":
        places = [argument.text.strip() for argument in arguments[1:3]]
        return "" in places or "0" in places or (len(places) == 1 and arguments[0].shape is _Shape.MANY)
    return False


def _shape_of(reference: Reference) -> _Shape:
    if not reference.is_range:
        return _Shape.CELL
    is_line = any(span and span[:2] == span[2:] for span in (reference.rows, reference.columns))
    return _Shape.LINE if is_line else _Shape.MANY


def _tokens(text: str) -> Iterator[_Token]:
    """With numbers and comparisons whole, which the scanner gives in pieces."""
    space = ""
    end = 0
    for token in tokens(text):
        kind: str = token.kind
        written = token.text
        if token.start < end:
            continue
        if kind == "space":
            space = written
            continue
        if kind == "word" and (number := _NUMBER.match(text, token.start)) and number.end() >= token.end:
            kind, written = "number", number[0].upper()
        elif kind == "word" and written.upper() in ("TRUE", "FALSE"):
            kind, written = "boolean", written.upper()
        elif text[token.start : token.start + 2] in _OPERATORS:
            written = text[token.start : token.start + 2]
        end = token.start + len(written)
        yield _Token(kind, written, space)
        space = ""
    yield _Token("end", "", "")
