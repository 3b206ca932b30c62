"""The exact path between its vertices, with gaps measured from the data, not from the tracing."""

import bisect
import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tikhonov._errors import InputError
from tikhonov.model import (
    NOISE_ROUNDOFFS,
    UNIT_ROUNDOFF,
    Indices,
    Instance,
    Matrix,
    Progress,
    Terms,
)
from tikhonov.native._dual import Dual
from tikhonov.native._gap import SUM_ERROR, BoundedPoint, feature_point, kernel_point
from tikhonov.native._path._basis import Basis
from tikhonov.native._path._pivots import Vertex, vertices

# Where the last piece of a path that was cut short is tested, to say how far it holds.
POWERS_OF_TEN = 10.0 ** np.arange(-30, 31)

# Past a gap this large the pivots follow rounding, not the problem.
LOST_GAP = 1e-3

# Functions agree only to the root of the gap, so a point is asked for more than the path promises.
RTOL_FRACTION = 1e-3

# When C is huge, a margin that rounds to just under 1 costs more than the whole optimum.
# Stretching f by one of these factors pays for that rounding once, in ‖f‖², and not C times.
STRETCHES = (1 + 2.0**-40, 1 + 2.0**-34, 1 + 2.0**-28, 1 + 2.0**-23)


class Breakpoint(NamedTuple):
    C: float
    objective: float
    gap: float
    support_size: int


class Pieces:
    """One variable for each kink of the loss at each different (x, y) with some weight.

    Repeated rows share their variable in proportion to their weights.
    """

    def __init__(self, instance: Instance) -> None:
        points, used = _first_occurrences(instance.X), np.flatnonzero(instance.weights)
        pairs = np.column_stack([points, instance.y])[used]
        _, first, group = np.unique(pairs, axis=0, return_index=True, return_inverse=True)
        rows, group, own = used[first], group.ravel(), instance.weights[used]
        weights = np.bincount(group, own).astype(float)
        shares = sparse.csr_array((own / weights[group], (used, group)), (instance.n, len(rows)))
        terms = Terms(instance.loss, weights, *instance.loss.frame(instance.y[rows]))
        qp = Dual(terms, rows, np.zeros_like(rows), instance.intercept).qp.parts()
        p, lower, upper = qp.p.ravel(), qp.lower.ravel(), qp.upper.ravel()
        self.instance, self.dual = instance, qp._replace(p=p, lower=lower, upper=upper)
        self.rows, self.weighed = np.tile(rows, len(qp.p)), Dual.of(instance)
        self.shares = sparse.hstack([shares] * len(qp.p), format="csr")
        self.basis = Basis(self.dual, instance.features.span.R[points[self.rows]])
        self.corners: list[Vertex] = []
        self.lengths = np.sqrt(np.abs(instance.diagonal))
        self.magnitudes = None if instance.features.explicit else np.abs(instance.K)

    def trace(self, rtol: float, progress: Progress) -> tuple[list[Breakpoint], float]:
        """Fill in `corners`. Returns the breakpoints that hold, and how far they are complete."""
        corners, rows = self.corners, list[Breakpoint]()
        for corner, *alternatives in vertices(self.basis, progress):
            corners.append(corner)
            if not 0 < corner.C < math.inf:
                continue
            try:
                self.instance.with_C(corner.C)
            except InputError:  # no instance can have so large or so small a C
                break
            point = self._measure(corner)
            for other in alternatives if point.gap > rtol * RTOL_FRACTION else ():
                if (better := self._measure(other)).gap < point.gap:
                    corners[-1], point = other, better
            # A missed kink would show between two breakpoints, not at them.
            gap = max(point.gap, self.at((corners[-2].C + corner.C) / 2).gap)
            rows.append(Breakpoint(corner.C, point.objective, gap, int(np.count_nonzero(point.c))))
            progress(f"path: breakpoint {len(rows):,} at C = {corner.C:.3g}")
            if not gap <= max(LOST_GAP, rtol):
                break
        lost = corners[-1].C
        while rows and not rows[-1].gap <= rtol:  # rounding may have made these breakpoints up
            lost = rows.pop().C
        reach = lost if math.isinf(lost) else rows[-1].C if rows else 0.0
        for C in POWERS_OF_TEN[(reach < POWERS_OF_TEN) & (lost > POWERS_OF_TEN)].tolist():
            if not self.at(C).gap <= rtol:
                break
            reach = C
        return rows, reach

    def at(self, C: float) -> BoundedPoint:
        """On the piece that holds C."""
        position = bisect.bisect_left(self.corners, C, key=lambda corner: corner.C)
        dual, (left, right) = self.dual, self.corners[position - 1 : position + 1]
        if math.isinf(right.C):
            a, b, scale = 1.0, C - left.C, 1.0
        else:
            width, scale = right.C - left.C, right.C
            a, b = (right.C - C) / width, (C - left.C) / width
        c = np.clip(a * left.c + b * right.c, C * dual.lower, C * dual.upper)
        for bound in (dual.lower, dual.upper):  # α = C exactly, not to within rounding
            stays = (left.c == left.C * bound) & (right.c == scale * bound)
            c[stays] = C * bound[stays]
        return self._measure(Vertex(C, c, a * left.z + b * right.z))

    @np.errstate(all="ignore")
    def _measure(self, vertex: Vertex) -> BoundedPoint:
        """The function as it is or stretched, with its best b."""
        instance, c = self.instance, np.zeros(self.instance.n)
        rows, terms = self.weighed.rows, self.weighed.terms
        terms = Terms(terms.loss, vertex.C * instance.weights[rows], terms.offset, terms.sign)
        dual = Dual(terms, rows, self.weighed.columns, instance.intercept)
        (lower, upper), V = dual.box, instance.features.span.V
        c[rows] = np.clip((self.shares @ vertex.c)[rows], lower, upper)
        # A cⱼ is noise if it is lost in the rounding of both Σ c and Σ cⱼ K(·, xⱼ).
        sizes = np.abs([c, c * self.lengths])
        c[(sizes <= NOISE_ROUNDOFFS * UNIT_ROUNDOFF * sizes.max(axis=1)[:, None]).all(axis=0)] = 0
        if V is None:
            f, error = instance.K @ c, SUM_ERROR * (self.magnitudes @ np.abs(c))
        else:
            f = instance.Phi @ (V @ vertex.z)

        def stretched(by: float) -> BoundedPoint:
            # Where a whole interval of b makes the loss least, this is its middle.
            levels = self.dual.p - by * f[self.rows]
            b = sum(levels[j] / 2 for j in self.dual.crossing(levels)) if dual.intercept else 0.0
            if V is not None:
                return feature_point(dual, instance.Phi[rows], c[rows], b, by * (V @ vertex.z))
            return kernel_point(dual, by * c[rows], b, by * f[rows], error[rows])

        best = stretched(1.0)
        for by in () if dual.loss.regression else STRETCHES:
            if not best.gap > by - 1:  # a stretch costs about as much as it stretches
                break
            if V is not None or ((lower <= by * c[rows]) & (by * c[rows] <= upper)).all():
                best = min(best, stretched(by), key=lambda point: point.gap)
        return best


def _first_occurrences(X: Matrix) -> Indices:
    """For each row, the first row that equals it. A factor of K tells them apart by rounding."""
    if sparse.issparse(X):
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        keys = [X.indices[span].tobytes() + X.data[span].tobytes() for span in spans]
    else:
        keys = [row.tobytes() for row in X + 0.0]  # adding zero turns −0 into 0
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
