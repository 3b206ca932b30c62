"""SVM+, which learns the slacks from privileged features.

Vapnik and Vashist (2009), A new learning paradigm: learning using privileged information. Neural
Networks 22.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import features, positive, signs

given = {
    "Phi": features("n", gram="K"),
    "Phi_star": features("n", gram="K_star"),
    "y": signs("n"),
    "C": positive(),
    "gamma": positive(),
}


def primal(Phi, Phi_star, y, C, gamma):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    w_star, b_star = cp.Variable(Phi_star.shape[1], name="w_star"), cp.Variable(name="b_star")
    xi = Phi_star @ w_star + b_star
    norms = cp.sum_squares(w) + gamma * cp.sum_squares(w_star)
    constraints = [cp.multiply(y, Phi @ w + b) >= 1 - xi, xi >= 0]
    return cp.Problem(cp.Minimize(norms / 2 + C * cp.sum(xi)), constraints)


def dual(K, K_star, y, C, gamma):
    alpha, beta = cp.Variable(y.size, name="alpha"), cp.Variable(y.size, name="beta")
    value = cp.sum(alpha) - cp.quad_form(cp.multiply(alpha, y), K) / 2
    value -= cp.quad_form(alpha + beta - C, K_star) / (2 * gamma)
    equations = [y @ alpha == 0, cp.sum(alpha + beta - C) == 0]
    return cp.Problem(cp.Maximize(value), [alpha >= 0, beta >= 0, *equations])
