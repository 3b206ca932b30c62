"""The SVM that is robust to a ball of radius δᵢ round each point.

Shivaswamy, Bhattacharyya and Smola (2006), Second order cone programming approaches for handling
missing and uncertain data. JMLR 7.
The source was not opened: this is the formulation as it is commonly stated. The uncertainty is
spherical here, and the norm of w is bounded by W.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {"X": real("n", "d"), "y": signs("n"), "delta": positive("n"), "W": positive()}


def primal(X, y, delta, W):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(X.shape[0], name="xi")
    margins = cp.multiply(y, X @ w + b) >= 1 - xi + delta * cp.norm(w)
    return cp.Problem(cp.Minimize(cp.sum(xi)), [margins, xi >= 0, cp.norm(w) <= W])


def dual(X, y, delta, W):
    alpha, mu = cp.Variable(y.size, name="alpha"), cp.Variable(name="mu")
    cone = cp.norm(X.T @ cp.multiply(alpha, y)) <= delta @ alpha + mu
    linear = [alpha >= 0, alpha <= 1, mu >= 0, y @ alpha == 0]
    return cp.Problem(cp.Maximize(cp.sum(alpha) - W * mu), [*linear, cone])
