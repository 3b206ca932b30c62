"""cvxpy's epigraph form, in which all that it would round is exact, or a listed assumption."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
from flint import fmpq

from tikhonov.convex import epigraph_form, in_cones, kind, minimised, sketch, solved_exponent
from tikhonov.model import dense
from tikhonov.proof._arithmetic._numbers import Numbers, rational
from tikhonov.proof._clock import Clock
from tikhonov.proof._problems._reading._expressions import ROUNDED, ExactConstant, Reader

# An exact LDLᵀ of this order takes about a second, and its numbers have thousands of digits.
MAX_EXACT_FACTOR = 60

EXPONENT = "In `{}`, the exponent is taken to be {}, as cvxpy takes it."
WEIGHTS = "In `{}`, the weights are the fractions that cvxpy takes for them."
FACTOR = (
    "The matrix of `{}` is taken to be LLᵀ, for a factor L in binary64, which differs from it by "
    "rounding."
)

Epigraph = tuple[Any, list[Any]]  # an expression in new variables, and their constraints


class Epigraphs:
    """`problem` has the same least value, from affine atoms, squares and cones."""

    def __init__(self, original: cp.Problem, clock: Clock) -> None:
        self._clock = clock
        self.assumptions: list[str] = []
        self.exponents: dict[int, list[fmpq]] = {}  # of the power cones that atoms bring, by id
        minimum = cp.Problem(cp.Minimize(minimised(original)), original.constraints)
        self.problem = epigraph_form(minimum, self._epigraph)

    def _epigraph(self, atom: Any, args: list[Any], cvxpys: Callable[[], Epigraph]) -> Epigraph:
        if kind(atom) == "quadform":
            return self._quadratic_form(atom, *args)
        if kind(atom) == "dotsort" and not isinstance(args[1], cp.Constant):
            self.assumptions.append(ROUNDED.format(sketch(args[1])))
        expression, constraints = cvxpys()
        if kind(atom) in ("power", "pnorm", "geo_mean"):
            cones = [c for c in constraints if kind(c) in ("powcone3d", "powconend")]
            exponents = self._exponents(atom, is_kept=bool(cones))
            self.exponents |= {cone.id: exponents for cone in cones}
        return expression, constraints

    def _exponents(self, atom: Any, *, is_kept: bool) -> list[fmpq]:
        """Those of its power cones. Without any, cvxpy has put fractions in their place."""
        if kind(atom) == "geo_mean":
            weights = [rational(float(weight)) for weight in atom.p]
            weights = [weight / sum(weights) for weight in weights]
            if not is_kept and weights != list(map(rational, atom.w)):
                self.assumptions.append(WEIGHTS.format(sketch(atom)))
            return weights
        is_power = kind(atom) == "power"
        written = float(atom.p.value if is_power else atom.original_p)
        used = solved_exponent(atom) if is_power else atom.p
        if (p := rational(used)) != rational(written):
            self.assumptions.append(EXPONENT.format(sketch(atom), Fraction(used)))
        alpha = p / (p - 1) if p < 0 else p if p <= 1 else 1 / p
        return [alpha, 1 - alpha]

    def _quadratic_form(self, atom: Any, x: Any, matrix: Any) -> Epigraph:
        """Σₖ dₖ (Lᵀx)ₖ², where cvxpy would round the factor and drop its small pivots."""
        reader = Reader([], [], self._clock)
        if x.size <= MAX_EXACT_FACTOR or len(reader.read(matrix).rows) <= x.size:
            factors = _exact_factors(reader.numbers(matrix).reshape(x.size, x.size))
            self.assumptions += reader.assumptions
        else:
            factors = None
        x = cp.vec(x, order="C")
        if factors is None:
            self.assumptions.append(FACTOR.format(sketch(atom)))
            values, vectors = np.linalg.eigh(dense(matrix.value).reshape(x.size, x.size))
            root = np.sqrt(values.clip(0))[:, None] * vectors.T
            total, constraints = in_cones(cp.sum_squares(root @ x))
        elif len(factors[0]):
            squares, constraints = in_cones(cp.square(ExactConstant(factors[1]) @ x))
            total = ExactConstant(factors[0]) @ squares
        else:
            total, constraints = cp.Constant(0.0), []
        return cp.reshape(total, atom.shape, order="C"), constraints


def _exact_factors(P: Numbers) -> tuple[Numbers, Numbers] | None:
    """d > 0 and Lᵀ with P = L diag(d) Lᵀ; or None, if P is not semidefinite."""
    pivots, rows = [], []
    while (pivot := P.diagonal().max()) > 0:
        row = P[P.diagonal().argmax()] / pivot
        used = np.ix_(*[np.flatnonzero(row)] * 2)
        P[used] -= pivot * np.outer(row[used[1][0]], row[used[1][0]])
        pivots.append(pivot)
        rows.append(row)
    return None if P.any() else (np.array(pivots), np.array(rows))
