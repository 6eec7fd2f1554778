"""What a formula has access to: which sheets, and whether anything outside the workbook."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from gridmate.errors import Code, Refusal
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formula_text import COLUMN_NAME, tokens
from gridmate.workbook.formulas import Formula
from gridmate.workbook.workbook import Workbook

_SENDER = r"""(?:_xl\w+\.)*(
    webservice | image | hyperlink | rtd | call | register(?:\.id)? | exec | evaluate | sql\.request | py
  | stockhistory | translate | detectlanguage | copilot | import\w+ | cube(?:kpimember|member|ranked|set|value)\w*
)"""
_SENDER_NAMED = re.compile(_SENDER, re.VERBOSE | re.IGNORECASE)
_SENDER_CALLED = re.compile(rf"(?<![\w.]){_SENDER}\s*\(", re.VERBOSE | re.IGNORECASE)
_PREFIX = re.compile(r"^(?:_XL(?:FN|WS|ETA)\.)+")  # _xll and _xludf mark an add-in's function.
_COLUMN_NAME = re.compile(COLUMN_NAME)
_FILE = re.compile(r"\.(?:xl\w{1,2}|csv|ods)$", re.IGNORECASE)


class FormulaAccess:
    def __init__(self, workbook: Workbook) -> None:
        self._workbook = workbook
        self._tables = {table.name.casefold(): table.sheet for table in workbook.tables}
        self._names: dict[str, list[Formula]] = {}
        for name in workbook.names:
            self._names.setdefault(name.name.casefold(), []).append(name.formula)

    def sends_by(self, formula: Formula) -> str | None:
        """The function by which the formula can send its inputs to the network or to another program."""
        for each in self._with_names(formula):
            if not _SENDER_NAMED.search(" ".join(each.literals).casefold()):
                continue
            # A function need not be called to run: MAP(A1:A3, WEBSERVICE).
            passed = map(_SENDER_NAMED.fullmatch, self._undefined_words(each))
            for match in (_SENDER_CALLED.search(_code(each)), *passed):
                if match:
                    return match[1].upper()
        return None

    def outside(self, formula: Formula) -> str | None:
        """How the formula can reach beyond the workbook, in words that follow "The formula"."""
        if function := self.sends_by(formula):
            return f"uses {function}, which can send this workbook's data to the network or another program"
        for each in self._with_names(formula):
            code = _code(each)
            if "|" in code:
                return "starts another program"
            if any(to.is_external or not self._exist(to.sheets) for to in each.references):
                return "links to another file"
            if re.search(r"\bINDIRECT\b", code, re.IGNORECASE):
                return "uses INDIRECT, which can read any sheet of any open workbook"
            if word := next(self._undefined_words(each), None):
                return f"uses {word[:60]}, which is not a calculation of Excel's own and may run other code"
            # A sheet that is left among the literals was not read as a reference, so it may be in any file.
            if any(token.kind in ("sheet", "stray") for token in tokens(" ".join(each.literals))):
                return "has a part that Gridmate cannot read, which may link to another file"
        return None

    def sheets_read(self, formula: Formula) -> set[int]:
        """Refuses a sheet that does not exist, for which Excel would ask for a file, and one that is excluded."""
        order = list(self._workbook.sheets_by_id)
        found: set[int] = set()
        for each in self._with_names(formula):
            found |= {self._tables[m.word] for m in syntax_of(each).mentions if m.word in self._tables}
            for names in (reference.sheets for reference in each.references):
                if names and (self._exist(names) or (each is formula and not _FILE.search(names[-1]))):
                    ends = [order.index(self._workbook.sheet(name).id) for name in names]
                    found.update(order[min(ends) : max(ends) + 1])
        for sheet in self._workbook.sheets:
            if sheet.excluded and sheet.id in found:
                raise Refusal(Code.EXCLUDED, f"The formula reads {sheet.name!r}, which is excluded from the assistant.")
        return found

    def _exist(self, sheets: tuple[str, ...]) -> bool:
        return all(map(self._workbook.find_sheet, sheets))

    def _with_names(self, formula: Formula) -> Iterator[Formula]:
        """The formula, and those of the names that it mentions, to any depth and in any scope."""
        pending = [formula]
        seen: set[str] = set()
        for each in pending:
            yield each
            words = {mention.word for mention in syntax_of(each).mentions} - seen
            seen |= words
            pending += (named for word in sorted(words) for named in self._names.get(word, ()))

    def _undefined_words(self, formula: Formula) -> Iterator[str]:
        """A name for a range does not account for a call, or naming a range would disguise an add-in's function."""
        syntax = syntax_of(formula)
        for mention in syntax.mentions:
            word, named = _PREFIX.sub("", mention.word.upper()), self._names.get(mention.word, ())
            if word in syntax.functions:
                defined = any("LAMBDA" in syntax_of(each).functions for each in named)
            else:
                defined = bool(named) or mention.word in self._tables
            if not defined and word[:1] not in ("", ".") and word not in _own_functions():
                yield word


def _code(formula: Formula) -> str:
    """Without its references, strings and column names. Where it is in doubt what is quoted, nothing is left out."""
    text = " ".join(formula.literals)
    pieces = []
    for token in tokens(text):
        if token.kind == "string":
            pieces.append(" ")
        elif token.kind == "stray" or '"' in token.text:
            return text
        elif token.kind == "selector":
            pieces.append(_COLUMN_NAME.sub(" ", token.text))
        else:
            pieces.append(token.text)
    return "".join(pieces)


@cache
def _own_functions() -> frozenset[str]:
    """Excel's functions that work on the workbook alone. Listing these makes any new or custom function ask first."""
    return frozenset(files(__package__).joinpath("functions.txt").read_text(encoding="ascii").split())
