"""Checks each `[[73.26 from what_if]]` against the turn's results, and each `[[8% from S!D9/S!C9-1]]` by working it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from gridmate.assistant.citations.arithmetic import Arithmetic, read_arithmetic
from gridmate.assistant.citations.basis import CHANGED
from gridmate.assistant.citations.evidence import Evidence
from gridmate.assistant.citations.quotes import Figure, read_figure, stated_unit
from gridmate.assistant.citations.seen import Place, Seen, SeenVersion
from gridmate.assistant.citations.verdicts import EXCLUDED, LOST_TRACK, MAX_RANGE_CELLS, TOO_LARGE, why_unreliable
from gridmate.mirrors.state import State
from gridmate.protocol.chat import ReplyFigure
from gridmate.text.marks import Mark
from gridmate.workbook.addresses import Region
from gridmate.workbook.anchors import Anchor
from gridmate.workbook.dependencies.outdated import Outdated
from gridmate.workbook.layout.display import show_number
from gridmate.workbook.references import range_of
from gridmate.workbook.workbook import Workbook

_TOOL_NAME = re.compile(r"[a-z][a-z_ -]*", re.IGNORECASE)
# Halves, counts of periods, days and scales. Any other constant is a figure itself, and needs a source.
_PLAIN_CONSTANTS = {0.5, *range(31), 52, 360, 365, *(10**power for power in range(2, 10))}
_SIGN_OR_SCALE = "sign or scale differs"


class StoredFigure(BaseModel):
    """A figure as it stood when its reply ended."""

    start: int
    written: str
    quoted: str
    source: str = ""
    """A tool's name, or arithmetic. Empty for a figure in plain text."""
    wrong: bool = False
    unchecked: str | None = None
    actual: str | None = None
    """What the source had, if that is not what was quoted."""
    lines: list[str] = []
    """Of the result, or for arithmetic the name of each cell."""
    places: list[Place] = []
    """The cells of arithmetic."""
    results: list[int] = []
    """Which of the reply's bases it rests on."""


class _Working(NamedTuple):
    holds: bool
    is_near: bool
    """It has the right digits, with no sign or with another scale."""
    actual: str


class FigureChecker:
    def __init__(self, seen: Seen, evidence: Sequence[Evidence], given: set[float]) -> None:
        """`given` has the sizes of the numbers that need no source, such as the user's."""
        self.cited: list[Evidence] = []
        self._seen = seen
        self._evidence = evidence
        self._given = given
        self._from_results: dict[float, list[int]] = {}

    def check(self, marks: Sequence[Mark]) -> list[StoredFigure]:
        """Results come first, since arithmetic may use their figures."""
        of_results = [self._in_result(mark) for mark in marks if _names_tool(mark.source)]
        return of_results + [self._by_arithmetic(mark) for mark in marks if not _names_tool(mark.source)]

    def _in_result(self, mark: Mark) -> StoredFigure:
        stored = _stored(mark)
        name = re.sub("[ -]", "_", mark.source.lower())
        newest_first = [evidence for evidence in reversed(self._evidence) if evidence.source == name]
        if not newest_first:
            stored.unchecked = "no such result in this turn"
            return stored

        figure = read_figure(mark.quoted)
        best = min((_find(mark.quoted, figure, evidence) for evidence in newest_first), key=lambda found: found.rank)
        if best.line is None:
            stored.wrong = True
            return stored
        if best.evidence not in self.cited:
            self.cited.append(best.evidence)
        stored.results = [self.cited.index(best.evidence)]
        stored.lines = list(filter(None, (best.evidence.title, *best.evidence.excerpt(best.line))))
        stored.unchecked = best.doubt
        if figure and not best.doubt:
            self._from_results[abs(figure.value)] = stored.results
        return stored

    def _by_arithmetic(self, mark: Mark) -> StoredFigure:
        stored = _stored(mark)
        arithmetic = read_arithmetic(mark.source)
        figure = read_figure(mark.quoted)
        if arithmetic is None or figure is None:
            stored.unchecked = "not simple arithmetic"
            return stored

        readings = []
        for version in self._seen:
            regions = _locate(arithmetic, version)
            if regions is None:
                continue
            if any(version.workbook.sheets_by_id[region.sheet].excluded for region in regions):
                stored.unchecked = EXCLUDED
                continue
            if sum(region.area.size for region in regions) > MAX_RANGE_CELLS:
                stored.unchecked = TOO_LARGE
                return stored
            readings.append((_work(figure, arithmetic, version.workbook, regions), list(map(version.place, regions))))
        if not readings:
            stored.wrong = not stored.unchecked
            stored.actual = "no such cell"
            return stored

        stored.unchecked = None
        working, stored.places = max(readings, key=lambda reading: reading[0][:2])
        stored.lines = [str(self._seen.naming(place)) for place in stored.places]
        constants = set(arithmetic.constants) - _PLAIN_CONSTANTS - self._given
        stored.results = sorted({basis for each in constants for basis in self._from_results.get(each, ())})
        if not working.holds:
            stored.actual = working.actual
            stored.wrong = not working.is_near
            stored.unchecked = _SIGN_OR_SCALE if working.is_near else None
        elif constants - self._from_results.keys() or not (stored.places or stored.results):
            stored.unchecked = "uses a number with no source"
        return stored


def judge_figure(
    stored: StoredFigure, doubts: Sequence[str | None], version: int, state: State, outdated: Outdated
) -> ReplyFigure:
    """`doubts` has one for each of the reply's bases, and `version` is the last that its turn saw."""
    verdict = ReplyFigure(
        start=stored.start,
        written=stored.written,
        quoted=stored.quoted,
        kind="plain",
        status="ok",
        source=stored.source,
        lines=stored.lines,
    )
    found = [doubt for basis in stored.results if (doubt := doubts[basis])]
    now = None
    if _names_tool(stored.source):
        verdict.kind = "result"
    elif stored.source:
        verdict.kind = "arithmetic"
        now, cell_doubts = _work_again(stored, verdict, version, state, outdated)
        found += cell_doubts

    if EXCLUDED in found:
        verdict.lines = []
    if stored.wrong:
        verdict.status = "wrong"
        verdict.note = "not in that result" if verdict.kind == "result" else stored.actual
        if EXCLUDED in found:
            verdict.note = EXCLUDED
    elif stored.unchecked or verdict.kind == "plain":
        verdict.status = "unchecked"
        verdict.note = stored.unchecked
    elif reasons := [doubt for doubt in found if doubt != CHANGED]:
        verdict.status = "unchecked"
        verdict.note = reasons[0]
    elif now or found:
        verdict.status = "stale"
        verdict.note = now or CHANGED
    verdict.plain = _in_words(verdict)
    return verdict


class _Found(NamedTuple):
    rank: int
    """The lowest is the best."""
    evidence: Evidence
    line: int | None = None
    doubt: str | None = None


def _find(quoted: str, figure: Figure | None, evidence: Evidence) -> _Found:
    if figure is None:
        line = evidence.line_saying(quoted)
        return _Found(3 if line is None else 0, evidence, line)
    matches = [shown for shown in evidence.numbers if figure.rounds_from(shown.value, shown.unit)]
    for shown in matches:
        if not evidence.only_echoes(shown.value):
            return _Found(0, evidence, shown.line)
    if matches:
        # Or else `SELECT 73.26` would be proof of 73.26.
        return _Found(1, evidence, matches[0].line, "the model gave it to the tool")
    for shown in evidence.numbers:
        if figure.is_near(shown.value, shown.unit) or figure.is_near(float(shown.figure.number), 0):
            return _Found(2, evidence, shown.line, _SIGN_OR_SCALE)
    return _Found(3, evidence)


def _names_tool(source: str) -> bool:
    return _TOOL_NAME.fullmatch(source) is not None


def _stored(mark: Mark) -> StoredFigure:
    return StoredFigure(start=mark.start, written=mark.written, quoted=mark.quoted, source=mark.source)


def _locate(arithmetic: Arithmetic, version: SeenVersion) -> list[Region] | None:
    regions = []
    sheet = None
    for cell in arithmetic.cells:
        region = version.locate(cell, sheet)
        if region is None:
            return None
        regions.append(region)
        sheet = version.workbook.sheets_by_id[region.sheet].name
    return regions


def _work(figure: Figure, arithmetic: Arithmetic, workbook: Workbook, regions: Sequence[Region]) -> _Working:
    value = arithmetic.value(workbook, regions)
    if value is None:
        return _Working(holds=False, is_near=False, actual="gives no number")
    unit = 0
    if regions:
        first = regions[0]
        unit = stated_unit(workbook.sheets_by_id[first.sheet], first.area.top, first.area.left)
    # A product or a quotient may be in its first cell's unit, or be a bare ratio.
    holds = figure.rounds_from(value, unit) or (not arithmetic.only_adds and figure.rounds_from(value, 0))
    return _Working(holds, figure.is_near(value, unit), f"gives {figure.restated(value, unit) or show_number(value)}")


def _work_again(
    stored: StoredFigure, verdict: ReplyFigure, version: int, state: State, outdated: Outdated
) -> tuple[str | None, list[str]]:
    """Gives what has become of it, if it no longer holds, and why its cells cannot be relied on.

    The verdict gets the cells' present addresses.
    """
    arithmetic = read_arithmetic(stored.source)
    figure = read_figure(stored.quoted)
    verdict.lines = []
    if not (arithmetic and figure and stored.places):
        return None, []
    if not state.moves.reaches(version):
        return None, [LOST_TRACK]
    followed = [area and state.follow(Anchor(Region(sheet, area), version)) for sheet, area in stored.places]
    regions = [region for region in followed if region]
    doubts = [doubt for region in regions if (doubt := why_unreliable(state.workbook, outdated, region))]
    if len(regions) < len(followed):
        return "a cell was deleted", doubts

    cells = [str(range_of(state.workbook, region)) for region in regions]
    verdict.source = arithmetic.written_with(cells)
    named = (f"{cell}: {name}" for cell, name in zip(cells, stored.lines, strict=False) if name)
    verdict.lines = list(dict.fromkeys(named))
    if sum(region.area.size for region in regions) > MAX_RANGE_CELLS:
        return None, [TOO_LARGE, *doubts]
    working = _work(figure, arithmetic, state.workbook, regions)
    return None if working.holds else f"now {working.actual}", doubts


def _in_words(verdict: ReplyFigure) -> str:
    if verdict.kind == "plain":
        return f"{verdict.quoted} (not checked)"
    source = verdict.source
    if verdict.kind == "result":
        source = f"from {source.replace('_', ' ')}"
    if verdict.status == "ok":
        return f"{verdict.quoted} ({source})"
    word = {"wrong": "WRONG", "stale": "OUT OF DATE", "unchecked": "not checked"}[verdict.status]
    return f"{verdict.quoted} ({word}: {source}; {verdict.note})"
