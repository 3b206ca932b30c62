"""Support vector regression.

Smola and Schölkopf (2004), A tutorial on support vector regression. Statistics and Computing 14.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import features, positive, real

given = {"Phi": features("n", gram="K"), "y": real("n"), "C": positive(), "epsilon": positive()}


def primal(Phi, y, C, epsilon):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    xi, xi_star = cp.Variable(y.size, name="xi"), cp.Variable(y.size, name="xi_star")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(xi + xi_star))
    tube = [y - Phi @ w - b <= epsilon + xi, Phi @ w + b - y <= epsilon + xi_star]
    return cp.Problem(objective, [*tube, xi >= 0, xi_star >= 0])


def dual(K, y, C, epsilon):
    alpha, star = cp.Variable(y.size, name="alpha"), cp.Variable(y.size, name="alpha_star")
    value = y @ (alpha - star) - epsilon * cp.sum(alpha + star) - cp.quad_form(alpha - star, K) / 2
    box = [alpha >= 0, alpha <= C, star >= 0, star <= C]
    return cp.Problem(cp.Maximize(value), [*box, cp.sum(alpha - star) == 0])
