"""Clarabel itself. A program is in its form, and reducing it again costs more than a solve."""

from typing import Any, NamedTuple

import clarabel
import cvxpy as cp
import numpy as np
from scipy import sparse

from tikhonov.convex._cones import Cones
from tikhonov.convex._program import ConeProgram, Point
from tikhonov.model import Array, Matrix

# Its factorization is ten times as quick on this many unknowns that share their pattern.
GROUP = 48

# The last iterate of a solver that stalled may be good. It is measured like any other.
STATUSES = {
    "Solved": cp.OPTIMAL,
    "PrimalInfeasible": cp.INFEASIBLE,
    "DualInfeasible": cp.UNBOUNDED,
    "AlmostPrimalInfeasible": cp.INFEASIBLE_INACCURATE,
    "AlmostDualInfeasible": cp.UNBOUNDED_INACCURATE,
    "MaxIterations": cp.USER_LIMIT,
    "MaxTime": cp.USER_LIMIT,
}


class LastIterate(NamedTuple):
    status: str
    point: Point
    slack: Array  # inside the cones, unlike b − Ax
    iterations: int


def call_clarabel(program: ConeProgram, options: dict[str, Any]) -> LastIterate:
    settings = clarabel.DefaultSettings()
    for name, value in {"verbose": False, **options}.items():
        setattr(settings, name, value)
    P, A = _in_groups(program)
    found = clarabel.DefaultSolver(
        P, program.q, A, program.b, _cones(program.cones), settings
    ).solve()
    status = STATUSES.get(str(found.status), cp.OPTIMAL_INACCURATE)
    point = Point(np.array(found.x), np.array(found.z))
    return LastIterate(status, point, np.array(found.s), found.iterations)


def _cones(cones: Cones) -> list[Any]:
    linear = (clarabel.ZeroConeT, cones.zero), (clarabel.NonnegativeConeT, cones.nonneg)
    return [
        *(cone(rows) for cone, rows in linear if rows),
        *map(clarabel.SecondOrderConeT, cones.soc),
        *map(clarabel.PSDTriangleConeT, cones.psd),
        *(clarabel.ExponentialConeT() for _ in range(cones.exp)),
        *map(clarabel.PowerConeT, cones.p3d),
        *(clarabel.GenPowerConeT(list(alpha), 1) for alpha in cones.pnd),
    ]


def _in_groups(program: ConeProgram) -> tuple[Matrix, Matrix]:
    """P's upper half and A, with zeros stored so that A's long rows or columns come in GROUPs."""
    P, A = sparse.triu(program.P, format="coo"), program.A.tocoo()
    in_long_row = np.bincount(A.row)[A.row] > 2 * GROUP
    own = in_long_row & (np.bincount(A.col)[A.col] <= 4)  # such as each row's slack
    coupled = P.row[P.row < P.col]  # these share a pattern already
    long = np.setdiff1d(np.flatnonzero(np.bincount(A.col[in_long_row]) > GROUP), coupled)

    def padded(M: Matrix, rows: Any, columns: Any) -> Matrix:
        rows = (rows[:, None] // GROUP * GROUP + np.arange(GROUP)).ravel()
        kept = rows < M.shape[0]
        more = np.array([rows, np.repeat(columns, GROUP)], dtype=M.row.dtype)[:, kept]
        places = np.r_[M.row, more[0]], np.r_[M.col, more[1]]
        return sparse.csc_array((np.r_[M.data, np.zeros(kept.sum())], places), M.shape)

    return padded(P, long, long), padded(A, A.row[own], A.col[own])
