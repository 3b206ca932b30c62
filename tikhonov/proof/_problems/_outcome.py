"""What can be proven of a convex program in the time: bounds, or that it has no optimum."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tikhonov.proof._arithmetic._numbers import Numbers, floats, zeros
from tikhonov.proof._clock import Clock, OutOfTime
from tikhonov.proof._problems._bounds import FLOAT_DIGITS, Bounds, Goal, Side
from tikhonov.proof._problems._program import Program

# A bound this far out, such as 1e20, is probably meant as none, and would swamp the others.
FAR = 1e15


@dataclass(frozen=True)
class Outcome:
    """Both bounds are +∞ if it is infeasible, and −∞ if it is unbounded."""

    lower: Any = -math.inf
    upper: Any = math.inf
    x: Numbers | None = None  # near a feasible point
    z: Numbers | None = None  # near multipliers that prove the lower bound
    ray: Numbers | None = None
    is_out_of_time: bool = False


def outcome_of(program: Program, goal: Goal, clock: Clock) -> Outcome:
    """P must be semidefinite."""
    return _without_far_rows(program, goal, clock) or _outcome(program, goal, clock)


def _without_far_rows(program: Program, goal: Goal, clock: Clock) -> Outcome | None:
    """Leaving rows out keeps a lower bound true. None if there are none, or they matter."""
    sizes = abs(program.A.floats).sum(axis=1)
    is_far = floats(program.b) > FAR * sizes
    is_far[: program.equations] = is_far[program.linear :] = False
    if not (is_far & (sizes > 0)).any():
        return None
    found, primal = _outcome(program.without(is_far), goal, clock), Side(program)
    if found.z is not None:
        z = zeros(len(is_far))
        z[~is_far] = found.z
        found = replace(found, z=z)
    if found.lower == math.inf:
        return found
    if found.ray is None and (primal.offer(found.x) or found.is_out_of_time):
        return replace(found, upper=primal.bound, x=primal.point)
    return None


def _outcome(program: Program, goal: Goal, clock: Clock) -> Outcome:
    bounds, doubts, n = Bounds(program, goal, clock), _Doubts(program, clock), len(program.q)
    is_out_of_time = False
    try:
        for _ in bounds:
            if bounds.meet(goal):
                break
            if found := doubts.settled(bounds, is_last=False):
                return found
        if found := doubts.settled(bounds, is_last=not goal.is_brief):
            return found
    except OutOfTime:
        is_out_of_time = True
    z = None if bounds.dual.point is None else bounds.dual.point[n:]
    return Outcome(bounds.lower, bounds.upper, bounds.primal.point, z, None, is_out_of_time)


class _Doubts:
    """Each proof that there is no optimum is sought once: when a solver suggests it, or last."""

    def __init__(self, program: Program, clock: Clock) -> None:
        self._program, self._clock = program, clock
        self._sought: set[str] = set()

    def settled(self, bounds: Bounds, *, is_last: bool) -> Outcome | None:
        program, (ray, bounds.ray) = self._program, (bounds.ray, None)
        if ray is not None:
            found = self._infeasible(ray.z) or self._unbounded(self._descent_along(ray.x), bounds)
            if found:
                return found
        if bounds.upper == math.inf and self._is_due("infeasible", bounds, is_last):
            dual = self._searched(program.violation, _has_a_sign).dual
            if dual.point is not None and dual.bound < 0:
                z = np.delete(dual.point[len(program.q) + 1 :], program.equations)
                return Outcome(math.inf, math.inf, z=z)
        if bounds.lower == -math.inf and self._is_due("unbounded", bounds, is_last):
            descent = self._searched(program.descent, _is_zero_or_negative).primal
            return self._unbounded(descent, bounds)
        return None

    def _is_due(self, doubt: str, bounds: Bounds, is_last: bool) -> bool:
        if is_due := doubt not in self._sought and (is_last or bool(bounds.hint)):
            self._sought.add(doubt)
        return is_due

    def _infeasible(self, z: Numbers) -> Outcome | None:
        """By Farkas: z in the dual cones, with Aᵀz = 0 and bᵀz < 0."""
        dual = Side(self._program.feasibility.dual)
        dual.offer(np.concatenate([zeros(len(self._program.q)), z]))
        return Outcome(math.inf, math.inf, z=z) if dual.bound < 0 else None

    def _descent_along(self, d: Numbers) -> Side:
        descent, slope = Side(self._program.descent), self._program.q @ d
        descent.offer(d / -slope if slope < 0 else None)
        return descent

    def _unbounded(self, descent: Side, bounds: Bounds) -> Outcome | None:
        """A ray is no proof without a feasible point for it to start from."""
        if not descent.bound < 0:
            return None
        if (x := bounds.primal.point) is None:
            feasible = outcome_of(self._program.feasibility, Goal(FLOAT_DIGITS), self._clock)
            if feasible.lower == math.inf:
                return feasible
            x = feasible.x
        return None if x is None else Outcome(-math.inf, -math.inf, x, ray=descent.point)

    def _searched(self, program: Program, is_enough: Callable[[Bounds], bool]) -> Bounds:
        bounds = Bounds(program, Goal(FLOAT_DIGITS), self._clock.share(0.5))
        with suppress(OutOfTime):
            any(is_enough(bounds) for _ in bounds)
        return bounds


def _has_a_sign(bounds: Bounds) -> bool:
    return bool(bounds.lower > 0 or bounds.upper <= 0)


def _is_zero_or_negative(descent: Bounds) -> bool:
    """Its optimum is 0 or −1, and only the second needs a proof."""
    seems_zero = descent.last is not None and abs(descent.last.value) + descent.last.gap < 1e-6
    return bool(descent.upper < 0 or descent.lower > -1 or seems_zero)
