"""What an .xlsx says about the workbook as a whole: its sheets, names, tables and settings."""

import copy
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element

from gridmate.errors import Code, Refusal
from gridmate.files.escapes import escaped as escaped
from gridmate.files.escapes import unescaped as unescaped
from gridmate.files.number_formats import format_code
from gridmate.files.package import Package, damaged, is_on
from gridmate.files.stored_formulas import shown_formula
from gridmate.protocol.changes import (
    MAX_FORMULA_CHARS,
    MAX_SHEETS,
    Calculation,
    NameEntry,
    SetProperties,
    TableEntry,
    Visibility,
)

STYLE_LISTS = {"numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs"}
NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\\x00-\x1f\ud800-\udfff]")

_VISIBILITY: dict[str | None, Visibility] = {"hidden": "hidden", "veryHidden": "very_hidden"}
_CALCULATION: dict[str | None, Calculation] = {"manual": "manual", "autoNoTable": "automatic_except_tables"}
_OTHER_PACKAGES = {
    "index/document.iwa": "an Apple Numbers file",
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
}


@dataclass(frozen=True)
class SheetPart:
    name: str
    part: str
    visibility: Visibility


def unsupported(kind: str) -> Refusal:
    return Refusal(Code.UNREADABLE, f"This is {kind}, which Gridmate cannot read. Save it as .xlsx or CSV.")


def encrypted() -> Refusal:
    cause = "The workbook is encrypted, with a password or a sensitivity label."
    return Refusal(Code.UNREADABLE, f"{cause} Open it in Excel and save a copy without that.")


def check_sheet_count(count: int) -> None:
    if count > MAX_SHEETS:
        raise Refusal(Code.TOO_LARGE, f"The workbook has more than {MAX_SHEETS:,} sheets, which is the limit.")


def check_sheet_names(names: list[str]) -> None:
    if not names:
        raise Refusal(Code.UNREADABLE, "The workbook has no worksheets.")
    if len({name.casefold() for name in names}) < len(names):
        raise damaged("two sheets have the same name")
    if any(map(NOT_IN_SHEET_NAMES.search, names)):
        raise damaged("a sheet's name has a character that Excel does not allow")


class Book:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.part = _workbook_part(package)
        self._links = package.links(self.part)
        self._entries: dict[str, list[Element]] = {}
        for _, element in package.elements(self.part, {"sheets", "definedNames", "externalReferences"}):
            self._entries.setdefault(element.tag, []).append(element)
        self.sheets = self._worksheets()
        self.linked_books = [self._linked_path(entry) for entry in self._entries.get("externalReference", [])]
        self.date1904 = is_on(self._setting("workbookPr", "date1904"))
        self.asks_to_be_calculated = is_on(self._setting("calcPr", "fullCalcOnLoad"))

    def in_package(self, package: Package) -> "Book":
        """With all that is read so far. The package is one of the same file."""
        book = copy.copy(self)
        book.package = package
        return book

    def active_sheet(self) -> str | None:
        views = [view for views in self._entries.get("bookViews", []) for view in views]
        return self._tab_names().get(views[0].get("activeTab", "0") if views else "0")

    def part_of_kind(self, kind: str) -> str | None:
        parts = (link.target for link in self._links.values() if link.kind == kind)
        return next((part for part in parts if part in self.package), None)

    def chart_sheets(self) -> Iterator[tuple[str, str]]:
        """Each one's name and part."""
        for tab in self._entries["sheet"]:
            if (link := self._links.get(link_id(tab))) and link.kind == "chartsheet":
                yield unescaped(tab.attrib["name"]), link.target

    def chart_name(self, name: str) -> str | None:
        """What one of the hidden names stands for by which newer charts give their ranges."""
        if not name.startswith("_xlchart"):
            return None
        return next((each.text for each in self._entries.get("definedName", []) if each.get("name") == name), None)

    def has_name(self, name: str) -> bool:
        return any(each.get("name", "").casefold() == name.casefold() for each in self._entries.get("definedName", []))

    def shown(self, stored: str) -> str:
        """A stored formula as Excel shows it."""
        return shown_formula(unescaped(stored), self.linked_books)[:MAX_FORMULA_CHARS]

    def properties(self) -> SetProperties:
        return SetProperties(
            calculation=_CALCULATION.get(self._setting("calcPr", "calcMode"), "automatic"),
            iterative=is_on(self._setting("calcPr", "iterate")),
            date1904=self.date1904,
            values_only=False,
        )

    def names(self) -> Iterator[NameEntry]:
        """Leaves out Excel's own names, and hidden ones that point at no cell here, which are add-ins' notes."""
        tabs = self._tab_names()
        worksheets = {None, *(sheet.name for sheet in self.sheets)}
        for entry in self._entries.get("definedName", []):
            name = unescaped(entry.get("name", ""))
            stored = unescaped(entry.text or "")
            sheet = tabs.get(entry.attrib["localSheetId"], "") if "localSheetId" in entry.attrib else None
            points_here = "!" in stored and "#REF!" not in stored and "[" not in stored
            wanted = not name.startswith("_xl") and (points_here or not is_on(entry.get("hidden")))
            if name and stored and wanted and sheet in worksheets:
                refers_to = shown_formula(stored, self.linked_books)[:MAX_FORMULA_CHARS]
                yield NameEntry(name=name, refers_to=refers_to, sheet=sheet)

    def tables(self) -> Iterator[TableEntry]:
        for sheet in self.sheets:
            for link in self.package.links(sheet.part).values():
                if link.kind == "table" and link.target in self.package:
                    *_, (_, table) = self.package.elements(link.target)
                    yield TableEntry(
                        name=unescaped(table.get("displayName") or table.attrib["name"]),
                        sheet=sheet.name,
                        range=table.attrib["ref"],
                        header=table.get("headerRowCount") != "0",
                        totals=table.get("totalsRowCount", "0") != "0",
                    )

    @cached_property
    def style_lists(self) -> defaultdict[str, list[Element]]:
        """The entries of each, such as `fonts`."""
        lists = defaultdict(list)
        if part := self.part_of_kind("styles"):
            for parent, entry in self.package.elements(part, STYLE_LISTS | {"colors"}):
                lists[parent].append(entry)
        return lists

    def number_formats(self) -> dict[str | None, str | None]:
        """By the style number that a cell gives."""
        custom = {int(entry.attrib["numFmtId"]): entry.get("formatCode", "") for entry in self.style_lists["numFmts"]}
        format_ids = [int(entry.get("numFmtId", 0)) for entry in self.style_lists["cellXfs"]]
        codes: dict[str | None, str | None] = {str(at): format_code(id_, custom) for at, id_ in enumerate(format_ids)}
        return codes | {None: codes.get("0")}

    def _tab_names(self) -> dict[str, str]:
        return {str(index): unescaped(tab.attrib["name"]) for index, tab in enumerate(self._entries["sheet"])}

    def _setting(self, tag: str, attribute: str) -> str | None:
        elements = self._entries.get(tag, [])
        return elements[0].get(attribute) if elements else None

    def _worksheets(self) -> list[SheetPart]:
        tabs = self._entries.get("sheet", [])
        check_sheet_count(len(tabs))
        sheets = []
        for tab in tabs:
            # Chart sheets hold no cells, and the tab of a VBA module has no part.
            if (link := link_id(tab)) and self._links[link].kind == "worksheet":
                visibility = _VISIBILITY.get(tab.get("state"), "visible")
                sheets.append(SheetPart(unescaped(tab.attrib["name"]), self._links[link].target, visibility))
        check_sheet_names([sheet.name for sheet in sheets])
        return sheets

    def _linked_path(self, entry: Element) -> str:
        link = self._links.get(link_id(entry))
        paths = self.package.links(link.target) if link else {}
        return paths[min(paths)].target[:2_000] if paths else ""


def link_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith(":id")), "")


def _workbook_part(package: Package) -> str:
    for part, kind in _OTHER_PACKAGES.items():
        if part in package:
            raise unsupported(kind)
    named = [link.target for link in package.links("").values() if link.kind == "officeDocument"]
    for part in (*named, "xl/workbook.xml"):
        if part in package:
            return part
    raise Refusal(Code.UNREADABLE, "This is a zip with no workbook in it. Unpack it, and open the .xlsx or CSV inside.")
