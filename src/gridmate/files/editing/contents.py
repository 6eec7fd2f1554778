"""What the cells of an edited sheet hold: values, formulas, and the shared formulas and arrays that span cells."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from lxml import etree

from gridmate.files.editing import markup
from gridmate.files.editing.markup import NAMESPACES, Element, area_of, tag
from gridmate.files.editing.storing import saved_text
from gridmate.files.editing.strings import text_of
from gridmate.files.stored_formulas import shown_formula
from gridmate.files.xlsx_book import escaped, unescaped
from gridmate.files.xlsx_cells import data_table_formula, typed_value
from gridmate.protocol.changes import ArrayKind, CellError
from gridmate.protocol.proposals import FormulaContent, Held, TextContent
from gridmate.workbook.addresses import Area
from gridmate.workbook.formulas import Formula
from gridmate.workbook.values import SAVED_ERRORS, Value

if TYPE_CHECKING:
    from gridmate.files.editing.sheet import EditedSheet

FORMULA = tag("f")
VALUE = tag("v")

_INLINE = tag("is")
_TEXT = tag("t")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_FORMULAS_OF_KIND = etree.XPath("m:sheetData/m:row/m:c/m:f[@t=$kind]", namespaces=NAMESPACES)
_FIRST_SHARED = etree.XPath("m:sheetData/m:row/m:c/m:f[@t='shared'][text()]", namespaces=NAMESPACES)


class StoredArray(NamedTuple):
    area: Area
    kind: ArrayKind


class Contents:
    def __init__(self, sheet: "EditedSheet") -> None:
        self._sheet = sheet
        self._book = sheet.book

    def held(self, row: int, column: int) -> Held:
        """As a pane reads it: the formula if there is one, and else the value."""
        cell = self._sheet.find_cell(row, column)
        if cell is None or not len(cell):
            return None
        if cell[0].tag == FORMULA and (formula := self.formula(row, column)):
            return FormulaContent(formula=formula)
        value = self._value_of(cell)
        if isinstance(value, str):
            return TextContent(text=value) if value else None
        return value

    def value(self, row: int, column: int) -> Value:
        """Of a formula, the one that was saved with it."""
        cell = self._sheet.find_cell(row, column)
        return None if cell is None else self._value_of(cell)

    def formula(self, row: int, column: int) -> str | None:
        """As Excel shows it."""
        cell = self._sheet.find_cell(row, column)
        element = None if cell is None else cell.find(FORMULA)
        if element is None:
            return None
        if element.get("t") == "dataTable":
            return data_table_formula(element.get)
        stored = self.stored_formula(element, row, column)
        return shown_formula(stored, self._book.linked_books) if stored else None

    def stored_formula(self, element: Element, row: int, column: int) -> str:
        """The text of the `f` in that cell, even if it only names a shared formula."""
        if not element.text and element.get("t") == "shared":
            return self._shared[element.get("si")].text(row, column)
        return unescaped(element.text or "")

    @cached_property
    def arrays(self) -> dict[tuple[int, int], StoredArray]:
        """By their first cells. A formula that could spill is among them, even while it gives one value."""
        arrays = {}
        for stored_kind in ("array", "dataTable"):
            for element in _FORMULAS_OF_KIND(self._sheet.root, kind=stored_kind):
                place = self._place_of(element)
                kind: ArrayKind = "spill" if element.getparent().get("cm") else "array"
                area = area_of(element.get("ref") or markup.reference(Area.of_cell(*place)))
                arrays[place] = StoredArray(area, kind if stored_kind == "array" else "data_table")
        return arrays

    def put(self, row: int, column: int, content: Held) -> None:
        """The cell keeps its style. A formula has no value until one is set. A bare string is a text."""
        if content is None and self._sheet.find_cell(row, column) is None:
            return
        cell = self._sheet.cell(row, column)
        if isinstance(content, FormulaContent):
            self._put_formula(cell, row, column, content.formula)
            return
        if len(cell):
            self._empty(cell, row, column)
        self._write_value(cell, content.text if isinstance(content, TextContent) else content)

    def clear(self, area: Area) -> None:
        for row, column, _ in list(self._sheet.cells(area)):
            self.put(row, column, None)

    def set_spill(self, area: Area) -> None:
        """Marks the formula in the area's first cell as one that may spill, and that now fills the area."""
        cell = self._sheet.cell(area.top, area.left)
        formula = cell.find(FORMULA)
        assert formula is not None
        self.unshare(formula)
        formula.attrib.update({"t": "array", "ref": markup.reference(area)})
        if not cell.get("cm"):
            cell.set("cm", self._book.dynamic_array_mark)
        self.arrays[area.top, area.left] = StoredArray(area, "spill")

    def set_result(self, row: int, column: int, value: Value) -> None:
        """The value of a formula, or of a cell that an array fills. None leaves it with no value."""
        cell = self._sheet.cell(row, column)
        self._remove_value(cell)
        if isinstance(value, str):
            cell.set("t", "str")
            _set_text(etree.SubElement(cell, VALUE), value)
        else:
            self._write_value(cell, value)

    def unshare(self, element: Element) -> None:
        """Gives each cell that shares this `f`'s formula a text of its own."""
        if element.get("t") != "shared":
            return
        formula = self._shared[element.get("si")]
        for sharer in self._sharers.pop(element.get("si")):
            if sharer.getparent() is not None:
                sharer.text = escaped(formula.text(*self._place_of(sharer)))
                etree.strip_attributes(sharer, "t", "si", "ref")

    @cached_property
    def _shared(self) -> dict[str | None, Formula]:
        firsts = _FIRST_SHARED(self._sheet.root)
        return {first.get("si"): Formula.parse(unescaped(first.text), *self._place_of(first)) for first in firsts}

    @cached_property
    def _sharers(self) -> dict[str | None, list[Element]]:
        sharers: dict[str | None, list[Element]] = {}
        for element in _FORMULAS_OF_KIND(self._sheet.root, kind="shared"):
            sharers.setdefault(element.get("si"), []).append(element)
        return sharers

    def _place_of(self, formula: Element) -> tuple[int, int]:
        cell = formula.getparent()
        assert cell is not None
        return self._sheet.place_of(cell)

    def _value_of(self, cell: Element) -> Value:
        kind = cell.get("t")
        saved = None
        # Several times as quick as `find`, and a large result is read back cell by cell.
        for element in cell:
            if element.tag == VALUE:
                saved = element.text
            elif kind == "inlineStr" and element.tag == _INLINE:
                return text_of(element)
        if kind == "s" and saved:
            return self._book.strings.text(abs(int(saved)))
        return typed_value(kind, saved, self._book.original.date1904)

    def _put_formula(self, cell: Element, row: int, column: int, shown: str) -> None:
        stored = self._book.formulas.stored(shown, self._sheet, row, column)
        may_spill = stored.uses_arrays and not (
            self._is_beside_older_twin(stored.formula, row, column)
            or self._book.is_older_formula(Formula.parse(shown, row, column))
        )
        self._empty(cell, row, column)
        formula = etree.SubElement(cell, FORMULA)
        formula.text = escaped(saved_text(stored.formula, row, column))
        if may_spill:
            self.set_spill(Area.of_cell(row, column))

    def _is_beside_older_twin(self, formula: Formula, row: int, column: int) -> bool:
        """In an older model, `=Sales-Costs` takes one cell of each named row. Filled on, it must do the same."""
        for place in ((row, column), (row, column - 1), (row - 1, column), (row, column + 1), (row + 1, column)):
            cell = self._sheet.find_cell(*place)
            twin = None if cell is None else cell.find(FORMULA)
            if (
                twin is not None
                and twin.get("t") != "array"
                and self.stored_formula(twin, *place) == formula.text(*place)
            ):
                return True
        return False

    def _empty(self, cell: Element, row: int, column: int) -> None:
        if (formula := cell.find(FORMULA)) is not None:
            if formula.text:
                self.unshare(formula)
            if formula.get("t") in ("array", "dataTable"):
                self.arrays.pop((row, column), None)
            cell.remove(formula)
            cell.attrib.pop("cm", "")
            self._book.drop_calculation_chain()
        self._remove_value(cell)

    def _remove_value(self, cell: Element) -> None:
        if cell.get("t") == "s":
            self._book.strings.release(cell)
        for element in list(cell.iterchildren(VALUE, _INLINE)):
            cell.remove(element)
        # `vm` names a value that the cell cannot hold itself, such as a picture or a #SPILL!.
        for attribute in ("t", "vm"):
            cell.attrib.pop(attribute, "")

    def _write_value(self, cell: Element, value: Value) -> None:
        if value is None or value == "":
            return
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            _set_text(etree.SubElement(etree.SubElement(cell, _INLINE), _TEXT), value)
            return
        element = etree.SubElement(cell, VALUE)
        if isinstance(value, bool):
            cell.set("t", "b")
            element.text = str(int(value))
        elif isinstance(value, CellError):
            cell.set("t", "e")
            # Excel too stores a newer error, such as #SPILL!, as this one. It tells which in a part of its own.
            element.text = value.error if value.error in SAVED_ERRORS else "#VALUE!"
        else:
            element.text = repr(value).removesuffix(".0")


def _set_text(element: Element, text: str) -> None:
    element.text = escaped(text)
    if text != text.strip():
        element.set(_SPACE, "preserve")
