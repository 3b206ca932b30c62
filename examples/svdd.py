"""Support vector data description: the least ball.

Tax and Duin (2004), Support vector data description. Machine Learning 54.
The source was not opened: this is the formulation as it is commonly stated. The variable r stands
for R².
"""

import cvxpy as cp

from tikhonov.symbols import features, positive

given = {"Phi": features("n", gram="K"), "C": positive()}


def primal(Phi, C):
    a, r = cp.Variable((1, Phi.shape[1]), name="a"), cp.Variable(name="r")
    xi = cp.Variable(Phi.shape[0], name="xi")
    distances = cp.sum(cp.square(Phi - a), axis=1)
    return cp.Problem(cp.Minimize(r + C * cp.sum(xi)), [distances <= r + xi, xi >= 0])


def dual(K, C):
    alpha = cp.Variable(K.shape[0], name="alpha")
    objective = cp.Maximize(alpha @ cp.diag(K) - cp.quad_form(alpha, K))
    return cp.Problem(objective, [alpha >= 0, alpha <= C, cp.sum(alpha) == 1])
