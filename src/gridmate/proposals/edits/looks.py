"""The kinds of edit that set how cells, rows and columns look."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from gridmate.errors import Code, Refusal
from gridmate.proposals.contents import Position, lines_in_words
from gridmate.proposals.plan import PlannedEdit, Planner, locked
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.undo import lost_in_merge
from gridmate.protocol.proposals import Aspect, GroupOrUngroup, Held, LookAspect, LookPart, LookValue, SetLook
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area
from gridmate.workbook.layers import GROUPS, TABLES, is_rows
from gridmate.workbook.sheet import Sheet

# Excel's own limits.
_MAX_FORMAT_CHARS = 255
_MAX_WIDTH = 255
_MAX_HEIGHT = 409
_MAX_GROUP_LEVEL = 7
# Of Excel's usual font. A width is shown in characters, and set in points.
_POINTS_PER_CHARACTER = 5.25
_PADDING_POINTS = 3.75

_COLOUR = r"#[0-9a-f]{6}"
_LINES = ("thin", "medium", "thick", "double", "dashed", "dotted", "hair")
_SIDES: dict[str, LookAspect] = {
    "top": "border_top",
    "bottom": "border_bottom",
    "left": "border_left",
    "right": "border_right",
}
_SWITCHES: dict[str, tuple[Aspect, Held]] = {
    "bold": ("bold", True),
    "not bold": ("bold", False),
    "italic": ("italic", True),
    "not italic": ("italic", False),
    "fill none": ("fill", None),
    **{f"align {side}": ("align", side) for side in ("left", "center", "right", "general")},
}


class LookEdit(PlannedEdit):
    def formatted(self) -> Area:
        """Of whole rows or columns, the part within the sheet's used range."""
        if not self.area.is_lines:
            return self.area
        used = self.sheet.extent and self.area.overlap(self.sheet.extent)
        if not used:
            raise Refusal(Code.INVALID, "These rows or columns are empty. Name the cells to format.")
        return used

    def put(self, planner: Planner, aspect: Aspect, value: Held) -> None:
        area = self.formatted()
        planner.check_unlocked(self.sheet, self.area)
        planner.count(area.size)
        self.cells = dict.fromkeys(area.positions(), value)
        planner.put(self.sheet, aspect, self.cells)


class NumberFormatEdit(LookEdit, kind="number_format"):
    usage = "a format code, such as #,##0;(#,##0)."

    def plan(self, planner: Planner) -> None:
        code = self.asked.content
        if len(code) > _MAX_FORMAT_CHARS:
            raise Refusal(Code.INVALID, f"A number format has at most {_MAX_FORMAT_CHARS} characters.")
        is_general = code.strip().casefold() in ("", "general")
        self.put(planner, "number_format", None if is_general else code)
        self.area = self.formatted()

    def describe(self) -> str:
        return f"Format {self.place} as {self.asked.content or 'General'}"

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        for at, new in self.cells.items():
            yield at, self.sheet.cell(*at).format or "General", str(new or "General")


class StyleEdit(LookEdit, kind="style"):
    usage = (
        "with commas, any of: [not] bold|italic|wrap, color #RRGGBB, fill #RRGGBB|none, align left|center|right, "
        "border top|bottom|left|right|outline|all [medium|double|dashed|none] [#RRGGBB], width CHARS|fit, "
        "height POINTS|fit, [un]merge, [un]freeze (the range that stays), and for whole rows or columns [un]hide, "
        "[un]group."
    )

    @classmethod
    def writes_by_option(cls) -> Mapping[str, str]:
        return {"wrap, border, width, height, merge, freeze, hide": "look", "group": "group"}

    def plan(self, planner: Planner) -> None:
        self._planner = planner
        self._styles: list[str] = []
        self._actions: list[str] = []
        for part, words in style_parts(self.asked.content):
            if self._style_cells(words):
                self._styles.append(part)
            elif action := self._arrange(words):
                self._actions.append(action)
            else:
                raise Refusal(Code.INVALID, f"{part[:40]!r} is not a style. List, {self.usage}")

    def describe(self) -> str:
        verbs: dict[str, list[str]] = {}
        for action in self._actions:
            verb, _, rest = action.partition(" ")
            verbs.setdefault(rest, []).append(verb)
        phrases = [f"{' and '.join(alike)} {rest}" for rest, alike in verbs.items()]
        if self._styles:
            phrases.insert(0, f"style {self.place._replace(area=self.formatted())}: {', '.join(self._styles)}")
        text = "; ".join(phrases)
        return text[0].upper() + text[1:]

    def _style_cells(self, words: str) -> bool:
        """False if the words are about something else."""
        match words.split():
            case _ if words in _SWITCHES:
                self.put(self._planner, *_SWITCHES[words])
            case ["color" | "fill" as name, colour] if re.fullmatch(_COLOUR, colour):
                self.put(self._planner, "color" if name == "color" else "fill", colour.upper())
            case ["wrap"] | ["not", "wrap"]:
                self._look_of_cells("wrap", self.formatted(), words == "wrap")
            case ["border", *options]:
                return self._border(options)
            case _:
                return False
        return True

    def _border(self, options: list[str]) -> bool:
        sides, line, colour = [], "thin", "#000000"
        for option in options:
            if option in (*_SIDES, "outline", "all"):
                sides.append(option)
            elif option in (*_LINES, "none"):
                line = option
            elif re.fullmatch(_COLOUR, option):
                colour = option.upper()
            else:
                return False
        area = self.formatted()
        every_cell = "all" in sides or not sides
        for side, aspect in _SIDES.items():
            if every_cell or side in sides or "outline" in sides:
                cells = area if every_cell else _edge(area, side)
                self._look_of_cells(aspect, cells, "none" if line == "none" else f"{line} {colour}")
        return True

    def _arrange(self, words: str) -> str | None:
        """Gives what it does, as a phrase. None if the words mean nothing."""
        match words.split():
            case ["width" | "height" as name, size]:
                return self._resize(name, size)
            case ["merge" | "unmerge"]:
                return self._merge(words == "merge")
            case ["freeze" | "unfreeze"]:
                return self._freeze(words == "freeze")
            case ["hide" | "unhide"]:
                self._look_of_lines("hidden", self._whole_lines(words), words == "hide")
                return f"{words} {self._named(self.area)}"
            case ["group" | "ungroup"]:
                self._group("group" if words == "group" else "ungroup")
                return f"{words} {self._named(self.area)}"
        return None

    def _resize(self, name: str, size: str) -> str:
        if name == "width":
            lines, most, unit = self.area._replace(top=1, bottom=MAX_ROWS), _MAX_WIDTH, "characters wide"
        else:
            lines, most, unit = self.area._replace(left=1, right=MAX_COLUMNS), _MAX_HEIGHT, "points high"
        if lines == WHOLE_SHEET:
            raise Refusal(Code.INVALID, f"For a {name}, give the {'columns' if name == 'width' else 'rows'}.")
        if size == "fit":
            self._look_of_lines("size", lines, size)
            return f"fit the {name} of {self._named(lines)} to the contents"
        if not (re.fullmatch(r"[0-9]+(\.[0-9]+)?", size) and 1 <= float(size) <= most):
            raise Refusal(Code.INVALID, f"A {name} is fit, or a number from 1 to {most}.")
        points = float(size)
        if name == "width":
            points = points * _POINTS_PER_CHARACTER + _PADDING_POINTS
        self._look_of_lines("size", lines, points)
        return f"make {self._named(lines)} {size} {unit}"

    def _merge(self, merging: bool) -> str:
        sheet, area = self._planner.workbook.sheets_by_id[self.sheet.id], self.formatted()
        if merging:
            self._check_mergeable(area)
            self._planner.target(sheet, area)
        for changed in (area, *filter(area.overlap, sheet.merges)):
            self._planner.check_unlocked(sheet, changed)
        self._planner.count(area.size)
        part = LookPart(aspect="merged", ranges=[str(area)], value=merging)
        # A step of its own, since later edits may write to the cells that it parts.
        self._planner.take(WriteStep(write=SetLook(sheet=sheet.name, parts=[part]), lacks_revert=True))
        return f"{'merge' if merging else 'unmerge'} {self.place._replace(area=area)}"

    def _check_mergeable(self, area: Area) -> None:
        if area.size == 1:
            raise Refusal(Code.INVALID, "A merge takes several cells.")
        if lost := lost_in_merge(self.sheet, area):
            raise Refusal(Code.INVALID, f"A merge keeps only its first cell, and {lost} is filled. Clear that first.")
        check_cuts_no_merge(self.sheet, area)
        for table in self.sheet.items(TABLES) or ():
            if table.area.overlap(area):
                raise Refusal(Code.INVALID, f"Excel merges no cells in a table, and these are in {table.name}.")

    def _freeze(self, freezing: bool) -> str:
        if WHOLE_SHEET in self._planner.locks_on(self.sheet):
            raise locked(self.sheet, WHOLE_SHEET)
        if not freezing:
            self._planner.look(self.sheet, LookPart(aspect="frozen", ranges=[str(WHOLE_SHEET)], value=False))
            return f"unfreeze the panes of {self.sheet.name}"
        area = self.area
        if area[:2] != (1, 1) or area == WHOLE_SHEET:
            raise Refusal(Code.INVALID, "To freeze, give what stays in view: rows 1:3, columns A:B, or both as A1:B3.")
        self._planner.look(self.sheet, LookPart(aspect="frozen", ranges=[str(area)], value=True))
        if area.is_lines:
            return f"freeze {self._named(area)}"
        rows, columns = area._replace(right=MAX_COLUMNS), area._replace(bottom=MAX_ROWS)
        return f"freeze {lines_in_words(rows)} and {self._named(columns)}"

    def _group(self, op: Literal["group", "ungroup"]) -> None:
        write = GroupOrUngroup(op=op, sheet=self.sheet.name, range=str(self._whole_lines(op)))
        self._planner.check_unlocked(self.sheet, self.area)
        held = self.sheet.items(GROUPS)
        grouped = GROUPS.within(held or (), self.area)
        if write.op == "group" and any(group.level == _MAX_GROUP_LEVEL for group in grouped):
            raise Refusal(Code.INVALID, f"Excel nests groups at most {_MAX_GROUP_LEVEL} deep.")
        # An undo groups them all again.
        if write.op == "ungroup" and held is not None and sum(group.area.size for group in grouped) < self.area.size:
            raise Refusal(Code.INVALID, "Not all of these are grouped.")
        self._planner.take(WriteStep(write=write))

    def _look_of_cells(self, aspect: LookAspect, area: Area, value: LookValue) -> None:
        self._planner.check_unlocked(self.sheet, self.area)
        self._planner.count(area.size)
        self.cells |= dict.fromkeys(area.positions())
        self._planner.look(self.sheet, LookPart(aspect=aspect, ranges=[str(area)], value=value))

    def _look_of_lines(self, aspect: LookAspect, lines: Area, value: LookValue) -> None:
        self._planner.check_unlocked(self.sheet, lines)
        self._planner.count(lines.height if is_rows(lines) else lines.width)
        self._planner.look(self.sheet, LookPart(aspect=aspect, ranges=[str(lines)], value=value))

    def _whole_lines(self, verb: str) -> Area:
        if not self.area.is_lines or self.area == WHOLE_SHEET:
            raise Refusal(
                Code.INVALID, f"To {verb}, give some whole rows or columns, such as Inputs!3:5 or Inputs!C:D."
            )
        return self.area

    def _named(self, lines: Area) -> str:
        return f"{lines_in_words(lines)} on {self.sheet.name}"


def style_parts(content: str) -> Iterator[tuple[str, str]]:
    """Each style of a list, as it is written and as plain words."""
    for part in re.split(r"[,;]", content.strip().rstrip(",;")):
        yield part.strip(), " ".join(re.sub(r"[:=]", " ", part).lower().split())


def check_cuts_no_merge(sheet: Sheet, area: Area) -> None:
    for merge in sheet.merges:
        if merge.overlap(area) not in (None, merge):
            raise Refusal(
                Code.INVALID, f"It would cut through {merge}, which is merged. Leave that out, or unmerge it."
            )


def _edge(area: Area, side: str) -> Area:
    opposite = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}[side]
    return area._replace(**{opposite: getattr(area, side)})
