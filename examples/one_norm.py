"""The 1-norm SVM.

Zhu, Rosset, Hastie and Tibshirani (2003), 1-norm support vector machines. NIPS.
The source was not opened: this is the formulation as it is commonly stated. The dual is that of the
penalised form, as a linear program.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {"X": real("n", "d"), "y": signs("n"), "lam": positive()}


def primal(X, y, lam):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    hinge = cp.pos(1 - cp.multiply(y, X @ w + b))
    return cp.Problem(cp.Minimize(cp.sum(hinge) + lam * cp.norm1(w)))


def dual(X, y, lam):
    alpha = cp.Variable(y.size, name="alpha")
    correlations = cp.norm_inf(X.T @ cp.multiply(alpha, y)) <= lam
    box = [alpha >= 0, alpha <= 1]
    return cp.Problem(cp.Maximize(cp.sum(alpha)), [*box, y @ alpha == 0, correlations])
