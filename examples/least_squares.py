"""The least-squares SVM.

Suykens and Vandewalle (1999), Least squares support vector machine classifiers. Neural Processing
Letters 9.
The source was not opened: this is the formulation as it is commonly stated. The paper gives the
dual as a linear system, which is this problem's stationarity.
"""

import cvxpy as cp

from tikhonov.symbols import features, positive, signs

given = {"Phi": features("n", gram="K"), "y": signs("n"), "gamma": positive()}


def primal(Phi, y, gamma):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    e = cp.Variable(y.size, name="e")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + gamma * cp.sum_squares(e) / 2)
    return cp.Problem(objective, [cp.multiply(y, Phi @ w + b) == 1 - e])


def dual(K, y, gamma):
    alpha = cp.Variable(y.size, name="alpha")
    quadratic = cp.quad_form(cp.multiply(alpha, y), K) + cp.sum_squares(alpha) / gamma
    return cp.Problem(cp.Maximize(cp.sum(alpha) - quadratic / 2), [y @ alpha == 0])
