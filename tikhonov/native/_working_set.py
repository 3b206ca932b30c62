"""The kernel route: solve the dual on a few rows at a time, and keep f = Kc up to date on all."""

import math
from collections.abc import Generator

import numpy as np

from tikhonov.model._types import UNIT_ROUNDOFF, Array, Indices
from tikhonov.native._dual import BoxQP, Dual, Mask
from tikhonov.native._gap import Point, kernel_point
from tikhonov.native._gram import MAX_BLOCK_ROWS, Gram
from tikhonov.native._subproblem import improve

# Rows that a working set takes besides the free ones. Its block of K then stays in the cache.
NEW_ROWS = 512
# While rows outside the set still want to move, it is solved to this share of their wish.
SHARE_OF_OUTSIDE = 0.1
# Sweeps, each of as many rows as the data has, that may pass without the gap being halved.
PATIENCE = 20


def working_sets(
    dual: Dual, gram: Gram, c: Array, rtol: float
) -> Generator[Point, None, Array | None]:
    """The points of the method, from a feasible c. Returns c if too many cᵢ are free to fit."""
    qp, random = dual.qp, np.random.default_rng(0)
    # Held at once: the block of K, the free part of it, that part's factor, and some vectors.
    most = min(math.isqrt(gram.machine.entries // 4), MAX_BLOCK_ROWS)
    f, error = gram.times(c)
    halved, refreshed, sweeps = math.inf, math.inf, 0.0
    while sweeps < PATIENCE:
        g = qp.descent(c, f) + dual.overshoot(2 * error)
        b = qp.best_intercept(c, g)
        point = kernel_point(dual, c, b, f, error)
        yield point
        if point.gap < halved / 2:
            halved, sweeps = point.gap, 0.0

        rise, fall = qp.gains(c, g - b)
        violation = np.maximum(rise, fall)
        noise = error / 2 + 2 * UNIT_ROUNDOFF * (np.abs(qp.p) + abs(b))
        if (violation <= noise).all() or (point.is_at_rounding_floor and point.rounding > rtol / 2):
            # Updates pile up rounding. Start afresh from c for as long as that helps.
            if not point.gap < refreshed / 2:
                break
            c, refreshed = dual.feasible(c), point.gap
            f, error = gram.times(c)
            continue

        free = qp.is_free(c) & (c != 0)  # a cᵢ that has yet to move waits its turn
        if free.sum() > 0.9 * most and dual.n > most:
            return c
        rows = _select(free, rise, fall, most, random)
        inside = violation[rows].max()
        violation[rows] = 0
        enough = _enough(qp.on(rows), rtol * point.objective / (1 + point.gap))
        tolerance = min(max(SHARE_OF_OUTSIDE * violation.max(), enough), inside / 2)
        tolerance = max(tolerance, np.median(noise[rows]) / 4)
        moved = improve(qp.on(rows), gram, rows, c[rows], g[rows] - b, float(tolerance))

        changed = np.flatnonzero(moved != c[rows])
        change, change_error = gram.product(rows[changed], (moved - c[rows])[changed])
        c, f = c.copy(), f + change
        c[rows] = moved
        error = error + change_error + UNIT_ROUNDOFF * np.abs(f)
        sweeps += len(rows) / dual.n
    return None


def _enough(qp: BoxQP, gap: float) -> float:
    """A violation v that leaves at most `gap`: a row adds v × its box's width, or v²/2d."""
    by_width = gap / (qp.upper - qp.lower).sum()
    return float(np.fmax(by_width, np.sqrt(gap / (1 / qp.d).sum())))


def _select(
    free: Mask, rise: Array, fall: Array, most: int, random: np.random.Generator
) -> Indices:
    """The free rows, and as many rows that want to rise as to fall; then those nearest to it.

    Rows that want to move are drawn at random. The keenest are neighbours, so that moving a few
    of them satisfies the rest: choosing those took six times as many rounds.
    """
    n, count = len(free), int(free.sum())
    size = min(count + max(NEW_ROWS, count // 2), most)
    if size >= n:
        return np.arange(n)
    chosen, luck = free.copy(), random.random(n)
    for wish, share in ((rise, 2), (fall, 1)):
        wanted = (size - int(chosen.sum())) // share
        candidates = np.flatnonzero(~chosen & (wish > -np.inf))
        if len(candidates) > wanted:
            rank = np.where(wish > 0, luck, wish)[candidates]
            candidates = candidates[np.argpartition(-rank, wanted)[:wanted]]
        chosen[candidates] = True
    return np.flatnonzero(chosen)
