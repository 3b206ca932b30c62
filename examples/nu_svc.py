"""The ν-SVM for classes.

Schölkopf, Smola, Williamson and Bartlett (2000), New support vector algorithms. Neural Computation
12.
The source was not opened: this is the formulation as it is commonly stated.
"""

import cvxpy as cp

from tikhonov.symbols import between, features, signs, size

given = {"Phi": features("n", gram="K"), "y": signs("n"), "nu": between(0, 1), "n": size("n")}


def primal(Phi, y, nu, n):
    w, b = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(Phi.shape[0], name="xi")
    rho = cp.Variable(name="rho")
    objective = cp.Minimize(cp.sum_squares(w) / 2 - nu * rho + cp.sum(xi) / n)
    return cp.Problem(objective, [cp.multiply(y, Phi @ w + b) >= rho - xi, xi >= 0, rho >= 0])


def dual(K, y, nu, n):
    alpha = cp.Variable(y.size, name="alpha")
    objective = cp.Maximize(-cp.quad_form(cp.multiply(alpha, y), K) / 2)
    return cp.Problem(objective, [alpha >= 0, alpha <= 1 / n, y @ alpha == 0, cp.sum(alpha) >= nu])
