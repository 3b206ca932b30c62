"""The dual on one working set: SMO finds which cᵢ are free, and Newton's method places them."""

import numpy as np
from scipy.linalg import blas

from tikhonov.model import UNIT_ROUNDOFF, Array, Indices
from tikhonov.native._dense._systems import damped_cholesky
from tikhonov.native._dual import Box, BoxQP
from tikhonov.native._kernel._gram import GramOperator

# SMO steps for each row of the set before Newton's method is tried: enough for easy sets.
STEPS_PER_ROW = 2
# SMO and Newton get equal time, counted in visits of compiled SMO to a row, so that the answer
# does not depend on a clock. A factor of order m costs m³/100 of them, a turn at a bound m²/3 and
# Python's overhead, and a step of SMO in NumPy about a third of that overhead.
FACTOR_COST, TURN_COST, OVERHEAD = 1 / 100, 1 / 3, 50_000
# Rounds of SMO and Newton on one set. After so many, a fresh set is the better use of time.
MAX_ROUNDS = 12
# Visits in one call of SMO, some tenths of a second: Ctrl-C waits no longer.
MAX_VISITS = 200_000_000
# Bounds that a Newton step may turn at, in the first round and at most. It doubles each round.
FIRST_TURNS, MAX_TURNS = 8, 256


def improve(
    qp: BoxQP, gram: GramOperator, rows: Indices, c: Array, g: Array, tolerance: float
) -> Array:
    """A better c on `rows`, at which no step gains more than `tolerance` a unit if all goes well.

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
    step_cost = n if gram.machine.compiled else 5 * n + OVERHEAD // 3

    steps = STEPS_PER_ROW * n
    for round_number in range(MAX_ROUNDS):
        gram.machine.watch_the_clock()
        if pairs(H, c, g, (lower, upper, float(qp.kink)), float(flat), tolerance, steps):
            break
        free = np.flatnonzero(qp.is_free(c[:n]))
        turns = min(FIRST_TURNS << round_number, MAX_TURNS, len(free))
        if turns:
            _newton_step(qp.on(free), H, free, c, g, turns)
        cost = FACTOR_COST * len(free) ** 3 + turns * (TURN_COST * len(free) ** 2 + OVERHEAD)
        steps = max(n // 2, int(min(cost, MAX_VISITS)) // step_cost)
    return np.clip(c[:n], qp.lower, qp.upper)


def smo(H: Array, c: Array, g: Array, box: Box, flat: float, tolerance: float, steps: int) -> bool:
    """Raise one cᵢ and lower one cⱼ, up to `steps` times, updating c and its descent g in place.

    The pairs are those of Fan, Chen and Lin (2005).
    H is the Hessian, and `flat` stands in for the curvature of a pair that has none.
    Returns whether no pair gains more than `tolerance` for a unit step.
    """
    diagonal, (lower, upper, kink) = H.diagonal().copy(), box
    rise = np.where(c < upper, np.where(c >= 0, kink, -kink), np.inf)
    fall = np.where(c > lower, np.where(c <= 0, kink, -kink), np.inf)
    for _ in range(steps):
        i = (g - rise).argmax()
        gain = g[i] - rise[i] - g - fall
        if not gain.max() > tolerance:
            return True
        length = gain / (np.abs(diagonal[i] + diagonal - 2 * H[i]) + flat)
        j = (length * np.abs(gain)).argmax()
        ceiling = 0.0 if kink and c[i] < 0 else upper[i]
        floor = 0.0 if kink and c[j] > 0 else lower[j]
        step = min(length[j], ceiling - c[i], c[j] - floor)
        c[i] = ceiling if step == ceiling - c[i] else c[i] + step
        c[j] = floor if step == c[j] - floor else c[j] - step
        for k in (i, j):
            rise[k] = (kink if c[k] >= 0 else -kink) if c[k] < upper[k] else np.inf
            fall[k] = (kink if c[k] <= 0 else -kink) if c[k] > lower[k] else np.inf
        g -= step * (H[i] - H[j])
    return False


def _newton_step(qp: BoxQP, H: Array, free: Indices, c: Array, g: Array, turns: int) -> None:
    """Move the free cᵢ to their minimum, in place, leaving each at any bound that it meets."""
    factor, _ = damped_cholesky(H[np.ix_(free, free)])
    descent = g[free] - qp.kink * np.sign(c[free])
    moved = _walk(qp, factor, c[free], descent, turns)
    step = np.zeros(len(c))
    step[free] = moved - c[free]
    change = H @ step
    if descent @ step[free] > step @ change / 2:  # else rounding has spoilt the step
        c[free] = moved
        g -= change


def _walk(qp: BoxQP, L: Array, c: Array, descent: Array, turns: int) -> Array:
    """Follow Newton's direction; at each bound, hold that cᵢ and turn.

    In the coordinates u = Lᵀ step the Hessian is the identity, so holding a cᵢ, or Σ cᵢ, only
    projects u, and L serves throughout.
    """
    n, (lower, upper), summed = len(c), qp.face(c), qp.intercept
    u = blas.dtrsv(L, descent, lower=True)
    held = np.empty((turns, n))  # orthonormal normals of the constraints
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
            return np.asarray(np.clip(c + step, lower, upper))
        c = np.clip(c + reach[first] * step, lower, upper)
        c[first], moving[first] = ends[first], False
        u *= 1 - reach[first]
        normal = np.zeros(n)
        normal[first] = 1.0
    return c
