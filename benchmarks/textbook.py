"""The peer: the four models as one would type them from a textbook, at cvxpy's defaults."""

import warnings

import cvxpy as cp
import numpy as np

import tikhonov as tk


def textbook_values(instance: tk.Instance, solver: str | None = None) -> list[float]:
    """The four optimal values in the C-form; NaN where the solver gave none."""
    y, n, C, K = instance.y, instance.n, instance.C, instance.K
    if isinstance(instance.kernel, tk.Linear):
        Phi = instance.X
    else:
        eigenvalues, vectors = np.linalg.eigh(K)
        Phi = vectors[:, eigenvalues > 0] * np.sqrt(eigenvalues[eigenvalues > 0])
    w, c, xi, alpha = cp.Variable(Phi.shape[1]), cp.Variable(n), cp.Variable(n), cp.Variable(n)
    b = cp.Variable() if instance.intercept else 0
    margins = cp.multiply(y, Phi @ w + b)

    hinge = cp.Problem(
        cp.Minimize(cp.sum(cp.pos(1 - margins)) / n + instance.lam * cp.sum_squares(w))
    )
    slack = cp.Problem(
        cp.Minimize(C * cp.sum(xi) + cp.sum_squares(w) / 2), [xi >= 1 - margins, xi >= 0]
    )
    representer = cp.Problem(
        cp.Minimize(C * cp.sum(xi) + cp.quad_form(c, cp.psd_wrap(K)) / 2),
        [xi >= 1 - cp.multiply(y, K @ c + b), xi >= 0],
    )
    dual = cp.Problem(
        cp.Maximize(cp.sum(alpha) - cp.quad_form(alpha, cp.psd_wrap(instance.Q)) / 2),
        [alpha >= 0, alpha <= C] + ([y @ alpha == 0] if instance.intercept else []),
    )
    values = [_value(problem, solver) for problem in (hinge, slack, representer, dual)]
    return [values[0] / (2 * instance.lam), *values[1:]]


def _value(problem: cp.Problem, solver: str | None) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return float(problem.solve(solver=solver))
        except (cp.SolverError, ValueError, TypeError):
            return float("nan")
