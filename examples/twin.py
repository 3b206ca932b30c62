"""One plane of the twin bounded SVM: near the rows of H, and away from those of G.

Shao, Zhang, Wang and Deng (2011), Improvements on twin support vector machines. IEEE Transactions
on Neural Networks 22. It adds a ridge to Jayadeva, Khemchandani and Chandra (2007).
The source was not opened: this is the formulation as it is commonly stated. H and G include the
column of ones.
"""

import cvxpy as cp
import numpy as np

from tikhonov.symbols import positive, real

given = {"H": real("n", "d"), "G": real("m", "d"), "c_1": positive(), "c_3": positive()}


def primal(H, G, c_1, c_3):
    u, xi = cp.Variable(H.shape[1], name="u"), cp.Variable(G.shape[0], name="xi")
    squares = cp.sum_squares(H @ u) + c_3 * cp.sum_squares(u)
    return cp.Problem(cp.Minimize(squares / 2 + c_1 * cp.sum(xi)), [-G @ u + xi >= 1, xi >= 0])


def dual(H, G, c_1, c_3):
    alpha = cp.Variable(G.shape[0], name="alpha")
    M = H.T @ H + c_3 * np.eye(H.shape[1])
    objective = cp.Maximize(cp.sum(alpha) - cp.matrix_frac(G.T @ alpha, M) / 2)
    return cp.Problem(objective, [alpha >= 0, alpha <= c_1])
