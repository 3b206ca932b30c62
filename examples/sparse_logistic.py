"""Logistic regression with a 1-norm penalty.

Koh, Kim and Boyd (2007), An interior-point method for large-scale ℓ1-regularized logistic
regression. JMLR 8.
The source was not opened: this is the formulation as it is commonly stated. The variable is n times
the paper's, up to its sign.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs, size

given = {"X": real("n", "d"), "y": signs("n"), "lam": positive(), "n": size("n")}


def primal(X, y, lam, n):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    losses = cp.logistic(-cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum(losses) / n + lam * cp.norm1(w)))


def dual(X, y, lam, n):
    p = cp.Variable(y.size, name="p")
    objective = cp.Maximize(cp.sum(cp.entr(p) + cp.entr(1 - p)) / n)
    return cp.Problem(objective, [cp.norm_inf(X.T @ cp.multiply(p, y)) <= n * lam, y @ p == 0])
