"""Where the optimum lies, by solves of our own whose residuals are measured again.

They set no tolerance. If they fail, the bracket is wide, and nothing is decided by it.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from tikhonov._errors import SolverError
from tikhonov.convex._lagrangian import minimised
from tikhonov.convex._optimality._affine_form import ROUNDING, Evaluation
from tikhonov.convex._optimality._doubts import descent_ray
from tikhonov.convex._optimality._feasibility import SENSITIVITY, infeasibility
from tikhonov.convex._optimality._own_solves import OwnProblem
from tikhonov.convex._optimality._requirements import Stack
from tikhonov.convex._optimality._sizes import RowTerms, Sizes
from tikhonov.convex._solving._search import SOUND, Answer
from tikhonov.convex._solving._solvers import DEFAULT_SOLVERS
from tikhonov.convex._values import Values
from tikhonov.model import RESIDUE, Array, Enclosure

# A witness misses no row by more than this share of its terms. Only a quadratic program can be
# refined until its residuals are rounding.
CONE_RESIDUAL = 1e-9

# With no optimum in sight, a better point is sought within this many sizes of the answer.
NEARBY = 10.0

# The multiples of a Newton step at which a better point is sought.
LENGTHS = 0.25, 1.0, 2.0

Prices = dict[int, list[Array]]  # multipliers, by a constraint's id


class Proven(NamedTuple):
    """A lower bound on the problem as a minimum, and values that come close to it."""

    lower: Fraction
    values: Values


@dataclass(frozen=True)
class Estimate:
    """Of the least value of the stack's objective."""

    bounds: tuple[tuple[float, float], ...] = ()  # from each answer of ours
    best: tuple[Array, Answer] | None = None  # the one that is least in doubt
    multipliers: Prices | None = None  # of that one, or of a proof
    witness: Array | None = None  # the best feasible point
    attained: float = math.inf  # what its value is at most
    ray: Array | None = None  # along which the objective falls without end
    is_thorough: bool = False  # the residuals are too small to hide a slope
    by_residue: float = math.inf  # a value that is attained if residue in the data is meant

    @property
    def optimum(self) -> Enclosure:
        """A lower bound that another answer undercuts is dropped."""
        upper = min((self.attained, *(upper for _, upper in self.bounds)))
        lowers = [lower for lower, _ in self.bounds if lower <= upper and self.ray is None]
        return Enclosure(max(lowers, default=-math.inf), upper)


class OptimumSearch:
    """Iterating gives ever better estimates. It starts in the units of the answer that is judged.

    `guesses` are sizes from that answer. The last rests on the fewest of its digits.
    """

    def __init__(self, stack: Stack, at: Evaluation, guesses: list[Sizes], step: float) -> None:
        self._stack, self._at, self._guesses, self._step = stack, at, guesses, step
        self._objective = minimised(stack.problem) - stack.constant
        self._constraints = [each.constraint for each in stack.requirements if not each.is_domain]
        self._own = OwnProblem(stack, self._objective, self._constraints)
        self._found = self._with_witness(Estimate(), at.x, guesses[-1], {}, 2 * ROUNDING)

    def with_proof(self, proven: Proven) -> Estimate:
        """Its point is measured like any other, since it may owe its value to residue."""
        x, sizes = self._stack.form.unknowns_at(proven.values.variables), self._guesses[0]
        found = self._with_witness(self._found, x, sizes, proven.values.multipliers, RESIDUE)
        constant = Enclosure.of(self._stack.constant).rounded(8).upper
        lower = math.nextafter(float(proven.lower - Fraction(float(constant))), -math.inf)
        bounds = ((lower, found.attained),)
        return replace(
            found, bounds=bounds, multipliers=proven.values.multipliers, is_thorough=True
        )

    def __iter__(self) -> Iterator[Estimate]:
        for sizes in self._guesses:
            yield from self._solve(self._own, sizes)
        if self._found.best is not None:
            there = Evaluation(self._stack.form, self._found.best[0])
            terms = RowTerms(self._stack, there, self._step)
            yield from self._solve(self._own, terms.sizes(objective_sets_size=True))
        if not self._found.bounds:
            with suppress(SolverError, ValueError):
                units = self._own.in_columns(sizes.unknowns)
                ray = descent_ray(self._own.standard, sizes.reach[0] or 1.0, units)
                if ray is not None:
                    self._found = replace(self._found, ray=self._own.unknowns_of(ray))
        for solver in (*DEFAULT_SOLVERS, "SCS") if self._found.ray is None else ():
            yield from self._solve(self._own, sizes, in_its_own_units=solver)
            if self._found.bounds:
                break
        x, radius = self._at.x, NEARBY * sizes.unknowns
        box = x - radius, x + radius
        yield from self._solve(
            OwnProblem(self._stack, self._objective, self._constraints, box=box), sizes
        )
        yield self._found

    def _solve(
        self, own: OwnProblem, sizes: Sizes, in_its_own_units: str = ""
    ) -> Iterator[Estimate]:
        """In the units of `sizes`; or by the solver that is named, in those of the data."""
        size = float(sizes.reach[0]) or 1.0
        if in_its_own_units:
            answers = own.answers(size, solver=in_its_own_units)
        else:
            answers = own.answers(size, sizes.unknowns)
        for x, answer in answers:
            self._found = self._with(x, answer, sizes, is_whole=own is self._own)
            if answer.onward is not None:
                step = own.unknowns_of(answer.onward.variables) - x
                for length in LENGTHS:
                    further = x + length * step
                    self._found = self._with_witness(self._found, further, sizes, {}, 2 * ROUNDING)
            yield self._found

    def _with(self, x: Array, answer: Answer, sizes: Sizes, *, is_whole: bool) -> Estimate:
        """An answer to the whole problem bounds the optimum on both sides, and any other above."""
        found, prices = self._found, answer.values.multipliers
        value, miss = self._measured(x, sizes, prices)
        is_sound = max(answer.error, miss) <= SOUND and math.isfinite(value.radius)
        is_quadratic = is_sound and self._own.standard.program.is_quadratic_program
        residual = RESIDUE if is_quadratic else CONE_RESIDUAL
        if is_whole and is_sound:
            # The solver's value is of cvxpy's standard form, and ours of the problem as written.
            bounds = *found.bounds, (min(value.lower, answer.value) - answer.doubt, value.upper)
            is_thorough = found.is_thorough or answer.error <= 16 * residual
            found = replace(found, bounds=bounds, is_thorough=is_thorough)
            if found.best is None or answer.doubt < found.best[1].doubt:
                found = replace(found, best=(x, answer), multipliers=prices)
        return self._with_witness(found, x, sizes, prices, residual if is_sound else 2 * ROUNDING)

    def _with_witness(
        self, found: Estimate, x: Array, sizes: Sizes, prices: Prices, allowed_miss: float
    ) -> Estimate:
        value, miss = self._measured(x, sizes, prices)
        if miss <= allowed_miss and value.upper < found.attained:
            return replace(found, witness=x, attained=float(value.upper))
        value, miss = self._measured(x, sizes, prices, trusting_residue=True)
        if miss <= allowed_miss and value.upper < found.by_residue:
            return replace(found, by_residue=float(value.upper))
        return found

    def _measured(
        self, x: Array, sizes: Sizes, prices: Prices, *, trusting_residue: bool = False
    ) -> tuple[Enclosure, float]:
        """The objective at x, with what its missed rows may buy; and the largest miss."""
        stack = self._stack
        at = Evaluation(stack.form, x, None if trusting_residue else self._at)
        value = at.of(stack.objective)[0]
        known, reach = (
            stack.rows.magnitudes @ at.variation(np.maximum(np.abs(x), each), self._step)
            for each in (sizes.unknowns * ~sizes.is_assumed, sizes.unknowns)
        )
        reach = np.maximum(reach, sizes.rows)
        # A size that is only assumed excuses no more than the plain yardstick does.
        excused = np.minimum(reach, np.maximum(known, 1)) if sizes.is_assumed.any() else reach
        miss, worth = infeasibility(stack, at, excused, prices)
        return Enclosure(value.lower, value.upper + SENSITIVITY * (worth + miss * reach[0])), miss
