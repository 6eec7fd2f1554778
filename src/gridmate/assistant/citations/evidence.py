"""What a turn was shown besides cells, and where in it a figure stands.

A result is read as the text that the model got, so a tool needs no code to be cited.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isclose, log10
from typing import NamedTuple

from gridmate.assistant.citations.arithmetic import constant_results
from gridmate.assistant.citations.quotes import Figure, read_figure, stated_unit
from gridmate.context.index import WorkbookIndex
from gridmate.memory.documents.notation import RAISED
from gridmate.text.marks import REFERENCE
from gridmate.text.numbers import find_numbers
from gridmate.workbook.layout.units import scale_stated
from gridmate.workbook.references import try_locate

_QUOTED_TEXT = re.compile(r'"(?>(?:[^"\\]|\\.)*)"')
_PAGE = re.compile(r"Page \d+(?=: )")
# An excerpt is stored with the reply and read in a narrow pane.
_MAX_LINE_CHARS = 240
_MAX_SETTING_LINES = 2


class Shown(NamedTuple):
    """A number in a result."""

    line: int
    written: str
    value: float
    figure: Figure
    unit: int
    """The power of ten that it counts in."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """One result of a tool, the context's changes, or what was recalled of one document."""

    source: str
    """What a reply calls it."""
    title: str
    text: str
    call: str = ""
    """The tool's input, as JSON."""
    index: WorkbookIndex | None = None
    """None if it does not come from the workbook."""
    version: int = 0
    is_past: bool = False
    """It tells what happened, which no later edit makes untrue."""

    @cached_property
    def given(self) -> set[float]:
        """The sizes of the numbers that the model itself put into the call."""
        # Compact JSON would join the numbers of a list by their commas.
        return sizes_in(REFERENCE.sub(" ", self.call).replace(",", ", "))

    def only_echoes(self, value: float) -> bool:
        """Whether the model itself gave that number or its working, so that the result is no proof of it."""
        if abs(value) in self.given:
            return True
        if self.index and self.given and not REFERENCE.search(self.text):
            return True  # No cell was read.
        # A result has fewer digits than a float.
        return any(isclose(abs(value), abs(result), rel_tol=1e-8) for result in self._worked)

    @cached_property
    def _worked(self) -> list[float]:
        return list(constant_results(REFERENCE.sub("_", self.call)))

    @cached_property
    def numbers(self) -> list[Shown]:
        found: list[Shown] = []
        unit = 0
        for place, line in enumerate(self._lines):
            if self.index:
                unit = _unit_of_last_cell(self.index, line)
            elif scale := scale_stated(_PAGE.sub(" ", line)):
                # A document states its units above its figures.
                unit = round(log10(scale))
            found += self._numbers_in(place, line, unit)
        return found

    def line_saying(self, words: str) -> int | None:
        """For what is no number, such as a date."""
        pattern = re.compile(rf"(?<![\w.]){re.escape(words)}(?!\w)", re.IGNORECASE)
        return next((place for place, line in enumerate(self._lines) if pattern.search(line)), None)

    def excerpt(self, line: int) -> list[str]:
        """What a reader needs to tell what a figure on that line is: the heading, the settings, and the line."""
        if self.index is None:
            # A document can be deleted, so none of its words are kept.
            pages = [page[0] for text in self._lines[: line + 1] if (page := _PAGE.match(text))]
            return pages[-1:]
        settings = list(dict.fromkeys(shown.line for shown in self.numbers if abs(shown.value) in self.given))
        if line in settings:
            settings = []
        places = sorted({0, *settings[:_MAX_SETTING_LINES], line})
        return [_cut(self._lines[place]) for place in places]

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def _numbers_in(self, place: int, line: str, unit: int) -> Iterator[Shown]:
        if self.index:
            # The 2027 of "Revenue, 2027" is part of a label, and a tool's brackets are no minus.
            line = _QUOTED_TEXT.sub(" ", REFERENCE.sub(" ", line)).replace("(", " ")
        else:
            # A note's mark is no figure, and must not part $450 from its "million".
            line = RAISED.sub("", _PAGE.sub(" ", line))
        for found in find_numbers(line):
            written = line[found.start : found.end]
            figure = read_figure(written)
            if not figure:
                continue
            if self.index and figure.scale > 0:
                # A tool never scales, so the word is the unit of the cell's format: the cell of `$14m` holds 14.
                yield Shown(place, written, float(figure.number), figure, figure.scale)
            else:
                own_unit = -2 if line.startswith(" points", found.end) else unit
                yield Shown(place, written, figure.value, figure, 0 if figure.scale else own_unit)


def sizes_in(text: str) -> set[float]:
    """Every way to read each number, without its sign."""
    return {abs(reading.value) for found in find_numbers(text) for reading in found.number.readings()}


def _unit_of_last_cell(index: WorkbookIndex, line: str) -> int:
    """A line ends with the figures of the last cell that it names."""
    addresses = REFERENCE.findall(line)
    region = try_locate(index.workbook, addresses[-1]) if addresses else None
    if region is None:
        return 0
    return stated_unit(index.workbook.sheets_by_id[region.sheet], region.area.top, region.area.left)


def _cut(line: str) -> str:
    """A line's figures come last, so it is the middle that gives way."""
    half = _MAX_LINE_CHARS // 2
    return line if len(line) <= _MAX_LINE_CHARS else f"{line[:half]} … {line[-half:]}"
