"""The kinds of edit that set what cells hold."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterator
from datetime import datetime

from gridmate.context.wording import figure
from gridmate.errors import Code, Refusal
from gridmate.files.number_formats import serial_date
from gridmate.proposals.coloring import in_words
from gridmate.proposals.contents import Position, content_of, own_cells, show
from gridmate.proposals.formula_access import FormulaAccess
from gridmate.proposals.plan import PlannedEdit, Planner
from gridmate.protocol.proposals import Caution, FormulaContent, Held, TextContent
from gridmate.text import numbers
from gridmate.text.phrases import count
from gridmate.workbook.addresses import Area
from gridmate.workbook.dependencies.syntax import reads_cells
from gridmate.workbook.formula_text import is_balanced
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import ARRAY_NOUNS, PROTECTION
from gridmate.workbook.values import is_number, same_value

# Excel's own limits.
_MAX_FORMULA_CHARS = 8_192
_MAX_EXACT_INTEGER = 1e15

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATA_TABLE = re.compile(r"=[\s{=(+@]*TABLE\s*\(", re.IGNORECASE)
_ONE_STRING = re.compile(r'=[\s(+]*"((?:[^"]|"")*)"[\s)]*')


class ContentEdit(PlannedEdit):
    """Sets what cells hold. Those that hold it already are left out."""

    sets_contents = True
    feeds_formulas = True
    implied_format: str | None = None

    @abstractmethod
    def contents(self, planner: Planner) -> dict[Position, Held]: ...

    def plan(self, planner: Planner) -> None:
        planner.check_unlocked(self.sheet, self.area)
        self._check_no_array()
        wanted = self.contents(planner)
        old = {at: content_of(self.sheet.cell(*at), *at) for at in wanted}
        self.cells = {at: new for at, new in wanted.items() if not same_value(old[at], new)}
        # The old contents are stored for an undo.
        planner.count(chars=sum(len(str(old[at])) for at in self.cells))
        self.write(planner)
        planner.target(self.sheet, self.area)

    def write(self, planner: Planner) -> None:
        planner.put(self.sheet, "content", self.cells)

    def loss(self) -> Caution | None:
        if emptied := sum(new is None for new in self.cells.values()):
            return Caution(kind="deletes", message=f"Empties {count(emptied, 'cell')}.")
        if blanked := sum(self._blanks(at) for at in self.cells):
            return Caution(kind="deletes", message=f"Replaces {count(blanked, 'filled cell')} with blank text.")
        if formulas := sum(self._hard_codes(at) for at in self.cells):
            return Caution(kind="overwrites", message=f"Replaces {count(formulas, 'formula')} with a constant.")
        return self._loss_of_data()

    def new_formula(self, at: Position) -> Formula | None:
        return None

    def new_format(self, at: Position) -> str | None:
        return self.sheet.cell(*at).format or self.implied_format

    def filled(self) -> list[Position]:
        return [at for at in self.cells if content_of(self.sheet.cell(*at), *at) is None]

    def replaced(self) -> list[Position]:
        old = ((at, self.sheet.cell(*at)) for at in self.cells)
        return [at for at, cell in old if cell.value is not None and not cell.formula]

    def empties(self) -> bool:
        return None in self.cells.values()

    def shown_cells(self) -> Iterator[tuple[Position, str, str]]:
        date1904 = self.stage.before.date1904
        for index, (at, new) in enumerate(self.cells.items()):
            # The first cell shows all of the content, so that nothing is approved unseen.
            after = show(new, self.new_format(at), date1904, whole=index == 0)
            yield at, show_old(self, at), after

    def every_cell(self, planner: Planner, chars_each: int = 0) -> Iterator[Position]:
        for merged in self.sheet.merges:
            if merged.overlap(self.area) not in (None, Area.of_cell(merged.top, merged.left)):
                raise Refusal(Code.INVALID, f"{merged} is merged, so only its first cell shows. Write to that alone.")
        planner.count(self.area.size, self.area.size * chars_each)
        return self.area.positions()

    def emptied(self) -> dict[Position, Held]:
        return {(row, column): None for row, column, _ in own_cells(self.sheet, self.area)}

    def _hard_codes(self, at: Position) -> bool:
        """`=1200` is as much a hard-code as 1200."""
        new = self.new_formula(at)
        return bool(self.sheet.cell(*at).formula) and not (new and reads_cells(new))

    def _blanks(self, at: Position) -> bool:
        old, new = content_of(self.sheet.cell(*at), *at), self.cells[at]
        return old is not None and _is_blank(new) and not _is_blank(old)

    def _loss_of_data(self) -> Caution | None:
        """Changing an input, or setting one line to one rate, is everyday work and passes."""
        old = {at: self.sheet.cell(*at).value for at in self.replaced()}
        texts = [at for at in old if _text_of(self.cells[at]) is not None]
        if numbers := sum(is_number(old[at]) for at in texts):
            return Caution(kind="overwrites", message=f"Replaces {count(numbers, 'number')} with text.")
        is_table = len({row for row, _ in old}) > 1 and len({column for _, column in old}) > 1
        erases_labels = sum(isinstance(value, str) for value in old.values()) > 1
        if len(set(old.values())) > 1 and (is_table or erases_labels):
            return Caution(kind="overwrites", message=f"Writes over {len(old):,} cells that hold differing data.")
        return None

    def _check_no_array(self) -> None:
        for array, kind in self.sheet.arrays:
            replaces_spill = kind == "spill" and self.area.contains(array.top, array.left)
            is_one_formula = kind == "array" and array.size == 1
            if array.overlap(self.area) and not (replaces_spill or is_one_formula):
                cause = f"{array} is one {ARRAY_NOUNS[kind]}. Its cells cannot be written one by one."
                if kind == "spill":
                    cause += " Change its first cell."
                raise Refusal(Code.INVALID, cause)


class TypedEdit(ContentEdit):
    """Its cells bring no look of their own, so they take the workbook's."""

    def plan(self, planner: Planner) -> None:
        super().plan(planner)
        # Its unlocked cells take contents, but a format would be refused.
        if not self.sheet.items(PROTECTION):
            self.imply_formats(planner)

    def imply_formats(self, planner: Planner) -> None:
        written = planner.workbook.sheets_by_id[self.sheet.id]
        cells = {at: written.cell(*at)._replace(format=self.new_format(at)) for at in self.cells}
        changes = planner.coloring.changes(self.sheet, cells)
        for at, _, aspect, old, new in changes:
            planner.imply(self.sheet, aspect, at, new, only_if=old)
        if changes:
            self.notes.append(in_words(changes))


class FormulaEdit(TypedEdit, kind="formula"):
    usage = "English A1 text. It fills the range as if dragged from its first cell."

    def contents(self, planner: Planner) -> dict[Position, Held]:
        formula = Formula.parse(read_formula(self.asked.content), self.area.top, self.area.left)
        self._formula = formula
        self.formulas = {formula}
        planner.plan.sheets |= FormulaAccess(planner.workbook).sheets_read(formula)
        places = self.every_cell(planner, len(self.asked.content))
        return {at: FormulaContent(formula=formula.text(*at)) for at in places}

    def describe(self) -> str:
        return f"Write a formula to {self.place}"

    def new_formula(self, at: Position) -> Formula:
        return self._formula


class NumberEdit(TypedEdit, kind="number"):
    usage = "1234.5, 9.5%, 2026-12-31 or TRUE, in every cell of the range."

    def contents(self, planner: Planner) -> dict[Position, Held]:
        number, self.implied_format = read_number(self.asked.content, planner.workbook.date1904)
        return dict.fromkeys(self.every_cell(planner), number)

    def imply_formats(self, planner: Planner) -> None:
        super().imply_formats(planner)
        unformatted = [at for at in self.cells if not self.sheet.cell(*at).format]
        if self.implied_format:
            for at in unformatted:
                planner.imply(self.sheet, "number_format", at, self.implied_format)

    def describe(self) -> str:
        return f"Write a number to {self.place}"


class TextEdit(ContentEdit, kind="text"):
    usage = "stays text, whatever it looks like."

    def contents(self, planner: Planner) -> dict[Position, Held]:
        text = self.asked.content
        if not text:
            return self.emptied()
        return dict.fromkeys(self.every_cell(planner, len(text)), TextContent(text=text))

    def describe(self) -> str:
        return f"Write text to {self.place}"


class ClearEdit(ContentEdit, kind="clear"):
    usage = "empties the range."
    feeds_formulas = False

    def contents(self, planner: Planner) -> dict[Position, Held]:
        return self.emptied()

    def describe(self) -> str:
        return f"Clear {self.place}"


def _text_of(content: Held) -> str | None:
    """`="x"` is as much a text as x."""
    if isinstance(content, FormulaContent):
        match = _ONE_STRING.fullmatch(content.formula)
        return match[1] if match else None
    return content.text if isinstance(content, TextContent) else None


def _is_blank(content: Held) -> bool:
    text = _text_of(content)
    return text is not None and all(char.isspace() or not char.isprintable() for char in text)


def show_old(edit: PlannedEdit, at: Position) -> str:
    """What a cell holds before the edit. A formula comes with its value."""
    cell = edit.sheet.cell(*at)
    date1904 = edit.stage.before.date1904
    content = show(content_of(cell, *at), cell.format, date1904)
    if cell.formula and cell.value not in (None, ""):
        return f"{content} ({figure(cell, date1904)[:40]})"
    return content


def read_formula(content: str) -> str:
    text = "=" + content.strip().removeprefix("=")
    if text == "=" or len(text) > _MAX_FORMULA_CHARS:
        raise Refusal(Code.INVALID, f"A formula has from 1 to {_MAX_FORMULA_CHARS:,} characters.")
    if _DATA_TABLE.match(text):
        cause = "An add-in cannot make a data table, and Excel takes no TABLE() as a formula."
        raise Refusal(Code.INVALID, f"{cause} Use the kind sensitivity, which writes such a table as values.")
    if not is_balanced(text):
        raise Refusal(Code.INVALID, "The formula's brackets or quotation marks do not balance.")
    return text


def read_number(content: str, date1904: bool) -> tuple[int | float, str | None]:
    """The number, and the format that its spelling implies for a cell that has none."""
    text = content.strip()
    if text.upper() in ("TRUE", "FALSE"):
        return text.upper() == "TRUE", None
    if _ISO_DATE.fullmatch(text):
        return _read_date(text, date1904), "yyyy-mm-dd"
    written = numbers.read_number(text)
    reading = written.reading(".") if written and written.is_bare else None
    if reading is None or not math.isfinite(reading.value):
        raise Refusal(Code.INVALID, f"{content[:40]!r} is not a number. Write it like 1234.5, 9.5% or 2026-12-31.")
    number = reading.value
    # The only scale of a bare number is its percent sign.
    implied = _percent_format(reading.decimals) if reading.scale else None
    if number.is_integer() and abs(number) < _MAX_EXACT_INTEGER:
        return int(number), implied
    return number, implied


def _percent_format(decimals: int) -> str:
    return f"0.{'0' * decimals}%" if decimals else "0%"


def _read_date(text: str, date1904: bool) -> int | float:
    try:
        serial = serial_date(datetime.fromisoformat(text), date1904)
    except ValueError:
        serial = -1
    if serial < 0:
        raise Refusal(Code.INVALID, f"{text} is not a date that Excel can hold.")
    return serial
