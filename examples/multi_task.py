"""Regularized multi-task learning: a shared vector, and one for each task.

Evgeniou and Pontil (2004), Regularized multi-task learning. KDD.
The source was not opened: this is the formulation as it is commonly stated. The dual is in the
primal's own units.
"""

import cvxpy as cp

from tikhonov.symbols import one_hot, positive, real, signs, size

given = {
    "X": real("n", "d"),
    "y": signs("n"),
    "S": one_hot("n", "t"),
    "lambda_1": positive(),
    "lambda_2": positive(),
    "T": size("t"),
}


def primal(X, y, S, lambda_1, lambda_2, T):
    w_0, V = cp.Variable(X.shape[1], name="w_0"), cp.Variable((S.shape[1], X.shape[1]), name="V")
    xi = cp.Variable(y.size, name="xi")
    f = X @ w_0 + cp.sum(cp.multiply(X, S @ V), axis=1)
    penalty = lambda_1 / T * cp.sum_squares(V) + lambda_2 * cp.sum_squares(w_0)
    return cp.Problem(cp.Minimize(cp.sum(xi) + penalty), [cp.multiply(y, f) >= 1 - xi, xi >= 0])


def dual(X, y, S, lambda_1, lambda_2, T):
    alpha = cp.Variable(y.size, name="alpha")
    c = cp.multiply(alpha, y)
    shared, own = cp.sum_squares(X.T @ c), cp.sum_squares(S.T @ cp.diag(c) @ X)
    value = cp.sum(alpha) - shared / (4 * lambda_2) - T * own / (4 * lambda_1)
    return cp.Problem(cp.Maximize(value), [alpha >= 0, alpha <= 1])
