"""The kinds of edit that attach a comment, validation or a conditional format to cells."""

import operator
import re
from collections.abc import Callable
from typing import Any

from gridmate.errors import Code, Refusal
from gridmate.proposals.edits.cells import read_formula, read_number
from gridmate.proposals.edits.looks import style_parts
from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import PlannedEdit, Planner
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.rules import RESTORABLE_FORMATS, entries_of, items_of, thread_at
from gridmate.protocol.changes import ConditionalFormatEntry, ReplyEntry, ValidationEntry
from gridmate.protocol.proposals import Caution
from gridmate.protocol.rules import AddOrDeleteComment, AddOrDeleteConditionalFormat, SetValidation
from gridmate.text.phrases import count, some
from gridmate.workbook.addresses import Area, Region, cell_name
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import COMMENTS, CONDITIONAL_FORMATS, NOTES, VALIDATIONS
from gridmate.workbook.values import Value, is_number

COMPARISONS = {"=": "equal to", "<>": "not", ">": "over", ">=": "at least", "<": "under", "<=": "at most"}

# Excel's own limits.
_MAX_COMMENT_CHARS = 8_000
_MAX_LIST_CHARS = 255

_HOLDS = {"=": operator.eq, "<>": operator.ne, ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_DATE_COMPARISONS = {">": "after", ">=": "on or after", "<": "before", "<=": "on or before"}
_NUMBER_NOUNS = {"whole": "whole numbers", "decimal": "numbers", "date": "dates"}
_BOUNDS = re.compile(
    r"(?P<kind>whole|decimal|date)?\s*(?:between\s+(?P<low>\S+)\s+and\s+(?P<high>\S+)|(?P<sign><>|<=|>=|<|>)\s*(?P<bound>[^\s<>]+))",
    re.IGNORECASE,
)
# A test that is not understood must not become the one choice of a drop-down.
_LIKE_A_TEST = re.compile(r"[<>]|\bbetween\b|^(?:whole|decimal|date)$", re.IGNORECASE)
_COLOUR = re.compile(r"(color|fill) (#[0-9a-f]{6})")
_FORMAT_STYLES = "bold, italic, strike, color #RRGGBB, fill #RRGGBB"


class RuleEdit(PlannedEdit):
    """It changes no value, so it closes no loop."""

    needs_cells = False

    def links(self) -> list[Region]:
        return []

    def formula(self, planner: Planner, written: str) -> str:
        """It is judged as a cell's would be, since a rule can also reach outside or into an excluded sheet."""
        text = read_formula(written)
        formula = Formula.parse(text, self.area.top, self.area.left)
        self.formulas.add(formula)
        planner.plan.sheets |= FormulaAccess(planner.workbook).sheets_read(formula)
        return text


class CommentEdit(RuleEdit, kind="comment"):
    usage = "on one cell. It replies if the cell has one."
    writes = ("comment", "delete_comment")

    def plan(self, planner: Planner) -> None:
        if self.area in self.sheet.merges:
            self.area = Area.of_cell(self.area.top, self.area.left)
        self._text = self.asked.content.replace("\r\n", "\n").strip()
        if self.area.size > 1:
            raise Refusal(Code.INVALID, "A comment goes on one cell.")
        if not 0 < len(self._text) <= _MAX_COMMENT_CHARS:
            raise Refusal(Code.INVALID, f"A comment has from 1 to {_MAX_COMMENT_CHARS:,} characters.")
        if NOTES.within(self.sheet.items(NOTES) or (), self.area):
            raise Refusal(Code.INVALID, "The cell has a note, and Excel puts no comment with one. Use the next cell.")
        self._thread = thread_at(self.sheet.items(COMMENTS) or (), self.area)
        if self._thread and self._thread.resolved:
            raise Refusal(Code.INVALID, "The cell's thread is resolved, and takes no reply until the user reopens it.")
        planner.check_unlocked(self.sheet, self.area)
        planner.count(1, len(self._text))
        message = ReplyEntry(text=self._text, author="Gridmate")
        write = AddOrDeleteComment(op="comment", sheet=self.sheet.name, range=str(self.area), message=message)
        planner.take(WriteStep(write=write))

    def describe(self) -> str:
        if self._thread is None:
            return f"Comment on {self.place}: “{self._text}”"
        whose = f"{self._thread.author[:60]}'s" if self._thread.author else "the"
        return f"Reply to {whose} comment on {self.place}: “{self._text}”"


class ValidationEdit(RuleEdit, kind="validation"):
    usage = "a list with commas, =a range, [whole] between 0 and 1, >= 0, or none."
    writes = ("validation",)

    def plan(self, planner: Planner) -> None:
        planner.check_unlocked(self.sheet, self.area)
        self._allows: Callable[[Value], bool] = lambda value: True
        self._rules = [] if asks_for_none(self.asked.content) else [self._read(planner)]
        held = self.sheet.items(VALIDATIONS)
        self._old = None if held is None else VALIDATIONS.within(held, self.area)
        filled = (found for found in self.sheet.cells(self.area) if found[2].value not in (None, ""))
        if breaking := [cell_name(row, column) for row, column, cell in filled if not self._allows(cell.value)]:
            self.notes.append(f"What is now in {some(breaking)} breaks the rule, and stays.")
        if self._old != items_of(VALIDATIONS, self._rules):
            planner.take(WriteStep(write=SetValidation(sheet=self.sheet.name, range=str(self.area), rules=self._rules)))

    def describe(self) -> str:
        if not self._rules:
            return f"Remove the validation from {self.place}"
        return self._words

    def loss(self) -> Caution | None:
        if self._old is None:
            return Caution(kind="overwrites", message="The sheet's validation is unread, so this may replace some.")
        new = items_of(VALIDATIONS, self._rules)
        lost = [str(old.area) for old in self._old if not new or old._replace(area=self.area) != new[0]]
        if not lost:
            return None
        if self._rules:
            return Caution(kind="overwrites", message=f"Replaces the validation in {some(lost)}.")
        return Caution(kind="deletes", message=f"Anything can then be typed in {some(lost)}.")

    def _read(self, planner: Planner) -> ValidationEntry:
        content = self.asked.content.strip()
        fields: dict[str, Any]
        if self.asked.when:
            fields = {"kind": "custom", "formulas": [self.formula(planner, self.asked.when)]}
            self._words = f"Allow in {self.place} only what makes {fields['formulas'][0]} true"
        elif content.startswith("="):
            fields = {"kind": "list", "formulas": [self.formula(planner, content)]}
            self._words = f"Give {self.place} a drop-down of the values in {content[1:]}"
        elif bounds := _BOUNDS.fullmatch(content):
            fields = self._bounded(planner, bounds)
        else:
            fields = self._listed(split_list(content))
        return ValidationEntry(ranges=[str(self.area)], **fields)

    def _listed(self, choices: list[str]) -> dict[str, Any]:
        if not choices or (len(choices) == 1 and _LIKE_A_TEST.search(choices[0])):
            raise Refusal(Code.INVALID, f"The content is {self.usage}")
        if len(",".join(choices)) > _MAX_LIST_CHARS:
            cause = f"A typed list has at most {_MAX_LIST_CHARS} characters. Write it in cells, and give =their range."
            raise Refusal(Code.INVALID, cause)
        folded = {choice.casefold() for choice in choices}
        # A number may match a choice that is written another way, such as 5% or 1.0.
        has_numbers = any(char.isdigit() for choice in choices for char in choice)
        self._allows = lambda value: str(value).casefold() in folded or (has_numbers and is_number(value))
        self._words = f"Give {self.place} a drop-down of {', '.join(choices)}"
        return {"kind": "list", "choices": choices}

    def _bounded(self, planner: Planner, match: re.Match[str]) -> dict[str, Any]:
        sign = match["sign"]
        written = [match["bound"]] if sign else [match["low"], match["high"]]
        readings = [read_number(each, planner.workbook.date1904) for each in written]
        bounds = [number for number, _ in readings]
        if bounds != sorted(bounds):
            raise Refusal(Code.INVALID, "Give the lower bound first.")
        has_dates = any(implied and "yy" in implied for _, implied in readings)
        kind = (match["kind"] or ("date" if has_dates else "decimal")).lower()

        def allows(value: Value) -> bool:
            if not is_number(value) or (kind == "whole" and value % 1):
                return False
            return bool(_HOLDS[sign](value, bounds[0])) if sign else bounds[0] <= value <= bounds[1]

        self._allows = allows
        words = COMPARISONS | _DATE_COMPARISONS if kind == "date" else COMPARISONS
        limit = f"that are {words[sign]} {written[0]}" if sign else f"from {written[0]} to {written[1]}"
        self._words = f"Allow in {self.place} only {_NUMBER_NOUNS[kind]} {limit}"
        return {"kind": kind, "operator": sign or "between", "formulas": [f"={bound:.15g}" for bound in bounds]}


class ConditionalFormatEdit(RuleEdit, kind="conditional_format"):
    usage = "a style, or none. `when` is a formula for the first cell."
    writes = ("conditional_format", "delete_conditional_format")

    def plan(self, planner: Planner) -> None:
        planner.check_unlocked(self.sheet, self.area)
        self._removed = 0
        if asks_for_none(self.asked.content):
            self._remove(planner)
            return
        if not self.asked.when:
            raise Refusal(Code.INVALID, "Give `when`, a formula for the first cell, such as =B4>100.")
        self._when = self.formula(planner, self.asked.when)
        rule = ConditionalFormatEntry(ranges=[str(self.area)], kind="formula", formulas=[self._when], **self._style())
        if items_of(CONDITIONAL_FORMATS, [rule])[0] not in (self.sheet.items(CONDITIONAL_FORMATS) or ()):
            write = AddOrDeleteConditionalFormat(op="conditional_format", sheet=self.sheet.name, rule=rule)
            planner.take(WriteStep(write=write))

    def describe(self) -> str:
        if self._removed:
            return f"Remove {count(self._removed, 'conditional format')} from {self.place}"
        return f"Style {self.place} wherever {self._when[1:]}: {self.asked.content.strip()}"

    def loss(self) -> Caution | None:
        if self._removed:
            return Caution(kind="deletes", message=f"Deletes {count(self._removed, 'conditional format')}.")
        return None

    def _style(self) -> dict[str, Any]:
        style: dict[str, Any] = {}
        for _, words in style_parts(self.asked.content):
            if words in ("bold", "italic", "strike"):
                style[words] = True
            elif colour := _COLOUR.fullmatch(words):
                style["font" if colour[1] == "color" else "fill"] = colour[2]
            else:
                raise Refusal(Code.INVALID, f"{words[:40]!r} is no style of a rule. List any of {_FORMAT_STYLES}.")
        return style

    def _remove(self, planner: Planner) -> None:
        held = self.sheet.items(CONDITIONAL_FORMATS)
        if held is None:
            raise Refusal(Code.INVALID, "The sheet's conditional formats are unread, so none can be removed.")
        # Last first, so that an undo finds each place as it was.
        for position, rule in reversed(list(enumerate(entries_of(CONDITIONAL_FORMATS, held)))):
            areas = [Area.parse(address) for address in rule.ranges]
            if not any(map(self.area.overlap, areas)):
                continue
            if not all(map(self.area.covers, areas)):
                raise Refusal(Code.INVALID, f"A rule covers {some(rule.ranges)}. Give a range that has all of that.")
            if planner.can_undo and rule.kind not in RESTORABLE_FORMATS:
                cause = f"An undo could not restore the rule on {some(rule.ranges)}. Ask the user to remove it."
                raise Refusal(Code.INVALID, cause)
            self._removed += 1
            fields = {"sheet": self.sheet.name, "rule": rule, "position": position}
            planner.take(WriteStep(write=AddOrDeleteConditionalFormat(op="delete_conditional_format", **fields)))
        if not self._removed:
            raise Refusal(Code.UNCHANGED, "These cells have no conditional format.")


def asks_for_none(content: str) -> bool:
    return content.strip().casefold() == "none"


def split_list(content: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, content.split(",")))))
