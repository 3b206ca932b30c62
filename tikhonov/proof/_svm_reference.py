"""The optimum to any number of digits: guess, refine, prove, and raise the precision."""

import math
from contextlib import suppress
from numbers import Integral

import numpy as np
from flint import arb

from tikhonov import native
from tikhonov._errors import InputError
from tikhonov._limits import (
    MAX_BALL_FEATURE_ENTRIES,
    MAX_DIGITS,
    MAX_REFERENCE_ENTRIES,
    MAX_REFERENCE_TERMS,
)
from tikhonov.model import Array, BaseInstance, Progress, Solution, relative_gap, silent
from tikhonov.proof._arithmetic._atoms import evaluate
from tikhonov.proof._arithmetic._gram import ExactFunction, Gram
from tikhonov.proof._arithmetic._numbers import (
    BALLS,
    EXACT,
    Numbers,
    floats,
    precision,
    rational,
    rationals,
    zeros,
)
from tikhonov.proof._arithmetic._sliced_rbf import SlicedRBF
from tikhonov.proof._bounds import Reference
from tikhonov.proof._bracket import agreeing_digits
from tikhonov.proof._clock import Clock, OutOfTime
from tikhonov.proof._refinement._active_set import ActiveSet
from tikhonov.proof._refinement._newton import Newton
from tikhonov.proof._witness import BestPoints

# The solver aims this many digits past those asked for, and at no fewer than it takes to tell
# a zero αᵢ from a small one.
SPARE_DIGITS = 5
LEAST_DIGITS = 25

# Room beneath the digits for the solver's noise thresholds.
SPARE_BITS = 56

# Each attempt doubles the precision of the one before.
ATTEMPTS = 4

# Up to so many digits, and from so many rows, an RBF kernel is first tried in binary64 slices.
SLICED_DIGITS = 18
SLICED_ROWS = 150


def svm_reference(
    instance: BaseInstance,
    digits: int = 30,
    seconds: float = math.inf,
    *,
    progress: Progress = silent,
) -> Reference:
    """The optimum with `digits` proven digits, and a solution.

    A small instance with a linear or polynomial kernel gets its exact optimum. If the digits
    cannot be reached, the result is the best proven bracket, and its `digits` says how good.
    """
    _check(instance, digits)
    aim = max(digits + SPARE_DIGITS, LEAST_DIGITS)
    bits = _bits(instance, aim)
    clock = Clock(seconds, progress)
    with precision(bits):
        search = _Search(instance, clock.tick)
    instance, bracket = search.terms.instance, search.bracket
    with suppress(OutOfTime):
        if digits <= SLICED_DIGITS and instance.n >= SLICED_ROWS and SlicedRBF.applies(instance):
            with precision(bits):
                search.refine(SlicedRBF(instance, clock.tick), arb(10) ** -(SLICED_DIGITS + 1))
        reached = -1
        for attempt in range(ATTEMPTS):
            if search.digits > digits or bracket.lower == bracket.upper:
                break
            if attempt and (bracket.uncertainty or 0 < search.digits <= reached):
                break  # more precision is not what is missing
            reached, gram = search.digits, Gram(instance, BALLS, bracket.uncertainty, clock.tick)
            with precision(bits << attempt):
                search.refine(gram, arb(10) ** -(aim << attempt))
    status = "optimal" if search.digits >= digits else f"only {search.digits} digits are proven"
    _, upper, u, function, b = search.answer
    with precision(bracket.bits):
        return Reference(
            **bracket.findings(),
            distance=bracket.distance(function, upper),
            solution=_rounded_solution(bracket, u, function, b, status),
            _shown_digits=int(digits),
        )


class _Search:
    def __init__(self, instance: BaseInstance, progress: Progress) -> None:
        self.bracket = bracket = BestPoints(instance)
        self.terms, self.progress = bracket.terms, progress
        self.point: tuple[Numbers, Numbers] | None = None
        if instance.intercept and instance.loss.regression:
            # An optimum of 0 has no digits to converge in: a constant must reach it exactly.
            middle = (self.terms.offset.min() + self.terms.offset.max()) / 2
            bracket.offer_primal(bracket.function, zeros(1) + middle)
        # The best dual point with its own function. The bracket may have found better ones apart.
        gap = bracket.upper - bracket.lower
        self.answer = gap, bracket.upper, bracket.u, bracket.function, bracket.b

    @property
    def digits(self) -> int:
        return agreeing_digits(self.bracket.lower, self.bracket.upper)

    def refine(self, gram: Gram, accuracy: arb) -> None:
        instance = self.terms.instance
        if instance.loss.quadratic is None:
            newton = Newton(self.terms, gram)
            if self.point is None or self.digits == 0:
                self.point = newton.start(native.smooth_guess(instance, self.progress))
            self.point = newton.solve(*self.point, accuracy)
        else:
            if self.point is None:
                u, beta = native.quadratic_guess(instance, self.progress)
                self.point = self.terms.from_guess(u), rationals(beta)
            method = ActiveSet(self.terms, gram, *self.point)
            self.point = method.solve(accuracy)
            if self.bracket.can_be_exact:
                exact = Gram(instance, EXACT, 0.0, self.progress)
                if optimum := method.exact_optimum(exact, *self.point):
                    self._prove(exact, *optimum)
        if self.bracket.lower < self.bracket.upper:
            self._prove(gram, *self.point)

    def _prove(self, gram: Gram, u: Numbers, beta: Numbers) -> None:
        self.progress("proving the bounds")
        u = self.terms.feasible(u)
        function, squared_norm = gram.function(self.terms.coefficients(u))
        b = zeros(self.terms.k) + self.terms.basis @ beta
        lower = self.bracket.offer_dual(u, squared_norm)
        upper = self.bracket.offer_primal(function, b)
        if lower is not None and upper is not None and upper - lower < self.answer[0]:
            self.answer = upper - lower, upper, u, function, b


def _rounded_solution(
    bracket: BestPoints, u: Numbers, function: ExactFunction, b: Numbers, status: str
) -> Solution:
    terms, instance = bracket.terms, bracket.instance

    def rounded(table: Numbers) -> Array:
        return floats(table if terms.k > 1 else table[:, 0])

    c, table = terms.coefficients(u), terms.table(u)
    losses = evaluate(terms.loss.value, terms.arguments(function.values, b))
    w = None
    if instance.kernel.is_linear:
        w = np.zeros((instance.X.shape[1], terms.k))  # pages that stay zero take no memory
        if function.kind == "w":
            w[bracket.columns] = floats(function.parameters)
    return Solution(
        instance=instance,
        formulation="reference",
        solver="reference",
        objective=float(arb(rational(bracket.upper))),
        status=status,
        gap=relative_gap(bracket.lower, bracket.upper),
        c=rounded(c),
        b=floats(b) if terms.k > 1 else float(floats(b)[0]),
        decision_values=rounded(function.values + b),
        support=np.flatnonzero(floats(table).any(axis=1)),  # an α may round to zero
        alpha=rounded(c if terms.loss.regression else table),
        zeta=rounded(terms.table(terms.cost - u)) if terms.loss.has_slack else None,
        xi=rounded(terms.table(losses)),
        w=w if w is None or terms.k > 1 else w[:, 0],
    )


def _bits(instance: BaseInstance, digits: int) -> int:
    bits = digits * math.log2(10) + native.Geometry(instance).cancellation + SPARE_BITS
    formula = instance.kernel.formula
    if formula and formula.radial:  # ‖x − x′‖² comes from inner products, which cancel
        largest = max(instance.X.max(), -instance.X.min()) or 1
        bits += max(0, math.log2(formula.gamma) + 2 * math.log2(largest))
    return 64 * max(3, math.ceil(bits / 64))


def check_digits(digits: int) -> None:
    is_whole = isinstance(digits, Integral) and not isinstance(digits, bool)
    if not (is_whole and 1 <= digits <= MAX_DIGITS):
        raise InputError(f"digits must be a whole number from 1 to {MAX_DIGITS:,}, not {digits!r}.")


def _check(instance: BaseInstance, digits: int) -> None:
    check_digits(digits)
    if not isinstance(instance, BaseInstance):
        raise InputError(f"expected a tk.Instance, not {type(instance).__name__}.")
    if instance.X.size > MAX_REFERENCE_ENTRIES and not instance.kernel.is_precomputed:
        raise InputError(
            f"X has {instance.X.size:,} entries, and the reference solver takes at most "
            f"{MAX_REFERENCE_ENTRIES:,}. Use fewer rows (--sample N) or columns."
        )
    functions = getattr(instance, "k", 2) - 1
    entries = instance.n * instance.X.shape[1] * functions**2
    narrow = instance.kernel.is_linear and entries <= MAX_BALL_FEATURE_ENTRIES
    if instance.n * functions > MAX_REFERENCE_TERMS and not narrow:
        raise InputError(
            f"{instance.n:,} rows are too many for the dense reference solver (the limit is "
            f"{MAX_REFERENCE_TERMS // functions:,}). Use a sample (--sample N), or in Python "
            "pass the solution of tk.fit to tk.certify."
        )
