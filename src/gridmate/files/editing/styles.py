"""Finds or adds the styles that edits need. A style is never changed, since other cells have it too."""

import re
from collections.abc import Hashable
from copy import deepcopy
from functools import cached_property
from typing import Any, Literal, cast

from gridmate.errors import Code, Refusal
from gridmate.files.colors import Colors
from gridmate.files.editing import markup
from gridmate.files.editing.markup import NAMESPACES, Element, append, local_name, new, tag
from gridmate.files.editing.parts import SPREADSHEET_TYPE, Parts
from gridmate.files.number_formats import BUILT_IN, check_format, format_code
from gridmate.files.package import is_on
from gridmate.files.xlsx_book import Book
from gridmate.protocol.proposals import Aspect, Held

StylePart = Literal["font", "fill", "border", "alignment", "protection"]

FONT_ORDER = (
    "b", "i", "strike", "condense", "extend", "outline", "shadow", "u", "vertAlign", "sz", "color", "name", "family",
    "charset", "scheme",
)  # fmt: skip
# Excel's own limit.
MAX_STYLES = 65_490

_ORDER = (
    "numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs", "tableStyles", "colors",
    "extLst",
)  # fmt: skip
_STYLE_ORDER = ("alignment", "protection", "extLst")
_FIRST_CUSTOM_FORMAT = 164
# The other built-in ids, those of currencies among them, show otherwise from one country to the next.
_FORMAT_IDS = {
    BUILT_IN[format_id]: format_id for format_id in (*range(1, 5), *range(9, 23), *range(37, 41), 45, 46, 48, 49)
}
_COLOR = re.compile("#[0-9A-Fa-f]{6}")
_SWITCHES = {"bold": "b", "italic": "i"}
PLAIN_STYLES = f"""<styleSheet xmlns="{NAMESPACES["m"]}">\
<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>\
<fills count="2">\
<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>\
<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>\
<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>\
<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>\
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>\
</styleSheet>"""


def color_element(name: str, color: str) -> Element:
    """From `#RRGGBB`."""
    return new(name, rgb="FF" + color.removeprefix("#").upper())


class _List:
    """One of the lists whose entries are named by their places."""

    def __init__(self, element: Element) -> None:
        self._element = element
        # Excel wraps a font or a style that uses a newer feature.
        self.entries = [_unwrapped(entry) for entry in element]

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {_key(entry): place for place, entry in reversed(list(enumerate(self.entries)))}

    def place_of(self, entry: Element) -> int:
        """Adds the entry if none is like it."""
        key = _key(entry)
        if key not in self._places:
            if len(self.entries) >= MAX_STYLES:
                raise Refusal(Code.TOO_LARGE, f"The workbook has {MAX_STYLES:,} cell formats, which is Excel's limit.")
            self._places[key] = len(self.entries)
            self.entries.append(deepcopy(entry))
            self._element.append(self.entries[-1])
            self._element.set("count", str(len(self.entries)))
        return self._places[key]


class EditedStyles:
    """A `style` is the number that a cell gives as `s`."""

    def __init__(self, parts: Parts, book: Book) -> None:
        part = book.part_of_kind("styles")
        if part is None:
            part = parts.free_name("xl/styles{}.xml")
            parts.add(part, PLAIN_STYLES.encode(), SPREADSHEET_TYPE.format("styles"))
            parts.link(book.part, "styles", part)
        self.root = parts.tree(part)
        self._book = book
        self._lists: dict[str, _List] = {}
        listed = self.root.iterfind("m:numFmts/m:numFmt", NAMESPACES)
        self._custom_formats = {int(entry.attrib["numFmtId"]): entry.get("formatCode", "") for entry in listed}
        self._with_prefixes: dict[tuple[int, bool], int] = {}
        self._aspects: dict[tuple[int, Aspect], Held] = {}
        self._with_aspects: dict[tuple[int, Aspect, Hashable], int] = {}

    def entry(self, style: int) -> Element:
        """A copy of its `xf`."""
        return self._copy("cellXfs", style, "xf")

    def style_of(self, entry: Element) -> int:
        """The style that has this `xf`."""
        return self._list("cellXfs").place_of(entry)

    def part(self, style: int, kind: StylePart) -> Element:
        """A copy, to change and hand to `with_part`."""
        entry = self.entry(style)
        if kind in _STYLE_ORDER:
            return markup.child(entry, kind, _STYLE_ORDER)
        return self._copy(f"{kind}s", int(entry.get(f"{kind}Id", 0)), kind)

    def with_part(self, style: int, part: Element) -> int:
        """The style that is like this one but for that font, fill, border, alignment or protection."""
        entry = self.entry(style)
        kind = local_name(part)
        if _key(part) == _key(self.part(style, cast(StylePart, kind))):
            return style
        if kind in _STYLE_ORDER:
            markup.remove(markup.child(entry, kind, _STYLE_ORDER))
            if part.attrib:
                markup.insert_in_order(entry, deepcopy(part), _STYLE_ORDER)
        else:
            entry.set(f"{kind}Id", str(self._list(f"{kind}s").place_of(part)))
        entry.set(f"apply{kind.title()}", "1")
        return self.style_of(entry)

    def format_id(self, code: str | None) -> int:
        """Of a number format. None is General."""
        if code is None or code.lower() == "general":
            return 0
        for format_id, custom in self._custom_formats.items():
            if custom == code:
                return format_id
        if code in _FORMAT_IDS and _FORMAT_IDS[code] not in self._custom_formats:
            return _FORMAT_IDS[code]
        check_format(code)
        # The formats of rules have ids of the same series.
        taken = [int(entry.get("numFmtId", 0)) for entry in self.root.iter(tag("numFmt"))]
        format_id = max([_FIRST_CUSTOM_FORMAT - 1, *taken]) + 1
        listing = markup.child(self.root, "numFmts", _ORDER)
        append(listing, "numFmt", numFmtId=str(format_id), formatCode=code)
        markup.recount(listing)
        self._custom_formats[format_id] = code
        return format_id

    def rule_style_id(self, dxf: Element) -> int:
        return self._list("dxfs").place_of(dxf)

    def color(self, element: Element | None) -> str | None:
        """As `#RRGGBB`, whether it is given outright, by theme or by palette. None is automatic."""
        return self._colors.of(cast(Any, element))

    def with_quote_prefix(self, style: int, is_wanted: bool) -> int:
        """The apostrophe with which a user enters a text that Excel would otherwise take for something else."""
        if (style, is_wanted) not in self._with_prefixes:
            entry = self.entry(style)
            had_prefix = is_on(entry.attrib.pop("quotePrefix", ""))
            if is_wanted:
                entry.set("quotePrefix", "1")
            self._with_prefixes[style, is_wanted] = style if had_prefix == is_wanted else self.style_of(entry)
        return self._with_prefixes[style, is_wanted]

    def is_locked(self, style: int) -> bool:
        return is_on(self.part(style, "protection").get("locked", "1"))

    def number_format(self, style: int) -> str | None:
        """None is General."""
        return cast(str | None, self.aspect(style, "number_format"))

    def aspect(self, style: int, aspect: Aspect) -> Held:
        """As a pane reads it."""
        if (style, aspect) not in self._aspects:
            self._aspects[style, aspect] = self._read_aspect(style, aspect)
        return self._aspects[style, aspect]

    def with_aspect(self, style: int, aspect: Aspect, value: Held) -> int:
        """The style that is like this one but for what a `put` sets."""
        if not isinstance(value, str | bool | None):
            raise Refusal(Code.INVALID, f"A cell's {aspect.replace('_', ' ')} cannot be {value!r}.")
        if aspect in ("color", "fill") and value and not _COLOR.fullmatch(str(value)):
            raise Refusal(Code.INVALID, f"{str(value)[:40]!r} is not a colour such as #0000FF.")
        if (style, aspect, value) not in self._with_aspects:
            is_so = self.aspect(style, aspect) == value
            self._with_aspects[style, aspect, value] = style if is_so else self._set_aspect(style, aspect, value)
        return self._with_aspects[style, aspect, value]

    def _read_aspect(self, style: int, aspect: Aspect) -> Held:
        if aspect == "number_format":
            return format_code(int(self.entry(style).get("numFmtId", 0)), self._custom_formats)
        if aspect == "align":
            horizontal = self.part(style, "alignment").get("horizontal")
            return horizontal if horizontal in ("left", "center", "right") else "general"
        if aspect == "fill":
            return self.color(self.part(style, "fill").find("*[@patternType='solid']/m:fgColor", NAMESPACES))
        font = self.part(style, "font")
        if aspect == "color":
            return self.color(font.find(tag("color"))) or "#000000"
        switch = font.find(tag(_SWITCHES[aspect]))
        return switch is not None and is_on(switch.get("val", "1"))

    def _set_aspect(self, style: int, aspect: Aspect, value: str | bool | None) -> int:
        if aspect == "number_format":
            entry = self.entry(style)
            entry.set("numFmtId", str(self.format_id(str(value) if value else None)))
            entry.set("applyNumberFormat", "1")
            return self.style_of(entry)
        if aspect == "fill":
            return self.with_part(style, _fill(str(value) if value else None))
        if aspect == "align":
            return self.with_part(style, _aligned(self.part(style, "alignment"), str(value or "general")))
        font = self.part(style, "font")
        markup.remove(markup.child(font, _SWITCHES.get(aspect, "color"), FONT_ORDER))
        if value:
            setting = color_element("color", str(value)) if aspect == "color" else new(_SWITCHES[aspect])
            markup.insert_in_order(font, setting, FONT_ORDER)
        return self.with_part(style, font)

    @cached_property
    def _colors(self) -> Colors:
        return Colors(self._book, cast(Any, self.root.findall("m:colors/m:indexedColors/m:rgbColor", NAMESPACES)))

    def _list(self, name: str) -> _List:
        if name not in self._lists:
            self._lists[name] = _List(markup.child(self.root, name, _ORDER))
        return self._lists[name]

    def _copy(self, list_name: str, place: int, name: str) -> Element:
        entries = self._list(list_name).entries
        return deepcopy(entries[place]) if 0 <= place < len(entries) else new(name)


def _fill(color: str | None) -> Element:
    fill = new("fill")
    pattern = append(fill, "patternFill", patternType="solid" if color else "none")
    if color:
        pattern.append(color_element("fgColor", color))
        append(pattern, "bgColor", indexed="64")
    return fill


def _aligned(alignment: Element, horizontal: str) -> Element:
    alignment.set("horizontal", horizontal)
    if horizontal not in ("left", "right"):
        alignment.attrib.pop("indent", "")
    if horizontal == "general":
        del alignment.attrib["horizontal"]
    return alignment


def _unwrapped(entry: Element) -> Element:
    fallback = entry.find("mc:Fallback/*", NAMESPACES)
    return entry if fallback is None else fallback


def _key(element: Element) -> Hashable:
    return str(element.tag), frozenset(element.items()), tuple(map(_key, element))
