"""The lasso.

Tibshirani (1996), Regression shrinkage and selection via the lasso. JRSS B 58. The dual is as in
Fercoq, Gramfort and Salmon (2015), Mind the duality gap. ICML.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real

given = {"X": real("n", "d"), "y": real("n"), "lam": positive()}


def primal(X, y, lam):
    beta = cp.Variable(X.shape[1], name="beta")
    return cp.Problem(cp.Minimize(cp.sum_squares(X @ beta - y) / 2 + lam * cp.norm1(beta)))


def dual(X, y, lam):
    theta = cp.Variable(y.size, name="theta")
    value = cp.sum_squares(y) / 2 - lam**2 / 2 * cp.sum_squares(theta - y / lam)
    return cp.Problem(cp.Maximize(value), [cp.norm_inf(X.T @ theta) <= 1])
