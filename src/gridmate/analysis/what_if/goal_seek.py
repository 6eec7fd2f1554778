"""Finds the values of one input for which an output takes a given value.

Inputs are tried far to both sides of the present one. Between two that straddle the goal, it closes in. Where the
output comes near the goal and turns away, or stops being a number, it looks closer, since that is where the second
of two close solutions lies, and the solution just before a pole such as that of growth equal to the discount rate.
"""

import math
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from gridmate.analysis.engine.paths import cell_at, place_of
from gridmate.analysis.engine.workers import TimedWorker, with_engine
from gridmate.analysis.what_if.outcomes import Scenarios, all_set_to
from gridmate.protocol.analysis import GoalPoint
from gridmate.workbook.addresses import Region
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.values import is_number

DIGITS = 10
"""A solution is checked as it is written, to so many digits."""

# How far from the present value inputs are tried, in multiples of it. Those that come first are tried if time is short.
_STEPS = (0.1, 1, 10, 0.5, 3, 1e3, 0.25, 0.75, 0.9, 1.5, 2, 5, 30, 100, 0.02, 0.99, 0.999, 1.1, 1e4, 1e6)
# An input of zero has no scale of its own: it may be a rate or an amount.
_STEPS_FROM_ZERO = (1e-2, 1e-3, 1e5, 1e7, 1e8, 1e9, 1e12)
# Each closer look halves the distance, so these come within a billionth of it.
_CLOSER_LOOKS = 30
_PLACES_LOOKED_AT = 6
# Halving alone brings two doubles together in about 60 steps, and every other step halves.
_MAX_STEPS = 130
_MAX_CROSSINGS = 8
# The engine's IRR and its loops are good to about this share.
_MET = 1e-7
_EXACT = 1e-13
_CURVE_POINTS = 40


class Jump(NamedTuple):
    """The output passes the goal between two inputs that are as close as can be."""

    before: GoalPoint
    after: GoalPoint


class Sought(NamedTuple):
    start: float
    solutions: list[GoalPoint]
    """The nearest to the present input comes first."""
    stretches: list[tuple[float, float]]
    """Between these, every input that was tried meets the goal. One of each is among the solutions."""
    jumps: list[Jump]
    tried: list[GoalPoint]
    """Those that gave a number, in order."""
    bounds: tuple[float, float]
    is_thorough: bool
    """False if time ran out, or there were too many crossings to follow."""
    obstacle: str | None
    """Why some input that was tried got no answer."""

    def curve(self) -> list[GoalPoint]:
        """Points around the present input and the nearest solution, no two of which would be drawn as one."""
        start = self.start
        ends = [start, *(point.input for point in self.solutions[:1] or [jump.before for jump in self.jumps[:1]])]
        margin = (max(ends) - min(ends)) / 2 or abs(start) or 1
        low, high = min(ends) - margin, max(ends) + margin
        near = (point for point in self.tried if low <= point.input <= high)
        slots = groupby(near, lambda point: round((point.input - low) / (high - low) * _CURVE_POINTS))
        return [next(points) for _, points in slots]


async def goal_seek(graph: Graph, changed: Region, target: Region, goal: float, seconds: float) -> Sought:
    def job(timed: TimedWorker) -> Sought:
        present = cell_at(graph.workbook, place_of(changed)).value
        scenarios = Scenarios(timed, graph, [target], all_set_to(changed, 0))
        scenarios.require_answers()
        obstacles = []

        def calculate(value: float, afresh: bool) -> float | None:
            ((outcome,),) = scenarios.outcomes([all_set_to(changed, value)], afresh=afresh)
            if outcome.obstacle:
                obstacles.append(outcome.obstacle)
            return outcome.number

        sought = _Search(calculate, scenarios.affordable, present if is_number(present) else 0, goal).run()
        return sought._replace(obstacle=next(iter(obstacles), None))

    return await with_engine(job, seconds)


class _Search:
    def __init__(
        self, calculate: Callable[[float, bool], float | None], affordable: Callable[[], int], start: float, goal: float
    ) -> None:
        self._calculate = calculate
        self._affordable = affordable
        self._start = start
        self._goal = goal
        self._outputs: dict[float, float | None] = {}
        self._solutions: list[float] = []
        self._jumps: list[Jump] = []
        self._followed: list[tuple[float, float]] = []
        """The crossings that have been closed in on."""
        self._is_thorough = True
        # A goal of zero has no digits to meet, so the present output gives the scale.
        self._gap(start)
        self._scale = abs(goal) or abs(self._outputs[start] or 1)

    def run(self) -> Sought:
        scale = abs(self._start) or 1
        for step in _STEPS if self._start else _STEPS + _STEPS_FROM_ZERO:
            if self._has_time():
                self._gap(self._start + step * scale)
                self._gap(self._start - step * scale)
                self._follow_crossings()
        for _ in range(_CLOSER_LOOKS):
            for value in self._closer_inputs():
                if self._has_time():
                    self._gap(value)
            self._follow_crossings()
        stretches = self._add_solutions_met()
        checked = filter(None, map(self._checked, sorted(self._solutions, key=self._distance)[:_MAX_CROSSINGS]))
        solutions = list({f"{point.input:.6g}": point for point in checked}.values())
        tried = [GoalPoint(input=x, output=y) for x, y in sorted(self._outputs.items()) if y is not None]
        jumps = sorted(self._jumps, key=lambda jump: self._distance(jump.before.input))
        bounds = min(self._outputs), max(self._outputs)
        return Sought(self._start, solutions, stretches, jumps, tried, bounds, self._is_thorough, None)

    def _follow_crossings(self) -> None:
        crossings = [
            (left, right)
            for (left, left_gap), (right, right_gap) in pairwise(self._gaps())
            if left_gap and right_gap and (left_gap < 0) != (right_gap < 0) and not self._was_followed(left, right)
        ]
        for left, right in sorted(crossings, key=lambda ends: min(map(self._distance, ends))):
            if len(self._followed) < _MAX_CROSSINGS:
                self._close_in(left, right)
            else:
                self._is_thorough = False

    def _close_in(self, left: float, right: float) -> None:
        """By the line through both ends and by halving in turn: the first is quick, and the second is sure."""
        for step in range(_MAX_STEPS):
            left_gap, right_gap = self._gap(left), self._gap(right)
            assert left_gap and right_gap
            middle = left + (right - left) * (0.5 if step % 2 else left_gap / (left_gap - right_gap))
            if not left < middle < right:
                middle = (left + right) / 2
            if right - left <= _EXACT * max(abs(left), abs(right)):
                break
            if not self._has_time():
                return
            gap = self._gap(middle)
            if not gap:  # It is met, or there is no number here. Either way the two ends no longer stand side by side.
                return
            if (gap < 0) == (left_gap < 0):
                left = middle
            else:
                right = middle
        self._followed.append((left, right))
        best = min(left, right, key=lambda value: abs(self._gap(value) or 0))
        if self._is_met(self._outputs[best]):
            self._solutions.append(best)
        else:
            self._jumps.append(Jump(self._point(left), self._point(right)))

    def _closer_inputs(self) -> list[float]:
        spans = list(self._turns())
        for (left, left_gap), (right, right_gap) in pairwise(self._gaps()):
            if (left_gap is None) != (right_gap is None):
                spans.append((left, right))
        nearest = sorted(spans, key=lambda span: min(map(self._distance, span)))[:_PLACES_LOOKED_AT]
        return [(left + right) / 2 for span in nearest for left, right in pairwise(span)]

    def _turns(self) -> Iterator[tuple[float, ...]]:
        """Three inputs on one side of the goal, of which the middle one comes nearest to it."""
        gaps = self._gaps()
        for (left, before), (middle, gap), (right, after) in zip(gaps, gaps[1:], gaps[2:], strict=False):
            if before and gap and after and before / gap > 1 + _EXACT and after / gap > 1 + _EXACT:
                yield left, middle, right

    def _add_solutions_met(self) -> list[tuple[float, float]]:
        """Inputs that met the goal as they were tried, and turns that touch it. Gives the stretches among them."""
        stretches = []
        for is_met, points in groupby(self._gaps(), lambda point: point[1] == 0):
            if is_met:
                inputs = [value for value, _ in points]
                self._solutions.append(min(inputs, key=self._distance))
                if not math.isclose(inputs[0], inputs[-1], rel_tol=1e-4):
                    stretches.append((inputs[0], inputs[-1]))
        self._solutions += (middle for _, middle, _ in self._turns() if self._is_met(self._outputs[middle]))
        return stretches

    def _checked(self, value: float) -> GoalPoint | None:
        """Calculated again from nothing: as it will be written if that meets the goal, and else with all its digits."""
        for candidate in dict.fromkeys((float(f"{value:.{DIGITS}g}"), value)):
            output = self._calculate(candidate, True)
            if output is not None and self._is_met(output):
                return GoalPoint(input=candidate, output=output)
        return None

    def _gap(self, value: float) -> float | None:
        """How far the output is above the goal: zero if it meets it in all the digits that count."""
        if value not in self._outputs:
            self._outputs[value] = self._calculate(value, False) if math.isfinite(value) else None
        output = self._outputs[value]
        if output is None:
            return None
        return 0 if math.isclose(output, self._goal, rel_tol=_EXACT) else output - self._goal

    def _gaps(self) -> list[tuple[float, float | None]]:
        return [(value, self._gap(value)) for value in sorted(self._outputs)]

    def _is_met(self, output: float | None) -> bool:
        return output is not None and abs(output - self._goal) <= _MET * self._scale

    def _was_followed(self, left: float, right: float) -> bool:
        return any(low <= left and right <= high for low, high in self._followed)

    def _has_time(self) -> bool:
        # Checking a solution loads the engine again, which costs several recalculations.
        if self._affordable() < 10:
            self._is_thorough = False
            return False
        return True

    def _distance(self, value: float) -> float:
        return abs(value - self._start)

    def _point(self, value: float) -> GoalPoint:
        return GoalPoint(input=value, output=self._outputs[value] or 0)
