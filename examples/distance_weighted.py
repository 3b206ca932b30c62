"""Distance-weighted discrimination.

Marron, Todd and Ahn (2007), Distance-weighted discrimination. JASA 102.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {"X": real("n", "d"), "y": signs("n"), "C": positive()}


def primal(X, y, C):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(X.shape[0], name="xi")
    r = cp.multiply(y, X @ w + b) + xi
    objective = cp.Minimize(cp.sum(cp.inv_pos(r)) + C * cp.sum(xi))
    return cp.Problem(objective, [cp.norm(w) <= 1, xi >= 0])


def dual(X, y, C):
    alpha = cp.Variable(y.size, name="alpha")
    value = 2 * cp.sum(cp.sqrt(alpha)) - cp.norm(X.T @ cp.multiply(alpha, y))
    return cp.Problem(cp.Maximize(value), [alpha >= 0, alpha <= C, y @ alpha == 0])
