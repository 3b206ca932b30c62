"""Ever better bounds on a program's optimum: which points are offered to the proof, and when."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from tikhonov.proof._arithmetic._numbers import Numbers, floats, rationals
from tikhonov.proof._bracket import agreeing_digits
from tikhonov.proof._clock import FLOPS, Clock, OutOfTime
from tikhonov.proof._problems._exact._homotopy import Found, feasible_point, kkt_point
from tikhonov.proof._problems._interior._path import PathPoint, centre
from tikhonov.proof._problems._interior._start import Iterate, Start, semidefinite_blocks, solved
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._upper_bound import UpperBound

# What floats can give. More digits are sought only once these are proven, or cannot be.
FLOAT_DIGITS = 10

# A linear or quadratic program of so few unknowns goes straight to exact arithmetic.
SMALL = 30
# Asked for so many digits, one of up to so many unknowns gets its exact optimum.
EXACT_DIGITS, EXACT_UNKNOWNS = 30, 1_000

# A path from the centre must start further out than the optimum, which the data may not show.
CENTRES = 10, 1e8, 1e16

# The path is given up after so many steps that have not halved the gap.
PATIENCE = 8
# A proof is tried each time that the gap has fallen by this factor, in case time runs out.
STRIDE = 1e3

# Where there is no room inside, entries below these shares of the largest are tried as zeros.
NEGLIGIBLE = 1e-13, 1e-10, 1e-7, 1e-4


class Goal(NamedTuple):
    """Bounds that agree to so many digits, or that are no further apart than `width`."""

    digits: int
    width: float = 0.0
    is_brief: bool = False  # the caller has something else to try

    def is_met(self, lower: Any, upper: Any) -> bool:
        if isinstance(lower, float) or isinstance(upper, float):  # an infinite side
            return bool(lower == upper)
        return agreeing_digits(lower, upper) >= self.digits or upper - lower <= self.width


class Side:
    """The best upper bound on a program so far, and the point near which it is attained."""

    def __init__(self, program: Program) -> None:
        self.program, self._proof = program, UpperBound(program)
        self.bound: Any = math.inf
        self.point: Numbers | None = None
        self.candidate: Numbers | None = None  # the last that failed, if none has passed since

    def offer(self, point: Numbers | None) -> bool:
        if point is None or (bound := self._proof.near(point)) is None:
            return False
        if (fraction := Fraction(int(bound.p), int(bound.q))) < self.bound:
            self.bound, self.point = fraction, point
        return True

    def offer_interior(self, point: Numbers, is_inside: bool, clock: Clock) -> bool:
        """Equations that depend on each other must be met exactly."""
        passed = is_inside and self.offer(point)
        if is_inside and not passed and not self.program.is_polyhedral:
            passed = self.offer(self._repaired(point, 0.0, clock))
        self.candidate = None if passed else point
        return passed

    def offer_on_boundary(self, point: Numbers, clock: Clock) -> Iterator[None]:
        """For where the feasible set has no interior, or the optimum is a simple number."""
        yield
        self.offer(self._repaired(point, 0.0, clock))
        size = np.abs(floats(point)).max(initial=0)
        for share in NEGLIGIBLE if size and not self.program.is_polyhedral else ():
            yield
            self.offer(self._repaired(point, share, clock))
            grid = 2.0 ** math.ceil(math.log2(share * size))
            self.offer(
                self._repaired(rationals(np.round(floats(point) / grid) * grid), share, clock)
            )

    def _repaired(self, point: Numbers, share: float, clock: Clock) -> Numbers | None:
        program = self.program
        slack = np.abs(floats(program.b - program.A @ point))
        is_zero = slack < share * max(slack.max(initial=0), np.abs(floats(point)).max())
        is_zero[: program.linear] = False
        try:
            return feasible_point(program, point, is_zero, clock)
        except ArithmeticError:
            return None


class Bounds:
    """Iterating does the work, a little at a time. `lower` and `upper` always hold."""

    def __init__(self, program: Program, goal: Goal, clock: Clock) -> None:
        self.program, self._goal, self._clock = program, goal, clock
        self._first_goal = goal._replace(digits=min(goal.digits, FLOAT_DIGITS))
        self.primal, self.dual = Side(program), Side(program.dual)
        blocks = semidefinite_blocks(program)
        self._a_step = sum(2 * size * k**2 + 5 * k**3 for size, k in blocks) / FLOPS  # in seconds
        self.hint = ""  # a solver's word, where that is that there is no optimum
        self.last: PathPoint | None = None
        self.ray: Found | None = None  # not yet checked

    @property
    def upper(self) -> Any:
        return self.primal.bound

    @property
    def lower(self) -> Any:
        return -self.dual.bound

    def meet(self, goal: Goal) -> bool:
        return goal.is_met(self.lower, self.upper)

    def __iter__(self) -> Iterator[None]:
        for start in self._starts():
            yield
            with suppress(ArithmeticError, np.linalg.LinAlgError):
                point = PathPoint(self.program, start)
                yield from (self._polyhedral if self.program.is_polyhedral else self._conic)(point)

    def _starts(self) -> Iterator[Iterate]:
        """A solver that has stalled leaves a point from which no long step can be taken."""
        gap = 10.0 ** -min(self._goal.digits + 2, FLOAT_DIGITS)
        answers = solved(self.program, gap, self._clock)
        centres = (Start(centre(self.program, size), "") for size in CENTRES)
        others = () if self._goal.is_brief else (answers, centres)
        for start, status in chain(islice(answers, 1), islice(centres, 1), *others):
            self.hint = status if status.startswith(("infeasible", "unbounded")) else ""
            yield start

    def _polyhedral(self, point: PathPoint) -> Iterator[None]:
        unknowns = len(self.program.q)
        if unknowns > SMALL:
            if self.hint:  # the point is then far from any optimum
                return
            must_be_exact = self._goal.digits >= EXACT_DIGITS and unknowns <= EXACT_UNKNOWNS
            for _ in self._before_exact(point):
                if not must_be_exact:
                    yield
            if not must_be_exact and self.meet(self._first_goal):
                yield from self._follow(self.last or point, self._goal, tries=2)
            point = self.last or point
        with suppress(OutOfTime, ArithmeticError):
            yield from self._exact(point, self._clock.share(0.6))
        yield from self._conic(point)

    def _before_exact(self, point: PathPoint) -> Iterator[None]:
        """With no interior, a feasible point takes far fewer pivots than an optimal one."""
        yield from self._follow(point, self._first_goal, tries=2)
        for side in (self.primal, self.dual):
            if side.candidate is not None:
                with suppress(OutOfTime):
                    yield from side.offer_on_boundary(side.candidate, self._clock.share(0.4))
        yield

    def _exact(self, point: PathPoint, clock: Clock) -> Iterator[None]:
        found = kkt_point(self.program, point.iterate, point.tight_rows(), clock)
        if found.is_ray:
            self.ray = found
        else:
            self.primal.offer(found.x)
            self.dual.offer(np.concatenate([found.x, found.z]))
        yield

    def _conic(self, point: PathPoint) -> Iterator[None]:
        yield from self._follow(point, self._goal, tries=PATIENCE)
        may_be_zero = self.lower <= 0 <= self.upper
        for side in (self.primal, self.dual):
            candidate = side.point if side.candidate is None and may_be_zero else side.candidate
            if candidate is not None:
                yield from side.offer_on_boundary(candidate, self._clock)
        yield

    def _follow(self, point: PathPoint, goal: Goal, tries: int) -> Iterator[None]:
        """Down the path until the gap is small enough, and `tries` steps more."""
        share = 10.0**-goal.digits
        least = share * min(point.gap, 1)  # an optimum of zero has no digits of its own
        tried, best, idle = math.inf, math.inf, 0
        untried: deque[Iterate] = deque(maxlen=3)
        with suppress(ArithmeticError, np.linalg.LinAlgError):
            while tries and idle < PATIENCE:
                doing = f"following the central path: the gap is {point.gap:.1e}"
                self._clock.tick(doing, needing=self._a_step)
                aim = max(share * abs(point.value), share * least, goal.width) / 4
                self.last = point
                untried.appendleft(point.iterate)
                if point.gap <= 2 * aim or point.gap * STRIDE <= min(tried, point.terms):
                    tries, tried = tries - (point.gap <= 2 * aim), point.gap
                    if self._offer(point):
                        untried.clear()
                    yield
                    if self.meet(goal):
                        break
                idle, best = (0, point.gap) if point.gap < best / 2 else (idle + 1, best)
                point = point.next(aim) if tries else point
        for iterate in untried if tries else ():
            with suppress(ArithmeticError, np.linalg.LinAlgError):
                self._clock.tick(needing=self._a_step)
                self._offer(PathPoint(self.program, iterate))
            yield

    def _offer(self, point: PathPoint) -> bool:
        passed = self.primal.offer_interior(*point.primal(), self._clock)
        self._clock.tick()
        return self.dual.offer_interior(*point.dual(), self._clock) and passed
