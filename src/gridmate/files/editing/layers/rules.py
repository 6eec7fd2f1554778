"""The writes of validation and of conditional formats.

A sheet has each in two places: where the standard puts them, and in an extension for what Excel 2007 could not do.
"""

import re
from collections.abc import Iterable
from typing import TypeVar
from xml.etree import ElementTree

from lxml import etree

from gridmate.errors import Code, Refusal
from gridmate.files.editing import markup
from gridmate.files.editing.layers.reading_back import as_read, plain
from gridmate.files.editing.layers.templates import attribute, new_id
from gridmate.files.editing.markup import NAMESPACES, Element, tag
from gridmate.files.editing.sheet import EditedSheet
from gridmate.files.editing.step import Reading, Step
from gridmate.files.editing.styles import color_element
from gridmate.files.styles import Styles
from gridmate.files.xlsx_book import escaped, unescaped
from gridmate.files.xlsx_rules import OPERATORS, VALIDATION_TEXTS, conditional_formats_of, validations_of
from gridmate.protocol.changes import ConditionalFormatEntry, SetConditionalFormats, SetValidations, ValidationEntry
from gridmate.protocol.rules import AddOrDeleteConditionalFormat, RuleReading, SetValidation
from gridmate.workbook.addresses import Area
from gridmate.workbook.areas import bounds
from gridmate.workbook.formula_text import QUOTED_NAME, STRING
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layers import CONDITIONAL_FORMATS, ConditionalFormat

STORED_OPERATORS = {operator: stored for stored, operator in OPERATORS.items()}

_FORMATS_EXTENSION = "{78C0D931-6437-407d-A8EE-F0AAD7539E65}"
_STORED_KINDS = {"any": "none", "text_length": "textLength", "formula": "expression", "cell_value": "cellIs"}
_QUOTED = re.compile(f"{STRING}|{QUOTED_NAME}")

_Entry = TypeVar("_Entry", ValidationEntry, ConditionalFormatEntry)


def validation(step: Step, write: SetValidation) -> Reading:
    sheet, area = step.book.sheet(write.sheet), Area.parse(write.range)
    sheet.refuse_if_protected()
    before = _found_validations(sheet, area)
    for element in _elements(sheet, "dataValidation"):
        _cut(element, area)
    for rule in write.rules:
        listing = sheet.child("dataValidations")
        listing.append(_validation_element(sheet, rule))
        markup.recount(listing)
    return Reading(rule=RuleReading(before=before, after=_found_validations(sheet, area)))


def conditional_format(step: Step, write: AddOrDeleteConditionalFormat) -> Reading:
    sheet = step.book.sheet(write.sheet)
    sheet.refuse_if_protected("formatCells")
    areas = _areas(write.rule.ranges)
    before = _found_formats(sheet, areas)
    if write.op == "conditional_format":
        _add_format(sheet, write.rule, write.position)
    else:
        _delete_format(sheet, write.rule)
    return Reading(rule=RuleReading(before=before, after=_found_formats(sheet, areas)))


def _found_validations(sheet: EditedSheet, area: Area) -> SetValidations:
    rules = validations_of(map(plain, _elements(sheet, "dataValidation")), as_read(sheet.book))
    return SetValidations(sheet=sheet.name, items=_touching(rules, [area]))


def _validation_element(sheet: EditedSheet, rule: ValidationEntry) -> Element:
    element = markup.new("dataValidation", type=_STORED_KINDS.get(rule.kind, rule.kind), showInputMessage="1")
    if rule.operator:
        element.set("operator", STORED_OPERATORS[rule.operator])
    if rule.alert != "none":
        element.attrib.update({"showErrorMessage": "1", "errorStyle": rule.alert})
    if rule.allow_blank:
        element.set("allowBlank", "1")
    if not rule.dropdown:
        # The attribute means the opposite of its name.
        element.set("showDropDown", "1")
    for field, name in VALIDATION_TEXTS.items():
        if text := getattr(rule, field):
            element.set(name, attribute(text))
    element.set("sqref", _listed(_areas(rule.ranges)))
    typed_list = '"' + ",".join(rule.choices).replace('"', '""') + '"'
    for number, stored in enumerate([escaped(typed_list)] if rule.choices else _stored_formulas(sheet, rule), 1):
        markup.append(element, f"formula{number}").text = stored
    return element


def _cut(rule: Element, hole: Area) -> None:
    """Takes the area out of a validation's ranges."""
    holder = rule.find(tag("xm:sqref"))
    old = _areas((rule.get("sqref", "") if holder is None else holder.text or "").split())
    kept = [part for area in old for part in area.without(hole)]
    if kept == old:
        return
    if not kept:
        markup.remove_with_empty_lists(rule)
        return
    if holder is None:
        rule.set("sqref", _listed(kept))
    else:
        holder.text = _listed(kept)
    for formula in rule.iter(tag("formula1"), tag("formula2"), tag("xm:f")):
        formula.text = escaped(_seen_from(unescaped(formula.text or ""), bounds(*old), bounds(*kept)))


def _found_formats(sheet: EditedSheet, areas: list[Area]) -> SetConditionalFormats:
    return SetConditionalFormats(sheet=sheet.name, items=_touching((entry for _, entry in _formats(sheet)), areas))


def _formats(sheet: EditedSheet) -> list[tuple[Element, ConditionalFormatEntry]]:
    """Each `cfRule` with how it reads, in order of priority."""
    book = as_read(sheet.book)
    styles = Styles(book)
    found: list[tuple[Element, ConditionalFormatEntry]] = []
    for block in _elements(sheet, "conditionalFormatting"):
        ranges = block.get("sqref") or block.findtext(tag("xm:sqref"), "")
        for rule in block:
            alone = ElementTree.Element("conditionalFormatting", sqref=ranges)
            alone.append(plain(rule))
            found += ((rule, entry) for entry in conditional_formats_of([alone], book, styles))
    return sorted(found, key=lambda each: int(each[0].attrib["priority"]))


def _add_format(sheet: EditedSheet, rule: ConditionalFormatEntry, position: int) -> None:
    if rule.kind not in ("formula", "cell_value"):
        raise Refusal(Code.INVALID, f"A file cannot take a conditional format of the kind {rule.kind!r}.")
    ranked = [each for each in _elements(sheet, "cfRule") if each.get("priority")]
    ranked.sort(key=lambda each: int(each.attrib["priority"]))
    reads_other_sheets = any(each.prefix for text in rule.formulas for each in Formula.parse(text, 1, 1).references)
    element = _add_newer_format(sheet, rule) if reads_other_sheets else _add_standard_format(sheet, rule)
    element.set("type", _STORED_KINDS[rule.kind])
    if rule.operator:
        element.set("operator", STORED_OPERATORS[rule.operator])
    if rule.stop:
        element.set("stopIfTrue", "1")
    ranked.insert(position, element)
    for priority, each in enumerate(ranked, 1):
        each.set("priority", str(priority))


def _add_standard_format(sheet: EditedSheet, rule: ConditionalFormatEntry) -> Element:
    block = sheet.add_child(markup.new("conditionalFormatting", sqref=_listed(_areas(rule.ranges))))
    style = sheet.book.styles.rule_style_id(_style(sheet, rule, markup.new("dxf")))
    element = markup.append(block, "cfRule", dxfId=str(style))
    for stored in _stored_formulas(sheet, rule):
        markup.append(element, "formula").text = stored
    return element


def _add_newer_format(sheet: EditedSheet, rule: ConditionalFormatEntry) -> Element:
    listing = sheet.root.find("m:extLst/m:ext/x14:conditionalFormattings", NAMESPACES)
    if listing is None:
        extension = etree.Element(tag("ext"), uri=_FORMATS_EXTENSION, nsmap={"x14": NAMESPACES["x14"]})
        # Excel has this extension before all others.
        sheet.child("extLst").insert(0, extension)
        listing = markup.append(extension, "x14:conditionalFormattings")
    block = etree.SubElement(listing, tag("x14:conditionalFormatting"), nsmap={"xm": NAMESPACES["xm"]})
    element = markup.append(block, "x14:cfRule", id=new_id())
    for stored in _stored_formulas(sheet, rule):
        markup.append(element, "xm:f").text = stored
    _style(sheet, rule, markup.append(element, "x14:dxf"))
    markup.append(block, "xm:sqref").text = _listed(_areas(rule.ranges))
    return element


def _style(sheet: EditedSheet, rule: ConditionalFormatEntry, dxf: Element) -> Element:
    """Fills the `dxf` in, and gives it back."""
    switches = [name for name, is_set in (("b", rule.bold), ("i", rule.italic), ("strike", rule.strike)) if is_set]
    if switches or rule.font:
        font = markup.append(dxf, "font")
        font.extend(map(markup.new, switches))
        if rule.font:
            font.append(color_element("color", rule.font))
    if rule.number_format:
        format_id = sheet.book.styles.format_id(rule.number_format)
        markup.append(dxf, "numFmt", numFmtId=str(format_id), formatCode=rule.number_format)
    if rule.fill:
        # Unlike a cell's, a rule's solid fill is its background colour.
        markup.append(markup.append(dxf, "fill"), "patternFill").append(color_element("bgColor", rule.fill))
    return dxf


def _delete_format(sheet: EditedSheet, rule: ConditionalFormatEntry) -> None:
    """The hub takes neighbours that differ only in their ranges for one rule, so it may be several of the file's."""
    wanted = _items(rule)
    matching = []
    for element, entry in _formats(sheet):
        if _items(entry) <= wanted:
            wanted -= _items(entry)
            matching.append(element)
    if not wanted:
        # A data bar's newer settings are a second rule, which the first names.
        extended = {name.text for element in matching for name in element.iter(tag("x14:id"))}
        matching += (element for element in _elements(sheet, "cfRule") if element.get("id", "") in extended)
        for element in matching:
            markup.remove_with_empty_lists(element)


def _items(rule: ConditionalFormatEntry) -> set[ConditionalFormat]:
    return set(CONDITIONAL_FORMATS.read(CONDITIONAL_FORMATS.change_of("Sheet", [rule]), 0) or ())


def _stored_formulas(sheet: EditedSheet, rule: ValidationEntry | ConditionalFormatEntry) -> list[str]:
    """A file has them for the top left corner of all the rule's ranges together."""
    areas = _areas(rule.ranges)
    stored = []
    for formula in rule.formulas:
        # Excel takes none of these in a rule, and would repair the file.
        if set(_QUOTED.sub("", formula)) & set("[{"):
            cause = "A rule cannot have a table's column, another file or a list in braces in its formula"
            raise Refusal(Code.INVALID, f"{cause}, as {formula[:80]} has. Give a range or a defined name instead.")
        shown = _seen_from(formula, areas[0], bounds(*areas))
        stored.append(escaped(sheet.book.formulas.text(shown, sheet)))
    return stored


def _seen_from(formula: str, old: Area, new: Area) -> str:
    return Formula.parse(formula, old.top, old.left).text(new.top, new.left)


def _elements(sheet: EditedSheet, name: str) -> list[Element]:
    holders = sheet.root.iterchildren(tag("conditionalFormatting"), tag("dataValidations"), tag("extLst"))
    return [element for holder in holders for element in holder.iter(tag(name), tag(f"x14:{name}"))]


def _touching(rules: Iterable[_Entry], areas: list[Area]) -> list[_Entry]:
    return [rule for rule in rules if any(own.overlap(area) for own in _areas(rule.ranges) for area in areas)]


def _areas(addresses: Iterable[str]) -> list[Area]:
    return [Area.parse(address) for address in addresses]


def _listed(areas: Iterable[Area]) -> str:
    return " ".join(map(markup.reference, areas))
