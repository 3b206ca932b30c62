"""The Laplacian SVM, which is smooth along a graph on the rows Z, labelled or not.

Belkin, Niyogi and Sindhwani (2006), Manifold regularization. JMLR 7.
The source was not opened: this is the formulation as it is commonly stated. The kernel is linear
here, and γ_I takes in the count of rows.
"""

import cvxpy as cp
import numpy as np

from tikhonov.symbols import positive, real, semidefinite, signs, size

given = {
    "X": real("n", "d"),
    "y": signs("n"),
    "Z": real("m", "d"),
    "L": semidefinite("m"),
    "gamma_A": positive(),
    "gamma_I": positive(),
    "n": size("n"),
}


def primal(X, y, Z, L, gamma_A, gamma_I, n):
    w, b = cp.Variable(X.shape[1], name="w"), cp.Variable(name="b")
    xi = cp.Variable(X.shape[0], name="xi")
    penalty = gamma_A * cp.sum_squares(w) + gamma_I * cp.quad_form(Z @ w, L)
    objective = cp.Minimize(cp.sum(xi) / n + penalty)
    return cp.Problem(objective, [cp.multiply(y, X @ w + b) >= 1 - xi, xi >= 0])


def dual(X, y, Z, L, gamma_A, gamma_I, n):
    beta = cp.Variable(y.size, name="beta")
    M = 2 * gamma_A * np.eye(X.shape[1]) + 2 * gamma_I * Z.T @ L @ Z
    objective = cp.Maximize(cp.sum(beta) - cp.matrix_frac(X.T @ cp.multiply(beta, y), M) / 2)
    return cp.Problem(objective, [beta >= 0, beta <= 1 / n, y @ beta == 0])
