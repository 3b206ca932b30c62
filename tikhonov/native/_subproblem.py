"""The dual on one working set: SMO finds which cᵢ are free, and Newton's method places them."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from tikhonov.model._types import UNIT_ROUNDOFF, Array, Indices
from tikhonov.native._dual import BoxQP
from tikhonov.native._gram import Gram
from tikhonov.native._smo import smo

# SMO steps for each row of the set before Newton's method is first tried: enough for easy sets.
STEPS_PER_ROW = 2
# A Cholesky factor of order m takes as long as m³/(this × rows) compiled SMO steps.
FACTOR_SPEEDUP = 100
# Turns of SMO and Newton on one set. After so many, a fresh set is the better use of time.
MAX_TURNS = 12
# Rows that SMO visits in one call, some tenths of a second: Ctrl-C waits no longer.
MAX_VISITS = 200_000_000
# Bounds that one Newton step may run into; each costs two triangular solves.
MAX_BOUNDS_MET = 200


def improve(
    qp: BoxQP, gram: Gram, rows: Indices, c: Array, g: Array, tolerance: float
) -> Iterator[Array]:
    """Ever better c on `rows`, until no step gains more than `tolerance` a unit.

    qp, c and its descent g are those of `rows` alone.
    """
    n = len(rows)
    if qp.intercept:
        H, c, g, lower, upper = gram.block(rows, rows), c.copy(), g.copy(), qp.lower, qp.upper
    else:
        # One more variable, unbounded and with no effect, takes up Σ cᵢ: so pairs serve here too.
        padded = np.append(rows, rows[0])
        H, c, g = gram.block(padded, padded), np.append(c, 0.0), np.append(g, 0.0)
        H[n], H[:, n] = 0.0, 0.0
        lower, upper = np.append(qp.lower, -np.inf), np.append(qp.upper, np.inf)
    H[np.arange(n), np.arange(n)] += qp.d
    positive = H.diagonal()[H.diagonal() > 0]
    flat = UNIT_ROUNDOFF * positive.min() if len(positive) else np.finfo(float).tiny ** 0.5
    pairs = gram.machine.compiled.smo if gram.machine.compiled else smo

    steps = STEPS_PER_ROW * n
    for _ in range(MAX_TURNS):
        done = pairs(H, c, g, lower, upper, float(qp.kink), float(flat), tolerance, steps)
        free = np.flatnonzero(qp.is_free(c[:n]))
        if not done and len(free):
            _newton_step(qp.on(free), H, free, c, g)
        yield np.clip(c[:n], qp.lower, qp.upper)
        if done:
            return
        steps = min(max(n // 2, len(free) ** 3 // (FACTOR_SPEEDUP * n)), MAX_VISITS // n)


def _newton_step(qp: BoxQP, H: Array, free: Indices, c: Array, g: Array) -> None:
    """Move the free cᵢ to their minimum, in place, leaving each at any bound that it meets."""
    block = H[free].take(free, axis=1) if len(free) ** 2 < 1e6 else H[np.ix_(free, free)]
    factor = _damped_cholesky(block)
    if factor is None:
        return
    descent = g[free] - qp.kink * np.sign(c[free])
    moved = _walk(factor, c[free], descent, *qp.face(c[free]), qp.intercept)
    step = np.zeros(len(c))
    step[free] = moved - c[free]
    change = H @ step
    if descent @ step[free] > step @ change / 2:  # else rounding has spoilt the step
        c[free] = moved
        g -= change


def _damped_cholesky(H: Array) -> Array | None:
    """L with LLᵀ just above H. The damping shortens a step; it does not move the optimum."""
    diagonal = np.where(H.diagonal() > 0, H.diagonal(), 1.0)
    for damping in (4 * len(H) ** 0.5 * UNIT_ROUNDOFF, UNIT_ROUNDOFF**0.75, UNIT_ROUNDOFF**0.5):
        np.fill_diagonal(H, diagonal * (1 + damping))
        factor, failed = lapack.dpotrf(H.T, lower=True, clean=False)
        if not failed:
            return np.asarray(factor)
    return None


def _walk(L: Array, c: Array, descent: Array, lower: Array, upper: Array, summed: bool) -> Array:
    """Follow Newton's direction; at each bound, hold that cᵢ and turn.

    In the coordinates u = Lᵀ step the Hessian is the identity, so holding a cᵢ, or Σ cᵢ, only
    projects u, and L serves throughout.
    """
    n = len(c)
    u = blas.dtrsv(L, descent, lower=True)
    held = np.empty((min(n, MAX_BOUNDS_MET), n))  # orthonormal normals of the constraints
    moving = np.ones(n, dtype=bool)
    normal, count = np.ones(n) if summed else None, 0
    while count < len(held) and moving.sum() > summed:
        if normal is not None:
            normal = blas.dtrsv(L, normal, lower=True)
            for _ in range(2):  # Gram–Schmidt is orthogonal to rounding only when repeated
                normal -= (held[:count] @ normal) @ held[:count]
            held[count] = normal / np.linalg.norm(normal)
            count += 1
            u -= (held[:count] @ u) @ held[:count]
        step = blas.dtrsv(L, u, lower=True, trans=1) * moving
        if summed:
            step -= moving * (step.sum() / moving.sum())
        ends = np.where(step > 0, upper, lower)
        reach = np.where(step != 0, (ends - c) / step, np.inf)
        first = reach.argmin()
        if not reach[first] < 1:
            return np.clip(c + step, lower, upper)
        c = np.clip(c + reach[first] * step, lower, upper)
        c[first], moving[first] = ends[first], False
        u *= 1 - reach[first]
        normal = np.zeros(n)
        normal[first] = 1.0
    return c
