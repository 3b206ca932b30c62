"""The one proof: near a given point lies a feasible one, whose objective is at most so much.

A lower bound is the same proof for the dual (Jansson 2004). Whatever finds the points is not
trusted. Floats bound only the distance, in sums of positive terms, in any rounding mode.
"""

from functools import cached_property

import numpy as np
from flint import fmpq
from scipy import sparse

from tikhonov.model import UNIT_ROUNDOFF, Array, Matrix
from tikhonov.proof._arithmetic._numbers import Numbers, floats, rationals, zeros
from tikhonov.proof._arithmetic._semidefinite import passes_cholesky
from tikhonov.proof._arithmetic._sparse import DENSE, Sparse
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._units import equilibrated

# No magnitude counts as smaller, so that no product of a few underflows.
TINY = 2.0**-200
# Each bound in floats is multiplied by this, which covers its rounding many times over.
ALLOWANCE = 2.0


class UpperBound:
    def __init__(self, program: Program) -> None:
        self.program = program

    def near(self, x: Numbers) -> fmpq | None:
        """On the optimum; or None, if no feasible point is proven to lie near the rational x."""
        program = self.program
        slack, pull = program.b - program.A @ x, program.P @ x
        value: fmpq = x @ (pull / 2 + program.q) + program.r
        residual, radius = np.abs(slack[: program.equations]), zeros(len(slack))
        if unit := residual.max(initial=0):
            if not self.can_enclose or residual[self._equations.is_empty].any():
                return None
            # The equations hold at x + δ, for some |δ| ≤ unit × reach.
            reach = self._equations.reach(_magnitudes(residual / unit))
            moves = ALLOWANCE * (_absolute(program.A) @ reach)
            slope = ALLOWANCE * (_magnitudes(pull + program.q) @ reach)
            curvature = ALLOWANCE * (reach @ (_absolute(program.P) @ reach))
            if not np.isfinite([*moves, slope, curvature]).all():
                return None
            radius = unit * rationals(moves)
            value += rationals(np.array([slope, curvature])) @ [unit, unit * unit]
        for (cone, s), (_, r) in zip(program.by_cone(slack), program.by_cone(radius), strict=True):
            if not all(map(cone.holds, s, r)):
                return None
        return value

    @property
    def can_enclose(self) -> bool:
        """If not, a point must meet the equations exactly."""
        return self._equations.is_independent

    @cached_property
    def _equations(self) -> "_Equations":
        return _Equations(self.program.A[: self.program.equations])


class _Equations:
    """How large a solution of Eδ = ρ need be.

    A row with an unknown of its own is solved last, for that. The other rows have a solution of
    length ‖ρ‖/σ at most, where σ is below their least singular value.
    """

    def __init__(self, E: Sparse) -> None:
        self._E, sizes = _absolute(E), np.abs(E.floats.data)
        is_own = (np.bincount(E.columns)[E.columns] == 1) & (sizes > TINY)
        largest_first = np.flatnonzero(is_own)[np.argsort(-sizes[is_own], kind="stable")]
        own = largest_first[np.unique(E.rows[largest_first], return_index=True)[1]]
        self._last, self._own, self._pivots = E.rows[own], E.columns[own], sizes[own]
        self._first, self.is_empty = np.setdiff1d(E.rows, self._last), np.diff(E.starts) == 0
        B = E.floats[self._first]
        self._rows, self._columns = equilibrated(B)
        is_in_range = np.all(np.abs(np.log2([*self._rows, *self._columns])) < -np.log2(TINY))
        self._columns[np.bincount(B.indices, minlength=E.shape[1]) == 0] = 0
        self._sigma = _least_singular_value(B * self._columns * self._rows[:, None])
        self.is_independent = bool(is_in_range and self._sigma > 0)

    def reach(self, residual: Array) -> Array:
        """A bound on each |δⱼ|, for any |ρ| ≤ residual."""
        length = np.linalg.norm(self._rows * residual[self._first]) / self._sigma
        reach = np.where(self._columns > 0, np.maximum(ALLOWANCE * length * self._columns, TINY), 0)
        left = (residual + self._E @ reach)[self._last]
        reach[self._own] = np.maximum(ALLOWANCE * left / self._pivots, TINY)
        return reach


def _least_singular_value(B: Matrix) -> float:
    """A lower bound, for the rows of the matrix that B is the rounding of; or zero."""
    if not B.shape[0]:
        return 1.0
    B = sparse.csr_array(B)
    # The computed BBᵀ is within this of the true one, in norm.
    error = 4 * (np.diff(B.indptr).max() + 2) * UNIT_ROUNDOFF * (abs(B) @ abs(B).sum(axis=0)).max()
    used = B[:, np.unique(B.indices)]
    used = used.toarray() if used.nnz > DENSE * np.prod(used.shape) else used
    gram = used @ used.T
    if not (least := gram.diagonal().min()) > 0:
        return 0.0
    return float(np.sqrt(error)) if passes_cholesky(gram, shift=3 * error / least) else 0.0


def _magnitudes(numbers: Numbers) -> Array:
    return np.where(numbers.astype(bool), np.maximum(np.abs(floats(numbers)), TINY), 0)


def _absolute(M: Sparse) -> Matrix:
    return sparse.csr_array((np.maximum(np.abs(M.floats.data), TINY), M.columns, M.starts), M.shape)
