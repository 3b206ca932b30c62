"""An answer to any convex problem, measured: its rows, its objective and its multipliers."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cvxpy as cp
import numpy as np

from tikhonov.convex._names import Names
from tikhonov.convex._optimality._affine_form import Evaluation
from tikhonov.convex._optimality._feasibility import Residual, feasibility, structure
from tikhonov.convex._optimality._multipliers import Multipliers
from tikhonov.convex._optimality._optimum import Estimate, OptimumSearch, Proven
from tikhonov.convex._optimality._remainders import remainders
from tikhonov.convex._optimality._requirements import Stack
from tikhonov.convex._optimality._sizes import RowTerms
from tikhonov.convex._values import Values
from tikhonov.model import RESIDUE, Array, Enclosure

# A solver's multipliers, at its default of 1e-8, leave about this share of rtol × the terms. The
# plain yardstick asks no more of them than that.
SOLVERS_SHARE = 1e-2


@contextmanager
def _quietly() -> Iterator[None]:
    """A wild point draws warnings from NumPy and cvxpy, and its residuals say the same."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


class Appraisal:
    """Of `values`, for a problem from `convex_form`.

    An `atol` says that a smaller miss never matters. With none, rtol stands in for it.
    Objectives are those of a minimum, without its constant. An answer that `is_optimal` is our own,
    and only its sizes are wanted. `prove` is asked for bounds within a width, before any solve.
    """

    @_quietly()
    def __init__(
        self,
        problem: cp.Problem,
        names: Names,
        values: Values,
        rtol: float,
        atol: float | None = None,
        *,
        is_optimal: bool = False,
        prove: Callable[[float], Proven | None] | None = None,
    ) -> None:
        self._prove = prove
        self._values, self._rtol, self._atol = values, rtol, atol
        self.stack = stack = Stack(problem, names)
        self._at = Evaluation(stack.form, stack.form.unknowns_at(values.variables))
        self.value = self._at.of(stack.objective)[0]
        # An objective that is right to rtol fixes x only to the root of that.
        self._step = math.sqrt(rtol)
        self._terms = RowTerms(stack, self._at, self._step)
        self.sizes, self.estimate = self._terms.sizes(), Estimate(bounds=((0.0, 0.0),))
        self._gross = self._step * float(remainders(stack, self._at, self._step)[0])
        self._origin = Evaluation(stack.form, self._pinned())
        self._at_origin = self._origin.of(stack.objective)[0]
        if is_optimal:
            self.estimate = Estimate(bounds=((self.value.lower, self.value.upper),))
            self.sizes = self._terms.sizes(objective_sets_size=self._is_drawn_from_the_origin())
        elif stack.objective.M.nnz:
            self._search()

    @property
    def excess(self) -> Enclosure:
        """How far the answer's objective is above the optimum."""
        optimum = self.estimate.optimum
        return Enclosure(self.value.lower - optimum.upper, self.value.upper - optimum.lower)

    @property
    def is_placed_poorly(self) -> bool:
        """Whether our solves found an optimum, but not closely enough to pass anything."""
        width = 2 * self.estimate.optimum.radius
        return bool(self.estimate.bounds) and width > min(self._plain(), self._scale_free()) / 2

    @property
    def may_be_zero(self) -> bool:
        """Whether the optimum was found, and may be nothing but its constant."""
        is_found = bool(self.stack.objective.M.nnz) and math.isfinite(self.estimate.optimum.radius)
        return is_found and not self._is_nonzero(float(abs(self.estimate.optimum).lower))

    @property
    def refuting_gain(self) -> float:
        """A feasible point refutes if it is better by more than this.

        That is beyond both yardsticks, or beyond rtol of an optimum that is known not to be zero,
        from wherever a constant would have it measured.
        """
        both, optimum = max(self._plain(), self._scale_free()), self.estimate.optimum
        sizes = [abs(optimum + shift) for shift in (self.stack.constant, 0.0, -self._at_origin)]
        if not self._is_nonzero(float(sizes[0].lower)):
            return both
        most = max(float(np.nan_to_num(size.upper, nan=np.inf)) for size in sizes)
        return min(both, self._rtol * most + (self._atol or 0))

    @_quietly()
    def feasibility(self) -> list[Residual]:
        widest = self._terms.widest_rows(self.sizes)
        rows = feasibility(self.stack, self._at, self.sizes.rows, widest, self._rtol, self._atol)
        return [
            *structure(self.stack, self._at, self._values, self.sizes.unknowns, self._rtol),
            *rows,
        ]

    @_quietly()
    def optimality(self) -> Residual:
        formula = "the objective is the optimum"
        return Residual("optimality", formula, abs(self.excess), self._plain(), self._scale_free())

    @_quietly()
    def multipliers(
        self, given: dict[int, list[Array]], *, by_variable: bool = True
    ) -> list[Residual]:
        """Their residuals. The tolerance for a pass ignores them, so huge ones cannot widen it."""
        multipliers = Multipliers(self.stack, self._at, self.sizes, given)
        gap = self._share_of(float(self.sizes.reach[0]) * self._steepening())
        lenient = max(self._plain(), self._rtol * multipliers.terms, gap)
        # A size that is only assumed passes nothing alone.
        least = 0.0 if self.sizes.assumes_objective else SOLVERS_SHARE * gap
        gap = min(gap, max(self._plain(), least))
        return list(multipliers.residuals(gap, lenient, by_variable=by_variable))

    def natural_sizes(self) -> Values:
        """Of each variable; and of each multiplier, that at which it has a share of the value."""
        stack, rows = self.stack, self.sizes.rows + np.abs(self.stack.rows.b)
        share = (self.sizes.rows[0] or 1.0) / stack.form.unknowns
        prices = np.divide(share, rows, out=np.zeros(len(rows)), where=rows > 0)
        multipliers = {each.constraint.id: each.parts(prices) for each in stack.requirements}
        return Values(stack.form.by_variable(self.sizes.unknowns), multipliers)

    def _search(self) -> None:
        """Estimate the optimum. Unknowns that no constraint gives a size take one from that."""
        unscaled, guesses = self.sizes, [self.sizes]
        if unscaled.assumes_objective:
            own = self._terms.sizes(objective_sets_size=True)
            guesses = [unscaled] if own.assumes_objective else [own, unscaled]
        search = OptimumSearch(self.stack, self._at, guesses, self._step)

        def is_decided_by(estimate: Estimate) -> bool:
            self.estimate = estimate
            if unscaled.assumes_objective and self._is_drawn_from_the_origin():
                self.sizes = guesses[0]
                if self.sizes.assumes_objective and estimate.best:  # the answer is the origin
                    there = RowTerms(
                        self.stack, Evaluation(self.stack.form, estimate.best[0]), self._step
                    )
                    self.sizes = there.sizes(objective_sets_size=True)
            return self._is_decided()

        self.estimate, self.sizes = Estimate(), guesses[0]
        proven = self._prove and self._prove(min(self._plain(), self._scale_free()) / 1000)
        self.sizes = unscaled
        is_decided = proven is not None and is_decided_by(search.with_proof(proven))
        # An answer below the exact optimum may be right for the data as they were meant.
        if is_decided and -self.excess.lower < min(self._plain(), self._scale_free()):
            return
        self.sizes = unscaled
        any(map(is_decided_by, search))

    def _is_decided(self) -> bool:
        estimate, tolerances = self.estimate, (self._plain(), self._scale_free())
        width, gain = 2 * estimate.optimum.radius, self.value.lower - estimate.attained
        if gain > self.refuting_gain and (estimate.ray is not None or width <= gain / 100):
            return True
        may_hide_a_scale = self.sizes.assumes_objective and not self._at.x.any()
        if may_hide_a_scale and not (estimate.best and estimate.best[1].is_settled):
            return False
        is_narrow = width <= max(min(tolerances), abs(self.excess).lower) / 100
        return estimate.is_thorough and is_narrow and not self.excess.lower > self.refuting_gain

    def _is_drawn_from_the_origin(self) -> bool:
        """Whether the optimum beats the origin by more than residue in the data could explain."""
        nudge = self._origin.variation(np.ones_like(self._at.x), RESIDUE) * RESIDUE
        least = self._at_origin.lower - (self.stack.objective.magnitudes @ nudge)[0]
        return bool(self.estimate.optimum.upper < least)

    def _plain(self) -> float:
        """An optimum that is known not to be zero needs no atol. A constant widens nothing."""
        optimum = self.estimate.optimum
        if not math.isfinite(optimum.lower):
            optimum = Enclosure.of(np.nan_to_num(self.value.middle, posinf=0, neginf=0))
        size = float(abs(optimum + self.stack.constant).lower)
        atol = self._rtol if self._atol is None else self._atol
        plain = self._rtol * size + (0 if self._atol is None and self._is_nonzero(size) else atol)
        without_constants = min(self._rtol * float(abs(optimum).lower), self._gross)
        return min(plain, atol + without_constants)

    def _scale_free(self) -> float:
        """Terms that cancel count for no more than what the optimum gains over the origin."""
        size = float(self.sizes.rows[0])
        if (
            self._touches_a_bound
        ):  # an interior-point method stops further off, if it is not pressed
            size *= min(self._steepening(), self._step**-0.5)
        if self._is_nonzero(gain := float(abs(self.estimate.optimum - self._at_origin).lower)):
            size = min(size, max(gain, self._step * size))
        return self._share_of(size)

    def _steepening(self) -> float:
        """The objective's slope over a whole move, as a multiple of that over the share `step`."""
        whole = self.stack.objective.magnitudes @ self._at.variation(self.sizes.unknowns, 1.0)
        reach = float(self.sizes.reach[0])
        return float(np.clip(whole[0] / reach, 1, 1 / self._step)) if reach else 1.0

    @property
    def _touches_a_bound(self) -> bool:
        is_near = self._at.of(self.stack.rows).middle <= self._step * self.sizes.rows
        return any(
            each.kind == "cone" or (each.kind == "inequality" and is_near[each.rows].any())
            for each in self.stack.requirements
        )

    def _share_of(self, size: float) -> float:
        """An objective that is flat here has no size, and is measured against 1."""
        return (
            self._rtol * (size or 1) if self._atol is None else max(self._rtol * size, self._atol)
        )

    def _is_nonzero(self, value: float) -> bool:
        return value > RESIDUE * max(1.0, float(self.sizes.reach[0]))

    def _pinned(self) -> Array:
        """Zero, but where an equation on one unknown makes that a constant."""
        rows, x = self.stack.rows, np.zeros_like(self._at.x)
        is_pin = np.zeros(len(rows.b), dtype=bool)
        for each in self.stack.requirements:
            is_pin[each.rows] = each.kind == "equation"
        (pins,) = np.nonzero(is_pin & (np.diff(rows.M.indptr) == 1))
        x[rows.M.indices[rows.M.indptr[pins]]] = -rows.b[pins] / rows.M.data[rows.M.indptr[pins]]
        return x
