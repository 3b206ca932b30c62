"""The SVM with the pinball loss.

Huang, Shi and Suykens (2014), Support vector machine classifier with pinball loss. IEEE TPAMI 36.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import between, features, positive, signs

given = {"Phi": features("n", gram="K"), "y": signs("n"), "C": positive(), "tau": between(0, 1)}


def primal(Phi, y, C, tau):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(Phi.shape[0], name="xi")
    m = cp.multiply(y, Phi @ w + b)
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [m >= 1 - xi, m <= 1 + xi / tau])


def dual(K, y, C, tau):
    lam = cp.Variable(y.size, name="lambda")
    objective = cp.Maximize(cp.sum(lam) - cp.quad_form(cp.multiply(lam, y), K) / 2)
    return cp.Problem(objective, [lam >= -tau * C, lam <= C, y @ lam == 0])
