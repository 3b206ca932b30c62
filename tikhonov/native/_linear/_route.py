"""Coordinate descent while its pace is better than Newton's method would be, and then that."""

import math
from collections.abc import Iterator

import numpy as np

from tikhonov.model import Array, Matrix
from tikhonov.native._dual import Dual
from tikhonov.native._gap import OBJECTIVE_ERROR, BoundedPoint, Guess, feature_point
from tikhonov.native._linear._descent import ROW_COST, coordinate_descent
from tikhonov.native._linear._hessian import Hessian
from tikhonov.native._linear._multipliers import multipliers, smooth_newton
from tikhonov.native._machine import Machine, OutOfTime

# Newton's method takes about so many steps and passes over X. Python's part of a step is as much
# work as so many visits to an entry.
STEPS, PASSES, OVERHEAD = 30, 20, 300_000
# A step passes over the free rows, and as many near them, about this often.
NEAR_PASSES = 10
# Descent always gets this share of that work, since it gives Newton's method its start.
FIRST_SHARE = 0.3
# Measuring a guess costs about as much as finding it. Short of rtol, it only shows the progress.
GUESSES_PER_POINT = 10
# Guesses within rtol that may pass before one is taken whose w is not quite Xᵀc.
TRIES = 3


def linear_points(
    dual: Dual, X: Matrix, diagonal: Array, machine: Machine, start: Array, rtol: float
) -> Iterator[BoundedPoint]:
    """Points whose w is Xᵀc, so that α alone is as good an answer; then others, if that cancels."""
    best = _first(dual, X, start)
    hessian, misses, least = Hessian(X, diagonal, dual.intercept, machine), 0, math.inf

    def measured(guess: Guess, w: Array | None = None) -> BoundedPoint:
        c, b = dual.feasible(guess.c), guess.b
        if w is None and (moved := np.abs(c - guess.c)).any():
            # Balancing c shifts f on the rows that took it up. b undoes the mean shift.
            centre = _w_of(X, moved / moved.sum())
            b -= (c - guess.c).sum() * (centre @ centre)
        return feature_point(dual, X, c, b, _w_of(X, c) if w is None else w)

    try:
        for count, guess in enumerate(_guesses(dual, hessian, best, rtol), 1):
            # An estimate within rtol may be luck, so a later one takes its place.
            best = guess if guess.gap <= max(best.gap, rtol) else best
            if guess.gap <= max(rtol, OBJECTIVE_ERROR):
                yield (point := measured(guess))
                misses, least = misses + (not point.gap < least / 2), min(least, point.gap)
                if misses >= TRIES or point.is_at_rounding_floor:
                    yield (point := measured(best, best.w))
                    if point.is_at_rounding_floor:
                        return
            elif not count % GUESSES_PER_POINT:
                yield measured(best, best.w)
    except OutOfTime:
        yield measured(best, best.w)
        raise
    yield measured(best, best.w)


def _w_of(X: Matrix, c: Array) -> Array:
    """Xᵀc. A few support vectors are copied faster than all rows are read."""
    is_few = X.size > OVERHEAD and 8 * np.count_nonzero(c) < len(c)
    return np.asarray(X[c != 0].T @ c[c != 0] if is_few else X.T @ c)


def _first(dual: Dual, X: Matrix, start: Array) -> Guess:
    """The function of `start`, unless a constant is better."""
    guesses = []
    for c in [start * 0, start][: 1 + start.any()]:
        w = X.T @ c if c.any() else np.zeros(X.shape[1])
        f = X @ w if c.any() else c
        b = dual.qp.best_intercept(c, dual.qp.descent(c, f)) if dual.loss.quadratic else 0.0
        guesses.append(Guess.of(dual, c, b, f, w, w))
    return min(guesses, key=lambda guess: guess.excess)


def _guesses(dual: Dual, hessian: Hessian, guess: Guess, rtol: float) -> Iterator[Guess]:
    yield guess
    X, machine = hessian.X, hessian.machine
    if dual.loss.quadratic is None:
        yield from smooth_newton(dual, hessian, guess)
        return
    if machine.compiled:
        history = [(0, guess.excess)]
        rounds = coordinate_descent(dual, X, hessian.diagonal, machine, guess, rtol)
        for guess, visits in rounds:
            yield guess
            spent, excess = history[-1][0] + visits, min(history[-1][1], guess.excess)
            history.append((spent, excess))
            # What is left to do, at the pace of the later half of the work so far.
            then, before = history[len(history) // 2 - (len(history) == 2)]
            to_go = np.log(excess / (rtol * max(guess.lower, 0))) / np.log(before / excess)
            free = int(dual.qp.is_free(guess.c).sum())
            # What slows descent slows conjugate gradients too.
            step = (
                hessian.cost(free, at_worst=True)[0]
                + NEAR_PASSES * min(free, X.shape[1]) * X.size / dual.n
                + OVERHEAD
            )
            newton = STEPS * step + PASSES * (X.size + ROW_COST * dual.n)
            if spent > FIRST_SHARE * newton and not 0 < to_go * (spent - then) < newton:
                break
    yield from multipliers(dual, hessian, guess, rtol)
