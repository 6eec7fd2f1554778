"""The styles of an .xlsx, which its cells and its conditional formats name by number."""

from functools import cache
from xml.etree.ElementTree import Element

from gridmate.files.colors import Colors
from gridmate.files.package import is_on
from gridmate.files.xlsx_book import Book


class Styles:
    def __init__(self, book: Book) -> None:
        self._lists = book.style_lists
        self.colors = Colors(book, [color for each in self._lists["colors"] for color in each.findall("rgbColor")])
        self.of_cells = self._lists["cellXfs"]
        self.of_rules = self._lists["dxfs"]
        # A thousand styles share a few dozen of each.
        self._color_of_font = cache(self._font_color)
        self._color_of_fill = cache(self._fill_color)

    def part(self, style: Element, kind: str) -> Element:
        """A cell style's `font`, `fill` or `border`."""
        entries = self._lists[f"{kind}s"]
        index = int(style.get(f"{kind}Id", 0))
        return entries[index] if 0 <= index < len(entries) else Element(kind)

    def font_color(self, style: Element) -> str | None:
        return self._color_of_font(self.part(style, "font"))

    def fill_color(self, style: Element) -> str | None:
        return self._color_of_fill(self.part(style, "fill"))

    def _font_color(self, font: Element) -> str | None:
        return self.colors.of(font.find("color"))

    def _fill_color(self, fill: Element) -> str | None:
        return self.colors.of(fill.find("*[@patternType='solid']/fgColor")) or self.colors.of(fill.find("*/stop/color"))


def has_switch(style: Element, path: str) -> bool:
    """For such as `<strike/>`, which is on unless it says otherwise."""
    switch = style.find(path)
    return switch is not None and is_on(switch.get("val", "1"))
