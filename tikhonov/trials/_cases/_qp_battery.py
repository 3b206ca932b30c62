"""Named linear and quadratic programs, each built around an answer that is exact in binary64.

A point, slacks and multipliers that meet the KKT conditions come first, and q, h and b follow.
"""

from typing import Any

import cvxpy as cp
import numpy as np

from tikhonov.convex import QP
from tikhonov.trials._cases._battery import check_seed


def qp_battery(*, seed: int = 0) -> dict[str, cp.Problem]:
    """Small LPs and QPs: degenerate, singular, redundant, badly scaled, infeasible and unbounded.

    Parameters
    ----------
    seed : int
        Of the larger ones.

    Returns
    -------
    dict
        cvxpy problems by name. The name of one with no optimum begins with "infeasible" or
        "unbounded".
    """
    return {name: qp.problem() for name, qp in planted_programs(seed).items()}


def planted_programs(seed: int) -> dict[str, QP]:
    """The plainest first."""
    check_seed(seed)
    families = _ordinary(), _degenerate(), _reducible(), _without_optimum(), _badly_scaled()
    return {
        name: qp
        for family in (*families, _in_a_series(), _drawn(seed))
        for name, qp in family.items()
    }


def _around(
    x: Any, P: Any = 0, G: Any = (), slack: Any = 0, z: Any = 0, A: Any = (), y: Any = 0
) -> QP:
    """A number for P is that multiple of the identity."""
    x = np.array(x, dtype=float)
    P = np.array(P, dtype=float) if np.ndim(P) else P * np.eye(len(x))
    G, A = (np.array(rows, dtype=float).reshape(-1, len(x)) for rows in (G, A))
    q = -P @ x - G.T @ np.broadcast_to(z, len(G)) - A.T @ np.broadcast_to(y, len(A))
    return QP(P, q, G, G @ x + slack, A, A @ x)


_COUPLED = [[2, 1], [1, 3]]
_FULL = [[4, 1, -2], [1, 3, 1], [-2, 1, 5]]
_FLAT = [[1, -1, 0], [-1, 1, 0], [0, 0, 0]]  # of rank 1
_MIXED = _around(
    [2, -1, 3], _FULL, [[1, 2, 0], [0, 1, -1], [-1, 0, 2]], [0, 4, 0], [2, 0, 1], [[1, 1, 1]], -3
)
_VERTEX = _around([3, -2], 0, [[1, 1], [-1, 0], [1, -2]], [0, 5, 0], [1, 0, 2])


def _ordinary() -> dict[str, QP]:
    two_rows = [[1, 1], [1, -2]]
    return {
        "one-bound": _around([3], 1, [[1]], z=2),
        "unconstrained": _around([2, -3], _COUPLED),
        "one-equation": _around([2, -1], _COUPLED, A=[[1, 3]], y=2),
        "nothing-active": _around([-2, 1], _COUPLED, two_rows, slack=[3, 1]),
        "first-row-active": _around([1, -3], _COUPLED, two_rows, [0, 2], [4, 0]),
        "last-row-active": _around([-4, 2], _COUPLED, two_rows, [1, 0], [0, 3]),
        "two-equations": _around([1, -2, 4], _FULL, A=[[1, 1, 0], [0, 2, -1]], y=[-3, 1]),
        "mixed": _MIXED,
        "box": _around(
            [2, -1, 0], _FULL, [*np.eye(3), *-np.eye(3)], [0, 3, 2, 3, 0, 1], [3, 0, 0, 0, 1, 0]
        ),
        # The row that is most violated at the unconstrained minimum is not active at the end.
        "row-to-drop": _around([1, 2], 1, [[4, 4], [1, 0], [0, 1]], [1, 0, 0], [0, 2, 3]),
        "thirds": _around([1, 2], [[18, 3], [3, 9]], [[3, 7]], z=1)._replace(h=np.array([2.0])),
        "lp-vertex": _VERTEX,
        "lp-standard-form": _around(
            [0, 2, 5], 0, -np.eye(3), [0, 2, 5], [3, 0, 0], [[1, 1, 1], [2, -1, 1]], [1, -2]
        ),
    }


def _degenerate() -> dict[str, QP]:
    fan, signs = [[1, 0], [0, 1], [1, 1], [2, 1]], -np.eye(3)
    return {
        "active-with-no-price": _around([1, 2], _COUPLED, [[1, 1], [1, -1]], z=[0, 2]),
        "degenerate-vertex": _around([2, -1], _COUPLED, fan, z=[1, 2, 0, 0]),
        "lp-degenerate-vertex": _around([2, -1], 0, fan, z=[1, 2, 0, 0]),
        "lp-many-optima": _around([1, 2, 3], 0, [[1, 1, 1], *-signs], [0, 2, 3, 1], [2, 0, 0, 0]),
        "repeated-row": _around([3, 1], _COUPLED, [[1, 2], [1, 2], [2, 4]], z=[1, 1, 0]),
        "dependent-equations": _around(
            [1, -1, 2], _FULL, A=[[1, 1, 0], [0, 1, 1], [1, 2, 1]], y=[1, 2, 0]
        ),
        "equation-as-two-rows": _around([2, -3], _COUPLED, [[1, 1], [-1, -1]], z=[0, 3]),
        "one-feasible-point": _around(
            [-1, 4], _COUPLED, [[1, 0]], 2, 0, [[1, 1], [1, -1]], [2, -1]
        ),
        "zero-row": _around([2, 1], _COUPLED, [[0, 0], [1, 1]], [1, 0], [0, 2]),
        "singular": _around(
            [3, 1, 2], _FLAT, [[1, 1, 0], [0, 0, 1], [0, -1, -1]], [0, 0, 4], [1, 2, 0]
        ),
        "singular-with-equations": _around([3, 1, -2], _FLAT, A=[[1, 1, 0], [0, 1, 1]], y=[2, -1]),
        "singular-many-optima": _around(
            [3, 1, 2], _FLAT, [*signs, *-signs], slack=[3, 1, 2, 2, 4, 3]
        ),
        "optimum-at-the-origin": _around([0, 0], _COUPLED, -np.eye(2), z=[1, 2]),
        "no-objective": _around([2, 3], 0, [[-1, 0], [0, -1], [1, 1]], slack=1, A=[[1, -1]]),
    }


def _reducible() -> dict[str, QP]:
    """One for each step of a presolver (Andersen and Andersen 1995; Gould and Toint 2004)."""
    x, row, apart = [2, -1, 3], [1, 2, -1], [[2, 1, 0], [1, 3, 0], [0, 0, 0]]
    sides, twins = [[0, 0, 2], [0, 0, -3]], [[2, 2, 1], [2, 2, 1], [1, 1, 3]]
    return {
        "fixed-unknown": _around(x, _FULL, [row], 0, 2, [[-2, 0, 0]], 3),
        "fixed-in-a-chain": _around(x, _FULL, A=[[0, 3, 0], [1, 2, 0]], y=[-1, 2]),
        "fixed-by-its-bounds": _around(x, _FULL, [*sides, row], 0, [0, 2, 1]),
        "bounds-with-coefficients": _around(
            x, _FULL, [[-4, 0, 0], [0, 3, 0], *sides], [0, 0, 2, 6], [1, 2, 0, 0]
        ),
        "looser-bound-first": _around(
            x, _FULL, [[1, 0, 0], [2, 0, 0], [0, -1, 0], [0, -3, 0]], [1, 0, 2, 0], [0, 1, 0, 2]
        ),
        "looser-bound-last": _around(
            x, _FULL, [[2, 0, 0], [1, 0, 0], [0, -3, 0], [0, -1, 0]], [0, 1, 0, 2], [1, 0, 2, 0]
        ),
        "looser-parallel-row-first": _around(
            x, _FULL, np.outer([1, 3, -2], row), [1, 0, 5], [0, 1, 0]
        ),
        "looser-parallel-row-last": _around(
            x, _FULL, np.outer([-2, 3, 1], row), [5, 0, 1], [0, 1, 0]
        ),
        "row-parallel-to-an-equation": _around(
            x, _FULL, np.outer([2, -1], row), [1, 0], 0, [row], -2
        ),
        "repeated-equation": _around(x, _FULL, A=np.outer([1, -2], row), y=[3, 0]),
        "zero-equation": _around(x, _FULL, A=[[0, 0, 0], row], y=[0, 2]),
        "zero-row-at-zero": _around(x, _FULL, [row, [0, 0, 0]], z=[2, 0]),
        "forcing-row": _around([0, 0, 3], _FULL, [[1, 2, 0], [-1, 0, 0], [0, -1, 0]], z=[2, 0, 1]),
        "unknown-that-is-nowhere": _around([2, -1, 0], apart, [[1, 1, 0]], z=2),
        "unknown-with-only-bounds": _around(x, apart, sides, [4, 0], [0, 1]),
        "unknown-in-one-equation": _around(x, apart, [[1, 1, 0]], 0, 2, [[1, 2, -2]], 3),
        "unknown-in-one-row": _around(x, apart, [[1, 1, -2], [1, -1, 0]], z=[2, 1]),
        "parallel-columns": _around(
            [1, 2, -1], twins, [[1, 1, 2], [1, 0, 0], [0, -1, 0]], [0, 0, 0], [1, 2, 3]
        ),
    }


def _without_optimum() -> dict[str, QP]:
    def shifted(qp: QP, **changes: Any) -> QP:
        return qp._replace(**{name: getattr(qp, name) + by for name, by in changes.items()})

    sides, triangle = _around([1, 2], 1, [[1, 1], [-1, -1]]), [[-1, 0], [0, -1], [1, 1]]
    wedge = _around([1, 2], 0, [[-1, 0], [1, -1]], z=[1, 0])
    trough = _around([3, 1, 2], _FLAT, [[0, 0, 1], [-1, 0, 0]], [0, 1], [1, 0])
    return {
        "infeasible-rows": shifted(sides, h=[0, -1]),
        "infeasible-narrowly": shifted(sides, h=[0, -(2.0**-7)]),
        "infeasible-lp": shifted(_around([1, 1], 0, triangle, z=[1, 2, 0]), h=[0, 0, -1]),
        "infeasible-equations": shifted(_around([1, 2], _COUPLED, A=[[1, 1], [2, 2]]), b=[0, 1]),
        "infeasible-together": shifted(_around([1, 1], _COUPLED, -np.eye(2), A=[[1, 1]]), b=-1),
        "infeasible-zero-row": _around([1, 2], _COUPLED, [[1, 1], [0, 0]], slack=[1, -1]),
        "infeasible-zero-equation": shifted(
            _around([1, 2], _COUPLED, A=[[1, 1], [0, 0]]), b=[0, 1]
        ),
        "infeasible-bounds": _around([1, 2], _COUPLED, [[2, 0], [-1, 0], [1, 1]], [0, -1, 1]),
        "infeasible-once-fixed": _around([1, 2], _COUPLED, [[1, 0], [1, 1]], [-1, 1], A=[[2, 0]]),
        "unbounded-unknown": shifted(_around([1, 0], np.diag([2, 0]), [[1, 0]], 1), q=[0, 1]),
        "unbounded-lp": shifted(wedge, q=[0, -1]),
        "unbounded-slowly": shifted(wedge, q=[0, -(2.0**-7)]),
        "unbounded-singular": shifted(trough, q=[-1, 0, 0]),
        "unbounded-with-equation": shifted(
            _around([3, 1, 2], _FLAT, -np.eye(3), 1, A=[[1, -1, 0]]), q=[0, 0, -1]
        ),
    }


def _badly_scaled() -> dict[str, QP]:
    """By powers of two, and no further than a careful solver takes at its defaults."""

    def in_units(qp: QP, x: Any = 1.0, rows: Any = 1.0, objective: float = 1.0) -> QP:
        P, q, G, h, A, b = qp
        x, rows = np.broadcast_to(x, len(q)), np.broadcast_to(rows, len(h))
        return QP(
            objective * P / x / x[:, None],
            objective * q / x,
            rows[:, None] * G / x,
            rows * h,
            A / x,
            b,
        )

    close = [[1, 1], [1, 1 + 2.0**-10]]
    return {
        "scaled-rows": in_units(_MIXED, rows=[2.0**-12, 1, 2.0**12]),
        "scaled-variables": in_units(_MIXED, x=[2.0**-7, 1, 2.0**7]),
        "large-objective": in_units(_MIXED, objective=2.0**17),
        "small-objective": in_units(_MIXED, objective=2.0**-7),
        "small-curvature": in_units(_MIXED, x=2.0**10),
        "small-solution": in_units(_MIXED, x=2.0**-8),
        "lp-large-solution": _VERTEX._replace(h=2.0**20 * _VERTEX.h),
        "small-coefficient": _around([1, 2.0**10], np.diag([1, 2.0**-10]), [[1, 2.0**-14]], z=4),
        "nearly-singular": _around([30, -29], close, [[1, 0]], slack=50),
        "nearly-parallel-rows": _around([1, 2], 1, close, z=[2, 3]),
        "nearly-active": _around([1, 2], _COUPLED, [[1, 1], [1, -1]], [0, 2.0**-9], [64, 0]),
        "barely-cut-off": _around([1, 2], _COUPLED, [[1, 1]], z=2.0**-13),
        "tiny-coefficient": _around(
            [1, 2.0**16], np.diag([1, 0]), [[1, 2.0**-27]], 0, 4, [[0, 2.0**-16]]
        ),
        "tiny-entry-of-x": _around([2.0**-17, 1], 1, [[-1, 0]], z=2.0**10),
        "tiny-curvature": _around([2.0**10, 1], np.diag([2.0**-20, 1]), [[1, 0], [-1, 0]], 2.0**9),
        "large-solution": _around(
            [2.0**21, -(2.0**22)], 2.0**-20 * np.array(_COUPLED), [[1, 0]], z=1
        ),
        "far-bound": _around([1, 2], _COUPLED, [[1, 1], [-1, 0]], [0, 1e6], [3, 0]),
    }


def _in_a_series() -> dict[str, QP]:
    """Each differs from the last in one entry, which a solver that keeps anything may overlook."""
    qp, series = _MIXED._replace(G=_MIXED.G[:2], h=_MIXED.h[:2]), {}
    places = {"": (), "P": ([0, 1], [1, 0]), "q": 1, "G": (0, 1), "h": 0, "A": (0, 0), "b": 0}
    for name, place in places.items():
        if name:
            (array := getattr(qp, name).copy())[place] -= 1.25
            qp = qp._replace(**{name: array})
        series[f"series-new-{name}" if name else "series-start"] = qp
    return series


def _drawn(seed: int) -> dict[str, QP]:
    random = np.random.default_rng(seed)

    def drawn(n: int, rank: int, inequalities: int, equations: int, active: int) -> QP:
        root, G, A = (random.integers(-3, 4, (rows, n)) for rows in (rank, inequalities, equations))
        is_active = random.permutation(inequalities) < active
        slack, z = random.integers(1, 6, (2, inequalities)) * [~is_active, is_active]
        # Every row falls along the first unknown, so there are points strictly inside them all.
        G[:, 0], A[:, 0] = -np.abs(G[:, 0]) - 1, 0
        y = random.integers(-4, 5, equations)
        return _around(random.integers(-5, 6, n), root.T @ root, G, slack, z, A, y)

    def sparse(n: int, is_linear: bool) -> QP:
        """Such rows and columns often have one entry, or none, or are parallel."""
        root, G, A = (
            random.integers(-2, 3, (k, n)) * (random.random((k, n)) < 0.4) for k in (n, n, n // 3)
        )
        G = np.vstack([G, np.diag(random.choice([-2, -1, 1, 2], n))])
        is_active = random.random(len(G)) < 0.4
        slack, z = random.integers(1, 6, (2, len(G))) * [~is_active, is_active]
        P = 0 if is_linear else root.T @ root
        return _around(random.integers(-5, 6, n), P, G, slack, z, A, random.integers(-4, 5, len(A)))

    return {f"sparse-{k}": sparse(3 + k // 2, k % 4 == 3) for k in range(8)} | {
        "five-unknowns": drawn(5, 7, 7, 1, 2),
        "lp-six-unknowns": drawn(6, 0, 12, 2, 4),
        "many-equations": drawn(8, 10, 3, 5, 1),
        "singular-eight-unknowns": drawn(8, 3, 14, 2, 5),
        "many-rows": drawn(4, 6, 40, 0, 3),
        "lp-degenerate-ten-unknowns": drawn(10, 0, 25, 2, 14),
        "twenty-unknowns": drawn(20, 25, 30, 4, 12),
        "sixty-unknowns": drawn(60, 70, 110, 6, 40),
    }
