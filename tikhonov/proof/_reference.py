"""The optimum to any number of digits: guess in binary64, refine, prove, and raise the precision."""

import math
from numbers import Integral

import numpy as np
from flint import arb

from tikhonov._errors import InputError
from tikhonov._limits import MAX_BALL_FEATURE_ENTRIES, MAX_DIGITS, MAX_REFERENCE_TERMS
from tikhonov.model import RBF, Linear, Solution
from tikhonov.model._instance import BaseInstance
from tikhonov.model._types import Progress, silent
from tikhonov.proof._active_set import ActiveSet, starting_point
from tikhonov.proof._atoms import evaluate
from tikhonov.proof._bounds import Reference
from tikhonov.proof._decimals import agreeing_digits
from tikhonov.proof._exact import exact_optimum
from tikhonov.proof._gram import Function, Gram
from tikhonov.proof._interior_point import interior_point
from tikhonov.proof._newton import newton, newton_guess
from tikhonov.proof._numbers import BALLS, EXACT, Numbers, floats, precision, rationals, zeros
from tikhonov.proof._program import Program
from tikhonov.proof._system import Geometry
from tikhonov.proof._terms import Terms
from tikhonov.proof._witness import Bracket

# The solver aims this many digits past those asked for, and at no fewer than it takes to tell
# a zero αᵢ from a small one.
SPARE_DIGITS = 5
LEAST_DIGITS = 25

# Room beneath the digits for the solver's noise thresholds.
SPARE_BITS = 56

# Each attempt doubles the precision of the one before.
ATTEMPTS = 4


def reference(
    instance: BaseInstance, digits: int = 30, *, progress: Progress = silent
) -> Reference:
    """The optimum with `digits` proven digits, and a solution.

    A small instance with a linear or polynomial kernel gets its exact optimum. If the digits
    cannot be reached, the result is the best proven bracket, and its `digits` says how good.
    """
    _check(instance, digits)
    geometry = Geometry(Terms(instance))
    aim = max(digits + SPARE_DIGITS, LEAST_DIGITS)
    with precision(_bits(geometry, aim)):
        search = _Search(geometry, progress)
    reached = -1
    for attempt in range(ATTEMPTS):
        if search.digits > digits or search.bracket.lower == search.bracket.upper:
            break
        if attempt and (search.bracket.uncertainty or 0 < search.digits <= reached):
            break  # more precision is not what is missing
        reached = search.digits
        with precision(_bits(geometry, aim) << attempt):
            search.refine(arb(10) ** -(aim << attempt))
    with precision(search.bracket.bits):
        bracket = search.bracket
        return Reference(
            **bracket.findings(),
            distance=bracket.distance(bracket.function._replace(drift=0), bracket.upper),
            solution=_solution(bracket, search.digits >= digits),
            _shown_digits=int(digits),
        )


class _Search:
    def __init__(self, geometry: Geometry, progress: Progress) -> None:
        self.geometry, self.terms, self.progress = geometry, geometry.terms, progress
        self.bracket = Bracket(self.terms)
        self.program = None if self.terms.loss.quadratic is None else Program(geometry)
        self.point: tuple[Numbers, Numbers] | None = None
        if self.terms.instance.intercept and self.terms.loss.regression:
            # An optimum of 0 has no digits to converge in: a constant must reach it exactly.
            middle = (self.terms.offset.min() + self.terms.offset.max()) / 2
            self.bracket.offer_primal(self.bracket.function, zeros(1) + middle)

    @property
    def digits(self) -> int:
        return agreeing_digits(min(self.bracket.lower, self.bracket.upper), self.bracket.upper)

    def refine(self, accuracy: arb) -> None:
        gram = Gram(self.terms.instance, BALLS, self.bracket.uncertainty, self.progress)
        if self.program is None:
            self.point = newton(
                self.geometry, gram, *(self.point or self._smooth_start()), accuracy
            )
            self._prove(gram, *self.point)
            return
        start = self.point or starting_point(
            self.program, interior_point(self.program, self.progress)
        )
        method = ActiveSet(self.program, gram, *start)
        u, beta = method.solve(accuracy)
        self.point = self.terms.feasible(u), beta
        if self.bracket.can_be_exact:
            rational_gram = Gram(self.terms.instance, EXACT, 0.0, self.progress)
            stationary = np.abs(method.gradient()) < 1024 * method.tolerance(accuracy)
            v = self.program.split(self.point[0])
            if exact := exact_optimum(self.program, rational_gram, v, beta, stationary):
                self._prove(rational_gram, *exact)
        if self.bracket.lower < self.bracket.upper:
            self._prove(gram, *self.point)

    def _smooth_start(self) -> tuple[Numbers, Numbers]:
        u, rest = newton_guess(self.geometry, self.progress)
        n = self.terms.instance.n
        return u + rest[:n][self.terms.row] * self.terms.sign, rest[n:]

    def _prove(self, gram: Gram, u: Numbers, beta: Numbers) -> None:
        self.progress("proving the bounds")
        u = self.terms.feasible(u)
        function, squared_norm = gram.function(self.terms.coefficients(u))
        self.bracket.offer_dual(u, squared_norm, gram.arithmetic)
        self.bracket.offer_primal(function, self.geometry.intercept(beta))


def _bits(geometry: Geometry, digits: int) -> int:
    instance = geometry.terms.instance
    bits = digits * math.log2(10) + geometry.cancellation + SPARE_BITS
    if isinstance(instance.kernel, RBF):  # ‖x − x′‖² comes from inner products, which cancel
        largest = max(instance.X.max(), -instance.X.min()) or 1
        bits += max(0, math.log2(instance.kernel.gamma) + 2 * math.log2(largest))
    return 64 * math.ceil(bits / 64)


def _check(instance: BaseInstance, digits: int) -> None:
    if (
        isinstance(digits, bool)
        or not isinstance(digits, Integral)
        or not 1 <= digits <= MAX_DIGITS
    ):
        raise InputError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}.")
    if not isinstance(instance, BaseInstance):
        raise InputError(f"expected a tk.Instance, not {type(instance).__name__}.")
    functions = getattr(instance, "k", 2) - 1
    entries = instance.n * instance.X.shape[1] * functions**2
    narrow = isinstance(instance.kernel, Linear) and entries <= MAX_BALL_FEATURE_ENTRIES
    if instance.n * functions > MAX_REFERENCE_TERMS and not narrow:
        raise InputError(
            f"{instance.n:,} rows are too many for the dense reference solver (the limit is "
            f"{MAX_REFERENCE_TERMS // functions:,}). Use a sample (--sample N), or in Python "
            "pass the solution of tk.fit to tk.certify."
        )


def _solution(bracket: Bracket, reached: bool) -> Solution:
    terms, instance = bracket.terms, bracket.terms.instance
    function: Function = bracket.function

    def rounded(table: Numbers) -> np.ndarray:
        return floats(table if terms.k > 1 else table[:, 0])

    c, u = terms.coefficients(bracket.u), terms.table(bracket.u)
    losses = evaluate(terms.loss.value, terms.arguments(function.values, bracket.b))
    is_hinge = terms.loss.quadratic == (1, 0, 0) and terms.loss.slopes == (-1, 0)
    w = function.parameters if function.kind == "w" else zeros(instance.X.shape[1], terms.k)
    width = bracket.upper - bracket.lower
    return Solution(
        instance=instance,
        formulation="reference",
        solver="reference",
        objective=float(floats(rationals(np.array([bracket.upper], dtype=object)))[0]),
        status="optimal" if reached else "fewer digits were proven than were asked for",
        gap=float(width / max(abs(bracket.upper), abs(bracket.lower))) if width else 0.0,
        c=rounded(c),
        b=floats(bracket.b) if terms.k > 1 else float(floats(bracket.b)[0]),
        decision_values=rounded(function.values + bracket.b),
        support=np.flatnonzero((u != 0).any(axis=1)),
        alpha=rounded(c if terms.loss.regression else u),
        zeta=rounded(terms.table(terms.cost - bracket.u)) if is_hinge else None,
        xi=rounded(terms.table(losses)),
        w=rounded(w) if isinstance(instance.kernel, Linear) else None,
    )
