"""Where addresses live in a file, outside its cells, and how each follows a change.

`_PLACES` is by an element's local name, so one entry serves the same element in a sheet, in a table, and in the
extensions of later versions of Excel.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from gridmate.files.editing import markup
from gridmate.files.editing.book import cannot_edit
from gridmate.files.editing.markup import Element, area_of, local_name, tag
from gridmate.files.editing.stored_table import StoredTable
from gridmate.files.editing.storing import saved_text
from gridmate.files.editing.structure import anchors, views
from gridmate.files.editing.structure.change import Change
from gridmate.files.xlsx_book import escaped, unescaped
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area
from gridmate.workbook.areas import bounds
from gridmate.workbook.effects import LinesShifted
from gridmate.workbook.following import moved_name
from gridmate.workbook.formulas import BROKEN, Formula, Reference, Span
from gridmate.workbook.shifting import Shift

Position = tuple[int, int]

_CELLS = tag("sheetData")
_TEXT = ""
"""In place of an attribute's name."""


class _Origin(NamedTuple):
    """The cell for which a formula is written, before the change and after it."""

    before: Position
    kept: Position
    """A cell that has the formula too and is not deleted, in the addresses before the change."""
    after: Position


class _Scope(NamedTuple):
    part: str
    change: Change
    shift: Shift | None
    """Only in the parts of the shifted sheet."""
    origin: _Origin


def follow_in_part(root: Element, part: str, change: Change, *, at_home: bool) -> None:
    """A part is `at_home` if it belongs to the sheet whose lines are shifted."""
    shift = change.shift if at_home else None
    _walk(root, _Scope(part, change, shift, _fixed_origin(shift)))


def _walk(element: Element, scope: _Scope) -> None:
    """Children come first, since some go by the old range of their parent."""
    name = local_name(element)
    if name in _ORIGINS:
        scope = scope._replace(origin=_ORIGINS[name](element, scope.shift))
    for child in list(element):
        if child.tag != _CELLS:
            _walk(child, scope)
    if name in _PLACES:
        for follow in _PLACES[name]:
            follow(element, scope)
    elif scope.shift and (element.get("ref") or element.get("sqref")):
        raise cannot_edit(scope.part, f"has addresses in <{name}>, which Gridmate does not know how to move")


def _fixed_origin(shift: Shift | None) -> _Origin:
    """For a formula that is in no cell, and whose references mean what they say."""
    return _Origin((1, 1), (1, 1), (shift and shift.position(1, 1)) or (1, 1))


def _origin_of_rule(rule: Element, shift: Shift | None) -> _Origin:
    """A rule's formulas are written for the top left corner of all its ranges together."""
    areas = _areas(rule.get("sqref") or rule.findtext(tag("xm:sqref")))
    kept = [area for area in areas if not shift or shift.area(area)]
    if not kept:
        return _fixed_origin(shift)
    corner = bounds(*areas)[:2]
    if not shift:
        return _Origin(corner, corner, corner)
    return _Origin(corner, shift.first_kept(kept[0])[:2], bounds(*filter(None, map(shift.area, kept)))[:2])


def _origin_of_column(formula: Element, shift: Shift | None) -> _Origin:
    """A calculated column's formula is written for the table's first row of data."""
    if not shift or shift.axis == "columns":
        return _fixed_origin(shift)
    table = StoredTable("", formula.getroottree().getroot())
    top = (shift.area(table.area) or table.area).top + table.has_header
    return _Origin((table.body.top, 1), (shift.first_kept(table.body).top, 1), (top, 1))


def _areas(listed: str | None) -> list[Area]:
    return [area_of(each) for each in (listed or "").split()]


def _get(element: Element, holder: str) -> str:
    return (element.get(holder) if holder else element.text) or ""


def _set(element: Element, holder: str, text: str) -> None:
    if holder:
        element.set(holder, text)
    else:
        element.text = text


def _follow_ranges(holder: str, element: Element, scope: _Scope, *, grows: bool = False, least: int = 1) -> None:
    """The element goes with the last of its cells. One that `grows` takes in the lines inserted just after it."""
    if not scope.shift or not (areas := _areas(_get(element, holder))):
        return
    moved = [area for area in map(scope.shift.area, areas) if area and area.size >= least]
    if grows and scope.change.inherits:
        moved = [_grown(area, scope.shift) for area in moved]
    if not moved:
        markup.remove_with_empty_lists(element if holder else _parent(element))
    elif moved != areas:
        _set(element, holder, " ".join(map(markup.reference, moved)))


def _grown(area: Area, shift: Shift) -> Area:
    end = "bottom" if shift.axis == "rows" else "right"
    if shift.by < 0 or getattr(area, end) != shift.at - 1:
        return area
    return area._replace(**{end: min(shift.at - 1 + shift.by, shift.edge)})


def _follow_lasting_range(holder: str, element: Element, shift: Shift | None) -> None:
    """It stays as it is if all its cells are deleted."""
    if shift and (written := element.get(holder)):
        area = area_of(written)
        if (moved := shift.area(area)) and moved != area:
            element.set(holder, markup.reference(moved))


def _followed(text: str, scope: _Scope, *, is_name: bool = False) -> str:
    """Excel takes a relative reference of a rule round the sheet's edge: above A1 lies A1048576."""
    change, origin = scope.change, scope.origin
    old = Formula.parse(unescaped(text), *origin.before)
    if change.shift and is_name:
        new = moved_name(LinesShifted(0, change.subject, change.shift), old)
    elif change.shift:
        new = old.rewritten(lambda reference: _shifted(reference, scope))
    else:
        new = change.rewrite(old, *origin.kept, False)
    if new == old and origin.before == origin.after:
        return text
    return escaped(saved_text(new, *origin.after))


def _shifted(reference: Reference, scope: _Scope) -> Reference | None:
    shift = scope.change.shift
    assert shift
    span = reference.rows if shift.axis == "rows" else reference.columns
    is_relative = span is not None and not (span.first_fixed or span.last_fixed)
    if not (span and is_relative and abs(span.first) > shift.edge // 2):
        alone = scope.change.rewrite(Formula(("", ""), (reference,)), *scope.origin.kept, bool(scope.shift))
        if alone.literals != ("", ""):
            return None
        reference = alone.references[0]
    row, column = scope.origin.after
    rows, columns = _wrapped(reference.rows, row, MAX_ROWS), _wrapped(reference.columns, column, MAX_COLUMNS)
    return reference._replace(rows=rows, columns=columns)


def _wrapped(span: Span | None, origin: int, edge: int) -> Span | None:
    if span is None:
        return None
    first, last = ((end - 1) % edge + 1 for end in span.ends(origin))
    return span.with_ends(first, last, origin)


def _follow_formula(holder: str, element: Element, scope: _Scope, *, is_name: bool = False) -> None:
    if text := _get(element, holder):
        _set(element, holder, _followed(text, scope, is_name=is_name))


def _follow_f(element: Element, scope: _Scope) -> None:
    _follow_formula(_TEXT, element, scope)
    # A sparkline with no data has no formula.
    if local_name(_parent(element)) == "sparkline" and BROKEN in (element.text or ""):
        markup.remove(element)


def _follow_sqref(element: Element, scope: _Scope) -> None:
    if element.tag == tag("xm:sqref"):
        _follow_ranges(_TEXT, element, scope, grows=local_name(_parent(element)) in _ORIGINS)
    else:
        # In a chart it is the whole range of a series that is filtered.
        _follow_formula(_TEXT, element, scope)


def _follow_link(holder: str, element: Element, scope: _Scope) -> None:
    """To a place in this workbook. One whose place is deleted stays as it is."""
    written = _get(element, holder)
    is_relationship = holder == "Target"
    if not written or element.get(tag("r:id")) or (is_relationship and not written.startswith("#")):
        return
    place = unquote(written) if is_relationship else written
    followed = _followed(place, scope)
    if followed != place and BROKEN not in followed:
        element.set(holder, followed)


def _follow_source(element: Element, scope: _Scope) -> None:
    """A range whose sheet is given apart. With an `r:id` it is in another workbook."""
    if scope.change.is_about(unescaped(element.get("sheet", ""))) and not element.get(tag("r:id")):
        _follow_lasting_range("ref", element, scope.change.shift)
        if scope.change.new_name:
            element.set("sheet", escaped(scope.change.new_name))


def _follow_pivot_name(element: Element, scope: _Scope) -> None:
    """A pivot chart names its table as `[Book.xlsx]Sheet!Pivot`, with no quotation marks."""
    name = element.find(tag("c:name"))
    if name is not None and scope.change.new_name:
        book, bracket, rest = (name.text or "").rpartition("]")
        sheet, _, pivot = rest.rpartition("!")
        if scope.change.is_about(sheet):
            name.text = f"{book}{bracket}{scope.change.new_name}!{pivot}"


def _follow_filter_column(element: Element, shift: Shift) -> None:
    area = area_of(_parent(element).get("ref", "A1"))
    if shift.axis == "columns" and (moved := shift.area(area)):
        column = shift.line(area.left + int(element.attrib["colId"]))
        if column:
            element.set("colId", str(column - moved.left))
        else:
            markup.remove(element)


def _follow_breaks(listing: Element, shift: Shift) -> None:
    """A break's id is the last line before it, and it goes with the first line after it."""
    if (local_name(listing) == "rowBreaks") != (shift.axis == "rows"):
        return
    for page_break in list(listing):
        line = shift.line(int(page_break.get("id", 0)) + 1)
        if line and line > 1:
            page_break.set("id", str(line - 1))
        else:
            markup.remove_with_empty_lists(page_break)
            listing.set("manualBreakCount", str(len(listing.findall("*[@man]"))))


def _follow_scenario_input(element: Element, shift: Shift) -> None:
    if shift.area(area_of(element.attrib["r"])) is None:
        element.set("deleted", "1")
    _follow_lasting_range("r", element, shift)


def _parent(element: Element) -> Element:
    parent = element.getparent()
    return element if parent is None else parent


_Follow = Callable[[Element, _Scope], None]


def _when_shifted(follow: Callable[[Element, Shift], None]) -> _Follow:
    return lambda element, scope: follow(element, scope.shift) if scope.shift else None


def _ranges(holder: str, *, grows: bool = False, least: int = 1) -> _Follow:
    return partial(_follow_ranges, holder, grows=grows, least=least)


def _lasting_range(holder: str) -> _Follow:
    return _when_shifted(partial(_follow_lasting_range, holder))


def _formulas(*holders: str) -> list[_Follow]:
    return [partial(_follow_formula, holder) for holder in holders]


_ORIGINS: dict[str, Callable[[Element, Shift | None], _Origin]] = {
    "conditionalFormatting": _origin_of_rule,
    "dataValidation": _origin_of_rule,
    "calculatedColumnFormula": _origin_of_column,
}

_PLACES: dict[str, list[_Follow]] = {
    # The workbook.
    "definedName": [partial(_follow_formula, _TEXT, is_name=True)],
    "oleSize": [],
    "parameter": _formulas("cell"),
    # A sheet, and how it is shown and printed.
    "dimension": [_lasting_range("ref")],
    "sheetView": [_when_shifted(views.follow_view)],
    "customSheetView": [_when_shifted(views.follow_view)],
    "selection": [_when_shifted(views.follow_selection)],
    "rowBreaks": [_when_shifted(_follow_breaks)],
    "colBreaks": [_when_shifted(_follow_breaks)],
    "mergeCell": [_ranges("ref", least=2)],
    "hyperlink": [partial(_follow_link, "location"), _ranges("ref")],
    "protectedRange": [_ranges("sqref")],
    "ignoredError": [_ranges("sqref")],
    "cellWatch": [_ranges("r")],
    "cellSmartTags": [_ranges("r")],
    "scenarios": [_lasting_range("sqref")],
    "inputCells": [_when_shifted(_follow_scenario_input)],
    "dataRef": [_follow_source],
    "webPublishItem": [_lasting_range("sourceRef")],
    # Rules and sparklines. The extensions hold their ranges and formulas in elements of their own.
    "conditionalFormatting": [_ranges("sqref", grows=True)],
    "dataValidation": [_ranges("sqref", grows=True)],
    "formula": _formulas(_TEXT),
    "formula1": _formulas(_TEXT),
    "formula2": _formulas(_TEXT),
    "cfvo": _formulas("val"),
    "sqref": [_follow_sqref],
    "f": [_follow_f],
    # Tables, filters and orders.
    "table": [_lasting_range("ref")],
    "calculatedColumnFormula": _formulas(_TEXT),
    "totalsRowFormula": _formulas(_TEXT),
    "autoFilter": [_ranges("ref")],
    "filterColumn": [_when_shifted(_follow_filter_column)],
    "sortState": [_ranges("ref")],
    "sortCondition": [_ranges("ref")],
    # Pivot tables.
    "location": [_lasting_range("ref")],
    "worksheetSource": [_follow_source],
    "rangeSet": [_follow_source],
    "pivotSource": [_follow_pivot_name],
    # Comments, and all that floats over the cells. A chart's series are `f` elements.
    "comment": [_ranges("ref")],
    "threadedComment": [_ranges("ref")],
    "twoCellAnchor": [_when_shifted(anchors.follow_drawing)],
    "oneCellAnchor": [_when_shifted(anchors.follow_drawing)],
    "anchor": [_when_shifted(anchors.follow_control)],
    "ClientData": [_when_shifted(anchors.follow_older_shape)],
    "sp": _formulas("textlink"),
    "cameraTool": _formulas("cellRange"),
    "Relationship": [partial(_follow_link, "Target")],
    # Form controls, which a file describes three times over.
    "formControlPr": _formulas("fmlaLink", "fmlaRange", "fmlaGroup", "fmlaTxbx"),
    "controlPr": _formulas("linkedCell", "listFillRange"),
    **{name: _formulas(_TEXT) for name in ("FmlaLink", "FmlaRange", "FmlaGroup", "FmlaTxbx", "FmlaPict")},
}
