"""The tokens of a formula's text, and the questions that they answer without a workbook.

A mark inside a string, a sheet's name or a table's column is not code, so nothing else should search a formula for
one. `formulas.py` finds references with the same pieces of grammar. Scanning takes linear time, whatever the text.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

STRING = r'(?>(?:"[^"]*+")+)'
QUOTED_NAME = r"'(?>(?:[^']|'')*)'"
COLUMN_NAME = r"\[(?>(?:'.|[^\[\]'])*)\]"
"""An apostrophe escapes the next character."""
BRACKETS = rf"\[(?>(?:'.|[^\[\]']|{COLUMN_NAME})*)\]"
# Some files have #ref! in their defined names.
ERROR = r"\#(?:DIV/0!|N/A|ref!|[A-Z]++[!?])"
WORD = r"[\w.\\?]++"

# Nothing opens just after an apostrophe. No formula needs it, and trying each time would take quadratic time.
_TOKEN = re.compile(
    rf"""
      (?P<string>{STRING})
    | (?P<sheet>(?<!'){QUOTED_NAME}!)
    | (?P<error>{ERROR})
    | (?P<call>{WORD}\()
    | (?P<selector>(?>(?:{WORD})?)(?<!'){BRACKETS})
    | (?P<word>{WORD})
    | (?P<space>\s++)
    | (?P<stray>["'\[\]])
    | (?P<mark>.)
    """,
    re.VERBOSE,
)
_BROKEN_SHEET = re.compile(rf"(?<![\w.'])(?:{QUOTED_NAME}|[\w.]++)!(?=#REF!)")
_AFTER_BROKEN_SHEET = re.compile(r"(?<=#REF!)(?:#REF!|#|[\w$.]++(?::[\w$]++)?)")
_ONE_CELL_RANGE = re.compile(r"(?<![\w$])(\$?[A-Z]{1,3}\$?[0-9]+):\1\b")

TokenKind = Literal["string", "sheet", "error", "call", "selector", "word", "space", "stray", "mark"]
"""For example `"a"`, `'Cash flow'!`, `#N/A`, `SUM(`, `Sales[Amount]`, `B4` or `1.5`, a space, a quotation mark or
square bracket without its partner, and any other character."""


class FormulaToken(NamedTuple):
    kind: TokenKind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(text: str) -> Iterator[FormulaToken]:
    """Joined, they give the text back."""
    for match in _TOKEN.finditer(text):
        yield FormulaToken(cast(TokenKind, match.lastgroup), match[0], match.start())


def is_balanced(text: str) -> bool:
    """Every quotation mark and bracket has its partner."""
    return open_brackets(text) == 0 and not any(token.kind == "stray" for token in tokens(text))


def open_brackets(text: str) -> int:
    """How many more round brackets open than close."""
    depth = 0
    for token in tokens(text):
        if token.kind == "call" or token.text == "(":
            depth += 1
        elif token.text == ")":
            depth -= 1
    return depth


def normalised(text: str) -> str:
    """Equal for two spellings of one formula, such as what was typed and what Excel made of it.

    Outside its strings it has one case, no spaces or apostrophes, `A1` for `A1:A1`, and nothing before or after
    `#REF!` of the reference that it was.
    """
    pieces = []
    start = 0
    for token in tokens(text):
        if token.kind == "string":
            pieces += [_normalised_code(text[start : token.start]), token.text]
            start = token.end
    return "".join(pieces) + _normalised_code(text[start:])


def _normalised_code(code: str) -> str:
    code = _BROKEN_SHEET.sub("", _AFTER_BROKEN_SHEET.sub("", code)).replace("'", "")
    return _ONE_CELL_RANGE.sub(r"\1", "".join(code.split()).upper())


def arguments_of(function: str, text: str) -> Iterator[list[str]]:
    """The arguments of each call of the function, whose name is given in capitals. Inner calls come first."""
    # For each open bracket: whether it calls the function, and where each of its arguments starts.
    calls: list[tuple[bool, list[int]]] = []
    for token in tokens(text):
        if token.kind == "call" or token.text in ("(", "{"):
            calls.append((token.text.upper() == f"{function}(", [token.end]))
        elif calls and token.text == ",":
            calls[-1][1].append(token.end)
        elif calls and token.text in (")", "}"):
            is_wanted, starts = calls.pop()
            if is_wanted:
                ends = [*starts[1:], token.end]
                yield [text[start : end - 1].strip() for start, end in zip(starts, ends, strict=True)]
