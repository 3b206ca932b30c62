"""Bugs planted in a QP solver and in an SMO, before `check_solver` and a baseline.

    python benchmarks/planted_bugs.py [qp | smo | BUG ...]

Both solvers are written here, and each bug is one branch in them. The healthy ones are run again
with their rows in a new order each time, so that their last digits differ.
"""

import sys
import time
from types import SimpleNamespace

import numpy as np
from scipy.optimize import linprog

import tikhonov as tk
from tikhonov.testing import battery, qp_battery, sweep

# Each with words that its diagnosis should have, if it has a cause that we can name.
QP_BUGS = {
    "z has the wrong sign": "z has the wrong sign",
    "y has the wrong sign": "y has the wrong sign",
    "z is in scaled units": "multipliers z are wrong",
    "the equations are ignored": "equations Ax = b are ignored",
    "the last inequality is ignored": "last of the inequalities",
    "the half is forgotten": "P is doubled",
    "only a triangle of P is read": "one triangle",
    "a ridge of 1e-3": "ridge of 0.001",
    "a ridge of 1e-7": "ridge of 1e-07",
    "rows are relaxed by 1e-5": "h is raised by 1e-05",
    "x is clipped at 1e6": "",
    "x is rounded to 4 places": "",
    "entries below 1e-4 are dropped": "",
    "it stops after 7 steps": "",
    "an infeasible problem gets a point": "returns a point",
    "it gives up on a singular P": "P is singular",
    "it gives up on dependent equations": "equations are dependent",
}
SMO_BUGS = {
    "α starts at 1": "stays at its starting value",
    "the step has the wrong sign": "wrong sign",
    "the errors are stale": "stale",
    "b is rho": "Its sign is wrong",
    "b is 0 with no free row": "b should be",
    "C is doubled": "C",
    "the weights are ignored": "weights",
    "the last row is never chosen": "",
    "the bound is short by 1e-4": "",
    "the tolerance is 1e-3": "",
}


def qp(P, q, G, h, A, b, bug="", seed=None):
    """Mehrotra's method. Whether there is an optimum is left to two linear programs."""
    n = len(q)
    G, h = (np.zeros((0, n)), np.zeros(0)) if G is None else (G, h)
    A, b = (np.zeros((0, n)), np.zeros(0)) if A is None else (A, b)
    kept = np.arange(len(h) - (bug == "the last inequality is ignored" and len(h) > 0))
    kept = kept if seed is None else np.random.default_rng(seed).permutation(kept)
    all_z, all_y, G, h = np.zeros(len(h)), np.zeros(len(b)), G[kept], h[kept]
    if bug == "the equations are ignored":
        A, b = A[:0], b[:0]
    P = {
        "the half is forgotten": 2 * P,
        "only a triangle of P is read": (np.triu(P) + np.triu(P).T) / 2,
        "a ridge of 1e-3": P + 1e-3 * np.eye(n),
        "a ridge of 1e-7": P + 1e-7 * np.eye(n),
    }.get(bug, P)
    h = h + 1e-5 * (bug == "rows are relaxed by 1e-5")
    G = np.where(np.abs(G) < 1e-4, 0, G) if bug == "entries below 1e-4 are dropped" else G
    if bug == "it gives up on a singular P" and np.linalg.matrix_rank(P) < n:
        return None
    if bug == "it gives up on dependent equations" and len(b) and np.linalg.matrix_rank(A) < len(b):
        return None

    flat = np.vstack([P / (np.abs(P).max() or 1), A])
    is_infeasible = linprog(0 * q, G, h, A, b, bounds=(None, None)).status == 2
    if is_infeasible and bug == "an infeasible problem gets a point":
        return np.zeros(n)
    if is_infeasible or linprog(q, G, 0 * h, flat, 0 * flat[:, 0], bounds=(-1, 1)).fun < -1e-6:
        return None

    rows = np.where(G.any(axis=1), np.abs(G).max(axis=1), 1)
    steps = 7 if bug == "it stops after 7 steps" else 80
    x, z, y = _mehrotra(P, q, G / rows[:, None], h / rows, A, b, steps)
    all_z[kept], all_y[: len(y)] = z if bug == "z is in scaled units" else z / rows, y
    x = {"x is clipped at 1e6": x.clip(-1e6, 1e6), "x is rounded to 4 places": x.round(4)}.get(
        bug, x
    )
    signs = [-1 if bug == f"{name} has the wrong sign" else 1 for name in "zy"]
    return SimpleNamespace(x=x, z=signs[0] * all_z, y=signs[1] * all_y)


def _mehrotra(P, q, G, h, A, b, steps):
    (m, n), p = G.shape, len(b)
    x, y = np.zeros(n), np.zeros(p)
    s, z = np.maximum(np.abs(h), 1), np.full(m, max(np.abs(q).max(), 1))
    best = np.inf, (x, z, y)
    for _ in range(steps):
        dual, rows, equations = P @ x + q + G.T @ z + A.T @ y, G @ x + s - h, A @ x - b
        error = np.abs([*dual, *rows / (1 + np.abs(h)), *equations, s @ z]).max()
        best = min(best, (error, (x, z, y)), key=lambda pair: pair[0])
        if error < 1e-13:
            break
        K = np.block(
            [[P, G.T, A.T], [G, -np.diag(s / z), np.zeros((m, p))], [A, np.zeros((p, m + p))]]
        )
        K += np.diag(np.r_[np.full(n, 1e-13), np.full(m + p, -1e-13)])
        target = -s * z
        for is_last in (False, True):
            step = np.linalg.solve(K, np.r_[-dual, -rows - target / z, -equations])
            dx, dz, dy = np.split(step, [n, n + m])
            ds = (target - s * dz) / z
            length = 1 / max(1, *(-ds / s / 0.99), *(-dz / z / 0.99), 0)
            if m and not is_last:
                share = ((s + length * ds) @ (z + length * dz) / (s @ z)) ** 3
                target = target + share * (s @ z) / m - length**2 * ds * dz
        x, s, z, y = x + length * dx, s + length * ds, z + length * dz, y + length * dy
    return best[1]


def smo(instance, bug="", seed=None):
    """The maximal violating pair, in c = α∘y."""
    K, y, n = instance.K, instance.y, instance.n
    C = {
        "C is doubled": 2 * instance.costs,
        "the weights are ignored": np.full(n, instance.C),
        "the bound is short by 1e-4": (1 - 1e-4) * instance.costs,
    }.get(bug, instance.costs)
    low, high = np.minimum(y * C, 0), np.maximum(y * C, 0)
    c = y * 1.0 if bug == "α starts at 1" else np.zeros(n)
    order = np.arange(n) if seed is None else np.random.default_rng(seed).permutation(n)
    order = order[:-1] if bug == "the last row is never chosen" else order
    g, tolerance = y - K @ c, 1e-3 if bug == "the tolerance is 1e-3" else 1e-11
    for _ in range(300 if "step" in bug or "stale" in bug else 200_000):
        up, down = np.where(c < high, g, -np.inf)[order], np.where(c > low, g, np.inf)[order]
        i = order[up.argmax()]
        if up.max() - down.min() < tolerance:
            break
        curvatures = np.maximum(K[i, i] + K.diagonal() - 2 * K[i], 1e-12)[order]
        j = order[k := np.argmax(np.maximum(g[i] - down, 0) ** 2 / curvatures)]
        step = (g[i] - g[j]) / curvatures[k] * (-1 if bug == "the step has the wrong sign" else 1)
        step = np.clip(step, max(low[i] - c[i], c[j] - high[j]), min(high[i] - c[i], c[j] - low[j]))
        c[i], c[j] = min(c[i] + step, high[i]), max(c[j] - step, low[j])
        touched = [i, j] if bug == "the errors are stale" else slice(None)
        g[touched] = (y - K @ c)[touched]
    b = np.mean([each for each in (up.max(), down.min()) if np.isfinite(each)] or 0)
    if bug == "b is 0 with no free row" and not ((low < c) & (c < high)).any():
        b = 0
    return {"alpha": y * c, "b": -b if bug == "b is rho" else b}


KINDS = {
    "qp": (lambda **options: tk.Solver.qp(qp, **options), QP_BUGS, {}),
    "smo": (
        lambda **options: tk.Solver(smo, **options),
        SMO_BUGS,
        {"intercept": True, "weights": True},
    ),
}


def main(*wanted):
    for kind, (solver, bugs, options) in KINDS.items():
        chosen = [bug for bug in bugs if not wanted or {kind, bug} & set(wanted)]
        reruns = range(10 if not wanted or kind in wanted else 0)
        if not chosen and not reruns:
            continue
        problems = battery(extreme=False, **options) if kind == "smo" else qp_battery()
        baseline = sweep(problems, [solver()], jobs=0)
        print(f"{kind}, healthy: {baseline.report().verdict}", *baseline.report().troubled)
        for change in [*({"bug": bug} for bug in chosen), *({"seed": seed} for seed in reruns)]:
            start = time.process_time()
            report = tk.check_solver(solver(**change), **options)
            seconds = time.process_time() - start
            against = sweep(problems, [solver(**change)], jobs=0).against(baseline)
            diagnosis, example = report.details["diagnosis"], report.details["counterexample"]
            is_missed = bugs.get(change.get("bug"), "") not in (diagnosis or "")
            print(
                f"{kind}, {change}: {report.verdict} in {seconds:.1f} s,",
                f"n = {example and example['n']};",
                f"baseline {against.verdict}; {'CAUSE MISSED ' * is_missed}{diagnosis}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
