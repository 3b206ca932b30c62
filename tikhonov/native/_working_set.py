"""The kernel route: solve the dual on a few rows at a time, and keep f = Kc up to date on all."""

import math
from collections.abc import Iterator

import numpy as np

from tikhonov.model._types import UNIT_ROUNDOFF, Array, Indices
from tikhonov.native._dual import BoxQP, Dual
from tikhonov.native._gap import Point, kernel_point
from tikhonov.native._gram import Gram
from tikhonov.native._subproblem import improve

# Rows that a working set takes besides the free ones. Its block of K then stays in the cache.
NEW_ROWS = 512
# A factor of this order takes seconds, and Ctrl-C cannot interrupt it.
MAX_ROWS = 6_000
# While rows outside the set still want to move, it is solved to this share of their wish.
SHARE_OF_OUTSIDE = 0.1
# With none outside, the worst violation is cut by this factor before looking again.
DEEPEST_CUT = 1e-3
# Rounds in which every row could have been in the set this often, with the gap not halved.
PATIENCE = 40


def working_sets(dual: Dual, gram: Gram, c: Array, rtol: float) -> Iterator[Point]:
    """The points of the method, from a feasible c, until it can do no better."""
    qp = dual.qp
    # The block of K, the free part of it, and that part's factor.
    most = min(math.isqrt(gram.machine.entries // 4), MAX_ROWS)
    # Ties are broken at random, but repeatably: files are often sorted by class or by place.
    jitter = 1 + 1e-6 * np.random.default_rng(0).random(dual.n)
    f, error = gram.times(c)
    fresh, refreshed_gap, mark, patience = True, math.inf, math.inf, 0.0
    while patience < PATIENCE:
        g = qp.descent(c, f) + _overshoot(dual, qp, error, rtol)
        b = qp.best_intercept(c, g)
        point = kernel_point(dual, c, b, f, error)
        yield point
        if point.gap < mark / 2:
            mark, patience = point.gap, 0.0

        g -= b
        rise, fall = qp.gains(c, g)
        violation = np.maximum(rise, fall)
        noise = error / 4 + UNIT_ROUNDOFF * (np.abs(qp.p) + abs(b))
        if (violation <= noise).all() or (
            point.rounding > rtol / 2 and point.gap < 4 * point.rounding
        ):
            # Updates pile up rounding. Start afresh from c for as long as that helps.
            if point.gap > refreshed_gap / 2 and fresh:
                return
            if not fresh:
                c = dual.feasible(c)
                f, error = gram.times(c)
                fresh = True
                continue
            refreshed_gap = point.gap

        rows = _select(qp.is_free(c), rise * jitter, fall * jitter, most)
        worst = violation[rows].max()
        violation[rows] = 0
        tolerance = max(SHARE_OF_OUTSIDE * violation.max(), DEEPEST_CUT * worst, noise[rows].min())
        for moved in improve(qp.on(rows), gram, rows, c[rows], g[rows], float(tolerance)):  # noqa: B007
            yield point  # the caller watches the clock
        changed = np.flatnonzero(moved != c[rows])
        change, change_error = gram.product(rows[changed], (moved - c[rows])[changed])
        c = c.copy()
        c[rows] = moved
        f = f + change
        error = error + change_error + UNIT_ROUNDOFF * np.abs(f)
        fresh, patience = False, patience + min(len(rows) / dual.n, 0.5)


def _overshoot(dual: Dual, qp: BoxQP, error: Array, rtol: float) -> Array | float:
    """How far past the hinge to aim, in f.

    A margin that falls short by δ costs Cδ, and one that is over costs αδ. Where C dwarfs α,
    only the second is affordable.
    """
    if dual.loss.regression or qp.d.any() or qp.kink:
        return 0.0
    return qp.p * (rtol / 8 + error)


def _select(free: Array, rise: Array, fall: Array, most: int) -> Indices:
    """The free rows, and as many that most want to rise as to fall."""
    n, count = len(free), int(free.sum())
    size = min(count + max(NEW_ROWS, count // 2), most)
    if size >= n:
        return np.arange(n)
    chosen = free.copy() if count < 0.9 * size else np.zeros(n, dtype=bool)
    for wish, share in ((rise, 2), (fall, 1)):
        wanted = (size - int(chosen.sum())) // share
        candidates = np.flatnonzero(~chosen & (wish > -np.inf))
        if len(candidates) > wanted:
            candidates = candidates[np.argpartition(-wish[candidates], wanted)[:wanted]]
        chosen[candidates] = True
    return np.flatnonzero(chosen)
