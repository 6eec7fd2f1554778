"""Formulas, held apart from their position.

`=B2*$C$1` in D2 and `=B3*$C$1` in D3 are one `Formula`: "two to the left, times C1". So a run of filled cells costs
one object, is recognised by equality, and is dragged by asking for its text elsewhere. Only references are parsed;
all else stays as it was written.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, column_letters, column_number, unquote_sheet
from gridmate.workbook.formula_text import BRACKETS, ERROR, QUOTED_NAME, STRING, WORD, open_brackets
from gridmate.workbook.values import utf8_bytes

BROKEN = "#REF!"

_REFERENCE_BYTES = 8
_PREFIX = attrgetter("prefix")
_DOLLAR = {True: "$", False: ""}
_COLUMN = r"\$?[A-Za-z]{1,3}"
_ROW = r"\$?[1-9][0-9]{0,6}"
# One pattern, and not a loop over `tokens`, since every formula of every workbook passes through it.
_REFERENCE = re.compile(
    rf"""
    (?P<prefix>
        '(?>(?:[^']|''){{1,600}})'!
      | \#(?:REF|ref)!(?=[$\w])
      | \[[^\[\]]++\][\w.]*+(?::[\w.]++)?!
      | (?:(?!{_COLUMN}{_ROW}:)[\w.]++:)?[\w.]++!
    )?
    (?:
        (?:
            (?P<left>{_COLUMN})(?P<top>{_ROW})(?::(?P<right>{_COLUMN})(?P<bottom>{_ROW}))?
          | (?P<first_column>{_COLUMN}):(?P<last_column>{_COLUMN})
          | (?P<first_row>{_ROW}):(?P<last_row>{_ROW})
        )(?![\w.(\[!])
      | (?(prefix)|(?!))                              # a sheet before a name or an error
    )
    | {STRING}                                        # the rest is matched only to be passed over
    | {BRACKETS}
    | {ERROR}(?<=!)                                   # or it would be taken for a sheet
    | {WORD}
    | {QUOTED_NAME}?                                  # closed or not
    | \[[\s\S]*+                                      # never closed; trying again inside it would be quadratic
    """,
    re.VERBOSE,
)


class Span(NamedTuple):
    """The rows, or the columns, of a reference. A fixed end is a position; any other is an offset from the cell."""

    first: int
    first_fixed: bool
    last: int
    last_fixed: bool

    def ends(self, origin: int) -> tuple[int, int]:
        first, first_fixed, last, last_fixed = self
        return first if first_fixed else first + origin, last if last_fixed else last + origin

    def with_ends(self, first: int, last: int, origin: int) -> "Span":
        if not self.first_fixed:
            first -= origin
        if not self.last_fixed:
            last -= origin
        return Span(first, self.first_fixed, last, self.last_fixed)


class Reference(NamedTuple):
    """`rows` is None for whole columns and `columns` for whole rows. With neither, a name follows the prefix."""

    prefix: str
    """As written, with its `!`. Empty for the formula's own sheet."""
    rows: Span | None
    columns: Span | None
    is_range: bool

    @property
    def is_external(self) -> bool:
        return "[" in self.prefix or "\\" in self.prefix or "/" in self.prefix

    @property
    def sheets(self) -> tuple[str, ...]:
        """The sheet that the prefix names, or both ends of `Jan:Dec!A1`. Nothing if it names none of this workbook."""
        if self.prefix in ("", BROKEN) or self.is_external:
            return ()
        return tuple(unquote_sheet(self.prefix[:-1]).split(":"))

    def area(self, row: int, column: int) -> Area | None:
        """What it points at from that cell."""
        if not (self.rows or self.columns):
            return None
        top, bottom = sorted(self.rows.ends(row)) if self.rows else (1, MAX_ROWS)
        left, right = sorted(self.columns.ends(column)) if self.columns else (1, MAX_COLUMNS)
        on_the_sheet = top >= 1 and left >= 1 and bottom <= MAX_ROWS and right <= MAX_COLUMNS
        return Area(top, left, bottom, right) if on_the_sheet else None

    def text(self, row: int, column: int) -> str:
        prefix, rows, columns, is_range = self
        first = last = ""
        if columns:
            left, right = columns.ends(column)
            if not (0 < left <= MAX_COLUMNS and 0 < right <= MAX_COLUMNS):
                return prefix + BROKEN
            first = _DOLLAR[columns.first_fixed] + column_letters(left)
            last = _DOLLAR[columns.last_fixed] + column_letters(right)
        if rows:
            top, bottom = rows.ends(row)
            if not (0 < top <= MAX_ROWS and 0 < bottom <= MAX_ROWS):
                return prefix + BROKEN
            first = f"{first}{_DOLLAR[rows.first_fixed]}{top}"
            last = f"{last}{_DOLLAR[rows.last_fixed]}{bottom}"
        return f"{prefix}{first}:{last}" if is_range else prefix + first


@lru_cache(maxsize=4_096)
def folded_sheets(prefix: str) -> tuple[str, ...]:
    """The `sheets` of a reference with this prefix, case folded."""
    return tuple(name.casefold() for name in Reference(prefix, None, None, False).sheets)


class Formula:
    """`literals` are the pieces of text before, between and after the `references`."""

    __slots__ = ("__weakref__", "_hash", "literals", "references", "size", "syntax")

    def __init__(self, literals: tuple[str, ...], references: tuple[Reference, ...]) -> None:
        self.literals = literals
        self.references = references
        self.size = utf8_bytes("".join([*literals, *map(_PREFIX, references)])) + _REFERENCE_BYTES * len(references)
        """The bytes of its text, but the same in every cell."""
        self.syntax: Any = None
        """Kept here by `syntax_of`. It depends on the literals alone, so a rewritten formula may inherit it."""
        self._hash = hash((literals, references))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and (self.literals, self.references) == (other.literals, other.references)

    def __repr__(self) -> str:
        return f"Formula({self.literals!r}, {self.references!r})"

    @property
    def is_broken(self) -> bool:
        """It has #REF! in place of a reference, or of a sheet."""
        pieces = (*self.literals, *(each.prefix for each in self.references))
        return any(BROKEN in piece.upper() for piece in pieces)

    @staticmethod
    def parse(text: str, row: int, column: int) -> "Formula":
        """Never fails: text whose brackets do not balance is kept whole, with no references."""
        if text.count("(") != text.count(")") and open_brackets(text):
            return _shared((text,), ())
        literals, references, end = [], [], 0
        for match in _REFERENCE.finditer(text):
            if match.lastindex and (reference := _read_reference(match, row, column)):
                literals.append(text[end : match.start()])
                references.append(reference)
                end = match.end()
        return _shared((*literals, text[end:]), tuple(references))

    def text(self, row: int, column: int) -> str:
        """The formula as Excel shows it in that cell."""
        text = self.literals[0]
        for reference, literal in zip(self.references, self.literals[1:], strict=True):
            text += reference.text(row, column) + literal
        return text

    def rewritten(self, rewrite: Callable[[Reference], Reference | None]) -> "Formula":
        """Replaces each reference. None makes it `#REF!`."""
        references = tuple([rewrite(old) for old in self.references])
        if references == self.references:
            return self
        if None in references:
            return self._broken(references)
        formula = _shared(self.literals, tuple(filter(None, references)))
        formula.syntax = formula.syntax or self.syntax
        return formula

    def _broken(self, replacements: tuple[Reference | None, ...]) -> "Formula":
        literals = [self.literals[0]]
        references = []
        for old, new, literal in zip(self.references, replacements, self.literals[1:], strict=True):
            if new is None:
                literal = BROKEN + literal.removeprefix("#")
                new = Reference(old.prefix, None, None, False) if old.prefix else None
            if new is None:
                literals[-1] += literal
            else:
                references.append(new)
                literals.append(literal)
        return _shared(tuple(literals), tuple(references))


_known: WeakValueDictionary[tuple[tuple[str, ...], tuple[Reference, ...]], Formula] = WeakValueDictionary()


def _shared(literals: tuple[str, ...], references: tuple[Reference, ...]) -> Formula:
    return _known.get((literals, references)) or _known.setdefault(
        (literals, references), Formula(literals, references)
    )


def _read_reference(match: re.Match[str], row: int, column: int) -> Reference | None:
    prefix, left, top, right, bottom, first_column, last_column, first_row, last_row = match.groups()
    is_range = bool(right or last_column or last_row)
    left, top = left or first_column, top or first_row
    rows = _read_span(top, bottom or last_row or top, int, row) if top else None
    columns = _read_span(left, right or last_column or left, column_number, column) if left else None
    if (rows and max(rows.ends(row)) > MAX_ROWS) or (columns and max(columns.ends(column)) > MAX_COLUMNS):
        return None  # Beyond the grid, such as ZZZ1, it is a name.
    return Reference(prefix or "", rows, columns, is_range)


def _read_span(first: str, last: str, number: Callable[[str], int], origin: int) -> Span:
    first_fixed, last_fixed = first[0] == "$", last[0] == "$"
    return Span(
        number(first[1:]) if first_fixed else number(first) - origin,
        first_fixed,
        number(last[1:]) if last_fixed else number(last) - origin,
        last_fixed,
    )
