"""The fair SVM, whose w is orthogonal to u, the difference of two groups' means.

Donini, Oneto, Ben-David, Shawe-Taylor and Pontil (2018), Empirical risk minimization under fairness
constraints. NeurIPS.
The source was not opened: this is the formulation as it is commonly stated. The kernel is linear
here, and the tolerance ε is zero.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {"X": real("n", "d"), "y": signs("n"), "u": real("d"), "C": positive()}


def primal(X, y, u, C):
    w, xi = cp.Variable(X.shape[1], name="w"), cp.Variable(y.size, name="xi")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [cp.multiply(y, X @ w) >= 1 - xi, xi >= 0, u @ w == 0])


def dual(X, y, u, C):
    alpha, rho = cp.Variable(y.size, name="alpha"), cp.Variable(name="rho")
    w = X.T @ cp.multiply(alpha, y) + rho * u
    return cp.Problem(cp.Maximize(cp.sum(alpha) - cp.sum_squares(w) / 2), [alpha >= 0, alpha <= C])
