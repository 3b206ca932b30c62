"""Newton's method on f = Σ cⱼ K(·, xⱼ) + b from products with K alone.

It serves when too many cᵢ are free for a working set, as under a smooth loss. A loss
with a kink is smoothed by a proximal term in the dual, whose centre follows the solution, so the
limit is the true optimum (the method of multipliers; Rockafellar 1976).
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import linalg

from tikhonov.model import UNIT_ROUNDOFF, Array, Indices, pivoted_cholesky
from tikhonov.native._dense._newton import Smoothing, line_search, proximal
from tikhonov.native._dense._systems import FeatureSystem
from tikhonov.native._dual import Dual
from tikhonov.native._gap import BoundedPoint, kernel_point
from tikhonov.native._kernel._gram import GramOperator

# Newton steps that may pass without the gap being halved.
PATIENCE = 60
# A direction is good enough once its squared error is this share of its squared length.
FORCING = 1e-2
# Past this, a new Newton step is the better use of products.
MAX_PRODUCTS = 500
# The preconditioner's first rank. It doubles whenever a direction takes more products than this.
FIRST_RANK, MAX_RANK, FEW_PRODUCTS = 200, 3_200, 25
# b is damped as if it had a kernel of this many times K's size, which is to say hardly.
INTERCEPT_FREEDOM = 1e3
# The proximal step σ, in units of 1/Kᵢᵢ: where it starts, how it grows and where it stays.
FIRST_SIGMA, SIGMA_GROWTH, LAST_SIGMA = 3.0, 3.0, 1e7


def newton_cg(dual: Dual, gram: GramOperator, c: Array) -> Iterator[BoundedPoint]:
    """The points of the method, from a feasible c, until it can do no better."""
    unit = 1 / (float(gram.diagonal.mean()) or 1.0)
    f, b, sigma, rank = gram.times(c)[0], 0.0, FIRST_SIGMA * unit, FIRST_RANK
    is_smooth = dual.loss.quadratic is None
    if not is_smooth:
        b = dual.qp.best_intercept(c, dual.qp.descent(c, f))
        sigma = LAST_SIGMA * unit if dual.qp.d.any() else sigma
    smooth = Smoothing(dual.loss).response(dual.terms)
    centre, halved, idle = c, math.inf, 0
    while idle < PATIENCE:
        response = smooth if is_smooth else proximal(dual.qp, centre, sigma)
        target, weights = response(f + b)
        beta = dual.intercept * INTERCEPT_FREEDOM * (1 / unit + 1 / (weights.sum() or unit))
        dc, decrement, products = _direction(gram, rank, beta, weights, target - c, target.sum())
        rank = min(2 * rank, MAX_RANK) if products > FEW_PRODUCTS else rank
        df, db = gram.times(dc)[0], beta * float((c + dc).sum())

        candidate = dual.feasible(np.where(weights > 0, c + dc, target))
        point = kernel_point(dual, candidate, b + db, *gram.times(candidate))
        yield point
        halved, idle = (point.gap, 0) if point.gap < halved / 2 else (halved, idle + 1)
        if point.is_at_rounding_floor:
            return

        step = line_search(response, f + b, df + db, float(c @ df), float(dc @ df))
        c, f, b = c + step * dc, f + step * df, b + step * db
        if is_smooth and not step:
            return
        if not is_smooth and (not step or decrement <= np.sum((target - centre) ** 2) / sigma):
            centre, sigma = response(f + b)[0], min(SIGMA_GROWTH * sigma, LAST_SIGMA * unit)


def _direction(
    gram: GramOperator, rank: int, beta: float, weights: Array, r: Array, total: float
) -> tuple[Array, float, int]:
    """Newton's dc = r − W(df + db), its squared length in the Hessian's norm, and the work.

    With h² = W on the rows where that is not zero, dc = r − h∘v and (I + h(K + β)h) v = h(Kr +
    β total). Every iterate of conjugate gradients on this system gives a descent direction.
    """
    Kr, rows = gram.times(r)[0], np.flatnonzero(weights)
    h, K = np.sqrt(weights[rows]), gram.restricted(rows)
    precondition = _preconditioner(gram, rank, beta, rows, h)
    right, longest = h * (Kr[rows] + beta * total), float(r @ Kr + beta * total**2)
    v, residual, search, previous = np.zeros(len(rows)), right, np.zeros(len(rows)), 1.0
    products, most = 0, 4 * FEW_PRODUCTS if rank < MAX_RANK else MAX_PRODUCTS
    while products < most:
        decrement = max(longest - float(right @ v), UNIT_ROUNDOFF * longest)
        if residual @ residual <= FORCING * decrement:
            break
        gram.machine.watch_the_clock()
        z = precondition(residual)
        current = float(residual @ z)
        search = z + current / previous * search
        image = search + h * (K(h * search) + beta * (h @ search))
        step = current / (search @ image)
        if not 0 < step < np.inf:
            break
        v, residual = v + step * search, residual - step * image
        previous, products = current, products + 1
    dc = r.copy()
    dc[rows] -= h * v
    return dc, longest - float(right @ v), products


def _low_rank_factor(gram: GramOperator, rank: int, rows: Indices, h: Array) -> Array:
    """Nyström's L, with LLᵀ ≤ K on `rows`, from a sample of them that favours the heavy ones."""
    rank = min(rank, len(rows), gram.machine.entries // (8 * len(rows) + 1))
    if not rank:
        return np.zeros((len(rows), 0))
    luck = np.random.default_rng(0).exponential(size=len(rows))
    landmarks = rows[np.argsort(luck / (h**2 * gram.diagonal[rows]))[:rank]]
    R, pivots, _ = pivoted_cholesky(gram.block(landmarks, landmarks)).span
    columns = gram.block(rows, landmarks[pivots])
    T = R[pivots, : len(pivots)]
    return np.asarray(linalg.solve_triangular(T, columns.T, lower=True, check_finite=False).T)


def _preconditioner(
    gram: GramOperator, rank: int, beta: float, rows: Indices, h: Array
) -> Callable[[Array], Array]:
    """The inverse of I + h(LLᵀ + β + the rest of K's diagonal)h, by Woodbury's identity."""
    B = np.column_stack(
        [_low_rank_factor(gram, rank, rows, h), np.full(len(rows), math.sqrt(beta))]
    )
    rest = np.maximum(gram.diagonal[rows] + beta - np.einsum("ij,ij->i", B, B), 0)
    scale = 1 / np.sqrt(1 + h**2 * rest)
    B *= (h * scale)[:, None]
    inverse = FeatureSystem(B, np.ones(B.shape[1]), np.ones(len(B))).inverse
    return lambda e: scale * (scale * e - B @ inverse(B.T @ (scale * e)))
