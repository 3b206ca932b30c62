"""Dual coordinate descent with shrinking (Hsieh et al. 2008): one cᵢ at a time, with w = Xᵀc.

It is worth running only compiled, and it is fast only while C ‖x‖² is moderate.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy import sparse

from tikhonov.model import Array, Indices, Matrix, checked
from tikhonov.native._dual import Dual
from tikhonov.native._gap import Guess
from tikhonov.native._machine import Machine

# Σ cᵢ = 0 is kept by the method of multipliers, with a penalty of this share of the mean Kᵢᵢ.
PENALTY_SHARE = 0.05
# A round drops the rows at a bound whose gradient is at least this share of the largest violation.
SHRINKING = 0.3
# It solves the others to this share of the last gap, or else stops after the work of so many
# sweeps over all rows: it may have left out the wrong ones.
SHARE_OF_GAP, SWEEPS = 0.005, 6
# Rows that are nearly alike settle slowly. So if no more than FEW_STEEP of the free rows have STEEP
# of the largest violation, a round begins with those alone.
STEEP, FEW_STEEP = 0.02, 0.2
# Visits to entries in a round: enough to repay its overhead, and at most some tenths of a second.
LEAST_VISITS, MAX_VISITS = 1_000_000, 200_000_000
# A row costs as much as this many entries besides its own.
ROW_COST = 30


def coordinate_descent(
    dual: Dual, X: Matrix, diagonal: Array, machine: Machine, guess: Guess, rtol: float
) -> Iterator[tuple[Guess, int]]:
    """Each guess, with the number of entries that were visited for it."""
    assert machine.compiled is not None
    qp, seeds = dual.aimed(rtol), count()
    penalty = dual.intercept * PENALTY_SHARE * float(diagonal.mean())
    price = penalty * float(dual.terms.costs.mean())
    curvature = np.maximum(diagonal + qp.d + penalty, np.finfo(float).tiny)
    # A row's numbers lie together, since the rows are visited at random.
    fields = {"p": qp.p, "d": qp.d, "lower": qp.lower, "upper": qp.upper, "curvature": curvature}
    fields |= {"c": guess.c, "last_c": guess.c}
    table = np.asarray(np.rec.fromarrays(fields.values(), [(name, float) for name in fields]))
    whole = X.size + ROW_COST * dual.n
    most = min(SWEEPS * whole + LEAST_VISITS, MAX_VISITS)
    c, b, w, aim = guess.c, guess.b, guess.w.copy(), np.inf
    while True:
        machine.watch_the_clock()
        violation = np.maximum(*qp.gains(c, qp.descent(c, guess.f + b)))
        rows = np.flatnonzero(violation >= -SHRINKING * violation.max())
        if guess.gap > rtol:
            aim = max(SHARE_OF_GAP * guess.excess, rtol * guess.lower / 2)
        else:  # it was measured and fell short, which its estimate cannot show
            aim = SHARE_OF_GAP * min(aim, max(guess.excess, 0))
        # A few rows out of many are swept faster from a copy, which stays in the cache.
        is_few = X.size > LEAST_VISITS and len(rows) < dual.n / SWEEPS
        held, order = (rows, np.arange(len(rows))) if is_few else (slice(None), rows)
        A, part = _compressed(X[held] if is_few else X), table[held]
        run = partial(machine.compiled.descend, A, (part, qp.kink, penalty, price), w)
        state, steepest = (float(b), c.sum(), 0), order[violation[rows] >= STEEP * violation.max()]
        if len(steepest) < FEW_STEEP * np.count_nonzero(qp.is_free(c)):
            state = run(steepest, state, (SHARE_OF_GAP * aim, most // 3, ROW_COST, next(seeds)))
        b, _, visits = run(order, state, (float(aim), state[2] + most, ROW_COST, next(seeds)))
        if visits >= most:  # momentum starts anew in each round, so slow progress needs long ones
            most = min(most + most // 4, MAX_VISITS)
        table["c"][held] = part["c"]
        guess = Guess.of(dual, c := table["c"].copy(), b, X @ w, w.copy(), w)
        yield guess, visits + whole


def _compressed(X: Matrix) -> tuple[Indices, Any, Array]:
    if not sparse.issparse(X):
        return np.arange(len(X) + 1) * X.shape[1], None, checked.frozen(X.reshape(-1))
    # Unsigned, or each index is checked for counting from the end.
    return X.indptr.astype(np.intp), X.indices.view(f"u{X.indices.itemsize}"), X.data
