"""The words of a PDF's page, each with its place."""

import ctypes
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium  # type: ignore[import-untyped]

from gridmate.memory.documents import notation

# PDFium joins a word that is hyphenated over two lines with one of these.
_HYPHEN = re.compile("[\x02\ufffe]")
# Dots that lead the eye across a table are no word.
_WORD = re.compile(r"(?>(?:(?!\.{4})\S)+)|(?P<leader>\.++)")
_DIGIT = re.compile(r"\d")
# These are shares of the text's height.
_LEAST_LEVEL = 0.5
_LEAST_RAISE = 0.15
_LEAST_SPACE = 0.3


class Piece(NamedTuple):
    """Some text and its box, in points from the left and from the top, as the text is read."""

    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def level_with(self, other: "Piece") -> float:
        """The share of the lower one's height that lies beside the other."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared / max(min(self.height, other.height), 1e-6)

    def overlaps(self, other: "Piece") -> bool:
        return self.left < other.right and other.left < self.right

    def joined(self, other: "Piece", between: str = " ") -> "Piece":
        return self._replace(text=self.text + between + other.text, right=max(self.right, other.right))


def lines_by_direction(page: Any) -> Iterator[Iterable[list[Piece]]]:
    """Text that runs another way, such as a sideways table, a stamp or a watermark, is laid out by itself."""
    text_page = page.get_textpage()
    count = text_page.count_chars()
    text: str = text_page.get_text_range()
    if len(text) != count:  # It has left some out, and places must match.
        text = "".join(chr(min(pdfium.FPDFText_GetUnicode(text_page.raw, at), sys.maxunicode)) for at in range(count))
    by_direction: defaultdict[int, list[re.Match[str]]] = defaultdict(list)
    for word in _WORD.finditer(text):
        if not word["leader"]:
            angle = pdfium.FPDFText_GetCharAngle(text_page.raw, word.start())
            by_direction[round(math.degrees(angle) / 45) * 45 % 360].append(word)
    for degrees, words in sorted(by_direction.items(), key=lambda direction: -len(direction[1])):
        if degrees % 90:
            yield [[Piece(" ".join(word[0] for word in words), 0, 0, 0, 0)]]
        else:
            yield _Direction(page, text_page, text, degrees).lines(words)


class _Direction:
    """Places words as one sees them who has turned the page to read them."""

    def __init__(self, page: Any, text_page: Any, text: str, degrees: int) -> None:
        self._text_page = text_page
        self._text = text
        self._degrees = degrees
        self._rectangle = pdfium.FS_RECTF()
        self._page = self._turned("", *page.get_bbox())

    def lines(self, found: list[re.Match[str]]) -> Iterator[list[Piece]]:
        """In the order in which they were drawn, which keeps columns of prose apart."""
        line: list[Piece] = []
        for word in filter(self._is_on_page, self._words(found)):
            if line and (word.level_with(line[-1]) < _LEAST_LEVEL or word.right < line[-1].left):
                yield line
                line = []
            if line and _is_raised(word, line[-1]) and word.left - line[-1].right < word.height:
                line[-1] = line[-1].joined(word._replace(text=notation.raised(word.text)), "")
            else:
                line.append(word)
        if line:
            yield line

    def _is_on_page(self, word: Piece) -> bool:
        return word.left <= self._page.right and word.right >= self._page.left and word.level_with(self._page) >= 0

    def _words(self, found: list[re.Match[str]]) -> Iterator[Piece]:
        for word in found:
            text = word[0]
            first = self._character(word.start())
            last = self._character(word.end() - 1)
            if _HYPHEN.search(text):
                # It counts as the start of its second line, so that the rest of that line follows it.
                yield last._replace(text=text)
            elif _may_be_several(text, first, last):
                yield from self._apart(range(*word.span()))
            else:
                yield Piece(text, first.left, max(first.right, last.right), first.top, first.bottom)

    def _apart(self, places: range) -> Iterator[Piece]:
        word, *others = map(self._character, places)
        for character in others:
            has_space = not -word.height < character.left - word.right < _LEAST_SPACE * word.height
            if has_space or character.level_with(word) < _LEAST_LEVEL or _is_raised(character, word):
                yield word
                word = character
            elif _is_raised(word, character):
                word = character._replace(text=notation.raised(word.text) + character.text, left=word.left)
            else:
                word = word.joined(character, "")
        yield word

    def _character(self, place: int) -> Piece:
        box = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._text_page.raw, place, ctypes.byref(box))
        return self._turned(self._text[place], box.left, box.bottom, box.right, box.top)

    def _turned(self, text: str, left: float, bottom: float, right: float, top: float) -> Piece:
        match self._degrees:
            case 0:
                return Piece(text, left, right, -top, -bottom)
            case 90:
                return Piece(text, -top, -bottom, -right, -left)
            case 180:
                return Piece(text, -right, -left, bottom, top)
        return Piece(text, bottom, top, left, right)


def _may_be_several(text: str, first: Piece, last: Piece) -> bool:
    """PDFium puts no space before a raised mark, and sometimes none between cells. Looking at every letter is slow."""
    return bool(_DIGIT.search(text)) or abs(first.bottom - last.bottom) > _LEAST_RAISE * first.height


def _is_raised(piece: Piece, beside: Piece) -> bool:
    is_smaller = 0.4 * beside.height < piece.height < 0.9 * beside.height
    return is_smaller and beside.bottom - piece.bottom > 1.5 * _LEAST_RAISE * beside.height and len(piece.text) <= 8
