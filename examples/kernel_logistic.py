"""Kernel logistic regression.

Keerthi, Duan, Shevade and Poo (2005), A fast dual algorithm for kernel logistic regression. Machine
Learning 61.
The source was not opened: this is the formulation as it is commonly stated. The dual is a minimum,
so its value is negated.
"""

import cvxpy as cp

from tikhonov.symbols import features, positive, signs

given = {"Phi": features("n", gram="K"), "y": signs("n"), "C": positive()}


def primal(Phi, y, C):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    losses = cp.logistic(-cp.multiply(y, Phi @ w + b))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(losses)))


def dual(K, y, C):
    alpha = cp.Variable(y.size, name="alpha")
    entropy = cp.sum(cp.entr(alpha / C) + cp.entr(1 - alpha / C))
    objective = cp.Minimize(cp.quad_form(cp.multiply(alpha, y), K) / 2 - C * entropy)
    return cp.Problem(objective, [y @ alpha == 0])
