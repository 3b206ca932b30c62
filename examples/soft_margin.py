"""The soft-margin SVM.

Cortes and Vapnik (1995), Support-vector networks. Machine Learning 20.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import features, positive, signs

given = {"Phi": features("n", gram="K"), "y": signs("n"), "C": positive()}


def primal(Phi, y, C):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(Phi.shape[0], name="xi")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [cp.multiply(y, Phi @ w + b) >= 1 - xi, xi >= 0])


def dual(K, y, C):
    alpha = cp.Variable(y.size, name="alpha")
    objective = cp.Maximize(cp.sum(alpha) - cp.quad_form(cp.multiply(alpha, y), K) / 2)
    return cp.Problem(objective, [alpha >= 0, alpha <= C, y @ alpha == 0])
