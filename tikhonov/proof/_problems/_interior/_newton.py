"""The Newton system at an iterate. It is factored in floats, whatever the iterate's arithmetic.

    P Δx + AᵀΔz = −dual,    A Δx + Δs = primal,    Δz + WᵀW Δs = centring

With v = −WΔs, and E for the equations' rows, this is symmetric in Δx, their multipliers, and v.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import lapack
from scipy.sparse.linalg import splu

from tikhonov.model import UNIT_ROUNDOFF, Array, Matrix
from tikhonov.proof._arithmetic._numbers import balls, floats
from tikhonov.proof._arithmetic._sparse import DENSE
from tikhonov.proof._problems._interior._barriers import scaling
from tikhonov.proof._problems._interior._start import Iterate
from tikhonov.proof._problems._program import Program
from tikhonov.proof._problems._units import equilibrated

# On the diagonal of the equilibrated system, for equations or unknowns that are dependent.
REGULARIZATION = 16 * UNIT_ROUNDOFF


class Newton:
    def __init__(self, program: Program, iterate: Iterate) -> None:
        self.program, self.iterate = program, iterate
        pairs = zip(program.by_cone(iterate.s), program.by_cone(iterate.z), strict=True)
        self._scalings = [scaling(cone, s, z) for (cone, s), (_, z) in pairs]
        A, n = program.A.floats, len(program.q)
        self._blocks, self._ends = [], [0]
        for each, (_, rows) in zip(
            self._scalings, program.by_cone(np.arange(A.shape[0])), strict=True
        ):
            blocks = [_Block(block, n) for block in each.times_matrix(A[rows.ravel()])]
            self._blocks += blocks
            self._ends.append(self._ends[-1] + sum(block.height for block in blocks))
        B = sparse.vstack([A[: program.equations], *(block.rows for block in self._blocks)])
        self._solve = _saddle_solver(program.P.floats, sparse.csr_array(B), program.equations)

    def pull(self) -> Any:
        """−∇F(s), which is z/μ on the central path."""
        return self._by_cone(lambda each: each.pull)

    def second_order(self, step: Iterate) -> Any:
        return self._by_cone(
            lambda each, ds, dz: each.second_order(ds, dz) + 0 * ds, step.s, step.z
        )

    def lengths(self, step: Iterate) -> tuple[float, float]:
        """Of the steps, up to 2, that keep s and z inside."""
        found = [each.lengths(*parts) for each, *parts in self._parts(step.s, step.z)]
        primal, dual = np.min([(2.0, 2.0), *found], axis=0)
        return float(primal), float(dual)

    def step(self, primal: Any, dual: Any, centring: Any, rounds: int = 1) -> Iterate:
        """Each round solves for what the last has left, in the arithmetic of the arguments."""
        P, A, first = self.program.P, self.program.A, self.program.equations
        dx, ds, dz, v = 0 * dual, primal, centring, np.zeros(self._ends[-1])
        for _ in range(rounds):
            scaled = [each.times(part) for each, part in self._parts(self._like_iterate(ds))]
            left = -dual - P @ dx - A.T @ dz, ds[:first], np.concatenate([v[:0], *scaled]) + v
            x, y, more = self._solution(*map(floats, left))
            pieces = iter(np.split(more, self._ends[1:]))
            pushed = self._by_cone(lambda each: each.transposed_times(next(pieces)))  # noqa: B023
            pushed[:first] += y
            dx, dz, v = dx + x, dz + pushed, v + self._like_iterate(more)
            ds = primal - A @ dx
        return Iterate(dx, np.concatenate([0 * ds[:first], ds[first:]]), dz)

    def _solution(self, dual: Array, primal: Array, scaled: Array) -> tuple[Array, Array, Array]:
        rights = np.split(scaled, np.cumsum([block.height for block in self._blocks], dtype=int))
        rights = [block.rotated(right) for block, right in zip(self._blocks, rights, strict=False)]
        reduced = [right[: b.rows.shape[0]] for b, right in zip(self._blocks, rights, strict=True)]
        solution = self._solve(np.concatenate([dual, primal, *reduced]))
        if not np.isfinite(solution).all():
            raise FloatingPointError
        x, y, *parts = np.split(solution, np.cumsum([len(dual), len(primal), *map(len, reduced)]))
        v = [
            block.restored(*each) for block, *each in zip(self._blocks, parts, rights, strict=False)
        ]
        return x, y, np.concatenate([np.zeros(0), *v])

    def _parts(self, *vectors: Any) -> Any:
        parts = ([part for _, part in self.program.by_cone(vector)] for vector in vectors)
        return zip(self._scalings, *parts, strict=True)

    def _by_cone(self, function: Callable[..., Any], *vectors: Any) -> Any:
        parts = (function(*each).ravel() for each in self._parts(*vectors))
        return np.concatenate([0 * self.iterate.s[: self.program.equations], *parts])

    def _like_iterate(self, values: Any) -> Any:
        return balls(values) if self.iterate.s.dtype == object else floats(values)


class _Block:
    """Rows of WA. A dense block is replaced by R of its factors QR, which has fewer."""

    def __init__(self, block: Any, width: int) -> None:
        self._reflections: Any = None
        if sparse.issparse(block):
            self.rows, self.height = block, block.shape[0]
            return
        columns, R = block
        self.height = len(R)
        if len(R) > len(columns) > 0:
            self._order = np.argsort(-np.abs(R).max(axis=1))  # so the small rows keep their digits
            *self._reflections, _ = lapack.dgeqrt(min(len(columns), 64), R[self._order])
            R = np.triu(self._reflections[0][: len(columns)])
        i, j = np.nonzero(R)
        self.rows = sparse.coo_array((R[i, j], (i, columns[j])), (len(R), width))

    def rotated(self, right: Array) -> Array:
        """Qᵀ × right. Past the rows of R, v is the negative of that."""
        if self._reflections is None:
            return right
        return np.ravel(lapack.dgemqrt(*self._reflections, right[self._order, None], trans="T")[0])

    def restored(self, v: Array, rotated: Array) -> Array:
        if self._reflections is None:
            return v
        whole = np.concatenate([v, -rotated[len(v) :]])
        whole[self._order] = np.ravel(lapack.dgemqrt(*self._reflections, whole[:, None])[0])
        return whole


def _saddle_solver(P: Matrix, B: Matrix, equations: int) -> Callable[[Array], Array]:
    """For [P Bᵀ; B −I], with 0 for −I at the equations. A bound goes into the diagonal of P."""
    n, is_equation = P.shape[0], np.arange(B.shape[0]) < equations
    is_kept = is_equation | (np.diff(B.indptr) > 1)
    bounds, B, is_equation = B[~is_kept], B[is_kept], is_equation[is_kept]
    system = [[P + bounds.T @ bounds, B.T], [B, sparse.diags_array(is_equation - 1.0)]]
    solve = _factored(sparse.block_array(system), np.r_[np.ones(n), -1.0 * is_equation])

    def solution(right: Array) -> Array:
        top, v = right[:n], right[n:].copy()
        found = solve(np.concatenate([top + bounds.T @ v[~is_kept], v[is_kept]]))
        v[is_kept], v[~is_kept] = found[n:], bounds @ found[:n] - v[~is_kept]
        return np.concatenate([found[:n], v])

    return solution


def _factored(system: Matrix, signs: Array) -> Callable[[Array], Array]:
    scales = equilibrated(system)[0]
    K = system * scales * scales[:, None] + sparse.diags_array(REGULARIZATION * signs)
    if not np.isfinite(K.data).all():
        raise FloatingPointError
    if K.nnz > DENSE * len(signs) ** 2:
        with warnings.catch_warnings(action="ignore"):  # a zero pivot shows in the solution
            dense = linalg.lu_factor(K.toarray(), overwrite_a=True, check_finite=False)
        return lambda right: scales * linalg.lu_solve(dense, scales * right, check_finite=False)
    try:
        factors = splu(sparse.csc_array(K), "COLAMD", 0.1)
    except (RuntimeError, MemoryError) as error:
        raise FloatingPointError from error
    return lambda right: scales * factors.solve(scales * right)
