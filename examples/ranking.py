"""The ranking SVM. Each row of A is preferred to that row of B.

Joachims (2002), Optimizing search engines using clickthrough data. KDD.
The source was not opened: this is the formulation as it is commonly stated. The dual is that of an
SVM on the differences, with no intercept.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real

given = {"A": real("n", "d"), "B": real("n", "d"), "C": positive()}


def primal(A, B, C):
    w, xi = cp.Variable(A.shape[1], name="w"), cp.Variable(A.shape[0], name="xi")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [A @ w >= B @ w + 1 - xi, xi >= 0])


def dual(A, B, C):
    alpha = cp.Variable(A.shape[0], name="alpha")
    objective = cp.Maximize(cp.sum(alpha) - cp.sum_squares((A - B).T @ alpha) / 2)
    return cp.Problem(objective, [alpha >= 0, alpha <= C])
