"""What a formula can reach: which sheets, and whether anything outside the workbook."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import chain

from gridmate.errors import Refusal
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formulas import Formula
from gridmate.workbook.workbook import Workbook

_SENDER = r"""(?:_xl\w+\.)*(
    webservice | image | hyperlink | rtd | call | register(?:\.id)? | exec | evaluate | sql\.request | py
  | stockhistory | translate | detectlanguage | copilot | import\w+ | cube(?:kpimember|member|ranked|set|value)\w*
)"""
_SENDER_NAMED = re.compile(_SENDER, re.VERBOSE | re.IGNORECASE)
_SENDER_CALLED = re.compile(rf"(?<![\w.]){_SENDER}\s*\(", re.VERBOSE | re.IGNORECASE)
_PREFIX = re.compile(r"^(?:_XL\w+\.)+")
_TEXTS_AND_COLUMNS = re.compile(r""""[^"]*"|\[(?:'.|[^\[\]'"])*\]""")
_FILE = re.compile(r"\.(?:xl\w{1,2}|csv|ods)$", re.IGNORECASE)


def sends_by(formula: Formula, workbook: Workbook) -> str | None:
    """The function by which the formula can send its inputs to the network or to another program."""
    for each in _with_names(formula, workbook):
        # A function need not be called to run: MAP(A1:A3, WEBSERVICE).
        passed = map(_SENDER_NAMED.fullmatch, _undefined_words(each, workbook))
        if match := _SENDER_CALLED.search(_code(each)) or next(filter(None, passed), None):
            return match[1].upper()
    return None


def reaches_outside(formula: Formula, workbook: Workbook) -> str | None:
    """How the formula can reach beyond the workbook, in words that follow "The formula"."""
    if function := sends_by(formula, workbook):
        return f"uses {function}, which can send this workbook's data to the network or another program"
    for each in _with_names(formula, workbook):
        if "|" in _code(each):
            return "starts another program"
        if any(r.is_external or not all(map(workbook.find_sheet, r.sheets)) for r in each.references):
            return "links to another file"
        if re.search(r"\bINDIRECT\b", _code(each), re.IGNORECASE):
            return "uses INDIRECT, which can read any sheet of any open workbook"
        if word := next(_undefined_words(each, workbook), None):
            return (
                f"uses {word[:60]}, which is neither a calculation of Excel's nor a name here, and may run other code"
            )
    return None


def sheets_read(formula: Formula, workbook: Workbook) -> set[int]:
    """Refuses a sheet that does not exist, for which Excel would ask for a file, and one that is excluded."""
    order = [sheet.id for sheet in workbook.sheets]
    tables = {table.name.casefold(): table.sheet for table in workbook.tables}
    found: set[int] = set()
    for each in _with_names(formula, workbook):
        found |= {tables[mention.word] for mention in syntax_of(each).mentions if mention.word in tables}
        for names in (reference.sheets for reference in each.references):
            if names and (all(map(workbook.find_sheet, names)) or (each is formula and not _FILE.search(names[-1]))):
                ends = [order.index(workbook.sheet(name).id) for name in names]
                found.update(order[min(ends) : max(ends) + 1])
    for sheet in workbook.sheets:
        if sheet.excluded and sheet.id in found:
            raise Refusal("excluded", f"The formula reads {sheet.name!r}, which is excluded from the assistant.")
    return found


def _with_names(formula: Formula, workbook: Workbook) -> Iterator[Formula]:
    """The formula, and those of the names that it mentions, to any depth and in any scope."""
    pending = [formula]
    seen: set[str] = set()
    for each in pending:
        yield each
        if words := {mention.word for mention in syntax_of(each).mentions} - seen:
            seen |= words
            pending += (name.formula for name in workbook.names if name.name.casefold() in words)


def _code(formula: Formula) -> str:
    return _TEXTS_AND_COLUMNS.sub(" ", " ".join(formula.literals))


def _undefined_words(formula: Formula, workbook: Workbook) -> Iterator[str]:
    for mention in syntax_of(formula).mentions:
        word = _PREFIX.sub("", mention.word.upper())
        if word[:1] not in ("", ".") and word not in _own_functions():
            defined = chain((name.name for name in workbook.names), (table.name for table in workbook.tables))
            if mention.word not in map(str.casefold, defined):
                yield word


@cache
def _own_functions() -> frozenset[str]:
    """Excel's functions that work on the workbook alone. Listing these makes any new or custom function ask first."""
    return frozenset(files(__package__).joinpath("functions.txt").read_text(encoding="ascii").split())
