"""Turns a formula as a file stores it into the formula that Excel shows."""

import re
from collections.abc import Sequence

from gridmate.workbook.formula_text import BRACKETS, COLUMN_NAME, QUOTED_NAME, STRING

_STORED_FORM = re.compile(r"_xl|\[")
_PIECE = re.compile(
    rf"""{STRING}
    | '\[(?P<quoted_book>\d{{1,6}})\](?P<quoted_sheet>(?>(?:[^']|'')*))'!
    | {QUOTED_NAME}
    | (?<![\w.\]])\[(?P<book>\d{{1,6}})\](?P<sheet>[\w.:]*+|\#REF)!
    | (?i:\[\[\#This\ Row\],\ ?)(?P<columns>{COLUMN_NAME}(?::{COLUMN_NAME})?)\]
    | (?P<this_row>(?i:\[\#This\ Row\]))
    | (?P<whole_table>(?<=\w)\[\])
    | {BRACKETS}
    | \[(?s:.*)                        # never closed, and trying each later bracket would take quadratic time
    | (?<![\w.])_xlfn\.(?P<operator>SINGLE|ANCHORARRAY)\(
    | (?<![\w.])(?P<prefix>(?>(?:_xl(?:fn|ws|pm|udf|eta|l|nm)\.)+))
    | (?<![\w.])_xlop\.(?P<optional>[\w.]++)
    | [()]""",
    re.VERBOSE,
)
_PLAIN_COLUMN = re.compile(r"\[\w+\]")
_OPERATORS = {"SINGLE": ("@", ""), "ANCHORARRAY": ("", "#")}


def shown_formula(stored: str, linked_books: Sequence[str] = ()) -> str:
    """`linked_books` holds the paths of the workbooks that the file calls `[1]`, `[2]` and so on."""
    stored = stored.removeprefix("=")
    if not _STORED_FORM.search(stored):
        return "=" + stored
    closers: list[str] = []

    def rewrite(piece: re.Match[str]) -> str:
        if piece["operator"] or piece[0] == "(":
            opener, closer = _OPERATORS.get(piece["operator"], ("(", ")"))
            closers.append(closer)
            return opener
        if piece[0] == ")" and closers:
            return closers.pop()
        return _shown_piece(piece, linked_books)

    return "=" + _PIECE.sub(rewrite, stored)


def _shown_piece(piece: re.Match[str], linked_books: Sequence[str]) -> str:
    if piece["prefix"] or piece["whole_table"]:
        return ""
    if piece["optional"]:
        return f"[{piece['optional']}]"
    if piece["this_row"]:
        return "[@]"
    if columns := piece["columns"]:
        return f"[@{columns[1:-1] if _PLAIN_COLUMN.fullmatch(columns) else columns}]"
    if number := piece["book"] or piece["quoted_book"]:
        sheet = piece["sheet"] or piece["quoted_sheet"]
        if int(number) == 0:
            return piece[0].replace(f"[{number}]", "", 1) if sheet else ""
        if int(number) <= len(linked_books) and (path := linked_books[int(number) - 1]):
            return _outside_prefix(path, sheet)
    return piece[0]


def _outside_prefix(path: str, sheet: str | None) -> str:
    path = path.removeprefix("file:///").replace("'", "''")
    if not sheet:
        return f"'{path}'!"
    name_at = max(path.rfind("/"), path.rfind("\\")) + 1
    return f"'{path[:name_at]}[{path[name_at:]}]{sheet}'!"
