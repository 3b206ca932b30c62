"""The kernel route: solve the dual on a few rows at a time, and keep f = Kc up to date on all."""

import math
from collections.abc import Generator

import numpy as np

from tikhonov.model import UNIT_ROUNDOFF, Array, Indices
from tikhonov.native._dual import BoxQP, Dual, Mask
from tikhonov.native._gap import BoundedPoint, kernel_point
from tikhonov.native._kernel._gram import GramOperator
from tikhonov.native._kernel._subproblem import improve
from tikhonov.native._machine import MAX_BLOCK_ROWS

# Rows that a working set takes besides the free ones. Its block of K then stays in the cache.
NEW_ROWS = 512
# While rows outside the set violate optimality, it is solved to this share of their violation.
SHARE_OF_OUTSIDE = 0.1
# Sweeps, each of as many rows as the data has, that may pass without the gap being halved.
PATIENCE = 20
# Once the free rows would fill this share of the largest set, a set takes only so many of them.
CROWDED, FREE_SAMPLE = 0.9, 1_024
# That works if K is near its diagonal. If it is not, this many sweeps show it.
CROWDED_PATIENCE = 2
# Rounds that the margins get to move clear of the rounding error before it is blamed.
SETTLING_ROUNDS = 2


def working_sets(
    dual: Dual, gram: GramOperator, c: Array, rtol: float
) -> Generator[BoundedPoint, None, Array | None]:
    """The points of the method, from a feasible c. Returns c if too many cᵢ are free for it."""
    qp, random = dual.qp, np.random.default_rng(0)
    # Held at once: the block of K, the free part of it, that part's factor, and some vectors.
    most = min(math.isqrt(gram.machine.entries // 4), MAX_BLOCK_ROWS)
    f, error = gram.times(c)
    halved, sweeps = math.inf, 0.0  # the gap when it was last halved, and the sweeps since
    refreshed, rounds = math.inf, 0  # the gap when f was last computed afresh, and the rounds since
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
        is_blurred = point.is_at_rounding_floor and point.rounding > rtol / 2
        if (violation <= noise).all() or (is_blurred and rounds >= SETTLING_ROUNDS):
            # Updates pile up rounding. Start afresh from c for as long as that helps.
            if not point.gap < refreshed / 2:
                break
            c, refreshed, rounds = dual.feasible(c), point.gap, 0
            f, error = gram.times(c)
            continue

        free = qp.is_free(c) & (c != 0)  # a cᵢ that has yet to move waits its turn
        luck = random.random(dual.n)
        if free.sum() < CROWDED * most or dual.n <= most:
            rows = _select(free, *_shuffled(rise, fall, luck), most)
        elif sweeps < CROWDED_PATIENCE:
            rows = _select(
                free & (luck * free.sum() < min(FREE_SAMPLE, most / 3)), rise, fall, most
            )
        else:
            return c
        tolerance = _tolerance(qp, rows, violation, noise, rtol * point.objective / (1 + point.gap))
        moved = c.copy()
        moved[rows] = improve(qp.on(rows), gram, rows, c[rows], g[rows] - b, tolerance)

        change, change_error = gram.times(moved - c)
        c, f = moved, f + change
        error = error + change_error + UNIT_ROUNDOFF * np.abs(f)
        sweeps, rounds = sweeps + len(rows) / dual.n, rounds + 1
    return None


def _tolerance(qp: BoxQP, rows: Indices, violation: Array, noise: Array, gap: float) -> float:
    """The violation v to solve a set to: no finer than the other rows or the gap call for."""
    # A row adds to the gap at most v times its box's width, and at most v²/2d.
    enough = np.fmax(gap / (qp.upper - qp.lower)[rows].sum(), np.sqrt(gap / (1 / qp.d[rows]).sum()))
    outside = SHARE_OF_OUTSIDE * np.delete(violation, rows).max(initial=0)
    wanted = min(max(outside, enough), violation[rows].max() / 2)
    return float(max(wanted, np.median(noise[rows]) / 4))


def _shuffled(rise: Array, fall: Array, luck: Array) -> tuple[Array, Array]:
    """The violations, with the violating rows put in a random order.

    The worst rows are neighbours, so that moving a few of them satisfies the rest. Sets of
    those take several times as many rounds.
    """
    return np.where(rise > 0, luck, rise), np.where(fall > 0, luck, fall)


def _select(kept: Mask, rise: Array, fall: Array, most: int) -> Indices:
    """The kept rows, and equally many of those that gain most by rising and by falling."""
    n, count = len(kept), int(kept.sum())
    size = min(count + max(NEW_ROWS, count // 2), most)
    if size >= n:
        return np.arange(n)
    chosen = kept.copy()
    for violation, share in ((rise, 2), (fall, 1)):
        wanted = (size - int(chosen.sum())) // share
        candidates = np.flatnonzero(~chosen & (violation > -np.inf))
        if len(candidates) > wanted:
            candidates = candidates[np.argpartition(-violation[candidates], wanted)[:wanted]]
        chosen[candidates] = True
    return np.flatnonzero(chosen)
