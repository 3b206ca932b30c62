"""The one-class SVM.

Schölkopf, Platt, Shawe-Taylor, Smola and Williamson (2001), Estimating the support of a high-
dimensional distribution. Neural Computation 13.
The source was not opened: this is the formulation as it is commonly stated. The dual is a minimum,
so its value is negated.
"""

import cvxpy as cp

from tikhonov.symbols import between, features, size

given = {"Phi": features("n", gram="K"), "nu": between(0, 1), "n": size("n")}


def primal(Phi, nu, n):
    w, rho = cp.Variable(Phi.shape[1], name="w"), cp.Variable(name="rho")
    xi = cp.Variable(Phi.shape[0], name="xi")
    objective = cp.Minimize(cp.sum_squares(w) / 2 + cp.sum(xi) / (nu * n) - rho)
    return cp.Problem(objective, [Phi @ w >= rho - xi, xi >= 0])


def dual(K, nu, n):
    alpha = cp.Variable(K.shape[0], name="alpha")
    objective = cp.Minimize(cp.quad_form(alpha, K) / 2)
    return cp.Problem(objective, [alpha >= 0, alpha <= 1 / (nu * n), cp.sum(alpha) == 1])
