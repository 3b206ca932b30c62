"""Maximum-margin matrix factorization.

Srebro, Rennie and Jaakkola (2004), Maximum-margin matrix factorization. NIPS.
The source was not opened: this is the formulation as it is commonly stated. Y is any real matrix
here; the paper has ±1 where an entry is observed.
"""

import cvxpy as cp

from tikhonov.symbols import positive, real

given = {"Y": real("n", "m"), "c": positive()}


def primal(Y, c):
    X = cp.Variable(Y.shape, name="X")
    return cp.Problem(cp.Minimize(cp.normNuc(X) + c * cp.sum(cp.pos(1 - cp.multiply(Y, X)))))


def dual(Y, c):
    Q = cp.Variable(Y.shape, name="Q")
    constraints = [Q >= 0, Q <= c, cp.sigma_max(cp.multiply(Q, Y)) <= 1]
    return cp.Problem(cp.Maximize(cp.sum(Q)), constraints)
