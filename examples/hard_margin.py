"""The hard-margin SVM.

Boser, Guyon and Vapnik (1992), A training algorithm for optimal margin classifiers. COLT.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import features, signs

given = {"Phi": features("n", gram="K"), "y": signs("n")}


def primal(Phi, y):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2), [cp.multiply(y, Phi @ w + b) >= 1])


def dual(K, y):
    alpha = cp.Variable(y.size, name="alpha")
    objective = cp.Maximize(cp.sum(alpha) - cp.quad_form(cp.multiply(alpha, y), K) / 2)
    return cp.Problem(objective, [alpha >= 0, y @ alpha == 0])
