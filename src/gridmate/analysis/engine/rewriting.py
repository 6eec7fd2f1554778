"""Rewrites formulas for the engine, which is told of no names or tables: each becomes what it stands for."""

import re
from collections.abc import Container, Iterator
from functools import cached_property

from gridmate.analysis.engine.job import JobName, Place
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.dependencies.resolver import Resolver, unwrapped
from gridmate.workbook.dependencies.syntax import Mention, syntax_of
from gridmate.workbook.formula_text import tokens
from gridmate.workbook.formulas import BROKEN, Formula, Reference
from gridmate.workbook.workbook import DefinedName, Workbook

# Names may refer to each other in a circle, or double at each step.
_MAX_EXPANSIONS = 200
_UNKNOWN_NAME = "#NAME?"
_LAMBDA = re.compile(r"=\s*LAMBDA\(", re.IGNORECASE)


class Meanings:
    """Gives formulas with no names or tables in them. A named LAMBDA stays, since it may call itself."""

    def __init__(self, workbook: Workbook, resolver: Resolver) -> None:
        self.workbook = workbook
        self.resolver = resolver
        self.live_spills: Container[Place] = ()
        """These are left for the engine to measure. Any other spill is taken at its present size."""

    def plain(self, formula: Formula, place: Place) -> Formula:
        """It serves for the other cells of a fill too, unless it reads a spill."""
        if not (reads_a_spill(formula) or any(map(self._is_defined, syntax_of(formula).mentions))):
            return formula
        return Formula.parse(_Expansion(self, place).text(formula), *place[1:])

    def functions(self, plain: Formula) -> frozenset[str]:
        """With those of the named LAMBDAs that it uses, in place of their names."""
        if not self._lambdas:
            return syntax_of(plain).functions
        formulas = [plain]
        for formula in formulas:
            words = {mention.word for mention in syntax_of(formula).mentions}
            used = (body for name, body in self._lambdas.items() if name.name.casefold() in words)
            formulas += [body for body in used if body not in formulas]
        names = {name.name.upper() for name in self._lambdas}
        return frozenset().union(*(syntax_of(formula).functions for formula in formulas)) - names

    def lambdas(self) -> list[JobName]:
        return [JobName(name.name, name.sheet, body.text(1, 1)) for name, body in self._lambdas.items()]

    def addresses(self) -> Iterator[tuple[str, str]]:
        """Each text for which INDIRECT finds a name or a table, and the address that it stands for."""
        sheets = self.workbook.sheets_by_id
        for name in self.workbook.names:
            target = self.plain(name.formula, self._corner(name))
            if target.literals == ("=", ""):
                scope = "" if name.sheet is None else f"{sheets[name.sheet].name}!"
                yield scope + name.name, target.text(1, 1)[1:]
        for table, headers in self.resolver.headers.items():
            sheet, (top, left, bottom, right) = sheets[table.sheet].name, table.area
            rows = Area(top + table.header, left, bottom - table.totals, right)
            yield table.name, str(Range(sheet, rows))
            yield f"{table.name}[#All]", str(Range(sheet, table.area))
            yield f"{table.name}[#Headers]", str(Range(sheet, table.area._replace(bottom=top)))
            for column, header in enumerate(headers, left):
                yield f"{table.name}[{header}]", str(Range(sheet, rows._replace(left=column, right=column)))

    @cached_property
    def _lambdas(self) -> dict[DefinedName, Formula]:
        named = (name for name in self.workbook.names if _is_lambda(name))
        return {name: self.plain(name.formula, self._corner(name)) for name in named}

    @cached_property
    def _words(self) -> set[str]:
        return {word for word, _ in self.resolver.names} | self.resolver.tables.keys()

    def _is_defined(self, mention: Mention) -> bool:
        return mention.word in self._words or mention.selector is not None

    def _corner(self, name: DefinedName) -> Place:
        return name.sheet or self.workbook.sheets[0].id, 1, 1


class _Expansion:
    """Of the formula of one cell. Names that lead to each other without end become `#NAME?`."""

    def __init__(self, meanings: Meanings, place: Place) -> None:
        self._meanings = meanings
        self._resolver = meanings.resolver
        self._sheet, self._row, self._column = place
        self._expansions = 0

    def text(self, formula: Formula) -> str:
        literals = list(formula.literals)
        references = [reference.text(self._row, self._column) for reference in formula.references]
        for mention in reversed(syntax_of(formula).mentions):
            if (meaning := self._meaning(formula, mention)) is not None:
                literal = literals[mention.piece]
                before, after = literal[: mention.start], literal[mention.end :]
                literals[mention.piece] = before + self._joined(meaning, after)
                if mention.prefix is not None:
                    references[mention.prefix] = ""
        return literals[0] + "".join(map(self._joined, references, literals[1:]))

    def _meaning(self, formula: Formula, mention: Mention) -> str | None:
        """None for what stays as it is."""
        if formula.literals[mention.piece].startswith("(", mention.end):
            return None
        resolver, here = self._resolver, Area.of_cell(self._row, self._column)
        if name := resolver.name(formula, mention, self._sheet):
            if _is_lambda(name):
                return None
            self._expansions += 1
            if self._expansions > _MAX_EXPANSIONS:
                return _UNKNOWN_NAME
            text = self.text(unwrapped(name.formula))[1:]
            return text if name.formula.literals == ("=", "") else f"({text})"
        link = resolver.table_link(formula, mention, self._sheet, here)
        if not link:
            return BROKEN if mention.selector else None
        is_range = link.rows.first != link.rows.last or link.columns.first != link.columns.last
        return Reference(self._prefix(link.sheet), link.rows, link.columns, is_range).text(self._row, self._column)

    def _joined(self, reference: str, after: str) -> str:
        """A reference and the text after it. With `#` there, it is widened to its spill."""
        if not reference or not _is_spill_mark(after):
            return reference + after
        anchor = Formula.parse("=" + reference, 1, 1).references
        area = anchor[0].area(1, 1) if len(anchor) == 1 else None
        sheets = self._resolver.sheets(anchor[0], self._sheet) if area else []
        if not (area and sheets):
            return BROKEN + after[1:]
        place = sheets[0], area.top, area.left
        if place in self._meanings.live_spills:
            return reference + after
        return f"{self._prefix(sheets[0])}{self._resolver.arrays.get(place, area)}{after[1:]}"

    def _prefix(self, sheet: int) -> str:
        return prefix_of(self._meanings.workbook.sheets_by_id[sheet].name)


def prefix_of(sheet: str) -> str:
    return "'" + sheet.replace("'", "''") + "'!"


def reads_a_spill(formula: Formula) -> bool:
    """What it stands for then differs from cell to cell of a fill."""
    return any("#" in literal and _has_spill_mark(literal) for literal in formula.literals)


def _has_spill_mark(literal: str) -> bool:
    return any(token.text == "#" for token in tokens(literal))


def _is_spill_mark(after: str) -> bool:
    return after.startswith("#") and not after.startswith(BROKEN)


def _is_lambda(name: DefinedName) -> bool:
    return bool(_LAMBDA.match(name.formula.literals[0]))
