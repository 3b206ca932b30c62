"""A point, and how far from optimal it can be: `model.Terms` at the solver's own values of f.

Bounding the rounding of f rigorously would cost more than computing f, so here it is estimated.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tikhonov.model import UNIT_ROUNDOFF, Array, Enclosure, Matrix, atoms, relative_gap
from tikhonov.native._dual import Dual

# A computed sum is taken to be off by this share of the sum of its terms' sizes. The worst case
# grows with the number of terms, but it needs every rounding to fall the same way.
SUM_ERROR = 4 * UNIT_ROUNDOFF

# The objective's terms have one sign, so their roundings can add up; C and φ are rounded too.
OBJECTIVE_ERROR = 32 * UNIT_ROUNDOFF

# Entries of Φ that stay in the processor's cache.
STRIP_ENTRIES = 40_000


class BoundedPoint(NamedTuple):
    """A primal function and a feasible dual c, and how far from optimal they can be."""

    c: Array
    b: float
    f: Array  # on the data, without b
    w: Array | None = None  # the function is ⟨w, Φ(x)⟩, or else Σ cⱼ K(x, xⱼ)
    objective: float = math.inf
    gap: float = math.inf  # that of `Solution.gap`
    rounding: float = 0.0  # the part of `gap` that is allowance

    @property
    def is_at_rounding_floor(self) -> bool:
        return self.rounding >= self.gap / 4


class Guess(NamedTuple):
    """A point with P and D in plain floats. They say when a bound on its gap is worth computing."""

    c: Array
    b: float
    f: Array
    w: Array
    lower: float
    excess: float  # P − D

    @classmethod
    def of(cls, dual: Dual, c: Array, b: float, f: Array, w: Array, w_of_c: Array) -> "Guess":
        terms, s = dual.terms, dual.terms.slopes(dual.terms.scaled_slopes(-dual.terms.sign * c))
        upper = terms.objective(terms.argument(f + b), float(w @ w))
        lower = terms.costs @ (terms.offset * s - dual.loss.conjugate(s, atoms))
        lower -= w_of_c @ w_of_c / 2 + b * c.sum()
        return cls(c, b, f, w, lower, upper - lower)

    @property
    def gap(self) -> float:
        return relative_gap(self.lower, self.lower + self.excess)


def kernel_point(dual: Dual, c: Array, b: float, f: Array, error: Array) -> BoundedPoint:
    """The function Σ cⱼ K(·, xⱼ) + b, given f = Kc to within `error`."""
    return _judged(dual, BoundedPoint(c, b, f), error)


def feature_point(dual: Dual, Phi: Matrix, c: Array, b: float, w: Array) -> BoundedPoint:
    """The function ⟨w, Φ(·)⟩ + b, against the dual point c."""
    f, size, w_of_c, w_size = np.empty(len(c)), np.empty(len(c)), np.zeros(len(w)), np.zeros(len(w))
    for rows, A, sizes in _with_sizes(Phi):
        f[rows], size[rows] = A @ w, sizes @ np.abs(w)
        w_of_c += A.T @ c[rows]
        w_size += sizes.T @ np.abs(c[rows])
    difference = np.abs(w - w_of_c)
    widest = difference + SUM_ERROR * w_size
    distance = math.sqrt(difference @ difference), math.sqrt(widest @ widest)
    return _judged(dual, BoundedPoint(c, b, f, w), SUM_ERROR * size, distance)


def _with_sizes(Phi: Matrix) -> Iterator[tuple[slice, Matrix, Matrix]]:
    """Rows of Φ and of |Φ|, a strip at a time."""
    if sparse.issparse(Phi):
        yield (
            slice(None),
            Phi,
            sparse.csr_array((np.abs(Phi.data), Phi.indices, Phi.indptr), Phi.shape),
        )
        return
    height = max(STRIP_ENTRIES // Phi.shape[1], 4)
    for rows in (slice(top, top + height) for top in range(0, len(Phi), height)):
        yield rows, Phi[rows], np.abs(Phi[rows])


def _judged(
    dual: Dual, point: BoundedPoint, error: Array, distance: Any = (0.0, 0.0)
) -> BoundedPoint:
    """With its objective and gap. `distance` is ‖f − f_c‖ as computed, and at most."""
    (c, b, f, w, *_), terms = point, dual.terms
    values = f + b
    t = terms.argument(values)
    objective = terms.objective(t, float(c @ f if w is None else w @ w))
    allowance = float(np.abs(c) @ error) / (2 if w is None else 1)  # the objective inherits it

    error = error + _lost(f, b) + _lost(terms.offset, terms.sign * values)
    error += (error > 0) * UNIT_ROUNDOFF * np.abs(t)  # or t + error could round back to t
    # A share is convex in t, so over the t that rounding allows it is greatest at an end.
    shares = terms.shares_at(
        terms.scaled_slopes(-terms.sign * c), np.array([t, t - error, t + error])
    )
    ends = shares.lower[0], shares.upper.max(axis=0)
    gap = Enclosure(*map(terms.gap, ends, distance))

    allowance += OBJECTIVE_ERROR * abs(objective)
    # Σ c = 0 holds only to rounding. That counts in the gap, and again as c is not quite feasible.
    allowance += abs(b) * (2 * abs(c.sum()) + SUM_ERROR * np.abs(c).sum())
    total = float(gap.upper + allowance)
    relative, rounding = relative_gap(objective - total, objective), float(total - gap.lower)
    if math.isinf(relative):  # no positive lower bound yet, or an overflow
        return BoundedPoint(
            c, b, f, w, objective, relative, math.inf if rounding > total / 2 else 0.0
        )
    return BoundedPoint(c, b, f, w, objective, relative, relative * rounding / (total or 1))


def _lost(x: Array, y: Array | float) -> Array:
    """Exactly what rounding x + y loses (Knuth's two-sum), so that an optimum of zero is seen."""
    total = x + y
    y_part = total - x
    return np.abs((x - (total - y_part)) + (y - y_part))
