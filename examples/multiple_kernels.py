"""The support kernel machine, which learns a combination of kernels.

Bach, Lanckriet and Jordan (2004), Multiple kernel learning, conic duality, and the SMO algorithm.
ICML.
The source was not opened: this is the formulation as it is commonly stated. It has two blocks here,
of equal weight.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real, signs

given = {"X_1": real("n", "d"), "X_2": real("n", "k"), "y": signs("n"), "C": positive()}


def primal(X_1, X_2, y, C):
    w_1, w_2 = cp.Variable(X_1.shape[1], name="w_1"), cp.Variable(X_2.shape[1], name="w_2")
    b, xi = cp.Variable(name="b"), cp.Variable(y.size, name="xi")
    objective = cp.Minimize(cp.square(cp.norm(w_1) + cp.norm(w_2)) / 2 + C * cp.sum(xi))
    return cp.Problem(objective, [cp.multiply(y, X_1 @ w_1 + X_2 @ w_2 + b) >= 1 - xi, xi >= 0])


def dual(X_1, X_2, y, C):
    alpha, gamma = cp.Variable(y.size, name="alpha"), cp.Variable(name="gamma")
    cones = [cp.norm(X.T @ cp.multiply(alpha, y)) <= gamma for X in (X_1, X_2)]
    objective = cp.Minimize(cp.square(gamma) / 2 - cp.sum(alpha))
    return cp.Problem(objective, [alpha >= 0, alpha <= C, y @ alpha == 0, *cones])
